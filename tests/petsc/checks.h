/* This program knows the plug-in by its options alone, as any other would. */
#ifndef KERNELS_TESTS_PETSC_CHECKS_H
#define KERNELS_TESTS_PETSC_CHECKS_H

#include <petscksp.h>

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif

/* What MatSetOperation takes. */
#if PETSC_VERSION_LT(3, 24, 0)
typedef void (*Operation)(void);
#else
typedef PetscErrorCodeFn* Operation;
#endif

#ifdef __cplusplus
extern "C" {
#endif

extern int checks_passed;

#define Expect(holds, ...)                                           \
  do {                                                               \
    PetscCheck(holds, PETSC_COMM_SELF, PETSC_ERR_PLIB, __VA_ARGS__); \
    ++checks_passed;                                                 \
  } while (0)

/* Five points on a square, with a drift that makes it unsymmetric. */
PetscErrorCode MakeStencil(MPI_Comm comm, MatType type, PetscInt side, PetscReal drift, Mat* A);
/* Vectors for A*x = y. x has the same entries on any number of ranks. */
PetscErrorCode MakeVectors(Mat A, Vec* x, Vec* y);
PetscErrorCode ExpectClose(Vec found, Vec expected, PetscReal tolerance, const char* what);
/* On this rank, since the last call for that event. */
PetscErrorCode ExpectEvents(const char* event, int least, int most, const char* what);
PetscErrorCode ForgetEvents(void);

/* With options of its own. It also forgets the events. */
PetscErrorCode MakeSolver(Mat A, const char* options, KSP* ksp);
/* For a known x, and with two directions also for the transpose. */
PetscErrorCode ExpectSolves(KSP ksp, int directions, const char* what);
PetscErrorCode ExpectView(KSP ksp, const char* part);
/* Plain, transposed and with an addend: 13 products of each matrix. */
PetscErrorCode ExpectSameProducts(Mat twins[2], const char* what);

/* Until ExpectError, an error is kept and not printed. */
PetscErrorCode CatchErrors(void);
PetscErrorCode ExpectError(PetscErrorCode code, PetscErrorCode expected, const char* cause);

PetscErrorCode CheckMatrices(void);
PetscErrorCode CheckTypeName(void);
PetscErrorCode CheckUntoldChanges(void);
PetscErrorCode CheckSolvers(void);
PetscErrorCode CheckFactors(void);
PetscErrorCode CheckStopping(void);
PetscErrorCode CheckFailures(void);
PetscErrorCode CheckPenalties(void);
PetscErrorCode CheckRanks(MatType type);
PetscErrorCode CheckBlockMatrices(void);
PetscErrorCode CheckGpu(void);

#ifdef __cplusplus
}
#endif

#endif
