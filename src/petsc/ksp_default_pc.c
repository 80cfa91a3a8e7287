/* Under -ksp_type kernels, PETSc's default preconditioner gives way to our ILU(0), which is the
 * same and needs no copies. The default is ILU(0), or IC(0) for a matrix marked symmetric. Under
 * -ksp_kernels_type auto it gives way to the automatic solver. */
#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>
#include <string.h>

#include "ksp.h"
#include "mat.h"

/* PETSc has no getter for an ordering, so we watch its two setters. */
static const char* const reordered_name = "KernelsIsReordered_C";
static PetscErrorCode (*create_ilu)(PC), (*create_icc)(PC);
static PetscErrorCode (*set_ordering)(PC, MatOrderingType), (*avoid_zero_diagonal)(PC, PetscReal);

static PetscErrorCode MarkReordered(PC pc) {
  return PetscObjectComposeFunction((PetscObject)pc, reordered_name, MarkReordered);
}

static PetscErrorCode SetOrdering(PC pc, MatOrderingType ordering) {
  const PetscErrorCode code = MarkReordered(pc);
  return code ? code : set_ordering(pc, ordering);
}

static PetscErrorCode AvoidZeroDiagonal(PC pc, PetscReal tolerance) {
  const PetscErrorCode code = MarkReordered(pc);
  return code ? code : avoid_zero_diagonal(pc, tolerance);
}

static PetscErrorCode WatchOrdering(PC pc) {
  const char* const setter = "PCFactorSetMatOrderingType_C";

  PetscFunctionBegin;
  PetscCall(PetscObjectQueryFunction((PetscObject)pc, setter, &set_ordering));
  PetscCall(PetscObjectComposeFunction((PetscObject)pc, setter, SetOrdering));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateWatchedILU(PC pc) {
  const char* const setter = "PCFactorReorderForNonzeroDiagonal_C";

  PetscFunctionBegin;
  PetscCall(create_ilu(pc));
  PetscCall(WatchOrdering(pc));
  PetscCall(PetscObjectQueryFunction((PetscObject)pc, setter, &avoid_zero_diagonal));
  PetscCall(PetscObjectComposeFunction((PetscObject)pc, setter, AvoidZeroDiagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateWatchedICC(PC pc) {
  const PetscErrorCode code = create_icc(pc);
  return code ? code : WatchOrdering(pc);
}

PetscErrorCode KernelsWatchFactorizations(void) {
  PetscFunctionBegin;
  PetscCall(PCInitializePackage());
  PetscCall(PetscFunctionListFind(PCList, PCILU, &create_ilu));
  PetscCall(PetscFunctionListFind(PCList, PCICC, &create_icc));
  PetscCall(PCRegister(PCILU, CreateWatchedILU));
  PetscCall(PCRegister(PCICC, CreateWatchedICC));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether the options say anything of PETSc's preconditioner. */
static PetscErrorCode HasPCOptions(PetscObject pc, PetscBool* has_any) {
  char *all = NULL, factor[256];

  PetscFunctionBegin;
  PetscCall(PetscOptionsHasName(pc->options, pc->prefix, "-pc_type", has_any));
  snprintf(factor, sizeof factor, "-%spc_factor_", pc->prefix ? pc->prefix : "");
  PetscCall(PetscOptionsGetAll(pc->options, &all));
  if (strstr(all, factor)) *has_any = PETSC_TRUE;
  PetscCall(PetscFree(all));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether the program has changed what this ILU or IC computes. */
static PetscErrorCode HasFactorSettings(PC pc, PetscBool is_icc, PetscBool* has_any) {
  PetscErrorCode (*is_reordered)(PC) = NULL;
  PetscBool is_in_place = PETSC_FALSE;
  MatFactorShiftType shift = MAT_SHIFT_NONE;
  MatSolverType package = NULL;
  PetscInt levels = 0;

  PetscFunctionBegin;
  PetscCall(PetscObjectQueryFunction((PetscObject)pc, reordered_name, &is_reordered));
  PetscCall(PCFactorGetUseInPlace(pc, &is_in_place));
  PetscCall(PCFactorGetShiftType(pc, &shift));
  PetscCall(PCFactorGetMatSolverType(pc, &package));
  PetscCall(PCFactorGetLevels(pc, &levels));
  *has_any = (PetscBool)(is_reordered || is_in_place || levels > 0 ||
                         shift != (is_icc ? MAT_SHIFT_POSITIVE_DEFINITE : MAT_SHIFT_NONE) ||
                         (package && strcmp(package, MATSOLVERPETSC) != 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AsksForAuto(KSP ksp, PetscBool* asks) {
  const KSP_Kernels* const own = ksp->data;
  char name[longest_key];
  int is_named = 0;

  PetscFunctionBegin;
  KernelsCall(kernels_settings_has(own->settings, "solver", &is_named));
  PetscCall(KernelsGetName(own->settings, "", "solver", name));
  *asks = PETSC_FALSE;
  if (is_named && strcmp(name, "auto") == 0 && ksp->pc->mat == ksp->pc->pmat)
    PetscCall(KernelsMultipliesAsSeqAIJ(ksp->pc->mat, asks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsSolvesAutomatically(KSP ksp, PetscBool* is_automatic) {
  const KSP_Kernels* const own = ksp->data;

  PetscFunctionBegin;
  *is_automatic = PETSC_FALSE;
  if (own->is_automatic)
    PetscCall(PetscObjectTypeCompare((PetscObject)ksp->pc, PCNONE, is_automatic));
  if (*is_automatic) PetscCall(AsksForAuto(ksp, is_automatic));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsReplaceDefaultPC(KSP ksp) {
  KSP_Kernels* const own = ksp->data;
  PC pc = ksp->pc;
  PetscBool is_aij = PETSC_FALSE, is_ilu = PETSC_FALSE, is_icc = PETSC_FALSE;
  PetscBool is_known = PETSC_FALSE, is_symmetric = PETSC_FALSE, is_chosen = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)pc->pmat, MATSEQAIJ, &is_aij));
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCILU, &is_ilu));
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCICC, &is_icc));
  PetscCall(MatIsSymmetricKnown(pc->pmat, &is_known, &is_symmetric));
  const PetscBool is_unset = (PetscBool) !((PetscObject)pc)->type_name;
  if (!is_aij || !(is_unset || is_ilu || (is_icc && is_known && is_symmetric)) || pc->setupcalled)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HasPCOptions((PetscObject)pc, &is_chosen));
  if (!is_chosen && !is_unset) PetscCall(HasFactorSettings(pc, is_icc, &is_chosen));
  if (is_chosen) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(AsksForAuto(ksp, &own->is_automatic));
  PetscCall(PCSetType(pc, own->is_automatic ? PCNONE : "kernels"));
  PetscCall(PCSetFromOptions(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}
