// A set of pages that many threads change and search: a bitmap under two levels of summaries.
#pragma once

#include <cstdint>

#include <kernels/inline/detail/heap/processor.hpp>

namespace kernels::detail {

inline constexpr std::int64_t no_page = -1;

/// A summary's bit says that the word below may have a set bit. Erasing leaves the summaries alone:
/// a search that meets an empty word mends them.
class bit_tree {
 public:
  static constexpr std::int64_t most_members = std::int64_t{64} * 64 * 64;

  KERNELS_HOST_DEVICE static std::int64_t words_for(std::int64_t size) {
    return level_start(size, levels);
  }
  KERNELS_HOST_DEVICE bit_tree(heap_word* words, std::int64_t size) : words_(words), size_(size) {}

  /// What word `index` holds when every page is in the set.
  KERNELS_HOST_DEVICE heap_word word_when_full(std::int64_t index) const {
    int level = 0;
    while (index >= level_start(size_, level + 1)) ++level;
    return low_bits(bits_in(size_, level) - 64 * (index - level_start(size_, level)));
  }

  /// The 64 bits that include `page`'s.
  KERNELS_HOST_DEVICE heap_word bits_around(std::int64_t page) const {
    return word(0, page >> 6).load(relaxed);
  }

  /// These two change `bits` in the word that includes `page`. The second returns those it removed.
  KERNELS_HOST_DEVICE void insert(std::int64_t page, heap_word bits) const {
    set_upwards(0, page >> 6, bits);
  }
  KERNELS_HOST_DEVICE heap_word erase(std::int64_t page, heap_word bits) const {
    return word(0, page >> 6).fetch_and(~bits, acq_rel) & bits;
  }

  /// A member at random, or `no_page`.
  KERNELS_HOST_DEVICE std::int64_t any(scatter& random) const {
    std::int64_t index = 0;
    for (int level = levels - 1; level >= 0;) {
      const heap_word bits = word(level, index).load(relaxed);
      if (bits != 0) {
        index = 64 * index + random.one_of(bits);
        --level;
      } else if (level == levels - 1) {
        return no_page;
      } else {
        mend_above(level++, index);
        index >>= 6;
      }
    }
    return index;
  }

  /// The first member from `page` on, or `no_page`.
  KERNELS_HOST_DEVICE std::int64_t next(std::int64_t page) const {
    std::int64_t place = page;
    for (int level = 0; level < levels && place < bits_in(size_, level);) {
      const heap_word bits = word(level, place >> 6).load(relaxed);
      const heap_word ahead = bits & ~low_bits(place & 63);
      if (ahead == 0) {
        if (bits == 0 && level < levels - 1) mend_above(level, place >> 6);
        place = (place >> 6) + 1;
        ++level;
        continue;
      }
      place = (place & ~std::int64_t{63}) + lowest_one(ahead);
      if (level-- == 0) return place;
      place *= 64;
    }
    return no_page;
  }

 private:
  static constexpr int levels = 3;

  KERNELS_HOST_DEVICE static std::int64_t bits_in(std::int64_t size, int level) {
    return ((size - 1) >> (6 * level)) + 1;
  }
  KERNELS_HOST_DEVICE static std::int64_t level_start(std::int64_t size, int level) {
    return (level > 0 ? bits_in(size, 1) : 0) + (level > 1 ? bits_in(size, 2) : 0) +
           (level > 2 ? 1 : 0);
  }
  KERNELS_HOST_DEVICE atomic_ref<heap_word> word(int level, std::int64_t index) const {
    return atomic_ref<heap_word>(words_[level_start(size_, level) + index]);
  }

  /// Whoever makes a word non-zero tells the summary above it.
  KERNELS_HOST_DEVICE void set_upwards(int level, std::int64_t index, heap_word bits) const {
    for (; level < levels && word(level, index).fetch_or(bits, acq_rel) == 0; ++level) {
      bits = bit_at(index);
      index >>= 6;
    }
  }

  /// The word was seen empty. It is read again after its summary is cleared, since an insertion may
  /// have come between.
  KERNELS_HOST_DEVICE void mend_above(int level, std::int64_t index) const {
    const atomic_ref<heap_word> summary = word(level + 1, index >> 6);
    if ((summary.load(relaxed) & bit_at(index)) == 0) return;
    summary.fetch_and(~bit_at(index), acq_rel);
    if (word(level, index).load(relaxed) != 0) set_upwards(level + 1, index >> 6, bit_at(index));
  }

  heap_word* words_;
  std::int64_t size_;
};

}  // namespace kernels::detail
