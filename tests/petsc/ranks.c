/* Multigrid and whole solves across ranks, block matrices, and the halves of a preconditioner. */
#include <petscdmshell.h>
#include <string.h>

#include "checks.h"

enum { side = 48 };

#define MULTIGRID "-pc_type kernels -pc_kernels_type amg -pc_kernels_amg_gathered_rows 40"

static PetscErrorCode CountIterations(Mat A, const char* options, PetscInt* iterations) {
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeSolver(A, options, &ksp));
  PetscCall(ExpectSolves(ksp, 2, options));
  PetscCall(KSPGetIterationNumber(ksp, iterations));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The same rows, of which rank `idle` has none. */
static PetscErrorCode LeaveRankEmpty(PetscMPIInt idle, Mat* A) {
  PetscMPIInt rank = 0, size = 0;
  PetscInt n = 0;
  Mat moved = NULL;
  IS own = NULL;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &size));
  if (size == 1 || idle < 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatGetSize(*A, &n, NULL));
  const PetscInt before = rank > idle ? rank - 1 : rank, first = before * n / (size - 1);
  const PetscInt count = rank == idle ? 0 : (before + 1) * n / (size - 1) - first;
  PetscCall(ISCreateStride(PETSC_COMM_WORLD, count, first, 1, &own));
  PetscCall(MatCreateSubMatrix(*A, own, own, MAT_INITIAL_MATRIX, &moved));
  PetscCall(ISDestroy(&own));
  PetscCall(MatDestroy(A));
  *A = moved;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckAgainstOneRank(MatType type, const char* options, PetscReal drift) {
  PetscInt alone = 0, together = 0;
  Mat A = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, type, side, drift, &A));
  PetscCall(CountIterations(A, options, &alone));
  PetscCall(MatDestroy(&A));
  for (PetscMPIInt idle = -1; idle < 2; ++idle) {
    PetscCall(MakeStencil(PETSC_COMM_WORLD, type, side, drift, &A));
    PetscCall(LeaveRankEmpty(idle, &A));
    PetscCall(CountIterations(A, options, &together));
    Expect(together <= alone + alone / 4 + 2, "%s: %d iterations, and on one rank %d", options,
           (int)together, (int)alone);
    PetscCall(MatDestroy(&A));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetEntry(Mat A, PetscInt row, PetscInt column, PetscScalar value) {
  PetscInt first = 0, end = 0;

  PetscFunctionBegin;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  if (row >= first && row < end) PetscCall(MatSetValue(A, row, column, value, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each change is to the last rank's rows alone. */
static PetscErrorCode CheckChangesOnOneRank(MatType type, const char* options) {
  const PetscInt last = side * side - 1;
  Mat A = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_WORLD, type, side, 0, &A));
  PetscCall(MakeSolver(A, options, &ksp));
  for (int turn = 0; turn < 2; ++turn) {
    PetscCall(SetEntry(A, last, last, NAN));
    PetscCall(KSPSetOperators(ksp, A, A));
    PetscCall(CatchErrors());
    PetscCall(ExpectError(KSPSetUp(ksp), PETSC_ERR_MAT_LU_ZRPVT, "not finite"));
    PetscCall(SetEntry(A, last, last, 5));
    PetscCall(ExpectSolves(ksp, 1, "after an error on one rank"));
  }
  PetscCall(ForgetEvents());
  PetscCall(SetEntry(A, last, last, 6));
  PetscCall(ExpectSolves(ksp, 1, "a new value on one rank"));
  PetscCall(ExpectEvents("KernelsPCUpdate", 1, 1, "a new value on one rank"));
  PetscCall(SetEntry(A, last, 0, -0.25));
  PetscCall(ExpectSolves(ksp, 2, "a new entry on one rank"));
  if (strstr(options, "amg")) PetscCall(ExpectEvents("KernelsPCSetUp", 1, 1, "a new entry"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Two unknowns at each point of a square, which springs join to its eight neighbours. */
static PetscErrorCode MakeTruss(MatType type, Mat* A, Vec* coordinates) {
  enum { points = 24 };
  PetscInt first = 0, end = 0;

  PetscFunctionBegin;
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, PETSC_DECIDE, PETSC_DECIDE, 2 * points * points, 2 * points * points));
  PetscCall(MatSetBlockSize(*A, 2));
  PetscCall(MatSetType(*A, type));
  PetscCall(MatSetUp(*A));
  PetscCall(MatCreateVecs(*A, coordinates, NULL));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt node = first / 2; node < end / 2; ++node) {
    const PetscInt x = node % points, y = node / points;
    const PetscScalar place[] = {(PetscReal)x, (PetscReal)y};
    PetscScalar own[] = {x == 0 ? 1 : 0, 0, 0, x == 0 ? 1 : 0};
    for (PetscInt k = 0; k < 9; ++k) {
      const PetscInt dx = k % 3 - 1, dy = k / 3 - 1, other = node + dx + dy * points;
      if (k == 4 || x + dx < 0 || x + dx >= points || y + dy < 0 || y + dy >= points) continue;
      const PetscScalar spring[] = {(PetscReal)(-dx * dx), (PetscReal)(-dx * dy),
                                    (PetscReal)(-dx * dy), (PetscReal)(-dy * dy)};
      for (int i = 0; i < 4; ++i) own[i] -= spring[i];
      if (other > node || strcmp(type, MATSBAIJ) != 0)
        PetscCall(MatSetValuesBlocked(*A, 1, &node, 1, &other, spring, INSERT_VALUES));
    }
    PetscCall(MatSetValuesBlocked(*A, 1, &node, 1, &node, own, INSERT_VALUES));
    PetscCall(VecSetValuesBlocked(*coordinates, 1, &node, place, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(VecAssemblyBegin(*coordinates));
  PetscCall(VecAssemblyEnd(*coordinates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GiveCoordinates(KSP ksp, Vec coordinates, PetscBool scrambles) {
  const PetscScalar* entries = NULL;
  PetscReal* real = NULL;
  PetscInt size = 0;
  PC pc = NULL;

  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(coordinates, &size));
  PetscCall(PetscMalloc1(size, &real));
  PetscCall(VecGetArrayRead(coordinates, &entries));
  for (PetscInt i = 0; i < size; ++i)
    real[i] = PetscRealPart(entries[scrambles ? i * 7 % size : i]);
  PetscCall(VecRestoreArrayRead(coordinates, &entries));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetCoordinates(pc, 2, size / 2, real));
  PetscCall(PetscFree(real));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GiveField(Mat A, Vec coordinates) {
  PetscContainer field = NULL;
  MatNullSpace modes = NULL;
  DM dm = NULL;

  PetscFunctionBegin;
  PetscCall(MatNullSpaceCreateRigidBody(coordinates, &modes));
  PetscCall(PetscContainerCreate(PETSC_COMM_WORLD, &field));
  PetscCall(PetscObjectCompose((PetscObject)field, "nearnullspace", (PetscObject)modes));
  PetscCall(DMShellCreate(PETSC_COMM_WORLD, &dm));
  PetscCall(DMAddField(dm, NULL, (PetscObject)field));
  PetscCall(MatSetDM(A, dm));
  PetscCall(DMDestroy(&dm));
  PetscCall(PetscContainerDestroy(&field));
  PetscCall(MatNullSpaceDestroy(&modes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckRigidModes(MatType type) {
  enum { NONE, COORDINATES, WRONG_COORDINATES, FIELD };
  Mat A = NULL;
  Vec coordinates = NULL;

  PetscFunctionBegin;
  PetscCall(MakeTruss(type, &A, &coordinates));
  for (int source = NONE; source <= FIELD; ++source) {
    KSP ksp = NULL;
    PetscCall(MakeSolver(A, "-ksp_type cg " MULTIGRID, &ksp));
    if (source == FIELD) PetscCall(GiveField(A, coordinates));
    if (source == COORDINATES || source == WRONG_COORDINATES)
      PetscCall(GiveCoordinates(ksp, coordinates, (PetscBool)(source == WRONG_COORDINATES)));
    PetscCall(ExpectSolves(ksp, 1, type));
    if (source != WRONG_COORDINATES)
      PetscCall(ExpectView(ksp, source == NONE ? "block size 2; near-null vectors: 2"
                                               : "block size 2; near-null vectors: 3"));
    PetscCall(MatScale(A, 2));
    PetscCall(ExpectSolves(ksp, 1, type));
    PetscCall(ExpectEvents("KernelsPCUpdate", 1, 1, type));
    PetscCall(KSPDestroy(&ksp));
  }
  PetscCall(VecDestroy(&coordinates));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckBlockTypes(const char* options) {
  static const char* const types[] = {MATAIJ, MATBAIJ, MATSBAIJ};
  Vec results[3];

  PetscFunctionBegin;
  for (int i = 0; i < 3; ++i) {
    Mat A = NULL;
    Vec coordinates = NULL;
    KSP ksp = NULL;
    PetscCall(MakeTruss(types[i], &A, &coordinates));
    PetscCall(VecDuplicate(coordinates, &results[i]));
    PetscCall(MakeSolver(A, options, &ksp));
    PetscCall(KSPSolve(ksp, coordinates, results[i]));
    PetscCall(ExpectEvents("KernelsPCSetUp", 1, 1, options));
    if (i > 0) PetscCall(ExpectClose(results[i], results[0], 1e-9, options));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(VecDestroy(&coordinates));
    PetscCall(MatDestroy(&A));
  }
  for (int i = 0; i < 3; ++i) PetscCall(VecDestroy(&results[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckHalves(MatType type, const char* name, PetscBool are_symmetric) {
  char options[128];
  PetscScalar by_halves = 0, by_whole = 0;
  Vec x = NULL, left = NULL, both = NULL, whole = NULL;
  Mat A = NULL;
  KSP ksp = NULL;
  PC pc = NULL;

  PetscFunctionBegin;
  snprintf(options, sizeof options, "-ksp_pc_side symmetric -pc_type kernels -pc_kernels_type %s",
           name);
  PetscCall(MakeStencil(PETSC_COMM_WORLD, type, 12, 0, &A));
  PetscCall(MakeSolver(A, options, &ksp));
  PetscCall(ExpectSolves(ksp, 1, options));
  PetscCall(MakeVectors(A, &x, &left));
  PetscCall(MatCreateVecs(A, &both, &whole));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCApplySymmetricLeft(pc, x, left));
  PetscCall(PCApplySymmetricRight(pc, left, both));
  PetscCall(PCApply(pc, x, whole));
  PetscCall(ExpectClose(both, whole, 1e-13, options));
  PetscCall(VecDot(left, left, &by_halves));
  PetscCall(VecDot(whole, x, &by_whole));
  Expect((PetscAbsScalar(by_halves / by_whole - 1) < 1e-12) == are_symmetric, "%s", options);
  if (!are_symmetric && !PetscDefined(USE_COMPLEX)) {
    PetscCall(KSPSetType(ksp, KSPQCG));
    PetscCall(CatchErrors());
    PetscCall(ExpectError(KSPSolve(ksp, x, left), PETSC_ERR_ARG_INCOMP, "symmetric halves"));
  }
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&left));
  PetscCall(VecDestroy(&both));
  PetscCall(VecDestroy(&whole));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckHistoryOnOneRank(MatType type) {
  PetscMPIInt rank = 0;
  PetscReal history[100];
  PetscInt count = 0, iterations = 0;
  Mat A = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCall(MakeStencil(PETSC_COMM_WORLD, type, side, 0, &A));
  PetscCall(MakeSolver(A, "-ksp_type kernels -ksp_initial_guess_nonzero " MULTIGRID, &ksp));
  if (rank == 0) PetscCall(KSPSetResidualHistory(ksp, history, 100, PETSC_TRUE));
  PetscCall(ExpectSolves(ksp, 1, "a history on one rank"));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(KSPGetResidualHistory(ksp, NULL, &count));
  Expect(count == (rank == 0 ? iterations + 1 : 0), "a history of %d", (int)count);
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckRanks(MatType type) {
  PetscFunctionBegin;
  PetscCall(CheckAgainstOneRank(type, "-ksp_type cg " MULTIGRID, 0));
  PetscCall(CheckAgainstOneRank(type, MULTIGRID, 0.9));
  PetscCall(CheckAgainstOneRank(type, "-ksp_type kernels -ksp_kernels_type cg " MULTIGRID, 0));
  PetscCall(CheckAgainstOneRank(type, "-ksp_type kernels " MULTIGRID, 0.02));
  PetscCall(CheckAgainstOneRank(
      type, "-ksp_type kernels -ksp_kernels_type minres -pc_type kernels -pc_kernels_type jacobi",
      0));
  PetscCall(CheckAgainstOneRank(type, "-ksp_type kernels -ksp_kernels_type cg -pc_type none", 0));
  PetscCall(CheckChangesOnOneRank(type, "-ksp_type bcgs " MULTIGRID));
  PetscCall(CheckChangesOnOneRank(type, "-ksp_type kernels -pc_type kernels"));
  PetscCall(CheckHistoryOnOneRank(type));
  PetscCall(CheckRigidModes(type));
  PetscCall(CheckHalves(type, "jacobi", PETSC_TRUE));
  PetscCall(CheckHalves(type, "ic", PETSC_TRUE));
  PetscCall(CheckHalves(type, "ilu", PETSC_TRUE));
  PetscCall(CheckHalves(type, "amg", PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckBlockMatrices(void) {
  PetscFunctionBegin;
  PetscCall(CheckRigidModes(MATBAIJ));
  PetscCall(CheckRigidModes(MATSBAIJ));
  PetscCall(CheckBlockTypes("-ksp_type preonly -pc_type kernels"));
  PetscCall(CheckBlockTypes("-ksp_type preonly " MULTIGRID));
  PetscCall(CheckBlockTypes("-ksp_type kernels " MULTIGRID));
  PetscCall(
      CheckBlockTypes("-ksp_type preonly -pc_type bjacobi -sub_pc_type cholesky "
                      "-sub_pc_factor_mat_solver_type kernels"));
  PetscFunctionReturn(PETSC_SUCCESS);
}
