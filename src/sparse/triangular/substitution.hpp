// A solve with one strict triangle and an inverse diagonal, exactly or by Jacobi sweeps. Triangular
// plans, incomplete factors and Gauss–Seidel all rest on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include <kernels/sparse/spmv.hpp>

#ifdef __CUDACC__
#include "sparse/triangular/substitution_cuda.cuh"
#else
#include "sparse/triangular/substitution_host.hpp"
#endif

namespace kernels::impl::triangular {

inline constexpr int most_triangular_sweeps = 1000;

inline void check_sweeps(const char* operation, const char* name, int sweeps) {
  if (sweeps < 0 || sweeps > most_triangular_sweeps)
    fail(operation, name, " must be from 0 to ", most_triangular_sweeps, ", but is ", sweeps);
}

/// With null `sums`, they are zero.
template <class Exec, class T>
void finish_rows(const Exec& exec, const char* label, std::int64_t rows,
                 substitution_operands<T> given, const T* sums) {
  for_each(exec, label, rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    const auto operands = given.of_row(row);
    given.x[row] = given.solved(operands, sums == nullptr ? T{} : sums[row]);
    given.check(row, operands);
  });
}

template <class T, class Space, class Index, class Offset>
class substitution {
  using exec_type = typename Space::exec;
  using scalar = native_t<T, Space>;

 public:
  using pattern = derived_pattern<exec_type, Index, Offset>;
  using levels_type = row_levels<exec_type, Index, Offset>;

  /// `whole` is valid. Unless `found` is null, it gets the levels. The values come later. Waits.
  substitution(const exec_type& exec, const char* label, const pattern& whole,
               precedence<Index> order, int sweeps, levels_type* found = nullptr)
      : label_(label),
        sweeps_(sweeps),
        strict_(strict_triangle(exec, label, whole, order)),
        values_(exec, label, strict_.raw.nnz),
        iterates_(exec, without_initializing, label, sweeps == 0 ? 0 : 2 * strict_.raw.rows) {
    levels_type levels;
    if (sweeps == 0 || found != nullptr) levels = levels_of(exec, label, strict_.raw, order);
    if (sweeps == 0) {
      level_count_ = levels.count();
      exact_.emplace(exec, label, strict_, order, levels);
    } else {
      const raw_pattern<Index, Offset>& a = strict_.raw;
      product_.emplace(exec,
                       detail::as_blocks(csr_view<const T, Space, Index, Offset>(
                           a.rows, a.cols, a.nnz, a.offsets, a.columns, values_.data())),
                       spmv_options{}, detail::plan_owner::library);
    }
    if (found != nullptr) *found = std::move(levels);
  }

  /// From the values of the whole matrix.
  void update_values(const exec_type& exec, const scalar* whole, bool conjugates = false) {
    const Offset* const sources = strict_.sources();
    scalar* const values = native(values_.view()).data;
    for_each(exec, "update_values", values_.size(), [=] KERNELS_ON_BACKEND(std::int64_t k) {
      values[k] = conjugate_if(conjugates, whole[sources[k]]);
    });
    if (product_) product_->update_values(exec);
  }

  /// x may be b.
  void solve(const exec_type& exec, const substitution_operands<scalar>& given) {
    if (exact_) exact_->solve(exec, native(values_.view()).data, given);
    if (!product_) return;
    const std::int64_t n = strict_.raw.rows;
    const vector_view<T, Space> x(iterates_.data(), n), sums(iterates_.data() + n, n);
    substitution_operands<scalar> into_iterate = given;
    into_iterate.x = native(x);
    finish_rows(exec, label_, n, into_iterate, static_cast<const scalar*>(nullptr));
    for (int sweep = 1; sweep <= sweeps_; ++sweep) {
      product_->apply(exec, x, sums);
      finish_rows<exec_type, scalar>(exec, label_, n, sweep == sweeps_ ? given : into_iterate,
                                     native(sums).data);
    }
  }

  bool has_workspace() const { return sweeps_ > 0 || Space::kind != memory_kind::host; }
  std::int64_t level_count() const { return level_count_; }
  std::size_t bytes() const {
    return strict_.bytes() + bytes_of(values_, iterates_) + (exact_ ? exact_->bytes() : 0) +
           (product_ ? product_->workspace_bytes() : 0);
  }

 private:
  const char* label_;
  int sweeps_;
  std::int64_t level_count_ = 0;
  pattern strict_;
  vector<T, workspace_of<Space>> values_, iterates_;
  std::optional<exact_substitution<scalar, Index, Offset>> exact_;
  std::optional<spmv_plan<T, Space, Index, Offset>> product_;
};

}  // namespace kernels::impl::triangular
