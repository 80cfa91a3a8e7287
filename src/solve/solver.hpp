// The entries of `linear_solver`, which only pass calls on to its engine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <kernels/solve/linear_solver.hpp>

#include "core/mode_checks.hpp"
#include "core/slot.hpp"

namespace kernels {

template <class T, class Space>
linear_solver<T, Space>::linear_solver(std::unique_ptr<engine_type> engine)
    : slot_(impl::slot_with(std::move(engine))) {}

template <class T, class Space>
linear_solver<T, Space>::linear_solver(linear_solver&&) noexcept = default;

/// In `s = fgmres(exec, a, s)`, the new solver keeps the old one, and not itself.
template <class T, class Space>
auto linear_solver<T, Space>::operator=(linear_solver&& other) noexcept -> linear_solver& {
  if (other.slot_ && other.slot_->state && other.slot_->state->uses(slot_.get())) slot_.reset();
  impl::assign(slot_, std::move(other.slot_));
  return *this;
}

template <class T, class Space>
linear_solver<T, Space>::~linear_solver() = default;

template <class T, class Space>
auto linear_solver<T, Space>::engine() const -> engine_type& {
  return impl::alive("linear_solver", slot_);
}

template <class T, class Space>
solve_result linear_solver<T, Space>::solve(const exec_type& exec, vector_view<const T, Space> b,
                                            vector_view<T, Space> x, const solve_monitor& monitor) {
  return std::move(solve(exec, detail::as_matrix(b), detail::as_matrix(x), monitor).front());
}

template <class T, class Space>
std::vector<solve_result> linear_solver<T, Space>::solve(const exec_type& exec,
                                                         matrix_view<const T, Space> b,
                                                         matrix_view<T, Space> x,
                                                         const solve_monitor& monitor) {
  return engine().solve(exec, b, x, detail::first_guess::given, monitor);
}

template <class T, class Space>
void linear_solver<T, Space>::apply(const exec_type& exec, vector_view<const T, Space> x,
                                    vector_view<T, Space> y) const {
  engine().apply(exec, mode::plain, detail::as_matrix(x), detail::as_matrix(y));
}

template <class T, class Space>
auto linear_solver<T, Space>::in_mode(const exec_type& exec, mode how) const -> linear_solver {
  impl::check_choices("linear_solver", how);
  return linear_solver(engine().remade(exec, how));
}

template <class T, class Space>
void linear_solver<T, Space>::set_tolerances(double tolerance, double absolute_tolerance,
                                             std::int64_t max_iterations) {
  engine().set_tolerances(tolerance, absolute_tolerance, max_iterations);
}

template <class T, class Space>
void linear_solver<T, Space>::update_values(const exec_type& exec) {
  engine().update_values(exec);
}

template <class T, class Space>
std::int64_t linear_solver<T, Space>::rows() const {
  return engine().rows();
}

template <class T, class Space>
std::int64_t linear_solver<T, Space>::cols() const {
  return engine().cols();
}

template <class T, class Space>
std::size_t linear_solver<T, Space>::workspace_bytes() const {
  return engine().bytes();
}

template <class T, class Space>
std::string linear_solver<T, Space>::describe() const {
  return engine().describe();
}

template <class T, class Space>
std::string linear_solver<T, Space>::describe_preconditioner() const {
  return engine().describe_preconditioner();
}

}  // namespace kernels
