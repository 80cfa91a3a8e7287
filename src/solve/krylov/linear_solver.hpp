// The entries of <kernels/solve/linear_solver.hpp> and <kernels/solve/krylov.hpp>.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <type_traits>
#include <variant>

#include <kernels/solve/krylov.hpp>

#include "solve/krylov/bicgstab.hpp"
#include "solve/krylov/chebyshev.hpp"
#include "solve/krylov/context.hpp"
#include "solve/krylov/lanczos.hpp"
#include "solve/krylov/minres.hpp"
#include "solve/krylov/refinement.hpp"
#include "solve/krylov/solver.hpp"
#include "solve/krylov/weight_survey.hpp"

namespace kernels::impl::krylov {

template <class T, class Space>
void check_operators(const char* name, const linear_operator<T, Space>& a,
                     const linear_operator<T, Space>* m) {
  if (a.rows() < 0) fail(name, "the operator's order is ", a.rows());
  // So that no workspace's size can wrap.
  if (a.rows() > std::int64_t{1} << 42)
    fail<size_error>(name, "the operator's order is ", a.rows(), ", and the limit is 2^42");
  check_square(name, a.rows(), a.cols());
  if (m != nullptr && (m->rows() != a.rows() || m->cols() != a.rows())) {
    fail(name, "A is ", a.rows(), " x ", a.cols(), ", but the preconditioner is ", m->rows(), " x ",
         m->cols());
  }
}

/// Refuses a second call on a solver, from another thread or from its own operators.
class sole_call {
 public:
  sole_call(const char* name, std::atomic<bool>& is_busy) : is_busy_(is_busy) {
    if (is_busy.exchange(true))
      fail(name, "this solver is in another call; give each thread a solver of its own");
  }
  sole_call(const sole_call&) = delete;
  sole_call& operator=(const sole_call&) = delete;
  ~sole_call() { is_busy_ = false; }

 private:
  std::atomic<bool>& is_busy_;
};

/// Allocates `block`, and returns the method that lives in it.
template <class Method, class Memory, class Carve>
Method carved(const typename Memory::exec& exec, const char* label,
              vector<std::byte, Memory>& block, const Carve& carve) {
  constexpr std::int64_t alignment = 256;
  carver counting(nullptr, alignment);
  carve(counting);
  // A GPU may apply an operator to vectors that a halted method never wrote. On the host, the first
  // write places the pages.
  if (Memory::kind == memory_kind::host) {
    make_room(exec, block, label, counting.used());
  } else {
    block = {exec, label, counting.used()};
  }
  carver memory(block.data(), alignment);
  return carve(memory);
}

/// A first vector with some of every eigenvector, even where M's diagonal varies widely.
template <class T>
struct scattered_entry {
  const T* diagonal;
  start_emphasis<part_t<T>> emphasis;
  T* x;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    std::uint64_t bits = static_cast<std::uint64_t>(i + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U;
    const double inverse = diagonal == nullptr ? 1 : modulus(diagonal[i]);
    const double weight = std::sqrt(inverse) * emphasis.weight(i, inverse);
    x[i] = converted<T>(weight * (static_cast<double>(bits >> 11) * 0x1p-52 - 1));
  }
};

/// With a finite `enough`, as `lanczos::highest`.
template <class T, class Space>
spectrum_bounds lanczos_bounds(const typename Space::exec& exec, const linear_operator<T, Space>& a,
                               const linear_operator<T, Space>* m, int steps,
                               const reduction_hook& sum_across_processes, double enough = INFINITY,
                               start_emphasis<real_t<T>> emphasis = {}) {
  using scalar = native_t<T, Space>;
  const char* const name = "estimate_spectrum";
  check_operators(name, a, m);
  if (steps < 1) fail(name, "steps must be 1 or more, but is ", steps);
  vector<std::byte, workspace_of<Space>> block;
  const auto cg = carved<cg_method<scalar>>(exec, name, block, [&](carver& memory) {
    cg_method<scalar> made(memory, {a.rows(), m != nullptr});
    made.coefficients = memory.take<double>(2 * std::int64_t{steps});
    return made;
  });
  system_context<T, Space> context(
      exec, a, m, {.use_cuda_graph = false, .sum_across_processes = sum_across_processes}, 0);
  const solve_monitor is_short_of_enough = [&](const solve_progress& done) {
    return ritz_bounds(context.download(cg.coefficients, 2 * done.iterations)).highest < enough;
  };
  context.begin(exec, is_short_of_enough, 0);
  const bool may_stop = std::isfinite(enough);
  if (may_stop) context.least_batch = steps;

  // A product lies in the range of A, where a singular system has a solution too.
  context.each(name, scattered_entry<scalar>{context.diagonal(), emphasis, cg.p});
  context.multiply({cg.p, 1}, cg.v.r);
  const double norm = context.norm(dense::square_term<scalar>{{cg.v.r, 1}});
  if (norm == 0) return {};
  context.each(name, begin_cycle<scalar>{cg.v, static_cast<real_t<T>>(1 / norm)});
  const spectrum_estimate found =
      estimate_by_cg(context, cg, 1, steps, std::pow(epsilon_of<scalar>, 0.75),
                     may_stop ? divide_up(steps, 2) : INT64_MAX);
  if (found.failure != halt::running) fail(name, hint_for(name, found.failure));
  return found.bounds;
}

template <class T, class Space>
double lanczos<T, Space>::highest(const typename Space::exec& exec,
                                  const linear_operator<T, Space>& a,
                                  const linear_operator<T, Space>& m, int steps, double enough,
                                  start_emphasis<real_t<T>> emphasis) {
  return lanczos_bounds(exec, a, &m, steps, {}, enough, emphasis).highest;
}

}  // namespace kernels::impl::krylov

