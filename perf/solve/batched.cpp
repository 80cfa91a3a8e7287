// Many small systems in one launch, against one of our own solvers that takes them one by one.
#include <random>
#include <stdexcept>

#include "benchmarks.hpp"
#include "support/vendor.hpp"

namespace kernels::bench {
namespace {

constexpr std::int64_t members = 10000;
/// One by one, only so many are solved, and the time is scaled up.
constexpr std::int64_t sampled = 100;

/// The matrix's values, with another shift of the diagonal for each member.
matrix<double, host_space> member_values(const host_matrix& a) {
  matrix<double, host_space> values("values", a.nnz(), members);
  std::mt19937_64 random(3);
  for (std::int64_t member = 0; member < members; ++member) {
    const double factor = std::uniform_real_distribution<double>(1, 1.1)(random);
    for (std::int64_t row = 0; row < a.rows(); ++row) {
      for (int k = a.row_offsets()[row]; k < a.row_offsets()[row + 1]; ++k)
        values(k, member) = a.values()[k] * (a.column_indices()[k] == row ? factor : 1);
    }
  }
  return values;
}

}  // namespace

std::vector<result> measure_batched_solvers(const problem& input) {
  const cuda_exec exec;
  device_matrix a = copy_to<cuda_space>(exec, input.a);
  const auto values = copy_to<cuda_space>(exec, member_values(input.a));
  matrix<double, cuda_space> b(exec, "b", a.rows(), members), x(exec, "x", a.rows(), members);
  for (std::int64_t member = 0; member < members; ++member)
    copy(exec, input.x, b.view().column(member));
  vector<member_result, cuda_space> results(exec, "results", members);
  device_vector lone_x(exec, "lone x", a.rows());
  spmv_plan plan(exec, a);

  const auto measure = [&](const std::string& method, const auto& solve_all) -> result {
    const double ms = device_ms(
        exec, 5, [&] { fill(exec, vector_view<double, cuda_space>(x.data(), x.size()), 0.0); },
        solve_all);
    const auto outcomes = copy_to<host_space>(results);
    double iterations = 0;
    for (std::int64_t member = 0; member < members; ++member) {
      if (!outcomes[member].converged()) throw std::runtime_error("a member did not converge");
      iterations += static_cast<double>(outcomes[member].iterations) / members;
    }
    auto solver = make_solver(exec, plan, {method, "jacobi"});
    const double lone_ms = device_ms(exec, 1, [&] {
      for (std::int64_t member = 0; member < sampled; ++member) {
        copy(exec, values.view().column(member), a.values());
        solver.update_values(exec);
        fill(exec, lone_x, 0.0);
        if (!solver.solve(exec, b.view().column(member), lone_x).converged())
          throw std::runtime_error("a lone solve did not converge on " + input.name);
      }
    });
    axpy(exec, -1.0, x.view().column(sampled - 1), lone_x);
    if (!(nrm2(exec, lone_x) <= 1e-6 * nrm2(exec, x.view().column(sampled - 1))))
      throw std::runtime_error("the batch and the lone solve disagree on " + input.name);
    return {"batched-" + method,
            input.name,
            ms,
            "our solver, one by one",
            lone_ms * members / sampled,
            {{"members", members}, {"mean_iterations", iterations}}};
  };
  return {measure("cg", [&] { batched::cg(exec, a, values, b, x, results); }),
          measure("bicgstab", [&] { batched::bicgstab(exec, a, values, b, x, results); }),
          measure("gmres", [&] { batched::gmres(exec, a, values, b, x, results); })};
}

}  // namespace kernels::bench
