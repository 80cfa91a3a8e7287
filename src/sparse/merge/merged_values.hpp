// The values that go with a merged pattern.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "sparse/merge/merge.hpp"

namespace kernels::impl {

/// The values of a list's items: alpha·first, and from `split` on beta·second.
template <class T>
struct item_values {
  strided<const T> first;
  bool conjugated = false;
  std::int64_t split = INT64_MAX;
  const T* second = nullptr;
  T alpha{1}, beta{0};

  KERNELS_HOST_DEVICE T operator[](std::int64_t item) const {
    const T factor = item < split ? alpha : beta;
    if (factor == T{}) return {};
    const T value =
        conjugate_if(conjugated, *(item < split ? &first[item] : second + (item - split)));
    return factor == T{1} ? value : factor * value;  // a complex 1 would turn Inf into NaN
  }
};

/// Sums items into entries, without allocating or waiting.
template <class T, class Space, class Offset>
class value_merger {
  using memory = workspace_of<Space>;
  using scalar = native_t<T, Space>;

 public:
  value_merger(const typename Space::exec& exec, const char* operation,
               source_map<memory, Offset> map)
      : operation_(operation),
        map_(std::move(map)),
        chunk_sums_(exec, without_initializing, operation,
                    map_.has_long_sums ? map_.sources.size() / terms_per_chunk : 0) {}

  void run(const typename Space::exec& exec, const item_values<scalar> items,
           vector_view<T, Space> values, bool accumulates = false) {
    const Offset* const sources = map_.sources.data();
    scalar* const entries = native(values).data;
    const auto item = [=] KERNELS_ON_BACKEND(std::int64_t /*entry*/, std::int64_t k) {
      return items[sources[k]];
    };
    const auto store = [=] KERNELS_ON_BACKEND(std::int64_t entry, scalar sum) {
      entries[entry] = accumulates ? entries[entry] + sum : sum;
    };
    if (map_.starts.size() == 0) {
      for_each(exec, operation_, values.size(),
               [=] KERNELS_ON_BACKEND(std::int64_t k) { store(k, item(k, k)); });
    } else {
      reduce_segments<term_order::as_on_host>(exec, operation_, map_.sums(), terms_of<scalar>(item),
                                              store, chunk_sums_.data());
    }
  }

  std::size_t bytes() const { return bytes_of(map_.sources, map_.starts, chunk_sums_); }

 private:
  const char* operation_;
  source_map<memory, Offset> map_;
  vector<scalar, memory> chunk_sums_;
};

/// Takes the arrays of a merged pattern for a matrix, whose values are yet to be written.
template <class T, class Space, class Index, class Offset>
csr_matrix<T, Space, Index, Offset> matrix_on(
    const typename Space::exec& exec, const char* operation,
    derived_pattern<typename Space::exec, Index, Offset>& pattern) {
  vector<T, Space> values(exec, without_initializing, operation, pattern.columns.size());
  return {pattern.raw.rows, pattern.raw.cols, copy_to<Space>(exec, std::move(pattern.offsets)),
          copy_to<Space>(exec, std::move(pattern.columns)), std::move(values)};
}

/// The matrix of a merged pattern and its items' values. Waits.
template <class T, class Space, class Index, class Offset>
csr_matrix<T, Space, Index, Offset> merged_matrix(
    const typename Space::exec& exec, const char* operation,
    derived_pattern<typename Space::exec, Index, Offset> pattern,
    const item_values<native_t<T, Space>>& items) {
  auto result = matrix_on<T, Space>(exec, operation, pattern);
  value_merger<T, Space, Offset> merger(exec, operation, std::move(pattern.map));
  merger.run(exec, items, result.values());
  exec.fence(operation);
  return result;
}

/// A sorted and merged copy of `a`, or of its transpose.
template <class T, class Space, class Index, class Offset>
csr_matrix<T, Space, Index, Offset> oriented_copy(const typename Space::exec& exec,
                                                  const char* operation,
                                                  csr_view<const T, Space, Index, Offset> a,
                                                  bool transposes) {
  return merged_matrix<T, Space>(exec, operation,
                                 pattern_merger<Space, Index, Offset>::oriented(
                                     exec, operation, native_pattern(a), transposes),
                                 {native(a.values())});
}

}  // namespace kernels::impl
