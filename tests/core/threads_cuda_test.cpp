// What the caller's other threads do with CUDA harms neither side; and which operators a solver's
// graph takes.
#include <cuda_runtime_api.h>

#include <atomic>
#include <thread>

#include "support/probes.hpp"
#include "support/recorder.hpp"
#include "support/small_solve.hpp"
#include "support/solving.hpp"

namespace test {
namespace {

int count_solver_loops(const recorder& seen) {
  return static_cast<int>(std::ranges::count(seen.events(), "solver loop", &recorder::entry::name));
}

}  // namespace

TEST_CASE("solves go on beside a thread that waits for the whole device", "[solve][captured]") {
  using S = any_scalar;
  const auto a = hermitian<S>("grid5-40").in_space();
  const vector<S> b = upload(random_values<S>(1600, 1));
  const kernels::spmv_plan plan(exec(), a);
  const kernels::linear_operator<S, space> lambda(
      1600, [&](const space::exec& on, auto x, auto y) { plan.apply(on, x, y); },
      kernels::capturable);
  std::atomic<int> failed_waits = 0;
  std::jthread other([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) failed_waits += cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
  });
  vector<S> x(exec(), "x", 1600);
  const auto check_solves = [&](kernels::linear_solver<S, space> with, int least_loops = 75) {
    const recorder seen;
    for (int round = 0; round < 75; ++round) {
      kernels::fill(exec(), x, 0);
      REQUIRE(with.solve(exec(), b, x).converged());
    }
    CHECK(count_solver_loops(seen) >= least_loops);
  };
  const kernels::solver_options options{.tolerance = reachable<S>};
  // The first trip is outside the graph, and with exact factors it is the whole first solve.
  for (const std::string& name : preconditioner_choices()) {
    CAPTURE(name);
    check_solves(kernels::make_solver(exec(), plan, {"auto", name, options}),
                 name == "direct" ? 74 : 75);
  }
  check_solves(kernels::cg(exec(), lambda, options));
  other = {};
  CHECK(failed_waits == 0);
}

TEST_CASE("the library works beside another thread's capture, and leaves it whole",
          "[core][captured]") {
  const small_solve task;
  const list<any_scalar> expected = task.run(exec());
  const auto a = hermitian<any_scalar>("grid5-40").in_space();
  const vector<any_scalar> b = upload(random_values<any_scalar>(1600, 1));
  space::exec part = partition_space(exec(), 1, 1)[0];
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreate(&stream) == cudaSuccess);  // blocking, as most are
  vector<int> target(exec(), "target", 1);
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  REQUIRE(cudaMemsetAsync(target.data(), 0, sizeof(int), stream) == cudaSuccess);
  list<any_scalar> found;
  std::string failure;
  std::thread([&] {
    failure = message_of<kernels::error>([&] {
      found = task.run(space::exec());
      const space::exec own;
      for (const std::string& name : preconditioner_choices()) {
        const kernels::spmv_plan plan(own, a);
        vector<any_scalar> x(own, "x", a.rows());
        std::ignore = kernels::make_solver(own, plan, {"gmres", name}).solve(own, b, x);
      }
      kernels::nrm2(part, b);
      kernels::nrm2(partition_space(own, 1, 1)[0], b);
      part = own;  // which ends its green context
      kernels::matrix<any_scalar, space> dense(own, "dense", 100, 100),
          product(own, "product", 100, 100);
      kernels::gemm(own, 1, dense, dense, 0, product);  // by cuBLAS
      vector<int> without_instance("y", 100);
      kernels::resize(without_instance, 200);
      kernels::copy_to<kernels::pinned_space>(without_instance);
    });
  }).join();
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  CHECK(failure == "(nothing was thrown)");
  CHECK((found == expected));
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

