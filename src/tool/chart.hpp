#pragma once

#include <string>
#include <vector>

namespace kernels::tool {

/// Relative residuals over the iterations, on a logarithmic scale. Empty if there is no curve.
std::vector<std::string> draw_history(const std::vector<double>& history);

}  // namespace kernels::tool
