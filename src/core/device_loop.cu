#include <kernels/core/partition.hpp>

#include "core/activity.hpp"
#include "core/cuda_driver.hpp"
#include "core/cuda_runtime.hpp"
#include "core/device_loop.hpp"
#include "core/message.hpp"

namespace kernels::impl {
namespace {

__global__ void set_condition_kernel(cudaGraphConditionalHandle condition, const int* goes_on) {
  cudaGraphSetConditional(condition, static_cast<unsigned>(*goes_on));
}

CUcontext context_of(cudaStream_t stream, const char* label) {
  CUcontext context = nullptr;
  CUgreenCtx green = nullptr;
  check_driver(driver().contexts_of(stream, &context, &green), label);
  if (green != nullptr) check_driver(driver().context_from_green(&context, green), label);
  return context;
}

}  // namespace

void device_loop::run(const cuda_exec& exec, const char* label, const int* goes_on,
                      const body_type& body) {
  const device_scope scope(exec);
  if (!capturing_ || instance_ != state_of(exec).id) {
    // A first trip outside the graph loads the kernels and grows the scratch space that they need.
    graph_.reset();
    capturing_.reset();
    is_current_ = false;
    const cuda_exec beside = partition_space(exec, std::vector{1.0}).front();
    try {
      body(beside);
    } catch (...) {
      exec.wait_for(beside);
      throw;
    }
    exec.wait_for(beside);
    capturing_ = beside;
    instance_ = state_of(exec).id;
    return;
  }
  if (!is_current_) {
    const capture_permit permit;
    if (!permit) return body(exec);
    capture(label, goes_on, body);
  }
  const activity reported(event_kind::kernel, label, state_of(exec));
  check_cuda(cudaGraphLaunch(graph_.get(), exec.stream()), label);
}

/// Operators may have been replaced or refreshed since the last solve, so each captures them anew.
void device_loop::capture(const char* label, const int* goes_on, const body_type& body) {
  is_current_ = false;
  const cuda_exec& beside = capturing_.value();  // NOLINT(bugprone-unchecked-optional-access)
  cudaGraph_t made = nullptr;
  check_cuda(cudaGraphCreate(&made, 0), label);
  const std::unique_ptr<CUgraph_st, destroy_graph> whole(made);

  // The runtime's own calls would put the node into the primary context.
  CUgraphNodeParams loop{};
  loop.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  loop.conditional.type = CU_GRAPH_COND_TYPE_WHILE;
  loop.conditional.size = 1;
  loop.conditional.ctx = context_of(beside.stream(), label);
  check_driver(driver().create_condition(&loop.conditional.handle, made, loop.conditional.ctx, 1,
                                         CU_GRAPH_COND_ASSIGN_DEFAULT),
               label);
  CUgraphNode node = nullptr;
  check_driver(driver().add_graph_node(&node, made, nullptr, nullptr, 0, &loop), label);

  check_cuda(cudaStreamBeginCaptureToGraph(beside.stream(), loop.conditional.phGraph_out[0],
                                           nullptr, nullptr, 0, cudaStreamCaptureModeThreadLocal),
             label);
  cudaGraph_t captured = nullptr;
  try {
    body(beside);
    set_condition_kernel<<<1, 1, 0, beside.stream()>>>(loop.conditional.handle, goes_on);
    check_cuda(cudaGetLastError(), label);
  } catch (...) {
    cudaStreamEndCapture(beside.stream(), &captured);
    cudaGetLastError();  // or the next launch would report the broken capture
    throw;
  }
  check_cuda(cudaStreamEndCapture(beside.stream(), &captured), label);

  // An update is far cheaper than a new graph, but needs the same kernels in the same order.
  cudaGraphExecUpdateResultInfo update{};
  if (!graph_ || cudaGraphExecUpdate(graph_.get(), made, &update) != cudaSuccess) {
    cudaGetLastError();
    graph_.reset();
    cudaGraphExec_t ready = nullptr;
    check_cuda(cudaGraphInstantiate(&ready, made), label);
    graph_.reset(ready);
  }
  is_current_ = true;
}

}  // namespace kernels::impl
