// The vertex separator of one part, grown and refined by one host thread or one warp.
//
// A pass is that of Fiduccia and Mattheyses, with all moves towards one side. A vertex leaves the
// separator, and pulls in its neighbours from the other side. Gains then only rise, so the queue is
// just the greatest key of each group of slots. The moves do not depend on the team's size.
#pragma once

#include <cstdint>

#include "core/parallel/segments.hpp"
#include "core/parallel/teams.hpp"
#include "graph/ordering/adjacency.hpp"

namespace kernels::impl::graph {

namespace separator_tuning {
inline constexpr int most_passes = 3;
/// A pass ends after so many moves without a gain, or after one for each vertex of the separator.
inline constexpr vertex most_patience = 60;
/// It goes on for longer while the cost stays this near the least. On a grid, a whole layer has to
/// move before anything is gained.
inline constexpr double plateau_cost = 1.04;
inline constexpr vertex plateau_moves_per_vertex = 4, most_plateau_moves = 2000;
inline constexpr int queue_groups = 512;
}  // namespace separator_tuning

/// A vertex's place is its slot in the separator's list, or this for a side.
KERNELS_HOST_DEVICE inline vertex place_on(int side) { return -1 - side; }

struct separator_sizes {
  std::int32_t sides[2], separator;  ///< by weight
  vertex slots;

  /// It favours balance only mildly, since an uneven cut through a narrow place gives less fill.
  KERNELS_HOST_DEVICE double cost() const {
    return (separator + 0.5) / (static_cast<double>(sides[0]) * sides[1]);
  }
};

/// But for `places`, each array has room for the part's vertices.
struct separator_arrays {
  vertex *places, *list, *moves;
  std::uint64_t *keys, *group_keys;
};

template <class Team>
class separator_search {
  using key = greatest<std::uint64_t>;

 public:
  KERNELS_ON_BACKEND separator_search(Team team, adjacency g, vertex begin, vertex end,
                                      separator_arrays arrays)
      : team_(team), g_(g), begin_(begin), size_(end - begin), in_(arrays) {}

  /// Grows side 0 from a seed, and stops where the cost is least.
  KERNELS_ON_BACKEND separator_sizes grown_from(vertex seed, std::int32_t total_weight) {
    for (vertex i = team_.rank; i < size_; i += team_.size) in_.places[begin_ + i] = place_on(1);
    team_.sync();
    now_ = {{0, total_weight}, 0, 0};
    next_seed_ = seed;
    pass(0, true);
    return refined(now_);
  }

  KERNELS_ON_BACKEND separator_sizes refined(separator_sizes given) {
    now_ = given;
    int side = now_.sides[0] < now_.sides[1] ? 0 : 1;
    for (int passes = 0, idle = 0; passes < separator_tuning::most_passes && idle < 2; ++passes) {
      idle = pass(side, false) ? 0 : idle + 1;
      side = 1 - side;
    }
    return now_;
  }

 private:
  static constexpr std::int64_t gain_bias = std::int64_t{1} << 31;

  /// Returns whether it lowered the cost.
  KERNELS_ON_BACKEND bool pass(int to, bool grows) {
    other_ = place_on(1 - to);
    open_queue(grows ? size_
                     : static_cast<vertex>(
                           smaller<std::int64_t>(size_, std::int64_t{4} * now_.slots + 1024)));
    const vertex patience = grows ? size_ : smaller(now_.slots, separator_tuning::most_patience);
    const vertex plateau_moves =
        separator_tuning::plateau_moves_per_vertex *
        smaller(now_.slots,
                separator_tuning::most_plateau_moves / separator_tuning::plateau_moves_per_vertex);
    // The sides are swapped for the pass, so that no array is indexed by a variable.
    if (to == 1) swap_sides();
    separator_sizes best = now_;
    double least_cost = best.cost();
    vertex moved = 0, kept_moves = 0;
    for (double cost = least_cost; now_.sides[0] / 4 <= now_.sides[1];) {
      const vertex idle = moved - kept_moves;
      if (idle >= patience &&
          (idle >= plateau_moves || cost > separator_tuning::plateau_cost * least_cost))
        break;
      std::uint64_t top = greatest_key();
      if (top == 0 && grows && add_seed()) top = greatest_key();
      if (top == 0 || !move(top, place_on(to), moved)) break;
      ++moved;
      cost = now_.cost();
      if (cost < least_cost) {
        best = now_;
        least_cost = cost;
        kept_moves = moved;
      }
    }
    take_back(kept_moves, moved, best);
    if (to == 1) swap_sides();
    return kept_moves > 0;
  }

