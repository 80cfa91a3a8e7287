#include <cmath>
#include <stdexcept>

#include "benchmarks.hpp"
#include "dense/device_data.hpp"
#include "dense/sizes.hpp"

namespace kernels::bench {

std::vector<result> measure_vectors(const std::string& size) {
  const int n = size_of_case(size, 1 << 30);
  const cuda_exec exec;
  const auto cublas = make_cublas(exec, CUBLAS_POINTER_MODE_DEVICE);
  const device_vector x = random_vector(exec, n, 1);
  device_vector ours = random_vector(exec, n, 2);
  device_vector theirs = random_vector(exec, n, 2);
  device_vector our_sum(exec, "ours", 1);
  device_vector their_sum(exec, "theirs", 1);
  std::vector<result> rows;
  const auto compare = [&](const char* kernel, double vectors,
                           const std::function<void()>& our_call,
                           const std::function<cublasStatus_t()>& their_call) {
    const double ms = device_ms(exec, dense_repeats, our_call);
    const double baseline = device_ms(exec, dense_repeats, [&] { check(their_call()); });
    rows.push_back(
        with_bandwidth(exec, {kernel, size, ms, "cuBLAS", baseline, {}}, vectors * 8 * n));
  };

  compare(
      "dot", 2, [&] { dot(exec, x, theirs, our_sum); },
      [&] { return cublasDdot(cublas.get(), n, x.data(), 1, theirs.data(), 1, their_sum.data()); });
  check_agreement(exec, "dot", our_sum, their_sum, 1e-9);
  compare(
      "nrm2", 1, [&] { nrm2(exec, x, our_sum); },
      [&] { return cublasDnrm2(cublas.get(), n, x.data(), 1, their_sum.data()); });
  check_agreement(exec, "nrm2", our_sum, their_sum);
  const double alpha = 0.25;
  check(cublasSetPointerMode(cublas.get(), CUBLAS_POINTER_MODE_HOST));
  const auto their_axpy = [&](device_vector& y) {
    return cublasDaxpy(cublas.get(), n, &alpha, x.data(), 1, y.data(), 1);
  };
  axpy(exec, alpha, x, ours);
  check(their_axpy(theirs));
  check_agreement(exec, "axpy", ours, theirs);
  // Both are timed on one y, since where an array lies changes its bandwidth.
  compare("axpy", 3, [&] { axpy(exec, alpha, x, ours); }, [&] { return their_axpy(ours); });
  return rows;
}

std::vector<result> measure_dot_to_host(const std::string& size) {
  const int n = size_of_case(size, 1 << 30);
  const cuda_exec exec;
  const auto cublas = make_cublas(exec, CUBLAS_POINTER_MODE_HOST);
  const device_vector x = random_vector(exec, n, 1);
  const device_vector y = random_vector(exec, n, 2);
  double ours = 0;
  double theirs = 0;
  const double ms = median_call_ms([&] { ours = dot(exec, x, y); });
  const double baseline = median_call_ms(
      [&] { check(cublasDdot(cublas.get(), n, x.data(), 1, y.data(), 1, &theirs)); });
  if (!(std::abs(ours - theirs) <= 1e-14 * n))
    throw std::runtime_error("dot does not agree with cuBLAS");
  return {{"dot-to-host", size, ms, "cuBLAS, host pointer mode", baseline, {}}};
}

}  // namespace kernels::bench
