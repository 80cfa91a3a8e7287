// The catalogue: a row for each solver and preconditioner that can be named. An entry, which lives
// beside its algorithm, has
//
//   info()         its name, help and traits
//   rows(options)  its options, bound to the fields of a struct
//
// A preconditioner's names that struct `options`, and has `make(request, options)`. An iterative
// solver's takes `solver_options`, and derives from `krylov::method_entry`.
#pragma once

#include <string_view>

#include "solve/amg/entry.hpp"
#include "solve/block/engine.hpp"
#include "solve/choose/inner_solver.hpp"
#include "solve/direct/entry.hpp"
#include "solve/krylov/bicgstab.hpp"
#include "solve/krylov/cg.hpp"
#include "solve/krylov/chebyshev.hpp"
#include "solve/krylov/gmres.hpp"
#include "solve/krylov/minres.hpp"
#include "solve/least_squares/entry.hpp"
#include "solve/precondition/block_jacobi.hpp"
#include "solve/precondition/factor_options.hpp"
#include "solve/precondition/gauss_seidel.hpp"
#include "solve/precondition/jacobi.hpp"
#include "solve/precondition/polynomial.hpp"

namespace kernels::impl::choose {

template <class... Entries>
struct entry_list {
  template <class Visit>
  static void for_each(const Visit& visit) {
    (visit(Entries{}), ...);
  }
  /// Does nothing for a name that is not listed.
  template <class Visit>
  static void with(std::string_view name, const Visit& visit) {
    for_each([&](auto entry) {
      if (entry.info().name == name) visit(entry);
    });
  }
};

template <class Entry>
concept has_own_options = requires { typename Entry::options; };

// clang-format off
using solver_entries = entry_list<
    krylov::cg_entry,
    krylov::minres_entry,
    krylov::bicgstab_entry,
    krylov::gmres_entry,
    krylov::fgmres_entry,
    krylov::chebyshev_entry,
    least_squares::lsmr_entry,
    direct::solver_entry>;

using preconditioner_entries = entry_list<
    precondition::jacobi_entry,
    precondition::l1_jacobi_entry,
    precondition::block_jacobi_entry,
    precondition::gauss_seidel_entry<sweep_direction::symmetric>,
    precondition::gauss_seidel_entry<sweep_direction::forward>,
    precondition::two_stage_entry,
    precondition::sor_entry<sweep_direction::forward>,
    precondition::sor_entry<sweep_direction::symmetric>,
    precondition::polynomial_entry,
    precondition::ilu_entry,
    precondition::ic_entry,
    precondition::ilut_entry,
    amg::entry,
    amg::ams_entry,
    block::fields_entry,
    block::schur_entry,
    direct::preconditioner_entry,
    inner_solver_entry>;
// clang-format on

}  // namespace kernels::impl::choose
