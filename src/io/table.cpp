#include "io/table.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/cells.hpp"
#include "io/fields.hpp"

namespace kernels::impl::io {
namespace {

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string_view without_sign(std::string_view text) {
  return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

/// A place that only the rest of the file can show to be clear or ambiguous.
struct doubt {
  void raise(std::int64_t at, std::string_view spelling) {
    if (line == 0) line = at, text = quote(spelling);
  }
  bool stands() const { return line != 0 && !is_settled; }

  std::int64_t line = 0;
  std::string text;
  bool is_settled = false;
};

/// The rows from the first line of numbers on, which sets their shape.
class table_body {
 public:
  struct shape {
    char separator = ' ';
    std::size_t margin = 0;  ///< empty cells on the left
    std::size_t width = 0;   ///< with the margin and the label
    bool has_labels = false, has_quoted_labels = false;
  };

  table_body(shape form, std::int64_t line) : form_(form), first_line_(line) {
    comma_pairs_.is_settled = form.separator != ',' || form.width != 2 || first_value() != 0;
    row_numbers_.is_settled = form.has_labels || cols() < 2;
  }

  char separator() const { return form_.separator; }
  std::int64_t rows() const { return std::ssize(values_) / cols(); }

  /// A heading right above the numbers tells whether a comma parts two columns.
  void note_heading(char separator, std::size_t width, std::string_view first_row) {
    if (separator != ',') comma_pairs_.raise(first_line_, first_row);
    if (separator == ',' && width == 2) comma_pairs_.is_settled = true;
  }

  void add_row(const std::vector<cell>& cells, std::string_view text, std::int64_t line) {
    check_shape(cells);
    if (!comma_pairs_.is_settled) watch_comma_pair(text, line);
    if (!row_numbers_.is_settled) watch_row_number(cells[form_.margin].text, line);
    for (std::size_t k = first_value(); k < cells.size(); ++k) {
      if (cells[k].text.empty()) fail_line("column ", k + 1, " is empty");
      values_.push_back(parse(cells[k], line));
    }
  }

  table_values finish(const std::string& path, matrix_market_header& header) && {
    const auto refuse_if = [&](const doubt& open, const char* cause) {
      if (open.stands()) throw file_error(path, open.line, open.text + cause);
    };
    refuse_if(comma_pairs_,
              " may be two numbers, or one with a decimal comma: write decimals with a point, or "
              "give the two columns a heading such as 'b1,b2'");
    refuse_if(thousands_,
              " may have decimals or a thousands separator: save the numbers without such "
              "separators, with decimal points, and with commas between them");
    if (rows() > 1) {
      refuse_if(row_numbers_,
                " begins a column that counts the rows, and so may be an index or values: remove "
                "an index (index=False, row.names=FALSE), or write its first value with '.0'");
    }
    header.format = matrix_market_format::array;
    header.field = is_complex_ ? matrix_market_field::complex : matrix_market_field::real;
    header.rows = rows();
    header.cols = cols();
    header.entries = std::ssize(values_);
    header.table_line = first_line_;
    return std::move(values_);
  }

 private:
  std::size_t first_value() const { return form_.margin + (form_.has_labels ? 1 : 0); }
  std::int64_t cols() const { return static_cast<std::int64_t>(form_.width - first_value()); }

  void check_shape(const std::vector<cell>& cells) const {
    if (cells.size() != form_.width) {
      fail_line("the line has ", cells.size(), cells.size() == 1 ? " column" : " columns",
                ", but line ", first_line_, " has ", form_.width,
                form_.separator == ',' ? "; commas part columns, so decimals need a point" : "");
    }
    for (std::size_t k = 0; k < form_.margin; ++k) {
      if (!cells[k].text.empty())
        fail_line("column ", k + 1, " is filled here, but empty in line ", first_line_);
    }
    if (form_.has_quoted_labels && !cells[form_.margin].is_quoted) {
      fail_line("line ", first_line_, " begins with a row's name in quotation marks, but this one ",
                "does not");
    }
  }

  /// "8,4" is two numbers, unless every line could be one and some line is unlike two integers.
  void watch_comma_pair(std::string_view text, std::int64_t line) {
    constexpr std::size_t usual_digits = 6;
    const std::string_view whole = text.substr(0, text.find(','));
    const std::string_view rest = text.substr(whole.size() + 1);
    const std::string_view fraction = rest.substr(0, rest.find_first_of("eE \t"));
    if (!is_digits(without_sign(whole)) || !is_digits(fraction)) {
      comma_pairs_.is_settled = true;
    } else if (whole == "-0" || (fraction.size() > 1 && fraction.front() == '0') ||
               fraction.size() > usual_digits || rest.find_first_of("eE") == fraction.size()) {
      comma_pairs_.raise(line, text);
    }
  }

  void watch_row_number(std::string_view text, std::int64_t line) {
    if (values_.empty()) first_row_number_ = text == "1" ? 1 : 0;
    row_numbers_.raise(line, text);
    row_numbers_.is_settled = text != std::to_string(first_row_number_ + rows());
  }

  std::complex<double> parse(const cell& number, std::int64_t line) {
    const std::string_view text = number.text;
    const bool is_complex = is_spelled_complex(text);
    is_complex_ |= is_complex;
    const std::size_t mark = text.find_first_of(".,");
    if (mark == std::string_view::npos) return parse_cell(text);
    if (!is_complex && text.find_last_of(".,") != mark)
      fail_line(quote(text), " has several points or commas: save it without thousands separators");
    const bool has_comma = text[mark] == ',';
    const bool may_have_comma =
        number.is_quoted || (form_.separator != ' ' && form_.width > form_.margin + 1);
    if (has_comma && !may_have_comma) return parse_cell(text);  // which names the comma

    if (decimal_mark_ == 0) decimal_mark_ = text[mark], decimal_line_ = line;
    if (decimal_mark_ != text[mark]) {
      fail_line(quote(text), " has a ", has_comma ? "comma" : "point", ", but line ", decimal_line_,
                " has a ", has_comma ? "point" : "comma",
                ": write decimals with a point, and no thousands separators");
    }
    if (has_comma || form_.separator == ';') watch_thousands(text, mark, line);
    if (!has_comma) return parse_cell(text);
    std::string with_points(text);
    std::ranges::replace(with_points, ',', '.');
    return parse_cell(with_points);
  }

  /// One number that is unlike 1,234 shows that the mark is decimal.
  void watch_thousands(std::string_view text, std::size_t mark, std::int64_t line) {
    const std::string_view before = without_sign(text.substr(0, mark));
    const std::string_view after = text.substr(mark + 1);
    thousands_.raise(line, text);
    thousands_.is_settled |= !is_digits(before) || before.size() > 3 || before.front() == '0' ||
                             !is_digits(after) || after.size() != 3;
  }

  shape form_;
  std::int64_t first_line_;
  table_values values_;
  bool is_complex_ = false;
  char decimal_mark_ = 0;
  std::int64_t decimal_line_ = 0, first_row_number_ = 0;
  doubt comma_pairs_, thousands_, row_numbers_;
};

/// Passes over titles and headings, and hands the rest to the body.
class table_parser {
 public:
  explicit table_parser(const std::string& path) : path_(path) {}

  void take(std::string_view text, std::int64_t line) {
    refuse_binary(text, "Matrix Market or columns of numbers");
    const std::string_view start =
        text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
    if (!body_ && text.find("%%") != std::string_view::npos) {
      fail_line("a banner must come first and begin its line, but found ", quote(text),
                word_processor_hint(text));
    }
    if (start.starts_with('%')) return;
    const char separator = body_ ? body_->separator() : separator_of(text);
    split_cells(text, separator, cells_);
    if (cells_.empty()) return;
    if (!body_ && start.starts_with('#') && !is_meant_as_number(cells_.front().text)) return;

    const auto is_filled = [](const cell& each) { return !each.text.empty(); };
    const auto margin = std::size_t(std::ranges::find_if(cells_, is_filled) - cells_.begin());
    // pandas and R leave the corner above the rows' labels empty. pandas numbers its headings, so
    // only the second line shows that the first was one.
    const bool is_under_corner = above_.separator == separator && above_.margin == margin + 1 &&
                                 above_.width == cells_.size();
    if (body_ && body_->rows() == 1 && is_under_corner) {
      if (!above_.is_all_digits)
        throw file_error(path_, above_.line, concat("column ", margin + 1, " is empty"));
      body_.reset();
    }
    if (!body_) begin_body({separator, margin, cells_.size(), is_under_corner}, start, line);
    if (body_) body_->add_row(cells_, start, line);
    const auto is_count = [](const cell& each) {
      return each.text.empty() || is_digits(each.text);
    };
    above_ = {line, margin, cells_.size(), separator, std::ranges::all_of(cells_, is_count)};
  }

  table_values finish(matrix_market_header& header) && {
    if (body_) return std::move(*body_).finish(path_, header);
    throw file_error(path_, heading_.line,
                     "this is not Matrix Market, and no line begins with a number" +
                         (heading_.line == 0 ? "" : ": found " + heading_.text));
  }

 private:
  /// Does nothing but remember a line that is a heading.
  void begin_body(table_body::shape form, std::string_view text, std::int64_t line) {
    const cell& first = cells_[form.margin];
    // R quotes the rows' names, and a spreadsheet a number with a comma.
    form.has_quoted_labels = !form.has_labels && first.is_quoted && form.width > form.margin + 1 &&
                             first.text.find(',') == std::string_view::npos &&
                             !cells_[form.margin + 1].is_quoted;
    form.has_labels |= form.has_quoted_labels;
    const std::string_view value = cells_[form.margin + (form.has_labels ? 1 : 0)].text;
    if (!is_meant_as_number(value) && !(form.has_labels && value.empty()))
      return heading_.raise(line, text);
    body_ = std::make_unique<table_body>(form, line);
    if (above_.width > 0 && above_.line == line - 1)
      body_->note_heading(above_.separator, above_.width, text);
  }

  struct outline {
    std::int64_t line = 0;
    std::size_t margin = 0, width = 0;
    char separator = ' ';
    bool is_all_digits = false;
  };

  const std::string& path_;
  std::vector<cell> cells_;
  outline above_;  ///< of the last line that had cells
  doubt heading_;  ///< the first
  std::unique_ptr<table_body> body_;
};

}  // namespace

table_values read_table(std::string_view first_line, line_reader& source,
                        matrix_market_header& header) {
  table_parser parser(source.path());
  for (std::optional text = first_line; text; text = source.next())
    parser.take(*text, source.line());
  return std::move(parser).finish(header);
}

}  // namespace kernels::impl::io
