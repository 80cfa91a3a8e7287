/* What a preconditioner takes from its matrix: the block size and the near-null space. */
#include <petsc/private/pcimpl.h>
#include <petscdm.h>
#include <string.h>

#include "pc.h"

PetscErrorCode PCSetCoordinates_Kernels(PC pc, PetscInt axes, PetscInt nodes,
                                        PetscReal* coordinates) {
  PC_Kernels* const own = pc->data;
  PetscScalar* entries = NULL;

  PetscFunctionBegin;
  PetscCall(VecDestroy(&own->coordinates));
  PetscCall(MatNullSpaceDestroy(&own->rigid_modes));
  if (axes != 2 && axes != 3) PetscFunctionReturn(PETSC_SUCCESS);
  if (!coordinates) nodes = 0;
  PetscCall(VecCreate(PetscObjectComm((PetscObject)pc), &own->coordinates));
  PetscCall(VecSetSizes(own->coordinates, axes * nodes, PETSC_DETERMINE));
  PetscCall(VecSetBlockSize(own->coordinates, axes));
  PetscCall(VecSetType(own->coordinates, VECSTANDARD));
  PetscCall(VecGetArrayWrite(own->coordinates, &entries));
  for (PetscInt i = 0; i < axes * nodes; ++i) entries[i] = coordinates[i];
  PetscCall(VecRestoreArrayWrite(own->coordinates, &entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HasOrderOf(Mat A, Vec x, PetscBool* has) {
  PetscInt rows = 0, size = 0;

  PetscFunctionBegin;
  PetscCall(MatGetSize(A, &rows, NULL));
  PetscCall(VecGetSize(x, &size));
  *has = (PetscBool)(rows == size);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The matrix's own or, as for GAMG, that of the first field of its DM. It may be null. */
static PetscErrorCode FindNearNullSpace(PC pc, MatNullSpace* space) {
  DM dm = pc->dm;
  PetscObject field = NULL;
  PetscInt count = 0;
  PetscBool has_constant = PETSC_FALSE, fits = PETSC_FALSE;
  const Vec* vectors = NULL;

  PetscFunctionBegin;
  PetscCall(MatGetNearNullSpace(pc->pmat, space));
  if (!dm) PetscCall(MatGetDM(pc->pmat, &dm));
  if (dm && !*space) PetscCall(DMGetNumFields(dm, &count));
  if (count > 0) PetscCall(DMGetField(dm, 0, NULL, &field));
  if (!field) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectQuery(field, "nearnullspace", (PetscObject*)space));
  if (!*space) PetscCall(PetscObjectQuery(field, "nullspace", (PetscObject*)space));
  if (*space) PetscCall(MatNullSpaceGetVecs(*space, &has_constant, &count, &vectors));
  if (*space && count > 0) PetscCall(HasOrderOf(pc->pmat, vectors[0], &fits));
  if (!fits) *space = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsFindRigidModes(PC pc) {
  PC_Kernels* const own = pc->data;
  MatNullSpace given = NULL;
  PetscInt axes = 0, block_size = 0;
  PetscBool fits = PETSC_FALSE;
  char name[longest_key];

  PetscFunctionBegin;
  if (!own->coordinates) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KernelsGetName(own->settings, "", "preconditioner", name));
  PetscCall(FindNearNullSpace(pc, &given));
  PetscCall(VecGetBlockSize(own->coordinates, &axes));
  PetscCall(MatGetBlockSize(pc->pmat, &block_size));
  PetscCall(HasOrderOf(pc->pmat, own->coordinates, &fits));
  if (given || !fits || axes != block_size || strcmp(name, "amg") != 0) {
    PetscCall(MatNullSpaceDestroy(&own->rigid_modes));
  } else if (!own->rigid_modes) {
    PetscCall(MatNullSpaceCreateRigidBody(own->coordinates, &own->rigid_modes));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* This rank's rows of it. */
static PetscErrorCode UploadNearNullSpace(Mat A, MatNullSpace space, const Backend* backend,
                                          kernels_vector* kept) {
  PetscBool has_constant = PETSC_FALSE;
  PetscInt rows = 0, count = 0;
  const Vec* vectors = NULL;
  PetscScalar* columns = NULL;

  PetscFunctionBegin;
  PetscCall(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  PetscInt length = rows;
  if (count > 0) PetscCall(VecGetLocalSize(vectors[0], &length));
  PetscCheck(length == rows, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "This rank has %" PetscInt_FMT " rows of the matrix, but %" PetscInt_FMT
             " of its near-null space",
             rows, length);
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

PetscErrorCode KernelsAddMatrixSettings(PC pc, MatNullSpace otherwise, const Backend* backend,
                                        kernels_settings settings,
                                        kernels_vector* near_null_space) {
  Mat A = pc->pmat;
  MatNullSpace space = NULL;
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
  PetscCall(FindNearNullSpace(pc, &space));
  if (!space) space = otherwise;
  if (space && (method.takes_near_null_space || strcmp(name, "auto") == 0)) {
    PetscCall(UploadNearNullSpace(A, space, backend, near_null_space));
    KernelsCall(kernels_settings_set_near_null_space(settings, *near_null_space));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
