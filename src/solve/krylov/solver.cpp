#include "solve/krylov/solver.hpp"

#include <algorithm>
#include <cmath>

#include "core/message.hpp"
#include "solve/krylov/spectrum.hpp"

namespace kernels {

const char* to_string(solve_status status) noexcept {
  switch (status) {
    case solve_status::converged:
      return "converged";
    case solve_status::iteration_limit:
      return "iteration_limit";
    case solve_status::breakdown:
      return "breakdown";
    case solve_status::non_finite:
      return "non_finite";
    case solve_status::stagnated:
      return "stagnated";
    case solve_status::stopped:
      return "stopped";
  }
  return "unknown";
}

const char* impl::krylov::name_of(detail::solver_method method) {
  constexpr const char* names[] = {"cg", "minres", "bicgstab", "gmres", "fgmres", "chebyshev"};
  return names[static_cast<int>(method)];
}

void impl::krylov::check_goal(std::string_view operation, solve_goal goal) {
  if (!std::isfinite(goal.tolerance) || goal.tolerance < 0)
    fail(operation, "the tolerance must be a finite number, 0 or more");
  if (!std::isfinite(goal.absolute_tolerance) || goal.absolute_tolerance < 0)
    fail(operation, "the absolute tolerance must be a finite number, 0 or more");
  if (goal.max_iterations < 0)
    fail(operation, "max_iterations must be 0 or more, but is ", goal.max_iterations);
}

void impl::krylov::check_options(std::string_view operation, const solver_options& options) {
  check_goal(operation, {options.tolerance, options.absolute_tolerance, options.max_iterations});
  check_spectrum(operation, options.spectrum);
  if (options.monitor_interval < 1)
    fail(operation, "monitor_interval must be 1 or more, but is ", options.monitor_interval);
}

int impl::krylov::basis_size(std::string_view operation, detail::solver_method method,
                             std::int64_t restart, std::int64_t max_iterations, std::int64_t rows) {
  constexpr std::int64_t most_vectors = 20000;
  if (restart < 1) fail(operation, "restart must be 1 or more, but is ", restart);
  if (method != detail::solver_method::gmres && method != detail::solver_method::fgmres) return 0;
  const std::int64_t size = std::max<std::int64_t>(1, std::min({restart, max_iterations, rows}));
  if (size > most_vectors)
    fail(operation, "a basis of ", size, " vectors is too long; set restart to at most ",
         most_vectors);
  return static_cast<int>(size);
}

std::string impl::krylov::hint_for(std::string_view solver, halt reason) {
  const bool restarts = solver == "gmres" || solver == "fgmres";
  const bool needs_symmetry = solver == "cg" || solver == "minres" || solver == "chebyshev";
  switch (reason) {
    case halt::out_of_iterations:
      return concat("allow more iterations", restarts ? ", a longer restart" : "",
                    " or a stronger preconditioner (ilu or ilut, with more fill); check that ",
                    needs_symmetry ? "the matrix is Hermitian (else use gmres) and that " : "",
                    "the system has a solution");
    case halt::stopped:
      return "the monitor stopped the solve";
    case halt::rounding:
      return "rounding keeps the residual above the tolerance: raise the tolerance, or use a wider "
             "scalar type or another preconditioner; if the residual is large, the matrix may be "
             "singular with b outside its range";
    case halt::no_progress:
      return restarts ? "the residual did not fall between two restarts: try a longer restart, "
                        "bicgstab, or a stronger preconditioner (ilu or ilut, with more fill)"
                      : "the residual has stopped falling: solve in double precision throughout";
    case halt::indefinite_matrix:
      return "p'Ap changed sign: the matrix is indefinite (try minres), not Hermitian (try gmres), "
             "or singular with b outside its range";
    case halt::indefinite_preconditioner:
      return "r'z vanished or changed sign: the preconditioner is not definite. With Jacobi, the "
             "diagonal has mixed signs; incomplete factors may need a shift, and multigrid the "
             "l1-Jacobi smoother. If the matrix's values have changed, call update_values. Else "
             "try gmres, or minres without a preconditioner";
    case halt::singular:
      return concat(solver == "cg"
                        ? "p'Ap vanished: the matrix is indefinite (try minres), or it is"
                        : "the preconditioned matrix is",
                    " singular to working precision with b outside its range; check b, or try "
                    "another preconditioner");
    case halt::lost_direction:
      return "an inner product that the method divides by vanished: try gmres; if the matrix is "
             "singular, check that b is in its range";
    case halt::diverged:
      return solver == "chebyshev"
                 ? "the residual grew without bound: the spectrum is not within its bounds, or not "
                   "real and of one sign; try cg or gmres"
                 : "the residual grew without bound: try gmres, or another preconditioner";
    case halt::inner_failure:
      return "the inner solve broke down: try another inner solver, or double precision throughout";
    case halt::non_finite:
      return "NaN or Inf appeared: check the matrix, the preconditioner, b and the first guess; if "
             "all are finite, the system is singular, or its solution needs scaling";
    default:
      return "";
  }
}

}  // namespace kernels
