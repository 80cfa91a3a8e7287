#include <string.h>

#include "checks.h"

int checks_passed;

PetscErrorCode MakeStencil(MPI_Comm comm, MatType type, PetscInt side, PetscReal drift, Mat* A) {
  const PetscInt n = side * side;
  PetscInt first = 0, end = 0;

  PetscFunctionBegin;
  PetscCall(MatCreate(comm, A));
  PetscCall(MatSetSizes(*A, PETSC_DECIDE, PETSC_DECIDE, n, n));
  PetscCall(MatSetType(*A, type));
  PetscCall(MatSetUp(*A));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt i = first; i < end; ++i) {
    const PetscInt columns[] = {i - side, i % side > 0 ? i - 1 : -1, i,
                                (i + 1) % side > 0 ? i + 1 : -1, i + side < n ? i + side : -1};
    PetscScalar values[] = {-1 - drift, -1, 4 + (PetscReal)(i % 3) / 64, -1, -1 + drift};
#if defined(PETSC_USE_COMPLEX)
    values[1] += drift * PETSC_i;
#endif
    PetscCall(MatSetValues(*A, 1, &i, 5, columns, values, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatSetOption(*A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MakeVectors(Mat A, Vec* x, Vec* y) {
  PetscInt first = 0, end = 0;
  PetscScalar* entries = NULL;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(A, x, y));
  PetscCall(VecGetOwnershipRange(*x, &first, &end));
  PetscCall(VecGetArrayWrite(*x, &entries));
  for (PetscInt i = first; i < end; ++i) entries[i - first] = 1 + (PetscReal)(i * i % 17) / 8;
  PetscCall(VecRestoreArrayWrite(*x, &entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExpectClose(Vec found, Vec expected, PetscReal tolerance, const char* what) {
  PetscReal size = 0, error = 0;
  Vec difference = NULL;

  PetscFunctionBegin;
  PetscCall(VecDuplicate(found, &difference));
  PetscCall(VecWAXPY(difference, -1, expected, found));
  PetscCall(VecNorm(difference, NORM_2, &error));
  PetscCall(VecNorm(expected, NORM_2, &size));
  PetscCall(VecDestroy(&difference));
  Expect(error <= tolerance * size, "%s: off by %g of %g", what, (double)error, (double)size);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const char* const event_names[] = {"KernelsMatCopy", "KernelsMatPlan", "KernelsMatUpdate",
                                          "KernelsMatMult", "KernelsPCSetUp", "KernelsPCUpdate",
                                          "KernelsPCApply", "KernelsSolve"};
enum { event_count = sizeof event_names / sizeof *event_names };

static PetscErrorCode CountNewEvents(int which, int* count) {
  static int seen[event_count];
  PetscLogEvent event = 0;
  PetscEventPerfInfo info;

  PetscFunctionBegin;
  PetscCall(PetscLogEventGetId(event_names[which], &event));
  PetscCall(PetscLogEventGetPerfInfo(0, event, &info));
  *count = info.count - seen[which];
  seen[which] = info.count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExpectEvents(const char* event, int least, int most, const char* what) {
  int which = 0, count = 0;

  PetscFunctionBegin;
  while (which + 1 < event_count && strcmp(event_names[which], event) != 0) ++which;
  PetscCall(CountNewEvents(which, &count));
  Expect(count >= least && count <= most, "%s: %d times %s", what, count, event_names[which]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ForgetEvents(void) {
  int count = 0;

  PetscFunctionBegin;
  for (int which = 0; which < event_count; ++which) PetscCall(CountNewEvents(which, &count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MakeSolver(Mat A, const char* options, KSP* ksp) {
  static int number = 0;
  char prefix[16];

  PetscFunctionBegin;
  snprintf(prefix, sizeof prefix, "s%d_", ++number);
  PetscCall(PetscOptionsPrefixPush(NULL, prefix));
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(PetscOptionsPrefixPop(NULL));
  PetscCall(KSPCreate(PetscObjectComm((PetscObject)A), ksp));
  PetscCall(KSPSetOptionsPrefix(*ksp, prefix));
  PetscCall(KSPSetOperators(*ksp, A, A));
  PetscCall(KSPSetTolerances(*ksp, 1e-11, PETSC_DEFAULT, PETSC_DEFAULT, 2000));
  PetscCall(KSPSetFromOptions(*ksp));
  PetscCall(ForgetEvents());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExpectSolves(KSP ksp, int directions, const char* what) {
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  Vec x = NULL, b = NULL, found = NULL;
  Mat A = NULL;

  PetscFunctionBegin;
  PetscCall(KSPGetOperators(ksp, &A, NULL));
  PetscCall(MakeVectors(A, &x, &b));
  PetscCall(VecDuplicate(x, &found));
  for (int transposed = 0; transposed < directions; ++transposed) {
    PetscCall((transposed ? MatMultTranspose : MatMult)(A, x, b));
    PetscCall((transposed ? KSPSolveTranspose : KSPSolve)(ksp, b, found));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    Expect(reason > 0, "%s: %s", what, KSPConvergedReasons[reason]);
    PetscCall(ExpectClose(found, x, 1e-8, what));
  }
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&found));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExpectView(KSP ksp, const char* part) {
  char text[8192] = "";
  PetscViewer viewer = NULL;
  PetscMPIInt rank = 0;
  MPI_Comm comm = PetscObjectComm((PetscObject)ksp);
  FILE* const file = fmemopen(text, sizeof text - 1, "w");

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(PetscViewerASCIIOpenWithFILE(comm, file, &viewer));
  PetscCall(KSPView(ksp, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  fclose(file);
  Expect(rank > 0 || strstr(text, part), "\"%s\" is not in %s", part, text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static char kept_message[512];

static PetscErrorCode KeepMessage(MPI_Comm comm, int line, const char* function, const char* file,
                                  PetscErrorCode code, PetscErrorType type, const char* message,
                                  void* context) {
  (void)comm, (void)line, (void)function, (void)file, (void)context;
  if (type == PETSC_ERROR_INITIAL) snprintf(kept_message, sizeof kept_message, "%s", message);
  return code;
}

PetscErrorCode CatchErrors(void) {
  kept_message[0] = 0;
  return PetscPushErrorHandler(KeepMessage, NULL);
}

PetscErrorCode ExpectError(PetscErrorCode code, PetscErrorCode expected, const char* cause) {
  PetscFunctionBegin;
  PetscCall(PetscPopErrorHandler());
  Expect(code == expected && strstr(kept_message, cause), "error %d, \"%s\"", (int)code,
         kept_message);
  PetscFunctionReturn(PETSC_SUCCESS);
}
