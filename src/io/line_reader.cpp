#include "io/line_reader.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

namespace kernels::impl {
namespace {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr int piece_bytes = 24;  // so that short inputs have several runs
#else
constexpr int piece_bytes = 256 << 10;  // it stays in a core's cache while it is parsed
#endif

// Our own files stay under this ratio, and so does a vector of ones with 17 digits, at 412.
constexpr std::int64_t most_expansion = 500;
constexpr std::int64_t free_expansion_mib = 64;

}  // namespace

std::string_view cut_line(std::string_view& text) {
  const auto is_ending = [](char c) { return c == '\n' || c == '\r'; };
  const std::string_view line(text.begin(), std::ranges::find_if(text, is_ending));
  if (line.size() > longest_line) {
    fail_line("the line is longer than the limit of ", longest_line, " bytes");
  }
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

line_reader::line_reader(std::string path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe"), gzclose) {
  if (!file_) fail("cannot open: " + std::generic_category().message(errno));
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
  const std::size_t kept = text.size();
  text.resize(kept + piece_bytes);
  const int got = gzread(file_.get(), text.data() + kept, piece_bytes);
  const int system_error = errno;
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) fail("cannot read: " + std::generic_category().message(system_error));
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status != Z_OK) {
    fail(concat("the gzip data is ", status == Z_BUF_ERROR ? "cut short" : "damaged"));
  }
  text.resize(kept + static_cast<std::size_t>(got));
  at_end_ = got < piece_bytes;

  const std::int64_t packed = gzoffset(file_.get());  // negative for a pipe
  const std::int64_t unpacked = gztell(file_.get());
  if (packed > 0 && unpacked > (free_expansion_mib << 20) && unpacked / most_expansion > packed) {
    fail(concat("the gzip data expands past the limit of ", free_expansion_mib, " MiB and ",
                most_expansion,
                " times the packed bytes read so far: unpack it first, if that is meant"));
  }
}

void line_reader::fail(const std::string& cause) const { throw file_error(path_, 0, cause); }

}  // namespace kernels::impl
