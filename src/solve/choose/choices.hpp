// What "auto" stands for beside a method that the caller has named, and which choices are refused.
#pragma once

#include <kernels/solve/make_solver.hpp>

#include "solve/choose/policy.hpp"

namespace kernels::impl::choose {

/// Whether the settings name nothing that the automatic solver would have to obey.
bool leaves_all_open(const solver_settings& settings);
/// Names the method that is "auto", with no second try.
solver_settings without_auto(solver_settings settings, const problem& seen);
/// The same where the entries are unknown. It refuses what needs them.
solver_settings for_operators(solver_settings settings, bool preconditioner_varies);

void check_lone_preconditioner(const solver_settings& settings);
/// Refuses hints that the named methods do not take, and the lack of those that they need.
void check_hints(const char* operation, const solver_settings& settings, const problem& given,
                 bool has_null_space);

}  // namespace kernels::impl::choose
