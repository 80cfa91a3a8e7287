// Reverse Cuthill–McKee on a GPU. cuSPARSE has none, so its time is held against products.
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "benchmarks.hpp"
#include "sparse/cusparse.hpp"

namespace kernels::bench {
namespace {

using host_order = vector<int, host_space>;

/// When the search reached each vertex. Throws unless `order` is a permutation.
std::vector<int> visits_of(const host_order& order, const problem& input) {
  const auto n = static_cast<int>(input.a.rows());
  std::vector<int> visits(n, -1);
  for (int i = 0; i < n; ++i) {
    if (order.size() != n || order[i] < 0 || order[i] >= n || visits[order[i]] >= 0)
      throw std::runtime_error("the order of " + input.name + " is no permutation");
    visits[order[i]] = n - 1 - i;
  }
  return visits;
}

/// Throws unless the visits go through each component level by level. Gives the new bandwidth.
int checked_bandwidth(const std::vector<int>& visits, const problem& input) {
  const host_matrix& a = input.a;
  const int* const offsets = a.row_offsets().data();
  const int* const columns = a.column_indices().data();
  const auto n = static_cast<int>(a.rows());
  std::vector<int> parents(n);  // the earliest neighbour of each visit, or itself
  std::iota(parents.begin(), parents.end(), 0);
  for (int i = 0; i < n; ++i) {
    for (int k = offsets[i]; k < offsets[i + 1]; ++k) {
      const auto [early, late] = std::minmax(visits[i], visits[columns[k]]);
      parents[late] = std::min(parents[late], early);
    }
  }
  std::vector<std::int64_t> levels(n);
  int bandwidth = 0;
  for (int visit = 1; visit < n; ++visit) {
    // A new component skips a level, so that no later vertex can hang on the one before.
    levels[visit] = parents[visit] == visit ? levels[visit - 1] + 2 : levels[parents[visit]] + 1;
    if (levels[visit] < levels[visit - 1])
      throw std::runtime_error("the order of " + input.name + " is not breadth-first");
    bandwidth = std::max(bandwidth, visit - parents[visit]);
  }
  return bandwidth;
}

}  // namespace

std::vector<result> measure_rcm(const problem& input) {
  constexpr int products = 100;
  const cuda_exec exec;
  const device_matrix a = copy_to<cuda_space>(exec, input.a);
  const device_vector x = copy_to<cuda_space>(exec, input.x);
  device_vector y(exec, "y", a.rows());
  const rival csr = fastest(exec, cusparse_csr(exec, a, mode::plain, x, y));
  fill(exec, y, NAN);
  const double product_ms = device_ms(exec, 51, csr.multiply);
  input.check_product(csr.name, copy_to<host_space>(y));

  vector<int, cuda_space> order;
  std::vector<double> times(3);
  for (double& ms : times) {
    order = {};
    ms = wall_ms([&] {
      order = reverse_cuthill_mckee(exec, a);
      exec.fence();
    });
  }
  const int bandwidth = checked_bandwidth(visits_of(copy_to<host_space>(order), input), input);
  return {{"rcm",
           input.name,
           median(times),
           std::to_string(products) + " products by " + csr.name,
           products * product_ms,
           {{"bandwidth", bandwidth}}}};
}

}  // namespace kernels::bench
