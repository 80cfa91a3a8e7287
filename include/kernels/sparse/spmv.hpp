// Products of a CSR or BSR matrix with a vector, or with the columns of a dense matrix.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <kernels/core/array.hpp>
#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/modes.hpp>
#include <kernels/core/view.hpp>
#include <kernels/dense/detail/operands.hpp>
#include <kernels/sparse/bsr.hpp>
#include <kernels/sparse/csr.hpp>
#include <kernels/sparse/half.hpp>

namespace kernels {

struct KERNELS_API spmv_options {
  /// Whether the plan applies A, Aᵀ, Aᴴ or conj(A).
  kernels::mode mode = kernels::mode::plain;
  /// Keeps no copy of the matrix, and so sees new values at once. It excludes the transposed modes
  /// and `float_values`.
  bool low_memory = false;
  /// The plan's copy holds the values rounded to float; vectors and sums keep their type.
  bool float_values = false;
};

namespace detail {

/// A plan inside a preconditioner may read its values in place, and its owner keeps calls apart.
enum class plan_owner : int { caller, library };

template <class State>
struct slot;
template <class T, class Space>
class stored_matrix;

/// Which call it was, so that errors use its names.
enum class spmv_form : int { product, residual, jacobi_step, product_and_dot };

/// z = alpha·A·x + beta·y. A Jacobi step then takes x + w·z, and a dot stores wᴴ·z.
template <class T, class Space>
struct KERNELS_API spmv_operands {
  spmv_form form;
  T alpha, beta;
  matrix_view<const T, Space> x, y;
  matrix_view<T, Space> z;
  vector_view<const T, Space> w{};
  vector_view<T, Space> dot{};
  bool is_in_order = false;
};

template <class T, class Space, class Index, class Offset>
struct KERNELS_API spmv_kernels {
  static_assert(require_sparse<T, Space, Index, Offset>);
  static void spmv(const typename Space::exec& exec, mode how,
                   bsr_view<const T, Space, Index, Offset> a,
                   const spmv_operands<T, Space>& operands);
};

template <class A>
using spmv_kernels_for = spmv_kernels<typename A::value_type, typename A::space,
                                      typename A::index_type, typename A::offset_type>;

template <class T, class... X>
inline constexpr bool are_of = (std::is_same_v<value_of<X>, T> && ...);

template <class T, class Space, class X, class Y, class Z>
spmv_operands<T, Space> operands_for(spmv_form form, T alpha, const X& x, T beta, const Y& y,
                                     Z& z) {
  static_assert(are_of<T, X, Y, Z>, "the vectors need the matrix's scalar type");
  return {form, alpha, beta, as_matrix(x), as_matrix(y), as_matrix(z)};
}

}  // namespace detail

/// z = alpha·A·x + beta·y, with A in its mode, straight from the matrix's arrays. With beta == 0, y
/// is not read, and with alpha == 0 neither A nor x is. z may be y, and overlaps nothing else.
/// Indices outside the matrix are an error, which on a GPU the next fence throws.
/// A transposed mode builds the transpose for this one call, and so allocates and waits.
template <class A, class X, class Y, class Z>
void spmv(const detail::exec_of<A>& exec, mode how, detail::value_of<A> alpha, const A& a,
          const X& x, detail::value_of<A> beta, const Y& y, Z&& z) {
  detail::spmv_kernels_for<A>::spmv(exec, how, detail::as_blocks(a),
                                    detail::operands_for<detail::value_of<A>, detail::space_of<A>>(
                                        detail::spmv_form::product, alpha, x, beta, y, z));
}

template <class A, class X, class Y, class Z>
void spmv(const detail::exec_of<A>& exec, detail::value_of<A> alpha, const A& a, const X& x,
          detail::value_of<A> beta, const Y& y, Z&& z) {
  kernels::spmv(exec, mode::plain, alpha, a, x, beta, y, z);
}

/// y = alpha·A·x + beta·y.
template <class A, class X, class Y>
void spmv(const detail::exec_of<A>& exec, mode how, detail::value_of<A> alpha, const A& a,
          const X& x, detail::value_of<A> beta, Y&& y) {
  kernels::spmv(exec, how, alpha, a, x, beta, y, y);
}

template <class A, class X, class Y>
void spmv(const detail::exec_of<A>& exec, detail::value_of<A> alpha, const A& a, const X& x,
          detail::value_of<A> beta, Y&& y) {
  kernels::spmv(exec, mode::plain, alpha, a, x, beta, y, y);
}

/// r = b − A·x. r may be b.
template <class A, class B, class X, class R>
void residual(const detail::exec_of<A>& exec, const A& a, const B& b, const X& x, R&& r) {
  using T = detail::value_of<A>;
  detail::spmv_kernels_for<A>::spmv(exec, mode::plain, detail::as_blocks(a),
                                    detail::operands_for<T, detail::space_of<A>>(
                                        detail::spmv_form::residual, T{-1}, x, T{1}, b, r));
}

/// A matrix in one mode, inspected once and repacked for many products. It is a snapshot of the
/// values, unless it has `low_memory`. Only making it allocates or waits.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API spmv_plan {
  static_assert(detail::require_sparse<T, Space, Index, Offset>);

 public:
  using value_type = T;
  using space = Space;
  using exec_type = typename Space::exec;
  static constexpr bool is_capturable = true;

