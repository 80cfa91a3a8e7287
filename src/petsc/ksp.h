/* The state of -ksp_type kernels. */
#ifndef KERNELS_PETSC_KSP_H
#define KERNELS_PETSC_KSP_H

#include "mirror.h"
#include "options.h"

/* What a solver was made of. The serials are 0 for what PETSc applies, -1 for nothing, and -2 for
 * what the automatic solver chooses. */
typedef struct {
  PetscInt64 matrix, preconditioner, rows;
  PetscBool transposed;
} SolverParts;

typedef struct {
  kernels_settings settings;
  /* Null before the first solve. */
  const Backend* backend;
  Mirror mirror;
  Staging staging;
  kernels_solver solver;
  SolverParts parts;
  /* The library chooses the preconditioner too, and the KSP has none. */
  PetscBool is_automatic;
  PetscObjectState values_state;
  PetscBool is_solving;
  PetscReal b_norm;
  /* A solve may take several runs of the solver. `result` is that of the last. */
  PetscInt earlier_iterations;
  PetscBool starts_from_zero;
  PetscErrorCode monitor_error;
  kernels_solve_result result;
} KSP_Kernels;

PETSC_INTERN const OptionFamily kernels_ksp_options;

/* The type in the options, or for "auto" one that suits the preconditioner. */
PETSC_INTERN PetscErrorCode KernelsChooseSolver(KSP ksp, char name[longest_key]);
PETSC_INTERN PetscErrorCode KernelsReplaceDefaultPC(KSP ksp);
/* Whether the next solve is the automatic solver's. */
PETSC_INTERN PetscErrorCode KernelsSolvesAutomatically(KSP ksp, PetscBool* is_automatic);
/* Brings the solver up to date with the KSP's matrix and preconditioner. */
PETSC_INTERN PetscErrorCode KernelsPrepareSolver(KSP ksp);
PETSC_INTERN PetscErrorCode KernelsForgetSolver(KSP_Kernels* own);

#endif
