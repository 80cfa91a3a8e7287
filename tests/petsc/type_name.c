/* What PETSc decides by a type's name, it decides for ours as for AIJ. */
#include "checks.h"

enum { side = 12, n = side * side };

static PetscErrorCode Assemble(Mat A) {
  PetscFunctionBegin;
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Rank 0 alone sets a 2 x 2 block in the first rows and one in the last, column by column. */
static PetscErrorCode AddBlocks(Mat A, PetscInt column) {
  const PetscInt rows[] = {0, 1, n - 2, n - 1}, columns[] = {column, n - 1 - column};
  const PetscScalar values[] = {1, 2, 3, 4, 5, 6, 7, 8};
  PetscMPIInt rank = 0;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  if (rank == 0) PetscCall(MatSetValues(A, 4, rows, 2, columns, values, ADD_VALUES));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sets the type again at each stage of a matrix's life. */
static PetscErrorCode FillWhileRetyping(MatType first, MatType later, PetscBool preallocates,
                                        Mat* A) {
  PetscFunctionBegin;
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, PETSC_DECIDE, PETSC_DECIDE, n, n));
  PetscCall(MatSetType(*A, first));
  if (preallocates) PetscCall(MatSeqAIJSetPreallocation(*A, 4, NULL));
  if (preallocates) PetscCall(MatMPIAIJSetPreallocation(*A, 4, NULL, 4, NULL));
  if (!preallocates) PetscCall(MatSetUp(*A));
  PetscCall(MatSetOption(*A, MAT_ROW_ORIENTED, PETSC_FALSE));
  PetscCall(MatSetType(*A, later));
  for (PetscInt column = 0; column < 2; ++column) {
    PetscCall(AddBlocks(*A, column));
    PetscCall(MatSetType(*A, later));
  }
  PetscCall(Assemble(*A));
  PetscCall(MatSetType(*A, later));
  PetscCall(AddBlocks(*A, 0));
  PetscCall(MatSetType(*A, later));
  PetscCall(Assemble(*A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckRetyping(MatType first, MatType later) {
  PetscFunctionBegin;
  for (int preallocates = 0; preallocates < 2; ++preallocates) {
    Mat twins[2];
    PetscCall(FillWhileRetyping(first, later, (PetscBool)preallocates, &twins[0]));
    PetscCall(FillWhileRetyping(MATAIJ, MATAIJ, (PetscBool)preallocates, &twins[1]));
    PetscCall(ForgetEvents());
    PetscCall(ExpectSameProducts(twins, "retyped"));
    PetscCall(ExpectEvents("KernelsMatMult", 13, 26, "retyped"));
    for (int i = 0; i < 2; ++i) PetscCall(MatDestroy(&twins[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* By way of a third type, a matrix starts anew. */
static PetscErrorCode CheckDetour(void) {
  PetscReal norm = 1;
  Mat A = NULL;

  PetscFunctionBegin;
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, n, n, 1, NULL, 0, NULL, &A));
  PetscInt row = 0;
  PetscCall(MatGetOwnershipRange(A, &row, NULL));
  PetscCall(MatSetValue(A, row, row, 1, ADD_VALUES));
  PetscCall(MatSetType(A, MATBAIJ));
  PetscCall(MatSetType(A, "aijkernels"));
  PetscCall(MatSetUp(A));
  PetscCall(Assemble(A));
  PetscCall(MatNorm(A, NORM_FROBENIUS, &norm));
  Expect(norm == 0, "old entries came back");
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckLocalRows(Mat twins[2]) {
  Mat local[2];

  PetscFunctionBegin;
  for (int i = 0; i < 2; ++i) PetscCall(MatAIJGetLocalMat(twins[i], &local[i]));
  PetscCall(ExpectSameProducts(local, "a rank's rows"));
  for (int i = 0; i < 2; ++i) PetscCall(MatDestroy(&local[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckOrderingAndColors(Mat twins[2]) {
  IS rows[2], columns[2];
  PetscInt colors[2];
  PetscBool are_equal = PETSC_FALSE;

  PetscFunctionBegin;
  for (int i = 0; i < 2; ++i) {
    MatColoring method = NULL;
    ISColoring coloring = NULL;
    PetscCall(MatGetOrdering(twins[i], MATORDERINGRCM, &rows[i], &columns[i]));
    PetscCall(MatColoringCreate(twins[i], &method));
    PetscCall(MatColoringSetType(method, MATCOLORINGJP));
    PetscCall(MatColoringSetWeightType(method, MAT_COLORING_WEIGHT_LEXICAL));
    PetscCall(MatColoringApply(method, &coloring));
    PetscCall(ISColoringGetColors(coloring, NULL, &colors[i], NULL));
    PetscCall(ISColoringDestroy(&coloring));
    PetscCall(MatColoringDestroy(&method));
  }
  PetscCall(ISEqualUnsorted(rows[0], rows[1], &are_equal));
  Expect(are_equal && colors[0] == colors[1], "the ordering and the colours");
  for (int i = 0; i < 2; ++i) PetscCall(ISDestroy(&rows[i]));
  for (int i = 0; i < 2; ++i) PetscCall(ISDestroy(&columns[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckSamePreconditioner(MPI_Comm comm, const char* options) {
  Vec x = NULL, results[2];

  PetscFunctionBegin;
  for (int i = 0; i < 2; ++i) {
    Mat A = NULL;
    KSP ksp = NULL;
    PC pc = NULL;
    PetscCall(MakeStencil(comm, i == 0 ? "aijkernels" : MATAIJ, side, 0, &A));
    PetscCall(MakeSolver(A, options, &ksp));
    PetscCall(MakeVectors(A, &x, &results[i]));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCApply(pc, x, results[i]));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(VecDestroy(&x));
    PetscCall(MatDestroy(&A));
  }
  PetscCall(ExpectClose(results[0], results[1], 1e-9, options));
  for (int i = 0; i < 2; ++i) PetscCall(VecDestroy(&results[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* [A B'; B 0], of which B' is only a view of B. */
static PetscErrorCode CheckLeastSquaresCommutator(void) {
  Mat blocks[4] = {NULL}, saddle = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, "aijkernels", 4, 0, &blocks[0]));
  PetscCall(MakeStencil(PETSC_COMM_SELF, "aijkernels", 4, 0.3, &blocks[2]));
  PetscCall(MatCreateTranspose(blocks[2], &blocks[1]));
  PetscCall(MatCreateNest(PETSC_COMM_SELF, 2, NULL, 2, NULL, blocks, &saddle));
  PetscCall(MakeSolver(saddle,
                       "-ksp_type fgmres -pc_type fieldsplit -pc_fieldsplit_type schur "
                       "-pc_fieldsplit_schur_precondition self -fieldsplit_1_pc_type lsc",
                       &ksp));
  PetscCall(ExpectSolves(ksp, 1, "fieldsplit with LSC"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&saddle));
  for (int i = 0; i < 3; ++i) PetscCall(MatDestroy(&blocks[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckMatrixFree(MatType type) {
  Mat A = NULL;

  PetscFunctionBegin;
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, n, n));
  PetscCall(MatSetType(A, type));
  PetscCall(CatchErrors());
  PetscCall(ExpectError(MatSetType(A, "aijkernels"), PETSC_ERR_ARG_INCOMP, "-dm_mat_type"));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckTypeName(void) {
  Mat twins[2];

  PetscFunctionBegin;
  PetscCall(CheckRetyping("aijkernels", MATAIJ));
  PetscCall(CheckRetyping("aijkernels", "aijkernels"));
  PetscCall(CheckRetyping(MATAIJ, "aijkernels"));
  PetscCall(CheckDetour());
  PetscCall(MakeStencil(PETSC_COMM_WORLD, "aijkernels", side, 0.3, &twins[0]));
  PetscCall(MakeStencil(PETSC_COMM_WORLD, MATAIJ, side, 0.3, &twins[1]));
  PetscCall(CheckLocalRows(twins));
  PetscCall(CheckOrderingAndColors(twins));
  for (int i = 0; i < 2; ++i) PetscCall(MatDestroy(&twins[i]));
  PetscCall(CheckSamePreconditioner(PETSC_COMM_SELF, "-pc_type cp"));
  PetscCall(CheckLeastSquaresCommutator());
  PetscCall(KSPInitializePackage());
  PetscCall(CheckMatrixFree(MATMFFD));
  PetscCall(CheckMatrixFree(MATLMVMBFGS));
  PetscFunctionReturn(PETSC_SUCCESS);
}
