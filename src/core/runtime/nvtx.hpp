// Ranges in the NVTX domain "libkernels". NVTX comes with CUDA, so a host-only build has none.
#pragma once

#include <string_view>

#include <kernels/config.hpp>

namespace kernels::impl {

#if KERNELS_HAS_CUDA
bool nvtx_is_attached() noexcept;
void push_nvtx_range(const char* kind, std::string_view label) noexcept;
void pop_nvtx_range() noexcept;
#else
inline bool nvtx_is_attached() noexcept { return false; }
inline void push_nvtx_range(const char* /*kind*/, std::string_view /*label*/) noexcept {}
inline void pop_nvtx_range() noexcept {}
#endif

}  // namespace kernels::impl
