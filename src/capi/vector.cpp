#include <kernels/dense/reductions.hpp>
#include <kernels/dense/vector.hpp>

#include "capi/handles.hpp"

namespace kernels::capi {
namespace {

/// A call's arguments in the types of its first vector.
template <class T, class Space>
struct typed_call {
  const typename Space::exec& exec;

  static auto in(const kernels_vector& x, const char* name) {
    return view_of<const T, Space>(x, name);
  }
  static auto out(const kernels_vector& x, const char* name) { return view_of<T, Space>(x, name); }
  static T scalar(kernels_number number, const char* name) { return scalar_of<T>(number, name); }
};

template <class Body>
kernels_status on_vectors(const char* function, kernels_exec exec, const kernels_vector& x,
                          const Body& body) {
  return guarded(function, [&] {
    with_dense_types({x.type, x.space}, [&]<class T, class Space>() {
      body(typed_call<T, Space>{exec_for<Space>(exec)});
    });
  });
}

}  // namespace
}  // namespace kernels::capi

using namespace kernels::capi;

kernels_status kernels_fill(kernels_exec exec, kernels_vector x, kernels_number value) {
  return on_vectors(__func__, exec, x, [&](auto call) {
    kernels::fill(call.exec, call.out(x, "x"), call.scalar(value, "value"));
  });
}

kernels_status kernels_scal(kernels_exec exec, kernels_number alpha, kernels_vector x) {
  return on_vectors(__func__, exec, x, [&](auto call) {
    kernels::scal(call.exec, call.scalar(alpha, "alpha"), call.out(x, "x"));
  });
}

kernels_status kernels_swap(kernels_exec exec, kernels_vector x, kernels_vector y) {
  return on_vectors(__func__, exec, x, [&](auto call) {
    kernels::swap(call.exec, call.out(x, "x"), call.out(y, "y"));
  });
}

kernels_status kernels_axpy(kernels_exec exec, kernels_number alpha, kernels_vector x,
                            kernels_vector y) {
  return on_vectors(__func__, exec, x, [&](auto call) {
    kernels::axpy(call.exec, call.scalar(alpha, "alpha"), call.in(x, "x"), call.out(y, "y"));
  });
}

kernels_status kernels_axpby(kernels_exec exec, kernels_number alpha, kernels_vector x,
                             kernels_number beta, kernels_vector y) {
  return on_vectors(__func__, exec, x, [&](auto call) {
    kernels::axpby(call.exec, call.scalar(alpha, "alpha"), call.in(x, "x"),
                   call.scalar(beta, "beta"), call.out(y, "y"));
  });
}

kernels_status kernels_waxpby(kernels_exec exec, kernels_number alpha, kernels_vector x,
                              kernels_number beta, kernels_vector y, kernels_vector w) {
  return on_vectors(__func__, exec, x, [&](auto call) {
    kernels::waxpby(call.exec, call.scalar(alpha, "alpha"), call.in(x, "x"),
                    call.scalar(beta, "beta"), call.in(y, "y"), call.out(w, "w"));
  });
}

kernels_status kernels_pointwise_product(kernels_exec exec, kernels_vector x, kernels_vector y,
                                         kernels_vector z) {
  return on_vectors(__func__, exec, x, [&](auto call) {
    kernels::pointwise_product(call.exec, call.in(x, "x"), call.in(y, "y"), call.out(z, "z"));
  });
}

kernels_status kernels_pointwise_quotient(kernels_exec exec, kernels_vector x, kernels_vector y,
                                          kernels_vector z) {
  return on_vectors(__func__, exec, x, [&](auto call) {
    kernels::pointwise_quotient(call.exec, call.in(x, "x"), call.in(y, "y"), call.out(z, "z"));
  });
}

kernels_status kernels_dot(kernels_exec exec, kernels_vector x, kernels_vector y,
                           kernels_number* result) {
  return on_vectors(__func__, exec, x, [&](auto call) {
    given(result, "result") = number_of(kernels::dot(call.exec, call.in(x, "x"), call.in(y, "y")));
  });
}

kernels_status kernels_dotc(kernels_exec exec, kernels_vector x, kernels_vector y,
                            kernels_number* result) {
  return on_vectors(__func__, exec, x, [&](auto call) {
    given(result, "result") = number_of(kernels::dotc(call.exec, call.in(x, "x"), call.in(y, "y")));
  });
}

kernels_status kernels_sum(kernels_exec exec, kernels_vector x, kernels_number* result) {
  return on_vectors(__func__, exec, x, [&](auto call) {
    given(result, "result") = number_of(kernels::sum(call.exec, call.in(x, "x")));
  });
}

kernels_status kernels_nrm1(kernels_exec exec, kernels_vector x, double* result) {
  return on_vectors(__func__, exec, x, [&](auto call) {
    given(result, "result") = kernels::nrm1(call.exec, call.in(x, "x"));
  });
}

kernels_status kernels_nrm2(kernels_exec exec, kernels_vector x, double* result) {
  return on_vectors(__func__, exec, x, [&](auto call) {
    given(result, "result") = kernels::nrm2(call.exec, call.in(x, "x"));
  });
}

kernels_status kernels_nrm_inf(kernels_exec exec, kernels_vector x, double* result) {
  return on_vectors(__func__, exec, x, [&](auto call) {
    given(result, "result") = kernels::nrm_inf(call.exec, call.in(x, "x"));
  });
}
