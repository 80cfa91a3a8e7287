#include "solve/choose/choices.hpp"

#include <algorithm>
#include <utility>

#include "core/message.hpp"
#include "solve/choose/listing.hpp"

namespace kernels::impl::choose {
namespace {

using name_and_reason = std::pair<const char*, const char*>;

bool has_inner_solver(const solver_settings& settings) {
  const method_traits m = traits_of_preconditioner(settings.get("preconditioner"));
  if (!m.needs_fields) return m.varies;
  return std::ranges::any_of(settings.given(), [](const detail::setting_text& each) {
    return (each.key.ends_with(".solver") && each.value != "auto") ||
           (each.key.ends_with(".preconditioner") && each.value == "solver");
  });
}

name_and_reason solver_beside(const solver_settings& settings, const problem& a) {
  const method_traits m = traits_of_preconditioner(settings.get("preconditioner"));
  if (a.is_least_squares()) return {"lsmr", "the problem is one of least squares"};
  if (has_inner_solver(settings)) return {"fgmres", "the preconditioner varies"};
  if (m.needs_fields) return {"fgmres", "the preconditioner is one of blocks"};
  if (a.zero > 0 || a.negative > 0) return {"gmres", "the diagonal is not all positive"};
  if (!a.is_hermitian) return {"gmres", "the matrix is not symmetric (or, if complex, Hermitian)"};
  if (m.is_one_sided || settings.get("amg.coarsening") == "air")
    return {"gmres", "the preconditioner is not symmetric"};
  return {"cg", "the matrix is symmetric (or Hermitian) with a positive diagonal"};
}

/// With no second try, multigrid is taken only where it is all but sure to work.
name_and_reason preconditioner_beside(const solver_settings& settings, const problem& a) {
  const std::string name = settings.get("solver");
  const method_traits solver = traits_of_solver(name);
  if (a.has_gradient) return {"ams", "a discrete gradient is given"};
  if ((a.has_fields || a.has_schur_matrix) && !solver.needs_symmetry)
    return {a.has_one_sign() && !a.has_schur_matrix ? "fields" : "schur", "fields are given"};
  if (a.zero > 0) return {"none", "the diagonal cannot be inverted"};
  if (!a.has_one_sign() && solver.needs_symmetry) return {"none", "the diagonal has mixed signs"};
  if (a.has_vectors) return {"amg", "a near-null space is given"};
  const bool is_elliptic = name == "cg"
                               ? a.is_definite()
                               : !solver.needs_symmetry && a.has_one_sign() && a.dominant == a.rows;
  if (is_elliptic && a.is_finite && a.rows > small_order && !a.is_well_conditioned() &&
      !settings.sum_across_processes)
    return {"amg", "the matrix is large and looks elliptic"};
  return {"jacobi", "the diagonal can be inverted"};
}

solver_settings without(std::string_view key, const solver_settings& settings) {
  solver_settings rest;
  for (const auto& [own, value] : settings.given()) {
    if (own != key) rest.set(own, value);
  }
  rest.sum_across_processes = settings.sum_across_processes;
  rest.monitor = settings.monitor;
  rest.reason = settings.reason;
  return rest;
}

}  // namespace

bool leaves_all_open(const solver_settings& settings) {
  return settings.get("solver") == "auto" && settings.get("preconditioner") == "auto" &&
         !refines_from_float(settings) && !settings.sum_across_processes;
}

solver_settings without_auto(solver_settings settings, const problem& seen) {
  settings.reason.clear();
  const auto pick = [&](const char* key, name_and_reason picked) {
    settings.set(key, picked.first);
    settings.reason +=
        concat(settings.reason.empty() ? "" : "; ", picked.first, ", as ", picked.second);
  };
  if (settings.get("solver") == "auto") pick("solver", solver_beside(settings, seen));
  if (settings.get("preconditioner") != "auto") return settings;
  const method_traits solver = traits_of_solver(settings.get("solver"));
  if (solver.is_direct || solver.is_least_squares) {
    settings.set("preconditioner", "none");
  } else {
    pick("preconditioner", preconditioner_beside(settings, seen));
  }
  const std::string picked = settings.get("preconditioner");
  if (picked == "amg" && !settings.has("block_size") && seen.node_unknowns > 1 && !seen.has_vectors)
    settings.set("block_size", seen.node_unknowns);
  if (!find_option("block_size")->info.is_taken_by("", picked))
    settings = without("block_size", settings);
  return settings;
}

solver_settings for_operators(solver_settings settings, bool preconditioner_varies) {
  settings.check();
  if (const std::string named = settings.get("preconditioner");
      named != "auto" && named != "none") {
    fail("make_solver", "an operator has no entries to make ", named,
         " from; pass a plan, or the preconditioner as an operator");
  }
  if (traits_of_solver(settings.get("solver")).is_direct)
    fail("make_solver", "an operator has no entries to factor; pass a plan");
  if (refines_from_float(settings))
    fail("make_solver", "an operator has no entries to round to float; pass a plan");
  if (settings.get("solver") == "auto")
    settings.set("solver", preconditioner_varies ? "fgmres" : "gmres");
  return settings;
}

void check_lone_preconditioner(const solver_settings& settings) {
  settings.check();
  const std::string named = settings.get("preconditioner");
  if (named != "auto" && named != "none") return;
  std::vector<std::string> names;
  for (const method_info& each : preconditioner_catalogue()) names.push_back(each.name);
  fail("make_preconditioner", "the preconditioner must be ", alternatives(names), ", but is ",
       quote(named));
}

void check_hints(const char* operation, const solver_settings& settings, const problem& given,
                 bool has_null_space) {
  const bool has_gradient = given.has_gradient;
  const std::string named = settings.get("preconditioner");
  const bool needs_gradient = traits_of_preconditioner(named).needs_gradient;
  if (needs_gradient && !has_gradient)
    fail(operation, named, " needs the discrete gradient and the coordinates of the nodes");
  if (has_gradient && !needs_gradient && named != "solver")
    fail(operation, "a discrete gradient is for ams, not for ", named);
  if (has_gradient && refines_from_float(settings))
    fail(operation, "ams works in float by itself, and does not go with refine_from_float");
  if (given.has_fields && !traits_of_preconditioner(named).needs_fields && named != "solver")
    fail(operation, "fields are for the preconditioners fields and schur, not for ", named);
  if (given.has_schur_matrix && named != "schur" && named != "solver")
    fail(operation, "a schur_matrix is for schur, not for ", named);
  if ((has_null_space || given.has_schur_matrix) && refines_from_float(settings))
    fail(operation, "a null space and a schur_matrix do not go with refine_from_float");
  if (has_null_space && (settings.sum_across_processes || !given.is_square() ||
                         traits_of_solver(settings.get("solver")).is_least_squares))
    fail(operation, "a null space is for a square system in one process, and lsmr needs none");
  if (!given.has_vectors || traits_of_preconditioner(named).takes_near_null_space) return;
  std::vector<std::string> takers;
  for (const method_info& each : preconditioner_catalogue()) {
    if (each.traits.takes_near_null_space) takers.push_back(each.name);
  }
  fail(operation, "a near-null space is for ", alternatives(takers), ", not for ", named);
}

}  // namespace kernels::impl::choose
