// Checks K and M, and finds the sizes of their rows: from entries, or by probing operators.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <kernels/sparse/edit.hpp>

#include "core/parallel/row_teams.hpp"
#include "solve/eigen/basis.hpp"
#include "solve/symmetry.hpp"

namespace kernels::impl::eigen {

enum row_flaw : int { holds_non_finite, differs_from_column, has_negative_minor, is_empty, flaws };

struct row_measure {
  double size = 0;
  int flaws = 0;             ///< a bit for each
  bool is_dominant = false;  ///< whether its diagonal entry has half of its size
  KERNELS_HOST_DEVICE row_measure operator+(row_measure other) const {
    return {size + other.size, flaws | other.flaws};
  }
};

struct first_flaws {
  first_index of[flaws];
  KERNELS_HOST_DEVICE first_flaws operator+(first_flaws other) const {
    for (int flaw = 0; flaw < flaws; ++flaw) other.of[flaw] = other.of[flaw] + of[flaw];
    return other;
  }
};

template <class Exec>
struct measured_rows {
  work_array<row_measure, Exec> rows;
  first_flaws first;
};

/// A row's size is its 1-norm, in the units that give the matrix a unit diagonal where that is
/// about as large as the other entries. The rows are sorted and merged. Waits.
template <class T, class Space, class Index, class Offset, class Exec = typename Space::exec>
measured_rows<Exec> measure_rows(const pencil<T, Space>& p, const char* matrix_name,
                                 csr_view<const T, Space, Index, Offset> given) {
  constexpr std::int64_t entries_per_lane = 16;
  constexpr double slack = 1.001, dominance = 2;
  work_vector<T, Space> diagonal_room(p.exec, p.name, p.n);
  get_diagonal(p.exec, given, diagonal_room.view());
  const auto a = native(given);
  const auto* const diagonal = native(diagonal_room.view()).data;
  measured_rows<Exec> made{{p.exec, without_initializing, p.name, p.n}, {}};
  row_measure* const rows = made.rows.data();
  for_each_row(p.exec, p.name, a.rows, lanes_for(a.rows, a.nnz, entries_per_lane),
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t row) {
                 const double root = std::sqrt(double{largest_part(diagonal[row])});
                 row_measure own{0, int{real_part(diagonal[row]) < 0} << has_negative_minor};
                 for (std::int64_t k = std::int64_t{a.offsets[row]} + team.rank;
                      k < a.offsets[row + 1]; k += team.size) {
                   const double size = modulus(a.values[k]);
                   if (size == 0) continue;
                   const double other = std::sqrt(double{largest_part(diagonal[a.columns[k]])});
                   own.size += size <= dominance * root * other ? size / other * root : size;
                   own.flaws |= int{!is_finite(size)} << holds_non_finite |
                                int{is_unmirrored(a, row, k)} << differs_from_column |
                                int{size > slack * root * other} << has_negative_minor;
                 }
                 own = team.sum(own);
                 own.flaws |= int{own.size == 0} << is_empty;
                 own.is_dominant = own.size <= 2 * root * root;
                 if (team.rank == 0) rows[row] = own;
               });
  made.first =
      reduce(p.exec, p.name, p.n, terms_of<first_flaws>([=] KERNELS_ON_BACKEND(std::int64_t i) {
               first_flaws own;
               for (int flaw = 0; flaw < flaws; ++flaw)
                 own.of[flaw] = first_index::when((rows[i].flaws >> flaw & 1) != 0, i);
               return own;
             }));
  if (const first_index row = made.first.of[holds_non_finite]; row.found())
    fail(p.name, matrix_name, " holds NaN or Inf in row ", row.index);
  if (const first_index row = made.first.of[differs_from_column]; row.found()) {
    fail(p.name, matrix_name, " is not ", complex_number<T> ? "Hermitian" : "symmetric", ": row ",
         row.index, " differs from its column");
  }
  return made;
}

struct ratio_sums {
  double inverse_ratios = 0, rows = 0;
  first_index empty_in_both;
  KERNELS_HOST_DEVICE ratio_sums operator+(ratio_sums other) const {
    return {inverse_ratios + other.inverse_ratios, rows + other.rows,
            empty_in_both + other.empty_in_both};
  }
};

