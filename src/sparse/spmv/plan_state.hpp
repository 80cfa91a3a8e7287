// What an SpMV plan holds: its engine, and what it knows of the caller's arrays.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <kernels/sparse/assemble.hpp>
#include <kernels/sparse/edit.hpp>

#include "core/memory/array_watch.hpp"
#include "core/memory/use_guard.hpp"
#include "sparse/format/fingerprint.hpp"
#include "sparse/format/precise_residual.hpp"
#include "sparse/format/row_sizes.hpp"
#include "sparse/merge/derived_csr.hpp"
#include "sparse/spmv/checks.hpp"
#include "sparse/spmv/engines.hpp"
#include "sparse/spmv/stored_matrix.hpp"
#include "sparse/spmv/whole_rows.hpp"

namespace kernels::impl::spmv {

template <class T, class Space, class Index, class Offset>
class plan_state : public detail::stored_matrix<T, Space> {
  using exec_type = typename Space::exec;
  using scalar = native_t<T, Space>;
  using engine_pointer = std::unique_ptr<spmv_engine<exec_type, scalar>>;

 public:
  plan_state(const exec_type& exec, bsr_view<const T, Space, Index, Offset> matrix,
             const spmv_options& chosen, detail::plan_owner owner,
             std::shared_ptr<whole_rows<T, Space, Index, Offset>> made = {})
      : a(matrix),
        options(chosen),
        copy(std::move(made)),
        is_callers_(owner == detail::plan_owner::caller),
        dots_(exec, detail::transposes(options.mode) ? a.cols() : a.rows()) {
    if (is_callers_) watch.add(a);
    if (is_callers_) known_ = fingerprint_of(exec, "spmv_plan", native(a));
    if (a.nnz() == 0) return;
    engine = make_engine(exec, native(a), options,
                         is_callers_ ? value_storage::snapshot : value_storage::in_place);
  }

  void check_matrix_is_there() const {
    watch.check("spmv_plan");
    if (copy) copy->watch().check("spmv_plan");
  }

  void run(const exec_type& exec, const detail::spmv_operands<T, Space>& operands) {
    check_matrix_is_there();
    check_operands(options.mode, a, operands);
    const auto p = product_of(options.mode, operands);
    dot_request<scalar> dot;
    if (operands.form == detail::spmv_form::product_and_dot)
      dot = {native(operands.w), native(operands.dot).data};
    const bool has_workspace = (engine && engine->has_workspace()) ||
                               (dot.result != nullptr && Space::kind != memory_kind::host);
    std::optional<turn<exec_type>> sole_use;
    if (is_callers_ && has_workspace) sole_use.emplace(exec, guard_);
    const bool took_dot =
        !finish_without_matrix(exec, a.nnz(), p) && engine->multiply(exec, p, dot);
    if (dot.result != nullptr && !took_dot)
      dots_.run(exec, "spmv dot", p.z.rows, product_dot_term<scalar>{dot, p.z.read_only()});
  }

  /// A hash would double its time, so it leaves to `follow` to find out what it has copied.
  void update_values(const exec_type& exec) {
    check_matrix_is_there();
    holds_known_values_ = false;
#ifdef __CUDACC__
    is_updated_by_graph_ = is_updated_by_graph_ || is_capturing(exec.stream(), "update_values");
#endif
    if (copy) copy->update_values(exec);
    if (engine) engine->update_values(exec);
  }

  vector_view<const T, Space> values() const final {
    check_matrix_is_there();
    return copy ? copy->given_values() : a.values();
  }

  void follow_copy(const exec_type& exec, const char* operation) final {
    if (copy) copy->follow(exec, operation);
  }

  detail::matrix_version version() final {
    const std::scoped_lock lock(guard_.mutex);
    return {known_.values, missed_updates_};
  }

