/* The options -pc_kernels_*. */
#include "pc.h"

static PetscErrorCode ReadInt(OptionItems PetscOptionsObject, const char* name, const char* help,
                              int* value) {
  PetscInt read = *value;

  PetscFunctionBegin;
  PetscCall(PetscOptionsRangeInt(name, help, NULL, read, &read, NULL, 0, INT_MAX));
  *value = (int)read;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadReal(OptionItems PetscOptionsObject, const char* name, const char* help,
                               double* value) {
  PetscReal read = (PetscReal)*value;
  PetscBool is_set = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscOptionsReal(name, help, NULL, read, &read, &is_set));
  if (is_set) *value = read;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadMultigrid(OptionItems PetscOptionsObject, kernels_solver_options* own) {
  static const char* const aggregations[] = {"smoothed", "plain"};
  static const char* const cycles[] = {"v", "w"};
  static const char* const smoothers[] = {"chebyshev", "l1-jacobi", "gauss-seidel"};
  PetscInt aggregation = own->amg_aggregation, cycle = own->amg_cycle, smoother = own->amg_smoother;
  PetscBool in_float = (PetscBool)own->amg_float_values;

  PetscFunctionBegin;
  PetscCall(PetscOptionsEList("-pc_kernels_amg_aggregation", "Kind of prolongator", NULL,
                              aggregations, 2, aggregations[aggregation], &aggregation, NULL));
  PetscCall(PetscOptionsEList("-pc_kernels_amg_cycle", "Cycle", NULL, cycles, 2, cycles[cycle],
                              &cycle, NULL));
  PetscCall(PetscOptionsEList("-pc_kernels_amg_smoother", "Smoother", NULL, smoothers, 3,
                              smoothers[smoother], &smoother, NULL));
  PetscCall(PetscOptionsBool("-pc_kernels_amg_float_values", "Keep the levels' values in float",
                             NULL, in_float, &in_float, NULL));
  PetscCall(ReadInt(PetscOptionsObject, "-pc_kernels_amg_smoothing_steps",
                    "Steps before and after the coarse correction", &own->amg_smoothing_steps));
  PetscCall(ReadInt(PetscOptionsObject, "-pc_kernels_amg_coarsest_rows",
                    "A level of up to so many rows is inverted", &own->amg_coarsest_rows));
  PetscCall(ReadReal(PetscOptionsObject, "-pc_kernels_amg_strength_threshold",
                     "A strong link's share of its row's strongest", &own->amg_strength_threshold));
  own->amg_aggregation = (kernels_amg_aggregation)aggregation;
  own->amg_cycle = (kernels_amg_cycle)cycle;
  own->amg_smoother = (kernels_amg_smoother)smoother;
  own->amg_float_values = in_float;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsReadPCSettings(PCSettings* settings, OptionItems PetscOptionsObject) {
  kernels_solver_options* const own = &settings->options;

  PetscFunctionBegin;
  PetscOptionsHeadBegin(PetscOptionsObject, "libkernels preconditioner options");
  PetscCall(PetscOptionsString("-pc_kernels_type", "jacobi, ilu, ic, amg, ...", NULL,
                               settings->name, settings->name, sizeof settings->name, NULL));
  PetscCall(PetscOptionsBool("-pc_kernels_rebuild", "Set up anew for new values too", NULL,
                             settings->rebuilds, &settings->rebuilds, NULL));
  PetscCall(PetscOptionsBool("-pc_kernels_fail_softly",
                             "A zero pivot or NaN fails the solve, and is no error", NULL,
                             settings->fails_softly, &settings->fails_softly, NULL));
  PetscCall(ReadInt(PetscOptionsObject, "-pc_kernels_block_size",
                    "For block-jacobi and amg; 0 is the matrix's", &own->block_size));
  PetscCall(ReadReal(PetscOptionsObject, "-pc_kernels_omega", "For sor and ssor", &own->omega));
  PetscCall(ReadInt(PetscOptionsObject, "-pc_kernels_polynomial_steps", "For chebyshev",
                    &own->polynomial_steps));
  PetscCall(
      ReadInt(PetscOptionsObject, "-pc_kernels_fill_level", "For ilu and ic", &own->fill_level));
  PetscCall(ReadReal(PetscOptionsObject, "-pc_kernels_relative_shift", "Factor A + this*diag(A)",
                     &own->relative_shift));
  PetscCall(ReadInt(PetscOptionsObject, "-pc_kernels_triangular_sweeps",
                    "Jacobi sweeps in place of exact triangular solves", &own->triangular_sweeps));
  PetscCall(
      ReadReal(PetscOptionsObject, "-pc_kernels_drop_tolerance", "For ilut", &own->drop_tolerance));
  PetscCall(ReadReal(PetscOptionsObject, "-pc_kernels_fill_ratio", "For ilut", &own->fill_ratio));
  PetscCall(ReadMultigrid(PetscOptionsObject, own));
  PetscOptionsHeadEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}
