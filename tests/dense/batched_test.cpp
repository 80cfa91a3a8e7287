#include "dense/batches.hpp"
#include "support/recorder.hpp"

namespace test::batches {
namespace {

TEMPLATE_LIST_TEST_CASE("batched products", "[batched]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const std::int64_t n : orders) {
    for (std::size_t form = 0; form < (n > 33 ? 2 : 8); ++form) {
      const auto coefficients = next_coefficients<T>();
      const exact alpha = coefficients.first;
      const exact beta = coefficients.second;
      const mode a_mode = all_modes[form % 4];
      const mode b_mode = form == 4 ? mode::plain : all_modes[(form + form / 4) % 4];
      const std::int64_t cols = form < 3 ? n : form < 5 ? 1 : n / 2 + 2;
      const std::int64_t depth = form == 6 ? 0 : form == 5 ? n + 3 : n;
      const std::size_t count = count_for(n);
      CAPTURE(n, form, alpha, beta);
      const auto a = random_batch(type, form == 7 ? 1 : count, n, depth);
      const auto b = random_batch(type, count, depth, cols);
      const auto c = random_batch(type, count, n, cols);
      placed<T> left(each(a, [&](const dense& x) { return unless_zero(alpha, x.in(a_mode)); }));
      placed<T> right(each(b, [&](const dense& x) { return unless_zero(alpha, x.in(b_mode)); }));
      placed<T> result(each(c, [&](const dense& x) { return unless_zero(beta, x); }));
      if (form == 4) {
        batched::gemv(exec(), a_mode, narrow<T>(alpha), left.batch(), right.columns(),
                      narrow<T>(beta), result.columns());
      } else {
        batched::gemm(exec(), a_mode, b_mode, narrow<T>(alpha), left.batch(), right.batch(),
                      narrow<T>(beta), result.batch());
      }
      const auto found = result.members();
      CHECK(
          worst(count, [&](std::size_t k) {
            return expected_product(alpha, a[k % a.size()], b[k], beta, c[k]).error(type, found[k]);
          }) <= 1);
      CHECK((left.is_untouched() && right.is_untouched()));
    }
  }
}

TEMPLATE_LIST_TEST_CASE("batched trsm in every form", "[batched]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const auto& shape : {std::pair(0, 1), {3, 2}, {12, 1}, {12, 13}, {35, 2}, {4, 2000}}) {
    for_each_triangular_form([&](side where, triangle half, mode how, diagonal_kind diagonal) {
      const std::int64_t n = shape.first;
      const std::int64_t sides = shape.second;
      const std::size_t count = sides > 100 ? 1 : 3;
      const exact alpha = next_coefficients<T>().first;
      const bool is_left = where == side::left;
      CAPTURE(n, sides, alpha);
      const auto a = several(count, [&] { return random_triangles(type, n); });
      const auto b = random_batch(type, count, is_left ? n : sides, is_left ? sides : n);
      placed<T> matrices(each(a, [&](const dense& x) {
        return unless_zero(alpha, x.half(half, diagonal, not_a_number));
      }));
      placed<T> solutions(each(b, [&](const dense& x) { return unless_zero(alpha, x); }));
      statuses status(count);
      batched::trsm(exec(), where, half, how, diagonal, narrow<T>(alpha), matrices.batch(),
                    solutions.batch(), status.all);
      const auto x = solutions.members();
      CHECK(status.are_ok());
      CHECK(worst(count, [&](std::size_t k) {
              const dense used = a[k].half(half, diagonal).in(how);
              return expected_product(1, is_left ? used : x[k], is_left ? x[k] : used, 0, b[k])
                  .error(type, alpha * b[k]);
            }) <= 1);
    });
  }
}

