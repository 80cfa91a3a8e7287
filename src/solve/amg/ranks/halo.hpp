// A rank's copies of nodes that may belong to others. They are fetched from their owners, or added
// up there. What leaves a GPU passes through host memory; what stays on a rank stays on its GPU.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "solve/amg/matrix/blocks.hpp"
#include "solve/amg/ranks/group.hpp"

namespace kernels::impl::amg {

/// Calls use(a view of so many bytes in host memory).
template <class Exec, class Use>
void with_staging([[maybe_unused]] const Exec& exec, std::int64_t bytes, const Use& use) {
#ifdef __CUDACC__
  if (bytes <= amg_tuning::most_pinned_bytes) {
    const scratch_lease scratch(exec, 0);
    return use(vector_view<std::byte, pinned_space>(
        static_cast<std::byte*>(scratch.pinned(static_cast<std::size_t>(bytes))), bytes));
  }
#endif
  vector<std::byte, host_space> memory(host_exec(1), without_initializing, amg_name, bytes);
  use(memory.view());
}

/// `from` and `to` are in the instance's memory. Waits, if anything leaves or arrives.
template <class Exec>
void send(const Exec& exec, const rank_route& along, bool backward, std::int64_t item_bytes,
          const void* from, void* to) {
  using bytes = vector_view<std::byte, workspace_on<Exec>>;
  const rank_route::side out = backward ? along.received : along.sent,
                         in = backward ? along.sent : along.received;
  const auto part = [&](const void* items, std::int64_t first, std::int64_t count) {
    return bytes(static_cast<std::byte*>(const_cast<void*>(items)) + first * item_bytes,
                 count * item_bytes);
  };
  const auto move = [&](auto source, auto target) {
    if (source.size() > 0) kernels::copy(exec, source, target);
  };
  const std::int64_t leaving = out.items - along.kept, arriving = in.items - along.kept;
  with_staging(exec, (leaving + arriving) * item_bytes, [&](auto staging) {
    const auto staged = [&](std::int64_t first, std::int64_t count) {
      return decltype(staging)(staging.data() + first * item_bytes, count * item_bytes);
    };
    const std::int64_t later_out = leaving - out.first_kept, later_in = arriving - in.first_kept;
    move(part(from, 0, out.first_kept), staged(0, out.first_kept));
    move(part(from, out.items - later_out, later_out), staged(out.first_kept, later_out));
    move(part(from, out.first_kept, along.kept), part(to, in.first_kept, along.kept));
    if (staging.size() > 0) exec.fence("halo");
    along.transmit(backward, static_cast<std::size_t>(item_bytes), staging.data(),
                   staging.data() + leaving * item_bytes);
    move(staged(leaving, in.first_kept), part(to, 0, in.first_kept));
    move(staged(leaving + in.first_kept, later_in), part(to, in.items - later_in, later_in));
  });
}

/// For each rank and the end, where its nodes begin among these rising ones.
template <class Index>
std::vector<std::int64_t> starts_by_owner(const ownership& owners,
                                          const std::vector<Index>& nodes) {
  std::vector<std::int64_t> starts;
  starts.reserve(owners.starts.size());
  for (const std::int64_t first : owners.starts)
    starts.push_back(std::lower_bound(nodes.begin(), nodes.end(), first) - nodes.begin());
  return starts;
}

template <class Index>
void sort_and_merge(std::vector<Index>& nodes) {
  std::sort(nodes.begin(), nodes.end());
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
}

/// Each own entry's sum over its copies, in the order of their ranks.
template <class U, class Index, class Offset>
struct summed_copies {
  raw_pattern<Index, Offset> holders;
  const U* received;
  int per_node;

  KERNELS_HOST_DEVICE U operator()(std::int64_t i) const {
    const std::int64_t node = per_node == 1 ? i : i / per_node, within = i - node * per_node;
    U sum{};
    KERNELS_ROLLED
    for (std::int64_t k = holders.offsets[node]; k < holders.offsets[node + 1]; ++k)
      sum += received[std::int64_t{holders.columns[k]} * per_node + within];
    return sum;
  }
};

/// All members that take an instance are collective, but `renumber` and `prepare_sums`.
template <class Exec, class Index, class Offset>
class halo {
 public:
  /// `nodes` are those to be copied, by their rising numbers in the whole level. Waits.
  halo(const Exec& exec, rank_group& group, ownership level, const std::vector<Index>& nodes)
      : ranks(group), owners(std::move(level)), route(group, starts_by_owner(owners, nodes)) {
    check_item_count<Index>(amg_name, route.received.items);
    Index* const asked = make_room(exec, wanted_, amg_name, route.received.items);
    send(exec, route, false, sizeof(Index), uploaded(exec, amg_name, nodes).data(), asked);
    count_from(exec, static_cast<Index>(owners.first()), nullptr);
    exec.fence(amg_name);
  }

