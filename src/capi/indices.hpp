// Index arrays that count from 0 or from 1.
#pragma once

#include <kernels/sparse/convert.hpp>

#include "capi/handles.hpp"

namespace kernels::capi {

/// Makes `indices` count from 0, and returns the owner of the copy if that takes one.
template <class Index, class Space>
shared_object rebase(const typename Space::exec& exec, kernels_vector& indices, const char* name,
                     int base) {
  if (base != 0 && base != 1) refuse(KERNELS_ARGUMENT_ERROR, "base must be 0 or 1, but is ", base);
  check_contiguous(indices, name);
  const auto view = view_of<const Index, Space>(indices, name);
  indices.stride = 1;
  if (base == 0) return {};
  auto copy = to_zero_based(exec, view);
  indices = described(copy.view());
  return shared(std::move(copy));
}

/// Adds to an error in the indices what the base has to do with it.
template <class Body>
void noting_base(int base, const Body& body) try {
  body();
} catch (const argument_error& cause) {
  refuse(KERNELS_ARGUMENT_ERROR, cause.what(),
         base == 0 ? " (if yours count from 1, pass base 1)"
                   : " (base is 1, but these positions and indices count from 0)");
}

}  // namespace kernels::capi
