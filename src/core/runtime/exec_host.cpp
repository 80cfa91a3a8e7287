#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include <kernels/core/partition.hpp>

#include "core/message.hpp"
#include "core/runtime/activity.hpp"
#include "core/runtime/exec_state.hpp"
#include "core/shares.hpp"

namespace kernels {
namespace {

// OpenMP ends the process when it cannot start a thread, so a wild count is refused here.
constexpr int most_threads = 4096;
constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

struct host_state final : detail::exec_state {
  using exec_state::exec_state;

  void* allocate(memory_kind kind, const memory_request& request) override {
    if (const auto* caller = allocator_for(kind)) return caller->allocate(request);
    const std::size_t bytes = request.bytes;
    const bool large = bytes >= 2 * huge_page;
    const std::size_t alignment = std::max(request.alignment, large ? huge_page : cache_line);
    void* data = nullptr;
    if (posix_memalign(&data, alignment, bytes) != 0) return nullptr;
    // Gathers over a large vector otherwise miss the TLB. Only a hint, so it may fail.
    if (large) madvise(data, bytes, MADV_HUGEPAGE);
    return data;
  }

  void deallocate(memory_kind kind, void* data, const memory_request& request) override {
    if (const auto* caller = allocator_for(kind)) return caller->deallocate(data, request);
    std::free(data);
  }
};

host_exec make_host_exec(const impl::exec_settings& settings) {
  return impl::make_exec<host_exec>(std::make_unique<host_state>(settings));
}

impl::exec_settings team_of(int threads) {
  if (threads < 1 || threads > most_threads) {
    impl::fail("host_exec", "needs 1 to ", most_threads, " threads, but was given ", threads);
  }
  impl::exec_settings settings;
  settings.concurrency = threads;
  return settings;
}

}  // namespace

host_exec::host_exec() : host_exec(std::min(omp_get_max_threads(), most_threads)) {}

host_exec::host_exec(int threads) : host_exec(make_host_exec(team_of(threads))) {}

void host_exec::fence(std::string_view label) const noexcept {
  const impl::activity reported(event_kind::fence, label, impl::state_of(*this));
}

host_exec detail::attach_allocator(const host_exec& exec, memory_kind kind,
                                   allocate_function allocate, deallocate_function deallocate) {
  impl::exec_settings settings = impl::state_of(exec);
  settings.set_allocator(kind, std::move(allocate), std::move(deallocate));
  return make_host_exec(settings);
}

std::vector<host_exec> partition_space(const host_exec& exec, const std::vector<double>& weights) {
  detail::check_weights(weights);
  impl::exec_settings settings = impl::state_of(exec);
  const bool too_few = std::cmp_less(exec.concurrency(), weights.size());
  settings.shares_processors |= too_few;
  const std::vector<int> threads(too_few ? weights.size() : std::size_t(exec.concurrency()), 1);
  std::vector<host_exec> parts;
  for (const auto& share : impl::divide_by_weight(threads, weights)) {
    settings.concurrency = static_cast<int>(share.size());
    parts.push_back(make_host_exec(settings));
  }
  return parts;
}

}  // namespace kernels
