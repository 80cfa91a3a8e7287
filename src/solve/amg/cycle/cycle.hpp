// The cycle, with vectors in float or in double.
//
// The small levels at the end may be *folded*: their part of the cycle runs once on the identity,
// and from then on is one multiplication by the dense result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>

#include "solve/amg/cycle/dense_inverse.hpp"
#include "solve/amg/cycle/factored_level.hpp"
#include "solve/amg/cycle/smoother.hpp"

namespace kernels::impl::amg {

/// In the transposed cycle, `a` is Aᵀ, `down` is Pᵀ and `up` is Rᵀ.
template <class T, class Exec, class Index, class Offset>
struct level_matrices {
  stored_matrix<T, Exec, Index, Offset> a, down, up;
  std::size_t bytes() const { return a.bytes() + down.bytes() + up.bytes(); }
};

template <class T, class Exec, class Index, class Offset>
struct cycle_level {
  std::int64_t rows = 0, all_rows = 0;  ///< of this rank, and of all
  std::int64_t ghost_rows = 0;          ///< which follow the own ones in each vector
  /// For A's columns, and for P's. They are null on one rank.
  const halo<Exec, Index, Offset>*ghosts = nullptr, *transfer = nullptr;
  /// A vector for those columns.
  mutable work_array<T, Exec> copies;
  level_matrices<T, Exec, Index, Offset> plain, transposed;
  derived_pattern<Exec, Index, Offset> transposed_a, transposed_down, transposed_up;
  amg::smoother<T, Exec, Index, Offset> smoother;
  /// The inverse of the coarsest level, or the cycle from the first folded one.
  work_array<T, Exec> dense;
  factored_level<T, Exec, Index, Offset> factors;

  std::size_t bytes() const {
    return plain.bytes() + transposed.bytes() + transposed_a.bytes() + transposed_down.bytes() +
           transposed_up.bytes() + smoother.bytes() + bytes_of(dense, copies) + factors.bytes();
  }
};

/// Finds the patterns at the first call. Waits then.
template <class T, class Exec, class Index, class Offset>
void update_transposes(const Exec& exec, cycle_level<T, Exec, Index, Offset>& level) {
  const auto transpose = [&](const auto& from, auto& pattern, auto& to) {
    if (from.shape.rows == 0) {
      to.shape = {{}, from.shape.width, from.shape.height};
      return;
    }
    if (pattern.raw.rows == 0) {
      pattern = pattern_merger<built_space_on<Exec>, Index, Offset>::transposed(exec, amg_name,
                                                                                from.shape);
    }
    store_transposed(exec, from, pattern.raw, pattern.sources(), false, to);
  };
  const std::int64_t columns = level.rows + level.ghost_rows;
  if (level.ghosts != nullptr && level.copies.size() < columns)
    make_room(exec, level.copies, amg_name, columns);
  if (level.ghosts != nullptr) level.ghosts->prepare_sums(exec);
  transpose(level.plain.a, level.transposed_a, level.transposed.a);
  transpose(level.plain.up, level.transposed_down, level.transposed.down);
  transpose(level.plain.down, level.transposed_up, level.transposed.up);
}

/// A level's right-hand side, its iterate, and room for the next iterate.
template <class Work>
struct level_vectors {
  static constexpr int count = 3;
  Work *b, *x, *spare;

  level_vectors(Work* memory, std::int64_t size)
      : b(memory), x(b + size), spare(x + size), end(spare + size) {}
  Work* end;
};

/// Completes a product whose sums lie on several ranks. `own` may be null.
template <class Work, class Index, class Offset>
struct store_summed {
  const Work* own;
  summed_copies<Work, Index, Offset> others;
  row_update<Work> to;
  KERNELS_HOST_DEVICE void operator()(std::int64_t row) const {
    to.store(row, row, (own == nullptr ? Work{} : own[row]) + others(row));
  }
};

/// On several ranks, it takes one column.
template <class Work, class T, class Exec, class Index, class Offset>
struct cycle {
  using level = cycle_level<T, Exec, Index, Offset>;

  const Exec& exec;
  const std::deque<level>& levels;
  amg_cycle shape;
  bool is_transposed;
  int columns;

  level_vectors<Work> vectors_at(std::size_t i, Work* memory) const {
    if (i == levels.size()) return {memory, 0};
    return {memory, (levels[i].rows + levels[i].ghost_rows) * columns};
  }

  /// Completes an update whose results are level i's right-hand side, so that it also writes the
  /// start of that level's iterate.
  row_update<Work> entering(std::size_t i, const level_vectors<Work>& own) const {
    row_update<Work> update{.x = nullptr, .result = own.b, .columns = columns, .factor = -1};
    if (i == levels.size() || levels[i].dense.size() > 0 || levels[i].factors.is_there())
      return update;
    update.start = own.x;
    update.start_weights = levels[i].smoother.weights.data();
    update.start_factor = static_cast<part_t<Work>>(levels[i].smoother.start_factor());
    return update;
  }

