// The levels of multigrid, and how they are made and refreshed.
//
// A set-up and an update take the same steps. They go down the levels in double, and find a level's
// patterns if it has none, or if those no longer suit its values. Then they round the matrices for
// the cycle, and free the rest. So `T` is double or its complex type, whatever the caller's scalar.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "solve/amg/asymmetry.hpp"
#include "solve/amg/choices.hpp"
#include "solve/amg/cycle/cycle.hpp"
#include "solve/amg/matrix/galerkin.hpp"

namespace kernels::impl::amg {

/// What a level keeps for updates.
template <class T, class Exec, class Index, class Offset>
struct level_structure {
  std::int64_t entries = 0;
  amg_coarsening kind = amg_coarsening::automatic;
  work_array<strength, Exec> strengths;  ///< at its set-up
  std::unique_ptr<amg::coarsening<T, Exec, Index, Offset>> coarsening;
  galerkin_product<Exec, Index, Offset> product;
  null_space<T, Exec> coarse_smooth;  ///< for an update that keeps P
  bool limits_fill = false;
};

/// The first level's new scales, beside those with which the cycle's P and R were stored.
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

  /// With `kept`, P and R keep their values. Waits.
  void refresh(const Exec& exec, system_type first, const scale_changes* kept, bool is_single) {
    std::deque<pending_level> pending;
    pending.emplace_back(std::move(first));
    double amplification = 0;
    for (std::size_t i = 0; i < pending.size(); ++i)
      amplification = std::max(amplification, descend(exec, i, pending, kept));
    if (lab("say", 0)) printf("amplification %g\n", amplification);

    format_ = is_single || (options_.float_values && amplification <= lab("amp", amg_tuning::float_amplification))
                  ? value_format::single
                  : value_format::full;
    for (std::size_t i = 0; !pending.empty(); ++i, pending.pop_front())
      store(exec, i, pending.front(), pending.size() > 1 ? pending[1].system.a.right : nullptr);
    if (has_transposes_) add_transposes(exec);
    if (first_folded() + 1 < levels_.size()) fold(exec, levels_, first_folded(), options_.cycle);
  }

  void add_transposes(const Exec& exec) {
    for (level& each : levels_) update_transposes(exec, each);
    has_transposes_ = true;
  }

  const std::deque<level>& levels() const { return levels_; }
  bool is_in_float() const { return format_ != value_format::full; }

  std::vector<level_summary> summaries() const {
    std::vector<level_summary> listed;
    std::size_t pattern_bytes = 0;
    for (std::size_t i = 0; i < levels_.size(); ++i) {
      const structure& own = structures_[i];
      const std::size_t bytes = pattern_bytes + levels_[i].bytes() +
                                bytes_of(own.strengths, own.coarse_smooth.vectors) +
                                (own.coarsening ? own.coarsening->bytes() : 0);
      pattern_bytes = own.product.bytes();
      listed.push_back({{levels_[i].rows, own.entries, bytes}, remarks_on(i)});
    }
    return listed;
  }

 private:
  /// A level between its Galerkin product and its rounding.
  struct pending_level {
    explicit pending_level(system_type given) : system(std::move(given)) {}
    system_type system;
    work_array<T, Exec> p, r;
  };

  bool is_coarsest(std::size_t i) const {
    return levels_[i].rows <= options_.coarsest_rows && !(i == 0 && is_first_fixed_);
  }
  std::size_t first_folded() const {
    std::size_t i = 0;
    while (i < levels_.size() && levels_[i].rows > options_.folded_rows) ++i;
    return i;
  }

  std::string remarks_on(std::size_t i) const {
    if (is_coarsest(i)) return "inverted";
    const structure& own = structures_[i];
    return concat(own.coarsening ? own.coarsening->name() : "does not coarsen",
                  own.limits_fill ? " to limit fill" : "", ", ", name_of(levels_[i].smoother.kind),
                  ", ", name_of(levels_[i].plain.a.format),
                  i >= first_folded() && first_folded() + 1 < levels_.size() ? ", folded" : "");
  }

