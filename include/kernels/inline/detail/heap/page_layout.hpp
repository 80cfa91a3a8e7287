// How a pool is cut into pages and bookkeeping, and what a page's state says.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <kernels/inline/detail/heap/bit_tree.hpp>
#include <kernels/inline/detail/heap/free_pages.hpp>
#include <kernels/inline/detail/heap/processor.hpp>

namespace kernels::detail {

// Blocks of up to half a page have a size class: 16 to 128 bytes in steps of 16, then four sizes to
// each doubling. A multiple of a power of two rounds up to a multiple of the same.

KERNELS_HOST_DEVICE inline int class_of(std::size_t bytes) {
  const int step = highest_one((bytes - 1) | 64) - 2;
  return 4 * (step - 4) + static_cast<int>((bytes - 1) >> step);
}

KERNELS_HOST_DEVICE inline std::uint32_t bytes_of_class(int index) {
  const auto i = static_cast<std::uint32_t>(index);
  // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): no page has a class of 2 GiB
  return i < 4 ? 16 * (i + 1) : (5 + i % 4) << (3 + i / 4);
}

/// A page's use in the high half, and its reserved slots in the low one. A thread with an outdated
/// hint may add to the count of any page, and takes that back. So a use is added and subtracted,
/// never stored.
struct page_state {
  heap_word bits;

  KERNELS_HOST_DEVICE static heap_word of_class(int index) {
    return static_cast<heap_word>(index + 1) << 32;
  }
  /// Only a run's first page is marked.
  KERNELS_HOST_DEVICE static heap_word of_run(std::int64_t pages) {
    return bit_at(63) | static_cast<heap_word>(pages) << 32;
  }

  KERNELS_HOST_DEVICE heap_word use() const { return bits & ~low_bits(32); }
  KERNELS_HOST_DEVICE int count() const { return static_cast<int>(bits & low_bits(32)); }
  /// Negative if it has none.
  KERNELS_HOST_DEVICE int size_class() const {
    return starts_run() ? -1 : static_cast<int>(bits >> 32) - 1;
  }
  KERNELS_HOST_DEVICE bool starts_run() const { return (bits & bit_at(63)) != 0; }
  KERNELS_HOST_DEVICE std::int64_t run_pages() const {
    return static_cast<std::int64_t>((bits & ~bit_at(63)) >> 32);
  }
};

/// The pages come first. Then the free pages' words, each class's, each page's state, and each
/// page's bitmap of slots.
class page_layout {
 public:
  page_layout() = default;

  /// `pages()` is 0 if the pool is too small.
  page_layout(void* pool, std::size_t bytes, std::size_t alignment)
      : grain_shift_(highest_one(std::max<std::size_t>(alignment, 16))) {
    const std::size_t start_alignment = std::max<std::size_t>(grain(), 256);
    const std::size_t padding = -reinterpret_cast<std::uintptr_t>(pool) & (start_alignment - 1);
    if (bytes <= padding) return;
    bytes -= padding;
    // Pages of 64 KiB; smaller ones so that each class can have a few, and larger ones past 16 GiB.
    const int for_many = highest_one(bytes) - 8;
    const int for_the_tree = highest_one((bytes - 1) / bit_tree::most_members | 1) + 1;
    page_shift_ = std::max({std::clamp(for_many, 12, 16), for_the_tree, grain_shift_});

    // The bookkeeping is sized for a few more pages than it leaves room for.
    const auto most_pages = static_cast<std::int64_t>(bytes >> page_shift_);
    if (most_pages == 0) return;
    const int classes = grain_shift_ < page_shift_ ? class_of(page_bytes() / 2) + 1 : 0;
    class_start_ = whole_lines(free_pages::words_for(most_pages));
    class_words_ = whole_lines(heap_line_words + bit_tree::words_for(most_pages));
    state_start_ = class_start_ + classes * class_words_;
    bitmap_start_ = state_start_ + whole_lines(most_pages);
    const auto most_words = static_cast<std::size_t>(bitmap_start_ + most_pages * bitmap_words());
    if (most_words * sizeof(heap_word) >= bytes) return;
    pages_ = static_cast<std::int32_t>((bytes - most_words * sizeof(heap_word)) >> page_shift_);
    data_ = static_cast<std::byte*>(pool) + padding;
  }

  KERNELS_HOST_DEVICE std::int64_t pages() const { return pages_; }
  KERNELS_HOST_DEVICE int page_shift() const { return page_shift_; }
  KERNELS_HOST_DEVICE std::size_t page_bytes() const { return std::size_t{1} << page_shift_; }
  KERNELS_HOST_DEVICE std::size_t bytes() const { return page_bytes() * std::size_t(pages_); }
  /// Every block's size is a multiple of this.
  KERNELS_HOST_DEVICE std::size_t grain() const { return std::size_t{1} << grain_shift_; }
  KERNELS_HOST_DEVICE std::byte* page(std::int64_t index) const {
    return data_ + (index << page_shift_);
  }

  KERNELS_HOST_DEVICE heap_word* words() const {
    return reinterpret_cast<heap_word*>(page(pages_));
  }
  KERNELS_HOST_DEVICE std::int64_t word_count() const {
    return bitmap_start_ + pages_ * bitmap_words();
  }
  KERNELS_HOST_DEVICE heap_word initial_word(std::int64_t index) const {
    return index < free_pages::words_for(pages_) ? unused().initial_word(index) : 0;
  }

  KERNELS_HOST_DEVICE free_pages unused() const { return {words(), pages_}; }
  /// The free slots in a class's pages, less those that threads are looking for.
  KERNELS_HOST_DEVICE atomic_ref<std::int64_t> spare_slots(int size_class) const {
    return atomic_ref<std::int64_t>(reinterpret_cast<std::int64_t&>(*words_of(size_class)));
  }
  /// Every page of the class that has a free slot, and perhaps others.
  KERNELS_HOST_DEVICE bit_tree pages_with_room(int size_class) const {
    return {words_of(size_class) + heap_line_words, pages_};
  }
  KERNELS_HOST_DEVICE atomic_ref<heap_word> state(std::int64_t page) const {
    return atomic_ref<heap_word>(words()[state_start_ + page]);
  }
  /// The 64 bits that include `slot`'s. A set bit is a block in use.
  KERNELS_HOST_DEVICE atomic_ref<heap_word> slots_around(std::int64_t page, int slot) const {
    return atomic_ref<heap_word>(words()[bitmap_start_ + page * bitmap_words() + slot / 64]);
  }

 private:
  static std::int64_t whole_lines(std::int64_t words) {
    return (words + heap_line_words - 1) / heap_line_words * heap_line_words;
  }
  KERNELS_HOST_DEVICE std::int64_t bitmap_words() const {
    return ((std::int64_t{1} << (page_shift_ - grain_shift_)) + 63) >> 6;
  }
  KERNELS_HOST_DEVICE heap_word* words_of(int size_class) const {
    return words() + class_start_ + size_class * class_words_;
  }

  std::byte* data_ = nullptr;
  std::int32_t pages_ = 0;
  int page_shift_ = 0;
  int grain_shift_ = 0;
  std::int64_t class_start_ = 0, class_words_ = 0, state_start_ = 0, bitmap_start_ = 0;
};

}  // namespace kernels::detail
