#include <kernels/inline/parallel.hpp>

#include <numeric>
#include <stdexcept>

#include "support/recorder.hpp"
#include "support/reference.hpp"

namespace test {

using kernels::parallel_for;
using kernels::parallel_reduce;

struct extreme {
  int value;
  std::int64_t index;
};

TEST_CASE("parallel_for visits each index once, without a fence", "[inline]") {
  for (const std::int64_t n : {0, 1, 255, 257, 100'003}) {
    vector<std::int64_t> x(exec(), "x", n + 1);
    const auto out = x.view();
    const recorder seen;
    parallel_for(exec(), "mine", n, KERNELS_LAMBDA(std::int64_t i) { out[i] += i + 1; });
    CHECK(seen.summary() == (n == 0 ? "" : "kernel mine"));
    list<std::int64_t> expected(static_cast<std::size_t>(n) + 1);
    std::iota(expected.begin(), expected.end() - 1, 1);
    CHECK((download(x) == expected));
  }
}

TEST_CASE("a small part covers a range larger than its grid", "[inline]") {
  const space::exec part = partition_space(exec(), 1, 1000).front();
  const std::int64_t n = std::int64_t{part.concurrency()} * 1024 * 256 + 77;
  vector<any_scalar> x(part, "x", n);
  kernels::fill(part, x, 1);
  const auto reals = kernels::vector_view<real_t<any_scalar>, space>(
      reinterpret_cast<real_t<any_scalar>*>(x.data()), n, is_complex<any_scalar> ? 2 : 1);
  parallel_for(part, "add", n, KERNELS_LAMBDA(std::int64_t i) { reals[i] += 2; });
  CHECK(parallel_reduce(
            part, "count", n, KERNELS_LAMBDA(std::int64_t i) { return reals[i] == 3 ? 1L : 0L; }) ==
        n);
}

TEST_CASE("parallel_reduce sums, or combines as it is told", "[inline]") {
  for (const std::int64_t n : {0, 1, 1023, 1025, 5'000'011}) {
    CHECK(parallel_reduce(
              exec(), "sum", n, KERNELS_LAMBDA(std::int64_t i) { return i; }) == n * (n - 1) / 2);
    const auto one = KERNELS_LAMBDA(std::int64_t /*unused*/) { return 1L; };
    const auto plus = KERNELS_LAMBDA(long a, long b) { return a + b; };
    CHECK(parallel_reduce(exec(), "from 100", n, one, 100L, plus) == 100 + n);
  }
  CHECK(parallel_reduce(
            exec(), "count", 1000, KERNELS_LAMBDA(std::int64_t i) { return i >= 100; }) == 900);
  CHECK(parallel_reduce(
            exec(), "bytes", 1000,
            KERNELS_LAMBDA(std::int64_t /*unused*/) { return std::uint8_t{1}; }) == 1000);
  const auto candidate = KERNELS_LAMBDA(std::int64_t i) {
    return extreme{static_cast<int>(-5 - (i + 1) % 1000), i};
  };
  const auto first_largest = KERNELS_LAMBDA(extreme a, extreme b) {
    return b.value > a.value || (b.value == a.value && b.index < a.index) ? b : a;
  };
  const extreme none{INT32_MIN, -1};
  const extreme found = parallel_reduce(exec(), "max", 70'000, candidate, none, first_largest);
  CHECK(found.value == -5);
  CHECK(found.index == 999);
  CHECK(parallel_reduce(exec(), "max", 0, candidate, none, first_largest).index == -1);
}

TEST_CASE("parallel_reduce repeats its bits, on any part", "[inline]") {
  constexpr std::int64_t n = 300'001;
  const list<float> values = random_values<float>(n, 4);
  const vector<float> x = upload(values);
  const auto in = x.view();
  const auto term = KERNELS_LAMBDA(std::int64_t i) { return in[i]; };
  const float first = parallel_reduce(exec(), "sum", n, term);
  bounded_sum expected;
  for (const float value : values) expected.add(value);
  CHECK(expected.admits(first));
  for (const auto& part : partition_space(exec(), 1, 2, 9)) {
    for (int run = 0; run < 5; ++run) CHECK(parallel_reduce(part, "sum", n, term) == first);
  }
  const auto by_index = KERNELS_LAMBDA(std::int64_t i) { return 1.0F / static_cast<float>(i + 1); };
  CHECK(parallel_reduce(kernels::host_exec(1), "sum", n, by_index) ==
        parallel_reduce(kernels::host_exec(7), "sum", n, by_index));
}

TEST_CASE("a result that stays in the space needs no fence", "[inline]") {
  vector<double> results = upload<double>({nan<double>, nan<double>, nan<double>});
  const auto slots = results.view();
  const auto half = KERNELS_LAMBDA(std::int64_t /*unused*/) { return 0.5; };
  const recorder seen;
  parallel_reduce(exec(), "sum", 50'000, half, slots.slice(0, 1));
  parallel_reduce(
      exec(), "product", 3, KERNELS_LAMBDA(std::int64_t /*unused*/) { return slots[0]; }, 1,
      KERNELS_LAMBDA(double a, double b) { return a * b; }, slots.slice(1, 1));
  parallel_reduce(exec(), "empty", 0, half, slots.slice(2, 1));
  CHECK(seen.count(event_kind::fence) == 0);
  CHECK(download(results) == list<double>{25e3, 25e3 * 25e3 * 25e3, 0});

  check_refused("needs 1 entry, but it has 3",
                [&] { parallel_reduce(exec(), "sum", 1, half, slots); });
  check_refused("parallel_reduce: the count is -1",
                [&] { parallel_reduce(exec(), "sum", -1, half); });
  check_refused("parallel_for: the count is -2", [&] { parallel_for(exec(), "each", -2, half); });
}

TEST_CASE("on the host, what a body throws reaches the caller", "[inline]") {
  check_refused<std::logic_error>("mine", [] {
    parallel_for(kernels::host_exec(3), "throwing", 100, [](std::int64_t i) {
      if (i == 99) throw std::logic_error("mine");
    });
  });
}

}  // namespace test
