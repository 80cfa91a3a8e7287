#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

#include <kernels/core/array.hpp>
#include <kernels/core/built.hpp>
#include <kernels/core/exec.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/view.hpp>
#include <kernels/io/bytes.hpp>
#include <kernels/sparse/csr.hpp>

namespace kernels {

enum class matrix_market_format : int { coordinate, array };
/// `automatic` is for writing only.
enum class matrix_market_field : int {
  real,
  integer,
  pattern,
  complex,
  unsigned_integer,
  automatic
};
enum class matrix_market_symmetry : int { general, symmetric, skew_symmetric, hermitian };
/// Where it is optional, a file without one is read as a table: plain columns or CSV.
enum class matrix_market_banner : int { required, optional };

/// The word that a file's banner uses.
KERNELS_API const char* to_string(matrix_market_format format) noexcept;
KERNELS_API const char* to_string(matrix_market_field field) noexcept;
KERNELS_API const char* to_string(matrix_market_symmetry symmetry) noexcept;

struct KERNELS_API matrix_market_header {
  matrix_market_format format = matrix_market_format::coordinate;
  matrix_market_field field = matrix_market_field::real;
  matrix_market_symmetry symmetry = matrix_market_symmetry::general;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t entries = 0;  ///< lines of data, before mirroring
  /// The line on which a table's numbers begin; 0 for Matrix Market. A table counts as an array.
  std::int64_t table_line = 0;
};

struct KERNELS_API matrix_market_options {
  /// Writes one half. The writer refuses a matrix that lacks this symmetry.
  matrix_market_symmetry symmetry = matrix_market_symmetry::general;
  /// `automatic` is real or complex, as the scalar is. `pattern` drops the values; any other
  /// refuses a value that it cannot hold.
  matrix_market_field field = matrix_market_field::automatic;
};

class matrix_market_reader;

namespace detail {

struct reader_access;

template <class T, class Index, class Offset>
struct KERNELS_API sparse_files {
  static_assert(require_sparse<T, host_space, Index, Offset>);
  static csr_matrix<T, host_space, Index, Offset> read(const host_exec& exec,
                                                       matrix_market_reader& reader);
  static void write(const std::string& path, csr_view<const T, host_space, Index, Offset> a,
                    const matrix_market_options& options);
};

template <class T>
struct KERNELS_API dense_files {
  static_assert(require_scalar<T>::value);
  static matrix<T, host_space> read(const host_exec& exec, matrix_market_reader& reader);
  static void write(const std::string& path, matrix_view<const T, host_space> a,
                    const matrix_market_options& options);
};

}  // namespace detail

/// An open file, plain or gzip, for choosing types from its header. It is read once.
class KERNELS_API matrix_market_reader {
 public:
  explicit matrix_market_reader(const std::string& path);
  /// From text that is not packed. `name` is for messages.
  matrix_market_reader(const std::string& name, byte_source bytes,
                       matrix_market_banner banner = matrix_market_banner::required);
  matrix_market_reader(matrix_market_reader&& other) noexcept;
  matrix_market_reader& operator=(matrix_market_reader&& other) noexcept;
  ~matrix_market_reader();

  const matrix_market_header& header() const;

  /// Sorted CSR, with duplicates added and the other half mirrored.
  template <class T, class Index = std::int32_t, class Offset = Index>
  csr_matrix<T, host_space, Index, Offset> read(const host_exec& exec = {}) {
    return detail::sparse_files<T, Index, Offset>::read(exec, *this);
  }

  /// A column-major matrix, from a file of either format.
  template <class T>
  matrix<T, host_space> read_dense(const host_exec& exec = {}) {
    return detail::dense_files<T>::read(exec, *this);
  }

 private:
  friend struct detail::reader_access;
  struct state;
  std::unique_ptr<state> state_;
};

template <class T, class Index = std::int32_t, class Offset = Index>
csr_matrix<T, host_space, Index, Offset> read_matrix_market(const host_exec& exec,
                                                            const std::string& path) {
  return matrix_market_reader(path).read<T, Index, Offset>(exec);
}

template <class T, class Index = std::int32_t, class Offset = Index>
csr_matrix<T, host_space, Index, Offset> read_matrix_market(const std::string& path) {
  return matrix_market_reader(path).read<T, Index, Offset>();
}

template <class T>
matrix<T, host_space> read_dense_matrix_market(const host_exec& exec, const std::string& path) {
  return matrix_market_reader(path).read_dense<T>(exec);
}

template <class T>
matrix<T, host_space> read_dense_matrix_market(const std::string& path) {
  return matrix_market_reader(path).read_dense<T>();
}

/// Writes a CSR matrix in coordinate format, with gzip if `path` ends in ".gz". An existing file is
/// replaced only once the new one is whole.
template <class A, class = detail::csr_input_of<A>, class = void>
void write_matrix_market(const std::string& path, const A& a,
                         const matrix_market_options& options = {}) {
  static_assert(std::is_same_v<typename A::space, host_space>,
                "files are written from the host: use copy_to<host_space> and fence first");
  detail::sparse_files<typename A::value_type, typename A::index_type,
                       typename A::offset_type>::write(path, a, options);
}

/// Writes a vector or a dense matrix in array format.
template <class A, class View = detail::input_of<A>>
void write_matrix_market(const std::string& path, const A& a,
                         const matrix_market_options& options = {}) {
  static_assert(std::is_same_v<typename View::space, host_space>,
                "files are written from the host: use copy_to<host_space> and fence first");
  using T = typename View::value_type;
  const View x = a;
  if constexpr (View::rank == 1) {
    detail::dense_files<T>::write(
        path, matrix_view<const T, host_space>::strided(x.data(), {x.size(), 1}, {x.stride(0), 0}),
        options);
  } else {
    detail::dense_files<T>::write(path, x, options);
  }
}

}  // namespace kernels
