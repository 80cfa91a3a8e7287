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

void check_options(const char* name, const amg_options& options) {
  amg_options checked = options;
  option::integer("block_size", checked.block_size, 0, most_node_unknowns, "").check(name);
  check_rows(name, entry::rows(checked));
}

void check_coarsening(const amg_options& options, std::int64_t near_null_vectors) {
  const bool is_classical =
      options.coarsening == amg_coarsening::classical || options.coarsening == amg_coarsening::air;
  if (is_classical && (options.block_size > 1 || near_null_vectors > 1)) {
    fail(amg_name, "classical coarsening and AIR take one unknown at each node and one near-null ",
         "vector, but the block size is ", options.block_size, " and ", near_null_vectors,
         " vectors were given; choose aggregation");
  }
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

const char* name_of(amg_smoother smoother) {
  const char* const names[] = {"Chebyshev", "l1-Jacobi", "Gauss-Seidel"};
  return names[static_cast<int>(smoother)];
}

const char* name_of(value_format format) {
  const char* const names[] = {"16 bits", "float", "double"};
  return names[static_cast<int>(format)];
}

std::string describe_levels(const char* name, const amg_options& options,
                            const cycle_summary& cycle,
                            const std::vector<level_summary>& summaries) {
  std::string text = concat(name, ": ", options.cycle == amg_cycle::w ? "W" : "V", "(",
                            options.smoothing_steps, ",", options.smoothing_steps, ") cycle in ",
                            cycle.has_float_vectors      ? "float"
                            : cycle.has_rounded_matrices ? "double, on rounded matrices"
                                                         : "double",
                            cycle.is_by_patches ? ", renumbered by patches" : "");
  if (cycle.near_null_vectors > 0) {
    text +=
        concat("\nblock size ", options.block_size, cycle.is_by_component ? ", by component" : "",
               "; near-null vectors: ", cycle.near_null_vectors,
               cycle.is_smooth_vector_found ? ", found by relaxation" : "");
  }
  text += table_row("level", "rows", "entries", "bytes");
  std::vector<amg_level> levels;
  for (const auto& [level, remarks] : summaries) {
    text += table_row(concat(levels.size()), concat(level.rows), concat(level.nnz),
                      concat(level.bytes));
    text += concat("  ", remarks);
    levels.push_back(level);
  }
  const std::int64_t percent = std::llround(100 * operator_complexity_of(levels));
  return concat(text, "\noperator complexity ", percent / 100, ".", percent / 10 % 10, percent % 10,
                "; ", bytes_of_levels(levels), " bytes");
}

}  // namespace kernels::impl::amg
