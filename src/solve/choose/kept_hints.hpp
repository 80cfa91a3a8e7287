// The caller's hints: checked, and copied for a solver that may need them later.
#pragma once

#include <cstdint>

#include <kernels/solve/amg.hpp>
#include <kernels/solve/hints.hpp>
#include <kernels/solve/settings.hpp>

#include "core/memory/array_watch.hpp"
#include "solve/choose/listing.hpp"
#include "solve/choose/policy.hpp"
#include "solve/null_space.hpp"
#include "sparse/format/csr.hpp"

namespace kernels::impl::choose {

/// For a matrix of so many unknowns.
template <class T, class Space, class Index, class Offset>
void check_hint_shapes(const char* operation, const problem_hints<T, Space, Index, Offset>& given,
                       std::int64_t n) {
  const auto check_rows = [&](const char* name, auto hint) {
    check_operand(operation, name, hint);
    if (hint.size() > 0 && hint.extent(0) != n)
      fail(operation, "A has ", n, " unknowns, but ", name, " has ", hint.extent(0), " rows");
  };
  check_rows("the list of fields", given.fields);
  check_rows("the near-null space", given.near_null_space);
  check_rows(null_space_name, given.null_space);
  if (given.null_space.extent(1) > most_null_vectors) {
    fail(operation, null_space_name, " may have ", most_null_vectors, " columns, but has ",
         given.null_space.extent(1));
  }
}

template <class T, class Space, class Index, class Offset>
problem problem_with(const matrix_survey& survey,
                     const problem_hints<T, Space, Index, Offset>& given) {
  return {survey,
          Space::kind != memory_kind::host,
          given.has_gradient,
          given.fields.size() > 0,
          given.near_null_space.size() > 0,
          given.schur_matrix.rows() > 0};
}

/// Those that the named preconditioner takes, and the null space.
template <class T, class Space, class Index, class Offset>
problem_hints<T, Space, Index, Offset> hints_taken(const solver_settings& chosen,
                                                   problem_hints<T, Space, Index, Offset> all) {
  const std::string name = chosen.get("preconditioner");
  const method_traits traits = traits_of_preconditioner(name);
  if (!traits.takes_near_null_space) all.near_null_space = {};
  if (!traits.needs_gradient) all.has_gradient = false;
  if (!traits.needs_fields) all.fields = {};
  if (name != "schur") all.schur_matrix = {};
  return all;
}

/// Turns coordinates without a gradient into the rigid-body modes, which it holds.
template <class T, class Space, class Index, class Offset>
struct hints_with_modes {
  hints_with_modes(const typename Space::exec& exec, const char* operation, std::int64_t n,
                   const problem_hints<T, Space, Index, Offset>& given, solver_settings& settings)
      : hints(given) {
    const std::int64_t nodes = given.coordinates.extent(0), axes = given.coordinates.extent(1);
    if (given.has_gradient || nodes == 0 || nodes == n) return;  // a scalar problem needs none
    if (given.near_null_space.size() > 0)
      fail(operation, "give either coordinates or a near-null space");
    if (nodes * axes != n) {
      fail(operation, "the coordinates are ", nodes, " x ", axes, ", but A has ", n,
           " unknowns, which is neither one for each node nor one for each coordinate");
    }
    modes = rigid_body_modes<T>(exec, given.coordinates);
    hints.near_null_space = modes.view();
    hints.coordinates = {};
    if (settings.get("block_size") == "0" &&
        find_option("block_size")->info.is_taken_by("", settings.get("preconditioner")))
      settings.set("block_size", axes);
  }

  problem_hints<T, Space, Index, Offset> hints;
  matrix<T, Space> modes;
};

template <class T, class Space, class Index, class Offset>
class kept_hints {
  using hints_type = problem_hints<T, Space, Index, Offset>;

 public:
  /// Waits.
  kept_hints(const typename Space::exec& exec, const hints_type& given)
      : near_null_space_(copy_to<Space>(exec, given.near_null_space)),
        null_space_(copy_to<Space>(exec, given.null_space)),
        fields_(copy_to<Space>(exec, given.fields)),
        schur_matrix_(given.schur_matrix),
        has_gradient_(given.has_gradient) {
    watch_.add(schur_matrix_);
    if (has_gradient_) {
      check_matrix("make_solver, in the gradient", given.gradient);
      gradient_ = copy_to<Space>(exec, given.gradient);
      coordinates_ = copy_to<Space>(exec, given.coordinates);
    }
    exec.fence("make_solver");
  }

  hints_type view() const {
    watch_.check("make_solver");
    hints_type all(gradient_.view(), coordinates_.view());
    all.has_gradient = has_gradient_;
    all.near_null_space = near_null_space_.view();
    all.null_space = null_space_.view();
    all.fields = fields_.view();
    all.schur_matrix = schur_matrix_;
    return all;
  }
  std::size_t bytes() const {
    return bytes_of(near_null_space_, null_space_, fields_, coordinates_, gradient_.row_offsets(),
                    gradient_.column_indices(), gradient_.values());
  }

 private:
  matrix<T, Space> near_null_space_, null_space_;
  vector<Index, Space> fields_;
  csr_view<const T, Space, Index, Offset> schur_matrix_;
  array_watch watch_;
  bool has_gradient_;
  csr_matrix<T, Space, Index, Offset> gradient_;
  matrix<real_t<T>, Space> coordinates_;
};

}  // namespace kernels::impl::choose
