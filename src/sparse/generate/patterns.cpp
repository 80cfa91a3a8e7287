#include "sparse/generate/patterns.hpp"

#include <bit>
#include <charconv>
#include <cmath>

#include <kernels/sparse/generate.hpp>

#include "core/message.hpp"
#include "sparse/generate/model_problems.hpp"

namespace kernels {
namespace impl::generate {

using column_list = std::vector<std::int64_t>;

struct generator_kind {
  std::string_view name;
  double (*rows)(double size);
  double (*fewest_entries)(double size);
  void (*add_columns)(std::int64_t size, std::int64_t row, column_list& columns);
  bool is_sorted;
  /// Null for values from a hash.
  double (*value)(std::int64_t size, std::int64_t row, std::int64_t column) = nullptr;
};

namespace {

class random_stream {
 public:
  explicit random_stream(std::int64_t row)
      : state_(scramble(static_cast<std::uint64_t>(row) + 1)) {}
  std::uint64_t bits() { return scramble(state_ += golden_ratio_bits); }
  double unit() { return unit_interval(bits()); }
  std::int64_t below(std::int64_t end) {
    return static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(end));
  }

 private:
  std::uint64_t state_;
};

/// Visits, in order, the points of an m³ grid within `reach` of `point` on every axis.
template <class Visit>
void visit_box(std::int64_t m, std::int64_t point, std::int64_t reach, Visit visit) {
  const auto low = [&](std::int64_t at) { return std::max<std::int64_t>(at - reach, 0); };
  const auto high = [&](std::int64_t at) { return std::min(at + reach, m - 1); };
  const std::int64_t x = point % m;
  const std::int64_t y = point / m % m;
  const std::int64_t z = point / m / m;
  for (std::int64_t k = low(z); k <= high(z); ++k) {
    for (std::int64_t j = low(y); j <= high(y); ++j) {
      for (std::int64_t i = low(x); i <= high(x); ++i) visit((k * m + j) * m + i);
    }
  }
}

template <int Axes>
void star_stencil(std::int64_t m, std::int64_t row, column_list& columns) {
  const std::int64_t strides[] = {1, m, Axes > 2 ? m * m : 0};
  for (int axis = Axes - 1; axis >= 0; --axis) {
    if (row / strides[axis] % m > 0) columns.push_back(row - strides[axis]);
  }
  columns.push_back(row);
  for (int axis = 0; axis < Axes; ++axis) {
    if (row / strides[axis] % m < m - 1) columns.push_back(row + strides[axis]);
  }
}

template <int Unknowns>
void box_stencil(std::int64_t m, std::int64_t row, column_list& columns) {
  visit_box(m, row / Unknowns, 1, [&](std::int64_t point) {
    for (int u = 0; u < Unknowns; ++u) columns.push_back(Unknowns * point + u);
  });
}

void mesh(std::int64_t m, std::int64_t row, column_list& columns) {
  visit_box(m, row, 2, [&](std::int64_t point) {
    if (point == row || pair_hash(row, point, 2) < 0.2) columns.push_back(point);
  });
}

void uniform(std::int64_t scale, std::int64_t row, column_list& columns) {
  random_stream random(row);
  for (int draw = 0; draw < 16; ++draw) columns.push_back(random.below(std::int64_t{1} << scale));
}

/// R-MAT seen from one row: the draws that fall in it are a Poisson count, and each bit of their
/// column depends on the same bit of the row.
void rmat(std::int64_t scale, std::int64_t row, column_list& columns) {
  constexpr double a = 0.57;
  constexpr double b = 0.19;
  constexpr double c = 0.19;
  constexpr double d = 0.05;
  constexpr std::uint64_t right_below[] = {static_cast<std::uint64_t>(b / (a + b) * 65536),
                                           static_cast<std::uint64_t>(d / (c + d) * 65536)};
  const int lower_halves = std::popcount(static_cast<std::uint64_t>(row));
  double expected = 16 * std::pow(2 * (c + d), lower_halves) *
                    std::pow(2 * (a + b), static_cast<double>(scale - lower_halves));
  random_stream random(row);
  while ((expected += std::log1p(-random.unit())) > 0) {
    std::int64_t column = 0;
    std::uint64_t bits = 0;
    for (int level = 0; level < scale; ++level, bits >>= 16) {
      if (level % 4 == 0) bits = random.bits();
      column |= std::int64_t{(bits & 0xffff) < right_below[(row >> level) & 1]} << level;
    }
    columns.push_back(column);
  }
}

void circuit(std::int64_t scale, std::int64_t row, column_list& columns) {
  const std::int64_t rows = std::int64_t{1} << scale;
  const std::int64_t low = std::max<std::int64_t>(row - 1000, 0);
  const std::int64_t end = std::min(row + 1001, rows);
  random_stream random(row);
  for (int draw = 0; draw < 4; ++draw) columns.push_back(low + random.below(end - low));
  columns.push_back(row % 8);
  if (row < 8) {
    for (std::int64_t column = row; column < rows; column += 8) columns.push_back(column);
  }
}

double cube(double m) { return m * m * m; }
double star_entries(double m) { return 7 * cube(m) - 6 * m * m; }
double box_entries(double m) { return cube(3 * m - 2); }
double power_of_two(double scale) { return std::exp2(scale); }

// For the random kinds the entry counts are bounds that hold at every size too large to just try.
constexpr generator_kind kinds[] = {
    {"grid5", [](double m) { return m * m; }, [](double m) { return 5 * m * m - 4 * m; },
     star_stencil<2>, true},
    {"grid7", cube, star_entries, star_stencil<3>, true},
    {"grid27", cube, box_entries, box_stencil<1>, true},
    {"elastic", [](double m) { return 3 * cube(m); }, [](double m) { return 9 * box_entries(m); },
     box_stencil<3>, true},
    {"mesh", cube, [](double m) { return 25.5 * cube(std::max(m - 2, 0.0)); }, mesh, true},
    {"uniform", power_of_two, [](double s) { return 16.9 * std::exp2(s); }, uniform, false},
    {"rmat", power_of_two, [](double s) { return 16 * std::exp2(s); }, rmat, false},
    {"circuit", power_of_two, [](double s) { return 6.9 * std::exp2(s); }, circuit, false},
    {"poisson", cube, star_entries, star_stencil<3>, true, poisson_value},
    {"poisson27", cube, box_entries, box_stencil<1>, true, poisson27_value},
    {"aniso", cube, star_entries, star_stencil<3>, true, aniso_value},
    {"jumps", cube, star_entries, star_stencil<3>, true, jumps_value},
    {"beam", [](double m) { return 12 * m * (m + 1) * (m + 1); },
     [](double m) { return 9 * (12 * m - 2) * (3 * m + 1) * (3 * m + 1); }, beam_columns, true,
     beam_value},
};

const generator_kind* find_kind(std::string_view name) {
  const std::size_t dash = name.find('-');
  if (dash == std::string_view::npos || dash + 1 == name.size() ||
      name.find_first_not_of("0123456789", dash + 1) != std::string_view::npos) {
    return nullptr;
  }
  const auto* kind = std::ranges::find(kinds, name.substr(0, dash), &generator_kind::name);
  return kind == std::end(kinds) ? nullptr : kind;
}

}  // namespace

generator_pattern::generator_pattern(const char* operation, std::string_view name)
    : kind_(find_kind(name)) {
  if (kind_ == nullptr) {
    fail(operation, quote(name), " is none of grid5-M, grid7-M, grid27-M, elastic-M, ",
         "mesh-M, uniform-S, rmat-S, circuit-S, poisson-M, poisson27-M, aniso-M, jumps-M and "
         "beam-M");
  }
  const std::string_view digits = name.substr(kind_->name.size() + 1);
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), size_);
  const double rows = kind_->rows(static_cast<double>(size_));
  if (parsed.ec != std::errc{} || rows > 0x1p40) {
    fail<size_error>(operation, quote(name), " is past the limit of 2^40 rows");
  }
  if (size_ == 0) fail(operation, "the size in ", quote(name), " must be at least 1");
  rows_ = static_cast<std::int64_t>(rows);
}

