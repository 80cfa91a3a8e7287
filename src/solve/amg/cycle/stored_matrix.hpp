// A matrix of the cycle, in 16, 32 or 64 bits a value, and what a product with it does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "solve/amg/matrix/blocks.hpp"
#include "sparse/spmv/operands.hpp"

namespace kernels::impl::amg {

template <class T>
using narrow_t = typename spmv::narrowed<T>::type;

/// The upper half of a float: all its range, and 8 bits of its precision.
struct bfloat16 {
  std::uint16_t bits;

  KERNELS_HOST_DEVICE static bfloat16 nearest(float value) {
    std::uint32_t word = 0;
    memcpy(&word, &value, sizeof(word));
    return {static_cast<std::uint16_t>((word + 0x8000U) >> 16)};
  }
  KERNELS_HOST_DEVICE float value() const {
    const std::uint32_t word = std::uint32_t{bits} << 16;
    float value = 0;
    memcpy(&value, &word, sizeof(word));
    return value;
  }
};

template <class To, class Stored>
KERNELS_HOST_DEVICE To as(Stored value) {
  if constexpr (std::is_same_v<Stored, bfloat16>) {
    return value.value();
  } else {
    return converted<To>(value);
  }
}

/// Calls act(a null pointer to the type in which T is stored).
template <class T, class Act>
void with_stored_type(value_format format, const Act& act) {
  if constexpr (!complex_number<T>) {
    if (format == value_format::bfloat16) return act(static_cast<bfloat16*>(nullptr));
  }
  if (format == value_format::single) return act(static_cast<narrow_t<T>*>(nullptr));
  act(static_cast<T*>(nullptr));
}

/// Vectors of a level, with all columns of a row together. There is one, or a multiple of this.
inline constexpr int columns_at_once = 4;

/// result = base + factor·weights·(b − A·x). A null array is left out.
template <class Work>
struct row_update {
  const Work* x;
  Work* result;
  int columns;
  part_t<Work> factor;
  const Work* b = nullptr;
  const Work* base = nullptr;
  const narrow_t<Work>* weights = nullptr;
  /// A restriction also takes the next level's first smoothing step, which saves a launch:
  /// start = start_factor·start_weights·result.
  Work* start = nullptr;
  const narrow_t<Work>* start_weights = nullptr;
  part_t<Work> start_factor = 0;
  const float* corrections = nullptr;  ///< are added to A's diagonal

  KERNELS_HOST_DEVICE void store(std::int64_t row, std::int64_t place, Work sum) const {
    if (corrections != nullptr) sum += x[place] * part_t<Work>{corrections[row]};
    Work value = ((b == nullptr ? Work{} : b[place]) - sum) * factor;
    if (weights != nullptr) value *= converted<Work>(weights[row]);
    if (base != nullptr) value += base[place];
    result[place] = value;
    if (start != nullptr) start[place] = value * start_factor * converted<Work>(start_weights[row]);
  }
};

/// It borrows its pattern.
template <class T, class Exec, class Index, class Offset>
struct stored_matrix {
  block_shape<Index, Offset> shape{};
  value_format format = value_format::full;
  work_array<std::byte, Exec> storage;
  /// For 16-bit values, what the diagonal lacks for A to act as it should on the near-null vector.
  work_array<float, Exec> corrections;
  /// On a GPU, the nodes that get a whole block.
  work_array<Index, Exec> long_rows;

  template <class Stored>
  block_matrix<Stored, Index, Offset> view() const {
    return {shape, reinterpret_cast<const Stored*>(storage.data())};
  }
  template <class Stored>
  Stored* values() {
    return reinterpret_cast<Stored*>(storage.data());
  }
  std::size_t bytes() const { return bytes_of(storage, corrections, long_rows); }

  /// Keeps the arrays if they will do. Waits, for a new pattern.
  void prepare(const Exec& exec, const block_shape<Index, Offset>& given, value_format wanted) {
    const bool is_new = shape.offsets != given.offsets;
    if (!is_new && format == wanted) return;
    shape = {};
    storage = {};
    with_stored_type<T>(wanted, [&]<class Stored>(Stored*) {
      make_room(exec, storage, amg_name, given.scalar_entries() * std::int64_t{sizeof(Stored)});
    });
    make_room(exec, corrections, amg_name, wanted == value_format::bfloat16 ? given.rows : 0);
    if (!std::is_same_v<Exec, host_exec> && is_new) long_rows = list_long_rows(exec, given);
    shape = given;
    format = wanted;
  }

  static work_array<Index, Exec> list_long_rows(const Exec& exec, raw_pattern<Index, Offset> a) {
    if (longest_row(exec, a) <= amg_tuning::longest_shared_row) return {};
    return counted_indices(
        exec, amg_name,
        summed<Index>(exec, amg_name, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t i) {
          return row_length(a, i) > amg_tuning::longest_shared_row;
        }));
  }
};

}  // namespace kernels::impl::amg