  /// Brings level i up to date, and appends the next one. Returns the level's amplification.
  double descend(const Exec& exec, std::size_t i, std::deque<pending_level>& pending,
                 const scale_changes* kept) {
    system_type& system = pending[i].system;
    if (system.smooth.is_relaxed && (i == 0 || kept == nullptr))
      relax_smooth_vector(exec, system, lab(i == 0 ? "relax0" : "relax", amg_tuning::relaxation_steps));
    const row_bounds<Exec> bounds = bound_rows(exec, system);
    if (!std::isfinite(bounds.row_norm))
      fail(name_, "level ", i, " overflows, since entries are too large beside the diagonal");
    if (i > 0 && pending[i - 1].system.asymmetry > amg_tuning::negligible_asymmetry) {
      system.asymmetry = structures_[i - 1].kind == amg_coarsening::air
                             ? pending[i - 1].system.asymmetry
                             : sampled_asymmetry(exec, system.a, nullptr);
    }
    if (kept == nullptr) find_structure(exec, i, system, bounds);
    structures_[i].entries = system.a.scalar_entries();
    if (i == levels_.size()) levels_.emplace_back().rows = system.rows();
    if (is_coarsest(i)) {
      auto& inverse = levels_[i].dense;
      if (inverse.size() == 0) make_room(exec, inverse, amg_name, system.rows() * system.rows());
      return std::max(bounds.amplification, invert(exec, system, inverse.data()));
    }
    levels_[i].smoother.update(exec, system, bounds, smoother_for(options_, system.asymmetry),
                               options_.smoothing_steps + (i > 0 ? static_cast<int>(lab("extra", 0)) : 0));
    if (structures_[i].coarsening) pending.emplace_back(coarsen(exec, i, pending[i], bounds, kept));
    return bounds.amplification;
  }

  void find_structure(const Exec& exec, std::size_t i, const system_type& system,
                      const row_bounds<Exec>& bounds) {
    if (i == 0 && is_first_fixed_) return;
    if (system.rows() <= options_.coarsest_rows) return structures_.resize(i + 1);
    structure made;
    made.kind = coarsening_for(options_, system.asymmetry,
                               system.a.is_scalar() && system.smooth.width == 1);
    const bool aggregates = made.kind == amg_coarsening::aggregation;
    auto strengths = find_strengths(
        exec, system, bounds, aggregates ? strength_measure::symmetric : strength_measure::by_rows);
    if (i < structures_.size() && structures_[i].kind == made.kind &&
        count_reversals(exec, system.a.nnz, structures_[i].strengths.data(), strengths.of.data()) <=
            system.a.rows / (i == 0 ? amg_tuning::nodes_per_reversal : amg_tuning::coarse_nodes_per_reversal))
      return;
    levels_.resize(std::min(i, levels_.size()));
    structures_.resize(i);

    // Smoothing a prolongator against strong convection would be unstable.
    const bool is_smoothed = options_.aggregation == amg_aggregation::smoothed &&
                             system.asymmetry <= lab("plainasym", amg_tuning::convective_asymmetry);
    made.coarsening = make_coarsening(exec, system, strengths, options_, made.kind, is_smoothed, static_cast<int>(i));
    if (made.coarsening && !find_product(exec, system.a, made)) {
      made.coarsening.reset();
      made.coarsening = make_coarsening(exec, system, strengths, options_, amg_coarsening::aggregation, false, static_cast<int>(i));
      made.limits_fill = true;
      if (made.coarsening) find_product(exec, system.a, made);
    }
    made.strengths = std::move(strengths.of);
    structures_.push_back(std::move(made));
  }

  /// False if the coarse matrix would have too many entries.
  static bool find_product(const Exec& exec, raw_pattern<Index, Offset> a, structure& own) {
    const coarsening_type& by = *own.coarsening;
    const double most_entries = std::min(0x1p62, by.most_fill * static_cast<double>(a.nnz));
    auto product = find_galerkin_pattern(
        exec, galerkin_patterns<Index, Offset>{by.r.raw, a, by.p.raw, by.part_rows},
        static_cast<std::int64_t>(most_entries));
    if (product) own.product = std::move(*product);
    return product.has_value();
  }

