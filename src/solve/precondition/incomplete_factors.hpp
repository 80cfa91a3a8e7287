// ILU(k), IC(k) and threshold ILU. They differ in their patterns, and share the elimination: for a
// Hermitian matrix it gives U = D·Lᴴ.
#pragma once

#include <array>
#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "graph/undirected.hpp"
#include "solve/precondition/factor_options.hpp"
#include "solve/precondition/factor_patterns.hpp"
#include "solve/precondition/jacobi.hpp"
#include "solve/precondition/pivot_order.hpp"
#include "solve/symmetry.hpp"
#include "sparse/triangular/renumber.hpp"
#include "sparse/triangular/substitution.hpp"
#ifdef __CUDACC__
#include "solve/precondition/elimination_cuda.cuh"
#else
#include "solve/precondition/elimination_host.hpp"
#endif

namespace kernels::impl::precondition {

/// A matrix with the factors' pattern: that of `a`, its diagonal, the fill, and for IC the mirror
/// image.
template <class T, class Space, class Index, class Offset>
csr_matrix<T, Space, Index, Offset> with_fill(const typename Space::exec& exec, const char* name,
                                              csr_view<const T, Space, Index, Offset> a,
                                              detail::factor_kind kind,
                                              const factor_options& options) {
  auto wider = with_diagonal(exec, a);
  if (kind == detail::factor_kind::cholesky) wider = add(exec, 1, wider, 0, transpose(exec, wider));
  const char* const advice = "finding the fill failed, so try ilu with fill level 0; ";
  try {
    return kind == detail::factor_kind::threshold_lu
               ? with_threshold_fill(exec, name, std::move(wider), options)
               : with_level_fill(exec, std::move(wider), options.fill_level);
  } catch (const allocation_error& cause) {
    fail<allocation_error>(name, advice, cause.what());
  } catch (const size_error& cause) {
    fail<size_error>(name, advice, cause.what());
  }
}

inline bool has_fill(detail::factor_kind kind, const factor_options& options) {
  return kind == detail::factor_kind::threshold_lu || options.fill_level > 0;
}

/// Whether `with_fill` would add nothing to a sorted pattern. Waits.
template <class Exec, class Index, class Offset>
bool is_factor_pattern(const Exec& exec, const char* label, raw_pattern<Index, Offset> a,
                       detail::factor_kind kind, const factor_options& options) {
  if (has_fill(kind, options)) return false;
  if (kind == detail::factor_kind::cholesky)
    return graph::is_symmetric_with_diagonal(exec, label, a);
  return graph::has_all_loops(exec, label, a);
}

/// Sorted and merged rows in arrays of their own, since an elimination would wait for ever on
/// columns that the caller had changed. The map is from the entries of `a`. Waits.
template <class Space, class Index, class Offset>
derived_pattern<typename Space::exec, Index, Offset> sorted_copy(const typename Space::exec& exec,
                                                                 const char* label,
                                                                 raw_pattern<Index, Offset> a) {
  using merger = pattern_merger<Space, Index, Offset>;
  using memory = workspace_of<Space>;
  if (a.nnz == 0 || !merger::is_sorted_and_merged(exec, label, a))
    return merger::oriented(exec, label, a, false);
  derived_pattern<typename Space::exec, Index, Offset> own{a};
  own.raw.offsets = make_room(exec, own.offsets, label, a.rows + 1);
  own.raw.columns = make_room(exec, own.columns, label, a.nnz);
  copy(exec, vector_view<const Offset, memory>(a.offsets, a.rows + 1), own.offsets);
  copy(exec, vector_view<const Index, memory>(a.columns, a.nnz), own.columns);
  return own;
}

/// The factors' pattern for `scalars`, with a map from A's values. Items past those are zeros.
template <class T, class Space, class Index, class Offset>
derived_pattern<typename Space::exec, Index, Offset> factor_pattern(
    const typename Space::exec& exec, const char* name,
    derived_pattern<typename Space::exec, Index, Offset> scalars, const native_t<T, Space>* values,
    detail::factor_kind kind, const factor_options& options) {
  auto pattern = sorted_copy<Space>(exec, name, scalars.raw);
  if (!is_factor_pattern(exec, name, pattern.raw, kind, options)) {
    using scalar = native_t<T, Space>;
    vector<scalar, workspace_of<Space>> arranged;
    if (scalars.sources() != nullptr) {
      make_room(exec, arranged, name, scalars.raw.nnz);
      for_each(exec, name, arranged.size(),
               copy_value<scalar, scalar, Offset>{{values, scalars.sources()}, arranged.data()});
      values = arranged.data();
    }
    const auto wider = with_fill(
        exec, name, view_on<Space>(scalars.raw, reinterpret_cast<const T*>(values)), kind, options);
    if (pattern.raw.nnz < wider.nnz()) {
      pattern = pattern_merger<Space, Index, Offset>::united(exec, name, scalars.raw,
                                                             native_pattern(wider.view()));
    }
  }
  if (pattern.sources() == nullptr) {
    pattern.map = std::move(scalars.map);
  } else {
    follow_sources(exec, name, scalars, pattern.map.sources.data(), pattern.map.sources.size());
  }
  return pattern;
}

template <class Exec, class Index, class Offset>
work_array<Offset, Exec> diagonal_positions(const Exec& exec, const char* label,
                                            raw_pattern<Index, Offset> a) {
  return tabulated<Offset>(exec, label, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    return entry_at(a, row, row);
  });
}

