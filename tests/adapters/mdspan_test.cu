// CUDA's mdspan has the standard's interface, which g++ 12 and 13 lack.
#include <cuda/std/mdspan>

#include "support/fixture.hpp"

namespace test::with_mdspan {

namespace spans = cuda::std;
using shape = spans::dextents<std::size_t, 2>;

TEMPLATE_LIST_TEST_CASE("an mdspan is a matrix in any layout with strides", "[adapters]", scalars) {
  using T = TestType;
  const list<T> given{T{1}, T{2}, T{3}, T{4}, T{5}, T{6}};
  const spans::mdspan<const T, shape> by_rows(given.data(), 2, 3);
  list<T> found(6);
  kernels::axpy(kernels::host_exec(), 1, by_rows,
                spans::mdspan<T, shape, spans::layout_left>(found.data(), 2, 3));
  CHECK(found == list<T>{T{1}, T{4}, T{2}, T{5}, T{3}, T{6}});

  vector<T> x = upload(given);
  const spans::layout_stride::mapping<shape> gaps(shape(2, 2), spans::array<std::size_t, 2>{3, 2});
  kernels::fill(exec(), kernels::view_of<space>(spans::mdspan(x.data(), gaps)), T{});
  CHECK(download(x) == list<T>{T{}, T{2}, T{}, T{}, T{5}, T{}});
}

}  // namespace test::with_mdspan
