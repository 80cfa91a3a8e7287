#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <kernels/io/bytes.hpp>

#include "core/message.hpp"

namespace kernels::impl::io {

inline constexpr std::size_t longest_line = std::size_t{1} << 20;

/// What is wrong with a line. It is thrown where the line's number is not known.
struct line_fault {
  std::string cause;
};

template <class... Parts>
[[noreturn, gnu::cold]] void fail_line(const Parts&... cause) {
  throw line_fault{concat(cause...)};
}

/// Fails on a line that is not text in ASCII or UTF-8. `wanted` is what the file should have been.
void refuse_binary(std::string_view line, const char* wanted = "Matrix Market");

/// Removes the first line from `text`, and returns it without its LF, CR LF or CR.
std::string_view cut_line(std::string_view& text);

/// The text of a file: line by line, and then in runs of whole lines.
class line_reader {
 public:
  line_reader(std::string path, byte_source bytes);

  /// Valid until the next call.
  std::optional<std::string_view> next();
  /// Replaces `text` with the next lines. `line()` does not count them.
  void next_run(std::string& text);

  bool has_more() const { return !unread_.empty() || !at_end_; }
  /// Whether what is left is a single run.
  bool is_in_memory() const { return at_end_; }

  const std::string& path() const { return path_; }
  /// The number of the line last returned.
  std::int64_t line() const { return line_; }

 private:
  void read_run(std::string& text);
  void append_piece(std::string& text);

  std::string path_;
  byte_source bytes_;
  std::string run_;
  std::string_view unread_;  ///< of `run_`
  std::string unfinished_;   ///< the start of the line that follows the last run
  std::int64_t line_ = 0;
  bool at_end_ = false;
};

}  // namespace kernels::impl::io
