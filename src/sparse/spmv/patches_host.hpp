// A host plan's engine for meshes in any numbering. A patch gathers its part of x into the L1
// cache, sums its rows through 16-bit local indices, and scatters the results.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "sparse/spmv/engine.hpp"
#include "sparse/spmv/patch_pattern_host.hpp"

namespace kernels::impl::spmv {

namespace host_tuning {
/// Between two runs of stores. Longer runs let the loads from memory run dry.
inline constexpr std::int64_t slices_between_stores = 8;
}  // namespace host_tuning

/// For real scalars and a processor with AVX2.
template <class Stored, class T, class Index, class Offset>
class host_patch_engine final : public spmv_engine<host_exec, T> {
 public:
  host_patch_engine(const host_exec& exec, derived_pattern<host_exec, Index, Offset> pattern,
                    const T* values, sliced_patches<Index, Offset> patches)
      : a_(std::move(pattern)),
        source_{values, a_.sources()},
        patches_(std::move(patches)),
        values_(exec, without_initializing, "spmv_plan values", patches_.value_count() + 1) {
    a_.columns = {};  // the patches have their own
    a_.raw.columns = nullptr;
    values_[patches_.value_count()] = 0;
    update_values(exec);
  }

  bool multiply(const host_exec& exec, const product<T>& p,
                const dot_request<T>& /*dot*/) override {
    patches_.for_each_patch(exec, "spmv", [&](std::int64_t patch) {
      for (std::int64_t j = 0; j < p.z.cols; j += patch_vectors) {
        const product<T> part = p.columns(j, std::min<std::int64_t>(patch_vectors, p.z.cols - j));
        part.z.cols == 1 ? multiply_patch<1>(patch, part)
                         : multiply_patch<patch_vectors>(patch, part);
      }
    });
    return false;  // a pass of its own reads the dot's vectors in order
  }

  void update_values(const host_exec& exec) override {
    patches_.for_each_patch(exec, "update_values", [&](std::int64_t patch) { pack_values(patch); });
  }

  std::size_t bytes() const override { return a_.bytes() + patches_.bytes() + bytes_of(values_); }

  layout_summary summary() const override {
    layout_summary summary{"patches 100%", std::int64_t(patches_.bytes() + bytes_of(values_))};
    summary.add_share("dense blocks", patches_.entries_in_tall_nodes, a_.raw.nnz);
    summary.add("AVX2");
    summary.add_precision<Stored, T>();
    return summary;
  }

 private:
  void pack_values(std::int64_t patch) {
    const sliced_patch first = patches_.starts[patch], end = patches_.starts[patch + 1];
    const gathered_values<T, Offset> source = source_;
    const Offset* const offsets = a_.raw.offsets;
    const Index* const rows = patches_.rows.data();
    Stored* values = values_.data() + first.value;
    std::int64_t place = first.row;
    for (std::int64_t s = first.slice; s < end.slice; ++s) {
      const node_slice slice = patches_.slices[s];
      const std::int64_t lanes = slice.lanes();
      std::int64_t begins[host_slice_rows] = {}, lengths[host_slice_rows] = {};
      for (int lane = 0; lane < slice.rows; ++lane) {
        prefetch_values(place, end.row);
        const Offset* const range = offsets + rows[place++];
        begins[lane] = range[0];
        lengths[lane] = range[1] - range[0];
      }
      for (std::int64_t step = 0; step < slice.steps; ++step) {
        for (int lane = 0; lane < lanes; ++lane)
          values[step * lanes + lane] =
              step < lengths[lane] ? Stored(source[begins[lane] + step]) : 0;
      }
      values += slice.steps * lanes;
    }
  }
  /// A patch's rows lie all over the original.
  void prefetch_values(std::int64_t place, std::int64_t end) const {
    if (place + 2 * host_tuning::queue_distance >= end) return;
    __builtin_prefetch(a_.raw.offsets + patches_.rows[place + 2 * host_tuning::queue_distance]);
    const Offset* const range = a_.raw.offsets + patches_.rows[place + host_tuning::queue_distance];
    for (const std::int64_t k : {range[0], range[0] + (range[1] - range[0]) / 2, range[1]}) {
      __builtin_prefetch(source_.sources != nullptr ? static_cast<const void*>(source_.sources + k)
                                                    : source_.values + k);
    }
  }

  /// For up to `Width` vectors. It is a function of its own, so that one vector takes less stack.
  template <int Width>
  [[gnu::noinline]] void multiply_patch(std::int64_t patch, const product<T> p) const {
    const sliced_patch first = patches_.starts[patch], end = patches_.starts[patch + 1];
    const std::int64_t last_vector = Width == 1 ? 0 : p.z.cols - 1;
    alignas(64) T x[(1 + host_tuning::patch_columns) * Width];
    std::fill_n(x, Width, T{});
    const Index* const columns = patches_.columns.data() + first.column;
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < end.column - first.column; ++i) {
      for (std::int64_t j = 0; j < Width; ++j)
        x[(1 + i) * Width + j] = p.x(columns[i], std::min(j, last_vector));
    }

    slice_cursor<Stored, T> cursor(patches_.slices.data() + first.slice,
                                   patches_.locals.data() + first.local,
                                   values_.data() + first.value);
    const Index* rows = patches_.rows.data() + first.row;
    for (auto left = end.slice - first.slice; left > 0;
         left -= host_tuning::slices_between_stores) {
      T sums[host_tuning::slices_between_stores * host_slice_rows * Width];
      const int count =
          cursor.template sum<Width>(std::min(left, host_tuning::slices_between_stores), x, sums);
      for (std::int64_t j = 0; j <= last_vector; ++j)
        store<Width>(p.columns(j), rows, count, sums + j);
      rows += count;
    }
  }

  template <int Stride>
  static void store(const product<T> p, const Index* rows, std::int64_t count, const T* sums) {
    if (p.beta == T{} && p.scale.data == nullptr) {
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < count; ++i) p.z(rows[i]) = p.alpha * sums[i * Stride];
    } else {
      for (std::int64_t i = 0; i < count; ++i) p.store(rows[i], sums[i * Stride]);
    }
  }

  derived_pattern<host_exec, Index, Offset> a_;
  gathered_values<T, Offset> source_;
  sliced_patches<Index, Offset> patches_;
  vector<Stored, host_space> values_;
};

}  // namespace kernels::impl::spmv
