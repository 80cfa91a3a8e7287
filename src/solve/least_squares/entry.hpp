// LSMR in the catalogue.
#pragma once

#include <kernels/solve/least_squares.hpp>

#include "solve/option.hpp"

namespace kernels::impl::least_squares {

struct lsmr_entry {
  using options = least_squares_options;
  static method_info info() {
    return {
        "lsmr", "LSMR, for least squares with a matrix of any shape", {.is_least_squares = true}};
  }
  static option_rows rows(solver_options& /*shared*/) { return {}; }
  static option_rows rows(options& own) {
    return {
        option::real("damping", own.damping, interval::finite_from(0),
                     "Minimise |b - A*x|^2 + (this*|x|)^2"),
        option::word("column_scaling", own.column_scaling, {"auto", "on", "off"},
                     "Scale the columns to one norm; auto does unless they outnumber the rows")};
  }
};

}  // namespace kernels::impl::least_squares
