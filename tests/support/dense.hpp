// Dense matrices in long double, and the measures that computed ones are held to.
#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

#include <kernels/core/built.hpp>
#include <kernels/core/modes.hpp>

namespace test {

using exact = std::complex<long double>;
using kernels::diagonal_kind;
using kernels::mode;
using kernels::side;
using kernels::triangle;

inline constexpr mode all_modes[] = {mode::plain, mode::transposed, mode::adjoint,
                                     mode::conjugated};
inline constexpr triangle both_halves[] = {triangle::lower, triangle::upper};
inline constexpr long double not_a_number = std::numeric_limits<long double>::quiet_NaN();

struct precision {
  bool is_complex;
  long double eps, smallest;

  /// The nearest number of this type.
  exact round(exact value) const;
};

template <class T>
inline constexpr precision precision_of{!std::is_floating_point_v<T>,
                                        std::numeric_limits<kernels::real_t<T>>::epsilon(),
                                        std::numeric_limits<kernels::real_t<T>>::denorm_min()};

struct dense {
  dense(std::int64_t row_count, std::int64_t col_count, exact value = 0);
  dense(std::initializer_list<std::initializer_list<exact>> by_rows);

  exact& operator()(std::int64_t i, std::int64_t j = 0) {
    return entries[static_cast<std::size_t>(j * rows + i)];
  }
  exact operator()(std::int64_t i, std::int64_t j = 0) const {
    return entries[static_cast<std::size_t>(j * rows + i)];
  }
  /// NaN equals NaN.
  bool operator==(const dense& other) const;

  dense in(mode how) const;
  dense block(std::int64_t top, std::int64_t left, std::int64_t height, std::int64_t width) const;
  /// One triangle, with `elsewhere` in the other.
  dense half(triangle kept, diagonal_kind diagonal = diagonal_kind::stored,
             exact elsewhere = 0) const;
  dense with_diagonal(exact value) const;
  /// This triangle, and the other one of `outside`.
  dense within(triangle kept, const dense& outside) const;
  dense rounded(precision type) const;
  long double norm1() const;

  std::int64_t rows, cols;
  std::vector<exact> entries;
};

dense operator*(const dense& a, const dense& b);
dense operator*(exact alpha, dense a);
dense operator+(dense a, const dense& b);
dense operator-(const dense& a, const dense& b);
dense column_of(std::initializer_list<exact> values);
dense identity(std::int64_t n);
dense diagonal_matrix(const dense& column);
dense beside(const dense& a, const dense& b);

/// Both parts in (−1, 1), and new at each call.
dense random_dense(precision type, std::int64_t rows, std::int64_t cols = 1);
dense random_definite(precision type, std::int64_t n);
/// Well conditioned whichever triangle and diagonal are used.
dense random_triangles(precision type, std::int64_t n);

/// alpha·A·B + beta·C, in which an operand whose coefficient is 0 does not count.
struct expected_product {
  expected_product(exact alpha, const dense& a, const dense& b, exact beta, const dense& c);

  /// The largest error in units of the library's promise, so at most 1.
  double error(precision type, const dense& computed) const;
  /// The largest distance in units of eps·Σ|term|, which BLAS's own tests hold under 16.
  double blas_ratio(precision type, const dense& computed, const dense& reference) const;

  dense value, size;
  std::int64_t terms;
};

/// LAPACK's tests hold ‖difference‖₁ / (n·scale·eps) under this.
inline constexpr double lapack_threshold = 30;
double lapack_ratio(precision type, const dense& difference, long double scale);

double solve_ratio(precision type, const dense& a, const dense& x, const dense& b);
double lu_ratio(precision type, const dense& a, const dense& lu, const dense& pivots);
double cholesky_ratio(precision type, triangle half, const dense& a, const dense& factor);
double inverse_ratio(precision type, const dense& a, const dense& inverse);
double orthogonality_ratio(precision type, const dense& q);
/// The worse of Q's orthogonality and of A − Q·R, with Q formed by the reference LAPACK.
double qr_ratio(precision type, const dense& a, const dense& qr, const dense& tau);
double least_squares_ratio(precision type, const dense& a, const dense& x, const dense& b);

}  // namespace test
