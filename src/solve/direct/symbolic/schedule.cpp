#include "solve/direct/symbolic/schedule.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace kernels::impl::direct {
namespace {

/// For a run of whole subtrees.
void append_levels(const front* fronts, vertex begin, vertex end, std::vector<batch>& batches) {
  std::vector<std::size_t> depths(static_cast<std::size_t>(end - begin));
  const auto depth_of = [&](vertex f) -> auto& {
    return depths[static_cast<std::size_t>(f - begin)];
  };
  std::size_t levels = 0;
  for (vertex f = end - 1; f >= begin; --f) {
    const vertex parent = fronts[f].parent;
    depth_of(f) = parent < 0 || parent >= end ? 0 : depth_of(parent) + 1;
    levels = std::max(levels, depth_of(f) + 1);
  }
  batches.resize(batches.size() + levels);
  for (vertex f = begin; f < end; ++f) batches[batches.size() - 1 - depth_of(f)].push_back(f);
}

/// For each front, a bound on what its subtree holds at once if it is taken level by level.
std::vector<std::int64_t> subtree_peaks(const std::vector<front>& fronts, int strip_bits) {
  std::vector<std::int64_t> peaks(fronts.size()), of_children(fronts.size());
  for (std::size_t f = 0; f < fronts.size(); ++f) {
    const std::int64_t own = complement_size(fronts[f].rest, strip_bits);
    peaks[f] = std::max(peaks[f], own + of_children[f]);
    if (fronts[f].parent < 0) continue;
    peaks[static_cast<std::size_t>(fronts[f].parent)] += peaks[f];
    of_children[static_cast<std::size_t>(fronts[f].parent)] += own;
  }
  return peaks;
}

std::vector<batch> batches_within(const std::vector<front>& all, int strip_bits,
                                  std::int64_t budget) {
  const std::vector<std::int64_t> peak_storage = subtree_peaks(all, strip_bits);
  const std::int64_t* const peaks = peak_storage.data();
  const front* const fronts = all.data();
  std::vector<batch> batches;
  vertex begin = 0, end = 0;
  std::int64_t held = 0;
  const auto close_group = [&] {
    append_levels(fronts, std::exchange(begin, end), end, batches);
    held = 0;
  };
  for (vertex f = 0; f < std::ssize(all); ++f) {
    const bool is_alone = peaks[f] > budget;
    if (!is_alone && fronts[f].parent >= 0 && peaks[fronts[f].parent] <= budget) continue;
    if (held + peaks[f] > budget) close_group();
    held += peaks[f];
    end = f + 1;
    if (is_alone) close_group();
  }
  close_group();
  return batches;
}

/// A batch's complements lie together, in the first gap that holds them, until the last is used.
std::int64_t place_complements(std::vector<front>& all, const std::vector<batch>& batches,
                               int strip_bits) {
  struct block {
    std::int64_t begin, end;
    std::size_t last_use;
  };
  front* const fronts = all.data();
  std::vector<std::size_t> batch_of(all.size());
  for (std::size_t b = 0; b < batches.size(); ++b) {
    for (const vertex f : batches[b]) batch_of[static_cast<std::size_t>(f)] = b;
  }
  std::vector<block> held;
  std::int64_t total = 0;
  for (std::size_t b = 0; b < batches.size(); ++b) {
    std::erase_if(held, [&](const block& each) { return each.last_use < b; });
    std::int64_t size = 0, begin = 0;
    std::size_t last_use = b;
    for (const vertex f : batches[b]) {
      fronts[f].complement_start =
          std::exchange(size, size + complement_size(fronts[f].rest, strip_bits));
      if (fronts[f].parent >= 0)
        last_use = std::max(last_use, batch_of[static_cast<std::size_t>(fronts[f].parent)]);
    }
    auto next = held.begin();
    for (; next != held.end() && begin + size > next->begin; ++next) begin = next->end;
    held.insert(next, {begin, begin + size, last_use});
    for (const vertex f : batches[b]) fronts[f].complement_start += begin;
    total = std::max(total, begin + size);
  }
  return total;
}

}  // namespace

std::vector<batch> levels_of(const std::vector<front>& fronts) {
  std::vector<batch> levels;
  append_levels(fronts.data(), 0, static_cast<vertex>(fronts.size()), levels);
  return levels;
}

front_schedule schedule_fronts(std::vector<front>& fronts, int strip_bits, std::int64_t budget) {
  front_schedule made{batches_within(fronts, strip_bits, budget)};
  made.workspace_entries = place_complements(fronts, made.batches, strip_bits);
  return made;
}

batch by_falling_pivots(batch chosen, const std::vector<front>& fronts) {
  std::ranges::stable_sort(chosen, {},
                           [&](vertex f) { return -fronts[static_cast<std::size_t>(f)].panels(); });
  return chosen;
}

}  // namespace kernels::impl::direct
