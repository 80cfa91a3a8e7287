// The pages that nothing uses, handed out in runs. It prefers low pages, so that long runs survive.
#pragma once

#include <cstdint>

#include <kernels/inline/detail/heap/bit_tree.hpp>
#include <kernels/inline/detail/heap/processor.hpp>

namespace kernels::detail {

/// Busy counters lie this many words apart, on cache lines of their own.
inline constexpr std::int64_t heap_line_words = 16;

class free_pages {
 public:
  KERNELS_HOST_DEVICE static std::int64_t words_for(std::int64_t pages) {
    return tree_start + bit_tree::words_for(pages);
  }
  KERNELS_HOST_DEVICE free_pages(heap_word* words, std::int64_t pages)
      : words_(words), pages_(pages) {}

  KERNELS_HOST_DEVICE heap_word initial_word(std::int64_t index) const {
    return index < tree_start ? 0 : tree().word_when_full(index - tree_start);
  }

  /// The pages taken, and how often any were given back. Two equal tallies show that nothing
  /// happened in between.
  KERNELS_HOST_DEVICE std::int64_t tally() const { return taken().load(acquire); }
  /// Never too low, so that zero proves the pool used up.
  KERNELS_HOST_DEVICE std::int64_t count(std::int64_t tally) const {
    return pages_ - (tally & (one_return - 1));
  }

  KERNELS_HOST_DEVICE bool contains(std::int64_t page) const {
    return (tree().bits_around(page) & bit_at(page)) != 0;
  }

  /// How many free pages follow each other from `page` on.
  KERNELS_HOST_DEVICE std::int64_t length_from(std::int64_t page) const {
    std::int64_t end = page;
    for (; end < pages_; end = (end | 63) + 1) {
      const heap_word used = ~tree().bits_around(end) & ~low_bits(end & 63);
      if (used != 0) return (end & ~std::int64_t{63}) + lowest_one(used) - page;
    }
    return pages_ - page;
  }

  /// The first of `length` pages, or `no_page`.
  KERNELS_HOST_DEVICE std::int64_t take(std::int64_t length, scatter& random) const {
    std::int64_t seen = tally();
    if (count(seen) < length) return no_page;
    // If the pages in use were packed, this would be the first free one, and it differs for threads
    // that ask at once. A run, or a thread with no rival, tries the first fit, which splits no
    // hole.
    const std::int64_t ticket = wanted().fetch_add(length, relaxed);
    std::int64_t start = length == 1 && ticket > pages_ - count(seen) ? ticket : 0;
    for (int collisions = 0, misses = 0; count(seen) >= length; ++collisions, seen = tally()) {
      std::int64_t first = find(start, length);
      if (first == no_page && start > 0) first = find(0, length);
      if (first == no_page && length > 1) {
        first = find_run(0, length, /*trusts_summaries=*/false);
        // A hole may have opened behind the search.
        if (first == no_page && (tally() == seen || ++misses == most_misses)) break;
      }
      if (first != no_page && collisions > 1) first = hop(first, length, collisions, random);
      if (first != no_page && claim(first, length)) {
        taken().fetch_add(length, acq_rel);
        return first;
      }
      const std::int64_t places = (ticket < pages_ ? ticket : pages_) / length + 1;
      start = length > 1 && collisions == 0 ? ticket : length * random.below(places);
      if (first == no_page) let_others_run();  // a page is on its way in or out
    }
    wanted().fetch_sub(length, relaxed);
    return no_page;
  }

  KERNELS_HOST_DEVICE void give(std::int64_t first, std::int64_t length) const {
    taken().fetch_add(one_return - length, acq_rel);
    insert(first, first + length);
    wanted().fetch_sub(length, relaxed);
  }

 private:
  static constexpr std::int64_t tree_start = 2 * heap_line_words;
  static constexpr std::int64_t one_return = std::int64_t{1} << 24;
  static constexpr int most_misses = 16;

  KERNELS_HOST_DEVICE atomic_ref<std::int64_t> counter(std::int64_t line) const {
    return atomic_ref<std::int64_t>(
        reinterpret_cast<std::int64_t&>(words_[line * heap_line_words]));
  }
  KERNELS_HOST_DEVICE atomic_ref<std::int64_t> taken() const { return counter(0); }
  /// Those taken, and those being looked for.
  KERNELS_HOST_DEVICE atomic_ref<std::int64_t> wanted() const { return counter(1); }
  KERNELS_HOST_DEVICE bit_tree tree() const { return {words_ + tree_start, pages_}; }

  /// The bits at which `length` set bits begin.
  KERNELS_HOST_DEVICE static heap_word starts_of_runs(heap_word bits, std::int64_t length) {
    if (length > 64) return 0;
    for (std::int64_t known = 1; known < length;) {
      const std::int64_t step = known < length - known ? known : length - known;
      bits &= bits >> step;
      known += step;
    }
    return bits;
  }

  /// The first run that begins at `start` or later.
  KERNELS_HOST_DEVICE std::int64_t find(std::int64_t start, std::int64_t length) const {
    const std::int64_t page = tree().next(start);
    return length == 1 ? page : find_run(page, length, true);
  }

  /// The summaries skip used words, but hide free ones for a moment while they are mended.
  KERNELS_HOST_DEVICE std::int64_t find_run(std::int64_t page, std::int64_t length,
                                            bool trusts_summaries) const {
    std::int64_t free_before = 0;  // the run that earlier words end with
    while (page != no_page && page < pages_) {
      const std::int64_t word_start = page & ~std::int64_t{63};
      const heap_word bits = tree().bits_around(page) & ~low_bits(page & 63);
      const bool all_free = ~bits == 0;
      if (free_before + (all_free ? 64 : lowest_one(~bits)) >= length) {
        return word_start - free_before;
      }
      const heap_word starts = starts_of_runs(bits, length);
      if (starts != 0) return word_start + lowest_one(starts);
      free_before = all_free ? free_before + 64 : 63 - highest_one(~bits);
      page = free_before > 0 || !trusts_summaries ? word_start + 64 : tree().next(word_start + 64);
    }
    return no_page;
  }

  /// Searches from many starts end at the edge of the same hole, so rivals spread out from there.
  KERNELS_HOST_DEVICE std::int64_t hop(std::int64_t first, std::int64_t length, int collisions,
                                       scatter& random) const {
    const std::int64_t places = std::int64_t{1} << (collisions < 8 ? collisions : 8);
    const std::int64_t further = find(first + length * random.below(places), length);
    return further == no_page ? first : further;
  }

  /// Those of the pages [page, end) that are in `page`'s word.
  KERNELS_HOST_DEVICE static heap_word bits_for(std::int64_t page, std::int64_t end) {
    return low_bits(end - page) << (page & 63);
  }

  KERNELS_HOST_DEVICE void insert(std::int64_t page, std::int64_t end) const {
    for (; page < end; page = (page | 63) + 1) tree().insert(page, bits_for(page, end));
  }

  /// All the pages or none.
  KERNELS_HOST_DEVICE bool claim(std::int64_t first, std::int64_t length) const {
    for (std::int64_t page = first; page < first + length; page = (page | 63) + 1) {
      const heap_word bits = bits_for(page, first + length);
      const heap_word won = tree().erase(page, bits);
      if (won == bits) continue;
      if (won != 0) tree().insert(page, won);
      insert(first, page);
      return false;
    }
    return true;
  }

  heap_word* words_;
  std::int64_t pages_;
};

}  // namespace kernels::detail
