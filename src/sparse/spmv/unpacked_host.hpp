// A host plan's copy of the rows that no packed layout holds, so that it reads none of the caller's
// values, and holds no value twice.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/memory/workspace.hpp"
#include "sparse/spmv/tasks_host.hpp"

namespace kernels::impl::spmv {

template <class T, class Index, class Offset>
class unpacked_rows {
 public:
  /// The rows of the slices that `is_packed` names are left empty.
  template <class IsPacked>
  unpacked_rows(const host_exec& exec, const raw_csr<T, Index, Offset>& a,
                std::int64_t packed_entries, const IsPacked& is_packed)
      : values_(exec, without_initializing, "spmv_plan values", a.nnz - packed_entries),
        raw_{a, values_.data()} {
    if (packed_entries > 0) {
      raw_.nnz = values_.size();
      raw_.offsets = make_room(exec, offsets_, "spmv_plan rows", a.rows + 1);
      raw_.columns = make_room(exec, columns_, "spmv_plan columns", raw_.nnz);
      offsets_[0] = 0;
      for (std::int64_t row = 0; row < a.rows; ++row)
        offsets_[row + 1] =
            offsets_[row] + (is_packed(row / host_slice_rows) ? 0 : row_length(a, row));
      copy_entries(exec, a, a.columns, columns_.data());
    }
    update_values(exec, a);
  }

  void update_values(const host_exec& exec, const raw_csr<T, Index, Offset>& a) {
    copy_entries(exec, a, a.values, values_.data());
  }
  const raw_csr<T, Index, Offset>& raw() const { return raw_; }
  std::size_t bytes() const { return bytes_of(values_, offsets_, columns_); }

 private:
  template <class Element>
  void copy_entries(const host_exec& exec, const raw_pattern<Index, Offset>& a, const Element* from,
                    Element* to) const {
    host_tasks(a.offsets, a.rows, false).run(exec, "update_values", [&](const host_task& task) {
      for (auto row = task.first_row; row < task.end_row; row += host_slice_rows) {
        const Offset first = raw_.offsets[row];
        const Offset end = raw_.offsets[std::min(row + host_slice_rows, task.end_row)];
        std::copy_n(from + a.offsets[row], end - first, to + first);
      }
    });
  }

  vector<T, host_space> values_;
  vector<Offset, host_space> offsets_;
  vector<Index, host_space> columns_;
  raw_csr<T, Index, Offset> raw_;
};

}  // namespace kernels::impl::spmv
