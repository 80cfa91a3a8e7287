/* -pc_kernels_* and -ksp_kernels_*, on one rank. This program is apart from the others because it
 * links the library, to walk its catalogue. */
#include <string.h>

#include <kernels/kernels.h>

#include "../checks.h"

enum { side = 14, longest = 256 };

static PetscErrorCode ExpectRead(KSP ksp, const char* option, PetscBool is_expected) {
  char name[longest];
  const char* prefix = NULL;
  PetscBool is_read = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(KSPGetOptionsPrefix(ksp, &prefix));
  PetscCall(PetscSNPrintf(name, sizeof name, "-%s%s", prefix, option + 1));
  PetscCall(PetscOptionsUsed(NULL, name + 1, &is_read));
  Expect(is_read == is_expected, "%s was %s", name, is_read ? "read" : "not read");
  PetscCall(PetscOptionsClearValue(NULL, name)); /* PETSc 3.18 holds only 512 */
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One method's own option at its default, in a solve with the given method. */
static PetscErrorCode CheckOption(Mat A, const char* object, const char* method,
                                  const kernels_option_info* option, kernels_text_list takers) {
  char name[longest], given[2 * longest], all[4 * longest];
  PetscBool is_taken = PETSC_FALSE;
  KSP ksp = NULL;

  PetscFunctionBegin;
  for (int i = 0; i < takers.count; ++i)
    if (strcmp(takers.texts[i], method) == 0) is_taken = PETSC_TRUE;
  PetscCall(PetscSNPrintf(name, sizeof name, "-%s_kernels_%s", object, option->key));
  for (char* dot = strchr(name, '.'); dot; dot = strchr(dot, '.')) *dot = '_';
  PetscCall(PetscSNPrintf(given, sizeof given, "%s %s", name, option->default_value));
  PetscCall(PetscSNPrintf(all, sizeof all,
                          "-ksp_type kernels -pc_type kernels -%s_kernels_type %s %s", object,
                          method, given));
  PetscCall(MakeSolver(A, all, &ksp));
  PetscCall(ExpectSolves(ksp, 1, all));
  PetscCall(ExpectRead(ksp, name, is_taken));
  if (is_taken) PetscCall(ExpectView(ksp, given));
  PetscCall(PetscSNPrintf(name, sizeof name, "-%s_kernels_type", object));
  PetscCall(ExpectRead(ksp, name, PETSC_TRUE));
  PetscCall(ExpectRead(ksp, "-ksp_type", PETSC_TRUE));
  PetscCall(ExpectRead(ksp, "-pc_type", PETSC_TRUE));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckCatalogue(Mat A, kernels_method_kind kind) {
  const int is_solver = kind == KERNELS_SOLVER_METHOD;
  int methods = 0, options = 0;

  PetscFunctionBegin;
  Expect(!kernels_method_count(kind, &methods) && !kernels_option_count(&options) && methods > 0,
         "the catalogue is empty");
  for (int i = 0; i < methods; ++i) {
    for (int k = 0; k < options; ++k) {
      kernels_method_info method;
      kernels_option_info option;
      Expect(!kernels_method_get_info(kind, i, &method) && !kernels_option_get_info(k, &option),
             "%s", kernels_error_message());
      if (method.needs_gradient) continue; /* the plug-in takes no gradient */
      if (method.needs_fields || method.is_least_squares) continue;
      if (is_solver && method.is_direct) continue; /* it is no KSP */
      const kernels_text_list takers = is_solver ? option.solvers : option.preconditioners;
      if (takers.count > 0 && option.kind != KERNELS_GROUP_OPTION)
        PetscCall(CheckOption(A, is_solver ? "ksp" : "pc", method.name, &option, takers));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckNesting(void) {
  MatNullSpace space = NULL;
  Mat A = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, MATAIJ, side, 0, &A));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_SELF, PETSC_TRUE, 0, NULL, &space));
  PetscCall(MatSetNearNullSpace(A, space));
  PetscCall(MakeSolver(A,
                       "-ksp_type kernels -pc_type kernels "
                       "-pc_kernels_type solver -pc_kernels_inner_solver cg "
                       "-pc_kernels_inner_preconditioner amg -pc_kernels_inner_amg_cycle W "
                       "-pc_kernels_inner_tolerance 0.1 -pc_kernels_inner_restart 5",
                       &ksp));
  PetscCall(ExpectSolves(ksp, 1, "a solver as the preconditioner"));
  PetscCall(ExpectView(ksp, "libkernels fgmres on"));
  PetscCall(ExpectView(ksp, "-pc_kernels_inner_tolerance 0.1"));
  PetscCall(ExpectView(ksp, "W(2,2)"));
  PetscCall(ExpectRead(ksp, "-pc_kernels_inner_restart", PETSC_FALSE));
  PetscCall(KSPDestroy(&ksp));

  /* The near-null space is of no use here, and does no harm. */
  PetscCall(
      MakeSolver(A,
                 "-ksp_type fgmres -pc_type kernels -pc_kernels_type solver "
                 "-pc_kernels_inner_preconditioner solver "
                 "-pc_kernels_inner_inner_preconditioner ilu -pc_kernels_inner_inner_fill_level 1",
                 &ksp));
  PetscCall(ExpectSolves(ksp, 1, "three solvers deep"));
  PetscCall(ExpectView(ksp, "-pc_kernels_inner_inner_fill_level 1"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatNullSpaceDestroy(&space));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetAnew(KSP ksp, const char* options) {
  const char* prefix = NULL;

  PetscFunctionBegin;
  PetscCall(KSPGetOptionsPrefix(ksp, &prefix));
  PetscCall(PetscOptionsPrefixPush(NULL, prefix));
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(PetscOptionsPrefixPop(NULL));
  PetscCall(KSPSetFromOptions(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckChanges(Mat A) {
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeSolver(A, "-pc_type kernels -pc_kernels_fill_level 1", &ksp));
  PetscCall(ExpectSolves(ksp, 1, "at first"));
  PetscCall(ExpectRead(ksp, "-pc_kernels_fill_level", PETSC_TRUE));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(ExpectSolves(ksp, 1, "an option that has left the database"));
  PetscCall(ExpectView(ksp, "-pc_kernels_fill_level 1"));
  PetscCall(ExpectEvents("KernelsPCSetUp", 1, 1, "the same options"));
  PetscCall(SetAnew(ksp, "-pc_kernels_type jacobi"));
  PetscCall(ExpectSolves(ksp, 1, "a type that has no fill level"));
  PetscCall(ExpectEvents("KernelsPCSetUp", 1, 1, "another type"));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckRefusals(Mat A) {
  static const char* const refused[][2] = {
      {"-pc_type kernels -pc_kernels_type boomer", "pc_kernels_type: "},
      {"-pc_type kernels -pc_kernels_fill_level -1", "pc_kernels_fill_level: "},
      {"-pc_type kernels -pc_kernels_type amg -pc_kernels_amg_cycle f", "must be v or w"},
      {"-ksp_type kernels -ksp_kernels_restart 0", "ksp_kernels_restart: "},
      {"-ksp_type kernels -ksp_kernels_type cg -pc_kernels_type sor", "symmetric"}};

  PetscFunctionBegin;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(refused); ++k) {
    KSP ksp = NULL;
    Vec b = NULL, x = NULL;
    PetscCall(MakeVectors(A, &b, &x));
    PetscCall(CatchErrors());
    PetscErrorCode code = MakeSolver(A, refused[k][0], &ksp);
    if (!code) code = KSPSolve(ksp, b, x);
    PetscCall(ExpectError(code, PETSC_ERR_ARG_WRONG, refused[k][1]));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(VecDestroy(&b));
    PetscCall(VecDestroy(&x));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char** argv) {
  Mat A = NULL;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscLogDefaultBegin());
  PetscCall(MakeStencil(PETSC_COMM_SELF, MATAIJ, side, 0, &A));
  PetscCall(CheckCatalogue(A, KERNELS_SOLVER_METHOD));
  PetscCall(CheckCatalogue(A, KERNELS_PRECONDITIONER_METHOD));
  PetscCall(CheckNesting());
  PetscCall(CheckChanges(A));
  PetscCall(CheckRefusals(A));
  PetscCall(MatDestroy(&A));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d checks passed\n", checks_passed));
  PetscCall(PetscFinalize());
  return 0;
}
