// Jacobi steps with each row's 1-norm in place of its diagonal entry, which need no estimate of the
// spectrum.
#pragma once

#include <cstddef>

#include "solve/amg/level_system.hpp"
#include "solve/amg/smoother/smoother.hpp"
#include "solve/precondition/jacobi.hpp"

namespace kernels::impl::amg {

template <class T, class Space, class Index, class Offset>
class l1_jacobi_smoother final : public stepwise_smoother<T, Space> {
  using base = stepwise_smoother<T, Space>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  l1_jacobi_smoother(const exec_type& exec, const level_system<T, Space, Index, Offset>& system,
                     int steps)
      : base(steps), system_(system), inverse_norms_(exec, amg_name, system.rows()) {
    invert_norms(exec);
  }

  void update_values(const exec_type& exec) override { invert_norms(exec); }
  std::size_t bytes() const override { return bytes_of(inverse_norms_); }

 private:
  void invert_norms(const exec_type& exec) {
    precondition::invert_signed_norms(exec, amg_name, native(detail::as_blocks(system_.a.view)),
                                      system_.row_norms(), native(inverse_norms_.view()).data);
  }

  void step(const exec_type& exec, bool transposed, int /*number*/, input b, input x,
            output next) override {
    system_.a.jacobi_step(exec, transposed, static_cast<real_t<T>>(amg_tuning::l1_jacobi_weight),
                          inverse_norms_.view(), b, x, next);
  }

  const level_system<T, Space, Index, Offset>& system_;
  work_vector<T, Space> inverse_norms_;
};

}  // namespace kernels::impl::amg
