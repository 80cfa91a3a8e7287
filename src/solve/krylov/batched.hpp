// The entries of <kernels/solve/batched.hpp>. The methods of the large solvers run here too, each
// inside one thread or one warp.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kernels/solve/batched.hpp>

#include "core/compensated.hpp"
#include "core/memory/temporary.hpp"
#include "core/parallel/teams.hpp"
#include "solve/krylov/bicgstab.hpp"
#include "solve/krylov/cg.hpp"
#include "solve/krylov/checks.hpp"
#include "solve/krylov/gmres.hpp"
#include "solve/krylov/passes.hpp"
#include "sparse/format/inverse_diagonal.hpp"
#include "sparse/format/unvalidated.hpp"

namespace kernels::impl::krylov {

/// Its index widths are data, so that the methods are compiled once for each scalar.
struct member_pattern {
  std::int64_t rows, entries;
  const void *offsets, *columns;
  bool has_wide_offsets, has_wide_columns;

  KERNELS_HOST_DEVICE static std::int64_t read(const void* integers, bool are_wide,
                                               std::int64_t i) {
    return are_wide ? static_cast<const std::int64_t*>(integers)[i]
                    : static_cast<const std::int32_t*>(integers)[i];
  }
  KERNELS_HOST_DEVICE std::int64_t start(std::int64_t row) const {
    return read(offsets, has_wide_offsets, row);
  }
  KERNELS_HOST_DEVICE std::int64_t column(std::int64_t k) const {
    return read(columns, has_wide_columns, k);
  }

  /// The place of a fault, as `refuse_indices` takes it.
  template <class Team>
  KERNELS_HOST_DEVICE first_index find_fault(Team team) const {
    first_index fault =
        first_index::when(rows > 0 && (start(0) != 0 || start(rows) != entries), in_offsets);
    KERNELS_ROLLED
    for (std::int64_t row = team.rank; row < rows; row += team.size)
      fault = fault + first_index::when(start(row + 1) < start(row), in_offsets);
    KERNELS_ROLLED
    for (std::int64_t k = team.rank; k < entries; k += team.size)
      fault = fault + first_index::when(!is_column(column(k), rows), k);
    return team.sum(fault);
  }
};

/// The context of iteration.hpp for one member. All threads of its team make each call.
template <class Team, class T>
struct member_context {
  Team team;
  member_pattern a;
  strided<const T> values;
  T* inverse_diagonal;  ///< null without Jacobi
  double largest = 0;
  part_t<T>* row_weights = nullptr;
  bool has_weighted_rows = false;

  KERNELS_HOST_DEVICE bool is_preconditioned() const { return inverse_diagonal != nullptr; }
  KERNELS_HOST_DEVICE const T* diagonal() const { return inverse_diagonal; }
  KERNELS_HOST_DEVICE const part_t<T>* weights() const { return row_weights; }

  /// Puts the weights in `room`, if the rows need any.
  KERNELS_HOST_DEVICE void weigh_rows(weighting how, part_t<T>* room, T* room_for_diagonal) {
    size_range own;
    KERNELS_ROLLED
    for (std::int64_t row = team.rank; row < a.rows; row += team.size) {
      part_t<T> size = 0;
      KERNELS_ROLLED
      for (std::int64_t k = a.start(row); k < a.start(row + 1); ++k)
        size = larger(size, largest_part(values[k]));
      room[row] = size;
      own = own + size_range::of(size);
    }
    const size_range all = team.sum(own);
    largest = all.greatest;
    if (!all.exceeds(even_spread)) return;
    KERNELS_ROLLED
    for (std::int64_t row = team.rank; row < a.rows; row += team.size)
      room[row] = weight_of(room[row], all);
    row_weights = room;
    if (how == weighting::in_rows || is_preconditioned() || !all.exceeds(wide_spread)) return;
    // CG takes the sizes of the diagonal in the place of M, or else the weights.
    inverse_diagonal = room_for_diagonal;
    invert_diagonal();
    KERNELS_ROLLED
    for (std::int64_t row = team.rank; row < a.rows; row += team.size) {
      const T inverse = inverse_diagonal[row];
      inverse_diagonal[row] = T{is_usable_inverse(inverse) ? largest_part(inverse) : room[row]};
    }
  }
  KERNELS_HOST_DEVICE void apply_weights_to_rows(bool applies) { has_weighted_rows = applies; }

