// Kernel launches that are written down instead of run, so that a graph can be built from them
// without stream capture.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <type_traits>
#include <vector>

namespace kernels::impl {

struct use_guard;

struct recorded_launch {
  const void* kernel;
  std::array<unsigned, 2> blocks;
  unsigned threads, shared_bytes;
  std::vector<std::vector<std::byte>> arguments{};

  bool operator==(const recorded_launch&) const = default;

  template <class Parameter>
  void add_argument(Parameter value) {
#if __has_builtin(__builtin_clear_padding)
    // Stray bytes would make equal launches differ, and a graph be updated for nothing.
    if constexpr (std::is_trivially_copyable_v<Parameter>) __builtin_clear_padding(&value);
#endif
    add_bytes(static_cast<const void*>(&value), sizeof(Parameter));
  }
  void add_bytes(const void* bytes, std::size_t count);
};

/// What an instance notes about the work that it is given.
struct launch_record {
  bool runs_kernels = true;  ///< or else lists them
  std::vector<recorded_launch> launches{};
  std::vector<use_guard*> guards{};  ///< of the workspaces that the work uses
  int open_turns = 0;
  /// Whoever has asked for the stream may have enqueued more than `launches`.
  bool has_lent_stream = false;

  recorded_launch& add(const void* kernel, dim3 blocks, int threads, std::size_t shared_bytes);
};

}  // namespace kernels::impl
