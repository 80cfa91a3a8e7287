// Classical multigrid, whose coarse unknowns are some of the fine ones.
//
// P is extended+i interpolation (De Sterck, Falgout, Nolting and Yang, 2008), in the form that
// needs no search (Li, Sjögreen and Yang, 2021), and cut to a few entries a row. R is Pᴴ, or else
// an approximate ideal restriction, AIR (Manteuffel, Münzenmaier, Ruge and Southworth, 2019):
// [−A_cf·A_ff⁻¹ I], with the diagonal in place of A_ff.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "solve/amg/coarsening/candidates.hpp"
#include "solve/amg/coarsening/coarsening.hpp"
#include "solve/amg/coarsening/splitting.hpp"

namespace kernels::impl::amg {

template <class T, class Index>
using point_list = candidate_list<Index, T, amg_tuning::weighed_points>;

/// A level's matrix in the units of its near-null vector, in which that vector is constant.
template <class T, class Index, class Offset>
struct split_matrix {
  scaled_matrix<T, Index, Offset> a;
  const T *diagonal, *smooth;
  const strength* strengths;
  int least_strong;
  const Index* labels;
  std::int64_t longest;

  KERNELS_HOST_DEVICE T entry(std::int64_t row, std::int64_t k) const {
    const std::int64_t column = a.columns[k];
    return a.values_of(row)[k] * a.left[row] * a.right[column] * smooth[column];
  }
  KERNELS_HOST_DEVICE T pivot(std::int64_t row) const { return diagonal[row] * smooth[row]; }
  KERNELS_HOST_DEVICE bool is_strong(std::int64_t k) const { return strengths[k] >= least_strong; }

  /// Passes a fine neighbour's entry on to that point's strong coarse neighbours, and returns the
  /// part that falls back on `row`.
  KERNELS_HOST_DEVICE T distribute(std::int64_t row, std::int64_t neighbor, T value,
                                   point_list<T, Index>& points) const {
    const std::int64_t first = a.offsets[neighbor], end = a.offsets[neighbor + 1];
    const auto takes = [&](std::int64_t k) {
      return is_strong(k) && (a.columns[k] == row || labels[a.columns[k]] >= 0);
    };
    T total{}, back{};
    KERNELS_ROLLED
    for (std::int64_t k = first; k < end; ++k) total += takes(k) ? entry(neighbor, k) : T{};
    const T share = divide(value, total);
    if (!is_finite(share)) return value;
    KERNELS_ROLLED
    for (std::int64_t k = first; k < end; ++k) {
      if (!takes(k)) continue;
      if (a.columns[k] == row) {
        back = share * entry(neighbor, k);
      } else {
        points.add(a.columns[k], share * entry(neighbor, k));
      }
    }
    return back;
  }

  /// Lists a fine point's coarse points with their weights, which are to be divided by the result.
  KERNELS_HOST_DEVICE T interpolate(std::int64_t row, point_list<T, Index>& points) const {
    T divisor{};
    KERNELS_ROLLED
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      const Index column = a.columns[k];
      const T value = entry(row, k);
      if (!is_strong(k)) {  // a dominated point's error is zero
        divisor += column == row || strengths[k] > 0 ? value : T{};
      } else if (labels[column] >= 0) {
        points.add(column, value);
      } else {
        divisor += distribute(row, column, value, points);
      }
    }
    // Lumping must not cancel the diagonal.
    return real_part(divide(divisor, pivot(row))) > amg_tuning::least_lumped_diagonal ? -divisor
                                                                                      : -pivot(row);
  }

  /// Lists the fine points whose equations a coarse point's takes in. Each weight is to be divided
  /// by its point's pivot.
  KERNELS_HOST_DEVICE void restrict_ideally(std::int64_t row, point_list<T, Index>& points) const {
    const std::int64_t end = row_length(a, row) > longest ? 0 : a.offsets[row + 1];
    KERNELS_ROLLED
    for (std::int64_t k = a.offsets[row]; k < end; ++k) {
      const Index near = a.columns[k];
      if (near < a.rows && labels[near] < 0 && strengths[k] > 0) points.add(near, -entry(row, k));
    }
  }
};

/// With slots, a row of P or R chooses its columns. With a pattern, it writes its values.
template <class T, class Index, class Offset>
struct transfer_row {
  split_matrix<T, Index, Offset> split;
  column_slots<Index> slots{};
  raw_pattern<Index, Offset> pattern{};
  T* values = nullptr;
  int most = 0;
};

template <class T, class Index, class Offset>
struct interpolation_row {
  transfer_row<T, Index, Offset> task;

  KERNELS_HOST_DEVICE void operator()(std::int64_t row) const {
    const auto& [split, slots, pattern, values, most] = task;
    point_list<T, Index> points;
    T divisor{1};
    if (split.labels[row] >= 0) {
      points.add(static_cast<Index>(row), divisor);
    } else {
      divisor = split.interpolate(row, points);
    }
    KERNELS_ROLLED
    for (int i = 0; i < points.count; ++i) points.columns[i] = split.labels[points.columns[i]];
    if (pattern.offsets == nullptr)
      return points.choose(slots, row, 0, most,
                           amg_tuning::least_interpolation_weight * points.greatest_size());
    const std::int64_t first = pattern.offsets[row], end = pattern.offsets[row + 1];
    T all{}, kept{};
    for (std::int64_t k = first; k < end; ++k)
      kept += values[k] = points.weight_of(pattern.columns[k]);
    KERNELS_ROLLED
    for (int i = 0; i < points.count; ++i) all += points.weights[i];
    // The kept weights make up for the others, unless they cancel.
    const T makeup = 8 * absolute_sum(kept) > absolute_sum(all) ? divide(all, kept) : T{1};
    const T factor = divide(makeup, divisor) * split.smooth[row];
    for (std::int64_t k = first; k < end; ++k)
      values[k] = is_finite(factor) ? values[k] * factor : T{};
  }
};

