#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include <kernels/core/error.hpp>
#include <kernels/core/info.hpp>

#include "commands.hpp"

namespace {

using kernels::tool::command;
using kernels::tool::request;

constexpr int exit_not_converged = 1;
constexpr int exit_error = 2;

std::string check_not_empty(const std::string& name) {
  return name.empty() ? "the value is empty" : "";
}

/// Checked before the work starts, which would otherwise be lost.
std::string check_output(const std::string& path) {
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

CLI::App* add_command(CLI::App& app, request& what, command action, const char* name,
                      const char* summary) {
  CLI::App* sub = app.add_subcommand(name, summary);
  sub->add_option("A", what.matrix,
                  "A Matrix Market file, plain or gzip, or a generator: grid5-M, grid7-M, "
                  "grid27-M, elastic-M, mesh-M, uniform-S, rmat-S, circuit-S")
      ->required()
      ->check(check_not_empty);
  sub->add_option("--backend", what.backend, "By default the GPU if there is one")
      ->check(CLI::IsMember({"host", "cuda"}));
  sub->callback([&what, action] { what.action = action; });
  return sub;
}

void add_solve_options(CLI::App& solve, request& what) {
  solve.add_option("--rhs", what.operand, "The file of b; by default b = A*ones")
      ->check(check_not_empty);
  solve.add_option("--output", what.output, "Write x here")->check(check_output);
  solve.add_option("--solver", what.solver, "The method")
      ->check(CLI::IsMember({"cg"}))
      ->capture_default_str();
  solve.add_option("--preconditioner", what.preconditioner, "The preconditioner")
      ->check(CLI::IsMember({"none", "jacobi"}))
      ->capture_default_str();
  solve.add_option("--tolerance", what.options.tolerance, "The relative residual to reach")
      ->check(check_not_empty)
      ->capture_default_str();
  // Read as a real number, so that 1e4 works and 010 is not octal.
  const auto set_limit = [&what](double limit) {
    if (limit < 0 || limit > 1e18 || limit != std::floor(limit)) {
      throw CLI::ValidationError("--max-iterations", "must be a whole number from 0 to 1e18");
    }
    what.options.max_iterations = static_cast<std::int64_t>(limit);
  };
  solve.add_option_function<double>("--max-iterations", set_limit, "The iteration limit")
      ->check(check_not_empty)
      ->type_name("INT")
      ->default_str(std::to_string(what.options.max_iterations));
}

int run_program(int argc, char** argv) {
  CLI::App app("Sparse linear algebra on the GPU or the host.", "kernels");
  app.set_version_flag("--version", kernels::version());
  app.footer("Exit status: 0 on success, 1 if a solve did not converge, 2 on any error.");
  app.require_subcommand(0, 1);

  request what;
  CLI::App* info = app.add_subcommand("info", "Show the version, build options and devices");
  CLI::App* inspect = add_command(app, what, command::inspect, "inspect", "Describe a matrix");
  CLI::App* multiply = add_command(app, what, command::multiply, "multiply", "Compute A*B");
  multiply
      ->add_option("B", what.operand,
                   "A sparse matrix, as A is, or an array file of one or more vectors")
      ->required()
      ->check(check_not_empty);
  multiply->add_flag("--transpose-a", what.transposes_matrix, "Transpose A, without conjugating");
  multiply->add_flag("--transpose-b", what.transposes_operand, "Transpose B, without conjugating");
  multiply->add_option("--output", what.output, "Write the product here")
      ->required()
      ->check(check_output);
  CLI::App* solve = add_command(app, what, command::solve, "solve", "Solve A*x = b");
  add_solve_options(*solve, what);
  bool json = false;
  for (CLI::App* sub : {&app, info, inspect, multiply, solve}) {
    sub->add_flag("--json", json, "Print one JSON object");
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return exit_error;
  }

  const kernels::tool::outcome done =
      info->parsed() ? kernels::tool::outcome{kernels::tool::describe_installation()} : run(what);
  std::cout << (json ? as_json(done.result) : as_text(done.result)) << std::flush;
  if (!std::cout) throw std::runtime_error("cannot write to standard output");
  return done.succeeded ? 0 : exit_not_converged;
}

int run_reporting_errors(int argc, char** argv) {
  using kernels::tool::printable;
  try {
    return run_program(argc, argv);
  } catch (const CLI::ParseError& problem) {
    std::cerr << "kernels: " << printable(problem.what()) << "; see --help\n";
  } catch (const kernels::file_error& problem) {
    std::cerr << printable(problem.what()) << '\n';
  } catch (const std::bad_alloc&) {
    std::cerr << "kernels: out of memory\n";
  } catch (const std::exception& problem) {
    std::cerr << "kernels: " << printable(problem.what()) << '\n';
  }
  return exit_error;
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // so that a file size limit is an error like a full disk
  // OpenMP calls exit(1) when it lacks the memory for a thread, which would read as "not
  // converged".
  static bool finished = false;
  std::atexit([] {
    if (!finished) std::_Exit(exit_error);
  });
  const int status = run_reporting_errors(argc, argv);
  finished = true;
  return status;
}
