// The entries of <kernels/sparse/convert.hpp>.
#pragma once

#include <cstdint>
#include <utility>

#include <kernels/dense/vector.hpp>
#include <kernels/sparse/convert.hpp>

#include "sparse/edit/assemble.hpp"
#include "sparse/merge/blocks.hpp"
#include "sparse/merge/derived_csr.hpp"

namespace kernels::impl::edit {

// Every conversion from these formats passes through `to_csr`.
inline constexpr const char* from_csc = "converting from CSC, in its transpose";
inline constexpr const char* from_coo = "converting from COO";
inline constexpr const char* from_bsr = "converting from BSR";

struct untyped_integers {
  void* data;
  bool are_wide;
  KERNELS_HOST_DEVICE std::int64_t operator[](std::int64_t i) const {
    return are_wide ? static_cast<const std::int64_t*>(data)[i]
                    : static_cast<const std::int32_t*>(data)[i];
  }
  KERNELS_HOST_DEVICE void store(std::int64_t i, std::int64_t value) const {
    if (are_wide) {
      static_cast<std::int64_t*>(data)[i] = value;
    } else {
      static_cast<std::int32_t*>(data)[i] = static_cast<std::int32_t>(value);
    }
  }
};

}  // namespace kernels::impl::edit

namespace kernels::detail {

template <class Space>
void index_kernels<Space>::convert(const typename Space::exec& exec, const char* name,
                                   untyped_view from, untyped_view to) {
  const char* const operation = "convert_indices";
  impl::check_view(operation, name, from, impl::access::read, from.element_bytes);
  const impl::edit::untyped_integers source{from.data, from.element_bytes == 8};
  const impl::edit::untyped_integers target{to.data, to.element_bytes == 8};
  const impl::first_index stray =
      impl::find_first(exec, operation, from.extents[0], [=] KERNELS_ON_BACKEND(std::int64_t i) {
        target.store(i, source[i]);
        return target[i] != source[i];
      });
  if (stray.found()) {
    impl::fail(operation, name, "[", stray.index, "] is ",
               impl::fetch<Space>(exec, operation,
                                  static_cast<const std::int64_t*>(from.data) + stray.index),
               ", which is outside the matrix");
  }
}

template <class Space>
void index_kernels<Space>::count_from_zero(const typename Space::exec& exec, untyped_view from,
                                           void* to) {
  const char* const operation = "to_zero_based";
  impl::check_view(operation, "indices", from, impl::access::read, from.element_bytes);
  const impl::edit::untyped_integers source{from.data, from.element_bytes == 8};
  const impl::edit::untyped_integers target{to, from.element_bytes == 8};
  const std::int64_t stride = from.strides[0];
  impl::for_each(exec, operation, from.extents[0], [=] KERNELS_ON_BACKEND(std::int64_t i) {
    target.store(i, impl::larger<std::int64_t>(source[i * stride], 0) - 1);
  });
}

template <class T, class Space, class Index, class Offset>
auto conversion_kernels<T, Space, Index, Offset>::to_csr(const exec_type& exec, input a) -> output {
  impl::validate_matrix("to_csr", exec, a);
  return impl::oriented_copy(exec, "to_csr", a, false);
}

template <class T, class Space, class Index, class Offset>
auto conversion_kernels<T, Space, Index, Offset>::to_csr(const exec_type& exec,
                                                         csc_view<const T, Space, Index, Offset> a)
    -> output {
  impl::validate_matrix(impl::edit::from_csc, exec, a.transposed());
  return impl::oriented_copy(exec, "to_csr", a.transposed(), true);
}

template <class T, class Space, class Index, class Offset>
auto conversion_kernels<T, Space, Index, Offset>::to_csr(const exec_type& exec,
                                                         coo_view<const T, Space, Index, Offset> a)
    -> output {
  impl::check_operand(impl::edit::from_coo, "A's value array", a.values());
  return impl::merged_matrix<T, Space>(
      exec, "to_csr",
      impl::edit::merge_triplets<Offset>(exec, impl::edit::from_coo, a.rows(), a.cols(),
                                         a.row_indices(), a.column_indices(),
                                         impl::negative_indices::refused),
      {impl::native(a.values())});
}

template <class T, class Space, class Index, class Offset>
auto conversion_kernels<T, Space, Index, Offset>::to_csr(const exec_type& exec,
                                                         bsr_view<const T, Space, Index, Offset> a)
    -> output {
  impl::check_matrix(impl::edit::from_bsr, a);
  impl::validate_pattern(impl::edit::from_bsr, exec, a);
  auto scalars = impl::expanded(exec, "to_csr", impl::native(a));
  auto merged =
      impl::pattern_merger<Space, Index, Offset>::oriented(exec, "to_csr", scalars.raw, false);
  impl::follow_sources(exec, "to_csr", scalars, merged.map.sources.data(), a.nnz());
  scalars = {};  // before the values take their room
  return impl::merged_matrix<T, Space>(exec, "to_csr", std::move(merged),
                                       {impl::native(a.values())});
}

template <class T, class Space, class Index, class Offset>
csr_matrix<T, Space, Index, Offset> conversion_kernels<T, Space, Index, Offset>::to_csr(
    const exec_type& exec, matrix_view<const T, Space> a) {
  using scalar = impl::native_t<T, Space>;
  impl::check_operand("to_csr", "A", a);
  const auto dense = impl::native(a);
  check_csr_sizes("to_csr", dense.rows, dense.cols, 0, sizeof(Index), sizeof(Offset));
  const auto entries =
      impl::summed<std::int64_t>(exec, "to_csr", a.size(), [=] KERNELS_ON_BACKEND(std::int64_t k) {
        return dense(k / dense.cols, k % dense.cols) != scalar{};
      });
  check_csr_sizes("to_csr", dense.rows, dense.cols, entries.total, sizeof(Index), sizeof(Offset));
  output result(exec, "to_csr", dense.rows, dense.cols, entries.total);
  const std::int64_t* const before = entries.before.data();
  Offset* const offsets = result.row_offsets().data();
  Index* const columns = result.column_indices().data();
  scalar* const values = impl::native(result.values()).data;
  impl::for_each(exec, "to_csr", a.size(), [=] KERNELS_ON_BACKEND(std::int64_t k) {
    const std::int64_t row = k / dense.cols, column = k % dense.cols;
    if (column + 1 == dense.cols) offsets[row + 1] = static_cast<Offset>(before[k + 1]);
    if (before[k + 1] == before[k]) return;
    columns[before[k]] = static_cast<Index>(column);
    values[before[k]] = dense(row, column);
  });
  exec.fence("to_csr");
  return result;
}

template <class T, class Space, class Index, class Offset>
auto conversion_kernels<T, Space, Index, Offset>::transpose_for_csc(const exec_type& exec, input a)
    -> output {
  impl::validate_matrix("to_csc", exec, a);
  return impl::oriented_copy(exec, "to_csc", a, true);
}

template <class T, class Space, class Index, class Offset>
coo_matrix<T, Space, Index, Offset> conversion_kernels<T, Space, Index, Offset>::to_coo(
    const exec_type& exec, input a) {
  const auto sorted = impl::sorted_csr(exec, "to_coo", a);
  auto rows =
      impl::pattern_merger<Space, Index, Offset>::row_of_each_entry(exec, "to_coo", sorted.raw());
  coo_matrix<T, Space, Index, Offset> result(a.rows(), a.cols(),
                                             copy_to<Space>(exec, std::move(rows)),
                                             copy_to<Space>(exec, sorted.view().column_indices()),
                                             copy_to<Space>(exec, sorted.view().values()));
  exec.fence("to_coo");
  return result;
}

template <class T, class Space, class Index, class Offset>
bsr_matrix<T, Space, Index, Offset> conversion_kernels<T, Space, Index, Offset>::to_bsr(
    const exec_type& exec, input a, int block_size, layout order) {
  check_bsr_sizes("to_bsr", 0, 0, 0, block_size, order, sizeof(Index), sizeof(Offset));
  if (a.rows() % block_size != 0 || a.cols() % block_size != 0) {
    impl::fail("to_bsr", "A is ", a.rows(), " x ", a.cols(), ", which blocks of size ", block_size,
               " do not divide");
  }
  const auto sorted = impl::sorted_csr(exec, "to_bsr", a);
  const auto scalars = sorted.raw();
  auto merged = impl::touched_blocks<Space, Index, Offset>(exec, scalars, block_size);
  merged.map = {};
  check_bsr_sizes("to_bsr", merged.raw.rows, merged.raw.cols, merged.columns.size(), block_size,
                  order, sizeof(Index), sizeof(Offset));
  vector<T, Space> padded(exec, "to_bsr", merged.columns.size() * block_size * block_size);
  const impl::block_pattern<Index, Offset> blocks{merged.raw, block_size,
                                                  order == layout::row_major};
  auto* const values = impl::native(padded.view()).data;
  impl::for_each_entry(exec, "to_bsr", impl::rows_of(scalars),
                       [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
                         const Index column = scalars.columns[k];
                         const std::int64_t block =
                             impl::entry_from(blocks.blocks, row / block_size, column / block_size);
                         values[blocks.position(block, static_cast<int>(row % block_size),
                                                static_cast<int>(column % block_size))] =
                             scalars.values[k];
                       });
  bsr_matrix<T, Space, Index, Offset> result(
      merged.raw.rows, merged.raw.cols, copy_to<Space>(exec, std::move(merged.offsets)),
      copy_to<Space>(exec, std::move(merged.columns)), std::move(padded), block_size, order);
  exec.fence("to_bsr");
  return result;
}

template <class T, class Space, class Index, class Offset>
void conversion_kernels<T, Space, Index, Offset>::to_dense(const exec_type& exec, input a,
                                                           matrix_view<T, Space> dense) {
  impl::check_beside_matrix("to_dense", a, "the dense matrix", dense, a.rows(), a.cols());
  const auto sorted = impl::sorted_csr(exec, "to_dense", a);
  const auto sparse = sorted.raw();
  const auto target = impl::native(dense);
  fill(exec, dense, T{});
  impl::for_each_entry(exec, "to_dense", impl::rows_of(sparse),
                       [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
                         target(row, sparse.columns[k]) = sparse.values[k];
                       });
  exec.fence("to_dense");
}

template <class T, class Space, class Index, class Offset>
int conversion_kernels<T, Space, Index, Offset>::detect_block_size(const exec_type& exec, input a) {
  const auto sorted = impl::sorted_csr(exec, "detect_block_size", a);
  return impl::largest_full_block<exec_type, Index, Offset>(exec, sorted.raw());
}

template <class T, class Space, class Index, class Offset>
csr_matrix<T, Space, Index, Offset> conversion_kernels<T, Space, Index, Offset>::from_counts(
    const exec_type& exec, csr_view<const Offset, Space, Index, Offset> a) {
  const char* const operation = "coarse_graph";
  output result(a.rows(), a.cols(), copy_to<Space>(exec, a.row_offsets()),
                copy_to<Space>(exec, a.column_indices()),
                vector<T, Space>(exec, without_initializing, operation, a.nnz()));
  const Offset* const counts = a.values().data();
  auto* const values = impl::native(result.values()).data;
  impl::for_each(exec, operation, a.nnz(), [=] KERNELS_ON_BACKEND(std::int64_t k) {
    values[k] = static_cast<real_t<T>>(counts[k]);
  });
  exec.fence(operation);
  return result;
}

}  // namespace kernels::detail
