// Takes the survey of a matrix.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include <kernels/graph/graph.hpp>

#include "core/parallel/row_teams.hpp"
#include "solve/matrix_survey.hpp"
#include "solve/symmetry.hpp"
#include "sparse/format/inverse_diagonal.hpp"
#include "sparse/merge/derived_csr.hpp"

namespace kernels::impl {

inline constexpr const char* survey_label = "matrix survey";

namespace survey_tuning {
/// Jacobi then takes about 130 iterations, which cost less than multigrid's set-up.
inline constexpr double heavy_share = 0.01;
inline constexpr double dominance_slack = 1.001;
/// A sum below this share of the diagonal is taken for zero.
inline constexpr double annulled_share = 1e-3;
/// Components are told apart up to so many, and for its divisors.
inline constexpr int most_components = 6;
}  // namespace survey_tuning

enum row_trait : int {
  not_finite,
  not_mirrored,
  reaches_left,
  reaches_right,
  zero_diagonal,
  negative_diagonal,
  dominant_row,
  heavy_row,
  two_components,
  three_components,
  six_components,
  row_trait_count
};

struct row_facts {
  int traits = 0;  ///< a bit for each
  float largest = 0;
};

template <class T>
struct row_totals {
  wide_t<T> by_component[survey_tuning::most_components] = {};
  wide_t<T> diagonal{};
  double others = 0, largest = 0;
  int traits = 0;  ///< a component's bit says that another component has an entry

  KERNELS_HOST_DEVICE row_totals operator+(row_totals other) const {
    for (int c = 0; c < survey_tuning::most_components; ++c)
      other.by_component[c] += by_component[c];
    other.diagonal += diagonal;
    other.others += others;
    other.largest = larger(other.largest, largest);
    other.traits |= traits;
    return other;
  }

  KERNELS_HOST_DEVICE bool annuls_each_of(int components) const {
    for (int first = 0; first < components; ++first) {
      wide_t<T> sum{};
      for (int c = 0; c < survey_tuning::most_components; ++c)
        sum += c % components == first ? by_component[c] : wide_t<T>{};
      if (absolute_sum(sum) > survey_tuning::annulled_share * absolute_sum(diagonal)) return false;
    }
    return true;
  }

