// Seeded patterns that reach each of the plans' layouts, and their edges.
#pragma once

#include <functional>
#include <numeric>

#include "support/reference.hpp"

namespace test {

using columns = list<std::int64_t>;

struct pattern {
  const char* name;
  std::int64_t rows, cols;
  /// Parts of what a plan says of itself. On the host, its layouts need real scalars and SIMD.
  const char *on_gpu, *on_host;
  std::function<columns(std::int64_t row, std::mt19937_64& random)> draw;
};

inline columns draw_between(std::mt19937_64& random, std::uint64_t count, std::int64_t low,
                            std::int64_t high) {
  columns drawn(count);
  for (auto& column : drawn) column = std::uniform_int_distribution(low, high)(random);
  std::ranges::sort(drawn);
  return drawn;
}

/// Columns outside the matrix are dropped later.
inline columns band(std::int64_t row, std::int64_t reach) {
  columns drawn;
  for (std::int64_t j = row - reach; j <= row + reach; ++j) drawn.push_back(j);
  return drawn;
}

inline columns blocks(std::mt19937_64& random, std::int64_t size, std::int64_t cols) {
  columns drawn;
  for (const std::int64_t first : draw_between(random, 2 + random() % 5, 0, cols - size)) {
    for (std::int64_t j = 0; j < size; ++j) drawn.push_back(first + j);
  }
  return drawn;
}

/// Four columns for each row. The first eight rows are long.
inline auto wide_band(std::uint64_t long_length) {
  return [long_length](std::int64_t row, std::mt19937_64& random) {
    return row < 8 ? draw_between(random, long_length, 0, 999)
                   : draw_between(random, 10 + random() % 5, 4 * row - 40, 4 * row + 40);
  };
}

/// The points of a square grid, numbered at random.
class shuffled_grid {
 public:
  shuffled_grid(std::int64_t side, std::uint64_t seed)
      : side_(side), number_at_(static_cast<std::size_t>(side * side)), place_of_(number_at_) {
    std::iota(number_at_.begin(), number_at_.end(), 0);
    std::ranges::shuffle(number_at_, std::mt19937_64(seed));
    for (std::size_t place = 0; place < number_at_.size(); ++place)
      place_of_[static_cast<std::size_t>(number_at_[place])] = static_cast<std::int64_t>(place);
  }

  std::pair<std::int64_t, std::int64_t> point(std::int64_t number) const {
    const std::int64_t place = place_of_[static_cast<std::size_t>(number)];
    return {place / side_, place % side_};
  }
  /// The numbers, sorted, of the points within `reach` on both axes.
  columns around(std::pair<std::int64_t, std::int64_t> center, std::int64_t reach) const {
    columns near;
    for (std::int64_t y = center.first - reach; y <= center.first + reach; ++y) {
      for (std::int64_t x = center.second - reach; x <= center.second + reach; ++x) {
        if (std::min(x, y) >= 0 && std::max(x, y) < side_)
          near.push_back(number_at_[static_cast<std::size_t>(y * side_ + x)]);
      }
    }
    std::ranges::sort(near);
    return near;
  }
  columns neighbors(std::int64_t number, std::int64_t reach) const {
    return around(point(number), reach);
  }

