// A heap that your own kernels allocate from. A heap on a GPU needs nvcc; a host heap, no flag.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <kernels/core/array.hpp>
#include <kernels/core/copy.hpp>
#include <kernels/core/error.hpp>
#include <kernels/inline/atomic.hpp>
#include <kernels/inline/detail/heap/checks.hpp>
#include <kernels/inline/detail/heap/handle.hpp>
#include <kernels/inline/detail/heap/options.hpp>
#include <kernels/inline/detail/heap/platform_malloc.hpp>
#include <kernels/inline/detail/heap/scattered_pages.hpp>

namespace kernels {

/// Owns a pool. Its members may not overlap with kernels that use its handles on other instances.
template <class Space, class Creation = scattered_pages>
class heap {
  static_assert(std::is_trivially_copyable_v<Creation> && std::is_copy_assignable_v<Creation>,
                "a creation policy is copied into kernels, so it must be trivially copyable, with "
                "no const member");
  static_assert(Space::kind != memory_kind::pinned, "a heap cannot be in pinned_space");

 public:
  using space = Space;
  using exec_type = typename Space::exec;
  using handle_type = heap_handle<Space, Creation>;

  /// `bytes` includes the bookkeeping. The set-up is enqueued on `exec`.
  heap(const exec_type& exec, std::string_view label, std::size_t bytes,
       const heap_options& options = {})
      : options_(options), buffer_bytes_(bytes) {
    detail::check_heap_options(label, options, uses_malloc);
    faults_ = {exec, label, 1};
    replace_pool(exec, bytes);
  }

  heap(heap&& other) noexcept { swap(other); }
  heap& operator=(heap&& other) noexcept {
    heap(std::move(other)).swap(*this);
    return *this;
  }
  ~heap() {
    if (!uses_malloc || !pool_) return;
    try {
      const auto& exec = pool_->exec;
      reset(exec);  // gives the blocks back to malloc
      exec.fence("heap");
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): the GPU is gone, and its heap too
    }
  }

  handle_type handle() const& { return {alive().creation, faults().data(), options_}; }
  void handle() const&& = delete;  // it would outlive the heap

  std::string_view label() const noexcept { return faults_.label(); }
  std::size_t size_bytes() const { return alive().bytes; }
  /// The range that holds every block; empty with `platform_malloc`.
  vector_view<std::byte, Space> pool() const {
    if constexpr (uses_malloc) return {};
    return {alive().data, static_cast<std::int64_t>(alive().bytes)};
  }

  /// The blocks' sizes as they were rounded up. Waits.
  std::size_t bytes_in_use(const exec_type& exec) const {
    return alive().creation.bytes_in_use(exec);
  }
  /// How many more blocks of that size fit. Waits.
  std::int64_t blocks_available(const exec_type& exec, std::size_t bytes) const {
    return bytes == 0 ? 0 : alive().creation.blocks_available(exec, bytes);
  }

  /// Waits, and throws for what kernels recorded: `argument_error` for a bad free,
  /// `allocation_error` for a lack of memory. Each kind of fault is reported once.
  void check(const exec_type& exec) {
    detail::heap_faults found{};
    const vector_view<detail::heap_faults, host_space> on_host(&found, 1);
    kernels::copy(exec, faults(), on_host);
    exec.fence("heap check");
    try {
      detail::report_heap_faults(label(), found, size_bytes());
    } catch (const error&) {
      kernels::copy(exec, on_host, faults());  // the other kinds stay for the next check
      exec.fence("heap check");
      throw;
    }
  }

  /// Frees every block, and does not wait. Handles stay valid.
  void reset(const exec_type& exec) { alive().creation.reset(exec); }

  /// Discards every block, and invalidates the handles. If it throws, the heap is unchanged.
  void resize(const exec_type& exec, std::size_t bytes) {
    alive();
    if (options_.pool == heap_pool::cuda_limit && Space::kind != memory_kind::host) {
      detail::refuse(detail::heap_name(label()),
                     "CUDA's heap limit cannot change once a kernel has used malloc, so a heap "
                     "with heap_pool::cuda_limit cannot be resized");
    }
    if (options_.pool == heap_pool::buffer && bytes > buffer_bytes_) {
      detail::refuse(detail::heap_name(label()), "it cannot grow past the caller's buffer of " +
                                                     detail::unsigned_decimal(buffer_bytes_) +
                                                     " bytes");
    }
    replace_pool(exec, bytes);
  }

 private:
  static constexpr bool uses_malloc = std::is_base_of_v<platform_malloc, Creation>;
  /// `platform_malloc`'s table stays on the GPU: the host never reads it, and CUDA's malloc has
  /// crashed among threads that made atomics on host memory.
  using memory_type =
      vector<std::byte, std::conditional_t<uses_malloc && Space::kind == memory_kind::managed,
                                           cuda_space, Space>>;

  struct pool_state {
    exec_type exec;
    Creation creation;
    std::byte* data;
    std::size_t bytes;
    detail::heap_faults* faults;
  };

  const pool_state& alive() const {
    if (!pool_) detail::refuse("heap", "it has been moved from");
    return *pool_;
  }
  vector_view<detail::heap_faults, Space> faults() const { return {alive().faults, 1}; }

  void swap(heap& other) noexcept {
    std::swap(options_, other.options_);
    std::swap(buffer_bytes_, other.buffer_bytes_);
    std::swap(faults_, other.faults_);
    std::swap(memory_, other.memory_);
    std::swap(pool_, other.pool_);
  }

  Creation create(std::byte* data, std::size_t bytes) const try {
    return Creation(data, bytes, options_);
  } catch (const argument_error& refusal) {
    detail::refuse(detail::heap_name(label()), refusal.what());
  }

  void replace_pool(const exec_type& exec, std::size_t bytes) {
    detail::check_heap_size(label(), bytes);
    memory_type memory;
    if constexpr (uses_malloc) {
      detail::provide_malloc_heap(exec, label(), bytes, options_.pool == heap_pool::cuda_limit);
      memory = {exec, label(), platform_malloc::bookkeeping_bytes(bytes)};
    } else if (options_.pool == heap_pool::array) {
      memory = {exec, without_initializing, label(), bytes};
    }
    std::byte* const data =
        options_.buffer != nullptr ? static_cast<std::byte*>(options_.buffer) : memory.data();
    const Creation creation = create(data, bytes);
    if constexpr (!uses_malloc) {
      creation.reset(exec);
    } else if (pool_) {
      reset(exec);
    }
    detail::array_access::release_after(exec, memory_);
    memory_ = std::move(memory);
    pool_.emplace(pool_state{exec, creation, data, bytes, faults_.data()});
  }

  heap_options options_;
  std::size_t buffer_bytes_ = 0;
  vector<detail::heap_faults, Space> faults_;
  memory_type memory_;
  std::optional<pool_state> pool_;
};

}  // namespace kernels
