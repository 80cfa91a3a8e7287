#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "support/fixture.hpp"
#include "support/probes.hpp"

namespace test {

using kernels::cuda_exec;

/// Returns all that the parts ran on.
static std::set<int> check_disjoint(const list<cuda_exec>& parts) {
  std::set<int> all;
  std::set<cudaStream_t> streams;
  std::size_t sum = 0;
  for (const cuda_exec& part : parts) {
    const std::set<int> used = multiprocessors_used(part);
    CHECK_FALSE(part.shares_processors());
    CHECK(std::ssize(used) == part.concurrency());
    all.insert(used.begin(), used.end());
    sum += used.size();
    streams.insert(part.stream());
  }
  CHECK(all.size() == sum);
  CHECK(streams.size() == parts.size());
  return all;
}

TEST_CASE("parts run on disjoint multiprocessors, by weight", "[overlap]") {
  const int whole = exec().concurrency();
  REQUIRE(std::ssize(multiprocessors_used(exec())) == whole);
  const auto parts = partition_space(exec(), 1, 3.0);
  constexpr int largest_group = 16;
  CHECK(std::ssize(check_disjoint(parts)) > whole - largest_group);
  CHECK(std::abs(parts[0].concurrency() - whole / 4) < largest_group);
  check_disjoint(partition_space(exec(), 1, 1, 1, 1000));
}

TEST_CASE("a part's parts stay inside it, after it has gone", "[overlap]") {
  auto parts = partition_space(exec(), 1, 3);
  const std::set<int> inside = multiprocessors_used(parts[1]);
  const auto again = partition_space(parts[1], 2, 1);
  const auto crowd = partition_space(parts[1], list<int>(inside.size() + 1, 1));
  parts.clear();
  CHECK(check_disjoint(again) == inside);
  CHECK(multiprocessors_used(crowd.back()) == inside);
  CHECK(crowd.back().concurrency() == std::ssize(inside));
  CHECK(crowd.back().stream() != crowd.front().stream());
}

TEST_CASE("a borrowed stream keeps its green context", "[overlap]") {
  const cuda_exec part = partition_space(exec(), 1, 1).back();
  const cuda_exec borrowed = cuda_exec::borrow(part.stream());
  CHECK(borrowed.concurrency() == part.concurrency());
  const std::set<int> inside = multiprocessors_used(part);
  for (const cuda_exec& half : partition_space(borrowed, 1, 1)) {
    CHECK(std::ranges::includes(inside, multiprocessors_used(half)));
  }
}

TEST_CASE("two parts make progress at once", "[overlap]") {
  const auto parts = partition_space(exec(), 1, 1);
  CHECK(run_side_by_side(parts[0], parts[1]));
  CHECK_FALSE(run_side_by_side(parts[0], parts[0]));
}

TEST_CASE("parts are ordered after their parent's earlier work", "[overlap]") {
  const cuda_exec parent;
  vector<any_scalar> x(parent, "x", 100);
  kernels::fill(parent, x, 1);
  gate busy(parent);
  kernels::fill(parent, x, 3);
  SECTION("without waiting, where they need no green context") {
    const cuda_exec part = partition_space(parent, 1).front();
    CHECK(busy.is_shut());
    CHECK(cudaStreamQuery(part.stream()) == cudaErrorNotReady);
    busy.open();
    CHECK(kernels::nrm2(part, x) == 30);
  }
  SECTION("in green contexts, which the driver may make only on an idle device") {
    const std::jthread opener([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      busy.open();
    });
    for (const cuda_exec& part : partition_space(parent, 1, 1)) CHECK(kernels::nrm2(part, x) == 30);
  }
}

}  // namespace test
