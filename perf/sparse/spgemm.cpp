// Products, sums and transposes of sparse matrices on a GPU.
#include <cmath>
#include <optional>

#include "benchmarks.hpp"
#include "sparse/cusparse_matrices.hpp"
#include "support/pool.hpp"

namespace kernels::bench {
namespace {

constexpr int repeats = 7;
constexpr double megabyte = 1e6;

using device_view = csr_view<const double, cuda_space>;

void check_same(const cuda_exec& exec, device_view ours, const rival_run& rival) {
  const host_matrix a = copy_to<host_space>(exec, ours),
                    b = copy_to<host_space>(exec, rival.result);
  exec.fence();
  check_same_matrix(rival.name, a, b);
}

double bytes_of(device_view a) { return static_cast<double>(12 * a.nnz() + 4 * (a.rows() + 1)); }

/// `make` returns a matrix. It is timed on a pool, and also with `cudaMalloc`.
template <class Make>
result measure_making(const char* kernel, const problem& input, const cuda_exec& exec,
                      const rival_run& rival, const Make& make) {
  const pooled_instance pool(exec);
  {
    const auto made = make(pool.exec);
    check_same(exec, made, rival);
  }
  const double workspace = pool.peak_bytes() - bytes_of(rival.result);
  const double ms = device_ms(exec, repeats, [&] { make(pool.exec); });
  device_matrix kept;
  const double malloc_ms = device_ms(exec, repeats, [&] { kept = {}; }, [&] { kept = make(exec); });
  return {kernel,
          input.name,
          ms,
          rival.name,
          rival.ms,
          {{"with_malloc_ms", malloc_ms},
           {"result_mb", bytes_of(rival.result) / megabyte},
           {"workspace_mb", workspace / megabyte},
           {"baseline_least_workspace_mb", rival.least_workspace_bytes / megabyte},
           {"baseline_workspace_mb", rival.workspace_bytes / megabyte}}};
}

template <class Plan>
result measure_refresh(const char* kernel, const problem& input, const cuda_exec& exec,
                       const rival_run& rival, Plan plan) {
  fill(exec, plan.result().values(), NAN);
  const double ms = device_ms(exec, 2 * repeats, [&] { plan.update_values(exec); });
  check_same(exec, plan.result(), rival);
  return {kernel,
          input.name,
          ms,
          rival.name,
          rival.ms,
          {{"workspace_mb", static_cast<double>(plan.workspace_bytes()) / megabyte},
           {"baseline_workspace_mb", rival.workspace_bytes / megabyte}}};
}

}  // namespace

std::vector<result> measure_spgemm(const problem& input) {
  const cuda_exec exec;
  const device_matrix a = copy_to<cuda_space>(exec, input.a);
  const result whole = measure_making("spgemm", input, exec, cusparse_square(exec, a),
                                      [&](const cuda_exec& on) { return spgemm(on, a, a); });
  const rival_run refresh = cusparse_square_refresh(exec, a);
  return {whole,
          measure_refresh("spgemm-refresh", input, exec, refresh,
                          spgemm_plan(exec, a, a, {.keep_positions = true})),
          measure_refresh("spgemm-refresh-no-positions", input, exec, refresh,
                          spgemm_plan(exec, a, a))};
}

std::vector<result> measure_sum_and_transpose(const problem& input) {
  const cuda_exec exec;
  const device_matrix a = copy_to<cuda_space>(exec, input.a);
  const rival_run transposed = cusparse_transpose(exec, a);
  const device_matrix& b = transposed.result;
  return {measure_making("add", input, exec, cusparse_sum(exec, a, b, false),
                         [&](const cuda_exec& on) { return add(on, 1, a, 2, b); }),
          measure_refresh("add-refresh", input, exec, cusparse_sum(exec, a, b, true),
                          add_plan(exec, 1, a, 2, b)),
          measure_making("transpose", input, exec, transposed,
                         [&](const cuda_exec& on) { return transpose(on, a); }),
          measure_refresh("transpose-refresh", input, exec, transposed, transpose_plan(exec, a))};
}

}  // namespace kernels::bench
