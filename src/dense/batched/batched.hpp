// The entries of <kernels/dense/batched.hpp>, for both backends.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include <kernels/dense/batched.hpp>

#include "core/memory/temporary.hpp"
#include "core/memory/workspace.hpp"
#include "core/parallel/select.hpp"
#include "dense/batched/bands.hpp"
#include "dense/batched/batch_checks.hpp"
#include "dense/batched/spectra.hpp"
#ifdef __CUDACC__
#include "dense/batched/gemm_cuda.cuh"
#include "dense/batched/lu_cuda.cuh"
#else
#include "dense/batched/batched_host.hpp"
#endif

namespace kernels::impl::dense {

template <class T, class Space>
void checked_product(const typename Space::exec& exec, const char* operation, product_names names,
                     mode a_mode, mode b_mode, T alpha, batch_view<const T, Space> a,
                     batch_view<const T, Space> b, T beta, batch_view<T, Space> c) {
  using N = native_t<T, Space>;
  check_dense_product(operation, names, a_mode, b_mode, a, b, c);
  const std::int64_t count = count_members(operation, {{"A", a}, {names.b, b}, {names.c, c}});
  if (c.size() == 0) return;
  auto left = members_of(oriented(a_mode, a));
  auto right = members_of(oriented(b_mode, b));
  if (alpha == T{} || left.first.cols == 0) {
    alpha = T{};
    left.first.cols = right.first.rows = 0;
  }
  multiply_batch(exec, operation, count,
                 gemm_routine<N>{scalar_cast<N>(alpha), scalar_cast<N>(beta),
                                 detail::conjugates(a_mode), detail::conjugates(b_mode)},
                 left, right, members_of(c));
}

}  // namespace kernels::impl::dense

