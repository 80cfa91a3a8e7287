#include <algorithm>

#include "benchmarks.hpp"
#include "sparse/eigen_spmv.hpp"

namespace kernels::bench {

std::vector<result> measure_host_spgemm(const problem& input) {
  const host_matrix& a = input.a;
  const auto median_ms = [](const auto& work) {
    return median({wall_ms(work), wall_ms(work), wall_ms(work)});
  };
  const auto by_eigen = [&](const eigen_reader& read) {
    eigen_square(static_cast<int>(a.rows()), a.row_offsets().data(), a.column_indices().data(),
                 a.values().data(), read);
  };
  const double eigen_ms =
      median_ms([&] { by_eigen([](const int*, const int*, const double*) {}); });

  std::vector<result> rows;
  // Eigen multiplies two sparse matrices on one thread.
  for (const int threads : {1, std::max(host_exec().concurrency(), 2)}) {
    const host_exec exec(threads);
    const double ms = median_ms([&] { spgemm(exec, a, a); });
    spgemm_plan plan(exec, a, a);
    const double refresh_ms = median_ms([&] { plan.update_values(exec); });
    by_eigen([&](const int* offsets, const int* columns, const double* values) {
      check_same_matrix("Eigen", plan.result(),
                        {a.rows(), a.cols(), offsets[a.rows()], offsets, columns, values});
    });
    rows.push_back({threads == 1 ? "host-spgemm-serial" : "host-spgemm",
                    input.name,
                    ms,
                    "Eigen, row-major, one thread",
                    eigen_ms,
                    {{"threads", threads}, {"refresh_ms", refresh_ms}}});
  }
  return rows;
}

}  // namespace kernels::bench
