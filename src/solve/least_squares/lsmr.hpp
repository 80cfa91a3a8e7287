// LSMR (Fong and Saunders, 2011), on Golub and Kahan's bidiagonalisation of A·D. The damping's rows
// are explicit, since D scales them too. As for the other methods, its scalars stay beside its
// vectors, and every step is the same launches.
#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "solve/krylov/loop_driver.hpp"
#include "solve/least_squares/engine.hpp"

namespace kernels::impl::least_squares {

/// The names are the paper's. `residual` is whichever measure is nearer to its target.
struct lsmr_scalars : krylov::iteration_state {
  /// The second is given as a share of the first gradient, and then is relative to the residual.
  double residual_target = 0, gradient_target = 0;
  double alpha = 0, beta = 1;
  double alpha_bar = 0, zeta_bar = 0, rho = 1, rho_bar = 1, c_bar = 1, s_bar = 0, zeta = 0;
  double beta_ddot = 0, beta_dot = 0, rho_dot = 1, tau_tilde = 0, theta_tilde = 0;
  /// What the last iteration has yet to do to h_bar, to d and to h.
  double to_h_bar = 0, to_d = 0, to_h = 0;
  bool has_begun = false;

  KERNELS_HOST_DEVICE void take_alpha(double next) {
    alpha = next;
    if (!is_finite(alpha + beta)) return stop(krylov::halt::non_finite);
    if (has_begun) return rotate();
    has_begun = true;
    gradient_target *= alpha;
    alpha_bar = alpha;
    zeta_bar = alpha * beta;
    beta_ddot = beta;
    if (zeta_bar == 0) stop(krylov::halt::reached_target);
  }

  KERNELS_HOST_DEVICE void rotate() {
    const double last_rho = rho, last_rho_bar = rho_bar, last_zeta = zeta;
    rho = std::hypot(alpha_bar, beta);
    const double c = alpha_bar / rho, s = beta / rho, theta = s * alpha;
    alpha_bar = c * alpha;
    const double theta_bar = s_bar * rho;
    rho_bar = std::hypot(c_bar * rho, theta);
    c_bar *= rho / rho_bar;
    s_bar = theta / rho_bar;
    zeta = c_bar * zeta_bar;
    zeta_bar *= -s_bar;
    to_h_bar = theta_bar * rho / (last_rho * last_rho_bar);
    to_d = zeta / (rho * rho_bar);
    to_h = theta / rho;

    const double beta_hat = c * beta_ddot, last_theta_tilde = theta_tilde;
    beta_ddot *= -s;
    const double rho_tilde = std::hypot(rho_dot, theta_bar);
    const double c_tilde = rho_dot / rho_tilde, s_tilde = theta_bar / rho_tilde;
    theta_tilde = s_tilde * rho_bar;
    rho_dot = c_tilde * rho_bar;
    beta_dot = c_tilde * beta_hat - s_tilde * beta_dot;
    tau_tilde = (last_zeta - last_theta_tilde * tau_tilde) / rho_tilde;
    const double r_norm =
        std::hypot(beta_dot - (zeta - theta_tilde * tau_tilde) / rho_dot, beta_ddot);
    take_residual(
        zeta_bar == 0 || r_norm == 0
            ? 0
            : smaller(r_norm / residual_target, std::fabs(zeta_bar) / (gradient_target * r_norm)));
  }
};

template <class T>
struct lsmr_vectors {
  lsmr_scalars* scalars;
  std::int64_t rows, cols;
  const part_t<T>* scales;  ///< null if the columns share theirs
  part_t<T> common_scale, damping;
  T *u, *product;  ///< u is beta times a unit vector; with damping, it has rows + cols entries
  T *v, *z;        ///< z is D·v
  T *next_v, *h, *h_bar, *d;

  KERNELS_HOST_DEVICE part_t<T> scale(std::int64_t j) const {
    return scales == nullptr ? common_scale : scales[j];
  }
};

/// u is the residual, over its norm.
template <class T>
struct lsmr_begin {
  lsmr_vectors<T> w;
  const T* x;
  part_t<T> norm;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    if (i < w.rows) w.u[i] = w.product[i] / norm;
    if (i >= w.cols) return;
    if (w.damping > 0) w.u[w.rows + i] = -x[i] * (w.damping / norm);
    w.v[i] = w.h[i] = w.h_bar[i] = w.d[i] = T{};
  }
};