  system_type coarsen(const Exec& exec, std::size_t i, pending_level& fine,
                      const row_bounds<Exec>& bounds, const scale_changes* kept) {
    structure& own = structures_[i];
    const coarsening_type& by = *own.coarsening;
    const auto p = by.p_shape(fine.system.a.height), r = by.r_shape(fine.system.a.height);
    transfer_values<T, Exec> values =
        kept == nullptr ? by.values(exec, fine.system, bounds, own.strengths.data())
                        : kept_values(exec, i, i == 0 ? *kept : scale_changes{fine.system.a.left, fine.system.a.right});
    if (by.restricts_by_adjoint()) {
      transpose_blocks(exec, p, values.p.data(), by.r.sources(), true,
                       make_room(exec, values.r, amg_name, r.scalar_entries()));
    }
    const block_matrix<T, Index, Offset> restriction{r, values.r.data()};
    system_type coarse = coarse_system(exec, fine.system, restriction, own.product.pattern.raw,
                                       galerkin_values(exec, own.product, restriction, fine.system.a,
                                                       bounds.row_norm, {p, values.p.data()}));
    coarse.smooth = std::move(values.smooth);
    scale_vectors(exec, coarse.scales.data(), coarse.smooth);
    fine.p = std::move(values.p);
    if (!by.restricts_by_adjoint()) fine.r = std::move(values.r);
    fine.system.diagonal = {};
    fine.system.magnitudes = {};
    return coarse;
  }

  /// `changes` are the level's new scales over its old ones.
  transfer_values<T, Exec> kept_values(const Exec& exec, std::size_t i, scale_changes changes) {
    const auto& stored = levels_[i].plain;
    const std::int64_t rows = levels_[i].rows;
    transfer_values<T, Exec> values;
    values.p = restored(exec, stored.up, quotients(exec, rows, nullptr, changes.right).data(), nullptr);
    if (!structures_[i].coarsening->restricts_by_adjoint())
      values.r = restored(exec, stored.down, nullptr, quotients(exec, rows, nullptr, changes.left).data());
    values.smooth = std::exchange(structures_[i].coarse_smooth, {});
    return values;
  }

  void store(const Exec& exec, std::size_t i, pending_level& from, const double* coarse_scales) {
    auto& to = levels_[i].plain;
    const auto a = from.system.a;
    const Offset* const in_place = nullptr;
    if (const coarsening_type* const by = structures_[i].coarsening.get()) {
      store_scaled(exec, {by->p_shape(a.height), from.p.data()}, in_place, nullptr, coarse_scales,
                   format_, to.up);
      from.p = {};
      if (by->restricts_by_adjoint()) {
        store_transposed(exec, to.up, by->r, true, to.down);
      } else {
        store_scaled(exec, {by->r_shape(a.height), from.r.data()}, in_place, coarse_scales, nullptr,
                     format_, to.down);
      }
    }
    if (!is_coarsest(i) && !stored_in_16_bits(exec, i, from.system))
      store_scaled(exec, a, a.shifts, a.left, a.right, format_, to.a);
    if (i > 0) structures_[i - 1].coarse_smooth = std::move(from.system.smooth);
  }

  /// Small levels would gain nothing.
  bool stored_in_16_bits([[maybe_unused]] const Exec& exec, [[maybe_unused]] std::size_t i,
                         [[maybe_unused]] const system_type& system) {
    if constexpr (complex_number<T>) {
      return false;
    } else {
      return format_ == value_format::single && system.smooth.is_positive &&
             !system.smooth.is_relaxed && !levels_[i].smoother.is_sweep() &&
             system.a.nnz >= lab("half", amg_tuning::least_16_bit_entries) &&
             store_in_16_bits(exec, system.a, system.smooth.vectors.data(), levels_[i].plain.a);
    }
  }

  const char* name_;
  amg_options options_;
  std::deque<structure> structures_;
  std::deque<level> levels_;
  value_format format_ = value_format::full;
  bool is_first_fixed_ = false, has_transposes_ = false;
};

}  // namespace kernels::impl::amg
