// For a singular matrix, the factors leave all of b that is outside the range in the few rows with
// zero pivots, where even rounding error adds up. A residual is therefore projected onto the range
// before it is solved for, which makes x a least-squares solution.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include <kernels/dense/reductions.hpp>
#include <kernels/dense/vector.hpp>

#include "solve/direct/factorization.hpp"

namespace kernels::impl::direct {

/// Each takes a vector of memory. That is enough for the rigid motions of two bodies.
inline constexpr std::int64_t most_null_vectors = 12;

/// y = W·x, or W⁻¹·x. y may be x.
template <class T, class Space>
void weigh(const typename Space::exec& exec, const double* weights, vector_view<const T, Space> x,
           vector_view<T, Space> y, bool is_inverse = false) {
  using scalar = native_t<T, Space>;
  const strided<const scalar> from = native(x);
  const strided<scalar> to = native(y);
  for_each(exec, direct_name, x.size(), [=] KERNELS_ON_BACKEND(std::int64_t i) {
    to[i] = converted<scalar>(converted<wide_t<scalar>>(from[i]) *
                              (is_inverse ? 1 / weights[i] : weights[i]));
  });
}

template <class T, class Space>
class range_projection {
  using exec_type = typename Space::exec;
  using output = vector_view<T, Space>;

 public:
  /// For A in that mode. It borrows the rows' weights, which may be null. May allocate, and wait.
  template <class Factorization>
  void update(const exec_type& exec, Factorization& factors, mode how, const double* weights) {
    if (factors.version() == version_) return;
    const std::int64_t wanted = factors.info().zero <= most_null_vectors ? factors.info().zero : 0;
    rows_ = factors.rows();
    weights_ = weights;
    count_ = 0;
    if (basis_.size() != wanted * rows_) make_room(exec, basis_, direct_name, wanted * rows_);
    for (std::int64_t seed = 0; seed < wanted; ++seed) {
      const output next = column(count_);
      factors.find_null_vector(exec, detail::combined(mode::adjoint, how), seed, next);
      reweigh(exec, next, true);
      // Under weights, one null vector may drown the others, and leave only its own rounding.
      const double least_left = std::sqrt(epsilon_of<real_t<T>>) * nrm2(exec, next);
      orthogonalize(exec, next);
      orthogonalize(exec, next);
      const real_t<T> norm = nrm2(exec, next);
      if (!is_finite(1 / norm) || !(norm > least_left)) continue;
      scal(exec, T{1 / norm}, next);
      ++count_;
    }
    version_ = factors.version();
  }

  void apply(const exec_type& exec, output r) {
    if (count_ == 0) return;
    reweigh(exec, r, false);
    orthogonalize(exec, r);
    reweigh(exec, r, true);
  }

  std::int64_t dimension() const { return count_; }
  std::size_t bytes() const { return bytes_of(basis_); }

 private:
  output column(std::int64_t j) { return {basis_.data() + j * rows_, rows_}; }
  void reweigh(const exec_type& exec, output v, bool is_inverse) const {
    if (weights_ != nullptr) weigh<T, Space>(exec, weights_, v, v, is_inverse);
  }
  void orthogonalize(const exec_type& exec, output v) {
    for (std::int64_t j = 0; j < count_; ++j) axpy(exec, -dotc(exec, column(j), v), column(j), v);
  }

  /// Orthonormal, and orthogonal to the range of W·A.
  vector<T, workspace_of<Space>> basis_;
  const double* weights_ = nullptr;
  std::int64_t rows_ = 0, count_ = 0, version_ = -1;
};

}  // namespace kernels::impl::direct
