// Which calls wait, seen by a kernel that is still running when they return.
#include <chrono>
#include <future>
#include <numeric>
#include <thread>

#include "support/probes.hpp"
#include "support/reference.hpp"

namespace test {

using kernels::cuda_exec;
using kernels::cuda_space;
using kernels::pinned_space;
using T = any_scalar;

TEMPLATE_TEST_CASE("an allocation returns while a kernel still runs", "[overlap]", cuda_space,
                   kernels::managed_space, pinned_space) {
  const cuda_exec other;
  const kernels::vector<int, TestType> loads_the_zeroing(exec(), "first", 1 << 20);
  for (const cuda_exec& busy_one : {other, exec()}) {
    gate busy(busy_one);
    const kernels::vector<int, TestType> x(exec(), "x", 1 << 20);
    CHECK(busy.is_shut());
    busy.open();
    CHECK((download(x) == list<int>(1 << 20)));
  }
}

TEST_CASE("a fence waits for its instance alone, and is enough", "[overlap]") {
  const plain_matrix<T> plain = generated<T>("grid5-50");
  const auto a = plain.in_space();
  vector<T> x(exec(), "x", a.cols());
  vector<T> y(exec(), "y", a.rows());
  kernels::vector<T, pinned_space> result(exec(), "result", a.rows());
  const auto enqueue = [&](T value) {
    kernels::fill(exec(), x, value);
    kernels::spmv(exec(), 1, a, x, 0, y);
    kernels::copy(exec(), y, result);
  };
  const auto is_product_of = [&](T value) {
    const list<T> computed(result.data(), result.data() + a.rows());
    return first_wrong(plain.product(1, list<T>(computed.size(), value), 0, {}), computed) == -1;
  };
  enqueue(1);
  {
    const gate elsewhere{cuda_exec()};
    enqueue(2);
    exec().fence();
    CHECK(elsewhere.is_shut());
    CHECK(is_product_of(2));
  }
  gate here(exec());
  enqueue(3);
  CHECK(here.is_shut());
  CHECK(is_product_of(2));
  here.open();
  exec().fence();
  CHECK(is_product_of(3));
}

TEST_CASE("pinned and strided copies are enqueued behind a running kernel", "[overlap]") {
  kernels::vector<int, pinned_space> first("first", 4);
  kernels::vector<int, pinned_space> second("second", 4);
  kernels::vector<int, cuda_space> on_device("on device", 4);
  kernels::vector<int, pinned_space> third("third", 4);
  list<int> pageable(8);
  const auto enqueue = [&] {
    kernels::copy(exec(), kernels::vector_view<int, host_space>(pageable.data(), 4, 2), on_device);
    kernels::copy(exec(), on_device, first);
    kernels::copy(exec(), first, on_device.view().slice(3, 4, -1));
    kernels::copy(exec(), on_device, second);
    kernels::copy(exec(), second, third);
  };
  enqueue();
  gate busy(exec());
  std::iota(pageable.begin(), pageable.end(), 1);
  enqueue();
  CHECK(busy.is_shut());
  CHECK(third[0] == 0);
  busy.open();
  CHECK(download(third) == list<int>{7, 5, 3, 1});
}

TEST_CASE("a temporary outlives its call until the copy has run", "[overlap]") {
  vector<int> x(exec(), "x", 1000);
  const auto reversed = x.view().slice(999, 1000, -1);
  const auto sevens = [] {
    kernels::vector<int, host_space> values("temporary", 1000);
    std::fill_n(values.data(), 1000, 7);
    return values;
  };
  kernels::copy(exec(), kernels::vector<int, host_space>("loads the kernel", 1000), reversed);
  gate busy(exec());
  kernels::copy(exec(), sevens(), reversed);
  const kernels::vector<int, host_space> would_take_its_memory("zeros", 1000);
  CHECK(busy.is_shut());
  busy.open();
  CHECK(download(x) == list<int>(1000, 7));
}

TEST_CASE("with no instance, a copy or a resize waits for work on any", "[overlap]") {
  vector<T> x(exec(), "x", 4);
  kernels::fill(exec(), x, 1);
  const auto behind_slow_fill = [&](T value, const auto& call) {
    gate busy(exec());
    kernels::fill(exec(), x, value);
    const auto opener = std::async(std::launch::async, [&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      busy.open();
    });
    return call();
  };
  CHECK(behind_slow_fill(2, [&] { return kernels::copy_to<host_space>(x)[3]; }) == T{2});
  x = vector<T>("x", 4);
  behind_slow_fill(3, [&] { resize(x, 5); });
  CHECK(download(x) == list<T>{3, 3, 3, 3, 0});
}

#if KERNELS_HAS_CUDA_MALLOC_ASYNC
TEST_CASE("with the pool, freeing and resizing do not wait either", "[overlap]") {
  kernels::vector<int, cuda_space> x = kernels::copy_to<cuda_space>(exec(), upload<int>({1, 2}));
  resize(exec(), x, 3);
  gate busy(exec());
  resize(exec(), x, 4);
  kernels::vector<int, cuda_space> y(exec(), "y", 100);
  realloc(exec(), y, 200);
  y = {};
  CHECK(busy.is_shut());
  busy.open();
  CHECK(download(x) == list<int>{1, 2, 0, 0});
}
#endif

}  // namespace test
