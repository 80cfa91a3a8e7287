// Preconditioners for a square CSR, CSC or BSR matrix or a half, which they borrow. Making one
// validates the matrix, allocates and waits; it throws `singular_error` at the first row that it
// cannot invert.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/modes.hpp>
#include <kernels/core/view.hpp>
#include <kernels/solve/operator.hpp>
#include <kernels/solve/solver.hpp>
#include <kernels/sparse/bsr.hpp>
#include <kernels/sparse/spmv.hpp>

namespace kernels {

enum class preconditioner_half : int { left, right };

/// The order in which Gauss–Seidel takes the colours.
enum class sweep_direction : int { symmetric, forward, backward };

struct KERNELS_API gauss_seidel_options {
  sweep_direction direction = sweep_direction::symmetric;
  /// Between 0 and 2. Anything but 1 makes it SOR.
  double omega = 1;
  /// Unless 0, the two-stage method: the rows keep their order, and each triangular solve is so
  /// many Jacobi sweeps.
  int inner_sweeps = 0;
};

struct KERNELS_API smoothing_options {
  int sweeps = 1;
  double damping = 1;
};

struct KERNELS_API polynomial_options {
  /// Chebyshev steps. Each after the first takes a product.
  int steps = 3;
  /// Of D⁻¹·A. With zeros, it is estimated.
  spectrum_bounds spectrum = {};
  /// An estimated interval is cut to this ratio of its ends.
  double spectrum_ratio = 30;
};

/// The order in which incomplete factors eliminate the rows.
enum class factor_ordering : int { natural, color };

struct KERNELS_API factor_options {
  /// The k of ILU(k) and IC(k).
  int fill_level = 0;
  /// The factors are those of A + relative_shift·diag(A).
  double relative_shift = 0;
  /// Jacobi sweeps in place of each exact triangular solve, unless 0.
  int triangular_sweeps = 0;
  /// Threshold ILU drops fill below this, relative to the pivots of its row and column,
  double drop_tolerance = 1e-3;
  /// and keeps at most so many times the entries of A.
  double fill_ratio = 3;
  /// The sweeps in which it looks for fill.
  int pattern_sweeps = 4;
  /// By colour, an application is quicker on a GPU, but a solve takes more of them. Vectors and
  /// errors keep the caller's numbering.
  factor_ordering ordering = factor_ordering::natural;
};

namespace detail {
template <class T, class Space>
class preconditioner_engine;
}  // namespace detail

/// Any of the preconditioners below, which can be moved into one.
template <class T, class Space>
class KERNELS_API preconditioner {
  static_assert(detail::require_dense<T, Space>);

 public:
  using value_type = T;
  using space = Space;
  using exec_type = typename Space::exec;
  using library_class = preconditioner;
  using operator_base = preconditioner;
  using engine_type = detail::preconditioner_engine<T, Space>;
  static constexpr bool is_capturable = true;

  explicit preconditioner(std::unique_ptr<engine_type> engine);
  preconditioner(preconditioner&& other) noexcept;
  preconditioner& operator=(preconditioner&& other) noexcept;
  ~preconditioner();

  /// y = M⁻¹·x, with M in its mode. y may be x. Only the first call in a transposed mode, and
  /// the first with several columns, may allocate and wait.
  void apply(const exec_type& exec, mode how, vector_view<const T, Space> x,
             vector_view<T, Space> y) const;
  void apply(const exec_type& exec, vector_view<const T, Space> x, vector_view<T, Space> y) const;
  /// The same for the columns of matrices.
  template <class X, class Y, detail::if_matrix<X> = 0>
  void apply(const exec_type& exec, mode how, const X& x, Y&& y) const {
    linear_operator<T, Space>(*this).apply(exec, how, x, y);
  }
  template <class X, class Y, detail::if_matrix<X> = 0>
  void apply(const exec_type& exec, const X& x, Y&& y) const {
    apply(exec, mode::plain, x, y);
  }

  /// One factor of M⁻¹ = right·left. y may be x. Jacobi and incomplete factors are split evenly, so
  /// that right = leftᴴ if M is Hermitian and positive definite. For any other, right is I.
  void apply_half(const exec_type& exec, preconditioner_half which, vector_view<const T, Space> x,
                  vector_view<T, Space> y) const;

  /// The preconditioner for A in that mode, which shares this one.
  linear_operator<T, Space> in_mode(const exec_type& exec, mode how) const;

  /// Call after changing the matrix's values. Waits, so that it can throw as the constructor does.
  /// After that, nothing can be applied until a call succeeds.
  void update_values(const exec_type& exec);

  std::int64_t rows() const;
  std::int64_t cols() const;
  std::size_t workspace_bytes() const;
  /// Lines for people, on what it holds.
  std::string describe() const;

  const std::shared_ptr<detail::slot<engine_type>>& slot() const { return slot_; }

