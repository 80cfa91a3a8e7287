// The entries of <kernels/dense/vector.hpp>, for both backends.
#pragma once

#include <algorithm>

#include <kernels/dense/vector.hpp>

#include "core/parallel/launch.hpp"
#include "dense/operand_checks.hpp"
#include "dense/vector/coefficient.hpp"
#include "dense/vector/columns.hpp"
#include "dense/vector/elementwise.hpp"

namespace kernels::impl::dense {

template <template <class> class Term, class T, class Output, class Space, class... Inputs>
void assign(const typename Space::exec& exec, const char* operation,
            matrix_view<Output, Space> output, const Inputs&... inputs) {
  assign_columns<Term<native_t<T, Space>>>(exec, operation, order_of(native(output)),
                                           native(output), inputs...);
}

/// The names of a coefficient, its operand and the output.
struct multiple_names {
  const char *alpha, *x, *output;
};

template <class T, class Space>
multiples<native_t<T, Space>> checked_multiples(const char* operation, multiple_names names,
                                                const detail::coefficient<T, Space>& alpha,
                                                std::type_identity_t<matrix_view<const T, Space>> x,
                                                matrix_view<T, Space> output) {
  check_elementwise(operation, names.x, x, names.output, output);
  return {factor_for(operation, names.alpha, alpha, output), native(x)};
}

template <class T, class Space>
void add_multiples(const typename Space::exec& exec, const char* operation,
                   const detail::coefficient<T, Space>& alpha, matrix_view<const T, Space> x,
                   const detail::coefficient<T, Space>& beta, matrix_view<const T, Space> y,
                   const char* output_name, matrix_view<T, Space> output) {
  const auto first = checked_multiples(operation, {"alpha", "x", output_name}, alpha, x, output);
  const auto second = checked_multiples(operation, {"beta", "y", output_name}, beta, y, output);
  assign<two_multiples_term, T>(exec, operation, output, first, second);
}

template <template <class> class Term, class T, class Space>
void assign_pointwise(const typename Space::exec& exec, const char* operation,
                      matrix_view<const T, Space> x, matrix_view<const T, Space> y,
                      matrix_view<T, Space> z) {
  check_elementwise(operation, "x", x, "z", z);
  check_elementwise(operation, "y", y, "z", z);
  assign<Term, T>(exec, operation, z, native(x), native(y));
}

template <class X, class Y>
void check_two_outputs(const char* operation, const char* x_name, const X& x, const char* y_name,
                       const Y& y) {
  check_elementwise(operation, x_name, x, y_name, y);
  check_disjoint(operation, x_name, x, y_name, y);
}

}  // namespace kernels::impl::dense

