#include <future>
#include <limits>
#include <optional>
#include <set>

#include "support/small_solve.hpp"

// Outside kernels, so that only ADL finds their overloads.
namespace elsewhere {

struct plain_exec {
  int name;
};

struct weighted_exec {
  double weight;
};
std::vector<weighted_exec> partition_space(const weighted_exec& /*unused*/,
                                           const std::vector<double>& weights) {
  std::vector<weighted_exec> parts;
  parts.reserve(weights.size());
  for (const double weight : weights) parts.push_back({weight});
  return parts;
}

struct variadic_exec {
  std::size_t siblings;
};
template <class... Weights>
std::vector<variadic_exec> partition_space(const variadic_exec& /*unused*/, Weights... weights) {
  return {variadic_exec{sizeof...(weights)}};
}

}  // namespace elsewhere

namespace test {

static list<int> sizes(const list<space::exec>& parts) {
  list<int> result;
  for (const auto& part : parts) result.push_back(part.concurrency());
  return result;
}

TEST_CASE("weights may be any numbers, listed or in a vector", "[core]") {
  const list<int> expected = sizes(partition_space(exec(), 1, 3));
  REQUIRE(expected.size() == 2);
  list<int> named{1, 3};
  const list<float> constant{0.25F, 0.75F};
  CHECK(sizes(partition_space(exec(), 1U, 3.0)) == expected);
  CHECK(sizes(partition_space(exec(), 0.5F, 1.5L)) == expected);
  CHECK(sizes(partition_space(exec(), named)) == expected);
  CHECK(sizes(partition_space(exec(), constant)) == expected);
  CHECK(sizes(partition_space(exec(), list<std::size_t>{100, 300})) == expected);
  CHECK(sizes(partition_space(exec(), list<double>{0x1p1022, 0x3p1022})) == expected);
  CHECK(sizes(partition_space(exec(), {0x1p-1070, 0x3p-1070})) == expected);
  CHECK(sizes(partition_space(exec(), 7)) == list<int>{exec().concurrency()});
}

TEST_CASE("wrong weights are refused by position", "[core]") {
  check_refused("needs 1 to 4096 weights, but was given 0", [] { partition_space(exec()); });
  check_refused("was given 0", [] { partition_space(exec(), list<int>{}); });
  check_refused("was given 4097", [] { partition_space(exec(), list<int>(4097, 1)); });
  check_refused("weight 1 (counting from 0) is zero", [] { partition_space(exec(), 1, 0); });
  check_refused("weight 0 (counting from 0) is negative", [] { partition_space(exec(), -2.5, 1); });
  check_refused("is not finite", [] { partition_space(exec(), 1, nan<double>); });
  check_refused("is not finite", [] { partition_space(exec(), list<float>{inf<float>}); });
}

TEST_CASE("another type is copied, unless it has an overload", "[core]") {
  const auto copies = kernels::partition_space(elsewhere::plain_exec{7}, 1, 2.0, 3);
  REQUIRE(copies.size() == 3);
  CHECK(copies[2].name == 7);
  check_refused("is zero", [] { kernels::partition_space(elsewhere::plain_exec{}, 0); });

  CHECK(kernels::partition_space(elsewhere::weighted_exec{}, 1, 2.5).at(1).weight == 2.5);
  CHECK(kernels::partition_space(elsewhere::weighted_exec{}, list<int>{4}).at(0).weight == 4);
  CHECK(kernels::partition_space(elsewhere::weighted_exec{}, list<double>{5}).at(0).weight == 5);
  CHECK(kernels::partition_space(elsewhere::variadic_exec{}, 1, 2, 3).at(0).siblings == 3);
  CHECK(kernels::partition_space(std::optional(exec()), 1, 2).at(1) == exec());
  check_refused("is zero", [] { kernels::partition_space(elsewhere::weighted_exec{}, 0); });
  using kernels::partition_space;
  CHECK(partition_space(elsewhere::weighted_exec{}, list<double>{6}).at(0).weight == 6);
  CHECK(partition_space(elsewhere::variadic_exec{}, 1, 2.0).at(0).siblings == 2);
}

TEST_CASE("parts are instances of their own, outlive their parent and divide again", "[core]") {
  const small_solve problem;
  const auto expected = problem.run(exec());
  std::optional<space::exec> survivor;
  {
    const space::exec parent;
    const auto parts = partition_space(parent, 1, 3);
    const auto quarters = partition_space(parts[1], 1, 1);
    const std::set ids{parent.id(), parts[0].id(), parts[1].id(), quarters[0].id()};
    CHECK(ids.size() == 4);
    CHECK(parts[0] != parts[1]);
    CHECK_FALSE(parent.shares_processors());
    survivor = quarters[1];
  }
  CHECK((problem.run(*survivor) == expected));
}

TEST_CASE("every part gives the same bits, also when all are driven at once", "[core][threaded]") {
  const small_solve problem;
  const auto expected = problem.run(exec());
  list<std::future<list<any_scalar>>> results;
  for (const auto& part : partition_space(exec(), 1, 2, 12)) {
    results.push_back(std::async(std::launch::async, [&, part] { return problem.run(part); }));
  }
  for (auto& result : results) CHECK((result.get() == expected));
}

TEST_CASE("host threads may share one part", "[core][threaded]") {
  const small_solve problem;
  const auto expected = problem.run(exec());
  const space::exec part = partition_space(exec(), 1, 1).back();
  list<std::future<list<any_scalar>>> results(4);
  for (auto& result : results)
    result = std::async(std::launch::async, [&] { return problem.run(part); });
  for (auto& result : results) CHECK((result.get() == expected));
}

TEST_CASE("more parts than processors share them, and say so", "[core]") {
  const space::exec part = partition_space(exec(), 1, 1000).front();
  const auto crowd = partition_space(part, list<int>(std::size_t(part.concurrency()) + 1, 1));
  for (const auto& member : crowd) {
    CHECK(member.shares_processors());
    CHECK(member.concurrency() >= 1);
  }
  CHECK(partition_space(crowd.back(), 1).front().shares_processors());
  vector<any_scalar> x(crowd.back(), "x", 100);
  kernels::fill(crowd.back(), x, 2);
  CHECK(kernels::nrm2(crowd.back(), x) == 20);
}

}  // namespace test
