#include <kernels/inline/heap.hpp>

#include "heap/workload.hpp"
#include "support/arena.hpp"

namespace test {

using kernels::heap_distribution;
using kernels::heap_options;
using kernels::heap_pool;
using heap = kernels::heap<space>;
using malloc_heap = kernels::heap<space, kernels::platform_malloc>;
using heaps = std::tuple<heap, malloc_heap>;

static_assert(std::is_trivially_copyable_v<heap::handle_type>);
static_assert(std::is_trivially_copyable_v<malloc_heap::handle_type>);

/// Frees `block`, then allocates `bytes`.
template <class Handle>
struct one_call {
  Handle heap;
  void* block;
  std::size_t bytes;
  void** result;
  KERNELS_HOST_DEVICE void operator()(std::int64_t /*unused*/) const {
    heap.free(block);
    *result = heap.allocate(bytes);
  }
};

template <class Heap>
std::byte* call(const Heap& from, void* block, std::size_t bytes, std::int64_t threads = 1) {
  vector<void*> result(exec(), "result", 1);
  kernels::parallel_for(
      exec(), "call", threads,
      one_call<typename Heap::handle_type>{from.handle(), block, bytes, result.data()});
  return static_cast<std::byte*>(download(result)[0]);
}
template <class Heap>
std::byte* allocate(const Heap& from, std::size_t bytes) {
  return call(from, nullptr, bytes);
}
template <class Heap>
void give_back(const Heap& to, void* block) {
  call(to, block, 0);
}

TEMPLATE_LIST_TEST_CASE("blocks stay whole under random allocation and freeing", "[heap]", heaps) {
  for (const auto distribution : {heap_distribution::warp, heap_distribution::lane}) {
    // The last two ask for several times what the heap has.
    for (const size_range sizes :
         {size_range{1, 64}, size_range{1, 1024}, size_range{1, 16 * kib}, size_range{kib, mib}}) {
      CAPTURE(distribution, sizes.most);
      TestType pool(exec(), "pool", 4 * mib, checked(distribution));
      check_churn(exec(), pool, 8000, sizes);
    }
  }
}

TEST_CASE("a heap works on a small part, with more threads than it holds at once", "[heap]") {
  const space::exec part = partition_space(exec(), 1, 1000).front();
  heap pool(part, "pool", 8 * mib, checked());
  check_churn(part, pool, on_host ? 20'000 : 100'000, {1, 4 * kib});
}

TEST_CASE("a full heap has handed out what it promised, and is as new once emptied", "[heap]") {
  for (const auto distribution : {heap_distribution::warp, heap_distribution::lane}) {
    heap pool(exec(), "pool", 4 * mib, checked(distribution));
    const list<std::int64_t> fresh = capacities(exec(), pool);
    for (const std::size_t bytes : {16UL, 4 * kib, 256UL, 48UL, 16 * kib, 128 * kib}) {
      CAPTURE(distribution, bytes);
      const std::int64_t promised = pool.blocks_available(exec(), bytes);
      CHECK(word(promised) * bytes >= 4 * mib / 10 * 9);
      workload work(exec(), pool, promised + 3000, {bytes, bytes});
      for (int round = 0; round < 2; ++round) {
        work.run(step::fill);
        CHECK(work.held().blocks == promised);
        CHECK(pool.bytes_in_use(exec()) == word(promised) * bytes);
        CHECK(pool.blocks_available(exec(), bytes) == 0);
        work.run(step::free_half);
        CHECK(pool.blocks_available(exec(), bytes) == promised - work.held().blocks);
      }
      work.free_all();
      CHECK(capacities(exec(), pool) == fresh);
    }
  }
}

TEST_CASE("mixed sizes fill three quarters of the pool before any fails", "[heap]") {
  const heap pool(exec(), "pool", 64 * mib);
  const std::int64_t cells = 69'000;
  workload work(exec(), pool, cells, {16, 4 * kib});
  work.run(step::fill);
  const auto held = work.held();
  CHECK(held.blocks == cells);
  CHECK(held.bytes >= 48 * mib);
}

TEST_CASE("a burst of small requests leaves the rest of the pool in one piece", "[heap]") {
  const heap pool(exec(), "pool", 64 * mib);
  workload work(exec(), pool, 50'000, {1, 256});
  work.run(step::fill);
  CHECK(work.held().blocks == 50'000);
  CHECK(allocate(pool, 48 * mib) != nullptr);
}

TEST_CASE("a pool of 5 GiB gives 4,500 blocks of 1 MiB", "[heap]") {
  // Managed memory would be pinned here, and so many bytes of that may not be had.
  using pool_space = std::conditional_t<on_host, kernels::host_space, kernels::cuda_space>;
  kernels::heap<pool_space> pool(exec(), "pool", 5120 * mib);
  workload work(exec(), pool, 4500, {mib, mib});
  for (int round = 0; round < 2; ++round) {
    work.run(step::fill);
    CHECK(work.held().blocks == 4500);
    work.run(step::free_half);
  }
  work.free_all();
  const std::byte* const most = allocate(pool, 5000 * mib);
  CHECK(most != nullptr);
  CHECK(pool.bytes_in_use(exec()) == 5000 * mib);
  workload beyond(exec(), pool, 5000, {1, kib});
  beyond.run(step::fill);
  CHECK(beyond.held().blocks == 5000);
  CHECK(allocate(pool, 1) >= most + 5000 * mib);
}

TEST_CASE("one thread's pages come from the first hole that fits", "[heap]") {
  const heap pool(exec(), "pool", 64 * mib);
  std::byte* const first = allocate(pool, 20 * mib);
  CHECK(allocate(pool, 5 * mib) == first + 20 * mib);
  give_back(pool, first);
  CHECK(pool.blocks_available(exec(), 19 * mib) == 3);
  CHECK(allocate(pool, 40 * mib) == nullptr);  // 58 MiB are free, but not in a row
  CHECK(allocate(pool, 21 * mib) == first + 25 * mib);
  CHECK(allocate(pool, 7 * mib) == first);
  CHECK(allocate(pool, 16) == first + 7 * mib);
  CHECK(allocate(pool, 13 * mib - 64 * kib) == first + 7 * mib + 64 * kib);
}

TEMPLATE_LIST_TEST_CASE("blocks have the alignment that was asked for", "[heap]", heaps) {
  for (const std::size_t alignment : {1UL, 64UL, 4 * kib, 128 * kib}) {
    CAPTURE(alignment);
    heap_options options = checked();
    options.alignment = alignment;
    TestType pool(exec(), "pool", 4 * mib, options);
    check_churn(exec(), pool, 500, {1, 32 * kib}, alignment);
  }
}

TEMPLATE_LIST_TEST_CASE("a lack of memory gives null, and a flag if asked", "[heap]", heaps) {
  heap_options options;
  TestType quiet(exec(), "quiet", mib, options);
  options.out_of_memory = kernels::heap_out_of_memory::null_and_flag;
  TestType flagged(exec(), "flagged", mib, options);
  for (TestType* pool : {&quiet, &flagged}) {
    CHECK(allocate(*pool, 0) == nullptr);
    CHECK(pool->blocks_available(exec(), 0) == 0);
    CHECK_NOTHROW(pool->check(exec()));
    std::byte* const block = allocate(*pool, 600 * kib);
    CHECK(block != nullptr);
    for (const std::size_t bytes : {600 * kib, ~std::size_t{0}, ~std::size_t{0} / 2}) {
      CHECK(allocate(*pool, bytes) == nullptr);
      CHECK(pool->blocks_available(exec(), bytes) == 0);
    }
    CHECK(call(*pool, block, 600 * kib) != nullptr);
  }
  CHECK_NOTHROW(quiet.check(exec()));
  check_refused<kernels::allocation_error>(
      "heap 'flagged': there was no room for a block of 614400 bytes; 3 in all",
      [&] { flagged.check(exec()); });
  CHECK_NOTHROW(flagged.check(exec()));
}

TEMPLATE_LIST_TEST_CASE("bad frees are reported by default, and do no harm", "[heap]", heaps) {
  TestType pool(exec(), "pool", 4 * mib);
  const list<std::int64_t> fresh = capacities(exec(), pool);
  const auto check_reports = [&](const char* cause) {
    check_refused(cause, [&] { pool.check(exec()); });
  };
  vector<std::byte> other(exec(), "other", 64);
  for (const std::size_t bytes : {48UL, 100 * kib}) {
    CAPTURE(bytes);
    std::byte* const kept = allocate(pool, bytes);
    std::byte* const block = allocate(pool, bytes);
    for (std::byte* foreign : {block + 1, block + 16, other.data()}) give_back(pool, foreign);
    give_back(pool, block);
    const std::size_t used = pool.bytes_in_use(exec());
    give_back(pool, block);
    check_reports("heap 'pool': a double free of 0x");
    check_reports("; 3 in all");
    CHECK(pool.bytes_in_use(exec()) == used);

    call(pool, kept, 0, on_host ? 1 : 100);  // on a GPU, all at once
    give_back(pool, kept);
    CHECK_THROWS_AS(pool.check(exec()), kernels::argument_error);
    CHECK(capacities(exec(), pool) == fresh);
    // Threads that catch the page between two uses take the pointer for a foreign one.
    message_of<kernels::argument_error>([&] { pool.check(exec()); });
    CHECK_NOTHROW(pool.check(exec()));
  }
  give_back(pool, other.data());
  check_reports("a free of the foreign pointer 0x");
}

TEMPLATE_LIST_TEST_CASE("reset, resize and destruction discard the blocks", "[heap]", heaps) {
  // Together these are far more than CUDA's own heap, so a leak shows there too.
  for (int round = 0; round < 8; ++round) {
    TestType first(exec(), "pool", 2 * mib);
    const list<std::int64_t> fresh = capacities(exec(), first);
    CHECK(allocate(first, 1500 * kib) != nullptr);
    TestType pool = std::move(first);
    // NOLINTNEXTLINE(bugprone-use-after-move)
    check_refused("moved from", [&] { first.reset(exec()); });
    pool.reset(exec());
    CHECK(capacities(exec(), pool) == fresh);

    CHECK(allocate(pool, 1500 * kib) != nullptr);
    check_refused("its size is 0 bytes", [&] { pool.resize(exec(), 0); });
    CHECK(pool.bytes_in_use(exec()) >= 1500 * kib);
    pool.resize(exec(), 3 * mib);
    CHECK(pool.size_bytes() == 3 * mib);
    CHECK(pool.label() == "pool");
    CHECK(pool.bytes_in_use(exec()) == 0);
    CHECK(allocate(pool, 2100 * kib) != nullptr);
  }
}

TEST_CASE("a heap keeps within the caller's buffer, wherever that starts", "[heap]") {
  const std::size_t bytes = mib + 5;
  vector<unsigned char> memory = upload(list<unsigned char>(bytes + 6, 0xAB));
  heap_options options = checked();
  options.pool = heap_pool::buffer;
  options.buffer = memory.data() + 3;
  heap pool(exec(), "pool", bytes, options);
  CHECK(static_cast<void*>(pool.pool().data()) == options.buffer);
  check_churn(exec(), pool, 5000, {1, 8 * kib});
  check_refused("past the caller's buffer of 1048581", [&] { pool.resize(exec(), bytes + 1); });
  for (const std::size_t smaller : {16 * kib, bytes}) {
    pool.resize(exec(), smaller);
    CHECK(pool.pool().size() == std::int64_t(smaller));
    check_churn(exec(), pool, 500, {1, 64});
  }
  list<unsigned char> edges = download(memory);
  edges.erase(edges.begin() + 3, edges.end() - 3);
  CHECK(edges == list<unsigned char>(6, 0xAB));
}

TEST_CASE("a heap's memory is the instance's, and a failed resize loses nothing", "[heap]") {
  arena memory;
  {
    const space::exec on = memory.instance();
    heap pool(on, "pool", mib);
    CHECK(memory.live_bytes() >= mib);
    workload work(exec(), pool, 100, {1, kib});
    work.run(step::fill);
    check_refused<kernels::allocation_error>("'pool'", [&] { pool.resize(on, 100 * mib); });
    check_refused("heap 'pool': a pool of 4096 bytes has no room for a page",
                  [&] { pool.resize(on, 4 * kib); });
    CHECK(work.held().blocks == 100);
    work.free_all();
  }
  exec().fence();
  CHECK(memory.live_bytes() == 0);
}

TEST_CASE("a heap refuses options that contradict each other", "[heap]") {
  heap_options options;
  const auto make = [&] { const heap pool(exec(), "pool", mib, options); };
  for (const std::size_t alignment : {0, 48}) {
    options.alignment = alignment;
    check_refused("not a power of two", make);
  }
  options.alignment = 2 * mib;
  check_refused("three times the alignment", make);
  options = {};
  options.pool = heap_pool{7};
  check_refused("none of its enumerators", make);
  options.pool = heap_pool::cuda_limit;
  check_refused("needs the creation policy platform_malloc", make);
  options.pool = heap_pool::buffer;
  check_refused("needs options.buffer", make);
  options.buffer = &options;
  check_refused("cannot hand out", [&] { const malloc_heap pool(exec(), "pool", mib, options); });
  options.pool = heap_pool::array;
  check_refused("only with options.pool = heap_pool::buffer", make);
  check_refused("its size is -1 bytes", [&] { const heap pool(exec(), "pool", ~std::size_t{0}); });
}

/// It never reuses a block.
struct bump {
  std::size_t* used;
  std::byte* blocks;
  std::size_t room;

  bump(void* pool, std::size_t bytes, const heap_options& /*options*/)
      : used(static_cast<std::size_t*>(pool)),
        blocks(static_cast<std::byte*>(pool) + 16),
        room(bytes - 16) {}
  void reset(const space::exec& on) const { kernels::parallel_for(on, "reset", 1, clear{used}); }
  KERNELS_HOST_DEVICE void* allocate(std::size_t bytes, kernels::lane_group /*lanes*/) const {
    if (bytes > room) return nullptr;
    const std::size_t start = kernels::atomic_ref(*used).fetch_add((bytes + 15) / 16 * 16);
    return start + bytes <= room ? blocks + start : nullptr;
  }
  KERNELS_HOST_DEVICE kernels::heap_free_status free(void* /*block*/,
                                                     kernels::lane_group /*lanes*/) const {
    return kernels::heap_free_status::freed;
  }

  struct clear {
    std::size_t* used;
    KERNELS_HOST_DEVICE void operator()(std::int64_t /*unused*/) const { *used = 0; }
  };
};

struct derived_malloc : kernels::platform_malloc {
  using platform_malloc::platform_malloc;
};

TEST_CASE("a policy may derive from platform_malloc", "[heap]") {
  kernels::heap<space, derived_malloc> pool(exec(), "pool", mib);
  CHECK(allocate(pool, 1000) != nullptr);
  CHECK(pool.bytes_in_use(exec()) == 1040);
}

TEST_CASE("a user's creation policy gets the other policies", "[heap]") {
  heap_options options;
  options.out_of_memory = kernels::heap_out_of_memory::null_and_flag;
  kernels::heap<space, bump> pool(exec(), "bump", 16 + 100 * 32, options);
  for (int round = 0; round < 2; ++round) {
    workload work(exec(), pool, 150, {32, 32});
    work.run(step::fill);
    CHECK(work.held().blocks == 100);
    check_refused<kernels::allocation_error>("; 50 in all", [&] { pool.check(exec()); });
    work.free_all();
    pool.reset(exec());
  }
}

}  // namespace test
