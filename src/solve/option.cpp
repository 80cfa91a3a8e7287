#include "solve/option.hpp"

#include <algorithm>
#include <cfloat>
#include <charconv>
#include <utility>

#include "core/message.hpp"

namespace kernels {

std::string detail::number_text(double number) {
  char text[32];
  const bool is_count = number == std::floor(number) && std::fabs(number) < 1e15;
  const auto end = is_count ? std::to_chars(text, std::end(text), number, std::chars_format::fixed)
                            : std::to_chars(text, std::end(text), number);
  return {text, end.ptr};
}

}  // namespace kernels

namespace kernels::impl {
namespace {

/// NaN for a text that is no number.
double number_in(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = NAN;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), number);
  return read.ptr == text.data() + text.size() ? number : NAN;
}

std::string range_of_reals(interval range) {
  const std::string lowest = detail::number_text(range.lowest);
  const std::string highest = detail::number_text(range.highest);
  if (range.is_open) return concat("a number between ", lowest, " and ", highest);
  if (range.lowest == -DBL_MAX) return "a finite number";
  if (range.highest == DBL_MAX) return concat("a finite number, ", lowest, " or more");
  if (range.highest > DBL_MAX) return concat("a number, ", lowest, " or more");
  return concat("a number from ", lowest, " to ", highest);
}

}  // namespace

interval interval::finite_from(double lowest) { return {lowest, DBL_MAX}; }
interval interval::finite() { return {-DBL_MAX, DBL_MAX}; }

option option::real(const char* key, double& field, interval range, const char* help) {
  return {key, help, option_kind::real, range, field};
}

option option::integer(const char* key, int& field, int lowest, int highest, const char* help) {
  return {key, help, option_kind::integer, {double(lowest), double(highest)}, field};
}

option option::integer(const char* key, std::int64_t& field, int lowest, const char* help) {
  option made(key, help, option_kind::integer, interval::finite_from(lowest), field);
  made.set_ = [&field](double value) {
    field = value < 0x1p63 ? static_cast<std::int64_t>(value) : INT64_MAX;
  };
  return made;
}

option option::flag(const char* key, bool& field, const char* help) {
  return {key, help, option_kind::flag, {0, 1}, field};
}

option::option(const char* key, const char* help, solver_settings& field)
    : info_{key, help, option_kind::group, {}, "a group of settings"}, group_(&field) {}

option option::group(const char* key, solver_settings& field,
                     std::vector<detail::setting_text> defaults, const char* help) {
  option made(key, help, field);
  made.group_defaults_ = std::move(defaults);
  return made;
}

option option::automatic(double value) && {
  automatic_ = value;
  info_.default_value = text();
  return std::move(*this);
}

void option::describe_values() {
  info_.default_value = text();
  const std::string lowest = detail::number_text(range_.lowest);
  switch (info_.kind) {
    case option_kind::real:
      info_.range = range_of_reals(range_);
      break;
    case option_kind::integer:
      info_.range = range_.highest == DBL_MAX ? concat("a whole number, ", lowest, " or more")
                                              : concat("a whole number from ", lowest, " to ",
                                                       detail::number_text(range_.highest));
      break;
    case option_kind::flag:
      info_.range = "true or false";
      break;
    default:
      info_.range = alternatives(info_.words);
  }
}

bool option::takes(double value) const {
  if (value == automatic_) return true;
  if (info_.kind != option_kind::real && value != std::floor(value)) return false;
  return range_.is_open ? value > range_.lowest && value < range_.highest
                        : value >= range_.lowest && value <= range_.highest;
}

std::string option::text_of(double value) const {
  if (value == automatic_) return "auto";
  if (info_.kind == option_kind::flag) return value != 0 ? "true" : "false";
  if (info_.kind == option_kind::word && takes(value))
    return info_.words[static_cast<std::size_t>(value)];
  return detail::number_text(value);
}

double option::value_of(std::string_view operation, std::string_view key,
                        std::string_view typed) const {
  if (automatic_ && typed == "auto") return *automatic_;
  double value = number_in(typed);
  if (info_.kind == option_kind::word) {
    value = static_cast<double>(std::ranges::find(info_.words, typed) - info_.words.begin());
  } else if (info_.kind == option_kind::flag) {
    if (typed == "true" || typed == "yes" || typed == "on") value = 1;
    if (typed == "false" || typed == "no" || typed == "off") value = 0;
  }
  if (!takes(value)) fail(operation, key, " must be ", info_.range, ", but is ", quote(typed));
  return value;
}

std::string option::checked_text(std::string_view operation, std::string_view key,
                                 std::string_view typed) const {
  if (group_ != nullptr)
    fail(operation, key, " is a group; set a key within it, such as ", key, ".solver");
  return text_of(value_of(operation, key, typed));
}

void option::check(std::string_view operation) const {
  if (group_ == nullptr && !takes(get_()))
    fail(operation, info_.key, " must be ", info_.range, ", but is ", text());
}

void option::read(std::string_view operation, const solver_settings& settings) const {
  if (group_ != nullptr) {
    for (const auto& [key, value] : group_defaults_) group_->set(key, value);
    const solver_settings within = settings.group(info_.key);
    for (const auto& [key, value] : within.given()) group_->set(key, value);
  } else if (settings.has(info_.key)) {
    set_(value_of(operation, info_.key, settings.get(info_.key)));
  }
}

option_rows operator+(option_rows first, const option_rows& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void check_rows(std::string_view operation, const option_rows& rows) {
  for (const option& row : rows) row.check(operation);
}

std::string alternatives(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words)
    text += concat(text.empty() ? "" : &word == &words.back() ? " or " : ", ", word);
  return text;
}

}  // namespace kernels::impl
