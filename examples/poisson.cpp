// Solves −Δu = −4 on the unit square with u = x² + y² on its boundary, by linear finite elements.
// The matrix is assembled, constrained and solved where it lives. nvcc builds it for the GPU, and
// g++ for the host:
//   nvcc -x cu --extended-lambda -forward-unknown-to-host-compiler poisson.cpp <pkg-config's flags>
#include <cstdint>
#include <cstdio>

#include <kernels/inline/parallel.hpp>
#include <kernels/kernels.hpp>

#ifdef __CUDACC__
using space = kernels::device_space;
#else
using space = kernels::host_space;
#endif
using numbers = kernels::vector<double, space>;
using indices = kernels::vector<int, space>;

constexpr int cells = 200;  // along a side; each is cut into two triangles
constexpr int side = cells + 1;
constexpr int nodes = side * side;
constexpr int triangles = 2 * cells * cells;

KERNELS_HOST_DEVICE int corner(std::int64_t triangle, int which) {
  const int cell = static_cast<int>(triangle / 2);
  const int origin = cell / cells * side + cell % cells;
  if (which == 0) return origin;
  return which == 1 ? origin + side + 1 : origin + (triangle % 2 == 0 ? 1 : side);
}

struct point {
  double x, y;
};

KERNELS_HOST_DEVICE point position(int node) {
  const int row = node / side;
  return {double(node % side) / cells, double(row) / cells};
}

KERNELS_HOST_DEVICE double exact_solution(int node) {
  const point p = position(node);
  return p.x * p.x + p.y * p.y;
}

/// The edge that faces a corner.
KERNELS_HOST_DEVICE point edge(std::int64_t triangle, int which) {
  const point from = position(corner(triangle, (which + 1) % 3));
  const point to = position(corner(triangle, (which + 2) % 3));
  return {to.x - from.x, to.y - from.y};
}

int solve() {
  const space::exec exec;
  constexpr int triplets = 9 * triangles;

  // Once for a mesh: where each element's 3 × 3 entries go.
  indices row_list(exec, "rows", triplets), column_list(exec, "columns", triplets);
  const auto rows = row_list.view(), columns = column_list.view();
  kernels::parallel_for(exec, "connect", triplets, [=] KERNELS_HOST_DEVICE(std::int64_t k) {
    rows[k] = corner(k / 9, static_cast<int>(k % 9 / 3));
    columns[k] = corner(k / 9, static_cast<int>(k % 3));
  });
  kernels::assembly_plan<double, space> stiffness(exec, nodes, nodes, rows, columns);
  kernels::assembly_plan<double, space> mass(exec, nodes, nodes, rows, columns);

  // At each step of a simulation: the elements' values, and one pass to assemble them.
  numbers gradient_list(exec, "stiffness", triplets), overlap_list(exec, "mass", triplets);
  const auto gradients = gradient_list.view(), overlaps = overlap_list.view();
  kernels::parallel_for(exec, "integrate", triplets, [=] KERNELS_HOST_DEVICE(std::int64_t k) {
    constexpr double area = 0.5 / cells / cells;
    const int i = static_cast<int>(k % 9 / 3), j = static_cast<int>(k % 3);
    const point a = edge(k / 9, i), b = edge(k / 9, j);
    gradients[k] = (a.x * b.x + a.y * b.y) / (4 * area);
    overlaps[k] = area / (i == j ? 6 : 12);
  });
  stiffness.insert(exec, gradients);
  mass.insert(exec, overlaps);
  numbers b(exec, "b", nodes);
  kernels::row_sums(exec, mass.result(), b);
  kernels::scal(exec, -4.0, b);

  indices boundary_list(exec, "boundary", 4 * side);  // the corners come twice
  numbers value_list(exec, "boundary values", 4 * side);
  const auto boundary = boundary_list.view();
  const auto values = value_list.view();
  kernels::parallel_for(exec, "boundary", boundary.size(), [=] KERNELS_HOST_DEVICE(std::int64_t k) {
    const int along = static_cast<int>(k / 4), across = k % 2 == 0 ? 0 : cells;
    boundary[k] = k % 4 < 2 ? across * side + along : along * side + across;
    values[k] = exact_solution(boundary[k]);
  });
  kernels::impose_dirichlet(exec, boundary, values, stiffness.result(), b);

  const kernels::spmv_plan plan(exec, stiffness.result());
  numbers solution(exec, "u", nodes);
  const auto result =
      kernels::cg(exec, plan, kernels::jacobi(exec, stiffness.result())).solve(exec, b, solution);

  const auto u = solution.view();
  kernels::parallel_for(exec, "error", nodes, [=] KERNELS_HOST_DEVICE(std::int64_t node) {
    u[node] -= exact_solution(static_cast<int>(node));
  });
  const double error = kernels::nrm_inf(exec, u);
  std::printf("%s in %s after %lld iterations; the largest error at a node is %.1e\n",
              to_string(result.status), space::name, static_cast<long long>(result.iterations),
              error);
  return result.converged() && error < 1e-5 ? 0 : 1;
}

int main() try { return solve(); } catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 2;
}
