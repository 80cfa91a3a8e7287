// How --help, the manual page and messages speak of the catalogue's options.
#pragma once

#include <algorithm>
#include <string>

#include <kernels/solve/settings.hpp>

namespace kernels::tool {

/// Where the program differs from the library. Its chart needs the history, and its progress line
/// is drawn so rarely that waiting for the GPU does not show in the solve time.
inline solver_settings program_defaults() {
  return {{"keep_history", true}, {"monitor_interval", 32}};
}

/// "amg.smoothing_steps" gives "--amg-smoothing-steps".
inline std::string flag_of(std::string key) {
  std::ranges::replace_if(key, [](char letter) { return letter == '.' || letter == '_'; }, '-');
  return "--" + key;
}

/// "a, b or c".
template <class Names>
std::string listed(const Names& names, const std::string& conjunction) {
  std::string list;
  for (const std::string& name : names) {
    if (!list.empty()) list += &name == &names.back() ? " " + conjunction + " " : ", ";
    list += name;
  }
  return list;
}

/// The option's help as sentences, with the methods that take it, its range and its default.
inline std::string explanation_of(const option_info& option) {
  std::string text = option.help;
  if (!text.ends_with('.')) text += '.';
  auto methods = option.solvers;
  methods.insert(methods.end(), option.preconditioners.begin(), option.preconditioners.end());
  if (!methods.empty()) text += " For " + listed(methods, "and") + ".";
  if (option.kind == option_kind::group) return text;
  text += option.kind == option_kind::flag ? " By" : " Takes " + option.range + "; by";
  return text + " default " + program_defaults().get(option.key) + ".";
}

inline const char* placeholder_of(option_kind kind) {
  return kind == option_kind::real ? "NUMBER" : kind == option_kind::integer ? "COUNT" : "NAME";
}

}  // namespace kernels::tool
