// inspect, for one choice of types and space.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <kernels/kernels.hpp>

#include "report.hpp"

namespace kernels::tool {

/// Of a matrix with sorted, merged rows, as the reader and the generators give.
template <class T, class Index, class Offset>
class structure {
 public:
  explicit structure(const csr_matrix<T, host_space, Index, Offset>& a)
      : rows_(a.rows()),
        cols_(a.cols()),
        nnz_(a.nnz()),
        offsets_(a.row_offsets().data()),
        columns_(a.column_indices().data()),
        values_(a.values().data()) {}

  void add_statistics(report& result) const {
    const double mean = rows_ == 0 ? 0 : static_cast<double>(nnz_) / static_cast<double>(rows_);
    std::int64_t shortest = nnz_, longest = 0, empty = 0, lower = 0, upper = 0;
    double squares = 0;
    for (std::int64_t i = 0; i < rows_; ++i) {
      const std::int64_t length = offsets_[i + 1] - offsets_[i];
      shortest = std::min(shortest, length);
      longest = std::max(longest, length);
      squares += (static_cast<double>(length) - mean) * (static_cast<double>(length) - mean);
      if (length == 0) {
        ++empty;
        continue;
      }
      lower = std::max(lower, i - columns_[offsets_[i]]);
      upper = std::max(upper, columns_[offsets_[i + 1] - 1] - i);
    }
    result.add("row_length_min", shortest);
    result.add("row_length_mean", mean);
    result.add("row_length_max", longest);
    result.add("row_length_deviation", rows_ == 0 ? 0 : std::sqrt(squares / double(rows_)));
    result.add("empty_rows", empty);
    result.add("lower_bandwidth", lower);
    result.add("upper_bandwidth", upper);
    result.add("symmetry", symmetry());
  }

  /// A character for each cell of a grid, darker where it holds more entries. Lines have a frame.
  std::vector<std::string> picture() const {
    constexpr std::string_view shades = " .:+*#";
    const std::int64_t height = std::min<std::int64_t>(rows_, 24);
    const std::int64_t width = std::min<std::int64_t>(cols_, 48);
    const auto cell = [](std::int64_t i, std::int64_t cells, std::int64_t size) {
      const double place = static_cast<double>(i) * static_cast<double>(cells) / double(size);
      return static_cast<std::size_t>(std::min(static_cast<std::int64_t>(place), cells - 1));
    };
    const std::vector<double> empty_line(static_cast<std::size_t>(width));
    std::vector counts(static_cast<std::size_t>(height), empty_line);
    double most = 0;
    for (std::int64_t i = 0; i < rows_; ++i) {
      double* const line = counts[cell(i, height, rows_)].data();
      for (Offset k = offsets_[i]; k < offsets_[i + 1]; ++k) {
        most = std::max(most, ++line[cell(columns_[k], width, cols_)]);
      }
    }
    std::vector<std::string> lines;
    for (const std::vector<double>& line : counts) {
      std::string text = "|";
      for (const double count : line) {
        const double share = count == 0 ? 0 : std::sqrt(count / most);
        text += shades[static_cast<std::size_t>(std::ceil(share * (shades.size() - 1)))];
      }
      lines.push_back(text + '|');
    }
    return lines;
  }

 private:
  static bool is_nan(T value) {
    return std::isnan(std::real(value)) || std::isnan(std::imag(value));
  }

  /// By exact comparison. An entry without its mirror image counts as unsymmetric, even if it is 0.
  const char* symmetry() const {
    if (rows_ != cols_) return "none";
    bool is_symmetric = true, is_skew = true, is_hermitian = true;
    for (std::int64_t i = 0; i < rows_; ++i) {
      for (Offset k = offsets_[i]; k < offsets_[i + 1]; ++k) {
        const Index* const end = columns_ + offsets_[columns_[k] + 1];
        const Index* const found = std::lower_bound(columns_ + offsets_[columns_[k]], end, i);
        if (found == end || *found != i) return "none";
        const T mirrored = values_[found - columns_];
        if (is_nan(mirrored) && is_nan(values_[k])) continue;
        is_symmetric = is_symmetric && mirrored == values_[k];
        is_skew = is_skew && mirrored == -values_[k];
        is_hermitian = is_hermitian && std::conj(mirrored) == values_[k];
      }
    }
    if (is_symmetric) return "symmetric";
    if (is_hermitian) return "hermitian";
    return is_skew ? "skew-symmetric" : "pattern";
  }

  std::int64_t rows_, cols_, nnz_;
  const Offset* offsets_;
  const Index* columns_;
  const T* values_;
};

/// `header` is null for a generator.
template <class Space, class T, class Index, class Offset>
void inspect(const typename Space::exec& exec, csr_matrix<T, host_space, Index, Offset> read,
             const matrix_market_header* header, report& result) {
  const structure found(read);
  found.add_statistics(result);
  std::vector<std::string> picture = found.picture();
  if (header != nullptr) {
    result.add("file_format", to_string(header->format));
    result.add("file_field", to_string(header->field));
    result.add("file_symmetry", to_string(header->symmetry));
  }
  const auto a = copy_to<Space>(exec, std::move(read));
  result.add("frobenius", nrm2(exec, a.values()));
  const spmv_plan plan(exec, a);
  result.add("plan", plan.describe());
  result.add("bytes_per_entry", plan.bytes_per_entry());
  result.add("pattern", std::move(picture));
}

}  // namespace kernels::tool
