#include "core/forks.hpp"

#include <dlfcn.h>
#include <link.h>
#include <omp.h>
#include <pthread.h>

#include <fstream>
#include <sstream>
#include <string>

namespace kernels::impl {
namespace {

/// Linux sets PF_FORKNOEXEC in a process from its fork to its exec.
bool is_forked_process() noexcept {
  constexpr unsigned forked_without_exec = 0x40;
  constexpr int fields_before_flags = 6;  // after the name, which ends at the last parenthesis
  std::string text;
  std::getline(std::ifstream("/proc/self/stat"), text, '\0');
  std::istringstream fields(text.substr(text.rfind(')') + 1));
  for (int skipped = 0; skipped < fields_before_flags; ++skipped) fields >> text;
  unsigned flags = 0;
  fields >> flags;
  return (flags & forked_without_exec) != 0;
}

const link_map* file_that_holds(void* address) {
  Dl_info symbol;
  void* file = nullptr;
  dladdr1(address, &symbol, &file, RTLD_DL_LINKMAP);
  return static_cast<const link_map*>(file);
}

/// A runtime that came with this library has no threads yet.
bool was_openmp_loaded_earlier() noexcept {
  const link_map* const runtime = file_that_holds(reinterpret_cast<void*>(&omp_get_max_threads));
  const link_map* file = file_that_holds(reinterpret_cast<void*>(&is_forked_process));
  while (file != nullptr && file != runtime) file = file->l_prev;
  return file != nullptr;
}

// Changes only in a new child, which has one thread. No handler sees a fork before the loading.
int depth = was_openmp_loaded_earlier() && is_forked_process() ? 1 : 0;
[[maybe_unused]] const int registered =
    pthread_atfork(nullptr, nullptr, []() noexcept { ++depth; });

}  // namespace

int fork_depth() noexcept { return depth; }

}  // namespace kernels::impl