  detail::matrix_version follow(const exec_type& exec, const char* operation,
                                bool is_announced) final {
    check_matrix_is_there();
    follow_copy(exec, operation);
    const fingerprint now = fingerprint_of(exec, operation, native(a));
    if (now.pattern != known_.pattern) {
      fail(operation, "the matrix's pattern, or the order within its rows, has changed since the ",
           "plan was made; make a new plan and preconditioner");
    }
    const turn<exec_type> sole_use(exec, guard_);
    if (!holds_known_values_ || now.values != known_.values) {
      if (engine) engine->update_values(exec);
      if (exact_engine_) exact_engine_->update_values(exec);
      exec.fence(operation);  // so that any instance may apply the plan
      missed_updates_ += holds_known_values_ && !is_announced ? 1 : 0;
      known_.values = now.values;
      holds_known_values_ = !is_updated_by_graph_;
    }
    if (options.float_values && engine && !exact_engine_) {
      exact_engine_ = make_engine(
          exec, native(a), {.mode = options.mode, .low_memory = !detail::transposes(options.mode)},
          value_storage::in_place);
      exec.fence(operation);
    }
    return {known_.values, missed_updates_};
  }

  void multiply_exactly(const exec_type& exec, vector_view<const T, Space> x,
                        vector_view<T, Space> y) final {
    const auto operands =
        detail::operands_for<T, Space>(detail::spmv_form::product, T{1}, x, T{}, y, y);
    if (!exact_engine_) return run(exec, operands);
    const turn<exec_type> sole_use(exec, guard_);
    exact_engine_->multiply(exec, product_of(options.mode, operands), {});
  }

  void refine_residual(const exec_type& exec, vector_view<const T, Space> b,
                       vector_view<const T, Space> x, vector_view<T, Space> r) final try {
    const char* const label = "precise residual";
    const turn<exec_type> sole_use(exec, guard_);
    raw_bsr<scalar, Index, Offset> rows = native(a);
    if (detail::transposes(options.mode) && !transpose_) {
      transpose_ = arrange(exec, label, rows, options.mode);
      exec.fence(label);
    }
    if (transpose_) rows = {{transpose_->raw, 1, true}, rows.values};
    const temporary<row_product<scalar>, exec_type> chunk_sums(exec, label,
                                                               rows.blocks.nnz / terms_per_chunk);
    impl::find_precise_residual(exec, rows, transpose_ ? transpose_->sources() : nullptr,
                                detail::conjugates(options.mode),
                                {native(b), native(x), native(r).data}, chunk_sums.data());
  } catch (const allocation_error&) {  // NOLINT(bugprone-empty-catch): r stays as it was
  }

  void find_row_sizes(const exec_type& exec, const real_t<T>* factors,
                      real_t<T>* sizes) const final {
    impl::find_row_sizes(exec, native(a), detail::transposes(options.mode), factors, sizes);
  }

  void find_column_norms(const exec_type& exec, vector_view<real_t<T>, Space> norms) const final {
    const auto rows = expanded_csr(exec, "column norms", a);
    if (detail::transposes(options.mode))
      return row_norms(exec, norm_kind::two, rows.view(), norms);
    row_norms(exec, norm_kind::two, transpose(exec, rows.view()), norms);
  }

  node_order order() const final { return engine ? engine->order() : node_order{}; }

  void multiply_in_order(const exec_type& exec, vector_view<const T, Space> x,
                         vector_view<T, Space> y) final {
    auto operands = detail::operands_for<T, Space>(detail::spmv_form::product, T{1}, x, T{}, y, y);
    operands.is_in_order = true;
    run(exec, operands);
  }

  bool applies_same_as(const plan_state& other) const {
    return watch.sees_same_as(other.watch) && options.mode == other.options.mode;
  }

  std::size_t bytes() const {
    return dots_.workspace_bytes() + (engine ? engine->bytes() : 0) + (copy ? copy->bytes() : 0) +
           (exact_engine_ ? exact_engine_->bytes() : 0) + (transpose_ ? transpose_->bytes() : 0);
  }

  const bsr_view<const T, Space, Index, Offset> a;
  const spmv_options options;
  std::shared_ptr<whole_rows<T, Space, Index, Offset>> copy;  ///< null if `a` is the caller's
  engine_pointer engine;                                      ///< null for a matrix without entries
  array_watch watch;

 private:
  bool is_callers_;
  reducer<Space> dots_;
  engine_pointer exact_engine_;  ///< for a solver's residuals, where `engine` has rounded values
  std::optional<derived_pattern<exec_type, Index, Offset>> transpose_;  ///< for precise residuals
  use_guard guard_;

  fingerprint known_;
  bool holds_known_values_ = true;
  bool is_updated_by_graph_ = false;  ///< whose launches the host does not see
  std::int64_t missed_updates_ = 0;
};

}  // namespace kernels::impl::spmv
