// Algebraic multigrid, under the rules of <kernels/solve/preconditioners.hpp>.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <kernels/core/array.hpp>
#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/view.hpp>
#include <kernels/dense/detail/operands.hpp>
#include <kernels/solve/hints.hpp>
#include <kernels/solve/preconditioners.hpp>

namespace kernels {

/// `classical` and `air` need one unknown at each node.
enum class amg_coarsening : int { automatic, aggregation, classical, air };
enum class amg_aggregation : int { smoothed, plain };
enum class amg_cycle : int { v, w };
enum class amg_smoother : int { chebyshev, l1_jacobi, gauss_seidel, automatic };
/// The second recomputes only the coarse matrices and the smoothers.
enum class amg_update : int { all, keep_prolongators };

struct KERNELS_API amg_options {
  /// The unknowns at each node, which are consecutive; 0 is that of a BSR matrix, and else 1.
  int block_size = 0;
  amg_aggregation aggregation = amg_aggregation::smoothed;
  amg_cycle cycle = amg_cycle::v;
  amg_smoother smoother = amg_smoother::automatic;
  /// Before the coarse correction, and again after it.
  int smoothing_steps = 2;
  /// A level of up to so many rows is inverted.
  int coarsest_rows = 64;
  /// The cycle from a level of up to so many rows on becomes one dense matrix; 0 is the backend's
  /// choice.
  int folded_rows = 0;
  /// The cycle may hold its matrices in float or in 16 bits, where that does no harm.
  bool float_values = true;
  /// A connection is strong if it has this share of its row's strongest. With −1, each level
  /// finds its own.
  double strength_threshold = -1;
  amg_coarsening coarsening = amg_coarsening::automatic;
  /// Across ranks, a coarse level moves to fewer of them rather than leave each fewer rows than
  /// this; 0 is the backend's choice.
  int gathered_rows = 0;
};

struct KERNELS_API amg_level {
  std::int64_t rows = 0, nnz = 0;
  /// With what leads to the next level.
  std::size_t bytes = 0;
};

namespace detail {

template <class T, class Space, class Index, class Offset>
struct KERNELS_API amg_maker {
  static_assert(require_sparse<T, Space, Index, Offset>);
  using hints = problem_hints<T, Space, Index, Offset>;

  static preconditioner<T, Space> make(const typename Space::exec& exec,
                                       bsr_view<const T, Space, Index, Offset> a,
                                       const hints& given, const amg_options& options);
};

template <class A, class Plain = std::decay_t<A>>
using amg_maker_for = amg_maker<typename Plain::value_type, typename Plain::space,
                                typename Plain::index_type, typename Plain::offset_type>;

template <class T, class Space>
struct KERNELS_API amg_kernels {
  static_assert(require_dense<T, Space>);
  using exec_type = typename Space::exec;

  static void update(const exec_type& exec, preconditioner<T, Space>& m, amg_update what);
  KERNELS_RETURNS_VECTOR static std::vector<amg_level> levels(const preconditioner<T, Space>& m);
  static double operator_complexity(const preconditioner<T, Space>& m);
  static matrix<T, Space> rigid_body_modes(const exec_type& exec,
                                           matrix_view<const real_t<T>, Space> coordinates);
};

}  // namespace detail

/// One multigrid cycle from zero. It is Hermitian and definite if A is.
template <class T, class Space>
struct amg : preconditioner<T, Space> {
  using library_class = amg;
  using exec_type = typename Space::exec;

  /// For a matrix that nearly annuls a constant in each unknown of a node.
  template <class A>
  amg(const exec_type& exec, A&& a, const amg_options& options = {})
      : amg(exec, std::forward<A>(a), matrix_view<const T, Space>(), options) {}
  /// For one that nearly annuls this vector, or these columns. They are not needed afterwards.
  template <class A, class Vectors, class = detail::value_of<Vectors>>
  amg(const exec_type& exec, A&& a, const Vectors& near_null_space, const amg_options& options = {})
      : amg(detail::for_whole_rows(exec, std::forward<A>(a), [&](auto rows) {
          return detail::amg_maker_for<A>::make(
              exec, rows, matrix_view<const T, Space>(detail::as_matrix(near_null_space)), options);
        })) {}

  /// Keeps all patterns while they suit the values, and otherwise sets up anew.
  void update_values(const exec_type& exec, amg_update what = amg_update::all) {
    detail::amg_kernels<T, Space>::update(exec, *this, what);
  }

  /// The finest comes first.
  std::vector<amg_level> levels() const { return detail::amg_kernels<T, Space>::levels(*this); }
  /// The entries of all levels over those of the first.
  double operator_complexity() const {
    return detail::amg_kernels<T, Space>::operator_complexity(*this);
  }

 protected:
  explicit amg(preconditioner<T, Space> made) : preconditioner<T, Space>(std::move(made)) {}
};
template <class Exec, class A>
amg(const Exec&, const A&, const amg_options& = {})
    -> amg<typename A::value_type, typename A::space>;
template <class Exec, class A, class Vectors, class = detail::value_of<Vectors>>
amg(const Exec&, const A&, const Vectors&, const amg_options& = {})
    -> amg<typename A::value_type, typename A::space>;

/// Auxiliary-space multigrid, for curl–curl problems on edge elements of the lowest order.
template <class T, class Space>
struct ams : amg<T, Space> {
  using library_class = ams;

  /// The discrete gradient has a row for each edge, with −1 and 1 in the columns of its nodes.
  /// Each node has a row of 2 or 3 coordinates. Neither is needed afterwards.
  template <class A, class Gradient, class Coordinates>
  ams(const typename Space::exec& exec, A&& a, const Gradient& gradient,
      const Coordinates& coordinates, const amg_options& options = {})
      : amg<T, Space>(detail::for_whole_rows(exec, std::forward<A>(a), [&](auto rows) {
          return detail::amg_maker_for<A>::make(exec, rows, {gradient, coordinates}, options);
        })) {}
};
template <class Exec, class A, class Gradient, class Coordinates>
ams(const Exec&, const A&, const Gradient&, const Coordinates&, const amg_options& = {})
    -> ams<typename A::value_type, typename A::space>;

/// The translations and rotations of a body whose nodes have a row of 2 or 3 coordinates each: 3 or
/// 6 columns, with the unknowns of each node together. Name T for complex ones.
template <class T = void, class Coordinates>
auto rigid_body_modes(const detail::exec_of<Coordinates>& exec, const Coordinates& coordinates) {
  using scalar = std::conditional_t<std::is_void_v<T>, detail::value_of<Coordinates>, T>;
  return detail::amg_kernels<scalar, detail::space_of<Coordinates>>::rigid_body_modes(exec,
                                                                                      coordinates);
}

}  // namespace kernels
