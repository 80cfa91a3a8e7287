#include "solve/amg/settings.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/message.hpp"
#include "solve/amg/entry.hpp"
#include "solve/amg/ranks/group.hpp"

namespace kernels::impl::amg {
namespace {

std::string flush_right(const auto& cell, std::size_t width) {
  const std::string text = concat(cell);
  return std::string(width - std::min(width - 1, text.size()), ' ') + text;
}

std::string table_row(const auto& level, const auto& rows, const auto& entries, const auto& bytes) {
  return concat("\n", flush_right(level, 6), flush_right(rows, 12), flush_right(entries, 13),
                flush_right(bytes, 14));
}

std::string describe_traffic(const std::vector<level_summary>& summaries, int scalar_bytes) {
  if (summaries.front().exchanges == 0) return "";
  const auto line = [](const auto&... cells) { return concat("\n", flush_right(cells, 11)...); };
  std::string text =
      concat("\na visit of a level sends, in all and from one rank at most, with no reduction:",
             line("level", "ranks", "exchanges", "messages", "bytes", "messages", "bytes"));
  for (std::size_t i = 0; i < summaries.size() && summaries[i].exchanges > 0; ++i) {
    const level_traffic& sent = summaries[i].traffic;
    text += line(i, sent.ranks, summaries[i].exchanges, sent.messages, sent.scalars * scalar_bytes,
                 sent.most_messages, sent.most_scalars * scalar_bytes);
  }
  return text;
}

}  // namespace

level_traffic level_traffic::operator+(const level_traffic& other) const {
  return {ranks + other.ranks, messages + other.messages, scalars + other.scalars,
          std::max(most_messages, other.most_messages), std::max(most_scalars, other.most_scalars)};
}

amg_options options_of(const solver_settings& settings) {
  if (const std::string named = settings.get("preconditioner");
      named != "auto" && named != amg_name)
    fail(amg_name, "only amg works across ranks, but the settings name ", quote(named));
  solver_settings(settings).set("preconditioner", amg_name).check();
  amg_options options;
  for (const option& row : entry::rows(options)) row.read(amg_name, settings);
  return options;
}

std::int64_t agreed_width(rank_group& ranks, const amg_options& options, std::int64_t rows,
                          std::int64_t width) {
  struct choices {
    std::int64_t width;
    std::size_t options_hash;
  };
  amg_options listed = options;
  std::string text;
  for (const option& row : entry::rows(listed)) text += row.text() + " ";
  const auto all = ranks.from_all(choices{rows == 0 ? -1 : width, std::hash<std::string>{}(text)});
  const std::int64_t most = std::ranges::max(all, {}, &choices::width).width;
  if (rows > 0 && width != most)
    fail(amg_name, "there are ", width, " near-null vectors, but another rank has ", most);
  if (std::hash<std::string>{}(text) != all.front().options_hash)
    fail(amg_name, "the options or the backend differ from those of rank 0");
  return std::max<std::int64_t>(most, 0);
}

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
  for (const level_summary& each : summaries) {
    const amg_level& level = each.size;
    text += table_row(levels.size(), level.rows, level.nnz, level.bytes) + "  " + each.remarks;
    levels.push_back(level);
  }
  const std::int64_t percent = std::llround(100 * operator_complexity_of(levels));
  return concat(text, "\noperator complexity ", percent / 100, ".", percent / 10 % 10, percent % 10,
                "; ", bytes_of_levels(levels), " bytes",
                describe_traffic(summaries, cycle.scalar_bytes));
}

}  // namespace kernels::impl::amg
