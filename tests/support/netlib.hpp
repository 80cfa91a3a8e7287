// The reference BLAS and LAPACK, in complex double, which holds every scalar type.
#pragma once

#include "support/dense.hpp"

namespace test::netlib {

dense gemm(exact alpha, const dense& a, const dense& b, exact beta, const dense& c);
dense trsm(side where, triangle half, diagonal_kind diagonal, exact alpha, const dense& a,
           const dense& b);
/// Counted from 0.
dense lu_pivots(const dense& a);
dense lu_solve(const dense& lu, const dense& pivots, const dense& b);
/// The square Q.
dense form_q(const dense& qr, const dense& tau);
dense least_squares(const dense& a, const dense& b);
dense singular_values(const dense& a);
dense eigenvalues(const dense& a);

}  // namespace test::netlib