 protected:
  /// Empty, unless M⁻¹ is this diagonal.
  vector_view<const T, Space> diagonal() const;

 private:
  std::shared_ptr<detail::slot<engine_type>> slot_;
};

namespace detail {

enum class factor_kind : int { lu, cholesky, threshold_lu };

template <class T, class Space, class Index, class Offset>
struct KERNELS_API preconditioner_makers {
  static_assert(require_sparse<T, Space, Index, Offset>);
  using exec_type = typename Space::exec;
  using input = bsr_view<const T, Space, Index, Offset>;
  using made = preconditioner<T, Space>;

  static made jacobi(const exec_type& exec, input a);
  static made l1_jacobi(const exec_type& exec, input a);
  static made block_jacobi(const exec_type& exec, input a, int block_size);
  static made block_jacobi(const exec_type& exec, input a, vector_view<const Index, Space> starts);
  static made gauss_seidel(const exec_type& exec, input a, const gauss_seidel_options& options);
  static made polynomial(const exec_type& exec, input a, const polynomial_options& options);
  static made factors(const exec_type& exec, input a, factor_kind kind,
                      const factor_options& options);
  /// For `m` that was made from the copy in `rows`, which it then refreshes before itself.
  static void keep_copy(made& m, const spmv_plan<T, Space, Index, Offset>& rows);
  static void smooth(const exec_type& exec, const spmv_plan<T, Space, Index, Offset>& a,
                     const made& m, matrix_view<const T, Space> b, matrix_view<T, Space> x,
                     matrix_view<T, Space> work, const smoothing_options& options);
};

template <class T, class Space, class A>
using makers_for = preconditioner_makers<T, Space, typename std::decay_t<A>::index_type,
                                         typename std::decay_t<A>::offset_type>;

/// The preconditioner that `make` gives for A as blocks. CSC and halves are copied for that.
template <class A, class Make>
auto for_whole_rows(const exec_of<A>& exec, A&& a, const Make& make) {
  if constexpr (needs_whole_rows<std::decay_t<A>>) {
    const spmv_plan rows(exec, stored_as(std::forward<A>(a), mirroring::none), {mode::plain, true});
    auto m = make(rows.matrix());
    makers_for<value_of<A>, space_of<A>, A>::keep_copy(m, rows);
    return m;
  } else {
    return make(as_lasting_blocks(std::forward<A>(a)));
  }
}

}  // namespace detail

/// Improves x by sweeps of x += damping·M⁻¹·(b − A·x). With `gauss_seidel` as M, those are the
/// sweeps of that method from the given x. It takes vectors or matrices, and overwrites `work`,
/// which has the shape of x. It allocates and waits only where `m.apply` does.
template <class T, class Space, class Index, class Offset, class B, class X, class Work>
void smooth(const typename Space::exec& exec, const spmv_plan<T, Space, Index, Offset>& a,
            const preconditioner<T, Space>& m, const B& b, X&& x, Work&& work,
            const smoothing_options& options = {}) {
  detail::preconditioner_makers<T, Space, Index, Offset>::smooth(
      exec, a, m, detail::as_matrix(b), detail::as_matrix(x), detail::as_matrix(work), options);
}

/// M is the diagonal of A.
template <class T, class Space>
struct jacobi : preconditioner<T, Space> {
  using library_class = jacobi;
  template <class A>
  jacobi(const typename Space::exec& exec, A&& a)
      : preconditioner<T, Space>(detail::for_whole_rows(exec, std::forward<A>(a), [&](auto rows) {
          return detail::makers_for<T, Space, A>::jacobi(exec, rows);
        })) {}

  /// The diagonal of M⁻¹. In `managed_space` too, only kernels and `copy` can read it.
  vector_view<const T, Space> inverse_diagonal() const& { return this->diagonal(); }
  void inverse_diagonal() const&& = delete;  // it would outlive a temporary
};
template <class Exec, class A>
jacobi(const Exec&, const A&) -> jacobi<typename A::value_type, typename A::space>;

/// M holds the 1-norm of each row, with the sign of its diagonal entry.
template <class T, class Space>
struct l1_jacobi : preconditioner<T, Space> {
  using library_class = l1_jacobi;
  template <class A>
  l1_jacobi(const typename Space::exec& exec, A&& a)
      : preconditioner<T, Space>(detail::for_whole_rows(exec, std::forward<A>(a), [&](auto rows) {
          return detail::makers_for<T, Space, A>::l1_jacobi(exec, rows);
        })) {}

