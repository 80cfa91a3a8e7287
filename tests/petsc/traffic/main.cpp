// With CUDA vectors, an iteration moves nothing between host and device but halos and scalars.
// Our profiling hook sees our copies, and PETSc counts its own.
#include <algorithm>
#include <cstdio>

#include <kernels/core/profiling.hpp>

#include "../checks.h"

namespace {

constexpr PetscInt side = 600, few = 3, more = 8;

struct moved_bytes {
  double to_host = 0, largest = 0, by_petsc = 0;
};

double BytesMovedByPetsc() {
#if defined(PETSC_HAVE_DEVICE)
  return petsc_ctog_sz + petsc_gtoc_sz;
#else
  return 0;
#endif
}

PetscErrorCode Measure(KSP ksp, Vec b, Vec x, PetscInt iterations, moved_bytes* moved) {
  PetscInt taken = 0;

  PetscFunctionBegin;
  PetscCall(KSPSetTolerances(ksp, 1e-30, 0, 1e30, iterations));
  const PetscLogDouble before = BytesMovedByPetsc();
  const kernels::profiling_hook hook([&](const kernels::profiling_event& event) {
    if (event.kind != kernels::event_kind::copy) return;
    moved->largest = std::max(moved->largest, static_cast<double>(event.bytes));
    if (event.memory != kernels::memory_kind::device)
      moved->to_host += static_cast<double>(event.bytes);
  });
  PetscCall(KSPSolve(ksp, b, x));
  moved->by_petsc = BytesMovedByPetsc() - before;
  PetscCall(KSPGetIterationNumber(ksp, &taken));
  Expect(taken == iterations, "%d iterations", static_cast<int>(taken));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Our own solver copies its vectors into PETSc's on the GPU, so its largest copy tells nothing.
PetscErrorCode CheckTraffic(Mat A, const char* options, bool is_our_solver) {
  PetscMPIInt ranks = 1;
  PetscInt rows = 0;
  Vec b = nullptr, x = nullptr;
  KSP ksp = nullptr;
  moved_bytes first, shorter, longer;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  PetscCall(MatGetLocalSize(A, &rows, nullptr));
  PetscCall(MakeVectors(A, &b, &x));
  PetscCall(MakeSolver(A, options, &ksp));
  PetscCall(Measure(ksp, b, x, few, &first));
  PetscCall(Measure(ksp, b, x, few, &shorter));
  PetscCall(Measure(ksp, b, x, more, &longer));
  const double ours = (longer.to_host - shorter.to_host) / (more - few),
               petscs = (longer.by_petsc - shorter.by_petsc) / (more - few),
               vector = static_cast<double>(rows) * sizeof(PetscScalar),
               line = ranks > 1 ? side * sizeof(PetscScalar) : 0, scalars = 1024;
  PetscCall(PetscPrintf(
      PETSC_COMM_WORLD,
      "%s: a vector has %.0f bytes; an iteration copies %.0f to the host, and PETSc moves %.0f\n",
      options, vector, ours, petscs));
  // A rank has two borders. A cycle exchanges each six times a level, and the levels shrink.
  Expect(ours <= 2 * 6 * 2 * line + scalars && ours >= 4 * line, "we copy %g bytes", ours);
  Expect(petscs <= 4 * line + scalars, "PETSc copies %g bytes", petscs);
  Expect(is_our_solver || longer.largest < vector / 2, "a copy of %g bytes", longer.largest);
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

int main(int argc, char** argv) {
  Mat A = nullptr;

  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  PetscCall(PetscLogDefaultBegin());
  PetscCall(MakeStencil(PETSC_COMM_WORLD, MATAIJCUSPARSE, side, 0, &A));
#define MULTIGRID "-pc_type kernels -pc_kernels_type amg -pc_kernels_amg_gathered_rows 200"
  PetscCall(CheckTraffic(A, "-ksp_type cg " MULTIGRID, false));
  PetscCall(CheckTraffic(A, "-ksp_type kernels -ksp_kernels_type cg " MULTIGRID, true));
  PetscCall(MatDestroy(&A));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d checks passed\n", checks_passed));
  PetscCall(PetscFinalize());
  return 0;
}
