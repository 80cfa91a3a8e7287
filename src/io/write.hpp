#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include <kernels/io/matrix_market.hpp>
#include <kernels/sparse/extract.hpp>

#include "core/checks.hpp"
#include "io/entries.hpp"
#include "io/header.hpp"
#include "io/output_file.hpp"
#include "sparse/format/csr.hpp"

namespace kernels::impl::io {

inline constexpr const char* writing = "write_matrix_market";

template <class T>
class entry_writer {
 public:
  entry_writer(const std::string& path, matrix_market_format format,
               const matrix_market_options& options)
      : field_(field_for(format, options)), file_(path) {
    // Other readers know "hermitian" for complex files only.
    const bool plainly_symmetric = options.symmetry == matrix_market_symmetry::hermitian &&
                                   field_ != matrix_market_field::complex;
    file_.write(concat("%%MatrixMarket matrix ", to_string(format), " ", to_string(field_), " ",
                       plainly_symmetric ? "symmetric" : to_string(options.symmetry), "\n"));
  }

  output_file& file() { return file_; }

  void write_entry(std::int64_t row, std::int64_t column, T value) {
    file_.write_number(row + 1);
    file_.write(" ");
    file_.write_number(column + 1);
    if (field_ == matrix_market_field::pattern) return file_.write("\n");
    file_.write(" ");
    write_value(row, column, value);
  }

  void write_value(std::int64_t row, std::int64_t column, T value) {
    const auto real = real_part(value);
    const auto refuse = [&](const char* cause) {
      fail(writing, "the field is ", to_string(field_), ", but the entry at (", row, ", ", column,
           ") ", cause);
    };
    if (field_ != matrix_market_field::complex && std::imag(value) != 0)
      refuse("has an imaginary part");
    if (field_ == matrix_market_field::real || field_ == matrix_market_field::complex) {
      file_.write_number(real);
    } else {
      const bool is_unsigned = field_ == matrix_market_field::unsigned_integer;
      if (!is_whole(real)) refuse("is not an integer");
      if (is_unsigned && real < 0) refuse("is negative");
      file_.write_number(is_unsigned ? std::fabs(real) : real, std::chars_format::fixed);  // no −0
    }
    if (field_ == matrix_market_field::complex) {
      file_.write(" ");
      file_.write_number(std::imag(value));
    }
    file_.write("\n");
  }

 private:
  static matrix_market_field field_for(matrix_market_format format,
                                       const matrix_market_options& options) {
    if (options.field < matrix_market_field::real || options.field > matrix_market_field::automatic)
      fail(writing, int(options.field), " is not a matrix_market_field");
    if (options.symmetry < matrix_market_symmetry::general ||
        options.symmetry > matrix_market_symmetry::hermitian) {
      fail(writing, int(options.symmetry), " is not a matrix_market_symmetry");
    }
    if (options.field == matrix_market_field::pattern &&
        (format == matrix_market_format::array ||
         options.symmetry == matrix_market_symmetry::skew_symmetric)) {
      fail(writing, "a pattern can be neither dense nor skew-symmetric");
    }
    if (options.field == matrix_market_field::unsigned_integer &&
        options.symmetry == matrix_market_symmetry::skew_symmetric) {
      fail(writing, "an unsigned matrix cannot be skew-symmetric");
    }
    if (options.field != matrix_market_field::automatic) return options.field;
    return complex_number<T> ? matrix_market_field::complex : matrix_market_field::real;
  }

