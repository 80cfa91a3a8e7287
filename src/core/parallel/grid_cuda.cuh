// Launches whose blocks all run at once, and so may wait for each other.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cuda/atomic>
#include <type_traits>

#include "core/parallel/team_cuda.cuh"

namespace kernels::impl {

/// A barrier for the blocks of `launch_together`, at which each tells all the others a count. It
/// takes one write and one read, since every block polls the word of every other.
class grid_exchange {
 public:
  using word = unsigned long long;
  /// A thread polls for each block.
  static constexpr int most_blocks = cuda_tuning::block_threads;
  /// A block is at most one exchange ahead of another, so two sets of words take turns.
  static constexpr int words = 2 * most_blocks;

  /// `board` has `words` zeros in global memory.
  __device__ explicit grid_exchange(word* board) : board_(board) {}

  /// What the block has written so far is seen by those who return from `wait`.
  __device__ void arrive(std::int64_t count, bool flag = false) {
    turn_ = (turn_ + 1) % turns;
    __syncthreads();
    if (rank() != 0) return;
    // On Hopper, an exchange is seen sooner than a store.
    word_of(blockIdx.x)
        .exchange((static_cast<word>(count) * 2 + (flag ? 1 : 0)) * turns + turn_,
                  ::cuda::std::memory_order_release);
  }

  /// Returns whether any block has set its flag.
  __device__ bool wait() const {
    word told = 0;
    if (rank() < gridDim.x) {
      do {
        told = word_of(rank()).load(::cuda::std::memory_order_acquire);
      } while (told % turns != turn_);
      counts()[rank()] = static_cast<std::int64_t>(told / turns / 2);
    }
    return __syncthreads_or(static_cast<int>(told / turns % 2)) != 0;
  }

  /// After `wait`: the sums of the lower blocks' counts and of all, which `Count` must hold.
  template <class Count>
  __device__ counts_before<Count> sums() const {
    Count before = 0, total = 0;
    for (unsigned block = lane_id(); block < gridDim.x; block += warp_size) {
      const auto count = static_cast<Count>(counts()[block]);
      before += block < blockIdx.x ? count : 0;
      total += count;
    }
    return {warp_sum(before), warp_sum(total)};
  }

 private:
  static constexpr unsigned turns = 4;

  /// From the block's end, whose threads are the likeliest to have no loads of their own to await.
  __device__ static unsigned rank() { return cuda_tuning::block_threads - 1 - threadIdx.x; }
  __device__ ::cuda::atomic_ref<word, ::cuda::thread_scope_device> word_of(unsigned block) const {
    return ::cuda::atomic_ref<word, ::cuda::thread_scope_device>(
        board_[turn_ % 2 * most_blocks + block]);
  }
  __device__ static std::int64_t* counts() {
    __shared__ std::int64_t told[most_blocks];
    return told;
  }

  word* board_;
  unsigned turn_ = 0;
};

/// A cooperative launch of up to `blocks` blocks, and at most one for each of the instance's
/// multiprocessors. The kernel must work with any number of them. A loop's graph cannot record it.
template <class... Parameters>
void launch_together(const cuda_exec& exec, const char* label, void (*kernel)(Parameters...),
                     int blocks, std::type_identity_t<Parameters>... arguments) {
  const cuda_state& state = state_of(exec);
  const device_scope scope(state);
  const activity reported(event_kind::kernel, label, state);
  void* addresses[] = {static_cast<void*>(&arguments)...};
  for (blocks = std::min({blocks, exec.concurrency(), grid_exchange::most_blocks});; blocks /= 2) {
    const cudaError_t status =
        cudaLaunchCooperativeKernel(kernel, static_cast<unsigned>(blocks),
                                    cuda_tuning::block_threads, addresses, 0, state.stream);
    // MPS may grant a process fewer multiprocessors than the instance knows of.
    if (status != cudaErrorCooperativeLaunchTooLarge || blocks == 1)
      return check_cuda(status, label);
    cudaGetLastError();
  }
}

}  // namespace kernels::impl
