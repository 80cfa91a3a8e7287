// What a kernel holds of a heap.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kernels/inline/detail/heap/options.hpp>
#include <kernels/inline/detail/heap/processor.hpp>

namespace kernels {

template <class Space, class Creation>
class heap;

namespace detail {

/// How often something went wrong since the last check, and the first size or address.
struct heap_fault {
  std::uint64_t count, first;

  KERNELS_HOST_DEVICE void record(std::uint64_t value) {
    if (atomic_ref<std::uint64_t>(count).fetch_add(1, relaxed) == 0) first = value;
  }
};

struct heap_faults {
  heap_fault double_frees, foreign_pointers, failed_requests;
};

}  // namespace detail

/// Trivially copyable: pass it to kernels by value. It is valid until its heap is resized or
/// destroyed.
template <class Space, class Creation>
class heap_handle {
 public:
  heap_handle() = default;

  /// Uninitialised memory; null if `bytes` is 0 or there is no room.
  [[nodiscard]] KERNELS_HOST_DEVICE void* allocate(std::size_t bytes) const {
    if (bytes == 0) return nullptr;
    void* const block = creation_.allocate(bytes, lanes());
    if (block == nullptr && flags_failures_) faults_->failed_requests.record(bytes);
    return block;
  }

  /// From any thread, in any later kernel too. Null is ignored.
  KERNELS_HOST_DEVICE void free(void* block) const {
    if (block == nullptr) return;
    const heap_free_status status = creation_.free(block, lanes());
    if (status == heap_free_status::freed || !is_checking_) return;
    (status == heap_free_status::double_free ? faults_->double_frees : faults_->foreign_pointers)
        .record(reinterpret_cast<std::uintptr_t>(block));
  }

 private:
  friend class heap<Space, Creation>;

  heap_handle(const Creation& creation, detail::heap_faults* faults, const heap_options& options)
      : creation_(creation),
        faults_(faults),
        serves_warps_(options.distribution == heap_distribution::warp),
        flags_failures_(options.out_of_memory == heap_out_of_memory::null_and_flag),
        is_checking_(options.checking) {}

  KERNELS_HOST_DEVICE lane_group lanes() const {
    return serves_warps_ ? lane_group::active() : lane_group::alone();
  }

  Creation creation_;
  detail::heap_faults* faults_ = nullptr;
  bool serves_warps_ = false;
  bool flags_failures_ = false;
  bool is_checking_ = false;
};

}  // namespace kernels
