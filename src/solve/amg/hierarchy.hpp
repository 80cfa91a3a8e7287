// The levels of multigrid, and how they are made and refreshed.
//
// A set-up and an update take the same steps. They go down the levels in double, and find a level's
// patterns if it has none, or if those no longer suit its values. Once the next level has its
// matrix, a level is rounded for the cycle, and the rest is freed. `T` is double or its complex
// type, whatever the caller's scalar.
//
// On several ranks, all take these steps together, until a level is gathered on rank 0.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kernels/dense/detail/small_factors.hpp>

#include "solve/amg/asymmetry.hpp"
#include "solve/amg/choices.hpp"
#include "solve/amg/coarsening/strength_record.hpp"
#include "solve/amg/cycle/cycle.hpp"
#include "solve/amg/matrix/galerkin.hpp"
#include "solve/amg/ranks/shared_product.hpp"
#include "sparse/format/inverse_diagonal.hpp"

namespace kernels::impl::amg {

/// What a level keeps for updates.
template <class T, class Exec, class Index, class Offset>
struct level_structure {
  std::int64_t entries = 0;
  amg_coarsening kind = amg_coarsening::automatic;
  work_array<std::uint32_t, Exec> strength_record;
  std::unique_ptr<amg::coarsening<T, Exec, Index, Offset>> coarsening;
  galerkin_product<Exec, Index, Offset> product;
  std::optional<shared_product<Exec, Index, Offset>> shared;  ///< in its place, on several ranks
  int exchanges = 0;
  level_traffic traffic;
  null_space<T, Exec> coarse_smooth;  ///< for an update that keeps P
  bool limits_fill = false;
};

/// Each row's new scales, as multiples of those with which the cycle's P and R were stored.
struct scale_changes {
  const double *left, *right;
};

template <class T, class Exec, class Index, class Offset>
class hierarchy {
  using structure = level_structure<T, Exec, Index, Offset>;
  using coarsening_type = coarsening<T, Exec, Index, Offset>;

 public:
  using system_type = level_system<T, Exec, Index, Offset>;
  using level = cycle_level<T, Exec, Index, Offset>;

  hierarchy(const char* name, const amg_options& options) : name_(name), options_(options) {}

  /// The first level gets this coarsening, whatever its values. Waits.
  void begin_with(const Exec& exec, raw_pattern<Index, Offset> a,
                  std::unique_ptr<coarsening_type> first) {
    structure& own = structures_.emplace_back();
    own.coarsening = std::move(first);
    find_product(exec, a, own);
    is_first_fixed_ = true;
  }

  /// With `kept`, P and R keep their values. Returns the amplification: how much larger than its
  /// right-hand side a result of the cycle can be, in scaled units. Waits.
  double refresh(const Exec& exec, system_type system, const scale_changes* kept,
                 value_format format) {
    format_ = format;
    double amplification = 0;
    for (std::size_t i = 0; system.all_rows() > 0; ++i)
      system = descend(exec, i, std::move(system), kept, amplification);
    if (has_transposes_) add_transposes(exec);
    if (first_folded() + 1 < levels_.size()) fold(exec, levels_, first_folded(), options_.cycle);
    return amplification;
  }

  void add_transposes(const Exec& exec) {
    for (level& each : levels_) update_transposes(exec, each);
    has_transposes_ = true;
  }

  const std::deque<level>& levels() const { return levels_; }
  bool is_in_float() const { return format_ != value_format::full; }

  /// For a Hermitian matrix with a positive diagonal, on one rank. The cycle is definite if the
  /// coarse diagonals and the coarsest inverse are. Waits.
  bool is_indefinite(const Exec& exec) const {
    for (std::size_t i = 1; i < levels_.size(); ++i) {
      const auto* const weights = levels_[i].smoother.weights.data();
      if (find_first(
              exec, amg_name, levels_[i].smoother.weights.size(),
              [=] KERNELS_ON_BACKEND(std::int64_t row) { return real_part(weights[row]) < 0; })
              .found())
        return true;
    }
    if (levels_.empty() || !is_coarsest(levels_.size() - 1)) return false;
    const level& last = levels_.back();
    if (last.factors.is_there()) return last.factors.is_indefinite(exec);
    std::vector<T> inverse = download(exec, amg_name, last.dense.data(), last.dense.size());
    return !detail::factor_cholesky(detail::lone_thread{}, triangle::lower,
                                    tile<T>{inverse.data(), last.rows, last.rows, last.rows, 1})
                .ok();
  }

