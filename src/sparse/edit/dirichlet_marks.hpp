// Recognises a row that `impose_dirichlet` has fixed before. Its column is gone, so b cannot follow
// a new value. The signs of the stored zeros tell such a row from one that was assembled without
// links, and last just as long as the values do:
//
//   in its column, each entry that was moved into b is −0;
//   in the row, all are +0, but that the first is −0 if the value was 0, and so b owes it nothing.
//
// Our scalings keep those signs. A caller who negates the matrix turns them all over.
//
// A b that was assembled again, with the boundary's entries in it, can look like one that has been
// imposed on. So each thread also remembers hashes of the last few that its calls have left.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "core/parallel/hash.hpp"
#include "sparse/format/index_lists.hpp"

namespace kernels::impl::edit {

template <class T>
KERNELS_HOST_DEVICE T zero_marked_if(bool is_marked) {
  return is_marked ? T{-part_t<T>{0}} : T{};
}

template <class T>
KERNELS_HOST_DEVICE bool is_marked_zero(T value) {
  return value == T{} && std::signbit(real_part(value));
}

template <class T>
KERNELS_HOST_DEVICE T scaled_keeping_marks(T value, T factor) {
  return value == T{} && is_finite(factor) ? value : value * factor;
}

/// How the marks read in a row that looks outdated.
enum class row_marks : char { none, as_set, negated };

/// What `impose_dirichlet` works on.
template <class T, class Index, class Offset>
struct dirichlet_problem {
  raw_csr<T, Index, Offset> a;
  const std::int64_t* places;    ///< of each row in the list
  const first_index* diagonals;  ///< each row's entry
  strided<const T> values;
  strided<T> b;
  bool has_unknown_b = false;

  KERNELS_HOST_DEVICE bool is_fixed(std::int64_t row) const {
    return places[row] != not_listed<std::int64_t>;
  }

  KERNELS_HOST_DEVICE std::int64_t first_link(std::int64_t row) const {
    return a.offsets[row] + (a.offsets[row] == diagonals[row].index ? 1 : 0);
  }

  /// What entry k of a fixed row becomes, unless it is the diagonal.
  KERNELS_HOST_DEVICE T cleared_in_row(std::int64_t row, std::int64_t k) const {
    return zero_marked_if<T>(k == first_link(row) && values[places[row]] == T{});
  }

  KERNELS_HOST_DEVICE bool has_links(std::int64_t row) const {
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      if (k != diagonals[row].index && a.values[k] != T{}) return true;
    }
    return false;
  }

  /// `none`, unless a fixed row looks like one that was fixed before, for another value or b.
  KERNELS_HOST_DEVICE row_marks outdated_marks(std::int64_t row) const {
    const std::int64_t diagonal = diagonals[row].index;
    std::int64_t marks = 0;
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      if (k == diagonal) continue;
      if (a.values[k] != T{}) return row_marks::none;
      marks += is_marked_zero(a.values[k]) ? 1 : 0;
    }
    const std::int64_t links = a.offsets[row + 1] - a.offsets[row] - 1;
    const bool is_negated =
        marks > 1 || (links == 2 && marks == 1 && !is_marked_zero(a.values[first_link(row)]));
    if (is_negated) marks = links - marks;
    if (marks > 1 || a.values[diagonal] == T{} || !differs(row, marks == 1)) return row_marks::none;
    return is_negated ? row_marks::negated : row_marks::as_set;
  }

  KERNELS_HOST_DEVICE bool differs(std::int64_t row, bool was_zero) const {
    const T value = values[places[row]];
    if (was_zero) return value != T{};
    if (has_unknown_b && value != T{}) return true;
    const T wanted = a.values[diagonals[row].index] * value;
    return largest_part(b[row] - wanted) > rounding * largest_part(wanted);
  }

  /// Whether entry k was moved into b, if the row of its column has these marks.
  KERNELS_HOST_DEVICE bool was_moved(std::int64_t k, row_marks marks) const {
    if (marks == row_marks::none || a.values[k] != T{}) return false;
    const std::int64_t row = rows_of(a).holding(k);
    if (is_fixed(row)) return false;
    // Assembled zeros have the sign of their mirror images, of which only the first may be +0.
    return is_marked_zero(a.values[k])
               ? marks == row_marks::as_set
               : marks == row_marks::negated && row != a.columns[first_link(a.columns[k])];
  }

  static constexpr part_t<T> rounding = 8 * std::numeric_limits<part_t<T>>::epsilon();
};

/// Waits.
template <class Exec, class T>
std::uint64_t hash_of(const Exec& exec, const char* operation, strided<T> b, std::int64_t rows) {
  return reduce(exec, operation, rows,
                terms_of<std::uint64_t>(
                    [=] KERNELS_ON_BACKEND(std::int64_t i) { return hash_term(b[i], i); }));
}

/// The newest first.
inline std::array<std::uint64_t, 16>& imposed_sides() {
  thread_local std::array<std::uint64_t, 16> hashes{};
  return hashes;
}

/// Waits.
template <class Exec, class T>
void remember_imposed(const Exec& exec, const char* operation, strided<T> b, std::int64_t rows) {
  auto& hashes = imposed_sides();
  std::shift_right(hashes.begin(), hashes.end(), 1);
  hashes.front() = hash_of(exec, operation, b, rows);
}

/// Waits. Only rows without links cost more than a look at their first entries.
template <class Exec, class T, class Index, class Offset>
void check_not_imposed_before(const Exec& exec, const char* operation,
                              dirichlet_problem<T, Index, Offset> p, strided<const Index> rows,
                              std::int64_t count) {
  // A call that also fixes new rows may share some, such as corners, whatever b has gained since.
  const first_index linked =
      find_first(exec, operation, count,
                 [=] KERNELS_ON_BACKEND(std::int64_t i) { return p.has_links(rows[i]); });
  p.has_unknown_b =
      !linked.found() &&
      std::ranges::count(imposed_sides(), hash_of(exec, operation, p.b, p.a.rows)) == 0;
  const first_index suspect =
      find_first(exec, operation, count, [=] KERNELS_ON_BACKEND(std::int64_t i) {
        return p.places[rows[i]] == i && p.outdated_marks(rows[i]) != row_marks::none;
      });
  if (!suspect.found()) return;
  const auto suspects =
      tabulated<row_marks>(exec, operation, p.a.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
        return p.is_fixed(row) ? p.outdated_marks(row) : row_marks::none;
      });
  const row_marks* const marks = suspects.data();
  const first_index outdated = reduce(
      exec, operation, p.a.nnz, terms_of<first_index>([=] KERNELS_ON_BACKEND(std::int64_t k) {
        const std::int64_t column = p.a.columns[k];
        return first_index::when(p.was_moved(k, marks[column]), column);
      }));
  if (outdated.found()) {
    fail(operation, "row ", outdated.index,
         " (counting from 0) was fixed before, with another value or another b, and that cleared "
         "its column; assemble A and b again, or keep copies of both from before the first call");
  }
}

}  // namespace kernels::impl::edit
