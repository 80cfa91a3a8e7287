#include <algorithm>
#include <deque>

#include <kernels/core/error.hpp>
#include <kernels/core/partition.hpp>

#include "core/memory/deferred_fault.hpp"
#include "core/memory/use_guard.hpp"
#include "core/parallel/loop_cuda.hpp"
#include "core/runtime/activity.hpp"
#include "core/runtime/calls_cuda.hpp"
#include "core/runtime/driver_cuda.hpp"

namespace kernels::impl {
namespace {

__global__ void set_condition_kernel(cudaGraphConditionalHandle condition, const int* goes_on) {
  cudaGraphSetConditional(condition, static_cast<unsigned>(*goes_on));
}

struct destroy_graph {
  void operator()(cudaGraph_t graph) const { cudaGraphDestroy(graph); }
};
using graph = std::unique_ptr<CUgraph_st, destroy_graph>;

/// A WHILE node whose body is a chain. The runtime's own calls would put the nodes into the primary
/// context, and so outside a partition.
class while_graph {
 public:
  while_graph(const cuda_exec& exec, const char* label) : label_(label) {
    CUgreenCtx green = nullptr;
    check_driver(driver().contexts_of(exec.stream(), &context_, &green), label);
    if (green != nullptr) check_driver(driver().context_from_green(&context_, green), label);
    cudaGraph_t made = nullptr;
    check_cuda(cudaGraphCreate(&made, 0), label);
    whole_.reset(made);
    check_driver(
        driver().create_condition(&condition_, made, context_, 1, CU_GRAPH_COND_ASSIGN_DEFAULT),
        label);
    CUgraphNodeParams loop{};
    loop.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    loop.conditional = {condition_, CU_GRAPH_COND_TYPE_WHILE, 1, nullptr, context_};
    CUgraphNode node = nullptr;
    check_driver(driver().add_graph_node(&node, made, nullptr, nullptr, 0, &loop), label);
    body_ = loop.conditional.phGraph_out[0];
  }

  void append(recorded_launch launch) {
    std::vector<void*> arguments;
    arguments.reserve(launch.arguments.size());
    for (std::vector<std::byte>& bytes : launch.arguments) arguments.push_back(bytes.data());
    CUgraphNodeParams node{};
    node.type = CU_GRAPH_NODE_TYPE_KERNEL;
    check_cuda(cudaGetKernel(&node.kernel.kern, launch.kernel), label_);
    node.kernel.ctx = context_;
    node.kernel.gridDimX = launch.blocks[0];
    node.kernel.gridDimY = launch.blocks[1];
    node.kernel.blockDimX = launch.threads;
    node.kernel.gridDimZ = node.kernel.blockDimY = node.kernel.blockDimZ = 1;
    node.kernel.sharedMemBytes = launch.shared_bytes;
    node.kernel.kernelParams = arguments.data();
    append(node);
  }
  void append(const graph& part) {
    CUgraphNodeParams node{};
    node.type = CU_GRAPH_NODE_TYPE_GRAPH;
    node.graph.graph = part.get();
    append(node);
  }

  cudaGraph_t finished(const int* goes_on) {
    recorded_launch decide{reinterpret_cast<const void*>(set_condition_kernel), {1, 1}, 1, 0};
    decide.add_argument(condition_);
    decide.add_argument(goes_on);
    append(std::move(decide));
    return whole_.get();
  }

 private:
  void append(CUgraphNodeParams& node) {
    const CUgraphNode before = last_;
    const std::size_t count = before == nullptr ? 0 : 1;
    check_driver(driver().add_graph_node(&last_, body_, count == 0 ? nullptr : &before, nullptr,
                                         count, &node),
                 label_);
  }

