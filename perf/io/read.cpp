#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>

#include "benchmarks.hpp"

namespace kernels::bench {
namespace {

/// Reads once, and prints its time and what it found. Its threads are as many as ours.
constexpr const char* scipy_command = R"(python3 -W ignore -c '
import json, os, time, scipy, scipy.io, threadpoolctl
import scipy.io._fast_matrix_market
with threadpoolctl.threadpool_limits(int(os.environ["READ_THREADS"])):
    start = time.perf_counter()
    a = scipy.io.mmread(os.environ["READ_PATH"]).tocsr()
    ms = 1e3 * (time.perf_counter() - start)
print(json.dumps({"version": scipy.__version__, "ms": ms, "nnz": a.nnz}))
')";

// NOLINTBEGIN(concurrency-mt-unsafe, bugprone-command-processor): no other thread is running
nlohmann::json read_with_scipy(const std::string& path, int threads) {
  setenv("READ_PATH", path.c_str(), 1);
  setenv("READ_THREADS", std::to_string(threads).c_str(), 1);
  const std::unique_ptr<FILE, int (*)(FILE*)> python(popen(scipy_command, "r"), pclose);
  auto answer = python ? nlohmann::json::parse(python.get(), nullptr, false) : nullptr;
  if (!answer.is_object()) throw std::runtime_error("read: SciPy failed");
  return answer;
}

bool has_scipy() {
  return std::system("python3 -c 'import scipy.io._fast_matrix_market, threadpoolctl' 2>&-") == 0;
}
// NOLINTEND(concurrency-mt-unsafe, bugprone-command-processor)

struct temporary_file {
  std::string path =
      std::filesystem::temp_directory_path() / ("kernels-bench-" + std::to_string(getpid()));
  ~temporary_file() { std::remove(path.c_str()); }
};

}  // namespace

std::string why_not_read() {
  return has_scipy() ? "" : "python3 lacks SciPy 1.12 or later, or threadpoolctl";
}

std::vector<result> measure_read(const problem& input) {
  const int threads = std::max(host_exec().concurrency(), 2);
  const temporary_file file;
  const double write_ms = wall_ms([&] { write_matrix_market(file.path, input.a); });

  const auto same = [](auto x, auto y) {
    return std::equal(x.data(), x.data() + x.size(), y.data(), y.data() + y.size());
  };
  std::vector<double> ours;
  std::vector<double> theirs;
  std::string version;
  for (int round = 0; round < 5; ++round) {
    {
      host_matrix a;
      ours.push_back(
          wall_ms([&] { a = read_matrix_market<double>(host_exec(threads), file.path); }));
      if (!same(a.row_offsets(), input.a.row_offsets()) ||
          !same(a.column_indices(), input.a.column_indices()) ||
          !same(a.values(), input.a.values())) {
        throw std::runtime_error("read: the matrix did not come back as it was written");
      }
    }
    const nlohmann::json rival = read_with_scipy(file.path, threads);
    if (rival.at("nnz") != input.a.nnz()) throw std::runtime_error("read: SciPy's matrix differs");
    theirs.push_back(rival.at("ms"));
    version = rival.at("version");
  }
  return {{"read",
           input.name,
           median(ours),
           "SciPy " + version + ", mmread and tocsr",
           median(theirs),
           {{"threads", threads},
            {"file_mb", static_cast<double>(std::filesystem::file_size(file.path)) / 1e6},
            {"write_ms", write_ms}}}};
}

}  // namespace kernels::bench
