#pragma once

#include <string>
#include <vector>

#include <kernels/core/macros.hpp>

namespace kernels {

/// Writes a solve's `history` as CSV, under the heading `iteration,relative_residual`. A failure
/// throws `file_error`, and leaves an old file whole.
KERNELS_API void write_history(const std::string& path, const std::vector<double>& history);

}  // namespace kernels
