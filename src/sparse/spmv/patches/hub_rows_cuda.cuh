// The rows that are too long for a patch, such as a constraint on all unknowns. The patches store
// them as empty, and their sums, taken by slices, are added afterwards.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "core/parallel/select.hpp"
#include "sparse/spmv/patches/format_cuda.cuh"
#include "sparse/spmv/slices/slices_cuda.cuh"

namespace kernels::impl::spmv {

/// Waits.
template <class Index, class Offset>
vector<Offset, cuda_space> list_hubs(const cuda_exec& exec, raw_pattern<Index, Offset> a) {
  return counted_indices(
      exec, "spmv_plan hubs",
      summed<Offset>(exec, "spmv_plan", a.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
        return row_length(a, row) > cuda_tuning::longest_patch_row;
      }));
}

/// Waits.
template <class Index, class Offset>
derived_pattern<cuda_exec, Index, Offset> pattern_of_rows(
    const cuda_exec& exec, const derived_pattern<cuda_exec, Index, Offset>& whole,
    const vector<Offset, cuda_space>& list) {
  const raw_pattern<Index, Offset> a = whole.raw;
  const Offset *const rows = list.data(), *const sources = whole.sources();
  auto lengths =
      summed<Offset>(exec, "spmv_plan hubs", list.size(),
                     [=] KERNELS_ON_BACKEND(std::int64_t i) { return row_length(a, rows[i]); });
  derived_pattern<cuda_exec, Index, Offset> part{.offsets = std::move(lengths.before)};
  Index* const columns = make_room(exec, part.columns, "spmv_plan hubs", lengths.total);
  Offset* const kept = make_room(exec, part.map.sources, "spmv_plan hubs", lengths.total);
  const Offset* const offsets = part.offsets.data();
  part.raw = {list.size(), a.cols, lengths.total, offsets, columns};
  for_each_entry(exec, "spmv_plan", rows_of(part.raw),
                 [=] KERNELS_ON_BACKEND(std::int64_t i, std::int64_t k) {
                   const auto from = static_cast<Offset>(a.offsets[rows[i]] + (k - offsets[i]));
                   columns[k] = a.columns[from];
                   kept[k] = sources == nullptr ? from : sources[from];
                 });
  return part;
}

template <class T, class Offset>
struct add_hub_sum {
  product<T> p;
  const Offset* rows;
  const T* sums;
  __device__ void operator()(std::int64_t i) const { p.add(rows[i], sums[i]); }
};

template <class T, class Offset>
class hub_rows_engine final : public spmv_engine<cuda_exec, T> {
  using engine_pointer = std::unique_ptr<spmv_engine<cuda_exec, T>>;

 public:
  hub_rows_engine(const cuda_exec& exec, vector<Offset, cuda_space> rows, engine_pointer of_hubs,
                  engine_pointer of_others)
      : rows_(std::move(rows)),
        hubs_(std::move(of_hubs)),
        others_(std::move(of_others)),
        sums_(exec, without_initializing, "spmv_plan sums", rows_.size()) {}

  bool multiply(const cuda_exec& exec, const product<T>& all,
                const dot_request<T>& /*dot*/) override {
    others_->multiply(exec, all, {});
    for (std::int64_t j = 0; j < all.z.cols; ++j) {
      const product<T> p = all.columns(j);
      hubs_->multiply(
          exec, product<T>::plain(p.x, {sums_.data(), sums_.size(), 1, 1, 0}, p.conjugated), {});
      for_each(exec, "spmv", sums_.size(), add_hub_sum<T, Offset>{p, rows_.data(), sums_.data()});
    }
    return false;
  }

  bool has_workspace() const override { return true; }
  void update_values(const cuda_exec& exec) override {
    others_->update_values(exec);
    hubs_->update_values(exec);
  }
  std::size_t bytes() const override {
    return others_->bytes() + hubs_->bytes() + bytes_of(rows_, sums_);
  }
  layout_summary summary() const override {
    layout_summary all = others_->summary();
    all.add(concat("long rows apart (", rows_.size(), ")"));
    all.bytes_read += hubs_->summary().bytes_read;
    return all;
  }

 private:
  vector<Offset, cuda_space> rows_;
  engine_pointer hubs_, others_;
  vector<T, cuda_space> sums_;
};

}  // namespace kernels::impl::spmv
