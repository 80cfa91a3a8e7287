// A level's matrix, and the steps that smooth its error. Chebyshev and l1-Jacobi are both Jacobi
// steps with their own weights, so each step is one fused product.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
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

/// next = omega·diagonal·b, which is a step from zero.
template <class Exec, class T>
void relax_from_zero(const Exec& exec, part_t<T> omega, const T* diagonal, tile<const T> b,
                     tile<T> next) {
  for_each(exec, amg_name, b.rows * b.cols, [=] KERNELS_ON_BACKEND(std::int64_t entry) {
    const std::int64_t row = b.cols == 1 ? entry : entry / b.cols, column = entry - row * b.cols;
    next(row, column) = omega * (diagonal[row] * b(row, column));
  });
}

template <class T, class Space, class Index, class Offset>
class amg_smoothing {
  using exec_type = typename Space::exec;
  using input = matrix_view<const T, Space>;
  using output = matrix_view<T, Space>;

 public:
  /// A level without a plan has many columns, which Gauss–Seidel does not take. Waits.
  amg_smoothing(const exec_type& exec, csr_view<const T, Space, Index, Offset> matrix,
                const amg_options& options, bool is_planned)
      : a(matrix, is_planned, options.float_values),
        kind_(options.smoother == amg_smoother::gauss_seidel && !is_planned
                  ? amg_smoother::l1_jacobi
                  : options.smoother),
        steps_(options.smoothing_steps),
        needs_radius_(kind_ == amg_smoother::chebyshev ||
                      options.aggregation == amg_aggregation::smoothed),
        needs_float_(is_planned && options.float_values),
        jacobi_(preconditioner_with<precondition::jacobi_engine>(exec, amg_name,
                                                                 detail::as_blocks(matrix), false)),
        inverse_norms_(exec, amg_name, kind_ == amg_smoother::l1_jacobi ? matrix.rows() : 0) {}

  void update_diagonal(const exec_type& exec) { jacobi_.update_values(exec); }

  /// Refuses rows that cannot be used. `norms` has room for a number for each. Waits.
  void check_rows(const exec_type& exec, real_t<T>* norms) {
    const row_survey rows =
        survey_rows(exec, native(a.view), native(inverse_diagonal()).data, norms);
    if (rows.not_finite.found()) {
      refuse_row(amg_name, "an entry", rows.not_finite.index,
                 "is not finite, or too large beside the diagonal", "correct or scale the matrix");
    }
    if (needs_float_ && rows.beyond_float.found()) {
      refuse_row(amg_name, "an entry", rows.beyond_float.index, "is beyond the range of float",
                 "scale the matrix, or do without float_values");
    }
    radius_ = rows.radius;
    emphasis_ = {norms, rows.squared_emphasis / static_cast<double>(a.view.rows())};
  }

  /// After `check_rows`, with its norms. Waits.
  void update_steps(const exec_type& exec, const real_t<T>* norms) {
    a.update_values(exec);
    if (needs_radius_) radius_ = std::min(radius_, estimated_radius(exec));
    if (kind_ == amg_smoother::l1_jacobi) {
      precondition::invert_signed_norms(exec, amg_name, native(detail::as_blocks(a.view)), norms,
                                        native(inverse_norms_.view()).data);
    } else if (sweeps_) {
      sweeps_->update_values(exec);
    } else if (kind_ == amg_smoother::gauss_seidel) {
      sweeps_ = gauss_seidel(exec, a.view);
    }
  }

  void add_transpose(const exec_type& exec) {
    a.add_transpose(exec, mode::transposed);
    if (sweeps_) sweeps_->in_mode(exec, mode::transposed);
  }

  /// One step from x, or from zero if that is empty. `next` may be b.
  void step(const exec_type& exec, bool transposed, int number, input b, input x, output next) {
    if (sweeps_) return sweep(exec, *sweeps_, transposed, b, x, next);
    const auto omega = static_cast<real_t<T>>(weight(number));
    const auto diagonal = inverse_norms_.size() > 0 ? inverse_norms_.view() : inverse_diagonal();
    if (x.size() > 0) return a.relax(exec, transposed, omega, diagonal, b, x, next);
    relax_from_zero(exec, omega, native(diagonal).data, native(b), native(next));
  }

  vector_view<const T, Space> inverse_diagonal() const {
    return alive(amg_name, jacobi_.slot()).diagonal();
  }
  /// Bounds the spectrum of D⁻¹·A.
  double radius() const { return radius_; }
  std::size_t bytes() const {
    return a.bytes() + jacobi_.workspace_bytes() + bytes_of(inverse_norms_) +
           (sweeps_ ? sweeps_->workspace_bytes() : 0);
  }

  cycle_matrix<T, Space, Index, Offset> a;

 private:
  /// Lanczos's method fails on a matrix that is far from definite, and Gershgorin's bound stays.
  double estimated_radius(const exec_type& exec) const {
    const linear_operator<T, Space> product(
        a.view.rows(),
        [this](const exec_type& on, vector_view<const T, Space> x, vector_view<T, Space> y) {
          const output z = detail::as_matrix(y);
          a.multiply(on, false, T{1}, detail::as_matrix(x), T{}, z, z);
        });
    try {
      const double found =
          krylov::lanczos<T, Space>::highest(exec, product, jacobi_, amg_tuning::lanczos_steps,
                                             radius_ / amg_tuning::radius_margin, emphasis_);
      return found > 0 ? std::max(1.0, amg_tuning::radius_margin * found) : INFINITY;
    } catch (const argument_error&) {
      return INFINITY;
    }
  }

  double weight(int number) const {
    if (kind_ == amg_smoother::l1_jacobi) return 4.0 / 3;
    const int root = number % 2 == 0 ? number / 2 : steps_ - 1 - number / 2;
    const double lowest = radius_ / amg_tuning::smoothed_ratio;
    const double angle = std::numbers::pi * (root + 0.5) / steps_;
    return 2 / (radius_ + lowest + (radius_ - lowest) * std::cos(angle));
  }

  void sweep(const exec_type& exec, const preconditioner<T, Space>& m, bool transposed, input b,
             input x, output next) const {
    const mode how = transposed ? mode::transposed : mode::plain;
    if (x.size() == 0) return m.apply(exec, how, b.column(0), next.column(0));
    a.multiply(exec, transposed, T{-1}, x, T{1}, b, next);
    m.apply(exec, how, next.column(0), next.column(0));
    axpy(exec, T{1}, x.column(0), next.column(0));
  }

  amg_smoother kind_;
  int steps_;
  bool needs_radius_, needs_float_;
  double radius_ = 0;
  krylov::start_emphasis<real_t<T>> emphasis_;  ///< from `check_rows` to `update_steps`

  preconditioner<T, Space> jacobi_;
  work_vector<T, Space> inverse_norms_;
  std::optional<preconditioner<T, Space>> sweeps_;
};

}  // namespace kernels::impl::amg
