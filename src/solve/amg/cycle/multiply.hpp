// Products with the cycle's matrices, and how those get their values.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#include "solve/amg/cycle/multiply_cuda.cuh"
#else
#include "solve/amg/cycle/multiply_host.hpp"
#endif

namespace kernels::impl::amg {

/// Vectors in float need a matrix that is not in double.
template <class T, class Exec, class Index, class Offset, class Work>
void multiply(const Exec& exec, const stored_matrix<T, Exec, Index, Offset>& a,
              row_update<Work> to) {
  if (a.corrections.size() > 0) to.corrections = a.corrections.data();
  with_stored_type<T>(a.format, [&]<class Stored>(Stored*) {
    if constexpr (sizeof(Stored) <= sizeof(Work))
      multiply_rows(exec, a.template view<Stored>(), a.long_rows, to);
  });
}

/// Entry (i, j) of `from`, times left[i] and right[j]. A null array is left out. `shifts` are as
/// in `scaled_matrix`.
template <class Exec, class From, class To, class Index, class Offset>
void copy_scaled(const Exec& exec, block_matrix<From, Index, Offset> from, const double* left,
                 const double* right, To* to, const Offset* shifts = nullptr) {
  const int area = from.area();
  for_each_row(
      exec, amg_name, from.rows, lanes_for(from.rows, from.scalar_entries(), 4),
      [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t node) {
        const std::int64_t first = from.offsets[node];
        const From* const values =
            from.values + (first + (shifts == nullptr ? 0 : shifts[node])) * area;
        const auto terms = static_cast<unsigned>(row_length(from, node) * area);
        KERNELS_ROLLED
        for (unsigned term = team.rank; term < terms; term += team.size) {
          const unsigned k = area == 1 ? term : term / area, within = term - k * area;
          const unsigned i = area == 1 ? 0 : within / from.width;
          auto value = converted<wide_t<To>>(values[term]);
          if (left != nullptr) value *= left[node * from.height + i];
          if (right != nullptr) {
            value *=
                right[std::int64_t{from.columns[first + k]} * from.width + within - i * from.width];
          }
          to[first * area + term] = converted<To>(value);
        }
      });
}

/// In float or in double.
template <class T, class Exec, class Index, class Offset>
void store_scaled(const Exec& exec, block_matrix<T, Index, Offset> from, const double* left,
                  const double* right, value_format format,
                  stored_matrix<T, Exec, Index, Offset>& to, const Offset* shifts = nullptr) {
  to.prepare(exec, from, format);
  if (format == value_format::full)
    return copy_scaled(exec, from, left, right, to.template values<T>(), shifts);
  copy_scaled(exec, from, left, right, to.template values<narrow_t<T>>(), shifts);
}

/// The values of a stored P or R, in double again.
template <class T, class Exec, class Index, class Offset>
work_array<T, Exec> restored(const Exec& exec, const stored_matrix<T, Exec, Index, Offset>& from,
                             const double* left, const double* right) {
  work_array<T, Exec> values(exec, without_initializing, amg_name, from.shape.scalar_entries());
  if (from.format == value_format::full) {
    copy_scaled(exec, from.template view<T>(), left, right, values.data());
  } else {
    copy_scaled(exec, from.template view<narrow_t<T>>(), left, right, values.data());
  }
  return values;
}

/// Rounding errors of 2⁻⁹ would swamp what A does to a smooth vector. With the corrections, they
/// only multiply that vector's differences. Returns whether the corrections are small. Waits.
template <class Exec, class Index, class Offset>
bool store_in_16_bits(const Exec& exec, scaled_matrix<double, Index, Offset> a,
                      const double* smooth, stored_matrix<double, Exec, Index, Offset>& to) {
  to.prepare(exec, a, value_format::bfloat16);
  auto* const values = to.template values<bfloat16>();
  float* const corrections = to.corrections.data();
  for_each_row(exec, amg_name, a.rows, a.lanes,
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t row) {
                 const double* const given = a.values_of(row);
                 double lost = 0;
                 for (std::int64_t k = std::int64_t{a.offsets[row]} + team.rank;
                      k < a.offsets[row + 1]; k += team.size) {
                   const Index column = a.columns[k];
                   const double value = given[k] * a.left[row] * a.right[column];
                   const bfloat16 rounded = bfloat16::nearest(static_cast<float>(value));
                   values[k] = rounded;
                   lost += (value - rounded.value()) * smooth[column];
                 }
                 lost = team.sum(lost);
                 if (team.rank == 0) corrections[row] = static_cast<float>(lost / smooth[row]);
               });
  return !find_first(exec, amg_name, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
            return !(std::fabs(corrections[row]) <= amg_tuning::largest_correction);
          }).found();
}

/// `pattern` is the transpose of that of `from`, whose entries are its `sources`.
template <class T, class Exec, class Index, class Offset>
void store_transposed(const Exec& exec, const stored_matrix<T, Exec, Index, Offset>& from,
                      raw_pattern<Index, Offset> pattern, const Offset* sources, bool conjugates,
                      stored_matrix<T, Exec, Index, Offset>& to) {
  to.prepare(exec, {pattern, from.shape.width, from.shape.height}, from.format);
  // With ghosts, whoever sums the ranks' products adds the corrections.
  if (pattern.rows != pattern.cols) to.corrections = {};
  if (to.corrections.size() > 0) kernels::copy(exec, from.corrections, to.corrections);
  with_stored_type<T>(from.format, [&]<class Stored>(Stored*) {
    transpose_blocks(exec, from.shape, from.template view<Stored>().values, sources, conjugates,
                     to.template values<Stored>());
  });
}

}  // namespace kernels::impl::amg
