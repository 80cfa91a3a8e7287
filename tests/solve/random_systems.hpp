// Seeded sparse systems of many kinds, in awkward units and orders.
#pragma once

#include <numeric>
#include <sstream>

#include "support/seeds.hpp"
#include "support/solving.hpp"

namespace test::random_systems {

enum class graph : int { scattered, hubs, chain, grid, star, clique, islands, kinds };
enum class entries : int {
  definite,
  laplacian,  ///< singular
  contrast,   ///< definite, with springs of very different stiffness
  indefinite,
  saddle,
  convection,
  general,
  triangular,
  repeated_row,  ///< singular, and unsymmetric
  kinds
};
enum class units : int { even, rows, columns, symmetric, both, penalty, kinds };
enum class order : int { given, symmetric, rows, kinds };

/// A = R·B·C, where B has entries near 1, and R and C are diagonal.
template <class T>
class random_system {
 public:
  random_system(dice& luck, std::int64_t most_rows)
      : shape(luck.kind<graph>()),
        kind(luck.kind<entries>()),
        scaling(luck.one_in(3) ? units::even : luck.kind<units>()),
        numbering(luck.kind<order>()),
        n(1 + luck.below(luck.one_in(4) ? std::min<std::int64_t>(most_rows, 8) : most_rows)) {
    if (shape == graph::clique) n = std::min<std::int64_t>(n, 60);
    connect(luck);
    renumber(luck);
    choose_units(luck);
    redraw(luck, kind);
  }

  /// New values on the same pattern.
  void redraw(dice& luck, entries new_kind) {
    kind = new_kind;
    list<std::map<std::int64_t, exact>> drawn(static_cast<std::size_t>(n));
    draw_entries(luck, [&](std::int64_t i, std::int64_t j) -> exact& {
      return drawn.data()[row_places_.data()[i]][column_places_.data()[j]];
    });
    plain = {n, list<exact_matrix::row>(drawn.size())};
    a = {n, list<typename plain_matrix<T>::row>(drawn.size())};
    for (std::size_t i = 0; i < drawn.size(); ++i) {
      for (const auto& [j, value] : drawn[i]) {
        plain.rows[i].emplace_back(j, value);
        a.rows[i].emplace_back(j, rounded(value * exact(row_units[i] * column_units.data()[j])));
      }
    }
  }

  void write_values(kernels::vector_view<T, space> to) const {
    const auto current = a.in_space();
    kernels::copy(exec(), current.values(), to);
  }

  static T rounded(exact value) {
    return scalar<T>(static_cast<double>(value.real()), static_cast<double>(value.imag()));
  }

  /// Whose entries are near 1 in the unknowns' units.
  list<T> solution(dice& luck) const {
    list<T> x = random_values<T>(n, luck.seed());
    for (std::size_t j = 0; j < x.size(); ++j) x[j] /= static_cast<real_t<T>>(column_units[j]);
    return x;
  }
  list<T> image_of(const list<T>& x) const {
    list<T> b;
    for (const exact entry : times(widened(a), widened(x))) b.push_back(rounded(entry));
    return b;
  }
  /// An image, a load on each row, or a load on one. A singular system may have no solution.
  list<T> right_side(dice& luck) const {
    if (luck.one_in(2)) return image_of(solution(luck));
    list<T> b = random_values<T>(n, luck.seed());
    const std::int64_t only = luck.one_in(2) ? luck.below(n) : -1;
    for (std::int64_t i = 0; i < n; ++i)
      b.data()[i] *= static_cast<real_t<T>>(only < 0 || i == only ? row_units.data()[i] : 0);
    return b;
  }

  bool is_hermitian() const {
    return kind <= entries::saddle && numbering != order::rows &&
           (scaling == units::even || scaling == units::symmetric || scaling == units::penalty);
  }
  std::string describe() const {
    std::ostringstream text;
    text << "graph " << static_cast<int>(shape) << ", entries " << static_cast<int>(kind)
         << ", units " << static_cast<int>(scaling) << ", order " << static_cast<int>(numbering)
         << ", " << n << " rows";
    return text.str();
  }

  graph shape;
  entries kind;
  units scaling;
  order numbering;
  std::int64_t n;
  exact_matrix plain;  ///< B
  plain_matrix<T> a;
  list<double> row_units, column_units;

 private:
  static constexpr int reach = sizeof(real_t<T>) == 4 ? 10 : 40;

