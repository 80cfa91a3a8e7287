#include "core/runtime/activity.hpp"

#include <pthread.h>

#include <array>
#include <map>
#include <mutex>
#include <utility>

#include "core/message.hpp"
#include "core/runtime/exec_state.hpp"
#include "core/runtime/nvtx.hpp"

namespace kernels {
namespace {

struct callbacks {
  profiling_hook::callback before, after;
};

struct hook_list {
  std::mutex mutex;
  std::map<std::uint64_t, callbacks> by_serial;
  std::uint64_t newest = 0;

  void update_observed() const {
    impl::activity::may_be_observed = !by_serial.empty() || impl::nvtx_is_attached();
  }
};

hook_list& hooks() {
  static hook_list* const list = [] {
    // A child must not inherit the lock from a thread that it does not have.
    pthread_atfork([] { hooks().mutex.lock(); }, [] { hooks().mutex.unlock(); },
                   [] { hooks().mutex.unlock(); });
    return new hook_list;  // never destroyed: static arrays are freed at exit
  }();
  return *list;
}

thread_local bool in_callback = false;

void notify(const profiling_hook::callback& callback, const profiling_event& event) noexcept {
  in_callback = true;
  try {
    if (callback) callback(event);
  } catch (...) {  // NOLINT(bugprone-empty-catch): frees are reported too, and cannot fail
  }
  in_callback = false;
}

}  // namespace

const char* to_string(event_kind kind) noexcept {
  constexpr std::array names{"allocate", "free", "kernel", "copy", "fence"};
  const auto index = static_cast<std::size_t>(kind);
  return index < names.size() ? names[index] : "unknown";
}

profiling_hook::profiling_hook(callback before, callback after) {
  if (in_callback) impl::fail("profiling_hook", "a hook cannot be made inside a callback");
  const std::scoped_lock lock(hooks().mutex);
  serial_ = ++hooks().newest;
  hooks().by_serial[serial_] = {std::move(before), std::move(after)};
  hooks().update_observed();
}

profiling_hook::~profiling_hook() {
  // What the callbacks captured dies after the lock: it may be an array, whose free is reported.
  decltype(hook_list::by_serial)::node_type removed;
  const std::scoped_lock lock(hooks().mutex);
  removed = hooks().by_serial.extract(serial_);
  hooks().update_observed();
}

// True at first, so that the first event looks for an NVTX tool.
std::atomic<bool> impl::activity::may_be_observed{true};

void impl::activity::begin(event_kind kind, std::string_view label, const detail::exec_state& state,
                           memory_kind memory, const void* data, std::size_t bytes) noexcept {
  if (in_callback) return;
  event_ = {kind, label, state.id, state.stream, state.device, memory, data, bytes};
  const std::scoped_lock lock(hooks().mutex);
  hooks().update_observed();
  newest_hook_ = hooks().newest;
  for (const auto& [serial, hook] : hooks().by_serial) notify(hook.before, *event_);
  push_nvtx_range(to_string(kind), label);
}

void impl::activity::end(const profiling_event& event) const noexcept {
  pop_nvtx_range();
  const std::scoped_lock lock(hooks().mutex);
  for (const auto& [serial, hook] : hooks().by_serial) {
    if (serial <= newest_hook_) notify(hook.after, event);
  }
}

}  // namespace kernels
