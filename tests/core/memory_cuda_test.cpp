#include <cuda_runtime_api.h>

#include <numeric>

#include "support/managed_stand_in.hpp"
#include "support/sparse.hpp"

namespace test {

using kernels::cuda_space;
using kernels::managed_space;
using kernels::pinned_space;
using kernels::without_initializing;

TEST_CASE("CUDA IPC accepts an array, unless it is from the pool", "[core]") {
  const auto can_share = [](void* data) {
    cudaIpcMemHandle_t handle{};
    const cudaError_t status = cudaIpcGetMemHandle(&handle, data);
    cudaGetLastError();
    return status == cudaSuccess;
  };
  kernels::vector<int, cuda_space> with_instance(exec(), "x", 1000);
  kernels::vector<int, cuda_space> without("y", 1000);
  CHECK(can_share(with_instance.data()) == (KERNELS_HAS_CUDA_MALLOC_ASYNC == 0));
  CHECK(can_share(without.data()));
}

TEST_CASE("the pool keeps freed memory until it is trimmed", "[core]") {
  constexpr std::size_t bytes = std::size_t{256} << 20;
  kernels::trim_pool(exec());
  const std::size_t before = kernels::pool_bytes(exec());
  kernels::vector<char, cuda_space> x(exec(), without_initializing, "x", bytes);
  x = {};
  exec().fence();
  const std::size_t held = kernels::pool_bytes(exec());
  CHECK((KERNELS_HAS_CUDA_MALLOC_ASYNC != 0 ? held >= bytes : held == 0));
  kernels::trim_pool(exec(), held);
  CHECK(kernels::pool_bytes(exec()) == held);
  kernels::trim_pool(exec());
  CHECK(kernels::pool_bytes(exec()) <= before);

  cudaMemPool_t theirs = nullptr;
  std::uint64_t threshold = 1;
  REQUIRE(cudaDeviceGetDefaultMemPool(&theirs, exec().device()) == cudaSuccess);
  cudaMemPoolGetAttribute(theirs, cudaMemPoolAttrReleaseThreshold, &threshold);
  CHECK(threshold == 0);
}

TEMPLATE_TEST_CASE("the host and its kernels reach an array after a fence", "[core]", pinned_space,
                   managed_space) {
  auto x = kernels::copy_to<TestType>(exec(), upload<any_scalar>({3, 4}));
  exec().fence();
  CHECK(x[1] == any_scalar{4});
  const kernels::host_exec host;
  CHECK(kernels::nrm2(host, host_view(std::as_const(x))) == 5);
  kernels::scal(host, 2, host_view(x.view().slice(1, 1)));
  CHECK(download(x) == list<any_scalar>{3, 8});
}

TEST_CASE("a strided copy larger than its staging space arrives whole", "[core]") {
  constexpr std::int64_t rows = 1501;
  constexpr std::int64_t cols = 1999;
  list<int> sent(rows * cols);
  std::iota(sent.begin(), sent.end(), 0);
  kernels::matrix<int, space> a(exec(), "a", rows, cols, kernels::layout::row_major);
  kernels::copy(exec(), kernels::matrix_view<const int, host_space>(sent.data(), rows, cols), a);
  list<int> received(sent.size());
  kernels::copy(exec(), a, kernels::matrix_view<int, host_space>(received.data(), rows, cols));
  const list<int> last_row = download(a.view().row(rows - 1));
  CHECK(last_row[2] == 3 * rows - 1);
  CHECK((received == sent));
}

TEST_CASE("a graph refuses a copy that the host would carry out", "[core]") {
  list<int> host(4);
  vector<int> x(exec(), "x", 2);
  const auto copy_strided = [&] {
    kernels::copy(exec(), x, kernels::vector_view<int, host_space>(host.data(), 2, 2));
  };
  copy_strided();
  exec().fence();
  REQUIRE(cudaStreamBeginCapture(exec().stream(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  check_refused("a graph cannot capture", copy_strided);
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamEndCapture(exec().stream(), &graph) == cudaSuccess);
  cudaGraphDestroy(graph);
}

TEST_CASE("a graph refuses to make the scratch space grow", "[core]") {
  const auto a = generated<any_scalar>("grid5-50").in_space();
  const vector<any_scalar> x = upload(list<any_scalar>(2500, 1));
  vector<any_scalar> y(exec(), "y", 2500);
  exec().fence();
  const kernels::cuda_exec fresh;
  REQUIRE(cudaStreamBeginCapture(fresh.stream(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  check_refused("once before the capture", [&] { kernels::spmv(fresh, 1, a, x, 0, y); });
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamEndCapture(fresh.stream(), &graph) == cudaSuccess);
  cudaGraphDestroy(graph);
  CHECK(kernels::nrm2(fresh, x) == 50);
}

TEST_CASE("a graph captures dense calls that do not wait", "[core]") {
  using T = any_scalar;
  const kernels::cuda_exec own;
  kernels::matrix<T, space> a(own, "a", 40, 40);
  kernels::matrix<T, space> c(own, "c", 40, 40);
  kernels::batch<T, space> small(own, "small", 1, 1, 40);
  vector<kernels::member_status> status(own, "status", 40);
  const auto enqueue = [&] {
    kernels::gemm(own, 1, a, a, 0, c);
    kernels::gemm(own, 1, a.view().block(0, 0, 2, 40), a.view().block(0, 0, 40, 2), -1,
                  c.view().block(0, 0, 2, 2));
    kernels::sum(own, c, small.view().as_columns().row(0));
    kernels::batched::inverse(own, small, status);
  };
  enqueue();
  kernels::fill(own, a, 1);
  REQUIRE(cudaStreamBeginCapture(own.stream(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  enqueue();
  const auto huge = kernels::matrix_view<T, space>::strided(a.data(), {40, 1 << 20}, {});
  check_refused("a graph cannot capture the allocation",
                [&] { kernels::gemm(own, 1, huge, huge.transposed(), 0, c); });
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  REQUIRE(cudaStreamEndCapture(own.stream(), &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&ready, graph) == cudaSuccess);
  CHECK(cudaGraphLaunch(ready, own.stream()) == cudaSuccess);
  const list<T> inverses = download(own, small.view().as_columns().row(0));
  CHECK(std::abs(inverses[1] - scalar<T>(1.0 / 1520)) < 1e-9);
  CHECK(std::abs(inverses[2] - scalar<T>(1.0 / 1600)) < 1e-9);
  cudaGraphExecDestroy(ready);
  cudaGraphDestroy(graph);
}

TEST_CASE("a graph captures the refresh of every plan that makes a matrix", "[core]") {
  using T = any_scalar;
  auto plain = generated<T>("rmat-13");
  auto a = plain.in_space();
  const auto p = untidy<T>(a.rows(), a.rows(), 2, 1).in_space();
  kernels::transpose_plan transposed(exec(), a);
  kernels::add_plan sum(exec(), 1, a, 2, transposed.result());
  kernels::triple_product_plan triple(exec(), p, sum.result(),
                                      {.keep_positions = true, .symbolic_only = true});
  kernels::spgemm_plan square(exec(), sum.result(), a);
  redraw(plain, a, 1);
  exec().fence();

  const kernels::cuda_exec fresh;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  REQUIRE(cudaStreamBeginCapture(fresh.stream(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  transposed.update_values(fresh);
  sum.update_values(fresh);
  triple.update_values(fresh);
  square.update_values(fresh);
  REQUIRE(cudaStreamEndCapture(fresh.stream(), &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&ready, graph) == cudaSuccess);
  CHECK(cudaGraphLaunch(ready, fresh.stream()) == cudaSuccess);
  fresh.fence();
  const auto expected = kernels::add(exec(), 1, a, 2, kernels::transpose(exec(), a));
  CHECK(same_bits(triple.result(), kernels::triple_product(exec(), p, expected)));
  CHECK(same_bits(square.result(), kernels::spgemm(exec(), expected, a)));
  cudaGraphExecDestroy(ready);
  cudaGraphDestroy(graph);
}

TEST_CASE("hints reach CUDA with the bytes that a view spans", "[core]") {
  auto& last = kernels::stand_in::last_hint();
  kernels::vector<int, managed_space> x(exec(), "x", 100);
  prefetch(exec(), x.view().slice(90, 5, -20));
  CHECK(last.data == x.data() + 10);
  CHECK(last.bytes == 81 * sizeof(int));
  CHECK(last.stream == exec().stream());
  CHECK(last.location.type == cudaMemLocationTypeDevice);
  prefetch(exec(), x, kernels::location::host);
  CHECK(last.location.type == cudaMemLocationTypeHost);

  const auto check_advice = [&](kernels::advice hint, cudaMemoryAdvise expected, bool for_host) {
    advise(exec(), x, hint);
    CHECK((last.advice == expected));
    CHECK((last.location.type == cudaMemLocationTypeHost) == for_host);
  };
  check_advice(kernels::advice::read_mostly, cudaMemAdviseSetReadMostly, false);
  check_advice(kernels::advice::prefer_device, cudaMemAdviseSetPreferredLocation, false);
  check_advice(kernels::advice::prefer_host, cudaMemAdviseSetPreferredLocation, true);
  check_advice(kernels::advice::accessed_by_device, cudaMemAdviseSetAccessedBy, false);
  check_advice(kernels::advice::accessed_by_host, cudaMemAdviseSetAccessedBy, true);
  check_advice(kernels::advice::none, cudaMemAdviseUnsetAccessedBy, true);

  const kernels::csr_matrix<any_scalar, managed_space> a(exec(), "a", 2, 2, 3);
  prefetch(exec(), a);
  CHECK(last.data == a.values().data());

  last = {};
  prefetch(exec(), x.view().slice(0, 0));
  prefetch(exec(), kernels::vector<int, cuda_space>(exec(), "not managed", 1));
  CHECK(last.data == nullptr);
}

}  // namespace test
