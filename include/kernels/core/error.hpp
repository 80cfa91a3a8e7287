#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include <kernels/core/macros.hpp>

namespace kernels {

/// The base of everything the library throws.
class KERNELS_API error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Wrong shapes, indices, options or overlap. Nothing was written, unless a kernel came upon a
/// column outside the matrix.
class KERNELS_API argument_error : public error {
 public:
  using error::error;
};

/// A matrix is too large for the index or offset type that was asked for.
class KERNELS_API size_error : public error {
 public:
  using error::error;
};

/// Memory ran out. The library stays usable.
class KERNELS_API allocation_error : public error {
 public:
  using error::error;
};

/// There is no usable GPU, or CUDA reported a fault.
class KERNELS_API device_error : public error {
 public:
  using error::error;
};

/// BLAS, LAPACK, cuBLAS or cuSOLVER cannot be loaded, or reports a failure.
class KERNELS_API library_error : public error {
 public:
  using error::error;
};

/// A diagonal entry or pivot cannot be inverted.
class KERNELS_API singular_error : public error {
 public:
  singular_error(const std::string& message, std::int64_t row, std::int64_t member = 0)
      : error(message), row_(row), member_(member) {}
  /// Counted from 0.
  std::int64_t row() const noexcept { return row_; }
  /// Of a batch; 0 for a single matrix.
  std::int64_t member() const noexcept { return member_; }

 private:
  std::int64_t row_, member_;
};

/// A file cannot be read or written. The message is `file:line: cause`, or `file: cause`.
class KERNELS_API file_error : public error {
 public:
  file_error(const std::string& path, std::int64_t line, const std::string& cause);
  /// Counted from 1; 0 if no line is at fault.
  std::int64_t line() const noexcept { return line_; }

 private:
  std::int64_t line_;
};

}  // namespace kernels
