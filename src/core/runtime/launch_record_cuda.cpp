// Out of line, since every launch in the library would otherwise compile these.
#include "core/runtime/launch_record_cuda.hpp"

namespace kernels::impl {

void recorded_launch::add_bytes(const void* bytes, std::size_t count) {
  const auto* const first = static_cast<const std::byte*>(bytes);
  arguments.emplace_back(first, first + count);
}

recorded_launch& launch_record::add(const void* kernel, dim3 blocks, int threads,
                                    std::size_t shared_bytes) {
  launches.push_back({kernel,
                      {blocks.x, blocks.y},
                      static_cast<unsigned>(threads),
                      static_cast<unsigned>(shared_bytes)});
  return launches.back();
}

}  // namespace kernels::impl
