// A fault in the caller's data that only a kernel can see, in a call that must not wait. On the
// host the call itself throws; on a GPU, the next fence of the same stream does.
//
//   deferred_fault fault(exec, "scale_columns", refuse_column);
//   const fault_reporter report = fault.reporter();
//   for_each(exec, label, n, [=] KERNELS_ON_BACKEND(auto k) { … report(k); });
//   fault.throw_on_host();
#pragma once

#include <cstdint>
#include <utility>

#include <kernels/core/exec.hpp>

#include "core/atomic.hpp"

namespace kernels::impl {

/// Throws the error. `place` is the least that was reported, such as a row.
using fault_thrower = void (*)(const char* operation, std::int64_t place);

/// Kernels only compare and copy the two addresses, so those are integers.
struct fault_record {
  std::uintptr_t thrower = 0, operation = 0;
  std::int64_t place = INT64_MAX;

  bool has_fault() { return atomic_ref<std::uintptr_t>(thrower).load() != 0; }
  /// Each fault is thrown once.
  void throw_if_any() {
    if (!has_fault()) return;
    const fault_record found = std::exchange(*this, {});
    // NOLINTBEGIN(performance-no-int-to-ptr)
    reinterpret_cast<fault_thrower>(found.thrower)(reinterpret_cast<const char*>(found.operation),
                                                   found.place);
    // NOLINTEND(performance-no-int-to-ptr)
  }
};

/// What a kernel calls. Of two calls' faults before a fence, the first is kept.
class fault_reporter {
 public:
  /// Reports nothing.
  fault_reporter() = default;
  fault_reporter(fault_record& record, const char* operation, fault_thrower thrower)
      : record_(&record),
        thrower_(reinterpret_cast<std::uintptr_t>(thrower)),
        operation_(reinterpret_cast<std::uintptr_t>(operation)) {}

  KERNELS_HOST_DEVICE void operator()(std::int64_t place) const {
    // A GPU's atomics on host memory are slow, so most reports stop at this load.
    if (record_ == nullptr || load_shared(record_->place) <= place) return;
    const atomic_ref<std::uintptr_t> thrower(record_->thrower);
    const std::uintptr_t earlier = thrower.load(std::memory_order_acquire);
    if (earlier != 0 && (earlier != thrower_ || load_shared(record_->operation) != operation_))
      return;
    store_least(record_->place, place);
    store_shared(record_->operation, operation_);
    thrower.store(thrower_, std::memory_order_release);
  }

 private:
  fault_record* record_ = nullptr;
  std::uintptr_t thrower_ = 0, operation_ = 0;
};

#if KERNELS_HAS_CUDA
/// In pinned memory, which lasts as long as the process.
fault_record& fault_record_of(const cuda_exec& exec);
#endif

class deferred_fault {
 public:
  /// `operation` must be a literal, since a GPU's fault outlives the call.
  deferred_fault(const host_exec& /*exec*/, const char* operation, fault_thrower thrower)
      : reporter_(on_host_, operation, thrower) {}
#if KERNELS_HAS_CUDA
  deferred_fault(const cuda_exec& exec, const char* operation, fault_thrower thrower)
      : reporter_(fault_record_of(exec), operation, thrower) {}
#endif
  deferred_fault(const deferred_fault&) = delete;
  deferred_fault& operator=(const deferred_fault&) = delete;

  fault_reporter reporter() const { return reporter_; }
  /// Call after the kernels.
  void throw_on_host() { on_host_.throw_if_any(); }

 private:
  fault_record on_host_;
  fault_reporter reporter_;
};

}  // namespace kernels::impl
