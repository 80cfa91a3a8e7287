#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <optional>
#include <set>

#include "benchmarks.hpp"
#include "solve/hypre.hpp"

namespace {

using namespace kernels::bench;

using case_names = std::vector<std::string>;

/// A size, or a matrix. The matrix is made when a benchmark first asks for it, and serves them all.
class bench_case {
 public:
  bench_case(std::string name, std::string source, bool shuffled)
      : name_(std::move(name)), source_(std::move(source)), shuffled_(shuffled) {}

  const std::string& name() const { return name_; }
  const problem& matrix() {
    if (!matrix_) matrix_.emplace(name_, source_, shuffled_);
    return *matrix_;
  }

 private:
  std::string name_, source_;
  bool shuffled_;
  std::optional<problem> matrix_;
};

struct benchmark {
  std::string name;
  bool needs_gpu;
  std::vector<result> (*measure)(bench_case& input);
  case_names cases;
  case_names systems{};  ///< of applications/make.py
  std::string (*why_not)() = nullptr;
};

template <auto Measure>
std::vector<result> on_matrix(bench_case& input) {
  return Measure(input.matrix());
}

template <auto Measure>
std::vector<result> on_size(bench_case& input) {
  return Measure(input.name());
}

std::vector<benchmark> all_benchmarks() {
  const std::vector<std::string> columns{"2", "4", "8", "16", "32"};
  const std::vector<std::string> orders{"3", "5", "8", "16", "32"};
  const std::vector<std::string> blocks{"16", "256", "4096", "mixed", "65536", "1048576"};
  const std::vector<std::string> matrices{"grid5-4096", "grid7-256",  "grid27-160", "elastic-80",
                                          "mesh-160",   "uniform-22", "rmat-22",    "circuit-23"};
  const std::vector<std::string> host_matrices{"grid5-2048", "grid7-128", "grid27-80",
                                               "elastic-40", "mesh-80",   "uniform-20",
                                               "rmat-20",    "circuit-21"};
  const std::vector<std::string> factors{"grid5-2048", "grid7-128",  "grid27-80", "elastic-32",
                                         "mesh-64",    "uniform-18", "rmat-15"};
  const std::vector<std::string> elliptic{"poisson-128", "poisson-256", "aniso-128", "jumps-128",
                                          "poisson27-128"};
  const case_names meshes{"heat-p1",   "heat-p2", "steel", "maxwell",          "rotated",
                          "reservoir", "stokes",  "plate", "interior-penalty", "neighbours"};
  const case_names scalar_systems{"heat-p1", "heat-p2",   "inclusions",       "per-volume",
                                  "rotated", "reservoir", "interior-penalty", "neighbours"};
  const auto scalar_systems_and = [&](case_names more) {
    more.insert(more.begin(), scalar_systems.begin(), scalar_systems.end());
    return more;
  };
  return {
#if KERNELS_HAS_CUDA
      {"spmv", true, on_matrix<measure_spmv>, matrices, meshes},
      {"spmv-forms", true, on_matrix<measure_spmv_forms>, matrices, meshes},
      {"rcm", true, on_matrix<measure_rcm>, {"grid7-128", "mesh-96"}, meshes},
      {"spgemm", true, on_matrix<measure_spgemm>, factors},
      {"add-transpose", true, on_matrix<measure_sum_and_transpose>, factors},
      {"scaling", true, on_size<measure_scaling>, {"grid5", "arrow"}},
      {"cg", true, on_matrix<measure_cg>, {"grid7-32", "grid7-64", "grid7-256"}},
      {"amg", true, on_matrix<measure_multigrid>, elliptic,
       scalar_systems_and(
           {"neumann", "identity-rows", "plate", "steel", "rubber", "upwind", "maxwell"}),
       [] { return why_no_hypre(true); }},
      {"auto",
       true,
       on_matrix<measure_automatic>,
       {"poisson-128"},
       scalar_systems_and({"neumann", "identity-rows", "plate", "steel", "rubber", "upwind",
                           "maxwell", "helmholtz", "supg", "stokes", "oseen"})},
      {"eigs",
       true,
       on_matrix<measure_eigenpairs>,
       {"poisson-64"},
       {"heat-p1", "steel"},
       [] { return why_no_hypre(true); }},
      {"amg-8-columns",
       true,
       on_matrix<measure_columns>,
       {"poisson-128"},
       {"heat-p1", "steel", "reservoir"}},
      {"triangular",
       true,
       on_matrix<measure_triangular>,
       {"grid5-1024", "grid7-128", "grid27-96", "elastic-40", "mesh-96"},
       {"heat-p1", "steel", "rotated", "reservoir", "plate"}},
      {"orderings",
       true,
       on_matrix<measure_orderings>,
       {"poisson-128"},
       {"heat-p1", "steel", "rotated", "reservoir", "plate"}},
      {"batched-solvers",
       true,
       on_matrix<measure_batched_solvers>,
       {"grid7-3", "grid27-4", "grid7-6", "grid5-32"}},
      {"partition", true, on_matrix<measure_partition>, {"grid7-256"}},
      {"vectors", true, on_size<measure_vectors>, {"2^26"}},
      {"dot-to-host", true, on_size<measure_dot_to_host>, {"10000"}},
      {"tall", true, on_size<measure_tall>, columns},
      {"batched", true, on_size<measure_batched>, orders},
      {"spectra", true, on_size<measure_spectra>, orders},
      {"heap", true, on_size<measure_heap>, blocks},
      {"bandwidth",
       true,
       on_size<measure_bandwidth>,
       {"vectors", "matrices", "4", "8", "16", "32"}},
#endif
#ifdef KERNELS_BENCH_HAS_CUDSS
      {"direct",
       true,
       on_matrix<measure_direct>,
       {"grid5-1024", "poisson-100"},
       {"heat-p1", "heat-p2", "steel", "maxwell", "reservoir", "rotated", "plate", "helmholtz",
        "stokes", "oseen", "supg"}},
#endif
#ifdef KERNELS_BENCH_HAS_CHOLMOD
      {"host-direct",
       false,
       on_matrix<measure_host_direct>,
       {"poisson-40"},
       {"heat-p1", "steel", "reservoir", "rotated", "plate"}},
#endif
#if KERNELS_HAS_CUDA_MALLOC_ASYNC
      {"async-allocate", true, on_size<measure_allocate>, {"8MiB"}},
#endif
      {"host-vectors", false, on_size<measure_host_vectors>, {"2^24"}},
      {"host-tall", false, on_size<measure_host_tall>, columns},
      {"host-batched", false, on_size<measure_host_batched>, orders},
      {"host-heap", false, on_size<measure_host_heap>, blocks},
      {"host-spgemm", false, on_matrix<measure_host_spgemm>, factors},
      {"host-amg",
       false,
       on_matrix<measure_host_multigrid>,
       {"poisson-64"},
       scalar_systems_and({"steel"}),
       [] { return why_no_hypre(false); }},
      {"host-eigs",
       false,
       on_matrix<measure_host_eigenpairs>,
       {"poisson-32"},
       {"heat-p1", "steel"},
       [] { return why_no_hypre(false); }},
      {"host-scaling", false, on_size<measure_host_scaling>, {"grid5", "arrow"}},
      {"read", false, on_matrix<measure_read>, {"grid27-100"}, {}, why_not_read},
#ifdef KERNELS_BENCH_PETSC_PLUGIN
      {"petsc-matmult", false, on_matrix<measure_petsc_matmult>, host_matrices, meshes},
#endif
      {"host-spmv", false, on_matrix<measure_host_spmv>, host_matrices, meshes}};
}

struct request {
  std::vector<std::string> benchmarks;
  case_names cases;
  std::string systems_folder;
  bool systems_only = false;
  bool shuffled = false;
  bool json = false;

