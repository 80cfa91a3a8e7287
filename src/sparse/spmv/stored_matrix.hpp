// What a solver may ask of the matrix behind an SpMV plan, whatever its format and index types.
#pragma once

#include <cstdint>

#include <kernels/sparse/spmv.hpp>

#include "core/visibility.hpp"
#include "sparse/spmv/node_order.hpp"

namespace kernels::detail {

struct matrix_version {
  std::uint64_t values_hash = 0;
  /// How often the values were found to have changed without `update_values`.
  std::int64_t missed_updates = 0;
};

template <class T, class Space>
class KERNELS_PRIVATE stored_matrix {
 public:
  using exec_type = typename Space::exec;

  stored_matrix() = default;
  stored_matrix(const stored_matrix&) = delete;
  stored_matrix& operator=(const stored_matrix&) = delete;
  virtual ~stored_matrix() = default;

  virtual vector_view<const T, Space> values() const = 0;
  /// As of the last `follow`.
  virtual matrix_version version() = 0;
  /// Makes the plan equal to the caller's arrays as they are now, and throws if their pattern has
  /// changed. A change that `is_announced` is no missed update. Waits.
  virtual matrix_version follow(const exec_type& exec, const char* operation,
                                bool is_announced) = 0;
  /// The same for the CSR copy alone, if the plan was given CSC or one triangle.
  virtual void follow_copy(const exec_type& exec, const char* operation) = 0;
  /// y = A·x in the plan's mode, without the rounding of `float_values`. Call `follow` first.
  virtual void multiply_exactly(const exec_type& exec, vector_view<const T, Space> x,
                                vector_view<T, Space> y) = 0;
  /// Computes r = b − A·x again, so that it is rounded only once. It is several times slower than a
  /// product. Where memory is short, it leaves r as it is.
  virtual void refine_residual(const exec_type& exec, vector_view<const T, Space> b,
                               vector_view<const T, Space> x, vector_view<T, Space> r) = 0;
  virtual impl::spmv::node_order order() const = 0;
  /// y = A·x in the plan's mode, for vectors in that order.
  virtual void multiply_in_order(const exec_type& exec, vector_view<const T, Space> x,
                                 vector_view<T, Space> y) = 0;
  /// The largest entry of each row of A·diag(factors), in the plan's mode. Null factors are ones.
  virtual void find_row_sizes(const exec_type& exec, const real_t<T>* factors,
                              real_t<T>* sizes) const = 0;
  /// The 2-norms, in the plan's mode. Waits.
  virtual void find_column_norms(const exec_type& exec,
                                 vector_view<real_t<T>, Space> norms) const = 0;
};

}  // namespace kernels::detail
