// Hints for managed memory. In any other space they do nothing, so a program that gives them builds
// with and without KERNELS_ENABLE_CUDA_UVM. They never change a result.
#pragma once

#include <kernels/core/copy.hpp>
#include <kernels/core/exec.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/space.hpp>
#include <kernels/core/view.hpp>

namespace kernels {

/// `device` is the instance's.
enum class location : int { device, host };

enum class advice : int {
  none,  ///< takes all earlier advice back
  read_mostly,
  prefer_device,
  prefer_host,
  accessed_by_device,
  accessed_by_host,
};

#if KERNELS_HAS_CUDA
namespace detail {
KERNELS_API void prefetch_managed(const cuda_exec& exec, const untyped_view& x, location target);
KERNELS_API void advise_managed(const cuda_exec& exec, const untyped_view& x, advice hint);
}  // namespace detail
#endif

/// Enqueues moving the pages that `x` spans.
template <class X, class View = detail::input_of<X>>
void prefetch([[maybe_unused]] const detail::exec_of<X>& exec, [[maybe_unused]] const X& x,
              [[maybe_unused]] location target = location::device) {
  if constexpr (KERNELS_HAS_CUDA != 0 && View::space::kind == memory_kind::managed) {
    prefetch_managed(exec, detail::erase_type(View(x)), target);
  }
}

/// Tells CUDA how the pages that `x` spans will be used. It takes effect at once.
template <class X, class View = detail::input_of<X>>
void advise([[maybe_unused]] const detail::exec_of<X>& exec, [[maybe_unused]] const X& x,
            [[maybe_unused]] advice hint) {
  if constexpr (KERNELS_HAS_CUDA != 0 && View::space::kind == memory_kind::managed) {
    advise_managed(exec, detail::erase_type(View(x)), hint);
  }
}

}  // namespace kernels
