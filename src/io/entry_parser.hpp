// Turns a run of lines into entries. It knows nothing of the other runs.
#pragma once

#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "io/entries.hpp"
#include "io/fields.hpp"
#include "io/header.hpp"

namespace kernels::impl::io {

template <class T, class Index>
class entry_parser {
 public:
  explicit entry_parser(const open_file& file)
      : header_(file.header),
        indices_(header_.format == matrix_market_format::array ? 0
                 : file.is_vector                              ? 1
                                                               : 2),
        numbers_(header_.field == matrix_market_field::pattern   ? 0
                 : header_.field == matrix_market_field::complex ? 2
                                                                 : 1) {}

  /// After a `line_fault`, `run` has the entries before it, and its last line is the faulty one.
  void parse(const std::string& whole, entry_run<T, Index>& run) const {
    for (std::string_view text = whole; !text.empty();) {
      ++run.lines;
      entry<T, Index> found{0, 0, T{1}};
      if (!take_plain_line(text, found)) {
        const fields line(cut_line(text));
        if (line.count == 0) continue;
        found = parse_fields(line);
      }
      const auto count = static_cast<std::int32_t>(run.entries.size());
      const auto skipped = static_cast<std::int32_t>(run.lines - 1 - count);
      if (skipped != (run.gaps.empty() ? 0 : run.gaps.back().lines)) {
        run.gaps.push_back({count, skipped});
      }
      run.entries.push_back(found);
    }
  }

 private:
  using real = real_t<T>;

  /// The quick way, for a valid line as programs write it. It leaves `text` alone for any other.
  /// The string's closing NUL ends each loop.
  bool take_plain_line(std::string_view& text, entry<T, Index>& found) const {
    const char* const start = text.data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
    const char* const end = start + text.size();
    const char* at = start;
    while (is_blank(*at)) ++at;
    const auto end_word = [&at] {
      if (!is_blank(*at)) return *at == '\n' || *at == '\r';
      while (is_blank(*++at)) {
      }
      return true;
    };
    const auto take_index = [&](Index& index, std::int64_t extent) {
      constexpr std::ptrdiff_t most_digits = 18;
      const char* const first = at;
      std::uint64_t number = 0;
      for (; *at >= '0' && *at <= '9'; ++at) number = 10 * number + std::uint64_t(*at - '0');
      index = static_cast<Index>(number - 1);
      return at - first <= most_digits && number - 1 < std::uint64_t(extent) && end_word();
    };
    const auto take_real = [&](real& number) {
      const auto [stop, status] = std::from_chars(at, end, number);
      at = stop;
      return status == std::errc{} && end_word();
    };

    real parts[2] = {1, 0};
    if (*at == '\n' || *at == '\r' || *at == '%') return false;
    if (indices_ > 0 && !take_index(found.row, header_.rows)) return false;
    if (indices_ > 1 && !take_index(found.column, header_.cols)) return false;
    if (numbers_ > 0 && !(take_real(parts[0]) && suits_field(parts[0]))) return false;
    if (numbers_ > 1 && !take_real(parts[1])) return false;
    if ((*at != '\n' && *at != '\r') || at - start > std::ptrdiff_t{longest_line}) return false;
    found.value = from_parts<T>(parts[0], parts[1]);
    text = {at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1), end};
    return true;
  }

  entry<T, Index> parse_fields(const fields& line) const {
    if (line.count != indices_ + numbers_) fail_field_count(line, describe_line());
    entry<T, Index> found{0, 0, T{1}};
    if (indices_ > 0) found.row = parse_index(line.words[0], "the row index", header_.rows);
    if (indices_ > 1) found.column = parse_index(line.words[1], "the column index", header_.cols);
    if (numbers_ == 0) return found;
    const std::string_view word = line.words[indices_];
    const auto first = parse_real<real>(word);
    if (!suits_field(first)) {
      fail_line("the banner says ", to_string(header_.field), ", but ", quote(word),
                is_whole(first) ? " is negative" : " is not a whole number");
    }
    found.value =
        from_parts<T>(first, numbers_ > 1 ? parse_real<real>(line.words[indices_ + 1]) : 0);
    return found;
  }

  std::string describe_line() const {
    constexpr const char* index_text[] = {"", "an index", "a row and a column"};
    constexpr const char* number_text[] = {"", "one value", "a real and an imaginary part"};
    return concat(index_text[indices_], indices_ > 0 && numbers_ > 0 ? ", then " : "",
                  number_text[numbers_]);
  }

  static Index parse_index(std::string_view word, const char* what, std::int64_t extent) {
    const std::int64_t index = parse_whole(word, what);
    if (index < 1 || index > extent) {
      fail_line(what, " ", index, " is outside 1 to ", extent,
                index == 0 ? ": Matrix Market counts from 1" : "");
    }
    return static_cast<Index>(index - 1);
  }

  bool suits_field(real number) const {
    if (header_.field == matrix_market_field::unsigned_integer)
      return is_whole(number) && number >= 0;
    return header_.field != matrix_market_field::integer || is_whole(number);
  }

  const matrix_market_header& header_;
  std::size_t indices_, numbers_;  ///< on each line
};

}  // namespace kernels::impl::io
