#include <algorithm>
#include <memory>
#include <vector>

#include <kernels/solve/ranks.hpp>

#include "capi/settings.hpp"

namespace kernels::capi {
namespace {

struct callers_route final : message_route {
  explicit callers_route(const kernels_communicator& functions) : by(functions) {}
  ~callers_route() override {
    if (is_connected) by.disconnect(by.context, handle);
  }
  void send(bool backward, std::size_t item_bytes, const void* from, void* to) override {
    const callback_watch watch;
    watch.check("send", by.send(by.context, handle, backward ? 1 : 0, item_bytes, from, to));
  }

  kernels_communicator by;
  void* handle = nullptr;
  bool is_connected = false;
};

struct callers_communicator final : communicator {
  explicit callers_communicator(const kernels_communicator& functions)
      : communicator(functions.rank, functions.size), by(functions) {
    given(by.gather_all, "gather_all");
    given(by.connect, "connect");
    given(by.send, "send");
    given(by.disconnect, "disconnect");
  }
  void gather_all(const void* own, std::size_t bytes, void* all) override {
    const callback_watch watch;
    watch.check("gather_all", by.gather_all(by.context, own, bytes, all));
  }
  std::unique_ptr<message_route> connect(const std::vector<route_part>& sent,
                                         std::vector<route_part>& received) override {
    std::vector<kernels_route_part> to, from(static_cast<std::size_t>(size));
    for (const route_part& part : sent) to.push_back({part.rank, part.items});
    auto made = std::make_unique<callers_route>(by);
    int count = 0;
    const callback_watch watch;
    watch.check("connect", by.connect(by.context, static_cast<int>(to.size()), to.data(), &count,
                                      from.data(), &made->handle));
    made->is_connected = true;
    from.resize(static_cast<std::size_t>(std::clamp(count, 0, size)));
    for (const kernels_route_part& part : from) received.push_back({part.rank, part.items});
    return made;
  }

  kernels_communicator by;
};

}  // namespace
}  // namespace kernels::capi

using namespace kernels::capi;

kernels_status kernels_preconditioner_across_ranks(
    kernels_exec exec, const kernels_communicator* ranks, kernels_sparse_matrix diagonal,
    kernels_sparse_matrix off_diagonal, kernels_vector ghost_columns, kernels_settings settings,
    kernels_preconditioner* m) {
  if (m != nullptr) *m = nullptr;
  return guarded(__func__, [&] {
    const auto others = std::make_shared<callers_communicator>(given(ranks, "ranks"));
    bool has_joined_others = false;
    try {
      auto& made = cleared(m, "m");
      const kernels_settings_handle& chosen = held(settings, "settings");
      if (chosen.has_other_hints())
        refuse(KERNELS_ARGUMENT_ERROR,
               "multigrid across ranks takes no hint but the near-null space");
      with_sparse_types(
          held(diagonal, "diagonal").types(),
          [&]<class T, class Space, class Index, class Offset>() {
            const kernels::rank_rows<T, Space, Index, Offset> rows{
                others, view_of<T, Space, Index, Offset>(diagonal->arrays),
                view_of<T, Space, Index, Offset>(held(off_diagonal, "off_diagonal").arrays),
                view_of<const Index, kernels::host_space>(ghost_columns, "ghost_columns")};
            const auto& instance = exec_for<Space>(exec);
            const auto vectors = columns_of<T, Space>(chosen.near_null_space, "the near-null space",
                                                      rows.diagonal.rows());
            has_joined_others = true;
            made = new kernels_preconditioner_handle{
                {},
                diagonal->types(),
                shared(amg_across_ranks(instance, rows, chosen.settings, vectors), diagonal->owner,
                       off_diagonal->owner)};
          });
    } catch (const std::exception& cause) {
      if (has_joined_others) throw;
      kernels::detail::refuse_on_all_ranks(others, cause.what());
    }
  });
}
