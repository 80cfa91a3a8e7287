// Solves A·x = b for the matrix in a.mtx, on the GPU.
//   g++ solve.cpp $(pkg-config --cflags --libs kernels)
#include <cstdio>

#include <kernels/kernels.hpp>

int main() try {
  using space = kernels::device_space;  // or kernels::host_space: nothing else changes
  const space::exec exec;

  const auto a = kernels::copy_to<space>(exec, kernels::read_matrix_market<double>("a.mtx"));
  kernels::vector<double, space> b(exec, "b", a.rows());
  kernels::vector<double, space> x(exec, "x", a.cols());  // zero, the first guess
  kernels::fill(exec, b, 1.0);

  const auto result = kernels::solve(exec, a, b, x);

  std::printf("%s in %s after %lld iterations, relative residual %g\n", to_string(result.status),
              space::name, static_cast<long long>(result.iterations), result.relative_residual);
  return result.converged() ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 2;
}
