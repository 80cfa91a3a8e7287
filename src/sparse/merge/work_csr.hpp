// Sparse matrices in workspace, as the kernels of their space accept them.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "sparse/merge/merged_values.hpp"
#include "sparse/merge/arranged.hpp"

namespace kernels::impl {

template <class Space, class T, class Index, class Offset>
csr_view<T, Space, Index, Offset> view_on(const raw_pattern<Index, Offset>& a, T* values) {
  return {a.rows, a.cols, a.nnz, a.offsets, a.columns, values};
}

/// A merged pattern, and values for it that can be summed from its items again.
template <class T, class Space, class Index, class Offset>
class merged_work_csr {
  using exec_type = typename Space::exec;

 public:
  merged_work_csr(const exec_type& exec, const char* label,
                  merged_pattern<workspace_of<Space>, Index, Offset> pattern)
      : pattern_(std::move(pattern)),
        merger_(exec, label, std::move(pattern_.map)),
        values_(exec, label, pattern_.columns.size()) {}

  void update_values(const exec_type& exec, const item_values<native_t<T, Space>>& items) {
    merger_.run(exec, items, values_.view());
  }
  csr_view<const T, Space, Index, Offset> view() {
    return view_on<Space>(pattern_.raw(), values_.view().data());
  }
  std::size_t bytes() const {
    return merger_.bytes() + bytes_of(pattern_.offsets, pattern_.columns, values_);
  }

 private:
  merged_pattern<workspace_of<Space>, Index, Offset> pattern_;
  value_merger<T, Space, Offset> merger_;
  work_vector<T, Space> values_;
};

/// A valid CSR or BSR matrix in sorted and merged CSR rows, which follow its values. It copies only
/// what it must.
template <class T, class Space, class Index, class Offset>
class following_csr {
  using exec_type = typename Space::exec;
  using scalar = native_t<T, Space>;
  using merger = pattern_merger<Space, Index, Offset>;

 public:
  following_csr(const exec_type& exec, const char* label, bsr_view<const T, Space, Index, Offset> a)
      : rows_(exec, expanded(exec, label, native(a)), native(a).values) {
    if (merger::is_sorted_and_merged(exec, label, rows_.raw())) return;
    merged_.emplace(exec, label, merger::oriented(exec, label, rows_.raw(), false));
    merged_->update_values(exec, {{rows_.raw().values, 1}});
  }

  void update_values(const exec_type& exec) {
    rows_.update_values(exec);
    if (merged_) merged_->update_values(exec, {{rows_.raw().values, 1}});
  }
  csr_view<const T, Space, Index, Offset> view() {
    if (merged_) return merged_->view();
    return view_on<Space>(rows_.raw(), reinterpret_cast<const T*>(rows_.raw().values));
  }
  std::size_t bytes() const { return rows_.bytes() + (merged_ ? merged_->bytes() : 0); }

 private:
  arranged_csr<exec_type, scalar, scalar, Index, Offset> rows_;
  std::optional<merged_work_csr<T, Space, Index, Offset>> merged_;
};

}  // namespace kernels::impl
