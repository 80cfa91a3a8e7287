// Which GPUs the library has code for. It is told from the build's list, since asking CUDA would
// start a context on each.
#pragma once

#include <string>

namespace kernels::impl {

/// Why this device cannot run the library's kernels, and what to do; "" if it can.
std::string missing_code_reason(int device);

}  // namespace kernels::impl
