// What is done to each member of a batch, for any team and for any memory that holds the member.
#pragma once

#include <cstdint>

#include <kernels/dense/detail/small_factors.hpp>

#include "core/scalar.hpp"

namespace kernels::impl::dense {

template <class T>
struct batch_operand {
  tile<T> first;
  std::int64_t member_stride;
  bool is_read = true;

  KERNELS_HOST_DEVICE tile<T> member(std::int64_t k) const {
    return {first.data + k * member_stride, first.rows, first.cols, first.row_stride,
            first.col_stride};
  }
  batch_operand transposed_if(bool wanted) const {
    return {wanted ? first.transposed() : first, member_stride, is_read};
  }
  batch_operand write_only() const { return {first, member_stride, false}; }
};

/// Null data takes no status.
struct batch_run {
  std::int64_t count;
  strided<member_status> status;
};

/// The operands come with their transpositions applied.
template <class T>
struct gemm_routine {
  T alpha, beta;
  bool conjugates_a, conjugates_b;
  template <class Team, class I>
  KERNELS_HOST_DEVICE member_status operator()(Team team, tile<const T, I> a, tile<const T, I> b,
                                               tile<T, I> c) const {
    detail::multiply(team, alpha, operand<T, I>{a, conjugates_a}, operand<T, I>{b, conjugates_b},
                     beta, c);
    return {};
  }
};

template <class T>
struct trsm_routine {
  T alpha;
  bool conjugated, is_lower, is_unit;
  template <class Team, class I>
  KERNELS_HOST_DEVICE member_status operator()(Team team, tile<const T, I> a, tile<T, I> b) const {
    return detail::solve_triangular(
        team, alpha, detail::triangular<T, I>{{a, conjugated}, is_lower, is_unit}, b);
  }
};

struct lu_factor_routine {
  template <class... Arguments>
  KERNELS_HOST_DEVICE member_status operator()(Arguments... arguments) const {
    return detail::factor_lu(arguments...);
  }
};

struct lu_solve_routine {
  mode how;
  template <class Team, class... Tiles>
  KERNELS_HOST_DEVICE member_status operator()(Team team, Tiles... tiles) const {
    return detail::solve_lu(team, how, tiles...);
  }
};

struct inverse_routine {
  static constexpr bool works_on_all_rows = true;
  template <class... Arguments>
  KERNELS_HOST_DEVICE member_status operator()(Arguments... arguments) const {
    return detail::invert(arguments...);
  }
};

struct cholesky_factor_routine {
  triangle half;
  template <class Team, class Tile>
  KERNELS_HOST_DEVICE member_status operator()(Team team, Tile a) const {
    return detail::factor_cholesky(team, half, a);
  }
};

struct cholesky_solve_routine {
  triangle half;
  template <class Team, class... Tiles>
  KERNELS_HOST_DEVICE member_status operator()(Team team, Tiles... tiles) const {
    return detail::solve_cholesky(team, half, tiles...);
  }
};

struct qr_factor_routine {
  template <class... Arguments>
  KERNELS_HOST_DEVICE member_status operator()(Arguments... arguments) const {
    detail::factor_qr(arguments...);
    return {};
  }
};

struct qr_solve_routine {
  template <class... Arguments>
  KERNELS_HOST_DEVICE member_status operator()(Arguments... arguments) const {
    return detail::solve_qr(arguments...);
  }
};

struct tridiagonal_routine {
  static constexpr int team_size = 1;
  template <class Team, class... Tiles>
  KERNELS_HOST_DEVICE member_status operator()(Team /*alone*/, Tiles... tiles) const {
    return detail::solve_tridiagonal(tiles...);
  }
};

}  // namespace kernels::impl::dense
