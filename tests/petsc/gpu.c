/* With a PETSc that has CUDA: its matrices, vectors and streams. */
#include <petscdevice.h>

#include "checks.h"

#if defined(PETSC_HAVE_CUDA)
enum { side = 30 };

static PetscErrorCode Assemble(Mat A) {
  const PetscErrorCode code = MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY);
  return code ? code : MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

/* `ours` and `plain` hold the same entries. */
static PetscErrorCode ExpectProducts(Mat ours, Mat plain, int least, int most, const char* what) {
  Mat twins[] = {ours, plain};
  Vec results[2][4];

  PetscFunctionBegin;
  PetscCall(ForgetEvents());
  for (int i = 0; i < 2; ++i) {
    Vec x = NULL;
    PetscCall(MakeVectors(twins[i], &x, &results[i][0]));
    for (int k = 1; k < 4; ++k) PetscCall(VecDuplicate(x, &results[i][k]));
    PetscCall(MatMult(twins[i], x, results[i][0]));
    PetscCall(MatMultAdd(twins[i], x, results[i][0], results[i][1]));
    PetscCall(MatMultTranspose(twins[i], x, results[i][2]));
    PetscCall(VecCopy(x, results[i][3]));
    PetscCall(MatMultTransposeAdd(twins[i], x, results[i][3], results[i][3]));
    PetscCall(VecDestroy(&x));
  }
  PetscCall(ExpectEvents("KernelsMatMult", least, most, what));
  for (int k = 0; k < 4; ++k) {
    PetscCall(ExpectClose(results[0][k], results[1][k], 1e-13, what));
    for (int i = 0; i < 2; ++i) PetscCall(VecDestroy(&results[i][k]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckProducts(void) {
  PetscMPIInt ranks = 1;
  Mat A = NULL, plain = NULL, copy = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  const int all = ranks > 1 ? 8 : 4;
  PetscCall(MakeStencil(PETSC_COMM_WORLD, MATAIJCUSPARSE, side, 0.2, &A));
  PetscCall(MakeStencil(PETSC_COMM_WORLD, MATAIJCUSPARSE, side, 0.2, &plain));
  PetscCall(ExpectProducts(A, plain, 0, 0, "before a set-up"));
  PetscCall(MakeSolver(A, "-pc_type kernels -pc_kernels_type amg", &ksp));
  PetscCall(ExpectSolves(ksp, 2, "aijcusparse"));
  PetscCall(ExpectView(ksp, "on PETSc's stream"));
  if (!PetscDefined(USE_64BIT_INDICES))
    PetscCall(ExpectEvents("KernelsMatCopy", 0, ranks > 1 ? 0 : 1, "aijcusparse"));
  PetscCall(ExpectProducts(A, plain, all, all, "after a set-up"));

  Mat twins[] = {A, plain};
  for (int i = 0; i < 2; ++i) PetscCall(MatScale(twins[i], 3));
  PetscCall(ExpectProducts(A, plain, all, all, "scaled on the GPU"));
  for (int i = 0; i < 2; ++i) {
    PetscCall(MatSetValue(twins[i], 1, 2, -0.5, ADD_VALUES));
    PetscCall(Assemble(twins[i]));
  }
  PetscCall(ExpectProducts(A, plain, all, all, "changed on the host"));
  for (int i = 0; i < 2; ++i) {
    PetscCall(MatSetValue(twins[i], 3, 7, 0.5, ADD_VALUES));
    PetscCall(MatSetValue(twins[i], 3, side * side - 1, 0.5, ADD_VALUES));
    PetscCall(Assemble(twins[i]));
  }
  PetscCall(ExpectProducts(A, plain, all, all, "a new pattern"));
  PetscCall(ExpectSolves(ksp, 1, "a new pattern"));

  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &copy));
  PetscCall(ExpectProducts(copy, plain, all, all, "a duplicate"));
  PetscCall(MatDestroy(&copy));
  PetscCall(MatConvert(plain, "aijkernels", MAT_INITIAL_MATRIX, &copy));
  PetscCall(ExpectProducts(copy, plain, all, all, "converted"));
  PetscCall(MatDestroy(&copy));

  PetscCall(MatBindToCPU(A, PETSC_TRUE));
  for (int i = 0; i < 2; ++i) {
    PetscCall(MatSetValue(twins[i], 5, 5, 1, ADD_VALUES));
    PetscCall(Assemble(twins[i]));
  }
  PetscCall(ExpectProducts(A, plain, 0, 0, "bound to the CPU"));
  PetscCall(ExpectSolves(ksp, 1, "bound to the CPU"));
  PetscCall(MatBindToCPU(A, PETSC_FALSE));
  PetscCall(ExpectProducts(A, plain, all, all, "back on the GPU"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&A));

  PetscCall(MakeStencil(PETSC_COMM_WORLD, "aijkernels", side, 0.2, &A));
  PetscCall(MatSetVecType(A, VECCUDA));
  PetscCall(MatDestroy(&plain));
  PetscCall(MakeStencil(PETSC_COMM_WORLD, MATAIJCUSPARSE, side, 0.2, &plain));
  PetscCall(ExpectProducts(A, plain, all, all, "a host matrix with CUDA vectors"));
  PetscCall(ExpectEvents("KernelsMatCopy", 1, 2, "a host matrix with CUDA vectors"));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&plain));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The preconditioner outlives the context in which it was set up. PETSc's own solvers are left out,
 * since some of their kernels do not follow a change of context. */
static PetscErrorCode CheckOtherStream(const char* options) {
  PetscDeviceContext usual = NULL, other = NULL;
  Vec x = NULL, on_other = NULL, on_usual = NULL;
  Mat A = NULL;
  KSP ksp = NULL;
  PC pc = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, MATAIJCUSPARSE, side, 0, &A));
  PetscCall(MakeVectors(A, &x, &on_other));
  PetscCall(VecDuplicate(x, &on_usual));
  PetscCall(MatMult(A, x, on_other));
  PetscCall(MakeSolver(A, options, &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PetscDeviceContextGetCurrentContext(&usual));
  PetscCall(PetscDeviceContextSynchronize(usual));
  PetscCall(PetscDeviceContextCreate(&other));
#if PETSC_VERSION_GE(3, 21, 0)
  PetscCall(PetscDeviceContextSetStreamType(other, PETSC_STREAM_NONBLOCKING));
#endif
  PetscCall(PetscDeviceContextSetUp(other));
  PetscCall(PetscDeviceContextSetCurrentContext(other));
  PetscCall(PCApply(pc, x, on_other));
  PetscCall(PetscDeviceContextSynchronize(other));
  PetscCall(PetscDeviceContextSetCurrentContext(usual));
  PetscCall(PetscDeviceContextDestroy(&other));
  PetscCall(PCApply(pc, x, on_usual));
  PetscCall(ExpectClose(on_other, on_usual, 0, options));
  PetscCall(MatShift(A, 1));
  PetscCall(ExpectSolves(ksp, 1, options));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&on_other));
  PetscCall(VecDestroy(&on_usual));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckWholeSolve(const char* options) {
  Mat A = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, MATAIJCUSPARSE, side, 0.1, &A));
  PetscCall(MakeSolver(A, options, &ksp));
  PetscCall(ExpectSolves(ksp, 2, options));
  PetscCall(MatScale(A, 2));
  PetscCall(ExpectSolves(ksp, 2, options));
  PetscCall(ExpectView(ksp, "on PETSc's stream"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckGpu(void) {
  PetscFunctionBegin;
  PetscCall(CheckProducts());
  PetscCall(CheckRanks(MATAIJCUSPARSE));
  PetscCall(CheckOtherStream("-ksp_type cg -pc_type kernels -pc_kernels_type amg"));
  PetscCall(CheckWholeSolve("-ksp_type kernels"));
  PetscCall(CheckWholeSolve("-ksp_type kernels -ksp_kernels_type auto"));
  PetscCall(CheckOtherStream("-ksp_type preonly -pc_type lu -pc_factor_mat_solver_type kernels"));
  PetscFunctionReturn(PETSC_SUCCESS);
}
#else
PetscErrorCode CheckGpu(void) { SETERRQ(PETSC_COMM_SELF, PETSC_ERR_SUP, "This PETSc has no CUDA"); }
#endif
