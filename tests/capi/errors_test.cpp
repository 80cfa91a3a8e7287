#include <thread>

#include "capi/calls.hpp"

namespace test {
namespace {

/// One good handle of each kind.
struct c_system {
  using T = any_scalar;
  c_system() {
    succeed(kernels_plan_create_spmv(on, a, nullptr, &plan.handle));
    succeed(kernels_preconditioner_create(on, a, "jacobi", nullptr, &m.handle));
    succeed(kernels_operator_from_plan(plan, &op.handle));
    succeed(kernels_solver_create(on, plan, "cg", "none", nullptr, &solver.handle));
  }
  any_types::in<space> matrix = from_dense<T>({{2, 1}, {1, 2}}).in_space<any_types>();
  vector<T> first = upload(list<T>{1, 2}), second = upload(list<T>{3, 4});
  kernels_vector x = c_vector(first), y = c_vector(second);
  kernels_vector offsets = c_vector(matrix.row_offsets()),
                 columns = c_vector(matrix.column_indices());
  kernels_vector values = c_vector(matrix.values());
  c_exec on;
  c_matrix a{on, matrix};
  c_plan plan;
  c_preconditioner m;
  c_operator op;
  c_solver solver;
};

/// Spoils each handle, output and vector of a good call in turn.
template <class... Parameters>
void check_each_spoilt(kernels_status (*function)(Parameters...),
                       std::type_identity_t<Parameters>... good) {
  const std::tuple arguments{good...};
  const auto spoil = [&]<std::size_t I>() {
    using type = std::tuple_element_t<I, decltype(arguments)>;
    auto bad = arguments;
    CAPTURE(I);
    if constexpr (std::is_pointer_v<type>) {
      if (std::exchange(std::get<I>(bad), nullptr) == nullptr) return;
      check_fails(std::apply(function, bad), " is null");
    } else if constexpr (std::is_same_v<type, const kernels_vector>) {
      kernels_vector& x = std::get<I>(bad);
      for (const int code : {0, -1, 7}) {
        x.type = static_cast<kernels_type>(code);
        check_fails(std::apply(function, bad),
                    code == 0 ? "type is not set" : "is not a kernels_type");
      }
      x = std::get<I>(arguments);
      x.space = static_cast<kernels_space>(3);
      check_fails(std::apply(function, bad), "is not a kernels_space");
      x = std::get<I>(arguments);
      x.data = nullptr;
      check_fails(std::apply(function, bad), "null");
      x = std::get<I>(arguments);
      x.size = -1;
      check_fails(std::apply(function, bad), "-1");
    }
  };
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (spoil.template operator()<I>(), ...);
  }(std::index_sequence_for<Parameters...>{});
}

TEST_CASE("a null handle or a spoilt vector gives a status", "[capi]") {
  const c_system s;
  const kernels_number one = kernels_real(1);
  const double weight = 1;
  kernels_exec part = nullptr;
  kernels_sparse_matrix a = nullptr;
  kernels_plan plan = nullptr;
  kernels_preconditioner m = nullptr;
  kernels_operator op = nullptr;
  kernels_solver solver = nullptr;
  const c_settings settings;
  kernels_settings copy = nullptr;
  kernels_method_info method;
  kernels_option_info option;
  int count = 0;
  kernels_exec_info info;
  kernels_csr_arrays arrays;
  kernels_solve_result result;
  kernels_vector made;
  kernels_number number;
  const char* text = nullptr;
  double norm = 0;

  check_each_spoilt(kernels_version, &text);
  check_each_spoilt(kernels_exec_create_host, 1, &part);
  check_each_spoilt(kernels_exec_partition, s.on, 1, &weight, &part);
  check_each_spoilt(kernels_exec_get_info, s.on, &info);
  check_each_spoilt(kernels_exec_fence, s.on);
  check_each_spoilt(kernels_exec_wait_for, s.on, s.on);
  check_each_spoilt(kernels_allocate, s.on, KERNELS_INT32, 1, &made);
  check_each_spoilt(kernels_free, &made);
  check_each_spoilt(kernels_copy, s.on, s.x, s.y);
  check_each_spoilt(kernels_fill, s.on, s.y, one);
  check_each_spoilt(kernels_axpy, s.on, one, s.x, s.y);
  check_each_spoilt(kernels_dot, s.on, s.x, s.y, &number);
  check_each_spoilt(kernels_nrm2, s.on, s.x, &norm);
  check_each_spoilt(kernels_sparse_matrix_create_csr, s.on, 2, 2, s.offsets, s.columns, s.values, 0,
                    &a);
  check_each_spoilt(kernels_sparse_matrix_get_arrays, s.a, &arrays);
  check_each_spoilt(kernels_spmv, s.on, KERNELS_PLAIN, one, s.a, s.x, one, s.y);
  check_each_spoilt(kernels_plan_create_spmv, s.on, s.a, nullptr, &plan);
  check_each_spoilt(kernels_plan_create_triangular, s.on, KERNELS_LOWER, s.a, nullptr, &plan);
  check_each_spoilt(kernels_plan_create_spgemm, s.on, s.a, s.a, nullptr, &plan);
  for (const int base : {0, 1}) {
    check_each_spoilt(kernels_plan_create_assembly, s.on, 2, 2, s.columns, s.columns, base,
                      s.x.type, s.offsets.type, &plan);
  }
  check_each_spoilt(kernels_plan_apply, s.on, s.plan, s.x, s.y);
  check_each_spoilt(kernels_plan_spmv, s.on, s.plan, one, s.x, one, s.y, s.y);
  check_each_spoilt(kernels_plan_update_values, s.on, s.plan);
  check_each_spoilt(kernels_plan_describe, s.plan, &text);
  check_each_spoilt(kernels_method_count, KERNELS_SOLVER_METHOD, &count);
  check_each_spoilt(kernels_method_get_info, KERNELS_SOLVER_METHOD, 0, &method);
  check_each_spoilt(kernels_option_count, &count);
  check_each_spoilt(kernels_option_get_info, 0, &option);
  check_each_spoilt(kernels_settings_create, &copy);
  check_each_spoilt(kernels_settings_copy, settings, &copy);
  check_each_spoilt(kernels_settings_set, settings, "solver", "cg");
  check_each_spoilt(kernels_settings_set_number, settings, "tolerance", 1);
  check_each_spoilt(kernels_settings_set_sum_across_processes, settings, nullptr, nullptr);
  check_each_spoilt(kernels_settings_has, settings, "solver", &count);
  check_each_spoilt(kernels_settings_get, settings, "solver", &text);
  check_each_spoilt(kernels_settings_describe, settings, &text);
  check_each_spoilt(kernels_settings_check, settings);
  check_each_spoilt(kernels_preconditioner_from_settings, s.on, s.a, settings, &m);
  check_each_spoilt(kernels_solver_from_settings, s.on, s.plan, settings, &solver);
  check_each_spoilt(kernels_solver_from_settings_for_operators, s.on, s.op, nullptr, settings,
                    &solver);
  check_each_spoilt(kernels_preconditioner_create, s.on, s.a, "ilu", nullptr, &m);
  check_each_spoilt(kernels_preconditioner_apply, s.on, s.m, KERNELS_PLAIN, s.x, s.y);
  check_each_spoilt(kernels_preconditioner_update_values, s.on, s.m);
  check_each_spoilt(kernels_preconditioner_describe, s.m, &text);
  check_each_spoilt(kernels_operator_from_plan, s.plan, &op);
  check_each_spoilt(kernels_operator_from_preconditioner, s.on, s.m, KERNELS_PLAIN, &op);
  check_each_spoilt(kernels_solver_create, s.on, s.plan, nullptr, nullptr, nullptr, &solver);
  check_each_spoilt(kernels_solver_create_for_operators, s.on, s.op, nullptr, nullptr, nullptr,
                    &solver);
  check_each_spoilt(kernels_solver_set_tolerances, s.solver, 0, 0, 1);
  check_each_spoilt(kernels_solver_set_monitor, s.solver, nullptr, nullptr);
  check_each_spoilt(kernels_solver_solve, s.on, s.solver, s.x, s.y, &result);
  check_each_spoilt(kernels_solver_update_values, s.on, s.solver);
  check_each_spoilt(kernels_solver_describe_preconditioner, s.solver, &text);
  CHECK((!part && !a && !plan && !m && !op && !solver && !copy));
  CHECK(download(s.second) == list<any_scalar>{3, 4});
}

TEST_CASE("C's errors name what is wrong", "[capi]") {
  c_system s;
  kernels_sparse_matrix a = s.a;
  kernels_plan plan = nullptr;
  kernels_preconditioner m = nullptr;
  kernels_solver solver = nullptr;
  const auto create = [&](int64_t rows, kernels_vector columns, kernels_vector values, int base) {
    return kernels_sparse_matrix_create_csr(s.on, rows, 2, s.offsets, columns, values, base, &a);
  };
  check_fails(create(3, s.columns, s.values, 0), "row_offsets needs one entry more, but it has 3");
  CHECK(a == nullptr);
  check_fails(create(2, s.columns, s.x, 0), "column_indices has 4 entries, but values has 2");
  check_fails(create(2, s.columns, s.columns, 0), "the values need a scalar type");
  check_fails(create(2, s.values, s.values, 0), "both are integers");
  check_fails(create(2, s.columns, s.values, 2), "base must be 0 or 1");
  check_fails(create(2, s.columns, s.values, 1), "base is 1");
  kernels_vector strided = s.columns;
  strided.stride = -1;
  check_fails(create(2, strided, s.values, 0), "column_indices must be contiguous");

  check_fails(kernels_plan_apply(s.on, s.plan, s.x, s.columns), "kernels_plan_apply: y is int");
  check_fails(kernels_plan_apply(s.on, s.plan, s.values, s.y), "x needs 2 entries, but it has 4");
  check_fails(kernels_plan_set_values(s.on, s.plan, s.x), "kind is SpMV, but must be assembly");
  check_fails(kernels_plan_destroy(reinterpret_cast<kernels_plan>(s.m.handle)),
              "is not a kernels_plan");
  check_fails(kernels_spmv(s.on, static_cast<kernels_mode>(9), {}, s.a, s.x, {}, s.y), "mode");
  if (!is_complex<any_scalar>)
    check_fails(kernels_fill(s.on, s.y, {1, 1}), "has an imaginary part");
  check_fails(kernels_preconditioner_create(s.on, s.a, "none", nullptr, &m), "must be jacobi, ");
  check_fails(kernels_solver_create(s.on, s.plan, "lu", nullptr, nullptr, &solver),
              "solver must be auto, cg");
  owned<kernels_exec, kernels_exec_destroy> starved;
  kernels_exec_info info;
  kernels_vector none;
  succeed(kernels_exec_get_info(s.on, &info));
  succeed(kernels_exec_with_allocator(
      s.on, info.space, [](void*, const kernels_memory_request*) -> void* { return nullptr; },
      [](void*, void*, const kernels_memory_request*) {}, nullptr, &starved.handle));
  check_fails(kernels_allocate(starved, KERNELS_DOUBLE, 3, &none), "24 bytes",
              KERNELS_ALLOCATION_ERROR);
  if (!on_host) {
    const c_exec host{kernels::host_exec()};
    check_fails(kernels_plan_apply(host, s.plan, s.x, s.y), "but exec is the host's");
    s.x.space = KERNELS_HOST_SPACE;
    check_fails(kernels_plan_apply(s.on, s.plan, s.x, s.y), "in host_space, but must be");
  }

  kernels::fill(exec(), s.matrix.values().slice(3, 1), 0);
  check_fails(kernels_plan_create_triangular(s.on, KERNELS_LOWER, s.a, nullptr, &plan), "row 1",
              KERNELS_SINGULAR_ERROR);
  std::string elsewhere;
  std::thread([&] {
    elsewhere = kernels_error_message();
    kernels_exec_fence(nullptr);
  }).join();
  int64_t row = 0;
  succeed(kernels_error_row(&row));
  CHECK((row == 1 && elsewhere.empty()));
  check_contains(kernels_error_message(), "row 1");
}

TEST_CASE("an operator's solver refuses what needs entries", "[capi]") {
  const c_system s;
  const kernels::spmv_plan plan(exec(), s.matrix);
  const kernels::linear_operator<any_scalar, space> op(plan);
  check_refused("no entries to make ilu from", [&] { make_solver(exec(), op, {"cg", "ilu"}); });
  check_refused("no entries to round",
                [&] { make_solver(exec(), op, {.refine_from_float = true}); });
}

TEST_CASE("C's options must be initialised", "[capi]") {
  const c_system s;
  kernels_spmv_options options{};
  c_plan plan;
  const auto create = [&] { return kernels_plan_create_spmv(s.on, s.a, &options, &plan.handle); };
  check_fails(create(), "the options' size is 0");
  options.size = sizeof options + 8;
  check_fails(create(), "_init(&options, sizeof options)");
  check_fails(kernels_spmv_options_init(&options, sizeof(void*)), "size is 8");
  succeed(kernels_spmv_options_init(&options, sizeof options));
  succeed(create());
}

TEST_CASE("C's statuses of a solve are those of C++", "[capi]") {
  const auto name = [](kernels_solve_status status) -> std::string {
    return to_string(static_cast<kernels::solve_status>(status));
  };
  CHECK(name(KERNELS_BREAKDOWN) == "breakdown");
  CHECK(name(KERNELS_NON_FINITE) == "non_finite");
  CHECK(name(KERNELS_STAGNATED) == "stagnated");
}

TEST_CASE("what was not built gives a status that names its option", "[capi]") {
  const auto check = [](kernels_status status, bool is_built, const char* option) {
    is_built ? succeed(status) : check_fails(status, option, KERNELS_NOT_BUILT_ERROR);
  };
  constexpr kernels_type value = c_type<any_scalar>, index = c_type<any_index>;
  constexpr kernels_type offset = c_type<any_types::offset>;
  const auto scalar_is = [&](kernels_type type, bool is_built) {
    check(kernels_check_built(type, index, offset, c_space), is_built, "KERNELS_SCALARS");
  };
  scalar_is(KERNELS_FLOAT, KERNELS_HAS_FLOAT);
  scalar_is(KERNELS_DOUBLE, KERNELS_HAS_DOUBLE);
  scalar_is(KERNELS_COMPLEX_FLOAT, KERNELS_HAS_COMPLEX_FLOAT);
  scalar_is(KERNELS_COMPLEX_DOUBLE, KERNELS_HAS_COMPLEX_DOUBLE);
  check(kernels_check_built(value, KERNELS_INT32, KERNELS_INT64, c_space), KERNELS_HAS_INDEX_32_64,
        "add 32_64 to KERNELS_INDICES");
  check(kernels_check_built(value, KERNELS_INT64, KERNELS_INT64, c_space), KERNELS_HAS_INDEX_64,
        "add 64 to KERNELS_INDICES");
  check(kernels_check_built(value, index, offset, KERNELS_MANAGED_SPACE), KERNELS_HAS_MANAGED_SPACE,
        "without managed_space: set KERNELS_E");

  const c_system s;
  kernels_solver_options refining = default_options();
  refining.refine_from_float = 1;
  c_solver solver;
  if (sizeof(real_t<any_scalar>) == 8) {
    check(kernels_solver_create(s.on, s.plan, "cg", "none", &refining, &solver.handle),
          kernels::is_built_scalar<kernels::detail::single_t<any_scalar>>, "float: add it");
  }

  int gpus = -1;
  owned<kernels_exec, kernels_exec_destroy> gpu;
  succeed(kernels_device_count(&gpus));
  CHECK(kernels_exec_create_cuda(-1, &gpu.handle) == (gpus > 0 ? KERNELS_SUCCESS
                                                      : KERNELS_HAS_CUDA
                                                          ? KERNELS_DEVICE_ERROR
                                                          : KERNELS_NOT_BUILT_ERROR));
}

}  // namespace
}  // namespace test
