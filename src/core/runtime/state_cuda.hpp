#pragma once

#include <cuda_runtime_api.h>

#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include <kernels/core/detail/buffer.hpp>

#include "core/forks.hpp"
#include "core/runtime/exec_state.hpp"
#include "core/runtime/launch_record_cuda.hpp"
#include "core/runtime/memory.hpp"

namespace kernels::impl {

struct fault_record;
struct green_context;

struct cuda_settings : exec_settings {
  std::shared_ptr<const green_context> partition;  ///< null for the whole device
  bool pooled = KERNELS_HAS_CUDA_MALLOC_ASYNC != 0;
};

struct destroy_event {
  void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
};
using event = std::unique_ptr<CUevent_st, destroy_event>;

/// Host memory of temporaries, kept until the copies from it are done.
class held_buffers {
 public:
  /// Takes `memory` over, unless it throws.
  void keep(const cuda_exec& exec, detail::buffer& memory);
  void release_finished();
  void release_all(bool in_forked_child);

 private:
  struct entry {
    event done;
    detail::buffer memory;
  };
  std::mutex mutex_;
  std::list<entry> entries_;
};

struct cuda_state final : detail::exec_state {
  explicit cuda_state(const cuda_settings& settings)
      : exec_state(settings), partition(settings.partition), pooled(settings.pooled) {}
  ~cuda_state() override;

  cuda_settings settings() const { return {*this, partition, pooled}; }

  void* allocate(memory_kind kind, const memory_request& request) override;
  void deallocate(memory_kind kind, void* data, const memory_request& request) override;
  /// Otherwise a free waits for the whole device.
  bool frees_in_stream_order(memory_kind kind) const {
    return allocator_for(kind) != nullptr || (pooled && kind == memory_kind::device);
  }

  bool only_records() const { return record != nullptr && !record->runs_kernels; }

  std::shared_ptr<const green_context> partition;
  bool pooled;
  const int made_at_fork_depth = fork_depth();
  bool owns_stream = false;
  std::optional<cuda_exec> stream_owner;  ///< the instance that an allocator was added to

  // Stream order keeps the users of the scratch space apart; the mutex keeps their launches apart.
  // Outgrown blocks stay behind the newest, since freeing one could wait for the whole device.
  std::recursive_mutex scratch_mutex;
  std::list<memory_block> device_scratch, pinned_scratch;
  std::size_t device_scratch_used = 0, pinned_scratch_used = 0;

  held_buffers held;
  std::atomic<fault_record*> faults = nullptr;  ///< the stream's, once it is known
  launch_record* record = nullptr;  ///< only on the instance that a solver keeps for its loop
};

inline cuda_state& state_of(const cuda_exec& exec) {
  return static_cast<cuda_state&>(detail::exec_access::state(exec));
}

}  // namespace kernels::impl
