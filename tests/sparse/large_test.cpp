// Past 2^31 entries. These need 40 GB on the host and on the device, so they run only by request.
#include "support/factored.hpp"

namespace test {

#if KERNELS_HAS_FLOAT

TEST_CASE("a vector of more than 2^31 entries", "[.][large]") {
  constexpr std::int64_t n = (std::int64_t{1} << 31) + 5;
  vector<float> x(exec(), "x", n);
  kernels::fill(exec(), x.view().slice(n - 4, 4), 1);
  kernels::axpby(exec(), 2, x, 1, x);
  CHECK(download(x.view().slice(n - 5, 5)) == list<float>{0, 3, 3, 3, 3});
  CHECK(kernels::dot(exec(), x, x) == 36);
  CHECK(kernels::nrm2(exec(), x) == 6);
  CHECK(kernels::iamax(exec(), x) == n - 4);
}

TEST_CASE("factors of more than 2^31 entries", "[.][large]") {
  CHECK(check_solved(generated<float>("grid7-136")).entries > INT32_MAX);
}

TEST_CASE("tall products and a batch of more than 2^31 entries", "[.][large]") {
  constexpr std::int64_t n = (std::int64_t{1} << 31) + 5;
  const vector<float> s = upload<float>({1, 2, 3, 4});
  const kernels::matrix_view<const float, space> square(s.data(), 2, 2);
  vector<float> gram(exec(), "gram", 4);
  kernels::matrix<float, space> v(exec(), "v", n, 2);
  kernels::matrix<float, space> w(exec(), "w", n, 2);
  kernels::fill(exec(), v.view().row(n - 1), 1);
  kernels::gemm(exec(), 1, v, square, 0, w);
  kernels::gemm(exec(), 1, v.view().transposed(), w, 0,
                kernels::matrix_view<float, space>(gram.data(), 2, 2));
  CHECK(download(gram) == list<float>{3, 3, 7, 7});

  const auto members = [](kernels::matrix<float, space>& a) {
    return kernels::batch_view<float, space>::strided(a.data(), {2, 1, n}, {n, 0, 1});
  };
  const auto shared = kernels::batch_view<const float, space>::strided(s.data(), {2, 2, 1}, {1, 2});
  kernels::batched::gemm(exec(), 1, shared, members(w), 0, members(v));
  CHECK(download(v.view().row(n - 1)) == list<float>{24, 34});
}

#if KERNELS_HAS_INDEX_32_64

TEST_CASE("a matrix of more than 2^31 entries", "[.][large]") {
  const auto host = kernels::generate_matrix<float, std::int32_t, std::int64_t>("grid27-432");
  REQUIRE(host.nnz() > INT32_MAX);
  const auto a = kernels::copy_to<space>(exec(), host);
  const list<float> xs = random_values<float>(a.cols(), 1);
  const vector<float> x = upload(xs);
  for (const bool planned : {false, true}) {
    vector<float> y(exec(), "y", a.rows());
    planned ? kernels::spmv_plan(exec(), a).apply(exec(), x, y)
            : kernels::spmv(exec(), 1, a, x, 0, y);
    const list<float> ys = download(y);
    std::int64_t wrong = 0;
    for (std::int64_t i = a.rows() - 1; i >= 0; i -= 997) {
      bounded_sum sum;
      for (std::int64_t k = host.row_offsets()[i]; k < host.row_offsets()[i + 1]; ++k) {
        sum.add(widen(host.values()[k]) *
                widen(xs[static_cast<std::size_t>(host.column_indices()[k])]));
      }
      if (!sum.admits(ys[static_cast<std::size_t>(i)])) ++wrong;
    }
    CHECK(wrong == 0);
  }
}

#endif

#if KERNELS_HAS_INDEX_64

TEST_CASE("a matrix of more than 2^31 columns, and x with a stride of 2 GiB", "[.][large]") {
  using types = matrix_type<float, std::int64_t, std::int64_t>;
  constexpr std::int64_t n = (std::int64_t{1} << 31) + 5;
  vector<float> x(exec(), "x", n);
  kernels::fill(exec(), x.view().slice(0, 5, 1 << 29), 3);
  vector<float> y(exec(), "y", 2);
  vector<float> dot(exec(), "dot", 1);
  for (const std::int64_t cols : {n, std::int64_t{5}}) {
    const std::int64_t last = cols == n ? n - 5 : 4;
    const auto a = plain_matrix<float>{cols, {{{0, 1}, {last, 2}}, {{last, 4}}}}.in_space<types>();
    const auto used = x.view().slice(0, cols, cols == n ? 1 : 1 << 29);
    kernels::spmv_plan(exec(), a).apply_dot(exec(), used, y, y, dot);
    CHECK(download(y) == list<float>{9, 12});
    CHECK(download(dot) == list<float>{225});
  }
}

#endif
#endif

}  // namespace test
