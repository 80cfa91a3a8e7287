#include <algorithm>
#include <cmath>

#include <kernels/solve/direct.hpp>

#include "capi/options.hpp"
#include "capi/plans.hpp"

namespace kernels::capi {
namespace {

/// An operator is applied to x itself, and a callback in C would hardly mind a stride.
template <class T, class Space>
solve_result solve_contiguously(const typename Space::exec& exec, linear_solver<T, Space>& solver,
                                vector_view<const T, Space> b, vector_view<T, Space> x,
                                const solve_monitor& monitor) {
  if (x.stride(0) == 1) return solver.solve(exec, b, x, monitor);
  auto packed = copy_to<Space>(exec, x);
  solve_result result = solver.solve(exec, b, packed, monitor);
  copy(exec, packed, x);
  exec.fence();
  return result;
}

constexpr kernels_solve_result no_result{KERNELS_STOPPED, 0, NAN, "", 0, NAN, NAN, NAN, ""};

solve_monitor monitor_of(const kernels_solver_handle& solver) {
  if (solver.monitor == nullptr) return {};
  return
      [watch = solver.monitor, context = solver.monitor_context](const solve_progress& progress) {
        const kernels_solve_progress told{progress.iterations, progress.relative_residual};
        return watch(context, &told) == 0;
      };
}

/// Its texts are added to `kept`.
kernels_solve_result result_for_c(const solve_result& end, std::deque<std::string>& kept) {
  std::string& attempts = kept.emplace_back();
  for (const solve_attempt& each : end.attempts) attempts += to_string(each) + '\n';
  return {static_cast<kernels_solve_status>(end.status),
          end.iterations,
          end.relative_residual,
          kept.emplace_back(end.hint).c_str(),
          end.inner_iterations,
          end.scaled_residual,
          end.backward_error,
          end.normal_residual,
          attempts.c_str()};
}

kernels_solver new_solver(kernels_exec exec, kernels_plan plan,
                          const kernels_settings_handle& chosen) {
  kernels_solver made = nullptr;
  with_plan<plan_kind::spmv>(plan, [&]<class T, class Space>(auto& a) {
    // C has a status of its own for a type that was not built.
    if (chosen.settings.get("refine_from_float") == "true")
      with_dense_types(
          {std::is_floating_point_v<T> ? KERNELS_FLOAT : KERNELS_COMPLEX_FLOAT, plan->types.space},
          []<class...>() {});
    auto object =
        make_solver(exec_for<Space>(exec), a, chosen.settings, hints_of(chosen, a.matrix()));
    made = new kernels_solver_handle{
        {}, plan->types, shared(std::move(object), plan->object, chosen.lasting())};
  });
  return made;
}

kernels_solver new_solver(kernels_exec exec, kernels_operator a, kernels_operator m,
                          const solver_settings& settings) {
  kernels_solver made = nullptr;
  with_object<linear_operator>(a, "a", [&]<class T, class Space, class Op>(Op& op) {
    const auto& own = exec_for<Space>(exec);
    auto object = m == nullptr ? make_solver(own, op, settings)
                               : make_solver(own, op, operator_in<T, Space>(m, "m"), settings);
    made = new kernels_solver_handle{
        {}, a->types, shared(std::move(object), a->object, m == nullptr ? nullptr : m->object)};
  });
  return made;
}

}  // namespace
}  // namespace kernels::capi

using namespace kernels::capi;

kernels_status kernels_solver_from_settings(kernels_exec exec, kernels_plan plan,
                                            kernels_settings settings, kernels_solver* solver) {
  return guarded(__func__, [&] {
    auto& made = cleared(solver, "solver");
    made = new_solver(exec, plan, held(settings, "settings"));
  });
}

kernels_status kernels_solver_from_settings_for_operators(kernels_exec exec, kernels_operator a,
                                                          kernels_operator m,
                                                          kernels_settings settings,
                                                          kernels_solver* solver) {
  return guarded(__func__, [&] {
    auto& made = cleared(solver, "solver");
    check_no_hints(held(settings, "settings"), "a solver for operators");
    made = new_solver(exec, a, m, settings->settings);
  });
}

kernels_status kernels_solver_create(kernels_exec exec, kernels_plan plan, const char* solver_name,
                                     const char* preconditioner_name,
                                     const kernels_solver_options* options,
                                     kernels_solver* solver) {
  return guarded(__func__, [&] {
    auto& made = cleared(solver, "solver");
    made = new_solver(exec, plan, converted(solver_name, preconditioner_name, options));
  });
}

kernels_status kernels_solver_create_for_operators(kernels_exec exec, kernels_operator a,
                                                   kernels_operator m, const char* solver_name,
                                                   const kernels_solver_options* options,
                                                   kernels_solver* solver) {
  return guarded(__func__, [&] {
    auto& made = cleared(solver, "solver");
    made = new_solver(exec, a, m, converted(solver_name, nullptr, options).settings);
  });
}

