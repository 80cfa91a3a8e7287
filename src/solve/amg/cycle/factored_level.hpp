// A coarsest level that is too large to invert goes to the direct solver.
#pragma once

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include <kernels/solve/direct.hpp>

#include "core/parallel/hash.hpp"
#include "solve/amg/cycle/multiply.hpp"
#include "solve/amg/level_system.hpp"

namespace kernels::impl::amg {

template <class T, class Exec, class Index, class Offset>
class factored_level {
  using space = built_space_on<Exec>;
  using widest = std::conditional_t<complex_number<T>, std::complex<double>, double>;
  using built = std::conditional_t<is_built_scalar<widest>, widest, detail::single_t<widest>>;
  using scalar = native_t<built, space>;

 public:
  bool is_there() const { return factors_.has_value(); }
  bool is_indefinite(const Exec& exec) const {
    return factors_ && factors_->slot()->state->is_indefinite(exec);
  }
  std::size_t bytes() const {
    return factors_ ? factors_->workspace_bytes() + bytes_of(values_, vectors_) : 0;
  }

  /// It borrows the system's pattern. Returns an estimate of what `invert` returns. Waits.
  double update(const Exec& exec, const level_system<T, Exec, Index, Offset>& system) {
    const auto a = system.a;
    rows_ = system.rows();
    if (!is_there()) {
      make_room(exec, values_, amg_name, a.scalar_entries());
      make_room(exec, vectors_, amg_name, rows_ * 2 * columns_at_once);
    }
    copy_scaled(exec, a, a.left, a.right, values_.data(), a.shifts);
    if (factors_) {
      factors_->update_values(exec);
    } else {
      factors_ = detail::direct_maker<built, space, Index, Offset>::precondition(
          exec,
          {a.rows, a.rows, a.nnz, a.offsets, a.columns,
           reinterpret_cast<const built*>(values_.data()), a.height, layout::row_major},
          {});
    }
    return estimate_amplification(exec, system.magnitudes.data());
  }

  /// b and x have all columns of a row together.
  template <class Work>
  void solve(const Exec& exec, bool is_transposed, const Work* b, Work* x, int columns) const {
    // Only folding brings more columns than a cycle takes: ams may have a smaller level above this.
    if (vectors_.size() < rows_ * columns) make_room(exec, vectors_, amg_name, rows_ * columns);
    scalar* const own = vectors_.data();
    for_each(exec, amg_name, rows_ * columns,
             [=] KERNELS_ON_BACKEND(std::int64_t k) { own[k] = converted<scalar>(b[k]); });
    substitute(exec, is_transposed ? mode::transposed : mode::plain, columns);
    for_each(exec, amg_name, rows_ * columns,
             [=] KERNELS_ON_BACKEND(std::int64_t k) { x[k] = converted<Work>(own[k]); });
  }

  /// From the solution for random signs.
  double estimate_amplification(const Exec& exec, const double* magnitudes) const {
    scalar* const own = vectors_.data();
    for_each(exec, amg_name, rows_, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      own[i] = static_cast<part_t<scalar>>((hash_term(i, 0) % 2 == 0 ? 1 : -1) *
                                           std::sqrt(magnitudes[i]));
    });
    substitute(exec, mode::plain, 1);
    return greatest_of<double>(exec, amg_name, rows_,
                               [=] KERNELS_ON_BACKEND(std::int64_t i) {
                                 return largest_part(own[i]) * std::sqrt(magnitudes[i]);
                               }) /
           std::sqrt(static_cast<double>(rows_));
  }

 private:
  void substitute(const Exec& exec, mode how, int columns) const {
    const auto all = matrix_view<built, space>::strided(reinterpret_cast<built*>(vectors_.data()),
                                                        {rows_, columns}, {columns, 1});
    if (factors_) factors_->apply(exec, how, all, all);
  }

  std::int64_t rows_ = 0;
  work_array<scalar, Exec> values_;
  mutable work_array<scalar, Exec> vectors_;
  std::optional<preconditioner<built, space>> factors_;
};

}  // namespace kernels::impl::amg
