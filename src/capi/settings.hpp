// What a kernels_settings points to.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <kernels/solve/hints.hpp>
#include <kernels/solve/settings.hpp>
#include <kernels/sparse/bsr.hpp>

#include "capi/handles.hpp"

struct kernels_settings_handle : kernels::capi::handle_mark<7> {
  static constexpr const char* type_name = "kernels_settings";
  kernels::solver_settings settings{};
  kernels_vector near_null_space{}, null_space{}, fields{}, coordinates{};  ///< borrowed
  std::optional<kernels_sparse_matrix_handle> gradient{}, schur_matrix{};
  std::string value{}, text{};

  bool has_hints() const { return near_null_space.size != 0 || has_other_hints(); }
  bool has_other_hints() const {
    return null_space.size != 0 || fields.size != 0 || gradient || schur_matrix;
  }
  /// What must outlast a solver or preconditioner.
  kernels::capi::shared_object lasting() const {
    return schur_matrix ? schur_matrix->owner : nullptr;
  }
};

namespace kernels::capi {

/// `user` makes no preconditioner.
void check_no_hints(const kernels_settings_handle& chosen, const char* user);

/// Empty for a null function.
reduction_hook hook_for(kernels_sum_function sum, void* context);

template <class T, class Space>
matrix_view<const T, Space> columns_of(const kernels_vector& columns, const char* name,
                                       std::int64_t rows) {
  if (columns.size == 0) return {};
  check_contiguous(columns, name);
  if (rows == 0 || columns.size % rows != 0) {
    refuse(KERNELS_ARGUMENT_ERROR, "A has ", rows, " rows, so ", name,
           " needs a multiple of that, but it has ", columns.size, " entries");
  }
  return {view_of<const T, Space>(columns, name).data(), rows, columns.size / rows,
          layout::column_major};
}

template <class T, class Space, class Index, class Offset>
problem_hints<T, Space, Index, Offset> hints_of(const kernels_settings_handle& chosen,
                                                bsr_view<const T, Space, Index, Offset> a) {
  problem_hints<T, Space, Index, Offset> hints;
  hints.near_null_space =
      columns_of<T, Space>(chosen.near_null_space, "the near-null space", a.rows());
  hints.null_space = columns_of<T, Space>(chosen.null_space, "the null space", a.rows());
  if (chosen.fields.size != 0)
    hints.fields = view_of<const Index, Space>(chosen.fields, "the fields");
  if (chosen.schur_matrix)
    hints.schur_matrix = view_of<T, Space, Index, Offset>(chosen.schur_matrix->arrays);
  if (!chosen.gradient) return hints;
  const auto gradient = view_of<T, Space, Index, Offset>(chosen.gradient->arrays);
  const char* const name = "the coordinates";
  check_contiguous(chosen.coordinates, name);
  const std::int64_t nodes = gradient.cols(), size = chosen.coordinates.size;
  if (size != 2 * nodes && size != 3 * nodes) {
    refuse(KERNELS_ARGUMENT_ERROR, "the gradient has columns for ", nodes, " nodes, so ", name,
           " need 2 or 3 times as many entries, but have ", size);
  }
  hints.gradient = gradient;
  hints.coordinates = {view_of<const real_t<T>, Space>(chosen.coordinates, name).data(), nodes,
                       size == 2 * nodes ? 2 : 3, layout::column_major};
  hints.has_gradient = true;
  return hints;
}

}  // namespace kernels::capi
