#include <kernels/core/exec.hpp>
#include <kernels/core/info.hpp>

#include "commands.hpp"

namespace kernels::tool {

report describe_installation() {
  report result;
  result.add("version", version());
  for (const auto& [name, value] : build_options()) result.add(name, value);
  result.add("threads", host_exec().concurrency());

  std::vector<report> gpus;
  for (const device_info& device : devices()) {
    report& gpu = gpus.emplace_back();
    gpu.add("name", device.name);
    gpu.add("compute_capability", device.compute_capability);
    gpu.add("multiprocessors", device.multiprocessors);
    gpu.add("memory_bytes", device.memory_bytes);
  }
  result.add("devices", gpus);
  if (gpus.empty()) result.add("no_device_reason", no_device_reason());
  return result;
}

}  // namespace kernels::tool
