// What a coarsening implements. Each level but the last has its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "solve/amg/coarsening/strength.hpp"
#include "solve/amg/ranks/coarse_nodes.hpp"

namespace kernels::impl::amg {

/// From the scaled fine level to a coarse one that is not scaled yet.
template <class T, class Exec>
struct transfer_values {
  work_array<T, Exec> p, r;  ///< r is empty if R = Pᴴ
  /// The coarse level's. It is zero at the nodes that other ranks have made.
  null_space<T, Exec> smooth;
};

/// Its constructor finds the patterns of the prolongator P and the restriction R.
template <class T, class Exec, class Index, class Offset>
class coarsening {
 public:
  using system_type = level_system<T, Exec, Index, Offset>;

  coarsening() = default;
  coarsening(const coarsening&) = delete;
  coarsening& operator=(const coarsening&) = delete;
  virtual ~coarsening() = default;

  /// For the level's values as they are now. May wait.
  virtual transfer_values<T, Exec> values(const Exec& exec, const system_type& system,
                                          const row_bounds<Exec>& bounds) const = 0;
  /// Null, unless the smoother should treat fine points apart. Those have negative entries.
  virtual const Index* air_splitting() const { return nullptr; }
  /// What `describe` says beside the level.
  virtual std::string name() const = 0;
  virtual std::size_t bytes() const { return p.bytes() + r.bytes(); }

  bool restricts_by_adjoint() const { return is_adjoint_; }
  block_shape<Index, Offset> p_shape(int fine_size) const {
    return {p.raw, fine_size, coarse_size};
  }
  block_shape<Index, Offset> r_shape(int fine_size) const {
    return {r.raw, coarse_size, fine_size};
  }

  /// Sorted, and between nodes.
  derived_pattern<Exec, Index, Offset> p, r;
  int coarse_size = 1;  ///< the unknowns of a coarse node
  /// The coarse matrix keeps only its diagonal blocks of this order.
  std::int64_t part_rows = INT64_MAX;
  /// The most entries that the coarse matrix may have for each of the fine one.
  double most_fill = INFINITY;
  coarse_nodes<Exec, Index, Offset> shared;
  /// Then the level needs no smoothing.
  bool is_identity = false;

 protected:
  /// Waits.
  void restrict_by_adjoint(const Exec& exec) {
    r = transpose_of(exec, p.raw);
    is_adjoint_ = true;
  }

 private:
  bool is_adjoint_ = false;
};

}  // namespace kernels::impl::amg
