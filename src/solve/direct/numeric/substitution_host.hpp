// The substitution on the host: level by level, with a thread for each front.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "solve/direct/numeric/substitution.hpp"
#include "solve/direct/symbolic/schedule.hpp"

namespace kernels::impl::direct {

namespace host_tuning {
inline constexpr std::int64_t solve_tasks_per_thread = 8;
}  // namespace host_tuning

template <class T, int Count>
struct front_substitution {
  using row = T[Count];
  factor_view<T> f;
  solve_vectors<T> v;

  static row* rows_at(T* vector, std::int64_t first) {
    return reinterpret_cast<row*>(vector) + first;
  }

  static void subtract(const T* __restrict column, vertex length, const row& factors,
                       row* __restrict to) {
    for (vertex i = 0; i < length; ++i) {
      for (int c = 0; c < Count; ++c) to[i][c] -= column[i] * factors[c];
    }
  }

  static void subtract_dot(const T* column, vertex length, const row* x, row& to) {
    constexpr int ways = 8 / Count;
    T sums[ways][Count] = {};
    vertex i = 0;
    for (; i + ways <= length; i += ways) {
      for (int way = 0; way < ways; ++way) {
        for (int c = 0; c < Count; ++c) sums[way][c] += conjugate(column[i + way]) * x[i + way][c];
      }
    }
    for (int c = 0; c < Count; ++c) {
      for (vertex last = i; last < length; ++last) to[c] -= conjugate(column[last]) * x[last][c];
      for (const row& sum : sums) to[c] -= sum[c];
    }
  }

  void gather(const front& own) const {
    for (vertex i = 0; i < own.size(); ++i) {
      const std::int64_t slot = f.slot(own, i);
      row& to = *rows_at(v.forward, slot);
      for (int c = 0; c < Count; ++c) to[c] = i < own.pivots ? v.b[slot * Count + c] : T{};
      for (std::int64_t k = f.source_starts[slot]; k < f.source_starts[slot + 1]; ++k) {
        const row& from = *rows_at(
            v.forward, f.order + f.fronts[f.sources[k].front].rest_start + f.sources[k].row);
        for (int c = 0; c < Count; ++c) to[c] += from[c];
      }
    }
  }

  void forward(const front& own) const {
    gather(own);
    row *const pivots = rows_at(v.forward, own.first), *const rest = rows_at(
                                                           v.forward, f.order + own.rest_start);
    for (int panel = 0; panel < own.panels(); ++panel) {
      const vertex first = panel * panel_width, width = own.width_of(panel), end = first + width;
      row negated[panel_width] = {};
      for (vertex j = first; j < end; ++j)
        subtract(f.pivot_column(v.first_side, own, j) + first, width, pivots[j], negated);
      for (vertex j = first; j < end; ++j) {
        row y;
        for (int c = 0; c < Count; ++c) pivots[j][c] = y[c] = -negated[j - first][c];
        const T* const column = f.pivot_column(v.first_side, own, j);
        subtract(column + end, own.pivots - end, y, pivots + end);
        subtract(column + own.pivots, own.rest, y, rest);
      }
    }
  }

  void backward(const front& own) const {
    const int side = f.other(v.first_side);
    row *const x = rows_at(v.x, own.first), *const rest =
                                                rows_at(v.forward, f.order + own.rest_start);
    for (vertex i = 0; i < own.rest; ++i)
      std::copy_n(*rows_at(v.x, f.rest_columns[own.rest_start + i]), Count, rest[i]);
    for (int panel = own.panels() - 1; panel >= 0; --panel) {
      const vertex first = panel * panel_width, width = own.width_of(panel), end = first + width;
      row negated[panel_width];
      for (vertex j = first; j < end; ++j) {
        row sum;
        for (int c = 0; c < Count; ++c)
          sum[c] = v.forward[std::int64_t{own.first + j} * Count + c] * f.signs[own.first + j];
        const T* const column = f.pivot_column(side, own, j);
        subtract_dot(column + end, own.pivots - end, x + end, sum);
        subtract_dot(column + own.pivots, own.rest, rest, sum);
        for (int c = 0; c < Count; ++c) negated[j - first][c] = -sum[c];
      }
      for (vertex j = first; j < end; ++j) {
        std::fill_n(x[j], Count, T{});
        subtract_dot(f.pivot_column(side, own, j) + first, width, negated, x[j]);
      }
    }
  }
};

template <class T>
class substitution<T, host_exec> {
 public:
  substitution(const host_exec& /*exec*/, const std::vector<front>& fronts)
      : levels_(levels_of(fronts)) {}

  static std::size_t bytes() { return 0; }

  template <int Count>
  void run(const host_exec& exec, const factor_view<T>& f, const solve_vectors<T>& v) const {
    const front_substitution<T, Count> steps{f, v};
    const auto for_each_front = [&](const batch& level, auto step) {
      const std::int64_t count = std::ssize(level);
      const std::int64_t tasks =
          std::min(count, host_tuning::solve_tasks_per_thread * exec.concurrency());
      run_tasks(exec, direct_name, tasks, schedule::dynamic, [&](std::int64_t task) {
        for (std::int64_t i = task * count / tasks; i < (task + 1) * count / tasks; ++i)
          (steps.*step)(f.fronts[level[static_cast<std::size_t>(i)]]);
      });
    };
    for (const batch& level : levels_)
      for_each_front(level, &front_substitution<T, Count>::forward);
    for (auto level = levels_.rbegin(); level != levels_.rend(); ++level)
      for_each_front(*level, &front_substitution<T, Count>::backward);
  }

 private:
  std::vector<batch> levels_;
};

}  // namespace kernels::impl::direct
