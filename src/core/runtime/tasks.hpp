// The one place where host work meets OpenMP.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include <kernels/core/exec.hpp>

namespace kernels::impl {

enum class schedule {
  even,     ///< tasks cost alike: each thread takes one run, and so keeps its pages and cache
  dynamic,  ///< tasks differ: threads take the next one
};

void run_tasks(const host_exec& exec, std::string_view label, std::int64_t count, schedule order,
               void (*task)(const void*, std::int64_t), const void* context);

/// Calls task(0), ..., task(count − 1) on the instance's threads, and rethrows what one throws.
/// The hooks see one kernel.
template <class Task>
void run_tasks(const host_exec& exec, std::string_view label, std::int64_t count, schedule order,
               const Task& task) {
  run_tasks(
      exec, label, count, order,
      [](const void* context, std::int64_t i) { (*static_cast<const Task*>(context))(i); }, &task);
}

/// The threads for the steps that run on the host.
template <class Exec>
host_exec host_threads(const Exec& exec) {
  if constexpr (std::is_same_v<Exec, host_exec>) {
    return exec;
  } else {
    return {};
  }
}

}  // namespace kernels::impl
