// From one level to the next: the prolongator P = (I − omega·D⁻¹·F)·T, where T is the tentative one
// and F the filtered matrix; the restrictor R = Pᴴ; and the coarse matrix R·A·P.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "solve/amg/aggregates.hpp"
#include "solve/amg/level_matrix.hpp"
#include "solve/amg/tentative.hpp"
#include "sparse/merge/derived_csr.hpp"
#include "sparse/spgemm/work_plan.hpp"

namespace kernels::impl::amg {

/// With `strong` links, those and the diagonal, and otherwise all entries. A hub's row keeps
/// nothing, since a long row of P would fill the coarse matrix. Empty if that is all of A.
template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> filtered_pattern(const Exec& exec,
                                                      raw_pattern<Index, Offset> a,
                                                      const rated_links<Index, Offset>* strong,
                                                      int block_size) {
  const std::int64_t longest =
      std::max(amg_tuning::hub_entries * block_size, amg_tuning::hub_over_mean * (a.nnz / a.rows));
  const bool drops_weak = strong != nullptr;
  const auto is_hub = [=] KERNELS_ON_BACKEND(std::int64_t row) {
    return row_length(a, row) > longest;
  };
  if (!drops_weak && !find_first(exec, amg_name, a.rows, is_hub).found()) return {};
  const auto links = drops_weak ? *strong : rated_links<Index, Offset>{};
  auto kept =
      kept_entries(exec, amg_name, derived_pattern<Exec, Index, Offset>{a},
                   [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
                     return row_length(a, row) <= longest &&
                            (!drops_weak || a.columns[k] == row || links.is_strong_for(row, k));
                   });
  if (kept.raw.nnz == a.nnz) return {};
  return kept;
}

/// The diagonal takes what the other entries lack, so that F does to the smooth vector what A does.
template <class Exec, class T, class Index, class Offset>
void filter_values(const Exec& exec, raw_csr<T, Index, Offset> a, smooth_vector<T> smooth,
                   raw_pattern<Index, Offset> kept, const Offset* sources, T* values) {
  for_each(exec, amg_name, kept.nnz, copy_value<T, T, Offset>{{a.values, sources}, values});
  reduce_segments(exec, amg_name, rows_of(a),
                  terms_of<T>([=] KERNELS_ON_BACKEND(std::int64_t /*row*/, std::int64_t k) {
                    return a.values[k] * smooth[a.columns[k]];
                  }),
                  [=] KERNELS_ON_BACKEND(std::int64_t row, T lacking) {
                    for (Offset k = kept.offsets[row]; k < kept.offsets[row + 1]; ++k)
                      lacking -= values[k] * smooth[kept.columns[k]];
                    const T share = divide(lacking, smooth[row]);
                    if (is_finite(share) && row_length(kept, row) > 0)
                      values[entry_at(kept, row, row)] += share;
                  });
}

/// What the values decide once and for all.
template <class Exec, class T, class Index, class Offset>
struct coarsening {
  tentative_prolongator<Exec, T, Index, Offset> tentative{};
  /// Empty if A itself smooths. Its diagonal could make up for weak entries in one vector only,
  /// so with several those stay.
  derived_pattern<Exec, Index, Offset> filtered{};
  work_array<T, Exec> smooth{};  ///< the vector that filtering keeps; empty for ones
  bool is_smoothed = false;
  double growth = 1;  ///< the unknowns of a coarse node over those of a fine one

