// A system as multigrid's benchmarks take it, and what they measure of each side.
#pragma once

#include <filesystem>
#include <string>

#include "support/problem.hpp"

namespace kernels::bench {

inline constexpr double multigrid_tolerance = 1e-8;
inline constexpr int most_multigrid_iterations = 2000, gmres_restart = 30;

/// Empty if there is none.
inline std::string file_beside(const problem& input, const char* suffix) {
  const auto path = std::filesystem::path(input.source).replace_extension(suffix);
  return !input.source.empty() && std::filesystem::exists(path) ? path.string() : "";
}

/// With the files beside NAME.mtx: NAME.b.mtx, or else b is all ones; NAME.xyz.mtx for elasticity;
/// NAME.gradient.mtx with it for edge elements; and NAME.fields.mtx for a saddle point.
struct linear_system {
  explicit linear_system(const problem& input) : a(input.a), b(host_exec(), "b", a.rows()) {
    const host_exec exec;
    const auto beside = [&](const char* suffix) { return file_beside(input, suffix); };
    fill(exec, b, 1.0);
    if (const std::string file = beside("b.mtx"); !file.empty()) {
      const auto columns = matrix_market_reader(file).read_dense<double>();
      copy(exec, columns.view().column(0), b);
    }
    if (const std::string file = beside("xyz.mtx"); !file.empty())
      coordinates = matrix_market_reader(file).read_dense<double>();
    if (const std::string file = beside("gradient.mtx"); !file.empty())
      gradient = read_matrix_market<double>(file);
    if (const std::string file = beside("fields.mtx"); !file.empty()) {
      const auto column = matrix_market_reader(file).read_dense<double>();
      fields = {exec, "fields", a.rows()};
      for (std::int64_t i = 0; i < a.rows(); ++i)
        fields[i] = static_cast<std::int32_t>(column(i, 0));
    }
    const spmv_plan plan(exec, a, {.low_memory = true});
    is_symmetric = choose_solver(exec, plan, {"auto", "none"}).solver == "cg";
  }

  bool has_edges() const { return gradient.rows() > 0; }
  int node_unknowns() const {
    return has_edges() || coordinates.size() == 0 ? 1 : static_cast<int>(coordinates.extent(1));
  }
  /// Recurrences drift, so a rival's own claim of 1e-8 gets some room.
  bool is_solved_by(const host_vector& x, double slack) const {
    const host_exec exec;
    host_vector r = copy_to<host_space>(b);
    spmv(exec, -1.0, a, x, 1.0, r);
    return nrm2(exec, r) <= slack * multigrid_tolerance * nrm2(exec, b);
  }

  const host_matrix& a;
  host_vector b;
  matrix<double, host_space> coordinates;
  host_matrix gradient;
  vector<std::int32_t, host_space> fields;
  bool is_symmetric = false;
};

/// The times are each the least of a few runs. The peak leaves out A, b and x.
struct multigrid_run {
  std::string settings;
  double setup_ms = INFINITY, solve_ms = INFINITY;
  double iterations = 0, peak_mb = 0;

  double total_ms() const { return setup_ms + solve_ms; }
};

}  // namespace kernels::bench
