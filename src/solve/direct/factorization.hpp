// A matrix with its factors, which follow its values. Solvers in several modes may share one.
//
// The fronts are fixed before the factorisation, so a pivot cannot be delayed during it. Instead,
// poor pivots are put off in the order, and the matrix is factored again. If some remain, the host
// finds a stable order, or for a large matrix they are perturbed. New values reuse the order, and
// start over only if it fails them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/memory/array_watch.hpp"
#include "core/memory/use_guard.hpp"
#include "solve/direct/analysis.hpp"
#include "solve/direct/permuted_factors.hpp"
#include "solve/direct/settings.hpp"
#include "solve/symmetry.hpp"
#include "sparse/format/fingerprint.hpp"
#include "sparse/merge/derived_csr.hpp"

namespace kernels::impl::direct {

namespace delay_tuning {
/// Putting pivots off mends a few, and may not end for many.
inline constexpr int rounds_before_host = 2, most_rounds = 6;
}  // namespace delay_tuning

enum class refreshing { if_changed, always, from_the_start };

template <class Exec, class T>
void fill_with_nan(const Exec& exec, tile<T> x) {
  const part_t<T> nan = std::numeric_limits<part_t<T>>::quiet_NaN();
  for_each(exec, direct_name, x.rows * x.cols,
           [=] KERNELS_ON_BACKEND(std::int64_t k) { x(k % x.rows, k / x.rows) = nan; });
}

template <class T, class Space, class Index, class Offset>
class factorization {
  using exec_type = typename Space::exec;
  using scalar = native_t<T, Space>;
  using rows_type = derived_csr<T, Space, Index, Offset>;

 public:
  /// The matrix is valid. It has no factors until `refresh`.
  factorization(const exec_type& exec, bsr_view<const T, Space, Index, Offset> a,
                const direct_options& options, std::optional<std::vector<vertex>> order)
      : a_(a),
        options_(options),
        given_order_(std::move(order)),
        seen_(fingerprint_of(exec, direct_name, native(a))),
        rows_(exec, direct_name,
              sorted_and_merged(exec, direct_name, expanded(exec, direct_name, native(a))),
              native(a).values),
        scales_(exec, without_initializing, direct_name, 2 * a.rows()) {
    watch_.add(a);
  }

  /// Waits.
  factor_cost cost(const exec_type& exec) {
    rows_.update_values(exec);
    if (const first_index bad = first_non_finite(exec, rows_.raw()); bad.found())
      fail(direct_name, entry_text(exec, bad.index), " is NaN or Inf");
    arena memory(exec, direct_name, 0);
    assembly_tree tree = analyze(exec, memory).fronts();
    factor_cost found;
    lay_out(exec, tree, [&](const auto& layout) { found = layout.cost; });
    return found;
  }

  /// Factors the matrix as it is now. Waits.
  void refresh(const exec_type& exec, refreshing when) {
    watch_.check(direct_name);
    const turn<exec_type> sole_use(exec, guard_);
    const fingerprint now = fingerprint_of(exec, direct_name, native(a_));
    if (now.pattern != seen_.pattern)
      fail(direct_name, "the pattern of A has changed; make a new solver");
    if (when == refreshing::if_changed && is_usable_ && now.values == seen_.values) return;
    is_usable_ = false;
    ++version_;
    rows_.update_values(exec);
    if (columns_) columns_->update_values(exec);
    const first_index bad = first_non_finite(exec, rows_.raw());
    non_finite_entry_ = bad.found() ? entry_text(exec, bad.index) : "";
    if (bad.found()) {
      info_.zero = 0;
    } else {
      is_analysis_old_ = when != refreshing::from_the_start && factors_ && factor_again(exec);
      if (!is_analysis_old_) factor_anew(exec);
    }
    exec.fence(direct_name);  // so that any instance may solve
    seen_ = now;
    is_usable_ = true;
  }

