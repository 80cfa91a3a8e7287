// The argument checks of <kernels/sparse/spmv.hpp>.
#pragma once

#include <kernels/sparse/spmv.hpp>

#include "core/checks.hpp"
#include "core/mode_checks.hpp"

namespace kernels::impl::spmv {

/// What a call names itself and its operands y, z and w.
struct spmv_names {
  const char *operation, *y, *z, *w;
};

inline spmv_names names_of(detail::spmv_form form, bool is_in_place) {
  switch (form) {
    case detail::spmv_form::residual:
      return {"residual", "b", "r", ""};
    case detail::spmv_form::jacobi_step:
      return {"jacobi_step", "b", "next", "inverse_diagonal"};
    case detail::spmv_form::product_and_dot:
      return {"apply_dot", "y", "y", "w"};
    default:
      return {"spmv", "y", is_in_place ? "y" : "z", ""};
  }
}

inline void check_options(const spmv_options& options) {
  check_choices("spmv_plan", options.mode);
  if (options.low_memory && detail::transposes(options.mode)) {
    fail("spmv_plan", "a transposed mode keeps the transpose, so it excludes low_memory");
  }
  if (options.low_memory && options.float_values) {
    fail("spmv_plan", "float_values keeps a copy of the values, so it excludes low_memory");
  }
}

template <class T, class Space, class Index, class Offset>
void check_operands(mode how, const bsr_view<const T, Space, Index, Offset>& a,
                    const detail::spmv_operands<T, Space>& given) {
  const spmv_names name = names_of(given.form, given.y.data() == given.z.data());
  const char* const operation = name.operation;
  const char* const a_name = name_in(how, "A", "A transposed");
  const auto op_a = oriented(how, shape_of(a.rows(), a.cols()));
  const std::int64_t rows = op_a.extent(0);
  const std::int64_t count = given.x.extent(1);
  const auto check_output = [&](const char* output_name, const auto& output) {
    check_disjoint(operation, "x", given.x, output_name, output);
    check_disjoint(operation, "A's values", a.values(), output_name, output);
    check_disjoint(operation, "A's columns", a.column_indices(), output_name, output);
    check_disjoint(operation, "A's row offsets", a.row_offsets(), output_name, output);
  };

  check_shaped(operation, a_name, op_a, "x", given.x, op_a.extent(1), count);
  if (count == 1) {
    check_shaped(operation, a_name, op_a, name.z, given.z, rows);
  } else {
    check_shaped(operation, "the product", shape_of(rows, count), name.z, given.z, rows, count);
  }
  check_elementwise(operation, name.y, given.y, name.z, given.z);
  check_output(name.z, given.z);

  if (given.form == detail::spmv_form::jacobi_step) {
    check_square(operation, a.rows(), a.cols());
    check_shaped(operation, a_name, op_a, name.w, given.w, rows);
    check_disjoint(operation, name.w, given.w, name.z, given.z);
  } else if (given.form == detail::spmv_form::product_and_dot) {
    check_elementwise(operation, name.w, detail::as_matrix(given.w), name.z, given.z);
    check_operand(operation, "the result", given.dot);
    if (given.dot.size() != 1) {
      fail(operation, "the result needs 1 entry, but it has ", given.dot.size());
    }
    check_output("the result", given.dot);
    check_disjoint(operation, name.w, given.w, "the result", given.dot);
    check_disjoint(operation, name.z, given.z, "the result", given.dot);
  }
}

}  // namespace kernels::impl::spmv
