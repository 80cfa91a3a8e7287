// The coarsest level's inverse, as a dense matrix.
//
// The inverse comes from Jordan's exchange steps with complete pivoting, one launch each, on the
// matrix scaled by its rows' scales. A pivot that is only rounding belongs to a null vector. It is
// replaced by ±1, which keeps the result regular, and exact on the matrix's range.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

#include <kernels/solve/operator.hpp>

#include "core/parallel/select.hpp"
#include "solve/amg/dense.hpp"
#include "solve/amg/row_scales.hpp"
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
  row_scales<T> scales;
  int step = 0;
  const T* from = nullptr;
  T* to = nullptr;
  pivot_offer* pivots;
  int *column_of_row, *row_of_column;  ///< −1 until exchanged

  static constexpr double negligible_merit = 0x1p-200;

  KERNELS_HOST_DEVICE T first_entry(int i, int j) const {
    const std::int64_t k = entry_at(a, i, j);
    return k < 0 ? T{} : a.values[k] / std::sqrt(scales.of_row[i]) / std::sqrt(scales.of_row[j]);
  }
  KERNELS_HOST_DEVICE T exchanged_entry(int i, int j) const {
    const pivot_offer at = pivots[step - 1];
    const T pivot = at.merit > negligible_merit ? from[at.row * a.rows + at.column]
                    : scales.is_negative()      ? T{-1}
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
                 std::sqrt(last.scales.of_row[i]) / std::sqrt(last.scales.of_row[j]);
  }
};

template <class T, class Space, class Index, class Offset>
class dense_inverse final : public detail::operator_engine<T, Space> {
  using exec_type = typename Space::exec;
  using scalar = native_t<T, Space>;

 public:
  /// Borrows `a`, which is sorted and merged.
  dense_inverse(const exec_type& exec, csr_view<const T, Space, Index, Offset> a,
                row_scales<scalar> scales)
      : a_(native(a)),
        scales_(scales),
        tables_(exec, without_initializing, amg_name, 2 * a.rows() * a.rows()),
        pivots_(exec, without_initializing, amg_name, a.rows()),
        reducer_(exec, a.rows() * a.rows()) {}

  void update_values(const exec_type& exec) override {
    const std::int64_t n = a_.rows;
    auto partners = filled(exec, amg_name, 2 * n, -1);
    exchange_step<scalar, Index, Offset> exchange{.a = a_,
                                                  .scales = scales_,
                                                  .pivots = pivots_.data(),
                                                  .column_of_row = partners.data(),
                                                  .row_of_column = partners.data() + n};
    for (; exchange.step <= n; ++exchange.step) {
      exchange.from = exchange.to;
      exchange.to = tables_.data() + (n - exchange.step + 1) % 2 * n * n;
      reducer_.run(exec, amg_name, n * n, exchange);
    }
    for_each(exec, amg_name, n * n, inverse_entry<scalar, Index, Offset>{exchange, tables_.data()});
  }

  void apply(const exec_type& exec, mode how, matrix_view<const T, Space> x,
             matrix_view<T, Space> y) override {
    if (complex_number<T> && detail::conjugates(how)) detail::refuse_operator_mode();
    const tile<const scalar> inverse{tables_.data(), a_.rows, a_.rows, a_.rows, 1};
    multiply_dense(exec, inverse, detail::transposes(how), native(x), native(y));
  }

  std::int64_t rows() const override { return a_.rows; }
  std::int64_t cols() const override { return a_.rows; }
  bool is_capturable() const override { return true; }
  std::string describe() const override { return "inverted"; }
  std::size_t bytes() const { return bytes_of(tables_, pivots_) + reducer_.workspace_bytes(); }

 private:
  raw_csr<scalar, Index, Offset> a_;
  row_scales<scalar> scales_;
  work_array<scalar, exec_type> tables_;
  work_array<pivot_offer, exec_type> pivots_;
  basic_reducer<exec_type> reducer_;
};

}  // namespace kernels::impl::amg