  /// Only enqueues work. x may be b.
  void solve(const exec_type& exec, mode how, matrix_view<const T, Space> b,
             matrix_view<T, Space> x, destination use = destination::overwritten) {
    watch_.check(direct_name);
    const turn<exec_type> sole_use(exec, guard_);
    if (!is_usable_) fail(direct_name, "the last update_values failed, so there are no factors");
    if (!non_finite_entry_.empty()) return fill_with_nan(exec, native(x));
    for (std::int64_t first = 0; first < b.extent(1) && rows() > 0; first += vectors_at_once) {
      const auto columns_of = [&](auto whole) {
        whole.data += first * whole.col_stride;
        whole.cols = std::min<std::int64_t>(vectors_at_once, whole.cols - first);
        return whole;
      };
      factors_->solve(exec, how, columns_of(native(b)), columns_of(native(x)), use);
    }
  }

  /// If `info().zero` is not 0.
  void find_null_vector(const exec_type& exec, mode how, std::int64_t seed,
                        vector_view<T, Space> x) {
    const turn<exec_type> sole_use(exec, guard_);
    factors_->find_null_vector(exec, how, seed, native(detail::as_matrix(x)));
  }

  /// The caller's matrix in sorted rows, or its transpose, which the first call makes.
  raw_csr<scalar, Index, Offset> matrix(const exec_type& exec, bool is_transposed) {
    if (!is_transposed) return rows_.raw();
    const turn<exec_type> sole_use(exec, guard_);
    if (!columns_) {
      columns_.emplace(
          exec, direct_name,
          transposed(exec, direct_name, derived_pattern<exec_type, Index, Offset>{rows_.raw()}),
          rows_.raw().values);
      columns_->update_values(exec);
      exec.fence(direct_name);
    }
    return columns_->raw();
  }

  std::int64_t rows() const { return a_.rows(); }
  vector_view<const T, Space> values() const { return a_.values(); }
  const direct_options& options() const { return options_; }
  /// Counts the factorisations.
  std::int64_t version() const { return version_; }
  /// Whether the pivots were chosen for earlier values.
  bool is_analysis_old() const { return is_analysis_old_; }
  const factor_info& info() const { return info_; }
  /// Empty if there is none.
  const std::string& non_finite_entry() const { return non_finite_entry_; }
  std::size_t bytes() const {
    return rows_.bytes() + (columns_ ? columns_->bytes() : 0) + bytes_of(scales_, matched_scales_) +
           (factors_ ? factors_->bytes() : 0);
  }

 private:
  enum class scaling { matched, plain };

  pivot_rules rules(strictness level) const {
    return pivot_rules_for(options_.float_factors || sizeof(real_t<T>) == sizeof(float), level);
  }
  raw_scales scales() { return {scales_.data(), scales_.data() + rows()}; }

  std::string entry_text(const exec_type& exec, std::int64_t k) const {
    const auto a = rows_.raw();
    const std::vector<Offset> offsets = download(exec, direct_name, a.offsets, a.rows + 1);
    return concat("the entry in row ", first_at_least(offsets.data() + 1, a.rows, k + 1),
                  " and column ", fetch<workspace_of<Space>>(exec, direct_name, a.columns + k),
                  " (counted from 0)");
  }

  /// Refuses a matrix that does not suit the factorisation that was named.
  bool suits_hermitian_factors(const exec_type& exec) const {
    if (options_.factorization == kernels::factorization::lu) return false;
    const first_index odd = first_unmirrored_entry(exec, direct_name, rows_.raw());
    if (odd.found() && options_.factorization != kernels::factorization::automatic) {
      fail(direct_name, to_string(options_.factorization), " needs a ",
           complex_number<T> ? "Hermitian" : "symmetric", " matrix with both its triangles, but ",
           entry_text(exec, odd.index), " differs from its mirror image; use lu");
    }
    return !odd.found();
  }

  void scale(const exec_type& exec, const double* start) {
    if (is_hermitian_) return scale_symmetrically(exec, rows_.raw(), start, scales());
    scale_rows_and_columns(exec, rows_.raw(), start, scales());
  }

