#include "solve/amg/settings.hpp"

#include <algorithm>
#include <cmath>

#include "core/message.hpp"
#include "solve/amg/entry.hpp"

namespace kernels::impl::amg {
namespace {

std::string flush_right(const std::string& text, std::size_t width) {
  return std::string(width - std::min(width - 1, text.size()), ' ') + text;
}

std::string table_row(const std::string& level, const std::string& rows, const std::string& entries,
                      const std::string& bytes) {
  return concat("\n", flush_right(level, 6), flush_right(rows, 12), flush_right(entries, 13),
                flush_right(bytes, 14));
}

}  // namespace

void check_options(const amg_options& options) {
  amg_options checked = options;
  option::integer("block_size", checked.block_size, 0, most_node_unknowns, "").check(amg_name);
  check_rows(amg_name, entry::rows(checked));
}

void check_update(amg_update what) {
  if (what != amg_update::all && what != amg_update::keep_prolongators)
    fail(amg_name, int(what), " is not an amg_update");
}

std::size_t bytes_of_levels(const std::vector<amg_level>& levels) {
  std::size_t bytes = 0;
  for (const amg_level& level : levels) bytes += level.bytes;
  return bytes;
}

double operator_complexity_of(const std::vector<amg_level>& levels) {
  double entries = 0;
  for (const amg_level& level : levels) entries += static_cast<double>(level.nnz);
  return entries == 0 ? 1 : entries / static_cast<double>(levels.front().nnz);
}

std::string describe_levels(const amg_options& options, int vectors,
                            const std::vector<amg_level>& levels,
                            const std::vector<std::string>& remarks) {
  const char* const smoothers[] = {"Chebyshev", "l1-Jacobi", "Gauss-Seidel"};
  std::string text = concat(
      amg_name, ": ", options.aggregation == amg_aggregation::plain ? "plain" : "smoothed",
      " aggregation, ", options.cycle == amg_cycle::w ? "W" : "V", "(", options.smoothing_steps,
      ",", options.smoothing_steps, ") cycle with ", smoothers[static_cast<int>(options.smoother)],
      options.float_values ? ", values in float" : "", "\nblock size ", options.block_size,
      "; near-null vectors: ", vectors, table_row("level", "rows", "entries", "bytes"));
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const amg_level& level = levels[i];
    text += table_row(concat(i), concat(level.rows), concat(level.nnz), concat(level.bytes));
    text += remarks[i];
  }
  const std::int64_t percent = std::llround(100 * operator_complexity_of(levels));
  return concat(text, "\noperator complexity ", percent / 100, ".", percent / 10 % 10, percent % 10,
                "; ", bytes_of_levels(levels), " bytes");
}

}  // namespace kernels::impl::amg
