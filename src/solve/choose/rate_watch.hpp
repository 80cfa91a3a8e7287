// Tells from the residuals of one solve how many more iterations it will take.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace kernels::impl::choose {

class rate_watch {
 public:
  /// The iterations between two residuals.
  static constexpr std::int64_t interval = 8;

  explicit rate_watch(double target) : target_(std::log10(target)) {}

  void take(double relative_residual) { digits_.push_back(std::log10(relative_residual)); }

  /// Over the later half of the iterations, since the first ones gain more than their share, or
  /// less. A residual may swing, so each end is the kinder of two.
  double digits_per_iteration() const {
    if (digits_.size() < 2) return 0;
    const std::size_t last = digits_.size() - 1, half = last / 2;
    const double before = std::max(digits_[half], digits_[half == 0 ? 0 : half - 1]);
    const double now = std::min(digits_[last], digits_[last - 1]);
    return std::max(0.0, before - now) / static_cast<double>((last - half) * interval);
  }
  double iterations_left() const {
    const double left = digits_.back() - target_;
    return left <= 0 || is_mending() ? 0 : left / digits_per_iteration();
  }

 private:
  /// A residual that came near the target and has soared since is CG's on a singular matrix, which
  /// finds its own way back.
  bool is_mending() const {
    constexpr double near_digits = 3;
    constexpr std::ptrdiff_t patience = 8;
    const auto least = std::ranges::min_element(digits_);
    return *least - target_ < near_digits && digits_.back() > *least &&
           std::ssize(digits_) <= patience * (least - digits_.begin() + 1);
  }

  double target_;
  std::vector<double> digits_;
};

}  // namespace kernels::impl::choose
