// The two factors of a sparse product, as both backends see them.
//
// Row i of C is made in *steps*: one for each entry (i, k) of A, which adds a multiple of row k of
// B. B's rows are sorted and merged, so one step never meets an entry of C twice.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/select.hpp"
#include "sparse/csr.hpp"

namespace kernels::impl {

/// A running sum of more terms could pass the library's error bound.
inline constexpr int most_plain_terms = 1024;

template <class Index, class Offset>
struct factor_patterns {
  raw_pattern<Index, Offset> a, b;
  bool adds_identity;  ///< each row i then has a last step, with row i of B

  KERNELS_HOST_DEVICE std::int64_t steps(std::int64_t row) const {
    return std::int64_t{row_length(a, row)} + (adds_identity ? 1 : 0);
  }
  KERNELS_HOST_DEVICE bool is_identity(std::int64_t row, std::int64_t step) const {
    return step == row_length(a, row);
  }
  /// The row of B that a step takes.
  KERNELS_HOST_DEVICE Index taken_row(Index row, std::int64_t step) const {
    return is_identity(row, step) ? row : a.columns[a.offsets[row] + step];
  }
};

template <class T>
struct factor_values {
  const T *a, *b;
  bool conjugates_a, conjugates_b;
  // With the identity, A stands for −omega·diag(inverse_diagonal)·A.
  T omega{};
  strided<const T> inverse_diagonal{};

  /// What a step multiplies its row of B by.
  template <class Factors>
  KERNELS_HOST_DEVICE T multiple(const Factors& factors, std::int64_t row,
                                 std::int64_t step) const {
    if (factors.is_identity(row, step)) return T{1};
    const T value = conjugate_if(conjugates_a, a[factors.a.offsets[row] + step]);
    return factors.adds_identity ? -omega * inverse_diagonal[row] * value : value;
  }
  KERNELS_HOST_DEVICE T of_b(std::int64_t k) const { return conjugate_if(conjugates_b, b[k]); }
};

/// What a product, or one of its rows, asks for.
struct product_work {
  std::int64_t products = 0;
  std::int64_t least_entries = 0;  ///< a row of C is as long as any row of B that goes into it

  KERNELS_HOST_DEVICE product_work operator+(product_work other) const {
    // The products only steer choices, so they may stop short of wrapping.
    return {smaller(products + other.products, INT64_MAX / 2), least_entries + other.least_entries};
  }
};

struct row_work {
  std::int64_t products = 0, longest = 0;
  KERNELS_HOST_DEVICE row_work operator+(row_work other) const {
    return {products + other.products, larger(longest, other.longest)};
  }
};

/// The scalar products of each row and of all. `least_entries` gets a bound for each row. Waits.
template <class Exec, class Index, class Offset>
product_work measure_work(const Exec& exec, factor_patterns<Index, Offset> factors,
                          std::int64_t* products, Offset* least_entries) {
  reduce_segments(exec, "spgemm", rows_of(factors.a),
                  terms_of<row_work>([=] KERNELS_LAMBDA(std::int64_t /*row*/, std::int64_t k) {
                    const std::int64_t length = row_length(factors.b, factors.a.columns[k]);
                    return row_work{length, length};
                  }),
                  [=] KERNELS_LAMBDA(std::int64_t row, row_work work) {
                    if (factors.adds_identity)
                      work =
                          work + row_work{row_length(factors.b, row), row_length(factors.b, row)};
                    products[row] = work.products;
                    least_entries[row] = static_cast<Offset>(work.longest);
                  });
  return reduce(exec, "spgemm", factors.a.rows,
                terms_of<product_work>([=] KERNELS_LAMBDA(std::int64_t row) {
                  return product_work{products[row], least_entries[row]};
                }));
}

/// What each backend's `product_engine` is made from.
template <class Index, class Offset>
struct product_request {
  factor_patterns<Index, Offset> factors;
  product_work work;
  std::size_t value_bytes;
  bool keeps_positions;
};

}  // namespace kernels::impl
