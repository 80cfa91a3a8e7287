#pragma once

#include <string>
#include <vector>

#include <kernels/core/macros.hpp>

namespace kernels {

/// Writes a solve's `history` as CSV, under the heading `iteration,relative_residual`. A failure
/// throws `file_error`, and leaves an old file whole.
KERNELS_API void write_history(const std::string& path, const std::vector<double>& history);

/// The same for several right-hand sides, one after another. A third field, `column`, counts them
/// from 1.
KERNELS_API void write_histories(const std::string& path,
                                 const std::vector<std::vector<double>>& histories);

}  // namespace kernels