  KERNELS_HOST_DEVICE row_facts facts() const {
    wide_t<T> sum{};
    for (const wide_t<T> part : by_component) sum += part;
    const bool is_usable = is_usable_inverse(divide(T{1}, converted<T>(diagonal)));
    const int not_annulled = int{!annuls_each_of(2)} << two_components |
                             int{!annuls_each_of(3)} << three_components |
                             int{!annuls_each_of(6)} << six_components;
    return {(traits & ~not_annulled) | int{!is_usable} << zero_diagonal |
                int{is_usable && real_part(diagonal) <= 0} << negative_diagonal |
                int{others <= survey_tuning::dominance_slack * modulus(diagonal)} << dominant_row |
                int{is_usable && real_part(divide(sum, diagonal)) >= survey_tuning::heavy_share}
                    << heavy_row,
            static_cast<float>(largest)};
  }
};

/// As many counts as one sum can hold.
struct some_counts {
  static constexpr int traits = 3;
  std::int64_t of[traits] = {};
  float largest = 0;
  KERNELS_HOST_DEVICE some_counts operator+(some_counts other) const {
    for (int trait = 0; trait < traits; ++trait) other.of[trait] += of[trait];
    other.largest = larger(other.largest, largest);
    return other;
  }
};

struct trait_counts {
  std::int64_t of[row_trait_count + some_counts::traits] = {};
  float largest = 0;
};

/// The rows are sorted and merged. Waits.
template <class Exec, class T, class Index, class Offset>
trait_counts count_row_traits(const Exec& exec, raw_csr<T, Index, Offset> a) {
  constexpr std::int64_t entries_per_lane = 16;
  work_array<std::int64_t, Exec> storage(exec, without_initializing, survey_label, a.rows);
  static_assert(sizeof(row_facts) == sizeof(std::int64_t));
  auto* const facts = reinterpret_cast<row_facts*>(storage.data());
  for_each_row(
      exec, survey_label, a.rows, lanes_for(a.rows, a.nnz, entries_per_lane),
      [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t row) {
        row_totals<T> own;
        for (std::int64_t k = std::int64_t{a.offsets[row]} + team.rank; k < a.offsets[row + 1];
             k += team.size) {
          const Index column = a.columns[k];
          const auto value = converted<wide_t<T>>(a.values[k]);
          if (value == wide_t<T>{}) continue;
          const auto component = static_cast<int>(column % survey_tuning::most_components);
          for (int c = 0; c < survey_tuning::most_components; ++c)
            own.by_component[c] += c == component ? value : wide_t<T>{};
          own.diagonal += column == row ? value : wide_t<T>{};
          own.others += column == row ? 0 : modulus(value);
          own.largest = larger(own.largest, largest_part(value));
          const int apart = component - static_cast<int>(row % survey_tuning::most_components);
          own.traits |= int{!is_finite(value)} << not_finite | int{column < row} << reaches_left |
                        int{column > row} << reaches_right | int{apart % 2 != 0} << two_components |
                        int{apart % 3 != 0} << three_components | int{apart != 0} << six_components;
          if ((own.traits >> not_mirrored & 1) == 0 && is_unmirrored(a, row, k))
            own.traits |= 1 << not_mirrored;
        }
        own = team.sum(own);
        if (team.rank == 0) facts[row] = own.facts();
      });
  trait_counts all;
  for (int first = 0; first < row_trait_count; first += some_counts::traits) {
    const some_counts found = reduce(
        exec, survey_label, a.rows, terms_of<some_counts>([=] KERNELS_ON_BACKEND(std::int64_t row) {
          some_counts own{.largest = facts[row].largest};
          for (int i = 0; i < some_counts::traits; ++i)
            own.of[i] = facts[row].traits >> (first + i) & 1;
          return own;
        }));
    std::ranges::copy(found.of, all.of + first);
    all.largest = found.largest;
  }
  return all;
}

/// A valid matrix in sorted CSR rows, for use within one call. Waits.
template <class T, class Space, class Index, class Offset>
derived_csr<T, Space, Index, Offset> sorted_rows(const typename Space::exec& exec,
                                                 bsr_view<const T, Space, Index, Offset> a) {
  return derived_once<T, Space>(
      exec, survey_label,
      sorted_and_merged(exec, survey_label, expanded(exec, survey_label, native(a))),
      native(a).values);
}

/// The matrix is valid. Waits.
template <class T, class Space, class Index, class Offset>
matrix_survey survey_of(const typename Space::exec& exec,
                        bsr_view<const T, Space, Index, Offset> a) {
  matrix_survey found{a.rows(), a.cols(), a.nnz()};
  if (!found.is_square()) return found;
  const trait_counts counts = count_row_traits(exec, sorted_rows(exec, a).raw());
  found.is_finite = counts.of[not_finite] == 0;
  found.is_hermitian = counts.of[not_mirrored] == 0;
  found.has_lower = counts.of[reaches_left] > 0;
  found.has_upper = counts.of[reaches_right] > 0;
  found.zero = counts.of[zero_diagonal];
  found.negative = counts.of[negative_diagonal];
  found.positive = a.rows() - found.zero - found.negative;
  found.dominant = counts.of[dominant_row];
  found.heavy = counts.of[heavy_row];
  found.largest_entry = counts.largest;
  for (const auto& [trait, components] :
       {std::pair{two_components, 2}, {three_components, 3}, {six_components, 6}}) {
    if (a.rows() % components == 0 && counts.of[trait] > a.rows() / 2)
      found.node_unknowns = components;
  }
  return found;
}

/// The mean reach of a row in the reverse Cuthill–McKee order, which is about the size of the
/// largest separator. Waits.
template <class T, class Space, class Index, class Offset>
double mean_bandwidth(const typename Space::exec& exec, bsr_view<const T, Space, Index, Offset> a) {
  const raw_pattern<Index, Offset> blocks = native(a).blocks;
  const auto order = reverse_cuthill_mckee(exec, a.block_pattern());
  work_array<Index, typename Space::exec> place_list(exec, without_initializing, survey_label,
                                                     blocks.rows);
  const Index* const rows = order.data();
  Index* const places = place_list.data();
  for_each(exec, survey_label, blocks.rows,
           [=] KERNELS_ON_BACKEND(std::int64_t i) { places[rows[i]] = static_cast<Index>(i); });
  const double total = reduce(
      exec, survey_label, blocks.rows, terms_of<double>([=] KERNELS_ON_BACKEND(std::int64_t row) {
        // The first few entries tell as much as all of a long row's.
        constexpr std::int64_t most_entries = 256;
        const std::int64_t first = blocks.offsets[row];
        Index earliest = places[row];
        for (std::int64_t k = first; k < blocks.offsets[row + 1] && k < first + most_entries; ++k)
          earliest = smaller(earliest, places[blocks.columns[k]]);
        return static_cast<double>(places[row] - earliest);
      }));
  return a.block_size() * total / static_cast<double>(larger<std::int64_t>(1, blocks.rows));
}

}  // namespace kernels::impl
