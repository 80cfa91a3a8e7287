// Plain and smoothed aggregation. The plain prolongator is the tentative one, T. The smoothed one
// is (I − omega·D⁻¹·A)·T, filtered: a node interpolates only from the aggregates that hold it
// firmly, and takes its other neighbours for members of its own. So P still reproduces every
// near-null vector. The restriction is R = Pᴴ.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "solve/amg/coarsening/aggregates.hpp"
#include "solve/amg/coarsening/coarsening.hpp"
#include "solve/amg/coarsening/tentative.hpp"

namespace kernels::impl::amg {

/// Waits.
template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> filtered_pattern(const Exec& exec,
                                                      strength_graph<Index, Offset> graph,
                                                      const Index* labels, std::int64_t count,
                                                      int most) {
  const chosen_columns<Exec, Index, Offset> chosen(exec, graph.rows, most);
  const column_slots<Index> slots = chosen.slots();
  for_each(exec, amg_name, graph.rows, [=] KERNELS_ON_BACKEND(std::int64_t node) {
    const Index own = slots.at(node, 0) = labels[node];
    candidate_list<Index, float, amg_tuning::weighed_aggregates> holds;
    float total = 0;
    const std::int64_t end = own < 0 || graph.is_hub(node) ? 0 : graph.offsets[node + 1];
    for (std::int64_t k = graph.offsets[node]; k < end; ++k) {
      const Index label = labels[graph.columns[k]];
      const auto weight = static_cast<float>(graph.of[k]) - 1;
      if (weight <= 0 || label < 0) continue;
      total += weight;
      if (label != own && graph.is_strong(k)) holds.add(label, weight);
    }
    holds.choose(slots, node, own < 0 ? 0 : 1, most, amg_tuning::least_hold * total);
  });
  return chosen.pattern(exec, count);
}

/// One scalar row of P·U, for one near-null vector.
template <class T, class Index, class Offset>
struct smooth_tentative_row {
  scaled_matrix<T, Index, Offset> a;
  const T *diagonal, *vectors;
  const float* radii;
  const Index* labels;
  block_shape<Index, Offset> p;
  std::int64_t longest_smoothed;
  T* values;

  KERNELS_HOST_DEVICE void operator()(std::int64_t task) const {
    constexpr int most = amg_tuning::most_interpolated_aggregates;
    const int size = p.height, width = p.width;
    const std::int64_t row = width == 1 ? task : task / width, node = a.node_of(row);
    const auto vector = static_cast<int>(task - row * width),
               i = static_cast<int>(row - node * size);
    const std::int64_t first = p.offsets[node];
    const auto length = static_cast<int>(row_length(p, node));
    if (length == 0) return;
    Index columns[most];
    int own = 0;
    for (int slot = 0; slot < most; ++slot) {
      columns[slot] = slot < length ? p.columns[first + slot] : -1;
      own = columns[slot] == labels[node] ? slot : own;
    }
    T sums[most] = {};
    const T* const entries = a.values_of(node) + i * size;
    const std::int64_t end = row_length(a, node) > longest_smoothed ? 0 : a.offsets[node + 1];
    KERNELS_ROLLED
    for (std::int64_t k = a.offsets[node]; k < end; ++k) {
      const std::int64_t other = a.columns[k];
      const Index label = labels[other];
      if (label < 0) continue;
      T term{};
      KERNELS_ROLLED
      for (int j = 0; j < size; ++j) {
        term += entries[k * size * size + j] * a.left[row] * a.right[other * size + j] *
                vectors[(other * size + j) * width + vector];
      }
      int shift = 0;  // a sum, so that it needs no branch
      for (int slot = 0; slot < most; ++slot)
        shift += (columns[slot] == label ? 1 : 0) * (slot - own);
      sums[own + shift] += term;
    }
    const T damping = divide(T{amg_tuning::prolongator_weight / radii[row]}, diagonal[row]);
    KERNELS_ROLLED
    for (int slot = 0; slot < length; ++slot) {
      values[((first + slot) * size + i) * width + vector] =
          (slot == own ? vectors[task] : T{}) - damping * sums[slot];
    }
  }
};

template <class Exec, class T, class Index, class Offset>
void divide_by_factors(const Exec& exec, block_shape<Index, Offset> p, const T* factors,
                       T* values) {
  for_each(exec, amg_name, p.nnz * p.height, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    const std::int64_t group = p.columns[p.height == 1 ? row : row / p.height];
    divide_by_factor(values + row * p.width, factors + group * p.width * p.width, p.width);
  });
}

template <class T, class Exec, class Index, class Offset>
class aggregation final : public coarsening<T, Exec, Index, Offset> {
  using base = coarsening<T, Exec, Index, Offset>;

 public:
  /// P follows only the connections that the graph takes for strong. Waits.
  aggregation(const Exec& exec, strength_graph<Index, Offset> graph,
              graph::vertex_labels<Index, Exec> aggregates, int width, bool is_smoothed)
      : labels_(std::move(aggregates.labels)), is_smoothed_(is_smoothed) {
    if (is_smoothed) {
      const int most = width > 1 ? amg_tuning::most_interpolated_blocks
                                 : amg_tuning::most_interpolated_aggregates;
      this->p = filtered_pattern(exec, graph, labels_.data(), aggregates.count, most);
      this->most_fill = amg_tuning::most_aggregation_fill;
    } else {
      this->p =
          pattern_of_labels<Index, Offset>(exec, graph.rows, aggregates.count, labels_.data());
    }
    this->restrict_by_adjoint(exec);
    lanes_ = lanes_for_rows(exec, this->r.raw);
    this->coarse_size = width;
  }

  transfer_values<T, Exec> values(const Exec& exec, const typename base::system_type& system,
                                  const row_bounds<Exec>& bounds) const override {
    const auto shape = this->p_shape(system.a.height);
    transfer_values<T, Exec> made;
    made.smooth =
        coarse_null_space(exec, system.smooth, shape.height, this->r.raw, labels_.data(), lanes_);
    for_each(
        exec, amg_name, system.rows() * shape.width,
        smooth_tentative_row<T, Index, Offset>{
            system.a, system.diagonal.data(), system.smooth.vectors.data(), bounds.likely.data(),
            labels_.data(), shape, is_smoothed_ ? longest_usual_row(system.a) : 0,
            make_room(exec, made.p, amg_name, shape.scalar_entries())});
    work_array<T, Exec> all_factors;
    if (const auto& transfer = this->shared.transfer) {
      const int area = shape.width * shape.width;
      transfer->fetch(exec, area, transfer->sums(exec, area, made.smooth.vectors).data(),
                      make_room(exec, all_factors, amg_name, shape.cols * area));
    }
    divide_by_factors(exec, shape,
                      (this->shared.transfer ? all_factors : made.smooth.vectors).data(),
                      made.p.data());
    return made;
  }

  std::string name() const override {
    return is_smoothed_ ? "smoothed aggregation" : "plain aggregation";
  }
  std::size_t bytes() const override { return base::bytes() + bytes_of(labels_); }

 private:
  work_array<Index, Exec> labels_;
  int lanes_ = 1;  ///< that suit R's rows
  bool is_smoothed_;
};

}  // namespace kernels::impl::amg
