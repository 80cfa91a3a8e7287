// Each preconditioner against its definition, as a product with M in long double.
#include <map>

#include "solve/multigrid.hpp"
#include "support/solving.hpp"

namespace test {
namespace {

using kernels::mode;

template <class T>
constexpr double rounding = 200 * std::numeric_limits<real_t<T>>::epsilon();

/// The textbook's ILU(k), as U and L with its ones.
list<exact_matrix> serial_ilu(const exact_matrix& a, int fill_level, double shift = 0) {
  struct entry {
    exact value;
    int level = INT32_MAX / 2;
  };
  exact_matrix lower{a.cols, list<exact_matrix::row>(a.rows.size())}, upper = lower;
  list<std::map<std::int64_t, entry>> rows(a.rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    auto& row = rows[i];
    const auto own = static_cast<std::int64_t>(i);
    for (const auto& [j, value] : a.rows[i]) row[j] = {row[j].value + value, 0};
    row[own] = {row[own].value * exact(1 + shift), 0};
    for (auto k = row.begin(); k->first < own; ++k) {
      if (k->second.level > fill_level) continue;
      const auto& above = rows[static_cast<std::size_t>(k->first)];
      k->second.value /= above.at(k->first).value;
      for (auto u = above.upper_bound(k->first); u != above.end(); ++u) {
        if (fill_level == 0 && !row.contains(u->first)) continue;
        entry& changed = row[u->first];
        changed.value -= k->second.value * u->second.value;
        changed.level = std::min(changed.level, k->second.level + u->second.level + 1);
      }
    }
    std::erase_if(row, [&](const auto& item) { return item.second.level > fill_level; });
    for (const auto& [j, item] : row) (j < own ? lower : upper).rows[i].emplace_back(j, item.value);
    lower.rows[i].emplace_back(own, 1);
  }
  return {upper, lower};
}

/// Row and column i become `names[i]`.
exact_matrix renamed(const exact_matrix& a, const list<std::int64_t>& names) {
  const auto name = [&](std::int64_t i) { return names[static_cast<std::size_t>(i)]; };
  exact_matrix b{a.cols, list<exact_matrix::row>(a.rows.size())};
  for_each_entry(a, [&](std::int64_t i, std::int64_t j, exact value) {
    b.rows[static_cast<std::size_t>(name(i))].emplace_back(name(j), value);
  });
  return b;
}

exact_matrix diagonal_of(const exact_matrix& a, const std::function<exact(exact)>& change) {
  exact_matrix diagonal{a.cols, {}};
  for (const auto& row : merged(a).rows) {
    const std::int64_t i = std::ssize(diagonal.rows);
    diagonal.rows.push_back({{i, change(row.at(i).value())}});
  }
  return diagonal;
}

exact dot(const list<exact>& x, const list<exact>& y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), exact{});
}

/// M is the product of `factors`, the rightmost first; without any, only the modes are checked.
template <class T>
void check_preconditioner(const kernels::preconditioner<T, space>& m,
                          const list<exact_matrix>& factors) {
  const list<T> x = random_values<T>(m.rows(), 1), y = applied(m, x);
  list<exact> back = widened(y);
  for (const exact_matrix& factor : factors) back = times(factor, back);
  if (!factors.empty()) CHECK(distance(back, widened(x)) <= rounding<T>);
  CHECK(m.workspace_bytes() >= x.size() * sizeof(T));

  const list<T> w = random_values<T>(m.rows(), 2);
  const auto conjugated = [](list<exact> values) {
    for (exact& value : values) value = std::conj(value);
    return values;
  };
  const auto in = [&](mode how, const list<T>& v) {
    return widened(applied(m.in_mode(exec(), how), v));
  };
  const long double bound =
      rounding<T> * std::abs(std::sqrt(dot(conjugated(widened(y)), widened(y))));
  CHECK(std::abs(dot(in(mode::transposed, w), widened(x)) - dot(widened(w), widened(y))) <= bound);
  const exact with_conjugate = dot(conjugated(widened(w)), widened(y));
  CHECK(std::abs(dot(conjugated(in(mode::adjoint, w)), widened(x)) - with_conjugate) <= bound);
  CHECK(std::abs(dot(in(mode::conjugated, w), conjugated(widened(x))) -
                 dot(conjugated(in(mode::transposed, x)), widened(w))) <= bound);

  list<T> spaced(2 * x.size(), T{9});
  for (std::size_t i = 0; i < x.size(); ++i) spaced[2 * i] = x[i];
  vector<T> both = upload(spaced);
  const auto in_place = both.view().slice(0, m.rows(), 2);
  m.apply(exec(), in_place, in_place);
  for (std::size_t i = 0; i < x.size(); ++i) spaced[2 * i] = y[i];
  CHECK((download(both) == spaced));
}

