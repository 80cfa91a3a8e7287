// The order in which the automatic solver tries its ways, and how long it bears with each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kernels/solve/settings.hpp>

#include "solve/matrix_survey.hpp"

namespace kernels::impl::choose {

/// Even dense factors then take a few milliseconds.
inline constexpr std::int64_t small_order = 1000;

/// The matrix, and what the caller gave beside it.
struct problem : matrix_survey {
  bool is_on_gpu = false;
  bool has_gradient = false, has_fields = false, has_vectors = false, has_schur_matrix = false;
  bool is_damped = false;
  /// The settings speak of iterations, so the caller expects some.
  bool expects_iterations = false;

  bool is_least_squares() const { return !is_square() || is_damped; }
};

/// What the policy goes by. The cost of factors is estimated when it is first asked for.
class situation : public problem {
 public:
  situation(const problem& seen, std::function<double()> find_bandwidth)
      : problem(seen), find_bandwidth_(std::move(find_bandwidth)) {}

  /// In iterations with multigrid: for the plainest analysis, for the arithmetic, and for all.
  double least_direct_cost() const;
  double factoring_cost() const;
  double direct_cost() const;

  bool lacks_room_for_factors = false;

 private:
  std::function<double()> find_bandwidth_;
  mutable std::optional<double> bandwidth_;
};

struct way {
  bool (*applies)(const situation&);
  const char *solver, *preconditioner;
  /// The iterations that it may still need, or 0 to weigh them against the direct solver.
  double patience;
  /// Of one iteration, in iterations with multigrid on the host and on a GPU.
  double host_cost, gpu_cost;
  const char* reason;
  std::vector<detail::setting_text> options = {};

  bool is_direct() const { return std::string_view(solver) == "direct"; }
};

/// The ways that one solver has tried.
class route {
 public:
  /// The first that applies and has not been tried. When none is left, it is the one that did best,
  /// for as long as it takes; and after that, null.
  const way* next(const situation& now);
  /// `gain` is the digits that the present way gained for its cost, if it was only too slow.
  void note_slow(double gain);
  bool is_last_resort() const { return is_last_resort_; }

 private:
  std::vector<const way*> tried_;
  const way* best_ = nullptr;
  double best_gain_ = 0;
  bool is_last_resort_ = false;
};

/// The caller's settings, as far as the way's methods take them, with the names and a reason.
solver_settings settings_for(const way& chosen, const situation& now, const solver_settings& given);

/// Whether so many more iterations cost less than what would follow.
bool is_worth(const way& chosen, const situation& now, double iterations);
/// The iterations after which a way's rate is first judged.
double trial_iterations(const way& chosen, const situation& now);
bool are_factors_costly(const situation& now);

}  // namespace kernels::impl::choose
