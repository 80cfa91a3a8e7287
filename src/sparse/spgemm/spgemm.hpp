// The entries of <kernels/sparse/spgemm.hpp>.
#pragma once

#include <memory>
#include <utility>

#include <kernels/dense/vector.hpp>
#include <kernels/sparse/spgemm.hpp>

#include "core/mode_checks.hpp"
#include "sparse/merge/matrix_plan.hpp"
#include "sparse/spgemm/phases.hpp"

namespace kernels::impl::spgemm {

/// The state of a plan with one product. `Holder` is that of `matrix_plan`.
template <class Holder, class T, class Space, class Index, class Offset>
struct product_state : Holder {
  using input = csr_view<const T, Space, Index, Offset>;

  product_state(const typename Space::exec& exec, const char* operation, input a, input b,
                const spgemm_options& options)
      : product(exec, operation, native(a), options.a_mode, native(b), options.b_mode) {}
  std::size_t bytes() const override { return product.bytes(); }
  void refresh(const typename Space::exec& exec) { product.compute_values(exec); }

  sparse_product<T, Space, Index, Offset> product;
};

template <class T, class Space, class Index, class Offset>
void check_factors(const char* operation, const typename Space::exec& exec,
                   csr_view<const T, Space, Index, Offset> a,
                   csr_view<const T, Space, Index, Offset> b, const spgemm_options& options) {
  check_choices(operation, options.a_mode, options.b_mode);
  check_matrix(operation, a);
  check_matrix(operation, b, named_b);
  check_inner_sizes(operation, options.a_mode, a, options.b_mode, b);
  validate_operands(operation, exec, "A", a, "B", b);
}

/// The rest of making a plan, once its result has a pattern.
template <class Exec, class State, class Options>
void finish_product_plan(const Exec& exec, const char* operation, State& plan,
                         const Options& options) {
  // Positions are recorded here, since a graph may capture a later call and never run it.
  if (!options.symbolic_only || (options.keep_positions && !std::is_same_v<Exec, host_exec>))
    plan.refresh(exec);
  if (options.symbolic_only) fill(exec, plan.result.values(), 0);
  exec.fence(operation);
}

}  // namespace kernels::impl::spgemm

