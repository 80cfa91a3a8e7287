#pragma once

#include <cstdint>
#include <string>

#include <kernels/io/matrix_market.hpp>

#include "io/line_reader.hpp"
#include "io/table.hpp"

namespace kernels {
namespace impl::io {

/// A file whose banner and size line have been read, or a table that has been read whole.
struct open_file {
  open_file(const std::string& path, byte_source bytes, matrix_market_banner banner);

  line_reader source;
  matrix_market_header header;
  table_values table;
  bool is_vector = false;  ///< its lines have no column index
  bool is_consumed = false;
};

/// The first row of column j that an array file stores.
std::int64_t first_stored_row(matrix_market_symmetry symmetry, std::int64_t column);

}  // namespace impl::io

struct detail::reader_access {
  static impl::io::open_file& file(matrix_market_reader& reader);
};

}  // namespace kernels