  /// Returns the first row that cannot be inverted.
  KERNELS_HOST_DEVICE first_index invert_diagonal() const {
    first_index failed;
    for (std::int64_t row = team.rank; row < a.rows; row += team.size) {
      const T entry = chunked_sum<T>(a.start(row), a.start(row + 1), [&](std::int64_t k) {
        return a.column(k) == row ? values[k] : T{};
      });
      inverse_diagonal[row] = divide(T{1}, entry);
      failed = failed + first_index::when(!is_usable_inverse(inverse_diagonal[row]), row);
    }
    return team.sum(failed);
  }

  KERNELS_HOST_DEVICE void multiply(strided<const T> x, T* y, const part_t<T>* factors) const {
    for (std::int64_t row = team.rank; row < a.rows; row += team.size) {
      const T sum = chunked_sum<T>(a.start(row), a.start(row + 1),
                                   [&](std::int64_t k) { return values[k] * x[a.column(k)]; });
      y[row] = factors == nullptr ? sum : sum * factors[row];
    }
    team.sync();
  }
  KERNELS_HOST_DEVICE void multiply(strided<const T> x, T* y) const {
    multiply(x, y, has_weighted_rows ? row_weights : nullptr);
  }
  KERNELS_HOST_DEVICE void multiply_exactly(strided<const T> x, T* y) const {
    multiply(x, y, nullptr);
  }
  KERNELS_HOST_DEVICE static constexpr bool knows_entries() { return true; }
  KERNELS_HOST_DEVICE double largest_entry() const { return largest; }
  KERNELS_HOST_DEVICE double rounding_of_product(strided<const T> x) const {
    return likely_rounding<T>(a.entries, total(size_of_entry<T>{x}));
  }
  KERNELS_HOST_DEVICE void refine_residual(strided<const T> b, strided<const T> x, T* r) const {
    subtract_rows(team, a, values, b, x, r);
  }
  KERNELS_OUTLINED KERNELS_HOST_DEVICE static void subtract_rows(Team all, member_pattern pattern,
                                                                 strided<const T> entries,
                                                                 strided<const T> b,
                                                                 strided<const T> x, T* r) {
    for (std::int64_t row = all.rank; row < pattern.rows; row += all.size) {
      row_product<T> sum;
      KERNELS_ROLLED
      for (std::int64_t k = pattern.start(row); k < pattern.start(row + 1); ++k)
        sum = sum + row_product<T>::of(entries[k], x[pattern.column(k)]);
      r[row] = converted<T>(sum.subtracted_from(b[row]));
    }
    all.sync();
  }
  KERNELS_HOST_DEVICE const T* precondition(const T* x, T* y, rounding /*allowed*/ = {}) const {
    if (!is_preconditioned()) return x;
    KERNELS_ROLLED
    for (std::int64_t i = team.rank; i < a.rows; i += team.size)
      y[i] = inverse_diagonal[i] * (has_weighted_rows ? x[i] / row_weights[i] : x[i]);
    team.sync();
    return y;
  }

