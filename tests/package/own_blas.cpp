// Solves a dense system, and says whether LAPACK called the program's own BLAS.
#include <cmath>
#include <cstdint>
#include <cstdio>

#include <kernels/dense/factor.hpp>

extern "C" int own_blas_calls;

int main() {
  using kernels::host_space;
  constexpr int n = 100;
  const kernels::host_exec exec;
  kernels::matrix<double, host_space> a(exec, "a", n, n);
  kernels::vector<double, host_space> b(exec, "b", n);
  kernels::vector<std::int32_t, host_space> pivots(exec, "pivots", n);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) b[i] += a(i, j) = i + j == n - 1 ? n : std::sin(i * j);
  }
  kernels::lu_factor(exec, a, pivots);
  kernels::lu_solve(exec, a, pivots, b);
  for (int i = 0; i < n; ++i) {
    if (!(std::abs(b[i] - 1) < 1e-12)) return 1;
  }
  std::puts(own_blas_calls > 0 ? "used" : "unused");
}
