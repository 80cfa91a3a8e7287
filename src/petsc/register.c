/* The entry that PETSc calls on loading, and the check that it is the PETSc we were built for. */
#include <petsc/private/matimpl.h>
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

/* Open MPI's handles are pointers and those of MPICH's family are numbers, so a PETSc error, which
 * takes a communicator, would crash. */
static PetscBool RefusesMPI(void) {
#if defined(PETSC_HAVE_MPIUNI)
  return PETSC_FALSE;
#else
#if defined(OPEN_MPI)
  const PetscBool wants_open_mpi = PETSC_TRUE;
#else
  const PetscBool wants_open_mpi = PETSC_FALSE;
#endif
  char version[16384] = ""; /* the other MPI's limit may be higher than ours */
  int length = 0;
  if (MPI_Get_library_version(version, &length) != MPI_SUCCESS) return PETSC_FALSE;
  if ((strstr(version, "Open MPI") != NULL) == (wants_open_mpi == PETSC_TRUE)) return PETSC_FALSE;
  fprintf(stderr,
          "The libkernels plug-in was built for %s, but this program runs %.*s. Build it against "
          "this PETSc\n",
          wants_open_mpi ? "Open MPI" : "another MPI", (int)strcspn(version, ",\n"), version);
  return PETSC_TRUE;
#endif
}

/* A device adds members in the middle of a matrix. The vector type is one of those behind them. */
static PetscErrorCode FindDeviceMisfit(char* misfit, size_t room) {
  VecType vector_type = NULL;
  Mat A = NULL;

  PetscFunctionBegin;
  PetscCall(MatCreate(PETSC_COMM_SELF, &A));
  PetscCall(MatGetVecType(A, &vector_type));
  if (A->defaultvectype != vector_type) {
    snprintf(misfit, room, "a PETSc %s a device such as CUDA, and this one's matrices differ",
             PetscDefined(HAVE_DEVICE) ? "with" : "without");
  }
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckFit(void) {
  char misfit[512] = "";

  PetscFunctionBegin;
  PetscCall(FindMisfit(misfit, sizeof misfit));
  if (!misfit[0]) PetscCall(FindDeviceMisfit(misfit, sizeof misfit));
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
  PetscErrorCode (*registered)(KSP) = NULL;

  if (RefusesMPI()) return PETSC_ERR_SUP_SYS;
  PetscFunctionBegin;
  PetscCall(CheckFit());
  /* Loaded again by another path, the plug-in would take its own constructors for PETSc's. */
  PetscCall(PetscFunctionListFind(KSPList, "kernels", &registered));
  if (registered) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(RegisterEvents());
  PetscCall(KernelsRegisterMat());
  PetscCall(KernelsRegisterFactors());
  PetscCall(KernelsWatchFactorizations());
  PetscCall(PCRegister("kernels", PCCreate_Kernels));
  PetscCall(KSPRegister("kernels", KSPCreate_Kernels));
  PetscFunctionReturn(PETSC_SUCCESS);
}
