#include "solve/choose/choices.hpp"

#include "core/message.hpp"
#include "solve/choose/listing.hpp"

namespace kernels::impl::choose {

solver_settings without_auto(solver_settings settings, diagonal_survey diagonal,
                             bool is_hermitian) {
  settings.reason.clear();
  const auto pick = [&](const char* key, const char* picked, const char* reason) {
    settings.set(key, picked);
    settings.reason += concat(settings.reason.empty() ? "" : "; ", picked, ", as ", reason);
  };
  if (settings.get("solver") == "auto") {
    const method_traits m = traits_of_preconditioner(settings.get("preconditioner"));
    if (m.varies) {
      pick("solver", "fgmres", "the preconditioner varies");
    } else if (diagonal.unusable != 0 || diagonal.negative != 0) {
      pick("solver", "gmres", "the diagonal is not all positive");
    } else if (!is_hermitian) {
      pick("solver", "gmres", "the matrix is not symmetric (or, if complex, Hermitian)");
    } else if (m.is_one_sided || settings.get("amg.coarsening") == "air") {
      pick("solver", "gmres", "the preconditioner is not symmetric");
    } else {
      pick("solver", "cg", "the matrix is symmetric (or Hermitian) with a positive diagonal");
    }
  }
  if (settings.get("preconditioner") != "auto") return settings;
  if (traits_of_solver(settings.get("solver")).is_direct) {
    settings.set("preconditioner", "none");
  } else if (diagonal.unusable != 0) {
    pick("preconditioner", "none", "the diagonal cannot be inverted");
  } else if (diagonal.positive != 0 && diagonal.negative != 0 &&
             traits_of_solver(settings.get("solver")).needs_symmetry) {
    pick("preconditioner", "none", "the diagonal has mixed signs");
  } else {
    pick("preconditioner", "jacobi", "the diagonal can be inverted");
  }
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

void check_hints(const char* operation, const solver_settings& settings, std::int64_t vectors,
                 bool has_gradient) {
  const std::string named = settings.get("preconditioner");
  const bool needs_gradient = traits_of_preconditioner(named).needs_gradient;
  if (needs_gradient && !has_gradient)
    fail(operation, named, " needs the discrete gradient and the coordinates of the nodes");
  if (has_gradient && !needs_gradient && named != "solver")
    fail(operation, "a discrete gradient is for ams, not for ", named);
  if (has_gradient && refines_from_float(settings))
    fail(operation, "ams works in float by itself, and does not go with refine_from_float");
  if (vectors == 0 || traits_of_preconditioner(named).takes_near_null_space) return;
  std::vector<std::string> takers;
  for (const method_info& each : preconditioner_catalogue()) {
    if (each.traits.takes_near_null_space) takers.push_back(each.name);
  }
  fail(operation, "a near-null space is for ", alternatives(takers), ", not for ", named);
}

}  // namespace kernels::impl::choose
