#include "heap/workload.hpp"

namespace test {

using kernels::heap_distribution;
using malloc_heap = kernels::heap<space, kernels::platform_malloc>;
using creations = std::tuple<kernels::scattered_pages, kernels::platform_malloc>;

/// Odd and even threads take two copies of the work, and so call the heap from two places.
template <class Worker>
__global__ void __launch_bounds__(1024) shaped_kernel(Worker odd, Worker even) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const std::int64_t i = std::int64_t{block} * blockDim.x * blockDim.y * blockDim.z + thread;
  if (thread % 2 == 1) {
    odd(i);
  } else {
    __nanosleep(thread);
    even(i);
  }
}

TEMPLATE_LIST_TEST_CASE("a heap serves launches of any shape", "[heap]", creations) {
  const std::pair<dim3, dim3> shapes[] = {{dim3(100), dim3(1)},
                                          {dim3(7), dim3(1024)},
                                          {dim3(9, 7), dim3(5, 11)},
                                          {dim3(3, 4, 5), dim3(3, 7, 5)},
                                          {dim3(1, 1, 50), dim3(1, 1, 64)}};
  for (const auto distribution : {heap_distribution::warp, heap_distribution::lane}) {
    for (const auto& shape : shapes) {
      const dim3 grid = shape.first;
      const dim3 block = shape.second;
      const std::int64_t threads =
          std::int64_t{grid.x} * grid.y * grid.z * block.x * block.y * block.z;
      CAPTURE(distribution, threads);
      kernels::heap<space, TestType> pool(exec(), "pool", 4 * mib, checked(distribution));
      check_churn(exec(), pool, threads, {1, 16 * kib}, 16, [&](const auto& work) {
        shaped_kernel<<<grid, block, 0, exec().stream()>>>(work, work);
        REQUIRE(cudaGetLastError() == cudaSuccess);
      });
    }
  }
}

TEST_CASE("kernels on two parts share a heap", "[heap]") {
  const list<space::exec> parts = partition_space(exec(), 1, 1);
  kernels::heap<space> pool(exec(), "pool", 16 * mib, checked());
  exec().fence();
  workload small(parts[0], pool, 30'000, {1, kib});
  workload large(parts[1], pool, 3000, {kib, 256 * kib});
  for (int round = 0; round < 5; ++round) {
    small.run(step::churn);
    large.run(step::churn);
  }
  CHECK(small.held().blocks + large.held().blocks > 0);
  small.free_all();
  large.free_all();
  CHECK(pool.bytes_in_use(exec()) == 0);
  CHECK_NOTHROW(pool.check(exec()));
}

// In a process of its own, since it changes CUDA's limit.
TEST_CASE("a heap raises CUDA's limit only when told to, and only before malloc", "[.limit]") {
  kernels::heap_options options;
  const auto make = [&](std::size_t bytes) { return malloc_heap(exec(), "pool", bytes, options); };
  check_refused("With heap_pool::cuda_limit", [&] { make(64 * mib); });
  options.pool = kernels::heap_pool::cuda_limit;
  malloc_heap pool = make(64 * mib);
  workload work(exec(), pool, 32, {mib, mib});
  work.run(step::fill);
  CHECK(work.held().blocks == 32);
  check_refused("cannot be resized", [&] { pool.resize(exec(), mib); });
  check_refused("once any kernel of the process has used malloc", [&] { make(256 * mib); });
  CHECK(make(32 * mib).bytes_in_use(exec()) == 0);
  work.free_all();
}

}  // namespace test
