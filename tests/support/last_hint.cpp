// Linked into the library under test alone: it binds to its own symbols, so a second copy in the
// program would never be written.
#include "managed_stand_in.hpp"

kernels::stand_in::hint& kernels::stand_in::last_hint() {
  thread_local hint last{};
  return last;
}
