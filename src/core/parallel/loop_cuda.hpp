// A loop that runs on the GPU without the host: a CUDA graph with one WHILE node.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <kernels/core/exec.hpp>

#include "core/runtime/launch_record_cuda.hpp"

namespace kernels::impl {

/// The graph is built from a record of the library's own launches. Stream capture, which another
/// thread's `cudaDeviceSynchronize` can crash, is only for a body that uses the stream itself.
class device_loop {
 public:
  /// Enqueues one trip on the instance that it is given.
  using body_type = std::function<void(const cuda_exec&)>;

  /// Enqueues one trip, and more while `*goes_on` is not 0. It may stop earlier, so the caller must
  /// look and call again. Returns false, with nothing enqueued, if no graph can hold the body.
  bool run(const cuda_exec& exec, const char* label, const int* goes_on, const body_type& body);
  /// The next `run` compares the body with the graph, and keeps that if they are the same.
  void expect_change() { is_current_ = false; }

 private:
  struct destroy_ready {
    void operator()(cudaGraphExec_t graph) const;
  };

  void try_body(const cuda_exec& exec, const body_type& body);
  void record(const cuda_exec& beside, const char* label, const int* goes_on,
              const body_type& body);
  void capture(const cuda_exec& beside, const char* label, const int* goes_on,
               const body_type& body);
  cudaError_t make_ready(cudaGraph_t whole);

  std::uint64_t instance_ = 0;
  /// In the instance's context. Its own stream may be the null stream, or in use by other threads.
  std::optional<cuda_exec> beside_;
  std::unique_ptr<CUgraphExec_st, destroy_ready> ready_;
  launch_record held_;  ///< what `ready_` holds
  bool is_current_ = false, needs_capture_ = false, fits_graph_ = true;
};

}  // namespace kernels::impl
