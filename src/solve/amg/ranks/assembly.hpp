// A coarse level is the sum over the ranks of R·A·P, where each takes its own rows of A. So each
// sends the rows of its part to their owners, who merge them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/parallel/search.hpp"
#include "solve/amg/ranks/halo.hpp"

namespace kernels::impl::amg {

/// Entries travel in parcels of so many, since a communicator may keep a record of each item.
inline constexpr std::int64_t parcel_entries = 64;

/// For each place in the parcels, an entry of the part, or −1 where an owner's last has room left.
struct parcel_contents {
  const std::int64_t *first_entries, *first_parcels;  ///< for each rank, and the end
  std::int64_t ranks;

  KERNELS_HOST_DEVICE std::int64_t operator()(std::int64_t place) const {
    const std::int64_t owner = first_at_least(first_parcels, ranks, place / parcel_entries + 1) - 1;
    const std::int64_t entry = first_entries[owner] + place - first_parcels[owner] * parcel_entries;
    return entry < first_entries[owner + 1] ? entry : -1;
  }
};

template <class Exec, class Index, class Offset>
struct coarse_assembly {
  rank_route route;  ///< of parcels
  work_array<std::int64_t, Exec> first_entries, first_parcels;
  /// The own rows. Their columns are the own nodes, and then the ghosts.
  derived_pattern<Exec, Index, Offset> pattern{};
  /// Null if the level is on one rank.
  std::unique_ptr<halo<Exec, Index, Offset>> ghosts{};

  parcel_contents contents() const {
    return {first_entries.data(), first_parcels.data(), first_entries.size() - 1};
  }
  /// `parcels` has `per_entry` values for each place. Collective.
  template <class U>
  work_array<U, Exec> deliver(const Exec& exec, int per_entry, work_array<U, Exec> parcels) const {
    const std::int64_t per_parcel = parcel_entries * per_entry;
    work_array<U, Exec> received(exec, without_initializing, amg_name,
                                 route.received.items * per_parcel);
    send(exec, route, false, per_parcel * std::int64_t{sizeof(U)}, parcels.data(), received.data());
    return received;
  }
  std::size_t bytes() const { return pattern.bytes() + (ghosts ? ghosts->bytes() : 0); }
};

/// The rows or columns of the part's entries, in the whole level's numbers, to their owners.
template <class Exec, class Index, class Offset>
work_array<Index, Exec> deliver_indices(const Exec& exec,
                                        const coarse_assembly<Exec, Index, Offset>& plan,
                                        const Index* numbers, const Index* local) {
  const parcel_contents content_of = plan.contents();
  return plan.deliver(exec, 1,
                      tabulated<Index>(exec, amg_name, plan.route.sent.items * parcel_entries,
                                       [=] KERNELS_ON_BACKEND(std::int64_t place) {
                                         const std::int64_t entry = content_of(place);
                                         return entry < 0 ? Index{-1} : numbers[local[entry]];
                                       }));
}

/// `numbers` are those of the part's columns, and begin with those of its rows. Collective.
template <class Exec, class Index, class Offset>
coarse_assembly<Exec, Index, Offset> plan_assembly(const Exec& exec,
                                                   const halo<Exec, Index, Offset>& transfer,
                                                   raw_pattern<Index, Offset> part,
                                                   const std::vector<Index>& numbers) {
  using merger = pattern_merger<built_space_on<Exec>, Index, Offset>;
  const std::vector<Offset> offsets = download(exec, amg_name, part.offsets, part.rows + 1);
  std::vector<std::int64_t> starts =
      starts_by_owner(transfer.owners, std::vector(numbers.begin(), numbers.begin() + part.rows));
  for (std::int64_t& start : starts) start = offsets[static_cast<std::size_t>(start)];
  std::vector<std::int64_t> parcels{0};
  for (std::size_t r = 0; r + 1 < starts.size(); ++r)
    parcels.push_back(parcels.back() + divide_up(starts[r + 1] - starts[r], parcel_entries));
  coarse_assembly<Exec, Index, Offset> made{{transfer.ranks, parcels},
                                            uploaded(exec, amg_name, starts),
                                            uploaded(exec, amg_name, parcels)};
  const std::int64_t items = made.route.received.items * parcel_entries;
  check_item_count<Offset>(amg_name, items);

  const auto number_table = uploaded(exec, amg_name, numbers);
  auto row_list = deliver_indices(exec, made, number_table.data(),
                                  merger::row_of_each_entry(exec, amg_name, part).data());
  auto column_list = deliver_indices(exec, made, number_table.data(), part.columns);
  Index *const rows = row_list.data(), *const columns = column_list.data();

  const std::int64_t first = transfer.owners.first(), own = transfer.owners.count();
  const auto foreign = counted_indices(
      exec, amg_name, summed<Offset>(exec, amg_name, items, [=] KERNELS_ON_BACKEND(std::int64_t k) {
        return columns[k] >= 0 && (columns[k] < first || columns[k] >= first + own);
      }));
  std::vector<Index> ghost_nodes = download(
      exec, amg_name, gathered(exec, amg_name, foreign.size(), columns, foreign.data()).data(),
      foreign.size());
  sort_and_merge(ghost_nodes);
  const auto ghost_table = uploaded(exec, amg_name, ghost_nodes);
  const Index* const ghosts = ghost_table.data();
  const std::int64_t count = ghost_table.size();
  for_each(exec, amg_name, items, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    if (rows[k] < 0) return;  // the merge skips it
    const std::int64_t column = columns[k] - first;
    rows[k] = static_cast<Index>(rows[k] - first);
    columns[k] = static_cast<Index>(
        column >= 0 && column < own ? column : own + first_at_least(ghosts, count, columns[k]));
  });
  made.pattern = merger::merge(exec, amg_name, own, own + count, {items, rows, columns});
  if (transfer.owners.busy_ranks() > 1) {
    made.ghosts = std::make_unique<halo<Exec, Index, Offset>>(exec, transfer.ranks, transfer.owners,
                                                              ghost_nodes);
  }
  return made;
}

/// The blocks of the own rows, from those of the part. Collective.
template <class Exec, class T, class Index, class Offset>
work_array<T, Exec> assembled_values(const Exec& exec,
                                     const coarse_assembly<Exec, Index, Offset>& plan, int area,
                                     work_array<T, Exec> part) {
  const parcel_contents content_of = plan.contents();
  const T* const own = part.data();
  auto parcels = tabulated<T>(exec, amg_name, plan.route.sent.items * parcel_entries * area,
                              [=] KERNELS_ON_BACKEND(std::int64_t i) {
                                const std::int64_t place = area == 1 ? i : i / area,
                                                   entry = content_of(place);
                                return entry < 0 ? T{} : own[entry * area + i - place * area];
                              });
  part = {};
  const auto table = plan.deliver(exec, area, std::move(parcels));
  const T* const items = table.data();
  const Offset* const sources = plan.pattern.sources();
  const Offset* const starts = data_or_null(plan.pattern.map.starts);
  return tabulated<T>(
      exec, amg_name, plan.pattern.raw.nnz * area, [=] KERNELS_ON_BACKEND(std::int64_t i) {
        const std::int64_t entry = area == 1 ? i : i / area, within = i - entry * area;
        const std::int64_t end = starts == nullptr ? entry + 1 : starts[entry + 1];
        T sum{};
        KERNELS_ROLLED
        for (std::int64_t k = starts == nullptr ? entry : starts[entry]; k < end; ++k)
          sum += items[(sources == nullptr ? k : sources[k]) * area + within];
        return sum;
      });
}

}  // namespace kernels::impl::amg
