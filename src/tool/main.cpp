#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>
#include <iostream>

#include <kernels/core/error.hpp>
#include <kernels/core/info.hpp>

#include "commands.hpp"
#include "flags.hpp"

namespace kernels::tool {
namespace {

constexpr int exit_not_converged = 1;
constexpr int exit_error = 2;

CLI::App* add_command(CLI::App& app, request& what, command action, const char* name,
                      const char* summary) {
  CLI::App* sub = app.add_subcommand(name, summary);
  add_input(*sub, "A", what.matrix,
            "A Matrix Market file, plain or gzip; a SuiteSparse archive; - for standard "
            "input; or a generator: grid5-M, grid7-M, "
            "grid27-M, elastic-M, mesh-M, poisson-M, poisson27-M, aniso-M, jumps-M, beam-M, "
            "uniform-S, rmat-S, circuit-S")
      ->required();
  sub->add_option("--backend", what.backend, "By default the GPU if there is one")
      ->check(CLI::IsMember({"host", "cuda"}));
  sub->callback([&what, action] { what.action = action; });
  return sub;
}

int run_program(int argc, char** argv) {
  CLI::App app("Sparse linear algebra on the GPU or the host.", "kernels");
  app.set_version_flag("--version", version());
  app.footer("Exit status: 0 on success, 1 if solve or eigs did not converge, 2 on any error.");
  app.require_subcommand(0, 1);

  request what;
  CLI::App* info = app.add_subcommand("info", "Show the version, build options and devices");
  CLI::App* inspect = add_command(app, what, command::inspect, "inspect", "Describe a matrix");
  CLI::App* multiply = add_command(app, what, command::multiply, "multiply", "Compute A*B");
  add_input(*multiply, "B", what.operand,
            "A sparse matrix, as A is, or one or more vectors: an array file, plain columns or CSV")
      ->required();
  multiply->add_flag("--transpose-a", what.transposes_matrix, "Transpose A, without conjugating");
  multiply->add_flag("--transpose-b", what.transposes_operand, "Transpose B, without conjugating");
  multiply->add_option("--output", what.output, "Write the product here; - is standard output")
      ->required()
      ->check(check_output);
  CLI::App* solve = add_command(app, what, command::solve, "solve", "Solve A*x = b");
  add_solve_flags(*solve, what);
  CLI::App* eigs =
      add_command(app, what, command::eigs, "eigs", "Find eigenpairs of A*x = lambda*M*x");
  add_eigs_flags(*eigs, what);
  bool json = false;
  for (CLI::App* sub : {&app, info, inspect, multiply, solve, eigs}) {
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
  if (solve->parsed()) {
    what.settings = read_settings(*solve);
    check_solve_flags(*solve, what);
  }
  if (eigs->parsed()) {
    what.settings = read_settings(*eigs);
    what.settings.check_all_used(what.settings.values());
  }
  check_distinct_files(what);

  const outcome done = info->parsed() ? outcome{describe_installation()} : run(what);
  const bool is_output_taken = what.output == standard_stream || what.history == standard_stream;
  std::ostream& out = is_output_taken ? std::cerr : std::cout;
  out << (json ? as_json(done.result) : as_text(done.result)) << std::flush;
  if (!std::cout) throw std::runtime_error("cannot write to standard output");
  return done.succeeded ? 0 : exit_not_converged;
}

int run_reporting_errors(int argc, char** argv) {
  try {
    return run_program(argc, argv);
  } catch (const CLI::ParseError& problem) {
    std::cerr << "kernels: " << printable(problem.what()) << "; see --help\n";
  } catch (const file_error& problem) {
    std::cerr << printable(problem.what()) << '\n';
  } catch (const std::bad_alloc&) {
    std::cerr << "kernels: out of memory\n";
  } catch (const std::exception& problem) {
    std::cerr << "kernels: " << printable(problem.what()) << '\n';
  }
  return exit_error;
}

}  // namespace
}  // namespace kernels::tool

int main(int argc, char** argv) {
  using namespace kernels::tool;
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
