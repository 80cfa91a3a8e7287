// The driver's functions for what the runtime cannot do. They are looked up, not linked, so that
// the library loads on a machine without a driver.
#pragma once

#include <cudaTypedefs.h>

#include <string_view>

namespace kernels::impl {

struct driver_functions {
  PFN_cuGetErrorString_v6000 error_string;
  PFN_cuDeviceGet_v2000 get_device;
  PFN_cuDevicePrimaryCtxRetain_v7000 retain_primary_context;
  PFN_cuCtxPushCurrent_v4000 push_context;
  PFN_cuCtxPopCurrent_v4000 pop_context;

  PFN_cuDeviceGetDevResource_v12040 device_resource;
  PFN_cuGreenCtxGetDevResource_v12040 green_resource;
  PFN_cuDevSmResourceSplitByCount_v12040 split_resource;
  PFN_cuDevResourceGenerateDesc_v12040 describe_resources;
  PFN_cuGreenCtxCreate_v12040 create_green_context;
  PFN_cuGreenCtxDestroy_v12040 destroy_green_context;
  PFN_cuGreenCtxStreamCreate_v12050 create_green_stream;
  PFN_cuStreamGetGreenCtx_v12040 green_context_of;
  PFN_cuCtxFromGreenCtx_v12040 context_from_green;
  PFN_cuStreamGetCtx_v12050 contexts_of;

  PFN_cuGraphConditionalHandleCreate_v12030 create_condition;
  PFN_cuGraphAddNode_v12030 add_graph_node;
};

const driver_functions& driver();

/// Throws `device_error` unless `status` is success.
void check_driver(CUresult status, std::string_view operation);

CUdevice driver_device(int ordinal);

}  // namespace kernels::impl
