#include "support/dense.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>

#include "support/netlib.hpp"

namespace test {
namespace {

template <class Entry>
dense tabulate(std::int64_t rows, std::int64_t cols, const Entry& entry) {
  dense a(rows, cols);
  for (std::int64_t j = 0; j < cols; ++j) {
    for (std::int64_t i = 0; i < rows; ++i) a(i, j) = entry(i, j);
  }
  return a;
}

long double size_of(exact value) { return std::sqrt(std::norm(value)); }

dense sizes_of(dense a) {
  for (exact& entry : a.entries) entry = size_of(entry);
  return a;
}

/// NaN is worst.
long double worse(long double a, long double b) { return std::isnan(b) || b > a ? b : a; }

bool is_in(triangle half, std::int64_t i, std::int64_t j) {
  return half == triangle::lower ? i >= j : i <= j;
}

}  // namespace

exact precision::round(exact value) const {
  const auto part = [&](long double x) -> long double {
    return eps > 1e-10L ? static_cast<float>(x) : static_cast<double>(x);
  };
  return {part(value.real()), is_complex ? part(value.imag()) : 0};
}

dense::dense(std::int64_t row_count, std::int64_t col_count, exact value)
    : rows(row_count), cols(col_count), entries(static_cast<std::size_t>(rows * cols), value) {}

dense::dense(std::initializer_list<std::initializer_list<exact>> by_rows)
    : dense(tabulate(std::ssize(by_rows), std::ssize(*by_rows.begin()),
                     [&](auto i, auto j) { return by_rows.begin()[i].begin()[j]; })) {}

bool dense::operator==(const dense& other) const {
  return rows == other.rows && std::ranges::equal(entries, other.entries, [](exact a, exact b) {
           return a == b || (std::isnan(a.real()) && std::isnan(b.real()));
         });
}

dense dense::in(mode how) const {
  const bool turned = how == mode::transposed || how == mode::adjoint;
  return tabulate(turned ? cols : rows, turned ? rows : cols, [&](auto i, auto j) {
    const exact entry = turned ? (*this)(j, i) : (*this)(i, j);
    return how == mode::adjoint || how == mode::conjugated ? std::conj(entry) : entry;
  });
}

dense dense::block(std::int64_t top, std::int64_t left, std::int64_t height,
                   std::int64_t width) const {
  return tabulate(height, width, [&](auto i, auto j) { return (*this)(top + i, left + j); });
}

dense dense::half(triangle kept, diagonal_kind diagonal, exact elsewhere) const {
  const dense part = within(kept, dense(rows, cols, elsewhere));
  return diagonal == diagonal_kind::stored
             ? part
             : part.with_diagonal(elsewhere == exact{} ? 1 : elsewhere);
}

dense dense::with_diagonal(exact value) const {
  return tabulate(rows, cols, [&](auto i, auto j) { return i == j ? value : (*this)(i, j); });
}

dense dense::within(triangle kept, const dense& outside) const {
  return tabulate(rows, cols, [&](auto i, auto j) {
    return is_in(kept, i, j) ? (*this)(i, j) : outside(i, j);
  });
}

dense dense::rounded(precision type) const {
  return tabulate(rows, cols, [&](auto i, auto j) { return type.round((*this)(i, j)); });
}

long double dense::norm1() const {
  long double largest = 0;
  for (std::int64_t j = 0; j < cols; ++j) {
    long double sum = 0;
    for (std::int64_t i = 0; i < rows; ++i) sum += size_of((*this)(i, j));
    largest = worse(largest, sum);
  }
  return largest;
}

dense operator*(const dense& a, const dense& b) {
  if (a.cols != b.rows) throw std::logic_error("the test multiplies matrices that do not fit");
  const dense rows = a.in(mode::transposed);
  return tabulate(a.rows, b.cols, [&](auto i, auto j) {
    exact sum;
    for (std::int64_t k = 0; k < a.cols; ++k) sum += rows(k, i) * b(k, j);
    return sum;
  });
}

dense operator*(exact alpha, dense a) {
  for (exact& entry : a.entries) entry *= alpha;
  return a;
}

dense operator+(dense a, const dense& b) {
  if (a.rows != b.rows || a.cols != b.cols) throw std::logic_error("the test adds unequal shapes");
  std::ranges::transform(a.entries, b.entries, a.entries.begin(), std::plus{});
  return a;
}

dense operator-(const dense& a, const dense& b) { return a + exact{-1} * b; }

dense column_of(std::initializer_list<exact> values) {
  return dense({values}).in(mode::transposed);
}

dense identity(std::int64_t n) { return dense(n, n).with_diagonal(1); }

dense diagonal_matrix(const dense& column) {
  return tabulate(column.rows, column.rows, [&](auto i, auto j) { return i == j ? column(i) : 0; });
}

dense beside(const dense& a, const dense& b) {
  return tabulate(a.rows, a.cols + b.cols,
                  [&](auto i, auto j) { return j < a.cols ? a(i, j) : b(i, j - a.cols); });
}

dense random_dense(precision type, std::int64_t rows, std::int64_t cols) {
  thread_local std::mt19937_64 random(1);
  std::uniform_real_distribution<double> draw(-1, 1);
  return tabulate(rows, cols,
                  [&](auto /*i*/, auto /*j*/) { return type.round({draw(random), draw(random)}); });
}

dense random_definite(precision type, std::int64_t n) {
  const dense root = random_dense(type, n, n);
  const dense a = root * root.in(mode::adjoint) + identity(n);
  return (a + a.in(mode::adjoint)).rounded(type);
}

dense random_triangles(precision type, std::int64_t n) {
  dense a = exact{1.0L / static_cast<long double>(n + 1)} * random_dense(type, n, n);
  const dense diagonal = random_dense(type, n);
  for (std::int64_t i = 0; i < n; ++i) a(i, i) = diagonal(i) + exact{i % 2 == 0 ? 2.0L : -2.0L};
  return a.rounded(type);
}

expected_product::expected_product(exact alpha, const dense& a, const dense& b, exact beta,
                                   const dense& c)
    : value(beta == exact{} ? dense(c.rows, c.cols) : beta * c),
      size(sizes_of(value)),
      terms(a.cols + 1) {
  if (alpha == exact{}) return;
  value = value + alpha * (a * b);
  size = size + size_of(alpha) * (sizes_of(a) * sizes_of(b));
}

double expected_product::error(precision type, const dense& computed) const {
  return blas_ratio(type, computed, value) / (16 * std::sqrt(static_cast<double>(terms)));
}

double expected_product::blas_ratio(precision type, const dense& computed,
                                    const dense& reference) const {
  const dense difference = computed - reference;
  long double worst = 0;
  for (std::size_t e = 0; e < size.entries.size(); ++e) {
    worst = worse(worst, size_of(difference.entries[e]) /
                             (type.eps * size.entries[e].real() + type.smallest));
  }
  return static_cast<double>(worst);
}

double lapack_ratio(precision type, const dense& difference, long double scale) {
  const long double error = difference.norm1();
  const auto n = static_cast<long double>(std::max(difference.rows, difference.cols));
  return error == 0 ? 0 : static_cast<double>(error / (n * scale * type.eps));
}

double solve_ratio(precision type, const dense& a, const dense& x, const dense& b) {
  return lapack_ratio(type, a * x - b, a.norm1() * x.norm1());
}

double lu_ratio(precision type, const dense& a, const dense& lu, const dense& pivots) {
  const std::int64_t k = pivots.rows;
  const dense lower = lu.block(0, 0, a.rows, k).half(triangle::lower, diagonal_kind::unit);
  dense product = lower * lu.block(0, 0, k, a.cols).half(triangle::upper);
  for (std::int64_t i = k - 1; i >= 0; --i) {
    const auto other = static_cast<std::int64_t>(pivots(i).real());
    if (other < i || other >= a.rows) return INFINITY;
    for (std::int64_t j = 0; j < a.cols; ++j) std::swap(product(i, j), product(other, j));
  }
  // Pivoting on |Re| + |Im| keeps the multipliers under √2.
  if (std::ranges::any_of(lower.entries, [](exact l) { return size_of(l) > 1.42L; }))
    return INFINITY;
  return lapack_ratio(type, product - a, a.norm1());
}

double cholesky_ratio(precision type, triangle half, const dense& a, const dense& factor) {
  const dense lower = factor.half(half).in(half == triangle::lower ? mode::plain : mode::adjoint);
  return lapack_ratio(type, lower * lower.in(mode::adjoint)-a, a.norm1());
}

double inverse_ratio(precision type, const dense& a, const dense& inverse) {
  return lapack_ratio(type, inverse * a - identity(a.rows), a.norm1() * inverse.norm1());
}

double orthogonality_ratio(precision type, const dense& q) {
  const long double length = static_cast<long double>(q.rows) / static_cast<long double>(q.cols);
  return lapack_ratio(type, q.in(mode::adjoint)*q - identity(q.cols), length);
}

double qr_ratio(precision type, const dense& a, const dense& qr, const dense& tau) {
  const dense q = netlib::form_q(qr, tau);
  return static_cast<double>(
      worse(orthogonality_ratio(type, q),
            lapack_ratio(type, q * qr.half(triangle::upper) - a, a.norm1())));
}

double least_squares_ratio(precision type, const dense& a, const dense& x, const dense& b) {
  const long double length = static_cast<long double>(std::max(a.rows, a.cols)) /
                             static_cast<long double>(std::max(a.cols, b.cols));
  return lapack_ratio(type, a.in(mode::adjoint) * (a * x - b),
                      length * a.norm1() * (a.norm1() * x.norm1() + b.norm1()));
}

}  // namespace test
