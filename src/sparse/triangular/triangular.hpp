// The entries of <kernels/sparse/triangular.hpp>.
#pragma once

#include <optional>

#include <kernels/sparse/triangular.hpp>

#include "core/memory/array_watch.hpp"
#include "core/memory/use_guard.hpp"
#include "core/mode_checks.hpp"
#include "core/slot.hpp"
#include "sparse/format/inverse_diagonal.hpp"
#include "sparse/triangular/substitution.hpp"

namespace kernels::impl::triangular {

[[noreturn]] inline void refuse_triangle(const char* operation, std::int64_t row) {
  refuse_row(operation, "the diagonal entry", row, not_invertible,
             "the triangle is singular, unless you meant diagonal_kind::unit");
}

}  // namespace kernels::impl::triangular

namespace kernels {

template <class T, class Space, class Index, class Offset>
struct KERNELS_PRIVATE triangular_plan<T, Space, Index, Offset>::state {
  static constexpr const char* name = "triangular_plan";

  bsr_view<const T, Space, Index, Offset> a;
  triangle part;
  triangular_options options;
  impl::triangular::substitution<T, Space, Index, Offset> strict;
  impl::work_vector<T, Space> inverse_diagonal;  ///< empty for a unit diagonal
  impl::first_index singular_row{};              ///< on the host; a GPU finds it as it solves
  impl::use_guard guard{};
  impl::array_watch watch{};

  impl::native_t<T, Space>* inverse() { return impl::native(inverse_diagonal.view()).data; }
  bool applies_same_as(const state& other) const {
    return watch.sees_same_as(other.watch) && part == other.part &&
           options.mode == other.options.mode && options.diagonal == other.options.diagonal;
  }
};

template <class T, class Space, class Index, class Offset>
triangular_plan<T, Space, Index, Offset>::triangular_plan(const exec_type& exec,
                                                          bsr_view<const T, Space, Index, Offset> a,
                                                          triangle part,
                                                          const triangular_options& options) {
  const char* const name = state::name;
  impl::check_choices(name, part, options.mode, options.diagonal);
  impl::triangular::check_sweeps(name, "sweeps", options.sweeps);
  impl::validate_square(name, exec, a);
  state_ = impl::slot_with_plan(std::unique_ptr<state>(
      new state{a,
                part,
                options,
                {exec,
                 name,
                 impl::arrange(exec, name, impl::native(a), options.mode),
                 {detail::transposes(options.mode) ? impl::triangular::other_half(part) : part},
                 options.sweeps},
                {exec, name, options.diagonal == diagonal_kind::unit ? 0 : a.rows()}}));
  state_->state->watch.add(a);
  update_values(exec);
  check(exec);
}

template <class T, class Space, class Index, class Offset>
triangular_plan<T, Space, Index, Offset>::triangular_plan(triangular_plan&& other) noexcept
    : state_(impl::moved_plan(other.state_)) {}

template <class T, class Space, class Index, class Offset>
auto triangular_plan<T, Space, Index, Offset>::operator=(triangular_plan other) noexcept
    -> triangular_plan& {
  impl::assign_plan(state_, std::move(other.state_));
  return *this;
}

template <class T, class Space, class Index, class Offset>
triangular_plan<T, Space, Index, Offset>::triangular_plan(impl::shared_slot<state> shared) noexcept
    : state_(std::move(shared)) {}

template <class T, class Space, class Index, class Offset>
triangular_plan<T, Space, Index, Offset>::~triangular_plan() = default;

template <class T, class Space, class Index, class Offset>
void triangular_plan<T, Space, Index, Offset>::run(const exec_type& exec,
                                                   matrix_view<const T, Space> b,
                                                   matrix_view<T, Space> x) const {
  state& plan = impl::alive(state::name, state_);
  plan.watch.check(state::name);
  impl::check_shaped(state::name, "A", impl::shape_of(rows(), rows()), "b", b, rows(), b.extent(1));
  impl::check_elementwise(state::name, "b", b, "x", x);
  impl::check_disjoint(state::name, impl::named_a.values, plan.a.values(), "x", x);
  if (plan.singular_row.found())
    impl::triangular::refuse_triangle(state::name, plan.singular_row.index);
  const impl::deferred_fault fault(exec, state::name, impl::triangular::refuse_triangle);
  std::optional<impl::turn<exec_type>> sole_use;
  if (plan.strict.has_workspace()) sole_use.emplace(exec, plan.guard);
  for (std::int64_t j = 0; j < b.extent(1); ++j) {
    plan.strict.solve(exec, {.b = impl::native(b.column(j)),
                             .x = impl::native(x.column(j)),
                             .inverse_diagonal = plan.inverse(),
                             .report_singular = fault.reporter()});
  }
}

template <class T, class Space, class Index, class Offset>
void triangular_plan<T, Space, Index, Offset>::update_values(const exec_type& exec) {
  state& plan = impl::alive(state::name, state_);
  const auto a = impl::native(matrix());
  plan.strict.update_values(exec, a.values, detail::conjugates(plan.options.mode));
  if (plan.inverse_diagonal.size() == 0) return;
  impl::invert_diagonal(exec, state::name, a, plan.inverse(), 1,
                        detail::conjugates(plan.options.mode));
  if constexpr (Space::kind == memory_kind::host)
    plan.singular_row = impl::first_unusable_inverse(exec, state::name, plan.inverse(), rows());
}

template <class T, class Space, class Index, class Offset>
void triangular_plan<T, Space, Index, Offset>::check(const exec_type& exec) const {
  state& plan = impl::alive(state::name, state_);
  const impl::first_index row =
      impl::first_unusable_inverse(exec, state::name, plan.inverse(), plan.inverse_diagonal.size());
  if (row.found()) impl::triangular::refuse_triangle(state::name, row.index);
}

template <class T, class Space, class Index, class Offset>
bsr_view<const T, Space, Index, Offset> triangular_plan<T, Space, Index, Offset>::matrix() const {
  const state& plan = impl::alive(state::name, state_);
  plan.watch.check(state::name);
  return plan.a;
}

template <class T, class Space, class Index, class Offset>
triangle triangular_plan<T, Space, Index, Offset>::part() const {
  return impl::alive(state::name, state_).part;
}

template <class T, class Space, class Index, class Offset>
triangular_options triangular_plan<T, Space, Index, Offset>::options() const {
  return impl::alive(state::name, state_).options;
}

template <class T, class Space, class Index, class Offset>
std::int64_t triangular_plan<T, Space, Index, Offset>::rows() const {
  return impl::alive(state::name, state_).a.rows();
}

template <class T, class Space, class Index, class Offset>
std::int64_t triangular_plan<T, Space, Index, Offset>::cols() const {
  return rows();
}

template <class T, class Space, class Index, class Offset>
std::int64_t triangular_plan<T, Space, Index, Offset>::level_count() const {
  return impl::alive(state::name, state_).strict.level_count();
}

template <class T, class Space, class Index, class Offset>
std::size_t triangular_plan<T, Space, Index, Offset>::workspace_bytes() const {
  const state& plan = impl::alive(state::name, state_);
  return plan.strict.bytes() + impl::bytes_of(plan.inverse_diagonal);
}

}  // namespace kernels
