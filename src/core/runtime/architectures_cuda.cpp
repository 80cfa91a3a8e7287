#include "core/runtime/architectures_cuda.hpp"

#include <algorithm>
#include <initializer_list>

#include "build_options.hpp"
#include "core/message.hpp"
#include "core/runtime/calls_cuda.hpp"

namespace kernels::impl {
namespace {

/// One of CMAKE_CUDA_ARCHITECTURES, such as 100f-real.
struct built_code {
  int capability;
  char suffix;  ///< 'a' is for that GPU alone, and 'f' for its family
  bool is_native, has_ptx;

  bool suits(int gpu, bool may_compile) const {
    if (gpu < capability || (suffix == 'a' && gpu != capability)) return false;
    const bool is_same_family = gpu / 10 == capability / 10;
    return (is_native && is_same_family) ||
           (has_ptx && may_compile && (suffix == ' ' || is_same_family));
  }
};

/// Empty if the build left the choice to flags.
constexpr std::initializer_list<built_code> built{KERNELS_GPU_CODE};

}  // namespace

std::string missing_code_reason(int device) {
  int major = 0, minor = 0, driver_version = 0;
  check_cuda(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device), "devices");
  check_cuda(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device), "devices");
  check_cuda(cudaDriverGetVersion(&driver_version), "devices");
  const int gpu = 10 * major + minor;
  const auto is_served = [&](bool may_compile) {
    return std::ranges::any_of(built,
                               [&](built_code code) { return code.suits(gpu, may_compile); });
  };
  // A driver cannot compile the PTX of a later toolkit.
  if (built.size() == 0 || is_served(driver_version / 10 >= CUDART_VERSION / 10)) return "";

  constexpr int oldest_in_cuda_13 = 75;
  const std::string lack = concat("this build has no code for GPU ", device,
                                  ", of compute capability ", major, ".", minor);
  if (gpu < oldest_in_cuda_13) return lack + ", and CUDA 13 needs 7.5 or later";
  return concat(lack, "; ",
                is_served(true) ? concat("install a driver for CUDA ", CUDART_VERSION / 1000, ".",
                                         CUDART_VERSION / 10 % 100, ", or ")
                                : "",
                "rebuild with ", gpu, " in CMAKE_CUDA_ARCHITECTURES");
}

}  // namespace kernels::impl