template <class Exec, class T, class Index, class Offset>
void enlarge_diagonal(const Exec& exec, const char* label, factor_arrays<T, Index, Offset> f,
                      part_t<T> shift) {
  for_each(exec, label, f.pattern.rows,
           [=] KERNELS_ON_BACKEND(std::int64_t row) { f.copy[f.diagonals[row]] *= 1 + shift; });
}

template <class Exec, class T>
first_index first_sign_change(const Exec& exec, const char* label, const T* values,
                              std::int64_t n) {
  return find_first(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    return !is_usable_inverse(values[i]) ||
           (real_part(values[i]) < 0) != (real_part(values[0]) < 0);
  });
}

/// The factors on one pattern.
template <class T, class Space, class Index, class Offset>
class factorization {
  using exec_type = typename Space::exec;
  using scalar = native_t<T, Space>;
  using memory = workspace_of<Space>;
  using triangle_solver = triangular::substitution<T, Space, Index, Offset>;
  using pattern_type = typename triangle_solver::pattern;

 public:
  /// Row i of `pattern` is the caller's row `order[i]`, or with a null `order` row i.
  factorization(const exec_type& exec, const char* name,
                derived_pattern<exec_type, Index, Offset> pattern, const Index* order,
                const factor_options& options)
      : name_(name),
        sweeps_(options.triangular_sweeps),
        shift_(static_cast<real_t<T>>(options.relative_shift)),
        order_(order),
        pattern_(std::move(pattern)),
        diagonals_(diagonal_positions(exec, name, pattern_.raw)),
        factors_(exec, without_initializing, name, pattern_.raw.nnz),
        inverse_pivots_(exec, without_initializing, name, pattern_.raw.rows) {
    typename triangle_solver::levels_type levels;
    analyze(exec, {pattern_.raw}, halves_[0], &levels);
    elimination_.emplace(exec, name, pattern_.raw, diagonals_.data(), levels);
    if (pattern_.sources() != nullptr) merger_.emplace(exec, name, std::move(pattern_.map));
    if (merger_ || shift_ != 0 || elimination_->needs_copy())
      make_room(exec, copy_, name, pattern_.raw.nnz);
  }

  void factor(const exec_type& exec, const scalar* values, std::int64_t count, bool is_hermitian) {
    const std::int64_t n = pattern_.raw.rows;
    scalar* const own_values = copy_.size() == 0 ? nullptr : copy_.data();
    const factor_arrays<scalar, Index, Offset> f{
        pattern_.raw, diagonals_.data(), own_values == nullptr ? values : own_values,
        own_values,   factors_.data(),   inverse_pivots_.data()};
    if (merger_) {
      merger_->run(exec, {.first = {values, 1}, .split = count},
                   {reinterpret_cast<T*>(own_values), copy_.size()});
    } else {
      for_each(exec, name_, copy_.size(),
               copy_value<scalar, scalar, Offset>{{values, nullptr}, own_values});
    }
    if (is_hermitian) check_hermitian(exec, {f.pattern, f.given});
    if (shift_ != 0) enlarge_diagonal(exec, name_, f, shift_);
    if (elimination_) elimination_->run(exec, f);
    for (halves& both : halves_) read_factors(exec, both);

    const first_index row = is_hermitian ? first_sign_change(exec, name_, f.inverse_pivots, n)
                                         : first_unusable_inverse(exec, name_, f.inverse_pivots, n);
    if (!row.found()) return;
    if (is_hermitian) {
      refuse_row(name_, "the pivot", callers_row(exec, row.index),
                 "is zero, not finite or of the wrong sign",
                 "if the matrix is definite, try a larger relative_shift, from 0.1 up");
    }
    refuse_row(name_, "the pivot", callers_row(exec, row.index), not_invertible,
               "no order of the rows was found that mends it, so try more fill, or the solver "
               "direct, which also takes a singular matrix");
  }

