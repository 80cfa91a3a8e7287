// Batched eigenvalues and singular values. A team copies its member into its workspace, and works
// there.
#pragma once

#include <algorithm>
#include <cstdint>

#include <kernels/dense/detail/small_spectra.hpp>

#include "dense/batched/batch_checks.hpp"
#include "dense/batched/free_teams.hpp"

namespace kernels::impl::dense {

template <class Team, class From, class To>
KERNELS_HOST_DEVICE void copy_member(Team team, From from, To to) {
  KERNELS_ROLLED
  for (int j = 0; j < to.cols; ++j) {
    KERNELS_ROLLED
    for (int i = team.rank; i < to.rows; i += team.size) to(i, j) = from(i, j);
  }
}

/// A workspace for a tall matrix: itself, its right vectors if they are apart, and real columns.
/// Odd strides keep both rows and columns in separate banks.
template <class T>
struct spectrum_layout {
  int rows, cols, right_cols, work_cols;

  KERNELS_HOST_DEVICE int right_offset() const { return (rows | 1) * cols; }
  KERNELS_HOST_DEVICE int reals_offset() const { return right_offset() + (cols | 1) * right_cols; }
  member_needs needs() const {
    const std::int64_t reals = std::int64_t{cols} * (1 + work_cols);
    return {std::int64_t{rows} * cols * cols, 1,
            reals_offset() + divide_up(reals, complex_number<T> ? 2 : 1)};
  }

  KERNELS_HOST_DEVICE tile<T, int> matrix(T* all) const { return {all, rows, cols, 1, rows | 1}; }
  KERNELS_HOST_DEVICE tile<T, int> vh(T* all) const {
    return {all + right_offset(), right_cols, right_cols, cols | 1, 1};
  }
  KERNELS_HOST_DEVICE tile<part_t<T>, int> values(T* all) const {
    return {reinterpret_cast<part_t<T>*>(all + reals_offset()), cols, 1, 1, cols};
  }
  KERNELS_HOST_DEVICE tile<part_t<T>, int> work(T* all) const {
    return values(all).part(0, 1, cols, work_cols);
  }
};

template <class T>
spectrum_layout<T> layout_for(const char* operation, tile<const T> tall, bool has_right,
                              int work_cols) {
  constexpr std::int64_t most_entries = 1 << 26;
  if (std::max<std::int64_t>(tall.cols, 1) * tall.rows > most_entries) {
    fail<size_error>(operation, "a member of ", tall.rows, " x ", tall.cols,
                     " has more than 2^26 entries; pass each to the call for one matrix");
  }
  const auto cols = static_cast<int>(tall.cols);
  return {static_cast<int>(tall.rows), cols, has_right ? cols : 0, work_cols};
}

/// Vectors that are not wanted have no columns.
template <class T>
struct eigen_routine {
  spectrum_layout<T> layout;
  triangle half;
  batch_operand<const T> a;
  batch_operand<part_t<T>> values;
  batch_operand<T> vectors;

  template <class Team>
  KERNELS_HOST_DEVICE member_status operator()(Team team, std::int64_t k, T* all) const {
    copy_member(team, a.member(k), layout.matrix(all));
    team.sync();
    const member_status status =
        detail::diagonalize(team, half, layout.matrix(all), vectors.first.cols > 0,
                            layout.values(all), layout.work(all));
    copy_member(team, layout.values(all), values.member(k));
    if (status.ok()) copy_member(team, layout.matrix(all), vectors.member(k));
    return status;
  }
};

template <class T>
struct svd_routine {
  spectrum_layout<T> layout;
  batch_operand<const T> a;
  batch_operand<part_t<T>> values;
  batch_operand<T> u, vh;

  template <class Team>
  KERNELS_HOST_DEVICE member_status operator()(Team team, std::int64_t k, T* all) const {
    copy_member(team, a.member(k), layout.matrix(all));
    team.sync();
    const member_status status = detail::decompose_singular(
        team, layout.matrix(all), layout.values(all), layout.vh(all), layout.work(all));
    copy_member(team, layout.values(all), values.member(k));
    if (!status.ok()) return status;
    copy_member(team, layout.matrix(all), u.member(k));
    copy_member(team, layout.vh(all), vh.member(k));
    return status;
  }
};

/// Vectors are written after A is read, so they may be A itself.
template <class T, class Space, class Values>
void check_vectors(const char* operation, batch_view<const T, Space> a, Values values,
                   const char* name, batch_view<T, Space> vectors,
                   vector_view<member_status, Space> status) {
  checked_run(operation, {{name, vectors}, {"values", values}}, status);
  if (overlap_of(detail::erase_type(a), detail::erase_type(vectors)) == overlap::partial)
    fail(operation, name, " partly overlaps A; pass the same entries or separate ones");
}

}  // namespace kernels::impl::dense

namespace kernels::detail {

template <class T, class Space>
void batched_kernels<T, Space>::symmetric_eigen(const exec_type& exec, triangle half, input a,
                                                reals values, bool with_vectors,
                                                output eigenvectors, statuses status) {
  using namespace impl::dense;
  using N = native_t<T, Space>;
  const char* const name = "batched::symmetric_eigen";
  check_choices(name, half);
  check_square_operand(name, a);
  check_beside(name, a, "values", as_batch(values));
  const batch_run run = checked_run(name, {{"A", a}, {"values", as_batch(values)}}, status);
  if (with_vectors) {
    check_shaped(name, "A", a, "vectors", eigenvectors, a.extent(0), a.extent(0));
    check_vectors(name, a, as_batch(values), "vectors", eigenvectors, status);
  }
  const auto layout = layout_for(name, members_of(a).first, false, eigen_work_columns);
  run_free_teams<N>(exec, name, run, layout.needs(),
                    eigen_routine<N>{layout, half, members_of(a), members_of(as_batch(values)),
                                     members_of(eigenvectors)});
}

template <class T, class Space>
void batched_kernels<T, Space>::svd(const exec_type& exec, input a, reals values, bool with_vectors,
                                    output u, output vh, statuses status) {
  using namespace impl::dense;
  using N = native_t<T, Space>;
  const char* const name = "batched::svd";
  check_beside(name, a, "values", as_batch(values));
  const batch_run run = checked_run(name, {{"A", a}, {"values", as_batch(values)}}, status);
  if (with_vectors) {
    check_shaped(name, "A", a, "U", u, a.extent(0), values.extent(0));
    check_shaped(name, "A", a, "Vh", vh, values.extent(0), a.extent(1));
    check_vectors(name, a, as_batch(values), "U", u, status);
    check_vectors(name, a, as_batch(values), "Vh", vh, status);
    check_disjoint(name, "U", u, "Vh", vh);
  }
  // A wide matrix is taken transposed, which exchanges the two sets of vectors.
  const bool is_wide = a.extent(0) < a.extent(1);
  const auto tall = members_of(a).transposed_if(is_wide);
  const auto layout = layout_for(name, tall.first, with_vectors, svd_work_columns);
  run_free_teams<N>(exec, name, run, layout.needs(),
                    svd_routine<N>{layout, tall, members_of(as_batch(values)),
                                   members_of(is_wide ? vh : u).transposed_if(is_wide),
                                   members_of(is_wide ? u : vh).transposed_if(is_wide)});
}

}  // namespace kernels::detail
