#include <algorithm>
#include <cmath>
#include <memory>

#include "benchmarks.hpp"
#include "sparse/eigen_spmv.hpp"
#include "sparse/mkl_spmv.hpp"

namespace kernels::bench {

std::vector<result> measure_host_spmv(const problem& input) {
  const int threads = std::max(host_exec().concurrency(), 2);
  const host_exec exec(threads);
  const host_matrix& a = input.a;
  host_vector y(exec, "y", a.rows());

  struct runner {
    const char *kernel, *name;
    std::function<void()> multiply;
    std::vector<double> times{};
  };
  std::unique_ptr<spmv_plan<double, host_space>> plan;
  const double setup_ms =
      wall_ms([&] { plan = std::make_unique<spmv_plan<double, host_space>>(exec, a); });
  const auto by_eigen = [&] {
    eigen_product(threads, static_cast<int>(a.rows()), static_cast<int>(a.cols()),
                  a.row_offsets().data(), a.column_indices().data(), a.values().data(),
                  input.x.data(), y.data());
  };
  std::vector<runner> runners{{"", "libkernels", [&] { plan->apply(exec, input.x, y); }},
                              {"host-spmv-eigen", "Eigen, row-major", by_eigen}};
#ifdef KERNELS_BENCH_HAS_MKL
  runners.push_back(
      {"host-spmv-mkl", "MKL, optimised", mkl_product(threads, a, input.x.data(), y.data())});
#endif
  for (const runner& next : runners) {
    fill(exec, y, NAN);
    next.multiply();
    input.check_product(next.name, y);
  }

  // Rounds alternate, so that a busy machine slows all alike. Each starts with a warm-up.
  for (int round = 0; round < 7; ++round) {
    for (runner& next : runners) {
      next.multiply();
      for (int repeat = 0; repeat < 7; ++repeat) next.times.push_back(wall_ms(next.multiply));
    }
  }
  const auto bytes = static_cast<double>(plan->workspace_bytes());
  std::vector<result> rows;
  for (auto rival = runners.begin() + 1; rival != runners.end(); ++rival) {
    rows.push_back({rival->kernel,
                    input.name,
                    median(runners.front().times),
                    rival->name,
                    median(rival->times),
                    {{"threads", threads},
                     {"setup_ms", setup_ms},
                     {"workspace_share", bytes / input.matrix_bytes()}},
                    plan->describe()});
  }
  return rows;
}

}  // namespace kernels::bench
