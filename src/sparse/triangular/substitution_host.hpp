// Forward and backward substitution on the host.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sparse/triangular/row_schedule_host.hpp"
#include "sparse/triangular/substitution_rows.hpp"

namespace kernels::impl::triangular {

template <class T, class Index, class Offset>
class host_substitution {
 public:
  /// It borrows `strict`.
  host_substitution(const host_exec& exec, const char* label,
                    const derived_pattern<host_exec, Index, Offset>& strict,
                    precedence<Index> order, const row_levels<host_exec, Index, Offset>& levels)
      : label_(label), strict_(strict.raw), schedule_(exec, order, levels) {}

  void solve(const host_exec& exec, const T* values, const substitution_operands<T>& given) const {
    schedule_.run(exec, label_, [a = strict_, values, given](std::int64_t row) {
      const T sum = chunked_sum<T>(a.offsets[row], a.offsets[row + 1], [&](std::int64_t k) {
        return values[k] * given.x[a.columns[k]];
      });
      given.x[row] = given.solved(given.of_row(row), sum);
    });
  }

  std::size_t bytes() const { return schedule_.bytes(); }

 private:
  const char* label_;
  raw_pattern<Index, Offset> strict_;
  host_row_schedule<Index, Offset> schedule_;
};

template <class T, class Index, class Offset>
using exact_substitution = host_substitution<T, Index, Offset>;

}  // namespace kernels::impl::triangular
