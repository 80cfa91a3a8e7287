// GMRES (Saad and Schultz, 1986) and its flexible form (Saad, 1993), preconditioned on the right,
// with classical Gram–Schmidt twice. A restart takes its residual from the basis, not from A, so
// every step is the same sequence of kernels. The context needs two more members for that:
//
//   project(basis, w, h)     h = Vᴴ·w
//   subtract(basis, h, w)    w −= V·h
#pragma once

#include <cmath>
#include <cstdint>

#include "solve/krylov/checks.hpp"
#include "solve/krylov/iteration.hpp"

namespace kernels::impl::krylov {

template <class T>
struct krylov_basis {
  T* vectors;
  std::int64_t stride;
  int room;
  const int* width;  ///< beside the vectors; 0 once the method has halted

  KERNELS_HOST_DEVICE T& operator()(std::int64_t i, int k) const { return vectors[k * stride + i]; }
  KERNELS_HOST_DEVICE T times(std::int64_t i, const T* factors, int count) const {
    T sum{};
    for (int k = 0; k < count; ++k) sum += (*this)(i, k) * factors[k];
    return sum;
  }
};

template <class T>
struct subtract_combination {
  krylov_basis<T> basis;
  const T* factors;
  T* w;
  int count = 0;
  KERNELS_HOST_DEVICE bool prepare() {
    count = *basis.width;
    return count > 0;
  }
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    w[i] -= basis.times(i, factors, count);
  }
};

struct gmres_scalars : iteration_state {
  int columns = 0;  ///< finished since the last restart
  int width = 1;    ///< of the basis in the next step
  double w_norm = residual;
  double remaining = residual;  ///< the residual of the small problem, with its sign
  double restart_residual = residual;
};

/// The least-squares problem, made triangular by a rotation for each column.
template <class T>
struct gmres_problem {
  using wide = wide_t<T>;
  int restart;
  T *h, *h_again;             ///< from the two passes of Gram–Schmidt
  T *solution, *restart_mix;  ///< of the basis: the correction, and the residual over its norm
  wide *triangle, *cosines, *rhs;
  double* sines;

  KERNELS_HOST_DEVICE gmres_problem(carver& memory, int m)
      : restart(m),
        h(memory.take<T>(m)),
        h_again(memory.take<T>(m)),
        solution(memory.take<T>(m)),
        restart_mix(memory.take<T>(m + 1)),
        triangle(memory.take<wide>(std::int64_t{m} * (m + 1) / 2)),
        cosines(memory.take<wide>(m)),
        rhs(memory.take<wide>(m)),
        sines(memory.take<double>(m)) {}

  KERNELS_HOST_DEVICE wide* column(int j) const { return triangle + std::int64_t{j} * (j + 1) / 2; }
  KERNELS_HOST_DEVICE wide entry(int k) const {
    return converted<wide>(h[k]) + converted<wide>(h_again[k]);
  }

  KERNELS_HOST_DEVICE void add_column(gmres_scalars& s, double w_norm) const {
    if (s.columns == restart) {
      s.columns = 0;
      s.remaining = s.restart_residual = s.residual;
    }
    const int j = s.columns;
    wide* const rotated = column(j);
    wide upper = entry(0);
    double size = 0;
    for (int k = 0; k < j; ++k) {
      const wide lower = entry(k + 1);
      rotated[k] = conjugate(cosines[k]) * upper + sines[k] * lower;
      upper = cosines[k] * lower - sines[k] * upper;
      size = larger(size, largest_part(rotated[k]));
    }
    const double pivot = std::hypot(modulus(upper), w_norm);
    if (s.finds_singular(pivot, larger(size, pivot), epsilon_of<T>)) return;
    rotated[j] = pivot;
    cosines[j] = upper / pivot;
    sines[j] = w_norm / pivot;
    rhs[j] = conjugate(cosines[j]) * s.remaining;
    s.remaining *= -sines[j];
    s.w_norm = w_norm;
    ++s.columns;
    s.take_residual(std::fabs(s.remaining));
    if (s.columns < restart) return;
    solve(restart);
    find_restart_mix(s.remaining < 0 ? -1 : 1);
    if (s.running() && s.residual >= s.restart_residual) s.stop(halt::no_progress);
  }

  /// It uses up `rhs`.
  KERNELS_HOST_DEVICE void solve(int columns) const {
    for (int j = columns - 1; j >= 0; --j) {
      const wide* const above = column(j);
      const wide factor = rhs[j] / real_part(above[j]);
      solution[j] = converted<T>(factor);
      for (int k = 0; k < j; ++k) rhs[k] -= above[k] * factor;
    }
  }

  /// Rotates the last unit vector back.
  KERNELS_HOST_DEVICE void find_restart_mix(double carried) const {
    for (int k = restart - 1; k >= 0; --k) {
      restart_mix[k + 1] = converted<T>(conjugate(cosines[k]) * carried);
      carried *= -sines[k];
    }
    restart_mix[0] = converted<T>(carried);
  }
};

/// w / ‖w‖ joins the basis. If that is full, its correction goes into d, and the residual starts a
/// new one.
template <class T>
struct gmres_extend {
  const gmres_scalars* scalars;
  krylov_basis<T> basis, directions;
  const T *w, *solution, *restart_mix;
  T *d, *newest;
  int columns = 0;
  part_t<T> w_norm{};

