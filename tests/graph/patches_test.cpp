// Patches are compact in any numbering, and the same on both backends.
#include <set>

#include "sparse/patterns.hpp"
#include "support/sparse.hpp"

namespace test {
namespace {

using T = any_scalar;

template <class Array>
columns listed(const Array& x) {
  const auto copied = kernels::copy_to<host_space>(x);
  return {copied.data(), copied.data() + copied.size()};
}

plain_matrix<T> shuffled_mesh(std::int64_t side, bool has_hub) {
  const std::int64_t n = side * side;
  return draw<T>({"", n, n, "", "",
                  [grid = shuffled_grid(side, 1), has_hub](auto row, auto& /*random*/) {
                    columns near = grid.neighbors(row, 1);
                    if (has_hub) near.push_back(0);
                    return near;
                  }},
                 1);
}

/// The distinct columns of each patch, over the number of rows.
double columns_a_row(const plain_matrix<T>& a, const columns& labels) {
  std::set<std::pair<std::int64_t, std::int64_t>> gathered;
  for_each_entry(a, [&](std::int64_t i, std::int64_t j, T) {
    gathered.emplace(labels[static_cast<std::size_t>(i)], j);
  });
  return static_cast<double>(gathered.size()) / static_cast<double>(a.rows.size());
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("patches are runs of one order of all vertices", "[graph]", index_types) {
  for (const auto& plain : {untidy<T>(0, 0, 0, 1), untidy<T>(1, 1, 0, 1), untidy<T>(700, 700, 1, 1),
                            untidy<T>(900, 900, 9, 2), arrow<T>(3000), shuffled_mesh(40, false)}) {
    const auto a = plain.template in_space<TestType>();
    for (const std::int64_t size : {std::int64_t{1}, std::int64_t{100}, INT64_MAX}) {
      CAPTURE(plain.cols, size);
      const columns order = listed(kernels::patch_order(exec(), a, size));
      CHECK((order == listed(kernels::patch_order(kernels::host_exec(3),
                                                  plain.template on_host<TestType>(), size))));
      const auto patches = kernels::find_patches(exec(), a, size);
      columns expected(plain.rows.size(), -1);
      REQUIRE(order.size() == expected.size());
      for (std::size_t place = 0; place < order.size(); ++place)
        expected.at(static_cast<std::size_t>(order[place])) = std::int64_t(place) / size;
      CHECK(std::ranges::count(expected, -1) == 0);
      CHECK((listed(patches.labels) == expected));
      CHECK(patches.count == std::ssize(std::set(expected.begin(), expected.end())));
    }
  }
  check_refused("find_patches: the size of a patch is 0",
                [] { return kernels::find_patches(exec(), arrow<T>(3).in_space<TestType>(), 0); });
}

TEST_CASE("the patches of a shuffled mesh are compact, even beside a hub", "[graph]") {
  // Squares of 16 x 16 would gather 1.24 columns a row, and rows as they come 8.5.
  for (const bool has_hub : {false, true}) {
    const auto a = shuffled_mesh(128, has_hub);
    CHECK(columns_a_row(a, listed(kernels::find_patches(exec(), a.in_space(), 256).labels)) < 1.75);
  }
}

TEST_CASE("a hub comes first and spoils no patch, whatever its number", "[graph]") {
  // With patches of 32, one of any 8 vertices in a row may be a seed.
  for (std::int64_t hub = 800; hub < 808; ++hub) {
    CAPTURE(hub);
    plain_matrix<T> a = shuffled_mesh(64, false);
    for (std::int64_t i = 0; i < a.cols; ++i) {
      a.rows[static_cast<std::size_t>(i)].emplace_back(hub, 1);
      a.rows[static_cast<std::size_t>(hub)].emplace_back(i, 1);
    }
    const columns labels = listed(kernels::find_patches(exec(), a.in_space(), 32).labels);
    CHECK(labels[static_cast<std::size_t>(hub)] == 0);
    CHECK(columns_a_row(a, labels) < 4);  // the hub's own columns count 1
  }
}

TEST_CASE("patches keep small components together", "[graph]") {
  // Rings, whose vertices lie far apart in the numbering. Rows as they come gather 3 columns each.
  constexpr std::int64_t n = 24000;
  for (const std::int64_t ring : {3, 12, 40}) {
    CAPTURE(ring);
    const auto a = draw<T>({"", n, n, "", "",
                            [step = n / ring](auto row, auto& /*random*/) {
                              return columns{(row + n - step) % n, row, (row + step) % n};
                            }},
                           1);
    CHECK(columns_a_row(a, listed(kernels::find_patches(exec(), a.in_space(), 256).labels)) < 1.4);
  }
}

}  // namespace test