  std::string file_of(const std::string& system) const {
    return std::filesystem::path(systems_folder) / (system + ".mtx");
  }
  std::string source_of(const std::string& name) const {
    return !systems_folder.empty() && std::filesystem::exists(file_of(name)) ? file_of(name) : name;
  }
};

case_names cases_to_run(const benchmark& next, const request& asked) {
  if (!asked.cases.empty()) return asked.cases;
  if (asked.systems_folder.empty()) return next.cases;
  for (const std::string& system : next.systems) {
    if (!std::filesystem::exists(asked.file_of(system)))
      throw std::runtime_error(next.name + " needs " + asked.file_of(system) +
                               ", which perf/applications/make.py writes");
  }
  case_names cases = next.systems;
  if (!asked.systems_only) cases.insert(cases.end(), next.cases.begin(), next.cases.end());
  return cases;
}

/// Those that were asked for and can run here, each with the cases that it is to run.
std::vector<benchmark> benchmarks_to_run(const request& asked) {
  std::vector<benchmark> chosen;
  for (benchmark& next : all_benchmarks()) {
    const bool named = std::ranges::count(asked.benchmarks, next.name) > 0;
    if (!named && !asked.benchmarks.empty()) continue;
    next.cases = cases_to_run(next, asked);
    std::string obstacle = next.cases.empty() ? "it has no application systems"
                           : next.needs_gpu   ? kernels::no_device_reason()
                                              : "";
    if (obstacle.empty() && next.why_not != nullptr) obstacle = next.why_not();
    if (obstacle.empty()) {
      chosen.push_back(next);
    } else if (named) {
      throw std::runtime_error(next.name + " cannot run: " + obstacle);
    } else {
      std::cerr << "skipping " << next.name << ": " << obstacle << '\n';
    }
  }
  return chosen;
}

/// Runs case by case, so that a file is read once.
std::vector<result> measure_all(const std::vector<benchmark>& chosen, const request& asked) {
  std::vector<result> rows;
  std::set<std::string> done;
  for (const benchmark& first : chosen) {
    for (const std::string& name : first.cases) {
      if (!done.insert(name).second) continue;
      bench_case input(name, asked.source_of(name), asked.shuffled);
      for (const benchmark& next : chosen) {
        if (std::ranges::count(next.cases, name) == 0) continue;
        for (const result& row : next.measure(input)) {
          (asked.json ? std::cerr : std::cout) << as_line(row) << '\n' << std::flush;
          rows.push_back(row);
        }
      }
    }
  }
  return rows;
}

std::string devices_of(const std::vector<benchmark>& chosen) {
  const bool uses_gpu = std::ranges::any_of(chosen, &benchmark::needs_gpu);
  std::string gpu = uses_gpu ? kernels::devices().front().name : "";
  if (std::ranges::all_of(chosen, &benchmark::needs_gpu)) return gpu;
  return gpu + (uses_gpu ? " and " : "") + processor_name();
}

int run_program(int argc, char** argv) {
  std::vector<std::string> names;
  std::ranges::transform(all_benchmarks(), std::back_inserter(names), &benchmark::name);

  CLI::App app(
      "Times libkernels beside cuSPARSE, cuBLAS, cuDSS, hypre, CHOLMOD, OpenBLAS, Eigen, MKL and "
      "SciPy.",
      "kernels-bench");
  request asked;
  app.add_option("benchmarks", asked.benchmarks, "By default all that this machine can run")
      ->check(CLI::IsMember(names));
  auto* const cases =
      app.add_option("--cases", asked.cases,
                     "Names of generators or systems, files or sizes, in place of the usual ones")
          ->delimiter(',');
  auto* const systems =
      app.add_option("--systems", asked.systems_folder,
                     "A folder that perf/applications/make.py wrote; its systems run too")
          ->check(CLI::ExistingDirectory);
  app.add_flag("--systems-only", asked.systems_only, "Leave out the generators")
      ->needs(systems)
      ->excludes(cases);
  app.add_flag("--shuffle", asked.shuffled, "Permute rows and columns at random");
  app.add_flag("--json", asked.json, "Print JSON; the table goes to standard error");
  CLI11_PARSE(app, argc, argv);

  const std::vector<benchmark> chosen = benchmarks_to_run(asked);
  const std::vector<result> rows = measure_all(chosen, asked);
  if (asked.json) std::cout << as_json(devices_of(chosen), rows) << '\n';
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run_program(argc, argv);
  } catch (const std::exception& failure) {
    std::cerr << "kernels-bench: " << failure.what() << '\n';
    return 2;
  }
}
