// Your own kernels and Thrust between two library calls. One instance orders them all, so nothing
// is fenced until the last line asks for a number.
//   nvcc --extended-lambda -forward-unknown-to-host-compiler own_kernels.cu $(pkg-config --cflags
//   --libs kernels)
#include <thrust/reverse.h>

#include <cmath>
#include <cstdio>

#include <kernels/inline/parallel.hpp>
#include <kernels/inline/thrust.hpp>
#include <kernels/kernels.hpp>

int main() try {
  using space = kernels::device_space;  // or kernels::host_space: nothing else changes
  const space::exec exec;

  const auto a = kernels::copy_to<space>(exec, kernels::generate_matrix<double>("grid7-30"));
  const std::int64_t n = a.rows();
  kernels::vector<double, space> ones(exec, "ones", n);
  kernels::vector<double, space> row_sums(exec, "row sums", n);
  kernels::vector<double, space> total(exec, "total", 1);
  kernels::fill(exec, ones, 1.0);
  kernels::spmv(exec, 1.0, a, ones, 0.0, row_sums);

  // Scale the row sums so that they add up to 1, then reverse their order.
  const auto y = row_sums.view();  // lambdas capture views, not arrays
  const auto sum = total.view();
  kernels::parallel_reduce(exec, "add", n, KERNELS_LAMBDA(std::int64_t i) { return y[i]; }, sum);
  kernels::parallel_for(exec, "scale", n, KERNELS_LAMBDA(std::int64_t i) { y[i] /= sum[0]; });
  thrust::reverse(kernels::thrust_policy(exec), kernels::thrust_begin(y), kernels::thrust_end(y));

  const double scaled = kernels::dot(exec, ones, row_sums);
  std::printf("the scaled row sums add up to %.6f in %s\n", scaled, space::name);
  return std::abs(scaled - 1) < 1e-9 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 2;
}
