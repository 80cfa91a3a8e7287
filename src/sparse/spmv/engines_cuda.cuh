// Device SpMV: tiles on CSR arrays, and patches or slices for a plan that may keep a copy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "sparse/spmv/blocks_cuda.cuh"
#include "sparse/spmv/engine.hpp"
#include "sparse/spmv/merge_path_cuda.cuh"
#include "sparse/spmv/patches/hub_rows_cuda.cuh"
#include "sparse/spmv/patches/patches_cuda.cuh"
#include "sparse/spmv/slices/slices_cuda.cuh"

namespace kernels::impl::spmv {

template <class T, class Index, class Offset>
void multiply_direct(const cuda_exec& exec, const raw_csr<T, Index, Offset>& a,
                     const product<T>& p) {
  const auto count = static_cast<std::size_t>(count_tile_links(a));
  const scratch_lease scratch(exec, count * sizeof(tile_link<T>));
  auto* links = count == 0 ? nullptr : reinterpret_cast<tile_link<T>*>(scratch.data());
  find_tiles(exec, a, links);
  multiply_tiles(exec, a, p, links, deferred_fault(exec, "spmv", refuse_indices).reporter());
}

template <class T, class Index, class Offset>
void multiply_direct(const cuda_exec& exec, const raw_bsr<T, Index, Offset>& a,
                     const product<T>& p) {
  multiply_blocks(exec, a, p, deferred_fault(exec, "spmv", refuse_indices).reporter());
}

template <class T, class Index, class Offset>
class tiles_engine final : public spmv_engine<cuda_exec, T> {
 public:
  tiles_engine(const cuda_exec& exec, derived_pattern<cuda_exec, Index, Offset> pattern,
               const T* values, value_storage storage)
      : a_(exec, "spmv_plan values", std::move(pattern), values, storage) {
    a_.update_values(exec);
    find_tiles(exec, a_.raw(),
               make_room(exec, links_, "spmv_plan tiles", count_tile_links(a_.raw())));
  }

  bool multiply(const cuda_exec& exec, const product<T>& p,
                const dot_request<T>& /*dot*/) override {
    multiply_tiles(exec, a_.raw(), p, links_.data());
    return false;
  }
  bool has_workspace() const override { return links_.size() > 0; }
  void update_values(const cuda_exec& exec) override { a_.update_values(exec); }
  std::size_t bytes() const override { return a_.bytes() + bytes_of(links_); }
  layout_summary summary() const override {
    return {"CSR tiles", csr_bytes<T, Index, Offset>(a_.raw().rows, a_.raw().nnz)};
  }

 private:
  derived_csr<T, cuda_space, Index, Offset> a_;
  vector<tile_link<T>, cuda_space> links_;
};

template <class T, class Index, class Offset>
std::unique_ptr<spmv_engine<cuda_exec, T>> make_csr_engine(
    const cuda_exec& exec, derived_pattern<cuda_exec, Index, Offset> pattern, const T* values) {
  return std::make_unique<tiles_engine<T, Index, Offset>>(exec, std::move(pattern), values,
                                                          value_storage::in_place);
}

template <class Stored, class T, class Index, class Offset>
std::unique_ptr<spmv_engine<cuda_exec, T>> make_patches_engine(
    const cuda_exec& exec, derived_pattern<cuda_exec, Index, Offset> pattern,
    patched_pattern patched, const T* values) {
  const auto of_patches = [&] {
    return std::make_unique<patches_engine<Stored, T, Index, Offset>>(exec, std::move(pattern),
                                                                      std::move(patched), values);
  };
  if (patched.rows.hubs == 0) return of_patches();
  auto hubs = list_hubs(exec, pattern.raw);
  auto of_hubs = std::make_unique<slices_engine<Stored, T, Index, Offset>>(
      exec, pattern_of_rows(exec, pattern, hubs), values);
  return std::make_unique<hub_rows_engine<T, Offset>>(exec, std::move(hubs), std::move(of_hubs),
                                                      of_patches());
}

template <class Stored, class T, class Index, class Offset>
std::unique_ptr<spmv_engine<cuda_exec, T>> make_packed_engine(
    const cuda_exec& exec, derived_pattern<cuda_exec, Index, Offset> pattern, const T* values,
    value_storage storage) {
  if (std::max(pattern.raw.rows, pattern.raw.cols) >
      INT32_MAX) {  // the packed layouts count them in 32 bits
    return std::make_unique<tiles_engine<T, Index, Offset>>(exec, std::move(pattern), values,
                                                            storage);
  }
  // A preconditioner's own plans serve too few products to repay the search for patches.
  if (storage != value_storage::in_place) {
    if (auto patched = cut_into_patches(exec, pattern.raw, sizeof(Stored), sizeof(T)))
      return make_patches_engine<Stored>(exec, std::move(pattern), std::move(*patched), values);
  }
  return std::make_unique<slices_engine<Stored, T, Index, Offset>>(exec, std::move(pattern),
                                                                   values);
}

}  // namespace kernels::impl::spmv
