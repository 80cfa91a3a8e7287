// The default creation policy: slots of a size class for small blocks, runs of pages for large
// ones.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kernels/core/detail/inline_entries.hpp>
#include <kernels/core/error.hpp>
#include <kernels/inline/detail/heap/options.hpp>
#include <kernels/inline/detail/heap/page_layout.hpp>
#include <kernels/inline/detail/heap/processor.hpp>
#include <kernels/inline/detail/heap/size_class.hpp>
#include <kernels/inline/parallel.hpp>

namespace kernels {
namespace detail {

/// What a request turns into. Both are unset for one that can never be served.
struct block_shape {
  int size_class = -1;
  std::int64_t run_pages = 0;

  KERNELS_HOST_DEVICE block_shape(const page_layout& pool, std::size_t bytes) {
    if (bytes == 0 || bytes > pool.bytes()) return;
    bytes = (bytes + pool.grain() - 1) & ~(pool.grain() - 1);
    if (bytes <= pool.page_bytes() / 2) {
      size_class = class_of(bytes);
    } else {
      run_pages = static_cast<std::int64_t>((bytes - 1) >> pool.page_shift()) + 1;
    }
  }
};

struct clear_bookkeeping {
  page_layout pool;
  KERNELS_HOST_DEVICE void operator()(std::int64_t word) const {
    pool.words()[word] = pool.initial_word(word);
  }
};

struct bytes_used_in_page {
  page_layout pool;
  KERNELS_HOST_DEVICE std::size_t operator()(std::int64_t page) const {
    const page_state state{pool.state(page).load(relaxed)};
    if (state.starts_run()) return static_cast<std::size_t>(state.run_pages()) * pool.page_bytes();
    if (state.size_class() < 0) return 0;
    return static_cast<std::size_t>(state.count()) * bytes_of_class(state.size_class());
  }
};

/// A hole's runs are counted at its first page.
struct blocks_fitting_in_page {
  page_layout pool;
  block_shape shape;
  KERNELS_HOST_DEVICE std::int64_t operator()(std::int64_t page) const {
    const free_pages unused = pool.unused();
    if (shape.run_pages > 0) {
      if (page > 0 && unused.contains(page - 1)) return 0;
      return unused.length_from(page) / shape.run_pages;
    }
    if (shape.size_class < 0) return 0;
    const int capacity = size_class(pool, shape.size_class).capacity();
    if (unused.contains(page)) return capacity;
    const page_state state{pool.state(page).load(relaxed)};
    return state.size_class() == shape.size_class ? capacity - state.count() : 0;
  }
};

}  // namespace detail

class scattered_pages {
 public:
  scattered_pages() = default;
  scattered_pages(void* pool, std::size_t bytes, const heap_options& options)
      : pool_(pool, bytes, options.alignment) {
    if (pool_.pages() == 0) {
      throw argument_error("a pool of " + detail::decimal(static_cast<long long>(bytes)) +
                           " bytes has no room for a page beside its bookkeeping: give it "
                           "16 KiB, and three times the alignment");
    }
  }

  template <class Exec>
  void reset(const Exec& exec) const {
    parallel_for(exec, "heap reset", pool_.word_count(), detail::clear_bookkeeping{pool_});
  }

  template <class Exec>
  std::size_t bytes_in_use(const Exec& exec) const {
    return parallel_reduce(exec, "heap bytes_in_use", pool_.pages(),
                           detail::bytes_used_in_page{pool_});
  }

  template <class Exec>
  std::int64_t blocks_available(const Exec& exec, std::size_t bytes) const {
    return parallel_reduce(exec, "heap blocks_available", pool_.pages(),
                           detail::blocks_fitting_in_page{pool_, {pool_, bytes}});
  }

  KERNELS_HOST_DEVICE void* allocate(std::size_t bytes, lane_group lanes) const {
    const detail::block_shape shape(pool_, bytes);
    void* const block = allocate_slot(shape.size_class, lanes);
    return shape.run_pages > 0 ? allocate_run(shape.run_pages) : block;
  }