namespace kernels {

template <class T, class Space>
struct KERNELS_PRIVATE linear_solver<T, Space>::state {
  using scalar = impl::native_t<T, Space>;
  using refinement = impl::krylov::refinement_method<T, Space>;
  using any_method =
      std::variant<impl::krylov::cg_method<scalar>, impl::krylov::minres_method<scalar>,
                   impl::krylov::bicgstab_method<scalar>, impl::krylov::gmres_method<scalar>,
                   impl::krylov::chebyshev_method<scalar>, refinement>;

  template <class Carve>
  state(const exec_type& exec, const char* solver_name, const linear_operator<T, Space>& a,
        const linear_operator<T, Space>* m, const solver_options& options, int restart,
        const Carve& carve)
      : name(solver_name),
        goal{options.tolerance, options.absolute_tolerance, options.max_iterations},
        method(impl::krylov::carved<any_method>(exec, name, block, carve)),
        context(exec, a, m, options, restart) {
    if (auto* const stored = context.stored_matrix()) followed = stored->version();
    exec.fence(name);  // so that any instance may solve
  }

  void update_preconditioner(const exec_type& exec,
                             std::optional<std::uint64_t> missed = {}) const {
    context.update_preconditioner(exec, missed);
    const auto* const refining = std::get_if<refinement>(&method);
    if (refining != nullptr && refining->inner.update) refining->inner.update(exec);
  }

  /// Brings a plan up to date, and the preconditioner too if an `update_values` was missed. Returns
  /// the hash of the plan's values.
  std::optional<std::uint64_t> follow_matrix(const exec_type& exec, bool is_announced) {
    auto* const stored = context.stored_matrix();
    if (stored == nullptr) {
      if (is_announced) context.update_matrix(exec), update_preconditioner(exec);
      return {};
    }
    const detail::matrix_version now = stored->follow(exec, name, is_announced);
    // A plan that was assigned anew counts from 0.
    const bool has_missed =
        now.missed_updates != followed.missed_updates && now.missed_updates != 0;
    // A preconditioner may lag behind its matrix, but refinement's copy of it may not.
    const bool has_old_copy =
        std::holds_alternative<refinement>(method) && now.values_hash != followed.values_hash;
    if (is_announced || has_missed || has_old_copy)
      update_preconditioner(exec, is_announced ? std::nullopt : std::optional(now.values_hash));
    followed = now;
    return now.values_hash;
  }

