// The C option structs as the C++ ones. Null gives the defaults.
#pragma once

#include <kernels/solve/make_solver.hpp>
#include <kernels/sparse/spgemm.hpp>
#include <kernels/sparse/triangular.hpp>

#include "capi/settings.hpp"

namespace kernels::capi {

/// Catches a struct that was never initialised, or one of another type.
template <class COptions>
void check_size(std::size_t size) {
  if (size != sizeof(COptions)) {
    refuse(KERNELS_ARGUMENT_ERROR, "the options' size is ", size, ", where ", sizeof(COptions),
           " was expected; begin with their ..._init(&options, sizeof options)");
  }
}

spmv_options converted(const kernels_spmv_options* options);
triangular_options converted(const kernels_triangular_options* options);
spgemm_options converted(const kernels_spgemm_options* options);

/// A null name is "auto".
kernels_settings_handle converted(const char* solver, const char* preconditioner,
                                  const kernels_solver_options* options);

}  // namespace kernels::capi
