// What holds for any bytes at all. The fuzzer and the seeded tests share it, so it has no Catch2.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <kernels/kernels.hpp>

#include "support/files.hpp"

namespace test {

inline void demand(bool holds, const std::string& property) {
  if (!holds) throw std::logic_error("the reader broke this: " + property);
}

template <class T>
bool same_or_both_nan(T a, T b) {
  const auto same = [](auto x, auto y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  return same(std::real(a), std::real(b)) && same(std::imag(a), std::imag(b));
}

template <class T, class Index, class Offset>
class reader_properties {
 public:
  /// Returns whether the text was accepted. Throws `std::logic_error` if a property does not hold.
  bool check(const std::string& text) const {
    const std::string path = folder_.write("a.mtx", text);
    const outcome first = read(path, 1);
    demand(first == read(path, 3), "the thread count changes nothing");
    if (first.matrix) {
      check_matrix(*first.matrix, path);
    } else if (!first.refusal.empty()) {
      demand(first.refusal.find(path) != std::string::npos, "a refusal names the file");
      demand(std::ranges::all_of(first.refusal, [](char c) { return c >= ' ' && c <= '~'; }),
             "a refusal is printable");
    }
    if (!text.starts_with("\x1f\x8b") && text.find('\r') == std::string::npos) {
      std::string windows;
      for (const char c : text) windows += c == '\n' ? std::string("\r\n") : std::string(1, c);
      demand(first == read(folder_.write("a.mtx", windows), 1), "CR LF changes nothing");
    }
    return first.matrix.has_value();
  }

 private:
  using sparse = kernels::csr_matrix<T, kernels::host_space, Index, Offset>;
  /// A sanitizer aborts where an allocation would only fail.
  static constexpr std::int64_t most_allocated = 10000;

  struct outcome {
    std::optional<sparse> matrix;
    std::string refusal;

    bool operator==(const outcome& other) const {
      if (!matrix || !other.matrix) return !matrix && !other.matrix && refusal == other.refusal;
      const auto same = [](auto a, auto b, auto equal) {
        return std::equal(a.data(), a.data() + a.size(), b.data(), b.data() + b.size(), equal);
      };
      return matrix->cols() == other.matrix->cols() &&
             same(matrix->row_offsets(), other.matrix->row_offsets(), std::equal_to{}) &&
             same(matrix->column_indices(), other.matrix->column_indices(), std::equal_to{}) &&
             same(matrix->values(), other.matrix->values(), same_or_both_nan<T>);
    }
  };

  static outcome read(const std::string& path, int threads) {
    try {
      kernels::matrix_market_reader reader(path);
      const std::int64_t rows = reader.header().rows;
      if (rows > most_allocated && rows <= INT32_MAX) return {};
      return {reader.read<T, Index, Offset>(kernels::host_exec(threads)), ""};
    } catch (const kernels::error& refusal) {
      return {std::nullopt, refusal.what()};
    }
  }

  void check_matrix(const sparse& a, const std::string& path) const {
    const kernels::host_exec exec(1);
    demand(kernels::is_sorted_and_merged(exec, a), "rows are sorted and merged");
    kernels::write_matrix_market(folder_.path("b.mtx"), a);
    demand(read(folder_.path("b.mtx"), 1) == read(path, 1), "it reads back as it was written");
    if (a.cols() > most_allocated || a.rows() * a.cols() > most_allocated) return;
    const auto dense = kernels::read_dense_matrix_market<T>(exec, path);
    const auto expanded = kernels::to_dense(exec, a);
    demand(std::equal(dense.data(), dense.data() + dense.size(), expanded.data(),
                      expanded.data() + expanded.size(), same_or_both_nan<T>),
           "the dense reader agrees");
  }

  scratch_folder folder_;
};

/// One of each format, field and symmetry.
inline std::vector<std::string> sample_files() {
  return {banner("coordinate real general") +
              "% c\n3 4 5\n3 4 1e-3\n1 2 0\n\n3 1 +2.\n3 4 0.5D1\n1 1 7\n",
          banner("coordinate integer symmetric") + "3 3 4\n1 1 1\n2 1 -5\n2 3 4\n2 1 2\n",
          banner("coordinate pattern general") + "2 3 3\n1 3\n2 1\n1 2\n",
          banner("coordinate real skew-symmetric") + "3 3 3\n1 1 0\n2 1 5\n3 1 inf\n",
          banner("coordinate complex hermitian") + "2 2 2\n1 1 1 0\n2 1 3 -4\n",
          banner("array real general") + "2 2\n1\n0x1.8p1\nnan\n-0\n",
          banner("array real skew-symmetric") + "3 3\n1\n2\n3\n",
          banner("array complex symmetric") + "2 2\n1 2\n3 4\n5 6\n",
          "%%MatrixMarket vector coordinate real general\n4 2\n4 1.5\n2 1e-400\n"};
}

}  // namespace test
