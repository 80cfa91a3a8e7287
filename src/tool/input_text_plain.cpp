// Takes the place of input_text.cpp where the build has no libarchive.
#include <unistd.h>

#include <kernels/core/error.hpp>

#include "input_text.hpp"

namespace kernels::tool {

input_text::input_text(const input_name& name, const char* suffix)
    : file_(name.file == standard_stream ? "standard input" : name.file),
      suffix_(suffix),
      bytes_(name.file == standard_stream ? open_bytes(file_, STDIN_FILENO) : open_bytes(file_)),
      archive_(nullptr, nullptr) {
  if (!name.member.empty() || file_.ends_with(".tar") || file_.ends_with(".tar.gz") ||
      file_.ends_with(".tgz")) {
    throw file_error(file_, 0,
                     "this program was built without libarchive: unpack the archive, or install "
                     "libarchive-dev and build again");
  }
}

std::size_t input_text::read(char* bytes, std::size_t size) { return bytes_(bytes, size); }

}  // namespace kernels::tool
