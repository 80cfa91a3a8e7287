#include <kernels/io/bytes.hpp>

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <new>
#include <system_error>
#include <utility>

#include "core/message.hpp"

namespace kernels {
namespace {

// Our own files stay under this ratio, and so does a vector of ones with 17 digits, at 412.
constexpr std::int64_t most_expansion = 500;
constexpr std::int64_t free_expansion_mib = 64;

/// gzread would do this, but cannot tell how much of a pipe it has read, which the limit needs.
class unpacking_file {
 public:
  explicit unpacking_file(std::string name) : name_(std::move(name)) {
    constexpr int gzip_only = MAX_WBITS + 16;
    if (inflateInit2(&stream_, gzip_only) != Z_OK) throw std::bad_alloc();
  }
  unpacking_file(const unpacking_file&) = delete;
  unpacking_file& operator=(const unpacking_file&) = delete;
  ~unpacking_file() {
    inflateEnd(&stream_);
    if (descriptor_ >= 0) close(descriptor_);
  }

  /// Takes what `open` or `fcntl` has just returned.
  void adopt(int descriptor) {
    if (descriptor < 0) fail("cannot open: " + std::generic_category().message(errno));
    descriptor_ = descriptor;
    is_gzip_ = has_input() && stream_.avail_in > 1 && block_[0] == 0x1f && block_[1] == 0x8b;
  }

  std::size_t read(char* bytes, std::size_t size) {
    const auto room = static_cast<uInt>(std::min(size, block_.size()));
    if (is_gzip_) return unpack(bytes, room);
    if (stream_.avail_in == 0) return read_file(bytes, size);
    const uInt count = std::min(room, stream_.avail_in);
    std::copy_n(stream_.next_in, count, bytes);
    stream_.next_in += count;
    stream_.avail_in -= count;
    return count;
  }

 private:
  std::size_t read_file(void* bytes, std::size_t size) {
    std::size_t count = 0;
    while (count < size && !at_end_) {
      const ssize_t got = ::read(descriptor_, static_cast<char*>(bytes) + count, size - count);
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) fail("cannot read: " + std::generic_category().message(errno));
      count += static_cast<std::size_t>(got);
      at_end_ = got == 0;
    }
    return count;
  }

  bool has_input() {
    if (stream_.avail_in == 0) {
      stream_.next_in = block_.data();
      stream_.avail_in = static_cast<uInt>(read_file(block_.data(), block_.size()));
    }
    return stream_.avail_in > 0;
  }

  std::size_t unpack(char* bytes, uInt room) {
    stream_.next_out = reinterpret_cast<Bytef*>(bytes);
    stream_.avail_out = room;
    while (stream_.avail_out > 0) {
      const bool has_more = has_input();
      if (is_between_members_) {
        if (!has_more || *stream_.next_in != 0x1f) break;  // gzip ignores such padding too
        inflateReset(&stream_);
      }
      const uInt offered = stream_.avail_in;
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      if (status == Z_BUF_ERROR) fail("the gzip data is cut short");
      if (status != Z_OK && status != Z_STREAM_END) fail("the gzip data is damaged");
      is_between_members_ = status == Z_STREAM_END;
      packed_ += offered - stream_.avail_in;
    }
    unpacked_ += room - stream_.avail_out;
    if (unpacked_ > (free_expansion_mib << 20) && unpacked_ / most_expansion > packed_) {
      fail(impl::concat("the gzip data expands past the limit of ", free_expansion_mib, " MiB and ",
                        most_expansion,
                        " times the packed bytes read so far: unpack it first, if that is meant"));
    }
    return room - stream_.avail_out;
  }

  [[noreturn]] void fail(const std::string& cause) const { throw file_error(name_, 0, cause); }

  std::string name_;
  int descriptor_ = -1;
  z_stream stream_{};  ///< its input is what is left of `block_`, in a plain file too
  std::array<Bytef, 64 << 10> block_{};
  std::int64_t packed_ = 0, unpacked_ = 0;
  bool is_gzip_ = false, is_between_members_ = false, at_end_ = false;
};

byte_source as_source(std::shared_ptr<unpacking_file> file) {
  return
      [file = std::move(file)](char* bytes, std::size_t size) { return file->read(bytes, size); };
}

}  // namespace

byte_source open_bytes(const std::string& path) {
  auto file = std::make_shared<unpacking_file>(path);
  file->adopt(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return as_source(std::move(file));
}

byte_source open_bytes(const std::string& name, int descriptor) {
  auto file = std::make_shared<unpacking_file>(name);
  file->adopt(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  return as_source(std::move(file));
}

}  // namespace kernels
