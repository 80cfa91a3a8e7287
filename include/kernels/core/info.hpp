#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <kernels/core/macros.hpp>

namespace kernels {

/// The version of the library that is loaded, such as "0.1.0".
KERNELS_API const char* version() noexcept;

struct KERNELS_API build_option {
  std::string name;
  std::string value;
};

/// The CMake options that the loaded library was built with.
KERNELS_API KERNELS_RETURNS_VECTOR std::vector<build_option> build_options();

struct KERNELS_API device_info {
  std::string name;
  int compute_capability = 0;  ///< 90 for sm_90
  int multiprocessors = 0;
  std::int64_t memory_bytes = 0;
  int ordinal = 0;  ///< its number for `cuda_exec` and CUDA
};

/// The GPUs that this build has code for, in CUDA's order. Empty on a machine or in a build that
/// has none.
KERNELS_API KERNELS_RETURNS_VECTOR std::vector<device_info> devices();

/// Why `devices()` is empty; "" if it is not.
KERNELS_API std::string no_device_reason();

}  // namespace kernels
