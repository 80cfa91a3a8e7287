// Gets a reduction's values to the caller's vector, or back to the host.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>

#include <kernels/dense/detail/operands.hpp>

#include "core/checks.hpp"
#include "core/parallel/launch.hpp"

namespace kernels::impl::dense {

/// An output of `reduce_columns`.
template <class T>
struct column_values {
  strided<T> values;

  template <class Sum>
  KERNELS_HOST_DEVICE void store(std::int64_t j, const Sum& sum) const {
    if constexpr (requires { sum.value(); }) {
      values[j] = static_cast<T>(sum.value());
    } else {
      values[j] = sum;
    }
  }
};

template <class T, class Space, class... Inputs>
void check_destination(const char* operation, const detail::destination<T, Space>& to,
                       std::int64_t count, const Inputs&... inputs) {
  if (to.is_returned) return;
  check_operand(operation, "the result", to.values);
  if (to.values.size() != count) {
    fail(operation, "the result ", shape_text(to.values.size(), 1), ", but needs ", count);
  }
  (check_disjoint(operation, "an input", inputs, "the result", to.values), ...);
}

/// Calls `reduce` with one `column_values` for each destination. All or none are returned.
template <class Reduce, class... T>
void reduce_into(const host_exec& /*exec*/, const char* /*label*/, const Reduce& reduce,
                 const detail::destination<T, host_space>&... to) {
  reduce(column_values<T>{native(to.values)}...);
}

#ifdef __CUDACC__
template <class Reduce, class Space, class... T>
void reduce_into(const cuda_exec& exec, const char* label, const Reduce& reduce,
                 const detail::destination<T, Space>&... to) {
  if (!(to.is_returned && ...)) {
    return reduce(column_values<native_t<T, Space>>{native(to.values)}...);
  }
  if (((to.values.size() == 0) && ...)) return;
  const scratch_lease scratch(exec, 0);
  const auto through = [&](native_t<T, Space>*... pinned) {
    reduce(column_values<native_t<T, Space>>{{pinned, 1}}...);
    exec.fence(label);
    (std::memcpy(static_cast<void*>(to.values.data()), pinned, to.values.size() * sizeof(T)), ...);
  };
  through(static_cast<native_t<T, Space>*>(scratch.pinned(to.values.size() * sizeof(T)))...);
}
#endif

}  // namespace kernels::impl::dense
