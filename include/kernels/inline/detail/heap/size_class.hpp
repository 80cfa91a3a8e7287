// Small blocks: the slots of the pages that one size class holds.
//
// A request subtracts from the class's spare slots, reserves a slot in a page's count, and sets a
// bit in that page's bitmap. Pages are opened only as far as the spare slots fall short, however
// many threads ask at once, and a page goes back to the pool with its last block.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kernels/inline/detail/heap/page_layout.hpp>
#include <kernels/inline/detail/heap/processor.hpp>

namespace kernels::detail {

/// Slots that are counted in a page, but whose bits are still to be found. It fits one shuffle.
struct reservation {
  heap_word bits = 0;

  KERNELS_HOST_DEVICE static reservation of(std::int64_t page, int first_slot, int slots) {
    return {static_cast<heap_word>(page) << 40 | static_cast<heap_word>(first_slot) << 8 |
            static_cast<heap_word>(slots)};
  }
  KERNELS_HOST_DEVICE std::int64_t page() const { return static_cast<std::int64_t>(bits >> 40); }
  /// Where to look first. It is free, if nothing in the page has been freed.
  KERNELS_HOST_DEVICE int first_slot() const { return static_cast<int>(bits >> 8 & low_bits(32)); }
  KERNELS_HOST_DEVICE int slots() const { return static_cast<int>(bits & low_bits(8)); }
};

class size_class {
 public:
  KERNELS_HOST_DEVICE size_class(const page_layout& pool, int index)
      : pool_(pool),
        index_(index),
        capacity_(static_cast<int>(static_cast<std::uint32_t>(pool.page_bytes()) / bytes())) {}

  KERNELS_HOST_DEVICE std::uint32_t bytes() const { return bytes_of_class(index_); }
  /// The slots of one page.
  KERNELS_HOST_DEVICE int capacity() const { return capacity_; }
  KERNELS_HOST_DEVICE atomic_ref<std::int64_t> spare() const { return pool_.spare_slots(index_); }

  /// Reserves some of `wanted` slots, which have been subtracted from `spare()`, leaving `left`.
  /// If it reserves none, memory has run out, and it has added them back.
  KERNELS_HOST_DEVICE reservation reserve(int wanted, std::int64_t left, scatter& random) const {
    for (;; left = spare().load(relaxed)) {
      const std::int64_t tally = left < 0 ? pool_.unused().tally() : 0;
      if (left < 0 && pool_.unused().count(tally) == 0) {
        // Of threads that give up together, the last ones find the slots that remain.
        const bool is_full = spare().fetch_add(wanted, acq_rel) + wanted <= 0;
        if (is_full && pool_.unused().tally() == tally) return {};
        spare().fetch_sub(wanted, relaxed);
      } else if (left < 0 && random.below(-left < capacity_ ? -left : capacity_) < wanted) {
        // The draw elects about one thread for each page that is missing.
        const reservation opened = open_page(wanted, random);
        if (opened.slots() > 0) return opened;
      }
      const std::int64_t page = pool_.pages_with_room(index_).any(random);
      if (page == no_page) {
        let_others_run();
        continue;
      }
      const reservation found = reserve_in(page, wanted);
      if (found.slots() > 0) return found;
    }
  }

  /// Turns one reserved slot into a block, trying `slot` first.
  KERNELS_HOST_DEVICE void* claim(std::int64_t page, int slot) const {
    heap_word used = pool_.slots_around(page, slot).fetch_or(bit_at(slot), acquire);
    scatter random(this_thread_id() + static_cast<heap_word>(slot));
    const int words = (capacity_ + 63) / 64;
    for (int start = 64 * static_cast<int>(random.below(words)); (used & bit_at(slot)) != 0;) {
      const heap_word unused =
          ~pool_.slots_around(page, start).load(relaxed) & low_bits(capacity_ - start);
      if (unused == 0) {
        start = start + 64 < capacity_ ? start + 64 : 0;
        continue;
      }
      slot = start + random.one_of(unused);
      used = pool_.slots_around(page, slot).fetch_or(bit_at(slot), acquire);
    }
    return pool_.page(page) + std::size_t{bytes()} * static_cast<std::size_t>(slot);
  }

  /// Takes slots off a page's count, whichever use the page has by now.
  KERNELS_HOST_DEVICE static void unreserve(const page_layout& pool, std::int64_t page, int slots) {
    const page_state before{pool.state(page).fetch_sub(static_cast<heap_word>(slots), acq_rel)};
    if (before.size_class() < 0) return;
    const size_class owner(pool, before.size_class());
    const int count = before.count() - slots;
    if (count == 0 && owner.close_page(page)) return;
    if (before.count() >= owner.capacity_ && count < owner.capacity_) owner.advertise(page);
  }

 private:
  KERNELS_HOST_DEVICE bool has_room(page_state state) const {
    return state.size_class() == index_ && state.count() < capacity_;
  }

  KERNELS_HOST_DEVICE void advertise(std::int64_t page) const {
    pool_.pages_with_room(index_).insert(page, bit_at(page));
  }

  /// The state is read again afterwards, since a free may have come between.
  KERNELS_HOST_DEVICE void stop_advertising(std::int64_t page) const {
    if (pool_.pages_with_room(index_).erase(page, bit_at(page)) == 0) return;
    if (has_room({pool_.state(page).load(relaxed)})) advertise(page);
  }

  KERNELS_HOST_DEVICE reservation reserve_in(std::int64_t page, int wanted) const {
    // Looking first keeps a crowd from holding the count above the capacity for ever.
    if (!has_room({pool_.state(page).load(relaxed)})) {
      stop_advertising(page);
      return {};
    }
    const page_state before{pool_.state(page).fetch_add(static_cast<heap_word>(wanted), acquire)};
    const int room = has_room(before) ? capacity_ - before.count() : 0;
    const int slots = wanted < room ? wanted : room;
    if (slots < wanted) unreserve(pool_, page, wanted - slots);
    if (slots == room && slots > 0) stop_advertising(page);
    return reservation::of(page, before.count(), slots);
  }

  /// The new slots are spare from the start, so that no other thread opens a page for the same
  /// need.
  KERNELS_HOST_DEVICE reservation open_page(int wanted, scatter& random) const {
    const bool is_needed = spare().fetch_add(capacity_, relaxed) < 0;
    const std::int64_t page = is_needed ? pool_.unused().take(1, random) : no_page;
    if (page == no_page) {
      spare().fetch_sub(capacity_, relaxed);
      return {};
    }
    pool_.state(page).fetch_add(page_state::of_class(index_) + static_cast<heap_word>(wanted),
                                release);
    advertise(page);
    return reservation::of(page, 0, wanted);
  }

  /// If it fails, another thread has added to the count, and will be the one to empty the page.
  KERNELS_HOST_DEVICE bool close_page(std::int64_t page) const {
    heap_word empty = page_state::of_class(index_);
    if (!pool_.state(page).compare_exchange_strong(empty, 0)) return false;
    pool_.unused().give(page, 1);
    spare().fetch_sub(capacity_, release);
    return true;
  }

  const page_layout& pool_;
  int index_;
  int capacity_;
};

}  // namespace kernels::detail
