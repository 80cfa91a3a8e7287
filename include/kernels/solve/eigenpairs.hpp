// Some eigenpairs of K·x = λ·M·x, for Hermitian K and positive semidefinite M.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>

#include <kernels/core/array.hpp>
#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/solve/hints.hpp>
#include <kernels/solve/operator.hpp>
#include <kernels/solve/settings.hpp>
#include <kernels/solve/solver.hpp>
#include <kernels/sparse/spmv.hpp>

namespace kernels {

struct KERNELS_API eigen_progress {
  std::int64_t iterations = 0;
  /// The pairs that meet the tolerance, and the greatest residual, by the running estimates.
  std::int64_t converged = 0;
  double residual = 0;
};

/// Returns false to stop the search.
using eigen_monitor = std::function<bool(const eigen_progress&)>;

template <class T, class Space>
struct eigen_result {
  solve_status status = solve_status::stopped;
  std::int64_t iterations = 0;
  /// In rising order, and on the host. A search that failed may hold fewer than were asked for.
  detail::plain_vector<real_t<T>> values = {};
  /// A column for each value, orthonormal in M.
  matrix<T, Space> vectors = {};
  /// ‖K·x − λ·M·x‖ / ‖λ·M·x‖, recomputed, with each row weighted by its size. Where λ is tiny
  /// beside K, the rounding error of K·x bounds the divisor from below.
  detail::plain_vector<double> residuals = {};
  /// How far one rounding error in each entry of K and M may move each value. A value that is
  /// smaller than this cannot be told from zero.
  detail::plain_vector<double> uncertainties = {};
  /// Whether the inertia of K − σ·M has shown that no eigenvalue was missed. Near a shift, that
  /// takes M to be semidefinite.
  bool is_proved_complete = false;
  /// For people: the methods that ran, in order.
  std::string method = {};
  /// The likely cause of a failure and what to try; empty on success.
  std::string hint = {};