TEST_CASE("an operator with CUDA calls of its own joins the graph if that can hold them",
          "[solve][captured]") {
  using S = any_scalar;
  const auto a = hermitian<S>("grid5-40").in_space();
  const vector<S> b = upload(random_values<S>(1600, 1));
  const kernels::spmv_plan plan(exec(), a);
  const kernels::solver_options options{.tolerance = reachable<S>};
  vector<S> expected(exec(), "x", 1600);
  REQUIRE(kernels::cg(exec(), plan, options).solve(exec(), b, expected).converged());

  const auto takes_graph = [&](const std::function<void(const space::exec&)>& also) {
    const auto copy_and_more = [&](const space::exec& on, auto x, auto y) {
      cudaMemcpyAsync(y.data(), x.data(), sizeof(S) * 1600, cudaMemcpyDefault, on.stream());
      also(on);
    };
    kernels::cg<S, space> method(exec(), plan, {1600, copy_and_more, kernels::capturable}, options);
    const recorder seen;
    for (const space::exec& on : {exec(), exec(), partition_space(exec(), 1, 1)[0]}) {
      vector<S> x(on, "x", 1600);
      CHECK(method.solve(on, b, x).converged());
      CHECK(distance(widened(download(on, x)), widened(download(expected))) <= reachable<S>);
    }
    return count_solver_loops(seen) > 0;
  };
  CHECK(takes_graph([](const space::exec& /*on*/) {}));
  CHECK_FALSE(takes_graph(
      [](const space::exec& on) { cudaLaunchHostFunc(on.stream(), [](void*) {}, nullptr); }));
  CHECK_FALSE(takes_graph([](const space::exec& on) { on.fence(); }));
  CHECK_FALSE(takes_graph([](const space::exec& on) {
    void* memory = nullptr;
    cudaMallocAsync(&memory, 256, on.stream());
    cudaFreeAsync(memory, on.stream());
  }));
}

TEST_CASE("a solver follows values that a graph has given its plan", "[solve][captured]") {
  using S = any_scalar;
  auto a = from_dense<S>({{2}}).in_space();
  kernels::spmv_plan plan(exec(), a);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t update = nullptr;
  REQUIRE(cudaStreamBeginCapture(exec().stream(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  plan.update_values(exec());
  REQUIRE(cudaStreamEndCapture(exec().stream(), &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&update, graph) == cudaSuccess);
  kernels::cg method(exec(), plan, {.tolerance = reachable<S>});
  for (int round = 0; round < 2; ++round) {
    vector<S> x(exec(), "x", 1);
    CHECK(method.solve(exec(), upload<S>({6}), x).converged());
    CHECK(is_near(download(x)[0], 3));
    kernels::fill(exec(), a.values(), 5);
    REQUIRE(cudaGraphLaunch(update, exec().stream()) == cudaSuccess);
    kernels::fill(exec(), a.values(), 2);
  }
  cudaGraphExecDestroy(update);
  cudaGraphDestroy(graph);
}

TEST_CASE("a call without an instance, and a free of pinned memory, wait for parts too",
          "[overlap]") {
  const auto parts = partition_space(exec(), 1, 1);
  const vector<int> x("x", 1);
  const auto check_waits = [&](const auto& call) {
    gate(parts[0]).open();
    parts[0].fence();
    gate busy(parts[0]);
    std::atomic<bool> was_opened = false;
    const std::jthread opener([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      was_opened = true;
      busy.open();
    });
    call();
    CHECK(was_opened);
  };
  check_waits([&] { kernels::copy_to<host_space>(x); });
  kernels::vector<int, kernels::pinned_space> pinned("pinned", 1);
  check_waits([&] { pinned = {}; });
}

TEST_CASE("a kernel's fault is thrown by the next fence of its stream, and of no other", "[core]") {
  using S = any_scalar;
  auto given = from_dense<S>({{1}}).on_host();
  given.column_indices()[0] = 1;
  const auto a = kernels::copy_to<space>(exec(), given);
  const vector<S> x = upload<S>({1});
  vector<S> y = upload<S>({1});
  const space::exec own;
  kernels::spmv(kernels::cuda_exec::borrow(own.stream()), 1, a, x, 0, y);
  REQUIRE(cudaStreamSynchronize(own.stream()) == cudaSuccess);
  CHECK_NOTHROW(exec().fence());
  check_refused("spmv: entry 0 has a column outside", [&] { own.fence(); });
  CHECK_NOTHROW(own.fence());
}

}  // namespace test
