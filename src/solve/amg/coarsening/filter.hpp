// The filtered matrix F, with which smoothed aggregation smooths its prolongator.
#pragma once

#include <algorithm>
#include <cstdint>

#include "solve/amg/coarsening/strength.hpp"
#include "sparse/merge/derive.hpp"

namespace kernels::impl::amg {

/// F keeps the diagonal and the `strong` connections or, if that is null, all entries. A hub's row
/// keeps nothing, since a long row of P would fill the coarse matrix. Empty if F is A.
template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> filtered_pattern(const Exec& exec,
                                                      raw_pattern<Index, Offset> a,
                                                      const strength_graph<Index, Offset>* strong,
                                                      int block_size) {
  const std::int64_t longest =
      std::max(amg_tuning::hub_entries * block_size, amg_tuning::hub_over_mean * (a.nnz / a.rows));
  const bool drops_weak = strong != nullptr;
  const auto is_hub = [=] KERNELS_ON_BACKEND(std::int64_t row) {
    return row_length(a, row) > longest;
  };
  if (!drops_weak && !find_first(exec, amg_name, a.rows, is_hub).found()) return {};
  const auto strengths = drops_weak ? *strong : strength_graph<Index, Offset>{};
  auto kept =
      kept_entries(exec, amg_name, derived_pattern<Exec, Index, Offset>{a},
                   [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
                     return row_length(a, row) <= longest &&
                            (!drops_weak || a.columns[k] == row || strengths.is_strong_for(row, k));
                   });
  if (kept.raw.nnz == a.nnz) return {};
  return kept;
}

/// F's diagonal takes what the other entries lack, so that F does to the smooth vector what A does.
template <class Exec, class T, class Index, class Offset>
void filter_values(const Exec& exec, raw_csr<T, Index, Offset> a, smooth_vector<T> smooth,
                   raw_pattern<Index, Offset> kept, const Offset* sources, T* values) {
  for_each(exec, amg_name, kept.nnz, copy_value<T, T, Offset>{{a.values, sources}, values});
  reduce_segments(exec, amg_name, rows_of(a),
                  terms_of<T>([=] KERNELS_ON_BACKEND(std::int64_t /*row*/, std::int64_t k) {
                    return a.values[k] * smooth[a.columns[k]];
                  }),
                  [=] KERNELS_ON_BACKEND(std::int64_t row, T lacking) {
                    for (Offset k = kept.offsets[row]; k < kept.offsets[row + 1]; ++k)
                      lacking -= values[k] * smooth[kept.columns[k]];
                    const T share = divide(lacking, smooth[row]);
                    if (is_finite(share) && row_length(kept, row) > 0)
                      values[entry_at(kept, row, row)] += share;
                  });
}

}  // namespace kernels::impl::amg
