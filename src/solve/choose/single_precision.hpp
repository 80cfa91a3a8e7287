// The inner solver of `refine_from_float`: any solver, on a copy of the matrix in single precision.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <kernels/solve/make_solver.hpp>

#include "core/memory/array_watch.hpp"
#include "core/memory/workspace.hpp"
#include "core/parallel/launch.hpp"
#include "solve/krylov/iteration.hpp"
#include "solve/solver.hpp"

namespace kernels::impl::choose {

/// The caller's pattern, with values that follow the caller's.
template <class T, class Space, class Index, class Offset>
class rounded_matrix {
  using exec_type = typename Space::exec;
  using single = detail::single_t<T>;

 public:
  rounded_matrix(const exec_type& exec, bsr_view<const T, Space, Index, Offset> a)
      : a_(a), values_(exec, "matrix in float", a.nnz()) {
    watch_.add(a);
  }

  /// Reads the values anew.
  bsr_view<const single, Space, Index, Offset> rounded(const exec_type& exec) {
    watch_.check("iterative_refinement");
    round(exec, a_.values(), values_.view());
    const auto blocks = a_.block_pattern();
    return {blocks.rows(),
            blocks.cols(),
            blocks.nnz(),
            blocks.row_offsets().data(),
            blocks.column_indices().data(),
            values_.view().data(),
            a_.block_size(),
            a_.block_layout()};
  }

  static matrix<single, Space> in_single(const exec_type& exec, matrix_view<const T, Space> given) {
    check_operand("make_solver", "the near-null space", given);
    matrix<single, Space> result(exec, without_initializing, "near-null space in float",
                                 given.extent(0), given.extent(1));
    for (std::int64_t j = 0; j < given.extent(1); ++j) {
      const auto column = copy_to<Space>(exec, given.column(j));
      round(exec, column, result.view().column(j));
      exec.fence("make_solver");
    }
    return result;
  }

 private:
  /// Both have a stride of 1.
  static void round(const exec_type& exec, vector_view<const T, Space> from,
                    vector_view<single, Space> to) {
    for_each(exec, "matrix in float", from.size(),
             krylov::convert_entry<native_t<single, Space>, native_t<T, Space>>{native(from).data,
                                                                                native(to).data});
  }

  bsr_view<const T, Space, Index, Offset> a_;
  work_vector<single, Space> values_;
  array_watch watch_;
};

/// Rounds the matrix again before each update of the solver behind it.
template <class Matrix, class Single, class Space>
class single_precision_engine final : public detail::solver_engine<Single, Space> {
  using base = detail::solver_engine<Single, Space>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  single_precision_engine(std::shared_ptr<Matrix> matrix, std::unique_ptr<base> solver)
      : matrix_(std::move(matrix)), solver_(std::move(solver)) {}

  void update_values(const exec_type& exec) override {
    matrix_->rounded(exec);
    solver_->update_values(exec);
  }
  std::unique_ptr<base> remade(const exec_type& exec, mode how) const override {
    return std::make_unique<single_precision_engine>(matrix_, solver_->remade(exec, how));
  }

  std::vector<solve_result> solve(const exec_type& exec, input b, output x,
                                  detail::first_guess guess,
                                  const solve_monitor& monitor) override {
    return solver_->solve(exec, b, x, guess, monitor);
  }
  std::int64_t rows() const override { return solver_->rows(); }
  std::string describe_preconditioner() const override {
    return solver_->describe_preconditioner();
  }

 private:
  std::shared_ptr<Matrix> matrix_;
  std::unique_ptr<base> solver_;
};

}  // namespace kernels::impl::choose
