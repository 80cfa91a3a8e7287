// A rank's rows of the caller's matrix, as one square matrix. Its columns are the own unknowns and
// then those of the ghost nodes, whose rows are empty.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "core/memory/array_watch.hpp"
#include "solve/amg/ranks/halo.hpp"
#include "sparse/format/bsr.hpp"

namespace kernels::impl::amg {

/// A ghost column's place among the columns, and the nodes of all of them.
template <class Index>
std::vector<Index> place_ghosts(const ownership& owners, int size,
                                vector_view<const Index, host_space> columns,
                                std::vector<Index>& nodes) {
  const std::int64_t rows = owners.total() * size, first = owners.first() * size,
                     own = owners.count() * size;
  if (rows > std::numeric_limits<Index>::max())
    fail<size_error>(amg_name, "the ranks' ", rows, " rows are too many for the index type");
  std::vector<Index> places;
  for (std::int64_t j = 0; j < columns.size(); ++j) {
    const Index column = columns[j];
    if (column < 0 || column >= rows || (column >= first && column < first + own)) {
      fail(amg_name, "ghost column ", j, " is ", column, ", but the matrix has ", rows,
           " rows, of which this rank has ", own, " from ", first, " on");
    }
    if (j > 0 && column <= columns[j - 1])
      fail(amg_name, "the ghost columns must rise, but ", column, " follows ", columns[j - 1]);
    if (nodes.empty() || nodes.back() != column / size) nodes.push_back(column / size);
    places.push_back(static_cast<Index>(own + (std::ssize(nodes) - 1) * size + column % size));
  }
  return places;
}

/// A row's entries are those of `left`, and then those of `right`.
template <class U, class Offset>
struct join_rows {
  const Offset *left_offsets, *right_offsets;
  const U *left, *right;
  U* joined;

  template <class Team>
  KERNELS_HOST_DEVICE void operator()(Team team, std::int64_t row) const {
    const std::int64_t before = right_offsets[row], end = left_offsets[row + 1];
    KERNELS_ROLLED
    for (std::int64_t k = std::int64_t{left_offsets[row]} + team.rank; k < end; k += team.size)
      joined[before + k] = left[k];
    KERNELS_ROLLED
    for (std::int64_t k = before + team.rank; k < right_offsets[row + 1]; k += team.size)
      joined[end + k] = right[k];
  }
};

template <class Given, class Exec, class Index, class Offset>
class own_rows {
  using block = raw_csr<Given, Index, Offset>;

 public:
  /// The blocks are valid, and borrowed. `size` is that of a node. Collective.
  own_rows(const Exec& exec, std::shared_ptr<rank_group> group, block diagonal, block off_diagonal,
           vector_view<const Index, host_space> ghost_columns, int size)
      : ranks(std::move(group)), diagonal_(diagonal), off_diagonal_(off_diagonal) {
    ownership owners = ownership::of(*ranks, diagonal.rows / size);
    std::vector<Index> nodes;
    const auto places = uploaded(exec, amg_name, place_ghosts(owners, size, ghost_columns, nodes));
    join_patterns(exec, diagonal.rows + std::ssize(nodes) * size, places.data());
    ghosts = std::make_unique<halo<Exec, Index, Offset>>(exec, *ranks, std::move(owners), nodes);
  }

  block_pattern<Index, Offset> pattern() const { return {pattern_.raw, 1, true}; }
  /// As the caller's are now.
  work_array<Given, Exec> values(const Exec& exec) const {
    watch.check(amg_name);
    work_array<Given, Exec> made;
    join(exec, diagonal_.values, off_diagonal_.values,
         make_room(exec, made, amg_name, pattern_.raw.nnz));
    return made;
  }
  std::size_t bytes() const { return pattern_.bytes() + ghosts->bytes(); }

  void join_patterns(const Exec& exec, std::int64_t order, const Index* places) {
    const block left = diagonal_, right = off_diagonal_;
    const std::int64_t entries = left.nnz + right.nnz;
    check_item_count<Offset>(amg_name, entries);
    pattern_.offsets =
        tabulated<Offset>(exec, amg_name, order + 1, [=] KERNELS_ON_BACKEND(std::int64_t row) {
          return row < left.rows ? std::int64_t{left.offsets[row]} + right.offsets[row] : entries;
        });
    Index* const columns = make_room(exec, pattern_.columns, amg_name, entries);
    join(exec, left.columns, gathered(exec, amg_name, right.nnz, places, right.columns).data(),
         columns);
    pattern_.raw = {order, order, entries, pattern_.offsets.data(), columns};
  }

  std::shared_ptr<rank_group> ranks;
  std::unique_ptr<halo<Exec, Index, Offset>> ghosts;
  array_watch watch;  ///< of the blocks, which only an update reads

 private:
  template <class U>
  void join(const Exec& exec, const U* left, const U* right, U* joined) const {
    for_each_row(
        exec, amg_name, diagonal_.rows, lanes_for(diagonal_.rows, diagonal_.nnz, 2),
        join_rows<U, Offset>{diagonal_.offsets, off_diagonal_.offsets, left, right, joined});
  }

  block diagonal_, off_diagonal_;
  derived_pattern<Exec, Index, Offset> pattern_;
};

}  // namespace kernels::impl::amg
