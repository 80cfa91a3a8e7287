// The one place where host work meets OpenMP.
#pragma once

#include <cstdint>
#include <string_view>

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

}  // namespace kernels::impl
