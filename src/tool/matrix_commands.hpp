// The commands, for one choice of types and space.
#pragma once

#include <utility>

#include <kernels/kernels.hpp>

#include "commands.hpp"
#include "eigs_command.hpp"
#include "file_names.hpp"
#include "finite.hpp"
#include "inputs.hpp"
#include "solve_command.hpp"
#include "structure.hpp"

namespace kernels::tool {

template <class T, class Space, class Index, class Offset>
class matrix_commands {
 public:
  matrix_commands(const request& what, inputs& files, report& result)
      : request_(what), files_(files), result_(result) {
    auto read = files.a.read_sparse<T, Index, Offset>();
    result_.add("rows", read.rows());
    result_.add("cols", read.cols());
    result_.add("nnz", read.nnz());
    if (what.action == command::inspect) {
      const structure found(read);
      found.add_statistics(result_);
      picture_ = found.picture();
    }
    a_ = copy_to<Space>(exec_, std::move(read));
  }

  void inspect() {
    if (const matrix_market_header* header = files_.a.header()) {
      result_.add("file_format", to_string(header->format));
      result_.add("file_field", to_string(header->field));
      result_.add("file_symmetry", to_string(header->symmetry));
    }
    result_.add("frobenius", nrm2(exec_, a_.values()));
    const spmv_plan plan(exec_, a_);
    result_.add("plan", plan.describe());
    result_.add("bytes_per_entry", plan.bytes_per_entry());
    result_.add("pattern", picture_);
  }

  /// The product is in the format of B.
  void multiply() {
    const matrix_market_header* header = files_.operand().header();
    if (header != nullptr && header->format == matrix_market_format::array)
      return multiply_vectors();
    const auto b = copy_to<Space>(exec_, files_.operand().read_sparse<T, Index, Offset>());
    auto c = spgemm(exec_, mode_for(request_.transposes_matrix),
                    mode_for(request_.transposes_operand), a_, b);
    report_product(c.rows(), c.cols(), c.values());
    write(std::move(c));
  }

  /// Returns whether the solve converged.
  bool solve() { return solve_command(request_, exec_, std::move(a_), result_).run(files_); }
  bool eigs() { return eigs_command(request_, exec_, std::move(a_), result_).run(files_); }

 private:
  /// CUDA's first GPU may be one that the build has no code for.
  static typename Space::exec first_instance() {
    if constexpr (Space::kind == memory_kind::host) {
      return {};
    } else {
      return typename Space::exec(devices().front().ordinal);
    }
  }

  static mode mode_for(bool transposes) { return transposes ? mode::transposed : mode::plain; }

  void multiply_vectors() {
    const bool transposes = request_.transposes_matrix;
    files_.operand().check_length(request_.transposes_operand, transposes ? a_.rows() : a_.cols(),
                                  transposes ? "rows" : "columns");
    const auto b = copy_to<Space>(exec_, files_.operand().read_dense<T>());
    const auto x = request_.transposes_operand ? b.view().transposed() : b.view();
    matrix<T, Space> y(exec_, "product", transposes ? a_.cols() : a_.rows(), x.extent(1));
    spmv(exec_, mode_for(transposes), T{1}, a_, x, T{0}, y);
    report_product(y.extent(0), y.extent(1), {y.data(), y.size()});
    write(std::move(y));
  }

  void report_product(std::int64_t rows, std::int64_t cols, vector_view<const T, Space> values) {
    result_.add("product_rows", rows);
    result_.add("product_cols", cols);
    result_.add("product_nnz", values.size());
    result_.add("product_frobenius", nrm2(exec_, values));
  }

  template <class Result>
  void write(Result x) {
    const auto on_host = copy_to<host_space>(exec_, std::move(x));
    exec_.fence();
    if (replaces_data(request_.output) && !is_all_finite(on_host))
      throw file_error(request_.output, 0,
                       "the product holds NaN or Inf, so this file is kept as it was");
    write_matrix_market(output_path(request_.output), on_host);
    result_.add("output", request_.output);
  }

  const request& request_;
  inputs& files_;
  report& result_;
  typename Space::exec exec_ = first_instance();
  csr_matrix<T, Space, Index, Offset> a_;
  std::vector<std::string> picture_;
};

}  // namespace kernels::tool