namespace kernels::detail {

template <class T, class Space>
void batched_kernels<T, Space>::gemm(const exec_type& exec, mode a_mode, mode b_mode, T alpha,
                                     input a, input b, T beta, output c) {
  impl::dense::checked_product(exec, "batched::gemm", {"B", "C"}, a_mode, b_mode, alpha, a, b, beta,
                               c);
}

template <class T, class Space>
void batched_kernels<T, Space>::gemv(const exec_type& exec, mode how, T alpha, input a,
                                     matrix_view<const T, Space> x, T beta, vectors y) {
  impl::dense::checked_product(exec, "batched::gemv", {"x", "y"}, how, mode::plain, alpha, a,
                               as_batch(x), beta, as_batch(y));
}

template <class T, class Space>
void batched_kernels<T, Space>::trsm(const exec_type& exec, side where, triangle half, mode how,
                                     diagonal_kind diagonal, T alpha, input a, output b,
                                     statuses status) {
  using namespace impl::dense;
  using N = native_t<T, Space>;
  const char* const name = "batched::trsm";
  check_choices(name, where, half, how, diagonal);
  check_square_operand(name, a);
  check_right_hand_side(name, where, a, b);
  const bool turns_b = where == side::right;
  const bool turns_a = transposes(how) != turns_b;
  run_batch(exec, name, checked_run(name, {{"A", a}, {"B", b}}, status),
            trsm_routine<N>{scalar_cast<N>(alpha), conjugates(how),
                            (half == triangle::lower) != turns_a, diagonal == diagonal_kind::unit},
            members_of(a).transposed_if(turns_a), members_of(b).transposed_if(turns_b));
}

template <class T, class Space>
void batched_kernels<T, Space>::lu_factor(const exec_type& exec, output a,
                                          matrix_view<std::int32_t, Space> pivots,
                                          statuses status) {
  using namespace impl::dense;
  const char* const name = "batched::lu_factor";
  check_beside(name, a, "pivots", as_batch(pivots));
  factor_batch(exec, name, checked_run(name, {{"pivots", as_batch(pivots)}, {"A", a}}, status),
               members_of(a), members_of(as_batch(pivots)).write_only());
}

template <class T, class Space>
void batched_kernels<T, Space>::lu_solve(const exec_type& exec, mode how, input lu,
                                         matrix_view<const std::int32_t, Space> pivots, output b,
                                         statuses status) {
  using namespace impl::dense;
  const char* const name = "batched::lu_solve";
  check_choices(name, how);
  check_square_operand(name, lu);
  check_beside(name, lu, "pivots", as_batch(pivots));
  check_right_hand_side(name, side::left, lu, b);
  solve_batch(exec, name,
              checked_run(name, {{"A", lu}, {"pivots", as_batch(pivots)}, {"B", b}}, status), how,
              members_of(lu), members_of(as_batch(pivots)), members_of(b));
}

template <class T, class Space>
void batched_kernels<T, Space>::inverse(const exec_type& exec, output a, statuses status) {
  using namespace impl::dense;
  const char* const name = "batched::inverse";
  check_square_operand(name, a);
  const batch_run run = checked_run(name, {{"A", a}}, status);
  // Piece by piece, so that the pivots always fit into scratch space.
  constexpr std::int64_t most_pivots = 1 << 22;
  const std::int64_t n = a.extent(0);
  const std::int64_t piece = std::min(run.count, divide_up(most_pivots, n + 1));
  const temporary<std::int32_t, exec_type> pivots(exec, name, n * piece);
  for (std::int64_t first = 0; first < run.count; first += piece) {
    auto members = members_of(a);
    members.first = members.member(first);
    run_batch(exec, name,
              {std::min(piece, run.count - first), {&run.status[first], run.status.stride}},
              inverse_routine{}, members,
              batch_operand<std::int32_t>{{pivots.data(), n, 1, 1, 0}, n, false});
  }
}

template <class T, class Space>
void batched_kernels<T, Space>::cholesky_factor(const exec_type& exec, triangle half, output a,
                                                statuses status) {
  using namespace impl::dense;
  const char* const name = "batched::cholesky_factor";
  check_choices(name, half);
  check_square_operand(name, a);
  run_batch(exec, name, checked_run(name, {{"A", a}}, status), cholesky_factor_routine{half},
            members_of(a));
}

template <class T, class Space>
void batched_kernels<T, Space>::cholesky_solve(const exec_type& exec, triangle half, input factor,
                                               output b, statuses status) {
  using namespace impl::dense;
  const char* const name = "batched::cholesky_solve";
  check_choices(name, half);
  check_square_operand(name, factor);
  check_right_hand_side(name, side::left, factor, b);
  run_batch(exec, name, checked_run(name, {{"A", factor}, {"B", b}}, status),
            cholesky_solve_routine{half}, members_of(factor), members_of(b));
}

template <class T, class Space>
void batched_kernels<T, Space>::qr_factor(const exec_type& exec, output a, vectors tau) {
  using namespace impl::dense;
  const char* const name = "batched::qr_factor";
  check_beside(name, a, "tau", as_batch(tau));
  run_batch(exec, name, {count_members(name, {{"tau", as_batch(tau)}, {"A", a}}), {}},
            qr_factor_routine{}, members_of(a), members_of(as_batch(tau)).write_only());
}

template <class T, class Space>
void batched_kernels<T, Space>::qr_solve(const exec_type& exec, input qr,
                                         matrix_view<const T, Space> tau, output b,
                                         statuses status) {
  using namespace impl::dense;
  const char* const name = "batched::qr_solve";
  check_beside(name, qr, "tau", as_batch(tau));
  check_tall(name, qr);
  check_right_hand_side(name, side::left, qr, b);
  run_batch(exec, name, checked_run(name, {{"A", qr}, {"tau", as_batch(tau)}, {"B", b}}, status),
            qr_solve_routine{}, members_of(qr), members_of(as_batch(tau)), members_of(b));
}

template <class T, class Space>
void batched_kernels<T, Space>::tridiagonal_solve(const exec_type& exec, vectors lower,
                                                  vectors diagonal, vectors upper, output b,
                                                  statuses status) {
  using namespace impl::dense;
  const char* const name = "batched::tridiagonal_solve";
  const output below = as_batch(lower);
  const output middle = as_batch(diagonal);
  const output above = as_batch(upper);
  check_diagonals(name, below, middle, above);
  check_shaped(name, "a diagonal", middle, "B", b, diagonal.extent(0), b.extent(1));
  run_batch(exec, name,
            checked_run(name, {{"lower", below}, {"diagonal", middle}, {"upper", above}, {"B", b}},
                        status),
            tridiagonal_routine{}, members_of(below), members_of(middle), members_of(above),
            members_of(b));
}

template <class Space>
void status_checks<Space>::check(const typename Space::exec& exec,
                                 vector_view<const member_status, Space> status) {
  using namespace impl::dense;
  const char* const name = "batched::check";
  check_operand(name, "status", status);
  const first_index failed =
      find_first(exec, name, status.size(),
                 [=] KERNELS_ON_BACKEND(std::int64_t k) { return !status[k].ok(); });
  if (!failed.found()) return;
  const std::int64_t row = fetch<Space>(exec, name, &status[failed.index]).row();
  const std::string cause = row < 0 ? " holds NaN or Inf, or its iteration did not converge"
                                    : concat(" has no usable pivot in row ", row);
  throw singular_error(concat(name, ": member ", failed.index, cause), row, failed.index);
}

}  // namespace kernels::detail
