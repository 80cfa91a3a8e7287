/* Stands for a BLAS that a program links. Its integers are of the type BLAS_INT. */
#include <stdint.h>

#ifndef BLAS_INT
#define BLAS_INT int32_t
#endif

int own_blas_calls = 0;

#ifndef WITHOUT_IDAMAX
BLAS_INT idamax_(const BLAS_INT* n, const double* x, const BLAS_INT* stride) {
  const int64_t step = *stride;
  BLAS_INT best = 0;
  for (BLAS_INT i = 1; i < *n; ++i) {
    if (x[i * step] * x[i * step] > x[best * step] * x[best * step]) best = i;
  }
  return *n < 1 ? 0 : best + 1;
}
#endif

void dscal_(const BLAS_INT* n, const double* alpha, double* x, const BLAS_INT* stride) {
  const int64_t step = *stride;
  ++own_blas_calls;
  for (BLAS_INT i = 0; i < *n; ++i) x[i * step] *= *alpha;
}
