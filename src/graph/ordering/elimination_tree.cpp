#include "graph/ordering/elimination_tree.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/atomic.hpp"

namespace kernels::impl::graph {
namespace {

constexpr std::int64_t tree_tasks_per_thread = 16;
constexpr vertex rows_per_count_task = 2048;

/// A graph's lower triangle in an order.
struct ordered_graph {
  adjacency g;
  const vertex *order, *places;

  template <class Visit>
  void for_each_earlier(vertex row, const Visit& visit) const {
    for (std::int64_t k = g.begins[order[row]]; k < g.ends[order[row]]; ++k) {
      if (const vertex column = places[g.neighbors[k]]; column < row) visit(column);
    }
  }
};

using row_run = std::pair<vertex, vertex>;

/// Runs of at most `most_rows` rows that have no column before their own first, in falling order.
/// The subtrees of a nested dissection are such runs.
std::vector<row_run> independent_runs(const host_exec& exec, const char* label,
                                      const ordered_graph& a, vertex most_rows) {
  std::vector<vertex> storage(static_cast<std::size_t>(a.g.vertices));
  vertex* const starts = storage.data();
  for_each(exec, label, a.g.vertices, [=](std::int64_t row) {
    auto lowest = static_cast<vertex>(row);
    a.for_each_earlier(lowest, [&](vertex column) { lowest = std::min(lowest, column); });
    starts[row] = lowest;
  });
  for (vertex row = 0; row < a.g.vertices; ++row) {
    vertex start = row;
    while (start > starts[row]) start = starts[start - 1];
    starts[row] = start;
  }
  std::vector<row_run> runs;
  for (vertex end = a.g.vertices; end > 0;) {
    const vertex begin = starts[end - 1];
    if (end - begin > most_rows) {
      --end;
      continue;
    }
    if (runs.empty() || runs.back().first != end || runs.back().second - begin > most_rows)
      runs.emplace_back(begin, end);
    runs.back().first = end = begin;
  }
  return runs;
}

/// Liu's algorithm: the independent runs in parallel, and then the rows between them.
std::vector<vertex> parents_in(const host_exec& exec, const char* label, const ordered_graph& a) {
  std::vector<vertex> result(static_cast<std::size_t>(a.g.vertices), -1), shortcuts = result;
  const auto link = [&a, parents = result.data(), ancestors = shortcuts.data()](row_run rows) {
    for (vertex row = rows.first; row < rows.second; ++row) {
      a.for_each_earlier(row, [&](vertex column) {
        while (column != row) {
          const vertex next = std::exchange(ancestors[column], row);
          if (next < 0) parents[column] = row;
          column = next < 0 ? row : next;
        }
      });
    }
  };
  const auto runs = independent_runs(
      exec, label, a,
      static_cast<vertex>(a.g.vertices / (tree_tasks_per_thread * exec.concurrency())));
  run_tasks(exec, label, std::ssize(runs), schedule::dynamic,
            [&](std::int64_t task) { link(runs[static_cast<std::size_t>(task)]); });
  vertex done = 0;
  for (auto run = runs.rbegin(); run != runs.rend(); done = run++->second) link({done, run->first});
  link({done, a.g.vertices});
  return result;
}

std::vector<vertex> subtree_sizes(const std::vector<vertex>& parents) {
  std::vector<vertex> sizes(parents.size(), 1);
  for (std::size_t j = 0; j < parents.size(); ++j) {
    if (parents[j] >= 0) sizes[static_cast<std::size_t>(parents[j])] += sizes[j];
  }
  return sizes;
}

/// Siblings keep their order.
elimination_tree in_postorder(const std::vector<vertex>& order,
                              const std::vector<vertex>& parents) {
  const std::size_t n = order.size();
  const std::vector<vertex> sizes = subtree_sizes(parents);
  std::vector<vertex> numbers(n), free_ends(n);
  elimination_tree tree{std::vector<vertex>(n), std::vector<vertex>(n), {}};
  auto roots_end = static_cast<vertex>(n);
  for (std::size_t j = n; j-- > 0;) {
    const auto parent = static_cast<std::size_t>(parents[j]);
    vertex& end = parents[j] < 0 ? roots_end : free_ends[parent];
    free_ends[j] = numbers[j] = end - 1;
    end -= sizes[j];
    tree.order[static_cast<std::size_t>(numbers[j])] = order[j];
    tree.parents[static_cast<std::size_t>(numbers[j])] = parents[j] < 0 ? -1 : numbers[parent];
  }
  return tree;
}

/// Lowest common ancestors, by way of the paths that follow each column's largest child.
class common_ancestors {
 public:
  explicit common_ancestors(const std::vector<vertex>& parents)
      : parents_(parents.data()), sizes_(subtree_sizes(parents)), tops_(parents.size()) {
    for (std::size_t j = parents.size(); j-- > 0;) {
      const auto parent = static_cast<std::size_t>(parents[j]);
      const bool goes_on = parents[j] >= 0 && sizes_[j] > sizes_[parent] / 2;
      tops_[j] = goes_on ? tops_[parent] : static_cast<vertex>(j);
    }
  }

