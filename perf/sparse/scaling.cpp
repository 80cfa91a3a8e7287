// Whether ten times the rows cost ten times the time, for the operations that make or edit a
// matrix.
#include <cmath>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "benchmarks.hpp"

namespace kernels::bench {
namespace {

/// `for_each_column(row, take)` names a row's columns.
template <class Columns>
host_matrix of_ones(int rows, int cols, const Columns& for_each_column) {
  std::int64_t nnz = 0;
  for (int row = 0; row < rows; ++row) for_each_column(row, [&](int /*column*/) { ++nnz; });
  host_matrix a("a", rows, cols, nnz);
  int k = 0;
  for (int row = 0; row < rows; ++row) {
    for_each_column(row, [&](int column) { a.column_indices()[k++] = column; });
    a.row_offsets()[row + 1] = k;
  }
  fill(host_exec(), a.values(), 1);
  return a;
}

host_matrix shaped(const std::string& shape, int rows) {
  if (shape == "grid5")
    return generate_matrix<double>("grid5-" + std::to_string(std::lround(std::sqrt(rows))));
  if (shape != "arrow") throw std::runtime_error("the shapes are grid5 and arrow, not " + shape);
  return of_ones(rows, rows, [=](int row, const auto& take) {
    take(0);
    for (int column = std::max(row, 1); column < (row == 0 ? rows : row + 1); ++column)
      take(column);
  });
}

template <class Space>
std::vector<std::pair<std::string, double>> times_on(const host_matrix& given) {
  const typename Space::exec exec;
  const auto n = static_cast<int>(given.rows());
  auto a = copy_to<Space>(exec, given);
  // The square of an arrow is dense, so products take a band, a prolongator for groups of 8 rows,
  // or a matrix that scatters them.
  const auto band = copy_to<Space>(exec, of_ones(n, n, [=](int row, const auto& take) {
                                     for (int column = std::max(row - 1, 0);
                                          column < std::min(row + 2, n); ++column)
                                       take(column);
                                   }));
  const auto p =
      copy_to<Space>(exec, of_ones(n, n / 8 + 1, [](int row, const auto& take) { take(row / 8); }));
  const auto triplets = to_coo(exec, a);
  const auto order = reverse_cuthill_mckee(exec, a);
  const auto boundary = order.view().slice(0, n / 8, 8);
  const auto scattering = copy_to<Space>(exec, of_ones(n, n, [=](int row, const auto& take) {
                                           take(static_cast<int>(std::int64_t{row} * 618'041 % n));
                                         }));
  const auto unsorted = copy_to<Space>(exec, of_ones(n, n, [=](int row, const auto& take) {
                                         for (int column = std::min(row + 1, n - 1);
                                              column >= std::max(row - 1, 0); --column)
                                           take(column);
                                       }));
  const auto first_row = extract_submatrix(exec, a, 0, 0, 1, n);
  vector<double, Space> b(exec, "b", n);
  const vector<double, Space> fixed(exec, "fixed", boundary.size());

  const std::pair<const char*, std::function<void()>> operations[] = {
      {"spgemm", [&] { spgemm(exec, a, band); }},
      {"spgemm-scattered", [&] { spgemm(exec, a, scattering); }},
      {"spgemm-row", [&] { spgemm(exec, first_row, scattering); }},
      {"spgemm-unsorted", [&] { spgemm(exec, a, unsorted); }},
      {"triple-product", [&] { triple_product(exec, p, a); }},
      {"add", [&] { add(exec, 1, a, 1, band); }},
      {"transpose", [&] { transpose(exec, a); }},
      {"assembly",
       [&] {
         assembly_plan<double, Space>(exec, n, n, triplets.column_indices(), triplets.row_indices())
             .set_values(exec, triplets.values());
       }},
      {"permute", [&] { permute(exec, a, order); }},
      {"row-norms", [&] { row_norms(exec, norm_kind::two, a, b); }},
      {"dirichlet", [&] { impose_dirichlet(exec, boundary, fixed, a, b); }},
      {"color-1", [&] { color_graph(exec, a); }},
      {"color-2", [&] { color_graph(exec, a, 2); }},
      {"aggregate", [&] { aggregate(exec, a); }},
      {"components", [&] { connected_components(exec, a); }},
      {"rcm", [&] { reverse_cuthill_mckee(exec, a); }}};
  std::vector<std::pair<std::string, double>> times;
  for (const auto& operation : operations) {
    const auto finished = [&] {
      operation.second();
      exec.fence();
    };
    times.emplace_back(operation.first,
                       median({wall_ms(finished), wall_ms(finished), wall_ms(finished)}));
  }
  return times;
}

template <class Space>
std::vector<result> measure_growth(const std::string& prefix, const std::string& shape, int rows) {
  const auto small = times_on<Space>(shaped(shape, rows / 10)),
             large = times_on<Space>(shaped(shape, rows));
  std::vector<result> results;
  results.reserve(large.size());
  for (std::size_t i = 0; i < large.size(); ++i) {
    results.push_back({prefix + large[i].first,
                       shape,
                       large[i].second,
                       "ten times the time for a tenth of the rows",
                       10 * small[i].second,
                       {{"rows", rows}}});
  }
  return results;
}

}  // namespace

std::vector<result> measure_scaling(const std::string& shape) {
  return measure_growth<device_space>("scaling-", shape, 10'000'000);
}

std::vector<result> measure_host_scaling(const std::string& shape) {
  return measure_growth<host_space>("host-scaling-", shape, 10'000'000);
}

}  // namespace kernels::bench
