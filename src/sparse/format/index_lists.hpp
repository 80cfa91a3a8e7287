// Checks of the lists of indices that callers give. Each waits.
#pragma once

#include <cstdint>
#include <limits>

#include "core/atomic.hpp"
#include "core/checks.hpp"
#include "core/parallel/select.hpp"
#include "sparse/format/csr.hpp"

namespace kernels::impl {

enum class negative_indices { refused, skipped };

template <class Index, class Space>
Index index_at(const typename Space::exec& exec, const char* operation,
               vector_view<const Index, Space> list, std::int64_t i) {
  return fetch<Space>(exec, operation, list.data() + i * list.stride(0));
}

template <class Index, class Space>
void check_indices(const typename Space::exec& exec, const char* operation, const char* name,
                   vector_view<const Index, Space> list, std::int64_t limit,
                   negative_indices negatives = negative_indices::refused) {
  check_operand(operation, name, list);
  const bool refuses_negatives = negatives == negative_indices::refused;
  const first_index stray =
      find_first(exec, operation, list.size(), [=] KERNELS_ON_BACKEND(std::int64_t i) {
        return list[i] >= limit || (refuses_negatives && list[i] < 0);
      });
  if (stray.found()) {
    fail(operation, name, "[", stray.index, "] is ", index_at(exec, operation, list, stray.index),
         ", outside 0 to ", limit - 1);
  }
}

template <class Offset, class Index, class Space>
void check_triplets(const typename Space::exec& exec, const char* operation, std::int64_t rows,
                    std::int64_t cols, vector_view<const Index, Space> row_indices,
                    vector_view<const Index, Space> columns, negative_indices negatives) {
  detail::check_csr_sizes(operation, rows, cols, 0, sizeof(Index), sizeof(Offset));
  check_same_shape(operation, "row_indices", row_indices, "column_indices", columns);
  check_item_count<Offset>(operation, row_indices.size());
  check_indices(exec, operation, "row_indices", row_indices, rows, negatives);
  check_indices(exec, operation, "column_indices", columns, cols, negatives);
}

/// Where an index is missing from a list.
template <class Place>
inline constexpr Place not_listed = std::numeric_limits<Place>::max();

/// For each index below `limit`, where it first stands in the list, which it checks.
template <class Index, class Space>
vector<std::int64_t, workspace_of<Space>> first_places(const typename Space::exec& exec,
                                                       const char* operation, const char* name,
                                                       vector_view<const Index, Space> list,
                                                       std::int64_t limit) {
  check_indices(exec, operation, name, list, limit);
  auto places = filled(exec, operation, limit, not_listed<std::int64_t>);
  std::int64_t* const place = places.data();
  for_each(exec, operation, list.size(),
           [=] KERNELS_ON_BACKEND(std::int64_t i) { store_least(place[list[i]], i); });
  return places;
}

/// The same, for a list that may not repeat an index.
template <class Index, class Space>
vector<std::int64_t, workspace_of<Space>> only_places(const typename Space::exec& exec,
                                                      const char* operation, const char* name,
                                                      vector_view<const Index, Space> list,
                                                      std::int64_t limit) {
  auto places = first_places(exec, operation, name, list, limit);
  const std::int64_t* const place = places.data();
  const first_index repeat =
      find_first(exec, operation, list.size(),
                 [=] KERNELS_ON_BACKEND(std::int64_t i) { return place[list[i]] != i; });
  if (repeat.found()) {
    fail(operation, name, "[", repeat.index, "] repeats the index ",
         index_at(exec, operation, list, repeat.index));
  }
  return places;
}

}  // namespace kernels::impl
