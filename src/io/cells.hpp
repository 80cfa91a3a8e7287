// The cells of a line of plain columns or CSV, and the numbers that they spell. What is wrong
// throws a `line_fault`.
#pragma once

#include <complex>
#include <string_view>
#include <vector>

namespace kernels::impl::io {

struct cell {
  std::string_view text;  ///< without quotation marks and the blanks around it
  bool is_quoted = false;
};

/// A semicolon, a tab, a comma, or a space for any run of blanks.
char separator_of(std::string_view line);

/// Leaves out a comment that begins with "# ", and the empty cells at the end.
void split_cells(std::string_view line, char separator, std::vector<cell>& cells);

/// True also for a misspelled or missing number, which must not pass for a heading.
bool is_meant_as_number(std::string_view text);

/// Whether it ends as NumPy, MATLAB, R or Julia end an imaginary part.
bool is_spelled_complex(std::string_view text);

/// A real number, or one such as 1+2i or (1+2j).
std::complex<double> parse_cell(std::string_view text);

}  // namespace kernels::impl::io
