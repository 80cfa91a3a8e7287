/* The entry that PETSc calls on loading, and the check that it is the PETSc we were built for. */
#include <string.h>

#include "plugin.h"

KernelsEvents kernels_events;

PetscErrorCode KernelsErrorCode(kernels_status status) {
  switch (status) {
    case KERNELS_ARGUMENT_ERROR:
      return PETSC_ERR_ARG_WRONG;
    case KERNELS_SIZE_ERROR:
      return PETSC_ERR_INT_OVERFLOW;
    case KERNELS_ALLOCATION_ERROR:
      return PETSC_ERR_MEM;
    case KERNELS_DEVICE_ERROR:
      return PETSC_ERR_GPU;
    case KERNELS_SINGULAR_ERROR:
      return PETSC_ERR_MAT_LU_ZRPVT;
    case KERNELS_NOT_BUILT_ERROR:
      return PETSC_ERR_SUP_SYS;
    default:
      return PETSC_ERR_LIB;
  }
}

static const char* ScalarName(PetscDataType scalar, PetscDataType real) {
  if (real == PETSC_FLOAT) return scalar == real ? "float" : "complex_float";
  if (real == PETSC_DOUBLE) return scalar == real ? "double" : "complex_double";
  return "__fp16 or __float128";
}

/* These calls pass neither a PetscInt nor a communicator, so any PETSc can answer them. */
static PetscErrorCode FindMisfit(char* misfit, size_t room) {
  char version[256], own_version[32];
  size_t index_bytes = 0;
  PetscDataType scalar = PETSC_DATATYPE_UNKNOWN, real = PETSC_DATATYPE_UNKNOWN;
  PetscBool found[sizeof(int)];

  PetscFunctionBegin;
  PetscCall(PetscGetVersion(version, sizeof version));
  snprintf(own_version, sizeof own_version, "%d.%d.", PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR);
  if (PETSC_VERSION_RELEASE && !strstr(version, own_version)) {
    snprintf(misfit, room, "PETSc %sx, but this program runs %s", own_version, version);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscDataTypeGetSize(PETSC_INT, &index_bytes));
  PetscCall(PetscDataTypeFromString("scalar", &scalar, found));
  PetscCall(PetscDataTypeFromString("real", &real, found));
  if (index_bytes != sizeof(PetscInt) || scalar != PETSC_SCALAR || real != PETSC_REAL) {
    snprintf(misfit, room, "%s with %zu-bit indices, but this PETSc has %s with %zu-bit indices",
             ScalarName(PETSC_SCALAR, PETSC_REAL), 8 * sizeof(PetscInt), ScalarName(scalar, real),
             8 * index_bytes);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A PETSc that does not fit may have another MPI, so the error needs that PETSc's communicator. */
static PetscErrorCode CheckFit(void) {
  char misfit[512] = "";

  PetscFunctionBegin;
  PetscCall(FindMisfit(misfit, sizeof misfit));
  PetscCheck(!misfit[0], PETSC_COMM_WORLD, PETSC_ERR_SUP_SYS,
             "The libkernels plug-in was built for %s. Build it against this PETSc", misfit);
  KernelsCall(kernels_check_built(PLUGIN_SCALAR, PLUGIN_INDEX, PLUGIN_INDEX, KERNELS_HOST_SPACE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RegisterEvents(void) {
  KernelsEvents* const all = &kernels_events;
  PetscClassId id;

  PetscFunctionBegin;
  PetscCall(PetscClassIdRegister("libkernels", &id));
  PetscCall(PetscLogEventRegister("KernelsStart", id, &all->start));
  PetscCall(PetscLogEventRegister("KernelsMatCopy", id, &all->copy));
  PetscCall(PetscLogEventRegister("KernelsMatPlan", id, &all->plan));
  PetscCall(PetscLogEventRegister("KernelsMatUpdate", id, &all->plan_update));
  PetscCall(PetscLogEventRegister("KernelsMatMult", id, &all->multiply));
  PetscCall(PetscLogEventRegister("KernelsPCSetUp", id, &all->pc_set_up));
  PetscCall(PetscLogEventRegister("KernelsPCUpdate", id, &all->pc_update));
  PetscCall(PetscLogEventRegister("KernelsPCApply", id, &all->pc_apply));
  PetscCall(PetscLogEventRegister("KernelsSolve", id, &all->solve));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc takes the last part of this name from the file's. */
__attribute__((visibility("default"))) PetscErrorCode PetscDLLibraryRegister_kernels_petsc(void);

PetscErrorCode PetscDLLibraryRegister_kernels_petsc(void) {
  PetscFunctionBegin;
  PetscCall(CheckFit());
  PetscCall(RegisterEvents());
  PetscCall(KernelsRegisterMat());
  PetscCall(PCRegister("kernels", PCCreate_Kernels));
  PetscCall(KSPRegister("kernels", KSPCreate_Kernels));
  PetscFunctionReturn(PETSC_SUCCESS);
}
