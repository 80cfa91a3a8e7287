// Builds error messages without streams, whose output would follow the locale.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include <kernels/core/error.hpp>

namespace kernels::impl {

// Messages are many and never urgent, so inlining them would only slow the build.
[[gnu::noinline]] inline void append(std::string& text, std::string_view part) { text += part; }

template <std::integral Integer>
[[gnu::noinline]] void append(std::string& text, Integer part) {
  text += std::to_string(part);
}

template <class... Parts>
[[gnu::noinline]] std::string concat(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

/// Throws "operation: cause".
template <class Error = argument_error, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view operation,
                                                 const Parts&... cause) {
  throw Error(concat(operation, ": ", cause...));
}

/// A method cannot take the matrix's values, though another may.
struct unsuited_matrix : argument_error {
  using argument_error::argument_error;
};

/// Outside text, in quotes and safe to print: shortened, with all but plain ASCII escaped.
std::string quote(std::string_view text);

}  // namespace kernels::impl
