// Memory that is dirty, and memory that runs out.
#include <memory>

#include "rules/operations.hpp"
#include "support/arena.hpp"

namespace test::rules {
namespace {

/// cuBLAS wants more scratch space than an arena has.
constexpr unsigned too_large_for_arena = on_host ? 0U : vendor;

/// An arena never hands a byte out twice, so this replaces one that is a third used.
class arenas {
 public:
  arena& next() {
    if (!current_ ||
        current_->total_bytes + 512 * static_cast<std::size_t>(current_->calls) > 8U << 20U)
      current_ = std::make_unique<arena>();
    current_->failing_call = -1;
    return *current_;
  }

 private:
  std::unique_ptr<arena> current_;
};

/// The host tries each allocation. A GPU waits too often for that, and tries 32 at most.
int next_to_fail(int failing, int allocations) {
  return failing + (on_host ? 1 : 1 + allocations / 32);
}

void check_names_allocation(const std::string& message) {
  for (const char* part : {"out of memory: ", " bytes in ", "_space"})
    check_contains(message, part);
}

}  // namespace

TEST_CASE("no operation reads its outputs or its workspace, or holds more when repeated",
          "[rules]") {
  arenas supply;
  for (const operation& op : operations()) {
    CAPTURE(op.name);
    const outcome expected = op.run();
    CHECK(mismatch(op.run({.blank = nan<T>}), expected, op.share()) == no_fault);
    if (op.is(too_large_for_arena)) continue;
    arena& memory = supply.next();
    const space::exec on = memory.instance();
    list<std::size_t> held;
    for (int repeat = 0; repeat < 3; ++repeat) {
      CHECK(mismatch(op.run(on, small_problem()), expected, op.share()) == no_fault);
      on.fence();
      held.push_back(memory.live_bytes());
    }
    CHECK(held[2] == held[1]);  // scratch space may settle in the second run
  }
}

TEST_CASE("each allocation of every operation may fail, and nothing leaks", "[rules][repetitive]") {
  arenas supply;
  for (const operation& op : operations(0, too_large_for_arena)) {
    const outcome expected = op.run();
    arena& first = supply.next();
    const int before = first.calls;
    op.run(first.instance(), small_problem());
    const int allocations = first.calls - before;
    for (int failing = 0; failing < allocations; failing = next_to_fail(failing, allocations)) {
      CAPTURE(op.name, failing);
      arena& memory = supply.next();
      {
        const space::exec on = memory.instance();
        memory.failing_call = memory.calls + failing;
        const outcome failed = op.run(on, small_problem());
        if (op.is(has_fallback) && !failed.is_out_of_memory) {
          CHECK((failed.refusal == no_fault && failed.integers == expected.integers));
        } else {
          CHECK(failed.is_out_of_memory);
          check_names_allocation(failed.refusal);
        }
        CHECK_FALSE(failed.wrote_elsewhere);
        if (on_host || failing % 4 == 0)
          CHECK(mismatch(op.run(on, small_problem()), expected, op.share()) == no_fault);
      }
      CHECK(memory.live_bytes() == 0);
      CHECK(memory.wrong_frees == 0);
    }
  }
}

TEST_CASE("a preconditioner outlasts a failed allocation in its transpose or its update",
          "[rules][repetitive]") {
  const auto& a = small_problem().pattern;
  const list<T> x = random_values<T>(a.rows(), 1);
  arenas supply;
  for (const auto& named : preconditioner_choices()) {
    const auto extend = [](const space::exec& on, kernels::preconditioner<T, space>& m) {
      m.in_mode(on, kernels::mode::transposed);
      m.update_values(on);
    };
    const auto results = [&](const kernels::preconditioner<T, space>& m) {
      return std::pair(applied(m, x), applied(m.in_mode(exec(), kernels::mode::transposed), x));
    };
    const auto expected = results(kernels::make_preconditioner(exec(), a, named.second));
    // The first turn counts, and fails none.
    for (int failing = -1, allocations = 0; failing < allocations;
         failing = next_to_fail(failing, allocations)) {
      CAPTURE(named.first, failing);
      arena& memory = supply.next();
      {
        const space::exec on = memory.instance();
        auto m = kernels::make_preconditioner(on, a, named.second);
        if (failing < 0) {
          const int before = memory.calls;
          extend(on, m);
          allocations = memory.calls - before;
        } else {
          memory.failing_call = memory.calls + failing;
          check_names_allocation(message_of<kernels::allocation_error>([&] { extend(on, m); }));
          m.update_values(on);
        }
        CHECK((results(m) == expected));
      }
      CHECK(memory.live_bytes() == 0);
      CHECK(memory.wrong_frees == 0);
    }
  }
}

}  // namespace test::rules
