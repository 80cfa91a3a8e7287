// The dense end of a cycle: the coarsest level's inverse, and products with a small square matrix.
//
// The inverse comes from Jordan's exchange steps with complete pivoting, one launch each, on the
// matrix scaled by its rows' sizes. A pivot that is only rounding belongs to a null vector. It is
// replaced by ±1, which keeps the result regular, and exact on the matrix's range.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/parallel/select.hpp"
#include "core/parallel/teams.hpp"
#include "solve/amg/settings.hpp"
#include "solve/krylov/iteration.hpp"
#include "sparse/format/csr.hpp"

namespace kernels::impl::amg {

/// A sum that keeps the best pivot, or the first among equals.
struct pivot_offer {
  double merit = -1;
  int row = 0, column = 0;
  KERNELS_HOST_DEVICE pivot_offer operator+(pivot_offer other) const {
    const bool is_earlier = other.row != row ? other.row < row : other.column < column;
    return other.merit > merit || (other.merit == merit && is_earlier) ? other : *this;
  }
};

/// Writes the table after `step` exchanges, and chooses the next pivot in it.
template <class T, class Index, class Offset>
struct exchange_step {
  raw_csr<T, Index, Offset> a;
  const part_t<T>* sizes;
  const T* inverse_example;
  int step;
  const T* from;
  T* to;
  pivot_offer* pivots;
  int *column_of_row, *row_of_column;  ///< −1 until exchanged

  static constexpr double negligible_merit = 0x1p-200;

  KERNELS_HOST_DEVICE T first_entry(int i, int j) const {
    const std::int64_t k = entry_at(a, i, j);
    return k < 0 ? T{} : a.values[k] / std::sqrt(sizes[i]) / std::sqrt(sizes[j]);
  }
  KERNELS_HOST_DEVICE T exchanged_entry(int i, int j) const {
    const pivot_offer at = pivots[step - 1];
    const T pivot = at.merit > negligible_merit       ? from[at.row * a.rows + at.column]
                    : real_part(*inverse_example) < 0 ? T{-1}
                                                      : T{1};
    const T ratio = divide(j == at.column ? T{1} : -from[at.row * a.rows + j], pivot);
    if (i == at.row) return ratio;
    return (j == at.column ? T{} : from[i * a.rows + j]) + from[i * a.rows + at.column] * ratio;
  }

  /// The diagonal is favoured, so that a symmetric matrix stays so.
  KERNELS_HOST_DEVICE pivot_offer operator()(std::int64_t k) const {
    const auto i = static_cast<int>(k / a.rows), j = static_cast<int>(k % a.rows);
    to[k] = step == 0 ? first_entry(i, j) : exchanged_entry(i, j);
    if (column_of_row[i] >= 0 || row_of_column[j] >= 0) return {};
    const double size = absolute_sum(to[k]);
    const bool is_usable = size > 4 * epsilon_of<T> * static_cast<double>(a.rows);
    return {(is_usable ? size : negligible_merit / 2) * (i == j ? 2 : 1), i, j};
  }
  KERNELS_HOST_DEVICE void finish(pivot_offer best) const {
    if (step == a.rows) return;
    pivots[step] = best;
    column_of_row[best.row] = best.column;
    row_of_column[best.column] = best.row;
  }
};

/// Undoes the exchanges' order and the scaling.
template <class T, class Index, class Offset>
struct inverse_entry {
  exchange_step<T, Index, Offset> last;
  T* inverse;
  KERNELS_HOST_DEVICE void operator()(std::int64_t k) const {
    const std::int64_t n = last.a.rows, i = k / n, j = k % n;
    inverse[k] = last.to[last.row_of_column[i] * n + last.column_of_row[j]] /
                 std::sqrt(last.sizes[i]) / std::sqrt(last.sizes[j]);
  }
};

template <class Exec, class T>
class dense_inverse {
 public:
  dense_inverse(const Exec& exec, std::int64_t n)
      : n_(n),
        tables_(exec, without_initializing, amg_name, 2 * n * n),
        pivots_(exec, without_initializing, amg_name, n),
        reducer_(exec, n * n) {}

  /// `a` is sorted and merged.
  template <class Index, class Offset>
  void invert(const Exec& exec, raw_csr<T, Index, Offset> a, const part_t<T>* sizes,
              const T* inverse_example) {
    auto partners = filled(exec, amg_name, 2 * n_, -1);
    exchange_step<T, Index, Offset> exchange{a,
                                             sizes,
                                             inverse_example,
                                             0,
                                             nullptr,
                                             nullptr,
                                             pivots_.data(),
                                             partners.data(),
                                             partners.data() + n_};
    for (; exchange.step <= n_; ++exchange.step) {
      exchange.from = exchange.to;
      exchange.to = tables_.data() + (n_ - exchange.step + 1) % 2 * n_ * n_;
      reducer_.run(exec, amg_name, n_ * n_, exchange);
    }
    for_each(exec, amg_name, n_ * n_, inverse_entry<T, Index, Offset>{exchange, tables_.data()});
  }

  tile<const T> result() const { return {tables_.data(), n_, n_, n_, 1}; }
  std::size_t bytes() const { return bytes_of(tables_, pivots_) + reducer_.workspace_bytes(); }

 private:
  std::int64_t n_;
  work_array<T, Exec> tables_;
  work_array<pivot_offer, Exec> pivots_;
  basic_reducer<Exec> reducer_;
};

/// y = M·x, with a team for each entry of y.
template <class T>
struct dense_product_entry {
  tile<const T> m, x;
  tile<T> y;

  template <class Team>
  KERNELS_HOST_DEVICE void operator()(Team team, std::int64_t entry, std::byte* /*memory*/) const {
    const std::int64_t row = entry / y.cols, column = entry % y.cols;
    T sum{};
    for (std::int64_t k = team.rank; k < m.cols; k += team.size) sum += m(row, k) * x(k, column);
    sum = team.sum(sum);
    if (team.rank == 0) y(row, column) = sum;
  }
};

template <class Exec, class T>
void multiply_dense(const Exec& exec, tile<const T> m, tile<const T> x, tile<T> y) {
  for_each_team(exec, amg_name, y.rows * y.cols, 0, dense_product_entry<T>{m, x, y});
}

template <class Exec, class T>
void write_identity(const Exec& exec, tile<T> square) {
  for_each(exec, amg_name, square.rows * square.cols, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    square.data[k] = k % (square.rows + 1) == 0 ? T{1} : T{};
  });
}

}  // namespace kernels::impl::amg
