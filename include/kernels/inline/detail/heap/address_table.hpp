// A hash set of the blocks that `platform_malloc` has handed out, which malloc itself cannot list.
#pragma once

#include <cstdint>

#include <kernels/inline/detail/heap/options.hpp>
#include <kernels/inline/detail/heap/processor.hpp>

namespace kernels::detail {

/// At most half full. An entry is 0, an address, or an address plus 1 that has been freed.
class address_table {
 public:
  address_table() = default;
  address_table(heap_word* entries, std::int64_t size) : entries_(entries), size_(size) {}

  KERNELS_HOST_DEVICE std::int64_t size() const { return size_; }

  KERNELS_HOST_DEVICE bool insert(heap_word address) const {
    for (int probe = 0; probe < most_probes; ++probe) {
      const atomic_ref<heap_word> place = entry(address, probe);
      heap_word seen = place.load(relaxed);
      if (!is_live(seen) && place.compare_exchange_strong(seen, address)) return true;
    }
    return false;
  }

  KERNELS_HOST_DEVICE heap_free_status erase(heap_word address) const {
    heap_free_status status = heap_free_status::foreign_pointer;
    for (int probe = 0; probe < most_probes && is_live(address); ++probe) {
      const atomic_ref<heap_word> place = entry(address, probe);
      heap_word seen = place.load(relaxed);
      if (seen == 0) break;
      if (seen == address && place.compare_exchange_strong(seen, address + 1)) {
        return heap_free_status::freed;
      }
      if (seen == address + 1) status = heap_free_status::double_free;
    }
    return status;
  }

  /// Empties an entry while nothing else runs. Returns the address that it held, or 0.
  KERNELS_HOST_DEVICE heap_word clear(std::int64_t index) const {
    const heap_word held = entries_[index];
    entries_[index] = 0;
    return is_live(held) ? held : 0;
  }

 private:
  static constexpr int most_probes = 256;

  KERNELS_HOST_DEVICE static bool is_live(heap_word entry) { return entry != 0 && entry % 2 == 0; }

  KERNELS_HOST_DEVICE atomic_ref<heap_word> entry(heap_word address, int probe) const {
    scatter hash(address);
    hash.below(1);  // one round leaves addresses at equal distances in a pattern
    const std::int64_t index = hash.below(size_) + probe;
    return atomic_ref<heap_word>(entries_[index < size_ ? index : index % size_]);
  }

  heap_word* entries_ = nullptr;
  std::int64_t size_ = 0;
};

}  // namespace kernels::detail
