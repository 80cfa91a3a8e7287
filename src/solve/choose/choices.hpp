// Which solver and preconditioner "auto" stands for, and which choices are refused.
#pragma once

#include <cstdint>

#include <kernels/solve/make_solver.hpp>

namespace kernels::impl::choose {

/// What is found on the diagonal. Each is 0 or 1.
struct diagonal_survey {
  int unusable = 0, positive = 0, negative = 0;
  KERNELS_HOST_DEVICE diagonal_survey operator+(diagonal_survey other) const {
    return {unusable | other.unusable, positive | other.positive, negative | other.negative};
  }
};

/// `is_hermitian` counts only for a positive diagonal, and an "auto" solver.
solver_settings without_auto(solver_settings settings, diagonal_survey diagonal, bool is_hermitian);
/// The same where the entries are unknown. It refuses what needs them.
solver_settings for_operators(solver_settings settings, bool preconditioner_varies);

void check_lone_preconditioner(const solver_settings& settings);
void check_hints(const char* operation, const solver_settings& settings, std::int64_t vectors,
                 bool has_gradient);

}  // namespace kernels::impl::choose