/// Completes the last iteration, and normalises v.
template <class T>
struct lsmr_advance {
  lsmr_vectors<T> w;
  bool is_last = false;  ///< it then adds the correction to x
  T* x = nullptr;
  part_t<T> unscale = 0;
  part_t<T> alpha{}, to_h_bar{}, to_d{}, to_h{};
  KERNELS_HOST_DEVICE bool prepare() {
    alpha = static_cast<part_t<T>>(w.scalars->alpha);
    to_h_bar = static_cast<part_t<T>>(w.scalars->to_h_bar);
    to_d = static_cast<part_t<T>>(w.scalars->to_d);
    to_h = static_cast<part_t<T>>(w.scalars->to_h);
    return is_last || w.scalars->running();
  }
  KERNELS_HOST_DEVICE void operator()(std::int64_t j) const {
    const T h_bar = w.h[j] - to_h_bar * w.h_bar[j], d = w.d[j] + to_d * h_bar;
    if (is_last) {
      x[j] += d * unscale * w.scale(j);
      return;
    }
    const T v = w.next_v[j] / alpha;
    w.h_bar[j] = h_bar;
    w.d[j] = d;
    w.h[j] = v - to_h * w.h[j];
    w.v[j] = v;
    w.z[j] = v * w.scale(j);
  }
};

/// u = A·z − alpha·u, and its norm beta.
template <class T>
struct lsmr_left {
  lsmr_vectors<T> w;
  part_t<T> factor{};
  KERNELS_HOST_DEVICE bool prepare() {
    factor = static_cast<part_t<T>>(w.scalars->alpha / w.scalars->beta);
    return w.scalars->running();
  }
  KERNELS_HOST_DEVICE double operator()(std::int64_t i) const {
    const T u = (i < w.rows ? w.product[i] : w.damping * w.z[i - w.rows]) - factor * w.u[i];
    w.u[i] = u;
    return real_product(u, u);
  }
  KERNELS_HOST_DEVICE void finish(double square) const { w.scalars->beta = std::sqrt(square); }
};

/// next_v = D·Aᴴ·u − beta·v, and its norm alpha.
template <class T>
struct lsmr_right {
  lsmr_vectors<T> w;
  part_t<T> beta{};
  KERNELS_HOST_DEVICE bool prepare() {
    beta = static_cast<part_t<T>>(w.scalars->beta);
    return w.scalars->running();
  }
  KERNELS_HOST_DEVICE double operator()(std::int64_t j) const {
    const T sum = w.next_v[j] + (w.damping > 0 ? w.damping * w.u[w.rows + j] : T{});
    const T v = beta == 0 ? T{} : sum * w.scale(j) / beta - beta * w.v[j];
    w.next_v[j] = v;
    return real_product(v, v);
  }
  KERNELS_HOST_DEVICE void finish(double square) const { w.scalars->take_alpha(std::sqrt(square)); }
};

template <class T, class Space>
class lsmr_engine final : public engine<T, Space> {
  using base = engine<T, Space>;
  using memory = workspace_of<Space>;
  using real = real_t<T>;
  static constexpr int column_vectors = 5;

 public:
  using typename base::exec_type, typename base::scalar, typename base::op;

  lsmr_engine(const exec_type& exec, const op& a, const solver_options& options,
              const least_squares_options& problem)
      : base(exec, "lsmr", a, options, problem),
        long_rows_(a.rows() + (problem.damping > 0 ? a.cols() : 0)),
        vectors_(exec, "lsmr", long_rows_ + column_vectors * a.cols()),
        scalars_(exec, "lsmr", sizeof(lsmr_scalars)),
        reducer_(exec, a.rows() + a.cols()),
        driver_(exec, options) {
    exec.fence("lsmr");  // so that any instance may solve
  }

  std::unique_ptr<detail::solver_engine<T, Space>> remade(const exec_type& exec,
                                                          mode how) const override {
    return std::make_unique<lsmr_engine>(exec, this->a_.in_mode(exec, how), this->options(),
                                         this->problem_);
  }
  void set_monitor_interval(std::int64_t iterations) override {
    driver_.monitor_interval = iterations;
  }
  std::size_t bytes() const override {
    return base::bytes() + bytes_of(vectors_, scalars_) + reducer_.workspace_bytes() +
           driver_.bytes();
  }

 private:
  const char* advice() const override { return ", or take the solver direct"; }

