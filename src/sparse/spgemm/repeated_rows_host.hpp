// Finds the rows of a product whose columns follow from the row before: the same ones, as for the
// unknowns of one node, or each one higher, as along a line of a grid.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "sparse/spgemm/factors.hpp"

namespace kernels::impl::spgemm {

template <class Index, class Offset>
class repeated_rows {
 public:
  repeated_rows(const host_exec& exec, const factor_patterns<Index, Offset>& factors)
      : factors_(factors) {
    if (factors.b.rows > factors.a.rows) return;  // the workspace may grow only with A's rows
    for_each(exec, "spgemm", factors.b.rows,
             [b = factors.b, flags = make_room(exec, b_moves_on_, "spgemm shifts", factors.b.rows)](
                 std::int64_t row) { flags[row] = row > 0 && shift_in(b, row) == 1; });
  }

  /// What the product's row adds to each column of row − 1, which must exist.
  std::optional<Index> shift(Index row) const {
    const std::optional<Index> in_a = shift_in(factors_.a, row);
    if (!in_a) return {};
    const Index* const begin = factors_.a.columns + factors_.a.offsets[row];
    const Index* const end = begin + row_length(factors_.a, row);
    if (*in_a == 0) {
      const auto takes = [=](Index k) { return std::find(begin, end, k) != end; };
      return !factors_.adds_identity || (takes(row - 1) && takes(row)) ? in_a : std::nullopt;
    }
    if (b_moves_on_.size() == 0) return {};
    const auto moves_on = [flags = b_moves_on_.data()](Index k) { return flags[k]; };
    return std::all_of(begin, end, moves_on) && (!factors_.adds_identity || moves_on(row))
               ? in_a
               : std::nullopt;
  }

  std::int64_t bytes() const { return b_moves_on_.size(); }
  /// Once the columns are known.
  void release() { b_moves_on_ = {}; }

 private:
  /// 0 or 1, if a row that is not empty is the one before it plus that.
  static std::optional<Index> shift_in(const raw_pattern<Index, Offset>& m, std::int64_t row) {
    const std::int64_t length = row_length(m, row);
    if (length == 0 || length != row_length(m, row - 1)) return {};
    const Index* const columns = m.columns + m.offsets[row];
    const Index shift = columns[0] - columns[-length];
    if (shift != 0 && shift != 1) return {};
    for (std::int64_t k = 1; k < length; ++k) {
      if (columns[k] - columns[k - length] != shift) return {};
    }
    return shift;
  }

  factor_patterns<Index, Offset> factors_;
  vector<bool, host_space> b_moves_on_;  ///< whether a row of B is the one before it plus 1
};

}  // namespace kernels::impl::spgemm