  /// The diagonal of M⁻¹. In `managed_space` too, only kernels and `copy` can read it.
  vector_view<const T, Space> inverse_diagonal() const& { return this->diagonal(); }
  void inverse_diagonal() const&& = delete;  // it would outlive a temporary
};
template <class Exec, class A>
l1_jacobi(const Exec&, const A&) -> l1_jacobi<typename A::value_type, typename A::space>;

/// M is the blocks on the diagonal of A.
template <class T, class Space>
struct block_jacobi : preconditioner<T, Space> {
  using library_class = block_jacobi;
  /// Blocks of one size; 0 stands for that of a BSR matrix, or else what `detect_block_size` finds.
  template <class A>
  block_jacobi(const typename Space::exec& exec, A&& a, int block_size = 0)
      : preconditioner<T, Space>(detail::for_whole_rows(exec, std::forward<A>(a), [&](auto rows) {
          return detail::makers_for<T, Space, A>::block_jacobi(exec, rows, block_size);
        })) {}
  /// Block k has the rows from starts[k] up to starts[k + 1]. They are copied.
  template <class A>
  block_jacobi(const typename Space::exec& exec, A&& a,
               vector_view<const typename std::decay_t<A>::index_type, Space> starts)
      : preconditioner<T, Space>(detail::for_whole_rows(exec, std::forward<A>(a), [&](auto rows) {
          return detail::makers_for<T, Space, A>::block_jacobi(exec, rows, starts);
        })) {}
};
template <class Exec, class A, class... Blocks>
block_jacobi(const Exec&, const A&, const Blocks&...)
    -> block_jacobi<typename A::value_type, typename A::space>;

/// One sweep of Gauss–Seidel or SOR from zero, over the colours of `color_graph` or in two stages.
template <class T, class Space>
struct gauss_seidel : preconditioner<T, Space> {
  using library_class = gauss_seidel;
  template <class A>
  gauss_seidel(const typename Space::exec& exec, A&& a, const gauss_seidel_options& options = {})
      : preconditioner<T, Space>(detail::for_whole_rows(exec, std::forward<A>(a), [&](auto rows) {
          return detail::makers_for<T, Space, A>::gauss_seidel(exec, rows, options);
        })) {}
};
template <class Exec, class A>
gauss_seidel(const Exec&, const A&, const gauss_seidel_options& = {})
    -> gauss_seidel<typename A::value_type, typename A::space>;

/// Some Chebyshev steps from zero around Jacobi, for a definite matrix.
template <class T, class Space>
struct chebyshev_polynomial : preconditioner<T, Space> {
  using library_class = chebyshev_polynomial;
  template <class A>
  chebyshev_polynomial(const typename Space::exec& exec, A&& a,
                       const polynomial_options& options = {})
      : preconditioner<T, Space>(detail::for_whole_rows(exec, std::forward<A>(a), [&](auto rows) {
          return detail::makers_for<T, Space, A>::polynomial(exec, rows, options);
        })) {}
};
template <class Exec, class A>
chebyshev_polynomial(const Exec&, const A&, const polynomial_options& = {})
    -> chebyshev_polynomial<typename A::value_type, typename A::space>;

/// ILU(k), without pivoting.
template <class T, class Space>
struct ilu : preconditioner<T, Space> {
  using library_class = ilu;
  template <class A>
  ilu(const typename Space::exec& exec, A&& a, const factor_options& options = {})
      : preconditioner<T, Space>(detail::for_whole_rows(exec, std::forward<A>(a), [&](auto rows) {
          return detail::makers_for<T, Space, A>::factors(exec, rows, detail::factor_kind::lu,
                                                          options);
        })) {}
};
template <class Exec, class A>
ilu(const Exec&, const A&, const factor_options& = {})
    -> ilu<typename A::value_type, typename A::space>;

/// M = L·D·Lᴴ, for a definite Hermitian matrix of which both halves are stored.
template <class T, class Space>
struct ic : preconditioner<T, Space> {
  using library_class = ic;
  template <class A>
  ic(const typename Space::exec& exec, A&& a, const factor_options& options = {})
      : preconditioner<T, Space>(detail::for_whole_rows(exec, std::forward<A>(a), [&](auto rows) {
          return detail::makers_for<T, Space, A>::factors(exec, rows, detail::factor_kind::cholesky,
                                                          options);
        })) {}
};
template <class Exec, class A>
ic(const Exec&, const A&, const factor_options& = {})
    -> ic<typename A::value_type, typename A::space>;

/// ILU that keeps the largest fill.
template <class T, class Space>
struct ilut : preconditioner<T, Space> {
  using library_class = ilut;
  template <class A>
  ilut(const typename Space::exec& exec, A&& a, const factor_options& options = {})
      : preconditioner<T, Space>(detail::for_whole_rows(exec, std::forward<A>(a), [&](auto rows) {
          return detail::makers_for<T, Space, A>::factors(
              exec, rows, detail::factor_kind::threshold_lu, options);
        })) {}
};
template <class Exec, class A>
ilut(const Exec&, const A&, const factor_options& = {})
    -> ilut<typename A::value_type, typename A::space>;

}  // namespace kernels
