// What the opaque handles point to. Each holds its C++ object without a type, beside the codes that
// give the type back.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <variant>

#include <kernels/core/exec.hpp>
#include <kernels/solve/operator.hpp>
#include <kernels/sparse/csr.hpp>

#include "capi/types.hpp"

namespace kernels::capi {

using shared_object = std::shared_ptr<void>;

/// Comes first in every handle, since Fortran's are all of one type.
template <std::uint64_t Number>
struct handle_mark {
  static constexpr std::uint64_t right_mark = 0x6b65726e656c7300 + Number;
  std::uint64_t mark = right_mark;
};

enum class plan_kind { spmv, triangular, spgemm, assembly };

}  // namespace kernels::capi

struct kernels_exec_handle : kernels::capi::handle_mark<1> {
  static constexpr const char* type_name = "kernels_exec";
#if KERNELS_HAS_CUDA
  std::variant<kernels::host_exec, kernels::cuda_exec> exec;
#else
  std::variant<kernels::host_exec> exec;
#endif
  bool is_lent = false;  ///< to a callback
};

struct kernels_sparse_matrix_handle : kernels::capi::handle_mark<2> {
  static constexpr const char* type_name = "kernels_sparse_matrix";
  kernels_csr_arrays arrays;
  kernels::capi::shared_object owner;  ///< of those arrays that are not the caller's

  kernels::capi::type_codes types() const {
    return {arrays.values.type, arrays.values.space, arrays.column_indices.type,
            arrays.row_offsets.type};
  }
};

struct kernels_plan_handle : kernels::capi::handle_mark<3> {
  static constexpr const char* type_name = "kernels_plan";
  kernels::capi::type_codes types;
  kernels::capi::shared_object object;
  kernels::capi::plan_kind kind;
  std::string text{};
};

struct kernels_preconditioner_handle : kernels::capi::handle_mark<4> {
  static constexpr const char* type_name = "kernels_preconditioner";
  kernels::capi::type_codes types;
  kernels::capi::shared_object object;
  std::string text{};
};

struct kernels_operator_handle : kernels::capi::handle_mark<5> {
  static constexpr const char* type_name = "kernels_operator";
  kernels::capi::type_codes types;
  kernels::capi::shared_object object;
};

struct kernels_solver_handle : kernels::capi::handle_mark<6> {
  static constexpr const char* type_name = "kernels_solver";
  kernels::capi::type_codes types;
  kernels::capi::shared_object object;
  kernels_monitor_function monitor = nullptr;
  void* monitor_context = nullptr;
  std::string text{};
  std::deque<std::string> result_texts{};
};

namespace kernels::capi {

template <class Handle>
Handle& held(Handle* handle, const char* name) {
  if (given(handle, name).mark != Handle::right_mark)
    refuse(KERNELS_ARGUMENT_ERROR, name, " is not a ", Handle::type_name);
  return *handle;
}

/// Where a new handle goes. It is null until then.
template <class Handle>
Handle*& cleared(Handle** place, const char* name) {
  return given(place, name) = nullptr;
}

template <class Handle>
kernels_status destroy(const char* function, Handle* handle) {
  return guarded(function, [&] {
    if (handle != nullptr) delete &held(handle, "the handle");
  });
}

template <class Object, class Handle>
Object& object_in(const Handle& handle) {
  return *static_cast<Object*>(handle.object.get());
}

/// Calls `use<T, Space>(object)` with the handle's `Class<T, Space>`.
template <template <class, class> class Class, class Handle, class Use>
void with_object(Handle* handle, const char* name, const Use& use) {
  with_dense_types(held(handle, name).types, [&]<class T, class Space>() {
    use.template operator()<T, Space>(object_in<Class<T, Space>>(*handle));
  });
}

template <class T, class Space>
const linear_operator<T, Space>& operator_in(kernels_operator op, const char* name) {
  const type_codes types = held(op, name).types;
  check_vector({types.scalar, types.space, nullptr, 0, 0}, name, code_of<T>, space_code_of<Space>);
  return object_in<linear_operator<T, Space>>(*op);
}

/// An object that keeps alive what it borrows from.
template <class Object>
shared_object shared(Object object, shared_object first = {}, shared_object second = {}) {
  struct borrower {
    shared_object first, second;
    Object object;
  };
  const std::shared_ptr<borrower> all(
      new borrower{std::move(first), std::move(second), std::move(object)});
  return {all, &all->object};
}

template <class Space>
const typename Space::exec& exec_for(kernels_exec exec) {
  const auto* const found = std::get_if<typename Space::exec>(&held(exec, "exec").exec);
  if (found == nullptr) {
    refuse(KERNELS_ARGUMENT_ERROR, "the data is in ", name_of(space_code_of<Space>),
           ", but exec is ", Space::kind == memory_kind::host ? "a GPU's" : "the host's",
           "; see kernels_allocate and kernels_copy");
  }
  return *found;
}

/// The space in which an instance allocates.
template <class Exec>
using home_of = std::conditional_t<std::is_same_v<Exec, host_exec>, host_space, device_space>;

template <class T, class Space, class Index, class Offset>
csr_view<const T, Space, Index, Offset> view_of(const kernels_csr_arrays& a) {
  return {a.rows,
          a.cols,
          a.values.size,
          view_of<const Offset, Space>(a.row_offsets, "row_offsets").data(),
          view_of<const Index, Space>(a.column_indices, "column_indices").data(),
          view_of<const T, Space>(a.values, "values").data()};
}

}  // namespace kernels::capi
