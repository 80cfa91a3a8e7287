// Plain and smoothed aggregation. The plain prolongator is the tentative one, T. The smoothed one
// is P = (I − omega·D⁻¹·F)·T, where F is the filtered matrix. The restriction is R = Pᴴ.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "solve/amg/coarsening/aggregates.hpp"
#include "solve/amg/coarsening/coarsening.hpp"
#include "solve/amg/coarsening/filter.hpp"
#include "solve/amg/coarsening/tentative.hpp"
#include "solve/amg/level_system.hpp"
#include "sparse/merge/derived_csr.hpp"
#include "sparse/spgemm/work_plan.hpp"

namespace kernels::impl::amg {

template <class T, class Space, class Index, class Offset>
class aggregation final : public coarsening<T, Space, Index, Offset> {
  using base = coarsening<T, Space, Index, Offset>;
  using scalar = native_t<T, Space>;
  using system_type = level_system<T, Space, Index, Offset>;

 public:
  using typename base::exec_type, typename base::matrix;

  /// Replaces `vectors` by the next level's. Null if the level would shrink too little. Waits.
  static std::unique_ptr<base> make(const exec_type& exec, system_type& system,
                                    const amg_options& options,
                                    null_space<exec_type, scalar>& vectors) {
    std::unique_ptr<aggregation> made(new aggregation(system, options));
    // The estimate takes work vectors, so it comes while little else is held.
    if (made->is_smoothed_) system.spectral_radius(exec);
    if (!made->aggregate(exec, options.strength_threshold, vectors)) return nullptr;
    try {
      made->find_patterns(exec);
    } catch (const size_error&) {
      if (!made->make_sparser(exec)) throw;
    }
    return made;
  }

  matrix prolongator() const override {
    return smoothed_ ? matrix(smoothed_->result()) : tentative();
  }
  matrix restriction() const override { return adjoint_->view(); }
  bool restricts_by_adjoint() const override { return true; }

  void update_values(const exec_type& exec) override {
    if (filtered_values_.size() > 0) {
      filter_values(exec, native(system_.a.view), smooth_vector<scalar>{smooth_vector_.data()},
                    filtered_.raw, filtered_.sources(), filtered_values_.data());
    }
    if (smoothed_) {
      const double omega = amg_tuning::prolongator_weight / system_.spectral_radius(exec);
      smoothed_->compute_values(exec, static_cast<real_t<T>>(omega));
    }
    adjoint_->update_values(exec, amg_name);
  }

  fill_limits most_fill() const override {
    if (!is_smoothed_) return {};
    const auto times_a = [&](double fill) {
      return static_cast<std::int64_t>(fill * static_cast<double>(system_.a.view.nnz()));
    };
    return {times_a(amg_tuning::most_ap_fill * node_growth_),
            times_a(amg_tuning::most_coarse_fill * node_growth_ * node_growth_)};
  }

  /// Falls back to plain aggregation.
  bool make_sparser(const exec_type& exec) override {
    if (!std::exchange(is_smoothed_, false)) return false;
    adjoint_.reset();
    smoothed_.reset();
    filtered_ = {};
    filtered_values_ = {};
    smooth_vector_ = {};
    find_patterns(exec);
    return true;
  }

  std::string remark() const override {
    return wants_smoothing_ && !is_smoothed_ ? "plain, to limit fill" : "";
  }
  std::size_t bytes() const override {
    return tentative_.pattern.bytes() + filtered_.bytes() +
           bytes_of(tentative_.values, filtered_values_, smooth_vector_) +
           (smoothed_ ? smoothed_->bytes() : 0) + adjoint_->bytes();
  }

 private:
  aggregation(system_type& system, const amg_options& options)
      : system_(system),
        wants_smoothing_(options.aggregation == amg_aggregation::smoothed),
        is_smoothed_(wants_smoothing_) {}

  /// Finds what the values decide once and for all: T, and the pattern of F.
  bool aggregate(const exec_type& exec, double threshold, null_space<exec_type, scalar>& vectors) {
    const auto a = native(system_.a.view);
    const auto weights = connection_weights(exec, a, native(system_.inverse_diagonal()).data,
                                            vectors.smooth(), vectors.is_scalar());
    strength_graph<Index, Offset> graph{{a, weights.data()}, nullptr};
    node_graph<exec_type, Index, Offset> nodes;
    if (vectors.block_size > 1) {
      nodes = amalgamated(exec, graph, vectors.block_size);
      graph = {{nodes.pattern.raw, nodes.weights.data()}, nullptr};
    }
    const auto least = least_strong_weights(exec, graph, threshold);
    graph.least = least.data();

    const auto aggregates = node_aggregates(exec, graph);
    const auto coarse_rows = static_cast<double>(aggregates.count * vectors.width);
    if (coarse_rows == 0 || coarse_rows > amg_tuning::most_kept_rows * static_cast<double>(a.rows))
      return false;
    auto coarse_vectors = make_tentative(exec, vectors, aggregates, tentative_);
    node_growth_ = static_cast<double>(vectors.width) / vectors.block_size;

    // F's diagonal can make up for weak entries in one vector only, so with several those stay.
    if (is_smoothed_) {
      filtered_ = filtered_pattern(exec, raw_pattern<Index, Offset>(a),
                                   vectors.is_scalar() ? &graph : nullptr, vectors.block_size);
    }
    if (filtered_.raw.nnz > 0 && vectors.is_scalar()) smooth_vector_ = std::move(vectors.vectors);
    vectors = std::move(coarse_vectors);
    return true;
  }

  void find_patterns(const exec_type& exec) {
    if (is_smoothed_) {
      make_room(exec, filtered_values_, amg_name, filtered_.raw.nnz);
      smoothed_.emplace(exec, amg_name, filtered(), tentative(), INT64_MAX,
                        system_.inverse_diagonal());
    }
    const auto p = native(prolongator());
    adjoint_ = std::make_unique<derived_csr<T, Space, Index, Offset>>(
        exec, amg_name, pattern_merger<Space, Index, Offset>::oriented(exec, amg_name, p, true),
        p.values, value_storage::conjugated);
  }

  matrix filtered() const {
    if (filtered_values_.size() == 0) return system_.a.view;
    return view_on<Space>(filtered_.raw, reinterpret_cast<const T*>(filtered_values_.data()));
  }
  matrix tentative() const {
    return view_on<Space>(tentative_.pattern.raw,
                          reinterpret_cast<const T*>(tentative_.values.data()));
  }

  system_type& system_;
  bool wants_smoothing_, is_smoothed_;
  double node_growth_ = 1;  ///< the unknowns of a coarse node over those of a fine one
  tentative_prolongator<exec_type, scalar, Index, Offset> tentative_{};
  derived_pattern<exec_type, Index, Offset> filtered_{};  ///< empty if F is A
  work_array<scalar, exec_type> filtered_values_;
  work_array<scalar, exec_type> smooth_vector_;  ///< on which F acts as A does; empty for ones
  std::optional<spgemm::work_product<T, Space, Index, Offset>> smoothed_;
  std::unique_ptr<derived_csr<T, Space, Index, Offset>> adjoint_;
};

}  // namespace kernels::impl::amg
