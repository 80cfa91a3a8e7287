// Plain columns or CSV, as NumPy, MATLAB, R, pandas and spreadsheets save them.
#pragma once

#include <complex>
#include <deque>
#include <string_view>

#include <kernels/io/matrix_market.hpp>

#include "io/line_reader.hpp"

namespace kernels::impl::io {

/// Row after row.
using table_values = std::deque<std::complex<double>>;

/// Reads `first_line` and the rest of `source`, and fills in `header`. A fault of the source's
/// present line throws a `line_fault`.
table_values read_table(std::string_view first_line, line_reader& source,
                        matrix_market_header& header);

}  // namespace kernels::impl::io