template <class T, class Matrix>
list<kernels::preconditioner<T, space>> every_kind(const Matrix& a) {
  list<kernels::preconditioner<T, space>> all;
  all.push_back(kernels::jacobi(exec(), a));
  all.push_back(kernels::l1_jacobi(exec(), a));
  all.push_back(kernels::block_jacobi(exec(), a, 3));
  all.push_back(kernels::gauss_seidel(exec(), a, {.omega = 1.3}));
  all.push_back(kernels::gauss_seidel(exec(), a, {.inner_sweeps = 2}));
  all.push_back(kernels::chebyshev_polynomial(exec(), a));
  all.push_back(kernels::ilu(exec(), a, {.fill_level = 1, .triangular_sweeps = 2}));
  all.push_back(kernels::ic(exec(), a));
  all.push_back(kernels::ilut(exec(), a));
  all.push_back(kernels::amg(exec(), a, {.block_size = 3, .coarsest_rows = 100}));  // one level
  all.push_back(kernels::amg(exec(), a, {.block_size = 3, .coarsest_rows = 3}));
  all.push_back(kernels::ilu(exec(), a, {.ordering = kernels::factor_ordering::color}));
  return all;
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("the Jacobi preconditioners invert their diagonals and blocks",
                        "[precondition]", covering_types) {
  using T = typename TestType::scalar;
  const auto plain = disordered(unsymmetric<T>("elastic-4"));
  const exact_matrix wide = widened(plain);
  const auto a = plain.template in_space<TestType>();
  check_preconditioner<T>(kernels::jacobi(exec(), a), {diagonal_of(wide, std::identity())});

  exact_matrix norms = diagonal_of(wide, [](exact d) { return d / std::abs(d); });
  const expected_matrix tidy = merged(wide);
  for (std::size_t i = 0; i < tidy.rows.size(); ++i) {
    long double norm = 0;
    for (const auto& entry : tidy.rows[i]) norm += std::abs(entry.second.value());
    norms.rows[i][0].second *= norm;
  }
  check_preconditioner<T>(kernels::l1_jacobi(exec(), a), {norms});

  for (const int size : {0, 4, 48}) {
    const int rows = size == 0 ? 3 : size;
    check_preconditioner<T>(kernels::block_jacobi(exec(), a, size),
                            {weighted(wide, [&](auto i, auto j) { return i / rows == j / rows; })});
  }
  const list<typename TestType::index> starts{0, 1, 1, 8, 41, 150, 192};
  check_preconditioner<T>(
      kernels::block_jacobi(exec(), a, upload(starts)), {weighted(wide, [&](auto i, auto j) {
        return std::ranges::upper_bound(starts, i) == std::ranges::upper_bound(starts, j);
      })});
}

TEMPLATE_LIST_TEST_CASE("Gauss-Seidel sweeps over the colours", "[precondition]", covering_types) {
  using T = typename TestType::scalar;
  using enum kernels::sweep_direction;
  for (const char* name : {"grid5-70", "rmat-10"}) {
    const auto plain = disordered(unsymmetric<T>(name));
    const exact_matrix wide = widened(plain);
    const auto a = plain.template in_space<TestType>();
    const auto colors = download(kernels::color_graph(exec(), a).labels);
    for (const double omega : {1.0, 1.5}) {
      CAPTURE(name, omega);
      const auto half = [&](bool is_lower) {
        return weighted(wide, [&](auto i, auto j) {
          const bool is_earlier =
              colors[static_cast<std::size_t>(j)] < colors[static_cast<std::size_t>(i)];
          return i == j ? 1 / omega : is_earlier == is_lower ? 1.0 : 0.0;
        });
      };
      const auto between =
          diagonal_of(wide, [&](exact d) { return exact(omega / (2 - omega)) / d; });
      check_preconditioner<T>(kernels::gauss_seidel(exec(), a, {forward, omega}), {half(true)});
      check_preconditioner<T>(kernels::gauss_seidel(exec(), a, {backward, omega}), {half(false)});
      check_preconditioner<T>(kernels::gauss_seidel(exec(), a, {symmetric, omega}),
                              {half(false), between, half(true)});
      check_preconditioner<T>(kernels::gauss_seidel(exec(), a, {symmetric, omega, 2}), {});
    }
  }
}

TEMPLATE_LIST_TEST_CASE("incomplete factors are the textbook's", "[precondition]", covering_types) {
  using T = typename TestType::scalar;
  for (const auto& problem : list<std::pair<const char*, int>>{{"grid5-70", 0},
                                                               {"elastic-5", 0},
                                                               {"rmat-10", 0},
                                                               {"circuit-13", 0},
                                                               {"grid7-7", 1},
                                                               {"grid5-12", 3},
                                                               {"circuit-7", 2}}) {
    CAPTURE(problem.first);
    const auto plain = disordered(unsymmetric<T>(problem.first));
    const auto a = plain.template in_space<TestType>();
    const double shift = problem.second == 1 ? 0.5 : 0;
    check_preconditioner<T>(kernels::ilu(exec(), a, {problem.second, shift}),
                            serial_ilu(widened(plain), problem.second, shift));
  }

  const auto plain = disordered(hermitian<T>("mesh-6"));
  const auto a = plain.template in_space<TestType>();
  const auto factors = serial_ilu(widened(plain), 1, 0.1);
  check_preconditioner<T>(kernels::ic(exec(), a, {1, 0.1}), factors);
  check_preconditioner<T>(kernels::ic(exec(), a, {1, 0.1, 216}), factors);
  check_preconditioner<T>(kernels::ilu(exec(), a, {.triangular_sweeps = 2}), {});
}

// A GPU lists the updates for rows of up to 256 entries, unless there are very many.
TEST_CASE("ILU(0) of sorted rows is the textbook's at any length", "[precondition]") {
  using T = any_scalar;
  const auto banded = [](std::int64_t n, std::int64_t width, std::int64_t hub) {
    const list<T> values = random_values<T>(n * n, 3);
    plain_matrix<T> a{n, list<plain_matrix<T>::row>(static_cast<std::size_t>(n))};
    for (std::int64_t k = 0; k < n * n; ++k) {
      const std::int64_t i = k / n, j = k % n;
      if (std::abs(i - j) > width && i != hub && j != hub) continue;
      a.rows[static_cast<std::size_t>(i)].emplace_back(
          j, i == j ? scalar<T>(static_cast<double>(n)) : values[static_cast<std::size_t>(k)]);
    }
    return a;
  };
  for (const auto& plain : {banded(256, 1, 0), banded(256, 2, 255), banded(257, 1, 128),
                            banded(90, 19, -1), banded(60, 60, -1), unsymmetric<T>("rmat-8")}) {
    CAPTURE(plain.cols, plain.rows[0].size());
    const auto a = plain.in_space();
    const list<T> values = download(a.values());
    for (const double shift : {0.0, 0.5}) {
      check_preconditioner<T>(kernels::ilu(exec(), a, {0, shift}),
                              serial_ilu(widened(plain), 0, shift));
    }
    CHECK((download(a.values()) == values));
  }
}

TEMPLATE_LIST_TEST_CASE("factors by colour are those of the permuted matrix", "[precondition]",
                        covering_types) {
  using T = typename TestType::scalar;
  constexpr auto color = kernels::factor_ordering::color;
  const auto by_color = [](const plain_matrix<T>& plain, int fill_level, int distance = 1) {
    const auto colors = download(kernels::color_graph(exec(), plain.in_space(), distance).labels);
    list<std::int64_t> order(colors.size()), places(colors.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](auto i) { return colors[static_cast<std::size_t>(i)]; });
    for (std::size_t i = 0; i < order.size(); ++i)
      places[static_cast<std::size_t>(order[i])] = static_cast<std::int64_t>(i);
    auto factors = serial_ilu(renamed(widened(plain), places), fill_level);
    for (exact_matrix& factor : factors) factor = renamed(factor, order);
    return factors;
  };
  for (const auto& plain : {disordered(unsymmetric<T>("mesh-7")), unsymmetric<T>("rmat-8")}) {
    const auto a = plain.template in_space<TestType>();
    check_preconditioner<T>(kernels::ilu(exec(), a, {.ordering = color}), by_color(plain, 0));
  }
  const auto plain = hermitian<T>("grid5-9");
  const auto a = plain.template in_space<TestType>();
  check_preconditioner<T>(kernels::ic(exec(), a, {.fill_level = 1, .ordering = color}),
                          by_color(plain, 1, 2));
  check_preconditioner<T>(kernels::ic(exec(), a, {.triangular_sweeps = 9, .ordering = color}),
                          by_color(plain, 0));
  check_preconditioner<T>(kernels::ilut(exec(), a, {.fill_ratio = 1, .ordering = color}),
                          by_color(plain, 0, 2));
  check_preconditioner<T>(
      kernels::ilut(
          exec(), a,
          {.drop_tolerance = 0, .fill_ratio = 100, .pattern_sweeps = 10, .ordering = color}),
      {widened(plain)});
}