  bool converged() const noexcept { return status == solve_status::converged; }
};

namespace detail {

template <class T, class Space>
struct search_hints {
  /// Any number of columns.
  matrix_view<const T, Space> first_guess = {};
  /// The pairs are sought among the vectors that are orthogonal in M to these columns.
  matrix_view<const T, Space> constraints = {};
  /// A Hermitian, definite operator. For the lowest pairs, it should be near K⁻¹.
  std::optional<linear_operator<T, Space>> preconditioner = {};
  eigen_monitor monitor = {};
};

}  // namespace detail

/// Those of `problem_hints` go to the preconditioner. All are borrowed for the call.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
struct eigen_hints : problem_hints<T, Space, Index, Offset>, detail::search_hints<T, Space> {
  using problem_hints<T, Space, Index, Offset>::problem_hints;
};

namespace detail {

enum class spectrum_part : int { lowest, highest, near_shift };

struct KERNELS_API wanted_pairs {
  spectrum_part part;
  std::int64_t count;
  double shift = 0;
};

// In both, a null `m` is the identity.

template <class T, class Space>
struct KERNELS_API operator_eigensolver {
  static_assert(require_dense<T, Space>);
  using op = linear_operator<T, Space>;
  static eigen_result<T, Space> find(const typename Space::exec& exec, const op& k, const op* m,
                                     wanted_pairs wanted, const solver_settings& settings,
                                     const search_hints<T, Space>& hints);
};

template <class T, class Space, class Index, class Offset>
struct KERNELS_API matrix_eigensolver {
  static_assert(require_sparse<T, Space, Index, Offset>);
  using blocks = bsr_view<const T, Space, Index, Offset>;
  static eigen_result<T, Space> find(const typename Space::exec& exec, blocks k, const blocks* m,
                                     wanted_pairs wanted, const solver_settings& settings,
                                     const eigen_hints<T, Space, Index, Offset>& hints);
};

template <class A, class = void>
struct pencil_traits {
  static_assert(std::is_same_v<A, linear_operator<value_of<A>, space_of<A>>>,
                "K and M are sparse matrices, not their plans, or else both are linear_operators");
  static constexpr bool has_entries = false;
  using hints = eigen_hints<value_of<A>, space_of<A>>;
};
template <class A>
struct pencil_traits<A, std::void_t<typename A::index_type>> {
  static constexpr bool has_entries = true;
  using hints =
      eigen_hints<value_of<A>, space_of<A>, typename A::index_type, typename A::offset_type>;
  using solver =
      matrix_eigensolver<value_of<A>, space_of<A>, typename A::index_type, typename A::offset_type>;
};
template <class K>
using eigen_hints_for = typename pencil_traits<K>::hints;
template <class M>
using if_mass = std::void_t<space_of<M>>;

/// Calls `use` with the matrix in whole rows.
template <class A, class Use>
auto with_whole_rows(const exec_of<A>& exec, const A& a, const Use& use) {
  if constexpr (needs_whole_rows<A>) {
    const spmv_plan rows(exec, a, {mode::plain, true});
    return use(rows.matrix());
  } else {
    return use(as_blocks(a));
  }
}

template <class K, class M = K>
eigen_result<value_of<K>, space_of<K>> find_pairs(const exec_of<K>& exec, const K& k,
                                                  wanted_pairs wanted,
                                                  const solver_settings& settings,
                                                  const eigen_hints_for<K>& hints,
                                                  const M* m = nullptr) {
  static_assert(std::is_same_v<eigen_hints_for<K>, eigen_hints_for<M>> &&
                    pencil_traits<K>::has_entries == pencil_traits<M>::has_entries,
                "K and M need the same scalar, space and index types, and are both matrices or "
                "both operators");
  if constexpr (pencil_traits<K>::has_entries) {
    using solver = typename pencil_traits<K>::solver;
    return with_whole_rows(exec, k, [&](typename solver::blocks k_rows) {
      if (m == nullptr) return solver::find(exec, k_rows, nullptr, wanted, settings, hints);
      return with_whole_rows(exec, *m, [&](typename solver::blocks m_rows) {
        return solver::find(exec, k_rows, &m_rows, wanted, settings, hints);
      });
    });
  } else {
    return operator_eigensolver<value_of<K>, space_of<K>>::find(exec, k, m, wanted, settings,
                                                                hints);
  }
}

}  // namespace detail

/// The `count` least eigenvalues and their vectors. K and M are CSR, CSC, BSR or halves, or both
/// are `linear_operator`s. The settings may give `tolerance`, `max_iterations`, a preconditioner
/// with its options, and the solver "direct" with its own. Waits.
template <class K, class M, class = detail::if_mass<M>>
[[nodiscard]] auto lowest_eigenpairs(const detail::exec_of<K>& exec, const K& k, const M& m,
                                     std::int64_t count, const solver_settings& settings = {},
                                     const detail::eigen_hints_for<K>& hints = {}) {
  return detail::find_pairs(exec, k, {detail::spectrum_part::lowest, count}, settings, hints, &m);
}

/// The greatest ones. M must be definite.
template <class K, class M, class = detail::if_mass<M>>
[[nodiscard]] auto highest_eigenpairs(const detail::exec_of<K>& exec, const K& k, const M& m,
                                      std::int64_t count, const solver_settings& settings = {},
                                      const detail::eigen_hints_for<K>& hints = {}) {
  return detail::find_pairs(exec, k, {detail::spectrum_part::highest, count}, settings, hints, &m);
}

/// Those nearest to `shift`, from factors of K − shift·M.
template <class K, class M, class = detail::if_mass<M>>
[[nodiscard]] auto eigenpairs_near(const detail::exec_of<K>& exec, const K& k, const M& m,
                                   double shift, std::int64_t count,
                                   const solver_settings& settings = {},
                                   const detail::eigen_hints_for<K>& hints = {}) {
  return detail::find_pairs(exec, k, {detail::spectrum_part::near_shift, count, shift}, settings,
                            hints, &m);
}

// The same three for K·x = λ·x.

template <class K>
[[nodiscard]] auto lowest_eigenpairs(const detail::exec_of<K>& exec, const K& k, std::int64_t count,
                                     const solver_settings& settings = {},
                                     const detail::eigen_hints_for<K>& hints = {}) {
  return detail::find_pairs(exec, k, {detail::spectrum_part::lowest, count}, settings, hints);
}

template <class K>
[[nodiscard]] auto highest_eigenpairs(const detail::exec_of<K>& exec, const K& k,
                                      std::int64_t count, const solver_settings& settings = {},
                                      const detail::eigen_hints_for<K>& hints = {}) {
  return detail::find_pairs(exec, k, {detail::spectrum_part::highest, count}, settings, hints);
}

template <class K>
[[nodiscard]] auto eigenpairs_near(const detail::exec_of<K>& exec, const K& k, double shift,
                                   std::int64_t count, const solver_settings& settings = {},
                                   const detail::eigen_hints_for<K>& hints = {}) {
  return detail::find_pairs(exec, k, {detail::spectrum_part::near_shift, count, shift}, settings,
                            hints);
}

}  // namespace kernels
