// The entries of <kernels/dense/reductions.hpp>, for both backends.
#pragma once

#include <algorithm>

#include <kernels/dense/reductions.hpp>

#include "dense/operand_checks.hpp"
#include "dense/vector/columns.hpp"
#include "dense/vector/destination.hpp"
#include "dense/vector/elementwise.hpp"
#include "dense/vector/many_dots.hpp"
#include "dense/vector/sums.hpp"

namespace kernels::impl::dense {

template <class Term, class T, class Result, class Space, class... Others>
void reduce_each(const typename Space::exec& exec, const char* operation,
                 const detail::destination<Result, Space>& to, matrix_view<const T, Space> x,
                 const Others&... others) {
  check_operand(operation, "x", x);
  check_destination(operation, to, x.extent(1), x);
  const auto reduce = [&](auto output) {
    reduce_columns<Term>(exec, operation, order_of(native(x)), output, native(x), others...);
  };
  reduce_into(exec, operation, reduce, to);
}

template <class X, class Y>
void check_two_inputs(const char* operation, const X& x, const char* y_name, const Y& y) {
  check_operand(operation, "x", x);
  check_operand(operation, y_name, y);
  check_same_shape(operation, "x", x, y_name, y);
}

template <class T>
struct dots_and_norms {
  column_values<T> dots;
  column_values<part_t<T>> norms;
  KERNELS_HOST_DEVICE void store(std::int64_t j, const dot_and_squares<T>& sum) const {
    dots.store(j, sum.dot);
    norms.store(j, sum.squares);
  }
};

}  // namespace kernels::impl::dense

namespace kernels::detail {

template <class T, class Space>
void reduction_kernels<T, Space>::dot(const exec_type& exec, bool conjugated, input x, input y,
                                      scalars result) {
  using namespace impl::dense;
  const char* const name = conjugated ? "dotc" : "dot";
  check_two_inputs(name, x, "y", y);
  check_destination(name, result, x.extent(1), y);
  reduce_each<dot_term<native_t<T, Space>>>(exec, name, result, x, native(y), conjugated);
}

template <class T, class Space>
void reduction_kernels<T, Space>::sum(const exec_type& exec, input x, scalars result) {
  using namespace impl::dense;
  reduce_each<copy_term<native_t<T, Space>>>(exec, "sum", result, x);
}

template <class T, class Space>
void reduction_kernels<T, Space>::extreme(const exec_type& exec, bool greatest, input x,
                                          reals result) {
  using namespace impl::dense;
  if constexpr (complex_number<T>) {
    fail(greatest ? "max" : "min", "complex numbers have no order");
  } else if (greatest) {
    reduce_each<extreme_term<T, extreme_kind::greatest>>(exec, "max", result, x);
  } else {
    reduce_each<extreme_term<T, extreme_kind::least>>(exec, "min", result, x);
  }
}

template <class T, class Space>
void reduction_kernels<T, Space>::asum(const exec_type& exec, input x, reals result) {
  using namespace impl::dense;
  reduce_each<absolute_sum_term<native_t<T, Space>>>(exec, "asum", result, x);
}

template <class T, class Space>
void reduction_kernels<T, Space>::iamax(const exec_type& exec, input x,
                                        destination<std::int64_t, Space> result) {
  using namespace impl::dense;
  reduce_each<largest_entry_term<native_t<T, Space>>>(exec, "iamax", result, x);
}

template <class T, class Space>
void reduction_kernels<T, Space>::nrm1(const exec_type& exec, input x, reals result) {
  using namespace impl::dense;
  using N = native_t<T, Space>;
  using term = std::conditional_t<complex_number<T>, modulus_term<N>, absolute_sum_term<N>>;
  reduce_each<term>(exec, "nrm1", result, x);
}

template <class T, class Space>
void reduction_kernels<T, Space>::nrm2(const exec_type& exec, input x, reals result) {
  using namespace impl::dense;
  reduce_each<square_term<native_t<T, Space>>>(exec, "nrm2", result, x);
}

template <class T, class Space>
void reduction_kernels<T, Space>::nrm_inf(const exec_type& exec, input x, reals result) {
  using namespace impl::dense;
  reduce_each<extreme_term<native_t<T, Space>, extreme_kind::greatest_size>>(exec, "nrm_inf",
                                                                             result, x);
}

template <class T, class Space>
void reduction_kernels<T, Space>::nrm2_weighted(const exec_type& exec, input x,
                                                matrix_view<const real_t<T>, Space> w,
                                                reals result) {
  using namespace impl::dense;
  const char* const name = "nrm2_weighted";
  if (w.extent(1) == 1) w = w.strided(w.data(), {w.extent(0), x.extent(1)}, {w.stride(0), 0});
  check_two_inputs(name, x, "w", w);
  check_destination(name, result, x.extent(1), w);
  reduce_each<weighted_square_term<native_t<T, Space>>>(exec, name, result, x, native(w));
}

template <class T, class Space>
void reduction_kernels<T, Space>::multi_dot(const exec_type& exec, bool conjugated,
                                            const vector_view<const T, Space>* xs,
                                            std::int64_t count, vector_view<const T, Space> y,
                                            scalars result) {
  using namespace impl::dense;
  using N = native_t<T, Space>;
  const char* const name = conjugated ? "multi_dotc" : "multi_dot";
  check_operand(name, "y", y);
  check_destination(name, result, count, y);
  for (std::int64_t k = 0; k < count; ++k) {
    const std::string x_name = concat("xs[", k, "]");
    check_operand(name, x_name, xs[k]);
    check_same_shape(name, x_name, xs[k], "y", y);
    check_destination(name, result, count, xs[k]);
  }
  const auto reduce = [&](column_values<N> output) {
    for (std::int64_t first = 0; first < count; first += most_tall_columns) {
      const auto size = static_cast<int>(std::min<std::int64_t>(most_tall_columns, count - first));
      vector_table<N> pass{{}, size, conjugated};
      for (int k = 0; k < size; ++k) pass.vectors[k] = native(xs[first + k]);
      dot_each(exec, name, pass, operand<N>{native(as_matrix(y))},
               product_result<N>{1, 0, repeated(output.values, count).part(first, 0, size, 1)});
    }
  };
  reduce_into(exec, name, reduce, result);
}

template <class T, class Space>
void reduction_kernels<T, Space>::dot_nrm2(const exec_type& exec, bool conjugated, input x, input y,
                                           scalars dot, reals norm) {
  using namespace impl::dense;
  using N = native_t<T, Space>;
  const char* const name = conjugated ? "dotc_nrm2" : "dot_nrm2";
  check_two_inputs(name, x, "y", y);
  check_destination(name, dot, x.extent(1), x, y);
  check_destination(name, norm, x.extent(1), x, y);
  check_disjoint(name, "the dot", dot.values, "the norm", norm.values);
  const auto reduce = [&](column_values<N> dots, column_values<real_t<T>> norms) {
    reduce_columns<dot_and_square_term<N>>(exec, name, order_of(native(x)),
                                           dots_and_norms<N>{dots, norms}, native(x), native(y),
                                           conjugated);
  };
  reduce_into(exec, name, reduce, dot, norm);
}

}  // namespace kernels::detail