TEMPLATE_LIST_TEST_CASE("a preconditioner is the product of its halves", "[precondition]",
                        scalars) {
  using T = TestType;
  const auto a = hermitian<T>("grid5-12").in_space();
  const auto x = random_values<T>(a.rows(), 1), y = random_values<T>(a.rows(), 2);
  const auto check_halves = [&](const kernels::preconditioner<T, space>& m, bool are_adjoint) {
    CAPTURE(m.describe());
    const auto half = [&](kernels::preconditioner_half which, const list<T>& given) {
      vector<T> in_place = upload(given);
      m.apply_half(exec(), which, in_place, in_place);
      return download(in_place);
    };
    const list<T> left = half(kernels::preconditioner_half::left, x);
    CHECK(distance(widened(half(kernels::preconditioner_half::right, left)),
                   widened(applied(m, x))) < 1e-5);
    const exact by_left = inner(y, left),
                by_right = inner(half(kernels::preconditioner_half::right, y), x);
    CHECK((std::abs(by_left - by_right) < 1e-4 * std::abs(by_left)) == are_adjoint);
  };
  check_halves(kernels::jacobi(exec(), a), true);
  check_halves(kernels::ic(exec(), a), true);
  check_halves(kernels::ilu(exec(), a, {.ordering = kernels::factor_ordering::color}), true);
  check_halves(kernels::amg(exec(), a), false);
}

