// What the Galerkin product needs in addition, on a level that several ranks share.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "solve/amg/coarsening/coarsening.hpp"
#include "solve/amg/matrix/galerkin.hpp"
#include "solve/amg/ranks/assembly.hpp"
#include "solve/amg/ranks/ghost_rows.hpp"

namespace kernels::impl::amg {

template <class Exec, class Index, class Offset>
struct shared_product {
  extended_prolongator<Exec, Index, Offset> p;
  galerkin_product<Exec, Index, Offset> part;
  coarse_assembly<Exec, Index, Offset> assembly;

  std::size_t bytes() const { return p.pattern.bytes() + part.bytes() + assembly.bytes(); }
};

/// None if some rank's part would have too many entries. Collective.
template <class T, class Exec, class Index, class Offset>
std::optional<shared_product<Exec, Index, Offset>> find_shared_product(
    const Exec& exec, const level_system<T, Exec, Index, Offset>& fine,
    const coarsening<T, Exec, Index, Offset>& by) {
  auto p = extend_pattern(exec, *fine.ghosts, by.p.raw, by.shared.numbers);
  const std::int64_t mean = across(fine.ghosts, fine.a.nnz) / fine.ghosts->owners.busy_ranks();
  const double most_entries =
      amg_tuning::part_fill * by.most_fill *
          static_cast<double>(std::max({fine.a.nnz, mean, std::int64_t{1}})) +
      amg_tuning::least_part_entries;
  auto part = find_galerkin_pattern(
      exec, galerkin_patterns<Index, Offset>{by.r.raw, fine.a, p.pattern.raw, INT64_MAX},
      static_cast<std::int64_t>(std::min(0x1p62, most_entries)));
  if (anywhere(fine.ghosts, !part) || !part) return {};
  auto assembly = plan_assembly(exec, *by.shared.transfer, part->pattern.raw, p.numbers);
  p.numbers = {};
  return {{std::move(p), std::move(*part), std::move(assembly)}};
}

/// As `galerkin_values`, for the coarse rows that this rank owns. Collective.
template <class Exec, class T, class Index, class Offset>
work_array<T, Exec> shared_values(const Exec& exec,
                                  const shared_product<Exec, Index, Offset>& product,
                                  restriction_matrix<T, Index, Offset> r,
                                  const level_system<T, Exec, Index, Offset>& fine, double row_norm,
                                  block_matrix<T, Index, Offset> p) {
  auto all = extend_values(exec, *fine.ghosts, product.p, p);
  auto part = galerkin_values(
      exec, product.part, r, fine.a, row_norm,
      block_matrix<T, Index, Offset>{{product.p.pattern.raw, p.height, p.width}, all.data()});
  all = {};
  return assembled_values(exec, product.assembly, p.width * p.width, std::move(part));
}

/// Of one visit, with so many products with A. `transfer` may be null. Collective.
template <class Halo>
level_traffic count_traffic(const Halo& ghosts, int products, int size, const Halo* transfer,
                            int coarse_size) {
  const auto from_owner = [](const rank_route& route) { return route.received.items - route.kept; };
  std::int64_t messages = products * ghosts.route.messages_received,
               scalars = products * from_owner(ghosts.route) * size;
  if (transfer != nullptr) {
    const rank_route& route = transfer->route;
    messages += route.messages_sent + route.messages_received;
    scalars += (from_owner(route) + route.sent.items - route.kept) * coarse_size;
  }
  return across(&ghosts, level_traffic{ghosts.owners.count() > 0 ? 1 : 0, messages, scalars,
                                       messages, scalars});
}

}  // namespace kernels::impl::amg
