// The entries of <kernels/sparse/spmv.hpp>, and the choices that both backends make alike.
#pragma once

#include <memory>
#include <string>

#include <kernels/sparse/spmv.hpp>

#include "sparse/listed_rows.hpp"
#include "sparse/spmv_checks.hpp"
#ifdef __CUDACC__
#include "sparse/spmv_cuda.cuh"
#else
#include "sparse/spmv_host.hpp"
#endif

namespace kernels::impl {

template <class T, class Space>
product<native_t<T, Space>> product_of(mode how, const detail::spmv_operands<T, Space>& given) {
  using N = native_t<T, Space>;
  product<N> p{scalar_cast<N>(given.alpha),
               scalar_cast<N>(given.beta),
               detail::conjugates(how),
               native(given.x),
               native(given.y),
               native(given.z)};
  if (given.form != detail::spmv_form::jacobi_step) return p;
  if (p.alpha == N{}) return {N{}, N{1}, false, p.x, p.x, p.z};
  p.scale = native(given.w);
  return p;
}

/// Finishes a product that needs no look at its matrix, and returns whether it was one.
template <class Exec, class T>
bool finish_without_matrix(const Exec& exec, std::int64_t nnz, const product<T>& p) {
  if (p.alpha != T{} && nnz > 0 && p.z.cols > 0) return false;
  for (std::int64_t j = 0; j < p.z.cols && !p.leaves_empty_rows_alone(); ++j) {
    for_each(exec, "spmv", p.z.rows, store_empty_row<T>{p.columns(j), nullptr});
  }
  return true;
}

/// A plan that multiplies by the BSR arrays themselves.
template <class Exec, class T, class Index, class Offset>
class block_rows_engine final : public spmv_engine<Exec, T> {
 public:
  explicit block_rows_engine(const raw_bsr<T, Index, Offset>& a) : a_(a) {}

  bool multiply(const Exec& exec, const product<T>& p, const dot_request<T>& /*dot*/) override {
    multiply_blocks(exec, a_, p);
    return false;
  }
  layout_summary summary() const override {
    constexpr std::int64_t value = sizeof(T), index = sizeof(Index), offset = sizeof(Offset);
    return {"BSR rows",
            a_.blocks.nnz * (value * a_.size * a_.size + index) + a_.blocks.rows * offset};
  }

 private:
  raw_bsr<T, Index, Offset> a_;
};

template <class Exec, class T, class Index, class Offset>
std::unique_ptr<spmv_engine<Exec, T>> make_engine(const Exec& exec,
                                                  const raw_bsr<T, Index, Offset>& a,
                                                  const spmv_options& options) {
  const bool needs_copy = detail::transposes(options.mode) || options.float_values;
  if (a.size > 1 && (options.low_memory || (std::is_same_v<Exec, host_exec> && !needs_copy))) {
    return std::make_unique<block_rows_engine<Exec, T, Index, Offset>>(a);
  }
  auto pattern = arrange(exec, "spmv_plan", a, options.mode);
  if (options.low_memory) return make_csr_engine(exec, std::move(pattern), a.values);
  row_list<Exec> list = drop_empty_rows(exec, pattern);
  auto engine = options.float_values ? make_packed_engine<typename narrowed<T>::type>(
                                           exec, std::move(pattern), a.values)
                                     : make_packed_engine<T>(exec, std::move(pattern), a.values);
  if (list.rows.size() == 0) return engine;
  return std::make_unique<listed_rows_engine<Exec, T>>(exec, std::move(list), std::move(engine));
}

}  // namespace kernels::impl

