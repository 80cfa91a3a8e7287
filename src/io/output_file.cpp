#include "io/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

#include "core/message.hpp"

namespace kernels::impl::io {

constexpr const char* own_descriptors = "/proc/self/fd";

output_file::output_file(std::string path) : path_(std::move(path)) {
  try {
    open();
  } catch (...) {
    discard();
    throw;
  }
}

output_file::~output_file() { discard(); }

void output_file::open() {
  namespace fs = std::filesystem;
  // Follows links by hand, to reach a target that does not exist yet, and to notice /dev/stdout and
  // its like: a file behind those is the caller's open stream, and not ours to replace.
  constexpr int most_links = 40;
  std::error_code ignored;
  fs::path target = path_;
  for (int links = 0; descriptor_ < 0 && fs::is_symlink(target, ignored); ++links) {
    if (links == most_links) fail(ELOOP);
    if (fs::equivalent(target.parent_path(), own_descriptors, ignored)) {
      descriptor_ = fcntl(std::stoi(target.filename()), F_DUPFD_CLOEXEC, 0);
    }
    target = target.parent_path() / fs::read_symlink(target, ignored);
  }

  struct stat old{};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (descriptor_ < 0 && exists && !S_ISREG(old.st_mode)) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail(errno);
  } else if (descriptor_ < 0) {
    if (exists && ::access(path_.c_str(), W_OK) != 0) fail(errno);  // renaming would not ask
    open_beside(target);
    if (exists && fchmod(descriptor_, old.st_mode & 0777) != 0) fail(errno);
  }
  // zlib closes its descriptor, and ours must stay open for fsync.
  const int duplicate = fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
  // Level 1 packs 229 to 1 at most, which is within the reader's limit.
  stream_ = gzdopen(duplicate, path_.ends_with(".gz") ? "wb1" : "wbT");
  if (stream_ != nullptr) return;
  const int cause = errno;
  close(duplicate);
  fail(cause);
}

void output_file::open_beside(const std::filesystem::path& target) {
  target_ = target;
  const std::filesystem::path folder = target.has_parent_path() ? target.parent_path() : ".";
  temporary_ = folder / concat(".kernels-", std::random_device{}());
  // A file without a name vanishes with a killed process. Not every file system has those, and
  // only /proc can name one later.
  if (::access(own_descriptors, X_OK) == 0) {
    descriptor_ = ::open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
  }
  if (descriptor_ >= 0) return;
  descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail(errno);
  is_named_ = true;
}

void output_file::write(std::string_view text) {
  pending_ += text;
  if (pending_.size() >= std::size_t{1} << 16) flush();
}

void output_file::flush() {
  if (gzfwrite(pending_.data(), 1, pending_.size(), stream_) != pending_.size()) fail(errno);
  pending_.clear();
}

void output_file::commit() {
  flush();
  if (gzclose(std::exchange(stream_, nullptr)) != Z_OK) fail(errno);
  if (temporary_.empty()) return;
  if (fsync(descriptor_) != 0) fail(errno);
  if (!is_named_ && linkat(AT_FDCWD, concat(own_descriptors, "/", descriptor_).c_str(), AT_FDCWD,
                           temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    fail(errno);
  }
  is_named_ = true;
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  is_named_ = false;
}

void output_file::discard() noexcept {
  if (stream_ != nullptr) gzclose(stream_);
  if (descriptor_ >= 0) close(descriptor_);
  if (is_named_) unlink(temporary_.c_str());
}

void output_file::fail(int system_error) const {
  throw file_error(path_, 0, "cannot write: " + std::generic_category().message(system_error));
}

}  // namespace kernels::impl::io
