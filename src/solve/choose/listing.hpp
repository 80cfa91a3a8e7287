// The catalogue as tables, for code that knows no scalar type.
#pragma once

#include <string_view>

#include <kernels/solve/direct.hpp>
#include <kernels/solve/least_squares.hpp>
#include <kernels/solve/make_solver.hpp>

#include "solve/option.hpp"

namespace kernels::impl::choose {

/// A key's first row, which is bound to a field that nothing reads, and who takes the key.
struct listed_option {
  option row;
  option_info info;
};

const std::vector<listed_option>& listed_options();
/// Null for an unknown key.
const listed_option* find_option(std::string_view key);

/// All false for "auto" and "none".
method_traits traits_of_solver(std::string_view name);
method_traits traits_of_preconditioner(std::string_view name);

/// What the settings say of the iteration.
using detail::iteration_options;
direct_options direct_options_of(const solver_settings& settings);
least_squares_options least_squares_options_of(const solver_settings& settings);
bool refines_from_float(const solver_settings& settings);

}  // namespace kernels::impl::choose
