#include "checks.h"

int main(int argc, char** argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscLogDefaultBegin());
  PetscCall(CheckMatrices());
  PetscCall(CheckTypeName());
  PetscCall(CheckUntoldChanges());
  PetscCall(CheckSolvers());
  PetscCall(CheckFactors());
  PetscCall(CheckStopping());
  PetscCall(CheckFailures());
  PetscCall(CheckPenalties());
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d checks passed\n", checks_passed));
  PetscCall(PetscFinalize());
  return 0;
}
