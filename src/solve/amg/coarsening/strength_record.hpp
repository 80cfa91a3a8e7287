// Two bits for each entry, which say whether it was clearly strong or clearly weak when its level
// was coarsened. An update tells by them whether the coarsening still suits the values.
#pragma once

#include <cstdint>

#include "solve/amg/coarsening/strength.hpp"

namespace kernels::impl::amg {

inline constexpr int recorded_entries = 16;  // in a word

/// The even bits mark strong entries, and the odd ones weak entries.
KERNELS_HOST_DEVICE inline std::uint32_t record_word(const strength* strengths,
                                                     std::int64_t entries, std::int64_t word,
                                                     int least_weak) {
  const auto count =
      static_cast<int>(smaller<std::int64_t>(recorded_entries, entries - word * recorded_entries));
  std::uint32_t bits = 0;
  for (int i = 0; i < count; ++i) {
    const int own = strengths[word * recorded_entries + i];
    const bool is_strong = own > amg_tuning::clearly_strong * full_strength;
    const bool is_weak = own >= least_weak && own < amg_tuning::clearly_weak * full_strength;
    bits |= (static_cast<std::uint32_t>(is_strong) | static_cast<std::uint32_t>(is_weak) << 1)
            << 2 * i;
  }
  return bits;
}

template <class Exec>
work_array<std::uint32_t, Exec> record_of(const Exec& exec,
                                          const work_array<strength, Exec>& given) {
  const strength* const strengths = given.data();
  const std::int64_t entries = given.size();
  return tabulated<std::uint32_t>(exec, amg_name, divide_up(entries, recorded_entries),
                                  [=] KERNELS_ON_BACKEND(std::int64_t word) {
                                    return record_word(strengths, entries, word, 0);
                                  });
}

/// The connections that were strong and have become weak, or the reverse. Those of a row that has
/// become dominated do no harm. Waits.
template <class Exec>
std::int64_t count_reversals(const Exec& exec, const work_array<std::uint32_t, Exec>& record,
                             const work_array<strength, Exec>& given) {
  const std::uint32_t* const words = record.data();
  const strength* const strengths = given.data();
  const std::int64_t entries = given.size();
  return reduce(
      exec, amg_name, record.size(),
      terms_of<std::int64_t>([=] KERNELS_ON_BACKEND(std::int64_t word) {
        const std::uint32_t before = words[word], now = record_word(strengths, entries, word, 1);
        std::int64_t count = 0;
        for (std::uint32_t reversed = ((before & now >> 1) | (before >> 1 & now)) & 0x55555555U;
             reversed != 0; reversed &= reversed - 1)
          ++count;
        return count;
      }));
}

}  // namespace kernels::impl::amg