  KERNELS_ON_BACKEND void swap_sides() {
    now_ = {{now_.sides[1], now_.sides[0]}, now_.separator, now_.slots};
  }

  KERNELS_ON_BACKEND void open_queue(vertex capacity) {
    capacity_ = capacity;
    group_bits_ = Team::is_lone ? 3 : 5;
    while (capacity >> group_bits_ >= separator_tuning::queue_groups ||
           now_.slots >> 2 * group_bits_ > 1)
      ++group_bits_;
    for (vertex group = team_.rank; group <= capacity >> group_bits_; group += team_.size)
      in_.group_keys[group] = 0;
    team_.sync();
    for (vertex slot = team_.rank; slot < now_.slots; slot += team_.size) {
      const vertex v = in_.list[slot];
      std::int32_t gain = g_.weight(v);
      for (std::int64_t k = g_.begins[v]; k < g_.ends[v]; ++k) {
        const vertex u = g_.neighbors[k];
        gain -= g_.weight(u) * (in_.places[u] == other_ ? 1 : 0);
      }
      raise(slot, key_of(gain, slot));
    }
    team_.sync();
  }

  /// Among equal gains, the newest vertex comes first.
  KERNELS_ON_BACKEND static std::uint64_t key_of(std::int32_t gain, vertex slot) {
    return static_cast<std::uint64_t>(gain + gain_bias) << 32 | static_cast<std::uint32_t>(slot);
  }

  KERNELS_ON_BACKEND void raise(vertex slot, std::uint64_t value) const {
    in_.keys[slot] = value;
    std::uint64_t& group_key = in_.group_keys[slot >> group_bits_];
#ifdef __CUDA_ARCH__
    atomicMax(reinterpret_cast<unsigned long long*>(&group_key), value);
#else
    group_key = larger(group_key, value);
#endif
  }

  KERNELS_ON_BACKEND std::uint64_t greatest_of(const std::uint64_t* keys, vertex begin,
                                               vertex end) const {
    key own;
    for (vertex i = begin + team_.rank; i < end; i += team_.size) own = own + key{keys[i]};
    return team_.sum(own).value;
  }
  KERNELS_ON_BACKEND std::uint64_t greatest_key() const {
    return greatest_of(in_.group_keys, 0, ((now_.slots - 1) >> group_bits_) + 1);
  }

  /// Starts on the next component. False if there is none.
  KERNELS_ON_BACKEND bool add_seed() {
    if (now_.sides[1] == 0) return false;
    while (in_.places[begin_ + next_seed_] != other_) next_seed_ = (next_seed_ + 1) % size_;
    const vertex seed = begin_ + next_seed_;
    team_.sync();
    if (team_.rank == 0) enlist(seed, now_.slots);
    team_.sync();
    now_.sides[1] -= g_.weight(seed);
    now_.separator += g_.weight(seed);
    rate_newcomer(now_.slots, now_.slots);
    ++now_.slots;
    return true;
  }

  KERNELS_ON_BACKEND void enlist(vertex v, vertex slot) const {
    in_.list[slot] = v;
    in_.places[v] = slot;
  }

