#include <omp.h>

#include <atomic>
#include <chrono>
#include <thread>

#include <kernels/inline/parallel.hpp>

#include "support/child.hpp"
#include "support/reference.hpp"

namespace test {

using T = any_scalar;

TEST_CASE("a host instance has its own thread count", "[core]") {
  const int before = omp_get_max_threads();
  CHECK(kernels::host_exec().concurrency() == before);
  const kernels::host_exec three(3);
  vector<T> x(three, "x", 100000);
  kernels::fill(three, x, 1);
  CHECK(three.concurrency() == 3);
  CHECK(omp_get_max_threads() == before);
  check_refused("but was given 0", [] { return kernels::host_exec(0); });
}

TEST_CASE("the thread count changes no bit", "[core]") {
  const auto a = generated<T>("circuit-15").in_space();
  const auto definite = generated<T>("grid7-30").in_space();
  const vector<T> x = upload(random_values<T>(a.cols(), 1));
  const auto results = [&](int threads) {
    const kernels::host_exec team(threads);
    vector<T> y(team, "y", a.rows());
    kernels::spmv_plan(team, a).apply(team, x, y);
    list<T> all = download(y);
    all.push_back(kernels::dot(team, x, y));
    all.push_back(kernels::nrm2(team, y));
    vector<T> solution(team, "solution", definite.rows());
    std::ignore = kernels::cg(team, kernels::spmv_plan(team, definite), {.max_iterations = 20})
                      .solve(team, x.view().slice(0, definite.rows()), solution);
    return std::pair(all, download(solution));
  };
  const auto serial = results(1);
  for (const int threads : {2, 3, 64}) CHECK((results(threads) == serial));
}

TEST_CASE("calls work inside the caller's OpenMP region", "[core]") {
  const plain_matrix<T> plain = generated<T>("grid5-100");
  const auto a = plain.in_space();
  const list<T> values = random_values<T>(a.cols(), 2);
  const vector<T> x = upload(values);
  const auto expected = plain.product(1, values, 0, {});
  int right = 0;
#pragma omp parallel for num_threads(4) reduction(+ : right)
  for (int i = 0; i < 4; ++i) {
    vector<T> y(exec(), "y", a.rows());
    kernels::spmv(exec(), 1, a, x, 0, y);
    if (first_wrong(expected, download(y)) == -1) ++right;
  }
  CHECK(right == 4);
}

TEST_CASE("calls work in a forked child", "[core]") {
  const kernels::host_exec team(2);
  vector<T> x(team, "x", 100000);
  kernels::fill(team, x, 1);
  CHECK(succeeds_in_child([&] { return kernels::dot(team, x, x) == T{100000}; }));
}

TEST_CASE("threads are divided by weight, at least one each", "[core]") {
  const auto threads = [](int total, auto... weights) {
    list<int> counts;
    for (const auto& part : partition_space(kernels::host_exec(total), weights...)) {
      counts.push_back(part.shares_processors() ? -part.concurrency() : part.concurrency());
    }
    return counts;
  };
  CHECK(threads(8, 1, 3.0) == list<int>{2, 6});
  CHECK(threads(8, 1, 1, 1) == list<int>{3, 3, 2});
  CHECK(threads(10, 0.26, 0.74) == list<int>{3, 7});
  CHECK(threads(8, 1e-300, 1e300, 1) == list<int>{1, 6, 1});
  CHECK(threads(3, 100, 1, 1) == list<int>{1, 1, 1});
  CHECK(threads(2, 5, 1, 1) == list<int>{-1, -1, -1});
}

TEST_CASE("parts that are driven from two threads run side by side, at full strength", "[core]") {
  std::atomic<int> arrived = 0;
  std::atomic<int> met_all = 0;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  const auto meet = [&](std::int64_t /*unused*/) {
    ++arrived;
    while (arrived < 8 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    if (arrived == 8) ++met_all;
  };
  {
    list<std::jthread> drivers;
    for (const auto& part : partition_space(kernels::host_exec(8), 1, 3)) {
      drivers.emplace_back(
          [&, part] { kernels::parallel_for(part, "meet", part.concurrency(), meet); });
    }
  }
  CHECK(met_all == 8);
}

TEST_CASE("a forked child does not inherit the hooks' lock", "[core]") {
  const kernels::profiling_hook slow(
      [](const auto& /*unused*/) { std::this_thread::sleep_for(std::chrono::milliseconds(200)); });
  const std::jthread in_callback([] { exec().fence(); });
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  CHECK(succeeds_in_child([] { return exec().fence(), true; }));
}

}  // namespace test
