// Every layout in every mode, form and type.
#include <numeric>
#include <set>

#include "sparse/meshes.hpp"
#include "sparse/spmv_forms.hpp"
#include "support/sparse.hpp"

namespace test {
namespace {

template <class Plan, class T = typename Plan::value_type>
list<T> probe(const space::exec& on, const Plan& plan) {
  const vector<T> x = upload(random_values<T>(plan.cols(), 3));
  const vector<T> w = upload(random_values<T>(plan.rows(), 4));
  vector<T> y(on, "y and its dot", plan.rows() + 1);
  plan.apply_dot(on, x, w, y.view().slice(0, plan.rows()), y.view().slice(plan.rows(), 1));
  return download(on, y);
}

template <class Plan>
void check_layout(const Plan& plan, const pattern& shape) {
  const std::string text = plan.describe();
  const bool lacks_simd = on_host && text.find("AVX") == std::string::npos;
  const std::string part = on_host ? shape.on_host : shape.on_gpu;
  const bool needs_simd =
      part == "diagonals" || part.starts_with("jagged") || part.starts_with("patches");
  check_contains(text, lacks_simd && needs_simd ? "CSR rows 100%" : part);
  CHECK(plan.bytes_per_entry() >= sizeof(typename Plan::value_type));
}

/// Makes the plan for other values, so that `update_values` is checked along with it.
template <class Types>
void check_plan(const pattern& shape, const kernels::spmv_options& options,
                const list<int>& counts) {
  using T = typename Types::scalar;
  CAPTURE(shape.name, options.mode, options.low_memory, options.float_values);
  const plain_matrix<T> plain = draw<T>(shape, 1);
  auto a = plain.template in_space<Types>();
  const vector<T> values = kernels::copy_to<space>(exec(), a.values());
  const list<T> fresh = probe(exec(), kernels::spmv_plan(exec(), a, options));

  // On another number of threads or multiprocessors, too, the bits are the same.
  static const space::exec part = partition_space(exec(), 1, 1000).front();
  kernels::fill(exec(), a.values(), nan<T>);
  exec().fence();
  kernels::spmv_plan plan(part, a, options);
  kernels::copy(part, values, a.values());
  plan.update_values(part);
  CHECK((probe(part, plan) == fresh));
  if (options.mode == mode::plain && !options.low_memory && !options.float_values) {
    check_layout(plan, shape);
  }

  const product_checks<T> checks(as_planned(plain, options));
  checks.one_vector(through(plan));
  checks.several_vectors(through(plan), counts);
  checks.fused_forms(plan);
  if (options.float_values || options.low_memory) return;
  checks.one_vector(without_plan(options.mode, a));
  checks.several_vectors(without_plan(options.mode, a), {3});
}

template <class T>
void check_nan(const pattern& shape) {
  CAPTURE(shape.name);
  plain_matrix<T> plain = draw<T>(shape, 1);
  for (std::size_t i = 5; i < plain.rows.size(); i += 29) {
    if (!plain.rows[i].empty()) plain.rows[i].front().second = nan<T>;
  }
  const auto a = plain.in_space();
  list<T> xs(static_cast<std::size_t>(shape.cols), 1);
  for (std::size_t j = 0; j < xs.size(); j += 41) xs[j] = nan<T>;
  list<bool> expected;
  for (const auto& row : plain.rows) {
    expected.push_back(std::ranges::any_of(row, [](auto entry) {
      return entry.first % 41 == 0 || std::isnan(std::real(entry.second));
    }));
  }
  const vector<T> x = upload(xs);
  for (const bool planned : {false, true}) {
    vector<T> y(exec(), "y", shape.rows);
    const kernels::spmv_plan plan(exec(), a);
    planned ? plan.apply(exec(), x, y) : kernels::spmv(exec(), 1, a, x, 0, y);
    list<bool> found;
    for (const T value : download(y)) found.push_back(std::isnan(std::real(value)));
    CHECK((found == expected));
  }
}

/// In its own order, a plan adds the same terms in the same order.
template <class Plan, class T = typename Plan::value_type>
void check_order(const Plan& plan) {
  const auto order = download(plan.order(exec()));
  const auto in_order = [&](const list<T>& given) {
    list<T> moved;
    for (const auto row : order) moved.push_back(given.at(static_cast<std::size_t>(row)));
    return moved;
  };
  CHECK(std::ranges::is_sorted(order) != plan.has_own_order());
  CHECK(std::ssize(std::set(order.begin(), order.end())) == plan.rows());
  const list<T> xs = random_values<T>(plan.rows(), 1), ys = random_values<T>(plan.rows(), 2);
  vector<T> y = upload(ys), ordered_y = upload(in_order(ys));
  plan.apply(exec(), 2, upload(xs), 3, y);
  plan.apply_in_order(exec(), 2, upload(in_order(xs)), 3, ordered_y);
  CHECK((download(ordered_y) == in_order(download(y))));
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("every layout agrees with a serial loop", "[sparse]", matrix_types) {
  // The kernels for several vectors are the same for all index types.
  const bool is_first = std::is_same_v<TestType, narrowest<typename TestType::scalar>>;
  for (const pattern& shape : patterns()) {
    const bool is_wide = shape.cols > 10000;
    check_plan<TestType>(shape, {}, is_first && !is_wide ? list<int>{2, 5, 6, 15} : list<int>{4});
    if (is_first || !is_wide) check_plan<TestType>(shape, {.mode = mode::adjoint}, {});
    if (is_first || !is_wide) check_plan<TestType>(shape, {.float_values = true}, {4});
    if (!is_first || is_wide) continue;
    check_plan<TestType>(shape, {.mode = mode::transposed, .float_values = true}, {});
    check_plan<TestType>(shape, {.mode = mode::conjugated}, {4});
    check_plan<TestType>(shape, {.mode = mode::conjugated, .low_memory = true}, {4});
  }
}

TEMPLATE_LIST_TEST_CASE("the layouts for scattered columns agree too", "[scattered]", scalars) {
  for (const pattern& shape : scattered_patterns(sizeof(TestType))) {
    const bool is_small = shape.cols == shape.rows;
    if (on_host && shape.name != std::string_view("a power law")) continue;
    check_plan<narrowest<TestType>>(shape, {}, is_small ? list<int>{2, 13} : list<int>{4});
    if constexpr (std::is_same_v<TestType, any_scalar> && !on_host) {
      using widest = std::tuple_element_t<std::tuple_size_v<index_types> - 1, index_types>;
      check_plan<widest>(shape, {}, {});
    }
    if (!is_small) continue;
    check_plan<narrowest<TestType>>(shape, {.mode = mode::conjugated, .float_values = true}, {8});
    check_plan<narrowest<TestType>>(shape, {.mode = mode::adjoint}, {});
  }
}

TEST_CASE("a host plan makes no patches for a hub, or of columns that are seldom reused",
          "[sparse]") {
  const list<pattern> shapes{
      {"a wide band with rows of 1,025", 1200, 4800, "", "jagged slices", wide_band(1025)},
      {"random columns", 3000, 3000, "", "jagged slices 100%",
       [](auto /*unused*/, auto& random) { return draw_between(random, 6, 0, 2999); }}};
  for (const pattern& shape : shapes) check_plan<narrowest<any_scalar>>(shape, {}, {});
}

TEST_CASE("a host plan leaves a large matrix in its order, if that is local already", "[sparse]") {
  constexpr std::int64_t n = 270000;
  const pattern shape{"a long narrow band", n, n, "", "jagged slices", [](auto row, auto& random) {
                        return draw_between(random, 4, std::max<std::int64_t>(row - 20, 0),
                                            std::min<std::int64_t>(row + 20, n - 1));
                      }};
  const auto a = draw<any_scalar>(shape, 1).in_space();
  check_layout(kernels::spmv_plan(exec(), a), shape);
}

TEST_CASE("the dot of a tall matrix's product keeps its many small terms", "[sparse]") {
  using T = any_scalar;
  constexpr std::int64_t rows = 16384;
  const auto first_columns = [](auto row, auto& /*random*/) { return columns{row * 7 % 64}; };
  const pattern shape{"a tall matrix", rows, 64, "", "patches", first_columns};
  auto a = draw<T>(shape, 1).in_space();
  kernels::fill(exec(), a.values(), 1);
  const auto eps = std::numeric_limits<kernels::real_t<T>>::epsilon();
  list<T> w(rows, T(eps / 2));
  w[0] = 1;
  vector<T> y(exec(), "y", rows), dot(exec(), "dot", 1);
  const kernels::spmv_plan plan(exec(), a);
  check_layout(plan, shape);
  plan.apply_dot(exec(), upload(list<T>(64, 1)), upload(w), y, dot);
  CHECK(std::abs(download(dot)[0] - T(1 + eps * rows / 2)) <= 16 * std::sqrt(rows) * eps);
}

TEMPLATE_LIST_TEST_CASE("patches agree too, in every form", "[.][patches]", covering_types) {
  using T = typename TestType::scalar;
  for (const pattern& shape : mesh_patterns()) {
    check_plan<TestType>(shape, {}, {11});
    check_plan<TestType>(shape, {.mode = mode::adjoint, .float_values = true}, {4});
    check_nan<T>(shape);
    const auto a = draw<T>(shape, 1).template in_space<TestType>();
    const kernels::spmv_plan plan(exec(), a);
    CHECK(double(plan.workspace_bytes()) < 1.1 * double(a.nnz()) * (sizeof(T) + 4));
    if (shape.rows == shape.cols) check_order(plan);
  }
}

TEST_CASE("patches agree where rows are scattered beyond the cache", "[.][patches][repetitive]") {
  using T = any_scalar;
  if (on_host) return;
  const auto grid = kernels::copy_to<space>(
      exec(), kernels::generate_matrix<T, any_index, any_types::offset>("grid5-2200"));
  list<any_index> order(static_cast<std::size_t>(grid.rows()));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937_64(1));
  const auto a = kernels::permute(exec(), grid, upload(order));
  const kernels::spmv_plan plan(exec(), a);
  check_contains(plan.describe(), "rows stored in a second pass");
  check_order(plan);

  const list<T> xs = random_values<T>(a.rows(), 3);
  const vector<T> x = upload(xs);
  vector<T> expected(exec(), "expected", a.rows()), y(exec(), "y", a.rows()), dot(exec(), "dot", 1);
  kernels::spmv(exec(), 1, a, x, 0, expected);
  const auto bound =
      100 * std::numeric_limits<kernels::real_t<T>>::epsilon() * kernels::nrm2(exec(), expected);
  const auto check_product = [&](auto found) {
    kernels::axpy(exec(), -1, expected, found);
    CHECK(kernels::nrm2(exec(), found) < bound);
  };
  plan.apply_dot(exec(), x, x, y, dot);
  CHECK(std::abs(download(dot)[0] - kernels::dot(exec(), x, y)) < bound * kernels::nrm2(exec(), x));
  check_product(y.view());
  for (const auto layout : {kernels::layout::column_major, kernels::layout::row_major}) {
    kernels::matrix<T, space> several(exec(), "x", a.rows(), 3, layout),
        ys(exec(), "y", a.rows(), 3, layout);
    kernels::copy(exec(), x, several.view().column(2));
    plan.apply(exec(), several, ys);
    check_product(ys.view().column(2));
  }
}

TEST_CASE("a plan without an order of its own applies in the caller's", "[sparse]") {
  const auto a = generated<any_scalar>("grid5-6").in_space();
  check_order(kernels::spmv_plan(exec(), a));
  const auto wide = untidy<any_scalar>(2, 3, 2, 1).in_space();
  check_refused("2 x 3, not square",
                [&] { return kernels::spmv_plan(exec(), wide).order(exec()); });
}

TEMPLATE_LIST_TEST_CASE("a plan keeps to its memory", "[sparse]", index_types) {
  using T = typename TestType::scalar;
  for (const pattern& shape : patterns()) {
    CAPTURE(shape.name);
    const auto a = draw<T>(shape, 1).template in_space<TestType>();
    const auto bytes =
        static_cast<double>(std::size_t(a.nnz()) * (sizeof(T) + sizeof(typename TestType::index)) +
                            std::size_t(a.rows() + 1) * sizeof(typename TestType::offset));
    const auto held = [&](const kernels::spmv_options& options) {
      return static_cast<double>(kernels::spmv_plan(exec(), a, options).workspace_bytes());
    };
    CHECK(held({.low_memory = true}) < 0.05 * bytes + 64);
    CHECK(held({}) < 1.5 * bytes + 256);
  }
}

TEMPLATE_LIST_TEST_CASE("a plan is a snapshot of the values, in every layout and size", "[sparse]",
                        scalars) {
  using T = TestType;
  const auto check = [](auto a) {
    const vector<T> entries = upload(random_values<T>(5 * a.cols(), 2));
    using columns_of = kernels::matrix_view<const T, space>;
    const list<columns_of> inputs{columns_of::strided(entries.data(), {a.cols(), 1}, {1, a.cols()}),
                                  columns_of::strided(entries.data(), {a.cols(), 1}, {5, 1}),
                                  columns_of::strided(entries.data(), {a.cols(), 5}, {5, 1})};
    kernels::spmv_plan plan(exec(), a);
    const auto products = [&] {
      list<list<T>> all;
      for (const columns_of& x : inputs) {
        kernels::matrix<T, space> y(exec(), "y", a.rows(), x.extent(1), kernels::layout::row_major);
        plan.apply(exec(), x, y);
        all.push_back(download(kernels::vector_view<const T, space>(y.data(), y.size())));
      }
      return all;
    };
    list<list<T>> expected = products();
    kernels::scal(exec(), 2, a.values());
    CHECK((products() == expected));
    plan.update_values(exec());
    for (list<T>& product : expected) {
      for (T& value : product) value *= 2;
    }
    CHECK((products() == expected));
  };
  for (const pattern& shape : patterns()) {
    CAPTURE(shape.name);
    check(draw<T>(shape, 1).in_space());
  }
  check(small_m<T>().in_space());
  check(kernels::to_bsr(exec(), generated<T>("grid5-4").in_space(), 2));
}

TEMPLATE_LIST_TEST_CASE("NaN reaches the rows that store it or its column, and no other",
                        "[sparse]", scalars) {
  using T = TestType;
  for (const pattern& shape : patterns()) {
    check_nan<T>(shape);
  }
}

}  // namespace test
