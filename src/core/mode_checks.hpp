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

/// For the product of two sparse matrices.
template <class Matrix>
void check_inner_sizes(const char* operation, mode a_mode, const Matrix& a, mode b_mode,
                       const Matrix& b) {
  const auto shape = [](mode how, const Matrix& m) {
    using plain = matrix_view<const typename Matrix::value_type, typename Matrix::space>;
    return oriented(how, plain::strided(nullptr, {m.rows(), m.cols()}, {}));
  };
  const auto left = shape(a_mode, a), right = shape(b_mode, b);
  if (left.extent(1) != right.extent(0)) {
    fail(operation, name_in(a_mode, "A", "A transposed"), " is ", left.extent(0), " x ",
         left.extent(1), ", so ", name_in(b_mode, "B", "B transposed"), " needs ", left.extent(1),
         " rows, but it is ", right.extent(0), " x ", right.extent(1));
  }
}

}  // namespace kernels::impl
