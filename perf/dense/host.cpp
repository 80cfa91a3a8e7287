// Dense kernels on the host, beside OpenBLAS on as many threads.
#include <cblas.h>

#include <chrono>
#include <functional>
#include <stdexcept>
#include <thread>

#include <kernels/kernels.hpp>

#include "benchmarks.hpp"
#include "dense/sizes.hpp"

// NOLINTBEGIN(readability-identifier-naming): LAPACK's names
extern "C" void dgetrf_(const int*, const int*, double*, const int*, int*, int*);
extern "C" void dgetrs_(const char*, const int*, const int*, const double*, const int*, const int*,
                        double*, const int*, int*, std::size_t);
// NOLINTEND(readability-identifier-naming)

namespace kernels::bench {
namespace {

using numbers = std::vector<double>;
using dense_view = matrix_view<double, host_space>;
using kernel_call = std::function<void(double*)>;

vector_view<double, host_space> view_of(numbers& x) { return {x.data(), std::ssize(x)}; }

/// The median time of `call` on a copy of `first`, which is left in `output`.
double host_ms(const numbers& first, numbers& output, const kernel_call& call) {
  std::this_thread::sleep_for(
      std::chrono::milliseconds(200));  // the other side's threads stop spinning
  std::vector<double> samples(9);
  for (double& sample : samples) {
    output = first;
    sample = wall_ms([&] { call(output.data()); });
  }
  return median(samples);
}

result compare(const std::string& kernel, const std::string& name, const numbers& first,
               const kernel_call& our_call, const kernel_call& their_call,
               double tolerance = 1e-9) {
  numbers ours;
  numbers theirs;
  const double ms = host_ms(first, ours, our_call);
  const double baseline = host_ms(first, theirs, their_call);
  const host_exec exec;
  axpy(exec, -1, view_of(theirs), view_of(ours));
  if (!(nrm2(exec, view_of(ours)) <= tolerance * nrm2(exec, view_of(theirs)))) {
    throw std::runtime_error(kernel + " does not agree with OpenBLAS");
  }
  return {kernel, name, ms, "OpenBLAS", baseline, {}};
}

/// OpenBLAS has no batches, so its threads each take members.
void for_members(int count, const std::function<void(std::int64_t)>& call) {
#pragma omp parallel for schedule(static)
  for (int k = 0; k < count; ++k) call(k);
}

}  // namespace

std::vector<result> measure_host_vectors(const std::string& size) {
  const int n = size_of_case(size, 1 << 28);
  const host_exec exec;
  openblas_set_num_threads(exec.concurrency());
  numbers x = random_numbers(n, 1);
  numbers y = random_numbers(n, 2);
  return {
      compare(
          "host-axpy", size, y, [&](double* z) { axpy(exec, 2, view_of(x), dense_view(z, n, 1)); },
          [&](double* z) { cblas_daxpy(n, 2, x.data(), 1, z, 1); }),
      compare(
          "host-dot", size, {0}, [&](double* z) { *z = dot(exec, view_of(x), view_of(y)); },
          [&](double* z) { *z = cblas_ddot(n, x.data(), 1, y.data(), 1); }),
      compare(
          "host-nrm2", size, {0}, [&](double* z) { *z = nrm2(exec, view_of(x)); },
          [&](double* z) { *z = cblas_dnrm2(n, x.data(), 1); })};
}

std::vector<result> measure_host_tall(const std::string& columns) {
  constexpr int n = 1 << 20;
  const int k = size_of_case(columns, 128);
  const auto entries = static_cast<std::size_t>(k);
  const host_exec exec;
  openblas_set_num_threads(exec.concurrency());
  numbers v_entries = random_numbers(std::int64_t{n} * k, 1);
  numbers w_entries = random_numbers(std::int64_t{n} * k, 2);
  const dense_view v(v_entries.data(), n, k);
  const dense_view w(w_entries.data(), n, k);
  const dense_view s(w_entries.data(), k, k);
  return {
      compare(
          "host-tall-vtx", columns, numbers(entries),
          [&](double* y) { gemm(exec, 1, v.transposed(), w.column(0), 0, dense_view(y, k, 1)); },
          [&](double* y) {
            cblas_dgemv(CblasColMajor, CblasTrans, n, k, 1, v.data(), n, w.data(), 1, 0, y, 1);
          }),
      compare(
          "host-tall-vy", columns, numbers(n),
          [&](double* y) { gemm(exec, 1, v, s.column(0), 0, dense_view(y, n, 1)); },
          [&](double* y) {
            cblas_dgemv(CblasColMajor, CblasNoTrans, n, k, 1, v.data(), n, s.data(), 1, 0, y, 1);
          }),
      compare(
          "host-tall-vtw", columns, numbers(entries * entries),
          [&](double* c) { gemm(exec, 1, v.transposed(), w, 0, dense_view(c, k, k)); },
          [&](double* c) {
            cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, k, k, n, 1, v.data(), n, w.data(),
                        n, 0, c, k);
          }),
      compare(
          "host-tall-vs", columns, w_entries,
          [&](double* c) { gemm(exec, 1, v, s, 0, dense_view(c, n, k)); },
          [&](double* c) {
            cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, k, k, 1, v.data(), n,
                        s.data(), k, 0, c, n);
          })};
}

std::vector<result> measure_host_batched(const std::string& order) {
  const int n = size_of_case(order, 256);
  const int area = n * n;
  const int count = (1 << 22) / area;
  const host_exec exec;
  openblas_set_num_threads(1);
  numbers a = random_numbers(std::int64_t{area} * count, 1);
  numbers b = random_numbers(std::ssize(a), 2);
  const auto members = [&](double* x) {
    return as_members<batch_view<double, host_space>>(x, n, count);
  };
  matrix<std::int32_t, host_space> pivots("pivots", n, count);
  matrix<int, host_space> from_one("their pivots", n, count);
  vector<member_status, host_space> status("status", count);
  std::vector<result> rows;

  rows.push_back(compare(
      "host-batched-gemm", order, a,
      [&](double* c) {
        batched::gemm(exec, 1, members(a.data()), members(b.data()), 0, members(c));
      },
      [&](double* c) {
        for_members(count, [&](std::int64_t k) {
          cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data() + k * area, n,
                      b.data() + k * area, n, 0, c + k * area, n);
        });
      }));
  rows.push_back(compare(
      "host-batched-getrf", order, a,
      [&](double* lu) { batched::lu_factor(exec, members(lu), pivots, status); },
      [&](double* lu) {
        for_members(count, [&](std::int64_t k) {
          int info = 0;
          dgetrf_(&n, &n, lu + k * area, &n, &from_one(0, k), &info);
        });
      }));
  batched::lu_factor(exec, members(a.data()), pivots, status);
  b.resize(static_cast<std::size_t>(pivots.size()));
  rows.push_back(compare(
      "host-batched-getrs", order, b,
      [&](double* x) {
        batched::lu_solve(exec, members(a.data()), pivots, dense_view(x, n, count), status);
      },
      [&](double* x) {
        for_members(count, [&](std::int64_t k) {
          const int one = 1;
          int info = 0;
          dgetrs_("N", &n, &one, a.data() + k * area, &n, &from_one(0, k), x + k * n, &n, &info, 1);
        });
      },
      1e-6));
  return rows;
}

}  // namespace kernels::bench