namespace kernels::detail {

template <class T, class Space>
void vector_kernels<T, Space>::fill(const exec_type& exec, output x, factor value) {
  using namespace impl::dense;
  check_operand("fill", "x", x);
  assign<fill_term, T>(exec, "fill", x, factor_for("fill", "the value", value, x));
}

template <class T, class Space>
// NOLINTNEXTLINE(bugprone-exception-escape): not the swap of two objects
void vector_kernels<T, Space>::swap(const exec_type& exec, output x, output y) {
  using namespace impl::dense;
  using N = native_t<T, Space>;
  check_elementwise("swap", "x", x, "y", y);
  assign_columns<swap_term<N>>(exec, "swap", order_of(native(x)),
                               two_outputs<N>{native(x), native(y)}, native(x), native(y));
}

template <class T, class Space>
void vector_kernels<T, Space>::scal(const exec_type& exec, factor alpha, output x) {
  using namespace impl::dense;
  check_operand("scal", "x", x);
  assign<scal_term, T>(exec, "scal", x, factor_for("scal", "alpha", alpha, x), native(x));
}

template <class T, class Space>
void vector_kernels<T, Space>::axpy(const exec_type& exec, factor alpha, input x, output y) {
  impl::dense::add_multiples<T, Space>(exec, "axpy", alpha, x, 1, y, "y", y);
}

template <class T, class Space>
void vector_kernels<T, Space>::axpby(const exec_type& exec, factor alpha, input x, factor beta,
                                     output y) {
  impl::dense::add_multiples<T, Space>(exec, "axpby", alpha, x, beta, y, "y", y);
}

template <class T, class Space>
void vector_kernels<T, Space>::waxpby(const exec_type& exec, factor alpha, input x, factor beta,
                                      input y, output w) {
  impl::dense::add_multiples<T, Space>(exec, "waxpby", alpha, x, beta, y, "w", w);
}

template <class T, class Space>
void vector_kernels<T, Space>::axpbypcz(const exec_type& exec, factor alpha, input x, factor beta,
                                        input y, factor gamma, output z) {
  using namespace impl::dense;
  const char* const name = "axpbypcz";
  const auto first = checked_multiples(name, {"alpha", "x", "z"}, alpha, x, z);
  const auto second = checked_multiples(name, {"beta", "y", "z"}, beta, y, z);
  const auto third = checked_multiples(name, {"gamma", "z", "z"}, gamma, z, z);
  assign<three_multiples_term, T>(exec, name, z, first, second, third);
}

template <class T, class Space>
void vector_kernels<T, Space>::multi_axpy(const exec_type& exec,
                                          const coefficient<T, Space>* alphas,
                                          std::int64_t alpha_count,
                                          const vector_view<const T, Space>* xs, std::int64_t count,
                                          vector_view<T, Space> y) {
  using namespace impl::dense;
  using list = multiple_list<native_t<T, Space>>;
  const char* const name = "multi_axpy";
  if (alpha_count != count) {
    fail(name, "there are ", alpha_count, " coefficients for ", count, " vectors");
  }
  check_operand(name, "y", y);
  for (std::int64_t k = 0; k < count; ++k) {
    check_two_outputs(name, concat("xs[", k, "]").c_str(), xs[k], "y", y);
    factor_for(name, "alphas", alphas[k], y);
  }
  for (std::int64_t first = 0; first < count; first += list::most) {
    list pass{};
    pass.count = static_cast<int>(std::min<std::int64_t>(list::most, count - first));
    for (int k = 0; k < pass.count; ++k) {
      pass.alphas[k] = factor_for(name, "alphas", alphas[first + k], y);
      pass.xs[k] = native(xs[first + k]);
    }
    assign<multi_axpy_term, T>(exec, name, as_matrix(y), pass, native(as_matrix(y)));
  }
}

template <class T, class Space>
void vector_kernels<T, Space>::pointwise_product(const exec_type& exec, input x, input y,
                                                 output z) {
  impl::dense::assign_pointwise<impl::dense::product_term>(exec, "pointwise_product", x, y, z);
}

template <class T, class Space>
void vector_kernels<T, Space>::pointwise_quotient(const exec_type& exec, input x, input y,
                                                  output z) {
  impl::dense::assign_pointwise<impl::dense::quotient_term>(exec, "pointwise_quotient", x, y, z);
}

template <class T, class Space>
void vector_kernels<T, Space>::reciprocal(const exec_type& exec, input x, output y) {
  impl::check_elementwise("reciprocal", "x", x, "y", y);
  impl::dense::assign<impl::dense::reciprocal_term, T>(exec, "reciprocal", y, impl::native(x));
}

template <class T, class Space>
void vector_kernels<T, Space>::abs(const exec_type& exec, input x, output y) {
  impl::check_elementwise("abs", "x", x, "y", y);
  impl::dense::assign<impl::dense::modulus_term, T>(exec, "abs", y, impl::native(x));
}

template <class T, class Space>
void vector_kernels<T, Space>::abs_as_real(const exec_type& exec, input x, real_output y) {
  impl::check_elementwise("abs", "x", x, "y", y);
  impl::dense::assign<impl::dense::modulus_term, T>(exec, "abs", y, impl::native(x));
}

template <class T, class Space>
void vector_kernels<T, Space>::rotg(const exec_type& exec, output a, output b, real_output c,
                                    output s) {
  using namespace impl::dense;
  check_two_outputs("rotg", "a", a, "b", b);
  for (const auto& [name, other] : {std::pair("a", a), std::pair("b", b)}) {
    check_two_outputs("rotg", name, other, "c", c);
    check_two_outputs("rotg", name, other, "s", s);
  }
  check_disjoint("rotg", "c", c, "s", s);
  for_each(exec, "rotg", a.size(),
           rotg_element<native_t<T, Space>>{native(a), native(b), native(c), native(s)});
}

template <class T, class Space>
void vector_kernels<T, Space>::rot(const exec_type& exec, const coefficient<real_t<T>, Space>& c,
                                   factor s, output x, output y) {
  using namespace impl::dense;
  using N = native_t<T, Space>;
  check_two_outputs("rot", "x", x, "y", y);
  assign_columns<rot_term<N>>(exec, "rot", order_of(native(x)),
                              two_outputs<N>{native(x), native(y)}, factor_for("rot", "c", c, x, y),
                              factor_for("rot", "s", s, x, y), native(x), native(y));
}

}  // namespace kernels::detail
