// The entries of <kernels/sparse/assemble.hpp>.
#pragma once

#include <memory>
#include <utility>

#include <kernels/dense/vector.hpp>
#include <kernels/sparse/assemble.hpp>

#include "core/mode_checks.hpp"
#include "sparse/format/index_lists.hpp"
#include "sparse/merge/matrix_plan.hpp"
#include "sparse/merge/merged_values.hpp"

namespace kernels::impl::edit {

/// The state of a plan whose result is one merge. `Holder` is that of `matrix_plan`.
template <class Holder, class T, class Space, class Index, class Offset>
struct merging_state : Holder {
  merging_state(const typename Space::exec& exec, const char* operation,
                derived_pattern<typename Space::exec, Index, Offset> pattern)
      : merger(exec, operation, std::move(pattern.map)) {
    this->result = matrix_on<T, Space>(exec, operation, pattern);
  }
  std::size_t bytes() const override { return merger.bytes(); }
  void refresh(const typename Space::exec& exec, bool accumulates = false) {
    merger.run(exec, items, this->result.values(), accumulates);
  }

  value_merger<T, Space, Offset> merger;
  item_values<native_t<T, Space>> items{};
};

/// The pattern of a caller's triplets, which it checks.
template <class Offset, class Index, class Space>
derived_pattern<typename Space::exec, Index, Offset> merge_triplets(
    const typename Space::exec& exec, const char* operation, std::int64_t rows, std::int64_t cols,
    vector_view<const Index, Space> row_indices, vector_view<const Index, Space> columns,
    negative_indices negatives) {
  check_triplets<Offset>(exec, operation, rows, cols, row_indices, columns, negatives);
  vector<Index, workspace_of<Space>> row_copy, column_copy;
  const auto contiguous = [&](vector_view<const Index, Space> list, auto& copy) -> const Index* {
    if (list.stride(0) == 1) return list.data();
    copy = copy_to<workspace_of<Space>>(exec, list);
    return copy.data();
  };
  return pattern_merger<Space, Index, Offset>::merge(
      exec, operation, rows, cols,
      {row_indices.size(), contiguous(row_indices, row_copy), contiguous(columns, column_copy)});
}

/// Returns whether the rows of both are sorted and merged.
template <class T, class Space, class Index, class Offset>
bool validate_terms(const typename Space::exec& exec, csr_view<const T, Space, Index, Offset> a,
                    csr_view<const T, Space, Index, Offset> b) {
  check_matrix("add", a);
  check_matrix("add", b, named_b);
  check_same_size("add", a, b);
  return validate_operands("add", exec, "A", a, "B", b);
}

}  // namespace kernels::impl::edit

