// The entries of <kernels/solve/make_solver.hpp>.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <kernels/solve/krylov.hpp>

#include "solve/choose/choices.hpp"
#include "solve/krylov/refinement.hpp"
#include "solve/krylov/solver.hpp"
#include "solve/preconditioner.hpp"
#include "solve/symmetry.hpp"
#include "sparse/format/inverse_diagonal.hpp"
#include "sparse/merge/derived_csr.hpp"

namespace kernels::impl::choose {

template <class Exec, class T, class Index, class Offset>
diagonal_survey survey_diagonal(const Exec& exec, const char* label, raw_bsr<T, Index, Offset> a) {
  return reduce(exec, label, a.blocks.rows * a.size,
                terms_of<diagonal_survey>([=] KERNELS_ON_BACKEND(std::int64_t row) {
                  const T entry = diagonal_entry(a, row);
                  return diagonal_survey{!is_usable_inverse(divide(T{1}, entry)),
                                         real_part(entry) > 0, real_part(entry) <= 0};
                }));
}

template <class T, class Space, class Index, class Offset>
preconditioner<T, Space> preconditioner_named(const typename Space::exec& exec,
                                              bsr_view<const T, Space, Index, Offset> a,
                                              const solver_choice& choice,
                                              matrix_view<const T, Space> near_null_space) {
  using enum sweep_direction;
  const std::string& name = choice.preconditioner;
  if (name == "jacobi") return jacobi(exec, a);
  if (name == "l1-jacobi") return l1_jacobi(exec, a);
  if (name == "block-jacobi") return block_jacobi(exec, a, choice.block_size);
  if (name == "gauss-seidel") return gauss_seidel(exec, a);
  if (name == "forward-gauss-seidel") return gauss_seidel(exec, a, {forward});
  if (name == "sor") return gauss_seidel(exec, a, {forward, choice.omega});
  if (name == "ssor") return gauss_seidel(exec, a, {symmetric, choice.omega});
  if (name == "chebyshev-polynomial") return chebyshev_polynomial(exec, a, choice.polynomial);
  if (name == "ilu") return ilu(exec, a, choice.factors);
  if (name == "ic") return ic(exec, a, choice.factors);
  if (name == "amg") {
    amg_options options = choice.amg;
    if (options.block_size == 0) options.block_size = choice.block_size;
    if (choice.block_size != 0 && choice.block_size != options.block_size) {
      fail("amg", "block_size is ", choice.block_size, ", but amg.block_size is ",
           options.block_size, "; set only one");
    }
    return amg(exec, a, near_null_space, options);
  }
  return ilut(exec, a, choice.factors);
}

/// A solver on a copy of the matrix in single precision. It stays where it is.
template <class T, class Space, class Index, class Offset>
class single_precision_solver {
  using exec_type = typename Space::exec;
  using single = detail::single_t<T>;

 public:
  single_precision_solver(const exec_type& exec, bsr_view<const T, Space, Index, Offset> a,
                          mode how, const solver_choice& choice,
                          matrix_view<const T, Space> near_null_space)
      : a_(a),
        values_(exec, "matrix in float", a.nnz()),
        plan_(exec, rounded(exec), spmv_options{.mode = how}),
        solver(make_solver(exec, plan_, choice, in_single(exec, near_null_space))) {}

  void update_values(const exec_type& exec) {
    rounded(exec);
    solver.update_values(exec);
  }

 private:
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

  /// Both have a stride of 1.
  static void round(const exec_type& exec, vector_view<const T, Space> from,
                    vector_view<single, Space> to) {
    for_each(exec, "matrix in float", from.size(),
             krylov::convert_entry<native_t<single, Space>, native_t<T, Space>>{native(from).data,
                                                                                native(to).data});
  }

