#include "benchmarks.hpp"
#include "dense/device_data.hpp"
#include "dense/sizes.hpp"

namespace kernels::bench {

std::vector<result> measure_tall(const std::string& columns) {
  constexpr int n = 1 << 22;
  constexpr double one = 1;
  constexpr double zero = 0;
  using matrix = matrix_view<const double, cuda_space>;
  const int k = size_of_case(columns, 128);
  const cuda_exec exec;
  const auto owned = make_cublas(exec, CUBLAS_POINTER_MODE_HOST);
  cublasHandle_t cublas = owned.get();
  const device_vector v_entries = random_vector(exec, std::int64_t{n} * k, 1);
  const device_vector w_entries = random_vector(exec, std::int64_t{n} * k, 2);
  const matrix v(v_entries.data(), n, k);
  const matrix w(w_entries.data(), n, k);
  const matrix s(w_entries.data(), k, k);

  std::vector<result> rows;
  // The result is `height` × `width`, and `moved` columns of n entries are read or written.
  const auto compare = [&](const char* kernel, int height, int width, int moved,
                           const auto& our_call, const auto& their_call) {
    device_vector ours(exec, "ours", std::int64_t{height} * width);
    device_vector theirs(exec, "theirs", ours.size());
    const matrix_view<double, cuda_space> output(ours.data(), height, width);
    const double ms = device_ms(exec, dense_repeats, [&] { our_call(output); });
    const double baseline =
        device_ms(exec, dense_repeats, [&] { check(their_call(theirs.data())); });
    check_agreement(exec, kernel, ours, theirs, 1e-9);
    rows.push_back(
        with_bandwidth(exec, {kernel, columns, ms, "cuBLAS", baseline, {}}, 8.0 * n * moved));
  };
  compare(
      "tall-vtx", k, 1, k + 1,
      [&](auto y) { gemv(exec, mode::transposed, 1, v, w.column(0), 0, y.column(0)); },
      [&](double* y) {
        return cublasDgemv(cublas, CUBLAS_OP_T, n, k, &one, v.data(), n, w.data(), 1, &zero, y, 1);
      });
  compare(
      "tall-vy", n, 1, k + 1, [&](auto y) { gemv(exec, 1, v, s.column(0), 0, y.column(0)); },
      [&](double* y) {
        return cublasDgemv(cublas, CUBLAS_OP_N, n, k, &one, v.data(), n, s.data(), 1, &zero, y, 1);
      });
  compare(
      "tall-vtw", k, k, 2 * k,
      [&](auto c) { gemm(exec, mode::transposed, mode::plain, 1, v, w, 0, c); },
      [&](double* c) {
        return cublasDgemm(cublas, CUBLAS_OP_T, CUBLAS_OP_N, k, k, n, &one, v.data(), n, w.data(),
                           n, &zero, c, k);
      });
  compare(
      "tall-vs", n, k, 2 * k, [&](auto c) { gemm(exec, 1, v, s, 0, c); },
      [&](double* c) {
        return cublasDgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, k, k, &one, v.data(), n, s.data(),
                           k, &zero, c, n);
      });
  return rows;
}

}  // namespace kernels::bench
