#include "support/vendor.hpp"

#include <chrono>
#include <stdexcept>
#include <thread>
#include <vector>

#include "support/results.hpp"

namespace kernels::bench {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

namespace {

/// Just after a large free, kernels have been seen to lose a sixth of their bandwidth.
void settle(const cuda_exec& exec) {
  exec.fence();
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

double median_event_ms(const cuda_exec& exec, int repeats, const std::function<void()>& prepare,
                       const std::function<void()>& work) {
  std::vector<std::shared_ptr<CUevent_st>> events;
  for (int i = 0; i < 2 * (repeats + 2); ++i) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event));
    events.emplace_back(event, cudaEventDestroy);
  }
  for (std::size_t i = 0; i < events.size(); i += 2) {
    if (prepare) {
      prepare();
      check(cudaEventRecord(events[i].get(), exec.stream()));
    }
    work();
    check(cudaEventRecord(events[i + 1].get(), exec.stream()));
  }
  exec.fence();
  std::vector<double> times;
  for (std::size_t i = 4; i < events.size(); i += 2) {  // two runs warm up
    float ms = 0;
    check(cudaEventElapsedTime(&ms, events[prepare ? i : i - 1].get(), events[i + 1].get()));
    times.push_back(ms);
  }
  return median(times);
}

}  // namespace

double device_ms(const cuda_exec& exec, int repeats, const std::function<void()>& work) {
  return device_ms(exec, repeats, {}, work);
}

double device_ms(const cuda_exec& exec, int repeats, const std::function<void()>& prepare,
                 const std::function<void()>& work) {
  settle(exec);
  return median_event_ms(exec, repeats, prepare, work);
}

std::size_t index_of_fastest(const cuda_exec& exec,
                             const std::vector<std::function<void()>>& works) {
  constexpr double too_slow_to_repeat_ms = 10;
  settle(exec);
  std::vector<double> times;
  for (const auto& work : works) {
    const double once = median_event_ms(exec, 1, {}, work);
    times.push_back(once > too_slow_to_repeat_ms ? once : median_event_ms(exec, 9, {}, work));
  }
  return static_cast<std::size_t>(std::ranges::min_element(times) - times.begin());
}

}  // namespace kernels::bench
