#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <vector>

#include "support/vendor.hpp"

namespace kernels::bench {

/// An instance whose freed blocks serve later requests of their size, so that a repeated call is
/// timed without `cudaMalloc`, as the baselines are. It must outlive what is allocated on it.
class pooled_instance {
 public:
  explicit pooled_instance(const cuda_exec& plain)
      : exec(with_allocator<cuda_space>(
            plain,
            [this, plain](const memory_request& request) {
              live_ += request.bytes;
              peak_ = std::max(peak_, live_);
              if (auto block = idle_.extract(request.bytes)) return block.mapped();
              return static_cast<void*>(
                  blocks_.emplace_back(plain, without_initializing, "pool", request.bytes).data());
            },
            [this](void* data, const memory_request& request) {
              live_ -= request.bytes;
              idle_.emplace(request.bytes, data);
            })) {}

  double peak_bytes() const { return static_cast<double>(peak_); }

 private:
  std::vector<vector<std::byte, cuda_space>> blocks_;
  std::multimap<std::size_t, void*> idle_;
  std::size_t live_ = 0, peak_ = 0;

 public:
  const cuda_exec exec;  ///< last, since it frees its scratch space into the members above
};

}  // namespace kernels::bench
