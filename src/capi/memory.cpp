#include <map>
#include <mutex>

#include <kernels/core/array.hpp>
#include <kernels/core/copy.hpp>

#include "capi/handles.hpp"

namespace kernels::capi {
namespace {

/// The owners of what `kernels_allocate` gave out, so that a stray pointer is noticed.
struct allocations {
  std::mutex lock;
  std::map<const void*, shared_object> owners;

  /// Never destroyed, since a program may free its vectors at exit.
  static allocations& all() {
    static auto* const only = new allocations;
    return *only;
  }
};

}  // namespace
}  // namespace kernels::capi

using namespace kernels::capi;

kernels_status kernels_allocate(kernels_exec exec, kernels_type type, int64_t size,
                                kernels_vector* vector) {
  return guarded(__func__, [&] {
    given(vector, "vector") = {};
    const auto allocate = [&]<class Exec>(const Exec& own) {
      with_element(type, [&]<class T>() {
        kernels::vector<T, home_of<Exec>> zeros(own, "kernels_allocate", size);
        const kernels_vector made = described(zeros.view());
        if (made.data != nullptr) {
          const shared_object owner = shared(std::move(zeros));
          const std::scoped_lock guard(allocations::all().lock);
          allocations::all().owners[made.data] = owner;
        }
        *vector = made;
      });
    };
    std::visit(allocate, held(exec, "exec").exec);
  });
}

kernels_status kernels_free(kernels_vector* vector) {
  return guarded(__func__, [&] {
    if (given(vector, "vector").data == nullptr) return;
    std::unique_lock guard(allocations::all().lock);
    const auto owner = allocations::all().owners.extract(vector->data);
    guard.unlock();  // freeing may wait, or call the caller's allocator
    if (owner.empty())
      refuse(KERNELS_ARGUMENT_ERROR, "the vector is not from kernels_allocate, or was freed");
    *vector = {vector->type, vector->space, nullptr, 0, 1};
  });
}

kernels_status kernels_copy(kernels_exec exec, kernels_vector from, kernels_vector to) {
  return guarded(__func__, [&] {
    with_element(from.type, [&]<class T>() {
      with_memory(from.space, [&]<class From>() {
        with_memory(to.space, [&]<class To>() {
          const auto run = [&](const auto& own) {
            kernels::copy(own, view_of<const T, From>(from, "from"), view_of<T, To>(to, "to"));
          };
          if constexpr (From::kind != kernels::memory_kind::host) {
            run(exec_for<From>(exec));
          } else if constexpr (To::kind != kernels::memory_kind::host) {
            run(exec_for<To>(exec));
          } else {
            std::visit(run, held(exec, "exec").exec);
          }
        });
      });
    });
  });
}
