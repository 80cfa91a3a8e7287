#include "capi/types.hpp"

#include <kernels/core/info.hpp>

namespace kernels::capi {

const char* name_of(kernels_type type) {
  constexpr const char* names[] = {"float",          "double", "complex_float",
                                   "complex_double", "int32",  "int64"};
  if (type == KERNELS_NO_TYPE) refuse(KERNELS_ARGUMENT_ERROR, "a type is not set");
  if (type < KERNELS_FLOAT || type > KERNELS_INT64)
    refuse(KERNELS_ARGUMENT_ERROR, int{type}, " is not a kernels_type");
  return names[type - KERNELS_FLOAT];
}

const char* name_of(kernels_space space) {
  constexpr const char* names[] = {host_space::name, cuda_space::name, managed_space::name};
  if (space < KERNELS_HOST_SPACE || space > KERNELS_MANAGED_SPACE)
    refuse(KERNELS_ARGUMENT_ERROR, int{space}, " is not a kernels_space");
  return names[space];
}

void refuse_scalar(kernels_type type) {
  const char* const name = name_of(type);
  if (type >= KERNELS_INT32)
    refuse(KERNELS_ARGUMENT_ERROR, "the values need a scalar type, but are ", name);
  refuse(KERNELS_NOT_BUILT_ERROR, "libkernels was built without ", name,
         ": add it to KERNELS_SCALARS");
}

void refuse_space(kernels_space space) {
  refuse(KERNELS_NOT_BUILT_ERROR, "libkernels was built without ", name_of(space), ": set ",
         KERNELS_HAS_CUDA != 0 ? "KERNELS_ETI_ALL_DEVICE_SPACES=ON, or choose it with "
                                 "KERNELS_ENABLE_CUDA_UVM"
                               : "KERNELS_ENABLE_CUDA=ON");
}

void refuse_indices(kernels_type index, kernels_type offset) {
  const std::string pair =
      std::string(name_of(index)) + " indices with " + name_of(offset) + " offsets";
  if (index < KERNELS_INT32 || offset < index) {
    refuse(KERNELS_ARGUMENT_ERROR, "there are no ", pair,
           "; both are integers, and the offsets at least as wide");
  }
  refuse(KERNELS_NOT_BUILT_ERROR, "libkernels was built without ", pair, ": add ",
         index == KERNELS_INT64    ? "64"
         : offset == KERNELS_INT64 ? "32_64"
                                   : "32",
         " to KERNELS_INDICES");
}

void check_vector(const kernels_vector& x, const char* name, kernels_type type,
                  kernels_space space) {
  if (x.type != type || x.space != space) {
    refuse(KERNELS_ARGUMENT_ERROR, name, " is ", name_of(x.type), " in ", name_of(x.space),
           ", but must be ", name_of(type), " in ", name_of(space));
  }
  constexpr std::int64_t farthest = std::int64_t{1} << 58;
  if (x.size > 1 && (x.stride > farthest / x.size || x.stride < -farthest / x.size) &&
      x.stride != 1) {
    refuse(KERNELS_ARGUMENT_ERROR, name, " reaches past any memory with the stride ", x.stride,
           ", or is a Fortran section whose entries are not a whole number of entries apart");
  }
}

void check_contiguous(const kernels_vector& x, const char* name) {
  if (x.size < 0) refuse(KERNELS_ARGUMENT_ERROR, name, " has the negative size ", x.size);
  if (x.size > 1 && x.stride != 0 && x.stride != 1)
    refuse(KERNELS_ARGUMENT_ERROR, name, " must be contiguous, but has the stride ", x.stride);
}

}  // namespace kernels::capi

using namespace kernels::capi;

kernels_status kernels_version(const char** version) {
  return guarded(__func__, [&] { given(version, "version") = kernels::version(); });
}

kernels_status kernels_check_built(kernels_type scalar, kernels_type index, kernels_type offset,
                                   kernels_space space) {
  return guarded(__func__,
                 [&] { with_sparse_types({scalar, space, index, offset}, []<class...>() {}); });
}