kernels_status kernels_solver_set_tolerances(kernels_solver solver, double tolerance,
                                             double absolute_tolerance, int64_t max_iterations) {
  return guarded(__func__, [&] {
    with_object<kernels::linear_solver>(solver, "solver", [&]<class T, class Space>(auto& object) {
      object.set_tolerances(tolerance, absolute_tolerance, max_iterations);
    });
  });
}

kernels_status kernels_solver_set_monitor(kernels_solver solver, kernels_monitor_function monitor,
                                          void* context) {
  return guarded(__func__, [&] {
    held(solver, "solver").monitor = monitor;
    solver->monitor_context = context;
  });
}

kernels_status kernels_solver_solve(kernels_exec exec, kernels_solver solver, kernels_vector b,
                                    kernels_vector x, kernels_solve_result* result) {
  return guarded(__func__, [&] {
    given(result, "result") = no_result;
    with_object<kernels::linear_solver>(solver, "solver", [&]<class T, class Space>(auto& object) {
      const kernels::solve_result end =
          solve_contiguously(exec_for<Space>(exec), object, view_of<const T, Space>(b, "b"),
                             view_of<T, Space>(x, "x"), monitor_of(*solver));
      solver->result_texts.clear();
      *result = result_for_c(end, solver->result_texts);
    });
  });
}

kernels_status kernels_solver_solve_columns(kernels_exec exec, kernels_solver solver, int64_t count,
                                            kernels_vector b, kernels_vector x,
                                            kernels_solve_result* results) {
  return guarded(__func__, [&] {
    if (count < 1 || b.size % count != 0 || x.size % count != 0) {
      refuse(KERNELS_ARGUMENT_ERROR, "count is ", count, ", but must be positive and divide the ",
             b.size, " entries of b and the ", x.size, " of x");
    }
    std::fill_n(&given(results, "results"), count, no_result);
    check_contiguous(b, "b");
    check_contiguous(x, "x");
    with_object<kernels::linear_solver>(solver, "solver", [&]<class T, class Space>(auto& object) {
      const std::vector<kernels::solve_result> ends = object.solve(
          exec_for<Space>(exec),
          kernels::matrix_view<const T, Space>(view_of<const T, Space>(b, "b").data(),
                                               b.size / count, count),
          kernels::matrix_view<T, Space>(view_of<T, Space>(x, "x").data(), x.size / count, count),
          monitor_of(*solver));
      solver->result_texts.clear();
      for (const kernels::solve_result& end : ends)
        *results++ = result_for_c(end, solver->result_texts);
    });
  });
}

kernels_status kernels_solver_update_values(kernels_exec exec, kernels_solver solver) {
  return guarded(__func__, [&] {
    with_object<kernels::linear_solver>(solver, "solver", [&]<class T, class Space>(auto& object) {
      object.update_values(exec_for<Space>(exec));
    });
  });
}

kernels_status kernels_solver_describe_preconditioner(kernels_solver solver, const char** text) {
  return guarded(__func__, [&] {
    with_object<kernels::linear_solver>(solver, "solver", [&]<class T, class Space>(auto& object) {
      given(text, "text") = (solver->text = object.describe_preconditioner()).c_str();
    });
  });
}

kernels_status kernels_solver_get_factor_info(kernels_solver solver, kernels_factor_info* info) {
  static_assert(static_cast<int>(kernels::factorization::cholesky) == KERNELS_CHOLESKY &&
                static_cast<int>(kernels::factorization::ldlt) == KERNELS_LDLT &&
                static_cast<int>(kernels::factorization::lu) == KERNELS_LU);
  return guarded(__func__, [&] {
    given(info, "info");
    with_object<kernels::linear_solver>(solver, "solver", [&]<class T, class Space>(auto& object) {
      const kernels::factor_info own = info_of_factors(object);
      *info = {static_cast<kernels_factorization>(own.factorization),
               own.entries,
               own.bytes,
               own.flops,
               own.positive,
               own.negative,
               own.zero,
               own.singular_row,
               (solver->text = object.describe()).c_str()};
    });
  });
}

kernels_status kernels_solver_in_mode(kernels_exec exec, kernels_solver solver, kernels_mode mode,
                                      kernels_solver* other) {
  return guarded(__func__, [&] {
    auto& made = cleared(other, "other");
    with_object<kernels::linear_solver>(solver, "solver", [&]<class T, class Space>(auto& object) {
      auto own = object.in_mode(exec_for<Space>(exec), static_cast<kernels::mode>(mode));
      made = new kernels_solver_handle{{}, solver->types, shared(std::move(own), solver->object)};
    });
  });
}

kernels_status kernels_solver_destroy(kernels_solver solver) { return destroy(__func__, solver); }
