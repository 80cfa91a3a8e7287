#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <kernels/io/bytes.hpp>

#include "file_names.hpp"

struct archive;

namespace kernels::tool {

/// The text of a file, or of one member if it is a tar archive. Nothing is unpacked to the disk.
class input_text {
 public:
  /// Unless a member is named, it is NAME/NAME`suffix`.mtx, as in the SuiteSparse collection.
  /// With a null suffix, one must be named.
  input_text(const input_name& name, const char* suffix);
  input_text(const input_text&) = delete;
  input_text& operator=(const input_text&) = delete;

  /// As a `byte_source` does.
  std::size_t read(char* bytes, std::size_t size);

  /// For messages: the file's name, or ARCHIVE:MEMBER.
  std::string name() const { return found_.empty() ? file_ : file_ + ":" + found_; }
  /// The archive's NAME_b.mtx, or empty. It is known once the text has been read.
  const std::string& right_hand_side() const { return right_hand_side_; }

 private:
  void open();
  /// Goes on to the next member that is wanted, and returns its path: empty if this is no archive.
  std::optional<std::string> find_member();
  bool has_suffix(const std::string& path, const std::string& suffix) const;
  void read_to_end();
  void check(std::ptrdiff_t status) const;
  [[noreturn]] void refuse_missing_member() const;

  std::string file_, member_;
  const char* suffix_;
  byte_source bytes_;
  std::vector<char> block_;
  std::exception_ptr fault_;  ///< of `bytes_`, which must not pass through libarchive
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::string found_, right_hand_side_;
  std::string listing_;  ///< the first few .mtx members
};

}  // namespace kernels::tool
