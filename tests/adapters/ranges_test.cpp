// The standard library's arrays, and integers under other names.
#include <array>
#include <span>

#include "support/one_call.hpp"

namespace test::ranges {

using kernels::vector_view;

static_assert(std::is_same_v<decltype(kernels::view_of(std::declval<const list<double>&>())),
                             vector_view<const double, host_space>>);
static_assert(std::is_same_v<decltype(kernels::view_of(std::span<std::size_t>())),
                             vector_view<std::size_t, host_space>>);
static_assert(!std::is_convertible_v<const list<double>&, vector_view<double, host_space>>);
static_assert(!std::is_convertible_v<list<float>&, vector_view<double, host_space>>);
static_assert(!std::is_convertible_v<list<short>&, vector_view<std::int32_t, host_space>>);
static_assert(
    !std::is_constructible_v<vector_view<std::int32_t, host_space>, const unsigned*, int>);
static_assert(
    !std::is_constructible_v<kernels::csr_pattern<host_space>, int, int, int, std::size_t*, int*>);

template <class X>
concept has_view = requires { kernels::view_of(std::declval<X>()); };
static_assert(has_view<list<double>&> && !has_view<list<double>> && !has_view<list<bool>&>);

TEMPLATE_LIST_TEST_CASE("vectors, arrays and spans are host vectors", "[adapters]", scalars) {
  using T = TestType;
  const kernels::host_exec host;
  const std::array<T, 3> x{T{1}, T{2}, T{3}};
  list<T> y(5, T{1});
  kernels::axpy(host, 2, x, std::span(y).subspan(1, 3));
  CHECK(y == list<T>{T{1}, T{3}, T{5}, T{7}, T{1}});
  CHECK(kernels::dot(host, x, std::span(y).template first<3>()) == T{22});
  check_refused("entries", [&] { kernels::axpy(host, 1, x, y); });

  const auto a = generated<T>("grid5-9");
  const auto matrix = a.on_host();
  const list<T> b = consistent_right_side(a);
  list<T> found(b.size()), again(b.size());
  CHECK(kernels::solve(host, matrix, b, found).converged());
  CHECK(a.relative_residual(b, found) <= usual_tolerance<T>);
  kernels::direct_solver factors(host, matrix);
  CHECK(factors.solve(host, b, again).converged());
  CHECK(a.relative_residual(b, again) <= usual_tolerance<T>);
}

TEST_CASE("ranges are copied to and from any space, also as temporaries", "[adapters]") {
  const list<double> given = random_values<double>(100'000, 1);
  auto x = kernels::copy_to<space>(exec(), list<double>(given));
  list<double> back(given.size());
  kernels::copy(x, back);
  CHECK(back == given);
  kernels::copy(exec(), list<double>(given.size(), 2), x);
  CHECK(download(x) == list<double>(given.size(), 2));

  const std::span<double> raw(x.data(), given.size());
  kernels::copy(exec(), given, kernels::view_of<space>(raw));
  CHECK(download(x) == given);

  vector<unsigned> counts(exec(), "counts", 2);
  kernels::copy(exec(), list<unsigned>{1, 4'000'000'000}, counts);
  CHECK(download(counts) == list<unsigned>{1, 4'000'000'000});
}

TEMPLATE_LIST_TEST_CASE("indices of the right width may have any name or sign", "[adapters]",
                        index_types) {
  using T = any_scalar;
  using index = typename TestType::index;
  using offset = typename TestType::offset;
  const kernels::host_exec host;
  const list<std::conditional_t<sizeof(offset) == 8, long long, unsigned>> offsets{0, 2, 3};
  list<std::make_unsigned_t<index>> columns{0, 1, 1}, rows{0, 0, 1};
  const list<T> values{T{1}, T{2}, T{3}}, x{T{1}, T{10}};
  const auto product = [&](const auto& a) {
    list<T> y(2);
    const auto csr = kernels::to_csr(host, a);
    kernels::spmv(host, T{1}, csr, x, T{}, y);
    return y;
  };
  const kernels::csr_view<const T, host_space, index, offset> a(2, 2, 3, offsets.data(),
                                                                columns.data(), values.data());
  const list<T> expected{T{21}, T{30}};
  CHECK(product(a) == expected);
  CHECK(product(kernels::csc_view<const T, host_space, index, offset>(
            2, 2, 3, offsets.data(), columns.data(), values.data())) == list<T>{T{1}, T{32}});
  CHECK(product(kernels::coo_view<const T, host_space, index, offset>(
            2, 2, 3, rows.data(), columns.data(), values.data())) == expected);
  CHECK(product(kernels::bsr_view<const T, host_space, index, offset>(
            2, 2, 3, offsets.data(), columns.data(), values.data(), 1,
            kernels::layout::row_major)) == expected);
  CHECK(vector_view<const index, host_space>(columns.data(), 3)[1] == 1);
  CHECK(vector_view<const index, host_space>(columns)[1] == 1);

  columns[1] = std::numeric_limits<std::make_unsigned_t<index>>::max();
  check_refused("column", [&] { kernels::validate(host, a); });
}

}  // namespace test::ranges