  template <class Element>
  KERNELS_HOST_DEVICE void each(const char* /*label*/, Element element) const {
    if (!prepare(element)) return;
    KERNELS_ROLLED
    for (std::int64_t i = team.rank; i < a.rows; i += team.size) element(i);
    team.sync();
  }
  template <class Element>
  KERNELS_HOST_DEVICE void once(const char* /*label*/, const Element& element) const {
    team.sync();
    if (team.rank == 0) element(0);
    team.sync();
  }
  template <class Element>
  KERNELS_HOST_DEVICE sum_of<Element> total(const Element& element) const {
    return team.sum(chunked_sum<sum_of<Element>>(team.rank, a.rows, element, team.size));
  }
  template <class Element>
  KERNELS_HOST_DEVICE void sum(const char* /*label*/, Element element) const {
    if (!prepare(element)) return;
    const sum_of<Element> all = total(element);
    if (team.rank == 0) element.finish(all);
    team.sync();
  }
  template <class Element>
  KERNELS_HOST_DEVICE double norm(const Element& squares) const {
    return norm_of(team, a.rows, squares);
  }
  template <class Element>
  KERNELS_OUTLINED KERNELS_HOST_DEVICE static double norm_of(Team all, std::int64_t rows,
                                                             Element squares) {
    return all.sum(chunked_sum<sum_of<Element>>(all.rank, rows, squares, all.size)).value();
  }

  KERNELS_HOST_DEVICE void project(krylov_basis<T> basis, const T* w, T* h) const {
    KERNELS_ROLLED
    for (int k = 0; k < *basis.width; ++k) {
      const T product = total(dense::dot_term<T>{{&basis(0, k), 1}, {w, 1}, true});
      if (team.rank == 0) h[k] = product;
    }
    team.sync();
  }
  KERNELS_HOST_DEVICE void subtract(krylov_basis<T> basis, const T* h, T* w) const {
    each("", subtract_combination<T>{basis, h, w});
  }

  template <class Method>
  KERNELS_HOST_DEVICE iteration_state iterate(Method& method, const iteration_state& first) {
    method.start(*this, first);
    while (method.scalars->running()) method.step(*this);
    return *method.scalars;
  }
  template <class Method>
  KERNELS_HOST_DEVICE iteration_state iterate_unwatched(Method& method,
                                                        const iteration_state& first) {
    return iterate(method, first);
  }
};

template <class T, class Method>
struct solve_member {
  static constexpr std::int64_t alignment = 16;

  member_pattern a;
  tile<const T> values, b;
  tile<T> x;
  strided<member_result> results;
  solve_goal goal;
  method_shape shape;
  fault_reporter report;

  std::int64_t bytes() const {
    carver memory(nullptr, alignment);
    const Method unused(memory, shape);
    memory.take<T>(a.rows);
    memory.take<part_t<T>>(a.rows);
    return memory.used();
  }

  template <class Team>
  KERNELS_HOST_DEVICE void operator()(Team team, std::int64_t member, std::byte* block) const {
    if (const first_index fault = a.find_fault(team); fault.index != first_index::none) {
      if (team.rank != 0) return;
      results[member] = {solve_status::breakdown, -1, 0, NAN, NAN};
      return report(fault.index);
    }
    carver memory(block, alignment);
    Method method(memory, shape);
    T* const diagonal = memory.take<T>(a.rows);
    member_context<Team, T> context{
        team,
        a,
        {values.data + (values.cols == 1 ? 0 : member) * values.col_stride, values.row_stride},
        shape.is_preconditioned ? diagonal : nullptr};
    const first_index singular =
        shape.is_preconditioned ? context.invert_diagonal() : first_index{};
    const bool is_singular = singular.index != first_index::none;
    context.weigh_rows(Method::takes_weights, memory.take<part_t<T>>(a.rows), diagonal);
    solve_goal own_goal = goal;
    if (is_singular) own_goal.max_iterations = 0;  // which still finds the guess's residual
    const auto solve_in = [&](member_context<Team, T> own) {
      return passes<member_context<Team, T>, Method, T>(
                 own, method, own_goal, {b.data + member * b.col_stride, b.row_stride},
                 {x.data + member * x.col_stride, x.row_stride})
          .solve();
    };
    // A GPU gets a second copy of the code, in which null weights are a constant and take no
    // registers.
    const solve_outcome end =
        context.weights() != nullptr
            ? solve_in(context)
            : solve_in({team, a, context.values, context.inverse_diagonal, context.largest});
    if (team.rank != 0) return;
    results[member] = {
        status_of(is_singular && end.reason == halt::out_of_iterations ? halt::singular
                                                                       : end.reason),
        is_singular ? static_cast<std::int32_t>(singular.index) : -1, end.iterations,
        end.relative_residual, end.scaled_residual};
  }
};

}  // namespace kernels::impl::krylov