  lsmr_vectors<scalar> vectors() {
    const std::int64_t n = this->unknowns_;
    scalar *const u = vectors_.data(), *const v = u + long_rows_;
    return {.scalars = reinterpret_cast<lsmr_scalars*>(scalars_.data()),
            .rows = this->equations_,
            .cols = n,
            .scales = this->scales_columns() ? this->scales_.view().data() : nullptr,
            .common_scale = this->common_scale_,
            .damping = static_cast<real>(this->problem_.damping),
            .u = u,
            .product = native(this->r_.view()).data,
            .v = v,
            .z = v + n,
            .next_v = native(this->gradient_.view()).data,
            .h = v + 2 * n,
            .h_bar = v + 3 * n,
            .d = v + 4 * n};
  }

  void take_right_step(const exec_type& exec, const lsmr_vectors<scalar>& w) {
    this->adjoint_.apply(exec, {reinterpret_cast<const T*>(w.u), w.rows}, this->gradient_.view());
    reducer_.run(exec, "lsmr right", w.cols, lsmr_right<scalar>{w});
  }

  correction correct(const exec_type& exec, const correction_goal& goal,
                     std::vector<double>& history) override {
    constexpr double epsilon = epsilon_of<real>;
    const lsmr_vectors<scalar> w = vectors();
    const auto norm = static_cast<real>(goal.now.damped);
    scalar* const x = native(this->trial_.view()).data;
    driver_.begin(goal.monitor, goal.column);
    driver_.history.assign(history.begin() + 1, history.end());
    lsmr_scalars first{driver_.watched({.iterations = goal.iterations,
                                        .limit = goal.limit,
                                        .target = 1,
                                        .to_relative = larger(this->goal_.tolerance, epsilon)})};
    first.residual_target = larger(goal.residual / norm, epsilon);
    first.gradient_target =
        larger(goal.normal_residual, epsilon) * goal.now.terms / goal.now.gradient;

    for_each(exec, "lsmr start", 1, krylov::set_scalars<lsmr_scalars>{w.scalars, first});
    for_each(exec, "lsmr start", larger(w.rows, w.cols), lsmr_begin<scalar>{w, x, norm});
    take_right_step(exec, w);
    const auto step = [&](const exec_type& on) {
      for_each(on, "lsmr advance", w.cols, lsmr_advance<scalar>{w});
      this->a_.apply(on, {reinterpret_cast<const T*>(w.z), w.cols}, this->r_.view());
      reducer_.run(on, "lsmr left", long_rows_, lsmr_left<scalar>{w});
      take_right_step(on, w);
    };
    const auto &a = this->a_.engine(), &adjoint = this->adjoint_.engine();
    const krylov::iteration_state last =
        driver_.run(exec, w.scalars, first, step,
                    {.fits_graph = this->options_.use_cuda_graph && a.is_capturable() &&
                                   adjoint.is_capturable(),
                     .waits = a.varies(),
                     .has_cheap_preconditioner = true,
                     .rows = larger(w.rows, w.cols)});
    for_each(exec, "lsmr advance", w.cols,
             lsmr_advance<scalar>{.w = w, .is_last = true, .x = x, .unscale = norm});
    history.resize(1);
    history.insert(history.end(), driver_.history.begin(), driver_.history.end());
    return {last.reason, last.iterations};
  }

  std::int64_t long_rows_;
  vector<scalar, memory> vectors_;
  vector<std::byte, memory> scalars_;
  reducer<Space> reducer_;
  krylov::loop_driver<memory> driver_;
};

}  // namespace kernels::impl::least_squares

namespace kernels::detail {

template <class T, class Space>
linear_solver<T, Space> least_squares_kernels<T, Space>::lsmr(
    const typename Space::exec& exec, const linear_operator<T, Space>& a,
    const solver_options& options, const least_squares_options& problem) {
  constexpr std::int64_t most_rows = std::int64_t{1} << 42;
  if (a.rows() < 0 || a.cols() < 0 || a.rows() > most_rows || a.cols() > most_rows)
    impl::fail("lsmr", "A is ", a.rows(), " x ", a.cols(), ", and the limit is 2^42");
  impl::krylov::check_options("lsmr", options);
  least_squares_options checked = problem;
  impl::check_rows("lsmr", impl::least_squares::lsmr_entry::rows(checked));
  return linear_solver<T, Space>(
      std::make_unique<impl::least_squares::lsmr_engine<T, Space>>(exec, a, options, problem));
}

}  // namespace kernels::detail