  /// For a < b.
  vertex of(vertex a, vertex b) const {
    const vertex *const tops = tops_.data(), *const sizes = sizes_.data();
    if (a > b - sizes[b]) return b;
    while (tops[a] != tops[b]) {
      vertex& lower = tops[a] < tops[b] ? a : b;
      lower = parents_[tops[lower]];
    }
    return std::max(a, b);
  }

 private:
  const vertex* parents_;
  std::vector<vertex> sizes_, tops_;
};

/// As Gilbert, Ng and Peyton count them, but row by row, and so in parallel. A row of the factor is
/// the union of the paths from its entries up to itself. Each path adds 1 where it starts and −1
/// where it meets the next, and a column's count is the sum over its subtree.
std::vector<vertex> column_counts(const host_exec& exec, const char* label, const ordered_graph& a,
                                  const std::vector<vertex>& parents) {
  const common_ancestors ancestors(parents);
  std::vector<vertex> counts(parents.size());
  const auto add = [changes = counts.data()](vertex column, vertex change) {
    atomic_ref<vertex>(changes[column]).fetch_add(change, std::memory_order_relaxed);
  };
  run_tasks(exec, label, divide_up(a.g.vertices, rows_per_count_task), schedule::dynamic,
            [&](std::int64_t task) {
              std::vector<vertex> columns;
              const auto end =
                  std::min<std::int64_t>(a.g.vertices, (task + 1) * rows_per_count_task);
              for (auto row = static_cast<vertex>(task * rows_per_count_task); row < end; ++row) {
                columns.clear();
                a.for_each_earlier(row, [&](vertex column) { columns.push_back(column); });
                if (columns.empty()) continue;
                std::ranges::sort(columns);
                add(columns.front(), 1);
                add(row, -1);
                for (std::size_t i = 1; i < columns.size(); ++i) {
                  const vertex meeting = ancestors.of(columns[i - 1], columns[i]);
                  if (meeting != columns[i]) add(columns[i], 1), add(meeting, -1);
                }
              }
            });
  for (std::size_t j = 0; j < counts.size(); ++j) {
    if (parents[j] >= 0) counts[static_cast<std::size_t>(parents[j])] += counts[j];
  }
  return counts;
}

}  // namespace

std::int64_t elimination_tree::entries() const {
  return std::accumulate(counts.begin(), counts.end(), std::int64_t{std::ssize(counts)});
}

double elimination_tree::work() const {
  double sum = 0;
  for (const double count : counts) sum += count * count;
  return sum;
}

std::vector<vertex> inverse_of(const std::vector<vertex>& order) {
  std::vector<vertex> places(order.size());
  for (std::size_t i = 0; i < order.size(); ++i)
    places[static_cast<std::size_t>(order[i])] = static_cast<vertex>(i);
  return places;
}

elimination_tree elimination_tree_of(const host_exec& exec, const char* label, const adjacency& g,
                                     const std::vector<vertex>& order) {
  elimination_tree tree =
      in_postorder(order, parents_in(exec, label, {g, order.data(), inverse_of(order).data()}));
  tree.counts = column_counts(exec, label, {g, tree.order.data(), inverse_of(tree.order).data()},
                              tree.parents);
  return tree;
}

}  // namespace kernels::impl::graph
