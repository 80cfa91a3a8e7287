#include <thrust/sort.h>

#include <kernels/inline/thrust.hpp>

#include "support/arena.hpp"
#include "support/recorder.hpp"

namespace test {

template <class T>
using thrust_vector = std::conditional_t<on_host, thrust::host_vector<T>, thrust::device_vector<T>>;

template <class Vector>
using view_type = decltype(kernels::view_of(std::declval<Vector&>()));
static_assert(std::is_same_v<view_type<const thrust::host_vector<int>>,
                             kernels::vector_view<const int, host_space>>);
static_assert(std::is_same_v<view_type<thrust::device_vector<int>>,
                             kernels::vector_view<int, kernels::device_space>>);
static_assert(std::is_same_v<view_type<thrust::universal_vector<int>>,
                             kernels::vector_view<int, kernels::managed_space>>);

TEST_CASE("Thrust sorts an array in order with the instance's work", "[inline]") {
  list<float> values = random_values<float>(100'000, 1);
  arena memory;
  const space::exec on = memory.instance();
  const vector<float> unsorted = upload(values);
  vector<float> x(on, "x", unsorted.size());
  const recorder seen;
  kernels::copy(on, unsorted, x);
  thrust::sort(thrust_policy(on), thrust_begin(x), thrust_end(x));
  CHECK(seen.count(event_kind::fence) == 0);
  CHECK((memory.calls > 1) == !on_host);
  CHECK(memory.live_bytes() == values.size() * sizeof(float));
  std::sort(values.begin(), values.end());
  CHECK((download(on, x) == values));
}

TEMPLATE_LIST_TEST_CASE("kernels take Thrust's vectors as they are", "[inline]", scalars) {
  using real = real_t<TestType>;
  using theirs = std::conditional_t<is_complex<TestType>, thrust::complex<real>, real>;
  const thrust_vector<theirs> x(3, theirs(2));
  thrust_vector<theirs> y(3, theirs(1));
  kernels::copy(x, y);  // with no instance, it waits for Thrust's stream
  kernels::axpy(exec(), 3, x, y);
  CHECK(download(kernels::copy_to<space>(exec(), y)) == list<TestType>(3, TestType{8}));
}

TEST_CASE("views lead from and to Thrust's vectors", "[inline]") {
  const vector<int> x = upload<int>({1, 2, 3, 4});
  const auto tail = x.view().slice(1, 3);
  thrust_vector<int> theirs(thrust_begin(tail), thrust_end(tail));
  CHECK(download(kernels::view_of(std::as_const(theirs))) == list<int>{2, 3, 4});
  kernels::copy(x.view().slice(0, 3), kernels::view_of(theirs));
  CHECK(int{theirs[2]} == 3);
  check_refused("the view has stride 2", [&] { thrust_begin(x.view().slice(0, 2, 2)); });
}

}  // namespace test
