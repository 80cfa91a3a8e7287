#include <future>
#include <optional>
#include <stdexcept>

#include "support/fixture.hpp"
#include "support/recorder.hpp"

namespace test {

using kernels::profiling_event;
using T = any_scalar;

TEST_CASE("events carry their label, instance and memory", "[core]") {
  const recorder seen;
  const void* data = nullptr;
  {
    vector<T> x(exec(), kernels::without_initializing, "x", 10);
    data = x.data();
    kernels::fill(exec(), x, 1);
    kernels::fill(exec(), x.view().slice(0, 0), 1);
    exec().fence("mine");
  }
  REQUIRE(seen.summary() == "allocate x, kernel fill, fence mine, free x");
  CHECK(seen.all_on(exec().id()));
  for (const auto& event : {seen.events().front(), seen.events().back()}) {
    CHECK(event.data == data);
    CHECK(event.bytes == 10 * sizeof(T));
    CHECK(event.memory == space::kind);
    CHECK((event.stream == nullptr) == on_host);
    CHECK((event.device == -1) == on_host);
  }
}

TEST_CASE("a copy is reported under its target's label", "[core]") {
  const vector<int> from(exec(), "from", 3);
  vector<int> to(exec(), "to", 3);
  const recorder seen;
  kernels::copy(exec(), from, to);
  const auto& event = seen.events().back();
  CHECK(event.kind == event_kind::copy);
  CHECK(event.name == "to");
  CHECK(event.data == to.data());
  CHECK(event.bytes == 12);
}

TEST_CASE("callbacks come in pairs while their hook lives, also around a failure", "[core]") {
  const auto refusing =
      kernels::with_allocator<space>(exec(), [](auto...) { return nullptr; }, [](auto...) {});
  std::string log;
  {
    const kernels::profiling_hook hook(
        [&](const profiling_event& event) { log += "<" + std::string(event.label); },
        [&](const profiling_event& event) { log += event.data == nullptr ? ">" : "!>"; });
    exec().fence("a");
    CHECK_THROWS_AS(vector<T>(refusing, "b", 1), kernels::allocation_error);
  }
  exec().fence("c");
  CHECK(log == "<a><b>");
}

TEST_CASE("a hook that is made during an event does not see its end", "[core]") {
  const recorder earlier;
  std::optional<recorder> later;
  const auto hooking = kernels::with_allocator<space>(
      exec(), [&](auto...) { return later.emplace(), nullptr; }, [](auto...) {});
  CHECK_THROWS_AS(vector<T>(hooking, "x", 1), kernels::allocation_error);
  CHECK(earlier.summary() == "allocate x");
  CHECK((later && later->events().empty()));
}

TEST_CASE("a callback that throws disturbs neither the call nor other hooks", "[core]") {
  const kernels::profiling_hook faulty([](const auto&) { throw std::runtime_error("mine"); });
  const recorder seen;
  CHECK(download(vector<int>(exec(), "x", 2)) == list<int>{0, 0});
  CHECK(seen.count(event_kind::free) >= 1);
}

TEST_CASE("callbacks run one at a time, while hooks come and go", "[core][threaded]") {
  int fences = 0;
  const kernels::profiling_hook counting([&](const profiling_event& /*unused*/) { ++fences; });
  list<std::future<void>> threads;
  for (int t = 0; t < 4; ++t) {
    threads.push_back(std::async(std::launch::async, [] {
      for (int i = 0; i < 2000; ++i) {
        const recorder passing;
        exec().fence();
      }
    }));
  }
  for (auto& thread : threads) thread.get();
  CHECK(fences == 8000);
}

}  // namespace test
