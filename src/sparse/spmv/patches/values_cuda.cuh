// A stream's steps as words, and the kernel that writes their values.
#pragma once

#include <cstdint>

#include "sparse/merge/derived_pattern.hpp"
#include "sparse/spmv/patches/format_cuda.cuh"

namespace kernels::impl::spmv {

/// What a thread loads at once.
template <class Stored, int Run>
struct patch_step {
  static constexpr int groups = groups_in_step(Run, sizeof(Stored));
  static constexpr int in_word = 16 / sizeof(Stored);
  static constexpr int words = groups * Run / in_word;
  struct alignas(16) value_word {
    Stored of[in_word];
  };
  struct alignas(2 * groups) code_word {
    unsigned pairs[groups / 2];
    __device__ unsigned operator[](int group) const {
      return group % 2 == 0 ? pairs[group / 2] : pairs[group / 2] >> 16;  // with upper bits to mask
    }
  };

  code_word codes;
  value_word values[words];

  __device__ Stored& value(int entry) { return values[entry / in_word].of[entry % in_word]; }

  __device__ static const code_word* codes_at(const patch_layout& a, unsigned patch, int step) {
    return reinterpret_cast<const code_word*>(a.codes) +
           (std::int64_t{patch} * a.steps + step) * patch_threads + threadIdx.x;
  }
  __device__ static value_word* values_at(const patch_layout& a, unsigned patch, int step) {
    return static_cast<value_word*>(a.values) +
           (std::int64_t{patch} * a.steps + step) * patch_threads * words + threadIdx.x;
  }
  __device__ void load(const patch_layout& a, unsigned patch, int step) {
    codes = load_once(codes_at(a, patch, step));
#pragma unroll
    for (int w = 0; w < words; ++w)
      values[w] = load_once(values_at(a, patch, step) + w * patch_threads);
  }
};

/// Its shared memory holds an `Offset` for each row of the patch, and one more.
template <class Stored, int Run, class T, class Offset>
__global__ void __launch_bounds__(patch_threads)
    pack_patch_values_kernel(const Offset* offsets, gathered_values<T, Offset> values,
                             patch_layout a, const std::uint16_t* skipped) {
  using step = patch_step<Stored, Run>;
  extern __shared__ std::int64_t shared_starts[];
  auto* const starts = reinterpret_cast<Offset*>(shared_starts);
  const patch_header patch = load_cached(a.headers + blockIdx.x);
  const int rows = patch.nodes * a.node_rows;
  for (int i = patch_thread(); i <= rows; i += patch_threads)
    starts[i] = i < rows ? offsets[a.row_of(patch, i)] : 0;
  int row = a.first_rows[global_thread()];
  __syncthreads();

  Offset next = starts[row] + skipped[global_thread()];
  for (int s = 0; s < a.steps; ++s) {
    step packed;
    packed.codes = load_once(step::codes_at(a, blockIdx.x, s));
#pragma unroll
    for (int group = 0; group < step::groups; ++group) {
      const unsigned code = packed.codes[group];
#pragma unroll
      for (int j = 0; j < Run; ++j)
        packed.value(group * Run + j) =
            (code & present_bit(j)) != 0 ? Stored(values[next++]) : Stored{};
      if ((code & ends_row_bit) != 0) next = starts[++row];
    }
#pragma unroll
    for (int w = 0; w < step::words; ++w)
      step::values_at(a, blockIdx.x, s)[w * patch_threads] = packed.values[w];
  }
}

}  // namespace kernels::impl::spmv
