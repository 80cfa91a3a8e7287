// From one level to the next, for any coarsening: the plans of P and R, and the Galerkin product
// R·(A·P).
#pragma once

#include <cstddef>

#include "core/parallel/select.hpp"
#include "solve/amg/coarsening/coarsening.hpp"
#include "solve/amg/level_matrix.hpp"
#include "solve/amg/row_scales.hpp"
#include "sparse/spgemm/work_plan.hpp"

namespace kernels::impl::amg {

template <class T, class Space, class Index, class Offset>
class grid_transfer {
  using exec_type = typename Space::exec;
  using scales = row_scales<native_t<T, Space>>;
  using matrix = csr_view<const T, Space, Index, Offset>;
  using input = matrix_view<const T, Space>;
  using output = matrix_view<T, Space>;

 public:
  /// Borrows P and R, and finds the Galerkin product's patterns. Throws `size_error` if they exceed
  /// the coarsening's limits. Waits.
  grid_transfer(const exec_type& exec, const level_matrix<T, Space, Index, Offset>& a,
                scales fine_scales, const coarsening<T, Space, Index, Offset>& given,
                bool float_values)
      : p_(given.prolongator(), a.is_planned(), float_values),
        r_(given.restriction(), a.is_planned(), float_values),
        r_is_adjoint_(given.restricts_by_adjoint()),
        ap_(exec, amg_name, a.view, p_.view, given.most_fill().of_ap),
        rap_(exec, amg_name, r_.view, ap_.result(), given.most_fill().of_coarse_matrix),
        fine_scales_(fine_scales),
        coarse_scales_(exec, without_initializing, amg_name, r_.view.rows()) {}

  /// After the values of P and R have changed.
  void update_plans(const exec_type& exec) {
    p_.update_values(exec);
    r_.update_values(exec);
  }

  void update_coarse_matrix(const exec_type& exec) {
    ap_.compute_values(exec);
    rap_.compute_values(exec);
    scale_coarse_rows(exec, native(r_.view), fine_scales_, native_pattern(coarse_matrix()),
                      native(rap_.result().values()).data, coarse_scales_.data());
  }
  matrix coarse_matrix() const { return rap_.result(); }
  scales coarse_scales() const { return {coarse_scales_.data(), fine_scales_.sign_example}; }

  /// The transposed cycle restricts by Pᵀ and prolongs by Rᵀ. If R = Pᴴ, those are conj(R) and
  /// conj(P).
  void add_transpose(const exec_type& exec) {
    const mode how = r_is_adjoint_ ? mode::conjugated : mode::transposed;
    p_.add_transpose(exec, how);
    r_.add_transpose(exec, how);
  }
  void restrict(const exec_type& exec, bool transposed, input fine, output coarse) const {
    (transposed && !r_is_adjoint_ ? p_ : r_)
        .multiply(exec, transposed, T{1}, fine, T{}, coarse, coarse);
  }
  void add_prolonged(const exec_type& exec, bool transposed, input coarse, output fine) const {
    (transposed && !r_is_adjoint_ ? r_ : p_)
        .multiply(exec, transposed, T{1}, coarse, T{1}, fine, fine);
  }

  /// What counts with the fine level, and what with the coarse one.
  std::size_t fine_bytes() const { return p_.bytes() + r_.bytes() + ap_.bytes(); }
  std::size_t coarse_bytes() const { return rap_.bytes() + bytes_of(coarse_scales_); }

 private:
  level_matrix<T, Space, Index, Offset> p_, r_;
  bool r_is_adjoint_;
  spgemm::work_product<T, Space, Index, Offset> ap_, rap_;
  scales fine_scales_;
  work_array<real_t<T>, exec_type> coarse_scales_;
};

}  // namespace kernels::impl::amg
