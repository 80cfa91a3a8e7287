#include "capi/options.hpp"
#include "capi/plans.hpp"

using namespace kernels::capi;

kernels_status kernels_solver_create(kernels_exec exec, kernels_plan plan, const char* solver_name,
                                     const char* preconditioner_name,
                                     const kernels_solver_options* options,
                                     kernels_solver* solver) {
  return guarded(__func__, [&] {
    auto& made = cleared(solver, "solver");
    const named_choice named(solver_name, preconditioner_name, options);
    with_plan<plan_kind::spmv>(plan, [&]<class T, class Space>(auto& a) {
      auto object = kernels::make_solver(exec_for<Space>(exec), a, named.choice,
                                         named.vectors<T, Space>(a.rows()));
      made = new kernels_solver_handle{{}, plan->types, shared(std::move(object), plan->object)};
    });
  });
}

kernels_status kernels_solver_create_for_operators(kernels_exec exec, kernels_operator a,
                                                   kernels_operator m, const char* solver_name,
                                                   const kernels_solver_options* options,
                                                   kernels_solver* solver) {
  return guarded(__func__, [&] {
    auto& made = cleared(solver, "solver");
    const named_choice named(solver_name, nullptr, options);
    with_object<kernels::linear_operator>(a, "a", [&]<class T, class Space, class Op>(Op& op) {
      const auto& own = exec_for<Space>(exec);
      if (m == nullptr) {
        made = new kernels_solver_handle{
            {}, a->types, shared(kernels::make_solver(own, op, named.choice), a->object)};
        return;
      }
      const type_codes types = held(m, "m").types;
      check_vector({types.scalar, types.space, nullptr, 0, 0}, "m", code_of<T>,
                   space_code_of<Space>);
      auto object = kernels::make_solver(own, op, object_in<Op>(*m), named.choice);
      made = new kernels_solver_handle{{}, types, shared(std::move(object), a->object, m->object)};
    });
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
    given(result, "result") = {KERNELS_STOPPED, 0, 0, "", 0, {}};
    kernels::solve_monitor monitor;
    if (held(solver, "solver").monitor != nullptr) {
      monitor = [watch = solver->monitor,
                 context = solver->monitor_context](const kernels::solve_progress& progress) {
        return watch(context, progress.iterations, progress.relative_residual) == 0;
      };
    }
    with_object<kernels::linear_solver>(solver, "solver", [&]<class T, class Space>(auto& object) {
      kernels::solve_result end =
          object.solve(exec_for<Space>(exec), view_of<const T, Space>(b, "b"),
                       view_of<T, Space>(x, "x"), monitor);
      solver->hint = std::move(end.hint);
      *result = {static_cast<kernels_solve_status>(end.status),
                 end.iterations,
                 end.relative_residual,
                 solver->hint.c_str(),
                 end.inner_iterations,
                 {}};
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

kernels_status kernels_solver_destroy(kernels_solver solver) { return destroy(__func__, solver); }
