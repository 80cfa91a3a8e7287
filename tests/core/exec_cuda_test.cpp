#include <cuda_runtime_api.h>

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

#include "support/child.hpp"
#include "support/probes.hpp"
#include "support/small_solve.hpp"

namespace test {

using T = any_scalar;

/// In this mode an allocation or a wait would fail the capture.
static std::shared_ptr<CUgraphExec_st> captured(const std::function<void()>& enqueue) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  REQUIRE(cudaStreamBeginCapture(exec().stream(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  enqueue();
  REQUIRE(cudaStreamEndCapture(exec().stream(), &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&runnable, graph) == cudaSuccess);
  cudaGraphDestroy(graph);
  return {runnable, cudaGraphExecDestroy};
}

TEST_CASE("an instance borrows a stream, the null stream too", "[core]") {
  check_refused("another stream in each thread",
                [] { return kernels::cuda_exec::borrow(cudaStreamPerThread); });
  cudaStream_t own = nullptr;
  REQUIRE(cudaStreamCreate(&own) == cudaSuccess);
  for (cudaStream_t stream : {own, cudaStream_t{}}) {
    const auto borrowed = kernels::cuda_exec::borrow(stream);
    CHECK(borrowed.stream() == stream);
    vector<T> x(borrowed, "x", 1000);
    kernels::fill(borrowed, x, 2);
    CHECK(kernels::dot(borrowed, x, x) == T{4000});
    const small_solve problem;
    CHECK((problem.run(borrowed) == problem.run(exec())));
  }
  CHECK(cudaStreamDestroy(own) == cudaSuccess);
  check_refused("there is no device 99", [] { return kernels::cuda_exec(99); });
}

TEST_CASE("wait_for orders two instances without blocking the host", "[core]") {
  const kernels::cuda_exec first;
  const kernels::cuda_exec second;
  vector<T> x(first, "x", 1000);
  kernels::fill(first, x, 1);  // loading a kernel for the first time may wait for the device
  first.fence();
  CHECK(kernels::dot(second, x, x) == T{1000});

  std::atomic<bool> slept = false;
  const auto sleep = [](void* flag) {
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    *static_cast<std::atomic<bool>*>(flag) = true;
  };
  REQUIRE(cudaLaunchHostFunc(first.stream(), sleep, &slept) == cudaSuccess);
  kernels::fill(first, x, 3);
  second.wait_for(first);
  CHECK_FALSE(slept.load());
  CHECK(kernels::dot(second, x, x) == T{9000});
}

TEST_CASE("every form of a plan, and its update, can be captured in a graph", "[sparse]") {
  const kernels::spmv_options choices[] = {
      {}, {.mode = kernels::mode::adjoint}, {.low_memory = true}, {.float_values = true}};
  for (const char* name : {"grid7-20", "circuit-14", "rmat-16"}) {
    auto a = generated<T>(name).in_space();
    const std::int64_t n = a.rows();
    const vector<T> values = upload(random_values<T>(4 * n, 3));
    const auto x = values.view().slice(0, n);
    for (const kernels::spmv_options& options : choices) {
      kernels::spmv_plan plan(exec(), a, options);
      CAPTURE(name, plan.describe());
      const auto enqueue = [&](vector<T>& results) {
        const auto part = [&](int index) { return results.view().slice(index * n, n); };
        plan.update_values(exec());
        plan.apply(exec(), kernels::matrix_view<const T, space>(values.data(), n, 4),
                   kernels::matrix_view<T, space>(results.data(), n, 4));
        plan.residual(exec(), x, x, part(4));
        plan.jacobi_step(exec(), 2, x, x, x, part(5));
        plan.apply_dot(exec(), x, x, part(6), part(7).slice(0, 1));
      };
      vector<T> replayed(exec(), "replayed", 8 * n);
      vector<T> called(exec(), "called", 8 * n);

      const auto graph = captured([&] { enqueue(replayed); });
      kernels::scal(exec(), 2, a.values());
      REQUIRE(cudaGraphLaunch(graph.get(), exec().stream()) == cudaSuccess);
      enqueue(called);
      CHECK((download(replayed) == download(called)));
    }
  }
}

TEST_CASE("triangular solves and preconditioners can be captured, and replayed often",
          "[triangular]") {
  auto a = generated<T>("grid7-20").in_space();
  kernels::triangular_plan plan(exec(), kernels::triangle::upper, a);
  const kernels::ilu m(exec(), a);
  const kernels::direct_solver factors(exec(), a);
  vector<T> replayed = upload(random_values<T>(a.rows(), 1));
  vector<T> called = kernels::copy_to<space>(exec(), replayed);
  const auto enqueue = [&](vector<T>& x) {
    plan.update_values(exec());
    plan.apply(exec(), x, x);
    m.apply(exec(), x, x);
    factors.apply(exec(), kernels::mode::transposed, x, x);
  };
  const auto graph = captured([&] { enqueue(replayed); });
  for (int round = 0; round < 3; ++round) {
    kernels::scal(exec(), 2, a.values());
    REQUIRE(cudaGraphLaunch(graph.get(), exec().stream()) == cudaSuccess);
    enqueue(called);
    CHECK((download(replayed) == download(called)));
  }
  captured([&] {
    check_refused("first call in a transposed mode",
                  [&] { m.apply(exec(), kernels::mode::adjoint, called, called); });
  });
}

TEMPLATE_LIST_TEST_CASE("device data must be aligned to its size", "[dense]", scalars) {
  vector<char> bytes(exec(), "bytes", 64);
  auto* shifted = reinterpret_cast<TestType*>(bytes.data() + sizeof(TestType) / 2);
  check_refused("must be aligned to " + std::to_string(sizeof(TestType)), [&] {
    kernels::fill(exec(), kernels::vector_view<TestType, space>(shifted, 2), 1);
  });
}

TEST_CASE("an instance is refused in a forked child", "[core]") {
  vector<T> x(exec(), "x", 10);
  CHECK(kernels::dot(exec(), x, x) == T{0});
  CHECK(succeeds_in_child([&] {
    const auto message = message_of<kernels::device_error>([&] { kernels::dot(exec(), x, x); });
    x = {};
    return message.find("before a fork") != std::string::npos;
  }));
  CHECK(kernels::dot(exec(), x, x) == T{0});
}

TEST_CASE("calls neither need nor change the current device", "[core]") {
  const small_solve problem;
  const auto expected = problem.run(exec());
  const int last = static_cast<int>(kernels::devices().size()) - 1;
  const auto on_last = [&] {
    const kernels::cuda_exec there(last);
    vector<T> x(partition_space(there, 1, 1).front(), "x", 4);
    resize(x, 100);
    kernels::fill(there, x, 1);
    const T sum = kernels::dot(there, x, x);
    int current = -1;
    cudaGetDevice(&current);
    return sum == T{100} && current == 0;
  };
  const auto from_last = [&] {
    cudaSetDevice(last);
    const bool right = problem.run(exec()) == expected;
    int current = -1;
    cudaGetDevice(&current);
    return right && current == last;
  };
  // Each on a new thread, which has no context yet.
  CHECK(std::async(std::launch::async, on_last).get());
  CHECK(std::async(std::launch::async, from_last).get());
}

// Hidden: nothing works in this process afterwards.
TEST_CASE("after a sticky fault every call throws, and exit does not crash", "[.sticky]") {
  using error = kernels::device_error;
  const kernels::cuda_exec other;
  const auto a = generated<T>("grid5-4").in_space();
  vector<T> x(exec(), "x", a.rows());
  vector<T> y(exec(), "y", a.rows());
  cause_sticky_fault(exec());
  check_refused<error>("waiting: ", [] { exec().fence("waiting"); });
  CHECK_THROWS_AS(other.fence(), error);
  CHECK_THROWS_AS(kernels::fill(other, x, 1), error);
  CHECK_THROWS_AS(kernels::dot(exec(), x, x), error);
  CHECK_THROWS_AS(kernels::copy(exec(), x, y), error);
  CHECK_THROWS_AS(kernels::spmv_plan(exec(), a), error);
  CHECK_THROWS_AS(vector<T>(exec(), "z", 1), error);
  CHECK_THROWS_AS(partition_space(exec(), 1, 1), error);

  kernels::vector<T, host_space> on_the_host("still works", 4);
  CHECK(kernels::nrm2(kernels::host_exec(), on_the_host) == 0);
}

}  // namespace test
