#include <kernels/solve/operator.hpp>
#include <kernels/solve/preconditioners.hpp>

#include "capi/plans.hpp"

using namespace kernels::capi;

kernels_status kernels_operator_from_callback(kernels_type scalar, kernels_space space,
                                              int64_t order, kernels_apply_function apply,
                                              void* context, int capturable, kernels_operator* op) {
  return guarded(__func__, [&] {
    auto& made = cleared(op, "op");
    given(apply, "apply");
    if (order < 0) refuse(KERNELS_ARGUMENT_ERROR, "the order is ", order);
    with_dense_types({scalar, space}, [&]<class T, class Space>() {
      using made_type = kernels::linear_operator<T, Space>;
      const auto call = [=](const typename Space::exec& exec, typename made_type::input x,
                            typename made_type::output y) {
        kernels_exec_handle lent{{}, exec, true};
        const callback_watch watch;
        watch.check("an operator's callback", apply(context, &lent, described(x), described(y)));
      };
      made = new kernels_operator_handle{
          {},
          {scalar, space},
          shared(capturable != 0 ? made_type(order, call, kernels::capturable)
                                 : made_type(order, call))};
    });
  });
}

kernels_status kernels_operator_from_plan(kernels_plan plan, kernels_operator* op) {
  return guarded(__func__, [&] {
    auto& made = cleared(op, "op");
    with_plan<plan_kind::spmv, plan_kind::triangular>(
        plan, [&]<class T, class Space>(auto& object) {
          made = new kernels_operator_handle{
              {}, plan->types, shared(kernels::linear_operator<T, Space>(object), plan->object)};
        });
  });
}

kernels_status kernels_operator_from_preconditioner(kernels_exec exec, kernels_preconditioner m,
                                                    kernels_mode mode, kernels_operator* op) {
  return guarded(__func__, [&] {
    auto& made = cleared(op, "op");
    with_object<kernels::preconditioner>(m, "m", [&]<class T, class Space>(auto& object) {
      const auto& own = exec_for<Space>(exec);
      // A solver can fuse a diagonal only if it sees the preconditioner itself.
      auto applied = mode == KERNELS_PLAIN ? kernels::linear_operator<T, Space>(object)
                                           : object.in_mode(own, static_cast<kernels::mode>(mode));
      made = new kernels_operator_handle{{}, m->types, shared(std::move(applied), m->object)};
    });
  });
}

kernels_status kernels_operator_destroy(kernels_operator op) { return destroy(__func__, op); }