/// Waits.
template <class T, class Space>
void set_sizes(pencil<T, Space>& p, const row_measure* k_rows, const row_measure* m_rows) {
  const ratio_sums sums =
      reduce(p.exec, p.name, p.n, terms_of<ratio_sums>([=] KERNELS_ON_BACKEND(std::int64_t i) {
               const double stiffness = k_rows[i].size, mass = m_rows[i].size;
               if (stiffness > 0 && mass > 0) return ratio_sums{mass / stiffness, 1, {}};
               return ratio_sums{0, 0, first_index::when(stiffness == mass, i)};
             }));
  if (const first_index row = sums.empty_in_both; row.found()) {
    throw singular_error(concat(p.name, ": row ", row.index,
                                " is zero in both K and M, so every number is an eigenvalue"),
                         row.index);
  }
  const double typical = p.typical_value = sums.rows > 0 ? sums.rows / sums.inverse_ratios : 1;
  double* const k_sizes = p.k_sizes.data();
  real_t<T>* const mass_roots = p.mass_roots.data();
  for_each(p.exec, p.name, p.n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    k_sizes[i] = k_rows[i].size > 0 ? k_rows[i].size : typical * m_rows[i].size;
    mass_roots[i] = static_cast<real_t<T>>(std::sqrt(m_rows[i].size));
  });
  p.exec.fence(p.name);
}

/// Sets the pencil's sizes. Returns whether a row of K is empty. Waits.
template <class T, class Space, class Index, class Offset>
bool measure_entries(pencil<T, Space>& p, const search& wanted,
                     csr_view<const T, Space, Index, Offset> k,
                     csr_view<const T, Space, Index, Offset> m) {
  const auto of_k = measure_rows(p, "K", k), of_m = measure_rows(p, "M", m);
  if (const first_index row = of_m.first.of[has_negative_minor]; row.found())
    fail(p.name, "M is not positive semidefinite, as row ", row.index, " shows");
  if (const first_index row = of_m.first.of[is_empty]; row.found() && wanted.sign() < 0)
    fail(p.name, "row ", row.index, " of M is zero, so the highest eigenvalue is infinite");
  p.is_k_semidefinite = !of_k.first.of[has_negative_minor].found();
  const row_measure* const m_rows = of_m.rows.data();
  p.is_m_dominant = !find_first(p.exec, p.name, p.n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
                       return !m_rows[i].is_dominant;
                     }).found();

  set_sizes(p, of_k.rows.data(), m_rows);
  return of_k.first.of[is_empty].found();
}

struct size_logarithms {
  double sum = 0, rows = 0;
  KERNELS_HOST_DEVICE size_logarithms operator+(size_logarithms other) const {
    return {sum + other.sum, rows + other.rows};
  }
};

/// The sizes of an operator's rows, from its image of vectors with entries in (−1, 1). Those near
/// the usual size get that one, since chance alone may part them. Waits.
template <class T, class Space, class Exec = typename Space::exec>
work_array<row_measure, Exec> probed_rows(const pencil<T, Space>& p,
                                          matrix_view<const T, Space> image) {
  constexpr double row_norm_over_mean = 4, chance = 4;
  const auto entries = native(image);
  auto made = tabulated<row_measure>(p.exec, p.name, p.n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    double mean = 0;
    for (std::int64_t j = 0; j < entries.cols; ++j)
      mean += modulus(entries(i, j)) / static_cast<double>(entries.cols);
    return row_measure{row_norm_over_mean * mean, 0};
  });
  row_measure* const rows = made.data();
  const size_logarithms logarithms = reduce(
      p.exec, p.name, p.n, terms_of<size_logarithms>([=] KERNELS_ON_BACKEND(std::int64_t i) {
        return rows[i].size > 0 ? size_logarithms{std::log2(rows[i].size), 1} : size_logarithms{};
      }));
  const double usual = std::exp2(logarithms.sum / std::max(logarithms.rows, 1.0));
  for_each(p.exec, p.name, p.n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    if (rows[i].size < chance * usual && chance * rows[i].size > usual) rows[i].size = usual;
  });
  return made;
}

/// Sets the pencil's sizes, from products with random vectors. Waits.
template <class T, class Space>
void measure_operators(pencil<T, Space>& p) {
  constexpr std::int64_t probes = 8;
  constexpr double asymmetry = 512 * epsilon_of<T>;
  const auto ones = filled(p.exec, p.name, p.n, row_measure{1, 0});
  set_sizes(p, ones.data(), ones.data());
  basis<T, Space> room(p, probes, images::of_m_and_k);
  const auto z = room.v(0, probes);
  p.fill_randomly(z, false);
  room.size = probes;
  room.refresh_images();
  const double length = std::ranges::max(nrm2(p.exec, z));
  const auto checked_rows = [&](const char* matrix_name, matrix_view<const T, Space> image) {
    const auto gram = room.inner(z, image);
    if (!gram.is_finite()) fail(p.name, "a product with ", matrix_name, " gave NaN or Inf");
    const double reach = std::ranges::max(nrm2(p.exec, image));
    if (gram.distance_from_adjoint() > asymmetry * reach * length)
      fail(p.name, matrix_name, " is not ", complex_number<T> ? "Hermitian" : "symmetric");
    return probed_rows(p, image);
  };
  const auto of_k = checked_rows("K", room.kv(0, probes));
  set_sizes(p, of_k.data(),
            p.has_mass() ? checked_rows("M", room.mv(0, probes)).data() : ones.data());
}

}  // namespace kernels::impl::eigen
