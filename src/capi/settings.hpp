// What a kernels_settings points to.
#pragma once

#include <cstdint>
#include <string>

#include <kernels/solve/settings.hpp>

#include "capi/handles.hpp"

struct kernels_settings_handle : kernels::capi::handle_mark<7> {
  static constexpr const char* type_name = "kernels_settings";
  kernels::solver_settings settings{};
  kernels_vector near_null_space{};  ///< borrowed
  std::string value{}, text{};
};

namespace kernels::capi {

/// Empty for a null function.
reduction_hook hook_for(kernels_sum_function sum, void* context);

template <class T, class Space>
matrix_view<const T, Space> near_null_space_of(const kernels_settings_handle& chosen,
                                               std::int64_t rows) {
  const kernels_vector& columns = chosen.near_null_space;
  if (columns.size == 0) return {};
  const char* const name = "the near-null space";
  check_contiguous(columns, name);
  if (rows == 0 || columns.size % rows != 0) {
    refuse(KERNELS_ARGUMENT_ERROR, "A has ", rows, " rows, so ", name,
           " needs a multiple of that, but it has ", columns.size, " entries");
  }
  return {view_of<const T, Space>(columns, name).data(), rows, columns.size / rows,
          layout::column_major};
}

}  // namespace kernels::capi