namespace kernels {

template <class T, class Space, class Index, class Offset>
struct KERNELS_PRIVATE spgemm_plan<T, Space, Index, Offset>::state
    : impl::spgemm::product_state<typename spgemm_plan::holder, T, Space, Index, Offset> {
  using state::product_state::product_state;
};

template <class T, class Space, class Index, class Offset>
spgemm_plan<T, Space, Index, Offset>::spgemm_plan(const typename Space::exec& exec, operand a,
                                                  operand b, const spgemm_options& options) {
  impl::spgemm::check_factors("spgemm", exec, a, b, options);
  auto made = std::make_unique<state>(exec, "spgemm", a, b, options);
  made->result = made->product.template find_pattern<Space>(exec, options.keep_positions);
  impl::spgemm::finish_product_plan(exec, "spgemm", *made, options);
  made->operands.add(a, b);
  this->state_ = std::move(made);
}

template <class T, class Space, class Index, class Offset>
void spgemm_plan<T, Space, Index, Offset>::update_values(const typename Space::exec& exec) {
  impl::refreshable<state>("spgemm", this->state_).refresh(exec);
}

template <class T, class Space, class Index, class Offset>
struct KERNELS_PRIVATE jacobi_spgemm_plan<T, Space, Index, Offset>::state
    : impl::spgemm::product_state<typename jacobi_spgemm_plan::holder, T, Space, Index, Offset> {
  using state::product_state::product_state;

  void set_omega(T omega) {
    this->product.subtract_from_identity(impl::scalar_cast<impl::native_t<T, Space>>(omega),
                                         impl::native(inverse_diagonal));
  }
  vector_view<const T, Space> inverse_diagonal;
};

template <class T, class Space, class Index, class Offset>
jacobi_spgemm_plan<T, Space, Index, Offset>::jacobi_spgemm_plan(
    const typename Space::exec& exec, T omega, vector_view<const T, Space> inverse_diagonal,
    operand a, operand b, const spgemm_options& options) {
  const char* const operation = "jacobi_spgemm";
  impl::check_square(operation, a.rows(), a.cols());
  impl::spgemm::check_factors(operation, exec, a, b, options);
  impl::check_shaped(operation, "A", impl::shape_of(a.rows(), a.cols()), "inverse_diagonal",
                     inverse_diagonal, a.rows());
  auto made = std::make_unique<state>(exec, operation, a, b, options);
  made->inverse_diagonal = inverse_diagonal;
  made->set_omega(omega);
  made->result = made->product.template find_pattern<Space>(exec, options.keep_positions);
  impl::spgemm::finish_product_plan(exec, operation, *made, options);
  made->operands.add(a, b, inverse_diagonal);
  this->state_ = std::move(made);
}

template <class T, class Space, class Index, class Offset>
void jacobi_spgemm_plan<T, Space, Index, Offset>::update_values(const typename Space::exec& exec) {
  impl::refreshable<state>("jacobi_spgemm", this->state_).refresh(exec);
}

template <class T, class Space, class Index, class Offset>
void jacobi_spgemm_plan<T, Space, Index, Offset>::update_values(const typename Space::exec& exec,
                                                                T omega) {
  impl::refreshable<state>("jacobi_spgemm", this->state_).set_omega(omega);
  update_values(exec);
}

template <class T, class Space, class Index, class Offset>
struct KERNELS_PRIVATE triple_product_plan<T, Space, Index, Offset>::state
    : detail::matrix_plan<T, Space, Index, Offset>::holder {
  using product = impl::spgemm::sparse_product<T, Space, Index, Offset>;

  state(const typename Space::exec& exec, operand p, operand a,
        const triple_product_options& options)
      : inner(exec, "triple_product", impl::native(a), mode::plain, impl::native(p), mode::plain),
        ap(inner.template find_pattern<impl::workspace_of<Space>>(exec, options.keep_positions,
                                                                  "A*P")),
        outer(exec, "triple_product", impl::native(p), options.p_mode,
              impl::native(std::as_const(ap).view()), mode::plain) {
    this->result = outer.template find_pattern<Space>(exec, options.keep_positions);
  }
  std::size_t bytes() const override {
    return inner.bytes() + impl::bytes_of(ap.row_offsets(), ap.column_indices(), ap.values()) +
           outer.bytes();
  }
  void refresh(const typename Space::exec& exec) {
    inner.compute_values(exec);
    outer.compute_values(exec);
  }

  product inner;
  csr_matrix<T, impl::workspace_of<Space>, Index, Offset> ap;
  product outer;
};

template <class T, class Space, class Index, class Offset>
triple_product_plan<T, Space, Index, Offset>::triple_product_plan(
    const typename Space::exec& exec, operand p, operand a, const triple_product_options& options) {
  const char* const operation = "triple_product";
  if (!detail::transposes(options.p_mode))
    impl::fail(operation, "p_mode must be mode::transposed or mode::adjoint");
  impl::check_matrix(operation, p, impl::named_p);
  impl::check_matrix(operation, a);
  if (a.rows() != a.cols()) {
    impl::fail(operation, "A is ", a.rows(), " x ", a.cols(),
               ", not square; the arguments are P, then A");
  }
  if (p.rows() != a.rows()) {
    impl::fail(operation, "A is ", a.rows(), " x ", a.cols(), ", so P needs ", a.rows(),
               " rows, but it is ", p.rows(), " x ", p.cols());
  }
  impl::validate_operands(operation, exec, "P", p, "A", a);
  auto made = std::make_unique<state>(exec, p, a, options);
  impl::spgemm::finish_product_plan(exec, operation, *made, options);
  made->operands.add(p, a);
  this->state_ = std::move(made);
}

template <class T, class Space, class Index, class Offset>
void triple_product_plan<T, Space, Index, Offset>::update_values(const typename Space::exec& exec) {
  impl::refreshable<state>("triple_product", this->state_).refresh(exec);
}

}  // namespace kernels
