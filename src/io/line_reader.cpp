#include "io/line_reader.hpp"

#include <algorithm>
#include <utility>

namespace kernels::impl::io {
namespace {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr std::size_t piece_bytes = 24;  // so that short inputs have several runs
#else
constexpr std::size_t piece_bytes = 256 << 10;  // it stays in a core's cache while it is parsed
#endif

}  // namespace

void refuse_binary(std::string_view line, const char* wanted) {
  if (line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF"))
    fail_line("the file is UTF-16 text: save it as UTF-8");
  if (std::ranges::any_of(line, [](char c) { return static_cast<unsigned char>(c) < '\t'; }))
    fail_line("the file is binary, not ", wanted);
}

std::string_view cut_line(std::string_view& text) {
  const auto is_ending = [](char c) { return c == '\n' || c == '\r'; };
  const std::string_view line(text.begin(), std::ranges::find_if(text, is_ending));
  if (line.size() > longest_line) {
    refuse_binary(line.substr(0, longest_line));
    fail_line("the line is longer than the limit of ", longest_line, " bytes");
  }
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

line_reader::line_reader(std::string path, byte_source bytes)
    : path_(std::move(path)), bytes_(std::move(bytes)) {
  if (!bytes_) fail("matrix_market_reader", "the source of ", path_, " is empty");
  read_run(run_);
  unread_ = run_;
  if (unread_.starts_with("\xEF\xBB\xBF")) unread_.remove_prefix(3);
}

std::optional<std::string_view> line_reader::next() {
  if (unread_.empty() && !at_end_) {
    read_run(run_);
    unread_ = run_;
  }
  if (unread_.empty()) return std::nullopt;
  ++line_;
  return cut_line(unread_);
}

void line_reader::next_run(std::string& text) {
  if (unread_.empty()) {
    read_run(text);
  } else {
    text = std::exchange(unread_, {});
  }
}

void line_reader::read_run(std::string& text) {
  text = unfinished_;
  unfinished_.clear();
  // A line past the limit is handed on as it is, and `cut_line` refuses it.
  while (!at_end_ && text.size() <= longest_line + 1) {
    append_piece(text);
    if (at_end_) return;
    // A CR at the very end may be half of a CR LF.
    const std::size_t last = text.find_last_of("\r\n", text.size() - (text.back() == '\r' ? 2 : 1));
    if (last != std::string::npos) {
      unfinished_.assign(text, last + 1);
      text.resize(last + 1);
      return;
    }
  }
}

void line_reader::append_piece(std::string& text) {
  std::size_t filled = text.size();
  text.resize(filled + piece_bytes);
  while (filled < text.size() && !at_end_) {
    const std::size_t got = bytes_(text.data() + filled, text.size() - filled);
    filled += got;
    at_end_ = got == 0;
  }
  text.resize(filled);
}

}  // namespace kernels::impl::io
