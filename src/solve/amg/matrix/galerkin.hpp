// The Galerkin product R·A·P: its pattern once, and its values as often as those of A change.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#ifdef __CUDACC__
#include "solve/amg/matrix/galerkin_cuda.cuh"
#else
#include "solve/amg/matrix/galerkin_host.hpp"
#endif

namespace kernels::impl::amg {

template <class Exec, class Index, class Offset>
struct galerkin_product {
  /// Sorted, and with the whole diagonal.
  derived_pattern<Exec, Index, Offset> pattern;
  work_array<Index, Exec> reaches;
  row_extents mean, most;

  std::size_t bytes() const { return pattern.bytes() + bytes_of(reaches); }
};

struct extent_survey {
  std::int64_t all_reaches = 0;
  row_extents most{};
  KERNELS_HOST_DEVICE extent_survey operator+(extent_survey other) const {
    return {all_reaches + other.all_reaches,
            {larger(most.reach, other.most.reach), larger(most.length, other.most.length)}};
  }
};

/// None if it would have more than `most_entries`. Waits.
template <class Exec, class Index, class Offset>
std::optional<galerkin_product<Exec, Index, Offset>> find_galerkin_pattern(
    const Exec& exec, const galerkin_patterns<Index, Offset>& of, std::int64_t most_entries) {
  const std::int64_t rows = of.r.rows;
  galerkin_product<Exec, Index, Offset> made;
  work_array<Index, Exec> lengths(exec, without_initializing, amg_name, rows), columns;
  work_array<std::int64_t, Exec> starts;
  listed_rows<Index> listed{};
  std::int64_t entries = std::min({most_entries, 2 * of.a.nnz, amg_tuning::likely_row * rows});
  while (listed.room < entries) {
    made.reaches = filled<Index>(exec, amg_name, rows, -1);
    starts = {exec, amg_name, rows + 1};
    listed = {made.reaches.data(),
              lengths.data(),
              starts.data(),
              starts.data() + rows,
              make_room(exec, columns, amg_name, entries),
              entries};
    list_galerkin_rows(exec, of, listed);
    entries = fetch<workspace_on<Exec>>(exec, amg_name, listed.taken);
    if (entries > most_entries) return {};
  }
  made.pattern = pattern_with_lengths<Index, Offset>(exec, rows, of.p.cols, lengths.data());
  const Offset* const offsets = made.pattern.raw.offsets;
  Index* const to = made.pattern.columns.data();
  for_each_row(exec, amg_name, rows, lanes_for(rows, entries, 2),
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t row) {
                 for (std::int64_t k = team.rank; k < listed.lengths[row]; k += team.size)
                   to[offsets[row] + k] = listed.columns[listed.starts[row] + k];
               });
  const extent_survey found = reduce(
      exec, amg_name, rows, terms_of<extent_survey>([=] KERNELS_ON_BACKEND(std::int64_t row) {
        return extent_survey{listed.reaches[row], {listed.reaches[row], listed.lengths[row]}};
      }));
  if (rows > 0) made.mean = {divide_up(found.all_reaches, rows), divide_up(entries, rows)};
  made.most = found.most;
  return made;
}

/// `row_norm` bounds the 1-norms of A's rows. May wait.
template <class Exec, class T, class Index, class Offset>
work_array<T, Exec> galerkin_values(const Exec& exec,
                                    const galerkin_product<Exec, Index, Offset>& product,
                                    restriction_matrix<T, Index, Offset> r,
                                    scaled_matrix<T, Index, Offset> a, double row_norm,
                                    block_matrix<T, Index, Offset> p) {
  if (r.rows == 0) return {};
  double bound = row_norm;
  if constexpr (!std::is_same_v<Exec, host_exec>) {
    bound *= std::max(1.0, greatest_of<double>(exec, amg_name, p.scalar_entries(),
                                               [=] KERNELS_ON_BACKEND(std::int64_t k) {
                                                 return absolute_sum(p.values[k]);
                                               }));
  }
  work_array<T, Exec> values(exec, without_initializing, amg_name,
                             product.pattern.raw.nnz * p.width * p.width);
  sum_galerkin_rows(exec,
                    galerkin_factors<T, Index, Offset>{
                        r, a, p, product.pattern.raw, product.reaches.data(), bound, values.data()},
                    product.mean, product.most);
  return values;
}

}  // namespace kernels::impl::amg
