// What solvers check and say, whatever their types.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <kernels/solve/linear_solver.hpp>

#include "solve/krylov/passes.hpp"

namespace kernels::impl::krylov {

const char* name_of(detail::solver_method method);

void check_goal(std::string_view operation, solve_goal goal);
void check_options(std::string_view operation, const solver_options& options);

/// How many basis vectors the method needs room for. Checks `restart`.
int basis_size(std::string_view operation, detail::solver_method method, std::int64_t restart,
               std::int64_t max_iterations, std::int64_t rows);

/// The likely cause, and what to try next.
std::string hint_for(std::string_view solver, halt reason);

}  // namespace kernels::impl::krylov
