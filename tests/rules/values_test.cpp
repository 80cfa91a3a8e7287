// Values that are not finite, far from 1, zero, or out of date.
#include "rules/operations.hpp"

namespace test::rules {
namespace {

/// Calls use(k) for each operand whose values are read.
void for_each_input(const outcome& clean, const std::function<void(int)>& use) {
  for (int k = 0; const role each : clean.roles) {
    if (each != role::output) use(k);
    ++k;
  }
}

}  // namespace

TEST_CASE("every operation ends on NaN and Inf, and none hides a NaN that it reads", "[rules]") {
  for (const operation& op : operations()) {
    const outcome clean = op.run();
    for_each_input(clean, [&](int marked) {
      CAPTURE(op.name, marked);
      CHECK_FALSE(op.run({.marked = marked, .mark = inf<T>}).wrote_elsewhere);
      const outcome found = op.run({.marked = marked, .mark = nan<T>});
      CHECK(
          (!found.refusal.empty() || !all_finite(found.values) || mismatch(found, clean).empty()));
    });
  }
}

TEST_CASE("a NaN reaches just the results that depend on its entry", "[rules]") {
  for (const operation& op : operations(local)) {
    const outcome clean = op.run();
    for_each_input(clean, [&](int marked) {
      // Set-ups refuse a NaN in their matrix.
      if (marked == 0 && op.is(by_value)) return;
      CAPTURE(op.name, marked);
      const outcome found = op.run({.marked = marked, .mark = nan<T>});
      if (marked == 0 && found.is_singular) return;
      const outcome moved = op.run({.marked = marked, .mark = scalar<T>(1e9)});
      REQUIRE(found.values.size() == clean.values.size());
      REQUIRE(moved.values.size() == clean.values.size());
      int wrong = 0;
      for (std::size_t i = 0; i < clean.values.size(); ++i)
        wrong += std::isnan(std::abs(found.values[i])) != (moved.values[i] != clean.values[i]);
      CHECK(wrong == 0);
    });
  }
}

TEST_CASE("a matrix of stored zeros gives the same patterns, and no call hangs on it", "[rules]") {
  auto plain = disordered(uneven_grid(6));
  for (auto& row : plain.rows) {
    for (auto& entry : row) entry.second = 0;
  }
  const problem zeros(plain);
  for (const operation& op : operations(sparse)) {
    CAPTURE(op.name);
    const outcome found = op.run(exec(), zeros);
    if (op.is(takes_singular)) {
      CHECK((found.refusal == no_fault && all_finite(found.values)));
    } else if (op.is(inverse)) {
      CHECK(
          (found.is_singular || found.integers.at(0) == static_cast<int>(solve_status::breakdown)));
    } else if (!op.is(by_value)) {
      CHECK(found.refusal == no_fault);
      CHECK((found.integers == op.run().integers));
    }
  }
}

TEST_CASE("the scale and sign of a matrix change nothing but those of the results", "[rules]") {
  // The squares of these overflow and underflow.
  constexpr int far = std::numeric_limits<real_t<T>>::max_exponent * 3 / 5;
  for (const operation& op : operations(sparse)) {
    if (!op.is(linear | inverse)) continue;
    const outcome expected = op.run();
    for (const double scale : {-1.0, std::ldexp(1, far), std::ldexp(-1, -far)}) {
      CAPTURE(op.name, scale);
      outcome found = op.run({.scale = scalar<T>(scale)});
      for (T& value : found.values) value *= scalar<T>(op.is(linear) ? 1 / scale : scale);
      CHECK(mismatch(found, expected, rounding) == no_fault);
    }
  }
}

TEST_CASE("an update leaves no trace of the values before, not even of refused ones", "[rules]") {
  for (const operation& op : operations(updates)) {
    const outcome fresh = op.run();
    for (const T detour : {nan<T>, T{0}, T{-3}}) {
      CAPTURE(op.name, detour);
      CHECK(mismatch(op.run({.detour = detour}), fresh) == no_fault);
    }
  }
}

}  // namespace test::rules
