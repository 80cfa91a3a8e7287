#pragma once

#include <memory>
#include <vector>

#include "core/runtime/driver_cuda.hpp"

namespace kernels::impl {

/// Some of a device's multiprocessors. Work is confined to them by its stream alone. The context is
/// never made current, since only one thread at a time could have it.
struct green_context {
  using pointer = std::shared_ptr<const green_context>;

  /// The one that the caller's stream belongs to, not owned; or null.
  static pointer of(CUstream stream);

  /// Disjoint shares of `parent`, or of the device if that is null. Empty if there is only one
  /// weight, if there are more weights than groups, or if the driver cannot.
  static std::vector<pointer> divide(int device, const green_context* parent,
                                     const std::vector<double>& weights);

  CUstream create_stream() const;

  std::shared_ptr<CUgreenCtx_st> handle;
  int multiprocessors = 0;
  /// The smallest shares that it is made of; unknown for the caller's. Dealing them out again
  /// loses no multiprocessor, as a second split could.
  std::vector<CUdevResource> groups;
};

}  // namespace kernels::impl
