// The direct solver in the catalogue: as a solver, and without refinement as a preconditioner.
#pragma once

#include "solve/direct/settings.hpp"
#include "solve/preconditioner.hpp"

namespace kernels::impl::direct {

struct solver_entry {
  using options = direct_options;
  static method_info info() {
    return {"direct", "A sparse factorisation, with iterative refinement", {.is_direct = true}};
  }
  static option_rows rows(solver_options& /*shared*/) { return {}; }
  static option_rows rows(options& own) {
    return factor_rows(own) + option_rows{refinement_steps_row(own)};
  }
};

struct preconditioner_entry {
  using options = direct_options;
  static method_info info() { return {"direct", "A complete factorisation", {.is_direct = true}}; }
  static option_rows rows(options& own) { return factor_rows(own); }
  template <class T, class Space, class Index, class Offset>
  static auto make(const preconditioner_request<T, Space, Index, Offset>& given,
                   const options& own) {
    return detail::direct_maker<T, Space, Index, Offset>::precondition(given.exec, given.a, own);
  }
};

}  // namespace kernels::impl::direct
