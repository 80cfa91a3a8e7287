// What a heap refuses, and how it words the faults that its kernels recorded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <utility>

#include <kernels/core/detail/inline_entries.hpp>
#include <kernels/core/error.hpp>
#include <kernels/inline/detail/heap/handle.hpp>
#include <kernels/inline/detail/heap/options.hpp>

namespace kernels::detail {

inline std::string heap_name(std::string_view label) { return "heap '" + std::string(label) + "'"; }

inline std::string unsigned_decimal(unsigned long long number) {
  char digits[24];
  std::snprintf(digits, sizeof digits, "%llu", number);
  return digits;
}

inline void check_heap_size(std::string_view label, std::size_t bytes) {
  if (bytes == 0 || bytes > std::size_t{1} << 48) {
    refuse(heap_name(label), "its size is " + decimal(static_cast<long long>(bytes)) +
                                 " bytes, but must be from 1 to 2^48");
  }
}

inline void check_heap_options(std::string_view label, const heap_options& options,
                               bool uses_malloc) {
  const auto require = [&](bool holds, const std::string& cause) {
    if (!holds) refuse(heap_name(label), cause);
  };
  require(count_ones(options.alignment) == 1,
          "the alignment is " + unsigned_decimal(options.alignment) + ", not a power of two");
  require(options.distribution <= heap_distribution::lane &&
              options.out_of_memory <= heap_out_of_memory::null_and_flag &&
              options.pool <= heap_pool::cuda_limit,
          "an option holds a number that is none of its enumerators");
  const bool has_buffer = options.pool == heap_pool::buffer;
  require(!has_buffer || options.buffer != nullptr, "heap_pool::buffer needs options.buffer");
  require(has_buffer || options.buffer == nullptr,
          "options.buffer is used only with options.pool = heap_pool::buffer");
  require(!has_buffer || !uses_malloc, "platform_malloc cannot hand out the caller's buffer");
  require(options.pool != heap_pool::cuda_limit || uses_malloc,
          "heap_pool::cuda_limit needs the creation policy platform_malloc");
}

/// Throws for the gravest kind of fault, and clears that kind.
inline void report_heap_faults(std::string_view label, heap_faults& faults,
                               std::size_t heap_bytes) {
  const auto refuse_frees = [&](heap_fault& kind, const char* what) {
    if (kind.count == 0) return;
    const heap_fault found = std::exchange(kind, {});
    char address[24];
    std::snprintf(address, sizeof address, "%#llx", static_cast<unsigned long long>(found.first));
    refuse(heap_name(label), std::string(what) + ' ' + address + "; " +
                                 unsigned_decimal(found.count) + " in all, each ignored");
  };
  refuse_frees(faults.double_frees, "a double free of");
  refuse_frees(faults.foreign_pointers, "a free of the foreign pointer");
  if (faults.failed_requests.count == 0) return;
  const heap_fault found = std::exchange(faults.failed_requests, {});
  throw allocation_error(heap_name(label) + ": there was no room for a block of " +
                         unsigned_decimal(found.first) + " bytes; " +
                         unsigned_decimal(found.count) +
                         " in all got null. Free blocks, or make it larger; it now has " +
                         unsigned_decimal(heap_bytes) + " bytes");
}

}  // namespace kernels::detail
