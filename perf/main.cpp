#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "benchmarks.hpp"

namespace {

using namespace kernels::bench;

struct benchmark {
  std::string name;
  bool needs_gpu;
  std::vector<result> (*measure)(const std::string& name, bool shuffled);
  std::vector<std::string> cases;
  std::string (*why_not)() = nullptr;
};

template <auto Measure>
std::vector<result> on_matrix(const std::string& source, bool shuffled) {
  return Measure(problem(source, shuffled));
}

template <auto Measure>
std::vector<result> on_size(const std::string& size, bool /*shuffled*/) {
  return Measure(size);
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
  return {
#if KERNELS_HAS_CUDA
      {"spmv", true, on_matrix<measure_spmv>, matrices},
      {"spmv-forms", true, on_matrix<measure_spmv_forms>, matrices},
      {"spgemm", true, on_matrix<measure_spgemm>, factors},
      {"add-transpose", true, on_matrix<measure_sum_and_transpose>, factors},
      {"scaling", true, on_size<measure_scaling>, {"grid5", "arrow"}},
      {"cg", true, on_matrix<measure_cg>, {"grid7-32", "grid7-64", "grid7-256"}},
      {"amg", true, on_matrix<measure_multigrid>, elliptic},
      {"triangular",
       true,
       on_matrix<measure_triangular>,
       {"grid5-1024", "grid7-128", "grid27-96", "elastic-40", "mesh-96"}},
      {"batched-solvers",
       true,
       on_matrix<measure_batched_solvers>,
       {"grid7-3", "grid27-4", "grid7-6", "grid5-32"}},
      {"partition", true, on_matrix<measure_partition>, {"grid7-256"}},
      {"vectors", true, on_size<measure_vectors>, {"2^26"}},
      {"dot-to-host", true, on_size<measure_dot_to_host>, {"10000"}},
      {"tall", true, on_size<measure_tall>, columns},
      {"batched", true, on_size<measure_batched>, orders},
      {"heap", true, on_size<measure_heap>, blocks},
      {"bandwidth",
       true,
       on_size<measure_bandwidth>,
       {"vectors", "matrices", "4", "8", "16", "32"}},
#endif
#if KERNELS_HAS_CUDA_MALLOC_ASYNC
      {"async-allocate", true, on_size<measure_allocate>, {"8MiB"}},
#endif
      {"host-vectors", false, on_size<measure_host_vectors>, {"2^24"}},
      {"host-tall", false, on_size<measure_host_tall>, columns},
      {"host-batched", false, on_size<measure_host_batched>, orders},
      {"host-heap", false, on_size<measure_host_heap>, blocks},
      {"host-spgemm", false, on_matrix<measure_host_spgemm>, factors},
      {"host-amg", false, on_matrix<measure_host_multigrid>, elliptic},
      {"host-scaling", false, on_size<measure_host_scaling>, {"grid5", "arrow"}},
      {"read", false, on_matrix<measure_read>, {"grid27-100"}, why_not_read},
#ifdef KERNELS_BENCH_PETSC_PLUGIN
      {"petsc-matmult", false, on_matrix<measure_petsc_matmult>, host_matrices},
#endif
      {"host-spmv", false, on_matrix<measure_host_spmv>, host_matrices}};
}

int run_program(int argc, char** argv) {
  const std::vector<benchmark> benchmarks = all_benchmarks();
  std::vector<std::string> names;
  std::ranges::transform(benchmarks, std::back_inserter(names), &benchmark::name);

  CLI::App app("Times libkernels beside cuSPARSE, cuBLAS, OpenBLAS, Eigen, MKL and SciPy.",
               "kernels-bench");
  std::vector<std::string> chosen;
  std::vector<std::string> cases;
  bool shuffled = false;
  bool json = false;
  app.add_option("benchmarks", chosen, "By default all that this machine can run")
      ->check(CLI::IsMember(names));
  app.add_option("--cases", cases, "Generator names, files or sizes, in place of the usual ones")
      ->delimiter(',');
  app.add_flag("--shuffle", shuffled, "Permute rows and columns at random");
  app.add_flag("--json", json, "Print JSON; the table goes to standard error");
  CLI11_PARSE(app, argc, argv);

  const auto gpus = kernels::devices();
  std::vector<result> rows;
  bool used_gpu = false;
  bool used_host = false;
  for (const benchmark& next : benchmarks) {
    if (!chosen.empty() && std::ranges::count(chosen, next.name) == 0) continue;
    const std::string obstacle = next.needs_gpu            ? kernels::no_device_reason()
                                 : next.why_not != nullptr ? next.why_not()
                                                           : "";
    if (!obstacle.empty()) {
      if (!chosen.empty()) throw std::runtime_error(next.name + " cannot run: " + obstacle);
      std::cerr << "skipping " << next.name << ": " << obstacle << '\n';
      continue;
    }
    (next.needs_gpu ? used_gpu : used_host) = true;
    for (const std::string& source : cases.empty() ? next.cases : cases) {
      for (const result& row : next.measure(source, shuffled)) {
        (json ? std::cerr : std::cout) << as_line(row) << '\n' << std::flush;
        rows.push_back(row);
      }
    }
  }
  std::string device = used_gpu ? gpus.front().name : "";
  if (used_host) device += (used_gpu ? " and " : "") + processor_name();
  if (json) std::cout << as_json(device, rows) << '\n';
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