  void keep_tentative() {
    is_smoothed = false;
    filtered = {};
    smooth = {};
  }
  std::size_t bytes() const {
    return bytes_of(smooth, tentative.values) + tentative.pattern.bytes() + filtered.bytes();
  }
};

/// Replaces the vectors by the next level's, or returns false if there is none. Waits.
template <class Exec, class T, class Index, class Offset>
bool coarsen(const Exec& exec, raw_csr<T, Index, Offset> a, const T* inverse_diagonal,
             const amg_options& options, null_space<Exec, T>& vectors,
             coarsening<Exec, T, Index, Offset>& made) {
  const auto weights =
      link_weights(exec, a, inverse_diagonal, vectors.smooth(), vectors.is_scalar());
  rated_links<Index, Offset> links{{a, weights.data()}, nullptr};
  node_links<Exec, Index, Offset> nodes;
  if (vectors.block_size > 1) {
    nodes = joined_links(exec, links, vectors.block_size);
    links = {{nodes.pattern.raw, nodes.weights.data()}, nullptr};
  }
  const auto least = least_strong_weights(exec, links, options.strength_threshold);
  links.least = least.data();
  const auto groups = node_aggregates(exec, links);
  const auto coarse_rows = static_cast<double>(groups.count * vectors.width);
  if (coarse_rows == 0 || coarse_rows > amg_tuning::most_kept_rows * static_cast<double>(a.rows))
    return false;
  auto coarse = make_tentative(exec, vectors, groups, made.tentative);
  made.is_smoothed = options.aggregation == amg_aggregation::smoothed;
  made.growth = static_cast<double>(vectors.width) / vectors.block_size;
  if (made.is_smoothed)
    made.filtered = filtered_pattern(exec, raw_pattern<Index, Offset>(a),
                                     vectors.is_scalar() ? &links : nullptr, vectors.block_size);
  if (made.filtered.raw.nnz > 0 && vectors.is_scalar()) made.smooth = std::move(vectors.vectors);
  vectors = std::move(coarse);
  return true;
}

/// A coarse row's *size* sums those of the rows that it comes from, and so tells what in it is
/// rounding. A diagonal entry that is no more belongs to a null vector, or to a column of P that is
/// zero: it is replaced by the size, with the sign of `example`.
template <class Exec, class T, class Index, class Offset>
void size_coarse_rows(const Exec& exec, raw_csr<T, Index, Offset> r, const part_t<T>* fine_sizes,
                      raw_pattern<Index, Offset> coarse, T* values, part_t<T>* sizes,
                      const T* inverse_example) {
  using real = part_t<T>;
  reduce_segments(exec, amg_name, rows_of(r),
                  terms_of<real>([=] KERNELS_ON_BACKEND(std::int64_t /*row*/, std::int64_t k) {
                    return detail::squared_modulus(r.values[k]) * fine_sizes[r.columns[k]];
                  }),
                  [=] KERNELS_ON_BACKEND(std::int64_t row, real size) {
                    sizes[row] = size = size == 0 ? fine_sizes[0] : size;
                    T& diagonal = values[entry_at(coarse, row, row)];
                    if (modulus(diagonal) <= real(16 * epsilon_of<T>) * size)
                      diagonal = real_part(*inverse_example) < 0 ? -size : size;
                  });
}

template <class T, class Space, class Index, class Offset>
class amg_transfer {
  using exec_type = typename Space::exec;
  using scalar = native_t<T, Space>;
  using matrix = csr_view<const T, Space, Index, Offset>;
  using product = spgemm::work_product<T, Space, Index, Offset>;

 public:
  /// Finds the patterns, and borrows `chosen`. Throws `size_error` if smoothing fills them too
  /// much. Waits.
  amg_transfer(const exec_type& exec, matrix a, vector_view<const T, Space> inverse_diagonal,
               const coarsening<exec_type, scalar, Index, Offset>& chosen,
               const amg_options& options, bool is_planned)
      : a_(a),
        chosen_(chosen),
        filtered_values_(exec, amg_name, chosen_.filtered.raw.nnz),
        smoothed_(!chosen.is_smoothed
                      ? nullptr
                      : std::make_unique<product>(exec, amg_name, filtered(), tentative(),
                                                  INT64_MAX, inverse_diagonal)),
        p_(smoothed_ ? matrix(smoothed_->result()) : tentative(), is_planned, options.float_values),
        adjoint_(exec, amg_name,
                 pattern_merger<Space, Index, Offset>::oriented(exec, amg_name,
                                                                native_pattern(p_.view), true),
                 native(p_.view).values, value_storage::conjugated),
        r_(adjoint_.view(), is_planned, options.float_values),
        ap_(exec, amg_name, a, p_.view,
            most_entries(amg_tuning::most_half_product_fill * chosen.growth)),
        rap_(exec, amg_name, r_.view, ap_.result(),
             most_entries(amg_tuning::most_coarse_fill * chosen.growth * chosen.growth)),
        coarse_sizes_(exec, without_initializing, amg_name, r_.view.rows()) {}

