// The per-matrix routines inside a user's own kernel. nvcc compiles this where there is one.
#include <kernels/inline/parallel.hpp>
#include <kernels/inline/serial.hpp>

#include "support/placed.hpp"

namespace test {
namespace {

namespace serial = kernels::serial;

/// Solves A·x = b in six ways, each into its own column of x. A is tridiagonal and definite. A
/// seventh column holds a rotation's a, b and s.
template <class T>
struct solve_six_ways {
  static constexpr int n = 3;
  kernels::batch_view<const T, space> matrices;
  kernels::batch_view<T, space> solutions;
  kernels::vector_view<int, space> failures;

  KERNELS_HOST_DEVICE void operator()(std::int64_t k) const {
    using line = kernels::vector_view<T, space>;
    alignas(sizeof(T)) real_t<T> aligned[2 * n * (n + 1) + 1];
    real_t<T>* const storage = aligned + 1;  // as little aligned as std::complex may be
    std::int32_t rows[n];
    T* const entries = reinterpret_cast<T*>(storage);
    const kernels::matrix_view<T, space> work(entries, n, n);
    const line spare(&work(0, n), n);
    const kernels::vector_view<std::int32_t, space> pivots(rows, n);
    const auto a = matrices.member(k);
    const auto x = solutions.member(k).block(0, 0, n, 6);
    const auto restore = [&] { memcpy(storage, a.data(), sizeof(T) * n * n); };
    int failed = 0;
    const auto count = [&](kernels::member_status status) { failed += status.ok() ? 0 : 1; };

    restore();
    count(serial::lu_factor(work, pivots));
    count(serial::lu_solve(work, pivots, x.member(0)));
    restore();
    count(serial::cholesky_factor(triangle::upper, work));
    count(serial::cholesky_solve(triangle::upper, work, x.member(1)));
    count(serial::trsm(side::left, triangle::upper, mode::adjoint, diagonal_kind::stored, 2, work,
                       x.member(2)));
    count(serial::trsm(side::left, triangle::upper, mode::plain, diagonal_kind::stored, 0.5, work,
                       x.member(2)));
    restore();
    serial::qr_factor(work, spare);
    count(serial::qr_solve(work, spare, x.member(3)));
    restore();
    count(serial::inverse(work, pivots));
    serial::gemv(1, work, x.member(4), 0, spare);
    serial::gemm(1, a, spare, 0, x.member(4));
    serial::gemv(1, work, x.member(4), 0, spare);
    memcpy(static_cast<void*>(&x(0, 4)), spare.data(), sizeof(T) * n);
    restore();
    count(serial::tridiagonal_solve(line(entries + 1, n - 1, n + 1), line(entries, n, n + 1),
                                    line(entries + n, n - 1, n + 1), x.member(5)));
    failures[k] = failed;
    real_t<T> cosine = 0;
    serial::rotg(x.data()[6 * n], x.data()[6 * n + 1], cosine, x.data()[6 * n + 2]);
  }
};

using serial_scalars = std::tuple<double, std::complex<float>>;

TEMPLATE_LIST_TEST_CASE("a user's kernel factors and solves, in any scalar type", "[inline]",
                        serial_scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  list<dense> a;
  list<dense> b;
  for (int k = 0; k < 40; ++k) {
    const dense draw = random_dense(type, 3, 3);
    a.push_back((draw + draw.in(mode::adjoint) + exact{9} * identity(3)).rounded(type));
    a.back()(0, 2) = a.back()(2, 0) = 0;
    b.push_back(random_dense(type, 3, 7));
  }
  a[7] = dense(3, 3);
  placed<T> matrices(a, arrangement::column_major);
  placed<T> solutions(b, arrangement::column_major);
  vector<int> failures(exec(), "failures", 40);
  kernels::parallel_for(exec(), "solve", 40,
                        solve_six_ways<T>{matrices.batch(), solutions.batch(), failures});
  const list<dense> x = solutions.members();
  const list<int> failed = download(failures);
  for (std::size_t k = 0; k < a.size(); ++k) {
    CHECK(failed[k] == (k == 7 ? 9 : 0));
    if (k != 7)
      CHECK(solve_ratio(type, a[k], x[k].block(0, 0, 3, 6), b[k].block(0, 0, 3, 6)) <
            lapack_threshold);
    CHECK(std::abs(std::conj(x[k](2, 6)) * x[k](0, 6) - b[k](1, 6)) < 16 * type.eps);
    CHECK(x[k](1, 6) == exact{});
  }
}

}  // namespace
}  // namespace test
