#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include <kernels/core/macros.hpp>

namespace kernels {

/// Stores the next bytes, at most `size`, and returns how many: 0 only at the end. What it throws
/// reaches the caller of the reader. It is called by one thread at a time.
using byte_source = std::function<std::size_t(char* bytes, std::size_t size)>;

/// A file's bytes, unpacked if they are gzip. Damaged data, or data that expands past the limit,
/// throws `file_error`.
KERNELS_API byte_source open_bytes(const std::string& path);
/// The same from a descriptor's present position. It stays open, and `name` is for messages.
KERNELS_API byte_source open_bytes(const std::string& name, int descriptor);

}  // namespace kernels
