// The factors of a scaled and permuted matrix, with all their memory, on either backend.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <kernels/solve/direct.hpp>

#include "solve/direct/numeric/hidden_zeros.hpp"
#include "solve/direct/symbolic/assembly_tree.hpp"
#include "solve/krylov/iteration.hpp"
#ifdef __CUDACC__
#include "solve/direct/numeric/multifrontal_cuda.cuh"
#include "solve/direct/numeric/substitution_cuda.cuh"
#else
#include "solve/direct/numeric/multifrontal_host.hpp"
#include "solve/direct/numeric/substitution_host.hpp"
#endif

namespace kernels::impl::direct {

/// A sum over the pivots.
struct pivot_census {
  vertex negative = 0, zero = 0, poor = 0, small = 0;
  vertex first_singular_row = INT32_MAX;

  KERNELS_HOST_DEVICE pivot_census operator+(pivot_census other) const {
    return {negative + other.negative, zero + other.zero, poor + other.poor, small + other.small,
            smaller(first_singular_row, other.first_singular_row)};
  }
};

/// What is known of the factors before they take any memory.
template <class T, class Exec>
struct factor_layout {
  factor_layout(const Exec& exec, assembly_tree& tree, int side_count)
      : order(static_cast<vertex>(tree.order.size())),
        sides(side_count),
        front_count(std::ssize(tree.fronts)),
        stored_entries(tree.stored_entries),
        rest_rows(tree.rest_rows),
        schedule(schedule_fronts(tree.fronts, multifrontal<T, Exec>::strip_bits,
                                 multifrontal<T, Exec>::workspace_budget(exec, stored_entries))) {
    for (const batch& each : schedule.batches) {
      for (const vertex f : each) {
        const front& own = tree.fronts[static_cast<std::size_t>(f)];
        cost.entries += sides * own.entries() - (sides == 2 ? own.pivots : 0);
        cost.flops += sides * (complex_number<T> ? 4 : 1) * own.flops();
      }
      flops_done.push_back(cost.flops);
    }
    // No machine has such memory, and the count of its bytes might wrap.
    constexpr std::int64_t most_entries = std::int64_t{1} << 54;
    cost.bytes = std::max(stored_entries, schedule.workspace_entries) > most_entries
                     ? INT64_MAX
                     : carve(nullptr).bytes;
  }

  struct arrays {
    factor_view<T> factors;
    solve_vectors<T> vectors;
    vertex* row_of_column;
    T* probe_solution;
    float* probe_forward;
    std::int64_t bytes;
  };

  arrays carve(std::byte* block) const {
    constexpr std::int64_t alignment = 256;
    krylov::carver memory(block, alignment);
    const std::int64_t slots = order + rest_rows,
                       vector_entries = std::int64_t{order} * vectors_at_once;
    return {{order, sides, multifrontal<T, Exec>::strip_bits, stored_entries,
             schedule.workspace_entries, memory.take<front>(front_count),
             memory.take<vertex>(rest_rows), memory.take<vertex>(rest_rows),
             memory.take<vertex>(order), memory.take<std::int64_t>(slots + 1),
             memory.take<child_row>(rest_rows), memory.take<T>(sides * stored_entries),
             memory.take<T>(sides * schedule.workspace_entries), memory.take<part_t<T>>(order),
             memory.take<pivot_record>(order), memory.take<panel_record>(order)},
            {memory.take<T>(vector_entries), memory.take<T>(vector_entries),
             memory.take<T>(slots * vectors_at_once), 0},
            memory.take<vertex>(order),
            memory.take<T>(order),
            memory.take<float>(order),
            memory.used()};
  }

  vertex order;
  int sides;
  std::int64_t front_count, stored_entries, rest_rows;
  front_schedule schedule;
  factor_cost cost{};
  std::vector<double> flops_done{};  ///< after each batch
};

template <class T, class Exec>
class factors {
 public:
  /// `g` is in host memory. Waits.
  factors(const Exec& exec, const graph::adjacency& g, const assembly_tree& tree,
          factor_layout<T, Exec> layout)
      : block_(exec, without_initializing, "factors", layout.cost.bytes),
        in_(layout.carve(block_.data())),
        flops_done_(std::move(layout.flops_done)),
        multifrontal_(exec, tree.fronts, std::move(layout.schedule.batches)),
        substitution_(exec, tree.fronts) {
    const front_rows rows = rows_of_fronts(host_threads(exec), g, tree);
    const auto send = [&]<class Item>(const auto& from, const Item* to) {
      upload(exec, direct_name, from, const_cast<Item*>(to));
    };
    send(tree.fronts, view().fronts);
    send(tree.order, in_.row_of_column);
    send(rows.columns, view().rest_columns);
    send(rows.rows_in_parent, view().rows_in_parent);
    send(rows.front_of_column, view().front_of_column);
    send(rows.source_starts, view().source_starts);
    send(rows.sources, view().sources);
    send(std::vector<panel_record>(tree.order.size()), view().panels);
  }