  /// False if the analysis does not suit the new values, or makes up for faults that they lack.
  bool factor_again(const exec_type& exec) {
    if (is_hermitian_ != suits_hermitian_factors(exec)) return false;
    if (matched_scales_.size() > 0) {
      scale(exec, nullptr);
      if (!has_weak_diagonal(exec, rows_.raw(), scales())) return false;
    }
    scale(exec, matched_scales_.size() > 0 ? matched_scales_.data() : nullptr);
    const pivot_census found = factor(exec, rules(strictness::update));
    if (found.zero < analyzed_.zero && info_.delayed_pivots > 0) return false;
    if (found.poor > analyzed_.poor) return false;
    if (found.zero > 0 && found.zero != analyzed_.zero) return false;
    // Old scales can make a zero pivot or hide one, and an update's growth can change a sign.
    const bool is_in_doubt = analyzed_.zero > 0 || (found.negative > 0 && found.small > 0);
    return !is_in_doubt || is_borne_out(exec, found);
  }

  /// Whether the matrix itself shows what its pivots say. Waits.
  bool is_borne_out(const exec_type& exec, const pivot_census& found) {
    return found.zero > 0 ? factors_->confirms_zeros(exec, rows_.raw())
                          : factors_->inverts(exec, rows_.raw());
  }

  pivot_census factor(const exec_type& exec, const pivot_rules& rules) {
    const pivot_census found = factors_->factor(exec, rows_.raw(), rules, options_.monitor);
    const bool is_definite = found.negative == 0 && found.zero == 0 &&
                             options_.factorization != kernels::factorization::ldlt;
    info_.factorization = !is_hermitian_ ? kernels::factorization::lu
                          : is_definite  ? kernels::factorization::cholesky
                                         : kernels::factorization::ldlt;
    info_.positive = is_hermitian_ ? rows() - found.negative - found.zero : 0;
    info_.negative = found.negative;
    info_.zero = found.zero;
    info_.singular_row = found.zero > 0 ? found.first_singular_row : -1;
    return found;
  }

  void report(const char* step) const {
    if (options_.monitor) options_.monitor({step, 0});
  }

  /// Returns the partners of weak rows, or moves the columns instead.
  std::vector<vertex> match(const exec_type& exec) {
    if (!has_weak_diagonal(exec, rows_.raw(), scales())) return {};
    report("matching");
    matched_diagonal matched = matched_diagonal_of(exec, rows_.raw(), scales());
    matched_scales_ = matched_scales(exec, scales(), matched.matching, is_hermitian_);
    scale(exec, matched_scales_.data());
    if (is_hermitian_ || matched.is_mirrored) return std::move(matched.partners);
    diagonal_rows_ = diagonal_rows(matched.matching);
    return {};
  }

  graph::adjacency graph_in(const exec_type& exec, arena<exec_type>& memory) const {
    return graph_of<Space>(exec, memory, raw_pattern<Index, Offset>(rows_.raw()), diagonal_rows_);
  }

  analysis<Space> analyze(const exec_type& exec, arena<exec_type>& memory) {
    factors_.reset();
    info_ = {};
    matched_scales_ = {};
    diagonal_rows_.clear();
    is_hermitian_ = suits_hermitian_factors(exec);
    scale(exec, nullptr);
    const std::vector<vertex> partners = match(exec);
    report("ordering");
    return {exec, graph_in(exec, memory), options_.ordering,
            given_order_ ? &*given_order_ : nullptr, partners};
  }

  /// A matching that must take a tiny entry can scale others down to the level of rounding.
  void factor_anew(const exec_type& exec) {
    analyze_and_factor(exec, scaling::matched);
    const vertex zeros = analyzed_.zero;
    if (zeros == 0 || matched_scales_.size() == 0 || is_borne_out(exec, analyzed_)) return;
    analyze_and_factor(exec, scaling::plain);
    if (analyzed_.zero >= zeros || !is_borne_out(exec, analyzed_))
      analyze_and_factor(exec, scaling::matched);
  }

