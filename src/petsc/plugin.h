/* What the plug-in's files share. It uses the C interface alone. */
#ifndef KERNELS_PETSC_PLUGIN_H
#define KERNELS_PETSC_PLUGIN_H

#include <petsc/private/petscimpl.h>
#include <petscksp.h>

#include <kernels/kernels.h>

#if PETSC_VERSION_LT(3, 18, 0)
#error "the libkernels plug-in needs PETSc 3.18 or later"
#endif
#if !defined(PETSC_USE_REAL_SINGLE) && !defined(PETSC_USE_REAL_DOUBLE)
#error "libkernels has neither __fp16 nor __float128, which this PETSc computes in"
#endif

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif
#if PETSC_VERSION_LT(3, 23, 0)
typedef PetscOptionItems* OptionItems;
#else
typedef PetscOptionItems OptionItems;
#endif

#define PLUGIN_SCALAR                                                                     \
  (PetscDefined(USE_COMPLEX)                                                              \
       ? (PetscDefined(USE_REAL_SINGLE) ? KERNELS_COMPLEX_FLOAT : KERNELS_COMPLEX_DOUBLE) \
       : (PetscDefined(USE_REAL_SINGLE) ? KERNELS_FLOAT : KERNELS_DOUBLE))
#define PLUGIN_INDEX (PetscDefined(USE_64BIT_INDICES) ? KERNELS_INT64 : KERNELS_INT32)

/* Turns a failure of the library into a PETSc error. */
#define KernelsCall(call)                                                                    \
  do {                                                                                       \
    const kernels_status status_ = (call);                                                   \
    PetscCheck(status_ == KERNELS_SUCCESS, PETSC_COMM_SELF, KernelsErrorCode(status_), "%s", \
               kernels_error_message());                                                     \
  } while (0)

/* Makes the call as an event of -log_view. */
#define KernelsLoggedCall(event, object, call)                            \
  do {                                                                    \
    PetscCall(PetscLogEventBegin(kernels_events.event, object, 0, 0, 0)); \
    const kernels_status logged_ = (call);                                \
    PetscCall(PetscLogEventEnd(kernels_events.event, object, 0, 0, 0));   \
    KernelsCall(logged_);                                                 \
  } while (0)

typedef struct {
  PetscLogEvent start, copy, plan, plan_update, multiply, pc_set_up, pc_update, pc_apply, solve;
} KernelsEvents;
PETSC_INTERN KernelsEvents kernels_events;

PETSC_INTERN PetscErrorCode KernelsErrorCode(kernels_status status);
PETSC_INTERN PetscErrorCode KernelsRegisterMat(void);
PETSC_INTERN PetscErrorCode KernelsRegisterFactors(void);
PETSC_INTERN PetscErrorCode KernelsWatchFactorizations(void);
PETSC_INTERN PetscErrorCode PCCreate_Kernels(PC pc);
PETSC_INTERN PetscErrorCode KSPCreate_Kernels(KSP ksp);

/* Once the object has gone, only its routes may still be disconnected. */
PETSC_INTERN PetscErrorCode KernelsGetCommunicator(PetscObject object, kernels_communicator* ranks);
/* A kernels_sum_function, whose context is a PetscObject. */
PETSC_INTERN int KernelsSumAcrossRanks(void* object, double* sums, int64_t count);
/* Collective. `code` is what this rank's own work returned. If that of any is an error, so is this.
 */
PETSC_INTERN PetscErrorCode KernelsAgree(PetscObject object, PetscErrorCode code);

#endif
