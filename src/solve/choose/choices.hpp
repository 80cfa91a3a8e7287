// The names of solvers and preconditioners, and which of them suit a matrix.
#pragma once

#include <string_view>

#include <kernels/solve/make_solver.hpp>

namespace kernels::impl::choose {

/// What is found on the diagonal. Each is 0 or 1.
struct diagonal_survey {
  int unusable = 0, positive = 0, negative = 0;
  KERNELS_HOST_DEVICE diagonal_survey operator+(diagonal_survey other) const {
    return {unusable | other.unusable, positive | other.positive, negative | other.negative};
  }
};

/// Refuses unknown names, and a solver with a preconditioner that cannot suit it.
void check_names(const solver_choice& choice);
void check_lone_preconditioner(const solver_choice& choice);
void check_near_null_use(const char* operation, const solver_choice& choice, std::int64_t vectors);

/// `is_hermitian` counts only for a positive diagonal, and an "auto" solver.
solver_choice without_auto(solver_choice choice, diagonal_survey diagonal, bool is_hermitian);

detail::solver_method method_named(std::string_view name);

}  // namespace kernels::impl::choose