TEST_CASE("factors by colour name the caller's rows", "[precondition]") {
  using T = any_scalar;
  const kernels::factor_options by_color{.ordering = kernels::factor_ordering::color};
  for (std::int64_t row = 0; row < 9; ++row) {
    CAPTURE(row);
    auto plain = hermitian<T>("grid5-3");
    auto& entries = plain.rows[static_cast<std::size_t>(row)];
    const auto diagonal = std::ranges::find(entries, row, [](auto entry) { return entry.first; });
    const T usual = std::exchange(diagonal->second, nan<T>);
    const auto broken = plain.in_space();
    CHECK(refused_row([&] { return kernels::ilu(exec(), broken, by_color); }) == row);
    CHECK(refused_row([&] { return kernels::ic(exec(), broken, by_color); }) == row);
    CHECK(refused_row([&] { return kernels::ilut(exec(), broken, by_color); }) == row);

    diagonal->second = usual;
    const auto other = diagonal == entries.begin() ? diagonal + 1 : entries.begin();
    other->second *= 2;
    const auto lopsided = plain.in_space();
    std::string message;
    try {
      const kernels::ic refused(exec(), lopsided, by_color);
    } catch (const kernels::error& failure) {
      message = failure.what();
    }
    const auto names = [&](std::int64_t column) {
      return message.find("column " + std::to_string(column) + " ") != std::string::npos;
    };
    CHECK((names(row) || names(other->first)));
  }

  // Whichever has the lower colour, the row without a diagonal entry comes last.
  const auto last = plain_matrix<T>{2, {{{0, 1}, {1, 2}}, {{0, 4}}}}.in_space();
  CHECK(applied(kernels::ilu(exec(), last, by_color), list<T>{5, 4}) == list<T>{1, 2});
  const auto first = plain_matrix<T>{2, {{{1, 4}}, {{0, 2}, {1, 1}}}}.in_space();
  CHECK(applied(kernels::ilu(exec(), first, by_color), list<T>{4, 5}) == list<T>{2, 1});
}

