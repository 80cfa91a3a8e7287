// Each result is held against a plain checker, and against the host's.
#include <numeric>
#include <set>

#include "support/sparse.hpp"

namespace test {
namespace {

using T = any_scalar;
using vertices = list<std::size_t>;

plain_matrix<T> from_edges(std::int64_t n,
                           const list<std::pair<std::size_t, std::int64_t>>& edges) {
  plain_matrix<T> a = untidy<T>(n, n, 0, 1);
  for (const auto& [from, to] : edges) a.rows[from].emplace_back(to, 1);
  return a;
}

/// Isolated vertices, loops, one-way edges, several components, a long path, a clique and hubs.
/// The last is unsymmetric, with as many entries above the diagonal as below.
list<plain_matrix<T>> graphs() {
  list<std::pair<std::size_t, std::int64_t>> path, clique, late_hubs;
  for (std::int64_t i = 0; i < 1499; ++i) path.emplace_back(i * 7 % 1500, (i + 1) * 7 % 1500);
  for (std::int64_t k = 0; k < 140 * 140L; ++k) clique.emplace_back(k / 140, k % 140);
  for (std::int64_t k = 0; k < 5 * 2500L; ++k) late_hubs.emplace_back(k / 5, 2495 + k % 5);
  return {from_edges(0, {}),           from_edges(5, {{3, 3}}),
          untidy<T>(3000, 3000, 1, 1), untidy<T>(1500, 1500, 9, 2),
          from_edges(1500, path),      from_edges(145, clique),
          from_edges(2500, late_hubs), arrow<T>(5000),
          generated<T>("grid27-9"),    generated<T>("rmat-11"),
          generated<T>("circuit-12"),  from_edges(3, {{0, 1}, {2, 0}})};
}

/// Each vertex's neighbours, itself included.
list<std::set<std::size_t>> neighborhoods(const plain_matrix<T>& a) {
  list<std::set<std::size_t>> near(a.rows.size());
  for (std::size_t v = 0; v < near.size(); ++v) {
    near[v].insert(v);
    for (const auto& [column, value] : a.rows[v]) {
      near[v].insert(static_cast<std::size_t>(column));
      near[static_cast<std::size_t>(column)].insert(v);
    }
  }
  return near;
}

template <class Array>
vertices as_vertices(const Array& x) {
  const auto copied = kernels::copy_to<host_space>(x);
  return {copied.data(), copied.data() + copied.size()};
}

template <class Labeling>
vertices as_labels(const Labeling& result) {
  const vertices labels = as_vertices(result.labels);
  const std::set<std::size_t> used(labels.begin(), labels.end());
  CHECK(std::ssize(used) == result.count);
  CHECK((used.empty() || *used.rbegin() + 1 == used.size()));
  return labels;
}

/// The kernel's result, which must also be that of 3 host threads on the symmetric, sorted pattern.
template <class Types, class Kernel>
vertices result_of(const plain_matrix<T>& a, const Kernel& kernel) {
  plain_matrix<T> symmetric{a.cols, {}};
  for (const auto& near : neighborhoods(a)) {
    auto& row = symmetric.rows.emplace_back();
    for (const std::size_t v : near) row.emplace_back(v, 0);
  }
  vertices result = kernel(exec(), a.in_space<Types>());
  CHECK((result == kernel(kernels::host_exec(3), symmetric.on_host<Types>())));
  return result;
}

/// The number of edges to the nearest source, along edges that `may_follow`; −1 where there is
/// none.
template <class Edge>
list<int> distances(const list<std::set<std::size_t>>& near, vertices queue,
                    const Edge& may_follow) {
  list<int> distance(near.size(), -1);
  for (const std::size_t v : queue) distance[v] = 0;
  for (std::size_t head = 0; head < queue.size(); ++head) {
    for (const std::size_t v : near[queue[head]]) {
      if (distance[v] >= 0 || !may_follow(queue[head], v)) continue;
      distance[v] = distance[queue[head]] + 1;
      queue.push_back(v);
    }
  }
  return distance;
}

bool all_within(const list<int>& distance, int most) {
  return std::ranges::all_of(distance, [=](int d) { return d >= 0 && d <= most; });
}

/// The vertices that share a label, other than `free`, with one at most `distance` edges away.
int clashes(const list<std::set<std::size_t>>& near, const vertices& labels, int distance,
            std::size_t free = SIZE_MAX) {
  int count = 0;
  for (std::size_t v = 0; v < near.size(); ++v) {
    std::map<std::size_t, int> seen;
    for (const std::size_t u : near[v]) ++seen[labels[u]];
    for (const std::size_t u : near[v]) {
      if (labels[u] != free && (u == v || distance == 2) && seen[labels[u]] > 1) ++count;
    }
  }
  return count;
}

std::int64_t bandwidth(const plain_matrix<T>& a) {
  std::int64_t widest = 0;
  for_each_entry(
      a, [&](std::int64_t i, std::int64_t j, T) { widest = std::max(widest, std::abs(i - j)); });
  return widest;
}

std::int64_t reordered_bandwidth(const plain_matrix<T>& plain) {
  const auto a = plain.in_space();
  return bandwidth(
      download_matrix(kernels::permute(exec(), a, kernels::reverse_cuthill_mckee(exec(), a))));
}

/// Of the Cholesky factor, by walks up the elimination tree.
std::int64_t fill_of(const list<std::set<std::size_t>>& near, const vertices& order) {
  vertices places(order.size()), parents(order.size(), SIZE_MAX), last_rows(order.size(), SIZE_MAX);
  for (std::size_t i = 0; i < order.size(); ++i) places[order[i]] = i;
  auto entries = static_cast<std::int64_t>(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (const std::size_t v : near[order[i]]) {
      for (std::size_t j = places[v]; j < i && last_rows[j] != i; j = parents[j], ++entries) {
        last_rows[j] = i;
        parents[j] = std::min(parents[j], i);
      }
    }
  }
  return entries;
}

constexpr auto dissected = [](const auto& on, const auto& graph) {
  return as_vertices(kernels::nested_dissection(on, graph));
};
constexpr auto by_degree = [](const auto& on, const auto& graph) {
  return as_vertices(kernels::minimum_degree(on, graph));
};

}  // namespace

TEMPLATE_LIST_TEST_CASE("fill-reducing orders list each vertex once", "[graph]", index_types) {
  for (const auto& a : graphs()) {
    CAPTURE(a.cols);
    vertices all(a.rows.size());
    std::iota(all.begin(), all.end(), 0);
    for (vertices order : {result_of<TestType>(a, dissected), result_of<TestType>(a, by_degree)}) {
      std::ranges::sort(order);
      CHECK((order == all));
    }
  }
}

TEST_CASE("fill-reducing orders come near those of METIS and AMD", "[graph]") {
  struct known_fill {
    const char* name;
    std::int64_t of_metis, of_amd;
  };
  for (const auto& [name, of_metis, of_amd] : {known_fill{"grid5-100", 199554, 206332},
                                               {"grid7-40", 14387160, 20614676},
                                               {"elastic-10", 593061, 668832},
                                               {"circuit-11", 574190, 468015}}) {
    CAPTURE(name);
    const auto a = generated<T>(name);
    const auto near = neighborhoods(a);
    CHECK(fill_of(near, result_of<any_types>(a, dissected)) <= of_metis * 115 / 100);
    CHECK(fill_of(near, result_of<any_types>(a, by_degree)) <= of_amd * 115 / 100);
  }
  CHECK(fill_of(neighborhoods(arrow<T>(5000)), result_of<any_types>(arrow<T>(5000), dissected)) ==
        9999);
}

TEMPLATE_LIST_TEST_CASE("colourings and independent sets pass a checker", "[graph]", index_types) {
  for (const auto& a : graphs()) {
    const auto near = neighborhoods(a);
    for (const int distance : {1, 2}) {
      CAPTURE(a.cols, distance);
      const vertices colors = result_of<TestType>(a, [=](const auto& on, const auto& graph) {
        return as_labels(kernels::color_graph(on, graph, distance));
      });
      REQUIRE(colors.size() == near.size());
      CHECK(clashes(near, colors, distance) == 0);

      const vertices set = result_of<TestType>(a, [=](const auto& on, const auto& graph) {
        return as_vertices(kernels::maximal_independent_set(on, graph, distance));
      });
      vertices is_member(near.size());
      for (const std::size_t v : set) is_member.at(v) = 1;
      CHECK(std::ranges::adjacent_find(set, std::greater_equal()) == set.end());
      CHECK(clashes(near, is_member, distance, 0) == 0);
      CHECK(all_within(distances(near, set, [](auto, auto) { return true; }), distance));
    }
  }
}

TEMPLATE_LIST_TEST_CASE("columns of one colour share no row", "[graph]", index_types) {
  list<plain_matrix<T>> patterns = graphs();
  for (const auto& [rows, cols] : {std::pair(0, 4), {4, 0}, {900, 60}, {60, 900}})
    patterns.push_back(untidy<T>(rows, cols, 9, 3));
  patterns.push_back(untidy<T>(30, 2000, 700, 4));  // rows that are hubs, and overlap
  for (const auto& a : patterns) {
    CAPTURE(a.rows.size(), a.cols);
    const auto found = kernels::color_columns(exec(), a.in_space<TestType>());
    const vertices colors = as_labels(found);
    REQUIRE(std::ssize(colors) == a.cols);
    CHECK(colors ==
          as_labels(kernels::color_columns(kernels::host_exec(3), tidied(a).on_host<TestType>())));
    std::int64_t repeats = 0, longest = 1;
    for (const auto& row : tidied(a).rows) {
      std::set<std::size_t> seen;
      for (const auto& entry : row) seen.insert(colors[static_cast<std::size_t>(entry.first)]);
      repeats += std::ssize(row) - std::ssize(seen);
      longest = std::max(longest, std::ssize(row));
    }
    CHECK(repeats == 0);
    if (a.cols != 60) CHECK(found.count <= 4 * longest);  // in that one, most columns meet
  }
}

TEST_CASE("vertices with very many neighbours are coloured as on the host", "[graph]") {
  list<std::pair<std::size_t, std::int64_t>> edges;
  for (std::int64_t k = 0; k < 70 * 70L; ++k) edges.emplace_back(k / 70, k % 70);
  for (std::int64_t k = 0; k < 3 * 17'000L; ++k) edges.emplace_back(100 + k % 3, k / 3);
  const auto a = from_edges(17'000, edges);
  const vertices colors = result_of<any_types>(a, [](const auto& on, const auto& graph) {
    return as_labels(kernels::color_graph(on, graph));
  });
  CHECK(clashes(neighborhoods(a), colors, 1) == 0);
}

TEST_CASE("colourings use few colours", "[graph]") {
  const auto count = [](const plain_matrix<T>& a, int distance) {
    return kernels::color_graph(exec(), a.in_space(), distance).count;
  };
  CHECK(count(from_edges(2, {{0, 1}}), 1) == 2);
  CHECK(count(from_edges(3, {{1, 1}}), 2) == 1);
  CHECK(count(arrow<T>(5000), 1) == 2);
  CHECK(count(arrow<T>(5000), 2) == 5000);
  CHECK(count(generated<T>("grid5-40"), 1) <= 5);
  CHECK(count(generated<T>("grid5-40"), 2) <= 13);
  for (const char* name : {"rmat-11", "circuit-12"}) {
    const auto a = generated<T>(name);
    const auto least = std::ranges::max(neighborhoods(a), {}, &std::set<std::size_t>::size).size();
    CAPTURE(name, least);
    CHECK(count(a, 2) <= 3 * static_cast<std::int64_t>(least));
  }
  // Each cell of a square table is joined to a hub for its row, and one for its column.
  constexpr std::int64_t side = 260, cells = side * side;
  list<std::pair<std::size_t, std::int64_t>> table;
  for (std::int64_t cell = 0; cell < cells; ++cell) {
    table.emplace_back(cell, cells + cell / side);
    table.emplace_back(cell, cells + side + cell % side);
  }
  CHECK(count(from_edges(cells + 2 * side, table), 2) <= 3 * side);
}

TEMPLATE_LIST_TEST_CASE("aggregates, the coarse graph and components pass a checker", "[graph]",
                        index_types) {
  for (const auto& a : graphs()) {
    CAPTURE(a.cols);
    const auto near = neighborhoods(a);
    const auto graph = a.in_space<TestType>();
    const vertices group = result_of<TestType>(a, [](const auto& on, const auto& given) {
      return as_labels(kernels::aggregate(on, given));
    });
    const vertices roots = as_vertices(kernels::maximal_independent_set(exec(), graph, 2));
    for (std::size_t k = 0; k < roots.size(); ++k) REQUIRE(group[roots[k]] == k);
    CHECK(all_within(
        distances(near, roots, [&](std::size_t u, std::size_t v) { return group[u] == group[v]; }),
        2));

    list<std::map<std::int64_t, T>> between(roots.size());
    for (std::size_t u = 0; u < near.size(); ++u) {
      for (const std::size_t v : near[u]) {
        if (group[u] != group[v]) between[group[u]][static_cast<std::int64_t>(group[v])] += 1;
      }
    }
    const auto coarse =
        download_matrix(kernels::coarse_graph(exec(), graph, kernels::aggregate(exec(), graph)));
    REQUIRE(coarse.rows.size() == roots.size());
    CHECK(std::ranges::equal(coarse.rows, between, [](const auto& row, const auto& counts) {
      return row == std::decay_t<decltype(row)>(counts.begin(), counts.end());
    }));

    const vertices component = result_of<TestType>(a, [](const auto& on, const auto& given) {
      return as_labels(kernels::connected_components(on, given));
    });
    vertices firsts;
    int crossing = 0;
    for (std::size_t v = 0; v < near.size(); ++v) {
      REQUIRE(component[v] <= firsts.size());
      if (component[v] == firsts.size()) firsts.push_back(v);
      for (const std::size_t u : near[v]) crossing += component[u] != component[v] ? 1 : 0;
    }
    CHECK(crossing == 0);
    CHECK(all_within(distances(near, firsts, [](auto, auto) { return true; }), INT32_MAX));
  }
}

TEMPLATE_LIST_TEST_CASE("reverse Cuthill-McKee is a search by rising degree, backwards", "[graph]",
                        index_types) {
  for (const auto& a : graphs()) {
    CAPTURE(a.cols);
    const auto near = neighborhoods(a);
    vertices order = result_of<TestType>(a, [](const auto& on, const auto& graph) {
      return as_vertices(kernels::reverse_cuthill_mckee(on, graph));
    });
    REQUIRE(order.size() == near.size());
    std::ranges::reverse(order);
    vertices queue;
    list<bool> is_queued(near.size());
    for (std::size_t head = 0; head < near.size(); ++head) {
      if (head == queue.size()) {
        REQUIRE_FALSE(is_queued.at(order[head]));
        queue.push_back(order[head]);
        is_queued[order[head]] = true;
      }
      vertices next(near[queue[head]].begin(), near[queue[head]].end());
      std::ranges::stable_sort(next, {}, [&](std::size_t v) { return near[v].size(); });
      for (const std::size_t v : next) {
        if (!is_queued[v]) queue.push_back(v);
        is_queued[v] = true;
      }
    }
    CHECK((queue == order));
  }
}

TEST_CASE("reverse Cuthill-McKee finds a narrow band", "[graph]") {
  CHECK(reordered_bandwidth(from_edges(5, {{0, 3}, {1, 4}})) == 1);
  CHECK(reordered_bandwidth(graphs()[4]) == 1);
}

// On a GPU, blocks keep a narrow level's children, share out a wide level in several batches, and
// take one that outnumbers their threads in several steps. A second launch takes over at the first
// wide level.
TEST_CASE("reverse Cuthill-McKee is the same in a partition, for levels of any width", "[graph]") {
  const space::exec part = partition_space(exec(), 1, 1000).front();
  for (const auto& a : {generated<T>("grid5-90"), generated<T>("elastic-9"),
                        generated<T>("uniform-13"), arrow<T>(on_host ? 300 : 70'000)}) {
    CAPTURE(a.cols);
    const auto graph = a.in_space();
    const vertices expected =
        as_vertices(kernels::reverse_cuthill_mckee(kernels::host_exec(1), a.on_host<any_types>()));
    CHECK((as_vertices(kernels::reverse_cuthill_mckee(exec(), graph)) == expected));
    CHECK((as_vertices(kernels::reverse_cuthill_mckee(part, graph)) == expected));
  }
}

// Small enough for racecheck.
TEST_CASE("reverse Cuthill-McKee orders a shuffled grid and a hub", "[graph]") {
  CHECK(reordered_bandwidth(arrow<T>(9000)) == 8998);
  list<any_index> order(256);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937_64(1));
  CHECK(reordered_bandwidth(download_matrix(
            kernels::permute(exec(), generated<T>("grid5-16").in_space(), upload(order)))) <= 17);
}

TEST_CASE("graph kernels refuse wrong arguments", "[graph]") {
  const auto a = from_edges(3, {{0, 1}, {1, 2}}).in_space();
  check_refused("the distance is 3, not 1 or 2",
                [&] { return kernels::color_graph(exec(), a, 3); });
  check_refused("the distance is 0",
                [&] { return kernels::maximal_independent_set(exec(), a, 0); });
  check_refused("aggregate: the matrix is 2 x 3, not square",
                [&] { return kernels::aggregate(exec(), untidy<T>(2, 3, 1, 1).in_space()); });
  check_refused("connected_components: entry 0, in row 1, has column 2", [&] {
    return kernels::connected_components(exec(), from_edges(2, {{1, 2}}).in_space());
  });
  check_refused("there are 3 vertices, but 1 labels",
                [&] { return kernels::coarse_graph(exec(), a, upload<any_index>({0}), 1); });
  check_refused("labels[2] is 2, outside 0 to 1",
                [&] { return kernels::coarse_graph(exec(), a, upload<any_index>({0, 1, 2}), 2); });
  const kernels::csr_pattern<space, any_index, any_types::offset> pattern = a.view();
  const auto counts = kernels::coarse_graph(exec(), pattern, upload<any_index>({0, 1, -1}), 2);
  CHECK(download(counts.values()) == list<any_types::offset>{1, 1});
  CHECK(kernels::coarse_graph(exec(), counts, kernels::aggregate(exec(), counts)).rows() == 1);
}

}  // namespace test
