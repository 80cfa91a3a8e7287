// A coefficient as kernels take it: a number, or entries that they fetch.
#pragma once

#include <cstdint>

#include <kernels/dense/detail/operands.hpp>

#include "core/checks.hpp"
#include "core/scalar.hpp"

namespace kernels::impl::dense {

template <class T>
struct column_factor {
  T value;
  const part_t<T>* parts = nullptr;
  std::int64_t stride = 0;
  bool has_imaginary_part = false;

  KERNELS_HOST_DEVICE T column(std::int64_t j) const {
    if (parts == nullptr) return value;
    if constexpr (complex_number<T>) {
      return {parts[j * stride], has_imaginary_part ? parts[j * stride + 1] : 0};
    } else {
      return parts[j * stride];
    }
  }
};

/// Checks a coefficient against the outputs that it must not change with.
template <class T, class Space, class Output, class... Others>
column_factor<native_t<T, Space>> factor_for(const char* operation, const char* name,
                                             const detail::coefficient<T, Space>& given,
                                             const Output& output, const Others&... others) {
  const detail::untyped_view& stored = given.stored;
  const auto value = scalar_cast<native_t<T, Space>>(given.value);
  if (stored.rank == 0) return {value};
  check_view(operation, name, stored, access::read, alignof(real_t<T>));
  const std::int64_t count = stored.extents[0];
  const std::int64_t cols = detail::erase_type(output).extents[1];
  if (count != 1 && count != cols) {
    fail(operation, name, " has ", count, " entries, but needs 1",
         cols == 1 ? "" : concat(", or one for each of ", cols, " columns"));
  }
  for (const auto& written : {detail::erase_type(output), detail::erase_type(others)...}) {
    if (overlap_of(stored, written) != overlap::none) {
      fail(operation, "an output overlaps ", name, "; give it memory of its own");
    }
  }
  const auto parts = static_cast<std::int64_t>(stored.element_bytes / sizeof(real_t<T>));
  return {value, static_cast<const real_t<T>*>(stored.data),
          count == 1 ? 0 : stored.strides[0] * parts, parts == 2};
}

}  // namespace kernels::impl::dense
