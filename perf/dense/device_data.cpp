#include "dense/device_data.hpp"

#include <stdexcept>

#include "dense/sizes.hpp"

namespace kernels::bench {

device_vector random_vector(const cuda_exec& exec, std::int64_t count, unsigned seed) {
  constexpr std::int64_t period = 1'000'003;  // a prime, so that no two columns or members agree
  const std::vector<double> drawn = random_numbers(std::min(count, period), seed);
  device_vector x(exec, without_initializing, "random", count);
  copy(exec, vector_view<const double, host_space>(drawn.data(), std::ssize(drawn)),
       x.view().slice(0, std::ssize(drawn)));
  for (std::int64_t filled = period; filled < count; filled *= 2) {
    const std::int64_t more = std::min(filled, count - filled);
    copy(exec, x.view().slice(0, more), x.view().slice(filled, more));
  }
  exec.fence();
  return x;
}

std::shared_ptr<cublasContext> make_cublas(const cuda_exec& exec, cublasPointerMode_t scalars) {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  std::shared_ptr<cublasContext> owned(handle, cublasDestroy);
  check(cublasSetStream(handle, exec.stream()));
  check(cublasSetPointerMode(handle, scalars));
  return owned;
}

void check_agreement(const cuda_exec& exec, const std::string& kernel, device_vector& ours,
                     const device_vector& theirs, double tolerance) {
  axpy(exec, -1.0, theirs, ours);
  const double size = nrm2(exec, theirs);
  if (!(nrm2(exec, ours) < tolerance * size)) {
    throw std::runtime_error(kernel + " does not agree with cuBLAS");
  }
}

double copy_gb_per_s(const cuda_exec& exec) {
  static const double measured = [&] {
    constexpr std::int64_t count = 1 << 27;
    const device_vector from = random_vector(exec, count, 1);
    device_vector to(exec, "to", count);
    return 16e-6 * count / device_ms(exec, dense_repeats, [&] { copy(exec, from, to); });
  }();
  return measured;
}

result with_bandwidth(const cuda_exec& exec, result row, double bytes) {
  row.details["gb_per_s"] = 1e-6 * bytes / row.ms;
  row.details["bandwidth_share"] = row.details["gb_per_s"] / copy_gb_per_s(exec);
  return row;
}

}  // namespace kernels::bench
