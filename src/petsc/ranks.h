/* What the library needs from other ranks, by PETSc's star forests and its communicator. */
#ifndef KERNELS_PETSC_RANKS_H
#define KERNELS_PETSC_RANKS_H

#include "plugin.h"

/* Once the object has gone, only its routes may still be disconnected. */
PETSC_INTERN PetscErrorCode KernelsGetCommunicator(PetscObject object, kernels_communicator* ranks);
/* A kernels_sum_function, whose context is a PetscObject. */
PETSC_INTERN int KernelsSumAcrossRanks(void* object, double* sums, int64_t count);
/* Collective. `code` is what this rank's own work returned. If that of any is an error, so is this.
 */
PETSC_INTERN PetscErrorCode KernelsAgree(PetscObject object, PetscErrorCode code);

#endif
