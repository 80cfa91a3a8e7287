// Checks of what is typed, and the flags of solve.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include <unistd.h>

#include "commands.hpp"
#include "file_names.hpp"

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

inline void add_number(CLI::App& app, const char* name, double& number, const char* meaning) {
  app.add_option(name, number, meaning)->check(check_not_empty)->capture_default_str();
}

/// Read as a real number, so that 1e4 works and 010 is not octal.
template <class Integer>
void add_count(CLI::App& app, const char* name, Integer& count, const char* meaning) {
  const auto set = [name, &count](double number) {
    constexpr bool is_wide = sizeof(Integer) == 8;
    if (number < 0 || number > (is_wide ? 1e18 : 1e9) || number != std::floor(number)) {
      throw CLI::ValidationError(
          name, std::string("must be a whole number from 0 to ") + (is_wide ? "1e18" : "1e9"));
    }
    count = static_cast<Integer>(number);
  };
  app.add_option_function<double>(name, set, meaning)
      ->check(check_not_empty)
      ->type_name("INT")
      ->default_str(std::to_string(count));
}

/// The names are in the order of the enumerators, and the first is the default.
template <class Choice>
void add_choice(CLI::App& app, const char* name, Choice& choice,
                const std::vector<std::string>& names, const char* meaning) {
  const auto set = [names, &choice](const std::string& given) {
    choice = static_cast<Choice>(std::ranges::find(names, given) - names.begin());
  };
  app.add_option_function<std::string>(name, set, meaning)
      ->check(CLI::IsMember(names))
      ->default_str(names.front());
}

inline void add_multigrid_flags(CLI::App& solve, request& what) {
  amg_options& options = what.choice.amg;
  solve
      .add_option("--near-null-space", what.near_null_space,
                  "For amg: a file of columns that A nearly annuls")
      ->check(check_not_empty);
  solve
      .add_option("--coordinates", what.coordinates,
                  "For amg in elasticity: a file with a row for each node, or beam-M")
      ->check(check_not_empty)
      ->excludes("--near-null-space");
  add_choice(solve, "--amg-aggregation", options.aggregation, {"smoothed", "plain"}, "For amg");
  add_choice(solve, "--amg-cycle", options.cycle, {"v", "w"}, "For amg");
  add_choice(solve, "--amg-smoother", options.smoother, {"chebyshev", "l1-jacobi", "gauss-seidel"},
             "For amg");
  add_count(solve, "--amg-smoothing-steps", options.smoothing_steps,
            "For amg: before and after each correction");
  add_number(solve, "--amg-strength-threshold", options.strength_threshold,
             "For amg: a strong link's share of its row's strongest");
}

inline void add_solve_flags(CLI::App& solve, request& what) {
  solver_choice& choice = what.choice;
  solve
      .add_option("--rhs", what.operand,
                  "The file of b, with a column for each system: Matrix Market, plain columns or "
                  "CSV; by default b = A*ones")
      ->check(check_not_empty);
  solve.add_option("--output", what.output, "Write x here; - is standard output")
      ->check(check_output);
  solve.add_option("--history", what.history, "Write each iteration's residual here, as CSV")
      ->check(check_output);
  solve.add_option("--solver", choice.solver, "The method")
      ->check(CLI::IsMember(solver_names()))
      ->capture_default_str();
  solve.add_option("--preconditioner", choice.preconditioner, "The preconditioner")
      ->check(CLI::IsMember(preconditioner_names()))
      ->capture_default_str();
  solve.add_option("--reorder", what.reorder, "Renumber the unknowns first")
      ->check(CLI::IsMember({"none", "rcm"}))
      ->capture_default_str();
  solve.add_flag("--refine-from-float", choice.refine_from_float,
                 "Solve in float, and refine to double");
  add_number(solve, "--tolerance", choice.iteration.tolerance, "The relative residual to reach");
  add_number(solve, "--absolute-tolerance", choice.iteration.absolute_tolerance,
             "A norm of the residual that is enough too");
  add_count(solve, "--max-iterations", choice.iteration.max_iterations, "The iteration limit");
  add_count(solve, "--restart", choice.iteration.restart, "Iterations between restarts of GMRES");
  add_count(solve, "--block-size", choice.block_size,
            "For block-jacobi, where 0 detects it, and for amg");
  add_number(solve, "--omega", choice.omega, "For sor and ssor");
  add_count(solve, "--polynomial-steps", choice.polynomial.steps, "For chebyshev-polynomial");
  add_count(solve, "--fill-level", choice.factors.fill_level, "For ilu and ic");
  add_number(solve, "--relative-shift", choice.factors.relative_shift, "Factor A + this*diag(A)");
  add_number(solve, "--drop-tolerance", choice.factors.drop_tolerance, "For ilut");
  add_number(solve, "--fill-ratio", choice.factors.fill_ratio, "For ilut: its entries over A's");
  add_count(solve, "--triangular-sweeps", choice.factors.triangular_sweeps,
            "Apply factors by Jacobi sweeps; 0 is exact");
  add_multigrid_flags(solve, what);
}

/// Refuses a flag that would have no effect. What `auto` chooses is checked once it is known.
inline void check_solve_flags(const CLI::App& solve, const request& what) {
  const auto only_for = [&](const char* flag, const char* kind, const std::string& chosen,
                            const std::vector<std::string>& names) {
    std::string list;
    for (const std::string& name : names) {
      if (name == chosen) return;
      list += (list.empty() ? "" : " or ") + name;
    }
    if (solve.count(flag) != 0) throw CLI::ValidationError(flag, "needs " + (kind + (" " + list)));
  };
  only_for("--restart", "--solver", what.choice.solver, {"gmres", "fgmres", "auto"});
  const auto only_with = [&](const char* flag, const std::vector<std::string>& names) {
    only_for(flag, "--preconditioner", what.choice.preconditioner, names);
  };
  only_with("--block-size", {"block-jacobi", "amg"});
  only_with("--omega", {"sor", "ssor"});
  only_with("--polynomial-steps", {"chebyshev-polynomial"});
  only_with("--fill-level", {"ilu", "ic"});
  only_with("--relative-shift", {"ilu", "ic", "ilut"});
  only_with("--triangular-sweeps", {"ilu", "ic", "ilut"});
  only_with("--drop-tolerance", {"ilut"});
  only_with("--fill-ratio", {"ilut"});
  for (const char* flag : {"--near-null-space", "--coordinates", "--amg-aggregation", "--amg-cycle",
                           "--amg-smoother", "--amg-smoothing-steps", "--amg-strength-threshold"})
    only_with(flag, {"amg"});
  for (const char* flag : {"--near-null-space", "--coordinates", "--block-size"}) {
    if (what.choice.preconditioner == "amg" && what.reorder != "none" && solve.count(flag) != 0)
      throw CLI::ValidationError(
          flag, "holds for the given order of the unknowns, which --reorder changes");
  }
}

}  // namespace kernels::tool
