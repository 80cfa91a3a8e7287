#include "core/runtime/memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <new>

#include "core/message.hpp"
#include "core/runtime/activity.hpp"
#include "core/runtime/exec_state.hpp"

namespace kernels::impl {
namespace {

memory_request request_for(const detail::exec_state& owner, const memory_need& need) {
  return {need.bytes, std::max(need.alignment, least_alignment), owner.stream, owner.device,
          need.label};
}

[[noreturn]] void fail_allocation(std::string_view label, std::size_t bytes, memory_kind kind) {
  fail<allocation_error>("allocate", "out of memory: ", quote(label), " needs ", bytes,
                         " bytes in ", space_name(kind));
}

}  // namespace

const char* space_name(memory_kind kind) {
  constexpr const char* names[] = {host_space::name, cuda_space::name, managed_space::name,
                                   pinned_space::name};
  return names[static_cast<std::size_t>(kind)];
}

std::int64_t physical_bytes() {
  return std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGE_SIZE);
}

void check_fits_memory(std::string_view label, std::int64_t bytes) {
  if (bytes > physical_bytes()) {
    fail_allocation(label, static_cast<std::size_t>(bytes), memory_kind::host);
  }
}

void* allocate(detail::exec_state& owner, const memory_need& need) {
  if (need.bytes == 0) return nullptr;
  const memory_request request = request_for(owner, need);
  void* data = nullptr;
  {
    activity reported(event_kind::allocate, need.label, owner, need.kind, nullptr, need.bytes);
    try {
      data = owner.allocate(need.kind, request);
    } catch (const std::bad_alloc&) {
      data = nullptr;
    }
    reported.set_data(data);
  }
  if (data == nullptr) fail_allocation(need.label, need.bytes, need.kind);
  if (reinterpret_cast<std::uintptr_t>(data) % request.alignment != 0) {
    deallocate(owner, data, need);
    fail("allocate", quote(need.label), " must be aligned to ", request.alignment,
         " bytes, but the allocator of ", space_name(need.kind), " returned memory that is not");
  }
  return data;
}

void deallocate(detail::exec_state& owner, void* data, const memory_need& need) noexcept {
  if (data == nullptr) return;
  const activity reported(event_kind::free, need.label, owner, need.kind, data, need.bytes);
  // At exit CUDA may be gone already, and a sticky fault is reported by the next call that throws.
  try {
    owner.deallocate(need.kind, data, request_for(owner, need));
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace kernels::impl
