// Kernels for the small dense matrix that ends a cycle.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/parallel/launch.hpp"
#include "core/parallel/teams.hpp"
#include "solve/amg/settings.hpp"

namespace kernels::impl::amg {

/// y = M·x, with a team for each entry of y.
template <class T>
struct gemm_entry {
  tile<const T> m, x;
  tile<T> y;

  template <class Team>
  KERNELS_HOST_DEVICE void operator()(Team team, std::int64_t entry, std::byte* /*memory*/) const {
    const std::int64_t row = entry / y.cols, column = entry % y.cols;
    T sum{};
    for (std::int64_t k = team.rank; k < m.cols; k += team.size) sum += m(row, k) * x(k, column);
    sum = team.sum(sum);
    if (team.rank == 0) y(row, column) = sum;
  }
};

template <class Exec, class T>
void multiply_dense(const Exec& exec, tile<const T> m, bool transposed, tile<const T> x,
                    tile<T> y) {
  for_each_team(exec, amg_name, y.rows * y.cols, 0,
                gemm_entry<T>{transposed ? m.transposed() : m, x, y});
}

template <class Exec, class T>
void write_identity(const Exec& exec, tile<T> square) {
  for_each(exec, amg_name, square.rows * square.cols, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    square.data[k] = k % (square.rows + 1) == 0 ? T{1} : T{};
  });
}

}  // namespace kernels::impl::amg
