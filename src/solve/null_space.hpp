// A solver for a singular matrix whose null space N is known. P = I − N·Nᴴ keeps x and all
// corrections out of it. If Aᴴ annuls N too, the system is P·A·x = P·b.
#pragma once

#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kernels/dense/reductions.hpp>
#include <kernels/dense/vector.hpp>
#include <kernels/solve/linear_solver.hpp>

#include "core/parallel/hash.hpp"
#include "core/parallel/select.hpp"
#include "core/slot.hpp"
#include "solve/sole_call.hpp"
#include "sparse/spmv/stored_matrix.hpp"

namespace kernels::impl {

inline constexpr const char* null_space_name = "the null space";
inline constexpr std::int64_t most_null_vectors = 64;

template <class T>
struct find_component {
  const T* direction;
  strided<const T> y;
  T* component;
  KERNELS_HOST_DEVICE wide_t<T> operator()(std::int64_t i) const {
    return converted<wide_t<T>>(conjugate(direction[i])) * converted<wide_t<T>>(y[i]);
  }
  KERNELS_HOST_DEVICE void finish(wide_t<T> sum) const { *component = converted<T>(sum); }
};

template <class T>
struct remove_component {
  const T *direction, *component;
  strided<T> y;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const { y[i] -= direction[i] * *component; }
};

template <class T>
struct flip_signs {
  const T* x;
  T* y;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    y[i] = hash_term(i, 0) % 2 == 0 ? x[i] : -x[i];
  }
};

template <class T, class Space>
class projector {
  using exec_type = typename Space::exec;
  using scalar = native_t<T, Space>;

 public:
  /// Columns that depend on earlier ones are left out. Waits.
  projector(const exec_type& exec, matrix_view<const T, Space> given)
      : rows_(given.extent(0)),
        basis_(exec, null_space_name, given.size() + 1),
        reducer_(exec, rows_) {
    for (std::int64_t j = 0; j < given.extent(1); ++j) {
      const auto next = column(count_);
      copy(exec, given.column(j), next);
      const real_t<T> size = nrm2(exec, next);
      if (!is_finite(size)) fail(null_space_name, "column ", j, " (counted from 0) is not finite");
      apply(exec, next);
      apply(exec, next);
      const real_t<T> left = nrm2(exec, next);
      if (!(left > std::sqrt(epsilon_of<scalar>) * size)) continue;
      scal(exec, T{1 / left}, next);
      ++count_;
    }
  }

  /// In place. It only enqueues work.
  void apply(const exec_type& exec, vector_view<T, Space> y) {
    scalar* const component = native(basis_.view()).data + basis_.size() - 1;
    for (std::int64_t j = 0; j < count_; ++j) {
      const scalar* const direction = native(column(j)).data;
      reducer_.run(
          exec, null_space_name, rows_,
          find_component<scalar>{direction, native(vector_view<const T, Space>(y)), component});
      for_each(exec, null_space_name, rows_,
               remove_component<scalar>{direction, component, native(y)});
    }
  }
  void apply(const exec_type& exec, matrix_view<T, Space> y) {
    for (std::int64_t j = 0; j < y.extent(1); ++j) apply(exec, y.column(j));
  }

  /// Refuses a matrix that does not annul the vectors, and finds whether its adjoint does. Waits.
  template <class Plan>
  void check_against(const exec_type& exec, const Plan& plan) {
    const auto is_annulled_in = [&](mode how) {
      return is_annulled_by(exec, [&](vector_view<const T, Space> x, vector_view<T, Space> y) {
        kernels::spmv(exec, detail::combined(how, plan.options().mode), T{1}, plan.matrix(), x,
                      T{0}, y);
      });
    };
    if (!is_annulled_in(mode::plain)) {
      fail(null_space_name, "A does not annul its vectors; for multigrid, vectors that A nearly ",
           "annuls are the near-null space");
    }
    is_two_sided = is_annulled_in(mode::adjoint);
  }

  /// Whether `multiply` leaves far less of each vector than of the same entries with random signs.
  template <class Multiply>
  bool is_annulled_by(const exec_type& exec, const Multiply& multiply) {
    constexpr double most_left = sizeof(real_t<T>) == 4 ? 1e-3 : 1e-4;
    work_vector<T, Space> vectors(exec, null_space_name, 2 * rows_);
    const auto flipped = vectors.view().slice(0, rows_),
               product = vectors.view().slice(rows_, rows_);
    for (std::int64_t j = 0; j < count_; ++j) {
      multiply(column(j), product);
      const double left = nrm2(exec, product);
      for_each(exec, null_space_name, rows_,
               flip_signs<scalar>{native(column(j)).data, native(flipped).data});
      multiply(flipped, product);
      // A vector with few entries may keep its signs.
      const double usual = nrm2(exec, product);
      for_each(exec, null_space_name, rows_, write_signs{native(flipped).data});
      multiply(flipped, product);
      const double random = nrm2(exec, product) / std::sqrt(static_cast<double>(rows_));
      if (left > most_left * usual && left > std::sqrt(epsilon_of<scalar>) * most_left * random)
        return false;
    }
    return true;
  }