  /// `radius` bounds the spectrum of D⁻¹·A.
  void update_prolongator(const exec_type& exec, double radius) {
    if (filtered_values_.size() > 0) {
      filter_values(exec, native(a_), smooth_vector<scalar>{chosen_.smooth.data()},
                    chosen_.filtered.raw, chosen_.filtered.sources(),
                    native(filtered_values_.view()).data);
    }
    if (smoothed_)
      smoothed_->compute_values(exec,
                                static_cast<real_t<T>>(amg_tuning::prolongator_weight / radius));
    adjoint_.update_values(exec, amg_name);
    p_.update_values(exec);
    r_.update_values(exec);
  }

  /// Returns the coarse rows' sizes.
  const real_t<T>* update_coarse_matrix(const exec_type& exec, const real_t<T>* fine_sizes,
                                        const scalar* inverse_example) {
    ap_.compute_values(exec);
    rap_.compute_values(exec);
    size_coarse_rows(exec, native(r_.view), fine_sizes, native_pattern(coarse_matrix()),
                     native(rap_.result().values()).data, coarse_sizes_.data(), inverse_example);
    return coarse_sizes_.data();
  }
  matrix coarse_matrix() const { return rap_.result(); }

  /// The transposed cycle prolongs by Rᵀ = conj(P), and restricts by conj(R).
  void add_transpose(const exec_type& exec) {
    p_.add_transpose(exec, mode::conjugated);
    r_.add_transpose(exec, mode::conjugated);
  }
  void restrict(const exec_type& exec, bool transposed, matrix_view<const T, Space> fine,
                matrix_view<T, Space> coarse) const {
    r_.multiply(exec, transposed, T{1}, fine, T{}, coarse, coarse);
  }
  void add_prolonged(const exec_type& exec, bool transposed, matrix_view<const T, Space> coarse,
                     matrix_view<T, Space> fine) const {
    p_.multiply(exec, transposed, T{1}, coarse, T{1}, fine, fine);
  }

  /// What counts with the next level.
  std::size_t coarse_bytes() const { return rap_.bytes() + bytes_of(coarse_sizes_); }
  std::size_t bytes() const {
    return bytes_of(filtered_values_) + chosen_.bytes() + (smoothed_ ? smoothed_->bytes() : 0) +
           p_.bytes() + adjoint_.bytes() + r_.bytes() + ap_.bytes();
  }

 private:
  std::int64_t most_entries(double fill) const {
    return chosen_.is_smoothed ? static_cast<std::int64_t>(fill * static_cast<double>(a_.nnz()))
                               : INT64_MAX;
  }
  matrix filtered() {
    if (filtered_values_.size() == 0) return a_;
    return view_on<Space>(chosen_.filtered.raw, filtered_values_.view().data());
  }
  matrix tentative() const {
    return view_on<Space>(chosen_.tentative.pattern.raw,
                          reinterpret_cast<const T*>(chosen_.tentative.values.data()));
  }

  matrix a_;
  const coarsening<exec_type, scalar, Index, Offset>& chosen_;
  work_vector<T, Space> filtered_values_;
  std::unique_ptr<product> smoothed_;
  cycle_matrix<T, Space, Index, Offset> p_;
  derived_csr<T, Space, Index, Offset> adjoint_;
  cycle_matrix<T, Space, Index, Offset> r_;
  product ap_, rap_;
  work_array<real_t<T>, exec_type> coarse_sizes_;
};

}  // namespace kernels::impl::amg
