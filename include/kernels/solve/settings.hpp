// A solver, its preconditioner and their options, all by name.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <kernels/core/macros.hpp>
#include <kernels/solve/catalogue.hpp>
#include <kernels/solve/solver.hpp>

namespace kernels {

class solver_settings;

namespace detail {

struct KERNELS_API setting_text {
  std::string key, value;
};

/// The shortest text that reads back as the same number.
KERNELS_API std::string number_text(double number);

}  // namespace detail

/// A key with its value: a text, a number, a `bool`, or the settings of a group.
class KERNELS_API setting {
 public:
  setting(std::string_view key, std::string_view value);
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  setting(std::string_view key, Number value)
      : setting(key, detail::number_text(static_cast<double>(value))) {}
  setting(std::string_view key, const solver_settings& group);
  setting(std::string_view key, std::initializer_list<setting> group);

 private:
  friend class solver_settings;
  detail::plain_vector<detail::setting_text> texts_;
};

/// Holds the options that were given, under the keys of `option_catalogue()`. A key that is not
/// there, or a value outside its range, is an `argument_error` that changes nothing.
class KERNELS_API solver_settings {
 public:
  solver_settings() = default;
  solver_settings(std::initializer_list<setting> settings);

  /// A later value replaces an earlier one. Numbers may be texts, such as "1e4". A flag is true,
  /// false, yes, no, on, off, 1 or 0.
  solver_settings& set(const setting& given);
  template <class Value = std::initializer_list<setting>>
  solver_settings& set(std::string_view key, const Value& value) {
    return set(setting(key, value));
  }

  /// Whether it was given.
  bool has(std::string_view key) const;
  /// The value that was given, or else the default. A flag is "true" or "false".
  std::string get(std::string_view key) const;
  /// What was given in a group, without the group's key in front.
  solver_settings group(std::string_view key) const;
  /// Keys and values, in the order in which they were first given.
  const detail::plain_vector<detail::setting_text>& given() const { return texts_; }

  /// Refuses a solver that cannot work with its preconditioner, and an option that neither takes.
  /// Under the solver "auto", any solver's options pass. `make_solver` calls it.
  void check() const;

  /// As in `solver_options`.
  reduction_hook sum_across_processes = {};
  /// For the solver "direct".
  setup_monitor monitor = {};
  /// Set by `choose_solver`: what it took for "auto", and why.
  std::string reason = {};

 private:
  detail::plain_vector<detail::setting_text> texts_;
};

namespace detail {
/// Those that the named solver takes.
KERNELS_API solver_options iteration_options(const solver_settings& settings);
}  // namespace detail

}  // namespace kernels
