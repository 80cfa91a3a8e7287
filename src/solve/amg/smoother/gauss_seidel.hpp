// Symmetric multicolour Gauss–Seidel, by that preconditioner. It takes one right-hand side.
#pragma once

#include <cstddef>

#include <kernels/dense/vector.hpp>
#include <kernels/solve/preconditioners.hpp>

#include "solve/amg/level_system.hpp"
#include "solve/amg/smoother/smoother.hpp"

namespace kernels::impl::amg {

template <class T, class Space, class Index, class Offset>
class gauss_seidel_smoother final : public stepwise_smoother<T, Space> {
  using base = stepwise_smoother<T, Space>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  gauss_seidel_smoother(const exec_type& exec, const level_system<T, Space, Index, Offset>& system,
                        int steps)
      : base(steps), a_(system.a), sweeps_(exec, a_.view) {}

  void update_values(const exec_type& exec) override { sweeps_.update_values(exec); }
  void add_transpose(const exec_type& exec) override { sweeps_.in_mode(exec, mode::transposed); }
  std::size_t bytes() const override { return sweeps_.workspace_bytes(); }

 private:
  void step(const exec_type& exec, bool transposed, int /*number*/, input b, input x,
            output next) override {
    const mode how = transposed ? mode::transposed : mode::plain;
    if (x.size() == 0) return sweeps_.apply(exec, how, b.column(0), next.column(0));
    a_.residual(exec, transposed, b, x, next);
    sweeps_.apply(exec, how, next.column(0), next.column(0));
    axpy(exec, T{1}, x.column(0), next.column(0));
  }

  const level_matrix<T, Space, Index, Offset>& a_;
  gauss_seidel<T, Space> sweeps_;
};

}  // namespace kernels::impl::amg