  /// False if the queue has no room for what it would pull in.
  KERNELS_ON_BACKEND bool move(std::uint64_t top, vertex destination, vertex number) {
    const auto slot = static_cast<vertex>(top & UINT32_MAX);
    const auto gain = static_cast<std::int32_t>(static_cast<std::int64_t>(top >> 32) - gain_bias);
    const vertex v = in_.list[slot], old_slots = now_.slots;
    const std::int64_t begin = g_.begins[v], end = g_.ends[v];
    if (capacity_ < size_ && old_slots + (end - begin) > capacity_) return false;
    const std::int32_t weight = g_.weight(v);
    if (team_.rank == 0) {
      in_.keys[slot] = 0;
      in_.places[v] = destination;
      in_.moves[number] = slot;
    }
    team_.sync();
    const vertex group = slot >> group_bits_;
    const std::uint64_t rest =
        greatest_of(in_.keys, group << group_bits_, smaller(old_slots, (group + 1) << group_bits_));
    if (team_.rank == 0) in_.group_keys[group] = rest;
    for (std::int64_t first = begin; first < end && gain != weight; first += team_.size) {
      const vertex u = first + team_.rank < end ? g_.neighbors[first + team_.rank] : v;
      const bool is_pulled = in_.places[u] == other_;
      const tally pulled = team_.vote(is_pulled);
      if (is_pulled) enlist(u, now_.slots + pulled.before);
      now_.slots += pulled.total;
    }
    team_.sync();
    for (vertex added = old_slots; added < now_.slots; ++added) rate_newcomer(added, old_slots);
    now_.sides[0] += weight;
    now_.sides[1] -= weight - gain;
    now_.separator -= gain;
    return true;
  }

  /// Its neighbours in the first `old_slots` no longer have to pull it in.
  KERNELS_ON_BACKEND void rate_newcomer(vertex slot, vertex old_slots) const {
    const vertex v = in_.list[slot];
    const std::int32_t weight = g_.weight(v);
    std::int32_t pulls = 0;
    for (std::int64_t k = g_.begins[v] + team_.rank; k < g_.ends[v]; k += team_.size) {
      const vertex u = g_.neighbors[k], place = in_.places[u];
      pulls += g_.weight(u) * (place == other_ ? 1 : 0);
      if (static_cast<std::uint32_t>(place) < static_cast<std::uint32_t>(old_slots))
        raise(place, in_.keys[place] + (static_cast<std::uint64_t>(weight) << 32));
    }
    pulls = team_.sum(pulls);
    if (team_.rank == 0) raise(slot, key_of(weight - pulls, slot));
    team_.sync();
  }

  /// Returns to the state after `kept_moves`, and closes the gaps in the list.
  KERNELS_ON_BACKEND void take_back(vertex kept_moves, vertex moved, separator_sizes best) {
    team_.sync();
    for (vertex i = kept_moves + team_.rank; i < moved; i += team_.size)
      in_.places[in_.list[in_.moves[i]]] = in_.moves[i];
    team_.sync();
    for (vertex slot = best.slots + team_.rank; slot < now_.slots; slot += team_.size)
      in_.places[in_.list[slot]] = other_;
    team_.sync();
    now_ = best;
    if (kept_moves == 0) return;
    now_.slots = 0;
    for (vertex first = 0; first < best.slots; first += team_.size) {
      const vertex v = first + team_.rank < best.slots ? in_.list[first + team_.rank] : -1;
      const bool stays = v >= 0 && in_.places[v] >= 0;
      const tally staying = team_.vote(stays);
      team_.sync();
      if (stays) enlist(v, now_.slots + staying.before);
      now_.slots += staying.total;
    }
    team_.sync();
  }

  Team team_;
  adjacency g_;
  vertex begin_, size_;
  separator_arrays in_;
  separator_sizes now_{};
  vertex other_ = 0;  ///< the place of the side that the pass takes from
  vertex capacity_ = 0, next_seed_ = 0;
  int group_bits_ = 0;
};

}  // namespace kernels::impl::graph
