// What a coarsening implements. Each level but the last has its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <kernels/sparse/csr.hpp>

namespace kernels::impl::amg {

/// The most entries that the Galerkin product may make.
struct fill_limits {
  std::int64_t of_ap = INT64_MAX, of_coarse_matrix = INT64_MAX;
};

/// Gives a level's prolongator P and restriction R, with sorted and merged rows. They have their
/// patterns once it is constructed, and their values after `update_values`.
template <class T, class Space, class Index, class Offset>
class coarsening {
 public:
  using exec_type = typename Space::exec;
  using matrix = csr_view<const T, Space, Index, Offset>;

  coarsening() = default;
  coarsening(const coarsening&) = delete;
  coarsening& operator=(const coarsening&) = delete;
  virtual ~coarsening() = default;

  virtual matrix prolongator() const = 0;
  virtual matrix restriction() const = 0;
  /// Whether R = Pᴴ, so that a transposed cycle needs no transpose of either.
  virtual bool restricts_by_adjoint() const = 0;
  /// Follows the level's values, within the same arrays. May wait.
  virtual void update_values(const exec_type& exec) = 0;

  virtual fill_limits most_fill() const { return {}; }
  /// Comes if the Galerkin product is too large. Replaces P and R by sparser ones, or returns
  /// false.
  virtual bool make_sparser(const exec_type& /*exec*/) { return false; }

  /// What `describe` says beside the level.
  virtual std::string remark() const { return {}; }
  virtual std::size_t bytes() const = 0;
};

}  // namespace kernels::impl::amg
