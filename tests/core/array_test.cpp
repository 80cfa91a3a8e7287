#include <utility>

#include "support/fixture.hpp"

namespace test {

static_assert(std::is_trivially_copyable_v<kernels::view<double, 2, space>>);
static_assert(std::is_trivially_copyable_v<kernels::csr_view<double, space>>);
static_assert(!std::is_copy_constructible_v<vector<double>>);
static_assert(std::is_convertible_v<vector<double>&, kernels::view<double, 1, space>>);
static_assert(!std::is_convertible_v<const vector<double>&, kernels::view<double, 1, space>>);
template <class Owner>
concept has_view = requires { std::declval<Owner>().view(); };
static_assert(has_view<vector<double>&> && !has_view<vector<double>>);
static_assert(!has_view<kernels::csr_matrix<double, space>>);
static_assert(sizeof(space::exec) == sizeof(void*));

TEST_CASE("an array starts as zeros, also in memory that was used before", "[core]") {
  for (int round = 0; round < 3; ++round) {
    vector<int> x(exec(), "counts", 100000);
    CHECK(x.label() == "counts");
    CHECK(reinterpret_cast<std::uintptr_t>(x.data()) % 64 == 0);
    CHECK(download(x) == list<int>(100000));
    kernels::copy(exec(), upload(list<int>(100000, 7)), x);
  }
}

TEST_CASE("an array's strides follow its layout", "[core]") {
  const kernels::matrix<int, space> by_columns(exec(), "a", 3, 5);
  const kernels::matrix<int, space> by_rows(exec(), "a", 3, 5, kernels::layout::row_major);
  const kernels::array<int, 3, space> batch(exec(), kernels::without_initializing, "a", 2, 3, 4);
  CHECK(list<std::int64_t>{by_columns.stride(0), by_columns.stride(1)} == list<std::int64_t>{1, 3});
  CHECK(list<std::int64_t>{by_rows.stride(0), by_rows.stride(1)} == list<std::int64_t>{5, 1});
  CHECK(batch.stride(2) == 6);
  CHECK(batch.size() == 24);
}

TEST_CASE("moving an array hands over its memory", "[core]") {
  vector<int> x = upload<int>({1, 2, 3});
  const int* data = x.data();
  vector<int> y(exec(), "y", 1);
  y = std::move(x);
  CHECK(y.data() == data);
  CHECK(download(y) == list<int>{1, 2, 3});
  CHECK(x.size() == 0);  // NOLINT(bugprone-use-after-move): the state is specified
}

TEST_CASE("slices, rows and columns select, and check their range", "[core]") {
  vector<int> x = upload<int>({0, 1, 2, 3, 4, 5});
  CHECK(download(x.view().slice(1, 3, 2)) == list<int>{1, 3, 5});
  CHECK(download(x.view().slice(5, 3, -2).slice(1, 2)) == list<int>{3, 1});
  CHECK(x.view().slice(6, 0).size() == 0);
  const kernels::matrix_view<int, space> a(x.data(), 2, 3);
  CHECK(download(a.row(1)) == list<int>{1, 3, 5});
  CHECK(download(a.column(2)) == list<int>{4, 5});
  check_refused("slice: 4 entries from 1 in steps of 2", [&] { x.view().slice(1, 4, 2); });
  check_refused("do not fit", [&] { x.view().slice(1, 3, INT64_MAX); });
  check_refused("row: index 2 is outside the extent 2", [&] { a.row(2); });
}

TEST_CASE("an impossible array is refused by name, and the library goes on", "[core]") {
  using error = kernels::allocation_error;
  check_refused("'x' has the extent -1", [] { return vector<int>(exec(), "x", -1); });
  check_refused<error>("'huge' needs 4294967296 x 4294967296 x 4 bytes", [] {
    return kernels::matrix<int, space>(exec(), "huge", 1LL << 32, 1LL << 32);
  });
  // Not in managed_space, whose stand-in would try to pin this much, and not under ASan's
  // allocator.
#ifndef __SANITIZE_ADDRESS__
  if (space::kind != kernels::memory_kind::managed) {
    check_refused<error>(std::string("'vast' needs 1125899906842624 bytes in ") + space::name,
                         [] { return vector<char>(exec(), "vast", 1LL << 50); });
  }
#endif
  vector<any_scalar> x(exec(), "x", 2);
  kernels::fill(exec(), x, 3);
  CHECK(download(x) == list<any_scalar>{3, 3});
}

TEST_CASE("copies of an instance are the same instance", "[core]") {
  space::exec copy;
  CHECK(copy != exec());
  copy = exec();
  CHECK(copy == exec());
  CHECK(copy.concurrency() >= 1);
}

TEST_CASE("a batch's layout holds within its members, unless they are interleaved", "[core]") {
  const auto strides = [](kernels::layout order) {
    const kernels::batch<int, space> made(exec(), "a", 2, 3, 5, order);
    const auto copied = kernels::copy_to<space>(exec(), made.view());
    const kernels::batch<int, space> empty(exec(), "empty", 0, 0, 5, order);
    auto grown = kernels::copy_to<space>(exec(), empty);
    kernels::resize(exec(), grown, 2, 3, 5);
    for (int d = 0; d < 3; ++d)
      CHECK((copied.stride(d) == made.stride(d) && grown.stride(d) == made.stride(d)));
    return list<std::int64_t>{made.stride(0), made.stride(1), made.stride(2)};
  };
  CHECK(strides(kernels::layout::column_major) == list<std::int64_t>{1, 2, 6});
  CHECK(strides(kernels::layout::row_major) == list<std::int64_t>{3, 1, 6});
  CHECK(strides(kernels::layout::interleaved) == list<std::int64_t>{15, 5, 1});
  // What is written to a temporary would be lost.
  static_assert(!std::is_convertible_v<vector<int>, kernels::vector_view<int, space>>);
}

}  // namespace test
