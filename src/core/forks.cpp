#include "core/forks.hpp"

#include <dlfcn.h>
#include <link.h>
#include <omp.h>
#include <pthread.h>

#include <cstdio>
#include <fstream>
#include <string>

namespace kernels::impl {
namespace {

/// Linux sets PF_FORKNOEXEC in a process from its fork to its exec.
bool is_forked_process() {
  constexpr unsigned forked_without_exec = 0x40;
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status, '\0');
  const std::size_t name_end = status.rfind(')');
  unsigned flags = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the field is an unsigned
  return name_end != std::string::npos &&
         std::sscanf(&status[name_end], ") %*c %*d %*d %*d %*d %*d %u", &flags) == 1 &&
         (flags & forked_without_exec) != 0;
}

const link_map* file_that_holds(void* address) {
  Dl_info symbol;
  void* file = nullptr;
  dladdr1(address, &symbol, &file, RTLD_DL_LINKMAP);
  return static_cast<const link_map*>(file);
}

/// A runtime that came with this library has no threads yet.
bool was_openmp_loaded_earlier() {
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
