// NH (Black et al., 1999) of each block, whose 32-bit products the compiler makes SIMD of.
#include "core/parallel/hash.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "core/parallel/launch.hpp"
#include "core/simd.hpp"

namespace kernels::impl {
namespace {

constexpr std::size_t words_per_block = 256, block_bytes = words_per_block * sizeof(std::uint64_t);
constexpr std::size_t blocks_per_task = 64;

constexpr std::array<std::uint64_t, words_per_block> block_keys = [] {
  std::array<std::uint64_t, words_per_block> keys{};
  std::uint64_t seed = 0;
  for (std::uint64_t& key : keys) key = seed = scramble(seed + golden_ratio_bits);
  return keys;
}();

[[gnu::always_inline]] inline std::uint64_t hash_block(const std::byte* block) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < words_per_block; ++i) {
    std::uint64_t word = 0;
    std::memcpy(&word, block + i * sizeof word, sizeof word);
    word += block_keys[i];
    sum += (word & UINT32_MAX) * (word >> 32);
  }
  return sum;
}

KERNELS_TARGET_AVX2 std::uint64_t hash_block_avx2(const std::byte* block) {
  return hash_block(block);
}

}  // namespace

std::uint64_t hash_bytes(const host_exec& exec, const char* label,
                         std::span<const std::byte> bytes) {
  const std::size_t blocks = bytes.size() / block_bytes;
  const bool is_wide = has_avx2();
  std::atomic<std::uint64_t> total = 0;
  run_tasks(exec, label, divide_up(static_cast<std::int64_t>(blocks), blocks_per_task),
            schedule::even, [&](std::int64_t task) {
              const std::size_t first = static_cast<std::size_t>(task) * blocks_per_task;
              std::uint64_t sum = 0;
              for (std::size_t k = first; k < std::min(blocks, first + blocks_per_task); ++k) {
                const std::byte* const block = bytes.data() + k * block_bytes;
                sum += hash_term(is_wide ? hash_block_avx2(block) : hash_block(block),
                                 static_cast<std::int64_t>(k));
              }
              total += sum;
            });
  std::array<std::byte, block_bytes> rest{};
  std::ranges::copy(bytes.subspan(blocks * block_bytes), rest.begin());
  return total + hash_term(hash_block(rest.data()), -1);
}

}  // namespace kernels::impl
