// usage: kernels-time-solve A.mtx B.mtx
// Prints the least milliseconds of five calls of `kernels::solve`, as solve.py times them from
// CuPy.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>

#include <kernels/kernels.hpp>

int main(int count, char** arguments) try {
  using space = kernels::device_space;
  if (count != 3) throw std::runtime_error("usage: kernels-time-solve A.mtx B.mtx");
  const space::exec exec;
  const auto a = kernels::copy_to<space>(exec, kernels::read_matrix_market<double>(arguments[1]));
  const auto b =
      kernels::copy_to<space>(exec, kernels::read_dense_matrix_market<double>(arguments[2]));
  kernels::vector<double, space> x(exec, "x", a.cols());
  double least = INFINITY;
  for (int repeat = 0; repeat < 5; ++repeat) {
    kernels::fill(exec, x, 0);
    exec.fence();
    const auto start = std::chrono::steady_clock::now();
    const auto result = kernels::solve(exec, a, b.view().column(0), x);
    const std::chrono::duration<double, std::milli> taken =
        std::chrono::steady_clock::now() - start;
    if (!result.converged()) throw std::runtime_error(result.hint);
    least = std::min(least, taken.count());
  }
  std::cout << least << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
