#pragma once

#include <kernels/sparse/bsr.hpp>
#include <kernels/sparse/validate.hpp>

#include "core/parallel/select.hpp"
#include "sparse/format/csr.hpp"
#include "sparse/format/index_lists.hpp"
#include "sparse/format/survey.hpp"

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
  const impl::first_index falling = impl::find_first(
      exec, operation, a.rows(),
      [=] KERNELS_ON_BACKEND(std::int64_t row) { return offsets[row + 1] < offsets[row]; });
  if (falling.found()) {
    impl::fail(operation, unit, "row ", falling.index, " starts at offset ", offset(falling.index),
               " but ends at ", offset(falling.index + 1), "; row offsets may not fall");
  }
  if (offset(a.rows()) != a.nnz()) {
    impl::fail(operation, unit, "row_offsets[", a.rows(), "] is ", offset(a.rows()),
               ", but there are ", a.nnz(), " entries");
  }
  const std::int64_t cols = a.cols();
  const impl::first_index entry = impl::find_first(
      exec, operation, a.nnz(),
      [=] KERNELS_ON_BACKEND(std::int64_t k) { return !impl::is_column(columns[k], cols); });
  if (entry.found()) {
    const impl::first_index row = impl::find_first(
        exec, operation, a.rows(),
        [=] KERNELS_ON_BACKEND(std::int64_t i) { return offsets[i + 1] > entry.index; });
    impl::fail(operation, unit, "entry ", entry.index, ", in row ", row.index, ", has column ",
               impl::fetch<Space>(exec, operation, columns + entry.index), ", outside 0 to ",
               cols - 1);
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
