// The method of Amestoy, Davis and Duff. An eliminated vertex stays in the graph as an *element*,
// which stands for the clique of its variables. Variables with equal neighbours are merged, and a
// degree is bounded from above by the sizes of the elements outside the newest one.
#include "graph/ordering/minimum_degree.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace kernels::impl::graph {
namespace {

class quotient_graph {
 public:
  explicit quotient_graph(const adjacency& g)
      : node_storage_(static_cast<std::size_t>(g.vertices)),
        nodes_(node_storage_.data()),
        lists_(g.neighbors, g.neighbors + g.edges) {
    for (vertex v = 0; v < g.vertices; ++v) weight_left_ += nodes_[v].weight = g.weight(v);
    first_of_degree_.assign(static_cast<std::size_t>(weight_left_) + 1, -1);
    for (vertex v = g.vertices - 1; v >= 0; --v) {
      node& own = nodes_[v];
      own.list = lists_.data() + g.begins[v];
      own.length = g.degree(v);
      own.last_member = v;
      for (vertex i = 0; i < own.length; ++i) own.degree += g.weight(own.list[i]);
      enqueue(v);
    }
  }

  std::vector<vertex> order() {
    std::vector<vertex> order;
    order.reserve(node_storage_.size());
    while (weight_left_ > 0) {
      while (first_with(least_degree_) < 0) ++least_degree_;
      const vertex pivot = first_with(least_degree_);
      eliminate(pivot);
      for (vertex v = pivot; v >= 0; v = nodes_[v].next_member) order.push_back(v);
    }
    return order;
  }

 private:
  struct node {
    /// A variable's elements, and then its variables. It never grows.
    vertex* list = nullptr;
    vertex elements = 0, length = 0;
    std::int32_t weight = 0;          ///< 0 once it is eliminated or merged
    std::int32_t degree = 0;          ///< of an element: the weight of its variables
    std::int32_t outside = 0;         ///< of an element: that weight outside the newest element
    vertex last_pivot = -1;           ///< whose elimination last reached it
    vertex previous = -1, next = -1;  ///< of the same degree
    vertex next_member = -1, last_member = -1;
    std::int64_t mark = 0;
    std::vector<vertex> variables;  ///< of an element; empty once it is absorbed
  };

  vertex& first_with(std::int32_t degree) {
    return first_of_degree_[static_cast<std::size_t>(degree)];
  }

  void enqueue(vertex v) {
    node& own = nodes_[v];
    own.previous = -1;
    own.next = std::exchange(first_with(own.degree), v);
    if (own.next >= 0) nodes_[own.next].previous = v;
    least_degree_ = std::min(least_degree_, own.degree);
  }
  void dequeue(vertex v) {
    const node& own = nodes_[v];
    (own.previous < 0 ? first_with(own.degree) : nodes_[own.previous].next) = own.next;
    if (own.next >= 0) nodes_[own.next].previous = own.previous;
  }

  void eliminate(vertex pivot) {
    dequeue(pivot);
    weight_left_ -= std::exchange(nodes_[pivot].weight, 0);
    gather_clique(pivot);
    measure_elements(pivot);
    hashes_.clear();
    for (const vertex v : clique_) update_variable(v, pivot);
    merge_twins();
    std::erase_if(clique_, [&](vertex v) { return nodes_[v].weight == 0; });
    std::int32_t clique_weight = 0;
    for (const vertex v : clique_) clique_weight += nodes_[v].weight;
    for (const vertex v : clique_) {
      node& own = nodes_[v];
      own.degree = static_cast<std::int32_t>(std::min<std::int64_t>(
                       std::int64_t{own.degree} + clique_weight, weight_left_)) -
                   own.weight;
      enqueue(v);
    }
    nodes_[pivot].degree = clique_weight;
    nodes_[pivot].variables = clique_;
  }

  /// The pivot's neighbours. Its elements are absorbed.
  void gather_clique(vertex pivot) {
    clique_.clear();
    const auto add = [&](vertex v) {
      if (nodes_[v].weight == 0 || std::exchange(nodes_[v].last_pivot, pivot) == pivot) return;
      dequeue(v);
      clique_.push_back(v);
    };
    const node& own = nodes_[pivot];
    for (vertex i = 0; i < own.elements; ++i) {
      for (const vertex v : std::exchange(nodes_[own.list[i]].variables, {})) add(v);
    }
    std::for_each(own.list + own.elements, own.list + own.length, add);
  }

  void measure_elements(vertex pivot) {
    for (const vertex v : clique_) {
      for (vertex i = 0; i < nodes_[v].elements; ++i) {
        node& element = nodes_[nodes_[v].list[i]];
        if (std::exchange(element.last_pivot, pivot) != pivot) element.outside = element.degree;
        element.outside -= nodes_[v].weight;
      }
    }
  }

  /// Drops what the new element covers, and leaves the degree outside that element.
  void update_variable(vertex v, vertex pivot) {
    node& own = nodes_[v];
    std::int64_t outside = 0;
    std::uint32_t hash = 0;
    vertex kept = 0, kept_elements = 0;
    for (vertex i = 0; i < own.length; ++i) {
      node& other = nodes_[own.list[i]];
      if (i < own.elements) {
        if (other.outside == 0) std::vector<vertex>().swap(other.variables);
        if (other.variables.empty()) continue;
        outside += other.outside;
        ++kept_elements;
      } else {
        if (other.weight == 0 || other.last_pivot == pivot) continue;
        outside += other.weight;
      }
      hash += static_cast<std::uint32_t>(own.list[i]);
      own.list[kept++] = own.list[i];
    }
    if (kept == 0) {  // it causes no fill, and so goes with the pivot
      weight_left_ -= std::exchange(own.weight, 0);
      return append_members(pivot, v);
    }
    own.list[kept] = own.list[kept_elements];
    own.list[kept_elements] = pivot;
    own.elements = kept_elements + 1;
    own.length = kept + 1;
    own.degree = static_cast<std::int32_t>(std::min<std::int64_t>(own.degree, outside));
    hashes_.emplace_back(hash, v);
  }

  void merge_twins() {
    std::ranges::sort(hashes_);
    for (auto first = hashes_.begin(); first != hashes_.end(); ++first) {
      node& own = nodes_[first->second];
      if (own.weight == 0 || first + 1 == hashes_.end() || first[1].first != first->first) continue;
      ++mark_;
      for (vertex i = 0; i < own.length; ++i) nodes_[own.list[i]].mark = mark_;
      for (auto next = first + 1; next != hashes_.end() && next->first == first->first; ++next) {
        node& other = nodes_[next->second];
        if (other.weight == 0 || other.length != own.length ||
            !std::all_of(other.list, other.list + other.length,
                         [&](vertex u) { return nodes_[u].mark == mark_; }))
          continue;
        own.weight += std::exchange(other.weight, 0);
        append_members(first->second, next->second);
      }
    }
  }

  void append_members(vertex to, vertex from) {
    nodes_[std::exchange(nodes_[to].last_member, nodes_[from].last_member)].next_member = from;
  }

  std::vector<node> node_storage_;
  node* nodes_;
  std::vector<vertex> lists_, first_of_degree_, clique_;
  std::vector<std::pair<std::uint32_t, vertex>> hashes_;
  std::int32_t weight_left_ = 0, least_degree_ = 0;
  std::int64_t mark_ = 0;
};

}  // namespace

std::vector<vertex> minimum_degree_order(const adjacency& g) { return quotient_graph(g).order(); }

}  // namespace kernels::impl::graph
