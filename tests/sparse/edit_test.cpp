#include <numeric>

#include "support/sparse.hpp"

namespace test {
namespace {

using kernels::norm_kind;
using kernels::triangle;

/// Unsorted, with duplicates, a long row, and all of its diagonal.
template <class T>
plain_matrix<T> awkward(std::int64_t rows, std::int64_t cols) {
  auto a = untidy<T>(rows, cols, 12, 1);
  a.rows[3] = untidy<T>(1, cols, 0, 1).rows[0];
  for (const auto& row : untidy<T>(300, cols, 12, 2).rows)
    a.rows[3].insert(a.rows[3].end(), row.begin(), row.end());
  for (std::int64_t i = 0; i < std::min(rows, cols); ++i)
    a.rows[static_cast<std::size_t>(i)].emplace_back(i, scalar<T>(2, 1));
  return a;
}

/// The entries of `a`, each as `change` adds it to the result.
template <class T, class Change>
expected_matrix changed(const plain_matrix<T>& a, std::int64_t rows, std::int64_t cols,
                        const Change& change) {
  expected_matrix result(rows, cols);
  for_each_entry(
      a, [&](std::int64_t i, std::int64_t j, T value) { change(result, i, j, widen(value)); });
  return result;
}

template <class T>
exact at(const list<T>& values, std::int64_t i) {
  return widen(values.at(static_cast<std::size_t>(i)));
}

template <class Index>
list<Index> shuffled(std::int64_t n, std::uint64_t seed) {
  list<Index> order(static_cast<std::size_t>(n));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937_64(seed));
  return order;
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("diagonals, row sums and row norms agree with a serial loop", "[edit]",
                        covering_types) {
  using T = typename TestType::scalar;
  for (const auto& plain :
       {awkward<T>(90, 70), untidy<T>(70, 90, 9, 3), untidy<T>(70, 90, 60, 4),
        untidy<T>(30, 90, 700, 5), untidy<T>(0, 4, 0, 1), untidy<T>(4, 0, 0, 1)}) {
    const auto a = plain.template in_space<TestType>();
    const expected_matrix entries = merged(widened(plain));
    const auto rows = static_cast<std::size_t>(a.rows());
    list<bounded_sum> diagonal(static_cast<std::size_t>(std::min(a.rows(), a.cols()))), sums(rows);
    for_each_entry(plain, [&](std::int64_t i, std::int64_t j, T value) {
      sums[static_cast<std::size_t>(i)].add(widen(value));
      if (i == j) diagonal[static_cast<std::size_t>(i)].add(widen(value));
    });
    vector<T> spaced = upload(list<T>(2 * rows, nan<T>));
    kernels::row_sums(exec(), a, spaced.view().slice(0, a.rows(), 2));
    CHECK(first_wrong(sums, download(spaced.view().slice(0, a.rows(), 2))) == -1);
    const auto d = spaced.view().slice(0, std::ssize(diagonal));
    kernels::get_diagonal(exec(), a, d);
    CHECK(first_wrong(diagonal, download(d)) == -1);

    for (const norm_kind kind : {norm_kind::one, norm_kind::two, norm_kind::infinity}) {
      vector<real_t<T>> norms = upload(list<real_t<T>>(rows, -1));
      kernels::row_norms(exec(), kind, a, norms);
      const list<real_t<T>> computed = download(norms);
      for (std::size_t i = 0; i < rows; ++i) {
        long double norm = 0;
        for (const auto& [column, sum] : entries.rows[i]) {
          const long double size = std::abs(sum.value());
          norm = kind == norm_kind::one   ? norm + size
                 : kind == norm_kind::two ? std::hypot(norm, size)
                                          : std::max(norm, size);
        }
        CHECK(std::abs(computed[i] - norm) <=
              64 * std::numeric_limits<real_t<T>>::epsilon() * norm);
      }
    }
  }
}

TEMPLATE_LIST_TEST_CASE("row norms neither overflow nor underflow, and keep a NaN", "[edit]",
                        scalars) {
  using T = TestType;
  using real = real_t<T>;
  const real tiny = 8 * std::numeric_limits<real>::denorm_min(),
             huge = std::ldexp(real{1}, std::numeric_limits<real>::max_exponent - 4);
  const auto a =
      from_dense<T>({{3 * tiny, 4 * tiny}, {3 * huge, -4 * huge}, {nan<T>, 1}}).in_space();
  vector<real> norms(exec(), "norms", 3);
  for (const auto& [kind, size] :
       {std::pair{norm_kind::one, real{7}}, {norm_kind::two, 5}, {norm_kind::infinity, 4}}) {
    kernels::row_norms(exec(), kind, a, norms);
    CHECK(download(norms.view().slice(0, 2)) == list<real>{size * tiny, size * huge});
    CHECK(std::isnan(download(norms)[2]));
  }
}

TEMPLATE_LIST_TEST_CASE("scaling, shifting and setting the diagonal agree with a serial loop",
                        "[edit]", covering_types) {
  using T = typename TestType::scalar;
  const auto plain = awkward<T>(90, 70);
  const list<T> left = random_values<T>(90, 1), right = random_values<T>(70, 2);
  const auto after = [&](const auto& edit) {
    auto a = plain.template in_space<TestType>();
    edit(a.view());
    return kernels::sort_and_merge(exec(), a);
  };
  CHECK(difference(changed(plain, 90, 70,
                           [&](auto& to, auto i, auto j, exact value) {
                             to.add(i, j, at(left, i) * value * at(right, j));
                           }),
                   after([&](auto a) {
                     kernels::scale_rows(exec(), upload(left), a);
                     kernels::scale_columns(exec(), upload(right), a);
                   })) == "");

  expected_matrix shifted = merged(widened(plain)), replaced = shifted;
  for (std::int64_t i = 0; i < 70; ++i) {
    shifted.add(i, i, widen(scalar<T>(3, -1)));
    replaced.rows[static_cast<std::size_t>(i)].erase(i);
    replaced.add(i, i, at(right, i));
  }
  CHECK(difference(shifted, after([&](auto a) {
                     kernels::shift_diagonal(exec(), scalar<T>(3, -1), a);
                   })) == "");
  CHECK(difference(replaced,
                   after([&](auto a) { kernels::set_diagonal(exec(), upload(right), a); })) == "");
}

TEMPLATE_LIST_TEST_CASE("Dirichlet rows leave their columns to the right-hand side", "[edit]",
                        covering_types) {
  using T = typename TestType::scalar;
  using index = typename TestType::index;
  const auto plain = awkward<T>(90, 90);
  const list<index> rows{40, 0, 89, 40, 7, 8, 9};
  const list<T> values = random_values<T>(7, 1), given = random_values<T>(90, 2);
  const T diagonal = scalar<T>(4, 1);
  const auto place = [&](std::int64_t i) { return std::ranges::find(rows, i) - rows.begin(); };
  list<bounded_sum> rhs(90);
  expected_matrix expected =
      changed(plain, 90, 90, [&](auto& to, std::int64_t i, std::int64_t j, exact value) {
        to.add(i, j, place(i) < 7 || place(j) < 7 ? 0 : value);
        if (place(i) == 7 && place(j) < 7)
          rhs[static_cast<std::size_t>(i)].add(-value * at(values, place(j)));
      });
  for (std::int64_t i = 0; i < 90; ++i) {
    rhs[static_cast<std::size_t>(i)].add(place(i) < 7 ? widen(diagonal) * at(values, place(i))
                                                      : at(given, i));
    if (place(i) < 7) expected.add(i, i, widen(diagonal));
  }
  auto a = plain.template in_space<TestType>();
  vector<T> b = upload(given);
  kernels::impose_dirichlet(exec(), upload(rows), upload(values), diagonal, a, b);
  CHECK(difference(expected, kernels::sort_and_merge(exec(), a)) == "");
  CHECK(first_wrong(rhs, download(b)) == -1);
}

TEST_CASE("Dirichlet rows keep their diagonal, and so their scale", "[edit]") {
  using T = any_scalar;
  const T unit = scalar<T>(0x1p-40);
  const T rounding = unit * scalar<T>(0x1p-60);
  const plain_matrix<T> plain{4,
                              {{{0, unit}, {1, -unit}, {0, unit}},
                               {{0, -unit}, {1, unit}},
                               {{2, rounding}, {1, -unit}},
                               {{3, 0}}}};
  auto a = plain.in_space();
  vector<T> b(exec(), "b", 4);
  const auto rows = upload<any_index>({0, 2, 3});
  const vector<T> values = upload<T>({3, 7, 5});
  check_refused("the diagonal must be finite, and not 0",
                [&] { kernels::impose_dirichlet(exec(), rows, values, 0, a, b); });
  kernels::impose_dirichlet(exec(), rows, values, a, b);
  CHECK(download(a.values()) == list<T>{T{2} * unit, 0, 0, 0, unit, unit, 0, 1});
  CHECK(download(b) == list<T>{T{6} * unit, T{3} * unit, T{7} * unit, 5});
}

TEST_CASE("a Dirichlet row keeps its diagonal although its norm overflows", "[edit]") {
  using T = any_scalar;
  const T huge = std::numeric_limits<real_t<T>>::max();
  auto a = from_dense<T>({{huge, -huge}, {0, 1}}).in_space();
  vector<T> b(exec(), "b", 2);
  kernels::impose_dirichlet(exec(), upload<any_index>({0}), upload<T>({1}), a, b);
  CHECK(download(a.values()) == list<T>{huge, 0, 1});
  CHECK(download(b) == list<T>{huge, 0});
}

TEST_CASE("a Dirichlet row gives up a diagonal that would spoil b", "[edit]") {
  using T = any_scalar;
  const T huge = std::numeric_limits<real_t<T>>::max();
  auto a = plain_matrix<T>{3, {{{0, huge}}, {{0, -2}, {1, nan<T>}}, {{2, inf<T>}}}}.in_space();
  vector<T> b(exec(), "b", 3);
  kernels::impose_dirichlet(exec(), upload<any_index>({0, 1, 2}), upload<T>({3, 4, 5}), a, b);
  CHECK(download(a.values()) == list<T>{1, 0, 2, 1});
  CHECK(download(b) == list<T>{3, 8, 5});
}

TEMPLATE_LIST_TEST_CASE("a second Dirichlet call is right, or is refused", "[edit]", scalars) {
  using T = TestType;
  using types = narrowest<T>;
  const plain_matrix<T> chain{3,
                              {{{0, 2}, {1, -1}}, {{0, -1}, {1, 2}, {2, -1}}, {{1, -1}, {2, 2}}}};
  auto a = chain.template in_space<types>();
  const list<T> loads{1, 1, 1};
  vector<T> b = upload(loads);
  const auto fix = [&](typename types::index row, double value) {
    kernels::impose_dirichlet(exec(), upload<typename types::index>({row}),
                              upload<T>({scalar<T>(value)}), a, b);
    return download(b);
  };
  const auto check_second_call_refused = [&](double value) {
    const list<T> matrix = download(a.values()), rhs = download(b);
    check_refused("row 0 (counting from 0) was fixed before", [&] { fix(0, value); });
    CHECK((download(a.values()) == matrix && download(b) == rhs));
  };
  CHECK(fix(0, 5) == list<T>{10, 6, 1});
  check_second_call_refused(7);
  check_second_call_refused(0);
  CHECK(fix(0, 5) == list<T>{10, 6, 1});
  CHECK(fix(2, 3) == list<T>{10, 9, 6});
  check_second_call_refused(7);
  b = upload(loads);
  check_second_call_refused(5);
  b = upload<T>({14, 1, 6});  // assembled with the boundary's entry
  check_second_call_refused(7);
  b = upload(loads);

  // With the value 0, b owes nothing to the column, and so may be new.
  a = chain.template in_space<types>();
  CHECK(fix(0, 0) == list<T>{0, 1, 1});
  b = upload<T>({4, 4, 4});
  CHECK(fix(0, 0) == list<T>{0, 4, 4});
  check_second_call_refused(2);

  // A row that stores nothing but its diagonal.
  a = plain_matrix<T>{3, {{{0, 1}}, {{0, -1}, {1, 2}}, {{2, 1}}}}.template in_space<types>();
  CHECK(fix(0, 0) == list<T>{0, 4, 4});
  check_second_call_refused(2);

  // The marks outlast a change of sign, by our scaling or by the caller's own.
  a = chain.template in_space<types>();
  fix(0, 5);
  kernels::scale_rows(exec(), upload<T>({1, -1, -1}), a);
  check_second_call_refused(7);
  for (const double first_value : {0, 5}) {
    a = chain.template in_space<types>();
    fix(1, first_value);
    list<T> negated = download(a.values());
    for (T& value : negated) value = -value;
    kernels::copy(exec(), upload(negated), a.values());
    check_refused("row 1 (counting from 0) was fixed before", [&] { fix(1, 7); });
  }
  b = upload<T>({0, 4, 4});

  // Rows that were assembled without links take any value.
  for (const T zero : {T{}, -T{}}) {
    const plain_matrix<T> lumped{
        3, {{{0, 2}, {1, zero}, {2, zero}}, {{0, zero}, {1, 2}}, {{0, zero}, {2, 2}}}};
    a = lumped.template in_space<types>();
    CHECK(fix(0, 5) == list<T>{10, 4, 4});
  }
}

TEST_CASE("a refused edit writes nothing", "[edit]") {
  using T = any_scalar;
  auto m = small_m<T>().in_space();
  vector<T> three = upload<T>({1, 2, 3});
  const vector<T> one = upload<T>({5});
  const char* const missing = "row 2 (counting from 0) stores no diagonal entry; with_diagonal";
  const auto fix = [&](const list<any_index>& rows) {
    kernels::impose_dirichlet(exec(), upload(rows), one, m, three);
  };
  check_refused(missing, [&] { kernels::shift_diagonal(exec(), 1, m); });
  check_refused(missing, [&] { kernels::set_diagonal(exec(), three, m); });
  check_refused(missing, [&] { fix({2}); });
  check_refused("rows[0] is 3, outside 0 to 2", [&] { fix({3}); });
  check_refused("rows has 2 entries, but values has 1", [&] { fix({0, 1}); });
  check_refused("b overlaps values", [&] {
    kernels::impose_dirichlet(exec(), upload<any_index>({0}), three.view().slice(1, 1), m, three);
  });
  check_refused("A is 3 x 3, so d needs 3 entries, but it has 1",
                [&] { kernels::scale_rows(exec(), one, m); });
  check_refused("d overlaps A's value array",
                [&] { kernels::scale_columns(exec(), m.values().slice(0, 3), m); });
  check_refused("sums overlaps A's value array",
                [&] { kernels::row_sums(exec(), m, m.values().slice(1, 3)); });
  vector<real_t<T>> norms(exec(), "norms", 3);
  check_refused("3 is not a norm_kind",
                [&] { kernels::row_norms(exec(), static_cast<norm_kind>(3), m, norms); });
  CHECK(download(m.values()) == list<T>{1, 2, 3, 4});
  CHECK(download(three) == list<T>{1, 2, 3});

  fix({1});
  CHECK(download(m.values()) == list<T>{1, 0, 3, 0});
  CHECK(download(three) == list<T>{-9, 15, 3});
  auto whole = kernels::with_diagonal(exec(), m);
  kernels::shift_diagonal(exec(), 1, whole);
  CHECK(download(whole.values()) == list<T>{2, 0, 4, 0, 1});
}

TEMPLATE_LIST_TEST_CASE("parts of a matrix agree with a serial loop", "[edit]", covering_types) {
  using T = typename TestType::scalar;
  using index = typename TestType::index;
  const auto loose = awkward<T>(900, 700);
  for (const auto& plain : {loose, tidied(untidy<T>(900, 700, 30, 4))}) {
    const auto a = plain.template in_space<TestType>();
    CHECK(kernels::is_sorted_and_merged(exec(), a) == (plain.rows != loose.rows));
    CHECK(difference(merged(widened(plain)), kernels::sort_and_merge(exec(), a)) == "");
    expected_matrix with_diagonal = merged(widened(plain));
    for (std::int64_t i = 0; i < 700; ++i) with_diagonal.add(i, i, 0);
    CHECK(difference(with_diagonal, kernels::with_diagonal(exec(), a)) == "");

    for (const std::int64_t k : {0, -1, 2, 5000}) {
      CHECK(difference(changed(plain, 900, 700,
                               [&](auto& to, auto i, auto j, exact value) {
                                 if (j - i <= k) to.add(i, j, value);
                               }),
                       kernels::extract_triangle(exec(), triangle::lower, a, k)) == "");
      CHECK(difference(changed(plain, 900, 700,
                               [&](auto& to, auto i, auto j, exact value) {
                                 if (j - i >= k) to.add(i, j, value);
                               }),
                       kernels::extract_triangle(exec(), triangle::upper, a, k)) == "");
    }
    CHECK(difference(changed(plain, 500, 40,
                             [&](auto& to, auto i, auto j, exact value) {
                               if (i >= 2 && i < 502 && j >= 660) to.add(i - 2, j - 660, value);
                             }),
                     kernels::extract_submatrix(exec(), a, 2, 660, 500, 40)) == "");

    list<index> rows = shuffled<index>(900, 1), columns = shuffled<index>(700, 2);
    const auto listed = [&] {
      return changed(
          plain, std::ssize(rows), std::ssize(columns), [&](auto& to, auto i, auto j, exact value) {
            const auto row = std::ranges::find(rows, i), column = std::ranges::find(columns, j);
            if (row != rows.end() && column != columns.end())
              to.add(row - rows.begin(), column - columns.begin(), value);
          });
    };
    CHECK(difference(listed(), kernels::permute(exec(), a, upload(rows), upload(columns))) == "");
    for (const std::size_t kept : {300U, 0U}) {
      rows.resize(kept + 1);
      columns.resize(kept);
      CHECK(difference(listed(),
                       kernels::extract_submatrix(exec(), a, upload(rows), upload(columns))) == "");
    }
  }
}

TEST_CASE("small entries are dropped once duplicates have been added", "[edit]") {
  using T = any_scalar;
  const auto a =
      plain_matrix<T>{3,
                      {{{0, 1}, {1, 9}, {2, 2}, {1, -9}, {2, 2}}, {{2, nan<T>}, {0, -2}, {1, -3}}}}
          .in_space();
  const auto dropped = kernels::drop_small(exec(), a, 2);
  CHECK(download(dropped.column_indices()) == list<any_index>{2, 1, 2});
  CHECK(download(dropped.values().slice(0, 2)) == list<T>{4, -3});
  const auto kept = kernels::drop_small(exec(), a, 5, kernels::small_diagonal::keep);
  CHECK(download(kept.column_indices()) == list<any_index>{0, 1, 2});
  check_refused("negative or NaN", [&] { return kernels::drop_small(exec(), a, -1); });
}

TEMPLATE_LIST_TEST_CASE("diagonal blocks fill a batch", "[edit]", covering_types) {
  using T = typename TestType::scalar;
  using index = typename TestType::index;
  const auto a =
      plain_matrix<T>{4, {{{1, 2}, {0, 1}, {2, 9}}, {{1, 1}, {1, 3}}, {{3, 6}, {1, 8}}, {{2, 7}}}}
          .template in_space<TestType>();
  vector<T> values = upload(list<T>(18, 5));
  const auto batch = [&](std::int64_t order, std::int64_t count) {
    return kernels::batch_view<T, space>::strided(values.data(), {order, order, count},
                                                  {order, 1, 9});
  };
  kernels::extract_diagonal_blocks(exec(), a, batch(2, 2));
  CHECK(download(values) == list<T>{1, 2, 0, 4, 5, 5, 5, 5, 5, 0, 6, 7, 0, 5, 5, 5, 5, 5});
  const auto extract = [&](const list<index>& starts, std::int64_t order) {
    kernels::extract_diagonal_blocks(exec(), a, upload(starts), batch(order, 2));
  };
  extract({0, 3, 4}, 3);
  CHECK(download(values) == list<T>{1, 2, 9, 0, 4, 0, 0, 8, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1});
  check_refused("A has 4 rows, but 2 blocks of order 3 cover 6",
                [&] { kernels::extract_diagonal_blocks(exec(), a, batch(3, 2)); });
  check_refused("block 0 goes from row 0 to 3, but must have 0 to 2 rows",
                [&] { extract({0, 3, 4}, 2); });
  check_refused("starts goes from 0 to 3", [&] { extract({0, 2, 3}, 2); });
  check_refused("2 blocks need 3 starts", [&] { extract({0, 4}, 3); });
}

TEST_CASE("parts of a matrix refuse wrong indices", "[edit]") {
  const auto m = small_m<any_scalar>().in_space();
  const auto permute = [&](const list<any_index>& order) {
    return kernels::permute(exec(), m, upload(order));
  };
  CHECK(download_matrix(permute({1, 2, 0})).rows ==
        from_dense<any_scalar>({{3, 4, 0}, {0, 0, 0}, {2, 0, 1}}).rows);
  check_refused("permute: order[2] repeats the index 1", [&] { return permute({1, 0, 1}); });
  check_refused("permute: order[0] is 3, outside 0 to 2", [&] { return permute({3, 1, 2}); });
  check_refused("the order lists 2 rows", [&] { return permute({0, 1}); });
  check_refused("columns[0] is -1", [&] {
    return kernels::extract_submatrix(exec(), m, upload<any_index>({0}), upload<any_index>({-1}));
  });
  check_refused("A is 3 x 3, so it has no 1 x 2 entries from (0, 2) on",
                [&] { return kernels::extract_submatrix(exec(), m, 0, 2, 1, 2); });
  check_refused("2 is not a triangle",
                [&] { return kernels::extract_triangle(exec(), static_cast<triangle>(2), m); });
  check_refused("has column 5", [&] {
    return kernels::sort_and_merge(exec(), plain_matrix<any_scalar>{2, {{{5, 1}}}}.in_space());
  });
}

}  // namespace test
