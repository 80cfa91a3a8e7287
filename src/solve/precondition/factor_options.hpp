// The options of the incomplete factorisations, and their entries in the catalogue.
#pragma once

#include <kernels/solve/preconditioners.hpp>

#include "solve/preconditioner.hpp"
#include "sparse/triangular/substitution.hpp"

namespace kernels::impl::precondition {

inline constexpr int most_fill_level = 16, most_pattern_sweeps = 100;

inline option fill_level_row(factor_options& own) {
  return option::integer("fill_level", own.fill_level, 0, most_fill_level,
                         "The k of ILU(k) and IC(k)");
}

inline option_rows shared_factor_rows(factor_options& own) {
  return {option::real("relative_shift", own.relative_shift, interval::finite_from(0),
                       "The factors are those of A + this*diag(A)"),
          option::integer("triangular_sweeps", own.triangular_sweeps, 0,
                          triangular::most_triangular_sweeps,
                          "Jacobi sweeps in place of each triangular solve; 0 is exact"),
          option::word("ordering", own.ordering, {"natural", "color"},
                       "The order of elimination; by color, a GPU applies the factors faster")};
}

struct ilu_entry {
  using options = factor_options;
  static method_info info() { return {"ilu", "Incomplete LU with fill up to a level"}; }
  static option_rows rows(options& own) {
    return option_rows{fill_level_row(own)} + shared_factor_rows(own);
  }
  static auto make(const auto& given, const options& own) { return ilu(given.exec, given.a, own); }
};

struct ic_entry : ilu_entry {
  static method_info info() {
    return {"ic", "Incomplete Cholesky, for a definite Hermitian matrix"};
  }
  static auto make(const auto& given, const options& own) { return ic(given.exec, given.a, own); }
};

struct ilut_entry {
  using options = factor_options;
  static method_info info() { return {"ilut", "Incomplete LU that keeps the largest fill"}; }
  static option_rows rows(options& own) {
    return shared_factor_rows(own) +
           option_rows{option::real("drop_tolerance", own.drop_tolerance, interval::from(0),
                                    "Fill below this, relative to its pivots, is dropped"),
                       option::real("fill_ratio", own.fill_ratio, interval::from(1),
                                    "The most entries of the factors, over those of A"),
                       option::integer("pattern_sweeps", own.pattern_sweeps, 0, most_pattern_sweeps,
                                       "The sweeps that look for fill")};
  }
  static auto make(const auto& given, const options& own) { return ilut(given.exec, given.a, own); }
};

inline void check_options(const char* name, factor_options options) {
  fill_level_row(options).check(name);
  check_rows(name, ilut_entry::rows(options));
}

}  // namespace kernels::impl::precondition
