// The options that all iterative solvers share, and what they say when they fail.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <kernels/core/built.hpp>

#include "solve/krylov/iteration.hpp"
#include "solve/krylov/stopping_test.hpp"
#include "solve/option.hpp"

namespace kernels::impl::krylov {

option_rows goal_rows(double& tolerance, double& absolute_tolerance, std::int64_t& max_iterations);
option_rows shared_rows(solver_options& own);
option restart_row(std::int64_t& field);

void check_options(std::string_view operation, solver_options options);

/// With the tolerance that suits T, if none was given.
template <class T>
solve_goal checked_goal(std::string_view operation, solve_goal goal) {
  constexpr double for_float = 1e-4, for_double = 1e-8;
  check_rows(operation, goal_rows(goal.tolerance, goal.absolute_tolerance, goal.max_iterations));
  if (goal.tolerance == automatic_tolerance)
    goal.tolerance = sizeof(real_t<T>) == 4 ? for_float : for_double;
  return goal;
}

/// How many vectors Arnoldi's basis needs room for.
int basis_size(std::string_view operation, std::int64_t restart, std::int64_t max_iterations,
               std::int64_t rows);

/// The likely cause, and what to try next.
std::string hint_for(const method_info& method, halt reason);
std::string instability_hint(double amplification, const std::string& advice);

}  // namespace kernels::impl::krylov
