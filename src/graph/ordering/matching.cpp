#include "graph/ordering/matching.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace kernels::impl::graph {
namespace {

/// Dijkstra's search for the cheapest augmenting path from each row in turn.
class augmenting_paths {
 public:
  augmenting_paths(const std::int64_t* offsets, const priced_entry* entries, matching& result)
      : offsets_(offsets),
        entries_(entries),
        column_of_(result.column_of.data()),
        row_exponents_(result.row_exponents.data()),
        column_exponents_(result.column_exponents.data()),
        column_storage_(result.column_of.size()),
        columns_(column_storage_.data()) {}

  void match_free_diagonal(vertex row) {
    for (std::int64_t k = offsets_[row]; k < offsets_[row + 1]; ++k) {
      if (entries_[k].column == row && entries_[k].cost == 0)
        column_of_[row] = columns_[row].row = row;
    }
  }

  void augment_from(vertex root) {
    reached_.clear();
    queue_.clear();
    arrivals_ = 0;
    end_ = -1;
    length_ = INFINITY;
    scan(root, 0);
    while (!queue_.empty() && queue_.front().distance < length_) {
      std::ranges::pop_heap(queue_, std::greater<>());
      column_state& nearest = columns_[queue_.back().column];
      queue_.pop_back();
      if (!std::exchange(nearest.is_settled, true)) scan(nearest.row, nearest.distance);
    }
    // No later path can lead through the columns of a search that failed, so they stay settled.
    if (end_ < 0) return;

    row_exponents_[root] += length_;
    for (const vertex column : reached_) {
      column_state& own = columns_[column];
      if (std::exchange(own.is_settled, false)) {
        column_exponents_[column] -= length_ - own.distance;
        row_exponents_[own.row] += length_ - own.distance;
      }
      own.distance = INFINITY;
    }
    for (vertex column = end_; column >= 0;) {
      const vertex row = columns_[column].row = columns_[column].reached_from;
      column = std::exchange(column_of_[row], column);
    }
  }

 private:
  struct column_state {
    double distance = INFINITY;
    vertex row = -1, reached_from = -1;
    bool is_settled = false;
  };

  /// Among equal distances the search goes breadth first, and so finds a free column nearby.
  struct candidate {
    double distance;
    std::uint32_t arrival;
    vertex column;
    bool operator>(const candidate& other) const {
      return distance != other.distance ? distance > other.distance : arrival > other.arrival;
    }
  };

  void scan(vertex row, double row_distance) {
    for (std::int64_t k = offsets_[row]; k < offsets_[row + 1]; ++k) {
      const auto [column, cost] = entries_[k];
      column_state& own = columns_[column];
      const double distance =
          row_distance + std::max(0.0, cost - row_exponents_[row] - column_exponents_[column]);
      if (distance >= length_ || own.is_settled || distance >= own.distance) continue;
      if (std::isinf(own.distance)) reached_.push_back(column);
      own.distance = distance;
      own.reached_from = row;
      if (own.row < 0) {
        end_ = column;
        length_ = distance;
      } else {
        queue_.push_back({distance, arrivals_++, column});
        std::ranges::push_heap(queue_, std::greater<>());
      }
    }
  }

  const std::int64_t* offsets_;
  const priced_entry* entries_;
  vertex* column_of_;
  double *row_exponents_, *column_exponents_;
  std::vector<column_state> column_storage_;
  column_state* columns_;
  std::vector<vertex> reached_;
  std::vector<candidate> queue_;
  std::uint32_t arrivals_ = 0;
  vertex end_ = -1;  ///< the nearest free column so far
  double length_ = 0;
};

}  // namespace

matching cheapest_matching(const std::vector<std::int64_t>& offsets, const priced_entry* entries) {
  const std::size_t n = offsets.size() - 1;
  matching result{std::vector<vertex>(n, -1), std::vector<double>(n), std::vector<double>(n)};
  augmenting_paths paths(offsets.data(), entries, result);
  for (std::size_t row = 0; row < n; ++row) paths.match_free_diagonal(static_cast<vertex>(row));
  for (std::size_t row = 0; row < n; ++row) {
    if (result.column_of[row] < 0) paths.augment_from(static_cast<vertex>(row));
  }
  return result;
}

}  // namespace kernels::impl::graph