  /// Own node i lies at places[i] from now on.
  void renumber(const Exec& exec, const Index* places) { count_from(exec, 0, places); }
  /// Before the first `collect`. Waits.
  void prepare_sums(const Exec& exec) const {
    if (holders_.offsets.size() > 0) return;
    holders_ = transpose_of(
        exec,
        pattern_of_labels<Index, Offset>(exec, wanted_.size(), owners.count(), wanted_.data()).raw);
  }

  std::int64_t copies() const { return route.sent.items; }
  /// The own nodes of which ranks have copies, once for each such rank.
  const work_array<Index, Exec>& wanted() const { return wanted_; }
  std::size_t bytes() const { return bytes_of(wanted_, buffer_) + holders_.bytes(); }

  template <class U>
  void fetch(const Exec& exec, int per_node, const U* own, U* to) const {
    auto* const listed = reinterpret_cast<U*>(buffer(exec, per_node * std::int64_t{sizeof(U)}));
    const Index* const asked = wanted_.data();
    for_each(exec, "halo", wanted_.size() * per_node, [=] KERNELS_ON_BACKEND(std::int64_t k) {
      listed[k] = own[std::int64_t{asked[k / per_node]} * per_node + k % per_node];
    });
    fetch_listed(exec, per_node, listed, to);
  }
  /// For items that are already in the order of `wanted`.
  template <class U>
  void fetch_listed(const Exec& exec, int per_node, const U* listed, U* to) const {
    static_assert(sizeof(U) % 4 == 0);  // as `message_route` promises
    send(exec, route, true, per_node * std::int64_t{sizeof(U)}, listed, to);
  }
  /// The result holds until the next call.
  template <class U>
  summed_copies<U, Index, Offset> collect(const Exec& exec, int per_node, const U* from) const {
    const std::int64_t item_bytes = per_node * std::int64_t{sizeof(U)};
    std::byte* const received = buffer(exec, item_bytes);
    send(exec, route, false, item_bytes, from, received);
    return {holders_.raw, reinterpret_cast<const U*>(received), per_node};
  }
  /// Waits.
  template <class U>
  work_array<U, Exec> sums(const Exec& exec, int per_node, const work_array<U, Exec>& from) const {
    return tabulated<U>(exec, amg_name, owners.count() * per_node,
                        collect(exec, per_node, from.data()));
  }

  rank_group& ranks;
  const ownership owners;
  const rank_route route;  ///< forward, from the copies to their owners

  // nvcc takes no lambda in a private function.
  void count_from(const Exec& exec, Index first, const Index* places) {
    Index* const asked = wanted_.data();
    for_each(exec, amg_name, wanted_.size(), [=] KERNELS_ON_BACKEND(std::int64_t i) {
      asked[i] = places == nullptr ? asked[i] - first : places[asked[i]];
    });
  }

 private:
  /// The set-up sends the largest items, so a cycle allocates nothing here.
  std::byte* buffer(const Exec& exec, std::int64_t item_bytes) const {
    if (buffer_.size() < wanted_.size() * item_bytes)
      make_room(exec, buffer_, amg_name, wanted_.size() * item_bytes);
    return buffer_.data();
  }

  work_array<Index, Exec> wanted_;
  mutable derived_pattern<Exec, Index, Offset> holders_;
  mutable work_array<std::byte, Exec> buffer_;
};

// A level on one rank has null ghosts, for which these do nothing.

template <class Halo, class Sum>
Sum across(const Halo* ghosts, const Sum& own) {
  return ghosts == nullptr ? own : ghosts->ranks.sum(own);
}

template <class Halo>
bool anywhere(const Halo* ghosts, bool holds) {
  return across(ghosts, holds ? 1 : 0) > 0;
}

template <class Halo>
double greatest_across(const Halo* ghosts, double own) {
  return across(ghosts, greatest<double>{own}).value;
}

/// Puts the ghosts' entries behind those of the own nodes, in a longer array if need be.
template <class Exec, class Halo, class U>
void add_ghosts(const Exec& exec, const Halo* ghosts, int per_node, work_array<U, Exec>& array) {
  if (ghosts == nullptr) return;
  const std::int64_t own = ghosts->owners.count() * per_node;
  if (array.size() < own + ghosts->copies() * per_node) {
    using bytes = vector_view<std::byte, workspace_on<Exec>>;
    work_array<U, Exec> longer(exec, without_initializing, amg_name,
                               own + ghosts->copies() * per_node);
    const std::int64_t size = own * std::int64_t{sizeof(U)};
    kernels::copy(exec, bytes(reinterpret_cast<std::byte*>(array.data()), size),
                  bytes(reinterpret_cast<std::byte*>(longer.data()), size));
    array = std::move(longer);
  }
  ghosts->fetch(exec, per_node, array.data(), array.data() + own);
}

}  // namespace kernels::impl::amg
