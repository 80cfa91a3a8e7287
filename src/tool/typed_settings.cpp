#include "typed_settings.hpp"

#include <algorithm>

#include <kernels/core/error.hpp>

namespace kernels::tool {
namespace {

std::string way_to_use(const option_info& option, const std::string& group) {
  std::string way;
  if (!option.solvers.empty()) way = way_to_choose(group, "solver", listed(option.solvers, "or"));
  if (option.preconditioners.empty()) return way;
  return (way.empty() ? "" : way + ", or ") +
         way_to_choose(group, "preconditioner", listed(option.preconditioners, "or"));
}

}  // namespace

void typed_settings::set(const std::string& key, const std::string& value,
                         const std::string& spelling) {
  // The library would trim them, and so know the key by another text than `spellings_` does.
  if (key.find_first_of(" \t") != std::string::npos)
    throw argument_error(spelling + ": a key has no blanks");
  try {
    values_.set(key, value);
  } catch (const argument_error& refusal) {
    // The library's message begins with a name of its own, and often goes on with the key.
    std::string cause = refusal.what();
    cause.erase(0, cause.find(':'));
    if (cause.starts_with(": " + key + " ")) cause.erase(0, 2 + key.size());
    throw argument_error(spelling + cause);
  }
  spellings_[key] = spelling;
}

void typed_settings::check_all_used(const solver_settings& chosen) const {
  check_group(chosen, "");
  chosen.check();
}

// NOLINTNEXTLINE(misc-no-recursion): groups nest
void typed_settings::check_group(const solver_settings& chosen, const std::string& group) const {
  const std::string solver = chosen.get(group + "solver");
  const std::string preconditioner = chosen.get(group + "preconditioner");
  for (const option_info& option : option_catalogue()) {
    const bool is_group = option.kind == option_kind::group;
    const std::string key = group + option.key + (is_group ? "." : "");
    const auto typed = std::ranges::find_if(spellings_, [&](const auto& each) {
      return is_group ? each.first.starts_with(key) : each.first == key;
    });
    if (typed == spellings_.end()) continue;
    if (!option.is_taken_by(solver, preconditioner)) {
      std::string message = typed->second + ": needs " + way_to_use(option, group);
      // The reason begins with the solver's part.
      if (!option.solvers.empty() && values_.get(group + "solver") == "auto")
        message += ", but auto chose " + chosen.reason.substr(0, chosen.reason.find(';'));
      throw argument_error(message);
    }
    if (is_group) check_group(chosen, key);
  }
}

std::string near_null_space_group(const solver_settings& settings) {
  const std::vector<option_info> options = option_catalogue();
  for (std::string group;;) {
    const std::string name = settings.get(group + "preconditioner");
    const auto nested = std::ranges::find_if(options, [&](const option_info& option) {
      return option.kind == option_kind::group && option.is_taken_by("", name);
    });
    if (nested == options.end() || !takes_near_null_space(name)) return group;
    group += nested->key + ".";
  }
}

method_traits traits_of(const std::string& preconditioner) {
  const std::vector<method_info> methods = preconditioner_catalogue();
  const auto found = std::ranges::find(methods, preconditioner, &method_info::name);
  return found == methods.end() ? method_traits{} : found->traits;
}

bool takes_near_null_space(const std::string& preconditioner) {
  return traits_of(preconditioner).takes_near_null_space;
}

bool takes_option(const std::string& preconditioner, const std::string& key) {
  return std::ranges::any_of(option_catalogue(), [&](const option_info& option) {
    return option.key == key && option.is_taken_by("", preconditioner);
  });
}

std::string way_to_choose(const std::string& group, const char* key, const std::string& names) {
  return (group.empty() ? flag_of(key) + " " : "--set " + group + key + "=") + names;
}

}  // namespace kernels::tool