  matrix_view<const T, Space> basis() { return {basis_.view().data(), rows_, count_}; }
  std::size_t bytes() const { return bytes_of(basis_) + reducer_.workspace_bytes(); }

  /// Whether Aᴴ annuls the vectors too.
  bool is_two_sided = false;

  struct write_signs {
    scalar* y;
    KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
      y[i] = part_t<scalar>(hash_term(i, 1) % 2 == 0 ? 1 : -1);
    }
  };

 private:
  vector_view<T, Space> column(std::int64_t j) { return basis_.view().slice(j * rows_, rows_); }

  std::int64_t rows_, count_ = 0;
  work_vector<T, Space> basis_;  ///< orthonormal; its last entry is room for a component
  reducer<Space> reducer_;
};

/// P·A for a plan A, or A if the null space is its alone. A solver finds the plan's matrix through
/// it.
template <class T, class Space>
class projected_plan final : public detail::operator_engine<T, Space>,
                             public detail::stored_matrix<T, Space> {
  using exec_type = typename Space::exec;
  using input = vector_view<const T, Space>;
  using output = vector_view<T, Space>;

 public:
  projected_plan(linear_operator<T, Space> a, std::shared_ptr<projector<T, Space>> p)
      : a_(std::move(a)), p_(std::move(p)) {}

  std::int64_t rows() const override { return a_.rows(); }
  std::int64_t cols() const override { return a_.cols(); }
  void apply(const exec_type& exec, mode how, matrix_view<const T, Space> x,
             matrix_view<T, Space> y) override {
    a_.apply(exec, how, x, y);
    if (p_->is_two_sided) p_->apply(exec, y);
  }
  bool is_capturable() const override { return true; }
  detail::stored_matrix<T, Space>* stored() override { return this; }

  input values() const override { return matrix().values(); }
  detail::matrix_version version() override { return matrix().version(); }
  detail::matrix_version follow(const exec_type& exec, const char* operation,
                                bool is_announced) override {
    return matrix().follow(exec, operation, is_announced);
  }
  void follow_copy(const exec_type& exec, const char* operation) override {
    matrix().follow_copy(exec, operation);
  }
  void multiply_exactly(const exec_type& exec, input x, output y) override {
    matrix().multiply_exactly(exec, x, y);
    if (p_->is_two_sided) p_->apply(exec, y);
  }
  /// b has been projected.
  void refine_residual(const exec_type& exec, input b, input x, output r) override {
    matrix().refine_residual(exec, b, x, r);
    if (p_->is_two_sided) p_->apply(exec, r);
  }
  spmv::node_order order() const override { return {}; }
  void multiply_in_order(const exec_type& exec, input x, output y) override {
    multiply_exactly(exec, x, y);
  }
  void find_row_sizes(const exec_type& exec, const real_t<T>* factors,
                      real_t<T>* sizes) const override {
    matrix().find_row_sizes(exec, factors, sizes);
  }
  void find_column_norms(const exec_type& exec,
                         vector_view<real_t<T>, Space> norms) const override {
    matrix().find_column_norms(exec, norms);
  }

 private:
  detail::stored_matrix<T, Space>& matrix() const { return *a_.engine().stored(); }

  linear_operator<T, Space> a_;
  std::shared_ptr<projector<T, Space>> p_;
};

/// P·M⁻¹, or P. What it is given lies in the range of P·A, so it stays Hermitian there.
template <class T, class Space>
class projected_preconditioner final : public detail::operator_engine<T, Space> {
  using exec_type = typename Space::exec;
  using input = matrix_view<const T, Space>;
  using output = matrix_view<T, Space>;

 public:
  projected_preconditioner(std::int64_t rows, std::optional<linear_operator<T, Space>> m,
                           std::shared_ptr<projector<T, Space>> p)
      : rows_(rows), m_(std::move(m)), p_(std::move(p)) {}

  std::int64_t rows() const override { return rows_; }
  std::int64_t cols() const override { return rows_; }
  void apply(const exec_type& exec, mode how, input x, output y) override {
    if (m_) {
      m_->apply(exec, how, x, y);
    } else {
      axpby(exec, T{1}, x, T{0}, y);
    }
    p_->apply(exec, y);
  }
  void apply_roughly(const exec_type& exec, input x, output y) override {
    if (!m_) return apply(exec, mode::plain, x, y);
    m_->engine().apply_roughly(exec, x, y);
    p_->apply(exec, y);
  }
  void update_values(const exec_type& exec) override {
    if (m_) m_->update_values(exec);
  }
  void catch_up(const exec_type& exec, std::uint64_t values_hash) override {
    if (m_) m_->engine().catch_up(exec, values_hash);
  }
  std::string describe() const override { return m_ ? m_->describe() : ""; }
  std::string advice_if_unstable() const override {
    return m_ ? m_->engine().advice_if_unstable() : "";
  }
  bool is_capturable() const override { return !m_ || m_->engine().is_capturable(); }
  bool varies() const override { return m_ && m_->engine().varies(); }