namespace kernels {

template <class T, class Space, class Index, class Offset>
void detail::batched_solvers<T, Space, Index, Offset>::solve(
    const typename Space::exec& exec, batch_method method,
    csr_pattern<Space, Index, Offset> pattern, matrix_view<const T, Space> values,
    matrix_view<const T, Space> b, matrix_view<T, Space> x,
    vector_view<member_result, Space> results, const batch_solver_options& options) {
  using scalar = impl::native_t<T, Space>;
  const std::string name = method == batch_method::cg      ? "batched::cg"
                           : method == batch_method::gmres ? "batched::gmres"
                                                           : "batched::bicgstab";
  const std::int64_t n = pattern.rows(), members = b.extent(1);
  const impl::krylov::solve_goal goal = impl::krylov::checked_goal<T>(
      name, {options.tolerance, options.absolute_tolerance, options.max_iterations});
  std::int64_t restart = options.restart;
  impl::krylov::restart_row(restart).check(name);
  if (options.preconditioner < batch_preconditioner::jacobi ||
      options.preconditioner > batch_preconditioner::none) {
    impl::fail(name, static_cast<int>(options.preconditioner), " is not a batch_preconditioner");
  }
  impl::check_pattern(name, pattern);
  impl::check_square(name, n, pattern.cols());
  if (n > INT32_MAX) impl::fail<size_error>(name, n, " rows are too many for a batch");
  const auto a = impl::shape_of(n, n);
  impl::check_shaped(name, "A", a, "b", b, n, members);
  impl::check_shaped(name, "b", b, "x", x, n, members);
  impl::check_shaped(name, "b", b, "results", results, members);
  impl::check_operand(name, "values", values);
  if (values.extent(0) != pattern.nnz() || (values.extent(1) != members && values.extent(1) != 1)) {
    impl::fail(name, "the pattern has ", pattern.nnz(), " entries and b ", members,
               " members, but values is ", values.extent(0), " x ", values.extent(1));
  }
  impl::check_disjoint(name, "b", b, "x", x);
  impl::check_disjoint(name, "values", values, "x", x);

  impl::deferred_fault fault =
      impl::index_fault(exec, "batched solve", impl::native_pattern(pattern));
  const auto run = [&]<class Method>() {
    const impl::krylov::solve_member<scalar, Method> work{
        {n, pattern.nnz(), pattern.row_offsets().data(), pattern.column_indices().data(),
         sizeof(Offset) == 8, sizeof(Index) == 8},
        impl::native(values),
        impl::native(b),
        impl::native(x),
        impl::native(results),
        goal,
        {n, options.preconditioner == batch_preconditioner::jacobi,
         method == batch_method::gmres
             ? impl::krylov::basis_size(name, restart, options.max_iterations, n)
             : 0},
        fault.reporter()};
    impl::for_each_team(exec, name.c_str(), members, work.bytes(), work);
    fault.throw_on_host();
  };
  if (method == batch_method::cg) return run.template operator()<impl::krylov::cg_method<scalar>>();
  if (method == batch_method::gmres)
    return run.template operator()<impl::krylov::gmres_method<scalar>>();
  run.template operator()<impl::krylov::bicgstab_method<scalar>>();
}

}  // namespace kernels
