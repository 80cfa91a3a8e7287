#pragma once

#include <algorithm>
#include <chrono>
#include <map>
#include <string>
#include <vector>

namespace kernels::bench {

struct result {
  std::string kernel;
  std::string problem;
  double ms;
  std::string baseline;
  double baseline_ms;
  std::map<std::string, double> details;
  std::string description{};  ///< what our side chose, in its own words
  std::string unit = "ms";    ///< of `ms` and `baseline_ms`, which may also be "mb" or "entries"
};

std::string as_line(const result& row);
std::string as_json(const std::string& device, const std::vector<result>& rows);
std::string processor_name();

inline double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

template <class Work>
double wall_ms(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

/// The host's clock, since what is measured is the host's wait.
template <class Work>
double median_call_ms(const Work& work) {
  constexpr int calls = 100;
  std::vector<double> samples(21);
  work();
  for (double& sample : samples) {
    sample = wall_ms([&] {
               for (int i = 0; i < calls; ++i) work();
             }) /
             calls;
  }
  return median(samples);
}

}  // namespace kernels::bench
