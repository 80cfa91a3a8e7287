// The C interface on the instance under test.
#pragma once

#include <kernels/kernels.h>

#include "support/solving.hpp"

namespace test {

inline void succeed(kernels_status status) {
  INFO(kernels_error_message());
  REQUIRE(status == KERNELS_SUCCESS);
}

inline void check_fails(kernels_status status, const std::string& cause,
                        kernels_status expected = KERNELS_ARGUMENT_ERROR) {
  CHECK(status == expected);
  check_contains(kernels_error_message(), cause);
}

template <class T>
constexpr kernels_type c_type =
    std::is_integral_v<T> ? (sizeof(T) == 4 ? KERNELS_INT32 : KERNELS_INT64)
    : is_complex<T>       ? (sizeof(T) == 8 ? KERNELS_COMPLEX_FLOAT : KERNELS_COMPLEX_DOUBLE)
                          : (sizeof(T) == 4 ? KERNELS_FLOAT : KERNELS_DOUBLE);
constexpr auto c_space = static_cast<kernels_space>(space::kind);

template <class X, class T = typename X::value_type>
kernels_vector c_vector(const X& x) {
  return {c_type<T>, c_space, const_cast<T*>(x.data()), x.size(), x.stride(0)};
}

template <class T>
kernels_number c_number(T value) {
  return {std::real(value), std::imag(value)};
}

template <class Handle, kernels_status (*Destroy)(Handle)>
struct owned {
  owned() = default;
  owned(const owned&) = delete;
  ~owned() { reset(); }
  void reset() { CHECK(Destroy(std::exchange(handle, nullptr)) == KERNELS_SUCCESS); }
  operator Handle() const { return handle; }

  Handle handle = nullptr;
};
using c_plan = owned<kernels_plan, kernels_plan_destroy>;
using c_preconditioner = owned<kernels_preconditioner, kernels_preconditioner_destroy>;
using c_operator = owned<kernels_operator, kernels_operator_destroy>;
using c_solver = owned<kernels_solver, kernels_solver_destroy>;

/// On the stream of `exec()`, so that both interfaces' work is in order.
struct c_exec : owned<kernels_exec, kernels_exec_destroy> {
  template <class Exec = space::exec>
  explicit c_exec(const Exec& same = exec()) {
    if constexpr (std::is_same_v<Exec, kernels::host_exec>) {
      succeed(kernels_exec_create_host(0, &handle));
    } else {
      succeed(kernels_exec_borrow_stream(same.stream(), same.device(), &handle));
    }
  }
};

struct c_matrix : owned<kernels_sparse_matrix, kernels_sparse_matrix_destroy> {
  c_matrix() = default;
  /// With base 1, the shifted arrays are gone on return.
  template <class Matrix>
  c_matrix(kernels_exec on, const Matrix& a, int base = 0) {
    const auto shifted = [](auto indices) {
      auto listed = download(indices);
      for (auto& index : listed) ++index;
      return upload(listed);
    };
    const auto offsets = shifted(a.row_offsets());
    const auto columns = shifted(a.column_indices());
    succeed(kernels_sparse_matrix_create_csr(
        on, a.rows(), a.cols(), base == 1 ? c_vector(offsets) : c_vector(a.row_offsets()),
        base == 1 ? c_vector(columns) : c_vector(a.column_indices()), c_vector(a.values()), base,
        &handle));
  }
};

struct c_settings : owned<kernels_settings, kernels_settings_destroy> {
  explicit c_settings(const kernels::solver_settings& same = {}) {
    succeed(kernels_settings_create(&handle));
    for (const auto& [key, value] : same.given())
      succeed(kernels_settings_set(handle, key.c_str(), value.c_str()));
  }
};

inline kernels_solver_options default_options() {
  kernels_solver_options options;
  succeed(kernels_solver_options_init(&options, sizeof options));
  return options;
}

}  // namespace test