TEMPLATE_LIST_TEST_CASE("batched LU, its solves, and inverses", "[batched]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const std::int64_t n : orders) {
    for (std::size_t form = 0; form < (n > 33 ? 1 : 5); ++form) {
      CAPTURE(n, form);
      const std::size_t count = count_for(n);
      const std::int64_t cols = form == 4 ? n / 2 + 2 : n;
      const auto a = random_batch(type, count, n, cols);
      placed<T> lu(a, all_arrangements[form % 4]);
      placed<std::int32_t> pivots(list<dense>(count, dense(std::min(n, cols), 1, -1)));
      statuses status(count);
      batched::lu_factor(exec(), lu.batch(), pivots.columns(), status.all);
      const auto factors = lu.members();
      const auto rows = pivots.members();
      CHECK(status.are_ok());
      CHECK(worst(count, [&](std::size_t k) { return lu_ratio(type, a[k], factors[k], rows[k]); }) <
            lapack_threshold);
      if (n <= 33) CHECK((rows[0] == netlib::lu_pivots(a[0])));
      if (form == 4) continue;

      const auto b = random_batch(type, count, n, form % 2 == 0 ? 1 : 9);
      placed<T> solutions(b);
      statuses solved(count);
      batched::lu_solve(exec(), all_modes[form], lu.batch(), pivots.columns(), solutions.batch(),
                        solved.all);
      const auto x = solutions.members();
      CHECK(solved.are_ok());
      CHECK(worst(count, [&](std::size_t k) {
              return solve_ratio(type, a[k].in(all_modes[form]), x[k], b[k]);
            }) < lapack_threshold);

      placed<T> inverses(a);
      statuses inverted(count);
      batched::inverse(exec(), inverses.batch(), inverted.all);
      const auto found = inverses.members();
      CHECK(inverted.are_ok());
      CHECK(worst(count, [&](std::size_t k) { return inverse_ratio(type, a[k], found[k]); }) <
            lapack_threshold);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("of equal pivots, batched LU takes the first", "[batched]", scalars) {
  using T = TestType;
  for (const std::int64_t n : {2, 3, 8, 17, 32, 33}) {
    CAPTURE(n);
    dense signs(n, n);
    dense unmoved(n, 1);
    for (std::int64_t i = 0; i < n; ++i) {
      for (std::int64_t j = 0; j <= i; ++j) signs(i, j) = (i + j) % 2 == 0 ? 1 : -1;
      unmoved(i) = static_cast<double>(i);
    }
    placed<T> lu(signs);
    placed<std::int32_t> pivots(dense(n, 1, -1));
    batched::lu_factor(exec(), lu.batch(), pivots.columns(), statuses(1).all);
    CHECK((pivots.members()[0] == unmoved));
    if (n == 2) continue;

    // Row 0 moves to the end, and then ties with row 1.
    dense crossed(n, n);
    for (std::int64_t i = 1; i < n - 1; ++i) crossed(i, i) = 1;
    crossed(n - 1, 0) = crossed(0, 1) = crossed(0, n - 1) = 1;
    dense moved = unmoved;
    moved(0) = static_cast<double>(n - 1);
    placed<T> exchanged(crossed);
    batched::lu_factor(exec(), exchanged.batch(), pivots.columns(), statuses(1).all);
    CHECK((pivots.members()[0] == moved));
  }
}

TEMPLATE_LIST_TEST_CASE("batched Cholesky and QR", "[batched]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const std::int64_t n : orders) {
    for (const triangle half : both_halves) {
      CAPTURE(n, half);
      const std::size_t count = n > 33 ? 1 : count_for(n);
      const std::int64_t sides = half == triangle::lower ? 1 : 6;
      const auto poisoned = [&](const dense& x) {
        return x.within(half, dense(n, n, not_a_number));
      };
      const auto a = several(count, [&] { return random_definite(type, n); });
      const auto b = random_batch(type, count, n, sides);
      placed<T> cholesky(each(a, poisoned));
      placed<T> solutions(b);
      statuses factored(count);
      statuses solved(count);
      batched::cholesky_factor(exec(), half, cholesky.batch(), factored.all);
      batched::cholesky_solve(exec(), half, cholesky.batch(), solutions.batch(), solved.all);
      auto factors = cholesky.members();
      auto x = solutions.members();
      CHECK((factored.are_ok() && solved.are_ok() && each(factors, poisoned) == factors));
      CHECK(worst(count, [&](std::size_t k) {
              return cholesky_ratio(type, half, a[k], factors[k]);
            }) < lapack_threshold);
      CHECK(worst(count, [&](std::size_t k) { return solve_ratio(type, a[k], x[k], b[k]); }) <
            lapack_threshold);

      // Squares of these would underflow.
      const exact scale =
          half == triangle::lower ? 1 : 1e8L * std::numeric_limits<real_t<T>>::min();
      const std::int64_t cols = half == triangle::lower ? n : (n + 1) / 2;
      const auto tall =
          several(count, [&] { return (scale * random_dense(type, n, cols)).rounded(type); });
      placed<T> qr(tall);
      placed<T> tau(list<dense>(count, dense(cols, 1, not_a_number)));
      solutions = placed<T>(b);
      solved = statuses(count);
      batched::qr_factor(exec(), qr.batch(), tau.columns());
      batched::qr_solve(exec(), qr.batch(), tau.columns(), solutions.batch(), solved.all);
      factors = qr.members();
      x = solutions.members();
      const auto taus = tau.members();
      CHECK(solved.are_ok());
      CHECK(worst(count, [&](std::size_t k) {
              return qr_ratio(type, tall[k], factors[k], taus[k]);
            }) < lapack_threshold);
      CHECK(worst(count, [&](std::size_t k) {
              return least_squares_ratio(type, tall[k], x[k].block(0, 0, cols, sides), b[k]);
            }) < lapack_threshold);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("batched tridiagonal solves pivot", "[batched]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const std::int64_t n : {0, 1, 2, 3, 20, 150}) {
    CAPTURE(n);
    const std::size_t count = n > 20 ? 3 : 70;
    const auto lower = random_batch(type, count, std::max<std::int64_t>(n - 1, 0));
    const auto upper = random_batch(type, count, lower[0].rows);
    auto diagonal = random_batch(type, count, n);
    if (n > 1) diagonal[1](0) = 0;
    const auto b = random_batch(type, count, n, 2);
    placed<T> solutions(b);
    statuses status(count);
    batched::tridiagonal_solve(exec(), placed<T>(lower).columns(), placed<T>(diagonal).columns(),
                               placed<T>(upper).columns(), solutions.batch(), status.all);
    const auto x = solutions.members();
    CHECK(status.are_ok());
    const auto ratio = [&](std::size_t k) {
      dense a = diagonal_matrix(diagonal[k]);
      for (std::int64_t i = 0; i + 1 < n; ++i) {
        a(i + 1, i) = lower[k](i);
        a(i, i + 1) = upper[k](i);
      }
      return solve_ratio(type, a, x[k], b[k]);
    };
    CHECK(worst(count, ratio) < lapack_threshold);
  }
}

TEMPLATE_LIST_TEST_CASE("a member that fails leaves its neighbours alone", "[batched]", scalars) {
  using T = TestType;
  for (const std::int64_t n : {2, 12, 20, 115}) {
    CAPTURE(n);
    const auto in_corner = [&](const dense& corner) {
      dense a = identity(n);
      for (int e = 0; e < 4; ++e) a(n - 2 + e % 2, n - 2 + e / 2) = corner(e % 2, e / 2);
      return a;
    };
    const auto last = static_cast<int>(n - 1);
    const list<dense> a{in_corner({{1, 2}, {2, 4}}), in_corner({{0, 1}, {4, 0}}),
                        dense(n, n, not_a_number), identity(n), dense(n, n)};
    dense b(n, 1);
    b(n - 2) = 3;
    b(n - 1) = 8;
    placed<T> lu(a);
    placed<std::int32_t> pivots(list<dense>(5, dense(n, 1)));
    placed<T> x(list<dense>(5, b));
    statuses status(5);
    batched::lu_factor(exec(), lu.batch(), pivots.columns(), status.all);
    CHECK(status.rows() == list<int>{last, -1, -1, -1, 0});
    CHECK(lu_ratio(precision_of<T>, a[0], lu.result(), pivots.result()) < lapack_threshold);
    batched::lu_solve(exec(), lu.batch(), pivots.columns(), x.columns(), status.all);
    CHECK(status.rows() == list<int>{last, -1, -1, -1, 0});
    const auto found = x.members();
    CHECK((found[0] == b && found[3] == b));
    CHECK((found[1].block(n - 2, 0, 2, 1) == column_of({2, 3})));
    CHECK(std::isnan(found[2].norm1()));
    check_refused<kernels::singular_error>(
        "member 0 has no usable pivot in row " + std::to_string(last),
        [&] { batched::check(exec(), status.all); });
    CHECK_NOTHROW(batched::check(exec(), status.all.view().slice(1, 3)));

    batched::qr_solve(exec(), lu.batch(), placed<T>(dense(n, 1)).columns(), x.columns(),
                      status.all);
    CHECK(status.rows() == list<int>{last, -1, -1, -1, 0});
    batched::lu_solve(exec(), lu.batch(), placed<std::int32_t>(dense(n, 1, 1e6)).columns(),
                      x.columns(), status.all);
    CHECK(status.rows() == list<int>(5, 0));
    placed<T> inverses(a);
    batched::inverse(exec(), inverses.batch(), status.all);
    CHECK(status.rows() == list<int>{last, -1, -1, -1, 0});
    CHECK((inverses.members()[1] == in_corner({{0, 0.25}, {1, 0}})));
    placed<T> definite(a);
    batched::cholesky_factor(exec(), triangle::lower, definite.batch(), status.all);
    CHECK(status.rows() == list<int>{last, last - 1, 0, -1, 0});
    CHECK((definite.members()[3] == identity(n)));
    batched::cholesky_solve(exec(), triangle::lower, definite.batch(), x.columns(), status.all);
    CHECK(status.rows() == list<int>{last, last - 1, 0, -1, 0});
    try {
      batched::check(exec(), status.all.view().slice(3, 2));
      FAIL_CHECK("nothing was thrown");
    } catch (const kernels::singular_error& failure) {
      CHECK(failure.member() == 1);
    }
  }
  statuses status(2);
  placed<T> b(list<dense>(2, column_of({3, 8})));
  batched::tridiagonal_solve(exec(), placed<T>(list<dense>{{{2}}, {{4}}}).columns(),
                             placed<T>(list<dense>{column_of({1, 4}), dense(2, 1)}).columns(),
                             placed<T>(list<dense>{{{2}}, {{1}}}).columns(), b.columns(),
                             status.all);
  CHECK(status.rows() == list<int>{1, -1});
  CHECK((b.members()[1] == column_of({2, 3})));
}

TEMPLATE_LIST_TEST_CASE("a member's LU has the same bits in any place and layout, beside any other",
                        "[batched]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const std::int64_t n : {3, 13, 32}) {
    CAPTURE(n);
    const dense a = random_dense(type, n, n);
    const dense b = random_dense(type, n, 2);
    dense singular = random_dense(type, n, n);
    for (std::int64_t i = 0; i < n; ++i) singular(i, 1) = 0;
    const auto solved = [&](const space::exec& on, const list<dense>& members, arrangement order) {
      placed<T> lu(members, order);
      placed<std::int32_t> pivots(list<dense>(members.size(), dense(n, 1)));
      placed<T> x(list<dense>(members.size(), b), order);
      statuses status(members.size());
      exec().fence();
      batched::lu_factor(on, lu.batch(), pivots.columns(), status.all);
      batched::lu_solve(on, lu.batch(), pivots.columns(), x.batch(), status.all);
      on.fence();
      return std::tuple(lu.members(), x.members(), status.rows());
    };
    const auto [lone_lu, lone_x, lone_rows] = solved(exec(), {a}, arrangement::column_major);
    CHECK(solve_ratio(type, a, lone_x[0], b) < lapack_threshold);

    // Three kinds in turn put each into every SIMD lane.
    list<dense> mixed;
    for (int k = 0; k < 9; ++k) mixed.insert(mixed.end(), {a, singular, dense(n, n, not_a_number)});
    const auto parts = partition_space(exec(), 1, 3);
    for (std::size_t form = 0; form < 4; ++form) {
      const auto [lu, x, rows] = solved(parts[form % 2], mixed, all_arrangements[form]);
      for (std::size_t k = 0; k < mixed.size(); k += 3) {
        CAPTURE(form, k);
        CHECK((lu[k] == lone_lu[0] && x[k] == lone_x[0] && rows[k] == -1));
        CHECK((x[k + 1] == b && rows[k + 1] == 1));
        CHECK((std::isnan(x[k + 2].norm1()) && rows[k + 2] == -1));
      }
    }
  }
}

TEMPLATE_LIST_TEST_CASE("LU passes a zero column, and solves with one factorisation for all",
                        "[batched]", scalars) {
  using T = TestType;
  const dense a{{0, INFINITY, 1}, {0, 4, 2}, {0, 2, 3}};
  placed<T> singular(a);
  placed<std::int32_t> pivots(dense(3, 1));
  statuses status(1);
  batched::lu_factor(exec(), singular.batch(), pivots.columns(), status.all);
  CHECK(status.rows() == list<int>{0});
  CHECK((singular.result() == dense{{0, INFINITY, 1}, {0, 4, 2}, {0, 0.5, 2}}));

  placed<T> lu(dense{{4, 0}, {0, 1}});
  placed<T> x(list<dense>(11, column_of({3, 8})));
  statuses solved(11);
  batched::lu_solve(exec(), lu.batch(), placed<std::int32_t>(column_of({1, 1})).columns(),
                    x.columns(), solved.all);
  CHECK(solved.are_ok());
  CHECK((x.members() == list<dense>(11, column_of({2, 3}))));
  batched::lu_solve(exec(), lu.batch(), placed<std::int32_t>(column_of({1, -1})).columns(),
                    x.columns(), solved.all);
  CHECK(solved.rows() == list<int>(11, 1));
  CHECK((x.members() == list<dense>(11, column_of({2, 3}))));
}

TEST_CASE("millions of members, and none, without a fence", "[batched]") {
  using T = any_scalar;
  for (const std::int64_t count : {0, 9'000'001}) {
    kernels::batch<T, space> a(exec(), "a", 1, 1, count);
    vector<member_status> status(exec(), "status", count);
    const kernels::vector_view<T, space> entries(a.data(), count);
    {
      const recorder seen;
      kernels::fill(exec(), entries, 0.25);
      batched::inverse(exec(), a, status);
      batched::cholesky_factor(exec(), triangle::lower, a, status);
      CHECK(seen.count(event_kind::fence) == 0);
    }
    batched::check(exec(), status);
    CHECK((download(entries) == list<T>(static_cast<std::size_t>(count), 2)));
  }
}

TEMPLATE_LIST_TEST_CASE("a member with a very long sum stays within the bound", "[batched]",
                        scalars) {
  using T = TestType;
  constexpr int depth = 1'000'000;
  placed<T> tenth(dense(1, 1, 0.1L));
  placed<T> sum(dense(1, 1));
  const auto row = kernels::batch_view<T, space>::strided(tenth.batch().data(), {1, depth, 1}, {});
  batched::gemm(exec(), 1, row, row.transposed(), 0, sum.batch());
  const long double expected = depth * std::norm(tenth.result()(0));
  CHECK(std::abs(sum.result()(0) - expected) <=
        16 * std::sqrt(depth) * precision_of<T>.eps * expected);
}

TEST_CASE("vector kernels take a batch as columns", "[batched]") {
  using T = any_scalar;
  placed<T> a(list<dense>(3, dense(2, 3, 1)), arrangement::row_major);
  check_refused("use transposed().as_columns()", [&] { a.batch().as_columns(); });
  kernels::scal(exec(), upload<T>({2, 3}), a.batch().members(1, 2).transposed().as_columns());
  CHECK((a.members() == list<dense>{dense(2, 3, 1), dense(2, 3, 2), dense(2, 3, 3)}));
  CHECK(kernels::sum(exec(), a.batch().block(1, 0, 1, 3).as_columns()) == list<T>{3, 6, 9});
  check_refused("members: 2 entries from 2", [&] { a.batch().members(2, 2); });
}

TEST_CASE("batches refuse wrong shapes, counts and overlap", "[batched]") {
  using T = any_scalar;
  placed<T> a(list<dense>(4, identity(3)), arrangement::column_major);
  placed<T> two(list<dense>(2, identity(3)));
  kernels::matrix<std::int32_t, space> pivots(exec(), "pivots", 2, 4);
  statuses status(3);
  check_refused("C has 4 members, but B has 2", [&] {
    batched::gemm(exec(), 1, placed<T>(identity(3)).batch(), two.batch(), 0, a.batch());
  });
  check_refused("C overlaps A",
                [&] { batched::gemm(exec(), 1, a.batch(), a.batch(), 0, a.batch()); });
  check_refused("pivots needs 3 entries, but it has 2",
                [&] { batched::lu_factor(exec(), a.batch(), pivots, status.all); });
  check_refused("there are 4 members, but status has 3 entries",
                [&] { batched::inverse(exec(), a.batch(), status.all); });
  check_refused("3 x 2, not square",
                [&] { batched::inverse(exec(), a.batch().block(0, 0, 3, 2), status.all); });
  CHECK(a.is_untouched());
}

}  // namespace
}  // namespace test::batches
