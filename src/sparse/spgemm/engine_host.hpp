// The sparse product on the host: Gustavson's method, a row to a thread. A thread has a table with
// a slot for each column of B, unless those tables would outgrow the result; then it sorts and
// searches.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "sparse/spgemm/factors.hpp"

namespace kernels::impl::spgemm {

namespace host_tuning {
inline constexpr std::int64_t products_per_thread = 16384;
inline constexpr std::int64_t most_rows_per_batch = 512;
inline constexpr std::int64_t table_allowance_bytes = 16384;
/// Tables are worth giving up all but one thread in this many.
inline constexpr std::int64_t table_gain = 4;
/// A row with an entry in one column of this many is read off its table, and not sorted.
inline constexpr std::int64_t scanned_row_sparsity = 16;
}  // namespace host_tuning

template <class Index, class Offset>
class host_product_engine {
 public:
  static constexpr std::int64_t products_per_batch = 1 << 20;

  host_product_engine(const host_exec& exec, const product_request<Index, Offset>& request)
      : factors_(request.factors),
        value_bytes_(static_cast<std::int64_t>(request.value_bytes)),
        allowance_per_entry_(request.is_intermediate ? 0
                                                     : std::int64_t{sizeof(Index)} + value_bytes_),
        least_entries_(request.work.least_entries),
        wanted_workers_(std::min<std::int64_t>(
            exec.concurrency(), request.work.products / host_tuning::products_per_thread + 1)),
        workers_(wanted_workers_) {}

  /// Batches come in order, and the earlier ones had `known_entries`.
  void count(const host_exec& exec, const std::int64_t* /*products*/, row_range batch,
             std::int64_t known_entries, Offset* counts) {
    grow_tables(exec, std::max(known_entries, least_entries_));
    find_columns(
        exec, batch, [=](Index /*row*/) -> Index* { return nullptr; },
        [=](Index row, std::int64_t count) { counts[row] = static_cast<Offset>(count); });
  }

  void fill(const host_exec& exec, const std::int64_t* /*products*/,
            const raw_pattern<Index, Offset>& c, Index* columns) {
    c_ = c;
    if (!grow_tables(exec, c.nnz)) clear_tables(exec);
    find_columns(
        exec, {0, c.rows}, [=](Index row) { return columns + c.offsets[row]; },
        [](Index, std::int64_t) {});
    longest_carry_ = reduce(exec, "spgemm", c.rows, [&](std::int64_t row) {
                       return greatest<std::int64_t>{has_long_sums(row) ? row_length(c, row) : 0};
                     }).value;
    if (longest_carry_ == 0) return;
    carrying_workers_ = std::min(workers_, c.nnz / longest_carry_);
    make_room(exec, carries_, "spgemm carries", carrying_workers_ * longest_carry_ * value_bytes_);
  }

  template <class T>
  void multiply(const host_exec& exec, const factor_values<T>& values, T* c_values) {
    for_each_row(exec, workers_, {0, c_.rows}, [&](std::int64_t worker, Index row) {
      if (has_long_sums(row)) return;
      T* const sums = c_values + c_.offsets[row];
      std::fill_n(sums, row_length(c_, row), T{});
      for_each_term(worker, row, values, [=](std::int64_t place, T term) { sums[place] += term; });
    });
    for_each_row(exec, carrying_workers_, {0, c_.rows}, [&](std::int64_t worker, Index row) {
      if (!has_long_sums(row)) return;
      T* const sums = c_values + c_.offsets[row];
      T* const carries = reinterpret_cast<T*>(carries_.data()) + worker * longest_carry_;
      std::fill_n(sums, row_length(c_, row), T{});
      std::fill_n(carries, row_length(c_, row), T{});
      for_each_term(worker, row, values, [=](std::int64_t place, T term) {
        add_compensated(sums[place], carries[place], term);
      });
    });
  }

  std::size_t bytes() const { return bytes_of(tables_, carries_); }

 private:
  bool has_long_sums(std::int64_t row) const {
    const std::int64_t steps = factors_.steps(row);
    if (factors_.b_is_tidy) return steps > most_plain_terms;
    std::int64_t products = 0;  // any of which may be duplicates
    for (std::int64_t step = 0; step < steps && products <= most_plain_terms; ++step)
      products += row_length(factors_.b, factors_.taken_row(static_cast<Index>(row), step));
    return products > most_plain_terms;
  }

  /// As many as a result of that many entries allows. Returns whether there are new ones.
  bool grow_tables(const host_exec& exec, std::int64_t entries) {
    constexpr std::int64_t index_bytes = sizeof(Index);
    const std::int64_t allowance =
        host_tuning::table_allowance_bytes + 8 * factors_.a.rows + entries * allowance_per_entry_;
    const std::int64_t tables = std::min(
        wanted_workers_, allowance / index_bytes / std::max<std::int64_t>(factors_.b.cols, 1));
    if (tables * host_tuning::table_gain < wanted_workers_ ||
        tables * factors_.b.cols <= tables_.size()) {
      return false;
    }
    workers_ = tables;
    tables_ = {};  // or there would be two sets at once
    make_room(exec, tables_, "spgemm tables", workers_ * factors_.b.cols);
    clear_tables(exec);
    return true;
  }

  void clear_tables(const host_exec& exec) {
    for_each(exec, "spgemm", tables_.size(),
             [slots = tables_.data()](std::int64_t i) { slots[i] = -1; });
  }

  Index* table_of(std::int64_t worker) {
    return tables_.size() == 0 ? nullptr : tables_.data() + worker * factors_.b.cols;
  }

