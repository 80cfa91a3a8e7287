/* Which solver -ksp_type kernels takes, and which of the catalogue's options. */
#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>
#include <string.h>

#include "ksp.h"
#include "pc.h"

/* The KSP has its own tolerances, history and PC, and gives the solver operators, which cannot be
 * rounded to float. */
static PetscBool IsLeftToLibrary(const char* key) {
  static const char* const unread[] = {"preconditioner", "tolerance",    "absolute_tolerance",
                                       "max_iterations", "keep_history", "refine_from_float"};
  const kernels_text_list list = {unread, (int)PETSC_STATIC_ARRAY_LENGTH(unread)};
  return (PetscBool)!KernelsIsListed(list, key);
}

const OptionFamily kernels_ksp_options = {"-ksp_kernels_", "solver", "gmres", IsLeftToLibrary,
                                          PETSC_FALSE};

/* "none" for a PC that is not ours, since nothing is known of it. */
static PetscErrorCode GetPreconditionerName(KSP ksp, char name[longest_key]) {
  PetscBool is_ours = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)ksp->pc, "kernels", &is_ours));
  if (is_ours) {
    const PC_Kernels* const pc = ksp->pc->data;
    PetscCall(KernelsGetName(pc->settings, "", "preconditioner", name));
  } else {
    PetscCall(PetscStrncpy(name, "none", longest_key));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsChooseSolver(KSP ksp, char name[longest_key]) {
  const KSP_Kernels* const own = ksp->data;
  char preconditioner[longest_key];
  kernels_method_info method;
  PetscBool is_automatic = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(KernelsGetName(own->settings, "", "solver", name));
  PetscCall(KernelsSolvesAutomatically(ksp, &is_automatic));
  if (strcmp(name, "auto") != 0 || is_automatic) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GetPreconditionerName(ksp, preconditioner));
  PetscCall(KernelsFindPreconditioner(preconditioner, &method));
  PetscCall(PetscStrncpy(
      name, method.varies || method.needs_fields ? "fgmres" : kernels_ksp_options.usual_type,
      longest_key));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsCheckSolverFits(KSP ksp, const char* name) {
  char preconditioner[longest_key];
  kernels_settings pair = NULL;

  PetscFunctionBegin;
  PetscCheck(
      strcmp(name, "direct") != 0, PETSC_COMM_SELF, PETSC_ERR_SUP,
      "The direct solver is -ksp_type preonly -pc_type lu -pc_factor_mat_solver_type kernels");
  PetscCheck(strcmp(name, "lsmr") != 0, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "The plug-in solves no least-squares problems; PETSc's own is -ksp_type lsqr");
  PetscCall(GetPreconditionerName(ksp, preconditioner));
  if (strcmp(preconditioner, "none") == 0) PetscFunctionReturn(PETSC_SUCCESS);
  const PC_Kernels* const pc = ksp->pc->data;
  KernelsCall(kernels_settings_copy(pc->settings, &pair));
  KernelsCall(kernels_settings_set(pair, "solver", name));
  const kernels_status status = kernels_settings_check(pair);
  KernelsCall(kernels_settings_destroy(pair));
  KernelsCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}
