// All that validation asks of a pattern, and whether its rows are sorted, in one pass.
#pragma once

#include <cstdint>

#include "core/parallel/launch.hpp"
#include "sparse/format/unvalidated.hpp"

namespace kernels::impl {

struct pattern_survey {
  std::int64_t falls = 0;  ///< the entries whose column is not above the one before it in its row
  int is_faulty = 0;
  KERNELS_HOST_DEVICE pattern_survey operator+(pattern_survey other) const {
    return {falls + other.falls, is_faulty | other.is_faulty};
  }
};

/// Of entry i and row i. An entry counts a fall even at its row's start, and the row takes it back.
template <class Index, class Offset>
struct survey_term {
  raw_pattern<Index, Offset> a;

  KERNELS_HOST_DEVICE pattern_survey operator()(std::int64_t i) const {
    pattern_survey found;
    if (i < a.nnz) {
      const Index column = a.columns[i], before = a.columns[i == 0 ? 0 : i - 1];
      found = {i > 0 && column <= before, !is_column(column, a.cols)};
    }
    if (i >= a.rows) return found;
    const Offset begin = a.offsets[i], end = a.offsets[i + 1];
    if (begin < 0 || end < begin || end > a.nnz || (i == 0 && !spans_entries(a))) return {0, 1};
    if (begin > 0 && begin < end && a.columns[begin] <= a.columns[begin - 1]) --found.falls;
    return found;
  }
};

/// It reads only within the arrays, whatever they hold, but no offset if there are no rows. Waits.
template <class Exec, class Index, class Offset>
pattern_survey survey(const Exec& exec, const char* label, raw_pattern<Index, Offset> a) {
  return reduce(exec, label, larger(a.nnz, a.rows), survey_term<Index, Offset>{a});
}

}  // namespace kernels::impl