 private:
  std::int64_t side_;
  columns number_at_, place_of_;
};

inline list<pattern> patterns() {
  return {
      {"a shuffled grid with empty rows and duplicates", 3600, 3600, "", "patches 100%",
       [grid = shuffled_grid(60, 3)](auto row, auto& random) {
         columns drawn = grid.neighbors(row, 1);
         if (row % 7 == 0) drawn.push_back(row);
         drawn.resize(row % 31 == 30 ? 0 : drawn.size() - random() % 2);
         return drawn;
       }},
      // Each ten rows are two nodes, so that nodes have 1 to 9 rows.
      {"nodes of every height", 1000, 1000, "", "patches 100%, dense blocks",
       [grid = shuffled_grid(10, 3)](auto row, auto& /*unused*/) {
         const bool is_second = row % 10 > row / 10 % 9;
         columns drawn;
         for (const std::int64_t point : grid.neighbors(row / 10, 1)) {
           for (std::int64_t j = 0; j < 3; ++j)
             drawn.push_back(10 * point + j + (is_second ? 5 : 0));
         }
         return drawn;
       }},
      {"a wide band with rows of 1,024", 1200, 4800, "", "patches 100%", wide_band(1024)},
      {"diagonals with holes", 1003, 1003, "diagonals", "diagonals",
       [](auto row, auto& random) {
         columns drawn = band(row, 4);
         std::erase_if(drawn, [&](auto /*unused*/) { return random() % 8 == 0; });
         return drawn;
       }},
      {"more than 32 diagonals", 242, 242, "diagonals", "diagonals",
       [](auto row, auto& /*unused*/) { return band(row, 35); }},
      {"unsorted and repeated", 700, 700, "diagonals", "CSR rows",
       [](auto row, auto& random) {
         columns drawn = band(row, 5);
         drawn.push_back(row);
         if (row % 50 == 0) std::ranges::shuffle(drawn, random);
         return drawn;
       }},
      {"16-bit offsets", 500, 60000, "16-bit offsets 100%", "jagged slices 99%",
       [](auto /*unused*/, auto& random) {
         return draw_between(random, 17 + random() % 4, 0, 59999);
       }},
      {"offsets of 65,535 and 65,536", 640, 66000, "16-bit offsets", "CSR rows",
       [](auto row, auto& /*unused*/) {
         const std::int64_t jump = row % 2 == 0 ? 0 : 65535 + row / 32 % 2;
         return columns{row % 32 + jump, row % 32 + jump + row % 7 + 1, 65900 - row % 32};
       }},
      // One slice of 8 rows in four is just too wide, and the last columns are near x's end.
      {"8 uneven rows within 65,535", 320, 70000, "", "jagged slices 75%",
       [](auto row, auto& /*unused*/) {
         const std::int64_t jump = row % 8 == 3 ? 65535 + (row / 8 % 4 == 1 ? 1 : 0) : 0;
         columns drawn{100 + jump};
         for (std::int64_t k = row * 3 % 8; k > 0; --k) drawn.push_back(70000 - k * k);
         return row % 8 == 6 ? columns{} : drawn;
       }},
      {"32-bit columns among diagonals", 2000, 600000, "32-bit columns", "diagonals",
       [](auto row, auto& random) {
         return row / 32 % 8 == 3 ? draw_between(random, 2, 0, 599999) : band(row, 4);
       }},
      {"blocks of 2 to 9, near and far", 512, 300000, "dense blocks", "CSR rows",
       [](auto row, auto& random) {
         return blocks(random, 2 + row / 64, row / 32 % 2 == 0 ? 5000 : 300000);
       }},
      {"long rows among diagonals", 1500, 1500, "long rows", "diagonals",
       [](auto row, auto& random) {
         constexpr std::uint64_t lengths[] = {128, 129, 511, 512, 513, 1024, 1025, 40000};
         if (row >= 60 && row < 68) return draw_between(random, lengths[row - 60], 0, 1499);
         return row == 1499 ? draw_between(random, 35000, 0, 1499) : band(row, 3);
       }},
      {"long rows only", 37, 3000, "long rows 100%", "CSR rows",
       [](auto /*unused*/, auto& random) {
         return draw_between(random, 129 + random() % 800, 0, 2999);
       }},
      {"ragged", 900, 300000, "long rows", "CSR rows",
       [](auto /*unused*/, auto& random) {
         return draw_between(random, random() % (2U << random() % 9), 0, 299999);
       }},
      {"mostly empty", 9000, 9000, "rows with entries (90)", "rows with entries (90)",
       [](auto row, auto& random) {
         return draw_between(random, row % 100 == 99 ? 1 + random() % 700 : 0, 0, 8999);
       }},
      {"rows that end with a tile", 8, 2000, "long rows", "jagged slices 100%",
       [](auto row, auto& random) {
         return draw_between(random, static_cast<std::uint64_t>(1023 + row / 3 % 2), 0, 1999);
       }},
      {"one entry", 1, 1, "diagonals", "CSR rows",
       [](auto /*row*/, auto& /*random*/) { return columns{0}; }},
  };
}

/// Only a GPU has layouts for these, and only above some size.
inline list<pattern> scattered_patterns(std::size_t scalar_bytes) {
  const auto wide = static_cast<std::int64_t>((std::size_t{32} << 20) /
                                              scalar_bytes);  // an H200 panel holds 27 MiB
  return {
      {"a power law", 50000, 50000, "hot columns", "",
       [](auto row, auto& random) {
         columns drawn = draw_between(random, row % 1000 == 0 ? 1500 : random() % 16, 0, 49999);
         for (auto& j : drawn) j = random() % 2 == 0 ? j : j / 100 * 100;
         return drawn;
       }},
      {"a power law among empty rows", 50000, 50000, "hot columns", "",
       [](auto row, auto& random) {
         columns drawn = draw_between(random, row % 10 == 0 ? 80 : 0, 0, 49999);
         std::ranges::shuffle(drawn, random);
         for (auto& j : drawn) j = random() % 2 == 0 ? j : j / 100 * 100;
         return drawn;
       }},
      {"x beyond the cache", wide / 10, wide, "column panels", "",
       [wide](auto row, auto& random) {
         columns drawn = draw_between(random, row % 9999 == 0 ? 700 : 21, 0, wide - 1);
         if (row % 50 == 0) std::ranges::shuffle(drawn, random);
         return drawn;
       }},
  };
}

template <class T>
plain_matrix<T> draw(const pattern& shape, std::uint64_t value_seed) {
  std::mt19937_64 random(7);
  const list<T> values = random_values<T>(10007, value_seed);
  plain_matrix<T> a{shape.cols, {}};
  std::size_t next = 0;
  for (std::int64_t i = 0; i < shape.rows; ++i) {
    auto& row = a.rows.emplace_back();
    for (const std::int64_t j : shape.draw(i, random)) {
      if (j >= 0 && j < shape.cols) row.emplace_back(j, values[next++ % values.size()]);
    }
  }
  return a;
}

}  // namespace test