  /// After `entering`, returns where x ≈ A⁻¹·b lies. A second cycle on a level that shrank little
  /// would let the work grow without bound.
  const Work* visit(std::size_t i, level_vectors<Work> own) const {
    if (i == levels.size()) return nullptr;  // the last levels are on another rank
    const level& at = levels[i];
    if (at.dense.size() > 0) {
      const tile<const T> dense{at.dense.data(), at.rows, at.rows, at.rows, 1};
      multiply_dense(exec, is_transposed ? dense.transposed() : dense, own.b, own.x, columns);
      return own.x;
    }
    if (at.factors.is_there()) {
      at.factors.solve(exec, is_transposed, own.b, own.x, columns);
      return own.x;
    }
    run(i, at.smoother.steps_in_start(), own);
    if (shape == amg_cycle::w && i > 0 && 2 * at.all_rows <= levels[i - 1].all_rows) run(i, 0, own);
    return own.x;
  }

  void run(std::size_t i, int first_step, level_vectors<Work>& own) const {
    const level& at = levels[i];
    for (int step = first_step; step < at.smoother.steps; ++step) smooth(at, step, own);
    if (i + 1 < levels.size() || at.transfer != nullptr) {
      const level_vectors<Work> coarse = vectors_at(i + 1, own.end);
      row_update<Work> restriction = entering(i + 1, coarse);
      restriction.x = at.smoother.steps == 0 ? own.b : own.spare;
      if (at.smoother.steps > 0) multiply_by_a(at, {own.x, own.spare, columns, 1, own.b});
      restrict_from(at, restriction);
      prolong_to(at, {visit(i + 1, coarse), own.x, columns, -1, nullptr, own.x});
    }
    for (int step = at.smoother.steps - 1; step >= 0; --step) smooth(at, step, own);
  }

 private:
  const auto& matrices_of(const level& at) const {
    return is_transposed ? at.transposed : at.plain;
  }
  static Work* copies_of(const level& at) { return reinterpret_cast<Work*>(at.copies.data()); }

  void smooth(const level& at, int step, level_vectors<Work>& own) const {
    const row_update<Work> update = at.smoother.step(step, columns, own.b, own.x, own.spare);
    if (at.smoother.is_sweep()) return at.smoother.colors.sweep(exec, matrices_of(at).a, update);
    multiply_by_a(at, update);
    std::swap(own.x, own.spare);
  }

  void multiply_by_a(const level& at, row_update<Work> update) const {
    const auto& a = matrices_of(at).a;
    if (at.ghosts != nullptr && is_transposed) {
      update.corrections =
          a.corrections.size() > 0 ? nullptr : data_or_null(at.plain.a.corrections);
      return multiply_and_collect(a, *at.ghosts, copies_of(at), at.rows, update);
    }
    if (at.ghosts != nullptr)
      at.ghosts->fetch(exec, a.shape.width, update.x, const_cast<Work*>(update.x) + at.rows);
    multiply(exec, a, update);
  }
  void restrict_from(const level& at, const row_update<Work>& update) const {
    if (at.transfer == nullptr) return multiply(exec, matrices_of(at).down, update);
    multiply_and_collect(matrices_of(at).down, *at.transfer, copies_of(at), 0, update);
  }
  void prolong_to(const level& at, row_update<Work> update) const {
    const auto& up = matrices_of(at).up;
    if (at.transfer != nullptr) {
      at.transfer->fetch(exec, up.shape.width, update.x, copies_of(at));
      update.x = copies_of(at);
    }
    multiply(exec, up, update);
  }

  /// The product's rows from `own_rows` on are the copies of that halo.
  void multiply_and_collect(const stored_matrix<T, Exec, Index, Offset>& m,
                            const halo<Exec, Index, Offset>& by, Work* product,
                            std::int64_t own_rows, const row_update<Work>& update) const {
    multiply(exec, m, row_update<Work>{update.x, product, 1, -1});
    for_each(exec, amg_name, by.owners.count() * m.shape.height,
             store_summed<Work, Index, Offset>{own_rows > 0 ? product : nullptr,
                                               by.collect(exec, m.shape.height, product + own_rows),
                                               update});
  }
};

/// The scalars that the levels from `first` on need for each column.
template <class Levels>
std::int64_t vector_room(const Levels& levels, std::size_t first) {
  std::int64_t rows = 0;
  for (std::size_t i = first; i < levels.size(); ++i) rows += levels[i].rows + levels[i].ghost_rows;
  return rows * level_vectors<float>::count;
}

/// Waits.
template <class T, class Exec, class Index, class Offset>
void fold(const Exec& exec, std::deque<cycle_level<T, Exec, Index, Offset>>& levels,
          std::size_t first, amg_cycle shape) {
  const std::int64_t n = levels[first].rows;
  const auto columns = static_cast<int>(divide_up(n, columns_at_once) * columns_at_once);
  work_array<T, Exec> memory(exec, without_initializing, amg_name,
                             vector_room(levels, first) * columns);
  work_array<T, Exec> folded = std::exchange(levels[first].dense, {});
  if (folded.size() == 0) make_room(exec, folded, amg_name, n * n);
  const cycle<T, T, Exec, Index, Offset> on_identity{exec, levels, shape, false, columns};
  const level_vectors<T> own = on_identity.vectors_at(first, memory.data());
  const row_update<T> entry = on_identity.entering(first, own);
  for_each(exec, amg_name, n * columns, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    entry.store(k / columns, k, k / columns == k % columns ? T{1} : T{});
  });
  const T* const result = on_identity.visit(first, own);
  T* const dense = folded.data();
  for_each(exec, amg_name, n * n,
           [=] KERNELS_ON_BACKEND(std::int64_t k) { dense[k] = result[k / n * columns + k % n]; });
  exec.fence(amg_name);
  levels[first].dense = std::move(folded);
}

}  // namespace kernels::impl::amg
