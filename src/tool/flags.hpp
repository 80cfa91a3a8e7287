// Checks of what is typed, and the flags of solve and eigs.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <functional>
#include <iomanip>
#include <sstream>
#include <string>
#include <vector>

#include <unistd.h>

#include "commands.hpp"
#include "file_names.hpp"
#include "option_text.hpp"

namespace kernels::tool {

inline std::string check_not_empty(const std::string& name) {
  return name.empty() ? "the value is empty" : "";
}

/// Checked before the work starts, which would otherwise be lost.
inline std::string check_output(const std::string& path) {
  if (path == standard_stream) return "";
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  if (std::filesystem::is_directory(path)) return path + " is a folder";
  if (!folder.empty() && !std::filesystem::is_directory(folder)) {
    return "the folder " + folder.string() + " does not exist";
  }
  const bool replaces = !std::filesystem::exists(path) || (std::filesystem::is_regular_file(path) &&
                                                           !std::filesystem::is_symlink(path));
  if (replaces && access(folder.empty() ? "." : folder.c_str(), W_OK) != 0)
    return "the folder of " + path + " is not writable";
  if (std::filesystem::exists(path) && access(path.c_str(), W_OK) != 0)
    return path + " is not writable";
  return check_not_empty(path);
}

inline CLI::Option* add_input(CLI::App& command, const char* flag, std::string& name,
                              const char* help) {
  return command.add_option(flag, name, help)->check(check_not_empty);
}

/// With keys in `only`, the others get no flag of their own.
inline void add_setting_flags(CLI::App& solve, const std::vector<std::string>& only = {}) {
  const char* const heading = "Settings";
  std::string set_help = "Any setting by its key, such as max_iterations=500. May be repeated.";
  for (const option_info& option : option_catalogue()) {
    if (!only.empty() && std::ranges::count(only, option.key) == 0) continue;
    if (option.kind == option_kind::group) {
      set_help += "\n" + option.key + ".KEY: " + explanation_of(option);
    } else if (option.kind == option_kind::flag) {
      const std::string help = explanation_of(option);
      solve.add_flag(flag_of(option.key), help)->group(heading);
    } else {
      solve.add_option(flag_of(option.key))
          ->description(explanation_of(option))
          ->type_name(placeholder_of(option.kind))
          ->group(heading);
    }
  }
  solve.add_option("--set")
      ->description(set_help)
      ->type_name("KEY=VALUE")
      ->take_all()
      ->group(heading);
}

inline std::string list_of_methods(const char* heading, const std::vector<method_info>& methods) {
  std::ostringstream list;
  list << heading << ":\n" << std::left;
  for (const method_info& method : methods)
    list << "  " << std::setw(27) << method.name << ' ' << method.help << '\n';
  return list.str() + '\n';
}

/// What solve and eigs may be told about A.
inline void add_matrix_flags(CLI::App& command, request& what) {
  add_input(command, "--near-null-space", what.near_null_space,
            "For multigrid: a file of columns that A nearly annuls");
  add_input(command, "--coordinates", what.coordinates,
            "For amg in elasticity, and for ams: a file with a row for each node, or beam-M")
      ->excludes("--near-null-space");
  command
      .add_option(
          "--half", what.half,
          "A, and any mass matrix, holds only one triangle, although its banner says general")
      ->check(CLI::IsMember({"no", "symmetric", "hermitian"}))
      ->capture_default_str();
}

inline void add_eigs_flags(CLI::App& eigs, request& what) {
  add_input(eigs, "--mass", what.mass, "M, as A is; by default the identity");
  // CLI11 would read 010 as octal.
  const CLI::Validator in_decimal(
      [](std::string& typed) -> std::string {
        if (typed.empty() || typed.find_first_not_of("0123456789") != std::string::npos ||
            typed.erase(0, typed.find_first_not_of('0')).empty())
          return "must be a whole number, 1 or more";
        return "";
      },
      "");
  eigs.add_option("--count", what.count, "How many pairs")
      ->transform(in_decimal)
      ->default_str(std::to_string(usual_pair_count));
  eigs.add_option("--near", what.near, "Those nearest to this number, and not the lowest")
      ->check(check_not_empty);
  eigs.add_flag("--highest", what.wants_highest, "The highest, and not the lowest")
      ->excludes("--near");
  eigs.add_option("--output", what.output, "Write the vectors here; - is standard output")
      ->check(check_output);
  add_input(eigs, "--first-guess", what.first_guess, "A file of columns to start from");
  add_input(eigs, "--constraints", what.constraints,
            "A file of columns to which the vectors must be orthogonal, in M")
      ->excludes("--near");
  add_matrix_flags(eigs, what);
  add_setting_flags(eigs,
                    {"solver", "preconditioner", "tolerance", "max_iterations", "block_size"});
  eigs.get_option("--solver")
      ->description("auto, or direct for factors and a proof that no pair was missed");
}

inline void add_solve_flags(CLI::App& solve, request& what) {
  add_input(solve, "--rhs", what.operand,
            "The file of b, with a column for each system: Matrix Market, plain columns or "
            "CSV; by default b = A*ones");
  solve.add_option("--output", what.output, "Write x here; - is standard output")
      ->check(check_output);
  solve.add_option("--history", what.history, "Write each iteration's residual here, as CSV")
      ->check(check_output);
  solve.add_option("--reorder", what.reorder, "Renumber the unknowns first")
      ->check(CLI::IsMember({"none", "rcm"}))
      ->capture_default_str();
  add_matrix_flags(solve, what);
  add_input(solve, "--gradient", what.gradient,
            "For ams: the discrete gradient, a row for each edge")
      ->needs("--coordinates");
  add_input(solve, "--null-space", what.null_space,
            "A file of columns that A annuls, to be projected out");
  add_input(solve, "--fields", what.fields,
            "For schur and fields: a file with each unknown's field, from 0");
  add_input(solve, "--schur-matrix", what.schur_matrix,
            "For schur: what stands for the Schur complement, such as the pressure's mass matrix");
  add_setting_flags(solve);
  solve.footer(list_of_methods("Solvers", solver_catalogue()) +
               list_of_methods("Preconditioners", preconditioner_catalogue()) + solve.get_footer());
}

/// --set comes last, so that it overrides a flag.
inline typed_settings read_settings(const CLI::App& solve) {
  typed_settings settings;
  for (const option_info& option : option_catalogue()) {
    if (option.kind == option_kind::group) continue;
    const std::string flag = flag_of(option.key);
    const CLI::Option* const typed = solve.get_option_no_throw(flag);
    if (typed == nullptr) continue;
    for (const std::string& value : typed->results()) settings.set(option.key, value, flag);
  }
  for (const std::string& pair : solve.get_option("--set")->results()) {
    const std::size_t sign = pair.find('=');
    if (sign == std::string::npos) throw CLI::ValidationError("--set " + pair, "needs KEY=VALUE");
    const std::string key = pair.substr(0, sign);
    settings.set(key, pair.substr(sign + 1), "--set " + key);
  }
  return settings;
}

inline void check_hint_flags(const CLI::App& solve, const request& what) {
  const solver_settings& settings = what.settings.values();
  const std::string group = near_null_space_group(settings);
  const bool is_open = settings.get(group + "preconditioner") == "auto";
  const bool is_taken = is_open || takes_near_null_space(settings.get(group + "preconditioner"));
  const auto check_order = [&](const std::string& flag) {
    if (what.reorder != "none")
      throw CLI::ValidationError(
          flag, "holds for the given order of the unknowns, which --reorder changes");
  };
  for (const char* flag : {"--null-space", "--fields", "--schur-matrix"}) {
    if (solve.count(flag) > 0) check_order(flag);
  }
  if ((is_open && !what.gradient.empty()) ||
      traits_of(settings.get(group + "preconditioner")).needs_gradient) {
    if (what.gradient.empty())
      throw CLI::ValidationError(settings.get(group + "preconditioner"),
                                 "needs --gradient and --coordinates");
    return check_order("--gradient");
  }
  if (!what.gradient.empty())
    throw CLI::ValidationError("--gradient",
                               "needs " + way_to_choose(group, "preconditioner", "ams"));
  const std::string solver = settings.get("solver");
  for (const char* flag : {"--near-null-space", "--coordinates"}) {
    if (solve.count(flag) == 0) continue;
    if (!is_taken || solver == "direct" || solver == "lsmr") {
      std::vector<std::string> takers = preconditioner_names();
      std::erase_if(takers, std::not_fn(takes_near_null_space));
      throw CLI::ValidationError(
          flag, "needs " + way_to_choose(group, "preconditioner", listed(takers, "or")));
    }
    check_order(flag);
  }
  if (is_taken && settings.has(group + "block_size"))
    check_order(what.settings.spelling_of(group + "block_size"));
}

/// Refuses a flag that would have no effect. What `auto` chooses is checked once it is known.
inline void check_solve_flags(const CLI::App& solve, const request& what) {
  const solver_settings& settings = what.settings.values();
  what.settings.check_all_used(settings);
  check_hint_flags(solve, what);
  if (!what.history.empty() && settings.get("keep_history") == "false")
    throw CLI::ValidationError(
        "--history",
        "needs the history, which " + what.settings.spelling_of("keep_history") + " turns off");
}

}  // namespace kernels::tool
