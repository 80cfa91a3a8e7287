// What the entries of the dense kernels share.
#pragma once

#include "core/mode_checks.hpp"

namespace kernels::impl::dense {

// The entries stand in `kernels::detail`. With this, one directive gives them both namespaces.
using namespace impl;

struct product_names {
  const char *b, *c;
};

/// For C = A·B, or for each member of batches.
template <class Input, class Output>
void check_dense_product(const char* operation, product_names names, mode a_mode, mode b_mode,
                         Input a, Input b, Output c) {
  check_choices(operation, a_mode, b_mode);
  check_operand(operation, "A", a);
  a = oriented(a_mode, a);
  b = oriented(b_mode, b);
  const char* const a_name = name_in(a_mode, "A", "A transposed");
  check_shaped(operation, a_name, a, name_in(b_mode, names.b, "B transposed"), b, a.extent(1),
               b.extent(1));
  check_shaped(operation, "the product", shape_of(a.extent(0), b.extent(1)), names.c, c,
               a.extent(0), b.extent(1));
  check_disjoint(operation, "A", a, names.c, c);
  check_disjoint(operation, names.b, b, names.c, c);
}

template <class A>
void check_square_operand(const char* operation, A a) {
  check_operand(operation, "A", a);
  check_square(operation, a.extent(0), a.extent(1));
}

/// For a B that is overwritten, and stands on the other side of A.
template <class A, class B>
void check_right_hand_side(const char* operation, side where, A a, B b) {
  const bool is_left = where == side::left;
  check_shaped(operation, "A", a, "B", b, is_left ? a.extent(0) : b.extent(0),
               is_left ? b.extent(1) : a.extent(0));
  check_disjoint(operation, "A", a, "B", b);
}

/// For the pivots or tau of A.
template <class A, class X>
void check_beside(const char* operation, A a, const char* name, X x) {
  check_operand(operation, "A", a);
  check_shaped(operation, "A", a, name, x, smaller(a.extent(0), a.extent(1)));
  check_disjoint(operation, "A", a, name, x);
}

template <class A>
void check_tall(const char* operation, A a) {
  if (a.extent(0) < a.extent(1)) {
    fail(
        operation, "A is ", a.extent(0), " x ", a.extent(1),
        ", but may not have more columns than rows; for one matrix, least_squares takes any shape");
  }
}

}  // namespace kernels::impl::dense
