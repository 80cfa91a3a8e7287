// The automatic solver beside the best settings that we know, and several right-hand sides.
#include "solve/automatic.hpp"

#include <random>
#include <stdexcept>

#include "benchmarks.hpp"

namespace kernels::bench {
namespace {

constexpr int timed_solves = 3;

std::vector<solver_settings> saddle_point_settings(const linear_system& system) {
  std::vector<solver_settings> all;
  for (const solver_settings& first :
       {solver_settings{},
        solver_settings{{"preconditioner", "amg"}, {"amg.coarsening", "classical"}}}) {
    all.push_back(
        {{"solver", "fgmres"}, {"preconditioner", "schur"}, {"restart", 100}, {"field0", first}});
    all.push_back(
        {{"solver", "fgmres"}, {"preconditioner", "schur"}, {"restart", 30}, {"field0", first}});
    all.push_back({{"solver", "bicgstab"}, {"preconditioner", "schur"}, {"field0", first}});
  }
  const host_exec exec;
  const auto difference = add(exec, 1.0, system.a, -1.0, transpose(exec, system.a));
  if (nrm2(exec, difference.values()) <= 1e-12 * nrm2(exec, system.a.values()))
    all.push_back({{"solver", "minres"}, {"preconditioner", "schur"}, {"fields.form", "diagonal"}});
  return all;
}

std::vector<solver_settings> iterative_settings(const linear_system& system) {
  if (system.fields.size() > 0) return saddle_point_settings(system);
  const char* const multigrid = system.has_edges() ? "ams" : "amg";
  const char* const solver = system.is_symmetric ? "cg" : "bicgstab";
  std::vector<solver_settings> all{
      {{"solver", solver}, {"preconditioner", multigrid}},
      {{"solver", solver}, {"preconditioner", multigrid}, {"amg.smoothing_steps", 1}},
      {{"solver", solver}, {"preconditioner", multigrid}, {"amg.cycle", "w"}},
      {{"solver", solver}, {"preconditioner", "jacobi"}}};
  if (system.coordinates.size() == 0)
    all.push_back({{"solver", solver}, {"preconditioner", "amg"}, {"amg.coarsening", "classical"}});
  if (system.is_symmetric) return all;
  all.push_back({{"solver", "fgmres"}, {"preconditioner", "amg"}});
  all.push_back({{"solver", "bicgstab"}, {"preconditioner", "ilu"}});
  all.push_back({{"solver", "bicgstab"}, {"preconditioner", "ilu"}, {"ordering", "color"}});
  return all;
}

}  // namespace

std::vector<result> measure_automatic(const problem& input) {
  // Past these, the direct solver would be faster. Short of the time, it would not.
  constexpr int most_iterations = 600, most_jacobi_iterations = 4000;
  constexpr double least_direct_ms = 250;
  const linear_system given(input);
  const device_system system(given);
  const timed_solve ours = time_solve(system, {}, timed_solves);
  if (!ours.result.converged())
    throw std::runtime_error("the automatic solver did not converge: " + ours.result.hint);

  timed_solve best;
  const auto consider = [&](const solver_settings& settings) {
    if (timed_solve run = time_solve(system, settings, timed_solves); run.ms < best.ms) best = run;
  };
  for (solver_settings settings : iterative_settings(given)) {
    consider(settings.set("max_iterations", settings.get("preconditioner") == "jacobi"
                                                ? most_jacobi_iterations
                                                : most_iterations));
  }
  if (best.ms > least_direct_ms && (given.fields.size() == 0 || std::isinf(best.ms)))
    consider({{"solver", "direct"}, {"preconditioner", "none"}});

  std::string attempts;
  for (const solve_attempt& each : ours.result.attempts)
    attempts += (attempts.empty() ? "" : ", then ") + each.solver + " " + each.preconditioner;
  return {{"auto",
           input.name,
           ours.ms,
           best.settings,
           best.ms,
           {{"iterations", static_cast<double>(ours.result.iterations)},
            {"baseline_iterations", static_cast<double>(best.result.iterations)}},
           attempts}};
}

/// The solves alone. The columns are b, with a random share of each entry.
std::vector<result> measure_columns(const problem& input) {
  constexpr std::int64_t columns = 8;
  const linear_system given(input);
  const device_system system(given);
  const cuda_exec& exec = system.exec;
  const std::int64_t n = given.a.rows();
  matrix<double, host_space> on_host("b", n, columns);
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::uniform_real_distribution<double> share(0, 1);
  for (std::int64_t k = 0; k < n * columns; ++k)
    on_host(k % n, k / n) = given.b[k % n] * share(random);
  const auto b = copy_to<cuda_space>(exec, on_host);
  matrix<double, cuda_space> x(exec, "x", n, columns);
  auto solver = make_solver(exec, spmv_plan(exec, system.a),
                            {{"solver", "cg"}, {"preconditioner", "amg"}}, system.hints("amg"));

  std::vector<solve_result> solved;
  const auto least_ms = [&](const auto& work) {
    double least = INFINITY;
    for (int repeat = 0; repeat <= timed_solves; ++repeat) {
      fill(exec, x, 0.0);
      solved.clear();
      exec.fence();
      least = std::min(least, wall_ms(work));
      if (!std::ranges::all_of(solved, &solve_result::converged))
        throw std::runtime_error("a column did not converge");
    }
    return least;
  };
  const double apart = least_ms([&] {
    for (std::int64_t j = 0; j < columns; ++j)
      solved.push_back(solver.solve(exec, b.view().column(j), x.view().column(j)));
  });
  const auto iterations_apart = static_cast<double>(solved.front().iterations);
  const double together = least_ms([&] { solved = solver.solve(exec, b.view(), x.view()); });
  return {{"amg-8-columns",
           input.name,
           together,
           "eight solves",
           apart,
           {{"iterations", static_cast<double>(solved.front().iterations)},
            {"baseline_iterations", iterations_apart}}}};
}

}  // namespace kernels::bench
