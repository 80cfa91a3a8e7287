// The entries of <kernels/solve/direct.hpp>.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <kernels/solve/direct.hpp>

#include "solve/direct/engine.hpp"

namespace kernels::impl::direct {

template <class T, class Space, class Index, class Offset>
void check_request(const typename Space::exec& exec, bsr_view<const T, Space, Index, Offset> a,
                   const direct_options& options) {
  check_options(options);
  if (options.float_factors && !is_built_scalar<detail::single_t<T>>)
    fail(direct_name, "float_factors needs ", complex_number<T> ? "complex_float" : "float",
         " in KERNELS_SCALARS");
  validate_square(direct_name, exec, a);
  if (a.rows() >= INT32_MAX)
    fail<size_error>(direct_name, "A has ", a.rows(), " rows, and the limit is 2^31 - 2");
}

/// Waits.
template <class Space, class Index>
std::vector<vertex> checked_order(const typename Space::exec& exec,
                                  vector_view<const Index, Space> given, std::int64_t rows) {
  check_operand(direct_name, "the order", given);
  if (given.size() != rows)
    fail(direct_name, "A has ", rows, " rows, but the order has ", given.size());
  const auto on_host = copy_to<host_space>(exec, given);
  exec.fence(direct_name);
  std::vector<vertex> order;
  std::vector<bool> is_listed(static_cast<std::size_t>(rows));
  for (std::int64_t i = 0; i < rows; ++i) {
    const Index row = on_host[i];
    if (row < 0 || row >= rows)
      fail(direct_name, "order[", i, "] is ", row, ", but A has ", rows, " rows");
    if (is_listed[static_cast<std::size_t>(row)])
      fail(direct_name, "the order has row ", row, " twice");
    is_listed[static_cast<std::size_t>(row)] = true;
    order.push_back(static_cast<vertex>(row));
  }
  return order;
}

template <class T, class Space, class Index, class Offset>
linear_solver<T, Space> solver_for(const typename Space::exec& exec,
                                   bsr_view<const T, Space, Index, Offset> a,
                                   const vector_view<const Index, Space>* order,
                                   const direct_options& options, mode how, refinement_goal goal,
                                   std::optional<linear_operator<T, Space>> plan) {
  check_request(exec, a, options);
  goal.residual = krylov::checked_goal<T>(direct_name, goal.residual);
  std::optional<std::vector<vertex>> given;
  if (order != nullptr) given = checked_order(exec, *order, a.rows());
  auto factors =
      std::make_shared<factorization<T, Space, Index, Offset>>(exec, a, options, std::move(given));
  factors->refresh(exec, refreshing::always);
  return linear_solver<T, Space>(std::make_unique<direct_engine<T, Space, Index, Offset>>(
      exec, std::move(factors), how, goal, std::move(plan)));
}

}  // namespace kernels::impl::direct

namespace kernels::detail {

template <class T, class Space, class Index, class Offset>
linear_solver<T, Space> direct_maker<T, Space, Index, Offset>::make(const exec_type& exec, matrix a,
                                                                    const order_view* order,
                                                                    const direct_options& options) {
  return impl::direct::solver_for<T, Space>(
      exec, a, order, options, mode::plain,
      {{options.tolerance, options.absolute_tolerance, options.refinement_steps}, false}, {});
}

template <class T, class Space, class Index, class Offset>
linear_solver<T, Space> direct_maker<T, Space, Index, Offset>::for_plan(
    const exec_type& exec, const spmv_plan<T, Space, Index, Offset>& plan, const order_view* order,
    const direct_options& options, const solver_options& iteration) {
  stored_matrix_of(plan)->follow_copy(exec, impl::direct::direct_name);
  const std::int64_t steps =
      std::min<std::int64_t>(options.refinement_steps, iteration.max_iterations);
  return impl::direct::solver_for<T, Space, Index, Offset>(
      exec, plan.matrix(), order, options, plan.options().mode,
      {{iteration.tolerance, iteration.absolute_tolerance, steps}, iteration.keep_history},
      linear_operator<T, Space>(plan));
}

template <class T, class Space, class Index, class Offset>
linear_solver<T, Space> direct_maker<T, Space, Index, Offset>::for_regular(
    const exec_type& exec, matrix a, const direct_options& options) {
  return impl::direct::solver_for<T, Space, Index, Offset>(
      exec, a, nullptr, options, mode::plain,
      {.residual = {0, 0, options.refinement_steps}, .keeps_history = false, .is_augmented = true},
      {});
}

template <class T, class Space, class Index, class Offset>
preconditioner<T, Space> direct_maker<T, Space, Index, Offset>::precondition(
    const exec_type& exec, matrix a, const direct_options& options) {
  impl::direct::check_request(exec, a, options);
  return impl::preconditioner_with<impl::direct::direct_preconditioner>(exec, "direct", a, options);
}

template <class T, class Space, class Index, class Offset>
factor_cost direct_maker<T, Space, Index, Offset>::analyze(const exec_type& exec, matrix a,
                                                           const direct_options& options) {
  impl::direct::check_request(exec, a, options);
  return impl::direct::factorization<T, Space, Index, Offset>(exec, a, options, {}).cost(exec);
}

template <class T, class Space>
factor_info direct_kernels<T, Space>::info(const linear_solver<T, Space>& solver) {
  factor_info found;
  if (!impl::alive(impl::direct::direct_name, solver.slot()).find_factor_info(found))
    impl::fail(impl::direct::direct_name, "this is an iterative solver, which has no factors");
  return found;
}

}  // namespace kernels::detail
