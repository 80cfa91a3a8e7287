// A level's matrix, with what smoothers and coarsenings ask about it: its diagonal, the norms of
// its rows, and its spectral radius.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "solve/amg/level_matrix.hpp"
#include "solve/krylov/lanczos.hpp"
#include "solve/precondition/jacobi.hpp"

namespace kernels::impl::amg {

struct row_survey {
  double radius = 0;  ///< Gershgorin's bound for D⁻¹·A
  double squared_emphasis = 0;
  first_index not_finite{}, beyond_float{};
  KERNELS_HOST_DEVICE row_survey operator+(row_survey other) const {
    return {larger(radius, other.radius), squared_emphasis + other.squared_emphasis,
            not_finite + other.not_finite, beyond_float + other.beyond_float};
  }
};

/// Leaves each row's 1-norm in `norms`. Waits.
template <class Exec, class T, class Index, class Offset>
row_survey survey_rows(const Exec& exec, raw_csr<T, Index, Offset> a, const T* inverse_diagonal,
                       part_t<T>* norms) {
  reduce_segments(exec, amg_name, rows_of(a),
                  terms_of<part_t<T>>([=] KERNELS_ON_BACKEND(std::int64_t /*row*/, std::int64_t k) {
                    return modulus(a.values[k]);
                  }),
                  store_sum<part_t<T>>{norms});
  return reduce(exec, amg_name, a.rows,
                terms_of<row_survey>([=] KERNELS_ON_BACKEND(std::int64_t row) {
                  const double norm = norms[row], inverse = modulus(inverse_diagonal[row]);
                  const double emphasis = krylov::start_emphasis<part_t<T>>::of(norm * inverse);
                  return row_survey{norm * inverse, emphasis * emphasis,
                                    first_index::when(!std::isfinite(norm * inverse), row),
                                    first_index::when(norm > 0x1p120 || inverse > 0x1p100, row)};
                }));
}

template <class T, class Space, class Index, class Offset>
class level_system {
  using exec_type = typename Space::exec;

 public:
  /// Refuses a diagonal that cannot be inverted. Waits.
  level_system(const exec_type& exec, csr_view<const T, Space, Index, Offset> matrix,
               bool is_planned, bool float_values)
      : a(matrix, is_planned, float_values),
        needs_float_(is_planned && float_values),
        jacobi_(preconditioner_with<precondition::jacobi_engine>(exec, amg_name,
                                                                 detail::as_blocks(matrix), false)),
        inverse_diagonal_(alive(amg_name, jacobi_.slot()).diagonal()) {}

  void update_diagonal(const exec_type& exec) { jacobi_.update_values(exec); }

  /// Refuses rows that cannot be used. `norms` has room for a number for each. Waits.
  void survey(const exec_type& exec, real_t<T>* norms) {
    const row_survey found =
        survey_rows(exec, native(a.view), native(inverse_diagonal_).data, norms);
    if (found.not_finite.found()) {
      refuse_row(amg_name, "an entry", found.not_finite.index,
                 "is not finite, or too large beside the diagonal", "correct or scale the matrix");
    }
    if (needs_float_ && found.beyond_float.found()) {
      refuse_row(amg_name, "an entry", found.beyond_float.index, "is beyond the range of float",
                 "scale the matrix, or do without float_values");
    }
    gershgorin_bound_ = found.radius;
    emphasis_ = {norms, found.squared_emphasis / static_cast<double>(rows())};
    radius_.reset();
  }

  std::int64_t rows() const { return a.view.rows(); }
  vector_view<const T, Space> inverse_diagonal() const { return inverse_diagonal_; }

  // These two serve a set-up or an update only, since a cycle overwrites the norms.

  /// Each row's 1-norm.
  const real_t<T>* row_norms() const { return emphasis_.row_norms; }
  /// Bounds the spectrum of D⁻¹·A. The first call for new values estimates it, and waits.
  double spectral_radius(const exec_type& exec) {
    if (!radius_) radius_ = std::min(gershgorin_bound_, lanczos_bound(exec));
    return *radius_;
  }

  std::size_t bytes() const { return a.bytes() + jacobi_.workspace_bytes(); }

  level_matrix<T, Space, Index, Offset> a;

 private:
  /// Infinite where Lanczos's method fails, as on a matrix that is far from definite.
  double lanczos_bound(const exec_type& exec) const {
    const linear_operator<T, Space> times_a(
        rows(),
        [this](const exec_type& on, vector_view<const T, Space> x, vector_view<T, Space> y) {
          const matrix_view<T, Space> z = detail::as_matrix(y);
          a.multiply(on, false, T{1}, detail::as_matrix(x), T{}, z, z);
        });
    try {
      const double found = krylov::lanczos<T, Space>::highest(
          exec, times_a, jacobi_, amg_tuning::lanczos_steps,
          gershgorin_bound_ / amg_tuning::radius_margin, emphasis_);
      return found > 0 ? std::max(1.0, amg_tuning::radius_margin * found) : INFINITY;
    } catch (const argument_error&) {
      return INFINITY;
    }
  }

  bool needs_float_;
  preconditioner<T, Space> jacobi_;
  vector_view<const T, Space> inverse_diagonal_;
  double gershgorin_bound_ = 0;
  krylov::start_emphasis<real_t<T>> emphasis_;
  std::optional<double> radius_;
};

}  // namespace kernels::impl::amg
