// The Galerkin product on the host: Gustavson's method, twice for each row.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <type_traits>

#include "solve/amg/matrix/galerkin_factors.hpp"

namespace kernels::impl::amg {

namespace host_tuning {
/// Each worker has a table as long as the fine level.
inline constexpr std::int64_t most_galerkin_workers = 32;
inline constexpr std::int64_t galerkin_batch = 64;
}  // namespace host_tuning

inline std::int64_t galerkin_workers(const host_exec& exec, std::int64_t rows) {
  return std::min({std::int64_t{exec.concurrency()}, host_tuning::most_galerkin_workers,
                   divide_up(rows, host_tuning::galerkin_batch)});
}

/// Calls work(worker, row).
template <class Work>
void deal_rows(const host_exec& exec, std::int64_t rows, const Work& work) {
  constexpr std::int64_t batch = host_tuning::galerkin_batch;
  std::atomic<std::int64_t> next = 0;
  run_tasks(exec, amg_name, galerkin_workers(exec, rows), schedule::even, [&](std::int64_t worker) {
    for (std::int64_t first = next.fetch_add(batch); first < rows; first = next.fetch_add(batch)) {
      for (std::int64_t row = first; row < std::min(rows, first + batch); ++row) work(worker, row);
    }
  });
}

/// Calls visit(i, row) for some rows of `a`, which lie anywhere, and so are fetched ahead.
template <class Index, class Offset, class Values, class Visit>
[[gnu::always_inline]] inline void visit_rows(const raw_pattern<Index, Offset>& a,
                                              const Index* rows, std::int64_t count,
                                              const Values& values_of, const Visit& visit) {
  constexpr std::int64_t ahead = 4;
  for (std::int64_t i = 0; i < count; ++i) {
    __builtin_prefetch(a.offsets + rows[std::min(i + 2 * ahead, count - 1)]);
    const Index next = rows[std::min(i + ahead, count - 1)];
    __builtin_prefetch(a.columns + a.offsets[next]);
    if constexpr (!std::is_null_pointer_v<Values>)
      __builtin_prefetch(values_of(next) + a.offsets[next]);
    visit(i, rows[i]);
  }
}

/// Calls visit(k, whether k is in the row) for a row of P. A loop of its own length would be
/// mispredicted, so each row takes at least a few entries, of the next rows if need be.
template <class Index, class Offset, class Visit>
void visit_short_row(const raw_pattern<Index, Offset>& p, std::int64_t row, int usual,
                     const Visit& visit) {
  std::int64_t k = p.offsets[row];
  const std::int64_t end = p.offsets[row + 1];
  if (k + usual <= p.nnz) {
    for (int i = 0; i < usual; ++i, ++k) visit(k, k < end);
  }
  for (; k < end; ++k) visit(k, true);
}

template <class Index, class Offset>
int usual_length(const raw_pattern<Index, Offset>& p) {
  return static_cast<int>(std::min<std::int64_t>(amg_tuning::most_interpolated_aggregates,
                                                 divide_up(p.nnz, p.rows) + 1));
}

/// The distinct columns of one row after another. It takes no branch, which would be mispredicted.
template <class Index>
struct column_set {
  Index *last_rows, *columns;
  Index row;
  std::int64_t size = 0;

