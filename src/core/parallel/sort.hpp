#pragma once

#include <cstddef>
#include <cstdint>

#include <kernels/config.hpp>
#include <kernels/core/array.hpp>
#include <kernels/core/exec.hpp>

namespace kernels::impl {

#if KERNELS_HAS_CUDA
/// A stable sort of n pairs in device memory by their keys, which are below `key_limit`. It is
/// built for the widths of KERNELS_INDICES. It grows `workspace` as needed, and may then wait.
template <class Key, class Value>
void sort_pairs(const cuda_exec& exec, std::int64_t n, std::int64_t key_limit, const Key* keys,
                const Value* values, Key* sorted_keys, Value* sorted_values,
                vector<std::byte, cuda_space>& workspace);
#endif

}  // namespace kernels::impl
