#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

#include <kernels/core/array.hpp>
#include <kernels/core/copy.hpp>

#include "core/visibility.hpp"

namespace kernels::impl {

/// Where plans and solvers keep what is theirs: never in managed memory.
template <class Space>
using workspace_of = std::conditional_t<Space::kind == memory_kind::host, host_space, cuda_space>;

template <class Exec>
using workspace_on = std::conditional_t<std::is_same_v<Exec, host_exec>, host_space, cuda_space>;

/// A space that is always instantiated, for code that knows only its instance.
template <class Exec>
using built_space_on =
    std::conditional_t<std::is_same_v<Exec, host_exec>, host_space, device_space>;

/// Replaces `part` by `count` uninitialised elements.
template <class T, class Space>
[[gnu::noinline]] T* make_room(const typename Space::exec& exec, vector<T, Space>& part,
                               const char* label, std::int64_t count) {
  part = {exec, without_initializing, label, count};
  return part.data();
}

/// An uninitialised vector of workspace that the kernels of `Space` accept.
template <class T, class Space>
class work_vector {
 public:
  using value_type = T;
  work_vector(const typename Space::exec& exec, std::string_view label, std::int64_t size)
      : storage_(exec, without_initializing, label, size) {}
  vector_view<T, Space> view() { return {storage_.data(), storage_.size()}; }
  std::int64_t size() const { return storage_.size(); }

 private:
  vector<T, workspace_of<Space>> storage_;
};

template <class... Arrays>
std::size_t bytes_of(const Arrays&... arrays) {
  return (... + (static_cast<std::size_t>(arrays.size()) * sizeof(typename Arrays::value_type)));
}

/// One value from `Space`. Waits for `exec`.
template <class Space, class T>
T fetch(const typename Space::exec& exec, const char* label, const T* address) {
  T value;
  kernels::copy(exec, vector_view<const T, Space>(address, 1),
                vector_view<T, host_space>(&value, 1));
  exec.fence(label);
  return value;
}

/// Waits.
template <class Exec, class T>
std::vector<T> download(const Exec& exec, const char* label, const T* from, std::int64_t count) {
  std::vector<T> values(static_cast<std::size_t>(count));
  const std::int64_t bytes = count * std::int64_t{sizeof(T)};
  kernels::copy(
      exec,
      vector_view<const std::byte, workspace_on<Exec>>(reinterpret_cast<const std::byte*>(from),
                                                       bytes),
      vector_view<std::byte, host_space>(reinterpret_cast<std::byte*>(values.data()), bytes));
  exec.fence(label);
  return values;
}

/// From any array in host memory. Waits.
template <class Exec, class Values, class T>
void upload(const Exec& exec, const char* label, const Values& values, T* to) {
  static_assert(std::is_same_v<typename Values::value_type, T>);
  const std::int64_t bytes = std::ssize(values) * std::int64_t{sizeof(T)};
  kernels::copy(
      exec,
      vector_view<const std::byte, host_space>(reinterpret_cast<const std::byte*>(values.data()),
                                               bytes),
      vector_view<std::byte, workspace_on<Exec>>(reinterpret_cast<std::byte*>(to), bytes));
  exec.fence(label);
}

/// Waits.
template <class Exec, class T>
vector<T, workspace_on<Exec>> uploaded(const Exec& exec, const char* label,
                                       const std::vector<T>& values) {
  vector<T, workspace_on<Exec>> copy(exec, without_initializing, label, std::ssize(values));
  upload(exec, label, values, copy.data());
  return copy;
}

}  // namespace kernels::impl
