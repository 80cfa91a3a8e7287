// Scales the first level, so that neither the units of the equations nor their signs matter.
#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include "solve/amg/asymmetry.hpp"
#include "solve/amg/first/row_factors.hpp"
#include "solve/amg/level_system.hpp"
#include "solve/amg/ranks/join_forests.hpp"
#include "solve/precondition/jacobi.hpp"
#include "sparse/format/inverse_diagonal.hpp"

namespace kernels::impl::amg {

template <class Exec>
struct first_scales {
  work_array<double, Exec> left{};
  work_array<double, Exec> right{};      ///< empty if they equal the left ones
  double left_unit = 1, right_unit = 1;  ///< powers of two in the middle of each
  int left_bits = 0;                     ///< between the least of the left ones and the greatest

  const double* right_data() const { return right.size() > 0 ? right.data() : left.data(); }
};

template <class T>
struct row_contents {
  T diagonal{};
  double off_diagonal = 0;
  KERNELS_HOST_DEVICE row_contents operator+(row_contents other) const {
    return {diagonal + other.diagonal, off_diagonal + other.off_diagonal};
  }
};

/// Finds the diagonal and each row's sign, which is 0 for a row with no other entry. Refuses rows
/// that cannot be used, by the caller's numbers. Waits.
template <class Exec, class T, class Index, class Offset>
void read_rows(const Exec& exec, const char* name, scaled_matrix<T, Index, Offset> a,
               const Index* given_rows, double least_diagonal, T* diagonal, double* signs) {
  const std::int64_t rows = a.scalar_rows();
  for_each_row(
      exec, name, rows, a.lanes, [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t row) {
        row_contents<T> found;
        a.walk_unscaled(team, row, [&](std::int64_t j, T value) {
          found = found +
                  (j == row ? row_contents<T>{value} : row_contents<T>{{}, largest_part(value)});
        });
        found = team.sum(found);
        if (team.rank > 0) return;
        diagonal[row] = found.diagonal;
        signs[row] = !is_finite(found.off_diagonal)  ? NAN
                     : found.off_diagonal == 0       ? 0.0F
                     : real_part(found.diagonal) < 0 ? -1.0F
                                                     : 1.0F;
      });
  const first_index bad =
      reduce(exec, name, rows, terms_of<first_index>([=] KERNELS_ON_BACKEND(std::int64_t row) {
               const bool has_pivot =
                   is_finite(diagonal[row]) && largest_part(diagonal[row]) >= least_diagonal;
               const std::int64_t given = given_rows == nullptr ? row : given_rows[row];
               return first_index::when(!has_pivot || !is_finite(signs[row]),
                                        2 * given + (has_pivot ? 1 : 0));
             }));
  if (!bad.found()) return;
  if (bad.index % 2 == 1)
    refuse_row(name, "an entry", bad.index / 2, "is not finite", "correct the matrix");
  refuse_row(name, "the diagonal entry", bad.index / 2, not_invertible,
             precondition::without_diagonal);
}

/// Multiplies the signs by factors that make A symmetric, if there are any. Returns the asymmetry
/// that is left. Waits.
template <class Exec, class T, class Index, class Offset>
double symmetrize(const Exec& exec, const level_system<T, Exec, Index, Offset>& system,
                  work_array<double, Exec>& factors) {
  const auto a = system.a;
  const double given = sampled_asymmetry(exec, a, system.ghosts, factors.data());
  if (given <= amg_tuning::negligible_asymmetry) return given;
  auto forest = find_factor_forest(exec, a, system.diagonal.data());
  if (system.ghosts != nullptr) forest = join_forests(exec, system, forest.data());
  const tree_link* const links = forest.data();
  if (drifts(exec, a, system.ghosts, links)) return given;
  const double* const signs = factors.data();
  auto found = tabulated<double>(
      exec, amg_name, factors.size(),
      [=] KERNELS_ON_BACKEND(std::int64_t i) { return signs[i] * std::exp2(links[i].rise); });
  const double left = sampled_asymmetry(exec, a, system.ghosts, found.data());
  if (!(left <= given * amg_tuning::symmetrized_share)) return given;
  factors = std::move(found);
  return left;
}

/// The least and the greatest binary exponents of two arrays, and whether the arrays differ.
struct exponent_ranges {
  int least[2] = {INT32_MAX, INT32_MAX}, most[2] = {INT32_MIN, INT32_MIN};
  int differ = 0;
  KERNELS_HOST_DEVICE exponent_ranges operator+(exponent_ranges other) const {
    return {{smaller(least[0], other.least[0]), smaller(least[1], other.least[1])},
            {larger(most[0], other.most[0]), larger(most[1], other.most[1])},
            differ | other.differ};
  }
};

/// Gives the system its scales, its diagonal and its magnitudes. A row is multiplied by its factor
/// or, if `by_rows`, divided by its diagonal. Both sides then get the same power of two.
/// A row with no other entry is scaled as the heaviest, so that its column stays small. Waits.
template <class Exec, class T, class Index, class Offset>
first_scales<Exec> scale_system(const Exec& exec, work_array<double, Exec> factors, bool by_rows,
                                level_system<T, Exec, Index, Offset>& system) {
  const std::int64_t rows = system.rows();
  first_scales<Exec> made{std::move(factors)};
  double* const left = made.left.data();
  double* const right = make_room(exec, made.right, amg_name, rows);
  double* const magnitudes = make_room(exec, system.magnitudes, amg_name, rows);
  T* const diagonal = system.diagonal.data();
  const double heaviest = greatest_across(
      system.ghosts,
      greatest_of<double>(exec, amg_name, rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
        return std::fabs(left[row]) * largest_part(diagonal[row]);
      }));
  const exponent_ranges own = reduce(
      exec, amg_name, rows, terms_of<exponent_ranges>([=] KERNELS_ON_BACKEND(std::int64_t row) {
        const double size = largest_part(diagonal[row]);
        const double sign = real_part(diagonal[row]) < 0 ? -1 : 1;
        if (by_rows || left[row] == 0) {
          right[row] = by_rows || heaviest == 0 ? 1 : scale_for(heaviest);
          left[row] = sign / (size * right[row]);
        } else {
          right[row] = scale_for(std::fabs(left[row]) * size);
          left[row] *= right[row];
        }
        diagonal[row] = diagonal[row] * left[row] * right[row];
        magnitudes[row] = modulus(diagonal[row]);
        const int exponents[] = {::ilogb(left[row]), ::ilogb(right[row])};
        return exponent_ranges{{exponents[0], exponents[1]},
                               {exponents[0], exponents[1]},
                               left[row] == right[row] ? 0 : 1};
      }));
  const exponent_ranges found = across(system.ghosts, own);
  if (found.differ == 0) made.right = {};
  add_ghosts(exec, system.ghosts, system.a.height, found.differ == 0 ? made.left : made.right);
  system.a.left = made.left.data();
  system.a.right = made.right_data();
  made.left_unit = std::ldexp(1.0, (found.least[0] + found.most[0]) >> 1);
  made.right_unit = std::ldexp(1.0, (found.least[1] + found.most[1]) >> 1);
  made.left_bits = found.most[0] - found.least[0];
  return made;
}

}  // namespace kernels::impl::amg