  template <class Offset>
  void add_row(const raw_pattern<Index, Offset>& a, std::int64_t from) {
    const Index* const end = a.columns + a.offsets[from + 1];
    for (const Index* column = a.columns + a.offsets[from]; column != end; ++column) add(*column);
  }
  void add(Index column) {
    columns[size] = column;
    size += last_rows[column] == row ? 0 : 1;
    last_rows[column] = row;
  }
};

template <class Index, class Offset>
void list_galerkin_rows(const host_exec& exec, const galerkin_patterns<Index, Offset>& of,
                        const listed_rows<Index>& listed) {
  const std::int64_t fine = of.a.cols + 1, coarse = of.p.cols + 1, share = 2 * (fine + coarse);
  auto tables = filled<Index>(exec, amg_name, galerkin_workers(exec, of.r.rows) * share, -1);
  deal_rows(exec, of.r.rows, [&](std::int64_t worker, std::int64_t row) {
    Index* const own = tables.data() + worker * share;
    column_set<Index> reached{own, own + fine, static_cast<Index>(row)};
    visit_rows(of.a, of.r.columns + of.r.offsets[row], row_length(of.r, row), nullptr,
               [&](std::int64_t, Index node) { reached.add_row(of.a, node); });
    column_set<Index> found{own + 2 * fine, own + 2 * fine + coarse, reached.row};
    found.add(reached.row);
    visit_rows(of.p, reached.columns, reached.size, nullptr,
               [&](std::int64_t, Index node) { found.add_row(of.p, node); });
    std::sort(found.columns, found.columns + found.size);
    const std::int64_t first = of.first_kept(row);
    Index* const begin = std::lower_bound(found.columns, found.columns + found.size, first);
    Index* const end = std::lower_bound(begin, found.columns + found.size, first + of.part_rows);
    if (Index* const to = listed.claim(row, reached.size, end - begin)) std::copy(begin, end, to);
  });
}

/// For scalars, whose sums can have a place for every column. The fine ones are zero between rows.
template <class T, class Index, class Offset>
void sum_scalar_galerkin_row(const galerkin_factors<T, Index, Offset> of, Index* marks,
                             T* __restrict fine_sums, T* __restrict sums, std::int64_t row) {
  column_set<Index> reached{marks, marks + of.a.cols, static_cast<Index>(row + 1)};
  const std::int64_t start = of.r.offsets[row];
  visit_rows(
      of.a, of.r.columns + start, row_length(of.r, row),
      [&](Index node) { return of.a.values_of(node); },
      [&](std::int64_t i, Index node) {
        const T factor = of.r.at(start + i, 0, 0, 1, 1) * of.a.left[node];
        const T* const values = of.a.values_of(node);
        const std::int64_t end = of.a.offsets[node + 1];
        for (std::int64_t k = of.a.offsets[node]; k < end; ++k) {
          const Index column = of.a.columns[k];
          fine_sums[column] += factor * values[k];
          reached.add(column);
        }
      });
  const std::int64_t first = of.result.offsets[row], last = of.result.offsets[row + 1];
  for (std::int64_t k = first; k < last; ++k) sums[of.result.columns[k]] = {};
  const int usual = usual_length(of.p);
  visit_rows(
      of.p, reached.columns, reached.size, [&](Index) { return of.p.values; },
      [&](std::int64_t, Index node) {
        const T factors[] = {T{}, std::exchange(fine_sums[node], T{}) * of.a.right[node]};
        visit_short_row(of.p, node, usual, [&](std::int64_t k, bool is_own) {
          sums[of.p.columns[k]] += factors[is_own ? 1 : 0] * of.p.values[k];
        });
      });
  for (std::int64_t k = first; k < last; ++k) of.values[k] = sums[of.result.columns[k]];
}

/// One worker's memory. Between rows, all places and sums are zero.
template <class T, class Index>
struct galerkin_tables {
  Index *fine_places, *coarse_places, *reached;  ///< places count from 1
  T *reached_sums, *sums, *scaled_r;
};

/// C += A·B, for row-major blocks.
template <class T, class Rows, class Inner, class Columns>
void add_block_product(Rows rows, Inner inner, Columns columns, const T* __restrict a,
                       const T* __restrict b, T* __restrict c) {
  for (int i = 0; i < rows; ++i) {
    for (int k = 0; k < inner; ++k) {
      for (int j = 0; j < columns; ++j) c[i * columns + j] += a[i * inner + k] * b[k * columns + j];
    }
  }
}

/// The sizes are the unknowns of a fine and a coarse node, and may be constants.
template <class T, class Index, class Offset, class Fine, class Coarse>
void sum_galerkin_row(const galerkin_factors<T, Index, Offset>& of, Fine fine, Coarse coarse,
                      const galerkin_tables<T, Index>& own, std::int64_t row) {
  const std::int64_t area = fine * coarse, coarse_area = coarse * coarse;
  Index reach = 0;
  for (std::int64_t m = of.r.offsets[row]; m < of.r.offsets[row + 1]; ++m) {
    const std::int64_t node = of.r.columns[m], end = of.a.offsets[node + 1];
    for (int i = 0; i < area; ++i)
      own.scaled_r[i] =
          of.r.at(m, i / fine, i % fine, coarse, fine) * of.a.left[node * fine + i % fine];
    const T* const values = of.a.values_of(node);
    for (std::int64_t k = of.a.offsets[node]; k < end; ++k) {
      const Index column = of.a.columns[k], known = own.fine_places[column];
      own.reached[reach] = column;
      reach += known == 0 ? 1 : 0;
      const Index place = own.fine_places[column] = known + (known == 0 ? 1 : 0) * reach;
      add_block_product(coarse, fine, fine, own.scaled_r, values + k * fine * fine,
                        own.reached_sums + (place - 1) * area);
    }
  }
  const std::int64_t first = of.result.offsets[row];
  const Index* const columns = of.result.columns + first;
  const auto length = static_cast<Index>(row_length(of.result, row));
  for (Index i = 0; i < length; ++i) own.coarse_places[columns[i]] = i + 1;
  for (std::int64_t place = 0; place < reach; ++place) {
    const std::int64_t node = own.reached[place], end = of.p.offsets[node + 1];
    own.fine_places[node] = 0;
    for (int i = 0; i < area; ++i) {
      own.scaled_r[i] = std::exchange(own.reached_sums[place * area + i], T{}) *
                        of.a.right[node * fine + i % fine];
    }
    for (std::int64_t k = of.p.offsets[node]; k < end; ++k) {  // place 0 takes what is not kept
      add_block_product(coarse, fine, coarse, own.scaled_r, of.p.values + k * area,
                        own.sums + own.coarse_places[of.p.columns[k]] * coarse_area);
    }
  }
  for (Index i = 0; i < length; ++i) own.coarse_places[columns[i]] = 0;
  for (std::int64_t i = 0; i < length * coarse_area; ++i)
    of.values[first * coarse_area + i] = std::exchange(own.sums[coarse_area + i], T{});
}

template <class T, class Index, class Offset>
void sum_galerkin_rows(const host_exec& exec, const galerkin_factors<T, Index, Offset>& of,
                       row_extents /*mean*/, row_extents most) {
  const int fine = of.p.height, coarse = of.p.width;
  const std::int64_t workers = galerkin_workers(exec, of.r.rows), area = of.p.area();
  const std::int64_t indices = of.a.cols + of.p.cols + most.reach + 1;
  const std::int64_t scalars = area == 1
                                   ? of.a.cols + of.p.cols
                                   : (most.reach + 1) * area + (most.length + 1) * coarse * coarse;
  work_array<Index, host_exec> index_tables(exec, amg_name, workers * indices);
  work_array<T, host_exec> scalar_tables(exec, amg_name, workers * scalars);
  deal_rows(exec, of.r.rows, [&](std::int64_t worker, std::int64_t row) {
    Index* const places = index_tables.data() + worker * indices;
    T* const sums = scalar_tables.data() + worker * scalars;
    if (area == 1) return sum_scalar_galerkin_row(of, places, sums, sums + of.a.cols, row);
    const galerkin_tables<T, Index> own{places,
                                        places + of.a.cols,
                                        places + of.a.cols + of.p.cols,
                                        sums + area,
                                        sums + (most.reach + 1) * area,
                                        sums};
    if constexpr (!complex_number<T>) {  // elasticity
      constexpr std::integral_constant<int, 3> displacements;
      constexpr std::integral_constant<int, 6> modes;
      if (fine == 3 && coarse == 6) return sum_galerkin_row(of, displacements, modes, own, row);
      if (fine == 6 && coarse == 6) return sum_galerkin_row(of, modes, modes, own, row);
    }
    sum_galerkin_row(of, fine, coarse, own, row);
  });
}

}  // namespace kernels::impl::amg
