// Solves −Δu = f on the unit square by finite differences, with the grid's lines dealt out to the
// MPI ranks. The solver needs two things for that: an operator that exchanges the neighbouring
// lines, and a hook that adds its sums over the ranks.
//   mpicxx mpi_poisson.cpp $(pkg-config --cflags --libs kernels) && mpirun -n 2 ./a.out
#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include <kernels/kernels.hpp>

using space = kernels::device_space;  // or kernels::host_space
using kernels::host_space;

constexpr int side = 200;  // inner points along a side
constexpr double spacing = 1.0 / (side + 1);

// Finite differences are exact for u = g(x)·g(y).
double g(int point) { return (point + 1) * spacing * (1 - (point + 1) * spacing); }

/// The stencil among a rank's own points.
kernels::csr_matrix<double, host_space> own_block(int lines) {
  const int n = lines * side;
  kernels::csr_matrix<double, host_space> a("own block", n, n, 5 * n - 2 * side - 2 * lines);
  int k = 0;
  for (int i = 0; i < n; ++i) {
    for (const int j : {i - side, i - 1, i, i + 1, i + side}) {
      if (j < 0 || j >= n || (j / side != i / side && j % side != i % side)) continue;
      a.column_indices()[k] = j;
      a.values()[k++] = j == i ? 4 : -1;
    }
    a.row_offsets()[i + 1] = k;
  }
  return a;
}

int solve(int rank, int ranks) {
  const int first_line = side * rank / ranks, lines = side * (rank + 1) / ranks - first_line;
  const int n = lines * side;
  const space::exec exec;
  const auto block = kernels::copy_to<space>(exec, own_block(lines));
  const kernels::spmv_plan plan(exec, block);

  kernels::vector<double, host_space> line("line", side);
  kernels::vector<double, space> neighbour(exec, "neighbour", side);
  const auto multiply = [&](const space::exec& on, auto x, auto y) {
    plan.apply(on, x, y);
    for (const int other : {rank - 1, rank + 1}) {
      if (other < 0 || other == ranks) continue;
      const int edge = other < rank ? 0 : n - side;
      kernels::copy(on, x.slice(edge, side), line);
      on.fence();
      MPI_Sendrecv_replace(line.data(), side, MPI_DOUBLE, other, 0, other, 0, MPI_COMM_WORLD,
                           MPI_STATUS_IGNORE);
      kernels::copy(on, line, neighbour);
      kernels::axpy(on, -1.0, neighbour, y.slice(edge, side));
    }
  };
  kernels::solver_options options;
  options.sum_across_processes = [](kernels::vector_view<double, host_space> sums) {
    MPI_Allreduce(MPI_IN_PLACE, sums.data(), static_cast<int>(sums.size()), MPI_DOUBLE, MPI_SUM,
                  MPI_COMM_WORLD);
  };
  kernels::cg solver(exec, kernels::linear_operator<double, space>(n, multiply),
                     kernels::ic(exec, block), options);

  kernels::vector<double, host_space> f("f", n);
  for (int i = 0; i < n; ++i)
    f[i] = 2 * (g(i % side) + g(first_line + i / side)) * spacing * spacing;
  kernels::vector<double, space> u(exec, "u", n);
  const auto result = solver.solve(exec, kernels::copy_to<space>(exec, f), u);

  const auto found = kernels::copy_to<host_space>(u);
  double error = 0;
  for (int i = 0; i < n; ++i)
    error = std::max(error, std::abs(found[i] - g(i % side) * g(first_line + i / side)));
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (rank == 0) {
    std::printf("%s in %s on %d ranks after %lld iterations; the largest error is %.1e\n",
                to_string(result.status), space::name, ranks,
                static_cast<long long>(result.iterations), error);
  }
  return result.converged() && error < 1e-8 ? 0 : 1;
}

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int status = solve(rank, ranks);
  MPI_Finalize();
  return status;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return MPI_Abort(MPI_COMM_WORLD, 2);
}
