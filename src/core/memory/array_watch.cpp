#include "core/memory/array_watch.hpp"

#include <pthread.h>

#include <map>
#include <mutex>

#include "core/message.hpp"

namespace kernels::impl {
namespace {

struct watched_addresses {
  std::mutex mutex;
  std::multimap<const void*, std::atomic<bool>*> flags;
};

/// Never destroyed, since a static array may be freed at any time during exit.
watched_addresses& all_watched() {
  static auto* const all = new watched_addresses;
  return *all;
}

void lock_watched() { all_watched().mutex.lock(); }
void unlock_watched() { all_watched().mutex.unlock(); }

// A forked child must not inherit the lock from a thread that it does not have.
[[maybe_unused]] const int locks_around_fork =
    pthread_atfork(lock_watched, unlock_watched, unlock_watched);

}  // namespace

array_watch::~array_watch() {
  if (addresses_.empty()) return;
  watched_addresses& all = all_watched();
  const std::scoped_lock lock(all.mutex);
  for (const void* address : addresses_) {
    auto [entry, end] = all.flags.equal_range(address);
    while (entry != end) entry = entry->second == &is_freed_ ? all.flags.erase(entry) : ++entry;
  }
}

void array_watch::add_address(const void* address) {
  addresses_.push_back(address);
  watched_addresses& all = all_watched();
  const std::scoped_lock lock(all.mutex);
  all.flags.emplace(address, &is_freed_);
}

void array_watch::note_freed(const void* data, std::size_t bytes) noexcept {
  watched_addresses& all = all_watched();
  const std::scoped_lock lock(all.mutex);
  const auto end = all.flags.lower_bound(static_cast<const std::byte*>(data) + bytes);
  for (auto entry = all.flags.lower_bound(data); entry != end; ++entry) *entry->second = true;
}

void array_watch::refuse(std::string_view operation) {
  fail(operation, "the matrix that it was made from has been replaced or destroyed; keep the ",
       "matrix alive, or make a new plan and preconditioner from the new one");
}

}  // namespace kernels::impl
