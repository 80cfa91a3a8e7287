#include <kernels/core/managed.hpp>

#include "core/checks.hpp"
#include "core/runtime/activity.hpp"
#include "core/runtime/calls_cuda.hpp"

namespace kernels {
namespace {

cudaMemLocation to_cuda(const cuda_exec& exec, location where) {
  if (where == location::host) return {cudaMemLocationTypeHost, 0};
  return {cudaMemLocationTypeDevice, exec.device()};
}

/// Elsewhere, as under WSL, CUDA refuses these hints.
bool pages_migrate(const cuda_exec& exec, const char* operation) {
  int supported = 0;
  impl::check_cuda(
      cudaDeviceGetAttribute(&supported, cudaDevAttrConcurrentManagedAccess, exec.device()),
      operation);
  return supported != 0;
}

}  // namespace

void detail::prefetch_managed(const cuda_exec& exec, const untyped_view& x, location target) {
  impl::check_view("prefetch", "x", x, impl::access::read, 1);
  const std::span<const std::byte> span = impl::bytes_spanned(x);
  const impl::device_scope scope(exec);
  if (span.empty() || !pages_migrate(exec, "prefetch")) return;
  const impl::activity reported(event_kind::copy, "prefetch", impl::state_of(exec), x.kind,
                                span.data(), span.size());
  impl::check_cuda(
      cudaMemPrefetchAsync(span.data(), span.size(), to_cuda(exec, target), 0, exec.stream()),
      "prefetch");
}

void detail::advise_managed(const cuda_exec& exec, const untyped_view& x, advice hint) {
  impl::check_view("advise", "x", x, impl::access::read, 1);
  const std::span<const std::byte> span = impl::bytes_spanned(x);
  const impl::device_scope scope(exec);
  if (span.empty() || !pages_migrate(exec, "advise")) return;
  const auto tell = [&](cudaMemoryAdvise what, location where) {
    impl::check_cuda(cudaMemAdvise(span.data(), span.size(), what, to_cuda(exec, where)), "advise");
  };
  switch (hint) {
    case advice::none:
      tell(cudaMemAdviseUnsetReadMostly, location::device);
      tell(cudaMemAdviseUnsetPreferredLocation, location::device);
      tell(cudaMemAdviseUnsetAccessedBy, location::device);
      return tell(cudaMemAdviseUnsetAccessedBy, location::host);
    case advice::read_mostly:
      return tell(cudaMemAdviseSetReadMostly, location::device);
    case advice::prefer_device:
      return tell(cudaMemAdviseSetPreferredLocation, location::device);
    case advice::prefer_host:
      return tell(cudaMemAdviseSetPreferredLocation, location::host);
    case advice::accessed_by_device:
      return tell(cudaMemAdviseSetAccessedBy, location::device);
    case advice::accessed_by_host:
      return tell(cudaMemAdviseSetAccessedBy, location::host);
  }
  impl::fail("advise", static_cast<int>(hint), " is not an advice");
}

}  // namespace kernels