  /// Validates `a`.
  spmv_plan(const exec_type& exec, bsr_view<const T, Space, Index, Offset> a,
            const spmv_options& options = {},
            detail::plan_owner owner = detail::plan_owner::caller);
  spmv_plan(const exec_type& exec, csr_view<const T, Space, Index, Offset> a,
            const spmv_options& options = {});
  /// These two are copied into whole rows, which `matrix()` then gives.
  spmv_plan(const exec_type& exec, const half_view<T, Space, Index, Offset>& a,
            const spmv_options& options = {});
  spmv_plan(const exec_type& exec, csc_view<const T, Space, Index, Offset> a,
            const spmv_options& options = {})
      : spmv_plan(exec, detail::stored_as(a, mirroring::none), options) {}
  // The plan would outlive a temporary matrix.
  spmv_plan(const exec_type& exec, const csc_matrix<T, Space, Index, Offset>&& a,
            const spmv_options& options = {}) = delete;
  spmv_plan(const exec_type& exec, const csr_matrix<T, Space, Index, Offset>&& a,
            const spmv_options& options = {}) = delete;
  spmv_plan(const exec_type& exec, const bsr_matrix<T, Space, Index, Offset>&& a,
            const spmv_options& options = {}) = delete;
  spmv_plan(spmv_plan&& other) noexcept;
  spmv_plan& operator=(spmv_plan other) noexcept;
  ~spmv_plan();

  /// z = alpha·A·x + beta·y, under the rules of `spmv`.
  template <class X, class Y, class Z>
  void apply(const exec_type& exec, T alpha, const X& x, T beta, const Y& y, Z&& z) const {
    run(exec, detail::operands_for<T, Space>(form::product, alpha, x, beta, y, z));
  }
  /// y = alpha·A·x + beta·y.
  template <class X, class Y>
  void apply(const exec_type& exec, T alpha, const X& x, T beta, Y&& y) const {
    apply(exec, alpha, x, beta, y, y);
  }
  /// y = A·x.
  template <class X, class Y>
  void apply(const exec_type& exec, const X& x, Y&& y) const {
    apply(exec, T{1}, x, T{0}, y, y);
  }

  /// r = b − A·x. r may be b.
  template <class B, class X, class R>
  void residual(const exec_type& exec, const B& b, const X& x, R&& r) const {
    run(exec, detail::operands_for<T, Space>(form::residual, T{-1}, x, T{1}, b, r));
  }

  /// next = x + omega·inverse_diagonal·(b − A·x), with the first product taken row by row.
  template <class B, class X, class Next>
  void jacobi_step(const exec_type& exec, T omega, vector_view<const T, Space> inverse_diagonal,
                   const B& b, const X& x, Next&& next) const {
    auto operands = detail::operands_for<T, Space>(form::jacobi_step, -omega, x, omega, b, next);
    operands.w = inverse_diagonal;
    run(exec, operands);
  }

  /// y = A·x, and result[0] = wᴴ·y. w may be x or y.
  void apply_dot(const exec_type& exec, vector_view<const T, Space> x,
                 vector_view<const T, Space> w, vector_view<T, Space> y,
                 vector_view<T, Space> result) const {
    auto operands = detail::operands_for<T, Space>(form::product_and_dot, T{1}, x, T{0}, y, y);
    operands.w = w;
    operands.dot = result;
    run(exec, operands);
  }

  /// The row, and the column, at each place of the order in which the plan works fastest. It is
  /// 0, 1, 2, … unless `has_own_order`. A must be square. Allocates and waits.
  vector<Index, Space> order(const exec_type& exec) const;
  bool has_own_order() const;
  /// As `apply`, for the matrix `permute(exec, a, order(exec))`.
  template <class X, class Y>
  void apply_in_order(const exec_type& exec, T alpha, const X& x, T beta, Y&& y) const {
    auto operands = detail::operands_for<T, Space>(form::product, alpha, x, beta, y, y);
    operands.is_in_order = true;
    run(exec, operands);
  }
  template <class X, class Y>
  void apply_in_order(const exec_type& exec, const X& x, Y&& y) const {
    apply_in_order(exec, T{1}, x, T{0}, y);
  }

  /// Call after changing the matrix's values.
  void update_values(const exec_type& exec);

  /// A new plan for the same matrix.
  spmv_plan remade(const exec_type& exec, const spmv_options& options) const;

  /// CSR has blocks of size 1.
  bsr_view<const T, Space, Index, Offset> matrix() const;
  spmv_options options() const;
  /// Those of the matrix in the plan's mode.
  std::int64_t rows() const;
  std::int64_t cols() const;
  std::size_t workspace_bytes() const;
  /// The bytes of values and indices that a product reads, over the number of entries.
  double bytes_per_entry() const;
  /// One line for people, on what the plan chose.
  std::string describe() const;

 private:
  using form = detail::spmv_form;
  void run(const exec_type& exec, const detail::spmv_operands<T, Space>& operands) const;
  detail::stored_matrix<T, Space>* stored() const;
  friend detail::stored_matrix<T, Space>* stored_matrix_of(const spmv_plan& plan) {
    return plan.stored();
  }

  struct state;
  explicit spmv_plan(std::shared_ptr<detail::slot<state>> shared) noexcept;
  /// A second handle, for a solver to keep.
  friend spmv_plan shared_handle(const spmv_plan& plan) { return spmv_plan(plan.state_); }

  std::shared_ptr<detail::slot<state>> state_;
};

template <class Exec, class A>
spmv_plan(const Exec&, const A&, const spmv_options& = {})
    -> spmv_plan<typename A::value_type, typename A::space, typename A::index_type,
                 typename A::offset_type>;

}  // namespace kernels