  void analyze_and_factor(const exec_type& exec, scaling kind) {
    arena memory(exec, direct_name, 0);
    analysis<Space> found = analyze(exec, memory);
    if (kind == scaling::plain) {
      matched_scales_ = {};
      scale(exec, nullptr);
    }
    assembly_tree tree = factor_in(exec, found);
    const bool can_pivot_on_host = info_.flops <= most_pivoting_flops;
    put_off_poor_pivots(
        exec, found, tree,
        can_pivot_on_host ? delay_tuning::rounds_before_host : delay_tuning::most_rounds);
    if (analyzed_.poor > 0 && can_pivot_on_host) pivot_on_host(exec, memory, tree);
    if (analyzed_.poor == 0) return;
    factors_->perturb_poor_pivots(exec);
    analyzed_ = factor(exec, rules(strictness::analysis));
    info_.perturbed_pivots = analyzed_.poor;
  }

  void put_off_poor_pivots(const exec_type& exec, analysis<Space>& found, assembly_tree& tree,
                           int rounds) {
    for (int round = 0; round < rounds && analyzed_.poor > 0; ++round) {
      const std::int64_t moved =
          found.put_off(tree, factors_->poor_columns(exec, tree), 1 << round / 2);
      if (moved == 0) return;
      info_.delayed_pivots += moved;
      tree = factor_in(exec, found);
    }
  }

  /// A panel chooses its pivots for itself, so a few may be poor even in the stable order.
  void pivot_on_host(const exec_type& exec, arena<exec_type>& memory, assembly_tree& tree) {
    report("pivoting");
    std::optional<stable_order> stable = threshold_pivoting(
        host_threads(exec), scaled_on_host<wide_t<T>>(exec, rows_.raw(), scales()), diagonal_rows_,
        tree, is_hermitian_, rules(strictness::analysis).noise);
    if (!stable) return;
    info_.delayed_pivots += stable->delayed;
    diagonal_rows_ = std::move(stable->diagonal_rows);
    analysis<Space> found(exec, graph_in(exec, memory), std::move(stable->pivots));
    tree = factor_in(exec, found);
    put_off_poor_pivots(exec, found, tree, delay_tuning::most_rounds);
  }

  /// Calls use(the layout of the factors, in their scalar).
  template <class Use>
  void lay_out(const exec_type& exec, assembly_tree& tree, const Use& use) const {
    using single = detail::single_t<T>;
    const int sides = is_hermitian_ ? 1 : 2;
    if constexpr (is_built_scalar<single>) {
      if (options_.float_factors)
        return use(factor_layout<native_t<single, Space>, exec_type>(exec, tree, sides));
    }
    use(factor_layout<scalar, exec_type>(exec, tree, sides));
  }

  assembly_tree factor_in(const exec_type& exec, const analysis<Space>& found) {
    factors_.reset();
    assembly_tree tree = found.fronts();
    lay_out(exec, tree, [&]<class Factor>(factor_layout<Factor, exec_type> layout) {
      static_cast<factor_cost&>(info_) = layout.cost;
      // A GPU refuses what it lacks. Linux may grant it, and later kill the process.
      check_fits(info_, options_,
                 Space::kind == memory_kind::host ? physical_bytes() : INT64_MAX - 1);
      try {
        factors_ = std::make_unique<permuted_factors<Factor, scalar, exec_type, Index, Offset>>(
            exec, found.graph(), tree, std::move(layout), diagonal_rows_, scales());
      } catch (const allocation_error& failure) {
        refuse_size(info_, options_, failure.what());
      }
    });
    analyzed_ = factor(exec, rules(strictness::analysis));
    return tree;
  }

  bsr_view<const T, Space, Index, Offset> a_;
  direct_options options_;
  std::optional<std::vector<vertex>> given_order_;
  array_watch watch_;
  use_guard guard_;
  fingerprint seen_;
  rows_type rows_;
  std::optional<rows_type> columns_;
  work_array<double, exec_type> scales_;
  /// Empty without a matching. Otherwise each scaling starts from these column scales.
  work_array<double, exec_type> matched_scales_;
  std::unique_ptr<any_factors<scalar, exec_type, Index, Offset>> factors_;
  std::vector<vertex> diagonal_rows_;  ///< empty unless columns have moved
  pivot_census analyzed_;
  factor_info info_;
  std::string non_finite_entry_;
  std::int64_t version_ = 0;
  bool is_usable_ = false, is_hermitian_ = false, is_analysis_old_ = false;
};

}  // namespace kernels::impl::direct