TEMPLATE_LIST_TEST_CASE("threshold ILU lies between ILU(0) and the exact factors", "[precondition]",
                        covering_types) {
  using T = typename TestType::scalar;
  const auto plain = disordered(unsymmetric<T>("grid5-8"));
  const auto a = plain.template in_space<TestType>();
  const auto with = [&](double tolerance, double ratio) {
    return kernels::ilut(exec(), a,
                         {.drop_tolerance = tolerance, .fill_ratio = ratio, .pattern_sweeps = 10});
  };
  check_preconditioner<T>(with(0, 100), {widened(plain)});
  check_preconditioner<T>(with(0, 1), serial_ilu(widened(plain), 0));
  check_preconditioner<T>(with(1e9, 100), serial_ilu(widened(plain), 0));

  const list<T> x = random_values<T>(64, 1);
  const auto error = [&](const kernels::preconditioner<T, space>& m) {
    return distance(times(widened(plain), widened(applied(m, x))), widened(x));
  };
  CHECK(error(with(0, 1.5)) < error(with(0, 1)) / 2);
  CHECK(error(with(0, 1.5)) > 2 * error(with(0, 2.5)));
  CHECK(error(with(1e-2, 100)) > 2 * error(with(1e-3, 100)));
}

TEMPLATE_LIST_TEST_CASE("the Chebyshev preconditioner is its polynomial", "[precondition]",
                        scalars) {
  using T = TestType;
  // D⁻¹·A has the eigenvalues 1/2 and 3/2, where the residual polynomial is ±1 / T₃(2) = ±1 / 26.
  const auto pair = from_dense<T>({{4, -2}, {-2, 4}}).in_space();
  const kernels::chebyshev_polynomial given(exec(), pair, {3, {0.5, 1.5}});
  CHECK(is_near(applied(given, list<T>{2, 2})[0], 25.0 / 26));
  CHECK(is_near(applied(given, list<T>{6, -6})[0], 27.0 / 26));

  const auto a = unsymmetric<T>("grid5-20").in_space();
  check_preconditioner<T>(kernels::chebyshev_polynomial(exec(), a, {4, {0.2, 2}}), {});
  solve_case<T> task{hermitian<T>("grid5-20"), random_values<T>(400, 1), "cg", "jacobi"};
  const std::int64_t with_jacobi = task.run().iterations;
  task.preconditioner = "chebyshev-polynomial";
  CHECK(2 * task.run().iterations < with_jacobi);
}