  const char* label_;
  CUcontext context_ = nullptr;
  graph whole_;
  CUgraphConditionalHandle condition_{};
  cudaGraph_t body_ = nullptr;
  CUgraphNode last_ = nullptr;
};

/// What the instance noted of the body.
launch_record noted(const cuda_exec& exec, bool runs_kernels, const device_loop::body_type& body) {
  launch_record record{runs_kernels};
  const auto detach = [](cuda_state* state) { state->record = nullptr; };
  const std::unique_ptr<cuda_state, decltype(detach)> attached(&state_of(exec), detach);
  attached->record = &record;
  body(exec);
  // Every loop takes its turns in the same order, so that no two wait for each other.
  std::ranges::sort(record.guards);
  record.guards.erase(std::ranges::unique(record.guards).begin(), record.guards.end());
  return record;
}

/// Null if the capture was broken.
graph end_capture(const cuda_exec& exec) {
  cudaGraph_t captured = nullptr;
  const bool is_whole = cudaStreamEndCapture(exec.stream(), &captured) == cudaSuccess;
  cudaGetLastError();  // or the next launch would report the broken capture
  return graph(is_whole ? captured : nullptr);
}

}  // namespace

void device_loop::destroy_ready::operator()(cudaGraphExec_t graph) const {
  const capture_scope beside_captures;  // it frees memory
  cudaGraphExecDestroy(graph);
}

bool device_loop::run(const cuda_exec& exec, const char* label, const int* goes_on,
                      const body_type& body) {
  if (!fits_graph_) return false;
  const device_scope scope(exec);
  if (!beside_ || instance_ != state_of(exec).id) {
    try_body(exec, body);
    return true;
  }
  const cuda_exec& beside = *beside_;
  if (!is_current_ && !needs_capture_) record(beside, label, goes_on, body);
  if (!is_current_) capture(beside, label, goes_on, body);
  if (!fits_graph_) return false;

  std::deque<turn<cuda_exec>> turns;
  for (use_guard* guard : held_.guards) turns.emplace_back(exec, *guard);
  const activity reported(event_kind::kernel, label, state_of(exec));
  check_cuda(cudaGraphLaunch(ready_.get(), exec.stream()), label);
  return true;
}

/// A first trip outside the graph grows the scratch space, and shows whether it needs capture.
void device_loop::try_body(const cuda_exec& exec, const body_type& body) {
  ready_.reset();
  beside_.reset();
  is_current_ = false;
  const cuda_exec beside = partition_space(exec, std::vector{1.0}).front();
  state_of(beside).faults = &fault_record_of(exec);
  try {
    needs_capture_ = noted(beside, true, body).has_lent_stream;
  } catch (...) {
    exec.wait_for(beside);
    throw;
  }
  exec.wait_for(beside);
  beside_ = beside;
  instance_ = state_of(exec).id;
}

void device_loop::record(const cuda_exec& beside, const char* label, const int* goes_on,
                         const body_type& body) {
  launch_record now = noted(beside, false, body);
  needs_capture_ = now.has_lent_stream;
  if (needs_capture_) return beside.fence(label);
  if (!ready_ || now.launches != held_.launches) {
    held_ = {};
    while_graph loop(beside, label);
    for (const recorded_launch& launch : now.launches) loop.append(launch);
    check_cuda(make_ready(loop.finished(goes_on)), label);
  }
  held_ = std::move(now);
  is_current_ = true;
}

/// CUDA refuses host functions, events, allocations and some copies in a WHILE node, at any of
/// these steps. If the body has a fault of its own, the host's loop meets that again.
void device_loop::capture(const cuda_exec& beside, const char* label, const int* goes_on,
                          const body_type& body) {
  check_cuda(cudaStreamBeginCapture(beside.stream(), cudaStreamCaptureModeThreadLocal), label);
  try {
    held_ = noted(beside, true, body);
  } catch (const error&) {
    end_capture(beside);
    fits_graph_ = false;
    return;
  } catch (...) {
    fits_graph_ = end_capture(beside) != nullptr;
    if (fits_graph_) throw;
    return;
  }
  const graph trip = end_capture(beside);
  fits_graph_ = false;
  if (!trip) return;
  try {
    while_graph loop(beside, label);
    loop.append(trip);
    check_cuda(make_ready(loop.finished(goes_on)), label);
  } catch (const device_error&) {
    return;
  }
  fits_graph_ = is_current_ = true;
}

/// An update is far cheaper than a new graph, but needs the same kernels in the same order.
cudaError_t device_loop::make_ready(cudaGraph_t whole) {
  cudaGraphExecUpdateResultInfo update{};
  if (ready_ && cudaGraphExecUpdate(ready_.get(), whole, &update) == cudaSuccess)
    return cudaSuccess;
  cudaGetLastError();
  cudaGraphExec_t made = nullptr;
  const cudaError_t status = cudaGraphInstantiate(&made, whole);
  ready_.reset(status == cudaSuccess ? made : nullptr);
  return status;
}

}  // namespace kernels::impl
