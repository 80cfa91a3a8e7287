// The matrices and vectors named on the command line, opened but not yet read.
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <kernels/kernels.hpp>

#include "commands.hpp"
#include "file_names.hpp"
#include "input_text.hpp"

namespace kernels::tool {

/// What an input is for.
struct role {
  bool may_generate;
  matrix_market_banner banner;
  const char* archive_suffix;  ///< null if the collection has no usual name for it
};

/// A file, or a generator's name where that is allowed.
class input {
 public:
  input(const std::string& name, role use) : name_(name) {
    std::error_code ignored;
    if (use.may_generate && is_generator_name(name) &&
        !std::filesystem::is_regular_file(name, ignored))
      return;
    if (use.may_generate && name != standard_stream && !std::filesystem::exists(name, ignored) &&
        name.find_first_of("./") == std::string::npos) {
      throw file_error(name, 0,
                       "there is no such file, and no such generator; those are named like "
                       "grid7-64, see solve --help");
    }
    const input_name source(name);
    is_stream_ = source.is_stream();
    text_ = std::make_shared<input_text>(source, use.archive_suffix);
    name_ = text_->name();
    file_.emplace(
        name_, [text = text_](char* bytes, std::size_t size) { return text->read(bytes, size); },
        use.banner);
  }

  bool is_stream() const { return is_stream_; }
  /// The member of its archive that is a right-hand side, or empty. Call it after reading.
  std::string archived_right_hand_side() const { return text_ ? text_->right_hand_side() : ""; }

  /// Null for a generator.
  const matrix_market_header* header() const { return file_ ? &file_->header() : nullptr; }
  bool is_complex() const { return file_ && file_->header().field == matrix_market_field::complex; }

  template <class T, class Index, class Offset>
  csr_matrix<T, host_space, Index, Offset> read_sparse() {
    return file_ ? file_->read<T, Index, Offset>() : generate_matrix<T, Index, Offset>(name_);
  }

  /// Those of the nodes of a matrix with `rows` rows.
  matrix<double, host_space> read_coordinates(std::int64_t rows) {
    if (is_complex()) throw file_error(name_, 0, "coordinates cannot be complex");
    if (file_) check_coordinates(header()->rows, header()->cols, rows);
    auto read = file_ ? file_->read_dense<double>() : generate_coordinates<double>(name_);
    check_coordinates(read.extent(0), read.extent(1), rows);
    return read;
  }

  // The rest is for a file.

  /// Those of the nodes that are a gradient's columns.
  template <class Real>
  matrix<Real, host_space> read_nodes(std::int64_t nodes) {
    if (!file_) throw file_error(name_, 0, "the coordinates for a gradient must be a file");
    if (is_complex()) throw file_error(name_, 0, "coordinates cannot be complex");
    if (header()->rows != nodes || (header()->cols != 2 && header()->cols != 3)) {
      refuse_size("these coordinates are " + shape(header()->rows, header()->cols) +
                      ", but the gradient needs a row of 2 or 3 for each of its " +
                      std::to_string(nodes) + " columns",
                  header()->rows - 1 == nodes);
    }
    return read_dense<Real>();
  }

  template <class T>
  matrix<T, host_space> read_dense() {
    return file_.value().read_dense<T>();  // NOLINT(bugprone-unchecked-optional-access)
  }

  void check_length(bool of_rows, std::int64_t length, const char* dimension) const {
    if ((of_rows ? header()->cols : header()->rows) == length) return;
    refuse_size("this is " + shape(header()->rows, header()->cols) + ", but A has " +
                    std::to_string(length) + " " + dimension + ", so it must have " +
                    std::to_string(length) + (of_rows ? " columns" : " rows"),
                !of_rows && header()->rows - 1 == length);
  }

  /// One or more columns. A table may also hold one vector as its only line.
  template <class T>
  matrix<T, host_space> read_columns(std::int64_t length) {
    if (is_table() && header()->rows == 1 && header()->cols == length) {
      const auto row = read_dense<T>();
      return copy_to<host_space>(row.view().transposed());
    }
    check_length(false, length, "rows");
    if (header()->cols == 0) throw file_error(name_, 0, "this has no columns");
    return read_dense<T>();
  }

  /// Each unknown's field.
  template <class Index>
  vector<Index, host_space> read_fields(std::int64_t unknowns) {
    constexpr double last_field = 63;
    if (is_complex()) throw file_error(name_, 0, "fields cannot be complex");
    const auto read = read_columns<double>(unknowns);
    if (read.extent(1) != 1)
      refuse_size("this has " + std::to_string(read.extent(1)) + " columns, but fields need one",
                  false);
    vector<Index, host_space> fields("fields", unknowns);
    for (std::int64_t i = 0; i < unknowns; ++i) {
      const bool is_field =
          read(i, 0) >= 0 && read(i, 0) <= last_field && read(i, 0) == std::floor(read(i, 0));
      if (!is_field)
        throw file_error(name_, 0,
                         "entry " + std::to_string(i + 1) +
                             " is no field: those are whole numbers from 0 to 63");
      fields[i] = static_cast<Index>(read(i, 0));
    }
    return fields;
  }

