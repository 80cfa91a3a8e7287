#include "solve/choose/choices.hpp"

#include <algorithm>

#include "core/message.hpp"
#include "solve/krylov/solver.hpp"

namespace kernels {
namespace {

constexpr int method_count = static_cast<int>(detail::solver_method::chebyshev) + 1;

void check_name(const char* kind, const std::string& name, const std::vector<std::string>& known,
                const char* operation = "make_solver") {
  if (std::ranges::find(known, name) != known.end()) return;
  std::string list;
  for (const std::string& each : known) list += (list.empty() ? "" : ", ") + each;
  impl::fail(operation, "there is no ", kind, " ", impl::quote(name), "; there are ", list);
}

bool is_one_sided(const std::string& preconditioner) {
  return preconditioner == "forward-gauss-seidel" || preconditioner == "sor";
}

bool needs_definite_preconditioner(const std::string& solver) {
  return solver == "cg" || solver == "minres" || solver == "chebyshev";
}

}  // namespace

std::vector<std::string> solver_names() {
  std::vector<std::string> names{"auto"};
  for (int i = 0; i < method_count; ++i)
    names.emplace_back(impl::krylov::name_of(static_cast<detail::solver_method>(i)));
  return names;
}

std::vector<std::string> preconditioner_names() {
  return {"auto",
          "none",
          "jacobi",
          "l1-jacobi",
          "block-jacobi",
          "gauss-seidel",
          "forward-gauss-seidel",
          "sor",
          "ssor",
          "chebyshev-polynomial",
          "ilu",
          "ic",
          "ilut",
          "amg"};
}

void impl::choose::check_names(const solver_choice& choice) {
  check_name("solver", choice.solver, solver_names());
  check_name("preconditioner", choice.preconditioner, preconditioner_names());
  if (needs_definite_preconditioner(choice.solver) && is_one_sided(choice.preconditioner)) {
    fail("make_solver", choice.solver, " needs a symmetric preconditioner, which ",
         choice.preconditioner, " is not; use gauss-seidel or ssor, or else gmres");
  }
}

void impl::choose::check_lone_preconditioner(const solver_choice& choice) {
  std::vector<std::string> names = preconditioner_names();
  std::erase(names, "auto");
  std::erase(names, "none");
  check_name("preconditioner", choice.preconditioner, names, "make_preconditioner");
}

void impl::choose::check_near_null_use(const char* operation, const solver_choice& choice,
                                       std::int64_t vectors) {
  if (vectors != 0 && choice.preconditioner != "amg")
    fail(operation, "a near-null space is for amg, not for ", choice.preconditioner);
}

detail::solver_method detail::method_for_operators(const solver_choice& choice) {
  impl::choose::check_names(choice);
  if (choice.preconditioner != "auto" && choice.preconditioner != "none") {
    impl::fail("make_solver", "an operator has no entries to make ", choice.preconditioner,
               " from; pass a plan, or the preconditioner as an operator");
  }
  if (choice.refine_from_float)
    impl::fail("make_solver", "an operator has no entries to round to float; pass a plan");
  return choice.solver == "auto" ? solver_method::gmres : impl::choose::method_named(choice.solver);
}

solver_choice impl::choose::without_auto(solver_choice choice, diagonal_survey diagonal,
                                         bool is_hermitian) {
  choice.reason.clear();
  const auto pick = [&](std::string& name, const char* picked, const char* reason) {
    name = picked;
    choice.reason += concat(choice.reason.empty() ? "" : "; ", picked, ", as ", reason);
  };
  if (choice.solver == "auto") {
    if (diagonal.unusable != 0 || diagonal.negative != 0) {
      pick(choice.solver, "gmres", "the diagonal is not all positive");
    } else if (!is_hermitian) {
      pick(choice.solver, "gmres", "the matrix is not symmetric (or, if complex, Hermitian)");
    } else if (is_one_sided(choice.preconditioner)) {
      pick(choice.solver, "gmres", "the preconditioner is not symmetric");
    } else {
      pick(choice.solver, "cg", "the matrix is symmetric (or Hermitian) with a positive diagonal");
    }
  }
  if (choice.preconditioner != "auto") return choice;
  if (diagonal.unusable != 0) {
    pick(choice.preconditioner, "none", "the diagonal cannot be inverted");
  } else if (diagonal.positive != 0 && diagonal.negative != 0 &&
             needs_definite_preconditioner(choice.solver)) {
    pick(choice.preconditioner, "none", "the diagonal has mixed signs");
  } else {
    pick(choice.preconditioner, "jacobi", "the diagonal can be inverted");
  }
  return choice;
}

detail::solver_method impl::choose::method_named(std::string_view name) {
  int method = 0;
  while (name != krylov::name_of(static_cast<detail::solver_method>(method))) ++method;
  return static_cast<detail::solver_method>(method);
}

}  // namespace kernels
