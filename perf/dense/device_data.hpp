// What the dense GPU benchmarks share: operands, cuBLAS, and the card's bandwidth.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "support/results.hpp"
#include "support/vendor.hpp"

namespace kernels::bench {

/// `count` numbers in (−1, 1).
device_vector random_vector(const cuda_exec& exec, std::int64_t count, unsigned seed);

std::shared_ptr<cublasContext> make_cublas(const cuda_exec& exec, cublasPointerMode_t scalars);

/// Throws unless ‖ours − theirs‖ ≤ tolerance·‖theirs‖. It overwrites `ours`.
void check_agreement(const cuda_exec& exec, const std::string& kernel, device_vector& ours,
                     const device_vector& theirs, double tolerance = 1e-11);

/// How fast cudaMemcpyAsync moves 1 GiB, counting what it reads and what it writes.
double copy_gb_per_s(const cuda_exec& exec);

/// Adds the rate at which a kernel moved `bytes`, and its share of the copy's.
result with_bandwidth(const cuda_exec& exec, result row, double bytes);

inline constexpr int dense_repeats = 21;

}  // namespace kernels::bench
