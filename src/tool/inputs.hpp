// The matrices and vectors named on the command line, opened but not yet read.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <kernels/kernels.hpp>

#include "commands.hpp"

namespace kernels::tool {

/// A file, or a generator's name where that is allowed.
class input {
 public:
  input(const std::string& name, bool may_generate) : name_(name) {
    std::error_code ignored;
    if (may_generate && is_generator_name(name) && !std::filesystem::is_regular_file(name, ignored))
      return;
    if (may_generate && !std::filesystem::exists(name, ignored) &&
        name.find_first_of("./") == std::string::npos) {
      throw file_error(name, 0,
                       "there is no such file, and no such generator; those are named like "
                       "grid7-64, see solve --help");
    }
    file_.emplace(name);
  }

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

  template <class T>
  matrix<T, host_space> read_dense() {
    return file_.value().read_dense<T>();  // NOLINT(bugprone-unchecked-optional-access)
  }

  void check_length(bool of_rows, std::int64_t length, const char* dimension) const {
    if ((of_rows ? header()->cols : header()->rows) == length) return;
    refuse(length, dimension, "have " + std::to_string(length) + (of_rows ? " columns" : " rows"));
  }
  void check_vector(std::int64_t length) const {
    if (header()->rows == length && header()->cols == 1) return;
    refuse(length, "rows", "be a vector of " + std::to_string(length) + " x 1");
  }

 private:
  void check_coordinates(std::int64_t nodes, std::int64_t axes, std::int64_t rows) const {
    if ((axes == 2 || axes == 3) && rows % axes == 0 && nodes == rows / axes) return;
    std::string shapes;
    for (const std::int64_t fitting : {2, 3}) {
      if (rows % fitting == 0)
        shapes += (shapes.empty() ? "" : " or ") + std::to_string(rows / fitting) + " x " +
                  std::to_string(fitting);
    }
    throw file_error(name_, 0,
                     "these coordinates are " + std::to_string(nodes) + " x " +
                         std::to_string(axes) + ", but A's " + std::to_string(rows) + " rows " +
                         (shapes.empty() ? "are not 2 or 3 for each node" : "need " + shapes));
  }
  [[noreturn]] void refuse(std::int64_t length, const char* dimension,
                           const std::string& demand) const {
    throw file_error(name_, 0,
                     "this is " + std::to_string(header()->rows) + " x " +
                         std::to_string(header()->cols) + ", but A has " + std::to_string(length) +
                         " " + dimension + ", so it must " + demand);
  }

  std::string name_;
  std::optional<matrix_market_reader> file_;
};

class inputs {
 public:
  explicit inputs(const request& what) : a(what.matrix, true) {
    if (!what.operand.empty()) operand_.emplace(what.operand, what.action == command::multiply);
    if (!what.near_null_space.empty()) near_null_space.emplace(what.near_null_space, false);
    if (!what.coordinates.empty()) coordinates.emplace(what.coordinates, true);
  }

  bool is_complex() const {
    return a.is_complex() || (operand_ && operand_->is_complex()) ||
           (near_null_space && near_null_space->is_complex());
  }
  input& operand() {
    if (!operand_) throw argument_error("no second operand was named");
    return *operand_;
  }

  input a;
  std::optional<input> near_null_space, coordinates;

 private:
  std::optional<input> operand_;
};

}  // namespace kernels::tool
