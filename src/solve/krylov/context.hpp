// The context of iteration.hpp for one large system: each piece of vector work is a kernel on the
// instance.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <kernels/solve/operator.hpp>

#include "core/checks.hpp"
#include "solve/krylov/loop_driver.hpp"
#include "solve/krylov/orthogonalization.hpp"
#include "solve/krylov/renumbering.hpp"
#include "sparse/spmv/stored_matrix.hpp"

namespace kernels::impl::krylov {

/// A, and M if there is one.
template <class T, class Space>
struct system_operators {
  using op = linear_operator<T, Space>;

  system_operators(const op& matrix, const op* preconditioner) : a(matrix) {
    a.engine().become_matrix();
    if (preconditioner != nullptr) m = *preconditioner;
  }
  system_operators in_mode(const typename Space::exec& exec, mode how) const {
    system_operators other(a.in_mode(exec, how), nullptr);
    if (m) other.m = m->in_mode(exec, how);
    return other;
  }

  op a;
  std::optional<op> m;
};

/// With a hook, one launch leaves its sum in `shared`, and a second one finishes with the total.
template <class Element>
struct hookable : Element {
  sum_of<Element>* shared;
  bool has_total;
  KERNELS_HOST_DEVICE void finish(const sum_of<Element>& sum) const {
    if (shared != nullptr && !has_total) {
      *shared = sum;
    } else {
      Element::finish(has_total ? *shared : sum);
    }
  }
};

template <class T>
struct apply_weight {
  const part_t<T>* weights;
  T* y;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const { y[i] *= weights[i]; }
};

/// y = W⁻¹·x, times a diagonal unless that is null.
template <class T>
struct remove_weight {
  const part_t<T>* weights;
  const T *diagonal, *x;
  T* y;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    const T plain = x[i] / weights[i];
    y[i] = diagonal == nullptr ? plain : diagonal[i] * plain;
  }
};

template <class T>
struct apply_diagonal {
  const T *diagonal, *x;
  T* y;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const { y[i] = diagonal[i] * x[i]; }
};

template <class T, class Space>
class system_context {
  using exec_type = typename Space::exec;
  using scalar = native_t<T, Space>;
  using memory = workspace_of<Space>;

 public:
  using op = linear_operator<T, Space>;

  /// y = what·x.
  struct product {
    const op* what;
    strided<const scalar> x;
    scalar* y;
    rounding allowed = rounding::usual;
  };

  /// `restart` is 0 for a method without a basis.
  system_context(const exec_type& exec, const system_operators<T, Space>& system,
                 const solver_options& options, int restart)
      : driver(exec, options),
        system_(system),
        rows_(system.a.rows()),
        options_(options),
        reducer_(exec, rows()),
        basis_products_(exec, rows(), restart),
        shared_sums_(exec, "solver sums", sizeof(totals<3>) / sizeof(double)),
        renumbering_(rows()) {
    reduce(exec, "solver norm", 0,
           dense::square_term<scalar>{});  // so that no solve grows scratch space
  }

  /// For the length of one solve.
  void begin(const exec_type& exec, const solve_monitor& monitor, std::int64_t column) {
    exec_ = &exec;
    driver.begin(monitor, column);
    if (system_.m && system_.m->rows() != rows()) {
      fail("solve", "A has ", rows(), " rows, but the preconditioner was replaced by one of ",
           system_.m->rows());
    }
    const auto diagonal =
        system_.m ? system_.m->engine().diagonal() : vector_view<const T, Space>();
    diagonal_ = diagonal.size() == 0 ? nullptr : reinterpret_cast<const scalar*>(diagonal.data());
    if (has_hook()) diagonal_ = nullptr;  // fusing joins sums, and other processes might not
    weights_ = nullptr;
    has_weighted_rows_ = false;
    renumbering_.order = {};
  }
  /// After `begin`. With an M, `extra` is room for a vector; without, it is null or a diagonal that
  /// takes M's place.
  void weigh_rows(double largest_entry, const real_t<T>* weights, scalar* extra) {
    largest_entry_ = largest_entry;
    weights_ = weights;
    unweighted_ = extra;
    if (weights != nullptr && !system_.m) diagonal_ = extra;
  }
  void apply_weights_to_rows(bool applies) { has_weighted_rows_ = applies; }

  /// Until `leave_plan_order`, the method works in its plan's order, if that has one and M is at
  /// most a diagonal. Its d and kept are zero.
  template <class Method>
  void enter_plan_order(const Method& method) {
    const auto* const stored = stored_matrix();
    if (stored == nullptr || (system_.m && diagonal_ == nullptr)) return;
    renumbering_.order = stored->order();
    if (!renumbering_.is_on()) return;
    renumbering_.move(exec(), true, method.v.r, method.spare());
    callers_diagonal_ = std::exchange(diagonal_, renumbering_.diagonal_in_order(exec(), diagonal_));
    callers_weights_ = std::exchange(weights_, renumbering_.weights_in_order(exec(), weights_));
  }
  template <class Method>
  void leave_plan_order(const Method& method) {
    if (!renumbering_.is_on()) return;
    renumbering_.move(exec(), false, method.v.d, method.spare());
    renumbering_.move(exec(), false, method.v.kept, method.spare());
    diagonal_ = callers_diagonal_;
    weights_ = callers_weights_;
    renumbering_.order = {};
  }

