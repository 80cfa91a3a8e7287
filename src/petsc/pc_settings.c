/* What a preconditioner takes from its matrix: the block size and the near-null space. */
#include <string.h>

#include "pc.h"

/* This rank's rows of the matrix's near-null space, if it has one. */
static PetscErrorCode UploadNearNullSpace(Mat A, const Backend* backend, kernels_vector* kept) {
  MatNullSpace space = NULL;
  PetscBool has_constant = PETSC_FALSE;
  PetscInt rows = 0, count = 0;
  const Vec* vectors = NULL;
  PetscScalar* columns = NULL;

  PetscFunctionBegin;
  PetscCall(MatGetNearNullSpace(A, &space));
  if (!space) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  const int64_t given = (int64_t)rows * count, size = given + (has_constant ? rows : 0);
  PetscCall(PetscMalloc1(size, &columns));
  for (PetscInt j = 0; j < count; ++j) {
    const PetscScalar* column = NULL;
    PetscCall(VecGetArrayRead(vectors[j], &column));
    PetscCall(PetscArraycpy(columns + (int64_t)j * rows, column, rows));
    PetscCall(VecRestoreArrayRead(vectors[j], &column));
  }
  for (int64_t i = given; i < size; ++i) columns[i] = 1;
  PetscCall(KernelsUpload(backend, kernels_host_vector(PLUGIN_SCALAR, columns, size), kept));
  PetscCall(PetscFree(columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The key of an option of that kind that the preconditioner takes, or null. A null `key` is any. */
static PetscErrorCode FindOption(const char* preconditioner, kernels_option_kind kind,
                                 const char* key, const char** found) {
  int count = 0;

  PetscFunctionBegin;
  *found = NULL;
  KernelsCall(kernels_option_count(&count));
  for (int i = 0; i < count && !*found; ++i) {
    kernels_option_info option;
    KernelsCall(kernels_option_get_info(i, &option));
    if (option.kind == kind && (!key || strcmp(option.key, key) == 0) &&
        KernelsIsListed(option.preconditioners, preconditioner))
      *found = option.key;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A preconditioner with a group hands its near-null space on to the group's preconditioner. */
static PetscErrorCode FindInnermost(kernels_settings settings, char group[longest_key],
                                    char name[longest_key], kernels_method_info* method) {
  PetscFunctionBegin;
  for (group[0] = 0;;) {
    char key[longest_key];
    const char* nested = NULL;
    PetscCall(KernelsGetName(settings, group, "preconditioner", name));
    PetscCall(KernelsFindPreconditioner(name, method));
    PetscCall(FindOption(name, KERNELS_GROUP_OPTION, NULL, &nested));
    if (!nested || !method->takes_near_null_space) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(KernelsJoinKey(group, nested, key));
    PetscCall(KernelsJoinKey(key, ".", group));
  }
}

PetscErrorCode KernelsAddMatrixSettings(Mat A, const Backend* backend, kernels_settings settings,
                                        kernels_vector* near_null_space) {
  char group[longest_key], name[longest_key], key[longest_key];
  kernels_method_info method;
  const char *size_key = NULL, *given = NULL;
  PetscInt block_size = 1;

  PetscFunctionBegin;
  PetscCall(FindInnermost(settings, group, name, &method));
  PetscCall(FindOption(name, KERNELS_INTEGER_OPTION, "block_size", &size_key));
  PetscCall(MatGetBlockSize(A, &block_size));
  if (size_key && block_size > 1 && !strstr(group, "field")) {
    PetscCall(KernelsJoinKey(group, size_key, key));
    KernelsCall(kernels_settings_get(settings, key, &given));
    if (strcmp(given, "0") == 0)
      KernelsCall(kernels_settings_set_number(settings, key, (double)block_size));
  }
  if (method.takes_near_null_space || strcmp(name, "auto") == 0) {
    PetscCall(UploadNearNullSpace(A, backend, near_null_space));
    KernelsCall(kernels_settings_set_near_null_space(settings, *near_null_space));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
