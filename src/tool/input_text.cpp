#include "input_text.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <filesystem>
#include <new>
#include <utility>

#include <kernels/core/error.hpp>

namespace kernels::tool {

// The library unpacks gzip, since libarchive neither checks its CRC nor limits its expansion.
input_text::input_text(const input_name& name, const char* suffix)
    : file_(name.file == standard_stream ? "standard input" : name.file),
      member_(name.member),
      suffix_(suffix),
      bytes_(name.file == standard_stream ? open_bytes(file_, STDIN_FILENO) : open_bytes(file_)),
      block_(std::size_t{64} << 10),
      archive_(archive_read_new(), archive_read_free) {
  open();
  auto found = find_member();
  if (!found) refuse_missing_member();
  found_ = std::move(*found);
  if (found_.empty() && !member_.empty())
    throw file_error(file_, 0, "this is not a tar archive, so it has no member " + member_);
}

void input_text::open() {
  if (!archive_) throw std::bad_alloc();
  archive_read_support_format_tar(archive_.get());
  archive_read_support_format_raw(archive_.get());
  archive_read_support_format_empty(archive_.get());
  const auto next_block = [](archive* /*unused*/, void* text, const void** block) -> la_ssize_t {
    auto& self = *static_cast<input_text*>(text);
    try {
      *block = self.block_.data();
      return static_cast<la_ssize_t>(self.bytes_(self.block_.data(), self.block_.size()));
    } catch (...) {
      self.fault_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  check(archive_read_open(archive_.get(), this, nullptr, next_block, nullptr));
}

std::optional<std::string> input_text::find_member() {
  constexpr std::size_t longest_listing = 300;
  while (true) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    check(status == ARCHIVE_WARN ? ARCHIVE_OK : status);  // a warning is about a name's encoding
    if (archive_format(archive_.get()) == ARCHIVE_FORMAT_EMPTY)
      throw file_error(file_, 0, "the file is empty");
    if (status == ARCHIVE_EOF) return std::nullopt;
    if (archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW) return "";
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_pathname(entry) == nullptr)
      continue;

    std::string path = archive_entry_pathname(entry);
    if (path.ends_with(".mtx") && !listing_.ends_with("..."))
      listing_ +=
          (listing_.empty() ? "" : ", ") + (listing_.size() < longest_listing ? path : "...");
    if (has_suffix(path, "_b")) right_hand_side_ = path;
    if (member_.empty() ? suffix_ != nullptr && has_suffix(path, suffix_)
                        : ("/" + path).ends_with("/" + member_)) {
      return path;
    }
  }
}

/// NAME is the member's folder, or the archive's name if it has no folder.
bool input_text::has_suffix(const std::string& path, const std::string& suffix) const {
  const auto member = std::filesystem::path(path).lexically_normal();
  std::filesystem::path name = member.parent_path().filename();
  if (name.empty()) {
    name = std::filesystem::path(file_).stem();
    if (name.extension() == ".tar") name = name.stem();
  }
  return member.filename() == name.string() + suffix + ".mtx";
}

std::size_t input_text::read(char* bytes, std::size_t size) {
  const la_ssize_t count = archive_read_data(archive_.get(), bytes, size);
  check(count);
  if (count == 0 && !found_.empty()) read_to_end();
  return static_cast<std::size_t>(count);
}

/// Only gzip's last bytes tell whether the member was whole.
void input_text::read_to_end() {
  if (const auto second = find_member()) {
    throw file_error(file_, 0,
                     "the archive holds both " + found_ + " and " + *second +
                         ": name one as ARCHIVE:MEMBER, or unpack it");
  }
  while (bytes_(block_.data(), block_.size()) > 0) {
  }
}

void input_text::check(std::ptrdiff_t status) const {
  if (fault_) std::rethrow_exception(fault_);
  if (status >= 0) return;
  const char* const cause = archive_error_string(archive_.get());
  throw file_error(
      file_, 0,
      std::string("the archive is damaged: ") + (cause != nullptr ? cause : "it ends early"));
}

void input_text::refuse_missing_member() const {
  if (listing_.empty())
    throw file_error(file_, 0, "this is not Matrix Market, nor an archive with a .mtx file");
  std::string wanted = member_;
  if (wanted.empty() && suffix_ != nullptr) wanted = std::string("NAME/NAME") + suffix_ + ".mtx";
  throw file_error(file_, 0,
                   (wanted.empty() ? "" : "the archive has no " + wanted + "; ") +
                       "name a member as ARCHIVE:MEMBER, one of " + listing_);
}

}  // namespace kernels::tool