  const factor_view<T>& view() const { return in_.factors; }
  const solve_vectors<T>& vectors() const { return in_.vectors; }
  /// A vector that the next probe overwrites.
  T* spare() const { return in_.probe_solution; }
  std::size_t bytes() const {
    return bytes_of(block_) + multifrontal_.bytes() + substitution_.bytes();
  }

  /// Before the matrix's entries are stored.
  void clear(const Exec& exec) {
    T* const values = view().values;
    for_each(exec, direct_name, view().sides * view().side_entries,
             [=] KERNELS_ON_BACKEND(std::int64_t k) { values[k] = T{}; });
  }

  /// Waits.
  pivot_census factor(const Exec& exec, const pivot_rules& rules, const setup_monitor& monitor) {
    const factor_view<T> f = view();
    for (std::size_t number = 0; number < flops_done_.size(); ++number) {
      multifrontal_.factor_batch(exec, f, rules, number);
      if (!monitor) continue;
      exec.fence(direct_name);
      monitor({"factoring", flops_done_[number] / flops_done_.back()});
    }
    const vertex* const row_of_column = in_.row_of_column;
    return reduce(
        exec, direct_name, f.order, terms_of<pivot_census>([=] KERNELS_ON_BACKEND(std::int64_t j) {
          const pivot_record own = f.records[j];
          const bool is_zero = own.is_zero > own.is_poor;
          return pivot_census{f.signs[j] < 0 ? 1 : 0, is_zero ? 1 : 0, own.is_poor,
                              own.size < probe<T>::small_pivot ? 1 : 0,
                              is_zero ? row_of_column[f.panel_start(j) + own.row] : INT32_MAX};
        }));
  }

  /// For new values.
  void forget_noise(const Exec& exec) {
    panel_record* const panels = view().panels;
    for_each(exec, direct_name, view().order,
             [=] KERNELS_ON_BACKEND(std::int64_t j) { panels[j].noise = 0; });
  }

  /// Valid until the next substitution.
  probe<T> probed(const Exec& exec) {
    const probe<T> made{view(), vectors(), in_.probe_solution, in_.probe_forward};
    run_probe(exec, made, [&](bool is_adjoint) { substitute(exec, is_adjoint, vectors_at_once); });
    return made;
  }

  /// A probe whose right and left are random null vectors. The factors have a zero pivot.
  probe<T> null_vectors(const Exec& exec) {
    const probe<T> made{view(), vectors(), in_.probe_solution, nullptr, 1};
    const auto find = [&](bool is_adjoint) {
      load_null_vector(exec, is_adjoint, 0);
      substitute(exec, is_adjoint, 1);
    };
    find(false);
    for_each(exec, direct_name, view().order,
             [=] KERNELS_ON_BACKEND(std::int64_t j) { made.first_solution[j] = made.left(j); });
    if (view().sides == 2) find(true);
    return made;
  }

  /// The columns in which the poor pivots' rows and columns started. Waits.
  std::vector<vertex> poor_columns(const Exec& exec, const assembly_tree& tree) const {
    const std::vector<pivot_record> records =
        download(exec, direct_name, view().records, view().order);
    std::vector<vertex> columns;
    for (const front& own : tree.fronts) {
      for (vertex j = 0; j < own.pivots; ++j) {
        const pivot_record& record = records.data()[own.first + j];
        const vertex start = own.first + j / panel_width * panel_width;
        if (record.is_poor != 0)
          columns.insert(columns.end(), {start + record.row, start + record.column});
      }
    }
    return columns;
  }

  /// From the next factorisation on.
  void perturb_poor_pivots(const Exec& exec) {
    const factor_view<T> f = view();
    for_each(exec, direct_name, f.order, [=] KERNELS_ON_BACKEND(std::int64_t j) {
      if (f.records[j].is_poor != 0) f.panels[f.panel_start(j)].is_perturbed = true;
    });
  }

  /// Writes the one right-hand side, for which the solution is a random null vector.
  void load_null_vector(const Exec& exec, bool is_adjoint, std::int64_t seed) {
    const factor_view<T> f = view();
    T* const b = vectors().b;
    for_each(exec, direct_name, f.order, [=] KERNELS_ON_BACKEND(std::int64_t j) { b[j] = T{}; });
    for_each(exec, direct_name, f.order, [=] KERNELS_ON_BACKEND(std::int64_t j) {
      const pivot_record own = f.records[j];
      if (own.is_zero <= own.is_poor) return;
      b[f.panel_start(j) + (is_adjoint ? own.column : own.row)] = random_entry<T>(j, seed);
    });
  }

  /// From `vectors().b` to `vectors().x`, for one vector or for `vectors_at_once`.
  void substitute(const Exec& exec, bool is_adjoint, int count) {
    solve_vectors<T> v = vectors();
    v.first_side = is_adjoint ? view().sides - 1 : 0;
    if (count == 1) return substitution_.template run<1>(exec, view(), v);
    substitution_.template run<vectors_at_once>(exec, view(), v);
  }

 private:
  work_array<std::byte, Exec> block_;
  typename factor_layout<T, Exec>::arrays in_;
  std::vector<double> flops_done_;
  multifrontal<T, Exec> multifrontal_;
  substitution<T, Exec> substitution_;
};

}  // namespace kernels::impl::direct
