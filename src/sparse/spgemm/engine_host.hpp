// The sparse product on the host: Gustavson's method, a row to a thread. A thread has a table with
// a slot for each column of B, unless those tables would outgrow the result; then it sorts and
// searches.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <type_traits>
#include <vector>

#include "sparse/spgemm/column_sort_host.hpp"
#include "sparse/spgemm/factors.hpp"
#include "sparse/spgemm/repeated_rows_host.hpp"

namespace kernels::impl::spgemm {

namespace host_tuning {
inline constexpr std::int64_t products_per_thread = 16384;
inline constexpr std::int64_t most_rows_per_batch = 512;
inline constexpr std::int64_t table_allowance_bytes = 16384;
/// Tables are worth giving up all but one thread in this many.
inline constexpr std::int64_t table_gain = 4;
/// A row with an entry in one column of this many is read off its table, and not sorted.
inline constexpr std::int64_t scanned_row_sparsity = 16;
/// Of a longer row, the columns are not gathered on the stack.
inline constexpr int most_gathered_columns = 2048;
/// The values' loop finds that many places before it stores a sum.
inline constexpr int entries_at_once = 4;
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
        workers_(wanted_workers_),
        repeats_(exec, factors_) {}

  /// Batches come in order, and the earlier ones had `known_entries`.
  void count(const host_exec& exec, const std::int64_t* /*products*/, row_range batch,
             std::int64_t known_entries, Offset* counts) {
    grow_tables(exec, std::max(known_entries, least_entries_));
    const auto store = [=](Index row, std::int64_t count) {
      counts[row] = static_cast<Offset>(count);
    };
    if (tables_.size() == 0) {
      return list_columns(
          exec, batch,
          [=](Index row, const Index* /*columns*/, std::int64_t count) { store(row, count); });
    }
    for_each_batch(exec, workers_, batch, [&](std::int64_t worker, Index first, Index end) {
      for (Index row = first; row < end; ++row) {
        store(row, row > first && repeats_.shift(row) ? counts[row - 1]
                                                      : count_columns(table_of(worker), row));
      }
    });
  }

  void fill(const host_exec& exec, const std::int64_t* /*products*/,
            const raw_pattern<Index, Offset>& c, Index* columns) {
    c_ = c;
    if (!grow_tables(exec, c.nnz)) clear_tables(exec);
    if (tables_.size() > 0) {
      fill_from_tables(exec, columns);
    } else {
      list_columns(exec, {0, c.rows}, [=](Index row, const Index* listed, std::int64_t count) {
        std::copy_n(listed, count, columns + c.offsets[row]);
      });
    }
    repeats_.release();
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
    const std::int64_t cols = std::max<std::int64_t>(factors_.b.cols, 1);
    const std::int64_t table_bytes =
        cols * std::int64_t{sizeof(Index)} +
        column_bitmap::words_for(cols) * std::int64_t{sizeof(std::uint64_t)};
    const std::int64_t allowance = host_tuning::table_allowance_bytes + 8 * factors_.a.rows +
                                   entries * allowance_per_entry_ - repeats_.bytes();
    const std::int64_t tables = std::min(wanted_workers_, allowance / table_bytes);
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
             [slots = tables_.data()](std::int64_t i) { slots[i] = 0; });
  }

  Index* table_of(std::int64_t worker) {
    return tables_.size() == 0 ? nullptr : tables_.data() + worker * factors_.b.cols;
  }

  /// Workers take batches of rows as they come free.
  template <class Visit>
  void for_each_batch(const host_exec& exec, std::int64_t workers, row_range rows,
                      const Visit& visit) const {
    const std::int64_t batch = std::clamp<std::int64_t>((rows.end - rows.first) / (64 * workers_),
                                                        1, host_tuning::most_rows_per_batch);
    std::atomic<std::int64_t> next = rows.first;
    run_tasks(exec, "spgemm", workers, schedule::even, [&](std::int64_t worker) {
      for (std::int64_t first = next.fetch_add(batch); first < rows.end;
           first = next.fetch_add(batch)) {
        visit(worker, static_cast<Index>(first),
              static_cast<Index>(std::min(rows.end, first + batch)));
      }
    });
  }

  template <class Visit>
  void for_each_row(const host_exec& exec, std::int64_t workers, row_range rows,
                    const Visit& visit) const {
    for_each_batch(exec, workers, rows, [&](std::int64_t worker, Index first, Index end) {
      for (Index row = first; row < end; ++row) visit(worker, row);
    });
  }

