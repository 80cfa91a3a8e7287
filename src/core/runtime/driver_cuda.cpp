#include "core/runtime/driver_cuda.hpp"

#include "core/message.hpp"
#include "core/runtime/calls_cuda.hpp"

namespace kernels::impl {
namespace {

template <class Function>
void look_up(Function& function, const char* name) {
  constexpr unsigned version = 12050;  // the newest that the pointers' types name
  void* address = nullptr;
  check_cuda(cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableLegacyStream),
             name);
  // A platform may lack some, such as those of green contexts, and the others must still work.
  const Function unsupported = [](auto... /*arguments*/) { return CUDA_ERROR_NOT_SUPPORTED; };
  function = address == nullptr ? unsupported : reinterpret_cast<Function>(address);
}

}  // namespace

const driver_functions& driver() {
  static const driver_functions functions = [] {
    driver_functions found{};
    look_up(found.error_string, "cuGetErrorString");
    look_up(found.get_device, "cuDeviceGet");
    look_up(found.retain_primary_context, "cuDevicePrimaryCtxRetain");
    look_up(found.push_context, "cuCtxPushCurrent");
    look_up(found.pop_context, "cuCtxPopCurrent");
    look_up(found.device_resource, "cuDeviceGetDevResource");
    look_up(found.green_resource, "cuGreenCtxGetDevResource");
    look_up(found.split_resource, "cuDevSmResourceSplitByCount");
    look_up(found.describe_resources, "cuDevResourceGenerateDesc");
    look_up(found.create_green_context, "cuGreenCtxCreate");
    look_up(found.destroy_green_context, "cuGreenCtxDestroy");
    look_up(found.create_green_stream, "cuGreenCtxStreamCreate");
    look_up(found.green_context_of, "cuStreamGetGreenCtx");
    look_up(found.context_from_green, "cuCtxFromGreenCtx");
    look_up(found.contexts_of, "cuStreamGetCtx");
    look_up(found.create_condition, "cuGraphConditionalHandleCreate");
    look_up(found.add_graph_node, "cuGraphAddNode");
    return found;
  }();
  return functions;
}

void check_driver(CUresult status, std::string_view operation) {
  if (status == CUDA_SUCCESS) return;
  const char* cause = nullptr;
  driver().error_string(status, &cause);
  fail<device_error>(operation, cause == nullptr ? "an unknown fault of the driver" : cause);
}

CUdevice driver_device(int ordinal) {
  CUdevice device = 0;
  check_driver(driver().get_device(&device, ordinal), "cuDeviceGet");
  return device;
}

}  // namespace kernels::impl
