// The direct solver's options, thresholds and messages, whatever the scalar.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <kernels/solve/direct.hpp>

#include "solve/option.hpp"

namespace kernels::impl::direct {

struct pivot_rules;

option_rows factor_rows(direct_options& own);
option refinement_steps_row(direct_options& own);
void check_options(direct_options options);

/// New values get more room, since a new analysis allocates.
enum class strictness { analysis, update };
pivot_rules pivot_rules_for(bool is_in_float, strictness level);

void check_fits(const factor_cost& cost, const direct_options& options, std::int64_t memory_bytes);
[[noreturn]] void refuse_size(const factor_cost& cost, const direct_options& options,
                              std::string_view cause);

std::string description_of(const factor_info& info, const direct_options& options);
/// The likely cause of a solve's status, and what to try.
std::string hint_for(const solve_result& result, const factor_info& info,
                     const direct_options& options, const std::string& non_finite_entry);

}  // namespace kernels::impl::direct
