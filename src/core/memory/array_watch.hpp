// Lets an object that borrows arrays find out that they are gone. Views carry no owner, so an
// `array` that is freed looks for watched addresses within it. A caller's own memory is not seen.
#pragma once

#include <atomic>
#include <cstddef>
#include <string_view>
#include <vector>

namespace kernels::impl {

class array_watch {
 public:
  array_watch() = default;
  array_watch(const array_watch&) = delete;
  array_watch& operator=(const array_watch&) = delete;
  ~array_watch();

  /// Takes vectors and sparse matrices, and passes over anything else.
  template <class... Borrowed>
  void add(const Borrowed&... borrowed) {
    (add_one(borrowed), ...);
  }
  void check(std::string_view operation) const {
    if (is_freed_.load(std::memory_order_relaxed)) refuse(operation);
  }
  bool sees_same_as(const array_watch& other) const noexcept {
    return is_freed_ == other.is_freed_ && addresses_ == other.addresses_;
  }

  static void note_freed(const void* data, std::size_t bytes) noexcept;

 private:
  template <class Borrowed>
  void add_one(const Borrowed& borrowed) {
    if constexpr (requires { borrowed.row_offsets(); }) {
      add(borrowed.row_offsets(), borrowed.column_indices(), borrowed.values());
    } else if constexpr (requires { requires Borrowed::rank == 1; }) {
      if (borrowed.size() > 0) add_address(borrowed.data());
    }
  }
  void add_address(const void* address);
  [[noreturn]] static void refuse(std::string_view operation);

  std::vector<const void*> addresses_;
  std::atomic<bool> is_freed_ = false;
};

}  // namespace kernels::impl
