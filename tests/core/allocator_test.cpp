#include <malloc.h>

#include <stdexcept>

#include "support/arena.hpp"
#include "support/recorder.hpp"
#include "support/small_solve.hpp"

namespace test {

using T = any_scalar;

TEST_CASE("a counting allocator sees every byte of a CG solve", "[core]") {
  const auto a = generated<T>("grid7-30").in_space();
  const auto vector_bytes = static_cast<std::size_t>(a.rows()) * sizeof(T);
  arena memory;
  const recorder seen;
  {
    const space::exec on = memory.instance();
    vector<T> b(on, "b", a.rows());
    vector<T> x(on, "x", a.rows());
    kernels::fill(on, b, 1);
    const kernels::spmv_plan plan(on, a);
    const kernels::jacobi diagonal(on, a);
    kernels::cg solver(on, plan, diagonal, {.tolerance = 1e-3, .use_cuda_graph = uses_graph()});
    CHECK(solver.solve(on, b, x).converged());

    std::size_t scratch = 0;
    for (const auto& event : seen.events()) {
      if (event.name == "scratch space") scratch += event.bytes;
    }
    CHECK((scratch == 0) == on_host);
    CHECK(memory.live_bytes() == 2 * vector_bytes + plan.workspace_bytes() +
                                     diagonal.workspace_bytes() + solver.workspace_bytes() +
                                     scratch);
  }
  std::size_t reported = 0;
  for (const auto& event : seen.events()) {
    if (event.kind == event_kind::allocate) reported += event.bytes;
  }
  CHECK(reported == memory.total_bytes);
  CHECK(memory.live_bytes() == 0);
  CHECK(memory.wrong_frees == 0);
  CHECK((memory.last_stream == nullptr) == on_host);
}

// ASan's heap does not report to mallinfo2.
#ifndef __SANITIZE_ADDRESS__
TEST_CASE("beside an allocator, a solver takes only its bookkeeping from the heap", "[core]") {
  const auto a = generated<T>("grid7-30").in_space();
  const vector<T> b = upload(random_values<T>(a.rows(), 1));
  vector<T> x(exec(), "x", a.rows());
  const auto heap_bytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const auto growth_during_solve = [&](const space::exec& on) {
    const std::size_t before = heap_bytes();
    std::size_t most = before;
    const kernels::spmv_plan plan(on, a);
    std::ignore = kernels::cg(on, plan, kernels::jacobi(on, a),
                              {.max_iterations = 3, .use_cuda_graph = uses_graph()})
                      .solve(on, b, x, [&](auto /*progress*/) {
                        return most = std::max(most, heap_bytes()), true;
                      });
    return most - before;
  };
  const std::size_t one_vector = static_cast<std::size_t>(a.rows()) * sizeof(T);
  CHECK((growth_during_solve(exec()) > 4 * one_vector || !on_host));
  arena memory;
  CHECK(growth_during_solve(memory.instance()) < one_vector / 2);
}
#endif

TEST_CASE("where the memory comes from changes no bit", "[core]") {
  for (const char* name : {"grid7-20", "circuit-12", "rmat-12"}) {
    const small_solve problem(name);
    arena memory;
    CHECK((problem.run(memory.instance()) == problem.run(exec())));
  }
}

TEST_CASE("each allocation of a solve may fail, and nothing leaks", "[core]") {
  for (const char* name : {"grid5-40", "circuit-11", "rmat-9"}) {
    const small_solve problem(name);
    const auto expected = problem.run(exec());
    int allocations = 0;
    {
      arena memory;
      problem.run(memory.instance());
      allocations = memory.calls;
    }
    CHECK(allocations >= 8);
    for (int failing = 0; failing < allocations; ++failing) {
      CAPTURE(name, failing);
      arena memory;
      memory.failing_call = failing;
      {
        const space::exec on = memory.instance();
        const std::string message = message_of<kernels::allocation_error>([&] { problem.run(on); });
        for (const char* part : {"out of memory: '", "' needs ", " bytes in ", "_space"}) {
          check_contains(message, part);
        }
        CHECK((problem.run(on) == expected));
      }
      CHECK(memory.live_bytes() == 0);
      CHECK(memory.wrong_frees == 0);
    }
  }
}

TEST_CASE("when memory runs out, resize keeps the array and realloc empties it", "[core]") {
  arena memory;
  const space::exec on = memory.instance();
  vector<int> x(on, "x", 2);
  kernels::copy(upload<int>({1, 2}), x);
  const std::string cause = std::string("'x' needs 4000000000 bytes in ") + space::name;
  check_refused<kernels::allocation_error>(cause, [&] { resize(on, x, 1'000'000'000); });
  CHECK(download(x) == list<int>{1, 2});
  check_refused<kernels::allocation_error>(cause, [&] { realloc(on, x, 1'000'000'000); });
  CHECK(x.size() == 0);
  CHECK(x.label() == "x");
}

TEST_CASE("parts inherit an allocator, and an array keeps its own", "[core]") {
  arena memory;
  vector<int> x(partition_space(memory.instance(), 1, 1).back(), "x", 3);
  CHECK(memory.live_bytes() == 12);
  resize(x, 5);
  CHECK(memory.live_bytes() == 20);
  const vector<int> untouched(exec(), "untouched", 3);
  resize(exec(), x, 6);
  CHECK(memory.live_bytes() == 0);
}

TEST_CASE("a faulty allocator is named, and its own errors pass through", "[core]") {
  const auto ignore = [](auto...) {};
  check_refused("the allocate callback is empty",
                [&] { return kernels::with_allocator<space>(exec(), {}, ignore); });
  const auto throwing = kernels::with_allocator<space>(
      exec(), [](auto...) -> void* { throw std::logic_error("mine"); }, ignore);
  check_refused<std::logic_error>("mine", [&] { return vector<int>(throwing, "x", 1); });
  CHECK(vector<int>(throwing, "empty", 0).data() == nullptr);

  vector<char> bytes(exec(), "bytes", 64);
  void* returned = nullptr;
  const auto crooked = kernels::with_allocator<space>(
      exec(), [&](auto...) { return bytes.data() + 8; },
      [&](void* data, auto...) { returned = data; });
  check_refused("'x' must be aligned to 16 bytes", [&] { return vector<int>(crooked, "x", 1); });
  CHECK(returned == bytes.data() + 8);
}

TEST_CASE("an array is aligned for its element, and an allocator is told", "[core]") {
  struct alignas(256) wide {
    char first;
  };
  list<vector<wide>> arrays;
  for (int i = 0; i < 8; ++i) {
    CHECK(reinterpret_cast<std::uintptr_t>(arrays.emplace_back(exec(), "x", 1).data()) % 256 == 0);
  }

  std::string asked;
  const auto note = [&](const kernels::memory_request& request) {
    asked += std::string(request.label) + ' ' + std::to_string(request.bytes) + ' ' +
             std::to_string(request.alignment) + ';';
  };
  const auto lending = kernels::with_allocator<space>(
      exec(), [&](const auto& request) { return note(request), arrays.front().data(); },
      [&](void* /*data*/, const auto& request) { note(request); });
  CHECK(vector<wide>(lending, "wide", 1).size() == 1);
  CHECK(vector<char>(lending, "narrow", 3).size() == 3);
  CHECK(asked == "wide 256 256;wide 256 256;narrow 3 16;narrow 3 16;");
}

}  // namespace test
