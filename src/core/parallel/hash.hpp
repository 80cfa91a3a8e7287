// Hashes of arrays that are sums over their parts, so that any reduction can take them.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include <kernels/core/exec.hpp>

#include "core/scalar.hpp"

namespace kernels::impl {

/// SplitMix64's output function and increment. The generated matrices depend on both.
KERNELS_HOST_DEVICE constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}
inline constexpr std::uint64_t golden_ratio_bits = 0x9e3779b97f4a7c15U;

/// The term of an integer or a scalar at a position.
template <class T>
KERNELS_HOST_DEVICE std::uint64_t hash_term(T element, std::int64_t position) {
  if constexpr (complex_number<T>) {
    return hash_term(element.real(), 2 * position) + hash_term(element.imag(), 2 * position + 1);
  } else {
    std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t> bits = 0;
    memcpy(&bits, &element, sizeof(T));
    return scramble(bits + static_cast<std::uint64_t>(position + 1) * golden_ratio_bits);
  }
}

/// From −1 to 1.
template <class T>
KERNELS_HOST_DEVICE T random_entry(std::int64_t position, std::int64_t seed) {
  return static_cast<part_t<T>>(static_cast<std::int64_t>(hash_term(position, seed))) *
         part_t<T>{0x1p-63F};
}

/// On the host, where `hash_term` would take ten times as long as reading the memory. It misses a
/// change once in 2³² times.
std::uint64_t hash_bytes(const host_exec& exec, const char* label,
                         std::span<const std::byte> bytes);

}  // namespace kernels::impl
