#pragma once

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include <kernels/sparse/generate.hpp>

#include "core/runtime/memory.hpp"
#include "core/runtime/tasks.hpp"
#include "core/scalar.hpp"
#include "sparse/generate/model_problems.hpp"
#include "sparse/generate/patterns.hpp"

namespace kernels::detail {

/// Makes each row twice, first to count and then to fill, and so holds nothing but the result.
template <class T, class Index, class Offset>
csr_matrix<T, host_space, Index, Offset> generator_kernels<T, Index, Offset>::generate(
    const host_exec& exec, std::string_view name) {
  const impl::generate::generator_pattern pattern("generate_matrix", name);
  const std::int64_t rows = pattern.rows();
  check_csr_sizes(name, rows, rows, pattern.fewest_entries(), sizeof(Index), sizeof(Offset));
  impl::check_fits_memory(name, pattern.fewest_entries() * std::int64_t{sizeof(T) + sizeof(Index)} +
                                    rows * std::int64_t{sizeof(Offset)});

  const auto for_each_row = [&](const auto& visit) {
    constexpr std::int64_t size = 1024;
    impl::run_tasks(exec, "generate_matrix", impl::divide_up(rows, size), impl::schedule::dynamic,
                    [&](std::int64_t task) {
                      std::vector<std::int64_t> columns;
                      std::vector<double> room;
                      for (std::int64_t row = task * size; row < std::min(rows, (task + 1) * size);
                           ++row) {
                        pattern.row(row, columns);
                        visit(row, columns, room);
                      }
                    });
  };

  const std::string label(name);
  vector<Offset, host_space> offsets(exec, label + ".row_offsets", rows + 1);
  for_each_row([&](std::int64_t row, const auto& columns, auto& /*room*/) {
    offsets[row + 1] = static_cast<Offset>(columns.size());
  });
  Offset* const counts = offsets.data();
  const std::int64_t nnz = std::accumulate(counts, counts + rows + 1, std::int64_t{0});
  check_csr_sizes(name, rows, rows, nnz, sizeof(Index), sizeof(Offset));
  std::partial_sum(counts, counts + rows + 1, counts);

  vector<Index, host_space> indices(exec, without_initializing, label + ".column_indices", nnz);
  vector<T, host_space> values(exec, without_initializing, label + ".values", nnz);
  for_each_row([&](std::int64_t row, const auto& columns, auto& exact) {
    pattern.values(row, columns, exact);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::int64_t k = offsets[row] + static_cast<std::int64_t>(i);
      indices[k] = static_cast<Index>(columns[i]);
      values[k] = static_cast<real_t<T>>(exact[i]);
    }
  });
  return {rows, rows, std::move(offsets), std::move(indices), std::move(values)};
}

template <class T>
matrix<real_t<T>, host_space> coordinate_generator<T>::generate(const host_exec& exec,
                                                                std::string_view name) {
  const impl::generate::generator_pattern pattern("generate_coordinates", name);
  pattern.check_has_coordinates();
  impl::check_fits_memory(name, pattern.rows() * std::int64_t{sizeof(real_t<T>)});
  matrix<real_t<T>, host_space> coordinates(
      exec, without_initializing, std::string(name) + ".coordinates", pattern.rows() / 3, 3);
  for (std::int64_t node = 0; node < coordinates.extent(0); ++node) {
    const impl::generate::grid_point at = impl::generate::beam_node(pattern.size(), node);
    for (std::size_t axis = 0; axis < 3; ++axis)
      coordinates(node, axis) = static_cast<real_t<T>>(at[axis]);
  }
  return coordinates;
}

}  // namespace kernels::detail
