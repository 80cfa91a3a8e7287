// The smoothers. Each step is self-adjoint, and they come in reverse after the coarse correction.
//
// Chebyshev's polynomial is a few Jacobi steps, weighted by the inverses of its roots. It is below
// 1 in size up to the sum of its interval's ends. Each row's divisor is large enough for
// Gershgorin's bound to stay within that, so the cycle of a definite matrix is definite.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <vector>

#include <kernels/graph/graph.hpp>

#include "solve/amg/cycle/multiply.hpp"
#include "solve/amg/row_bounds.hpp"

namespace kernels::impl::amg {

/// Large and small roots alternate, so that the iterates between them stay small.
inline double chebyshev_factor(int degree, int step) {
  const int root = step % 2 == 0 ? step / 2 : degree - 1 - step / 2;
  const double lowest = 1 / amg_tuning::smoothed_ratio;
  const double angle = std::numbers::pi * (root + 0.5) / degree;
  return 2 / (1 + lowest + (1 - lowest) * std::cos(angle));
}

/// The inverses of the rows' divisors.
template <class T, class Exec, class Index, class Offset>
void find_weights(const Exec& exec, const level_system<T, Exec, Index, Offset>& system,
                  const row_bounds<Exec>& bounds, amg_smoother kind, narrow_t<T>* weights) {
  const T* const diagonal = system.diagonal.data();
  const float *const sure = bounds.sure.data(), *const likely = bounds.likely.data();
  for_each(exec, amg_name, system.rows(), [=] KERNELS_ON_BACKEND(std::int64_t row) {
    const double divisor =
        kind == amg_smoother::gauss_seidel ? 1
        : kind == amg_smoother::l1_jacobi
            ? sure[row]
            : larger<double>(likely[row], amg_tuning::least_divisor_share * sure[row]);
    weights[row] = converted<narrow_t<T>>(divide(T{1 / divisor}, diagonal[row]));
  });
}

/// AIR leaves errors at the fine points. Those hardly depend on each other, so the step next to the
/// coarse correction takes them alone, and undamped. The other steps leave the coarse ones
/// undamped.
template <class Exec, class Weight, class Index>
void split_weights(const Exec& exec, const Index* splitting, work_array<Weight, Exec>& given,
                   work_array<Weight, Exec>& for_fine) {
  if (for_fine.size() == 0) make_room(exec, for_fine, amg_name, given.size());
  Weight *const weights = given.data(), *const fine_weights = for_fine.data();
  for_each(exec, amg_name, given.size(), [=] KERNELS_ON_BACKEND(std::int64_t row) {
    const Weight undamped = weights[row] * static_cast<float>(amg_tuning::undamped_l1_weight /
                                                              amg_tuning::l1_jacobi_weight);
    fine_weights[row] = splitting[row] < 0 ? undamped : Weight{};
    if (splitting[row] >= 0) weights[row] = undamped;
  });
}

/// One column of one node, in a Gauss–Seidel sweep over the nodes of a colour.
template <class Stored, class Work, class Index, class Offset>
struct relax_node {
  block_matrix<Stored, Index, Offset> a;
  const Index* nodes;
  bool is_forward;
  row_update<Work> to;

  KERNELS_HOST_DEVICE void operator()(std::int64_t task) const {
    const std::int64_t node = nodes[task / to.columns], column = task % to.columns;
    const int size = a.height;
    KERNELS_ROLLED
    for (int turn = 0; turn < size; ++turn) {
      const int i = is_forward ? turn : size - 1 - turn;
      Work sum{};
      KERNELS_ROLLED
      for (std::int64_t k = a.offsets[node]; k < a.offsets[node + 1]; ++k) {
        KERNELS_ROLLED
        for (int j = 0; j < size; ++j) {
          sum += as<Work>(a.values[(k * size + i) * size + j]) *
                 to.x[(std::int64_t{a.columns[k]} * size + j) * to.columns + column];
        }
      }
      to.store(node * size + i, (node * size + i) * to.columns + column, sum);
    }
  }
};

/// Nodes of one colour have no entry in common, in either direction.
template <class Exec, class Index, class Offset>
class node_colors {
 public:
  node_colors() = default;
  /// Waits.
  node_colors(const Exec& exec, raw_pattern<Index, Offset> a) {
    const auto coloring = color_graph(exec, csr_pattern<built_space_on<Exec>, Index, Offset>(
                                                a.rows, a.cols, a.nnz, a.offsets, a.columns));
    auto members = transpose_of(
        exec,
        pattern_of_labels<Index, Offset>(exec, a.rows, coloring.count, coloring.labels.data()).raw);
    starts_ = download(exec, amg_name, members.raw.offsets, coloring.count + 1);
    nodes_ = std::move(members.columns);
  }