template <class T, class Index, class Offset>
struct restriction_row {
  transfer_row<T, Index, Offset> task;

  KERNELS_HOST_DEVICE void operator()(std::int64_t point) const {
    const auto& [split, slots, pattern, values, most] = task;
    const std::int64_t row = split.labels[point];
    if (row < 0) return;
    point_list<T, Index> points;
    split.restrict_ideally(point, points);
    if (pattern.offsets == nullptr) {
      slots.at(row, 0) = static_cast<Index>(point);
      return points.choose(slots, row, 1, most,
                           amg_tuning::least_restriction_weight * points.greatest_size());
    }
    for (std::int64_t k = pattern.offsets[row]; k < pattern.offsets[row + 1]; ++k) {
      const Index column = pattern.columns[k];
      const T weight = divide(points.weight_of(column), split.pivot(column));
      values[k] = column == point ? T{1} : is_finite(weight) ? weight : T{};
    }
  }
};

/// The coarse points keep their entries of the near-null vector, and P's columns get their units.
template <class Exec, class T, class Index, class Offset>
void inject_smooth_vector(const Exec& exec, const T* fine, const Index* labels,
                          raw_pattern<Index, Offset> p, T* p_values, T* coarse) {
  for_each(exec, amg_name, p.rows, [=] KERNELS_ON_BACKEND(std::int64_t point) {
    if (labels[point] >= 0) coarse[labels[point]] = fine[point] == T{} ? T{1} : fine[point];
  });
  for_each(exec, amg_name, p.nnz, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    p_values[k] = divide(p_values[k], coarse[p.columns[k]]);
  });
}

template <class T, class Exec, class Index, class Offset>
class classical final : public coarsening<T, Exec, Index, Offset> {
  using base = coarsening<T, Exec, Index, Offset>;
  using system_type = typename base::system_type;

 public:
  /// Waits.
  classical(const Exec& exec, const system_type& system, strength_graph<Index, Offset> graph,
            graph::vertex_labels<Index, Exec> points, bool is_air)
      : labels_(std::move(points.labels)),
        strengths_(exec, without_initializing, amg_name, graph.nnz),
        least_strong_(graph.least) {
    kernels::copy(exec, vector_view<const strength, workspace_on<Exec>>(graph.of, graph.nnz),
                  strengths_);
    const auto split = split_of(system);
    {
      const int most = is_air ? amg_tuning::most_air_points : amg_tuning::most_interpolated_points;
      const chosen_columns<Exec, Index, Offset> chosen(exec, graph.rows, most);
      for_each(exec, amg_name, graph.rows,
               interpolation_row<T, Index, Offset>{{split, chosen.slots(), {}, nullptr, most}});
      this->p = chosen.pattern(exec, points.count);
    }
    this->most_fill = amg_tuning::most_classical_fill;
    if (!is_air) {
      this->restrict_by_adjoint(exec);
      return;
    }
    constexpr int most = amg_tuning::most_restricted_points;
    const chosen_columns<Exec, Index, Offset> chosen(exec, points.count, most);
    for_each(exec, amg_name, graph.rows,
             restriction_row<T, Index, Offset>{{split, chosen.slots(), {}, nullptr, most}});
    this->r = chosen.pattern(exec, graph.rows);
  }

  transfer_values<T, Exec> values(const Exec& exec, const system_type& system,
                                  const row_bounds<Exec>& /*bounds*/) const override {
    const auto split = split_of(system);
    const auto up = this->p.raw, down = this->r.raw;
    transfer_values<T, Exec> made;
    made.smooth = {{}, 1, system.smooth.is_positive, system.smooth.is_relaxed};
    for_each(exec, amg_name, up.rows,
             interpolation_row<T, Index, Offset>{
                 {split, {}, up, make_room(exec, made.p, amg_name, up.nnz)}});
    inject_smooth_vector(exec, split.smooth, split.labels, up, made.p.data(),
                         make_room(exec, made.smooth.vectors, amg_name, up.cols));
    if (this->restricts_by_adjoint()) return made;
    for_each(exec, amg_name, up.rows,
             restriction_row<T, Index, Offset>{
                 {split, {}, down, make_room(exec, made.r, amg_name, down.nnz)}});
    return made;
  }

  const Index* air_splitting() const override {
    return this->restricts_by_adjoint() ? nullptr : labels_.data();
  }
  std::string name() const override { return this->restricts_by_adjoint() ? "classical" : "AIR"; }
  std::size_t bytes() const override { return base::bytes() + bytes_of(labels_, strengths_); }

 private:
  split_matrix<T, Index, Offset> split_of(const system_type& system) const {
    return {system.a,      system.diagonal.data(), system.smooth.vectors.data(), strengths_.data(),
            least_strong_, labels_.data(),         longest_usual_row(system.a)};
  }

  work_array<Index, Exec> labels_;
  work_array<strength, Exec> strengths_;  ///< at the set-up, as the patterns rest on those
  int least_strong_;
};

}  // namespace kernels::impl::amg
