// Copies on a cuda_exec. Only one into pageable memory waits.
#include <algorithm>
#include <memory>

#include "core/parallel/copy.hpp"

namespace kernels {
namespace impl {
namespace {

constexpr std::int64_t most_staged_bytes = std::int64_t{4} << 20;

bool is_pageable(const untyped_view& x) { return x.kind == memory_kind::host; }
bool is_on_host(const untyped_view& x) { return is_pageable(x) || x.kind == memory_kind::pinned; }

/// Both may lie on the host, where CUDA's copy blocks; a copy of pinned memory must not.
bool is_pinned_with_managed(const untyped_view& a, const untyped_view& b) {
  return (a.kind == memory_kind::pinned && b.kind == memory_kind::managed) ||
         (a.kind == memory_kind::managed && b.kind == memory_kind::pinned);
}

/// For views that do not overlap.
void route(const cuda_exec& exec, const untyped_view& from, const untyped_view& to);

struct host_copy {
  untyped_view from, to;

  /// May run on a thread of CUDA's, where neither CUDA nor the caller's callbacks may be called.
  void run() const {
    if (is_block_copy(from, to)) {
      std::memcpy(to.data, from.data, static_cast<std::size_t>(bytes_in(to)));
    } else {
      const copy_element element(from, to);
      for (std::int64_t i = 0; i < element.count; ++i) element(i);
    }
  }
};

void copy_within_host(const cuda_exec& exec, const untyped_view& from, const untyped_view& to) {
  refuse_capture(state_of(exec), "copy",
                 "a copy within host memory, or a strided one of host_space; copy between "
                 "pinned_space and the device");
  if (is_pageable(to)) {
    // Pageable memory is never written after the call: CUDA may read such a
    // source at once, not in stream order, and freeing it waits for nothing.
    exec.fence("copy");
    return host_copy{from, to}.run();
  }
  auto job = std::make_unique<host_copy>(host_copy{from, to});
  const auto run = [](void* adopted) {
    std::unique_ptr<host_copy>(static_cast<host_copy*>(adopted))->run();
  };
  check_cuda(cudaLaunchHostFunc(exec.stream(), run, job.get()), "copy");
  job.release();  // NOLINT(bugprone-unused-return-value): `run` owns it now
}

untyped_view part_of(untyped_view x, int dimension, std::int64_t first, std::int64_t count) {
  x.data = static_cast<std::byte*>(x.data) +
           first * x.strides[dimension] * static_cast<std::int64_t>(x.element_bytes);
  x.extents[dimension] = count;
  return x;
}

/// Kernels cannot reach pageable memory, so it passes through the instance's pinned scratch space,
/// one piece after the other.
void copy_staged(const cuda_exec& exec, const untyped_view& from, const untyped_view& to) {
  const auto longest = static_cast<int>(std::ranges::max_element(to.extents) - to.extents);
  const std::int64_t extent = to.extents[longest];
  if (bytes_in(to) > most_staged_bytes && extent > 1) {
    const std::int64_t half = extent / 2;
    copy_staged(exec, part_of(from, longest, 0, half), part_of(to, longest, 0, half));
    copy_staged(exec, part_of(from, longest, half, extent - half),
                part_of(to, longest, half, extent - half));
    return;
  }
  const scratch_lease scratch(exec, 0);
  const untyped_view staged =
      dense_like(is_pageable(from) ? to : from,
                 scratch.pinned(static_cast<std::size_t>(bytes_in(to))), memory_kind::pinned);
  route(exec, from, staged);
  route(exec, staged, to);
}

/// A kernel faults on another GPU's memory without peer access, which is not ours to enable.
void check_reachable(const cuda_exec& exec, const untyped_view& x) {
  if (x.kind != memory_kind::device) return;
  cudaPointerAttributes found{};
  check_cuda(cudaPointerGetAttributes(&found, x.data), "copy");
  if (found.type == cudaMemoryTypeDevice && found.device != exec.device()) {
    fail("copy", "the data is on GPU ", found.device, ", but the instance on GPU ", exec.device(),
         "; between two GPUs, both sides must be without gaps and in the same layout");
  }
}

void route(const cuda_exec& exec, const untyped_view& from, const untyped_view& to) {
  if (is_on_host(from) && is_on_host(to)) {
    copy_within_host(exec, from, to);
  } else if (is_block_copy(from, to) && !is_pinned_with_managed(from, to)) {
    check_cuda(cudaMemcpyAsync(to.data, from.data, static_cast<std::size_t>(bytes_in(to)),
                               cudaMemcpyDefault, exec.stream()),
               "copy");
  } else if (is_pageable(from) || is_pageable(to)) {
    copy_staged(exec, from, to);
  } else {
    check_reachable(exec, from);
    check_reachable(exec, to);
    copy_each_element(exec, from, to);
  }
}

}  // namespace
}  // namespace impl

void detail::copy_elements(const cuda_exec& exec, std::string_view label, const untyped_view& from,
                           const untyped_view& to) {
  const impl::device_scope scope(exec);
  impl::checked_copy<cuda_space>(exec, label, from, to, impl::route);
}

}  // namespace kernels
