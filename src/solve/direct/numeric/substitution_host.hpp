// The substitution on the host: level by level, with a thread for each front.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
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

  /// Some rows of a panel.
  struct block {
    const T* entries;
    std::int64_t stride;
    vertex rows, columns;

    /// Calls work(how many columns, the first of them). Several at once keep more loads in flight.
    template <class Work>
    void for_each_group(const Work& work) const {
      constexpr int most = Count == 1 ? 8 : 2;
      vertex j = 0;
      for (; j + most <= columns; j += most) work(std::integral_constant<int, most>(), j);
      for (; j < columns; ++j) work(std::integral_constant<int, 1>(), j);
    }

    /// y = y − B·x.
    void subtract_product(const row* x, row* y) const {
      for_each_group([&](auto count, vertex j) {
        const T* const first = entries + j * stride;
        row factors[count];
        for (int e = 0; e < count; ++e) std::copy_n(x[j + e], Count, factors[e]);
#pragma omp simd
        for (vertex i = 0; i < rows; ++i) {
          for (int c = 0; c < Count; ++c) {
            T sum = y[i][c];
            for (int e = 0; e < count; ++e) sum -= first[e * stride + i] * factors[e][c];
            y[i][c] = sum;
          }
        }
      });
    }

    /// y = y − Bᴴ·x.
    void subtract_adjoint_product(const row* x, row* y) const {
      for_each_group([&](auto count, vertex j) {
        const T* const first = entries + j * stride;
        row sums[count] = {};
        for (vertex i = 0; i < rows; ++i) {
          for (int e = 0; e < count; ++e) {
            for (int c = 0; c < Count; ++c)
              sums[e][c] += conjugate(first[e * stride + i]) * x[i][c];
          }
        }
        for (int e = 0; e < count; ++e) {
          for (int c = 0; c < Count; ++c) y[j + e][c] -= sums[e][c];
        }
      });
    }
  };

  block rows_of_panel(int side, const front& own, int panel, vertex begin, vertex end) const {
    return {f.pivot_column(side, own, panel * panel_width) + begin, own.size(), end - begin,
            own.width_of(panel)};
  }

  static void negate(const row* from, vertex count, row* to) {
    for (vertex i = 0; i < count; ++i) {
      for (int c = 0; c < Count; ++c) to[i][c] = -from[i][c];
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
      const auto part = [&](vertex begin, vertex stop) {
        return rows_of_panel(v.first_side, own, panel, begin, stop);
      };
      row negated[panel_width] = {};
      part(first, end).subtract_product(pivots + first, negated);
      negate(negated, width, pivots + first);
      part(end, own.pivots).subtract_product(pivots + first, pivots + end);
      part(own.pivots, own.size()).subtract_product(pivots + first, rest);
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
      const auto part = [&](vertex begin, vertex stop) {
        return rows_of_panel(side, own, panel, begin, stop);
      };
      row sums[panel_width];
      for (vertex j = first; j < end; ++j) {
        for (int c = 0; c < Count; ++c) {
          sums[j - first][c] =
              v.forward[std::int64_t{own.first + j} * Count + c] * f.signs[own.first + j];
          x[j][c] = T{};
        }
      }
      part(end, own.pivots).subtract_adjoint_product(x + end, sums);
      part(own.pivots, own.size()).subtract_adjoint_product(rest, sums);
      negate(sums, width, sums);
      part(first, end).subtract_adjoint_product(sums, x + first);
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
    for (std::size_t level = levels_.size(); level-- > 0;)
      for_each_front(levels_[level], &front_substitution<T, Count>::backward);
  }

 private:
  std::vector<batch> levels_;
};

}  // namespace kernels::impl::direct