  std::vector<level_summary> summaries() const {
    std::vector<level_summary> listed;
    std::size_t pattern_bytes = 0;
    for (std::size_t i = 0; i < levels_.size(); ++i) {
      const structure& own = structures_[i];
      const std::size_t bytes = pattern_bytes + levels_[i].bytes() +
                                bytes_of(own.strength_record, own.coarse_smooth.vectors) +
                                (own.coarsening ? own.coarsening->bytes() : 0);
      pattern_bytes = own.shared ? own.shared->bytes() : own.product.bytes();
      listed.push_back(
          {{levels_[i].all_rows, own.entries, bytes}, remarks_on(i), own.exchanges, own.traffic});
    }
    return listed;
  }

 private:
  bool is_coarsest(std::size_t i) const {
    return levels_[i].ghosts == nullptr && levels_[i].rows <= options_.coarsest_rows &&
           (i > 0 || !is_first_fixed_);
  }
  std::size_t first_folded() const {
    std::size_t i = 0;
    while (i < levels_.size() &&
           (levels_[i].rows > options_.folded_rows || levels_[i].ghosts != nullptr))
      ++i;
    return i;
  }

  std::string remarks_on(std::size_t i) const {
    if (is_coarsest(i)) return levels_[i].factors.is_there() ? "factored" : "inverted";
    const structure& own = structures_[i];
    if (own.coarsening && own.coarsening->is_identity) return own.coarsening->name();
    return concat(own.coarsening ? own.coarsening->name() : "does not coarsen",
                  own.limits_fill ? " to limit fill" : "", ", ", name_of(levels_[i].smoother.kind),
                  ", ", name_of(levels_[i].plain.a.format),
                  i >= first_folded() && first_folded() + 1 < levels_.size() ? ", folded" : "");
  }

  /// Brings level i up to date, and returns the next one, which is empty after the last.
  system_type descend(const Exec& exec, std::size_t i, system_type system,
                      const scale_changes* kept, double& amplification) {
    if (system.smooth.is_relaxed && (i == 0 || kept == nullptr))
      relax_smooth_vector(
          exec, system,
          i == 0 ? amg_tuning::first_relaxation_steps : amg_tuning::coarse_relaxation_steps);
    row_bounds<Exec> bounds = bound_rows(exec, system);
    if (bounds.overflow.found()) refuse_overflow(exec, i, system, bounds.overflow.index);
    amplification = std::max(amplification, bounds.amplification);
    if (kept == nullptr) find_structure(exec, i, system, bounds);
    structures_[i].entries = across(system.ghosts, system.a.scalar_entries());
    if (i == levels_.size()) add_level(exec, system);
    system_type coarse;
    if (is_coarsest(i) && system.rows() > most_dense_rows) {
      amplification = std::max(amplification, levels_[i].factors.update(exec, system));
    } else if (is_coarsest(i)) {
      auto& inverse = levels_[i].dense;
      if (inverse.size() == 0) make_room(exec, inverse, amg_name, system.rows() * system.rows());
      amplification = std::max(amplification, invert(exec, system, inverse.data()));
    } else {
      const coarsening_type* const by = structures_[i].coarsening.get();
      levels_[i].smoother.update(
          exec, system, bounds,
          smoother_for(options_, structures_[i].kind, system.asymmetry, system.ghosts != nullptr),
          by != nullptr && by->is_identity ? 0 : options_.smoothing_steps,
          by != nullptr ? by->air_splitting() : nullptr);
      if (system.ghosts != nullptr) note_traffic(i, system);
      if (by != nullptr) {
        coarse = coarsen(exec, i, system, std::move(bounds), kept);
      } else {
        store_matrix(exec, i, system);
      }
    }
    if (i > 0) structures_[i - 1].coarse_smooth = std::move(system.smooth);
    return coarse;
  }

  void add_level(const Exec& exec, const system_type& system) {
    const coarsening_type* const by = structures_[levels_.size()].coarsening.get();
    const auto* const transfer = by == nullptr ? nullptr : by->shared.transfer.get();
    work_array<T, Exec> copies;
    if (transfer != nullptr)
      make_room(exec, copies, amg_name, transfer->copies() * by->coarse_size);
    level& made = levels_.emplace_back();
    made.rows = system.rows();
    made.all_rows = system.all_rows();
    made.ghost_rows = (system.a.cols - system.a.rows) * system.a.width;
    made.ghosts = system.ghosts;
    made.transfer = transfer;
    made.copies = std::move(copies);
  }