  void analyze_transpose(const exec_type& exec) {
    analyze(exec, transposed(exec, name_, pattern_type{pattern_.raw}), halves_[1]);
  }
  void read_transpose(const exec_type& exec) { read_factors(exec, halves_[1]); }

  /// The pivots belong to U, which a transposed solve takes first.
  void solve(const exec_type& exec, bool is_transposed, strided<const scalar> x,
             strided<scalar> y) {
    halves& both = halves_[is_transposed ? 1 : 0];
    const scalar* const inverse = inverse_pivots_.data();
    both.lower->solve(exec, {x, y, is_transposed ? inverse : nullptr});
    both.upper->solve(exec, {{y.data, y.stride}, y, is_transposed ? nullptr : inverse});
  }

  void solve_half(const exec_type& exec, preconditioner_half which, strided<const scalar> x,
                  strided<scalar> y) {
    const bool is_left = which == preconditioner_half::left;
    const strided<const scalar> so_far{y.data, y.stride};
    const scalar* const inverse = inverse_pivots_.data();
    if (is_left) halves_[0].lower->solve(exec, {x, y, nullptr});
    for_each(exec, name_, pattern_.raw.rows,
             scale_by_root<scalar>{inverse, which, is_left ? so_far : x, y});
    if (!is_left) halves_[0].upper->solve(exec, {so_far, y, inverse});
  }

  std::size_t bytes() const {
    std::size_t total =
        (merger_ ? merger_->bytes() : 0) + (elimination_ ? elimination_->bytes() : 0) +
        bytes_of(pattern_.offsets, pattern_.columns, diagonals_, copy_, factors_, inverse_pivots_);
    for (const halves& both : halves_)
      total += both.upper ? both.lower->bytes() + both.upper->bytes() : 0;
    return total;
  }

 private:
  struct halves {
    std::unique_ptr<triangle_solver> lower, upper;
  };

  void analyze(const exec_type& exec, const pattern_type& whole, halves& both,
               typename triangle_solver::levels_type* lower_levels = nullptr) const {
    both = {std::make_unique<triangle_solver>(exec, name_, whole,
                                              triangular::precedence<Index>{triangle::lower},
                                              sweeps_, lower_levels),
            std::make_unique<triangle_solver>(
                exec, name_, whole, triangular::precedence<Index>{triangle::upper}, sweeps_)};
  }

  void read_factors(const exec_type& exec, halves& both) const {
    if (!both.upper) return;
    both.lower->update_values(exec, factors_.data());
    both.upper->update_values(exec, factors_.data());
  }

  std::int64_t callers_row(const exec_type& exec, std::int64_t row) const {
    return order_ == nullptr ? row : fetch<memory>(exec, name_, order_ + row);
  }

  void check_hermitian(const exec_type& exec, raw_csr<scalar, Index, Offset> a) const {
    const first_index entry = first_unmirrored_entry(exec, name_, a);
    if (!entry.found()) return;
    fail(name_, "the matrix is not Hermitian: column ",
         callers_row(exec, fetch<memory>(exec, name_, a.columns + entry.index)),
         " (counting from 0) does not mirror that row; store both halves, or use ilu");
  }

  const char* name_;
  int sweeps_;
  real_t<T> shift_;
  const Index* order_;
  derived_pattern<exec_type, Index, Offset> pattern_;
  std::optional<value_merger<T, Space, Offset>> merger_;  ///< unless entry k is A's value k
  vector<Offset, memory> diagonals_;
  vector<scalar, memory> copy_;  ///< empty where A's values serve as they are
  vector<scalar, memory> factors_, inverse_pivots_;
  std::optional<elimination<Index, Offset>> elimination_;
  std::array<halves, 2> halves_;  ///< of the factors, and of their transposes
};

template <class T, class Space, class Index, class Offset>
class factors_engine final : public detail::preconditioner_engine<T, Space> {
  using base = detail::preconditioner_engine<T, Space>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  factors_engine(const exec_type& /*exec*/, const char* name,
                 bsr_view<const T, Space, Index, Offset> a, detail::factor_kind kind,
                 const factor_options& options)
      : base(name, a.rows()), a_(a), kind_(kind), options_(options) {}