namespace kernels {

template <class T, class Space, class Index, class Offset>
void detail::spmv_kernels<T, Space, Index, Offset>::spmv(const typename Space::exec& exec, mode how,
                                                         bsr_view<const T, Space, Index, Offset> a,
                                                         const spmv_operands<T, Space>& operands) {
  using N = impl::native_t<T, Space>;
  impl::check_choices("spmv", how);
  impl::check_matrix("spmv", a);
  impl::check_operands(how, a, operands);
  const auto p = impl::product_of(how, operands);
  const auto raw = impl::native(a);
  if (impl::finish_without_matrix(exec, a.nnz(), p)) return;
  if (transposes(how)) {
    impl::validate_pattern("spmv", exec, a);
    const impl::arranged_csr<typename Space::exec, N, N, Index, Offset> transpose(
        exec, impl::arrange(exec, "spmv_plan", raw, how), raw.values);
    impl::multiply_direct(exec, transpose.raw(), p);
  } else if (raw.size > 1) {
    impl::multiply_blocks(exec, raw, p);
  } else {
    impl::multiply_direct(exec, impl::raw_csr<N, Index, Offset>{raw.blocks, raw.values}, p);
  }
}

template <class T, class Space, class Index, class Offset>
struct KERNELS_PRIVATE spmv_plan<T, Space, Index, Offset>::state {
  bsr_view<const T, Space, Index, Offset> a;
  spmv_options options;
  impl::reducer<Space> dots;
  /// Null for a matrix without entries.
  std::unique_ptr<impl::spmv_engine<exec_type, impl::native_t<T, Space>>> engine{};
};

template <class T, class Space, class Index, class Offset>
spmv_plan<T, Space, Index, Offset>::spmv_plan(const exec_type& exec,
                                              bsr_view<const T, Space, Index, Offset> a,
                                              const spmv_options& options) {
  impl::check_options(options);
  impl::check_matrix("spmv_plan", a);
  impl::validate_pattern("spmv_plan", exec, a);
  state_.reset(
      new state{a, options, {exec, detail::transposes(options.mode) ? a.cols() : a.rows()}});
  if (a.nnz() > 0) state_->engine = impl::make_engine(exec, impl::native(a), options);
  exec.fence("spmv_plan");  // so that any instance may apply the plan
}

template <class T, class Space, class Index, class Offset>
spmv_plan<T, Space, Index, Offset>::spmv_plan(spmv_plan&&) noexcept = default;

template <class T, class Space, class Index, class Offset>
auto spmv_plan<T, Space, Index, Offset>::operator=(spmv_plan&&) noexcept -> spmv_plan& = default;

template <class T, class Space, class Index, class Offset>
spmv_plan<T, Space, Index, Offset>::~spmv_plan() = default;

template <class T, class Space, class Index, class Offset>
void spmv_plan<T, Space, Index, Offset>::run(
    const exec_type& exec, const detail::spmv_operands<T, Space>& operands) const {
  using N = impl::native_t<T, Space>;
  state& plan = impl::alive("spmv_plan", state_);
  impl::check_operands(plan.options.mode, plan.a, operands);
  const auto p = impl::product_of(plan.options.mode, operands);
  impl::dot_request<N> dot;
  if (operands.form == form::product_and_dot) {
    dot = {impl::native(operands.w), impl::native(operands.dot).data};
  }
  const bool took_dot =
      !impl::finish_without_matrix(exec, plan.a.nnz(), p) && plan.engine->multiply(exec, p, dot);
  if (dot.result != nullptr && !took_dot) {
    plan.dots.run(exec, "spmv dot", p.z.rows, impl::product_dot_term<N>{dot, p.z.read_only()});
  }
}

template <class T, class Space, class Index, class Offset>
void spmv_plan<T, Space, Index, Offset>::update_values(const exec_type& exec) {
  const state& plan = impl::alive("spmv_plan", state_);
  if (plan.engine) plan.engine->update_values(exec);
}

template <class T, class Space, class Index, class Offset>
bsr_view<const T, Space, Index, Offset> spmv_plan<T, Space, Index, Offset>::matrix() const {
  return impl::alive("spmv_plan", state_).a;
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
  const state& plan = impl::alive("spmv_plan", state_);
  return plan.dots.workspace_bytes() + (plan.engine ? plan.engine->bytes() : 0);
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
  impl::layout_summary summary = plan.engine->summary();
  if (detail::transposes(plan.options.mode)) summary.add("a stored transpose");
  const std::int64_t tenths = std::llround(10 * bytes_per_entry());
  return impl::concat(summary.text, "; ", tenths / 10, ".", tenths % 10, " bytes an entry");
}

}  // namespace kernels
