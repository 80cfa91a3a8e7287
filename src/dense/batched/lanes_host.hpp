// A few members of a batch side by side, one in each lane of an AVX2 register. No lane's values
// reach another, so a member's bits do not depend on its neighbours or its place.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/simd.hpp"
#include "dense/batched/routines.hpp"

namespace kernels::impl::dense {

inline constexpr int register_bytes = 32;

template <class T>
inline constexpr int lane_count = register_bytes / sizeof(T);

template <class T>
struct lane_types {
  using values [[gnu::vector_size(register_bytes)]] = T;
  using words [[gnu::vector_size(register_bytes)]] = mask_word<T>;
};
template <class T>
using lanes = typename lane_types<T>::values;
/// Masks and row numbers.
template <class T>
using lane_words = typename lane_types<T>::words;

/// The members from `first` on. Lanes past the end of the batch repeat its last member.
template <class T, int Count>
class member_group {
  using value_type = std::remove_const_t<T>;

 public:
  member_group(const batch_operand<T>& all, std::int64_t first, std::int64_t count)
      : row_stride_(all.first.row_stride), col_stride_(all.first.col_stride) {
    for (int lane = 0; lane < Count; ++lane)
      members_[lane] = all.member(std::min(first + lane, count - 1)).data;
  }

  T& operator()(int lane, std::int64_t i, std::int64_t j = 0) const {
    return members_[lane][i * row_stride_ + j * col_stride_];
  }

  KERNELS_TARGET_AVX2 void load_column(std::int64_t j, int rows, lanes<value_type>* column) const {
    for (int i = 0; i < rows; ++i) column[i] = entry(i, j, std::make_index_sequence<Count>{});
  }

  KERNELS_TARGET_AVX2 void store_column(std::int64_t j, int rows,
                                        const lanes<value_type>* column) const {
    const member_group to = *this;  // which no store can alias
    for (int i = 0; i < rows; ++i) {
      const lanes<value_type> values = column[i];
#pragma GCC unroll 8
      for (int lane = 0; lane < Count; ++lane) to(lane, i, j) = values[lane];
    }
  }

 private:
  template <std::size_t... Lane>
  KERNELS_TARGET_AVX2 lanes<value_type> entry(int i, std::int64_t j,
                                              std::index_sequence<Lane...> /*all*/) const {
    return lanes<value_type>{(*this)(Lane, i, j)...};
  }

  T* members_[Count];
  std::int64_t row_stride_, col_stride_;
};

/// Exchanges, in each lane, row k of a column with that lane's own `other` row. Whole registers
/// are blended and stored, since a load would wait long for stores of single lanes.
template <class T, std::size_t... Lane>
[[gnu::always_inline]] KERNELS_TARGET_AVX2 inline void exchange_in_lanes(
    lanes<T>* column, int k, const int* other, std::index_sequence<Lane...> /*all*/) {
  constexpr lane_words<T> numbers{Lane...};
  const lanes<T> leaving = column[k];
  lanes<T> arriving = leaving;
#pragma GCC unroll 8
  for (int lane = 0; lane < lane_count<T>; ++lane) {
    lanes<T>& row = column[other[lane]];
    arriving = numbers == lane ? row : arriving;
    row = numbers == lane ? leaving : row;
  }
  column[k] = arriving;
}

}  // namespace kernels::impl::dense