  const exec_type& exec() const { return *exec_; }
  const solver_options& options() const { return options_; }
  std::int64_t rows() const { return rows_; }
  const system_operators<T, Space>& system() const { return system_; }
  detail::stored_matrix<T, Space>* stored_matrix() const { return system_.a.engine().stored(); }
  bool has_hook() const { return static_cast<bool>(options_.sum_across_processes); }
  bool has_preconditioner() const { return system_.m.has_value(); }
  bool is_preconditioned() const { return system_.m || diagonal_ != nullptr; }
  const scalar* diagonal() const { return diagonal_; }
  const real_t<T>* weights() const { return weights_; }

  void multiply_exactly(strided<const scalar> x, scalar* y) const {
    auto* const stored = stored_matrix();
    if (stored == nullptr) return apply({&system_.a, x, y});
    stored->multiply_exactly(exec(), as_view(x), as_view(y));
  }
  /// Under a hook, the other processes' operators may not be plans.
  bool knows_entries() const { return stored_matrix() != nullptr && !has_hook(); }
  // These three are for entries that are known.
  double largest_entry() const { return largest_entry_; }
  double rounding_of_product(strided<const scalar> x) const {
    return likely_rounding<scalar>(stored_matrix()->values().size(),
                                   reduce(exec(), "solver norm", rows(), size_of_entry<scalar>{x}));
  }
  void refine_residual(strided<const scalar> b, strided<const scalar> x, scalar* r) const {
    stored_matrix()->refine_residual(exec(), as_view(b), as_view(x), as_view(r));
  }
  /// With weights in the rows, these two are W·A and (W·M)⁻¹.
  void multiply(strided<const scalar> x, scalar* y) const {
    if (renumbering_.is_on()) {
      stored_matrix()->multiply_in_order(exec(), as_view(x), as_view(y));
    } else {
      apply({&system_.a, x, y});
    }
    if (has_weighted_rows_) each("row weights", apply_weight<scalar>{weights_, y});
  }
  const scalar* precondition(const scalar* x, scalar* y, rounding allowed = rounding::usual) const {
    if (!system_.m) return x;
    if (has_weighted_rows_) {
      each("row weights",
           remove_weight<scalar>{weights_, diagonal_, x, diagonal_ == nullptr ? unweighted_ : y});
      if (diagonal_ != nullptr) return y;
      x = unweighted_;
    }
    if (renumbering_.is_on()) {
      each("jacobi", apply_diagonal<scalar>{diagonal_, x, y});
    } else {
      apply({&*system_.m, {x, 1}, y, allowed});
    }
    return y;
  }

  template <class Element>
  void each(const char* label, const Element& element) const {
    if (is_in_stretch()) for_each(exec(), label, rows(), element);
  }
  template <class Element>
  void once(const char* label, const Element& element) const {
    if (is_in_stretch()) for_each(exec(), label, 1, element);
  }
  template <class Element>
  void sum(const char* label, const Element& element) {
    using total = sum_of<Element>;
    static_assert(sizeof(total) <= sizeof(totals<3>));
    if (!is_in_stretch()) return;
    auto* const shared = has_hook() ? reinterpret_cast<total*>(shared_sums_.data()) : nullptr;
    reducer_.run(exec(), label, rows(), hookable<Element>{element, shared, false});
    if (!has_hook()) return;
    constexpr std::int64_t bytes = sizeof(total);
    add_across_processes(shared_sums_.data(), bytes / sizeof(double));
    reducer_.run(exec(), label, 0, hookable<Element>{element, shared, true});
  }
  /// Waits.
  template <class Element>
  double norm(const Element& squares) const {
    const dense::sum_of_squares own = reduce(exec(), "solver norm", rows(), squares);
    double parts[] = {own.tiny, own.middle, own.huge};
    if (has_hook()) options_.sum_across_processes({parts, 3});
    return dense::sum_of_squares{parts[0], parts[1], parts[2]}.value();
  }

  /// On any process.
  bool holds_anywhere(bool holds) const {
    double count = holds ? 1 : 0;
    if (has_hook()) options_.sum_across_processes({&count, 1});
    return count > 0;
  }

  void project(krylov_basis<scalar> basis, const scalar* w, scalar* h) {
    if (!is_in_stretch()) return;
    basis_products_.project(exec(), basis, w, h);
    if (!has_hook()) return;
    add_across_processes(
        reinterpret_cast<real_t<T>*>(h),
        fetch<memory>(exec(), "solver sums", basis.width) * (complex_number<T> ? 2 : 1));
  }
  void subtract(krylov_basis<scalar> basis, const scalar* h, scalar* w) const {
    if (is_in_stretch()) basis_products_.subtract(exec(), basis, h, w);
  }

