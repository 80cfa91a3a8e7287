// Vᴴ·w and w −= V·h for GMRES, on the tall-skinny kernels.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <kernels/dense/matrix.hpp>

#include "core/memory/workspace.hpp"
#include "core/parallel/launch.hpp"
#include "dense/vector/many_dots.hpp"
#include "solve/krylov/gmres.hpp"

namespace kernels::impl::krylov {

template <class Exec, class T>
class basis_products;

template <class T>
class basis_products<host_exec, T> {
 public:
  basis_products(const host_exec& /*exec*/, std::int64_t rows, int /*room*/) : rows_(rows) {}

  void project(const host_exec& exec, krylov_basis<T> basis, const T* w, T* h) const {
    for_each_panel(basis, [&](int first, matrix_view<const T, host_space> panel) {
      gemv(exec, mode::adjoint, T{1}, panel, vector_view<const T, host_space>(w, rows_), T{},
           vector_view<T, host_space>(h + first, panel.extent(1)));
    });
  }
  void subtract(const host_exec& exec, krylov_basis<T> basis, const T* h, T* w) const {
    for_each_panel(basis, [&](int first, matrix_view<const T, host_space> panel) {
      gemv(exec, T{-1}, panel, vector_view<const T, host_space>(h + first, panel.extent(1)), T{1},
           vector_view<T, host_space>(w, rows_));
    });
  }
  static std::size_t bytes() { return 0; }

 private:
  /// A wider product would go to BLAS, which repeats only at a fixed thread count.
  template <class Visit>
  void for_each_panel(krylov_basis<T> basis, const Visit& visit) const {
    for (int first = 0; first < *basis.width; first += dense::most_tall_columns) {
      visit(first,
            matrix_view<const T, host_space>::strided(
                &basis(0, first), {rows_, std::min(dense::most_tall_columns, *basis.width - first)},
                {1, basis.stride}));
    }
  }

  std::int64_t rows_;
};

#ifdef __CUDACC__
namespace cuda_tuning {
inline constexpr int projected_together = 4;
inline constexpr std::int64_t most_projecting_blocks = 1024;
}  // namespace cuda_tuning

template <class T>
using projections = dense::dots<T, cuda_tuning::projected_together>;

/// The dense Vᵀx, but for a width that only the device knows. Neighbouring blocks share their w.
template <class T>
__global__ void __launch_bounds__(impl::cuda_tuning::block_threads)
    project_kernel(krylov_basis<T> basis, std::int64_t rows, const T* w, T* h,
                   typename projections<T>::sums* partial, unsigned* blocks_done) {
  using sums = typename projections<T>::sums;
  constexpr int together = cuda_tuning::projected_together;
  const int first = static_cast<int>(blockIdx.x) * together, width = *basis.width;
  if (first >= width) return;
  typename projections<T>::term term{{{}, true}, {w, 1}, false};
  for (int k = 0; k < together; ++k)
    term.xs.vectors[k] = {&basis(0, smaller(first + k, width - 1)), 1};
  sums mine{};
#pragma unroll 4
  for (std::int64_t i = std::int64_t{blockIdx.y} * impl::cuda_tuning::block_threads + threadIdx.x;
       i < rows; i += std::int64_t{gridDim.y} * impl::cuda_tuning::block_threads) {
    mine = mine + term(i);
  }
  sum_in_group(mine,
               block_group<sums>{blockIdx.y, gridDim.y, partial + blockIdx.x * gridDim.y,
                                 blocks_done + blockIdx.x},
               [&](const sums& total) {
                 for (int k = 0; k < together; ++k) {
                   if (first + k < width) h[first + k] = total.values[k];
                 }
               });
}

template <class T>
class basis_products<cuda_exec, T> {
 public:
  basis_products(const cuda_exec& exec, std::int64_t rows, int room)
      : rows_(rows),
        shape_{.blocks = divide_up(room, cuda_tuning::projected_together),
               .block_rows = blocks_for_sum(rows, cuda_tuning::most_projecting_blocks)},
        partial_(exec, without_initializing, "partial sums", shape_.blocks * shape_.block_rows),
        counters_(exec, "block counters", shape_.blocks) {}

  void project(const cuda_exec& exec, krylov_basis<T> basis, const T* w, T* h) {
    launch(exec, "gmres project", project_kernel<T>, shape_, basis, rows_, w, h, partial_.data(),
           counters_.data());
  }
  void subtract(const cuda_exec& exec, krylov_basis<T> basis, const T* h, T* w) const {
    for_each(exec, "gmres subtract", rows_, subtract_combination<T>{basis, h, w});
  }
  std::size_t bytes() const { return bytes_of(partial_, counters_); }

 private:
  std::int64_t rows_;
  launch_shape shape_;
  vector<typename projections<T>::sums, cuda_space> partial_;
  vector<unsigned, cuda_space> counters_;
};
#endif

}  // namespace kernels::impl::krylov
