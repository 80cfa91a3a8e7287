// Which calls fence, as the hooks count it. overlap_cuda_test.cpp checks the same by behaviour.

#include <set>

#include "support/recorder.hpp"
#include "support/small_solve.hpp"

namespace test {

using kernels::without_initializing;
using T = any_scalar;

#if KERNELS_HAS_CUDA
using all_spaces = std::conditional_t<
    on_host, std::tuple<host_space>,
    std::tuple<kernels::cuda_space, kernels::managed_space, kernels::pinned_space>>;
#else
using all_spaces = std::tuple<host_space>;
#endif

TEMPLATE_LIST_TEST_CASE("with an instance, arrays never fence", "[core]", all_spaces) {
  recorder seen;
  kernels::vector<int, TestType> x(exec(), "x", 10);
  CHECK(seen.summary() == "allocate x, kernel zero");
  seen.clear();
  kernels::matrix<int, TestType> a(exec(), without_initializing, "a", 4, 4);
  CHECK(seen.summary() == "allocate a");

  realloc(exec(), a, 3, 3);
  resize(exec(), a, 5, 4);
  resize(exec(), x, 20);
  kernels::copy(exec(), x.view().slice(0, 10), x.view().slice(1, 10));
  const auto duplicate = kernels::copy_to<TestType>(exec(), a);
  const kernels::csr_matrix<T, TestType> sparse(exec(), "sparse", 2, 2, 0);
  CHECK(seen.count(event_kind::copy) == 4);
  CHECK(seen.count(event_kind::fence) == 0);
  CHECK(seen.all_on(exec().id()));
}

TEMPLATE_LIST_TEST_CASE("with an instance, uploads and gapless downloads never fence", "[core]",
                        all_spaces) {
  list<int> host{1, 2, 3, 4, 5, 6};
  const kernels::vector_view<int, host_space> all(host.data(), 6);
  kernels::vector<int, host_space> temporary("temporary", 2);
  temporary[1] = 9;
  auto matrix = generated<T>("grid5-3").on_host();

  const recorder seen;
  auto x = kernels::copy_to<TestType>(exec(), all.slice(0, 3, 2));
  kernels::copy(exec(), std::move(temporary), x.view().slice(1, 2, -1));
  const auto back =
      kernels::copy_to<host_space>(exec(), kernels::copy_to<space>(exec(), std::move(x)));
  const auto a = kernels::copy_to<TestType>(exec(), std::move(matrix));
  CHECK(seen.count(event_kind::fence) == 0);
  exec().fence();
  CHECK(list<int>(back.data(), back.data() + 3) == list<int>{9, 0, 5});
  CHECK(download(a.row_offsets()).back() == 33);
}

TEMPLATE_LIST_TEST_CASE("what a copy stores in host_space, the next one reads", "[core]",
                        all_spaces) {
  const auto x = kernels::copy_to<TestType>(upload<int>({1, 2, 3}));
  list<int> host(3);
  const kernels::vector_view<int, host_space> all(host.data(), 3);
  kernels::copy(exec(), x, all.slice(2, 3, -1));
  CHECK(host == list<int>{3, 2, 1});
  kernels::copy(exec(), all.slice(0, 2), all.slice(1, 2));
  CHECK(download(kernels::copy_to<space>(exec(), all)) == list<int>{3, 3, 2});
}

TEST_CASE("a temporary's memory is freed by the next fence", "[core]") {
  vector<int> x(exec(), "x", 5);
  exec().fence();
  const recorder seen;
  kernels::copy(exec(), kernels::vector<int, host_space>("temporary", 5), x);
  exec().fence();
  check_contains(seen.summary(), "free temporary");
}

TEMPLATE_LIST_TEST_CASE("with no instance, the last thing a call does is to fence", "[core]",
                        all_spaces) {
  recorder seen;
  const auto check_ready = [&](const std::string& operation) {
    REQUIRE_FALSE(seen.events().empty());
    CHECK(seen.events().back().kind == event_kind::fence);
    CHECK(seen.events().back().name == operation);
    CHECK(seen.events().back().instance == seen.events().front().instance);
    seen.clear();
  };
  kernels::vector<int, TestType> x("x", 4);
  check_ready("array");
  kernels::vector<int, TestType> y(without_initializing, "y", 4);
  check_ready("array");
  const kernels::csr_matrix<T, TestType> a("a", 2, 2, 0);
  check_ready("csr_matrix");
  kernels::copy(x, y);
  check_ready("copy");
  resize(x, 6);
  check_ready("resize");
  resize(without_initializing, x, 5);
  check_ready("resize");
  realloc(y, 6);
  check_ready("realloc");
  realloc(without_initializing, y, 5);
  check_ready("realloc");

  const auto on_the_host = kernels::copy_to<host_space>(x);
  CHECK(list<int>(on_the_host.data(), on_the_host.data() + 5) == list<int>(5));
  const auto a_on_the_host = kernels::copy_to<host_space>(a);
  CHECK(a_on_the_host.row_offsets()[2] == 0);
}

TEST_CASE("kernels and plans fence only where the manual says", "[core]") {
  auto a = generated<T>("circuit-12").in_space();
  vector<T> x(exec(), "x", a.rows());
  vector<T> y(exec(), "y", a.rows());
  kernels::spmv_plan plan(exec(), a);
  const kernels::jacobi diagonal(exec(), a);
  kernels::spmv(exec(), 1, a, x, 0, y);  // grows the scratch space

  recorder seen;
  kernels::fill(exec(), x, 1);
  kernels::axpby(exec(), 2, x, 3, y);
  kernels::spmv(exec(), 1, a, x, 0, y);
  plan.update_values(exec());
  plan.apply(exec(), x, y);
  diagonal.apply(exec(), x, y);
  CHECK(seen.count(event_kind::kernel) == std::ssize(seen.events()));
  CHECK(seen.count(event_kind::kernel) >= 5);
  seen.clear();
  kernels::dot(exec(), x, y);
  CHECK(seen.summary() == (on_host ? "kernel dot" : "kernel dot, fence dot"));
}

TEST_CASE("a solve stays on its instance, and the one that captures its loop", "[core]") {
  const small_solve problem;
  const space::exec own;
  const recorder seen;
  problem.run(own);
  CHECK(seen.count(event_kind::kernel) > 12);
  std::set<std::uint64_t> others;
  for (const auto& event : seen.events()) {
    if (event.instance == own.id()) continue;
    others.insert(event.instance);
    CHECK(event.name != "solver loop");
  }
  CHECK(others.size() == (!on_host && uses_graph() ? 1 : 0));
  CHECK_FALSE(others.contains(exec().id()));
}

}  // namespace test
