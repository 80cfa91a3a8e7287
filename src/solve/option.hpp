// An option is a field of a struct, and a row that gives it a key, a range and a line of help.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <kernels/solve/settings.hpp>

namespace kernels::impl {

/// The real numbers that an option takes.
struct interval {
  double lowest, highest;
  bool is_open = false;

  /// Infinity too.
  static interval from(double lowest) { return {lowest, INFINITY}; }
  static interval finite_from(double lowest);
  static interval finite();
  static interval between(double lowest, double highest) { return {lowest, highest, true}; }
};

/// A row, bound to its field, which must outlive it. The field's first value is the default.
class option {
 public:
  static option real(const char* key, double& field, interval range, const char* help);
  static option integer(const char* key, int& field, int lowest, int highest, const char* help);
  static option integer(const char* key, std::int64_t& field, int lowest, const char* help);
  static option flag(const char* key, bool& field, const char* help);
  /// The words are in the order of the enumerators.
  template <class Enum>
  static option word(const char* key, Enum& field, std::vector<std::string> words,
                     const char* help) {
    return {key,
            help,
            option_kind::word,
            {0, static_cast<double>(words.size() - 1)},
            field,
            std::move(words)};
  }
  /// `defaults` hold within the group, in place of the usual ones.
  static option group(const char* key, solver_settings& field,
                      std::vector<detail::setting_text> defaults, const char* help);
  /// Spells this value as "auto".
  option automatic(double value) &&;

  const option_info& info() const { return info_; }
  const std::vector<detail::setting_text>& group_defaults() const { return group_defaults_; }
  /// The field's value, as settings hold it.
  std::string text() const { return text_of(get_()); }
  /// The same for a value that was typed. `key` is for messages.
  std::string checked_text(std::string_view operation, std::string_view key,
                           std::string_view typed) const;
  /// Throws unless the field is in range.
  void check(std::string_view operation) const;
  /// Sets the field, if the settings give it.
  void read(std::string_view operation, const solver_settings& settings) const;

 private:
  template <class Field>
  option(const char* key, const char* help, option_kind kind, interval range, Field& field,
         std::vector<std::string>&& words = {})
      : info_{key, help, kind, {}, {}, std::move(words)},
        range_(range),
        get_([&field] { return static_cast<double>(field); }),
        set_([&field](double value) { field = static_cast<Field>(value); }) {
    describe_values();
  }
  option(const char* key, const char* help, solver_settings& field);

  void describe_values();
  bool takes(double value) const;
  std::string text_of(double value) const;
  double value_of(std::string_view operation, std::string_view key, std::string_view typed) const;

  option_info info_;
  interval range_{};
  std::function<double()> get_;
  std::function<void(double)> set_;
  std::optional<double> automatic_;
  solver_settings* group_ = nullptr;
  std::vector<detail::setting_text> group_defaults_;
};

using option_rows = std::vector<option>;

option_rows operator+(option_rows first, const option_rows& second);

/// For constructors, whose options come as a struct.
void check_rows(std::string_view operation, const option_rows& rows);

/// "a, b or c".
std::string alternatives(const std::vector<std::string>& words);

/// The base of a catalogue's entry that has no option.
struct without_options {
  struct options {};
  static option_rows rows(options& /*none*/) { return {}; }
};

}  // namespace kernels::impl
