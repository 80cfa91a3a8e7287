#include <future>

#include "support/small_solve.hpp"

namespace test {

using T = any_scalar;

// Made before CUDA starts, so destroyed after it has shut down. A crash then fails the program.
static list<vector<T>> alive_at_exit;

TEST_CASE("arrays, scratch space and parts may be alive at exit", "[core]") {
  for (const auto& on : {space::exec(), partition_space(exec(), 1, 1).front()}) {
    vector<T>& x = alive_at_exit.emplace_back(on, "static", 100);
    kernels::fill(on, x, 3);
    CHECK(kernels::nrm2(on, x) == 30);
  }
  CHECK(alive_at_exit.emplace_back("static", 1).size() == 1);
}

TEST_CASE("host threads solve at once, on one instance and on several", "[core][threaded]") {
  const small_solve problem;
  const auto expected = problem.run(exec());
  list<std::future<list<T>>> results;
  for (int t = 0; t < 6; ++t) {
    results.push_back(std::async(
        std::launch::async, [&, t] { return problem.run(t % 2 == 0 ? exec() : space::exec()); }));
  }
  for (auto& result : results) CHECK((result.get() == expected));
}

TEST_CASE("instances may die with work pending, while another works", "[core][threaded]") {
  const small_solve problem;
  const auto expected = problem.run(exec());
  auto working = std::async(std::launch::async, [&] {
    int right = 0;
    for (int round = 0; round < 5; ++round) right += int{problem.run(exec()) == expected};
    return right;
  });
  for (int round = 0; round < 5; ++round) {
    for (const auto& brief : partition_space(space::exec(), 1, 1)) {
      vector<T> x(brief, "x", 100'000);
      kernels::fill(brief, x, 1);
      CHECK(kernels::dot(brief, x, x) == T{100'000});
      kernels::copy(brief, kernels::vector<T, host_space>("temporary", x.size()), x);
    }
  }
  CHECK(working.get() == 5);
}

}  // namespace test
