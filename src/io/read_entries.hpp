// Parses the runs of a file on several threads, and checks what no single line can tell.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "core/runtime/tasks.hpp"
#include "io/entry_parser.hpp"

namespace kernels::impl::io {

namespace host_tuning {
/// One thread reads at a time, and it cannot feed more parsers than this.
inline constexpr int most_parsers = 32;
}  // namespace host_tuning

template <class T, class Index>
class entry_reader {
 public:
  entry_reader(open_file& file, int offset_bytes)
      : file_(file),
        header_(file.header),
        offset_bytes_(offset_bytes),
        most_parsed_(offset_bytes < 8 && header_.entries > INT32_MAX ? proof_of_length
                                                                     : header_.entries) {}

  entry_runs<T, Index> read(const host_exec& exec) && {
    const int parsers =
        file_.source.is_in_memory() ? 1 : std::min(exec.concurrency(), host_tuning::most_parsers);
    run_tasks(exec, "read_matrix_market", parsers, schedule::even,
              [this](std::int64_t /*task*/) { parse_runs(); });
    report_first_fault();
    if (header_.format == matrix_market_format::array) place_array_entries();
    if (header_.symmetry != matrix_market_symmetry::general) check_half();
    if (header_.format == matrix_market_format::array &&
        header_.symmetry == matrix_market_symmetry::skew_symmetric) {
      auto& diagonal = runs_.emplace_back().entries;
      for (Index i = 0; i < header_.rows; ++i) diagonal.push_back({i, i, T{}});
    }
    return std::move(runs_);
  }

 private:
  /// A file whose count is too large for its offsets is refused after so many entries. One that
  /// ends sooner is told that its count is wrong.
  static constexpr std::int64_t proof_of_length = 1 << 16;

  /// Runs are taken in order and always finished, so the first fault is found at any thread count.
  void parse_runs() {
    const entry_parser<T, Index> parser(file_);
    std::string text;
    entry_run<T, Index> growing;
    std::unique_lock lock(mutex_);
    while (!has_failed_ && parsed_ <= most_parsed_ && file_.source.has_more()) {
      std::exception_ptr& fault = faults_.emplace_back();
      entry_run<T, Index>& run = runs_.emplace_back();
      growing.entries.clear();
      growing.gaps.clear();
      growing.lines = 0;
      try {
        file_.source.next_run(text);
        lock.unlock();
        parser.parse(text, growing);
        run = growing;  // a copy has no spare capacity
      } catch (...) {
        fault = std::current_exception();
        run = std::move(growing);
        growing = {};
      }
      if (!lock.owns_lock()) lock.lock();
      parsed_ += std::ssize(run.entries);
      has_failed_ |= fault != nullptr;
    }
  }

  void report_first_fault() {
    std::int64_t line = file_.source.line();
    std::int64_t count = 0;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      entry_run<T, Index>& run = runs_[i];
      run.lines_before = line;
      line += run.lines;
      if (std::ssize(run.entries) > header_.entries - count) {
        fail_at(run.line_of(header_.entries - count), "there are more entries than the ",
                header_.entries, " that the size line gives");
      }
      count += std::ssize(run.entries);
      if (count > most_parsed_) {
        detail::check_csr_sizes(concat(file_.source.path(), ":", file_.source.line()), header_.rows,
                                header_.cols, header_.entries, sizeof(Index), offset_bytes_);
      }
      try {
        if (faults_[i]) std::rethrow_exception(faults_[i]);
      } catch (const line_fault& fault) {
        fail_at(line, fault.cause);
      }
    }
    if (count < header_.entries) {
      fail_at(line, "the file ends after ", count, " entries, but the size line gives ",
              header_.entries);
    }
  }

  void place_array_entries() {
    std::int64_t row = first_stored_row(header_.symmetry, 0);
    std::int64_t column = 0;
    for (auto& run : runs_) {
      for (auto& next : run.entries) {
        next.row = static_cast<Index>(row);
        next.column = static_cast<Index>(column);
        if (++row == header_.rows) row = first_stored_row(header_.symmetry, ++column);
      }
    }
  }

  void check_half() const {
    bool has_lower = false;
    bool has_upper = false;
    for (const auto& run : runs_) {
      for (std::int64_t k = 0; const auto& [row, column, value] : run.entries) {
        has_lower |= row > column;
        has_upper |= row < column;
        if (row == column) check_diagonal(value, run, k);
        ++k;
      }
    }
    if (has_lower && has_upper) refuse_both_halves();
  }

  void check_diagonal(T value, const entry_run<T, Index>& run, std::int64_t k) const {
    if (header_.symmetry == matrix_market_symmetry::skew_symmetric && value != T{}) {
      fail_at(run.line_of(k), "the diagonal of a skew-symmetric matrix must be zero");
    }
    if (header_.symmetry == matrix_market_symmetry::hermitian && std::imag(value) != 0) {
      fail_at(run.line_of(k), "the diagonal of a hermitian matrix must be real");
    }
  }

  /// Entries may come from either half. But where both (i, j) and (j, i) are stored, nothing tells
  /// whether they add or repeat.
  void refuse_both_halves() const {
    struct place {
      Index high, low;
      std::int64_t line;
      bool is_lower;
    };
    std::vector<place> places;
    places.reserve(static_cast<std::size_t>(header_.entries));
    for (const auto& run : runs_) {
      for (std::int64_t k = 0; const auto& [row, column, value] : run.entries) {
        places.push_back(
            {std::max(row, column), std::min(row, column), run.line_of(k++), row > column});
      }
    }
    std::ranges::sort(places, {}, [](const place& p) { return std::tie(p.high, p.low, p.line); });
    const place* first = nullptr;
    for (std::size_t k = 1; k < places.size(); ++k) {
      const place& earlier = places[k - 1];
      const place& later = places[k];
      if (later.high == earlier.high && later.low == earlier.low &&
          later.is_lower != earlier.is_lower && (first == nullptr || later.line < first->line)) {
        first = &later;
      }
    }
    if (first == nullptr) return;
    const std::int64_t i = std::int64_t{first->is_lower ? first->high : first->low} + 1;
    const std::int64_t j = std::int64_t{first->is_lower ? first->low : first->high} + 1;
    fail_at(first->line, "both (", i, ", ", j, ") and (", j, ", ", i, ") are stored, but a ",
            to_string(header_.symmetry),
            " file holds one half: drop the other, or call the matrix general");
  }

  template <class... Parts>
  [[noreturn, gnu::cold]] void fail_at(std::int64_t line, const Parts&... cause) const {
    throw file_error(file_.source.path(), line, concat(cause...));
  }

  open_file& file_;
  const matrix_market_header& header_;
  int offset_bytes_;
  std::int64_t most_parsed_;

  std::mutex mutex_;  ///< guards the source and what follows, but not a run that has been taken
  entry_runs<T, Index> runs_;
  std::deque<std::exception_ptr> faults_;  ///< of each run
  std::int64_t parsed_ = 0;
  bool has_failed_ = false;
};

}  // namespace kernels::impl::io
