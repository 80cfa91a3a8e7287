// CUB's device algorithms are slow to compile, so each has a file of its own.
#include <cub/device/device_scan.cuh>

#include "core/parallel/scan.hpp"
#include "core/runtime/activity.hpp"
#include "core/runtime/calls_cuda.hpp"

namespace kernels::impl {

template <class Count>
void exclusive_scan(const cuda_exec& exec, Count* counts, std::int64_t n) {
  const device_scope scope(exec);
  std::size_t bytes = 0;
  const auto scan = [&](void* workspace) {
    check_cuda(
        CUB_NS_QUALIFIER::DeviceScan::ExclusiveSum(workspace, bytes, counts, n, exec.stream()),
        "scan");
  };
  scan(nullptr);  // only asks for the size
  const scratch_lease scratch(exec, bytes);
  const activity reported(event_kind::kernel, "scan", state_of(exec));
  scan(scratch.data());
}

template void exclusive_scan(const cuda_exec&, std::int32_t*, std::int64_t);
template void exclusive_scan(const cuda_exec&, std::int64_t*, std::int64_t);

}  // namespace kernels::impl
