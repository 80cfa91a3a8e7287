#include <thread>

#include "support/reference.hpp"

namespace test {

TEMPLATE_LIST_TEST_CASE("elementwise kernels agree with a serial loop", "[dense]", scalars) {
  using T = TestType;
  const list<T> coefficients{0, 1, -1, scalar<T>(0.7, -1.3)};
  for (const std::int64_t n : {0, 1, 33, 20001}) {
    CAPTURE(n);
    const list<T> xs = random_values<T>(n, 1);
    const list<T> ys = random_values<T>(n, 2);
    const vector<T> x = upload(xs);
    const auto expected = [&](auto first_factor, T beta) {
      list<bounded_sum> sums(xs.size());
      for (std::size_t i = 0; i < xs.size(); ++i) {
        sums[i].add(widen(first_factor(i)) * widen(xs[i]));
        sums[i].add(widen(beta) * widen(ys[i]));
      }
      return sums;
    };
    const auto result_of = [&](auto kernel) {
      vector<T> y = upload(ys);
      kernel(y);
      return download(y);
    };
    for (const T alpha : coefficients) {
      const auto constant = [&](std::size_t /*unused*/) { return alpha; };
      const auto zero = [](std::size_t /*unused*/) { return T{}; };
      for (const T beta : coefficients) {
        CAPTURE(alpha, beta);
        CHECK(first_wrong(expected(constant, beta), result_of([&](vector<T>& y) {
                            kernels::axpby(exec(), alpha, x, beta, y);
                          })) == -1);
      }
      CHECK(first_wrong(expected(constant, 1), result_of([&](vector<T>& y) {
                          kernels::axpy(exec(), alpha, x, y);
                        })) == -1);
      CHECK(first_wrong(expected(zero, alpha),
                        result_of([&](vector<T>& y) { kernels::scal(exec(), alpha, y); })) == -1);
      CHECK(result_of([&](vector<T>& y) { kernels::fill(exec(), y, alpha); }) ==
            list<T>(xs.size(), alpha));
    }
    CHECK(first_wrong(
              expected([&](std::size_t i) { return ys[i]; }, 0),
              result_of([&](vector<T>& y) { kernels::pointwise_product(exec(), x, y, y); })) == -1);
    CHECK(download(x) == xs);
  }
}

TEMPLATE_LIST_TEST_CASE("reductions agree with a serial loop, and repeat", "[dense]", scalars) {
  using T = TestType;
  for (const std::int64_t n : {0, 1, 31, 2049, 300007}) {
    CAPTURE(n);
    const list<T> xs = random_values<T>(2 * n, 3);
    const list<T> ys = random_values<T>(n, 4);
    const vector<T> storage = upload(xs);
    const auto x = storage.view().slice(1, n, 2);
    const vector<T> y = upload(ys);
    bounded_sum plain;
    bounded_sum conjugated;
    long double squares = 0;
    for (std::size_t i = 0; i < ys.size(); ++i) {
      plain.add(widen(xs[2 * i + 1]) * widen(ys[i]));
      conjugated.add(std::conj(widen(xs[2 * i + 1])) * widen(ys[i]));
      squares += std::norm(widen(xs[2 * i + 1]));
    }
    const T dot = kernels::dot(exec(), x, y);
    CHECK(plain.admits(dot));
    CHECK(conjugated.admits(kernels::dotc(exec(), x, y)));
    CHECK(std::abs(kernels::nrm2(exec(), x) - std::sqrt(squares)) <=
          8 * std::numeric_limits<real_t<T>>::epsilon() * std::sqrt(squares));
    for (int run = 0; run < 5; ++run) CHECK(kernels::dot(exec(), x, y) == dot);
  }
}

TEMPLATE_LIST_TEST_CASE("a zero coefficient's operand is not read, but scal multiplies", "[dense]",
                        scalars) {
  using T = TestType;
  const vector<T> poison = upload<T>({nan<T>, inf<T>, 1});
  vector<T> y = upload<T>({nan<T>, inf<T>, 1});
  kernels::axpby(exec(), 2, upload<T>({1, 2, 3}), 0, y);
  CHECK(download(y) == list<T>{2, 4, 6});
  kernels::axpby(exec(), 0, poison, 2, y);
  kernels::axpy(exec(), 0, poison, y);
  CHECK(download(y) == list<T>{4, 8, 12});

  kernels::copy(exec(), poison, y);
  kernels::scal(exec(), 0, y);
  const list<T> scaled = download(y);
  CHECK(std::isnan(std::real(scaled[0])));
  CHECK(std::isnan(std::real(scaled[1])));
  CHECK(scaled[2] == T{0});
}

TEMPLATE_LIST_TEST_CASE("nrm2 neither overflows nor underflows", "[dense]", scalars) {
  using T = TestType;
  using limits = std::numeric_limits<real_t<T>>;
  const auto norm = [](const list<T>& values) { return kernels::nrm2(exec(), upload(values)); };
  for (int exponent = limits::min_exponent - limits::digits; exponent <= limits::max_exponent - 3;
       exponent += sizeof(real_t<T>) == 4 ? 1 : 5) {
    const real_t<T> unit = std::ldexp(real_t<T>{1}, exponent);
    REQUIRE(norm({3 * unit, 0, -4 * unit}) == 5 * unit);
  }
  if constexpr (std::is_same_v<real_t<T>, double>) {
    CHECK(std::abs(norm({3e-310, 4e-310}) - 5e-310) <= limits::denorm_min());
    // One entry on each side of a boundary between the ranges.
    CHECK(norm({0x3p-513, 0x4p-513}) == 0x5p-513);
    CHECK(norm({0x5p483, 0xcp483}) == 0xdp483);
  }
  if constexpr (is_complex<T>) CHECK(norm({T{3, 4}}) == 5);
  CHECK(norm({1, inf<T>}) == limits::infinity());
  CHECK(std::isnan(norm({inf<T>, nan<T>, 1})));
}

TEMPLATE_LIST_TEST_CASE("strides and overlap", "[dense]", scalars) {
  using T = TestType;
  vector<T> v = upload<T>({1, 10, 2, 20, 3, 30});
  kernels::axpy(exec(), 2, v.view().slice(0, 3, 2), v.view().slice(5, 3, -2));
  CHECK(download(v) == list<T>{1, 16, 2, 24, 3, 32});
  kernels::axpby(exec(), 2, v, -3, v);
  const list<T> negated{-1, -16, -2, -24, -3, -32};
  CHECK(download(v) == negated);

  check_refused("axpy: y partly overlaps x",
                [&] { kernels::axpy(exec(), 1, v.view().slice(0, 3), v.view().slice(2, 3)); });
  check_refused("z partly overlaps y",
                [&] { kernels::pointwise_product(exec(), v, v.view().slice(5, 6, -1), v); });
  check_refused("dot: x has 6 entries, but y has 2",
                [&] { kernels::dot(exec(), v, v.view().slice(0, 2)); });
  check_refused("its data is null",
                [&] { kernels::fill(exec(), kernels::vector_view<T, space>(nullptr, 2), 1); });
  CHECK(download(v) == negated);
}

TEST_CASE("a vector past 65,535 blocks is summed within the bound", "[dense]") {
  using T = std::tuple_element_t<std::tuple_size_v<scalars> == 1 ? 0 : 1, scalars>;
  constexpr std::int64_t n = 20000003;
  vector<T> x(exec(), "x", n);
  kernels::fill(exec(), x, scalar<T>(0.1));
  const long double expected = n * std::norm(widen(scalar<T>(0.1)));
  CHECK(std::abs(widen(kernels::dot(exec(), x, x)) - expected) <=
        16 * std::sqrt(n) * std::numeric_limits<real_t<T>>::epsilon() * expected);
  CHECK(download(x.view().slice(n - 1, 1))[0] == scalar<T>(0.1));
}

TEST_CASE("eight threads reduce on one instance", "[dense][threaded]") {
  using T = any_scalar;
  list<int> wrong(8);
  {
    list<std::jthread> threads;
    for (int& count : wrong) {
      threads.emplace_back([&count, n = 10000 * (std::ssize(threads) + 1)] {
        vector<T> x(exec(), "x", n);
        kernels::fill(exec(), x, 1);
        for (int run = 0; run < 20; ++run) {
          if (kernels::dot(exec(), x, x) != scalar<T>(static_cast<double>(n))) ++count;
        }
      });
    }
  }
  CHECK(wrong == list<int>(8));
}

}  // namespace test
