// A loop that runs on the GPU without the host: a CUDA graph with one WHILE node.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include <kernels/core/exec.hpp>

namespace kernels::impl {

class device_loop {
 public:
  /// Enqueues one trip on the instance that it is given.
  using body_type = std::function<void(const cuda_exec&)>;

  /// Enqueues one trip, and more while `*goes_on` is not 0. It may stop earlier, so the caller must
  /// look and call again. The last capture is used again, until `forget_body`.
  void run(const cuda_exec& exec, const char* label, const int* goes_on, const body_type& body);
  void forget_body() { is_current_ = false; }

 private:
  struct destroy_graph {
    void operator()(cudaGraph_t graph) const { cudaGraphDestroy(graph); }
    void operator()(cudaGraphExec_t graph) const { cudaGraphExecDestroy(graph); }
  };
  void capture(const char* label, const int* goes_on, const body_type& body);

  std::uint64_t instance_ = 0;
  /// In the instance's context. Its own stream may be the null stream, or in use by other threads.
  std::optional<cuda_exec> capturing_;
  std::unique_ptr<CUgraphExec_st, destroy_graph> graph_;
  bool is_current_ = false;
};

}  // namespace kernels::impl
