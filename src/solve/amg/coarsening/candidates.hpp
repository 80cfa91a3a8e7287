// One thread's list of the candidates for a row of P or R.
#pragma once

#include <cstdint>

#include "solve/amg/matrix/blocks.hpp"

namespace kernels::impl::amg {

template <class Index, class Weight, int Room>
struct candidate_list {
  Index columns[Room];
  Weight weights[Room];
  int count = 0;

  /// Past its room, a new column takes the place of the lightest, if it is heavier.
  KERNELS_HOST_DEVICE void add(Index column, Weight weight) {
    int place = 0;
    KERNELS_ROLLED
    while (place < count && columns[place] != column) ++place;
    if (place < count) {
      weights[place] += weight;
      return;
    }
    if (count < Room) {
      ++count;
    } else {
      place = 0;
      KERNELS_ROLLED
      for (int i = 1; i < Room; ++i) place = size_of(i) < size_of(place) ? i : place;
      if (size_of(place) >= absolute_sum(weight)) return;
    }
    columns[place] = column;
    weights[place] = weight;
  }

  /// Fills the row's slots from `taken` on, up to `most`, with the heaviest that reach `least`.
  KERNELS_HOST_DEVICE void choose(const column_slots<Index>& slots, std::int64_t row, int taken,
                                  int most, double least) {
    KERNELS_ROLLED
    for (; taken < most && count > 0; ++taken) {
      const int best = heaviest();
      if (!(size_of(best) >= least && size_of(best) > 0)) break;
      slots.at(row, taken) = columns[best];
      weights[best] = {};
    }
    slots.lengths[row] = taken;
  }

  KERNELS_HOST_DEVICE Weight weight_of(Index column) const {
    KERNELS_ROLLED
    for (int i = 0; i < count; ++i) {
      if (columns[i] == column) return weights[i];
    }
    return {};
  }
  KERNELS_HOST_DEVICE double greatest_size() const { return count == 0 ? 0 : size_of(heaviest()); }

 private:
  KERNELS_HOST_DEVICE part_t<Weight> size_of(int i) const { return absolute_sum(weights[i]); }
  KERNELS_HOST_DEVICE int heaviest() const {
    int best = 0;
    KERNELS_ROLLED
    for (int i = 1; i < count; ++i) best = size_of(i) > size_of(best) ? i : best;
    return best;
  }
};

}  // namespace kernels::impl::amg
