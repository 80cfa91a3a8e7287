#include "support/recorder.hpp"
#include "support/solving.hpp"

namespace test {
namespace {

using kernels::diagonal_kind;
using kernels::triangle;

/// Each row of op(half of A)·x = b holds within the bound of its sum.
template <class T>
bool solves(const plain_matrix<T>& a, triangle half, const kernels::triangular_options& options,
            const list<T>& x, const list<T>& b) {
  const bool is_unit = options.diagonal == diagonal_kind::unit;
  const exact_matrix used =
      in_mode(options.mode, weighted(widened(a), [&](auto i, auto j) {
                return i == j ? !is_unit : (j < i) == (half == triangle::lower);
              }));
  list<bounded_sum> sums = used.product(1, widened(x), is_unit ? 1 : 0, widened(x));
  return first_wrong(sums, b) == -1;
}

/// Each row waits for the one before.
template <class T>
plain_matrix<T> chain(std::int64_t n) {
  plain_matrix<T> a{n, {{{0, 1}}}};
  for (std::int64_t i = 1; i < n; ++i) a.rows.push_back({{i - 1, -1}, {i, 1}});
  return a;
}

/// Its triangles can be solved with a unit diagonal too, without growth.
template <class T>
plain_matrix<T> scaled_down(plain_matrix<T> a) {
  for (auto& row : a.rows) {
    real_t<T> norm = 0;
    for (const auto& entry : row) norm += std::abs(entry.second);
    for (auto& entry : row) entry.second /= norm;
  }
  return a;
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("a triangular plan finds its diagonal, and follows new values",
                        "[triangular]", matrix_types) {
  using T = typename TestType::scalar;
  auto a = plain_matrix<T>{2, {{{1, 1}, {0, 2}}, {{1, 1}, {0, nan<T>}, {1, 3}}}}
               .template in_space<TestType>();
  kernels::triangular_plan plan(exec(), triangle::upper, a);
  CHECK(applied(plan, list<T>{4, 8}) == list<T>{1, 2});
  CHECK(plan.level_count() == 2);
  kernels::scal(exec(), 2, a.values());
  plan.update_values(exec());
  CHECK(applied(plan, list<T>{4, 8}) == list<T>{0.5, 1});

  kernels::fill(exec(), a.values().slice(2, 3), 0);
  plan.update_values(exec());
  CHECK(refused_row([&] { plan.check(exec()); }) == 1);
  CHECK(refused_row([&] { kernels::triangular_plan(exec(), triangle::lower, a); }) == 1);
  kernels::triangular_plan swept(exec(), triangle::upper, a,
                                 {.diagonal = kernels::diagonal_kind::unit});
  CHECK(refused_row([&] { applied(swept, list<T>{4, 8}); }) == -1);
  for (int call = 0; call < 2; ++call)
    CHECK(refused_row([&] { applied(plan, list<T>{4, 8}); }) == 1);

  kernels::fill(exec(), a.values(), 1);
  swept = {exec(), triangle::upper, a, {.sweeps = 2}};
  plan.update_values(exec());
  CHECK(applied(plan, list<T>{4, 4}) == list<T>{2, 2});
  kernels::fill(exec(), a.values(), 0);
  swept.update_values(exec());
  CHECK(refused_row([&] { applied(swept, list<T>{4, 8}); }) == 0);
}

TEMPLATE_LIST_TEST_CASE("every half, mode and diagonal solves", "[triangular]", covering_types) {
  using T = typename TestType::scalar;
  for (const char* name : {"grid5-70", "elastic-5", "rmat-10", "circuit-12"}) {
    const auto plain = disordered(scaled_down(unsymmetric<T>(name)));
    const auto a = plain.template in_space<TestType>();
    const list<T> b = random_values<T>(a.rows(), 1);
    int turn = 0;
    for (const triangle half : {triangle::lower, triangle::upper}) {
      for (const kernels::mode how : all_modes) {
        const kernels::triangular_options options{
            how, ++turn % 3 == 0 ? diagonal_kind::unit : diagonal_kind::stored};
        CAPTURE(name, turn);
        const kernels::triangular_plan plan(exec(), half, a, options);
        const list<T> x = applied(plan, b);
        CHECK(solves(plain, half, options, x, b));
        CHECK((applied(plan, b) == x));
      }
    }
  }
}

TEST_CASE("large triangles give the same bits on any share of the processors", "[triangular]") {
  using T = any_scalar;
  const auto parts = partition_space(exec(), 1, 15);
  for (const char* name : {"grid5-400", "grid7-50", "mesh-24", "uniform-17"}) {
    CAPTURE(name);
    const auto plain = unsymmetric<T>(name);
    const auto a = plain.in_space();
    list<T> b = random_values<T>(a.rows(), 1);
    const kernels::triangular_plan plan(exec(), triangle::upper, a);
    const list<T> x = applied(plan, b);
    CHECK(solves(plain, triangle::upper, {}, x, b));
    const auto on_part = [&](const auto& with) {
      vector<T> both = upload(b);
      with.apply(parts[0], both, both);
      return download(parts[0], both);
    };
    CHECK((on_part(plan) == x));
    CHECK((on_part(kernels::triangular_plan(parts[0], triangle::upper, a)) == x));

    // All bits set is a NaN too, and is what a GPU's solve takes for "not yet written".
    std::ranges::fill(std::as_writable_bytes(std::span(b).subspan(b.size() / 2, 1)),
                      std::byte{0xff});
    const list<T> poisoned = on_part(plan);
    CHECK(std::isnan(std::abs(poisoned[b.size() / 2])));
    CHECK(std::ranges::equal(std::span(poisoned).subspan(b.size() / 2 + 1),
                             std::span(x).subspan(b.size() / 2 + 1)));
  }
}

TEST_CASE("a chain is solved in one launch, and sweeps go one link each", "[triangular]") {
  using T = any_scalar;
  const auto a = chain<T>(50000).in_space();
  kernels::triangular_plan plan(exec(), triangle::lower, a);
  CHECK(plan.level_count() == 50000);
  vector<T> x = upload(list<T>(50000, 1));
  recorder seen;
  plan.apply(exec(), x, x);
  CHECK(seen.summary() == "kernel triangular_plan");
  plan.update_values(exec());
  CHECK(seen.count(event_kind::kernel) == std::ssize(seen.events()));
  CHECK(download(x).back() == T{50000});

  const auto five = chain<T>(5).in_space();
  CHECK(applied(kernels::triangular_plan(exec(), triangle::lower, five, {.sweeps = 2}),
                list<T>(5, 1)) == list<T>{1, 2, 3, 3, 3});
}

TEST_CASE("a triangular plan takes blocks and several vectors, and checks them", "[triangular]") {
  using T = any_scalar;
  const auto plain = unsymmetric<T>("elastic-3");
  const auto blocks = kernels::to_bsr(exec(), plain.in_space(), 3);
  const kernels::triangular_options options{kernels::mode::transposed};
  const kernels::triangular_plan plan(exec(), triangle::lower, blocks, options);
  const list<T> values = random_values<T>(162, 1);
  vector<T> b = upload(values), x(exec(), "x", 162);
  using columns = kernels::matrix_view<T, space>;
  const auto by_rows = columns::strided(x.data(), {81, 2}, {2, 1});
  plan.apply(exec(), columns::strided(b.data(), {81, 2}, {1, 81}), by_rows);
  CHECK(solves(plain, triangle::lower, options, download(by_rows.column(1)),
               {values.begin() + 81, values.end()}));

  check_refused("81", [&] { plan.apply(exec(), b, x); });
  check_refused("overlaps",
                [&] { plan.apply(exec(), b.view().slice(0, 81), b.view().slice(1, 81)); });
  check_refused("sweeps",
                [&] { kernels::triangular_plan(exec(), triangle::lower, blocks, {.sweeps = -1}); });
  const auto wide = from_dense<T>({{1, 2}}).in_space(), empty = plain_matrix<T>{}.in_space();
  check_refused("not square", [&] { kernels::triangular_plan(exec(), triangle::lower, wide); });
  CHECK(applied(kernels::triangular_plan(exec(), triangle::lower, empty), list<T>{}).empty());
}

}  // namespace test
