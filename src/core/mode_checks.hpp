// Modes, triangles and sides as arguments.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/checks.hpp"

namespace kernels::impl {

/// Refuses a number that was cast to one of the enums in <kernels/core/modes.hpp>.
template <class... Choices>
void check_choices(const char* operation, Choices... choices) {
  const auto check = [&]<class Choice>(Choice choice) {
    constexpr bool is_mode = std::is_same_v<Choice, mode>;
    const auto number = static_cast<int>(choice);
    if (number < 0 || number >= (is_mode ? 4 : 2)) {
      fail(operation, number, " is not a ",
           is_mode                            ? "mode"
           : std::is_same_v<Choice, triangle> ? "triangle"
           : std::is_same_v<Choice, side>     ? "side"
                                              : "diagonal_kind");
    }
  };
  (check(choices), ...);
}

template <class View>
View oriented(mode how, View a) {
  return detail::transposes(how) ? a.transposed() : a;
}

inline const char* name_in(mode how, const char* plain, const char* transposed) {
  return detail::transposes(how) ? transposed : plain;
}

}  // namespace kernels::impl
