// Sorts the distinct columns of one row of a product. A comparison sort mispredicts every other
// branch on them, which costs more than all the rest of the product.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/scalar.hpp"

namespace kernels::impl::spgemm {

namespace host_tuning {
/// SSE2 compares only 32-bit integers.
template <class Index>
inline constexpr int most_ranked_columns = sizeof(Index) == 4 ? 128 : 32;
/// Four SSE registers.
inline constexpr int ranks_at_once = 16;
/// A row that spans more words of the summary, for each of its columns, gains nothing from it.
inline constexpr std::int64_t most_summary_words = 16;
}  // namespace host_tuning

/// A column's place is the number of smaller ones, which SIMD counts without a branch. `given`
/// has room for `ranks_at_once` more.
template <class Index>
void sort_by_rank(Index* given, std::int64_t count, Index* sorted) {
  using host_tuning::ranks_at_once;
  std::fill_n(given + count, ranks_at_once, 0);
  for (std::int64_t first = 0; first < count; first += ranks_at_once) {
    Index ranks[ranks_at_once] = {};
    for (std::int64_t other = 0; other < count; ++other) {
#pragma omp simd
      for (int k = 0; k < ranks_at_once; ++k) ranks[k] += given[other] < given[first + k] ? 1 : 0;
    }
    for (std::int64_t k = first; k < std::min(count, first + ranks_at_once); ++k)
      sorted[ranks[k - first]] = given[k];
  }
}

/// A bit for each column, and a summary with a bit for each word of those. All are clear between
/// calls.
class column_bitmap {
  static constexpr int word_shift = 6;
  static constexpr std::int64_t word_bits = 1 << word_shift;

 public:
  static std::int64_t words_for(std::int64_t cols) {
    return divide_up(cols, word_bits) + divide_up(cols, word_bits * word_bits);
  }

  column_bitmap(std::uint64_t* words, std::int64_t cols)
      : words_(words), summary_(words + divide_up(cols, word_bits)) {}

  /// `sorted` may be `columns`.
  template <class Index>
  void sort(const Index* columns, std::int64_t count, Index* sorted) const {
    Index least = columns[0];
    Index greatest = columns[0];
    for (std::int64_t k = 0; k < count; ++k) {
      least = std::min(least, columns[k]);
      greatest = std::max(greatest, columns[k]);
    }
    const std::int64_t first = least >> 2 * word_shift;
    const std::int64_t last = greatest >> 2 * word_shift;
    if (last - first > host_tuning::most_summary_words * count) {
      if (sorted != columns) std::copy_n(columns, count, sorted);
      return std::sort(sorted, sorted + count);
    }

    for (std::int64_t k = 0; k < count; ++k) {
      set(words_, columns[k]);
      set(summary_, columns[k] >> word_shift);
    }
    for (std::int64_t group = first; group <= last; ++group) {
      take_bits(summary_, group, [&](std::int64_t word) {
        take_bits(words_, word,
                  [&](std::int64_t column) { *sorted++ = static_cast<Index>(column); });
      });
    }
  }

 private:
  static void set(std::uint64_t* words, std::int64_t bit) {
    words[bit >> word_shift] |= std::uint64_t{1} << (bit & (word_bits - 1));
  }

  /// Clears a word, and visits the bits that it had.
  template <class Visit>
  static void take_bits(std::uint64_t* words, std::int64_t word, const Visit& visit) {
    std::uint64_t bits = words[word];
    words[word] = 0;
    for (; bits != 0; bits &= bits - 1) visit(word * word_bits + std::countr_zero(bits));
  }

  std::uint64_t* words_;
  std::uint64_t* summary_;
};

}  // namespace kernels::impl::spgemm
