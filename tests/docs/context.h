/* What the manual's blocks of C take for granted. */
#include <stdio.h>

#include <kernels/kernels.h>

extern int64_t n, nnz;
extern int32_t *offsets, *columns;
extern double *values, *b, *x;
extern kernels_exec exec;
extern kernels_sparse_matrix a;
