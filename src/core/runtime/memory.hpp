// Every byte of an array, a plan or scratch space passes through here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <kernels/core/space.hpp>

namespace kernels::impl {

/// What the widest load of any kernel needs.
inline constexpr std::size_t least_alignment = 16;

const char* space_name(memory_kind kind);

/// Throws `allocation_error` for more than the machine has. Linux may grant that, and later kill
/// the process.
void check_fits_memory(std::string_view label, std::int64_t bytes);

/// Of the host.
std::int64_t physical_bytes();

/// Memory that an instance is asked for.
struct memory_need {
  std::string_view label;
  memory_kind kind;
  std::size_t bytes;
  std::size_t alignment = least_alignment;
};

/// From the instance's allocator, and reported to the hooks. Null only for 0 bytes.
void* allocate(detail::exec_state& owner, const memory_need& need);
void deallocate(detail::exec_state& owner, void* data, const memory_need& need) noexcept;

/// Owns such memory. The instance must outlive it.
struct memory_block {
  memory_block(detail::exec_state& instance, const memory_need& wanted)
      : owner(instance),
        label(wanted.label),
        need{label, wanted.kind, wanted.bytes, wanted.alignment},
        data(allocate(owner, need)) {}
  memory_block(const memory_block&) = delete;
  memory_block& operator=(const memory_block&) = delete;
  ~memory_block() { deallocate(owner, data, need); }

  detail::exec_state& owner;
  const std::string label;
  const memory_need need;
  void* const data;
};

}  // namespace kernels::impl
