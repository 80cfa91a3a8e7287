// The routines of kernels::team for one thread, to call from your own kernel or from host code.
// They take the same arguments, without the team.
#pragma once

#include <kernels/inline/team.hpp>

namespace kernels::serial {

#define KERNELS_FOR_ONE_THREAD(name)                             \
  template <class... Arguments>                                  \
  KERNELS_HOST_DEVICE auto name(const Arguments&... arguments) { \
    return team::name(detail::lone_thread{}, arguments...);      \
  }

KERNELS_FOR_ONE_THREAD(fill)
KERNELS_FOR_ONE_THREAD(copy)
KERNELS_FOR_ONE_THREAD(scal)
KERNELS_FOR_ONE_THREAD(axpy)
KERNELS_FOR_ONE_THREAD(axpby)
KERNELS_FOR_ONE_THREAD(pointwise_product)
KERNELS_FOR_ONE_THREAD(dot)
KERNELS_FOR_ONE_THREAD(dotc)
KERNELS_FOR_ONE_THREAD(nrm2)
KERNELS_FOR_ONE_THREAD(gemm)
KERNELS_FOR_ONE_THREAD(gemv)
KERNELS_FOR_ONE_THREAD(trsm)
KERNELS_FOR_ONE_THREAD(lu_factor)
KERNELS_FOR_ONE_THREAD(lu_solve)
KERNELS_FOR_ONE_THREAD(inverse)
KERNELS_FOR_ONE_THREAD(cholesky_factor)
KERNELS_FOR_ONE_THREAD(cholesky_solve)
KERNELS_FOR_ONE_THREAD(qr_factor)
KERNELS_FOR_ONE_THREAD(qr_solve)
KERNELS_FOR_ONE_THREAD(banded_lu_factor)
KERNELS_FOR_ONE_THREAD(banded_lu_solve)
KERNELS_FOR_ONE_THREAD(banded_cholesky_factor)
KERNELS_FOR_ONE_THREAD(banded_cholesky_solve)
KERNELS_FOR_ONE_THREAD(symmetric_eigen)
KERNELS_FOR_ONE_THREAD(svd)

#undef KERNELS_FOR_ONE_THREAD

/// Finds the Givens rotation (c, s) that takes the numbers (a, b) to (r, 0), and applies it.
template <class T>
KERNELS_HOST_DEVICE void rotg(T& a, T& b, real_t<T>& c, T& s) {
  using number = typename detail::computed_as<T>::type;
  const auto found =
      detail::make_rotation(reinterpret_cast<number&>(a), reinterpret_cast<number&>(b));
  reinterpret_cast<number&>(a) = found.r;
  reinterpret_cast<number&>(b) = number{};
  reinterpret_cast<number&>(s) = found.s;
  c = found.c;
}

template <class Lower, class Diagonal, class Upper, class B>
KERNELS_HOST_DEVICE member_status tridiagonal_solve(const Lower& lower, const Diagonal& diagonal,
                                                    const Upper& upper, const B& b) {
  using namespace detail;
  return solve_tridiagonal(tile_of(lower), tile_of(diagonal), tile_of(upper), tile_of(b));
}

}  // namespace kernels::serial
