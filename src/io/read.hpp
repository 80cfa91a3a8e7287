// From a file whose header has been read to a sparse or dense matrix.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <new>
#include <string>

#include <kernels/io/matrix_market.hpp>

#include "io/gather_rows.hpp"
#include "io/header.hpp"
#include "io/read_entries.hpp"

namespace kernels::impl::io {

/// Empties the file's table.
template <class T, class Index>
entry_runs<T, Index> take_table(open_file& file) {
  constexpr std::int64_t run_entries = 1 << 14;
  entry_runs<T, Index> runs;
  for (std::int64_t k = 0; !file.table.empty(); ++k, file.table.pop_front()) {
    const std::int64_t row = k / file.header.cols, column = k % file.header.cols;
    const auto narrowed = [&](double part) {
      const auto result = static_cast<real_t<T>>(part);
      if (std::isinf(result) && !std::isinf(part)) {
        throw file_error(file.source.path(), 0,
                         concat("the value in row ", row + 1, " and column ", column + 1,
                                " is too large for float"));
      }
      return result;
    };
    if (k % run_entries == 0) runs.emplace_back();
    const std::complex<double> value = file.table.front();
    runs.back().entries.push_back({static_cast<Index>(row), static_cast<Index>(column),
                                   from_parts<T>(narrowed(value.real()), narrowed(value.imag()))});
  }
  return runs;
}

/// Hands the file's entries to `make`, and returns its matrix.
template <class T, class Index, class Offset, class Make>
auto read_into(const host_exec& exec, open_file& file, const Make& make) {
  const std::string& path = file.source.path();
  if (file.header.field == matrix_market_field::complex && !complex_number<T>) {
    throw file_error(path, 0,
                     is_built_scalar<std::complex<real_t<T>>>
                         ? "the file is complex: read it with a complex scalar type"
                         : "the file is complex, but libkernels was built without that type: "
                           "add complex_double or complex_float to KERNELS_SCALARS");
  }
  file.is_consumed = true;
  try {
    if (file.header.table_line != 0) return make(take_table<T, Index>(file));
    return make(entry_reader<T, Index>(file, sizeof(Offset)).read(exec));
  } catch (const std::bad_alloc&) {
    fail<allocation_error>(path, "out of memory: its entries do not fit in host_space");
  }
}

}  // namespace kernels::impl::io

namespace kernels::detail {

template <class T, class Index, class Offset>
csr_matrix<T, host_space, Index, Offset> sparse_files<T, Index, Offset>::read(
    const host_exec& exec, matrix_market_reader& reader) {
  impl::io::open_file& file = reader_access::file(reader);
  const matrix_market_header& header = file.header;
  const std::string& path = file.source.path();

  check_csr_sizes(impl::concat(path, ":", file.source.line()), header.rows, header.cols, 0,
                  sizeof(Index), sizeof(Offset));
  return impl::io::read_into<T, Index, Offset>(
      exec, file, [&](impl::io::entry_runs<T, Index> runs) {
        return impl::io::gather_rows<Offset>(exec, path, header, std::move(runs));
      });
}

template <class T>
matrix<T, host_space> dense_files<T>::read(const host_exec& exec, matrix_market_reader& reader) {
  impl::io::open_file& file = reader_access::file(reader);
  const matrix_market_header& header = file.header;
  return impl::io::read_into<T, std::int64_t, std::int64_t>(exec, file, [&](const auto& runs) {
    const std::int64_t extents[] = {header.rows, header.cols};
    const std::string& label = file.source.path();
    const std::size_t bytes =
        requested_bytes({label, memory_kind::host, sizeof(T), alignof(T), 2, extents});
    impl::check_fits_memory(label, static_cast<std::int64_t>(bytes));
    matrix<T, host_space> a(exec, label, header.rows, header.cols);
    for (const auto& run : runs) {
      impl::io::visit_with_mirrors(
          run, header.symmetry, [&](std::int64_t i, std::int64_t j, T value) {
            a(i, j) = a(i, j) == T{} ? value : a(i, j) + value;  // 0 + −0 would lose the sign
          });
    }
    return a;
  });
}

}  // namespace kernels::detail
