// The last resort for a matrix whose pivots stay poor: an elimination on the host, with threshold
// pivoting over whole fronts and with pivots delayed to the parent as it goes. Only the order of
// its pivots is kept, in which the fixed fronts are then stable too.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <vector>

#include "solve/direct/symbolic/pivot_order.hpp"

namespace kernels::impl::direct {

/// It has no blocked kernels, so it gives up at what takes about a minute.
inline constexpr double most_pivoting_flops = 2e11;

/// A scaled matrix in host memory, of double or of its complex type.
template <class T>
struct host_rows {
  std::vector<std::int64_t> offsets;
  std::vector<vertex> columns;
  std::vector<T> values;
};

struct stable_order {
  pivot_order pivots;
  std::vector<vertex> diagonal_rows;  ///< empty for a Hermitian matrix
  std::int64_t delayed = 0;
};

/// The tree is for columns that are renamed to their `diagonal_rows`, unless that is empty. `noise`
/// is that of `pivot_rules`.
template <class T>
std::optional<stable_order> threshold_pivoting(const host_exec& exec, const host_rows<T>& a,
                                               const std::vector<vertex>& diagonal_rows,
                                               const assembly_tree& tree, bool is_hermitian,
                                               double noise);

}  // namespace kernels::impl::direct