  /// The first smoothing step needs no product, and the residual needs one.
  void note_traffic(std::size_t i, const system_type& system) {
    structure& own = structures_[i];
    const int products = 2 * levels_[i].smoother.steps - (own.coarsening ? 0 : 1);
    own.exchanges = products + (own.coarsening ? 2 : 0);
    own.traffic = count_traffic(*system.ghosts, products, system.a.height, levels_[i].transfer,
                                own.coarsening ? own.coarsening->coarse_size : 0);
  }

  [[noreturn]] void refuse_overflow(const Exec& exec, std::size_t i, const system_type& system,
                                    std::int64_t row) const {
    if (i > 0)
      fail<unsuited_matrix>(name_, "level ", i,
                            " overflows, since entries are too large beside the diagonal");
    if (system.given_rows != nullptr)
      row = fetch<workspace_on<Exec>>(exec, name_, system.given_rows + row);
    refuse_row(name_, "an entry", row, "is too large beside the diagonal",
               "choose another preconditioner");
  }

  void find_structure(const Exec& exec, std::size_t i, const system_type& system,
                      const row_bounds<Exec>& bounds) {
    if (i == 0 && is_first_fixed_) return;
    if (system.ghosts == nullptr && system.rows() <= options_.coarsest_rows)
      return structures_.resize(i + 1);
    structure made;
    made.kind = coarsening_for(options_, system.asymmetry,
                               system.a.is_scalar() && system.smooth.width == 1);
    const bool aggregates = made.kind == amg_coarsening::aggregation;
    const auto strengths = find_strengths(
        exec, system, bounds, aggregates ? strength_measure::symmetric : strength_measure::by_rows);
    // After a failure, only some ranks may have the structure.
    if (!anywhere(system.ghosts, i >= structures_.size() || structures_[i].kind != made.kind) &&
        across(system.ghosts,
               count_reversals(exec, structures_[i].strength_record, strengths.of)) <=
            system.all_nodes() /
                (i == 0 ? amg_tuning::nodes_per_reversal : amg_tuning::coarse_nodes_per_reversal))
      return;
    levels_.resize(std::min(i, levels_.size()));
    structures_.resize(i);

    // Smoothing a prolongator against strong convection would be unstable.
    const bool is_smoothed = options_.aggregation == amg_aggregation::smoothed &&
                             system.asymmetry <= amg_tuning::strong_asymmetry;
    made.coarsening =
        make_coarsening(exec, system, bounds, strengths, options_, made.kind, is_smoothed, i == 0);
    if (made.coarsening && !find_product(exec, system, made)) {
      made.coarsening.reset();
      made.coarsening = make_coarsening(exec, system, bounds, strengths, options_,
                                        amg_coarsening::aggregation, false, i == 0);
      made.limits_fill = true;
      if (made.coarsening) find_product(exec, system, made);
    }
    made.strength_record = record_of(exec, strengths.of);
    structures_.push_back(std::move(made));
  }

  /// False if the coarse matrix would have too many entries.
  static bool find_product(const Exec& exec, const system_type& system, structure& own) {
    if (system.ghosts == nullptr) return find_product(exec, system.a, own);
    own.shared = find_shared_product(exec, system, *own.coarsening);
    return own.shared.has_value();
  }
  static bool find_product(const Exec& exec, raw_pattern<Index, Offset> a, structure& own) {
    const coarsening_type& by = *own.coarsening;
    const double most_entries = std::min(0x1p62, by.most_fill * static_cast<double>(a.nnz));
    auto product = find_galerkin_pattern(
        exec, galerkin_patterns<Index, Offset>{by.r.raw, a, by.p.raw, by.part_rows},
        static_cast<std::int64_t>(most_entries));
    if (product) own.product = std::move(*product);
    return product.has_value();
  }