std::int64_t generator_pattern::fewest_entries() const {
  return static_cast<std::int64_t>(kind_->fewest_entries(static_cast<double>(size_)));
}

void generator_pattern::row(std::int64_t i, column_list& columns) const {
  columns.clear();
  kind_->add_columns(size_, i, columns);
  if (kind_->is_sorted) return;
  columns.push_back(i);
  std::ranges::sort(columns);
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
}

void generator_pattern::values(std::int64_t i, const column_list& columns,
                               std::vector<double>& values) const {
  values.clear();
  if (kind_->value != nullptr) {
    for (const std::int64_t j : columns) values.push_back(kind_->value(size_, i, j));
    return;
  }
  double absolute_sum = 0;
  for (const std::int64_t j : columns) {
    values.push_back(j == i ? 0 : -0.5 - pair_hash(i, j, 1));
    absolute_sum -= values.back();
  }
  values[static_cast<std::size_t>(std::ranges::lower_bound(columns, i) - columns.begin())] =
      1.0001 * absolute_sum + 1e-4;
}

void generator_pattern::check_has_coordinates() const {
  if (kind_->name != "beam")
    fail("generate_coordinates", "only beam-M has coordinates, and ", kind_->name, " has none");
}

}  // namespace impl::generate

bool is_generator_name(std::string_view name) noexcept {
  return impl::generate::find_kind(name) != nullptr;
}

}  // namespace kernels
