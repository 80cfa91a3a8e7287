// A matrix in patches: owns the values, and chooses the launches for a product.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "sparse/spmv/engine.hpp"
#include "sparse/spmv/patches/multiply_cuda.cuh"
#include "sparse/spmv/patches/pattern_cuda.cuh"
#include "sparse/spmv/slices/slices_cuda.cuh"

namespace kernels::impl::spmv {

/// The products, which are the same code for all index types.
template <class Stored, class T>
class patch_products : public spmv_engine<cuda_exec, T> {
 public:
  bool multiply(const cuda_exec& exec, const product<T>& p, const dot_request<T>& dot) final {
    patch_layout a = layout();
    if (p.is_in_order && pattern_.has_order) {
      a.order = nullptr;
      a.halos += pattern_.totals.halo_columns;
    }
    const bool stores_later = a.order != nullptr && sums_.size() > 0;
    with_run(a.run, [&](auto run) {
      constexpr int planes = run() == 1 ? 1 : 2;
      const bool takes_several = room<planes>() > 0 && (!stores_later || p.z.col_stride == 1);
      const std::int64_t at_once = takes_several ? vectors_at_once : 1;
      for (std::int64_t done = 0; done < p.z.cols; done += at_once) {
        const product<T> part = p.columns(done, std::min(at_once, p.z.cols - done));
        if (part.z.cols > 1) {
          launch_pass<run(), planes>(exec, a, part, {}, nullptr);
          continue;
        }
        launch_pass<run(), 0>(exec, a, part, dot.w, stores_later ? sums_.data() : nullptr);
        for_each(exec, "spmv", stores_later ? sums_.size() : 0,
                 store_ordered_sum<T>{part, {pattern_.places.data(), a.node_rows}, sums_.data()});
      }
    });
    if (dot.result == nullptr || stores_later) return false;
    dots_.run(exec, "spmv dot", a.patches, add_dot_term<T>{dot_terms_.data(), dot.result});
    return true;
  }

  bool has_workspace() const final { return sums_.size() > 0; }
  node_order order() const final {
    return pattern_.has_order ? node_order{layout().order, layout().node_rows} : node_order{};
  }

  layout_summary summary() const final {
    const patch_layout& a = layout();
    const std::int64_t tenths =
        10 * pattern_.totals.columns * a.run / (pattern_.order.size() * a.node_rows);
    layout_summary summary{
        concat(a.patches, " patches that gather ", tenths / 10, ".", tenths % 10, " columns a row"),
        pattern_.rows.groups * (a.run * std::int64_t{sizeof(Stored)} + 2) +
            4 * pattern_.totals.halo_columns + 2 * pattern_.streams() +
            static_cast<std::int64_t>(bytes_of(pattern_.headers, pattern_.order, pattern_.places))};
    if (a.run > 1) summary.add(concat("dense blocks of ", a.run));
    if (sums_.size() > 0) summary.add("rows stored in a second pass");
    summary.add_precision<Stored, T>();
    return summary;
  }

 protected:
  patch_products(const cuda_exec& exec, patched_pattern pattern)
      : pattern_(std::move(pattern)),
        dots_(exec, layout().patches),
        dot_terms_(exec, without_initializing, "spmv_plan sums", layout().patches),
        sums_(exec, without_initializing, "spmv_plan sums",
              pattern_.places.size() * layout().node_rows),
        shared_bytes_(most_shared_bytes(exec)) {
    pattern_.layout.values =
        make_room(exec, values_, "spmv_plan values", pattern_.codes.size() * layout().run);
  }

  const patched_pattern& pattern() const { return pattern_; }
  const patch_layout& layout() const { return pattern_.layout; }
  std::size_t packed_bytes() const {
    return pattern_.bytes() + dots_.workspace_bytes() + bytes_of(values_, dot_terms_, sums_);
  }

 private:
  template <int Planes>
  static constexpr std::size_t element_bytes = sizeof(typename shared_vectors<T, Planes>::element);
  template <int Planes>
  int room() const {
    return pattern_.room(element_bytes<Planes>, shared_bytes_);
  }

  template <int Run, int Planes>
  void launch_pass(const cuda_exec& exec, const patch_layout& a, const product<T>& p,
                   strided<const T> w, T* sums_out) {
    const std::int64_t patch_blocks = divide_up(p.z.cols, shared_vectors<T, Planes>::width);
    const std::int64_t together = p.x.col_stride == 1 ? patch_blocks : 1;
    const patch_pass<T> pass{room<Planes>(),
                             static_cast<unsigned>(together),
                             row_major_vectors<T>::suits(p.x),
                             w,
                             dot_terms_.data(),
                             sums_out};
    const launch_shape shape{a.patches * together, patch_threads,
                             patch_shared_bytes(element_bytes<Planes>, pass.room),
                             patch_blocks / together};
    launch_roomy(exec, "spmv", multiply_patches_kernel<Stored, Run, T, Planes>, shape, a, pass, p);
  }

  patched_pattern pattern_;
  basic_reducer<cuda_exec> dots_;
  vector<T, cuda_space> dot_terms_, sums_;
  vector<Stored, cuda_space> values_;
  std::size_t shared_bytes_;
};

template <class Stored, class T, class Index, class Offset>
class patches_engine final : public patch_products<Stored, T> {
 public:
  patches_engine(const cuda_exec& exec, derived_pattern<cuda_exec, Index, Offset> original,
                 patched_pattern pattern, const T* values)
      : patch_products<Stored, T>(exec, std::move(pattern)),
        original_(std::move(original)),
        values_{values, original_.sources()} {
    original_.columns = {};
    update_values(exec);
  }

  void update_values(const cuda_exec& exec) override {
    const patch_layout& a = this->layout();
    const launch_shape shape{a.patches, patch_threads,
                             sizeof(Offset) * (this->pattern().totals.most_rows + 1)};
    with_run(a.run, [&](auto run) {
      launch(exec, "update_values", pack_patch_values_kernel<Stored, run(), T, Offset>, shape,
             original_.raw.offsets, values_, a, this->pattern().skipped());
    });
  }
  std::size_t bytes() const override { return this->packed_bytes() + original_.bytes(); }

 private:
  derived_pattern<cuda_exec, Index, Offset> original_;  ///< without its columns
  gathered_values<T, Offset> values_;
};

}  // namespace kernels::impl::spmv