  void connect(dice& luck) {
    const auto join = [&](std::int64_t i, std::int64_t j) {
      if (i != j && std::max(i, j) < n) edges_.emplace_back(std::min(i, j), std::max(i, j));
    };
    const auto side = static_cast<std::int64_t>(std::sqrt(n));
    for (std::int64_t i = 0; i < n; ++i) {
      if (shape == graph::scattered || shape == graph::hubs) {
        for (std::int64_t k = luck.below(4); k > 0; --k) join(i, luck.below(n));
      }
      if (shape == graph::hubs) join(i, luck.below(3));
      if (shape == graph::chain || (shape == graph::grid && (i + 1) % side != 0)) join(i, i + 1);
      if (shape == graph::grid) join(i, i + side);
      if (shape == graph::star) join(0, i);
      if (shape == graph::islands) join(i, i / 5 * 5 + luck.below(5));
      for (std::int64_t j = 0; shape == graph::clique && j < i; ++j) join(i, j);
    }
  }

  void renumber(dice& luck) {
    row_places_.resize(static_cast<std::size_t>(n));
    std::iota(row_places_.begin(), row_places_.end(), 0);
    column_places_ = row_places_;
    if (numbering != order::given) row_places_ = luck.permutation(n);
    if (numbering == order::symmetric) column_places_ = row_places_;
  }

  void choose_units(dice& luck) {
    const double common =
        (luck.one_in(4) ? -1 : 1) * (luck.one_in(4) ? luck.power_of_two(reach) : 1);
    const int spread = 1 + static_cast<int>(luck.below(reach));
    for (std::int64_t i = 0; i < n; ++i) {
      const double own = luck.power_of_two(spread), other = luck.power_of_two(spread);
      const bool scales_row = scaling == units::rows || scaling == units::both;
      const bool scales_column = scaling == units::columns || scaling == units::both;
      const double shared = scaling == units::symmetric ? own : 1;
      row_units.push_back(common * (scales_row ? own : shared));
      column_units.push_back(scales_column ? other : shared);
    }
  }

  /// Every kind stores the same entries, some as zeros.
  template <class Entry>
  void draw_entries(dice& luck, const Entry& at) {
    // The unknowns from here on are a saddle point's multipliers.
    const std::int64_t free_rows = kind == entries::saddle ? n - n / 3 : n;
    for (const auto& [i, j] : edges_) {
      const bool turns = is_complex<T> && kind != entries::laplacian && luck.one_in(2);
      const exact phase = turns ? exact(0, 1) : exact(-1);
      const exact spring =
          luck.size() * (kind == entries::contrast ? luck.power_of_two(reach / 4) : 1);
      const exact flow = kind == entries::convection ? 4 * luck.size() : 0;
      const bool is_free = kind >= entries::general;
      at(i, j) += i >= free_rows ? 0 : is_free ? exact(luck.either_sign()) * phase : spring * phase;
      at(j, i) += i >= free_rows || kind == entries::triangular ? 0
                  : is_free ? exact(luck.either_sign())
                            : (spring + flow) * std::conj(phase);
      if (is_free || j >= free_rows) continue;
      at(i, i) += spring;
      at(j, j) += spring + flow;
    }
    for (std::int64_t i = 0; i < n; ++i) {
      const bool is_held = kind != entries::laplacian && i < free_rows;
      at(i, i) += !is_held                      ? 0
                  : kind == entries::indefinite ? -luck.size()
                  : kind == entries::triangular ? 4 * luck.either_sign()
                  : kind >= entries::general    ? luck.either_sign()
                                                : luck.size() / 64;
      if (scaling == units::penalty && is_held && luck.one_in(6))
        at(i, i) = std::ldexp(1, 2 * reach);
    }
    if (kind == entries::repeated_row && !edges_.empty()) repeat_row(at);
  }

  /// Leaves the ends of one edge with the same two entries, and no others.
  template <class Entry>
  void repeat_row(const Entry& at) {
    const auto [first, second] = edges_.back();
    for (const auto& [i, j] : edges_) {
      if (i == first || i == second) at(i, j) = 0;
      if (j == first || j == second) at(j, i) = 0;
    }
    at(first, first) = at(second, first) = 1.5;
    at(first, second) = at(second, second) = -0.75;
  }

  list<std::pair<std::int64_t, std::int64_t>> edges_;
  list<std::int64_t> row_places_, column_places_;
};

}  // namespace test::random_systems
