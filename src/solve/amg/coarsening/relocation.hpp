// P = I, for a level that only moves to fewer ranks.
#pragma once

#include <cstdint>
#include <string>

#include "solve/amg/coarsening/coarsening.hpp"

namespace kernels::impl::amg {

template <class T, class Exec, class Index, class Offset>
class relocation final : public coarsening<T, Exec, Index, Offset> {
  using base = coarsening<T, Exec, Index, Offset>;

 public:
  /// Collective.
  relocation(const Exec& exec, const typename base::system_type& system, std::int64_t most_ranks) {
    const std::int64_t nodes = system.a.rows;
    graph::vertex_labels<Index, Exec> same{counting<Index>(exec, amg_name, nodes), nodes};
    this->shared = number_coarse_nodes(exec, system.ghosts, same, false,
                                       [=](std::int64_t) { return most_ranks; });
    this->p = pattern_of_labels<Index, Offset>(exec, nodes, nodes, same.labels.data());
    this->restrict_by_adjoint(exec);
    this->coarse_size = system.a.height;
    this->is_identity = true;
  }

  transfer_values<T, Exec> values(const Exec& exec, const typename base::system_type& system,
                                  const row_bounds<Exec>& /*bounds*/) const override {
    const int size = system.a.height;
    const auto& [vectors, width, is_positive, is_relaxed] = system.smooth;
    const T* const smooth = vectors.data();
    transfer_values<T, Exec> made;
    made.p =
        tabulated<T>(exec, amg_name, system.rows() * size, [=] KERNELS_ON_BACKEND(std::int64_t k) {
          return k / size % size == k % size ? T{1} : T{};
        });
    made.smooth = {tabulated<T>(exec, amg_name, system.rows() * width,
                                [=] KERNELS_ON_BACKEND(std::int64_t k) { return smooth[k]; }),
                   width, is_positive, is_relaxed};
    return made;
  }

  std::string name() const override { return "moves to fewer ranks"; }
};

}  // namespace kernels::impl::amg