  KERNELS_HOST_DEVICE heap_free_status free(void* block, lane_group lanes) const {
    const std::size_t offset =
        reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(pool_.page(0));
    const bool is_inside = offset < pool_.bytes();
    const auto page = static_cast<std::int64_t>(offset >> pool_.page_shift());
    const detail::page_state state{is_inside ? pool_.state(page).load(detail::relaxed) : 0};
    const std::size_t in_page = offset & (pool_.page_bytes() - 1);

    heap_free_status status = heap_free_status::foreign_pointer;
    if (state.size_class() >= 0) {
      status = clear_slot(state.size_class(), page, static_cast<std::uint32_t>(in_page));
    } else if (state.starts_run()) {
      if (in_page == 0) status = free_run(page, state);
    } else if (is_inside && in_page % pool_.grain() == 0 && pool_.unused().contains(page)) {
      status = heap_free_status::double_free;
    }
    count_as_free(status == heap_free_status::freed ? state.size_class() : -1, page, lanes);
    return status;
  }

 private:
  /// Lanes with a negative `index` only take part.
  KERNELS_HOST_DEVICE void* allocate_slot(int index, lane_group lanes) const {
    bool is_pending = index >= 0;
    const detail::size_class slots(pool_, is_pending ? index : 0);
    const lane_group peers = lanes.split(index);
    std::int64_t spare = 0;
    if (is_pending && peers.rank() == 0) {
      spare = slots.spare().fetch_sub(peers.size(), detail::relaxed);
    }
    spare = static_cast<std::int64_t>(peers.broadcast(static_cast<std::uint64_t>(spare)));

    // A team shares a page. It is small enough for most pages that have any room.
    lane_group team = peers.split(peers.rank() / (slots.capacity() / 8 + 1));
    spare -= peers.rank() - team.rank() + team.size();
    detail::scatter random;
    std::int64_t page = detail::no_page;
    int slot = 0;
    while (lanes.any_caller(is_pending)) {
      detail::reservation found;
      if (is_pending && team.rank() == 0) found = slots.reserve(team.size(), spare, random);
      found.bits = team.broadcast(found.bits);
      if (team.rank() < found.slots()) {
        page = found.page();
        slot = found.first_slot() + team.rank();
      }
      is_pending = found.slots() > 0 && team.rank() >= found.slots();
      team = team.split(is_pending ? 1 : 0);
      spare = 0;
    }
    return page == detail::no_page ? nullptr : slots.claim(page, slot);
  }

  KERNELS_HOST_DEVICE void* allocate_run(std::int64_t pages) const {
    detail::scatter random;
    const std::int64_t first = pool_.unused().take(pages, random);
    if (first == detail::no_page) return nullptr;
    pool_.state(first).fetch_add(detail::page_state::of_run(pages), detail::relaxed);
    return pool_.page(first);
  }

  KERNELS_HOST_DEVICE heap_free_status free_run(std::int64_t first, detail::page_state seen) const {
    const detail::page_state before{pool_.state(first).fetch_and(~seen.use(), detail::relaxed)};
    if (before.use() != seen.use()) return heap_free_status::double_free;
    pool_.unused().give(first, seen.run_pages());
    return heap_free_status::freed;
  }

  KERNELS_HOST_DEVICE heap_free_status clear_slot(int index, std::int64_t page,
                                                  std::uint32_t offset) const {
    const detail::size_class slots(pool_, index);
    const auto slot = static_cast<int>(offset / slots.bytes());
    if (offset % slots.bytes() != 0 || slot >= slots.capacity())
      return heap_free_status::foreign_pointer;
    const detail::heap_word bit = detail::bit_at(slot);
    const detail::heap_word used = pool_.slots_around(page, slot).fetch_and(~bit, detail::release);
    return (used & bit) != 0 ? heap_free_status::freed : heap_free_status::double_free;
  }

  /// Lanes with a negative `index` only take part.
  KERNELS_HOST_DEVICE void count_as_free(int index, std::int64_t page, lane_group lanes) const {
    const lane_group peers = lanes.split(index);
    if (index >= 0 && peers.rank() == 0) {
      pool_.spare_slots(index).fetch_add(peers.size(), detail::relaxed);
    }
    const lane_group team = peers.split(static_cast<int>(page));
    team.broadcast(0);  // so that the first lane's release covers the others' writes
    if (index >= 0 && team.rank() == 0) detail::size_class::unreserve(pool_, page, team.size());
  }

  detail::page_layout pool_;
};

}  // namespace kernels