  KERNELS_HOST_DEVICE bool prepare() {
    columns = scalars->columns;
    w_norm = static_cast<part_t<T>>(scalars->w_norm);
    return scalars->running();
  }
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    T next = w[i] / w_norm;
    if (columns == basis.room) {
      d[i] += directions.times(i, solution, columns);
      next = basis.times(i, restart_mix, columns) + restart_mix[columns] * next;
    }
    basis(i, columns == basis.room ? 0 : columns) = newest[i] = next;
  }
};

template <class T>
struct gmres_keep_direction {
  krylov_basis<T> directions;
  const T* z;
  KERNELS_HOST_DEVICE bool prepare() const { return *directions.width > 0; }
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    directions(i, *directions.width - 1) = z[i];
  }
};

template <class T>
struct gmres_norm {
  gmres_scalars* scalars;
  gmres_problem<T> problem;
  const T* w;
  KERNELS_HOST_DEVICE bool prepare() const { return scalars->running(); }
  KERNELS_HOST_DEVICE dense::square_of<T> operator()(std::int64_t i) const { return {w[i]}; }
  KERNELS_HOST_DEVICE void finish(const dense::sum_of_squares& sum) const {
    problem.add_column(*scalars, sum.value());
    scalars->width = scalars->running() ? scalars->columns % problem.restart + 1 : 0;
  }
};

template <class T>
struct gmres_solve_rest {
  const gmres_scalars* scalars;
  gmres_problem<T> problem;
  KERNELS_HOST_DEVICE void operator()(std::int64_t /*unused*/) const {
    if (scalars->columns < problem.restart) problem.solve(scalars->columns);
  }
};

template <class T>
struct gmres_add_rest {
  const gmres_scalars* scalars;
  krylov_basis<T> directions;
  const T* solution;
  T* d;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    d[i] += directions.times(i, solution, scalars->columns);
  }
};

template <class T>
struct gmres_method {
  static constexpr bool lowers_error = false;
  static constexpr weighting takes_weights = weighting::in_rows;

  pass_vectors<T> v;  ///< r serves as w, the vector on its way into the basis
  T *newest, *z;
  gmres_scalars* scalars;
  gmres_problem<T> problem;
  bool is_flexible;
  /// M⁻¹ times each basis vector. With a fixed M it is the basis, and d is multiplied at the end.
  krylov_basis<T> basis, directions;

  KERNELS_HOST_DEVICE gmres_method(carver& memory, method_shape shape)
      : v(memory, shape.rows, false),
        newest(memory.take<T>(shape.rows)),
        z(memory.take<T>(shape.is_preconditioned ? shape.rows : 0)),
        scalars(memory.take<gmres_scalars>(1)),
        problem(memory, shape.restart),
        is_flexible(shape.is_flexible && shape.is_preconditioned),
        basis(take_basis(memory, shape)),
        directions(is_flexible ? take_basis(memory, shape) : basis) {}

  KERNELS_HOST_DEVICE krylov_basis<T> take_basis(carver& memory, method_shape shape) const {
    const std::int64_t stride = memory.padded<T>(shape.rows);
    return {memory.take<T>(stride * shape.restart), stride, shape.restart,
            scalars == nullptr ? nullptr : &scalars->width};
  }

  KERNELS_HOST_DEVICE T* spare() const { return newest; }

  KERNELS_EITHER_SIDE
  template <class Context>
  KERNELS_HOST_DEVICE void start(Context& context, const iteration_state& first) const {
    context.once("gmres start", set_scalars<gmres_scalars>{scalars, {first}});
  }

  KERNELS_EITHER_SIDE
  template <class Context>
  KERNELS_HOST_DEVICE void step(Context& context) const {
    T* const w = v.r;
    context.each("gmres extend", gmres_extend<T>{scalars, basis, directions, w, problem.solution,
                                                 problem.restart_mix, v.d, newest});
    const T* const direction =
        context.precondition(newest, z, is_flexible ? rounding::of_float : rounding::usual);
    if (is_flexible)
      context.each("gmres direction", gmres_keep_direction<T>{directions, direction});
    context.multiply({direction, 1}, w);
    context.project(basis, w, problem.h);
    context.subtract(basis, problem.h, w);
    context.project(basis, w, problem.h_again);
    context.subtract(basis, problem.h_again, w);
    context.sum("gmres norm", gmres_norm<T>{scalars, problem, w});
  }

  KERNELS_EITHER_SIDE
  template <class Context>
  KERNELS_HOST_DEVICE void finish(Context& context) const {
    context.once("gmres finish", gmres_solve_rest<T>{scalars, problem});
    context.each("gmres finish", gmres_add_rest<T>{scalars, directions, problem.solution, v.d});
    if (!is_flexible && context.is_preconditioned())
      context.each("solver copy", copy_entry<T>{context.precondition(v.d, z), {v.d, 1}});
  }
};

struct gmres_entry : method_entry<gmres_method> {
  static method_info info() { return {"gmres", "Restarted GMRES, for any matrix"}; }
  static option_rows rows(solver_options& own) { return {restart_row(own.restart)}; }
  static void complete(method_shape& shape, const solver_options& options) {
    // Under a hook, this process has only some of the rows.
    shape.restart = basis_size("gmres", options.restart, options.max_iterations,
                               options.sum_across_processes ? INT64_MAX : shape.rows);
  }
};

struct fgmres_entry : gmres_entry {
  static method_info info() {
    return {"fgmres", "Flexible GMRES, whose preconditioner may vary", {.is_flexible = true}};
  }
  static void complete(method_shape& shape, const solver_options& options) {
    gmres_entry::complete(shape, options);
    shape.is_flexible = true;
  }
};

}  // namespace kernels::impl::krylov
