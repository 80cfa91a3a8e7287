// The entries that make the preconditioners of <kernels/solve/preconditioners.hpp>.
#pragma once

#include <cstdint>
#include <vector>

#include "solve/precondition/block_jacobi.hpp"
#include "solve/precondition/gauss_seidel.hpp"
#include "solve/precondition/incomplete_factors.hpp"
#include "solve/precondition/polynomial.hpp"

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

}  // namespace kernels::detail
