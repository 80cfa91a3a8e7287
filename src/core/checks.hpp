// Argument checks on views, shared by every family.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <kernels/core/copy.hpp>
#include <kernels/core/view.hpp>

#include "core/message.hpp"
#include "core/scalar.hpp"

namespace kernels::impl {

enum class overlap { none, identical, partial };

/// Exact for equally strided vectors and for blocks of one matrix; otherwise it may err towards
/// `partial`.
overlap overlap_of(const detail::untyped_view& a, const detail::untyped_view& b);

/// From the lowest element to the end of the highest, gaps included.
std::span<const std::byte> bytes_spanned(const detail::untyped_view& x);

enum class access { read, write };

/// Refuses negative extents, missing or misaligned data, and an output that repeats an element.
void check_view(std::string_view operation, std::string_view name, const detail::untyped_view& x,
                access use, std::size_t alignment);

template <class T, int Rank, class Space>
void check_operand(std::string_view operation, std::string_view name, view<T, Rank, Space> x) {
  check_view(operation, name, detail::erase_type(x),
             std::is_const_v<T> ? access::read : access::write, alignof(native_t<T, Space>));
}

/// "has 6 entries" for one column, and otherwise "is 3 x 2".
std::string shape_text(std::int64_t rows, std::int64_t cols);

template <class X, class Y>
void check_same_shape(std::string_view operation, std::string_view x_name, const X& x,
                      std::string_view y_name, const Y& y) {
  const detail::untyped_view a = detail::erase_type(x);
  const detail::untyped_view b = detail::erase_type(y);
  if (a.extents[0] != b.extents[0] || a.extents[1] != b.extents[1]) {
    fail(operation, x_name, " ", shape_text(a.extents[0], a.extents[1]), ", but ", y_name, " ",
         shape_text(b.extents[0], b.extents[1]));
  }
}

/// Stands for an operand of which only the shape is at hand.
inline matrix_view<const char, host_space> shape_of(std::int64_t rows, std::int64_t cols) {
  return matrix_view<const char, host_space>::strided(nullptr, {rows, cols}, {});
}

/// Checks `x`, whose shape follows from that of the operand `given`.
void check_shape(std::string_view operation, std::string_view given_name,
                 const detail::untyped_view& given, std::string_view name,
                 const detail::untyped_view& x, std::int64_t rows, std::int64_t cols);

template <class Given, class X>
void check_shaped(std::string_view operation, std::string_view given_name, const Given& given,
                  std::string_view name, const X& x, std::int64_t rows, std::int64_t cols = 1) {
  check_operand(operation, name, x);
  check_shape(operation, given_name, detail::erase_type(given), name, detail::erase_type(x), rows,
              cols);
}

template <class Input, class Output>
void check_disjoint(std::string_view operation, std::string_view input_name, const Input& input,
                    std::string_view output_name, const Output& output) {
  if (overlap_of(detail::erase_type(input), detail::erase_type(output)) != overlap::none) {
    fail(operation, output_name, " overlaps ", input_name, "; give it memory of its own");
  }
}

/// The operands of A·x = b, for an A of that shape.
template <class Input, class Output>
void check_system(std::string_view operation, std::int64_t rows, std::int64_t cols, const Input& b,
                  const Output& x) {
  check_shaped(operation, "A", shape_of(rows, cols), "b", b, rows, b.extent(1));
  check_shaped(operation, "A", shape_of(rows, cols), "x", x, cols, x.extent(1));
  if (x.extent(1) != b.extent(1)) check_shaped(operation, "b", b, "x", x, cols, b.extent(1));
  check_disjoint(operation, "b", b, "x", x);
}

/// For output[i] = f(input[i]): equal shapes, and either the same elements or none in common.
template <class Input, class Output>
void check_elementwise(std::string_view operation, std::string_view input_name, const Input& input,
                       std::string_view output_name, const Output& output) {
  check_operand(operation, input_name, input);
  check_operand(operation, output_name, output);
  check_same_shape(operation, input_name, input, output_name, output);
  if (overlap_of(detail::erase_type(input), detail::erase_type(output)) == overlap::partial) {
    fail(operation, output_name, " partly overlaps ", input_name,
         "; pass the same entries or separate ones");
  }
}

inline void check_square(std::string_view operation, std::int64_t rows, std::int64_t cols) {
  if (rows != cols) fail(operation, "the matrix is ", rows, " x ", cols, ", not square");
}

/// The state behind a plan or solver, which is gone once the object has been moved from.
template <class Pointer>
auto& alive(std::string_view operation, const Pointer& state) {
  if (!state) fail(operation, "this object has been moved from");
  return *state;
}

}  // namespace kernels::impl
