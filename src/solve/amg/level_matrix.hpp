// One of a level's matrices A, P and R, with its SpMV plans.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <kernels/sparse/spmv.hpp>

#include "solve/amg/settings.hpp"
#include "sparse/format/csr.hpp"
#include "sparse/spmv/operands.hpp"

namespace kernels::impl::amg {

/// A thread for each entry of z, for a small matrix and any number of columns.
template <class T, class Index, class Offset>
struct unplanned_spmv {
  raw_csr<T, Index, Offset> a;
  spmv::product<T> p;
  KERNELS_HOST_DEVICE void operator()(std::int64_t entry) const {
    const std::int64_t row = entry / p.z.cols, column = entry - row * p.z.cols;
    T sum{};
    for (Offset k = a.offsets[row]; k < a.offsets[row + 1]; ++k)
      sum += a.values[k] * p.x(a.columns[k], column);
    p.store(row, sum, column);
  }
};

/// next = omega·diagonal·b.
template <class Exec, class T>
void jacobi_step_from_zero(const Exec& exec, part_t<T> omega, const T* diagonal, tile<const T> b,
                           tile<T> next) {
  for_each(exec, amg_name, b.rows * b.cols, [=] KERNELS_ON_BACKEND(std::int64_t entry) {
    const std::int64_t row = b.cols == 1 ? entry : entry / b.cols, column = entry - row * b.cols;
    next(row, column) = omega * (diagonal[row] * b(row, column));
  });
}

/// A folded level's matrices are used only during set-up and updates, so they get no plans.
template <class T, class Space, class Index, class Offset>
class level_matrix {
  using exec_type = typename Space::exec;
  using scalar = native_t<T, Space>;
  using input = matrix_view<const T, Space>;
  using output = matrix_view<T, Space>;
  using plan = std::optional<spmv_plan<T, Space, Index, Offset>>;

 public:
  level_matrix(csr_view<const T, Space, Index, Offset> a, bool is_planned, bool float_values)
      : view(a), is_planned_(is_planned), float_values_(float_values) {}

  /// The first call makes the plan.
  void update_values(const exec_type& exec) {
    if (transposed_) transposed_->update_values(exec);
    if (plain_) return plain_->update_values(exec);
    make(exec, plain_, mode::plain);
  }
  /// `how` is what this matrix becomes in the transposed cycle.
  void add_transpose(const exec_type& exec, mode how) {
    if (complex_number<T> || how != mode::conjugated) make(exec, transposed_, how);
  }

  /// z = alpha·A·x + beta·y.
  void multiply(const exec_type& exec, bool transposed, T alpha, input x, T beta, input y,
                output z) const {
    if (const plan& chosen = of(transposed)) return chosen->apply(exec, alpha, x, beta, y, z);
    multiply_unplanned(exec, alpha, x, beta, y, z, {});
  }
  /// r = b − A·x.
  void residual(const exec_type& exec, bool transposed, input b, input x, output r) const {
    multiply(exec, transposed, T{-1}, x, T{1}, b, r);
  }
  /// next = x + weight·inverse_diagonal·(b − A·x), where an empty x stands for zero.
  void jacobi_step(const exec_type& exec, bool transposed, real_t<T> weight,
                   vector_view<const T, Space> inverse_diagonal, input b, input x,
                   output next) const {
    if (x.size() == 0) {
      return jacobi_step_from_zero(exec, weight, native(inverse_diagonal).data, native(b),
                                   native(next));
    }
    const T omega = weight;
    if (const plan& chosen = of(transposed))
      return chosen->jacobi_step(exec, omega, inverse_diagonal, b, x, next);
    multiply_unplanned(exec, -omega, x, omega, b, next, inverse_diagonal);
  }

  bool is_planned() const { return is_planned_; }
  std::size_t bytes() const {
    return (plain_ ? plain_->workspace_bytes() : 0) +
           (transposed_ ? transposed_->workspace_bytes() : 0);
  }

  csr_view<const T, Space, Index, Offset> view;

 private:
  void make(const exec_type& exec, plan& made, mode how) const {
    if (!is_planned_) return;
    spmv_options options{.mode = how, .float_values = float_values_};
    options.low_memory = Space::kind != memory_kind::host && !float_values_ &&
                         !detail::transposes(how) && view.rows() <= amg_tuning::most_unpacked_rows;
    made.emplace(exec, detail::as_blocks(view), options, detail::plan_owner::library);
  }
  const plan& of(bool transposed) const { return transposed && transposed_ ? transposed_ : plain_; }

  void multiply_unplanned(const exec_type& exec, T alpha, input x, T beta, input y, output z,
                          vector_view<const T, Space> scale) const {
    for_each(exec, amg_name, z.size(),
             unplanned_spmv<scalar, Index, Offset>{
                 native(view),
                 {scalar_cast<scalar>(alpha), scalar_cast<scalar>(beta), false, native(x),
                  native(y), native(z), native(scale)}});
  }

  bool is_planned_, float_values_;
  plan plain_, transposed_;
};

}  // namespace kernels::impl::amg
