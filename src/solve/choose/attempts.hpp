// The attempts of the automatic solver for one right-hand side, and the result that they add up to.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kernels/solve/settings.hpp>

namespace kernels::impl::choose {

solve_attempt refused_attempt(const solver_settings& chosen, const std::string& refusal);

class attempt_log {
 public:
  /// `iterations_left` is for a way that was given up as too slow.
  void add(const solver_settings& chosen, solve_result result,
           std::optional<double> iterations_left);
  void add(const std::vector<solve_attempt>& refused);

  std::int64_t iterations() const { return iterations_; }
  /// Whether the last attempt that ran has left the best x.
  bool is_last_best() const { return is_last_best_; }
  /// `refusal_of_factors` is empty, unless the direct solver has been refused.
  solve_result result(const std::string& refusal_of_factors) &&;

 private:
  std::vector<solve_attempt> attempts_;
  std::vector<double> history_;
  std::optional<solve_result> best_;
  solve_status last_status_ = solve_status::breakdown;
  std::string last_hint_;
  std::int64_t iterations_ = 0;
  bool is_last_best_ = false;
};

}  // namespace kernels::impl::choose
