// The words of a line, and the numbers that they spell. What is wrong throws a `line_fault`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "io/line_reader.hpp"

namespace kernels::impl::io {

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::string lower_case(std::string_view text);

struct fields {
  /// Splits at spaces and tabs. A word that begins with % starts a comment.
  explicit fields(std::string_view line);

  std::array<std::string_view, 5> words;  ///< the first few
  std::size_t count = 0;
};

/// A whole number, also where it is spelled as a real one. `what` names it in an error.
std::int64_t parse_whole(std::string_view word, const char* what);

/// A float or double in any of C's and Fortran's spellings. What is too small becomes zero.
template <class Real>
Real parse_real(std::string_view word);

/// What an editor or a spreadsheet seems to have done to the text, to end a message with; or "".
const char* word_processor_hint(std::string_view word);

/// Fails on a line that has the wrong number of words.
[[noreturn]] void fail_field_count(const fields& line, std::string_view expected);

}  // namespace kernels::impl::io