  /// Forward and then backward, in place.
  template <class T, class Work>
  void sweep(const Exec& exec, const stored_matrix<T, Exec, Index, Offset>& a,
             const row_update<Work>& to) const {
    const std::size_t colors = starts_.size() - 1;
    for (std::size_t turn = 0; turn < 2 * colors; ++turn) {
      const std::size_t color = turn < colors ? turn : 2 * colors - 1 - turn;
      with_stored_type<T>(a.format, [&]<class Stored>(Stored*) {
        if constexpr (sizeof(Stored) <= sizeof(Work) && !std::is_same_v<Stored, bfloat16>) {
          for_each(
              exec, amg_name, std::int64_t{starts_[color + 1] - starts_[color]} * to.columns,
              relax_node<Stored, Work, Index, Offset>{
                  a.template view<Stored>(), nodes_.data() + starts_[color], turn < colors, to});
        }
      });
    }
  }

  bool is_empty() const { return starts_.empty(); }
  std::size_t bytes() const { return bytes_of(nodes_); }

 private:
  work_array<Index, Exec> nodes_;
  std::vector<Offset> starts_;
};

template <class T, class Exec, class Index, class Offset>
struct smoother {
  amg_smoother kind = amg_smoother::chebyshev;
  int steps = 0;
  work_array<narrow_t<T>, Exec> weights;
  work_array<narrow_t<T>, Exec> fine_weights;  ///< for the last step, beside AIR
  node_colors<Exec, Index, Offset> colors;

  /// May wait.
  void update(const Exec& exec, const level_system<T, Exec, Index, Offset>& system,
              const row_bounds<Exec>& bounds, amg_smoother chosen, int step_count,
              const Index* air_splitting) {
    kind = chosen;
    steps = step_count;
    if (weights.size() == 0) make_room(exec, weights, amg_name, system.rows());
    if (is_sweep() && colors.is_empty()) colors = {exec, system.a};
    find_weights(exec, system, bounds, kind, weights.data());
    if (air_splitting != nullptr && kind == amg_smoother::l1_jacobi && steps > 1) {
      split_weights(exec, air_splitting, weights, fine_weights);
    } else {
      fine_weights = {};
    }
  }

  bool is_sweep() const { return kind == amg_smoother::gauss_seidel; }
  double factor(int step) const {
    if (is_sweep()) return 1;
    return kind == amg_smoother::l1_jacobi ? amg_tuning::l1_jacobi_weight
                                           : chebyshev_factor(steps, step);
  }
  /// Whoever writes b also writes this times the weights times b. That is the first Jacobi step
  /// from zero, or the zero from which a sweep starts.
  double start_factor() const { return is_sweep() || steps == 0 ? 0 : factor(0); }
  int steps_in_start() const { return is_sweep() ? 0 : 1; }

  /// A sweep works in place. Any other step is a product with A, whose result lies in `spare`.
  template <class Work>
  row_update<Work> step(int number, int columns, const Work* b, Work* x, Work* spare) const {
    return {.x = x,
            .result = is_sweep() ? x : spare,
            .columns = columns,
            .factor = static_cast<part_t<Work>>(factor(number)),
            .b = b,
            .base = x,
            .weights = number + 1 == steps && fine_weights.size() > 0 ? fine_weights.data()
                                                                      : weights.data()};
  }

  std::size_t bytes() const { return bytes_of(weights, fine_weights) + colors.bytes(); }
};

}  // namespace kernels::impl::amg
