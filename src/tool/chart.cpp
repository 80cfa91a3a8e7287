#include "chart.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <sstream>

namespace kernels::tool {

std::vector<std::string> draw_history(const std::vector<double>& history) {
  constexpr int most_lines = 12, label_width = 6;
  constexpr std::size_t most_columns = 60;
  double lowest = INFINITY, highest = 0;
  for (const double residual : history) {
    if (residual > 0 && std::isfinite(residual))
      lowest = std::min(lowest, residual), highest = std::max(highest, residual);
  }
  if (history.size() < 3 || highest == 0) return {};

  const auto top = static_cast<int>(std::lround(std::log10(highest)));
  const int decades = std::max(1, top - static_cast<int>(std::lround(std::log10(lowest))));
  const int decades_per_line = decades / most_lines + 1;
  const int last_line = (decades + decades_per_line - 1) / decades_per_line;
  const std::size_t columns = std::min(history.size(), most_columns);
  std::vector<std::string> lines(static_cast<std::size_t>(last_line) + 1,
                                 std::string(columns, ' '));
  for (std::size_t i = 0; i < history.size(); ++i) {
    if (!std::isfinite(history[i])) continue;
    const double depth = std::round((top - std::log10(history[i])) / decades_per_line);
    lines[static_cast<std::size_t>(std::clamp<double>(depth, 0, last_line))]
         [i * columns / history.size()] = '*';
  }

  int exponent = top;
  for (std::string& line : lines) {
    std::ostringstream label;
    label << std::setw(label_width) << "1e" + std::to_string(exponent) << " |";
    line = label.str() + line.erase(line.find_last_not_of(' ') + 1);
    exponent -= decades_per_line;
  }
  std::ostringstream axis;
  axis << std::setw(label_width + 3) << '0' << std::setw(static_cast<int>(columns) - 1)
       << history.size() - 1;
  lines.push_back(std::string(label_width + 1, ' ') + '+' + std::string(columns, '-'));
  lines.push_back(axis.str());
  return lines;
}

}  // namespace kernels::tool
