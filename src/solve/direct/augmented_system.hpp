// Least squares by factors, for a matrix of any shape and rank. For the scaled matrix Â, it solves
//
//   [ δ·I    Â  ] [ s ]   [ r ]
//   [  Âᴴ  −δ·I ] [ d ] = [ 0 ],   so that (ÂᴴÂ + δ²·I)·d = Âᴴ·r.
//
// That system is regular whatever Â is, so no pivot has to be told from zero. Correcting x by d
// again and again removes the effect of δ, as in Tikhonov's iterated method.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include <kernels/solve/direct.hpp>

#include "solve/direct/scaling.hpp"
#include "sparse/merge/derive.hpp"

namespace kernels::impl::direct {

/// The problem is to minimise ‖W·(b − A·x)‖² + damping²·‖x‖².
struct least_squares_form {
  bool conjugates = false;
  const double* weights = nullptr;  ///< for no damping; they bring the rows to about 1
  double damping = 0;
  /// Otherwise x tends to the shortest solution.
  bool scales_columns = true;
  /// A fine δ resolves smaller singular values, but lets the rounding in A put more of its null
  /// vectors into x.
  bool is_fine = true;
};

template <class T, class Space, class Index, class Offset>
class augmented_system {
  using exec_type = typename Space::exec;
  using scalar = native_t<T, Space>;
  using widest = std::conditional_t<complex_number<T>, std::complex<double>, double>;
  using built = std::conditional_t<is_built_scalar<widest>, widest, T>;
  using entry = native_t<built, Space>;

 public:
  /// It copies A, whose rows are sorted and merged. Waits.
  augmented_system(const exec_type& exec, raw_csr<scalar, Index, Offset> a,
                   const least_squares_form& form, direct_options options)
      : rows_(a.rows),
        cols_(a.cols),
        damping_(form.damping),
        shift_(form.is_fine ? std::sqrt(epsilon_of<scalar>) / 8
                            : std::pow(epsilon_of<scalar>, 0.375)) {
    const std::int64_t order = rows_ + cols_;
    if (order >= INT32_MAX || 2 * a.nnz + order > std::numeric_limits<Offset>::max())
      fail<size_error>(direct_name, "the augmented system is too large for its index types");
    matrix_ = {exec, "augmented system", order, order, 2 * a.nnz + order};
    make_room(exec, scales_, direct_name, order);
    make_room(exec, vectors_, direct_name, 2 * order);
    assemble(exec, a, form);
    options.factorization = kernels::factorization::automatic;
    solver_.emplace(detail::direct_maker<built, Space, Index, Offset>::for_regular(
        exec, detail::as_blocks(matrix_), options));
  }

  /// Adds to x the correction for its residual r = b − A·x. Waits.
  void correct(const exec_type& exec, strided<const scalar> r, strided<scalar> x) {
    const std::int64_t rows = rows_, order = rows_ + cols_;
    auto* const given = reinterpret_cast<entry*>(vectors_.data());
    const double* const scales = scales_.data();
    const double pull = scaled_damping_ * scaled_damping_ / shift_;
    for_each(exec, direct_name, order, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      const auto value = converted<wide_t<scalar>>(i < rows ? r[i] : x[i - rows]);
      given[i] = converted<entry>(value * scales[i] * (i < rows ? 1 : pull));
    });
    solver().slot()->state->solve(exec, {vectors_.data(), order, 1},
                                  {vectors_.data() + order, order, 1}, detail::first_guess::none,
                                  {});
    for_each(exec, direct_name, cols_, [=] KERNELS_ON_BACKEND(std::int64_t j) {
      x[j] +=
          converted<scalar>(converted<wide_t<scalar>>(given[order + rows + j]) * scales[rows + j]);
    });
  }

  // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
  const linear_solver<built, Space>& solver() const { return *solver_; }
  std::size_t bytes() const {
    return solver().workspace_bytes() + bytes_of(matrix_.row_offsets(), matrix_.column_indices(),
                                                 matrix_.values(), scales_, vectors_);
  }

  /// Public, since nvcc wants that of a function with device lambdas.
  void assemble(const exec_type& exec, raw_csr<scalar, Index, Offset> a,
                const least_squares_form form) {
    const auto transpose =
        transposed(exec, direct_name, derived_pattern<exec_type, Index, Offset>{a});
    const raw_pattern<Index, Offset> by_columns = transpose.raw;
    const Offset* const sources = transpose.sources();
    const double unit = power_scale_for(greatest_of<double>(
        exec, direct_name, a.nnz,
        [=] KERNELS_ON_BACKEND(std::int64_t k) { return largest_part(a.values[k]); }));
    scaled_damping_ = unit * damping_;
    const double delta = shift_, damping = scaled_damping_;
    double* const scales = scales_.data();
    for_each(exec, direct_name, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      scales[i] = form.weights == nullptr ? unit : power_scale_for(1 / form.weights[i]);
    });

    auto* const offsets = matrix_.row_offsets().data();
    auto* const columns = matrix_.column_indices().data();
    auto* const values = reinterpret_cast<entry*>(matrix_.values().data());
    for_each(exec, direct_name, a.cols, [=] KERNELS_ON_BACKEND(std::int64_t j) {
      const std::int64_t first = by_columns.offsets[j], end = by_columns.offsets[j + 1];
      const std::int64_t row = a.rows + j, before = a.nnz + row;
      double largest = damping;
      for (std::int64_t k = first; k < end; ++k) {
        largest =
            larger(largest, largest_part(a.values[sources[k]]) * scales[by_columns.columns[k]]);
      }
      const double scale = scales[row] = form.scales_columns ? power_scale_for(largest) : 1;
      for (std::int64_t k = first; k < end; ++k) {
        const Index i = by_columns.columns[k];
        const auto value = converted<entry>(
            converted<wide_t<scalar>>(conjugate_if(form.conjugates, a.values[sources[k]])) *
            scales[i] * scale);
        columns[before + k] = i;
        values[before + k] = conjugate(value);
        columns[sources[k] + i + 1] = static_cast<Index>(row);
        values[sources[k] + i + 1] = value;
      }
      columns[before + end] = static_cast<Index>(row);
      values[before + end] =
          static_cast<part_t<entry>>(-delta - damping * scale * damping * scale / delta);
      offsets[row + 1] = static_cast<Offset>(before + end + 1);
    });
    for_each(exec, direct_name, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      columns[a.offsets[i] + i] = static_cast<Index>(i);
      values[a.offsets[i] + i] = static_cast<part_t<entry>>(delta);
      offsets[i + 1] = static_cast<Offset>(a.offsets[i + 1] + i + 1);
    });
    exec.fence(direct_name);
  }

 private:
  std::int64_t rows_, cols_;
  double damping_, shift_, scaled_damping_ = 0;
  csr_matrix<built, Space, Index, Offset> matrix_;
  work_array<double, exec_type> scales_;  ///< of the rows, and then of the columns
  work_array<built, exec_type> vectors_;
  std::optional<linear_solver<built, Space>> solver_;
};

}  // namespace kernels::impl::direct
