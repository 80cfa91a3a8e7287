#include <kernels/sparse/spmv.hpp>
#include <kernels/sparse/validate.hpp>

#include "capi/indices.hpp"

namespace kernels::capi {
namespace {

void check_lengths(const kernels_csr_arrays& a) {
  if (a.rows < 0 || a.cols < 0)
    refuse(KERNELS_ARGUMENT_ERROR, "A is ", a.rows, " x ", a.cols, ", which is negative");
  check_contiguous(a.values, "values");
  if (a.row_offsets.size < 1 || a.row_offsets.size - 1 != a.rows) {
    refuse(KERNELS_ARGUMENT_ERROR, "A has ", a.rows,
           " rows, so row_offsets needs one entry more, but it has ", a.row_offsets.size);
  }
  given(static_cast<const char*>(a.row_offsets.data), "the data of row_offsets");
  if (a.values.size > 0) given(static_cast<const char*>(a.values.data), "the data of values");
  if (a.column_indices.size != a.values.size) {
    refuse(KERNELS_ARGUMENT_ERROR, "column_indices has ", a.column_indices.size,
           " entries, but values has ", a.values.size);
  }
}

}  // namespace
}  // namespace kernels::capi

using namespace kernels::capi;

kernels_status kernels_sparse_matrix_create_csr(kernels_exec exec, int64_t rows, int64_t cols,
                                                kernels_vector row_offsets,
                                                kernels_vector column_indices,
                                                kernels_vector values, int base,
                                                kernels_sparse_matrix* a) {
  return guarded(__func__, [&] {
    auto& made = cleared(a, "a");
    kernels_sparse_matrix_handle matrix{{}, {rows, cols, row_offsets, column_indices, values}, {}};
    kernels_csr_arrays& arrays = matrix.arrays;
    check_lengths(arrays);
    arrays.values.stride = 1;
    with_sparse_types(matrix.types(), [&]<class T, class Space, class Index, class Offset>() {
      const auto& own = exec_for<Space>(exec);
      auto offsets_owner = rebase<Offset, Space>(own, arrays.row_offsets, "row_offsets", base);
      matrix.owner =
          shared(rebase<Index, Space>(own, arrays.column_indices, "column_indices", base),
                 std::move(offsets_owner));
      noting_base(base, [&] { kernels::validate(own, view_of<T, Space, Index, Offset>(arrays)); });
    });
    made = new kernels_sparse_matrix_handle(std::move(matrix));
  });
}

kernels_status kernels_sparse_matrix_get_arrays(kernels_sparse_matrix a,
                                                kernels_csr_arrays* arrays) {
  return guarded(__func__, [&] { given(arrays, "arrays") = held(a, "a").arrays; });
}

kernels_status kernels_sparse_matrix_destroy(kernels_sparse_matrix a) {
  return destroy(__func__, a);
}

kernels_status kernels_spmv(kernels_exec exec, kernels_mode mode, kernels_number alpha,
                            kernels_sparse_matrix a, kernels_vector x, kernels_number beta,
                            kernels_vector y) {
  return guarded(__func__, [&] {
    with_sparse_types(held(a, "a").types(), [&]<class T, class Space, class Index, class Offset>() {
      kernels::spmv(exec_for<Space>(exec), static_cast<kernels::mode>(mode),
                    scalar_of<T>(alpha, "alpha"), view_of<T, Space, Index, Offset>(a->arrays),
                    view_of<const T, Space>(x, "x"), scalar_of<T>(beta, "beta"),
                    view_of<T, Space>(y, "y"));
    });
  });
}
