// The first level's near-null space: the vectors that A nearly annuls, and that P must reproduce.
#pragma once

#include <cstdint>
#include <utility>

#include "solve/amg/first/numbering.hpp"
#include "solve/amg/level_system.hpp"

namespace kernels::impl::amg {

/// Waits.
template <class Exec, class Real>
void check_coordinates(const Exec& exec, const char* name, tile<const Real> coordinates) {
  const std::int64_t axes = coordinates.cols;
  if (axes != 2 && axes != 3) {
    fail(name, "the coordinates need a row of 2 or 3 for each node, but are ", coordinates.rows,
         " x ", axes);
  }
  const first_index bad =
      find_first(exec, name, coordinates.rows * axes, [=] KERNELS_ON_BACKEND(std::int64_t k) {
        return !is_finite(coordinates(k / axes, k % axes));
      });
  if (bad.found())
    fail(name, "a coordinate of node ", bad.index / axes, " (counting from 0) is not finite");
}

/// Rotations are about the first node, so that a distant origin costs no digits.
template <class Exec, class T>
void write_rigid_body_modes(const Exec& exec, tile<const part_t<T>> coordinates, tile<T> modes) {
  const std::int64_t axes = coordinates.cols;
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

/// Returns the greatest entry's size. Waits.
template <class Exec, class Halo, class Given>
double check_vectors(const Exec& exec, const Halo* ghosts, tile<const Given> given) {
  const std::int64_t width = given.cols, count = given.rows * width;
  const first_index bad = find_first(exec, amg_name, count, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    return !is_finite(given(k / width, k % width));
  });
  if (bad.found()) {
    fail(amg_name, "row ", bad.index / width, " of the near-null space, in column ",
         bad.index % width, " (counting from 0), is not finite");
  }
  const double size = greatest_across(
      ghosts, greatest_of<double>(exec, amg_name, count, [=] KERNELS_ON_BACKEND(std::int64_t k) {
        return largest_part(given(k / width, k % width));
      }));
  if (count > 0 && size == 0) fail(amg_name, "the near-null space is all zeros");
  return size;
}

/// The mean of |A·v| / (|A|·|v|) over some rows, for the columns of `modes` from `first` to `end`.
/// Their rows have the unknowns of each node together. Waits.
template <class Exec, class Given, class Index, class Offset>
double sampled_defect(const Exec& exec, raw_bsr<Given, Index, Offset> a, unknown_order order,
                      tile<const Given> modes, int first, int end) {
  const row_sample sample(modes.rows);
  const int count = end - first;
  return reduce(
             exec, amg_name, sample.count * count,
             terms_of<sum_pair>([=] KERNELS_ON_BACKEND(std::int64_t task) {
               const std::int64_t row = sample[task / count], block_row = row / a.size;
               if (row_length(a.blocks, block_row) > amg_tuning::longest_searched_row)
                 return sum_pair{};
               wide_t<Given> sum{};
               double size = 0;
               KERNELS_ROLLED
               for (std::int64_t k = a.blocks.offsets[block_row];
                    k < a.blocks.offsets[block_row + 1]; ++k) {
                 KERNELS_ROLLED
                 for (int j = 0; j < a.size; ++j) {
                   const std::int64_t column = std::int64_t{a.blocks.columns[k]} * a.size + j;
                   const auto term =
                       converted<wide_t<Given>>(
                           a.values[a.position(k, static_cast<int>(row % a.size), j)]) *
                       converted<wide_t<Given>>(modes(order.by_node(column), first + task % count));
                   sum += term;
                   size += absolute_sum(term);
                 }
               }
               return size > 0 ? sum_pair{absolute_sum(sum) / size, 1} : sum_pair{};
             }))
      .quotient();
}

/// With rigid-body modes, the order of the unknowns in which A annuls the translations. Refuses
/// rotations that A does not annul with them. Waits.
template <class Exec, class Given, class Index, class Offset>
unknown_order order_that_fits(const Exec& exec, raw_bsr<Given, Index, Offset> a, int size,
                              tile<const Given> modes) {
  unknown_order order{a.blocks.rows * a.size / size, size};
  const auto width = static_cast<int>(modes.cols);
  if ((size != 2 && size != 3) || width != size * (size + 1) / 2) return order;
  const bool has_translations =
      !find_first(exec, amg_name, modes.rows * size, [=] KERNELS_ON_BACKEND(std::int64_t k) {
         return (modes(k / size, k % size) != Given{}) != (k / size % size == k % size);
       }).found();
  if (!has_translations) return order;
  double defect = sampled_defect(exec, a, order, modes, 0, size);
  if (defect > amg_tuning::annulled_defect) {
    const unknown_order other{order.nodes, size, true};
    const double other_defect = sampled_defect(exec, a, other, modes, 0, size);
    if (amg_tuning::misfit_factor * other_defect < defect) order = other, defect = other_defect;
  }
  const double rotation_defect = sampled_defect(exec, a, order, modes, size, width);
  if (rotation_defect > amg_tuning::annulled_defect + amg_tuning::misfit_factor * defect) {
    fail(amg_name, "A nearly annuls the translations of the near-null space, but not its ",
         "rotations; list the coordinates in the order of the nodes in A");
  }
  return order;
}

/// The caller's vectors in the first level's order, with a greatest entry of 1. Waits.
template <class Exec, class Given, class Index>
work_array<wide_t<Given>, Exec> gather_vectors(const Exec& exec, tile<const Given> given,
                                               double size, unknown_order order,
                                               const Index* given_rows) {
  const std::int64_t width = given.cols;
  return tabulated<wide_t<Given>>(
      exec, amg_name, given.rows * width, [=] KERNELS_ON_BACKEND(std::int64_t k) {
        const std::int64_t row = given_rows == nullptr ? k / width : given_rows[k / width];
        return converted<wide_t<Given>>(given(order.by_node(row), k % width)) / size;
      });
}

/// Of a guess v at the near-null vector, over some rows.
struct guess_quality {
  /// −(A·v)_i / (a_ii·v_i) where that is positive. It is zero for a constant v and any diffusion
  /// problem, unless the columns were scaled.
  sum_pair deficit;
  sum_pair rayleigh;  ///< vᴴ·A·v and vᴴ·D·v
  KERNELS_HOST_DEVICE guess_quality operator+(guess_quality other) const {
    return {deficit + other.deficit, rayleigh + other.rayleigh};
  }
};

/// Waits.
template <class Exec, class T, class Index, class Offset>
guess_quality sampled_quality(const Exec& exec, scaled_matrix<T, Index, Offset> a,
                              const T* diagonal, const T* v) {
  const row_sample sample(a.rows);
  return reduce(
      exec, amg_name, sample.count, terms_of<guess_quality>([=] KERNELS_ON_BACKEND(std::int64_t i) {
        const std::int64_t row = sample[i];
        if (row_length(a, row) > amg_tuning::longest_searched_row) return guess_quality{};
        T sum{};
        a.walk(host_team{}, row, [&](std::int64_t j, T value) { sum += value * v[j]; });
        const double share = real_part(divide(sum, diagonal[row] * v[row]));
        const double weight = modulus(diagonal[row] * v[row] * v[row]);
        return guess_quality{{larger(0.0, -share), 1}, {std::fabs(share) * weight, weight}};
      }));
}

/// The given vectors or, without any, a constant for each unknown of a node. A scalar problem that
/// does not annul constants gets a guess. `unit` is a typical column scale. Waits.
template <class Exec, class T, class Index, class Offset>
null_space<T, Exec> first_null_space(const Exec& exec,
                                     const level_system<T, Exec, Index, Offset>& system,
                                     const work_array<T, Exec>& given, int given_width,
                                     double unit) {
  const auto a = system.a;
  const T *const vectors = data_or_null(given), *const diagonal = system.diagonal.data();
  const int width = given_width == 0 ? a.height : given_width;
  null_space<T, Exec> made{{}, width, given_width == 0 && width == 1};
  made.vectors =
      tabulated<T>(exec, amg_name, system.rows() * width, [=] KERNELS_ON_BACKEND(std::int64_t k) {
        const std::int64_t row = width == 1 ? k : k / width;
        const T constant{width == 1 || row % width == k % width ? 1.0 : 0.0};
        return (vectors == nullptr ? constant : vectors[k]) * (unit / a.right[row]);
      });
  add_ghosts(exec, system.ghosts, a.height * width, made.vectors);
  if (!made.is_positive) return made;
  const auto quality_of = [&](const work_array<T, Exec>& v) {
    return across(system.ghosts, sampled_quality(exec, a, diagonal, v.data()));
  };
  const guess_quality constant = quality_of(made.vectors);
  if (constant.deficit.quotient() <= amg_tuning::most_deficit) return made;
  made.is_relaxed = true;
  auto unit_free = tabulated<T>(exec, amg_name, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    return 1 / std::sqrt(modulus(diagonal[row]));
  });
  add_ghosts(exec, system.ghosts, 1, unit_free);
  if (quality_of(unit_free).rayleigh.quotient() < constant.rayleigh.quotient())
    made.vectors = std::move(unit_free);
  return made;
}

}  // namespace kernels::impl::amg