TEMPLATE_LIST_TEST_CASE("multigrid has every mode, and on one level is the inverse",
                        "[precondition]", covering_types) {
  using T = typename TestType::scalar;
  const auto plain = disordered(unsymmetric<T>("grid5-14"));
  const auto a = plain.template in_space<TestType>();
  check_preconditioner<T>(kernels::amg(exec(), a, {.coarsest_rows = 196}), {widened(plain)});
  for (const int folded_rows : {1, 100, 196}) {
    for (const auto smoother :
         {kernels::amg_smoother::chebyshev, kernels::amg_smoother::gauss_seidel}) {
      check_preconditioner<T>(
          kernels::amg(exec(), a,
                       {.smoother = smoother, .coarsest_rows = 4, .folded_rows = folded_rows}),
          {});
    }
  }
}

TEST_CASE("after update_values a preconditioner equals a new one, in CSR and BSR",
          "[precondition]") {
  using T = any_scalar;
  auto a = hermitian<T>("elastic-3").in_space();
  const list<T> x = random_values<T>(81, 1);
  auto kept = every_kind<T>(a);
  for (const auto& m : kept) m.in_mode(exec(), mode::transposed);
  kernels::shift_diagonal(exec(), 7, a);
  const auto blocks = kernels::to_bsr(exec(), a, 3, kernels::layout::row_major);
  const auto fresh = every_kind<T>(a), from_blocks = every_kind<T>(blocks);
  for (std::size_t i = 0; i < kept.size(); ++i) {
    CAPTURE(i);
    CHECK(applied(kept[i], x) != applied(fresh[i], x));
    kept[i].update_values(exec());
    for (const mode how : all_modes) {
      const list<T> expected = applied(fresh[i].in_mode(exec(), how), x);
      CHECK(applied(kept[i].in_mode(exec(), how), x) == expected);
      CHECK(distance(widened(applied(from_blocks[i].in_mode(exec(), how), x)), widened(expected)) <=
            rounding<T>);
    }
  }

  const vector<T> values = kernels::copy_to<space>(exec(), a.values());
  const auto colors = download(kernels::color_graph(exec(), a).labels);
  const auto first_by_color = std::ranges::find(colors, 0) - colors.begin();
  for (auto& m : kept) {
    const list<T> before = applied(m, x);
    kernels::fill(exec(), a.values(), 0);
    CHECK(refused_row([&] { m.update_values(exec()); }) ==
          (&m == &kept.back() ? first_by_color : 0));
    check_refused("the last update_values failed", [&] { applied(m, x); });
    kernels::copy(exec(), values, a.values());
    m.update_values(exec());
    CHECK(applied(m, x) == before);
    check_refused("needs 81 entries", [&] { applied(m, list<T>(80)); });
  }
  const auto empty = plain_matrix<T>{}.in_space();
  for (const auto& m : every_kind<T>(empty)) CHECK(applied(m, list<T>{}).empty());
}

TEST_CASE("a thousand rebuilds give the same bits and hold the same bytes",
          "[precondition][repetitive]") {
  using T = any_scalar;
  const auto a = hermitian<T>("elastic-2").in_space();
  const list<T> x = random_values<T>(24, 1);
  const auto first = every_kind<T>(a);
  for (int round = 0; round < 100; ++round) {
    const auto again = every_kind<T>(a);
    for (std::size_t i = 0; i < first.size(); ++i) {
      REQUIRE(applied(again[i], x) == applied(first[i], x));
      REQUIRE(again[i].workspace_bytes() == first[i].workspace_bytes());
    }
  }
}

