/* The program changes a matrix without telling PETSc. */
#include "checks.h"

enum { n = 400 };

typedef struct {
  PetscInt offsets[n + 1], columns[3 * n];
  PetscScalar values[3 * n];
} Arrays;

static void FillTridiagonal(Arrays* arrays) {
  PetscInt k = 0;
  for (PetscInt i = 0; i < n; ++i) {
    arrays->offsets[i] = k;
    for (PetscInt j = PetscMax(i - 1, 0); j < PetscMin(i + 2, n); ++j, ++k) {
      arrays->columns[k] = j;
      arrays->values[k] = j == i ? 4 : j < i ? -1.25 : -0.5;
    }
  }
  arrays->offsets[n] = k;
}

static PetscErrorCode Borrow(Arrays* arrays, Mat* A) {
  return MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, n, n, arrays->offsets, arrays->columns,
                                   arrays->values, A);
}

static PetscErrorCode CheckProducts(void) {
  Arrays arrays;
  Mat twins[2];

  PetscFunctionBegin;
  FillTridiagonal(&arrays);
  for (int i = 0; i < 2; ++i) PetscCall(Borrow(&arrays, &twins[i]));
  PetscCall(MatSetType(twins[0], "aijkernels"));
  for (int turn = 0; turn < 2; ++turn) {
    PetscCall(ExpectSameProducts(twins, "the program's arrays"));
    arrays.values[n] += 1;
  }
  for (int i = 0; i < 2; ++i) PetscCall(MatDestroy(&twins[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckParallelProducts(void) {
  Arrays diagonal[2], others[2];
  PetscMPIInt rank = 0, ranks = 1;
  Mat twins[2];

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  if (ranks == 1) PetscFunctionReturn(PETSC_SUCCESS);
  for (int i = 0; i < 2; ++i) {
    FillTridiagonal(&diagonal[i]);
    FillTridiagonal(&others[i]);
    for (PetscInt k = 0; k < others[i].offsets[n]; ++k)
      others[i].columns[k] += (rank + 1) % ranks * n;
    PetscCall(MatCreateMPIAIJWithSplitArrays(PETSC_COMM_WORLD, n, n, PETSC_DECIDE, PETSC_DECIDE,
                                             diagonal[i].offsets, diagonal[i].columns,
                                             diagonal[i].values, others[i].offsets,
                                             others[i].columns, others[i].values, &twins[i]));
  }
  PetscCall(MatSetType(twins[0], "aijkernels"));
  for (int turn = 0; turn < 2; ++turn) {
    PetscCall(ExpectSameProducts(twins, "the program's split arrays"));
    for (int i = 0; i < 2; ++i) diagonal[i].values[n] = others[i].values[n] = 7;
  }
  for (int i = 0; i < 2; ++i) PetscCall(MatDestroy(&twins[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The arrays are the program's, or else PETSc's, of which the program has kept the address. */
static PetscErrorCode CheckSolver(const char* options, PetscBool borrows) {
  Arrays arrays;
  PetscScalar* values = arrays.values;
  Mat A = NULL, borrowing = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  FillTridiagonal(&arrays);
  PetscCall(Borrow(&arrays, &borrowing));
  if (!borrows) PetscCall(MatDuplicate(borrowing, MAT_COPY_VALUES, &A));
  if (!borrows) PetscCall(MatSeqAIJGetCSRAndMemType(A, NULL, NULL, &values, NULL));
  PetscCall(MakeSolver(borrows ? borrowing : A, options, &ksp));
  PetscCall(KSPSetUp(ksp));
  values[0] = 5;
  PetscCall(ExpectSolves(ksp, 2, options));
  values[n] = -values[n];
  values[n + 3] = -values[n + 3];
  PetscCall(ExpectSolves(ksp, 2, options));

  PetscCall(ForgetEvents());
  PetscCall(ExpectSolves(ksp, 2, options));
  PetscCall(ExpectEvents("KernelsMatCopy", 0, 0, "without a change"));
  PetscCall(ExpectEvents("KernelsMatUpdate", 0, 0, "without a change"));
  if (borrows) {
    arrays.columns[1] = 2;
    PetscCall(CatchErrors());
    PetscCall(ExpectError(KSPSolve(ksp, NULL, NULL), PETSC_ERR_ARG_WRONGSTATE, "column indices"));
  }
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&borrowing));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyShifted(Mat A, Vec x, Vec y) { return MatMultAdd(A, x, x, y); }

static PetscErrorCode CheckProgramsProduct(void) {
  Mat A = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, "aijkernels", 10, 0.2, &A));
  PetscCall(MatSetOperation(A, MATOP_MULT, (Operation)(void (*)(void))MultiplyShifted));
  PetscCall(MakeSolver(A, "-ksp_type kernels", &ksp));
  PetscCall(ExpectSolves(ksp, 1, "the program's own MatMult"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckUntoldChanges(void) {
  static const char* const solvers[] = {"-ksp_type kernels", "-ksp_type kernels -pc_type none",
                                        "-ksp_type kernels -pc_type jacobi",
                                        "-ksp_type kernels -ksp_reuse_preconditioner"};

  PetscFunctionBegin;
  PetscCall(CheckProducts());
  PetscCall(CheckParallelProducts());
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(solvers); ++k) {
    PetscCall(CheckSolver(solvers[k], PETSC_TRUE));
    PetscCall(CheckSolver(solvers[k], PETSC_FALSE));
  }
  PetscCall(CheckProgramsProduct());
  PetscFunctionReturn(PETSC_SUCCESS);
}
