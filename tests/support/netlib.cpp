#include "support/netlib.hpp"

#include <algorithm>
#include <stdexcept>

// NOLINTBEGIN(readability-identifier-naming): Fortran's names
extern "C" {
void zgemm_(...);
void ztrsm_(...);
void zgetrf_(...);
void zgetrs_(...);
void zungqr_(...);
void zgels_(...);
void zgesvd_(...);
void zheev_(...);
}
// NOLINTEND(readability-identifier-naming)

namespace test::netlib {
namespace {

using number = std::complex<double>;
constexpr std::size_t letter = 1;

struct stored {
  explicit stored(const dense& a)
      : m(static_cast<int>(a.rows)),
        n(static_cast<int>(a.cols)),
        entries(a.entries.begin(), a.entries.end()) {}
  number* data() { return entries.data(); }
  dense result() const {
    dense a(m, n);
    a.entries.assign(entries.begin(), entries.end());
    return a;
  }

  int m, n, ld = std::max(m, 1);
  std::vector<number> entries;
};

struct workspace {
  explicit workspace(const dense& a) : size(static_cast<int>(64 * (a.rows + a.cols + 8))) {}
  void check() const {
    if (info != 0) throw std::runtime_error("the reference LAPACK failed");
  }
  dense values(std::int64_t count) const {
    check();
    dense column(count, 1);
    std::copy_n(found.begin(), count, column.entries.begin());
    return column;
  }

  int size, info = 0;
  std::vector<number> numbers = std::vector<number>(static_cast<std::size_t>(size));
  std::vector<double> reals = std::vector<double>(numbers.size()), found = reals;
};

}  // namespace

dense gemm(exact alpha, const dense& a, const dense& b, exact beta, const dense& c) {
  stored left(a), right(b), sum(c);
  const number factors[] = {number(alpha), number(beta)};
  zgemm_("N", "N", &sum.m, &sum.n, &left.n, &factors[0], left.data(), &left.ld, right.data(),
         &right.ld, &factors[1], sum.data(), &sum.ld, letter, letter);
  return sum.result();
}

dense trsm(side where, triangle half, diagonal_kind diagonal, exact alpha, const dense& a,
           const dense& b) {
  stored matrix(a), x(b);
  const number factor(alpha);
  ztrsm_(where == side::left ? "L" : "R", half == triangle::lower ? "L" : "U", "N",
         diagonal == diagonal_kind::unit ? "U" : "N", &x.m, &x.n, &factor, matrix.data(),
         &matrix.ld, x.data(), &x.ld, letter, letter, letter, letter);
  return x.result();
}

dense lu_pivots(const dense& a) {
  stored lu(a);
  std::vector<int> from_one(static_cast<std::size_t>(std::min(a.rows, a.cols)));
  int info = 0;
  zgetrf_(&lu.m, &lu.n, lu.data(), &lu.ld, from_one.data(), &info);
  dense pivots(std::ssize(from_one), 1);
  std::ranges::transform(from_one, pivots.entries.begin(), [](int row) { return exact(row - 1); });
  return pivots;
}

dense lu_solve(const dense& lu, const dense& pivots, const dense& b) {
  stored factors(lu), x(b);
  std::vector<int> from_one(pivots.entries.size());
  std::ranges::transform(pivots.entries, from_one.begin(),
                         [](exact row) { return static_cast<int>(row.real()) + 1; });
  int info = 0;
  zgetrs_("N", &x.m, &x.n, factors.data(), &factors.ld, from_one.data(), x.data(), &x.ld, &info,
          letter);
  return x.result();
}

dense form_q(const dense& qr, const dense& tau) {
  stored q(beside(qr.block(0, 0, qr.rows, tau.rows), dense(qr.rows, qr.rows - tau.rows))),
      factors(tau);
  workspace work(qr);
  zungqr_(&q.m, &q.n, &factors.m, q.data(), &q.ld, factors.data(), work.numbers.data(), &work.size,
          &work.info);
  work.check();
  return q.result();
}

dense least_squares(const dense& a, const dense& b) {
  const dense padding(b.cols, std::max<std::int64_t>(a.cols - a.rows, 0));
  stored matrix(a), x(beside(b.in(mode::transposed), padding).in(mode::transposed));
  workspace work(a);
  zgels_("N", &matrix.m, &matrix.n, &x.n, matrix.data(), &matrix.ld, x.data(), &x.ld,
         work.numbers.data(), &work.size, &work.info, letter);
  work.check();
  return x.result().block(0, 0, a.cols, b.cols);
}

dense singular_values(const dense& a) {
  stored matrix(a);
  workspace work(a);
  const int one = 1;
  zgesvd_("N", "N", &matrix.m, &matrix.n, matrix.data(), &matrix.ld, work.found.data(), nullptr,
          &one, nullptr, &one, work.numbers.data(), &work.size, work.reals.data(), &work.info,
          letter, letter);
  return work.values(std::min(a.rows, a.cols));
}

dense eigenvalues(const dense& a) {
  stored matrix(a);
  workspace work(a);
  zheev_("N", "L", &matrix.m, matrix.data(), &matrix.ld, work.found.data(), work.numbers.data(),
         &work.size, work.reals.data(), &work.info, letter, letter);
  return work.values(a.rows);
}

}  // namespace test::netlib
