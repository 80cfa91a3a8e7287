// The two factors of a sparse product, as both backends see them.
//
// Row i of C is made in *steps*: one for each entry (i, k) of A, which adds a multiple of row k of
// B. Where B is *tidy*, with sorted and merged rows, one step never meets an entry of C twice.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/atomic.hpp"
#include "core/parallel/select.hpp"
#include "sparse/format/csr.hpp"

namespace kernels::impl::spgemm {

/// A running sum of more terms could pass the library's error bound.
inline constexpr int most_plain_terms = 1024;

/// A step of Kahan's summation.
template <class T>
KERNELS_HOST_DEVICE void add_compensated(T& sum, T& carry, T term) {
  const T corrected = term - carry;
  const T total = sum + corrected;
  const T lost = (total - sum) - corrected;
  carry = is_finite(lost) ? lost : T{};
  sum = total;
}

template <class Index, class Offset>
struct factor_patterns {
  raw_pattern<Index, Offset> a, b;
  bool adds_identity;  ///< each row i then has a last step, with row i of B
  bool b_is_tidy;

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
    if (factors.adds_identity && omega == T{}) return T{};
    const T value = conjugate_if(conjugates_a, a[factors.a.offsets[row] + step]);
    return factors.adds_identity ? -omega * inverse_diagonal[row] * value : value;
  }
  KERNELS_HOST_DEVICE T of_b(std::int64_t k) const { return conjugate_if(conjugates_b, b[k]); }
};

/// What a product, or one of its rows, asks for.
struct product_work {
  std::int64_t products = 0;
  std::int64_t least_entries = 0;  ///< a row of C has the columns of any row of B that it takes
  std::int64_t most_steps = 0;

  KERNELS_HOST_DEVICE product_work operator+(product_work other) const {
    // The products only steer choices, so they may stop short of wrapping.
    return {smaller(products + other.products, INT64_MAX / 2), least_entries + other.least_entries,
            larger(most_steps, other.most_steps)};
  }
};

/// A lower bound that duplicates do not raise: how many of 64 hashes a row's first columns have.
template <class Index, class Offset>
KERNELS_HOST_DEVICE std::int64_t least_distinct_columns(const raw_pattern<Index, Offset>& a,
                                                        Index row) {
  std::uint64_t seen = 0;
  std::int64_t distinct = 0;
  for (std::int64_t i = 0; i < smaller<std::int64_t>(row_length(a, row), 64); ++i) {
    const auto column = static_cast<std::uint64_t>(a.columns[a.offsets[row] + i]);
    const std::uint64_t bit = std::uint64_t{1} << (column * 0x9e3779b97f4a7c15U >> 58);
    distinct += (seen & bit) == 0 ? 1 : 0;
    seen |= bit;
  }
  return distinct;
}

/// The work of some steps of one row.
template <class Index, class Offset>
KERNELS_HOST_DEVICE product_work work_of(const factor_patterns<Index, Offset>& factors,
                                         std::int64_t row, std::int64_t first, std::int64_t end) {
  product_work work;
  Index longest = 0;
  for (std::int64_t step = first; step < end; ++step) {
    const Index taken = factors.taken_row(static_cast<Index>(row), step);
    const std::int64_t length = row_length(factors.b, taken);
    if (length > work.least_entries) longest = taken;
    work = {work.products + length, larger(work.least_entries, length)};
  }
  if (!factors.b_is_tidy && work.products > 0)
    work.least_entries = least_distinct_columns(factors.b, longest);
  return work;
}

/// The scalar products of each row and of all. `least_entries` gets a bound for each row. Waits.
/// It does without `reduce_segments`, whose memory would grow with the entries of A.
template <class Exec, class Index, class Offset>
product_work measure_work(const Exec& exec, factor_patterns<Index, Offset> factors,
                          std::int64_t* products, Offset* least_entries) {
  for_each(exec, "spgemm", factors.a.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    const product_work work =
        work_of(factors, row, 0, smaller(factors.steps(row), terms_per_chunk));
    products[row] = work.products;
    least_entries[row] = static_cast<Offset>(work.least_entries);
  });
  // Each whole chunk of a row holds one entry k that is a multiple of its size: that takes the
  // next.
  for_each(
      exec, "spgemm", divide_up(factors.a.nnz, terms_per_chunk),
      [=] KERNELS_ON_BACKEND(std::int64_t chunk) {
        const std::int64_t k = chunk * terms_per_chunk, row = rows_of(factors.a).holding(k);
        const std::int64_t first =
            ((k - factors.a.offsets[row]) / terms_per_chunk + 1) * terms_per_chunk;
        if (first >= factors.steps(row)) return;
        const product_work work =
            work_of(factors, row, first, smaller(factors.steps(row), first + terms_per_chunk));
        atomic_ref<std::int64_t>(products[row]).fetch_add(work.products, std::memory_order_relaxed);
        store_greatest(least_entries[row], static_cast<Offset>(work.least_entries));
      });
  return reduce(exec, "spgemm", factors.a.rows,
                terms_of<product_work>([=] KERNELS_ON_BACKEND(std::int64_t row) {
                  return product_work{products[row], least_entries[row], factors.steps(row)};
                }));
}

struct row_range {
  std::int64_t first, end;
};

/// What each backend's `product_engine` is made from.
template <class Index, class Offset>
struct product_request {
  factor_patterns<Index, Offset> factors;
  product_work work;
  std::size_t value_bytes;
  bool keeps_positions;
  bool is_intermediate;  ///< then its entries earn it no workspace
};

}  // namespace kernels::impl::spgemm
