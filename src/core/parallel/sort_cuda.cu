#include <bit>
#include <cub/device/device_radix_sort.cuh>
#include <type_traits>

#include <kernels/core/array.hpp>

#include "core/parallel/sort.hpp"
#include "core/runtime/activity.hpp"
#include "core/runtime/calls_cuda.hpp"

namespace kernels::impl {

template <class Key, class Value>
void sort_pairs(const cuda_exec& exec, std::int64_t n, std::int64_t key_limit, const Key* keys,
                const Value* values, Key* sorted_keys, Value* sorted_values,
                vector<std::byte, cuda_space>& workspace) {
  using bits = std::make_unsigned_t<Key>;
  const device_scope scope(exec);
  std::size_t bytes = 0;
  const auto sort = [&](void* memory) {
    check_cuda(
        CUB_NS_QUALIFIER::DeviceRadixSort::SortPairs(
            memory, bytes, reinterpret_cast<const bits*>(keys),
            reinterpret_cast<bits*>(sorted_keys), values, sorted_values, static_cast<Value>(n), 0,
            static_cast<int>(std::bit_width(static_cast<bits>(key_limit))), exec.stream()),
        "sort");
  };
  sort(nullptr);  // only asks for the size
  if (bytes > static_cast<std::size_t>(workspace.size()))
    workspace = {exec, without_initializing, "sort", bytes};
  const activity reported(event_kind::kernel, "sort", state_of(exec));
  sort(workspace.data());
}

#define KERNELS_SORT(Key, Value)                                                                 \
  template void sort_pairs<Key, Value>(const cuda_exec&, std::int64_t, std::int64_t, const Key*, \
                                       const Value*, std::add_pointer_t<Key>,                    \
                                       std::add_pointer_t<Value>, vector<std::byte, cuda_space>&)
#if KERNELS_HAS_INDEX_32
KERNELS_SORT(std::int32_t, std::int32_t);
#endif
#if KERNELS_HAS_INDEX_32_64
KERNELS_SORT(std::int32_t, std::int64_t);
#endif
#if KERNELS_HAS_INDEX_64
KERNELS_SORT(std::int64_t, std::int64_t);
#endif

}  // namespace kernels::impl