  /// Runs the method until it halts. Waits.
  template <class Method>
  iteration_state iterate(Method& method, const iteration_state& first) {
    return iterate_unwatched(method, driver.watched(first));
  }
  template <class Method>
  iteration_state iterate_unwatched(Method& method, const iteration_state& first) {
    if constexpr (requires { method.correct(*this, first); }) {
      method.correct(*this, first);
      return driver.look(exec(), method.scalars, first);
    } else {
      method.start(*this, first);
      return go_on(method, driver, first);
    }
  }
  /// For a method that has started, and was last seen so.
  template <class Method>
  iteration_state go_on(Method& method, loop_driver<memory>& by, const iteration_state& seen) {
    return by.run(
        exec(), method.scalars, seen, [&](const exec_type& on) { take_step(on, method); },
        kind_of_step());
  }

  /// Enqueues only what a step does after so many products, and returns the product that follows.
  template <class Method>
  std::optional<product> take_stretch(const exec_type& on, Method& method, int products_before,
                                      scalar* unweighted) {
    stretch_ = {products_before};
    unweighted_ = unweighted;
    take_step(on, method);
    return stretch_.next;
  }
  /// For so many columns, of which the product names the first.
  void take_product(const exec_type& on, const product& first, int columns,
                    std::int64_t stride) const {
    const auto x = matrix_view<const T, Space>::strided(
        reinterpret_cast<const T*>(first.x.data), {rows(), columns}, {first.x.stride, stride});
    const auto y = matrix_view<T, Space>::strided(reinterpret_cast<T*>(first.y), {rows(), columns},
                                                  {1, stride});
    if (first.allowed == rounding::of_float) return first.what->engine().apply_roughly(on, x, y);
    first.what->engine().apply(on, mode::plain, x, y);
  }
  bool fits_graph() const { return kind_of_step().fits_graph; }

  std::size_t bytes() const {
    return reducer_.workspace_bytes() + basis_products_.bytes() + bytes_of(shared_sums_) +
           driver.bytes() + renumbering_.bytes();
  }

  loop_driver<memory> driver;

 private:
  vector_view<const T, Space> as_view(strided<const scalar> x) const {
    return {reinterpret_cast<const T*>(x.data), rows(), x.stride};
  }
  vector_view<T, Space> as_view(scalar* y) const { return {reinterpret_cast<T*>(y), rows()}; }

  /// Counts down the products before the part of a step that is wanted.
  struct stretch {
    std::optional<int> products_before{};
    std::optional<product> next{};
  };

  bool is_in_stretch() const { return stretch_.products_before.value_or(0) == 0; }
  void apply(const product& asked) const {
    if (!stretch_.products_before) return take_product(exec(), asked, 1, rows());
    if ((*stretch_.products_before)-- == 0) stretch_.next = asked;
  }

  template <class Method>
  void take_step(const exec_type& on, Method& method) {
    struct restorer {
      system_context& context;
      const exec_type* own;
      // Also after an error, since the host's loop may take over from a capture that failed.
      ~restorer() { context.exec_ = own, context.stretch_.products_before.reset(); }
    };
    const restorer restores{*this, std::exchange(exec_, &on)};
    method.step(*this);
  }

  template <class Real>
  void add_across_processes(Real* sums, std::int64_t count) const {
    if (count == 0) return;
    std::vector<Real> own = download(exec(), "solver sums", sums, count);
    std::vector<double> all(own.begin(), own.end());
    options_.sum_across_processes({all.data(), count});
    std::ranges::transform(all, own.begin(), [](double sum) { return static_cast<Real>(sum); });
    copy(exec(), vector_view<const Real, host_space>(own.data(), count),
         vector_view<Real, memory>(sums, count));
    exec().fence("solver sums");
  }

  step_kind kind_of_step() const {
    const auto& [a, m] = system_;
    return {.fits_graph = options_.use_cuda_graph && !has_hook() && a.engine().is_capturable() &&
                          (!m || m->engine().is_capturable()),
            .waits = has_hook() || a.engine().varies() || (m && m->engine().varies()),
            .has_cheap_preconditioner = !m || diagonal_ != nullptr,
            .rows = rows()};
  }

  system_operators<T, Space> system_;
  std::int64_t rows_;
  solver_options options_;
  reducer<Space> reducer_;
  basis_products<exec_type, scalar> basis_products_;
  vector<double, memory> shared_sums_;
  renumbering<exec_type, scalar> renumbering_;

  const exec_type* exec_ = nullptr;
  const scalar *diagonal_ = nullptr, *callers_diagonal_ = nullptr;
  double largest_entry_ = 0;
  const real_t<T>*weights_ = nullptr, *callers_weights_ = nullptr;
  bool has_weighted_rows_ = false;
  scalar* unweighted_ = nullptr;
  mutable stretch stretch_;
};

}  // namespace kernels::impl::krylov
