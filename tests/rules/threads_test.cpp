// Who makes a call, and on how many processors, changes no bit.
#include <thread>

#include "rules/operations.hpp"
#include "support/child.hpp"
#include "support/recorder.hpp"

namespace test::rules {
namespace {

/// More than one task of the host, or block of a GPU, for each loop over the rows.
const problem& divisible_problem() {
  static const problem given(disordered(uneven_grid(on_host ? 92 : 34)));
  return given;
}

space::exec with_threads(int threads) {
  return [&]<class Exec = space::exec>() {
    if constexpr (on_host)
      return Exec(threads);
    else
      return exec();
  }();
}

void check_on_any_processors(const list<operation>& chosen, const problem& given) {
  list<space::exec> others = {with_threads(3), with_threads(64)};
  if (!on_host) others = {partition_space(exec(), 1, 1000).front()};
  for (const operation& op : chosen) {
    const outcome expected = op.run(with_threads(1), given);
    for (const space::exec& on : others) {
      CAPTURE(op.name, given.pattern.rows(), on.concurrency());
      CHECK(mismatch(op.run(on, given), expected) == no_fault);
    }
  }
}

/// `start` calls what it is given with 0 to `count` − 1, all at once.
void check_at_once(int count, const std::function<void(const std::function<void(int)>&)>& start) {
  const space::exec own = partition_space(exec(), 1).front();
  for (const operation& op : operations()) {
    CAPTURE(op.name);
    list<outcome> found(static_cast<std::size_t>(count));
    const outcome expected = op.run();
    start([&](int i) {
      found[static_cast<std::size_t>(i)] = op.run(i == 0 ? own : exec(), small_problem());
    });
    for (const outcome& each : found) CHECK(mismatch(each, expected, op.share()) == no_fault);
  }
}

}  // namespace

TEST_CASE("every operation gives the same bits on any number of processors", "[rules]") {
  check_on_any_processors(operations(0, vendor), divisible_problem());
  check_on_any_processors(operations(0, vendor), small_problem());  // more threads than rows
}

TEST_CASE("a row that many processors share gives the same bits on any number", "[rules]") {
  auto plain = uneven_grid(on_host ? 100 : 34);
  for (std::int64_t j = 0; const T value : random_values<T>(plain.cols - 1, 1))
    plain.rows.back().emplace_back(j++, value);
  list<operation> chosen = operations(sparse, by_value);
  // Its result would be dense.
  std::erase_if(chosen, [](const operation& op) { return op.name == "triple_product_plan"; });
  check_on_any_processors(chosen, problem(plain));
}

TEST_CASE("host threads may run any operation at once, on one instance and on another",
          "[rules][threaded]") {
  check_at_once(3, [](const auto& work) {
    const std::jthread first(work, 0), second(work, 1), third(work, 2);
  });
}

TEST_CASE("every operation keeps its work on its instance", "[rules]") {
  const space::exec on = partition_space(exec(), 1).front();
  const problem& given = small_problem();
  for (const operation& op : operations()) {
    // A solver captures its loop on an instance of its own.
    if (!on_host && op.name.ends_with(" solver")) continue;
    CAPTURE(op.name);
    const recorder seen;
    CHECK(op.run(on, given).refusal == no_fault);
    const auto is_elsewhere = [&](const recorder::entry& event) {
      return event.instance != on.id() &&
             (on_host || event.device >= 0 || !op.is(analyzes_on_host));
    };
    CHECK(std::ranges::none_of(seen.events(), is_elsewhere));
  }
}

#ifdef _OPENMP
TEST_CASE("every operation works inside the caller's OpenMP region", "[rules]") {
  check_at_once(4, [](const auto& work) {
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 4; ++i) work(i);
  });
}
#else
static_assert(!on_host, "the host's tests need OpenMP");
#endif

// A child cannot use the GPU at all, so there this is hidden.
TEST_CASE("every operation works in a forked child", on_host ? "[rules]" : "[.]") {
  const space::exec on = with_threads(3);
  for (const operation& op : operations()) {
    CAPTURE(op.name);
    const outcome expected =
        op.run(on, divisible_problem());  // which starts threads that a child lacks
    CHECK(succeeds_in_child(
        [&] { return mismatch(op.run(on, divisible_problem()), expected, op.share()).empty(); }));
  }
}

}  // namespace test::rules
