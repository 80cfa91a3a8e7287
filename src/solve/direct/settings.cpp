#include "solve/direct/settings.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "core/message.hpp"
#include "solve/direct/numeric/factor_view.hpp"

namespace kernels {

const char* to_string(factorization kind) noexcept {
  switch (kind) {
    case factorization::automatic:
      return "automatic";
    case factorization::cholesky:
      return "cholesky";
    case factorization::ldlt:
      return "ldlt";
    case factorization::lu:
      return "lu";
  }
  return "unknown";
}

}  // namespace kernels

namespace kernels::impl::direct {
namespace {

std::string rounded_text(double number) {
  std::array<char, 32> text{};
  return {text.data(),
          std::to_chars(text.begin(), text.end(), number, std::chars_format::general, 3).ptr};
}

std::string cost_text(const factor_cost& cost) {
  return concat(cost.entries, " entries, ", rounded_text(cost.flops), " flops, ", cost.bytes,
                " bytes");
}

}  // namespace

option_rows factor_rows(direct_options& own) {
  return {
      option::word("direct.factorization", own.factorization, {"auto", "cholesky", "ldlt", "lu"},
                   "The kind of factors; auto takes lu unless the matrix is Hermitian"),
      option::word("direct.ordering", own.ordering,
                   {"auto", "nested-dissection", "minimum-degree", "natural"},
                   "The order that reduces fill"),
      option::flag("direct.float_factors", own.float_factors, "Hold the factors in float"),
      option::integer("direct.memory_limit", own.memory_limit, 0,
                      "Factors of more bytes are refused; 0 is what the machine has")};
}

option refinement_steps_row(direct_options& own) {
  constexpr int most_steps = 1000;
  return option::integer("direct.refinement_steps", own.refinement_steps, 0, most_steps,
                         "The limit on steps of iterative refinement");
}

void check_options(direct_options options) {
  check_rows(direct_name, factor_rows(options) + option_rows{refinement_steps_row(options)});
}

pivot_rules pivot_rules_for(bool is_in_float, strictness level) {
  constexpr double noise_over_epsilon = 8;
  const double epsilon = is_in_float ? epsilon_of<float> : epsilon_of<double>;
  const double most_growth =
      level == strictness::analysis ? (is_in_float ? 1e3 : 1e5) : (is_in_float ? 1e4 : 1e8);
  return {noise_over_epsilon * epsilon, std::sqrt(epsilon), most_growth};
}

void refuse_size(const factor_cost& cost, const direct_options& options, std::string_view cause) {
  fail<allocation_error>(
      direct_name, "the factors (", cost_text(cost), ") do not fit: ", cause, ". Try ",
      options.float_factors ? "" : "float_factors, which halves a linear solver's in double, or ",
      "a machine with more memory, or an iterative solver");
}

void check_fits(const factor_cost& cost, const direct_options& options, std::int64_t memory_bytes) {
  if (options.memory_limit > 0 && cost.bytes > options.memory_limit)
    refuse_size(cost, options, concat("memory_limit is ", options.memory_limit, " bytes"));
  if (cost.bytes > memory_bytes)
    refuse_size(cost, options, concat("there are ", memory_bytes, " bytes of memory"));
}

std::string description_of(const factor_info& info, const direct_options& options) {
  std::string text = concat("direct: ", to_string(info.factorization),
                            options.float_factors ? " in float" : "", "\n", cost_text(info));
  if (info.factorization == factorization::ldlt)
    text += concat("\ninertia: ", info.positive, " positive, ", info.negative, " negative, ",
                   info.zero, " zero");
  if (info.delayed_pivots + info.perturbed_pivots > 0)
    text += concat("\npivots: ", info.delayed_pivots, " delayed, ", info.perturbed_pivots,
                   " perturbed");
  if (info.zero > 0)
    text += concat("\nsingular: the first zero pivot of ", info.zero, " is in row ",
                   info.singular_row, " (counted from 0)");
  return text;
}

std::string hint_for(const solve_result& result, const factor_info& info,
                     const direct_options& options, const std::string& non_finite_entry) {
  constexpr double little_amplification = 1e6;
  if (result.converged()) return "";
  if (result.status == solve_status::stopped) return "the monitor stopped the solve";
  if (!non_finite_entry.empty()) return concat(non_finite_entry, " is NaN or Inf");
  if (result.status == solve_status::non_finite)
    return "b holds NaN or Inf, or the solution overflows and needs scaling";
  if (result.status == solve_status::iteration_limit) return "allow more steps of refinement";
  if (options.float_factors)
    return "refinement has stopped gaining: the matrix is singular or too ill-conditioned for "
           "float_factors, so turn them off";
  if (info.zero > 0) {
    return concat("the matrix is singular to working precision, with a zero pivot in row ",
                  info.singular_row, " (counted from 0), and b is outside its range");
  }
  if (info.perturbed_pivots > 0)
    return "some pivots are perturbed, and refinement cannot make up for them: try gmres with the "
           "preconditioner direct";
  if (result.relative_residual < little_amplification * result.backward_error)
    return "x is as accurate as rounding allows, and the tolerance is below that: raise it";
  return concat("x has a backward error of ", rounded_text(result.backward_error),
                ", but rounding keeps the residual above the tolerance: the matrix is nearly "
                "singular. Check that b is in "
                "its range, or raise the tolerance");
}

}  // namespace kernels::impl::direct
