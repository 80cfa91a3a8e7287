// Recognises a row that `impose_dirichlet` has fixed before. Its column is gone, so b cannot follow
// a new value. The signs of the stored zeros tell such a row from one that was assembled without
// links, and last just as long as the values do:
//
//   in its column, each entry that was moved into b is −0;
//   in the row, all are +0, but that the first is −0 if the value was 0, and so b owes it nothing.
//
// A b that was assembled again, with the boundary's entries in it, can look like one that has been
// imposed on. So each thread also remembers hashes of the last few that its calls have left.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "core/hash.hpp"
#include "sparse/index_lists.hpp"

namespace kernels::impl {

template <class T>
KERNELS_HOST_DEVICE T zero_marked_if(bool is_marked) {
  return is_marked ? T{-part_t<T>{0}} : T{};
}

template <class T>
KERNELS_HOST_DEVICE bool is_marked_zero(T value) {
  return value == T{} && std::signbit(real_part(value));
}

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

  /// What entry k of a fixed row becomes, unless it is the diagonal.
  KERNELS_HOST_DEVICE T cleared_in_row(std::int64_t row, std::int64_t k) const {
    const std::int64_t first = a.offsets[row] + (a.offsets[row] == diagonals[row].index ? 1 : 0);
    return zero_marked_if<T>(k == first && values[places[row]] == T{});
  }

  KERNELS_HOST_DEVICE bool has_links(std::int64_t row) const {
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      if (k != diagonals[row].index && a.values[k] != T{}) return true;
    }
    return false;
  }

  /// Whether a fixed row looks like one that was fixed before, for another value or another b.
  KERNELS_HOST_DEVICE bool looks_outdated(std::int64_t row) const {
    const std::int64_t diagonal = diagonals[row].index;
    int marks = 0;
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      if (k == diagonal) continue;
      marks += is_marked_zero(a.values[k]) ? 1 : 0;
      if (a.values[k] != T{} || marks > 1) return false;
    }
    const T value = values[places[row]];
    if (a.values[diagonal] == T{}) return false;
    if (marks == 1) return value != T{};
    if (has_unknown_b && value != T{}) return true;
    const T wanted = a.values[diagonal] * value;
    return largest_part(b[row] - wanted) > rounding * largest_part(wanted);
  }

  static constexpr part_t<T> rounding = 8 * std::numeric_limits<part_t<T>>::epsilon();
};

/// Waits.
template <class Exec, class T>
std::uint64_t hash_of(const Exec& exec, const char* operation, strided<T> b, std::int64_t rows) {
  return reduce(exec, operation, rows, terms_of<std::uint64_t>([=] KERNELS_LAMBDA(std::int64_t i) {
                  return hash_term(b[i], i);
                }));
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
  const first_index linked = find_first(
      exec, operation, count, [=] KERNELS_LAMBDA(std::int64_t i) { return p.has_links(rows[i]); });
  p.has_unknown_b =
      !linked.found() &&
      std::ranges::count(imposed_sides(), hash_of(exec, operation, p.b, p.a.rows)) == 0;
  const first_index suspect =
      find_first(exec, operation, count, [=] KERNELS_LAMBDA(std::int64_t i) {
        return p.places[rows[i]] == i && p.looks_outdated(rows[i]);
      });
  if (!suspect.found()) return;
  const auto suspects = tabulated<char>(
      exec, operation, p.a.rows,
      [=] KERNELS_LAMBDA(std::int64_t row) { return p.is_fixed(row) && p.looks_outdated(row); });
  const char* const is_suspect = suspects.data();
  const first_index outdated =
      reduce(exec, operation, p.a.nnz, terms_of<first_index>([=] KERNELS_LAMBDA(std::int64_t k) {
               const std::int64_t column = p.a.columns[k];
               return first_index::when(is_suspect[column] != 0 && is_marked_zero(p.a.values[k]) &&
                                            !p.is_fixed(rows_of(p.a).holding(k)),
                                        column);
             }));
  if (outdated.found()) {
    fail(operation, "row ", outdated.index,
         " (counting from 0) was fixed before, with another value or another b, and that cleared "
         "its column; assemble A and b again, or keep copies of both from before the first call");
  }
}

}  // namespace kernels::impl
