#include "io/header.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "core/checks.hpp"
#include "core/memory/workspace.hpp"
#include "io/fields.hpp"

namespace kernels {
namespace {

// In the order of the enumerators.
constexpr std::array object_words{"matrix", "vector"};
constexpr std::array format_words{"coordinate", "array"};
constexpr std::array field_words{"real", "integer", "pattern", "complex", "unsigned-integer"};
constexpr std::array symmetry_words{"general", "symmetric", "skew-symmetric", "hermitian"};

template <class Enum, std::size_t Count>
const char* word_for(const std::array<const char*, Count>& words, Enum value) {
  const auto index = static_cast<std::size_t>(value);
  return index < Count ? words[index] : "unknown";
}

template <std::size_t Count>
int choose(const char* what, std::string_view word, const std::array<const char*, Count>& words) {
  const auto found = std::find(words.begin(), words.end(), word);
  if (found != words.end()) return static_cast<int>(found - words.begin());
  std::string choices;
  for (const char* choice : words) choices += impl::concat(choices.empty() ? "" : ", ", choice);
  impl::io::fail_line("the banner's ", what, " is ", impl::quote(word), ", not one of ", choices);
}

/// The banner in lower case, without its percent signs. Blank lines and comments may precede it.
/// If another line comes first and that is allowed, there is none, and the file is read as a table.
std::optional<std::string> find_banner(impl::io::open_file& file, bool may_be_table) {
  constexpr std::string_view example = "'%%MatrixMarket matrix coordinate real general'";
  impl::io::line_reader& source = file.source;
  while (const auto line = source.next()) {
    const std::size_t start = line->find_first_not_of(" \t");
    if (start == std::string_view::npos) continue;
    if ((*line)[start] != '%' && may_be_table) {
      file.table = impl::io::read_table(*line, source, file.header);
      return std::nullopt;
    }
    impl::io::refuse_binary(*line);
    if ((*line)[start] != '%') {
      impl::io::fail_line("this is not Matrix Market: expected a banner such as ", example,
                          ", but found ", impl::quote(*line), impl::io::word_processor_hint(*line));
    }
    const std::size_t text = std::min(line->find_first_not_of("% \t"), line->size());
    std::string banner = impl::io::lower_case(line->substr(text));
    const impl::io::fields words(banner);
    // "% MatrixMarket file made by ..." is only a comment.
    if (line->substr(start).starts_with("%%")
            ? banner.starts_with("matrixmarket")
            : words.words[0] == "matrixmarket" &&
                  std::ranges::count(format_words, words.words[2]) > 0) {
      return banner;
    }
    // After a misspelled banner, the size line and the entries could pass for a table.
    if (std::ranges::count(format_words, words.words[2]) > 0) may_be_table = false;
  }
  impl::io::fail_line(source.line() == 0 ? "the file is empty" : "the file has no banner",
                      ": expected ", example);
}

void read_banner(impl::io::open_file& file, const std::string& text) {
  const impl::io::fields banner(text);
  if (banner.count != 5) {
    impl::io::fail_field_count(banner,
                               "5 words: %%MatrixMarket, the object, format, field and symmetry");
  }
  choose("first word", banner.words[0], std::array{"matrixmarket"});
  matrix_market_header& header = file.header;
  const std::string_view field = banner.words[3] == "double" ? "real" : banner.words[3];
  file.is_vector = choose("object", banner.words[1], object_words) == 1;
  header.format = matrix_market_format{choose("format", banner.words[2], format_words)};
  header.field = matrix_market_field{choose("field", field, field_words)};
  header.symmetry = matrix_market_symmetry{choose("symmetry", banner.words[4], symmetry_words)};
  const bool is_pattern = header.field == matrix_market_field::pattern;
  if (is_pattern && header.format == matrix_market_format::array)
    impl::io::fail_line("an array cannot be a pattern");
  if ((is_pattern || header.field == matrix_market_field::unsigned_integer) &&
      header.symmetry == matrix_market_symmetry::skew_symmetric) {
    impl::io::fail_line(is_pattern ? "a pattern" : "an unsigned matrix",
                        " has no signs, so it cannot be skew-symmetric");
  }
}

/// The next line that is neither blank nor a comment.
std::optional<impl::io::fields> next_data(impl::io::line_reader& source) {
  while (const auto text = source.next()) {
    if (const impl::io::fields line(*text); line.count > 0) return line;
  }
  return std::nullopt;
}

void read_sizes(impl::io::open_file& file) {
  matrix_market_header& header = file.header;
  const bool is_array = header.format == matrix_market_format::array;
  const std::string expected = impl::concat(
      "the size line (rows", file.is_vector ? "" : ", columns", is_array ? ")" : ", entries)");
  const auto line = next_data(file.source);
  if (!line) impl::io::fail_line("the file ends before ", expected);
  if (line->count != (file.is_vector ? 1U : 2U) + (is_array ? 0U : 1U)) {
    impl::io::fail_field_count(*line, expected);
  }
  std::size_t next = 0;
  const auto take = [&](const char* what) {
    const std::int64_t size = impl::io::parse_whole(line->words[next++], what);
    if (size < 0) impl::io::fail_line(what, " is negative: ", size);
    return size;
  };
  header.rows = take("the number of rows");
  header.cols = file.is_vector ? 1 : take("the number of columns");
  if (header.symmetry != matrix_market_symmetry::general && header.rows != header.cols) {
    impl::io::fail_line("the matrix is ", to_string(header.symmetry), ", but ", header.rows, " x ",
                        header.cols, " is not square");
  }
  if (!is_array) {
    header.entries = take("the number of entries");
    return;
  }
  if (__builtin_mul_overflow(header.rows, header.cols, &header.entries)) {
    impl::io::fail_line("an array of ", header.rows, " x ", header.cols, " is too large");
  }
  if (header.symmetry != matrix_market_symmetry::general) {
    const std::int64_t below_diagonal = (header.entries - header.rows) / 2;
    const bool skew = header.symmetry == matrix_market_symmetry::skew_symmetric;
    header.entries = below_diagonal + (skew ? 0 : header.rows);
  }
}

}  // namespace

const char* to_string(matrix_market_format format) noexcept {
  return word_for(format_words, format);
}
const char* to_string(matrix_market_field field) noexcept {
  return field == matrix_market_field::automatic ? "automatic" : word_for(field_words, field);
}
const char* to_string(matrix_market_symmetry symmetry) noexcept {
  return word_for(symmetry_words, symmetry);
}

impl::io::open_file::open_file(const std::string& path, byte_source bytes,
                               matrix_market_banner banner)
    : source(path, std::move(bytes)) {
  try {
    if (const auto text = find_banner(*this, banner == matrix_market_banner::optional)) {
      read_banner(*this, *text);
      read_sizes(*this);
    }
  } catch (const line_fault& fault) {
    throw file_error(path, source.line(), fault.cause);
  }
}

std::int64_t impl::io::first_stored_row(matrix_market_symmetry symmetry, std::int64_t column) {
  if (symmetry == matrix_market_symmetry::general) return 0;
  return symmetry == matrix_market_symmetry::skew_symmetric ? column + 1 : column;
}

struct KERNELS_PRIVATE matrix_market_reader::state {
  impl::io::open_file file;
};

matrix_market_reader::matrix_market_reader(const std::string& path)
    : matrix_market_reader(path, open_bytes(path)) {}
matrix_market_reader::matrix_market_reader(const std::string& name, byte_source bytes,
                                           matrix_market_banner banner)
    : state_(new state{impl::io::open_file(name, std::move(bytes), banner)}) {}
matrix_market_reader::matrix_market_reader(matrix_market_reader&&) noexcept = default;
matrix_market_reader& matrix_market_reader::operator=(matrix_market_reader&&) noexcept = default;
matrix_market_reader::~matrix_market_reader() = default;

const matrix_market_header& matrix_market_reader::header() const {
  return impl::alive("matrix_market_reader", state_).file.header;
}

impl::io::open_file& detail::reader_access::file(matrix_market_reader& reader) {
  impl::io::open_file& file = impl::alive("matrix_market_reader", reader.state_).file;
  if (file.is_consumed) {
    impl::fail("matrix_market_reader", file.source.path(), " has been read already; open it again");
  }
  return file;
}

}  // namespace kernels
