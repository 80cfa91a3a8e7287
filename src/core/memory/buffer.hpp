#pragma once

#include <kernels/core/detail/buffer.hpp>

#include "core/runtime/exec_state.hpp"
#include "core/runtime/memory.hpp"
#include "core/visibility.hpp"

namespace kernels::detail {

struct KERNELS_PRIVATE buffer::allocation {
  exec_base exec;
  impl::memory_block block;
};

}  // namespace kernels::detail
