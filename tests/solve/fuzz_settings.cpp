// libFuzzer's entry for the parser of settings. An input is lines of KEY=VALUE.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include <kernels/kernels.hpp>

namespace {

void demand(bool holds, const std::string& property) {
  if (!holds) throw std::logic_error("the settings broke this: " + property);
}

std::string listed(const kernels::solver_settings& settings) {
  std::string text;
  for (const auto& [key, value] : settings.given())
    text.append(key).append("=").append(value).append("\n");
  return text;
}

/// Returns whether `change` was accepted.
template <class Change>
bool try_to(kernels::solver_settings& settings, const Change& change) {
  const std::string before = listed(settings);
  try {
    change();
    return true;
  } catch (const kernels::argument_error& refusal) {
    demand(listed(settings) == before, "a refusal changes nothing");
    demand(std::ranges::none_of(std::string_view(refusal.what()),
                                [](char c) { return c >= 0 && c < ' '; }),
           "a refusal has no control characters");
    return false;
  }
}

kernels::solver_settings parsed(const std::string& text) {
  kernels::solver_settings settings;
  std::istringstream lines(text);
  for (std::string key, value; std::getline(lines, key, '=') && std::getline(lines, value);)
    try_to(settings, [&] { settings.set(key, value); });
  return settings;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose the names

/// Writes each option's default into the last argument, if that is a folder.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const std::filesystem::path corpus = (*argv)[*argc - 1];
  for (const kernels::option_info& each : kernels::option_catalogue())
    std::ofstream(corpus / each.key)
        << "preconditioner=solver\ninner." << each.key << '=' << each.default_value;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  kernels::solver_settings settings = parsed({reinterpret_cast<const char*>(data), size});
  demand(listed(parsed(listed(settings))) == listed(settings), "what was set reads back");
  try_to(settings, [&] { settings.check(); });
  return 0;
}

// NOLINTEND(readability-identifier-naming)