  /// For use beside a complex matrix.
  void refuse_split_complex() const {
    if (!is_table() || is_complex() || header()->cols != 2) return;
    throw file_error(name_, header()->table_line,
                     "A is complex, so two real columns may be two vectors, or the real and "
                     "imaginary parts of one: write each value as 1+2i");
  }

 private:
  static std::string shape(std::int64_t rows, std::int64_t cols) {
    return std::to_string(rows) + " x " + std::to_string(cols);
  }
  bool is_table() const { return file_ && file_->header().table_line != 0; }

  /// For a table it names the first line of numbers, since a heading may be the cause.
  [[noreturn]] void refuse_size(const std::string& cause, bool has_extra_row) const {
    if (!is_table()) throw file_error(name_, 0, cause);
    const std::int64_t line = header()->table_line;
    if (has_extra_row) {
      throw file_error(name_, line,
                       cause +
                           "; if this line is a count or a heading, such as pandas' 0, remove it "
                           "(header=False)");
    }
    throw file_error(name_, line,
                     cause + (line > 1 ? "; no line above this one begins with a number" : ""));
  }
  void check_coordinates(std::int64_t nodes, std::int64_t axes, std::int64_t rows) const {
    if ((axes == 2 || axes == 3) && rows % axes == 0 && nodes == rows / axes) return;
    std::string shapes;
    for (const std::int64_t fitting : {2, 3}) {
      if (rows % fitting == 0)
        shapes += (shapes.empty() ? "" : " or ") + shape(rows / fitting, fitting);
    }
    refuse_size("these coordinates are " + shape(nodes, axes) + ", but A's " +
                    std::to_string(rows) + " rows " +
                    (shapes.empty() ? "are not 2 or 3 for each node" : "need " + shapes),
                (nodes - 1) == rows / std::max<std::int64_t>(axes, 1));
  }

  std::string name_;
  bool is_stream_ = false;
  std::shared_ptr<input_text> text_;
  std::optional<matrix_market_reader> file_;
};

class inputs {
 public:
  explicit inputs(const request& what) {
    constexpr auto required = matrix_market_banner::required;
    constexpr auto or_table = matrix_market_banner::optional;
    constexpr role columns{false, or_table, nullptr}, sparse{false, required, nullptr};
    const bool multiplies = what.action == command::multiply;
    a = &opened_.emplace_back(what.matrix, role{true, required, ""});
    operand = open(what.operand, {multiplies, or_table, multiplies ? "" : "_b"});
    near_null_space = open(what.near_null_space, columns);
    coordinates = open(what.coordinates, {true, or_table, "_coord"});
    gradient = open(what.gradient, sparse);
    null_space = open(what.null_space, columns);
    fields = open(what.fields, columns);
    schur_matrix = open(what.schur_matrix, sparse);
    mass = open(what.mass, {true, required, nullptr});
    first_guess = open(what.first_guess, columns);
    constraints = open(what.constraints, columns);
    for (const input& each : opened_) {
      if (a->is_complex() && &each != coordinates && &each != fields) each.refuse_split_complex();
    }
  }
  inputs(const inputs&) = delete;
  inputs& operator=(const inputs&) = delete;

  bool is_complex() const { return std::ranges::any_of(opened_, &input::is_complex); }
  bool has_stream() const { return std::ranges::any_of(opened_, &input::is_stream); }

  /// Whether the headers promise that the matrices stay within these sizes.
  bool fit(std::int64_t most_index, std::int64_t most_offset) const {
    return std::ranges::all_of(opened_, [&](const input& each) {
      const matrix_market_header* const header = each.header();
      if (header == nullptr) return true;
      const int halves = header->symmetry == matrix_market_symmetry::general ? 1 : 2;
      return std::max(header->rows, header->cols) <= most_index &&
             header->entries <= most_offset / halves;
    });
  }

  /// Null for what was not named.
  input *a, *operand, *near_null_space, *coordinates, *gradient, *null_space, *fields,
      *schur_matrix, *mass, *first_guess, *constraints;

 private:
  input* open(const std::string& name, role use) {
    return name.empty() ? nullptr : &opened_.emplace_back(name, use);
  }

  std::deque<input> opened_;
};

/// The matrix that a file stands for, by the value of --half.
template <class T, class Space, class Index, class Offset>
csr_matrix<T, Space, Index, Offset> whole(const typename Space::exec& exec,
                                          csr_matrix<T, Space, Index, Offset> a,
                                          const std::string& half) {
  if (half == "no") return a;
  const spmv_plan rows(exec, half == "symmetric" ? symmetric_half(a) : hermitian_half(a),
                       {.low_memory = true});
  return to_csr(exec, rows.matrix());
}

}  // namespace kernels::tool
