#pragma once

namespace kernels::impl {

/// How many forks lie between this process and the one that loaded the library, plus one if OpenMP
/// may have run before an earlier fork. Neither its threads nor CUDA's contexts survive one.
int fork_depth() noexcept;

}  // namespace kernels::impl
