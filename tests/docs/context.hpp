// What the manual's blocks of C++ take for granted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iostream>
#include <memory>

#include <kernels/inline/heap.hpp>
#include <kernels/inline/parallel.hpp>
#include <kernels/inline/serial.hpp>
#include <kernels/kernels.hpp>

#ifdef __CUDACC__
#include <thrust/device_vector.h>
#include <thrust/sort.h>

#include <kernels/inline/thrust.hpp>
using space = kernels::device_space;
#else
using space = kernels::host_space;
#endif

extern space::exec exec, maker, user;
extern CUstream_st* stream;
extern std::int64_t n, rows, cols, nnz, block_rows, block_cols, blocks, count, members, steps;

extern int *offsets, *columns, *rows_of, *column_offsets;
extern double *entries, *data, *pointer, *from, *to;
extern kernels::vector<int, space> row_indices, column_indices, boundary, fields, o, c, r;
extern kernels::vector<double, space> b, x, y, v, values, more_values, fixed, array;
extern kernels::csr_matrix<double, space> a, p, csr, gradient, stiffness, mass;
extern kernels::matrix<double, space> coordinates;
extern kernels::csr_pattern<space> pattern;
extern kernels::spmv_plan<double, space> plan;
extern kernels::solver_options options;
extern std::shared_ptr<kernels::communicator> ranks;
extern kernels::csr_matrix<double, space> diagonal, off_diagonal;
extern kernels::vector<int, kernels::host_space> ghost_columns;

extern struct memory_pool {
  void* allocate(std::size_t bytes, std::size_t alignment, CUstream_st* on);
  void free(void* block, std::size_t bytes, CUstream_st* on);
} pool;

// MPI's, which a test of the manual should not need.
enum { MPI_IN_PLACE, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD };
int MPI_Allreduce(int, double*, int, int, int, int);
