#pragma once

#include <unistd.h>

#include <chrono>
#include <iomanip>
#include <iostream>
#include <utility>

#include <kernels/solve/eigenpairs.hpp>

namespace kernels::tool {

class stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(clock::now() - start_).count(); }

 private:
  using clock = std::chrono::steady_clock;
  clock::time_point start_ = clock::now();
};

/// One line that follows a set-up and a solve on a terminal, and is wiped afterwards.
class progress_line {
 public:
  progress_line() = default;
  progress_line(const progress_line&) = delete;
  progress_line& operator=(const progress_line&) = delete;
  ~progress_line() { clear(); }

  void clear() {
    if (std::exchange(drawn_, false)) std::cerr << wipe;
  }

  setup_monitor of_setup() {
    if (isatty(STDERR_FILENO) == 0) return {};
    return [this](const setup_progress& now) {
      if (now.share > 0 && !is_due()) return;
      begin() << now.step;
      if (now.share > 0) std::cerr << ", " << static_cast<int>(100 * now.share) << '%';
    };
  }

  solve_monitor of_solve() {
    if (isatty(STDERR_FILENO) == 0) return {};
    return [this](const solve_progress& now) {
      if (is_due()) {
        begin();
        if (now.column > 0) std::cerr << "column " << now.column + 1 << ", ";
        std::cerr << "iteration " << now.iterations << ", relative residual " << std::scientific
                  << std::setprecision(2) << now.relative_residual;
      }
      return true;
    };
  }

  eigen_monitor of_search() {
    if (isatty(STDERR_FILENO) == 0) return {};
    return [this](const eigen_progress& now) {
      if (is_due()) {
        begin() << "iteration " << now.iterations << ", " << now.converged
                << " converged, greatest residual " << std::scientific << std::setprecision(2)
                << now.residual;
      }
      return true;
    };
  }

 private:
  bool is_due() const { return !drawn_ || since_drawn_.seconds() > 0.1; }
  std::ostream& begin() {
    drawn_ = true;
    since_drawn_ = {};
    return std::cerr << wipe;
  }

  static constexpr const char* wipe = "\r\033[K";
  stopwatch since_drawn_;
  bool drawn_ = false;
};

}  // namespace kernels::tool
