// From a plan's handle to its class.
#pragma once

#include <tuple>

#include <kernels/sparse/assemble.hpp>
#include <kernels/sparse/spgemm.hpp>
#include <kernels/sparse/spmv.hpp>
#include <kernels/sparse/triangular.hpp>

#include "capi/handles.hpp"

namespace kernels::capi {

template <plan_kind Kind, class... Types>
using plan_class = std::tuple_element_t<static_cast<std::size_t>(Kind),
                                        std::tuple<spmv_plan<Types...>, triangular_plan<Types...>,
                                                   spgemm_plan<Types...>, assembly_plan<Types...>>>;

inline const char* name_of(plan_kind kind) {
  constexpr const char* names[] = {"SpMV", "triangular", "SpGEMM", "assembly"};
  return names[static_cast<int>(kind)];
}

/// Calls `use<T, Space>(object)` if the plan is of one of these kinds.
template <plan_kind... Kinds, class Use>
void with_plan(kernels_plan handle, const Use& use) {
  const kernels_plan_handle& plan = held(handle, "plan");
  if ((... && (plan.kind != Kinds))) {
    std::string wanted;
    ((wanted.append(wanted.empty() ? "" : " or ").append(name_of(Kinds))), ...);
    refuse(KERNELS_ARGUMENT_ERROR, "the plan's kind is ", name_of(plan.kind), ", but must be ",
           wanted);
  }
  with_sparse_types(plan.types, [&]<class T, class Space, class Index, class Offset>() {
    const auto use_as = [&]<class Plan>() {
      use.template operator()<T, Space>(object_in<Plan>(plan));
    };
    (tries<true, plan_class<Kinds, T, Space, Index, Offset>>(plan.kind == Kinds, use_as), ...);
  });
}

}  // namespace kernels::capi
