// What a search for eigenpairs is asked, and how far it has come, whatever its scalar and method.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kernels/solve/eigenpairs.hpp>

namespace kernels::impl::eigen {

using detail::spectrum_part;

/// A Ritz pair but for its vector.
struct pair_quality {
  double value = 0, residual = 0;
  /// By how much rounding may move the value.
  double noise = 0;
};

class search : public detail::wanted_pairs {
 public:
  /// Refuses settings that do not apply to the pairs that are wanted.
  search(wanted_pairs wanted, const solver_settings& given, bool is_single,
         const eigen_monitor& monitor);

  /// −1 for the highest pairs, and otherwise 1.
  int sign() const { return part == spectrum_part::highest ? -1 : 1; }
  /// The pairs for which it is least are wanted.
  double distance(double value) const;

  /// Counts an iteration and tells the monitor, or else returns why there may be no more.
  std::optional<solve_status> next_iteration(std::int64_t converged, double residual);
  void note_method(const std::string& text);
  std::string hint_for(solve_status status) const;

  const char* name;
  const solver_settings& settings;
  /// The settings ask for factors, or the pairs need them.
  bool takes_factors;
  /// Empty for "auto".
  std::string named_preconditioner;
  double tolerance;
  std::int64_t iterations = 0;
  std::string method;

 private:
  std::int64_t max_iterations_, monitor_interval_;
  const eigen_monitor& monitor_;
};

/// Tells when an iteration has long set no record, in its residuals or in its values.
class stagnation_watch {
 public:
  bool has_stagnated(const std::vector<pair_quality>& pairs, const search& wanted);

 private:
  std::optional<double> least_digits_, least_trace_;
  int idle_iterations_ = 0;
};

}  // namespace kernels::impl::eigen
