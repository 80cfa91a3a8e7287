// The C option structs as the C++ ones. Null gives the defaults.
#pragma once

#include <kernels/solve/make_solver.hpp>
#include <kernels/sparse/spgemm.hpp>
#include <kernels/sparse/triangular.hpp>

#include "capi/types.hpp"

namespace kernels::capi {

spmv_options converted(const kernels_spmv_options* options);
triangular_options converted(const kernels_triangular_options* options);
spgemm_options converted(const kernels_spgemm_options* options);

struct named_choice {
  solver_choice choice;
  kernels_vector near_null_space;

  named_choice(const char* solver, const char* preconditioner,
               const kernels_solver_options* options);

  template <class T, class Space>
  matrix_view<const T, Space> vectors(std::int64_t rows) const {
    if (near_null_space.size == 0) return {};
    const char* const name = "amg_near_null_space";
    check_contiguous(near_null_space, name);
    if (rows == 0 || near_null_space.size % rows != 0) {
      refuse(KERNELS_ARGUMENT_ERROR, "A has ", rows, " rows, so ", name,
             " needs a multiple of that, but it has ", near_null_space.size, " entries");
    }
    return {view_of<const T, Space>(near_null_space, name).data(), rows,
            near_null_space.size / rows, layout::column_major};
  }
};

}  // namespace kernels::capi
