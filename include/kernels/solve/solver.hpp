// What every solver takes and returns.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <kernels/core/macros.hpp>
#include <kernels/core/view.hpp>

namespace kernels {
namespace detail {

/// The library's `std::vector`, for members of its structs. Debug mode has a larger one.
template <class T>
#ifdef _GLIBCXX_DEBUG
struct plain_vector : std::__cxx1998::vector<T> {
  operator std::vector<T>() const { return {this->begin(), this->end()}; }
};
#else
using plain_vector = std::vector<T>;
#endif

}  // namespace detail

/// An interval on one side of zero that holds the eigenvalues of M⁻¹·A.
struct KERNELS_API spectrum_bounds {
  double lowest = 0, highest = 0;
};

/// Replaces each number by its sum over all processes, as `MPI_Allreduce` does in place.
using reduction_hook = std::function<void(vector_view<double, host_space> sums)>;

/// Stands for a tolerance that suits the scalar: 1e-8, and 1e-4 in single precision. It is the
/// number next to 1e-8, so that a program may compute with a tolerance that it has not set.
inline constexpr double automatic_tolerance = 0x1.5798ee2308c3bp-27;

struct KERNELS_API solver_options {
  /// Stop when ‖b − A·x‖ ≤ max(tolerance·‖b‖, absolute_tolerance). Where the rows differ much in
  /// size, `scaled_residual` must meet `tolerance` too.
  double tolerance = automatic_tolerance;
  double absolute_tolerance = 0;
  std::int64_t max_iterations = 10000;
  /// Iterations between two restarts of GMRES.
  std::int64_t restart = 30;
  /// For Chebyshev. With zeros, each solve estimates it.
  spectrum_bounds spectrum = {};
  /// Iterations between two calls of a monitor. Each call waits for the instance.
  std::int64_t monitor_interval = 1;
  bool keep_history = false;
  /// Without it, the host drives the loop on a GPU too.
  bool use_cuda_graph = true;
  /// For vectors that are spread over several processes.
  reduction_hook sum_across_processes = {};
};

enum class solve_status : int {
  converged,        ///< the recomputed residuals meet the tolerance; or r is minimal
  iteration_limit,  ///< max_iterations were not enough
  breakdown,        ///< the method does not apply to this system
  non_finite,       ///< NaN or Inf came in, or the solution would overflow
  stagnated,        ///< the residual has stopped falling
  stopped,          ///< the monitor returned false
};

/// The enumerator's name, such as "iteration_limit".
KERNELS_API const char* to_string(solve_status status) noexcept;

/// One way that the automatic solver has tried.
struct KERNELS_API solve_attempt {
  std::string solver, preconditioner;
  /// Why it was chosen, and why it ended.
  std::string reason, outcome;
  std::int64_t iterations = 0;
  /// NaN if its set-up was refused.
  double relative_residual = 0;
};

/// One line for people.
KERNELS_API std::string to_string(const solve_attempt& attempt);

struct KERNELS_API solve_result {
  solve_status status = solve_status::stopped;
  std::int64_t iterations = 0;
  /// ‖b − A·x‖ / ‖b‖, recomputed from the x that is returned. Where that and `scaled_residual`
  /// disagree on the status, it is the one that decided.
  double relative_residual = 0;
  /// The likely cause of a failure and what to try; empty on success.
  std::string hint = {};
  /// With `keep_history`: the first guess's relative residual, and each iteration's estimate.
  detail::plain_vector<double> history = {};
  /// Of iterative refinement's inner solver.
  std::int64_t inner_iterations = 0;
  /// The relative residual with each row divided by its largest entry, if those differ more than a
  /// hundredfold; otherwise `relative_residual`.
  double scaled_residual = 0;
  /// From the direct solver: the greatest |b − A·x| / (|A|·|x| + |b|) of any row.
  double backward_error = 0;
  /// From least squares: what is left of Aᴴ·r, beside its size if no terms cancelled.
  double normal_residual = 0;
  /// From the automatic solver, in order. `iterations` and `history` cover them all.
  detail::plain_vector<solve_attempt> attempts = {};

  bool converged() const noexcept { return status == solve_status::converged; }
};

struct KERNELS_API solve_progress {
  std::int64_t iterations = 0;
  /// The solver's running estimate.
  double relative_residual = 0;
  /// Of several right-hand sides.
  std::int64_t column = 0;
};

/// Returns false to stop the solve.
using solve_monitor = std::function<bool(const solve_progress&)>;

struct KERNELS_API setup_progress {
  /// "matching", "ordering", "factoring" or "pivoting".
  const char* step = "";
  /// The share of that step that is done.
  double share = 0;
};

/// Follows the direct solver's set-up. Each call waits for the instance.
using setup_monitor = std::function<void(const setup_progress&)>;

}  // namespace kernels
