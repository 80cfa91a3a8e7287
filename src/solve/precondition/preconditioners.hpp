// The entries that make the preconditioners of <kernels/solve/preconditioners.hpp>.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "solve/precondition/block_jacobi.hpp"
#include "solve/precondition/gauss_seidel.hpp"
#include "solve/precondition/incomplete_factors.hpp"
#include "solve/precondition/polynomial.hpp"
#include "sparse/spmv/stored_matrix.hpp"

namespace kernels::detail {

template <class T, class Space, class Index, class Offset>
auto preconditioner_makers<T, Space, Index, Offset>::jacobi(const exec_type& exec, input a)
    -> made {
  return impl::make_for_matrix<impl::precondition::jacobi_engine>(exec, "jacobi", a, false);
}

template <class T, class Space, class Index, class Offset>
auto preconditioner_makers<T, Space, Index, Offset>::l1_jacobi(const exec_type& exec, input a)
    -> made {
  return impl::make_for_matrix<impl::precondition::jacobi_engine>(exec, "l1_jacobi", a, true);
}

template <class T, class Space, class Index, class Offset>
auto preconditioner_makers<T, Space, Index, Offset>::block_jacobi(const exec_type& exec, input a,
                                                                  int block_size) -> made {
  const char* const name = "block_jacobi";
  impl::validate_square(name, exec, a);
  impl::check_rows(name, {impl::block_size_row(block_size)});
  if (block_size == 0) {
    block_size = a.block_size() > 1
                     ? a.block_size()
                     : detect_block_size(exec, impl::expanded_csr(exec, name, a).view());
  }
  if (a.rows() % block_size != 0)
    impl::fail(name, "the block size ", block_size, " does not divide the ", a.rows(), " rows");
  std::vector<std::int64_t> starts;
  for (std::int64_t row = 0; row <= a.rows(); row += block_size) starts.push_back(row);
  return impl::preconditioner_with<impl::precondition::block_jacobi_engine>(exec, name, a, starts);
}

template <class T, class Space, class Index, class Offset>
auto preconditioner_makers<T, Space, Index, Offset>::block_jacobi(
    const exec_type& exec, input a, vector_view<const Index, Space> starts) -> made {
  const char* const name = "block_jacobi";
  impl::check_operand(name, "starts", starts);
  std::vector<Index> on_host(static_cast<std::size_t>(starts.size()));
  copy(exec, starts, vector_view<Index, host_space>(on_host.data(), starts.size()));
  exec.fence(name);
  return impl::make_for_matrix<impl::precondition::block_jacobi_engine>(
      exec, name, a, std::vector<std::int64_t>(on_host.begin(), on_host.end()));
}

template <class T, class Space, class Index, class Offset>
auto preconditioner_makers<T, Space, Index, Offset>::gauss_seidel(
    const exec_type& exec, input a, const gauss_seidel_options& options) -> made {
  const char* const name = "gauss_seidel";
  impl::precondition::check_options(name, options);
  return impl::make_for_matrix<impl::precondition::gauss_seidel_engine>(exec, name, a, options);
}

template <class T, class Space, class Index, class Offset>
auto preconditioner_makers<T, Space, Index, Offset>::polynomial(const exec_type& exec, input a,
                                                                const polynomial_options& options)
    -> made {
  const char* const name = "chebyshev_polynomial";
  impl::precondition::check_options(name, options);
  return impl::make_for_matrix<impl::precondition::polynomial_engine>(exec, name, a, options);
}

template <class T, class Space, class Index, class Offset>
auto preconditioner_makers<T, Space, Index, Offset>::factors(const exec_type& exec, input a,
                                                             factor_kind kind,
                                                             const factor_options& options)
    -> made {
  const char* const name = kind == factor_kind::lu         ? "ilu"
                           : kind == factor_kind::cholesky ? "ic"
                                                           : "ilut";
  impl::precondition::check_options(name, options);
  return impl::make_for_matrix<impl::precondition::factors_engine>(exec, name, a, kind, options);
}

template <class T, class Space, class Index, class Offset>
void preconditioner_makers<T, Space, Index, Offset>::keep_copy(
    made& m, const spmv_plan<T, Space, Index, Offset>& rows) {
  auto& engine = *m.slot()->state;
  engine.refresh_copy = [plan = linear_operator<T, Space>(rows),
                         name = engine.name()](const exec_type& exec) {
    plan.engine().stored()->follow_copy(exec, name);
  };
}

template <class T, class Space, class Index, class Offset>
void preconditioner_makers<T, Space, Index, Offset>::smooth(
    const exec_type& exec, const spmv_plan<T, Space, Index, Offset>& a, const made& m,
    matrix_view<const T, Space> b, matrix_view<T, Space> x, matrix_view<T, Space> work,
    const smoothing_options& options) {
  using namespace impl;
  const char* const name = "smooth";
  const auto damping = static_cast<real_t<T>>(options.damping);
  if (options.sweeps < 0) fail(name, "sweeps is ", options.sweeps, ", which is negative");
  if (!std::isfinite(damping)) fail(name, "damping is not finite");
  const std::int64_t n = a.rows();
  check_square(name, n, a.cols());
  if (m.rows() != n) fail(name, "A has ", n, " rows, but the preconditioner has ", m.rows());
  check_shaped(name, "A", shape_of(n, n), "b", b, n, b.extent(1));
  check_shaped(name, "b", b, "x", x, n, b.extent(1));
  check_shaped(name, "b", b, "work", work, n, b.extent(1));
  check_disjoint(name, "b", b, "x", x);
  check_disjoint(name, "b", b, "work", work);
  check_disjoint(name, "x", x, "work", work);
  for (int sweep = 0; sweep < options.sweeps; ++sweep) {
    a.residual(exec, b, x, work);
    alive(name, m.slot()).apply(exec, mode::plain, work, work);
    axpy(exec, T{damping}, work, x);
  }
}

}  // namespace kernels::detail
