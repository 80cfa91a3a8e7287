// Stokes flow in a channel on a staggered grid, first with no options and then with named blocks.
//   g++ stokes.cpp $(pkg-config --cflags --libs kernels)
#include <cmath>
#include <cstdio>
#include <vector>

#include <kernels/kernels.hpp>

namespace {

using space = kernels::host_space;  // or kernels::device_space: nothing else changes

constexpr int side = 128;
// The unknowns are u on each cell's right edge, v on the inner edges above, and p in each cell. The
// channel is periodic along x, and has walls below and above.
constexpr int first_v = side * side, first_p = first_v + side * (side - 1);
constexpr int unknowns = first_p + side * side;

int cell(int i, int j) { return j * side + (i + side) % side; }

struct triplets {
  void add(int row, int column, double value) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  }
  /// A velocity between two cells feels their pressures, and counts in their divergence.
  void couple(int velocity, int from, int to) {
    for (const auto& [p, sign] : {std::pair{first_p + from, -1.0}, {first_p + to, 1.0}}) {
      add(velocity, p, sign / side);
      add(p, velocity, sign / side);
    }
  }

  std::vector<int> rows, columns;
  std::vector<double> values;
};

triplets stokes_matrix() {
  triplets a;
  for (const int first : {0, first_v}) {
    const bool is_u = first == 0;
    const int lines = is_u ? side : side - 1;
    for (int j = 0; j < lines; ++j) {
      for (int i = 0; i < side; ++i) {
        const int row = first + cell(i, j);
        const bool is_at_wall = j == 0 || j == lines - 1;
        a.add(row, row, is_u && is_at_wall ? 5 : 4);  // u lies half a cell from the wall
        a.add(row, first + cell(i - 1, j), -1);
        a.add(row, first + cell(i + 1, j), -1);
        if (j > 0) a.add(row, row - side, -1);
        if (j + 1 < lines) a.add(row, row + side, -1);
        a.couple(row, cell(i, j), is_u ? cell(i + 1, j) : cell(i, j + 1));
      }
    }
  }
  return a;
}

template <class T>
kernels::vector<T, space> uploaded(const space::exec& exec, const std::vector<T>& values) {
  auto copy =
      kernels::copy_to<space>(exec, kernels::vector_view<const T, kernels::host_space>(
                                        values.data(), static_cast<std::int64_t>(values.size())));
  exec.fence();
  return copy;
}

}  // namespace

int main() try {
  const space::exec exec;
  const triplets entries = stokes_matrix();
  kernels::assembly_plan<double, space> assembly(
      exec, unknowns, unknowns, uploaded(exec, entries.rows), uploaded(exec, entries.columns));
  assembly.set_values(exec, uploaded(exec, entries.values));
  const auto a = assembly.result();

  // A force along x, which is stronger in the left half. The pressure is free up to a constant.
  std::vector<double> force(unknowns), constant(unknowns);
  for (int k = 0; k < first_v; ++k) force[k] = (k % side < side / 2 ? 12.0 : 4.0) / (side * side);
  for (int k = first_p; k < unknowns; ++k) constant[k] = 1;
  const auto b = uploaded(exec, force), null_vector = uploaded(exec, constant);
  kernels::problem_hints<double, space> hints;
  hints.null_space = {null_vector.data(), unknowns, 1};

  // `schur` finds the pressure by its zeros on the diagonal; `hints.fields` could name it.
  const kernels::solver_settings named{{"solver", "minres"},
                                       {"preconditioner", "schur"},
                                       {"fields.form", "diagonal"},
                                       {"field0", {{"preconditioner", "amg"}, {"amg.cycle", "w"}}}};
  bool is_right = true;
  for (const kernels::solver_settings& settings : {kernels::solver_settings{}, named}) {
    kernels::vector<double, space> x(exec, "x", unknowns);
    const auto result = kernels::solve(exec, a, b, x, settings, hints);
    // The pressure takes up the force's variation, and leaves Poiseuille's flow with a peak of 1.
    const double peak = kernels::nrm_inf(exec, x.view().slice(0, first_v));
    std::printf("%s after %lld iterations; the fastest flow is %.4f\n", to_string(result.status),
                static_cast<long long>(result.iterations), peak);
    is_right = is_right && result.converged() && std::abs(peak - 1) < 1e-3;
  }
  return is_right ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 2;
}
