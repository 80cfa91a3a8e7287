// The two primitives that let a kernel on the columns of matrices be written once for both
// backends.
//
//   assign_columns<Term>(exec, label, order, output, inputs...)   output(i, j) = term(i)
//   reduce_columns<Term>(exec, label, rows, cols, output, inputs...)   output.store(j, Σ term(i))
//
// The term of column j is `Term{column_of(inputs, j)...}`. Sums are as in core/parallel/launch.hpp,
// so a column gives the same bits as a vector. Given an `order` in place of `rows` and `cols`,
// `reduce_columns` is fast on row-major inputs too, for the price of two more GPU kernels.
#pragma once

#ifdef __CUDACC__
#include "dense/vector/columns_cuda.cuh"
#include "dense/vector/row_major_sums_cuda.cuh"
#else
#include "dense/vector/columns_host.hpp"
#endif
