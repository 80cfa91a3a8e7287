#pragma once

#include <string>
#include <vector>

#include <kernels/kernels.hpp>

namespace kernels::bench {

using host_matrix = csr_matrix<double, host_space>;
using host_vector = vector<double, host_space>;

struct problem {
  /// The source is a generator's name or a file. Shuffling permutes rows and columns alike.
  problem(const std::string& given_name, const std::string& given_source, bool shuffled);

  problem(std::string given_name, host_matrix matrix);

  problem transposed() const;
  double matrix_bytes() const;
  /// Throws unless y is A·x to within rounding, by a plain loop in long double.
  void check_product(const std::string& who, const host_vector& y, bool in_float = false) const;

  std::string name;
  std::string source{};  ///< empty, unless the matrix is a file's, in its order
  host_matrix a;
  host_vector x;

 private:
  std::vector<long double> expected_;
  std::vector<double> bounds_;  ///< in units of eps
};

/// Throws unless the patterns are equal, and the values to within rounding of each row's largest.
void check_same_matrix(const std::string& rival, csr_view<const double, host_space> ours,
                       csr_view<const double, host_space> theirs);

}  // namespace kernels::bench
