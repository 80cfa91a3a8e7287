// The creation policy that calls malloc: the C library's on the host, CUDA's on a GPU.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include <kernels/inline/detail/heap/address_table.hpp>
#include <kernels/inline/detail/heap/options.hpp>
#include <kernels/inline/detail/heap/processor.hpp>
#include <kernels/inline/parallel.hpp>

namespace kernels {
namespace detail {

/// One call of malloc gives a chunk. It starts with the count of its blocks, and each block has
/// this before it.
struct alignas(16) malloc_header {
  heap_word* chunk;
  std::size_t charge;

  KERNELS_HOST_DEVICE static malloc_header& of(void* block) {
    return static_cast<malloc_header*>(block)[-1];
  }
  KERNELS_HOST_DEVICE static void leave(heap_word* chunk) {
    if (atomic_ref<heap_word>(*chunk).fetch_sub(1, acq_rel) == 1) ::free(chunk);
  }
};

struct free_listed_block {
  address_table blocks;
  std::size_t* charged;
  KERNELS_HOST_DEVICE void operator()(std::int64_t index) const {
    if (index == 0) *charged = 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the table marks entries in their lowest bit
    void* const block = reinterpret_cast<void*>(blocks.clear(index));
    if (block != nullptr) malloc_header::leave(malloc_header::of(block).chunk);
  }
};

struct read_charged {
  const std::size_t* charged;
  KERNELS_HOST_DEVICE std::size_t operator()(std::int64_t /*unused*/) const { return *charged; }
};

}  // namespace detail

template <class Space, class Creation>
class heap;

/// The heap's size is a budget. Its pool holds no block, only the list of them, and starts as
/// zeros.
class platform_malloc {
 public:
  platform_malloc() = default;
  platform_malloc(void* bookkeeping, std::size_t budget, const heap_options& options)
      : charged_(static_cast<std::size_t*>(bookkeeping)),
        blocks_(static_cast<detail::heap_word*>(bookkeeping) + 1, table_size(budget)),
        budget_(budget),
        alignment_(std::max<std::size_t>(options.alignment, 16)) {}

  template <class Exec>
  void reset(const Exec& exec) const {
    parallel_for(exec, "heap reset", blocks_.size(), detail::free_listed_block{blocks_, charged_});
  }

  template <class Exec>
  std::size_t bytes_in_use(const Exec& exec) const {
    return parallel_reduce(exec, "heap bytes_in_use", 1, detail::read_charged{charged_});
  }

  template <class Exec>
  std::int64_t blocks_available(const Exec& exec, std::size_t bytes) const {
    const std::size_t charge = charge_for(bytes);
    return charge == 0 ? 0 : static_cast<std::int64_t>((budget_ - bytes_in_use(exec)) / charge);
  }

  KERNELS_HOST_DEVICE void* allocate(std::size_t bytes, lane_group lanes) const {
    const std::size_t charge = take_from_budget(charge_for(bytes));
    std::size_t offset = 0;
    detail::heap_word* chunk = shared_chunk(charge <= largest_shared ? charge : 0, lanes, offset);
    if (charge == 0) return nullptr;
    if (chunk == nullptr)
      chunk = new_chunk(bytes + overhead + alignment_ - 16, 1);  // no slack to hide overruns
    if (chunk != nullptr) {
      std::byte* block = reinterpret_cast<std::byte*>(chunk) + offset + overhead;
      block += -reinterpret_cast<std::uintptr_t>(block) & (alignment_ - 1);
      detail::malloc_header::of(block) = {chunk, charge};
      if (blocks_.insert(reinterpret_cast<std::uintptr_t>(block))) return block;
      detail::malloc_header::leave(chunk);
    }
    charged().fetch_sub(charge, detail::relaxed);
    return nullptr;
  }

  KERNELS_HOST_DEVICE heap_free_status free(void* block, lane_group /*lanes*/) const {
    const heap_free_status status = blocks_.erase(reinterpret_cast<std::uintptr_t>(block));
    if (status != heap_free_status::freed) return status;
    const detail::malloc_header header = detail::malloc_header::of(block);
    detail::malloc_header::leave(header.chunk);
    charged().fetch_sub(header.charge, detail::relaxed);
    return status;
  }

 private:
  template <class, class>
  friend class heap;

  static constexpr std::size_t overhead = 16 + sizeof(detail::malloc_header);
  /// It bounds the number of blocks, and so the table.
  static constexpr std::size_t least_charge = 128;
  static constexpr std::size_t largest_shared = 1024;

  static std::size_t bookkeeping_bytes(std::size_t budget) {
    return (static_cast<std::size_t>(table_size(budget)) + 1) * sizeof(detail::heap_word);
  }

  static std::int64_t table_size(std::size_t budget) {
    return static_cast<std::int64_t>(std::min<std::size_t>(budget / least_charge * 2 + 1, ~0U));
  }

  KERNELS_HOST_DEVICE atomic_ref<std::size_t> charged() const {
    return atomic_ref<std::size_t>(*charged_);
  }

  /// What a block takes of its chunk and of the budget; 0 if it can never be served.
  KERNELS_HOST_DEVICE std::size_t charge_for(std::size_t bytes) const {
    if (bytes == 0 || bytes > budget_ || alignment_ > budget_) return 0;
    const std::size_t room = (bytes + 15) / 16 * 16 + overhead + alignment_ - 16;
    return room < least_charge ? least_charge : room;
  }

  KERNELS_HOST_DEVICE std::size_t take_from_budget(std::size_t charge) const {
    if (charge == 0 || charged().load(detail::relaxed) + charge > budget_) return 0;
    if (charged().fetch_add(charge, detail::relaxed) + charge <= budget_) return charge;
    charged().fetch_sub(charge, detail::relaxed);
    return 0;
  }

  KERNELS_HOST_DEVICE static detail::heap_word* new_chunk(std::size_t bytes, unsigned blocks) {
    auto* const chunk = static_cast<detail::heap_word*>(::malloc(bytes));
    if (chunk != nullptr) *chunk = blocks;
    return chunk;
  }

  /// One chunk for the lanes whose `bytes` are not 0, and this lane's offset in it; or null.
  KERNELS_HOST_DEVICE static detail::heap_word* shared_chunk(std::size_t bytes, lane_group lanes,
                                                             std::size_t& offset) {
    std::size_t total = 0;
    std::size_t before = 0;
    unsigned blocks = 0;
    for (int rank = 0; rank < lanes.size(); ++rank) {
      if (rank == lanes.rank()) before = total;
      const std::size_t theirs = lanes.broadcast(bytes, rank);
      total += theirs;
      blocks += theirs != 0 ? 1 : 0;
    }
    if (blocks < 2) return nullptr;
    const std::uintptr_t address = lanes.broadcast(
        lanes.rank() == 0 ? reinterpret_cast<std::uintptr_t>(new_chunk(total, blocks)) : 0);
    if (bytes == 0 || address == 0) return nullptr;
    offset = before;
    return reinterpret_cast<detail::heap_word*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  std::size_t* charged_ = nullptr;
  detail::address_table blocks_;
  std::size_t budget_ = 0;
  std::size_t alignment_ = 16;
};

}  // namespace kernels
