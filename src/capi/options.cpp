#include "capi/options.hpp"

#include <cstddef>

namespace kernels::capi {
namespace {

/// Calls visit(C's field, C++'s field) for each pair.
template <class Visit>
void for_each_field(kernels_spmv_options& c, spmv_options& own, const Visit& visit) {
  visit(c.mode, own.mode);
  visit(c.low_memory, own.low_memory);
  visit(c.float_values, own.float_values);
}

template <class Visit>
void for_each_field(kernels_triangular_options& c, triangular_options& own, const Visit& visit) {
  visit(c.mode, own.mode);
  visit(c.diagonal, own.diagonal);
  visit(c.sweeps, own.sweeps);
}

template <class Visit>
void for_each_field(kernels_spgemm_options& c, spgemm_options& own, const Visit& visit) {
  visit(c.a_mode, own.a_mode);
  visit(c.b_mode, own.b_mode);
  visit(c.keep_positions, own.keep_positions);
  visit(c.symbolic_only, own.symbolic_only);
}

/// This list is closed: a new option needs only its row in the catalogue.
template <class Visit>
void for_each_field(kernels_solver_options& c, solver_choice& own, const Visit& visit) {
  visit(c.tolerance, own.iteration.tolerance);
  visit(c.absolute_tolerance, own.iteration.absolute_tolerance);
  visit(c.max_iterations, own.iteration.max_iterations);
  visit(c.restart, own.iteration.restart);
  visit(c.monitor_interval, own.iteration.monitor_interval);
  visit(c.spectrum_lowest, own.iteration.spectrum.lowest);
  visit(c.spectrum_highest, own.iteration.spectrum.highest);
  visit(c.use_cuda_graph, own.iteration.use_cuda_graph);
  visit(c.refine_from_float, own.refine_from_float);
  visit(c.omega, own.omega);
  visit(c.block_size, own.block_size);
  visit(c.polynomial_steps, own.polynomial.steps);
  visit(c.polynomial_spectrum_lowest, own.polynomial.spectrum.lowest);
  visit(c.polynomial_spectrum_highest, own.polynomial.spectrum.highest);
  visit(c.polynomial_spectrum_ratio, own.polynomial.spectrum_ratio);
  visit(c.fill_level, own.factors.fill_level);
  visit(c.relative_shift, own.factors.relative_shift);
  visit(c.triangular_sweeps, own.factors.triangular_sweeps);
  visit(c.drop_tolerance, own.factors.drop_tolerance);
  visit(c.fill_ratio, own.factors.fill_ratio);
  visit(c.pattern_sweeps, own.factors.pattern_sweeps);
  visit(c.amg_aggregation, own.amg.aggregation);
  visit(c.amg_cycle, own.amg.cycle);
  visit(c.amg_smoother, own.amg.smoother);
  visit(c.amg_smoothing_steps, own.amg.smoothing_steps);
  visit(c.amg_coarsest_rows, own.amg.coarsest_rows);
  visit(c.amg_folded_rows, own.amg.folded_rows);
  visit(c.amg_float_values, own.amg.float_values);
  visit(c.amg_strength_threshold, own.amg.strength_threshold);
}

template <class Options, class COptions>
kernels_status initialize(const char* function, COptions* options, std::size_t size) {
  return guarded(function, [&] {
    check_size<COptions>(size);
    given(options, "options") = {};
    options->size = size;
    Options defaults;
    for_each_field(*options, defaults,
                   []<class Field>(Field& c, auto own) { c = static_cast<Field>(own); });
  });
}

template <class Options, class COptions>
Options read(const COptions* options) {
  Options own;
  if (options == nullptr) return own;
  check_size<COptions>(options->size);
  COptions copy = *options;
  for_each_field(copy, own,
                 []<class Field>(auto c, Field& field) { field = static_cast<Field>(c); });
  return own;
}

}  // namespace

spmv_options converted(const kernels_spmv_options* options) { return read<spmv_options>(options); }

triangular_options converted(const kernels_triangular_options* options) {
  return read<triangular_options>(options);
}

spgemm_options converted(const kernels_spgemm_options* options) {
  return read<spgemm_options>(options);
}

kernels_settings_handle converted(const char* solver, const char* preconditioner,
                                  const kernels_solver_options* options) {
  auto choice = read<solver_choice>(options);
  if (solver != nullptr) choice.solver = solver;
  if (preconditioner != nullptr) choice.preconditioner = preconditioner;
  kernels_settings_handle made{{}, detail::settings_of(choice)};
  if (options != nullptr) {
    made.settings.sum_across_processes =
        hook_for(options->sum_across_processes, options->sum_context);
    made.near_null_space = options->amg_near_null_space;
  }
  return made;
}

}  // namespace kernels::capi

using namespace kernels::capi;

kernels_status kernels_spmv_options_init(kernels_spmv_options* options, size_t size) {
  return initialize<kernels::spmv_options>(__func__, options, size);
}

kernels_status kernels_triangular_options_init(kernels_triangular_options* options, size_t size) {
  return initialize<kernels::triangular_options>(__func__, options, size);
}

kernels_status kernels_spgemm_options_init(kernels_spgemm_options* options, size_t size) {
  return initialize<kernels::spgemm_options>(__func__, options, size);
}

kernels_status kernels_solver_options_init(kernels_solver_options* options, size_t size) {
  return initialize<kernels::solver_choice>(__func__, options, size);
}
