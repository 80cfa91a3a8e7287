#include "core/runtime/tasks.hpp"

#include <atomic>
#include <exception>

#include "core/forks.hpp"
#include "core/runtime/activity.hpp"
#include "core/runtime/exec_state.hpp"

namespace kernels::impl {

void run_tasks(const host_exec& exec, std::string_view label, std::int64_t count, schedule order,
               void (*task)(const void*, std::int64_t), const void* context) {
  if (count == 0) return;
  const activity reported(event_kind::kernel, label, state_of(exec));
  const int threads = exec.concurrency();
  // A team started in a forked child would wait for the parent's threads.
  if (count == 1 || threads == 1 || fork_depth() > 0) {
    for (std::int64_t i = 0; i < count; ++i) task(context, i);
    return;
  }

  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto guarded = [&](std::int64_t i) {
    try {
      task(context, i);
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  // Always the whole team: libgomp ends and restarts threads whenever a team's size changes.
  if (order == schedule::even) {  // NOLINT(bugprone-branch-clone): the pragmas differ
#pragma omp parallel for num_threads(threads) schedule(static)
    for (std::int64_t i = 0; i < count; ++i) guarded(i);
  } else {
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (std::int64_t i = 0; i < count; ++i) guarded(i);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace kernels::impl
