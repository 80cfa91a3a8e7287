#include "solve/krylov/checks.hpp"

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

}  // namespace kernels

namespace kernels::impl::krylov {

option_rows goal_rows(double& tolerance, double& absolute_tolerance, std::int64_t& max_iterations) {
  return {option::real("tolerance", tolerance, interval::finite_from(0),
                       "The relative residual to reach; auto is 1e-8, and in float 1e-4")
              .automatic(automatic_tolerance),
          option::real("absolute_tolerance", absolute_tolerance, interval::finite_from(0),
                       "A norm of the residual that is enough too"),
          option::integer("max_iterations", max_iterations, 0, "The iteration limit")};
}

option_rows shared_rows(solver_options& own) {
  return goal_rows(own.tolerance, own.absolute_tolerance, own.max_iterations) +
         option_rows{option::integer("monitor_interval", own.monitor_interval, 1,
                                     "Iterations between two calls of a monitor"),
                     option::flag("keep_history", own.keep_history,
                                  "Keep each iteration's residual in the result"),
                     option::flag("use_cuda_graph", own.use_cuda_graph,
                                  "On a GPU, run the loop in a CUDA graph")};
}

option restart_row(std::int64_t& field) {
  return option::integer("restart", field, 1, "Iterations between two restarts");
}

void check_options(std::string_view operation, solver_options options) {
  check_rows(operation, shared_rows(options));
  restart_row(options.restart).check(operation);
  check_spectrum(operation, options.spectrum);
}

int basis_size(std::string_view operation, std::int64_t restart, std::int64_t max_iterations,
               std::int64_t rows) {
  constexpr std::int64_t most_vectors = 20000;
  const std::int64_t size = std::max<std::int64_t>(1, std::min({restart, max_iterations, rows}));
  if (size > most_vectors)
    fail(operation, "a basis of ", size, " vectors is too long; set restart to at most ",
         most_vectors);
  return static_cast<int>(size);
}

std::string hint_for(const method_info& method, halt reason) {
  const std::string& solver = method.name;
  const bool restarts = solver.ends_with("gmres"), needs_symmetry = method.traits.needs_symmetry;
  switch (reason) {
    case halt::out_of_iterations:
      return concat("allow more iterations", restarts ? ", a longer restart" : "",
                    " or a stronger preconditioner (amg, or ilut with more fill), or take the "
                    "solver direct; check that ",
                    needs_symmetry ? "the matrix is Hermitian (else use gmres) and that " : "",
                    "the system has a solution");
    case halt::stopped:
      return "the monitor stopped the solve";
    case halt::rounding:
      return "rounding keeps the residual above the tolerance: raise the tolerance, or use a wider "
             "scalar type or another preconditioner; if the residual is large, the matrix may be "
             "singular with b outside its range";
    case halt::no_progress:
      return restarts
                 ? "the residual did not fall between two restarts: try a longer restart, "
                   "a stronger preconditioner (amg, or ilut with more fill), or the solver direct"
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

std::string instability_hint(double amplification, const std::string& advice) {
  return concat("the preconditioner's factors are unstable: A*inv(M) ",
                std::isfinite(amplification)
                    ? concat("makes a vector about 1e", std::lround(std::log10(amplification)),
                             " times larger")
                    : "overflows",
                "; ", advice);
}

}  // namespace kernels::impl::krylov
