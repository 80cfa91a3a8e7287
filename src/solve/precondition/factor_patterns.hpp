// The patterns of incomplete factors. Fill at (i, j) comes from entries (i, k) and (k, j) with k
// before both, so it is the pattern of a product of the two strict triangles.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <kernels/solve/preconditioners.hpp>
#include <kernels/sparse/assemble.hpp>
#include <kernels/sparse/edit.hpp>
#include <kernels/sparse/extract.hpp>
#include <kernels/sparse/spgemm.hpp>

#include "solve/precondition/fill_budget.hpp"
#include "sparse/format/inverse_diagonal.hpp"

namespace kernels::impl::precondition {

/// Fill of level m joins entries whose levels add up to m − 1. The values mean nothing.
template <class Exec, class Matrix>
Matrix with_level_fill(const Exec& exec, Matrix a, int fill_level) {
  std::vector<Matrix> lowers, uppers;  // up to each level
  for (int level = 1; level <= fill_level; ++level) {
    lowers.push_back(extract_triangle(exec, triangle::lower, a, -1));
    uppers.insert(uppers.begin(), extract_triangle(exec, triangle::upper, a, 1));
    for (std::size_t i = 0; i < lowers.size(); ++i) {
      const spgemm_plan fill(exec, lowers[i], uppers[i], {.symbolic_only = true});
      a = add(exec, 1, a, 0, fill.result());
    }
  }
  return a;
}

/// A pivot that cannot be inverted causes no fill. The final factorisation reports it, if it stays.
template <class Exec, class T, class Index, class Offset>
void invert_pivots(const Exec& exec, const char* label, raw_csr<T, Index, Offset> w, T* inverse) {
  for_each(exec, label, w.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    const T value = divide(T{1}, w.values[entry_at(w, row, row)]);
    inverse[row] = is_finite(value) ? value : T{};
  });
}

template <class Exec>
std::int64_t count_above(const Exec& exec, const char* label, const float* sizes, std::int64_t n,
                         float threshold) {
  return reduce(exec, label, n, terms_of<std::int64_t>([=] KERNELS_ON_BACKEND(std::int64_t k) {
                  return std::int64_t{sizes[k] > threshold ? 1 : 0};
                }));
}

/// `w` with all of A's entries, and the largest others that the options allow. Waits.
template <class T, class Space, class Index, class Offset>
csr_matrix<T, Space, Index, Offset> with_largest_fill(const typename Space::exec& exec,
                                                      const char* label,
                                                      csr_view<const T, Space, Index, Offset> given,
                                                      raw_pattern<Index, Offset> a,
                                                      const native_t<T, Space>* inverse_pivots,
                                                      const factor_options& options) {
  const auto w = native(given);
  vector<float, workspace_of<Space>> size_list;
  float* const sizes = make_room(exec, size_list, label, w.nnz);
  for_each_entry(exec, label, rows_of(w), [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
    const auto size =
        static_cast<float>(modulus(w.values[k]) * std::sqrt(modulus(inverse_pivots[row])) *
                           std::sqrt(modulus(inverse_pivots[w.columns[k]])));
    sizes[k] = entry_at(a, row, w.columns[k]) >= 0 ? INFINITY : is_finite(size) ? size : 0;
  });
  const auto fits = [&, sizes](std::uint32_t bits) {
    return static_cast<double>(
               count_above(exec, label, sizes, w.nnz, std::bit_cast<float>(bits))) <=
           options.fill_ratio * static_cast<double>(a.nnz);
  };
  // Positive floats order as their bits do.
  auto high = std::bit_cast<std::uint32_t>(0x1p127F);
  auto low = std::bit_cast<std::uint32_t>(
      static_cast<float>(smaller(options.drop_tolerance + 0.0, 0x1p127)));
  if (fits(low)) high = low;
  while (high - low > 1) {
    const std::uint32_t middle = low + (high - low) / 2;
    (fits(middle) ? high : low) = middle;
  }
  const auto threshold = std::bit_cast<float>(high);
  return entries_where(exec, label, given, [=] KERNELS_ON_BACKEND(std::int64_t, std::int64_t k) {
    return sizes[k] > threshold;
  });
}

/// After Anzt, Chow and Dongarra's ParILUT (2018). With W = (L − I)·D + U, the factors satisfy
/// W = A − lower(W)·D⁻¹·upper(W). Each sweep takes that step for all entries at once, which also
/// brings the candidates for fill, and then drops the smallest.
template <class T, class Space, class Index, class Offset>
csr_matrix<T, Space, Index, Offset> with_threshold_fill(const typename Space::exec& exec,
                                                        const char* label,
                                                        csr_matrix<T, Space, Index, Offset> a,
                                                        const factor_options& options) {
  work_vector<T, Space> inverses(exec, label, a.rows());
  auto* const inverse = native(inverses.view()).data;
  get_diagonal(exec, a, inverses.view());
  scal(exec, 1 + options.relative_shift, inverses.view());
  set_diagonal(exec, inverses.view(), a);
  auto w = copy_to<Space>(exec, std::as_const(a));
  const fill_budget budget(options.fill_ratio, a.rows(), a.nnz());
  for (int sweep = 0; sweep < options.pattern_sweeps; ++sweep) {
    invert_pivots(exec, label, native(std::as_const(w).view()), inverse);
    auto lower = extract_triangle(exec, triangle::lower, w, -1);
    auto upper = extract_triangle(exec, triangle::upper, w, 1);
    trim_to_budget(exec, label, lower, upper, inverse, budget);
    scale_columns(exec, inverses.view(), lower);
    const auto candidates = add(exec, 1, a, -1, kernels::spgemm(exec, lower, upper));
    invert_pivots(exec, label, native(candidates.view()), inverse);
    w = with_largest_fill(exec, label, candidates.view(), native_pattern(std::as_const(a).view()),
                          inverse, options);
  }
  return w;
}

}  // namespace kernels::impl::precondition
