#pragma once

#include <zlib.h>

#include <charconv>
#include <filesystem>
#include <string>
#include <string_view>

namespace kernels::impl::io {

/// Text that takes the place of `path` only on `commit`. Until then the old file stays whole.
/// A device, a pipe or /dev/stdout is written directly.
class output_file {
 public:
  explicit output_file(std::string path);
  output_file(const output_file&) = delete;
  output_file& operator=(const output_file&) = delete;
  ~output_file();

  void write(std::string_view text);

  /// The shortest spelling that reads back to the same bits.
  template <class Number, class... Format>
  void write_number(Number number, Format... format) {
    char digits[320];  // the largest double in fixed format
    write({digits, std::to_chars(digits, digits + sizeof digits, number, format...).ptr});
  }

  void commit();

 private:
  void open();
  void open_beside(const std::filesystem::path& target);
  void flush();
  void discard() noexcept;
  [[noreturn]] void fail(int system_error) const;

  std::string path_;
  std::string target_;     ///< `path_` with its links followed
  std::string temporary_;  ///< empty if `path_` is written directly
  bool is_named_ = false;  ///< whether `temporary_` exists, and is ours to remove
  int descriptor_ = -1;
  gzFile stream_ = nullptr;
  std::string pending_;
};

}  // namespace kernels::impl::io
