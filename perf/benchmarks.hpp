#pragma once

#include <string>
#include <vector>

#include "support/problem.hpp"
#include "support/results.hpp"

namespace kernels::bench {

std::vector<result> measure_spmv(const problem& input);
std::vector<result> measure_spmv_forms(const problem& input);
std::vector<result> measure_rcm(const problem& input);
std::vector<result> measure_spgemm(const problem& input);
std::vector<result> measure_sum_and_transpose(const problem& input);
std::vector<result> measure_host_spgemm(const problem& input);
/// These two take "arrow" or "grid5".
std::vector<result> measure_scaling(const std::string& shape);
std::vector<result> measure_host_scaling(const std::string& shape);
std::vector<result> measure_cg(const problem& input);
std::vector<result> measure_multigrid(const problem& input);
std::vector<result> measure_host_multigrid(const problem& input);
std::vector<result> measure_automatic(const problem& input);
std::vector<result> measure_columns(const problem& input);
std::vector<result> measure_eigenpairs(const problem& input);
std::vector<result> measure_host_eigenpairs(const problem& input);
std::vector<result> measure_direct(const problem& input);
std::vector<result> measure_host_direct(const problem& input);
std::vector<result> measure_triangular(const problem& input);
std::vector<result> measure_orderings(const problem& input);
std::vector<result> measure_batched_solvers(const problem& input);
std::vector<result> measure_partition(const problem& input);
/// `size` is such as "8MiB".
std::vector<result> measure_allocate(const std::string& size);
std::vector<result> measure_host_spmv(const problem& input);
std::vector<result> measure_read(const problem& input);
/// Empty if the rival is there.
std::string why_not_read();
std::vector<result> measure_petsc_matmult(const problem& input);

/// These take a length, a number of columns or an order, such as "32" or "2^26".
std::vector<result> measure_vectors(const std::string& size);
std::vector<result> measure_dot_to_host(const std::string& size);
std::vector<result> measure_tall(const std::string& columns);
std::vector<result> measure_batched(const std::string& order);
std::vector<result> measure_spectra(const std::string& order);
std::vector<result> measure_host_vectors(const std::string& size);
std::vector<result> measure_host_tall(const std::string& columns);
std::vector<result> measure_host_batched(const std::string& order);
/// These two take a block's bytes, or "mixed".
std::vector<result> measure_heap(const std::string& name);
std::vector<result> measure_host_heap(const std::string& name);
/// `name` is "vectors", "matrices", or the order of a batch.
std::vector<result> measure_bandwidth(const std::string& name);

}  // namespace kernels::bench