  template <class Visit>
  void for_each_column(Index row, Visit visit) const {
    const factor_patterns<Index, Offset> factors = factors_;  // which no store can alias
    const Index* const taken = factors.a.columns + factors.a.offsets[row];
    const std::int64_t length = row_length(factors.a, row);
    for (std::int64_t step = 0, steps = factors.steps(row); step < steps; ++step) {
      const Offset* const range = factors.b.offsets + (step < length ? taken[step] : row);
      const Index* const end = factors.b.columns + range[1];
      for (const Index* column = factors.b.columns + range[0]; column != end; ++column)
        visit(*column);
    }
  }

  /// Returns whether the row meets a column for the first time. A slot holds one more than the last
  /// row that had it. A worker's rows rise, so an unsigned comparison tells, whose carry is quick
  /// to add.
  static bool mark(Index& slot, Index row) {
    using stamp = std::make_unsigned_t<Index>;
    const bool is_new = static_cast<stamp>(slot) < static_cast<stamp>(row + 1);
    slot = row + 1;
    return is_new;
  }

  std::int64_t count_columns(Index* table, Index row) const {
    std::int64_t count = 0;
    for_each_column(row, [&](Index column) { count += mark(table[column], row) ? 1 : 0; });
    return count;
  }

  void fill_from_tables(const host_exec& exec, Index* columns) {
    const std::int64_t bits = c_.nnz > host_tuning::most_ranked_columns<Index> ? c_.cols : 0;
    const std::int64_t words = column_bitmap::words_for(bits);
    vector<std::uint64_t, host_space> bitmaps(exec, "spgemm bitmaps", workers_ * words);
    for_each_batch(exec, workers_, {0, c_.rows}, [&](std::int64_t worker, Index first, Index end) {
      const column_bitmap bitmap(bitmaps.data() + worker * words, bits);
      for (Index row = first; row < end; ++row) {
        Index* const target = columns + c_.offsets[row];
        const std::int64_t length = row_length(c_, row);
        if (const auto shift = row > first ? repeats_.shift(row) : std::nullopt) {
          for (std::int64_t k = 0; k < length; ++k) target[k] = target[k - length] + *shift;
        } else {
          fill_row(table_of(worker), bitmap, row, target, length);
        }
      }
    });
  }

  void fill_row(Index* table, const column_bitmap& bitmap, Index row, Index* columns,
                std::int64_t length) const {
    std::int64_t count = 0;
    if (length * host_tuning::scanned_row_sparsity >= c_.cols) {
      for_each_column(row, [=](Index column) { table[column] = row + 1; });
      for (Index column = 0; count < length; ++column) {
        columns[count] = column;
        count += table[column] == row + 1 ? 1 : 0;
      }
    } else if (length <= host_tuning::most_gathered_columns) {
      // Every candidate is written and only a new one kept, since a branch would be mispredicted.
      Index gathered[host_tuning::most_gathered_columns + 1];
      for_each_column(row, [&](Index column) {
        gathered[count] = column;
        count += mark(table[column], row) ? 1 : 0;
      });
      if (length <= host_tuning::most_ranked_columns<Index>)
        return sort_by_rank(gathered, length, columns);
      bitmap.sort(gathered, length, columns);
    } else {
      for_each_column(row, [&](Index column) {
        if (mark(table[column], row)) columns[count++] = column;
      });
      bitmap.sort(columns, length, columns);
    }
  }

  /// Calls use(row, its columns, their number), without tables.
  template <class Use>
  void list_columns(const host_exec& exec, row_range rows, const Use& use) const {
    std::vector<vector<Index, host_space>> lists(static_cast<std::size_t>(workers_));
    std::mutex allocating;  // the caller's allocator need not be safe for threads
    for_each_row(exec, workers_, rows, [&](std::int64_t worker, Index row) {
      auto& list = lists[static_cast<std::size_t>(worker)];
      const std::int64_t count = sort_columns(exec, allocating, list, row);
      use(row, list.data(), count);
    });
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
        constexpr int group = host_tuning::entries_at_once;
        std::int64_t k = range[0];
        const std::int64_t end = range[1];
        for (; k + group <= end; k += group) {
          std::int64_t places[group];
          for (int e = 0; e < group; ++e) places[e] = place_of(factors.b.columns[k + e]);
          for (int e = 0; e < group; ++e) add(places[e], multiple * values.of_b(k + e));
        }
#pragma GCC unroll 1
        for (; k < end; ++k) add(place_of(factors.b.columns[k]), multiple * values.of_b(k));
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
  repeated_rows<Index, Offset> repeats_;
  vector<Index, host_space> tables_;
  vector<std::byte, host_space> carries_;
};

template <class Index, class Offset>
using product_engine = host_product_engine<Index, Offset>;

}  // namespace kernels::impl::spgemm
