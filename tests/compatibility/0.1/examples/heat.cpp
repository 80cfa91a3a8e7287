// Steps ∂u/∂t = ∇·(k(t)∇u) on the unit square by backward Euler and linear finite elements, with
// u = x on the boundary. Each step assembles the matrix where it lives and refreshes multigrid, on
// this program's own stream and allocator. g++ builds it for the host, and nvcc for the GPU:
//   nvcc -x cu --extended-lambda -forward-unknown-to-host-compiler heat.cpp <pkg-config's flags>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <new>
#include <stdexcept>

#include <kernels/inline/parallel.hpp>
#include <kernels/kernels.hpp>

#ifdef __CUDACC__
using space = kernels::cuda_space;

struct resources {
  resources() {
    if (cudaStreamCreate(&stream) != cudaSuccess) throw std::runtime_error("there is no GPU");
  }
  ~resources() { cudaStreamDestroy(stream); }

  space::exec exec() const {
    return kernels::with_allocator<space>(
        kernels::cuda_exec::borrow(stream),
        [](const kernels::memory_request& wanted) {
          void* data = nullptr;
          return cudaMallocAsync(&data, wanted.bytes, wanted.stream) == cudaSuccess ? data
                                                                                    : nullptr;
        },
        [](void* data, const kernels::memory_request& had) { cudaFreeAsync(data, had.stream); });
  }

  cudaStream_t stream = nullptr;
};
#else
using space = kernels::host_space;

struct resources {
  space::exec exec() const {
    return kernels::with_allocator<space>(
        threads,
        [](const kernels::memory_request& wanted) {
          return operator new(wanted.bytes, std::align_val_t{wanted.alignment});
        },
        [](void* data, const kernels::memory_request& had) {
          operator delete(data, std::align_val_t{had.alignment});
        });
  }

  kernels::host_exec threads{2};
};
#endif

using numbers = kernels::vector<double, space>;
using indices = kernels::vector<int, space>;

constexpr int cells = 64;  // along a side; each is cut into two triangles
constexpr int side = cells + 1;
constexpr int nodes = side * side;
constexpr int triplets = 9 * 2 * cells * cells;  // 3 × 3 for each triangle
constexpr double area = 0.5 / cells / cells;
constexpr int steps = 50;
constexpr double dt = 0.0004;

double conductivity(double t) { return 1 + 50 * t; }

/// Corner 0 has the right angle.
KERNELS_HOST_DEVICE int corner(std::int64_t triangle, int which) {
  const int cell = static_cast<int>(triangle / 2);
  const int origin = cell / cells * side + cell % cells;
  if (which == 0) return triangle % 2 == 0 ? origin : origin + side + 1;
  return which == 1 ? origin + 1 : origin + side;
}

KERNELS_HOST_DEVICE double exact_solution(std::int64_t node, double t) {
  constexpr double pi = 3.141592653589793;
  const std::int64_t row = node / side;
  const double x = double(node % side) / cells, y = double(row) / cells;
  return x + std::exp(-2 * pi * pi * (t + 25 * t * t)) * std::sin(pi * x) * std::sin(pi * y);
}

int simulate(const space::exec& exec) {
  // Once for a mesh: where each element's entries go, and which nodes are fixed.
  indices row_list(exec, "rows", triplets), column_list(exec, "columns", triplets);
  const auto rows = row_list.view(), columns = column_list.view();
  kernels::parallel_for(exec, "connect", triplets, [=] KERNELS_HOST_DEVICE(std::int64_t k) {
    rows[k] = corner(k / 9, static_cast<int>(k % 9 / 3));
    columns[k] = corner(k / 9, static_cast<int>(k % 3));
  });
  kernels::assembly_plan<double, space> assembly(exec, nodes, nodes, rows, columns);
  const auto a = assembly.result();

  indices boundary_list(exec, "boundary", 4 * side);  // the corners come twice
  numbers fixed_list(exec, "boundary values", 4 * side);
  const auto boundary = boundary_list.view();
  const auto fixed = fixed_list.view();
  kernels::parallel_for(exec, "boundary", boundary.size(), [=] KERNELS_HOST_DEVICE(std::int64_t k) {
    const int along = static_cast<int>(k / 4), across = k % 2 == 0 ? 0 : cells;
    boundary[k] = k % 4 < 2 ? across * side + along : along * side + across;
    fixed[k] = exact_solution(boundary[k], 0);
  });

  numbers temperature(exec, "u", nodes), b(exec, "b", nodes), value_list(exec, "values", triplets);
  const auto u = temperature.view(), values = value_list.view();
  kernels::parallel_for(exec, "start", nodes, [=] KERNELS_HOST_DEVICE(std::int64_t node) {
    u[node] = exact_solution(node, 0);
  });

  // A = M + dt·k·K and b = M·u, with a lumped mass M.
  const auto assemble = [&](double t) {
    const double diffusion = dt * conductivity(t);
    kernels::parallel_for(exec, "integrate", triplets, [=] KERNELS_HOST_DEVICE(std::int64_t k) {
      const std::int64_t i = k % 9 / 3, j = k % 3;
      const double stiffness = i == j ? (i == 0 ? 1 : 0.5) : (i == 0 || j == 0 ? -0.5 : 0);
      values[k] = diffusion * stiffness + (i == j ? area / 3 : 0);
    });
    assembly.set_values(exec, values);
    kernels::axpby(exec, 2 * area, u, 0.0, b);
    kernels::impose_dirichlet(exec, boundary, fixed, a, b);
  };

  assemble(0);  // multigrid chooses its aggregates by the values
  kernels::cg solver(exec, kernels::spmv_plan(exec, a), kernels::amg(exec, a));

  long long iterations = 0;
  for (int step = 1; step <= steps; ++step) {
    assemble(step * dt);
    solver.update_values(exec);  // the plan and the multigrid
    const kernels::solve_result result = solver.solve(exec, b, u);
    if (!result.converged()) throw std::runtime_error(result.hint);
    iterations += result.iterations;
  }

  kernels::parallel_for(exec, "error", nodes, [=] KERNELS_HOST_DEVICE(std::int64_t node) {
    u[node] -= exact_solution(node, steps * dt);
  });
  const double error = kernels::nrm_inf(exec, u);
  std::printf("%d steps converged in %s, in %lld iterations; the largest error is %.1e\n", steps,
              space::name, iterations, error);
  return error < 2e-3 ? 0 : 1;
}

int main() try {
  const resources mine;
  return simulate(mine.exec());
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 2;
}