TEMPLATE_LIST_TEST_CASE("a preconditioner names the first row that it cannot invert",
                        "[precondition]", scalars) {
  using T = TestType;
  const auto row_for = [](const char* name, const plain_matrix<T>& plain) {
    return refused_row(
        [&] { solve_case<T>{plain, list<T>(plain.rows.size()), "gmres", name}.run(); });
  };
  for (const char* name : {"jacobi", "l1-jacobi", "block-jacobi", "ssor", "chebyshev-polynomial",
                           "ilu", "ic", "ilut", "amg"}) {
    CAPTURE(name);
    CHECK(row_for(name, {2, {{{0, 4}}, {{1, 0}}}}) == 1);
    CHECK(row_for(name, {3, {{{0, 4}}, {}, {}}}) == 1);
    CHECK(row_for(name, {1, {{{0, 4}, {0, -4}}}}) == 0);
    CHECK(row_for(name, {2, {{{0, 1}}, {{1, nan<T>}}}}) == 1);
    CHECK(row_for(name, {1, {{{0, inf<T>}}}}) == 0);
    check_refused("not square", [&] { row_for(name, {2, {{{0, 1}}}}); });
  }
  CHECK(row_for("ilu", from_dense<T>({{1, 2}, {2, 4}})) == 1);
  CHECK(row_for("ic", from_dense<T>({{1, 2}, {2, 1}})) == 1);

  const auto hollow = from_dense<T>({{1, 2}, {4, 0}}).in_space();  // ILU adds the diagonal
  CHECK(applied(kernels::ilu(exec(), hollow), list<T>{5, 4}) == list<T>{1, 2});
  const auto swapped = from_dense<T>({{0, 1}, {4, 0}}).in_space();
  CHECK(applied(kernels::block_jacobi(exec(), swapped, 2), list<T>{3, 8}) == list<T>{2, 3});
  const auto indefinite = from_dense<T>({{1, 2}, {2, 1}}).in_space();
  CHECK(applied(kernels::ic(exec(), indefinite, {.relative_shift = 3}), list<T>{8, 10}) ==
        list<T>{1, 2});
}

TEST_CASE("a preconditioner refuses what it cannot handle", "[precondition]") {
  using T = any_scalar;
  auto a = unsymmetric<T>("grid5-4").in_space();
  const auto factors = [&](const char* cause, const kernels::factor_options& options) {
    check_refused(cause, [&] { return kernels::ilut(exec(), a, options); });
  };
  factors("fill_level", {.fill_level = -1});
  factors("shift", {.relative_shift = nan<double>});
  factors("triangular_sweeps", {.triangular_sweeps = -1});
  factors("drop_tolerance", {.drop_tolerance = -1});
  factors("fill_ratio", {.fill_ratio = 0.5});
  factors("pattern_sweeps", {.pattern_sweeps = 101});
  factors("ordering", {.ordering = static_cast<kernels::factor_ordering>(2)});
  check_refused("not Hermitian", [&] { return kernels::ic(exec(), a); });
  check_refused("omega", [&] { return kernels::gauss_seidel(exec(), a, {.omega = 2}); });
  check_refused("steps", [&] { return kernels::chebyshev_polynomial(exec(), a, {0}); });
  check_refused("block size 3 does not divide the 16 rows",
                [&] { return kernels::block_jacobi(exec(), a, 3); });
  check_refused("block 1 runs from row 9 to 4",
                [&] { return kernels::block_jacobi(exec(), a, upload<any_index>({0, 9, 4, 16})); });
  check_refused("16 rows",
                [&] { return kernels::block_jacobi(exec(), a, upload<any_index>({0, 9})); });
  if constexpr (sizeof(any_types::offset) == 4) {
    const auto full = arrow<T>(50000).in_space();
    check_refused<kernels::size_error>("ilu: finding the fill failed", [&] {
      return kernels::ilu(exec(), full, {.fill_level = 1});
    });
  }
  const auto indefinite = from_dense<T>({{1, 2}, {2, 1}}).in_space();
  check_refused("definite", [&] { return kernels::chebyshev_polynomial(exec(), indefinite); });
  kernels::copy(exec(), upload<any_index>({16}), a.column_indices().slice(3, 1));
  check_refused("16", [&] { return kernels::ilu(exec(), a); });
}

}  // namespace test
