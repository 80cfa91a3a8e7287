// The tentative prolongator: a level's near-null space, cut into aggregates and made orthonormal in
// each.
#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include "core/parallel/teams.hpp"
#include "graph/undirected.hpp"
#include "solve/amg/null_space.hpp"
#include "solve/krylov/iteration.hpp"
#include "sparse/merge/merge.hpp"

namespace kernels::impl::amg {

/// Each row has an entry for each vector, or none if its node is in no aggregate.
template <class Exec, class T, class Index, class Offset>
struct tentative_prolongator {
  derived_pattern<Exec, Index, Offset> pattern;
  work_array<T, Exec> values;
};

template <class Exec, class T, class Index, class Offset>
void cut_into_aggregates(const Exec& exec, const null_space<Exec, T>& fine,
                         const graph::vertex_labels<Index, Exec>& groups,
                         tentative_prolongator<Exec, T, Index, Offset>& made) {
  const int size = fine.block_size, width = fine.width;
  const std::int64_t rows = groups.labels.size() * size;
  check_item_count<Offset>(amg_name, rows * width);
  const Index* const labels = groups.labels.data();
  auto starts = summed<Offset>(exec, amg_name, rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    return labels[row / size] < 0 ? 0 : width;
  });
  made.pattern.offsets = std::move(starts.before);
  const Offset* const offsets = made.pattern.offsets.data();
  Index* const columns = make_room(exec, made.pattern.columns, amg_name, starts.total);
  T* const values = make_room(exec, made.values, amg_name, starts.total);
  made.pattern.raw = {rows, groups.count * width, starts.total, offsets, columns};
  const T* const vectors = fine.vectors.data();
  for_each(exec, amg_name, rows * width, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    const std::int64_t row = k / width, j = k - row * width, label = labels[row / size];
    if (label < 0) return;
    columns[offsets[row] + j] = static_cast<Index>(label * width + j);
    values[offsets[row] + j] = vectors == nullptr ? T{1} : vectors[k];
  });
}

/// Q·R of each aggregate's rows by Gram–Schmidt twice, with Q in place. A column that depends on
/// those before it becomes zero.
template <class T, class Index, class Offset>
struct orthonormalize_aggregate {
  raw_pattern<Index, Offset> members;
  const Offset* row_starts;
  T *q, *r;
  int block_size, width;

  template <class Team>
  KERNELS_HOST_DEVICE void operator()(Team team, std::int64_t group, std::byte* /*memory*/) const {
    const Index* const nodes = members.columns + members.offsets[group];
    const std::int64_t rows = std::int64_t{row_length(members, group)} * block_size;
    const auto each_row = [&](const auto& visit) {
      KERNELS_ROLLED
      for (std::int64_t i = team.rank; i < rows; i += team.size)
        visit(q + row_starts[std::int64_t{nodes[i / block_size]} * block_size + i % block_size]);
    };
    const auto dot = [&](int left, int right) {
      T sum{};
      each_row([&](const T* row) { sum += conjugate(row[left]) * row[right]; });
      return team.sum(sum);
    };
    T* const own_r = r + group * width * width;
    KERNELS_ROLLED
    for (int j = 0; j < width; ++j) {
      greatest<part_t<T>> largest;
      each_row([&](const T* row) { largest = largest + decltype(largest){largest_part(row[j])}; });
      const part_t<T> scale = team.sum(largest).value;
      if (scale == 0) continue;
      each_row([&](T* row) { row[j] /= scale; });
      KERNELS_ROLLED
      for (int turn = 0; turn < 2 * j; ++turn) {
        const int earlier = turn % j;
        const T part = dot(earlier, j);
        each_row([&](T* row) { row[j] -= part * row[earlier]; });
        if (team.rank == 0) own_r[earlier * width + j] += scale * part;
      }
      const part_t<T> norm = std::sqrt(real_part(dot(j, j)));
      const bool is_new = norm > 128 * epsilon_of<T> * std::sqrt(static_cast<double>(rows));
      each_row([&](T* row) { row[j] = is_new ? row[j] / norm : T{}; });
      if (team.rank == 0 && is_new) own_r[j * width + j] = scale * norm;
    }
  }
};

/// Returns the next level's vectors, which the prolongator takes to the fine ones. Waits.
template <class Exec, class T, class Index, class Offset>
null_space<Exec, T> make_tentative(const Exec& exec, const null_space<Exec, T>& fine,
                                   const graph::vertex_labels<Index, Exec>& groups,
                                   tentative_prolongator<Exec, T, Index, Offset>& made) {
  cut_into_aggregates(exec, fine, groups, made);
  if (fine.vectors.size() == 0) return {};
  const std::int64_t nodes = groups.labels.size();
  const auto numbers = counting<Index>(exec, amg_name, nodes);
  const auto members = pattern_merger<built_space_on<Exec>, Index, Offset>::merge(
      exec, amg_name, groups.count, nodes, {nodes, groups.labels.data(), numbers.data()});
  work_array<T, Exec> coarse(exec, amg_name, groups.count * fine.width * fine.width);
  for_each_team(exec, amg_name, groups.count, 0,
                orthonormalize_aggregate<T, Index, Offset>{members.raw, made.pattern.raw.offsets,
                                                           made.values.data(), coarse.data(),
                                                           fine.block_size, fine.width});
  return {fine.width, fine.width, std::move(coarse)};
}

}  // namespace kernels::impl::amg
