// The checks of <kernels/solve/operator.hpp>.
#include <kernels/solve/operator.hpp>

#include "core/mode_checks.hpp"

namespace kernels {

mode detail::combined(mode outer, mode inner) {
  impl::check_choices("linear_operator", outer, inner);
  const bool is_conjugated = conjugates(outer) != conjugates(inner);
  if (transposes(outer) != transposes(inner))
    return is_conjugated ? mode::adjoint : mode::transposed;
  return is_conjugated ? mode::conjugated : mode::plain;
}

void detail::check_operator_shapes(std::int64_t rows, std::int64_t cols, mode how,
                                   std::int64_t x_rows, std::int64_t x_cols, std::int64_t y_rows,
                                   std::int64_t y_cols) {
  impl::check_choices("linear_operator", how);
  if (transposes(how)) std::swap(rows, cols);
  if (x_rows == cols && y_rows == rows && x_cols == y_cols) return;
  impl::fail("linear_operator", impl::name_in(how, "A", "A transposed"), " is ", rows, " x ", cols,
             ", but x is ", x_rows, " x ", x_cols, " and y ", y_rows, " x ", y_cols);
}

void detail::refuse_operator_mode() {
  impl::fail("linear_operator",
             "this operator has only the plain mode; give its type has_modes = true and ",
             "apply(exec, mode, x, y)");
}

}  // namespace kernels