 private:
  std::int64_t rows_;
  std::optional<linear_operator<T, Space>> m_;
  std::shared_ptr<projector<T, Space>> p_;
};

/// Projects b and the first guess for a solver whose operators are projected.
template <class T, class Space, class Index, class Offset>
class projecting_solver final : public detail::solver_engine<T, Space> {
  using base = detail::solver_engine<T, Space>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  /// The iteration, before it is projected.
  struct recipe {
    std::string method;
    solver_options options;
    std::optional<linear_operator<T, Space>> m = {};
    /// Null, or the direct solver that is `m`.
    shared_slot<base> factors = {};
  };

  /// The projector has been checked against the plan as it is now.
  projecting_solver(const exec_type& exec, recipe iteration, std::shared_ptr<projector<T, Space>> p,
                    const spmv_plan<T, Space, Index, Offset>& plan)
      : recipe_(std::move(iteration)),
        p_(std::move(p)),
        plan_(shared_handle(plan)),
        solver_(projected_solver(exec)),
        checked_(stored_matrix_of(plan)->version().values_hash) {}

  std::vector<solve_result> solve(const exec_type& exec, input b, output x,
                                  detail::first_guess guess,
                                  const solve_monitor& monitor) override {
    const char* const name = "solve";
    check_system(name, rows(), rows(), b, x);
    const sole_call only(name, is_busy_);
    check_null_space(exec);
    if (guess == detail::first_guess::given) p_->apply(exec, x);
    if (!p_->is_two_sided) return inner().solve(exec, b, x, guess, monitor);
    if (b_.size() < b.size()) make_room(exec, b_, null_space_name, b.size());
    const output projected(b_.data(), rows(), b.extent(1));
    copy(exec, b, projected);
    p_->apply(exec, projected);
    p_->apply(exec, projected);
    return inner().solve(exec, projected, x, guess, monitor);
  }

  void update_values(const exec_type& exec) override { inner().update_values(exec); }
  void set_tolerances(double tolerance, double absolute_tolerance,
                      std::int64_t max_iterations) override {
    inner().set_tolerances(tolerance, absolute_tolerance, max_iterations);
    recipe_.options.tolerance = tolerance;
    recipe_.options.absolute_tolerance = absolute_tolerance;
    recipe_.options.max_iterations = max_iterations;
  }
  void set_monitor_interval(std::int64_t iterations) override {
    inner().set_monitor_interval(iterations);
  }
  bool find_factor_info(factor_info& info) const override {
    return recipe_.factors && recipe_.factors->state->find_factor_info(info);
  }
  std::unique_ptr<base> remade(const exec_type& exec, mode how) const override {
    if (complex_number<T> && (how == mode::transposed || how == mode::conjugated))
      fail(null_space_name, "it is not conjugated, so the only other mode is the adjoint");
    if (detail::transposes(how) && !p_->is_two_sided)
      fail(null_space_name, "A's adjoint does not annul it, so that needs a solver of its own");
    const auto plan = plan_.remade(exec, {.mode = detail::combined(how, plan_.options().mode)});
    const auto p = std::make_shared<projector<T, Space>>(exec, p_->basis());
    stored_matrix_of(plan)->follow(exec, null_space_name, false);
    p->check_against(exec, plan);
    recipe other = recipe_;
    if (other.m) other.m = other.m->in_mode(exec, how);
    return std::make_unique<projecting_solver>(exec, std::move(other), p, plan);
  }
  std::int64_t rows() const override { return solver_.rows(); }
  std::size_t bytes() const override { return inner().bytes() + p_->bytes() + bytes_of(b_); }
  std::string describe() const override { return inner().describe(); }
  std::string describe_preconditioner() const override { return inner().describe_preconditioner(); }

 private:
  base& inner() const { return *solver_.slot()->state; }

  linear_solver<T, Space> projected_solver(const exec_type& exec) const {
    using op = linear_operator<T, Space>;
    using pointer = detail::engine_pointer<T, Space>;
    const op a(pointer(std::make_shared<projected_plan<T, Space>>(op(plan_), p_)));
    const op m(
        pointer(std::make_shared<projected_preconditioner<T, Space>>(plan_.rows(), recipe_.m, p_)));
    return detail::solver_kernels<T, Space>::named(exec, recipe_.method, a, &m, recipe_.options);
  }

  void check_null_space(const exec_type& exec) {
    const std::uint64_t hash =
        stored_matrix_of(plan_)->follow(exec, null_space_name, false).values_hash;
    if (checked_ != hash) p_->check_against(exec, plan_);
    checked_ = hash;
  }

  recipe recipe_;
  std::shared_ptr<projector<T, Space>> p_;
  spmv_plan<T, Space, Index, Offset> plan_;
  linear_solver<T, Space> solver_;
  std::optional<std::uint64_t> checked_;  ///< the hash of the values that annul the vectors
  work_array<T, exec_type> b_;
  std::atomic<bool> is_busy_ = false;
};

}  // namespace kernels::impl
