#pragma once

#include <kernels/sparse/bsr.hpp>
#include <kernels/sparse/validate.hpp>

#include "core/memory/workspace.hpp"
#include "core/parallel/launch.hpp"
#include "sparse/format/csr.hpp"
#include "sparse/format/index_lists.hpp"
#include "sparse/format/survey.hpp"

namespace kernels::impl {

template <class Offset>
struct falling_offset {
  const Offset* offsets;
  KERNELS_HOST_DEVICE first_index operator()(std::int64_t row) const {
    return first_index::when(offsets[row + 1] < offsets[row], row);
  }
};

template <class Index>
struct stray_column {
  const Index* columns;
  std::int64_t cols;
  KERNELS_HOST_DEVICE first_index operator()(std::int64_t k) const {
    return first_index::when(columns[k] < 0 || columns[k] >= cols, k);
  }
};

template <class Offset>
struct row_holding {
  const Offset* offsets;
  std::int64_t entry;
  KERNELS_HOST_DEVICE first_index operator()(std::int64_t row) const {
    return first_index::when(offsets[row + 1] > entry, row);
  }
};

}  // namespace kernels::impl

namespace kernels::detail {

template <class Space, class Index, class Offset>
bool pattern_checks<Space, Index, Offset>::validate(const typename Space::exec& exec,
                                                    const char* operation,
                                                    csr_pattern<Space, Index, Offset> a,
                                                    int block_size, layout order) {
  check_bsr_sizes(operation, a.rows(), a.cols(), a.nnz(), block_size, order, sizeof(Index),
                  sizeof(Offset));
  impl::check_pattern(operation, a);
  const Offset* offsets = a.row_offsets().data();
  const Index* columns = a.column_indices().data();
  if (offsets == nullptr) return true;
  if (const auto found = impl::survey(exec, operation, impl::native_pattern(a));
      found.is_faulty == 0 && a.rows() > 0) {
    return found.falls == 0;
  }

  // The rest names the first offender.
  const auto offset = [&](std::int64_t row) {
    return impl::fetch<Space>(exec, operation, offsets + row);
  };

  const char* const unit = block_size > 1 ? "counting in blocks, " : "";

  if (offset(0) != 0) {
    impl::fail(operation, "row_offsets[0] is ", offset(0), ", but must be 0: indices count from 0");
  }
  if (const auto row =
          impl::reduce(exec, operation, a.rows(), impl::falling_offset<Offset>{offsets});
      row.found()) {
    impl::fail(operation, unit, "row ", row.index, " starts at offset ", offset(row.index),
               " but ends at ", offset(row.index + 1), "; row offsets may not fall");
  }
  if (offset(a.rows()) != a.nnz()) {
    impl::fail(operation, unit, "row_offsets[", a.rows(), "] is ", offset(a.rows()),
               ", but there are ", a.nnz(), " entries");
  }
  if (const auto entry =
          impl::reduce(exec, operation, a.nnz(), impl::stray_column<Index>{columns, a.cols()});
      entry.found()) {
    const auto row =
        impl::reduce(exec, operation, a.rows(), impl::row_holding<Offset>{offsets, entry.index});
    impl::fail(operation, unit, "entry ", entry.index, ", in row ", row.index, ", has column ",
               impl::fetch<Space>(exec, operation, columns + entry.index), ", outside 0 to ",
               a.cols() - 1);
  }
  return true;  // there are no rows
}

template <class Space, class Index, class Offset>
void pattern_checks<Space, Index, Offset>::validate_triplets(
    const typename Space::exec& exec, std::int64_t rows, std::int64_t cols,
    vector_view<const Index, Space> row_indices, vector_view<const Index, Space> column_indices) {
  impl::check_triplets<Offset>(exec, "validate", rows, cols, row_indices, column_indices,
                               impl::negative_indices::refused);
}

}  // namespace kernels::detail
