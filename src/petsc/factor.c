/* -pc_factor_mat_solver_type kernels: our direct solver as the factors of a sequential matrix.
 * They have their own copy of the matrix, which each solve is refined against. */
#include <math.h>
#include <petsc/private/matimpl.h>

#include "mirror.h"
#include "options.h"

static const char* const package_name = "kernels";
static const OptionFamily factor_options = {"-mat_kernels_", "solver", "direct", NULL, PETSC_TRUE};

typedef struct {
  kernels_settings settings;
  const Backend* backend;
  Mirror mirror;
  Staging staging;
  kernels_plan plan;
  /* Plain and transposed, with the same factors. */
  kernels_solver solvers[2];
  /* The mirror's serial when they were made. */
  PetscInt64 pattern;
  /* A shift or a null space tells that the program expects a singular matrix. */
  PetscBool takes_least_squares;
} Factors;

static PetscErrorCode Forget(Factors* own) {
  PetscFunctionBegin;
  for (int i = 0; i < 2; ++i) KernelsCall(kernels_solver_destroy(own->solvers[i]));
  KernelsCall(kernels_plan_destroy(own->plan));
  own->solvers[0] = own->solvers[1] = NULL;
  own->plan = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Build(Mat F) {
  Factors* const own = F->data;
  kernels_exec exec = own->backend->exec;
  kernels_spmv_options options;

  PetscFunctionBegin;
  PetscCall(Forget(own));
  own->pattern = own->mirror.serial;
  KernelsCall(kernels_spmv_options_init(&options, sizeof options));
  options.low_memory = 1;
  KernelsCall(kernels_plan_create_spmv(exec, own->mirror.matrix, &options, &own->plan));
  KernelsLoggedCall(pc_set_up, F,
                    kernels_solver_from_settings(exec, own->plan, own->settings, &own->solvers[0]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FactorNumeric(Mat F, Mat A, const MatFactorInfo* info) {
  Factors* const own = F->data;
  MatNullSpace null_space = NULL;
  double greatest = 0;

  PetscFunctionBegin;
  PetscCall(KernelsFollowStream(own->backend));
  KernelsMirrorOutdate(&own->mirror);
  PetscCall(KernelsMirrorFollow(&own->mirror, own->backend, A, FOR_PRECONDITIONER));
  if (own->solvers[0] && own->pattern == own->mirror.serial) {
    KernelsLoggedCall(pc_update, F,
                      kernels_solver_update_values(own->backend->exec, own->solvers[0]));
  } else {
    PetscCall(Build(F));
  }
  PetscCall(MatGetNullSpace(A, &null_space));
  own->takes_least_squares =
      (PetscBool)(null_space || (info && info->shifttype != (PetscReal)MAT_SHIFT_NONE));
  KernelsCall(kernels_nrm_inf(own->backend->exec, own->mirror.arrays.values, &greatest));
  const int is_finite = isfinite(greatest);
  PetscCheck(is_finite || !A->erroriffailure, PETSC_COMM_SELF, PETSC_ERR_MAT_LU_ZRPVT,
             "The matrix holds NaN or Inf");
  F->factorerrortype = is_finite ? MAT_FACTOR_NOERROR : MAT_FACTOR_NUMERIC_ZEROPIVOT;
  F->assembled = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The pattern's analysis waits for the values, since the pivots depend on them. */
static PetscErrorCode FactorSymbolic(Mat F) {
  Factors* const own = F->data;
  PetscBool have_changed = PETSC_FALSE;

  PetscFunctionBegin;
  PetscOptionsBegin(PETSC_COMM_SELF, F->factorprefix ? F->factorprefix : ((PetscObject)F)->prefix,
                    "libkernels direct solver options", "Mat");
  PetscCall(KernelsReadOptions(PetscOptionsObject, &factor_options, &own->settings, &have_changed));
  PetscOptionsEnd();
  if (have_changed) PetscCall(Forget(own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LUFactorSymbolic(Mat F, Mat A PETSC_UNUSED, IS rows PETSC_UNUSED,
                                       IS columns PETSC_UNUSED,
                                       const MatFactorInfo* info PETSC_UNUSED) {
  return FactorSymbolic(F);
}

static PetscErrorCode CholeskyFactorSymbolic(Mat F, Mat A PETSC_UNUSED, IS order PETSC_UNUSED,
                                             const MatFactorInfo* info PETSC_UNUSED) {
  return FactorSymbolic(F);
}

typedef struct {
  kernels_solver solver;
  kernels_solve_result result;
} Solving;

/* Infinities tell the solver around it of a result that is not finite. */
static kernels_status RunSolve(void* context, kernels_exec exec, kernels_vector b,
                               kernels_vector x) {
  Solving* const solving = context;
  const kernels_status status = kernels_solver_solve(exec, solving->solver, b, x, &solving->result);
  return status || solving->result.status != KERNELS_NON_FINITE
             ? status
             : kernels_fill(exec, x, kernels_real(INFINITY));
}

/* -ksp_type preonly checks no residual. So an x that has not converged must at least cut the
 * residual a hundredfold, and solve a nearby system unless the program has limited refinement. */
static int IsUsable(const Factors* own, const kernels_solve_result* result) {
  if (result->status == KERNELS_CONVERGED || result->status == KERNELS_NON_FINITE) return 1;
  if (result->status == KERNELS_BREAKDOWN && own->takes_least_squares) return 1;
  return result->relative_residual <= 0.01 &&
         (result->status == KERNELS_ITERATION_LIMIT ||
          result->backward_error <= PETSC_SQRT_MACHINE_EPSILON);
}

static PetscErrorCode Solve(Mat F, int is_transposed, Vec b, Vec x) {
  Factors* const own = F->data;

  PetscFunctionBegin;
  if (is_transposed && !own->solvers[1])
    KernelsCall(kernels_solver_in_mode(own->backend->exec, own->solvers[0], KERNELS_TRANSPOSED,
                                       &own->solvers[1]));
  Solving solving = {.solver = own->solvers[is_transposed]};
  PetscCall(KernelsWorkOnVectors(own->backend, &own->staging, kernels_events.solve, RunSolve,
                                 &solving, b, x, PETSC_FALSE));
  PetscCheck(IsUsable(own, &solving.result), PETSC_COMM_SELF, PETSC_ERR_MAT_LU_ZRPVT,
             "libkernels could not solve: %s", solving.result.hint);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatSolve_Kernels(Mat F, Vec b, Vec x) { return Solve(F, 0, b, x); }
static PetscErrorCode MatSolveTranspose_Kernels(Mat F, Vec b, Vec x) { return Solve(F, 1, b, x); }

/* All zeros before the first factorisation. */
static PetscErrorCode GetFactorInfo(Mat F, kernels_factor_info* info) {
  const Factors* const own = F->data;

  PetscFunctionBegin;
  *info = (kernels_factor_info){.description = ""};
  if (own->solvers[0]) KernelsCall(kernels_solver_get_factor_info(own->solvers[0], info));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatGetInertia_Kernels(Mat F, PetscInt* negative, PetscInt* zero,
                                            PetscInt* positive) {
  kernels_factor_info info;

  PetscFunctionBegin;
  PetscCall(GetFactorInfo(F, &info));
  PetscCheck(info.factorization != KERNELS_LU, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "The factors are LU, which has no inertia. For that, the matrix must be Hermitian, "
             "with both its triangles");
  if (negative) *negative = (PetscInt)info.negative;
  if (zero) *zero = (PetscInt)info.zero;
  if (positive) *positive = (PetscInt)info.positive;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatGetInfo_Kernels(Mat F, MatInfoType type PETSC_UNUSED, MatInfo* told) {
  kernels_factor_info info;

  PetscFunctionBegin;
  PetscCall(GetFactorInfo(F, &info));
  *told = (MatInfo){.block_size = 1,
                    .nz_allocated = (double)info.entries,
                    .nz_used = (double)info.entries,
                    .memory = (double)info.bytes};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatView_Kernels(Mat F, PetscViewer viewer) {
  const Factors* const own = F->data;
  PetscBool is_text = PETSC_FALSE;
  kernels_factor_info info;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
  if (!is_text) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(
      PetscViewerASCIIPrintf(viewer, "  libkernels direct on %s\n", own->backend->description));
  PetscCall(KernelsViewOptions(&factor_options, own->settings, viewer));
  PetscCall(GetFactorInfo(F, &info));
  PetscCall(KernelsViewLines(info.description, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatDestroy_Kernels(Mat F) {
  Factors* const own = F->data;

  PetscFunctionBegin;
  PetscCall(Forget(own));
  PetscCall(KernelsMirrorClear(&own->mirror));
  PetscCall(KernelsClearStaging(&own->staging));
  KernelsCall(kernels_settings_destroy(own->settings));
  PetscCall(PetscObjectComposeFunction((PetscObject)F, "MatFactorGetSolverType_C", NULL));
  PetscCall(PetscFree(F->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetSolverType(Mat F PETSC_UNUSED, MatSolverType* type) {
  *type = package_name;
  return PETSC_SUCCESS;
}

static PetscErrorCode GetFactor(Mat A, MatFactorType type, Mat* made) {
  const Backend* backend = NULL;
  Factors* own = NULL;
  Mat F = NULL;

  PetscFunctionBegin;
  PetscCall(KernelsBackendFor(A, &backend));
  PetscCall(MatCreate(PetscObjectComm((PetscObject)A), &F));
  PetscCall(MatSetSizes(F, A->rmap->n, A->cmap->n, A->rmap->n, A->cmap->n));
  PetscCall(PetscObjectChangeTypeName((PetscObject)F, package_name));
  PetscCall(MatSetUp(F));
  PetscCall(PetscNew(&own));
  own->backend = backend;
  F->data = own;
  F->factortype = type;
  F->assembled = PETSC_TRUE; /* or -ksp_view would not show it before its first factorisation */
  F->ops->lufactorsymbolic = LUFactorSymbolic;
  F->ops->choleskyfactorsymbolic = CholeskyFactorSymbolic;
  F->ops->lufactornumeric = F->ops->choleskyfactornumeric = FactorNumeric;
  F->ops->solve = MatSolve_Kernels;
  F->ops->solvetranspose = MatSolveTranspose_Kernels;
  F->ops->getinertia = MatGetInertia_Kernels;
  F->ops->getinfo = MatGetInfo_Kernels;
  F->ops->view = MatView_Kernels;
  F->ops->destroy = MatDestroy_Kernels;
  PetscCall(PetscFree(F->solvertype));
  PetscCall(PetscStrallocpy(package_name, &F->solvertype));
  PetscCall(PetscObjectComposeFunction((PetscObject)F, "MatFactorGetSolverType_C", GetSolverType));
  KernelsCall(kernels_settings_create(&own->settings));
  KernelsCall(
      kernels_settings_set(own->settings, factor_options.type_key, factor_options.usual_type));
  *made = F;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsRegisterFactors(void) {
  static const char* const types[] = {MATSEQAIJ, MATSEQBAIJ, MATSEQSBAIJ};

  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(types); ++i) {
    PetscCall(MatSolverTypeRegister(package_name, types[i], MAT_FACTOR_LU, GetFactor));
    PetscCall(MatSolverTypeRegister(package_name, types[i], MAT_FACTOR_CHOLESKY, GetFactor));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
