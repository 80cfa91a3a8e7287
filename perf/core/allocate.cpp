#include <charconv>
#include <stdexcept>

#include "benchmarks.hpp"
#include "support/vendor.hpp"

namespace kernels::bench {

std::vector<result> measure_allocate(const std::string& size) {
  long long mebibytes = 0;
  std::from_chars(size.data(), size.data() + size.size(), mebibytes);
  if (mebibytes < 1 || mebibytes > (1 << 20) || size != std::to_string(mebibytes) + "MiB") {
    throw std::runtime_error("async-allocate takes sizes such as 8MiB, not " + size);
  }
  const std::size_t bytes = static_cast<std::size_t>(mebibytes) << 20;
  const cuda_exec exec;
  const double theirs = median_call_ms([&] {
    void* data = nullptr;
    check(cudaMalloc(&data, bytes));
    check(cudaFree(data));
  });
  const double ours = median_call_ms([&] {
    {
      const vector<std::byte, cuda_space> x(exec, without_initializing, "x", bytes);
    }
    exec.fence();
  });
  if (pool_bytes(exec) < bytes) throw std::runtime_error("the array did not come from the pool");
  return {{"async-allocate", size, ours, "cudaMalloc and cudaFree", theirs, {}}};
}

}  // namespace kernels::bench
