#include <stdexcept>

#include "benchmarks.hpp"
#include "dense/device_data.hpp"
#include "dense/sizes.hpp"

namespace kernels::bench {
namespace {

vector<double*, cuda_space> member_pointers(const cuda_exec& exec, device_vector& entries,
                                            int count) {
  vector<double*, host_space> pointers("pointers", count);
  for (int k = 0; k < count; ++k) pointers[k] = entries.data() + entries.size() / count * k;
  return copy_to<cuda_space>(exec, std::move(pointers));
}

}  // namespace

std::vector<result> measure_batched(const std::string& order) {
  constexpr double one = 1;
  constexpr double zero = 0;
  const int n = size_of_case(order, 256);
  const int area = n * n;
  const int count = (1 << 25) / area;
  const cuda_exec exec;
  const auto owned = make_cublas(exec, CUBLAS_POINTER_MODE_HOST);
  cublasHandle_t cublas = owned.get();
  const auto members = [&](device_vector& x) {
    return as_members<batch_view<double, cuda_space>>(x.data(), n, count);
  };
  device_vector a = random_vector(exec, std::int64_t{area} * count, 1);
  device_vector b = random_vector(exec, a.size(), 2);
  device_vector ours(exec, "ours", a.size());
  device_vector theirs(exec, "theirs", a.size());
  std::vector<result> rows;
  const auto add = [&](const char* kernel, double ms, double baseline, int member_bytes) {
    rows.push_back(with_bandwidth(exec, {kernel, order, ms, "cuBLAS", baseline, {}},
                                  1.0 * member_bytes * count));
  };

  double ms = device_ms(exec, dense_repeats,
                        [&] { batched::gemm(exec, 1, members(a), members(b), 0, members(ours)); });
  double baseline = device_ms(exec, 5, [&] {
    check(cublasDgemmStridedBatched(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a.data(), n,
                                    area, b.data(), n, area, &zero, theirs.data(), n, area, count));
  });
  check_agreement(exec, "batched-gemm", ours, theirs);
  add("batched-gemm", ms, baseline, 24 * area);

  matrix<std::int32_t, cuda_space> our_pivots(exec, "our pivots", n, count);
  matrix<int, cuda_space> their_pivots(exec, "their pivots", n, count);
  vector<member_status, cuda_space> status(exec, "status", count);
  vector<int, cuda_space> info(exec, "info", count);
  const auto factors = member_pointers(exec, theirs, count);
  ms = device_ms(
      exec, dense_repeats, [&] { copy(exec, a, ours); },
      [&] { batched::lu_factor(exec, members(ours), our_pivots, status); });
  baseline = device_ms(
      exec, dense_repeats, [&] { copy(exec, a, theirs); },
      [&] {
        check(cublasDgetrfBatched(cublas, n, factors.data(), n, their_pivots.data(), info.data(),
                                  count));
      });
  batched::check(exec, status);
  add("batched-getrf", ms, baseline, 16 * area + 4 * n + 4);

  const auto right_sides = b.view().slice(0, std::int64_t{n} * count);
  device_vector our_x(exec, "our x", right_sides.size());
  device_vector their_x(exec, "their x", right_sides.size());
  const auto solutions = member_pointers(exec, their_x, count);
  ms = device_ms(
      exec, dense_repeats, [&] { copy(exec, right_sides, our_x); },
      [&] {
        batched::lu_solve(exec, members(ours), our_pivots,
                          matrix_view<double, cuda_space>(our_x.data(), n, count), status);
      });
  int refused = 0;
  baseline = device_ms(
      exec, 5, [&] { copy(exec, right_sides, their_x); },
      [&] {
        check(cublasDgetrsBatched(cublas, CUBLAS_OP_N, n, 1, factors.data(), n, their_pivots.data(),
                                  solutions.data(), n, &refused, count));
      });
  // Among so many random matrices some are ill-conditioned.
  check_agreement(exec, "batched-getrs", our_x, their_x, 1e-6);
  check_agreement(exec, "batched-getrf", ours, theirs, 1e-9);
  add("batched-getrs", ms, baseline, 8 * area + 20 * n + 4);
  return rows;
}

}  // namespace kernels::bench