  /// CG, MINRES and Chebyshev cannot scale rows, so without M they may take a diagonal. Bounds that
  /// were given are for A itself.
  template <class Method>
  bool may_take_diagonal() const {
    return Method::takes_weights == impl::krylov::weighting::in_norm &&
           !context.has_preconditioner() && !std::is_same_v<Method, refinement> &&
           !(std::is_same_v<Method, impl::krylov::chebyshev_method<scalar>> &&
             impl::krylov::is_given(context.options().spectrum));
  }

  /// Before the columns of one call.
  void prepare(const exec_type& exec, const solve_monitor& monitor) {
    const std::optional<std::uint64_t> values_hash = follow_matrix(exec, false);
    context.begin(exec, monitor, 0);
    std::visit(
        [&]<class Method>(Method& chosen) {
          // Under a hook, the other processes' operators may not be plans.
          survey.update(context, context.has_hook() ? std::nullopt : values_hash,
                        {chosen.spare(), chosen.v.r, reinterpret_cast<real_t<T>*>(chosen.v.d),
                         may_take_diagonal<Method>() ? reinterpret_cast<real_t<T>*>(chosen.v.kept)
                                                     : nullptr});
        },
        method);
  }

  solve_result solve(const exec_type& exec, vector_view<const T, Space> b, vector_view<T, Space> x,
                     const solve_monitor& monitor, std::int64_t column) {
    const solver_options& options = context.options();
    context.begin(exec, monitor, column);
    context.weigh_rows(survey.weights(), survey.extra_vector());
    refinement* const refining = std::get_if<refinement>(&method);
    if (refining != nullptr) refining->inner_iterations = 0, refining->inner_hint.clear();
    const impl::krylov::solve_outcome end = std::visit(
        [&](auto& chosen) {
          return impl::krylov::cycles(context, chosen, goal, impl::native(b), impl::native(x))
              .solve();
        },
        method);
    exec.fence(name);

    solve_result result{.status = impl::krylov::status_of(end.reason),
                        .iterations = end.iterations,
                        .relative_residual = end.relative_residual,
                        .hint = impl::krylov::hint_for(name, end.reason),
                        .scaled_residual = end.scaled_residual};
    if (options.keep_history) {
      result.history = std::move(context.history);
      result.history.insert(result.history.begin(), end.first_scaled_residual);
    }
    if (refining == nullptr) return result;
    result.inner_iterations = refining->inner_iterations;
    if (!result.converged() && !refining->inner_hint.empty())
      result.hint += ". The inner solver says: " + refining->inner_hint;
    return result;
  }

