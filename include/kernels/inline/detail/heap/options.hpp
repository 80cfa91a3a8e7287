#pragma once

#include <cstddef>

namespace kernels {

enum class heap_distribution : unsigned {
  warp,  ///< the lanes of a warp that call at once are served together
  lane,  ///< each lane for itself
};

enum class heap_out_of_memory : unsigned {
  null,           ///< `allocate` returns null
  null_and_flag,  ///< and the host's next `check` throws
};

enum class heap_pool : unsigned {
  array,       ///< from the instance's allocator
  buffer,      ///< the caller's `heap_options::buffer`
  cuda_limit,  ///< for `platform_malloc`: raises the limit of CUDA's own heap, for the whole
               ///< process
};

struct heap_options {
  heap_distribution distribution = heap_distribution::warp;
  heap_out_of_memory out_of_memory = heap_out_of_memory::null;
  heap_pool pool = heap_pool::array;
  void* buffer = nullptr;      ///< in the heap's space, and as large as the heap
  std::size_t alignment = 16;  ///< of every block; a power of two
  bool checking = true;        ///< `check` reports double frees and foreign pointers
};

/// What a creation policy's `free` found.
enum class heap_free_status : unsigned { freed, double_free, foreign_pointer };

}  // namespace kernels