  bsr_view<const single, Space, Index, Offset> rounded(const exec_type& exec) {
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

  bsr_view<const T, Space, Index, Offset> a_;
  work_vector<single, Space> values_;
  spmv_plan<single, Space, Index, Offset> plan_;

 public:
  linear_solver<single, Space> solver;
};

template <class T, class Space, class Index, class Offset>
linear_solver<T, Space> refining_solver(
    const typename Space::exec& exec, const spmv_plan<T, Space, Index, Offset>& plan,
    const solver_choice& choice, [[maybe_unused]] matrix_view<const T, Space> near_null_space) {
  if constexpr (is_built_scalar<detail::single_t<T>>) {
    constexpr double inner_tolerance = 1e-4;
    solver_choice inner_choice = choice;
    inner_choice.refine_from_float = false;
    inner_choice.iteration.tolerance = inner_tolerance;
    inner_choice.iteration.absolute_tolerance = 0;
    inner_choice.iteration.keep_history = false;
    const auto inner = std::make_shared<single_precision_solver<T, Space, Index, Offset>>(
        exec, plan.matrix(), plan.options().mode, inner_choice, near_null_space);
    return detail::solver_access::solver_from<T, Space>(
        exec, linear_operator<T, Space>(plan),
        detail::inner_solver<T, Space>{
            [inner](const auto& on, auto b, auto x) { return inner->solver.solve(on, b, x); },
            [inner](const auto& on) { inner->update_values(on); },
            [inner] { return inner->solver.describe_preconditioner(); }},
        choice.iteration);
  } else {
    fail("make_solver", "refining from float needs ", complex_number<T> ? "complex_float" : "float",
         " in KERNELS_SCALARS");
  }
}

}  // namespace kernels::impl::choose

namespace kernels::detail {

template <class T, class Space, class Index, class Offset>
solver_choice solver_makers<T, Space, Index, Offset>::choose(const exec_type& exec,
                                                             const plan_type& plan,
                                                             const solver_choice& choice) {
  const char* const name = "make_solver";
  impl::choose::check_names(choice);
  impl::krylov::check_options(name, choice.iteration);
  impl::check_square(name, plan.rows(), plan.cols());
  if (choice.solver != "auto" && choice.preconditioner != "auto") return choice;
  const impl::choose::diagonal_survey diagonal =
      impl::choose::survey_diagonal(exec, name, impl::native(plan.matrix()));
  bool is_hermitian = false;
  if (choice.solver == "auto" && diagonal.unusable == 0 && diagonal.negative == 0) {
    const auto rows = impl::expanded_csr(exec, name, plan.matrix());
    const auto sorted = impl::sorted_csr(exec, name, rows.view());
    is_hermitian = !impl::first_unmirrored_entry(exec, name, sorted.raw()).found();
  }
  return impl::choose::without_auto(choice, diagonal, is_hermitian);
}

template <class T, class Space, class Index, class Offset>
linear_solver<T, Space> solver_makers<T, Space, Index, Offset>::make(const exec_type& exec,
                                                                     const plan_type& plan,
                                                                     const solver_choice& choice,
                                                                     vectors near_null_space) {
  const solver_choice chosen = choose(exec, plan, choice);
  impl::choose::check_near_null_use("make_solver", chosen, near_null_space.extent(1));

  if (chosen.refine_from_float)
    return impl::choose::refining_solver(exec, plan, chosen, near_null_space);
  std::optional<linear_operator<T, Space>> m;
  if (chosen.preconditioner != "none") {
    auto made = impl::choose::preconditioner_named(exec, plan.matrix(), chosen, near_null_space);
    const mode how = plan.options().mode;
    if (how == mode::plain) {
      m.emplace(std::move(made));
    } else {
      made.in_mode(exec, how);  // so that no solve has to add the transpose
      m.emplace(
          impl::preconditioner_in_mode<T, Space, preconditioner<T, Space>>{std::move(made), how});
    }
  }
  return solver_access::solver_from<T, Space>(exec, impl::choose::method_named(chosen.solver),
                                              linear_operator<T, Space>(plan), m ? &*m : nullptr,
                                              chosen.iteration);
}

template <class T, class Space, class Index, class Offset>
preconditioner<T, Space> solver_makers<T, Space, Index, Offset>::precondition(
    const exec_type& exec, bsr_view<const T, Space, Index, Offset> a, const solver_choice& choice,
    vectors near_null_space) {
  impl::choose::check_lone_preconditioner(choice);
  impl::choose::check_near_null_use("make_preconditioner", choice, near_null_space.extent(1));
  return impl::choose::preconditioner_named(exec, a, choice, near_null_space);
}

}  // namespace kernels::detail
