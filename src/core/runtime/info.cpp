#include <kernels/config.hpp>
#include <kernels/core/info.hpp>

#include "build_options.hpp"
#if KERNELS_HAS_CUDA
#include "core/message.hpp"
#include "core/runtime/architectures_cuda.hpp"
#include "core/runtime/calls_cuda.hpp"
#endif

namespace kernels {

const char* version() noexcept { return KERNELS_VERSION_TEXT; }

std::vector<build_option> build_options() { return {KERNELS_BUILD_OPTIONS}; }

#if KERNELS_HAS_CUDA

std::vector<device_info> devices() {
  std::vector<device_info> found;
  if (!no_device_reason().empty()) return found;
  int count = 0;
  impl::check_cuda(cudaGetDeviceCount(&count), "devices");
  for (int device = 0; device < count; ++device) {
    if (!impl::missing_code_reason(device).empty()) continue;
    cudaDeviceProp properties{};
    impl::check_cuda(cudaGetDeviceProperties(&properties, device), "devices");
    found.push_back({.name = properties.name,
                     .compute_capability = 10 * properties.major + properties.minor,
                     .multiprocessors = properties.multiProcessorCount,
                     .memory_bytes = static_cast<std::int64_t>(properties.totalGlobalMem),
                     .ordinal = device});
  }
  return found;
}

std::string no_device_reason() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) {
    for (int device = 0; device < count; ++device) {
      if (impl::missing_code_reason(device).empty()) return "";
    }
    return count == 0 ? "no GPU was found" : "no usable GPU: " + impl::missing_code_reason(0);
  }
  if (status != cudaErrorInsufficientDriver) {
    return impl::concat("no usable GPU: ", cudaGetErrorString(status));
  }
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "no usable GPU: no NVIDIA driver is installed";
  return impl::concat("no usable GPU: the driver supports CUDA ", driver / 1000, ", and version ",
                      CUDART_VERSION / 1000, " is needed");
}

#else

std::vector<device_info> devices() { return {}; }

std::string no_device_reason() {
  return "this build has the host backend only; rebuild with KERNELS_ENABLE_CUDA=ON";
}

#endif

}  // namespace kernels
