// A plan, preconditioner or solver keeps its state in a slot, which the solvers that use it share.
// A move takes the slot along, and an assignment puts a new state into it.
#pragma once

#include <atomic>
#include <memory>
#include <string_view>
#include <utility>

#include "core/checks.hpp"

namespace kernels::detail {

template <class State>
struct slot {
  std::unique_ptr<State> state;
  /// What a plan holds once it has been moved from, so that such plans can be counted.
  std::shared_ptr<slot> husk{};
  bool is_husk = false;
  /// The operators through which solvers have this preconditioner or solver as their matrix.
  std::atomic<int> uses_as_matrix = 0;
};

}  // namespace kernels::detail

namespace kernels::impl {

template <class State>
using shared_slot = std::shared_ptr<detail::slot<State>>;

template <class State>
shared_slot<State> slot_with(std::unique_ptr<State> state) {
  auto slot = std::make_shared<detail::slot<State>>();
  slot->state = std::move(state);
  return slot;
}

template <class State>
shared_slot<State> slot_with_plan(std::unique_ptr<State> state) {
  shared_slot<State> slot = slot_with(std::move(state));
  slot->husk = slot_with<State>(nullptr);
  slot->husk->is_husk = true;
  return slot;
}

template <class State>
State& alive(std::string_view operation, const shared_slot<State>& slot) {
  if (!slot || slot->is_husk) fail(operation, "this object has been moved from");
  if (!slot->state) {
    fail(
        operation,
        "this object was overwritten by one that another solver uses, or by a plan or an operator ",
        "for another matrix that was moved there, as `erase` from a vector does; make the ",
        "solver anew, or the plan in the assignment: `plan = spmv_plan(exec, a)`");
  }
  return *slot->state;
}

/// Move assignment that leaves the users of `to` with an error.
template <class State>
void displace(shared_slot<State>& to, shared_slot<State> from) noexcept {
  if (to && from && to != from) to->state.reset();
  to = std::move(from);
}

/// Move assignment that the users of `to` follow, unless `from` has users too: those keep it. Nor
/// do they follow to another system, since an `erase` from a vector is such an assignment.
template <class State>
void assign(shared_slot<State>& to, shared_slot<State>&& from) noexcept {
  if (to == from) return;
  shared_slot<State> taken = std::move(from);
  if (!to || to->uses_as_matrix > 0 || taken.use_count() != 1)
    return displace(to, std::move(taken));
  to->state = std::move(taken->state);
}

/// For a plan's move constructor.
template <class State>
shared_slot<State> moved_plan(shared_slot<State>& from) noexcept {
  if (from->is_husk) return from;
  return std::exchange(from, shared_slot<State>(from->husk));
}

/// A plan says which system is solved, so solvers must not follow it to the matrix of a vector's
/// next element. Taken by value, a new or returned plan differs from that in leaving no husk.
template <class State>
void assign_plan(shared_slot<State>& to, shared_slot<State> from) noexcept {
  if (to->is_husk) {
    to = std::move(from);
    return;
  }
  const bool is_intruder = to->state && from->state && from->husk.use_count() > 1 &&
                           !to->state->applies_same_as(*from->state);
  if (is_intruder || from->is_husk) return displace(to, std::move(from));
  assign(to, std::move(from));
}

}  // namespace kernels::impl
