// The shortest X that minimises ‖A·X − B‖. One QR gives it where A clearly has full rank. Any other
// A is F·G, where F is a basis among its columns, and then X = G⁺·F⁺·B. An SVD would give that only
// for columns of like size.
#pragma once

#include <cmath>
#include <cstdint>

#include "dense/matrix/gemm.hpp"
#include "dense/matrix/rank.hpp"

namespace kernels::impl::dense {

/// The QR of a tall M of full rank, in M's place. Each solve works in as many rows as M has.
template <class T, class Exec>
class qr_solver {
 public:
  qr_solver(const Exec& exec, const char* operation, const column_major<T, Exec>& m)
      : exec_(exec),
        operation_(operation),
        qr_(m.entries().read_only()),
        tau_(exec, operation, m.cols, 1) {
    lapack<T, Exec>(exec, operation).geqrf(m, tau_.data);
  }

  /// B = M⁺·B.
  void fit(tile<T> b) const {
    apply_q(exec_, operation_, mode::adjoint, qr_, tau_.entries().read_only(), b);
    solve_r(exec_, operation_, mode::plain, qr_, b);
  }
  /// B = (Mᴴ)⁺·B.
  void solve_adjoint(tile<T> b) const {
    clear(exec_, operation_, b.part(qr_.cols, 0, qr_.rows - qr_.cols, b.cols));
    solve_r(exec_, operation_, mode::adjoint, qr_, b);
    apply_q(exec_, operation_, mode::plain, qr_, tau_.entries().read_only(), b);
  }

