#include "io/fields.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <string>
#include <type_traits>

namespace kernels::impl::io {
namespace {

template <class Number>
bool parses_plainly(std::string_view word, Number& value) {
  const char* begin = word.data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
  const char* end = begin + word.size();
  const auto [stop, status] = std::from_chars(begin, end, value);
  return status == std::errc{} && stop == end;
}

/// Fortran marks an exponent with D or Q too, or only with its sign, as in 0.1-100.
std::string with_c_exponent(std::string_view word) {
  std::string text(word);
  if (text.find_first_of("xX") != std::string::npos) return text;
  if (const std::size_t letter = text.find_first_of("dDqQ"); letter != std::string::npos) {
    text[letter] = 'e';
  } else if (const std::size_t sign = text.find_first_of("+-", 1);
             sign != std::string::npos && text.find('.') < sign &&
             text.find_first_of("eE") == std::string::npos) {
    text.insert(sign, 1, 'e');
  }
  return text;
}

[[noreturn]] void fail_number(std::string_view word) {
  if (word.find(',') != std::string_view::npos) {
    fail_line(quote(word), " holds a comma: write decimals with a point, and put only spaces or ",
              "tabs between numbers");
  }
  fail_line(quote(word), " is not a number", word_processor_hint(word));
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');  // tolower follows the locale
  }
  return lower;
}

fields::fields(std::string_view line) {
  const char* at = line.data();
  const char* const end = at + line.size();
  while (true) {
    while (at != end && is_blank(*at)) ++at;
    if (at == end || *at == '%') return;
    const char* const start = at;
    while (at != end && !is_blank(*at)) ++at;
    if (count < words.size()) words[count] = {start, at};
    ++count;
  }
}

template <class Real>
Real parse_real(std::string_view word) {
  Real value{};
  if (parses_plainly(word, value)) return value;

  // strtod takes a plus sign and hexadecimal, and tells underflow from overflow.
  static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string text = with_c_exponent(word);
  char* stop = nullptr;
  errno = 0;
  if constexpr (std::is_same_v<Real, float>) {
    value = strtof_l(text.c_str(), &stop, c_locale);
  } else {
    value = strtod_l(text.c_str(), &stop, c_locale);
  }
  if (text.empty() || stop != text.c_str() + text.size()) fail_number(word);
  if (errno == ERANGE && std::isinf(value)) {
    fail_line(quote(word), " is too large for ", std::is_same_v<Real, float> ? "float" : "double");
  }
  return value;
}

template float parse_real(std::string_view);
template double parse_real(std::string_view);

std::int64_t parse_whole(std::string_view word, const char* what) {
  std::int64_t whole = 0;
  if (parses_plainly(word, whole)) return whole;
  const auto value = parse_real<double>(word);
  if (value != std::trunc(value)) fail_line(what, " ", quote(word), " is not a whole number");
  if (std::fabs(value) > 0x1p53) fail_line(what, " ", quote(word), " is too large");
  return static_cast<std::int64_t>(value);
}

const char* word_processor_hint(std::string_view word) {
  if (std::ranges::any_of(word, [](char c) { return static_cast<unsigned char>(c) > 127; })) {
    return ": it has a character outside ASCII, such as a typeset minus or a no-break space";
  }
  return word.find('"') == std::string_view::npos ? "" : ": remove the quotation marks";
}

void fail_field_count(const fields& line, std::string_view expected) {
  for (const std::string_view word : line.words) {
    if (word.find_first_of(",;") != std::string_view::npos) {
      fail_line("expected ", expected, ", but found ", quote(word),
                ": put only spaces or tabs between numbers, not commas or semicolons");
    }
    if (const char* hint = word_processor_hint(word); *hint != 0) {
      fail_line("expected ", expected, ", but found ", quote(word), hint);
    }
  }
  fail_line("expected ", expected, ", but the line has ", line.count,
            line.count == 1 ? " field" : " fields");
}

}  // namespace kernels::impl::io