  /// Also stores A, P and R. Each array is freed as early as it can be, for the peak's sake.
  system_type coarsen(const Exec& exec, std::size_t i, system_type& fine, row_bounds<Exec> bounds,
                      const scale_changes* kept) {
    const structure& own = structures_[i];
    const coarsening_type& by = *own.coarsening;
    const bool is_adjoint = by.restricts_by_adjoint();
    if (i == 0 && fine.a.height > 1) clear_dominated_rows(exec, bounds, fine);
    transfer_values<T, Exec> values =
        kept == nullptr
            ? by.values(exec, fine, bounds)
            : kept_values(exec, i, i == 0 ? *kept : scale_changes{fine.a.left, fine.a.right});
    const double row_norm = std::exchange(bounds, {}).row_norm;
    fine.diagonal = {};
    if (i == 0 && !fine.smooth.is_positive) fine.smooth = {};

    const block_matrix<T, Index, Offset> p{by.p_shape(fine.a.height), values.p.data()};
    const auto sources =
        is_adjoint ? mirror_entries(exec, by.r.raw, by.p.raw) : work_array<Offset, Exec>();
    const restriction_matrix<T, Index, Offset> r{
        {by.r_shape(fine.a.height), is_adjoint ? p.values : values.r.data()},
        is_adjoint ? sources.data() : nullptr};
    system_type coarse;
    coarse.epsilon = fine.epsilon;
    coarse.values = own.shared ? shared_values(exec, *own.shared, r, fine, row_norm, p)
                               : galerkin_values(exec, own.product, r, fine.a, row_norm, p);
    coarse.magnitudes = coarse_magnitudes(exec, r, fine.magnitudes.data());
    fine.magnitudes = {};
    coarse.smooth = std::move(values.smooth);
    const auto copied_scales = complete(exec, own, coarse);
    const double* const scales = own.shared ? copied_scales.data() : coarse.a.right;
    if (fine.asymmetry > amg_tuning::negligible_asymmetry) {  // AIR's coarse rows are scaled anyhow
      coarse.asymmetry =
          is_adjoint ? sampled_asymmetry(exec, coarse.a, coarse.ghosts, nullptr) : fine.asymmetry;
    }

    auto& stored = levels_[i].plain;
    store_scaled(exec, p, nullptr, scales, format_, stored.up);
    values.p = {};
    store_matrix(exec, i, fine);
    if (is_adjoint) {
      store_transposed(exec, stored.up, r, r.sources, true, stored.down);
    } else {
      store_scaled(exec, r, scales, nullptr, format_, stored.down);
    }
    return coarse;
  }

  /// On several ranks, the owners first sum what all have found for their nodes. It then returns
  /// the scales of P's columns.
  static work_array<double, Exec> complete(const Exec& exec, const structure& own,
                                           system_type& coarse) {
    const int size = own.coarsening->coarse_size;
    work_array<double, Exec> scales;
    if (!own.shared) {
      scale_coarse_system(exec, {own.product.pattern.raw, size, size}, coarse);
      return scales;
    }
    const auto& transfer = *own.coarsening->shared.transfer;
    coarse.ghosts = own.shared->assembly.ghosts.get();
    coarse.magnitudes = transfer.sums(exec, size, coarse.magnitudes);
    coarse.smooth.vectors = transfer.sums(exec, size * coarse.smooth.width, coarse.smooth.vectors);
    scale_coarse_system(exec, {own.shared->assembly.pattern.raw, size, size}, coarse);
    transfer.fetch(exec, size, coarse.a.right,
                   make_room(exec, scales, amg_name, transfer.copies() * size));
    return scales;
  }

  /// `changes` are the level's new scales over its old ones.
  transfer_values<T, Exec> kept_values(const Exec& exec, std::size_t i, scale_changes changes) {
    const auto& stored = levels_[i].plain;
    const std::int64_t rows = levels_[i].rows;
    transfer_values<T, Exec> values;
    values.p =
        restored(exec, stored.up, quotients(exec, rows, nullptr, changes.right).data(), nullptr);
    if (!structures_[i].coarsening->restricts_by_adjoint())
      values.r =
          restored(exec, stored.down, nullptr, quotients(exec, rows, nullptr, changes.left).data());
    values.smooth = std::exchange(structures_[i].coarse_smooth, {});
    return values;
  }

  void store_matrix(const Exec& exec, std::size_t i, system_type& system) {
    const auto a = system.a;
    if (!stored_in_16_bits(exec, i, system))
      store_scaled(exec, a, a.left, a.right, format_, levels_[i].plain.a, a.shifts);
    system.values = {};
  }

  /// Small levels would gain nothing. All ranks round alike, so that A stays symmetric.
  bool stored_in_16_bits([[maybe_unused]] const Exec& exec, [[maybe_unused]] std::size_t i,
                         [[maybe_unused]] const system_type& system) {
    if constexpr (complex_number<T>) {
      return false;
    } else {
      return format_ == value_format::single && system.smooth.is_positive &&
             !levels_[i].smoother.is_sweep() &&
             anywhere(system.ghosts, system.a.nnz >= amg_tuning::least_16_bit_entries) &&
             !anywhere(system.ghosts,
                       !store_in_16_bits(exec, system.a, system.smooth.vectors.data(),
                                         levels_[i].plain.a));
    }
  }

  const char* name_;
  amg_options options_;
  std::deque<structure> structures_;
  std::deque<level> levels_;
  value_format format_ = value_format::single;
  bool is_first_fixed_ = false, has_transposes_ = false;
};

}  // namespace kernels::impl::amg
