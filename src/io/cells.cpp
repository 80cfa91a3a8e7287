#include "io/cells.hpp"

#include <algorithm>
#include <string>

#include "io/fields.hpp"

namespace kernels::impl::io {
namespace {

std::string_view trimmed(std::string_view text, std::string_view around = " \t") {
  text.remove_prefix(std::min(text.find_first_not_of(around), text.size()));
  return text.substr(0, text.find_last_not_of(around) + 1);
}

/// The first of `marks` that is not between quotation marks, or else the size.
std::size_t find_unquoted(std::string_view text, std::string_view marks) {
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') is_quoted = !is_quoted;
    if (!is_quoted && marks.find(text[at]) != std::string_view::npos) return at;
  }
  return text.size();
}

/// "#N/A" is a spreadsheet's value, and no comment.
std::string_view without_comment(std::string_view line) {
  const std::size_t mark = find_unquoted(line, "#");
  return mark + 1 >= line.size() || is_blank(line[mark + 1]) ? line.substr(0, mark) : line;
}

}  // namespace

char separator_of(std::string_view line) {
  line = without_comment(line);
  const std::string_view inner = trimmed(line);
  if (find_unquoted(inner, ";") < inner.size()) return ';';
  const std::size_t tab = find_unquoted(inner, "\t");
  if (tab < inner.size() && inner[tab - 1] != ',') return '\t';
  if (find_unquoted(inner, ",") < inner.size()) return ',';
  return line.starts_with('\t') ? '\t' : ' ';
}

void split_cells(std::string_view line, char separator, std::vector<cell>& cells) {
  cells.clear();
  const std::string_view marks = separator == ' ' ? " \t" : std::string_view(&separator, 1);
  for (line = without_comment(line); !line.empty();) {
    const std::size_t end = find_unquoted(line, marks);
    const std::string_view text = trimmed(line.substr(0, end));
    line.remove_prefix(std::min(end + 1, line.size()));
    if (text.size() > 1 && text.front() == '"' && text.back() == '"') {
      cells.push_back({trimmed(text.substr(1, text.size() - 2)), true});
    } else if (separator != ' ' || !text.empty()) {
      cells.push_back({text, false});
    }
  }
  while (!cells.empty() && cells.back().text.empty()) cells.pop_back();
}

bool is_meant_as_number(std::string_view text) {
  text = trimmed(text, "+-.,([$'\" \u2212\u00a0");
  if (!text.empty() && text.front() >= '0' && text.front() <= '9') return true;
  const std::string word = lower_case(text);
  const bool is_error_value = word.starts_with('#') && (word.ends_with('!') || word.ends_with('?'));
  return word == "nan" || word == "inf" || word == "infinity" || text == "NA" || word == "n/a" ||
         word == "#n/a" || is_error_value;
}

bool is_spelled_complex(std::string_view text) {
  if (text.ends_with(')')) text.remove_suffix(1);
  return text.ends_with('i') || text.ends_with('j') || text.ends_with("im");
}

std::complex<double> parse_cell(std::string_view text) {
  if (!is_spelled_complex(text)) return parse_real<double>(text);
  std::string number(trimmed(text, "()"));
  std::erase(number, ' ');
  number.resize(number.find_last_of("ij"));
  if (const std::size_t both = number.find("+-"); both != std::string::npos) number.erase(both, 1);
  std::size_t sign = number.find_last_of("+-");
  if (sign != std::string::npos && sign > 0 && (number[sign - 1] == 'e' || number[sign - 1] == 'E'))
    sign = number.find_last_of("+-", sign - 1);
  if (sign == std::string::npos) sign = 0;
  try {
    return {sign == 0 ? 0 : parse_real<double>(number.substr(0, sign)),
            parse_real<double>(number.substr(sign))};
  } catch (const line_fault&) {
    fail_line(quote(text), " is not a number", word_processor_hint(text));
  }
}

}  // namespace kernels::impl::io