  /// Workers take batches of rows as they come free.
  template <class Visit>
  void for_each_row(const host_exec& exec, std::int64_t workers, row_range rows,
                    const Visit& visit) const {
    const std::int64_t batch = std::clamp<std::int64_t>((rows.end - rows.first) / (64 * workers_),
                                                        1, host_tuning::most_rows_per_batch);
    std::atomic<std::int64_t> next = rows.first;
    run_tasks(exec, "spgemm", workers, schedule::even, [&](std::int64_t worker) {
      for (std::int64_t first = next.fetch_add(batch); first < rows.end;
           first = next.fetch_add(batch)) {
        const std::int64_t end = std::min(rows.end, first + batch);
        for (std::int64_t row = first; row < end; ++row) visit(worker, static_cast<Index>(row));
      }
    });
  }

  template <class Visit>
  void for_each_column(Index row, Visit visit) const {
    const factor_patterns<Index, Offset> factors = factors_;  // which no store can alias
    for (std::int64_t step = 0, steps = factors.steps(row); step < steps; ++step) {
      const Offset* const range = factors.b.offsets + factors.taken_row(row, step);
      for (Offset k = range[0], end = range[1]; k < end; ++k) visit(factors.b.columns[k]);
    }
  }

  /// Writes each row's columns to target(row), if that is not null, and reports their number.
  template <class Target, class Report>
  void find_columns(const host_exec& exec, row_range rows, const Target& target,
                    const Report& report) {
    if (tables_.size() > 0) {
      return for_each_row(exec, workers_, rows, [&](std::int64_t worker, Index row) {
        report(row, mark_columns(table_of(worker), row, target(row)));
      });
    }
    std::vector<vector<Index, host_space>> lists(static_cast<std::size_t>(workers_));
    std::mutex allocating;  // the caller's allocator need not be safe for threads
    for_each_row(exec, workers_, rows, [&](std::int64_t worker, Index row) {
      auto& list = lists[static_cast<std::size_t>(worker)];
      const std::int64_t count = sort_columns(exec, allocating, list, row);
      if (Index* const columns = target(row)) std::copy_n(list.data(), count, columns);
      report(row, count);
    });
  }

  /// A slot holds the last row that had its column.
  std::int64_t mark_columns(Index* table, Index row, Index* columns) const {
    std::int64_t count = 0;
    if (columns == nullptr) {
      for_each_column(row, [&](Index column) {
        count += table[column] != row ? 1 : 0;
        table[column] = row;
      });
      return count;
    }
    const std::int64_t cols = factors_.b.cols;
    const std::int64_t length = row_length(c_, row);
    if (length * host_tuning::scanned_row_sparsity >= cols) {
      for_each_column(row, [=](Index column) { table[column] = row; });
      for (Index column = 0; count < length; ++column) {
        columns[count] = column;
        count += table[column] == row ? 1 : 0;
      }
      return count;
    }
    for_each_column(row, [&](Index column) {
      if (table[column] != row) columns[count++] = column;
      table[column] = row;
    });
    std::sort(columns, columns + count);
    return count;
  }

  /// Leaves the row's columns in `list`, which grows only while distinct ones nearly fill it.
  std::int64_t sort_columns(const host_exec& exec, std::mutex& allocating,
                            vector<Index, host_space>& list, Index row) const {
    std::int64_t count = 0;
    const auto merge = [&] {
      std::sort(list.data(), list.data() + count);
      count = std::unique(list.data(), list.data() + count) - list.data();
    };
    for_each_column(row, [&](Index column) {
      if (count == list.size()) {
        merge();
        if (4 * count >= 3 * list.size()) {
          const std::scoped_lock lock(allocating);
          vector<Index, host_space> longer(exec, without_initializing, "spgemm columns",
                                           count + count / 2 + 16);
          std::copy_n(list.data(), count, longer.data());
          list = std::move(longer);
        }
      }
      list.data()[count++] = column;
    });
    merge();
    return count;
  }

  /// Calls add(place in C's row, term) for each scalar product, in the order of the steps.
  template <class T, class Add>
  void for_each_term(std::int64_t worker, Index row, const factor_values<T> values, Add add) {
    const factor_patterns<Index, Offset> factors = factors_;
    const Index* const columns = c_.columns + c_.offsets[row];
    const Offset length = row_length(c_, row);
    const auto walk = [&](auto place_of) {
      for (std::int64_t step = 0, steps = factors.steps(row); step < steps; ++step) {
        const T multiple = values.multiple(factors, row, step);
        const Offset* const range = factors.b.offsets + factors.taken_row(row, step);
        for (Offset k = range[0], end = range[1]; k < end; ++k) {
          add(place_of(factors.b.columns[k]), multiple * values.of_b(k));
        }
      }
    };
    Index* const table = table_of(worker);
    if (table == nullptr)
      return walk([=](Index column) { return first_at_least(columns, length, column); });
    for (Index place = 0; place < length; ++place) table[columns[place]] = place;
    walk([=](Index column) { return table[column]; });
  }

  factor_patterns<Index, Offset> factors_;
  raw_pattern<Index, Offset> c_{};
  std::int64_t value_bytes_, allowance_per_entry_, least_entries_, wanted_workers_;
  std::int64_t workers_, carrying_workers_ = 0, longest_carry_ = 0;
  vector<Index, host_space> tables_;
  vector<std::byte, host_space> carries_;
};

template <class Index, class Offset>
using product_engine = host_product_engine<Index, Offset>;

}  // namespace kernels::impl::spgemm
