// The entries of <kernels/sparse/spmv.hpp>.
#pragma once

#include <memory>
#include <string>

#include <kernels/sparse/spmv.hpp>

#include "core/slot.hpp"
#include "sparse/spmv/plan_state.hpp"

namespace kernels {

template <class T, class Space, class Index, class Offset>
void detail::spmv_kernels<T, Space, Index, Offset>::spmv(const typename Space::exec& exec, mode how,
                                                         bsr_view<const T, Space, Index, Offset> a,
                                                         const spmv_operands<T, Space>& operands) {
  using N = impl::native_t<T, Space>;
  impl::check_choices("spmv", how);
  impl::check_matrix("spmv", a);
  impl::spmv::check_operands(how, a, operands);
  const auto p = impl::spmv::product_of(how, operands);
  const auto raw = impl::native(a);
  if (impl::spmv::finish_without_matrix(exec, a.nnz(), p)) return;
  if (transposes(how)) {
    impl::validate_pattern("spmv", exec, a);
    impl::derived_csr<N, impl::workspace_of<Space>, Index, Offset> transpose(
        exec, "spmv_plan values", impl::arrange(exec, "spmv_plan", raw, how), raw.values);
    transpose.update_values(exec);
    impl::spmv::multiply_direct(exec, transpose.raw(), p);
  } else if (raw.size > 1) {
    impl::spmv::multiply_direct(exec, raw, p);
  } else {
    impl::spmv::multiply_direct(exec, impl::raw_csr<N, Index, Offset>{raw.blocks, raw.values}, p);
  }
}

template <class T, class Space, class Index, class Offset>
struct KERNELS_PRIVATE spmv_plan<T, Space, Index, Offset>::state final
    : impl::spmv::plan_state<T, Space, Index, Offset> {
  using impl::spmv::plan_state<T, Space, Index, Offset>::plan_state;
};

template <class T, class Space, class Index, class Offset>
spmv_plan<T, Space, Index, Offset>::spmv_plan(const exec_type& exec,
                                              bsr_view<const T, Space, Index, Offset> a,
                                              const spmv_options& options,
                                              detail::plan_owner owner) {
  impl::spmv::check_options(options);
  impl::check_matrix("spmv_plan", a);
  impl::validate_pattern("spmv_plan", exec, a);
  state_ = impl::slot_with_plan(std::make_unique<state>(exec, a, options, owner));
  exec.fence("spmv_plan");  // so that any instance may apply the plan
}

template <class T, class Space, class Index, class Offset>
spmv_plan<T, Space, Index, Offset>::spmv_plan(const exec_type& exec,
                                              csr_view<const T, Space, Index, Offset> a,
                                              const spmv_options& options)
    : spmv_plan(exec, detail::as_blocks(a), options) {}

template <class T, class Space, class Index, class Offset>
spmv_plan<T, Space, Index, Offset>::spmv_plan(const exec_type& exec,
                                              const half_view<T, Space, Index, Offset>& a,
                                              const spmv_options& options) {
  impl::spmv::check_options(options);
  if (a.mirroring < mirroring::none || a.mirroring > mirroring::hermitian)
    impl::fail("spmv_plan", static_cast<int>(a.mirroring), " is no kind of mirroring");
  impl::validate_matrix(a.by_columns ? "spmv_plan, in A's transpose" : "spmv_plan", exec, a.arrays);
  std::shared_ptr<impl::spmv::whole_rows<T, Space, Index, Offset>> copy;
  if (a.by_columns || a.mirroring != mirroring::none)
    copy = std::make_shared<impl::spmv::whole_rows<T, Space, Index, Offset>>(exec, a);
  state_ = impl::slot_with_plan(
      std::make_unique<state>(exec, copy ? copy->matrix() : detail::as_blocks(a.arrays), options,
                              detail::plan_owner::caller, copy));
  exec.fence("spmv_plan");
}

template <class T, class Space, class Index, class Offset>
auto spmv_plan<T, Space, Index, Offset>::remade(const exec_type& exec,
                                                const spmv_options& options) const -> spmv_plan {
  state& own = impl::alive("spmv_plan", state_);
  own.follow_copy(exec, "spmv_plan");
  spmv_plan other(exec, matrix(), options);
  other.state_->state->copy = own.copy;
  return other;
}

template <class T, class Space, class Index, class Offset>
spmv_plan<T, Space, Index, Offset>::spmv_plan(spmv_plan&& other) noexcept
    : state_(impl::moved_plan(other.state_)) {}

template <class T, class Space, class Index, class Offset>
auto spmv_plan<T, Space, Index, Offset>::operator=(spmv_plan other) noexcept -> spmv_plan& {
  impl::assign_plan(state_, std::move(other.state_));
  return *this;
}

template <class T, class Space, class Index, class Offset>
spmv_plan<T, Space, Index, Offset>::spmv_plan(impl::shared_slot<state> shared) noexcept
    : state_(std::move(shared)) {}

template <class T, class Space, class Index, class Offset>
spmv_plan<T, Space, Index, Offset>::~spmv_plan() = default;

template <class T, class Space, class Index, class Offset>
void spmv_plan<T, Space, Index, Offset>::run(
    const exec_type& exec, const detail::spmv_operands<T, Space>& operands) const {
  impl::alive("spmv_plan", state_).run(exec, operands);
}

template <class T, class Space, class Index, class Offset>
void spmv_plan<T, Space, Index, Offset>::update_values(const exec_type& exec) {
  impl::alive("spmv_plan", state_).update_values(exec);
}

template <class T, class Space, class Index, class Offset>
vector<Index, Space> spmv_plan<T, Space, Index, Offset>::order(const exec_type& exec) const {
  impl::check_square("spmv_plan::order", rows(), cols());
  vector<Index, Space> listed(exec, without_initializing, "spmv_plan order", rows());
  const impl::spmv::node_order own = impl::alive("spmv_plan", state_).order();
  Index* const row_at = listed.data();
  impl::for_each(exec, "spmv_plan order", rows(), [=] KERNELS_ON_BACKEND(std::int64_t place) {
    row_at[place] = static_cast<Index>(own.row_at(place));
  });
  exec.fence("spmv_plan order");
  return listed;
}

template <class T, class Space, class Index, class Offset>
bool spmv_plan<T, Space, Index, Offset>::has_own_order() const {
  return impl::alive("spmv_plan", state_).order().nodes != nullptr;
}

template <class T, class Space, class Index, class Offset>
detail::stored_matrix<T, Space>* spmv_plan<T, Space, Index, Offset>::stored() const {
  return &impl::alive("spmv_plan", state_);
}

template <class T, class Space, class Index, class Offset>
bsr_view<const T, Space, Index, Offset> spmv_plan<T, Space, Index, Offset>::matrix() const {
  const state& plan = impl::alive("spmv_plan", state_);
  plan.check_matrix_is_there();
  return plan.a;
}

template <class T, class Space, class Index, class Offset>
spmv_options spmv_plan<T, Space, Index, Offset>::options() const {
  return impl::alive("spmv_plan", state_).options;
}

template <class T, class Space, class Index, class Offset>
std::int64_t spmv_plan<T, Space, Index, Offset>::rows() const {
  const state& plan = impl::alive("spmv_plan", state_);
  return detail::transposes(plan.options.mode) ? plan.a.cols() : plan.a.rows();
}

template <class T, class Space, class Index, class Offset>
std::int64_t spmv_plan<T, Space, Index, Offset>::cols() const {
  const state& plan = impl::alive("spmv_plan", state_);
  return detail::transposes(plan.options.mode) ? plan.a.rows() : plan.a.cols();
}

template <class T, class Space, class Index, class Offset>
std::size_t spmv_plan<T, Space, Index, Offset>::workspace_bytes() const {
  return impl::alive("spmv_plan", state_).bytes();
}

template <class T, class Space, class Index, class Offset>
double spmv_plan<T, Space, Index, Offset>::bytes_per_entry() const {
  const state& plan = impl::alive("spmv_plan", state_);
  if (!plan.engine) return 0;
  return static_cast<double>(plan.engine->summary().bytes_read) / static_cast<double>(plan.a.nnz());
}

template <class T, class Space, class Index, class Offset>
std::string spmv_plan<T, Space, Index, Offset>::describe() const {
  const state& plan = impl::alive("spmv_plan", state_);
  if (!plan.engine) return "no entries";
  impl::spmv::layout_summary summary = plan.engine->summary();
  if (detail::transposes(plan.options.mode)) summary.add("a stored transpose");
  const std::int64_t tenths = std::llround(10 * bytes_per_entry());
  return impl::concat(summary.text, "; ", tenths / 10, ".", tenths % 10, " bytes an entry");
}

}  // namespace kernels
