#pragma once

#include <cstdint>
#include <numeric>

#include <kernels/config.hpp>
#include <kernels/core/exec.hpp>

namespace kernels::impl {

template <class Count>
void exclusive_scan(const host_exec& /*unused*/, Count* counts, std::int64_t n) {
  std::exclusive_scan(counts, counts + n, counts, Count{0});
}

#if KERNELS_HAS_CUDA
/// Replaces each of n counts in device memory by the sum of those before it. It is built for
/// signed integers of 32 and 64 bits, and does not wait.
template <class Count>
void exclusive_scan(const cuda_exec& exec, Count* counts, std::int64_t n);
#endif

}  // namespace kernels::impl
