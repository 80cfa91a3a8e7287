#include "core/runtime/green_context_cuda.hpp"

#include <mutex>
#include <utility>

#include "core/forks.hpp"
#include "core/runtime/calls_cuda.hpp"
#include "core/shares.hpp"

namespace kernels::impl {
namespace {

int size_of(const CUdevResource& resource) { return static_cast<int>(resource.sm.smCount); }

/// Empty if the driver cannot.
std::vector<CUdevResource> split_into_groups(CUdevice device, const green_context* parent) {
  CUdevResource whole{};
  const CUresult found =
      parent == nullptr
          ? driver().device_resource(device, &whole, CU_DEV_RESOURCE_TYPE_SM)
          : driver().green_resource(parent->handle.get(), &whole, CU_DEV_RESOURCE_TYPE_SM);
  if (found != CUDA_SUCCESS) return {};

  constexpr unsigned least_size = 1;  // the driver rounds it up to what the hardware allows
  unsigned count = 0;
  if (driver().split_resource(nullptr, &count, &whole, nullptr, 0, least_size) != CUDA_SUCCESS) {
    return {};
  }
  std::vector<CUdevResource> groups(count);
  CUdevResource rest{};
  if (count == 0 || driver().split_resource(groups.data(), &count, &whole, &rest, 0, least_size) !=
                        CUDA_SUCCESS) {
    return {};
  }
  groups.resize(count);

  // What is left over is one more group, if the driver lets it join the others.
  CUdevResource joined[] = {groups.front(), rest};
  CUdevResourceDesc description = nullptr;
  if (size_of(rest) > 0 && driver().describe_resources(&description, joined, 2) == CUDA_SUCCESS) {
    groups.push_back(rest);
  }
  return groups;
}

/// Null if the driver cannot.
green_context::pointer create(CUdevice device, std::vector<CUdevResource> groups) {
  CUdevResourceDesc description = nullptr;
  CUgreenCtx made = nullptr;
  if (driver().describe_resources(&description, groups.data(),
                                  static_cast<unsigned>(groups.size())) != CUDA_SUCCESS ||
      driver().create_green_context(&made, description, device, CU_GREEN_CTX_DEFAULT_STREAM) !=
          CUDA_SUCCESS) {
    return nullptr;
  }
  green_context context;
  context.handle.reset(made, [depth = fork_depth()](CUgreenCtx handle) {
    if (depth != fork_depth()) return;
    const capture_scope beside_captures;
    driver().destroy_green_context(handle);
  });
  for (const CUdevResource& group : groups) context.multiprocessors += size_of(group);
  context.groups = std::move(groups);
  return std::make_shared<green_context>(std::move(context));
}

}  // namespace

green_context::pointer green_context::of(CUstream stream) {
  CUgreenCtx found = nullptr;
  if (stream == nullptr || driver().green_context_of(stream, &found) != CUDA_SUCCESS ||
      found == nullptr) {
    return nullptr;
  }
  CUdevResource resource{};
  check_driver(driver().green_resource(found, &resource, CU_DEV_RESOURCE_TYPE_SM), "borrow");
  return std::make_shared<green_context>(
      green_context{{found, [](CUgreenCtx /*borrowed*/) {}}, size_of(resource), {}});
}

std::vector<green_context::pointer> green_context::divide(int device, const green_context* parent,
                                                          const std::vector<double>& weights) {
  if (weights.size() == 1) return {};
  const CUdevice handle = driver_device(device);
  const std::vector<CUdevResource> groups = parent != nullptr && !parent->groups.empty()
                                                ? parent->groups
                                                : split_into_groups(handle, parent);
  if (groups.size() < weights.size()) return {};

  std::vector<int> sizes;
  sizes.reserve(groups.size());
  for (const CUdevResource& group : groups) sizes.push_back(size_of(group));
  std::vector<pointer> contexts;
  for (const auto& share : divide_by_weight(sizes, weights)) {
    std::vector<CUdevResource> taken;
    taken.reserve(share.size());
    for (const std::size_t group : share) taken.push_back(groups[group]);
    contexts.push_back(create(handle, std::move(taken)));
    if (!contexts.back()) return {};
  }
  return contexts;
}

CUstream green_context::create_stream() const {
  // CUDA does not synchronise calls on a green context, and a solve may make this one.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  CUstream stream = nullptr;
  check_driver(driver().create_green_stream(&stream, handle.get(), CU_STREAM_NON_BLOCKING, 0),
               "partition_space");
  return stream;
}

}  // namespace kernels::impl
