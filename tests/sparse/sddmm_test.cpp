#include "support/placed.hpp"
#include "support/sparse.hpp"

namespace test {

TEMPLATE_LIST_TEST_CASE("the sampled dense product", "[edit]", covering_types) {
  using T = typename TestType::scalar;
  constexpr precision type = precision_of<T>;
  for (int form = 0; form < 20; ++form) {
    const mode x_mode = all_modes[form % 4], y_mode = all_modes[form / 4 % 4];
    const std::int64_t depth = form == 3 ? 0 : form == 5 ? 700 : 1 + form;
    const auto coefficients = next_coefficients<T>();
    const exact alpha = coefficients.first, beta = coefficients.second;
    CAPTURE(form, alpha, beta);
    const auto plain = tidied(form == 7 ? arrow<T>(3000) : untidy<T>(50, 37, 9, 4));
    const dense x = random_dense(type, std::ssize(plain.rows), depth);
    const dense y = random_dense(type, depth, plain.cols);
    expected_matrix expected(x.rows, y.cols);
    for_each_entry(plain, [&](std::int64_t i, std::int64_t j, T value) {
      expected.add(i, j, beta * widen(value));
      for (std::int64_t k = 0; k < depth; ++k) expected.add(i, j, alpha * x(i, k) * y(k, j));
    });
    auto a = plain.template in_space<TestType>();
    if (beta == exact{}) kernels::fill(exec(), a.values(), nan<T>);
    placed<T> left(unless_zero(alpha, x.in(x_mode))), right(unless_zero(alpha, y.in(y_mode)));
    kernels::sddmm(exec(), x_mode, y_mode, narrow<T>(alpha), left.matrix(), right.matrix(),
                   narrow<T>(beta), a);
    CHECK(difference(expected, a) == "");
    CHECK((left.is_untouched() && right.is_untouched()));
  }
}

}  // namespace test
