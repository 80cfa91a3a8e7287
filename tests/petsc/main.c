#include "checks.h"

static PetscErrorCode CheckHostMatrices(void) {
  PetscFunctionBegin;
  PetscCall(CheckMatrices());
  PetscCall(CheckTypeName());
  PetscCall(CheckUntoldChanges());
  PetscCall(CheckSolvers());
  PetscCall(CheckFactors());
  PetscCall(CheckStopping());
  PetscCall(CheckFailures());
  PetscCall(CheckPenalties());
  PetscCall(CheckRanks(MATAIJ));
  PetscCall(CheckBlockMatrices());
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char** argv) {
  PetscBool takes_cusparse = PETSC_FALSE;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscLogDefaultBegin());
  PetscCall(PetscOptionsHasName(NULL, NULL, "-cusparse", &takes_cusparse));
  PetscCall(takes_cusparse ? CheckGpu() : CheckHostMatrices());
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d checks passed\n", checks_passed));
  PetscCall(PetscFinalize());
  return 0;
}
