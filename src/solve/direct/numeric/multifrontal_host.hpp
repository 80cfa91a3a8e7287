// The factorisation on the host. A thread takes a whole front, unless that is so much of its batch
// that all threads should share each of its steps.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/parallel/teams.hpp"
#include "solve/direct/numeric/pivot_block.hpp"
#include "solve/direct/numeric/tiles_host.hpp"
#include "solve/direct/symbolic/schedule.hpp"

namespace kernels::impl::direct {

namespace host_tuning {
inline constexpr int strip_bits = 8;
static_assert(1 << strip_bits == packed_columns);
inline constexpr std::int64_t workspace_per_thread = std::int64_t{1} << 20;
inline constexpr double least_shared_flops = 4e6;
inline constexpr vertex columns_per_assembly_task = 32, most_rows_per_task = 768,
                        least_rows_per_task = 96;
}  // namespace host_tuning

template <class T, class Exec>
class multifrontal;

template <class T>
class multifrontal<T, host_exec> {
  using real = part_t<T>;

 public:
  static constexpr int strip_bits = host_tuning::strip_bits;
  static std::int64_t workspace_budget(const host_exec& exec, std::int64_t /*stored_entries*/) {
    return host_tuning::workspace_per_thread * exec.concurrency();
  }

  multifrontal(const host_exec& exec, const std::vector<front>& fronts, std::vector<batch> batches)
      : batches_(std::move(batches)), most_workers_(exec.concurrency()) {
    for (batch& each : batches_) {
      std::ranges::stable_sort(
          each, {}, [&](vertex f) { return -fronts[static_cast<std::size_t>(f)].flops(); });
    }
    make_room(exec, packed_, direct_name, most_workers_ * host_tuning::packed_reals);
  }

  std::size_t bytes() const { return bytes_of(packed_); }

  void factor_batch(const host_exec& exec, const factor_view<T>& f, const pivot_rules& rules,
                    std::size_t number) {
    const batch& chosen = batches_[number];
    double flops = 0;
    for (const vertex each : chosen) flops += f.fronts[each].flops();
    const double most_alone =
        std::max(host_tuning::least_shared_flops, flops / (2 * most_workers_));
    const auto is_shared = [&](vertex each) { return f.fronts[each].flops() > most_alone; };
    for (const vertex each : chosen) {
      if (is_shared(each)) factor_front(exec, f, rules, f.fronts[each], nullptr);
    }
    share(exec, std::ssize(chosen), nullptr, [&](std::int64_t task, real* packed) {
      const vertex each = chosen[static_cast<std::size_t>(task)];
      if (!is_shared(each)) factor_front(exec, f, rules, f.fronts[each], packed);
    });
  }

 private:
  /// Calls work(task, room for packing). A thread that has such room does all tasks itself.
  template <class Work>
  void share(const host_exec& exec, std::int64_t tasks, real* own_room, const Work& work) {
    if (own_room != nullptr) {
      for (std::int64_t task = 0; task < tasks; ++task) work(task, own_room);
      return;
    }
    std::atomic<std::int64_t> next = 0;
    run_tasks(exec, direct_name, std::min<std::int64_t>({tasks, most_workers_, exec.concurrency()}),
              schedule::even, [&](std::int64_t worker) {
                for (std::int64_t task = next++; task < tasks; task = next++)
                  work(task, packed_.data() + worker * host_tuning::packed_reals);
              });
  }

  vertex rows_per_task(vertex rows, const real* own_room) const {
    constexpr vertex least = host_tuning::least_rows_per_task;
    if (own_room != nullptr) return std::max(rows, least);
    return std::clamp(rows / (2 * most_workers_) / least * least, least,
                      host_tuning::most_rows_per_task);
  }

  void factor_front(const host_exec& exec, const factor_view<T>& f, const pivot_rules& rules,
                    const front& own, real* room) {
    constexpr vertex width = host_tuning::columns_per_assembly_task;
    share(exec, divide_up(own.size(), width), room, [&](std::int64_t task, real* /*packed*/) {
      const auto first = static_cast<vertex>(task * width);
      for (int side = 0; side < f.sides; ++side) {
        for (vertex j = first; j < std::min(own.size(), first + width); ++j)
          assemble_column(host_team{}, f, side, own, j);
      }
    });
    for (int panel = 0; panel < own.panels(); ++panel) {
      T* const memory = reinterpret_cast<T*>(room == nullptr ? packed_.data() : room);
      pivot_block(host_team{}, host_team{}, f, own, panel, memory)
          .factor(rules, own.subtree_columns);
      divide_panel(exec, f, own, panel, room);
      if (panel + 1 < own.panels()) update(exec, f, own, update_after(own, panel), room);
    }
    update(exec, f, own, schur_update(own), room);
  }

  /// Multiplies the rows below the diagonal block by its inverse.
  void divide_panel(const host_exec& exec, const factor_view<T>& f, const front& own, int panel,
                    real* room) {
    const vertex first = panel * panel_width, width = own.width_of(panel);
    const vertex rows = own.size() - first - width, size = rows_per_task(rows, room);
    std::atomic<std::uint32_t> poor_pivots = 0;
    share(exec, divide_up(rows, size) * f.sides, room, [&](std::int64_t task, real* packed) {
      const auto side = static_cast<int>(task % f.sides);
      const auto skipped = static_cast<vertex>(task / f.sides) * size;
      const vertex count = std::min(size, rows - skipped);
      T* const part = f.pivot_column(side, own, first) + first + width + skipped;
      multiply_tiles<T>(
          {count, width, width, part, f.pivot_column(f.other(side), own, first) + first, nullptr,
           part, own.size(), own.size(), width, true},
          packed);
      for (vertex j = 0; j < width; ++j) {
        T* const column = part + std::int64_t{j} * own.size();
        const real bound = f.records[own.first + first + j].bound;
        real beyond = 0;
#pragma omp simd reduction(+ : beyond)
        for (vertex i = 0; i < count; ++i)
          beyond += absolute_sum(column[i]) > bound ? real{1} : real{0};
        if (beyond > 0) poor_pivots |= 1U << j;
        if (f.signs[own.first + first + j] < 0)
          std::transform(column, column + count, column, std::negate());
      }
    });
    for (vertex j = 0; j < width; ++j) {
      if ((poor_pivots >> j & 1) != 0) f.mark_poor(own.first + first + j);
    }
  }

  void update(const host_exec& exec, const factor_view<T>& f, const front& own, front_update part,
              real* room) {
    constexpr vertex width = host_tuning::packed_columns;
    const vertex size = rows_per_task(part.rows, room);
    const std::int64_t down = divide_up(part.rows, size);
    share(exec, down * divide_up(part.columns, width) * f.sides, room,
          [&](std::int64_t task, real* packed) {
            const auto side = static_cast<int>(task % f.sides);
            const vertex j = static_cast<vertex>(task / f.sides / down) * width;
            const vertex i = j + static_cast<vertex>(task / f.sides % down) * size;
            if (i >= part.rows) return;
            const vertex row = part.first_column + i, column = part.first_column + j;
            multiply_tiles<T>(
                {std::min(size, part.rows - i), std::min(width, part.columns - j), part.depth,
                 f.pivot_column(side, own, part.first_pivot) + row,
                 f.pivot_column(f.other(side), own, part.first_pivot) + column,
                 f.signs + own.first + part.first_pivot, f.column(side, own, column) + row,
                 own.size(), f.stride(own, column), i - j},
                packed);
          });
  }

  std::vector<batch> batches_;
  int most_workers_;
  vector<real, host_space> packed_;
};

}  // namespace kernels::impl::direct