namespace kernels {

template <class T, class Space, class Index, class Offset>
struct KERNELS_PRIVATE add_plan<T, Space, Index, Offset>::state
    : impl::edit::merging_state<typename add_plan::holder, T, Space, Index, Offset> {
  using state::merging_state::merging_state;
};

template <class T, class Space, class Index, class Offset>
add_plan<T, Space, Index, Offset>::add_plan(const typename Space::exec& exec, T alpha, operand a,
                                            T beta, operand b) {
  const bool are_sorted = impl::edit::validate_terms<T, Space, Index, Offset>(exec, a, b);
  auto made = std::make_unique<state>(exec, "add",
                                      impl::pattern_merger<Space, Index, Offset>::united(
                                          exec, "add", impl::native_pattern(a),
                                          impl::native_pattern(b), impl::sorted_if(are_sorted)));
  made->items = {impl::native(a.values()), false, a.nnz(), impl::native(b.values()).data};
  made->operands.add(a, b);
  this->state_ = std::move(made);
  update_values(exec, alpha, beta);
  exec.fence("add");
}

template <class T, class Space, class Index, class Offset>
void add_plan<T, Space, Index, Offset>::update_values(const typename Space::exec& exec) {
  impl::refreshable<state>("add", this->state_).refresh(exec);
}

template <class T, class Space, class Index, class Offset>
void add_plan<T, Space, Index, Offset>::update_values(const typename Space::exec& exec, T alpha,
                                                      T beta) {
  auto& plan = impl::refreshable<state>("add", this->state_);
  plan.items.alpha = impl::scalar_cast<impl::native_t<T, Space>>(alpha);
  plan.items.beta = impl::scalar_cast<impl::native_t<T, Space>>(beta);
  plan.refresh(exec);
}

template <class T, class Space, class Index, class Offset>
csr_matrix<T, Space, Index, Offset> detail::sum_kernels<T, Space, Index, Offset>::add(
    const typename Space::exec& exec, T alpha, input a, T beta, input b) {
  using scalar = impl::native_t<T, Space>;
  using merger = impl::pattern_merger<Space, Index, Offset>;
  const bool are_sorted = impl::edit::validate_terms(exec, a, b);
  const auto first = impl::native(a), second = impl::native(b);
  const impl::item_values<scalar> items{impl::native(a.values()),
                                        false,
                                        a.nnz(),
                                        second.values,
                                        impl::scalar_cast<scalar>(alpha),
                                        impl::scalar_cast<scalar>(beta)};
  if (!are_sorted) {
    return impl::merged_matrix<T, Space>(exec, "add", merger::united(exec, "add", first, second),
                                         items);
  }
  auto both = merger::union_of(exec, "add", first, second);
  vector<Index, Space> columns(exec, without_initializing, "add", both.nnz);
  vector<T, Space> values(exec, without_initializing, "add", both.nnz);
  Index* const to_columns = columns.data();
  scalar* const to_values = impl::native(values.view()).data;
  // Each entry gets the bits that a plan's map would give it.
  impl::for_each_united(
      exec, "add", both, [=] KERNELS_ON_BACKEND(const impl::united_entry<Index>& at) {
        const std::int64_t b_item = items.split + at.in_b.entry;
        const scalar term = items[at.in_a.exists ? at.in_a.entry : b_item];
        to_values[at.entry] = at.in_a.exists && at.in_b.exists ? term + items[b_item] : term;
        to_columns[at.entry] = at.column;
      });
  auto offsets = copy_to<Space>(exec, std::move(both.offsets));
  exec.fence("add");
  return {a.rows(), a.cols(), std::move(offsets), std::move(columns), std::move(values)};
}

template <class T, class Space, class Index, class Offset>
struct KERNELS_PRIVATE transpose_plan<T, Space, Index, Offset>::state
    : impl::edit::merging_state<typename transpose_plan::holder, T, Space, Index, Offset> {
  using state::merging_state::merging_state;
};

template <class T, class Space, class Index, class Offset>
transpose_plan<T, Space, Index, Offset>::transpose_plan(
    const typename Space::exec& exec, detail::lasting<csr_matrix<T, Space, Index, Offset>> a,
    mode how) {
  impl::check_choices("transpose", how);
  const bool is_sorted = impl::validate_matrix("transpose", exec, a);
  auto made = std::make_unique<state>(exec, "transpose",
                                      impl::pattern_merger<Space, Index, Offset>::oriented(
                                          exec, "transpose", impl::native_pattern(a),
                                          detail::transposes(how), impl::sorted_if(is_sorted)));
  made->items = {impl::native(a.values()), detail::conjugates(how)};
  made->operands.add(a);
  this->state_ = std::move(made);
  update_values(exec);
  exec.fence("transpose");
}

template <class T, class Space, class Index, class Offset>
void transpose_plan<T, Space, Index, Offset>::update_values(const typename Space::exec& exec) {
  impl::refreshable<state>("transpose", this->state_).refresh(exec);
}

template <class T, class Space, class Index, class Offset>
struct KERNELS_PRIVATE assembly_plan<T, Space, Index, Offset>::state
    : impl::edit::merging_state<typename assembly_plan::holder, T, Space, Index, Offset> {
  using state::merging_state::merging_state;

  void take(const typename Space::exec& exec, vector_view<const T, Space> values,
            bool accumulates) {
    impl::check_operand("assembly_plan", "values", values);
    if (values.size() != triplets) {
      impl::fail("assembly_plan", "there are ", triplets, " triplets, but ", values.size(),
                 " values");
    }
    impl::check_disjoint("assembly_plan", "values", values, "the result", this->result.values());
    this->items = {impl::native(values)};
    this->refresh(exec, accumulates);
  }

  std::int64_t triplets = 0;
};

template <class T, class Space, class Index, class Offset>
assembly_plan<T, Space, Index, Offset>::assembly_plan(
    const typename Space::exec& exec, std::int64_t rows, std::int64_t cols,
    vector_view<const Index, Space> row_indices, vector_view<const Index, Space> column_indices) {
  auto made = std::make_unique<state>(
      exec, "assembly_plan",
      impl::edit::merge_triplets<Offset>(exec, "assembly_plan", rows, cols, row_indices,
                                         column_indices, impl::negative_indices::skipped));
  made->triplets = row_indices.size();
  fill(exec, made->result.values(), T{});
  this->state_ = std::move(made);
  exec.fence("assembly_plan");
}

template <class T, class Space, class Index, class Offset>
void assembly_plan<T, Space, Index, Offset>::set_values(const typename Space::exec& exec,
                                                        vector_view<const T, Space> values) {
  impl::refreshable<state>("assembly_plan", this->state_).take(exec, values, false);
}

template <class T, class Space, class Index, class Offset>
void assembly_plan<T, Space, Index, Offset>::add_values(const typename Space::exec& exec,
                                                        vector_view<const T, Space> values) {
  impl::refreshable<state>("assembly_plan", this->state_).take(exec, values, true);
}

}  // namespace kernels
