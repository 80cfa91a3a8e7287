// A plan, preconditioner or solver keeps its state in a slot, which the solvers that use it share.
// A move takes the slot along, and an assignment puts a new state into it.
#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "core/checks.hpp"

namespace kernels::detail {

template <class State>
struct slot {
  std::unique_ptr<State> state;
};

}  // namespace kernels::detail

namespace kernels::impl {

template <class State>
using shared_slot = std::shared_ptr<detail::slot<State>>;

template <class State>
shared_slot<State> slot_with(std::unique_ptr<State> state) {
  return std::make_shared<detail::slot<State>>(detail::slot<State>{std::move(state)});
}

template <class State>
State& alive(std::string_view operation, const shared_slot<State>& slot) {
  if (!slot) fail(operation, "this object has been moved from");
  if (!slot->state) {
    fail(operation, "this object was overwritten by one that another solver uses; ",
         "make the solver anew");
  }
  return *slot->state;
}

/// Move assignment. If both objects have users, as in `erase` from a vector, those of `from` keep
/// their state, and those of `to` get an error rather than another solver's matrix.
template <class State>
void assign(shared_slot<State>& to, shared_slot<State>&& from) noexcept {
  if (to == from) return;
  shared_slot<State> taken = std::move(from);
  if (to && taken.use_count() == 1) {
    to->state = std::move(taken->state);
    return;
  }
  if (to && taken) to->state.reset();
  to = std::move(taken);
}

}  // namespace kernels::impl