  std::size_t bytes() const override {
    return bytes_of(order_.rows, order_.columns, ordered_) + (factors_ ? factors_->bytes() : 0);
  }
  std::string describe() const override { return base::describe() + description_of(remedy_); }
  std::string advice_if_unstable() const override {
    return "try a relative_shift, ilut with more fill, or the solver direct";
  }

 private:
  /// The order stays, as long as it leaves no pivot zero. Otherwise each remedy gets its turn, and
  /// the first error tells the row.
  void refresh(const exec_type& exec) override {
    std::exception_ptr first_failure;
    const auto succeeds = [&] {
      try {
        factor(exec);
        return true;
      } catch (const singular_error&) {
        if (kind_ == detail::factor_kind::cholesky) throw;
        if (!first_failure) first_failure = std::current_exception();
        return false;
      }
    };
    if (factors_ && succeeds()) return;
    for (const pivot_remedy remedy : pivot_remedies) {
      if (arrange(exec, remedy) && succeeds()) return;
    }
    factors_.reset();
    std::rethrow_exception(first_failure);
  }

  /// False if the remedy has nothing to offer.
  bool arrange(const exec_type& exec, pivot_remedy remedy) {
    if (kind_ == detail::factor_kind::cholesky && remedy != pivot_remedy::none) return false;
    // Fill of the first level joins rows that are two edges apart.
    const int color_distance = options_.ordering == factor_ordering::natural ? 0
                               : has_fill(kind_, options_)                   ? 2
                                                                             : 1;
    auto found = order_for(exec, this->name(), a_, remedy, color_distance);
    if (!found) return false;
    factors_.reset();
    order_ = std::move(*found);
    remedy_ = remedy;
    make_room(exec, ordered_, this->name(), order_.rows.size());
    return true;
  }

  /// A threshold pattern depends on the values.
  void factor(const exec_type& exec) {
    const char* const name = this->name();
    const auto a = native(a_);
    if (!factors_ || kind_ == detail::factor_kind::threshold_lu) {
      factors_.reset();
      auto scalars = expanded(exec, name, a);
      if (order_.of_rows() != nullptr) {
        scalars =
            triangular::in_order(exec, name, scalars, order_.of_rows(), false, order_.of_columns());
      }
      auto pattern =
          factor_pattern<T, Space>(exec, name, std::move(scalars), a.values, kind_, options_);
      auto made = std::make_unique<factorization<T, Space, Index, Offset>>(
          exec, name, std::move(pattern), order_.of_rows(), options_);
      if (has_transpose_) made->analyze_transpose(exec);
      factors_ = std::move(made);
    }
    factors_->factor(exec, a.values, a_.nnz(), kind_ == detail::factor_kind::cholesky);
  }

  void add_transpose(const exec_type& exec) override {
    factors_->analyze_transpose(exec);
    factors_->read_transpose(exec);
    has_transpose_ = true;
  }

  void solve(const exec_type& exec, bool transposed, input x, output y) override {
    const Index *const rows = order_.of_rows(), *const columns = order_.of_columns();
    if (rows == nullptr) return factors_->solve(exec, transposed, native(x), native(y));
    auto* const ordered = ordered_.data();
    gather_rows(exec, this->name(), this->rows(), transposed ? columns : rows, native(x), ordered);
    factors_->solve(exec, transposed, {ordered, 1}, {ordered, 1});
    scatter_rows(exec, this->name(), this->rows(), transposed ? rows : columns, ordered, native(y));
  }

  /// Between the halves, a vector is in the caller's order of rows.
  void solve_half(const exec_type& exec, preconditioner_half which, input x, output y) override {
    const Index* const rows = order_.of_rows();
    if (rows == nullptr) return factors_->solve_half(exec, which, native(x), native(y));
    auto* const ordered = ordered_.data();
    gather_rows(exec, this->name(), this->rows(), rows, native(x), ordered);
    factors_->solve_half(exec, which, {ordered, 1}, {ordered, 1});
    scatter_rows(exec, this->name(), this->rows(),
                 which == preconditioner_half::left ? rows : order_.of_columns(), ordered,
                 native(y));
  }

  bsr_view<const T, Space, Index, Offset> a_;
  detail::factor_kind kind_;
  factor_options options_;
  pivot_remedy remedy_ = pivot_remedy::none;
  pivot_order<Index, exec_type> order_;
  vector<native_t<T, Space>, workspace_of<Space>> ordered_;  ///< a vector in that order
  bool has_transpose_ = false;
  std::unique_ptr<factorization<T, Space, Index, Offset>> factors_;
};

}  // namespace kernels::impl::precondition
