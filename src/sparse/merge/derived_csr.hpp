// A CSR matrix on a derived pattern, whose values follow those of the original.
#pragma once

#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

#include "sparse/merge/derive.hpp"
#include "sparse/merge/merged_values.hpp"

namespace kernels::impl {

template <class Space, class T, class Index, class Offset>
csr_view<T, Space, Index, Offset> view_on(const raw_pattern<Index, Offset>& a, T* values) {
  return {a.rows, a.cols, a.nnz, a.offsets, a.columns, values};
}

enum class value_storage {
  in_place,  ///< the original's own values, where their order and type allow it; else a copy
  snapshot,  ///< always a copy
};

/// It borrows the original's values. Only a plain gather may round them to another `Stored` type.
template <class T, class Space, class Index, class Offset, class Stored = native_t<T, Space>>
class derived_csr {
  using exec_type = typename Space::exec;
  using scalar = native_t<T, Space>;
  static constexpr bool keeps_type = std::is_same_v<Stored, scalar>;

 public:
  /// A copy is filled by the first `update_values`, so the original may still lack its values.
  derived_csr(const exec_type& exec, const char* label,
              derived_pattern<exec_type, Index, Offset> pattern, const scalar* original,
              value_storage storage = value_storage::in_place)
      : pattern_(std::move(pattern)), original_(original) {
    if (storage == value_storage::in_place && keeps_type && pattern_.sources() == nullptr) return;
    if (pattern_.map.starts.size() > 0) merger_.emplace(exec, label, std::move(pattern_.map));
    make_room(exec, copy_, label, pattern_.raw.nnz);
  }

  void update_values(const exec_type& exec, const char* label = "update_values") {
    if constexpr (keeps_type) {
      if (merger_) {
        return merger_->run(exec, {{original_, 1}, false},
                            {reinterpret_cast<T*>(copy_.data()), copy_.size()});
      }
    }
    for_each(exec, label, copy_.size(),
             copy_value<Stored, scalar, Offset>{{original_, pattern_.sources()}, copy_.data()});
  }

  /// Frees what only `update_values` needs, which must not be called again. Waits if there is any.
  void stop_following(const exec_type& exec, const char* label) {
    if (!has_copy()) return;
    exec.fence(label);
    merger_.reset();
    pattern_.map = {};
  }

  bool has_copy() const { return copy_.size() > 0; }
  raw_csr<Stored, Index, Offset> raw() const {
    return {pattern_.raw, has_copy() ? copy_.data() : reinterpret_cast<const Stored*>(original_)};
  }
  csr_view<const T, Space, Index, Offset> view() const
    requires keeps_type
  {
    return view_on<Space>(pattern_.raw, reinterpret_cast<const T*>(raw().values));
  }
  std::size_t bytes() const {
    return pattern_.bytes() + bytes_of(copy_) + (merger_ ? merger_->bytes() : 0);
  }

 private:
  derived_pattern<exec_type, Index, Offset> pattern_;
  const scalar* original_;
  std::optional<value_merger<T, Space, Offset>> merger_;  ///< holds the map, if there is one
  vector<Stored, workspace_of<Space>> copy_;
};

/// For use within one call: it has its values, and will not follow the original's.
template <class T, class Space, class Index, class Offset>
derived_csr<T, Space, Index, Offset> derived_once(
    const typename Space::exec& exec, const char* label,
    derived_pattern<typename Space::exec, Index, Offset> pattern,
    const native_t<T, Space>* original) {
  derived_csr<T, Space, Index, Offset> made(exec, label, std::move(pattern), original);
  made.update_values(exec, label);
  made.stop_following(exec, label);
  return made;
}

/// Validates `a`, and returns it with sorted and merged rows, for use within one call. Waits.
template <class T, class Space, class Index, class Offset>
derived_csr<T, Space, Index, Offset> sorted_csr(const typename Space::exec& exec,
                                                const char* operation,
                                                csr_view<const T, Space, Index, Offset> a) {
  derived_pattern<typename Space::exec, Index, Offset> rows{native_pattern(a)};
  if (!validate_matrix(operation, exec, a))
    rows = pattern_merger<Space, Index, Offset>::oriented(exec, operation, rows.raw, false);
  return derived_once<T, Space>(exec, operation, std::move(rows), native(a).values);
}

/// A valid BSR matrix in CSR rows, for use within one call. A copy is sorted and merged, so that
/// no second one is needed for that. Blocks of size 1 are borrowed as they are.
template <class T, class Space, class Index, class Offset>
derived_csr<T, Space, Index, Offset> expanded_csr(const typename Space::exec& exec,
                                                  const char* operation,
                                                  bsr_view<const T, Space, Index, Offset> a) {
  auto rows = expanded(exec, operation, native(a));
  if (a.block_size() > 1) rows = sorted_and_merged(exec, operation, std::move(rows));
  return derived_once<T, Space>(exec, operation, std::move(rows), native(a).values);
}

}  // namespace kernels::impl
