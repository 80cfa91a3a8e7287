#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include <kernels/core/allocator.hpp>
#include <kernels/core/exec.hpp>

namespace kernels {
namespace impl {

struct caller_allocator {
  allocate_function allocate;
  deallocate_function deallocate;
};

/// What an instance hands down to its parts, and to one that adds an allocator.
struct exec_settings {
  int concurrency = 1;
  bool shares_processors = false;
  int device = -1;
  std::array<std::shared_ptr<const caller_allocator>, 4> allocators;  ///< by `memory_kind`

  /// Null if the library allocates this kind itself.
  const caller_allocator* allocator_for(memory_kind kind) const {
    return allocators[static_cast<std::size_t>(kind)].get();
  }
  void set_allocator(memory_kind kind, allocate_function allocate, deallocate_function deallocate);
};

}  // namespace impl

/// What the copies of an instance share. Each backend derives its own.
struct detail::exec_state : impl::exec_settings {
  explicit exec_state(const exec_settings& settings);
  exec_state(const exec_state&) = delete;
  exec_state& operator=(const exec_state&) = delete;
  virtual ~exec_state() = default;

  /// Null if memory has run out. Only memory.cpp calls these two.
  virtual void* allocate(memory_kind kind, const memory_request& request) = 0;
  virtual void deallocate(memory_kind kind, void* data, const memory_request& request) = 0;

  const std::uint64_t id;
  std::atomic<long> references{1};
  CUstream_st* stream = nullptr;
};

struct detail::exec_access {
  static exec_state& state(const exec_base& exec) { return *exec.state_; }
  static exec_base adopt(std::unique_ptr<exec_state> state) { return exec_base(state.release()); }
  /// `exec` must be an `Exec`.
  template <class Exec>
  static Exec as(const exec_base& exec) {
    return Exec(exec);
  }
};

namespace impl {

inline detail::exec_state& state_of(const detail::exec_base& exec) {
  return detail::exec_access::state(exec);
}

template <class Exec>
Exec make_exec(std::unique_ptr<detail::exec_state> state) {
  return detail::exec_access::as<Exec>(detail::exec_access::adopt(std::move(state)));
}

}  // namespace impl
}  // namespace kernels
