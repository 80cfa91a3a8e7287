// multiply, for one choice of types and space.
#pragma once

#include <cstdint>
#include <utility>

#include <kernels/kernels.hpp>

#include "commands.hpp"
#include "file_names.hpp"
#include "finite.hpp"
#include "inputs.hpp"

namespace kernels::tool {

/// The product is in the format of B.
template <class T, class Space, class Index, class Offset>
void multiply(const request& what, const typename Space::exec& exec,
              const csr_matrix<T, Space, Index, Offset>& a, input& operand, report& result) {
  const auto mode_for = [](bool transposes) { return transposes ? mode::transposed : mode::plain; };
  const auto describe = [&](std::int64_t rows, std::int64_t cols,
                            vector_view<const T, Space> values) {
    result.add("product_rows", rows);
    result.add("product_cols", cols);
    result.add("product_nnz", values.size());
    result.add("product_frobenius", nrm2(exec, values));
  };
  const auto write = [&](auto product) {
    const auto on_host = copy_to<host_space>(exec, std::move(product));
    exec.fence();
    if (replaces_data(what.output) && !is_all_finite(on_host))
      throw file_error(what.output, 0,
                       "the product holds NaN or Inf, so this file is kept as it was");
    write_matrix_market(output_path(what.output), on_host);
    result.add("output", what.output);
  };

  const bool transposes = what.transposes_matrix;
  if (operand.header() == nullptr || operand.header()->format != matrix_market_format::array) {
    const auto b = copy_to<Space>(exec, operand.read_sparse<T, Index, Offset>());
    auto c = spgemm(exec, mode_for(transposes), mode_for(what.transposes_operand), a, b);
    describe(c.rows(), c.cols(), c.values());
    return write(std::move(c));
  }
  operand.check_length(what.transposes_operand, transposes ? a.rows() : a.cols(),
                       transposes ? "rows" : "columns");
  const auto b = copy_to<Space>(exec, operand.read_dense<T>());
  const auto x = what.transposes_operand ? b.view().transposed() : b.view();
  matrix<T, Space> y(exec, "product", transposes ? a.cols() : a.rows(), x.extent(1));
  spmv(exec, mode_for(transposes), T{1}, a, x, T{0}, y);
  describe(y.extent(0), y.extent(1), {y.data(), y.size()});
  write(std::move(y));
}

}  // namespace kernels::tool
