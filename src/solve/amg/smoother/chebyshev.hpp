// Chebyshev's polynomial in D⁻¹·A, as Jacobi steps weighted by the inverses of its roots, so that
// each step is one fused SpMV.
#pragma once

#include <cmath>
#include <cstddef>
#include <numbers>

#include "solve/amg/level_system.hpp"
#include "solve/amg/smoother/smoother.hpp"

namespace kernels::impl::amg {

template <class T, class Space, class Index, class Offset>
class chebyshev_smoother final : public stepwise_smoother<T, Space> {
  using base = stepwise_smoother<T, Space>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  chebyshev_smoother(const exec_type& exec, level_system<T, Space, Index, Offset>& system,
                     int degree)
      : base(degree), system_(system), radius_(system.spectral_radius(exec)) {}

  void update_values(const exec_type& exec) override { radius_ = system_.spectral_radius(exec); }
  std::size_t bytes() const override { return 0; }

 private:
  void step(const exec_type& exec, bool transposed, int number, input b, input x,
            output next) override {
    system_.a.jacobi_step(exec, transposed, static_cast<real_t<T>>(weight(number)),
                          system_.inverse_diagonal(), b, x, next);
  }

  /// Large and small roots alternate, so that the iterates between them stay small.
  double weight(int number) const {
    const int degree = this->steps();
    const int root = number % 2 == 0 ? number / 2 : degree - 1 - number / 2;
    const double lowest = radius_ / amg_tuning::smoothed_ratio;
    const double angle = std::numbers::pi * (root + 0.5) / degree;
    return 2 / (radius_ + lowest + (radius_ - lowest) * std::cos(angle));
  }

  level_system<T, Space, Index, Offset>& system_;
  double radius_;
};

}  // namespace kernels::impl::amg
