// The near-null space of a level: the vectors that A nearly annuls, and that P must reproduce.
#pragma once

#include <cstdint>
#include <utility>

#include "core/parallel/select.hpp"
#include "solve/amg/settings.hpp"

namespace kernels::impl::amg {

/// A level's one near-null vector. It is all ones if null.
template <class T>
struct smooth_vector {
  const T* entries;
  KERNELS_HOST_DEVICE T operator[](std::int64_t i) const {
    return entries == nullptr ? T{1} : entries[i];
  }
};

template <class Exec, class T>
struct null_space {
  int block_size = 1, width = 1;
  /// Row by row. Empty for one constant vector.
  work_array<T, Exec> vectors{};

  bool is_scalar() const { return block_size == 1 && width == 1; }
  smooth_vector<T> smooth() const { return {is_scalar() ? vectors.data() : nullptr}; }
};

/// The given columns or, without any, a constant for each unknown of a node. Waits.
template <class Exec, class T>
null_space<Exec, T> first_null_space(const Exec& exec, std::int64_t rows, int block_size,
                                     tile<const T> given) {
  if (given.cols == 0 && block_size == 1) return {};
  const int width = given.cols == 0 ? block_size : static_cast<int>(given.cols);
  auto table = tabulated<T>(exec, amg_name, rows * width, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    if (given.cols > 0) return given(k / width, k % width);
    return k / width % block_size == k % width ? T{1} : T{};
  });
  const T* const vectors = table.data();
  const first_index bad =
      find_first(exec, amg_name, table.size(),
                 [=] KERNELS_ON_BACKEND(std::int64_t k) { return !is_finite(vectors[k]); });
  if (bad.found()) {
    fail(amg_name, "row ", bad.index / width, " of the near-null space, in column ",
         bad.index % width, " (counting from 0), is not finite");
  }
  const auto is_not_zero = [=] KERNELS_ON_BACKEND(std::int64_t k) { return vectors[k] != T{}; };
  if (rows > 0 && !find_first(exec, amg_name, table.size(), is_not_zero).found())
    fail(amg_name, "the near-null space is all zeros");
  return {block_size, width, std::move(table)};
}

/// Rotations are about the first node, so that a distant origin costs no digits.
template <class Exec, class T>
void write_rigid_body_modes(const Exec& exec, tile<const part_t<T>> coordinates, tile<T> modes) {
  const std::int64_t axes = coordinates.cols;
  const first_index bad =
      find_first(exec, "rigid_body_modes", modes.rows, [=] KERNELS_ON_BACKEND(std::int64_t k) {
        return !is_finite(coordinates(k / axes, k % axes));
      });
  if (bad.found())
    fail("rigid_body_modes", "a coordinate of node ", bad.index / axes,
         " (counting from 0) is not finite");
  for_each(exec, "rigid_body_modes", modes.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    const std::int64_t node = row / axes, axis = row % axes;
    const auto at = [&](std::int64_t along) {
      return coordinates(node, along) - coordinates(0, along);
    };
    for (std::int64_t j = 0; j < axes; ++j) modes(row, j) = j == axis ? T{1} : T{};
    for (std::int64_t from = 0; axes + from < modes.cols; ++from) {
      const std::int64_t to = (from + 1) % axes;
      modes(row, axes + from) = axis == from ? T{-at(to)} : axis == to ? T{at(from)} : T{};
    }
  });
}

}  // namespace kernels::impl::amg