  const char* name;
  impl::krylov::solve_goal goal;
  vector<std::byte, impl::workspace_of<Space>> block;
  any_method method;
  impl::krylov::system_context<T, Space> context;
  impl::krylov::weight_survey<T, Space> survey{};
  detail::matrix_version followed{};  ///< the plan's, when this solver last looked
  std::atomic<bool> is_busy = false;
};

template <class T, class Space>
linear_solver<T, Space>::linear_solver(const exec_type& exec, detail::solver_method method,
                                       const linear_operator<T, Space>& a,
                                       const linear_operator<T, Space>* m,
                                       const solver_options& options) {
  using enum detail::solver_method;
  using scalar = typename state::scalar;
  const char* const name = impl::krylov::name_of(method);
  impl::krylov::check_options(name, options);
  impl::krylov::check_operators(name, a, m);
  // Under a hook, this process has only some of the rows.
  const int restart =
      impl::krylov::basis_size(name, method, options.restart, options.max_iterations,
                               options.sum_across_processes ? INT64_MAX : a.rows());
  const impl::krylov::method_shape shape{a.rows(), m != nullptr, restart, method == fgmres};
  const auto carve = [&](impl::krylov::carver& memory) -> typename state::any_method {
    if (method == cg) return impl::krylov::cg_method<scalar>(memory, shape);
    if (method == minres) return impl::krylov::minres_method<scalar>(memory, shape);
    if (method == bicgstab) return impl::krylov::bicgstab_method<scalar>(memory, shape);
    if (method != chebyshev) return impl::krylov::gmres_method<scalar>(memory, shape);
    impl::krylov::chebyshev_method<scalar> made(memory, shape);
    made.given = options.spectrum;
    return made;
  };
  state_ = std::make_unique<state>(exec, name, a, m, options, restart, carve);
}

template <class T, class Space>
linear_solver<T, Space>::linear_solver(const exec_type& exec, const linear_operator<T, Space>& a,
                                       const detail::inner_solver<T, Space>& inner,
                                       const solver_options& options) {
  const char* const name = "iterative_refinement";
  impl::krylov::check_options(name, options);
  impl::krylov::check_operators<T, Space>(name, a, nullptr);
  state_ = std::make_unique<state>(exec, name, a, nullptr, options, 0,
                                   [&](impl::krylov::carver& memory) {
                                     typename state::refinement made(memory, {a.rows(), false});
                                     made.inner = inner;
                                     return made;
                                   });
  state_->context.may_capture = false;
}

template <class T, class Space>
linear_solver<T, Space>::linear_solver(linear_solver&&) noexcept = default;

template <class T, class Space>
auto linear_solver<T, Space>::operator=(linear_solver&&) noexcept -> linear_solver& = default;

template <class T, class Space>
linear_solver<T, Space>::~linear_solver() = default;

template <class T, class Space>
solve_result linear_solver<T, Space>::solve(const exec_type& exec, vector_view<const T, Space> b,
                                            vector_view<T, Space> x, const solve_monitor& monitor) {
  return std::move(solve(exec, detail::as_matrix(b), detail::as_matrix(x), monitor).front());
}

template <class T, class Space>
std::vector<solve_result> linear_solver<T, Space>::solve(const exec_type& exec,
                                                         matrix_view<const T, Space> b,
                                                         matrix_view<T, Space> x,
                                                         const solve_monitor& monitor) {
  state& self = impl::alive("linear_solver", state_);
  const std::int64_t n = self.context.rows();
  const auto a = matrix_view<const T, Space>::strided(nullptr, {n, n}, {});
  impl::check_shaped(self.name, "A", a, "b", b, n, b.extent(1));
  impl::check_shaped(self.name, "A", a, "x", x, n, x.extent(1));
  impl::check_same_shape(self.name, "b", b, "x", x);
  impl::check_disjoint(self.name, "b", b, "x", x);
  if (const auto* const stored = self.context.stored_matrix())
    impl::check_disjoint(self.name, "A's value array", stored->values(), "x", x);
  const impl::krylov::sole_call only(self.name, self.is_busy);
  self.prepare(exec, monitor);
  std::vector<solve_result> results;
  results.reserve(static_cast<std::size_t>(b.extent(1)));
  for (std::int64_t j = 0; j < b.extent(1); ++j)
    results.push_back(self.solve(exec, b.column(j), x.column(j), monitor, j));
  return results;
}

template <class T, class Space>
void linear_solver<T, Space>::set_tolerances(double tolerance, double absolute_tolerance,
                                             std::int64_t max_iterations) {
  state& self = impl::alive("linear_solver", state_);
  const impl::krylov::solve_goal goal{tolerance, absolute_tolerance, max_iterations};
  impl::krylov::check_goal(self.name, goal);
  self.goal = goal;
}

template <class T, class Space>
void linear_solver<T, Space>::update_values(const exec_type& exec) {
  state& self = impl::alive("linear_solver", state_);
  const impl::krylov::sole_call only(self.name, self.is_busy);
  self.follow_matrix(exec, true);
}

template <class T, class Space>
std::size_t linear_solver<T, Space>::workspace_bytes() const {
  const state& self = impl::alive("linear_solver", state_);
  return impl::bytes_of(self.block) + self.context.bytes() + self.survey.bytes();
}

template <class T, class Space>
std::string linear_solver<T, Space>::describe_preconditioner() const {
  const state& self = impl::alive("linear_solver", state_);
  const auto* const refining = std::get_if<typename state::refinement>(&self.method);
  if (refining != nullptr && refining->inner.describe) return refining->inner.describe();
  return self.context.describe_preconditioner();
}

template <class T, class Space>
spectrum_bounds detail::spectrum_kernels<T, Space>::estimate(
    const typename Space::exec& exec, const linear_operator<T, Space>& a,
    const linear_operator<T, Space>* m, int steps, const reduction_hook& sum_across_processes) {
  return impl::krylov::lanczos_bounds(exec, a, m, steps, sum_across_processes);
}

}  // namespace kernels
