// Multigrid in the catalogue.
#pragma once

#include "solve/amg/settings.hpp"
#include "solve/option.hpp"
#include "solve/preconditioner.hpp"

namespace kernels::impl::amg {

struct entry {
  using options = amg_options;
  static method_info info() {
    return {amg_name, "A cycle of algebraic multigrid", {.takes_near_null_space = true}};
  }
  static option_rows rows(options& own) {
    return option_rows{block_size_row(own.block_size)} + hierarchy_rows(own) +
           option_rows{option::integer("amg.gathered_rows", own.gathered_rows, 0, INT32_MAX,
                                       "Across ranks, a coarse level moves to fewer of them rather "
                                       "than leave each fewer rows; with 0, the backend decides")};
  }
  static option_rows hierarchy_rows(options& own) {
    return {
        option::word("amg.coarsening", own.coarsening, {"auto", "aggregation", "classical", "air"},
                     "How coarse levels are made; auto takes air for convection"),
        option::word("amg.aggregation", own.aggregation, {"smoothed", "plain"},
                     "Whether the prolongator is smoothed"),
        option::word("amg.cycle", own.cycle, {"v", "w"}, "The shape of the cycle"),
        option::word("amg.smoother", own.smoother,
                     {"chebyshev", "l1-jacobi", "gauss-seidel", "auto"}, "The smoother"),
        option::integer("amg.smoothing_steps", own.smoothing_steps, 1, most_smoothing_steps,
                        "Steps before the coarse correction, and again after it"),
        option::integer("amg.coarsest_rows", own.coarsest_rows, 1, INT32_MAX,
                        "A level of up to so many rows is solved exactly"),
        option::integer("amg.folded_rows", own.folded_rows, 0, most_dense_rows,
                        "Levels of up to so many rows become one dense matrix; with 0, the "
                        "backend decides"),
        option::flag("amg.float_values", own.float_values,
                     "Hold the levels in float or in 16 bits, where that does no harm"),
        option::real("amg.strength_threshold", own.strength_threshold, {0, 1},
                     "A strong connection's share of its row's strongest")
            .automatic(-1)};
  }
  /// nvcc cannot deduce the types of a class whose name is qualified.
  template <class T, class Space, class Index, class Offset>
  static auto make(const preconditioner_request<T, Space, Index, Offset>& given,
                   const options& own) {
    return kernels::amg<T, Space>(given.exec, given.a, given.hints.near_null_space, own);
  }
};

struct ams_entry {
  using options = amg_options;
  static method_info info() {
    return {ams_name, "Auxiliary-space multigrid, for edge elements", {.needs_gradient = true}};
  }
  static option_rows rows(options& own) { return entry::hierarchy_rows(own); }
  template <class T, class Space, class Index, class Offset>
  static auto make(const preconditioner_request<T, Space, Index, Offset>& given,
                   const options& own) {
    return kernels::ams<T, Space>(given.exec, given.a, given.hints.gradient,
                                  given.hints.coordinates, own);
  }
};

}  // namespace kernels::impl::amg