  matrix_market_field field_;
  output_file file_;
};

/// Fails unless `image`, found at (column, row), is what a reader would make of `value`.
template <class T>
void check_mirror(matrix_market_symmetry symmetry, std::int64_t row, std::int64_t column, T value,
                  const T* image) {
  if (image != nullptr && *image == mirrored(symmetry, value)) return;
  fail(writing, "the matrix is not ", to_string(symmetry), ": see (", row, ", ", column, ") and (",
       column, ", ", row, "), counting from 0");
}

template <class T, class Index, class Offset, class Visit>
void visit_entries(const csr_view<const T, host_space, Index, Offset>& a, Visit visit) {
  for (std::int64_t row = 0; row < a.rows(); ++row) {
    for (Offset k = a.row_offsets()[row]; k < a.row_offsets()[row + 1]; ++k) {
      visit(row, std::int64_t{a.column_indices()[k]}, a.values()[k]);
    }
  }
}

/// A sorted and merged copy of `a`, once it is known to have the symmetry that `options` claims.
template <class T, class Index, class Offset>
csr_matrix<T, host_space, Index, Offset> checked_symmetric(
    const csr_view<const T, host_space, Index, Offset>& a, const matrix_market_options& options) {
  check_square(writing, a.rows(), a.cols());
  auto sorted = sort_and_merge(host_exec{}, a);
  if (options.field == matrix_market_field::pattern)
    std::fill_n(sorted.values().data(), sorted.nnz(), T{1});
  const Index* columns = sorted.column_indices().data();
  visit_entries(std::as_const(sorted).view(), [&](std::int64_t i, std::int64_t j, T value) {
    const Index* end = columns + sorted.row_offsets()[j + 1];
    const Index* found = std::lower_bound(columns + sorted.row_offsets()[j], end, i);
    const T* image = found != end && *found == i ? &sorted.values()[found - columns] : nullptr;
    check_mirror(options.symmetry, i, j, value, image);
  });
  return sorted;
}

}  // namespace kernels::impl::io

namespace kernels::detail {

template <class T, class Index, class Offset>
void sparse_files<T, Index, Offset>::write(const std::string& path,
                                           csr_view<const T, host_space, Index, Offset> a,
                                           const matrix_market_options& options) {
  impl::check_matrix(impl::io::writing, a);
  detail::pattern_checks<host_space, Index, Offset>::validate(host_exec{}, impl::io::writing, a);
  impl::io::entry_writer<T> writer(path, matrix_market_format::coordinate, options);
  const bool whole = options.symmetry == matrix_market_symmetry::general;
  csr_matrix<T, host_space, Index, Offset> sorted;
  if (!whole) {
    sorted = impl::io::checked_symmetric(a, options);
    a = sorted;
  } else if (options.field == matrix_market_field::pattern) {
    sorted = sort_and_merge(host_exec{}, a);  // a position written twice would read back as 2
    a = sorted;
  }
  std::int64_t count = 0;
  impl::io::visit_entries(a, [&](std::int64_t i, std::int64_t j, T /*value*/) {
    if (whole || i >= j) ++count;
  });
  writer.file().write(impl::concat(a.rows(), " ", a.cols(), " ", count, "\n"));
  impl::io::visit_entries(a, [&](std::int64_t i, std::int64_t j, T value) {
    if (whole || i >= j) writer.write_entry(i, j, value);
  });
  writer.file().commit();
}

template <class T>
void dense_files<T>::write(const std::string& path, matrix_view<const T, host_space> a,
                           const matrix_market_options& options) {
  impl::check_view(impl::io::writing, "the matrix", erase_type(a), impl::access::read, alignof(T));
  const bool whole = options.symmetry == matrix_market_symmetry::general;
  if (!whole) impl::check_square(impl::io::writing, a.extent(0), a.extent(1));
  impl::io::entry_writer<T> writer(path, matrix_market_format::array, options);
  writer.file().write(impl::concat(a.extent(0), " ", a.extent(1), "\n"));
  for (std::int64_t j = 0; j < a.extent(1) && a.extent(0) > 0; ++j) {
    for (std::int64_t i = 0; i < a.extent(0); ++i) {
      if (!whole) impl::io::check_mirror(options.symmetry, i, j, a(i, j), &a(j, i));
      if (i >= impl::io::first_stored_row(options.symmetry, j)) writer.write_value(i, j, a(i, j));
    }
  }
  writer.file().commit();
}

}  // namespace kernels::detail
