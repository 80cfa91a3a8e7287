// A const call gives the right result from several threads, and on several instances.
#include <thread>

#include "sparse/patterns.hpp"
#include "support/solving.hpp"

namespace test {
namespace {

/// `apply(on, x, y)` on two instances with other inputs: from one thread in turns, and from two.
template <class Apply>
void check_shared_use(std::int64_t rows, std::int64_t cols, int rounds, const Apply& apply) {
  using T = any_scalar;
  const list<space::exec> instances{space::exec(), space::exec()};
  list<vector<T>> x;
  list<list<T>> expected;
  for (std::size_t i = 0; i < 2; ++i) {
    x.push_back(upload(random_values<T>(cols, i + 1)));
    vector<T> y(exec(), "y", rows);
    apply(exec(), x[i], y.view());
    expected.push_back(download(y));
  }
  for (const bool is_threaded : {false, true}) {
    CAPTURE(is_threaded);
    kernels::matrix<T, space> y(exec(), "y", rows, 2 * std::int64_t{rounds});
    exec().fence();
    const auto run = [&](std::size_t first, std::size_t step) {
      for (std::size_t k = first; k < 2 * static_cast<std::size_t>(rounds); k += step)
        apply(instances[k % 2], x[k % 2], y.view().column(static_cast<std::int64_t>(k)));
    };
    if (is_threaded) {
      const std::jthread other(run, 1, 2);
      run(0, 2);
    } else {
      run(0, 1);
    }
    for (const space::exec& on : instances) on.fence();
    int wrong = 0;
    for (std::int64_t k = 0; k < y.extent(1); ++k)
      wrong += download(y.view().column(k)) == expected[static_cast<std::size_t>(k % 2)] ? 0 : 1;
    CHECK(wrong == 0);
  }
}

}  // namespace

TEST_CASE("one plan serves two instances at once", "[rules][threaded][repetitive]") {
  using T = any_scalar;
  for (const pattern& shape : patterns()) {
    CAPTURE(shape.name);
    const auto a = draw<T>(shape, 1).in_space();
    for (const bool low_memory : {false, true}) {
      const kernels::spmv_plan plan(exec(), a, {.low_memory = low_memory});
      check_shared_use(shape.rows, shape.cols, 10,
                       [&](const space::exec& on, const auto& x, auto y) { plan.apply(on, x, y); });
    }
  }
  const auto a = generated<T>("grid5-300").in_space();
  const kernels::spmv_plan plan(exec(), a);
  check_shared_use(a.rows() + 1, a.rows(), 20, [&](const space::exec& on, const auto& x, auto y) {
    plan.apply_dot(on, x, x, y.slice(0, a.rows()), y.slice(a.rows(), 1));
  });
}

TEST_CASE("one preconditioner serves two instances at once", "[rules][threaded][repetitive]") {
  const auto a = hermitian<any_scalar>("grid5-100").in_space();
  const auto check = [&](const auto& m) {
    check_shared_use(a.rows(), a.rows(), 20,
                     [&](const space::exec& on, const auto& x, auto y) { m.apply(on, x, y); });
  };
  for (const std::string& name : algebraic_preconditioners()) {
    CAPTURE(name);
    check(kernels::make_preconditioner(exec(), a, {.preconditioner = name}));
  }
  for (const int sweeps : {0, 2})
    check(kernels::triangular_plan(exec(), kernels::triangle::lower, a, {.sweeps = sweeps}));
}

TEST_CASE("two solvers share a plan and a multigrid", "[rules][threaded][repetitive]") {
  const auto a = hermitian<any_scalar>("grid5-100").in_space();
  const kernels::spmv_plan plan(exec(), a, {.low_memory = true});
  const kernels::amg cycle(exec(), a);
  check_shared_use(a.rows(), a.rows(), 5, [&](const space::exec& on, const auto& b, auto x) {
    kernels::cg own(on, plan, cycle, {.max_iterations = 8, .use_cuda_graph = uses_graph()});
    std::ignore = own.solve(on, b, x);
  });
}

}  // namespace test