 private:
  const Exec& exec_;
  const char* operation_;
  tile<const T> qr_;
  column_major<T, Exec> tau_;
};

/// Returns false, and writes nothing, if A may be short of full rank.
template <class Exec, class T>
bool solve_full_rank(const Exec& exec, const char* operation, tile<const T> a, tile<const T> b,
                     tile<T> x) {
  constexpr double margin = 4;  // for the estimate
  const bool is_wide = a.rows < a.cols;
  const column_major<T, Exec> tall(
      exec, operation, in_mode(is_wide ? mode::adjoint : mode::plain, a), copying::always);
  const column_norms<Exec> norms(exec, operation, tall.entries());
  rescale(exec, operation, {}, tall.entries(), norms.inverse(), tall.entries());
  const qr_solver<T, Exec> qr(exec, operation, tall);
  const double least = least_singular_value(exec, operation, tall.entries().read_only());
  if (!(least > margin * qr_rounding<T>(tall.rows)) &&
      is_all_finite(exec, operation, a, region::whole)) {
    return false;
  }

  const powers of_rows = is_wide ? norms.inverse() : powers{};
  const column_norms<Exec> b_norms(exec, operation, b, of_rows);
  const column_major<T, Exec> sides(exec, operation, tall.rows, b.cols);
  const tile<T> work = sides.entries();
  rescale(exec, operation, of_rows, b, b_norms.inverse(), work.part(0, 0, b.rows, b.cols));
  is_wide ? qr.solve_adjoint(work) : qr.fit(work);
  rescale(exec, operation, is_wide ? powers{} : norms.inverse(), work.part(0, 0, x.rows, x.cols),
          b_norms.values(), x);
  return true;
}

/// B = M⁺·B or (Mᴴ)⁺·B for a tall M of full rank, which it overwrites. After Peters and Wilkinson,
/// M = P·L·U leaves QR only the well scaled L: on M itself it would lose light rows to heavy ones.
template <class Exec, class T>
void solve_weighted(const Exec& exec, const char* operation, mode how,
                    const column_major<T, Exec>& m, tile<T> b) {
  const temporary<int, Exec> pivots(exec, operation, m.cols);
  if (lapack<T, Exec>(exec, operation).getrf(m, pivots.data()) > 0)
    fail(operation, "the sizes of A's rows or columns are too far apart for its scalar type");
  const tile<const T> lu = m.entries().read_only();
  const column_major<T, Exec> l(exec, operation, m.rows, m.cols);
  set_entries(exec, operation, l.entries(), [=] KERNELS_ON_BACKEND(std::int64_t i, std::int64_t j) {
    return i > j ? lu(i, j) : i == j ? T{1} : T{};
  });
  const qr_solver<T, Exec> qr(exec, operation, l);
  if (how == mode::plain) {
    apply_pivots(exec, operation, pivots.data(), m.cols, false, b);
    qr.fit(b);
    solve_r(exec, operation, how, lu, b);
  } else {
    solve_r(exec, operation, how, lu, b);
    qr.solve_adjoint(b);
    apply_pivots(exec, operation, pivots.data(), m.cols, true, b);
  }
}

/// The nearest number with half of the digits after the point.
template <class T>
KERNELS_HOST_DEVICE T rounded_coarsely(T value) {
  if constexpr (complex_number<T>) {
    return {rounded_coarsely(value.real()), rounded_coarsely(value.imag())};
  } else {
    const int digits = sizeof(T) == 4 ? 12 : 26;
    return times_power_of_two(std::rint(times_power_of_two(value, digits)), -digits);
  }
}

/// W with basis·W = others, for equilibrated columns. Rounding errors in the place of its zeros
/// would tie a light column to heavy ones. So W is refined from a coarse guess, which is exact for
/// copies and sums of columns, and then loses what is only rounding.
template <class Exec, class T>
void express_in_basis(const Exec& exec, const char* operation, tile<const T> basis,
                      tile<const T> others, tile<T> w) {
  if (others.cols == 0) return;
  const column_major<T, Exec> factors(exec, operation, operand<T>{basis}, copying::always);
  const qr_solver<T, Exec> qr(exec, operation, factors);
  const column_major<T, Exec> sides(exec, operation, operand<T>{others}, copying::always);
  const tile<T> work = sides.entries();
  qr.fit(work);
  set_entries(exec, operation, w, [=] KERNELS_ON_BACKEND(std::int64_t i, std::int64_t j) {
    return rounded_coarsely(work(i, j));
  });
  copy_operand(exec, operation, operand<T>{others}, work);
  multiply(exec, operation, operand<T>{basis}, operand<T>{w.read_only()},
           product_result<T>{T{-1}, T{1}, work});
  qr.fit(work);
  const part_t<T> rounding = qr_rounding<T>(basis.rows);
  set_entries(exec, operation, w, [=] KERNELS_ON_BACKEND(std::int64_t i, std::int64_t j) {
    const T value = w(i, j) + work(i, j);
    return largest_part(value) > rounding ? value : T{};
  });
}

/// A, and the matrix diag(rows)⁻¹·A·diag(columns)⁻¹ that shows its rank.
template <class T>
struct equilibration {
  tile<const T> a;
  powers rows, columns;
  tile<T> scaled;
  std::int64_t rank;
};

template <class Exec, class T>
equilibration<T> equilibrate(const Exec& exec, const char* operation, tile<const T> a, powers rows,
                             powers columns, tile<T> scaled) {
  rescale(exec, operation, rows.inverse(), a, columns.inverse(), scaled);
  return {a, rows, columns, scaled, numerical_rank(exec, operation, scaled.read_only())};
}

/// `norms` are those of A's own columns.
template <class Exec, class T>
void solve_through_basis(const Exec& exec, const char* operation, equilibration<T> e, powers norms,
                         tile<const T> b, tile<T> x) {
  const std::int64_t m = e.a.rows, n = e.a.cols, rank = e.rank;
  if (rank == 0) return clear(exec, operation, x);
  const temporary<int, Exec> column_list(exec, operation, n);
  int* const order = column_list.data();
  order_basis_first(exec, operation, e.scaled.read_only(), rank, tile<int>{order, n, 1, 1, n});

  const column_major<T, Exec> f(exec, operation, m, rank);
  set_entries(exec, operation, f.entries(), [=] KERNELS_ON_BACKEND(std::int64_t i, std::int64_t k) {
    return times_power_of_two(e.a(i, order[k]), -norms[order[k]]);
  });
  const column_norms<Exec> b_norms(exec, operation, b);
  const powers of_b = b_norms.values();
  const column_major<T, Exec> sides(exec, operation, m, b.cols);
  const tile<T> fitted = sides.entries();
  rescale(exec, operation, {}, b, of_b.inverse(), fitted);
  solve_weighted(exec, operation, mode::plain, f, fitted);
  const column_major<T, Exec> solutions(exec, operation, n, b.cols);
  const tile<T> y = solutions.entries();
  set_entries(exec, operation, y.part(0, 0, rank, y.cols),
              [=] KERNELS_ON_BACKEND(std::int64_t k, std::int64_t j) {
                return times_power_of_two(fitted(k, j), of_b[j] - norms[order[k]]);
              });

  if (rank < n) {
    set_entries(exec, operation, e.scaled, [=] KERNELS_ON_BACKEND(std::int64_t i, std::int64_t k) {
      return times_power_of_two(e.a(i, order[k]), -e.rows[i] - e.columns[order[k]]);
    });
    const column_major<T, Exec> weights(exec, operation, rank, n - rank);
    const tile<T> w = weights.entries();
    express_in_basis(exec, operation, e.scaled.part(0, 0, m, rank).read_only(),
                     e.scaled.part(0, rank, m, n - rank).read_only(), w);
    // G = [I W], in the columns' own units.
    const column_major<T, Exec> g_adjoint(exec, operation, n, rank);
    set_entries(exec, operation, g_adjoint.entries(),
                [=] KERNELS_ON_BACKEND(std::int64_t j, std::int64_t k) {
                  if (j < rank) return j == k ? T{1} : T{};
                  return times_power_of_two(conjugate(w(k, j - rank)),
                                            e.columns[order[j]] - e.columns[order[k]]);
                });
    solve_weighted(exec, operation, mode::adjoint, g_adjoint, y);
  }
  for_each(exec, operation, n * x.cols, [=] KERNELS_ON_BACKEND(std::int64_t entry) {
    x(order[entry % n], entry / n) = y(entry % n, entry / n);
  });
}

/// For a finite A that is not empty.
template <class Exec, class T>
void solve_any_rank(const Exec& exec, const char* operation, tile<const T> a, tile<const T> b,
                    tile<T> x) {
  const column_norms<Exec> norms(exec, operation, a);
  const column_major<T, Exec> scaled(exec, operation, a.rows, a.cols);
  const equilibration<T> plain =
      equilibrate(exec, operation, a, {}, norms.values(), scaled.entries());
  // A few heavy rows can hide the others. More of them than the rank depend on each other, and
  // their rounding errors then weigh as much as what is hidden.
  const column_norms<Exec> row_norms(exec, operation, a.transposed());
  if (plain.rank < smaller(a.rows, a.cols) &&
      count_heavy<T>(exec, operation, row_norms.values(), a.rows) <= plain.rank) {
    const column_norms<Exec> later_norms(exec, operation, a, row_norms.inverse());
    const column_major<T, Exec> rescaled(exec, operation, a.rows, a.cols);
    const equilibration<T> by_rows = equilibrate(exec, operation, a, row_norms.values(),
                                                 later_norms.values(), rescaled.entries());
    if (by_rows.rank > plain.rank)
      return solve_through_basis(exec, operation, by_rows, norms.values(), b, x);
  }
  solve_through_basis(exec, operation, plain, norms.values(), b, x);
}

}  // namespace kernels::impl::dense
