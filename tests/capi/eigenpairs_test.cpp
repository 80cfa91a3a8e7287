#include "capi/calls.hpp"
#include "solve/eigenproblems.hpp"

namespace test::pencils {
namespace {

struct c_pairs : owned<kernels_eigenpairs, kernels_eigenpairs_destroy> {
  kernels_eigen_result result() const {
    kernels_eigen_result found;
    succeed(kernels_eigenpairs_get_result(handle, &found));
    return found;
  }

  /// Holds all of it against what C++ has found.
  template <class T>
  void check_equals(const pairs<T>& own) const {
    const kernels_eigen_result c = result();
    CHECK((c.status == KERNELS_CONVERGED && c.iterations == own.iterations));
    CHECK((c.method == own.method && *c.hint == 0 &&
           (c.is_proved_complete != 0) == own.is_proved_complete));
    REQUIRE((c.count == std::ssize(own.values) && c.values.type == c_type<real_t<T>>));
    CHECK(std::ranges::equal(own.values,
                             std::span(static_cast<real_t<T>*>(c.values.data), own.values.size())));
    CHECK(std::ranges::equal(own.residuals,
                             std::span(static_cast<double*>(c.residuals.data), own.values.size())));
    CHECK(static_cast<double*>(c.uncertainties.data)[0] == own.uncertainties[0]);
    using entries = kernels::vector_view<const T, space>;
    CHECK(download(entries(static_cast<T*>(c.vectors.data), c.vectors.size)) ==
          download(entries(own.vectors.data(), own.vectors.size())));
  }
};

TEMPLATE_LIST_TEST_CASE("C finds the eigenpairs that C++ does", "[capi]", scalars) {
  using T = TestType;
  const auto k = grid<T>(9).in_space(), m = grid<T>(9, 30).in_space();
  const c_exec on;
  const c_matrix c_k(on, k, 1), c_m(on, m);
  kernels_eigen_options options;
  succeed(kernels_eigen_options_init(&options, sizeof options));
  c_pairs lowest, highest, near, constrained;
  succeed(kernels_eigenpairs_find(on, c_k, c_m, 3, nullptr, nullptr, &lowest.handle));
  const pairs<T> first = kernels::lowest_eigenpairs(exec(), k, m, 3);
  lowest.check_equals(first);

  options.part = KERNELS_HIGHEST;
  succeed(kernels_eigenpairs_find(on, c_k, nullptr, 2, c_settings({{"solver", "direct"}}), &options,
                                  &highest.handle));
  highest.check_equals(kernels::highest_eigenpairs(exec(), k, 2, {{"solver", "direct"}}));
  options.shift = 1.5;
  check_fails(kernels_eigenpairs_find(on, c_k, nullptr, 2, nullptr, &options, &near.handle),
              "a shift goes with");
  options.part = KERNELS_NEAR_SHIFT;
  succeed(kernels_eigenpairs_find(on, c_k, nullptr, 2, nullptr, &options, &near.handle));
  near.check_equals(kernels::eigenpairs_near(exec(), k, 1.5, 2));

  c_plan k_plan, m_plan;
  c_preconditioner factors;
  c_operator k_op, m_op, inverse;
  succeed(kernels_plan_create_spmv(on, c_k, nullptr, &k_plan.handle));
  succeed(kernels_plan_create_spmv(on, c_m, nullptr, &m_plan.handle));
  succeed(kernels_preconditioner_create(on, c_k, "ic", nullptr, &factors.handle));
  succeed(kernels_operator_from_plan(k_plan, &k_op.handle));
  succeed(kernels_operator_from_plan(m_plan, &m_op.handle));
  succeed(kernels_operator_from_preconditioner(on, factors, KERNELS_PLAIN, &inverse.handle));
  succeed(kernels_eigen_options_init(&options, sizeof options));
  options.constraints = lowest.result().vectors;
  options.preconditioner = inverse;
  succeed(kernels_eigenpairs_find_for_operators(on, k_op, m_op, 2, nullptr, &options,
                                                &constrained.handle));
  using op = kernels::linear_operator<T, space>;
  kernels::eigen_hints<T, space> same;
  same.constraints = first.vectors;
  same.preconditioner = op(kernels::ic(exec(), k));
  constrained.check_equals(kernels::lowest_eigenpairs(
      exec(), op(kernels::spmv_plan(exec(), k)), op(kernels::spmv_plan(exec(), m)), 2, {}, same));

  c_pairs stopped, refused;
  options.monitor = [](void*, const kernels_solve_progress*) { return 1; };
  succeed(kernels_eigenpairs_find(on, c_k, c_m, 2, nullptr, &options, &stopped.handle));
  CHECK(stopped.result().status == KERNELS_STOPPED);
  check_fails(kernels_eigenpairs_find(on, c_k, c_m, 82, nullptr, nullptr, &refused.handle),
              "82 pairs are asked for");
  options.size = 0;
  check_fails(kernels_eigenpairs_find(on, c_k, c_m, 2, nullptr, &options, &refused.handle),
              "_init");
}

TEST_CASE("C solves dense eigenproblems", "[capi]") {
  using T = any_scalar;
  const c_exec on;
  const vector<T> a = upload<T>({5, 0, 9, 3}), b = upload<T>({4, 0, 9, 1}),
                  x = upload<T>({9, 9, 9, 9});
  const vector<real_t<T>> values(exec(), "values", 2);
  succeed(kernels_generalized_eigen(on, KERNELS_LOWER, c_vector(a), {}, c_vector(values), {}));
  CHECK(download(values) == list<real_t<T>>{3, 5});
  succeed(kernels_generalized_eigen(on, KERNELS_LOWER, c_vector(a), c_vector(b), c_vector(values),
                                    c_vector(x)));
  CHECK(download(values) == list<real_t<T>>{1.25, 3});
  CHECK(std::abs(download(x)[0]) == 0.5);
  check_fails(
      kernels_generalized_eigen(on, KERNELS_UPPER, c_vector(a), c_vector(b), c_vector(values), {}),
      "B is not positive definite", KERNELS_SINGULAR_ERROR);
  check_fails(kernels_generalized_eigen(on, KERNELS_LOWER, c_vector(a.view().slice(0, 3)), {},
                                        c_vector(values), {}),
              "a must be 2 x 2, but it has 3 entries");
}

}  // namespace
}  // namespace test::pencils
