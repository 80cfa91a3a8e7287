#include "support/recorder.hpp"
#include "support/sparse.hpp"

namespace test {
namespace {

template <class T>
expected_matrix sum_of(T alpha, const plain_matrix<T>& a, T beta, const plain_matrix<T>& b) {
  expected_matrix sum(std::ssize(a.rows), a.cols);
  for_each_entry(a, [&](std::int64_t i, std::int64_t j, T value) {
    sum.add(i, j, widen(alpha) * widen(value));
  });
  for_each_entry(b, [&](std::int64_t i, std::int64_t j, T value) {
    sum.add(i, j, widen(beta) * widen(value));
  });
  return sum;
}

template <class Refresh>
void check_quiet(const Refresh& refresh) {
  const recorder seen;
  refresh();
  CHECK(seen.count(event_kind::allocate) + seen.count(event_kind::fence) == 0);
}

}  // namespace

TEST_CASE("small sums are sorted, merged and exact", "[edit]") {
  using T = any_scalar;
  const auto sum = kernels::add(exec(), 1, small_m<T>().in_space(), 1,
                                from_dense<T>({{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}).in_space());
  CHECK(download(sum.row_offsets()) == list<any_types::offset>{0, 2, 4, 5});
  CHECK(download(sum.values()) == list<T>{2, 2, 4, 4, 1});

  const auto twice = plain_matrix<T>{2, {{{0, 1}, {0, 2}}}}.in_space();
  CHECK(
      download_matrix(kernels::add(exec(), 1, twice, 1, from_dense<T>({{4, 5}}).in_space())).rows ==
      from_dense<T>({{7, 5}}).rows);
  const auto unread = from_dense<T>({{nan<T>, inf<T>}}).in_space();
  CHECK(download_matrix(kernels::add(exec(), 2, twice, 0, unread)).rows ==
        list<plain_matrix<T>::row>{{{0, 6}, {1, 0}}});
  check_refused("add: A is 1 x 2, but B is 3 x 3",
                [&] { return kernels::add(exec(), 1, twice, 1, sum); });
  check_refused("add, in B: entry 0, in row 0, has column -1", [&] {
    return kernels::add(exec(), 1, twice, 1, plain_matrix<T>{2, {{{-1, 1}}}}.in_space());
  });
}

TEMPLATE_LIST_TEST_CASE("sums and transposes agree with a serial loop", "[edit]", matrix_types) {
  using T = typename TestType::scalar;
  const auto loose = untidy<T>(700, 700, 30, 1), other = untidy<T>(700, 700, 40, 2);
  // One entry, in a row that a sample of the rows skips, keeps this pattern from being symmetric.
  auto one_way = arrow<T>(700);
  one_way.rows[1].emplace_back(5, 3);
  const list<std::pair<plain_matrix<T>, plain_matrix<T>>> pairs{
      {tidied(one_way), tidied(arrow<T>(700))},
      {tidied(arrow<T>(700)), tidied(one_way)},
      {plain_matrix<T>{3, {{{1, 1}}, {}}}, plain_matrix<T>{3, {{{0, 2}, {2, 3}}, {{1, 4}}}}},
      {tidied(untidy<T>(4, 9, 3, 1)), untidy<T>(4, 9, 0, 1)},
      {loose, tidied(other)},
      {tidied(loose), tidied(other)},
      {tidied(loose), tidied(loose)},
      {arrow<T>(700), tidied(other)},
      {untidy<T>(5, 2, 2000, 3), untidy<T>(5, 2, 1, 4)},
      {untidy<T>(4, 9, 0, 1), tidied(untidy<T>(4, 9, 3, 1))},
      {untidy<T>(0, 3, 0, 1), untidy<T>(0, 3, 0, 1)},
      {untidy<T>(3, 0, 0, 1), untidy<T>(3, 0, 0, 1)}};
  for (auto [a, b] : pairs) {
    auto first = a.template in_space<TestType>();
    auto second = b.template in_space<TestType>();
    CAPTURE(first.rows(), first.nnz(), second.nnz());
    kernels::add_plan sum(exec(), 1, first, -1, second);
    CHECK(difference(sum_of<T>(1, a, -1, b), sum.result()) == "");
    list<kernels::transpose_plan<T, space, typename TestType::index, typename TestType::offset>>
        modes;
    for (int how = 0; how < 4; ++how)
      modes.emplace_back(exec(), first, static_cast<kernels::mode>(how));

    redraw(a, first, 5);
    redraw(b, second, 6);
    const T alpha = scalar<T>(0.5, -2), beta = scalar<T>(3, 1);
    check_quiet([&] {
      sum.update_values(exec(), alpha, beta);
      sum.update_values(exec());
      for (auto& plan : modes) plan.update_values(exec());
    });
    CHECK(difference(sum_of(alpha, a, beta, b), sum.result()) == "");
    CHECK(same_bits(sum.result(), kernels::add(exec(), alpha, first, beta, second)));
    for (std::size_t how = 0; how < 4; ++how)
      CHECK(difference(merged(in_mode(static_cast<kernels::mode>(how), a)), modes[how].result()) ==
            "");
    CHECK(same_bits(modes[1].result(), kernels::transpose(exec(), first)));
    CHECK(same_bits(modes[2].result(), kernels::adjoint(exec(), first)));
  }
}

TEMPLATE_LIST_TEST_CASE("a transpose moves values bit for bit", "[edit]", scalars) {
  using T = TestType;
  const auto a = plain_matrix<T>{3, {{{0, -T{}}, {2, inf<T>}}, {{1, nan<T>}}}}.in_space();
  CHECK(same_bits(a, kernels::transpose(exec(), kernels::transpose(exec(), a))));
}

TEMPLATE_LIST_TEST_CASE("assembly inserts and adds, and skips negative indices", "[edit]",
                        covering_types) {
  using T = typename TestType::scalar;
  using index = typename TestType::index;
  constexpr std::int64_t count = 90'000;
  // A third of the triplets fall on one entry. Indices and values are interleaved with others.
  std::mt19937_64 random(1);
  list<index> pairs;
  for (std::int64_t k = 0; k < 2 * count; ++k)
    pairs.push_back(k / 2 % 3 == 0 ? 5 : static_cast<index>(random() % 150) - 2);
  const vector<index> indices = upload(pairs);
  kernels::assembly_plan<T, space, index, typename TestType::offset> plan(
      exec(), 148, 200, indices.view().slice(0, count, 2), indices.view().slice(1, count, 2));
  CHECK(download(plan.result().values()) == list<T>(static_cast<std::size_t>(plan.result().nnz())));

  expected_matrix expected(148, 200);
  kernels::fill(exec(), plan.result().values(), nan<T>);
  for (const bool adds : {false, true}) {
    list<T> values = random_values<T>(count, adds);
    for (std::size_t k = 0; k < count; ++k) {
      if (pairs[2 * k] < 0 || pairs[2 * k + 1] < 0) {
        values[k] = nan<T>;
      } else {
        expected.add(pairs[2 * k], pairs[2 * k + 1], widen(values[k]));
      }
    }
    std::ranges::reverse(values);
    const vector<T> reversed = upload(values);
    const auto given = reversed.view().slice(count - 1, count, -1);
    check_quiet([&] { adds ? plan.add_values(exec(), given) : plan.set_values(exec(), given); });
    CHECK(difference(expected, plan.result()) == "");
  }
}

TEST_CASE("duplicates add in the order of their triplets", "[edit]") {
  using T = any_scalar;
  using plan_type = kernels::assembly_plan<T, space, any_index, any_types::offset>;
  plan_type plan(exec(), 2, 2, upload<any_index>({1, 0, 1, 0, 1, 0}),
                 upload<any_index>({0, 1, 0, 1, 0, 1}));
  const T huge = scalar<T>(1e30);
  plan.set_values(exec(), upload<T>({huge, huge, 1, -huge, -huge, 1}));
  CHECK(download(plan.result().values()) == list<T>{1, 0});

  // A running sum would lose every small term.
  list<T> values(40'000, scalar<T>(0.49 * std::numeric_limits<real_t<T>>::epsilon()));
  values[0] = 1;
  const vector<any_index> zeros(exec(), "zeros", 40'000);
  plan_type one_entry(exec(), 1, 1, zeros, zeros);
  one_entry.set_values(exec(), upload(values));
  expected_matrix expected(1, 1);
  for (const T value : values) expected.add(0, 0, widen(value));
  const std::string found = difference(expected, one_entry.result());
  CAPTURE(found);
  CHECK(found.empty());
}

TEST_CASE("assembly refuses what does not fit", "[edit]") {
  using T = any_scalar;
  const auto make = [](std::int64_t rows, const list<any_index>& i, const list<any_index>& j) {
    return kernels::assembly_plan<T, space, any_index, any_types::offset>(exec(), rows, 3,
                                                                          upload(i), upload(j));
  };
  check_refused("row_indices[1] is 2, outside 0 to 1", [&] { return make(2, {0, 2}, {0, 0}); });
  check_refused("column_indices[0] is 3, outside 0 to 2", [&] { return make(2, {0}, {3}); });
  check_refused("row_indices has 2 entries, but column_indices has 1",
                [&] { return make(2, {0, 0}, {0}); });
  check_refused("cannot be -2 x 3", [&] { return make(-2, {}, {}); });
  for (const list<any_index>& none : {list<any_index>{}, {-1, -1}}) {
    auto empty = make(2, none, none);
    empty.set_values(exec(), upload(list<T>(none.size())));
    CHECK(download(empty.result().row_offsets()) == list<any_types::offset>{0, 0, 0});
  }
  auto plan = make(2, {0, 1}, {1, 0});
  check_refused("there are 2 triplets, but 1 values",
                [&] { plan.add_values(exec(), upload<T>({1})); });
  check_refused("the result overlaps values",
                [&] { plan.set_values(exec(), plan.result().values()); });
}

}  // namespace test
