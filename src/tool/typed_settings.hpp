// The solver's settings as the command line gave them, so that errors can use its spelling.
#pragma once

#include <map>
#include <string>

#include <kernels/solve/settings.hpp>

#include "option_text.hpp"

namespace kernels::tool {

class typed_settings {
 public:
  /// `spelling` is a flag, or "--set KEY".
  void set(const std::string& key, const std::string& value, const std::string& spelling);
  const solver_settings& values() const { return values_; }
  const std::string& spelling_of(const std::string& key) const { return spellings_.at(key); }

  /// Refuses what was typed for other methods than those in `chosen`. The solver "auto" may yet
  /// take any solver's options, so call this again with the result of `choose_solver`.
  void check_all_used(const solver_settings& chosen) const;

 private:
  void check_group(const solver_settings& chosen, const std::string& group) const;

  solver_settings values_ = program_defaults();
  std::map<std::string, std::string> spellings_;
};

/// The start of the keys of the preconditioner that a near-null space reaches: "" for the outermost
/// one, "inner." for the next, and so on.
std::string near_null_space_group(const solver_settings& settings);
method_traits traits_of(const std::string& preconditioner);
bool takes_near_null_space(const std::string& preconditioner);
bool takes_option(const std::string& preconditioner, const std::string& key);

/// "--preconditioner a or b" for the outermost group, and "--set inner.preconditioner=a or b".
std::string way_to_choose(const std::string& group, const char* key, const std::string& names);

}  // namespace kernels::tool
