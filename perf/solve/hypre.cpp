#include "solve/hypre.hpp"

#include <cmath>
#include <deque>
#include <functional>
#include <optional>

#include "solve/hypre_objects.hpp"
#include "support/results.hpp"

namespace kernels::bench {
namespace {

// hypre's numbers for its methods.
constexpr int pmis = 8, hmis = 10, extended_plus_i = 6, one_point = 100, two_stage_extended = 7;
constexpr int plain_jacobi = 7, chebyshev_steps = 16, l1_jacobi_steps = 18, neumann_air = 3;
constexpr int ams_l1_jacobi = 1, ams_gauss_seidel = 2, hybrid_gauss_seidel = 8;
constexpr int down_cycle = 1, up_cycle = 2, coarsest = 3;

using solver_owner = hypre_owner<HYPRE_Solver>;

struct hypre_system {
  explicit hypre_system(const linear_system& given) : a(given.a), b(given.b), x(given.b) {
    if (!given.has_edges()) return;
    gradient.emplace(given.gradient);
    for (std::int64_t axis = 0; axis < given.coordinates.extent(1); ++axis)
      axes.emplace_back(given.coordinates.view().column(axis));
  }

  hypre_matrix a;
  hypre_vector b, x;
  std::optional<hypre_matrix> gradient;
  std::deque<hypre_vector> axes;
};

struct hypre_settings {
  std::string name;
  std::function<void(HYPRE_Solver)> change;
};

solver_owner make_boomer(const linear_system& system, bool on_gpu) {
  HYPRE_Solver m = nullptr;
  HYPRE_BoomerAMGCreate(&m);
  HYPRE_BoomerAMGSetTol(m, 0);
  HYPRE_BoomerAMGSetMaxIter(m, 1);
  HYPRE_BoomerAMGSetCoarsenType(m, on_gpu ? pmis : hmis);
  HYPRE_BoomerAMGSetInterpType(m, extended_plus_i);
  HYPRE_BoomerAMGSetPMaxElmts(m, 4);
  HYPRE_BoomerAMGSetStrongThreshold(m, 0.25);
  HYPRE_BoomerAMGSetNumFunctions(m, system.node_unknowns());
  if (on_gpu) {
    HYPRE_BoomerAMGSetRelaxType(m, l1_jacobi_steps);
    HYPRE_BoomerAMGSetKeepTranspose(m, 1);
    HYPRE_BoomerAMGSetModuleRAP2(m, 1);
  }
  return {m, HYPRE_BoomerAMGDestroy};
}

solver_owner make_ams(const hypre_system& system, bool on_gpu) {
  HYPRE_Solver m = nullptr;
  HYPRE_AMSCreate(&m);
  HYPRE_AMSSetDimension(m, static_cast<int>(system.axes.size()));
  HYPRE_AMSSetTol(m, 0);
  HYPRE_AMSSetMaxIter(m, 1);
  HYPRE_AMSSetPrintLevel(m, 0);
  if (system.gradient) HYPRE_AMSSetDiscreteGradient(m, system.gradient->get);
  HYPRE_AMSSetCoordinateVectors(m, system.axes[0].get, system.axes[1].get,
                                system.axes.size() > 2 ? system.axes[2].get : nullptr);
  HYPRE_AMSSetSmoothingOptions(m, on_gpu ? ams_l1_jacobi : ams_gauss_seidel, 1, 1, 1);
  const int coarsening = on_gpu ? pmis : hmis,
            relax = on_gpu ? l1_jacobi_steps : hybrid_gauss_seidel;
  HYPRE_AMSSetAlphaAMGOptions(m, coarsening, 0, relax, 0.25, extended_plus_i, 4);
  HYPRE_AMSSetBetaAMGOptions(m, coarsening, 0, relax, 0.25, extended_plus_i, 4);
  HYPRE_AMSSetAlphaAMGCoarseRelaxType(m, relax);
  HYPRE_AMSSetBetaAMGCoarseRelaxType(m, relax);
  return {m, HYPRE_AMSDestroy};
}

void choose_air(HYPRE_Solver m) {
  HYPRE_BoomerAMGSetRestriction(m, neumann_air);
  HYPRE_BoomerAMGSetInterpType(m, one_point);
}

/// No steps going down, and F, F and C going up. hypre frees the lists.
void relax_by_points(HYPRE_Solver m) {
  const auto list = [](std::size_t count, std::size_t size) {
    return hypre_CAlloc(count, size, HYPRE_MEMORY_HOST);
  };
  auto** const points = static_cast<HYPRE_Int**>(list(4, sizeof(HYPRE_Int*)));
  points[up_cycle] = static_cast<HYPRE_Int*>(list(3, sizeof(HYPRE_Int)));
  points[coarsest] = static_cast<HYPRE_Int*>(list(1, sizeof(HYPRE_Int)));
  std::ranges::copy(std::array{-1, -1, 1}, points[up_cycle]);
  HYPRE_BoomerAMGSetRelaxType(m, plain_jacobi);
  HYPRE_BoomerAMGSetCycleNumSweeps(m, 0, down_cycle);
  HYPRE_BoomerAMGSetCycleNumSweeps(m, 3, up_cycle);
  HYPRE_BoomerAMGSetGridRelaxPoints(m, points);
}

std::vector<hypre_settings> settings_for(const linear_system& system, bool on_gpu) {
  if (system.has_edges()) {
    return {{"AMS, cycle 13", [](HYPRE_Solver m) { HYPRE_AMSSetCycleType(m, 13); }},
            {"AMS, cycle 14", [](HYPRE_Solver m) { HYPRE_AMSSetCycleType(m, 14); }}};
  }
  std::vector<hypre_settings> all{
      {"threshold 0.25", [](HYPRE_Solver) {}},
      {"threshold 0.5", [](HYPRE_Solver m) { HYPRE_BoomerAMGSetStrongThreshold(m, 0.5); }},
      {"one aggressive level", [](HYPRE_Solver m) {
         HYPRE_BoomerAMGSetAggNumLevels(m, 1);
         HYPRE_BoomerAMGSetAggInterpType(m, two_stage_extended);
         HYPRE_BoomerAMGSetAggPMaxElmts(m, 4);
       }}};
  if (on_gpu) {
    all.push_back(
        {"Chebyshev", [](HYPRE_Solver m) { HYPRE_BoomerAMGSetRelaxType(m, chebyshev_steps); }});
    all.push_back({"coarsest level smoothed", [](HYPRE_Solver m) {
                     HYPRE_BoomerAMGSetCycleRelaxType(m, l1_jacobi_steps, coarsest);
                     HYPRE_BoomerAMGSetMinCoarseSize(m,
                                                     4);  // a singular A's last row would be zero
                   }});
  }
  if (!system.is_symmetric) {
    all.push_back({"AIR", choose_air});
    all.push_back({"AIR, FFC", [](HYPRE_Solver m) { choose_air(m), relax_by_points(m); }});
  }
  return all;
}

void wait_for_hypre() {
#ifdef KERNELS_BENCH_HYPRE_ON_GPU
  if (hypre_location() == HYPRE_MEMORY_DEVICE) cudaDeviceSynchronize();
#endif
}

void lower_time(double& least_ms, const std::function<void()>& work) {
  wait_for_hypre();
  least_ms = std::min(least_ms, wall_ms([&] {
                        work();
                        wait_for_hypre();
                      }));
}

/// Lowers the run's times to this one's.
void run_once(const linear_system& given, const hypre_system& system, const solver_owner& m,
              int most_iterations, multigrid_run& run) {
  const auto solve = given.has_edges() ? HYPRE_AMSSolve : HYPRE_BoomerAMGSolve;
  const auto set_up = given.has_edges() ? HYPRE_AMSSetup : HYPRE_BoomerAMGSetup;
  const bool is_cg = given.is_symmetric;
  HYPRE_Solver solver = nullptr;
  (is_cg ? HYPRE_ParCSRPCGCreate : HYPRE_ParCSRGMRESCreate)(hypre_MPI_COMM_WORLD, &solver);
  const solver_owner owner(solver, is_cg ? HYPRE_ParCSRPCGDestroy : HYPRE_ParCSRGMRESDestroy);
  (is_cg ? HYPRE_ParCSRPCGSetTol : HYPRE_ParCSRGMRESSetTol)(solver, multigrid_tolerance);
  (is_cg ? HYPRE_ParCSRPCGSetMaxIter : HYPRE_ParCSRGMRESSetMaxIter)(solver, most_iterations);
  (is_cg ? HYPRE_ParCSRPCGSetPrecond : HYPRE_ParCSRGMRESSetPrecond)(solver, solve, set_up, m.get());
  if (is_cg) {
    HYPRE_ParCSRPCGSetTwoNorm(solver, 1);
  } else {
    HYPRE_ParCSRGMRESSetKDim(solver, gmres_restart);
  }
  HYPRE_ParVectorSetConstantValues(system.x.get, 0);
  const auto take = [&](auto step) { step(solver, system.a.get, system.b.get, system.x.get); };
  lower_time(run.setup_ms, [&] { take(is_cg ? HYPRE_ParCSRPCGSetup : HYPRE_ParCSRGMRESSetup); });
  lower_time(run.solve_ms, [&] { take(is_cg ? HYPRE_ParCSRPCGSolve : HYPRE_ParCSRGMRESSolve); });
  HYPRE_Int iterations = 0;
  (is_cg ? HYPRE_ParCSRPCGGetNumIterations : HYPRE_ParCSRGMRESGetNumIterations)(solver,
                                                                                &iterations);
  run.iterations = iterations;
  HYPRE_ClearAllErrors();
}

/// Lowers the run's times to this one's, and returns whether it found the known values.
bool search_once(const hypre_system& system, const hypre_matrix* mass, const solver_owner& m,
                 const known_eigenpairs& known, int most_iterations, multigrid_run& run) {
  mv_InterfaceInterpreter interpreter{};
  HYPRE_MatvecFunctions products{};
  HYPRE_ParCSRSetupInterpreter(&interpreter);
  HYPRE_ParCSRSetupMatvec(&products);
  std::vector<double> values(known.values.size());
  const std::shared_ptr<mv_MultiVector> vectors(
      mv_MultiVectorCreateFromSampleVector(&interpreter, static_cast<int>(values.size()),
                                           system.x.get),
      mv_MultiVectorDestroy);
  mv_MultiVectorSetRandom(vectors.get(), 1);
  HYPRE_Solver solver = nullptr;
  HYPRE_LOBPCGCreate(&interpreter, &products, &solver);
  const solver_owner owner(solver, HYPRE_LOBPCGDestroy);
  HYPRE_LOBPCGSetMaxIter(solver, most_iterations);
  HYPRE_LOBPCGSetTol(solver, 0);
  HYPRE_LOBPCGSetRTol(solver, multigrid_tolerance * known.image_norm);
  HYPRE_LOBPCGSetPrintLevel(solver, 0);
  HYPRE_LOBPCGSetPrecond(solver, reinterpret_cast<HYPRE_PtrToSolverFcn>(HYPRE_BoomerAMGSolve),
                         reinterpret_cast<HYPRE_PtrToSolverFcn>(HYPRE_BoomerAMGSetup), m.get());
  auto* const x = reinterpret_cast<HYPRE_Vector>(system.x.get);
  lower_time(run.setup_ms, [&] {
    HYPRE_LOBPCGSetup(solver, reinterpret_cast<HYPRE_Matrix>(system.a.get),
                      reinterpret_cast<HYPRE_Vector>(system.b.get), x);
    if (mass != nullptr) HYPRE_LOBPCGSetupB(solver, reinterpret_cast<HYPRE_Matrix>(mass->get), x);
  });
  lower_time(run.solve_ms,
             [&] { HYPRE_LOBPCGSolve(solver, nullptr, vectors.get(), values.data()); });
  run.iterations = HYPRE_LOBPCGIterations(solver);
  HYPRE_ClearAllErrors();
  return run.iterations < most_iterations &&
         std::ranges::equal(
             values, known.values,
             [](double found, double expected) {
               return std::abs(found - expected) <= multigrid_tolerance * std::abs(expected);
             });
}

/// A run for each of the settings with which `attempt(preconditioner, most iterations, repeat,
/// run)` converges. One may take `hopeless_factor` times the iterations of the best so far.
template <class Attempt>
std::vector<multigrid_run> try_settings(const linear_system& given, const hypre_system& system,
                                        bool on_gpu, const std::string& name, int repeats,
                                        int hopeless_factor, const Attempt& attempt) {
  std::vector<multigrid_run> runs;
  int most_iterations = most_multigrid_iterations;
  for (const hypre_settings& settings : settings_for(given, on_gpu)) {
    multigrid_run run{name + ", " + settings.name};
#ifdef KERNELS_BENCH_HYPRE_ON_GPU
    const std::size_t held = hypre_pool::peak = hypre_pool::live;
#endif
    bool converges = true;
    for (int repeat = 0; repeat < repeats && converges; ++repeat) {
      const solver_owner m =
          given.has_edges() ? make_ams(system, on_gpu) : make_boomer(given, on_gpu);
      settings.change(m.get());
      converges = attempt(m, most_iterations, repeat, run);
    }
#ifdef KERNELS_BENCH_HYPRE_ON_GPU
    run.peak_mb = static_cast<double>(hypre_pool::peak - held) / 1e6;
#endif
    if (!converges) continue;
    runs.push_back(run);
    most_iterations = std::min(most_iterations, hopeless_factor * static_cast<int>(run.iterations));
  }
#ifdef KERNELS_BENCH_HYPRE_ON_GPU
  hypre_pool::release();
#endif
  return runs;
}

}  // namespace

std::string why_no_hypre([[maybe_unused]] bool on_gpu) {
#ifndef KERNELS_BENCH_HYPRE_ON_GPU
  if (on_gpu) return "its hypre was built without CUDA";
#endif
  return "";
}

std::vector<multigrid_run> time_hypre(const linear_system& given, bool on_gpu) {
  constexpr int repeats = 4, hopeless_factor = 5;
  start_hypre(on_gpu);
  const hypre_system system(given);
  return try_settings(
      given, system, on_gpu, "hypre " HYPRE_RELEASE_VERSION, repeats, hopeless_factor,
      [&](const solver_owner& m, int most_iterations, int repeat, multigrid_run& run) {
        run_once(given, system, m, most_iterations, run);
        return repeat > 0 || given.is_solved_by(system.x.on_host(), 10);
      });
}

std::vector<multigrid_run> time_hypre_lobpcg(const linear_system& given,
                                             const known_eigenpairs& known, bool on_gpu) {
  constexpr int hopeless_factor = 3;
  const int repeats = on_gpu ? 2 : 1;  // the first run fills a GPU's pool
  start_hypre(on_gpu);
  const hypre_system system(given);
  std::optional<hypre_matrix> mass;
  if (known.mass.rows() > 0) mass.emplace(known.mass);
  return try_settings(
      given, system, on_gpu, "hypre " HYPRE_RELEASE_VERSION " LOBPCG", repeats, hopeless_factor,
      [&](const solver_owner& m, int most_iterations, int /*repeat*/, multigrid_run& run) {
        return search_once(system, mass ? &*mass : nullptr, m, known, most_iterations, run);
      });
}

}  // namespace kernels::bench
