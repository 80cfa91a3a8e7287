#include <map>

#include "support/reference.hpp"

namespace test {
namespace {

using T = any_scalar;

list<std::int64_t> columns_of(const plain_matrix<T>& a, std::int64_t row) {
  list<std::int64_t> columns;
  for (const auto& entry : a.rows[static_cast<std::size_t>(row)]) columns.push_back(entry.first);
  return columns;
}

}  // namespace

TEST_CASE("generated rows are sorted, distinct and diagonally dominant", "[sparse]") {
  for (const std::string name : {"grid5-1", "grid5-9", "grid7-5", "grid27-4", "elastic-3", "mesh-7",
                                 "uniform-1", "uniform-8", "rmat-8", "circuit-2", "circuit-11"}) {
    CAPTURE(name);
    const plain_matrix<T> a = generated<T>(name);
    CHECK(a.cols == std::ssize(a.rows));
    std::map<std::pair<std::int64_t, std::int64_t>, double> entries;
    for (std::int64_t i = 0; i < a.cols; ++i) {
      const list<std::int64_t> columns = columns_of(a, i);
      REQUIRE(std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end());
      double others = 0;
      for (const auto& [j, value] : a.rows[static_cast<std::size_t>(i)]) {
        const double real = entries[{i, j}] = std::real(value);
        if (j == i) continue;
        REQUIRE((real <= -0.5 && real >= -1.5));
        others -= real;
      }
      REQUIRE(std::abs(entries.at({i, i}) / (1.0001 * others + 1e-4) - 1) < 1e-6);
    }
    const bool symmetric = name.starts_with("grid") || name[0] == 'e' || name[0] == 'm';
    for (const auto& [place, value] : entries) {
      const auto mirror = entries.find({place.second, place.first});
      REQUIRE((mirror == entries.end() ? !symmetric : mirror->second == value));
    }
  }
}

TEST_CASE("each generator has its pattern", "[sparse]") {
  CHECK(columns_of(generated<T>("grid5-4"), 7) == list<std::int64_t>{3, 6, 7, 11});
  CHECK(columns_of(generated<T>("grid7-3"), 13) == list<std::int64_t>{4, 10, 12, 13, 14, 16, 22});
  CHECK(columns_of(generated<T>("grid27-3"), 0) == list<std::int64_t>{0, 1, 3, 4, 9, 10, 12, 13});
  const auto entries = [](const char* name) {
    return static_cast<double>(generated<T>(name).on_host().nnz());
  };
  CHECK(entries("elastic-4") == 9 * 1000);
  CHECK(std::abs(entries("mesh-20") / (8000 + 0.2 * (94 * 94 * 94 - 8000)) - 1) < 0.01);
  CHECK(std::abs(entries("uniform-14") / (17 << 14) - 1) < 0.001);

  const auto circuit = generated<T>("circuit-13");
  CHECK(circuit.rows[3].size() >= 1024);
  CHECK(columns_of(circuit, 5003).front() == 3);
  CHECK(columns_of(circuit, 5003)[1] >= 4003);

  // The last quadrant gets 5% of R-MAT's draws, and few of those repeat.
  const auto rmat = generated<T>("rmat-14");
  double last_quadrant = 0;
  for (std::int64_t i = 8192; i < 16384; ++i) {
    for (const std::int64_t j : columns_of(rmat, i)) last_quadrant += j >= 8192 && j != i ? 1 : 0;
  }
  CHECK(std::abs(last_quadrant / (0.05 * 16 * 16384) - 0.98) < 0.04);
}

TEST_CASE("the model problems have their physical values", "[sparse]") {
  const auto check_row = [](const char* name, std::size_t row, const list<double>& expected) {
    CAPTURE(name, row);
    const auto entries = generated<T>(name).rows.at(row);
    REQUIRE(entries.size() == expected.size());
    for (std::size_t k = 0; k < entries.size(); ++k)
      CHECK(std::abs(std::real(entries[k].second) / expected[k] - 1) < 1e-6);
  };
  check_row("poisson-3", 0, {6, -1, -1, -1});
  check_row("poisson27-2", 1, {-1, 26, -1, -1, -1, -1, -1, -1});
  check_row("aniso-3", 13, {-0.001, -1, -1, 4.002, -1, -1, -0.001});
  const double face = 2e4 / 10001;
  check_row("jumps-9", 7, {-1, 5 + face, -face, -1, -1});
  check_row("jumps-9", 8, {-face, 5e4 + face, -1e4, -1e4});

  // A stretch along x has the energy (lambda + 2·mu) times the volume, and a shear mu times it.
  const auto beam = generated<T>("beam-2");
  const auto nodes = kernels::generate_coordinates<T>("beam-2");
  REQUIRE((beam.cols == 216 && nodes.extent(0) == 72 && nodes.extent(1) == 3));
  CHECK(list<double>{nodes(71, 0), nodes(71, 1), nodes(71, 2)} == list<double>{8, 2, 2});
  list<double> energies(3);
  for (std::int64_t i = 0; i < beam.cols; ++i) {
    for (const auto& [j, value] : beam.rows[static_cast<std::size_t>(i)]) {
      if (i % 3 == j % 3)
        energies[static_cast<std::size_t>(i % 3)] +=
            std::real(value) * nodes(i / 3, 0) * nodes(j / 3, 0);
    }
  }
  CHECK(std::abs(energies[0] / 32 - 0.7 / (1.3 * 0.4)) < 1e-4);
  CHECK(std::abs(energies[2] / 32 - 1 / 2.6) < 1e-4);
  check_refused("beam-M", [] { kernels::generate_coordinates<T>("poisson-4"); });
}

TEST_CASE("generator names are checked, and vast sizes refused at once", "[sparse]") {
  CHECK(kernels::is_generator_name("grid7-12"));
  for (const char* name : {"grid7", "grid7-", "grid7--2", "grid7-2.mtx", "grid9-2", ""}) {
    CHECK_FALSE(kernels::is_generator_name(name));
    check_refused("is none of grid5-M", [&] { generated<T>(name); });
  }
  check_refused("at least 1", [] { generated<T>("mesh-0"); });
  check_refused<kernels::size_error>("2^40 rows", [] { generated<T>("rmat-64"); });
  check_refused<kernels::size_error>("2^40 rows",
                                     [] { generated<T>("grid5-99999999999999999999"); });
#if KERNELS_HAS_INDEX_32
  check_refused<kernels::size_error>("64-bit offsets", [] { generated<T>("grid27-500"); });
#endif
#if KERNELS_HAS_INDEX_64
  check_refused<kernels::allocation_error>(
      "'uniform-40' needs", [] { kernels::generate_matrix<T, std::int64_t>("uniform-40"); });
#endif
}

}  // namespace test
