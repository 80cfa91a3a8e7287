#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <kernels/core/macros.hpp>
#include <kernels/core/modes.hpp>
#include <kernels/core/view.hpp>
#include <kernels/dense/detail/operands.hpp>
#include <kernels/solve/detail/operator_engine.hpp>

namespace kernels {

/// Promises that an operator only enqueues work on the instance that it is given, the same at each
/// call, and neither allocates nor waits. A solver may then put it into a CUDA graph. If it uses
/// the instance's stream, that takes a capture, during which CUDA allows no
/// `cudaDeviceSynchronize`.
struct KERNELS_API capturable_t {};
inline constexpr capturable_t capturable{};

template <class T, class Space, class Index, class Offset>
class spmv_plan;
template <class T, class Space, class Index, class Offset>
class triangular_plan;
template <class T, class Space>
class preconditioner;
template <class T, class Space>
class linear_solver;
template <class T, class Space>
class linear_operator;

namespace detail {

template <class Object, class = void>
inline constexpr bool is_library_class = false;
template <class Object>
inline constexpr bool is_library_class<
    Object, std::enable_if_t<std::is_same_v<Object, typename Object::library_class>>> = true;

// Each `of` returns an engine that shares the object's state.
template <class T, class Space, class Index, class Offset>
struct KERNELS_API plan_operators {
  static engine_pointer<T, Space> of(const spmv_plan<T, Space, Index, Offset>& plan);
  static engine_pointer<T, Space> of(const triangular_plan<T, Space, Index, Offset>& plan);
};

template <class T, class Space>
struct KERNELS_API shared_operators {
  static engine_pointer<T, Space> of(const preconditioner<T, Space>& m);
  static engine_pointer<T, Space> of(const linear_solver<T, Space>& solver);
  static engine_pointer<T, Space> in_mode(const typename Space::exec& exec,
                                          const engine_pointer<T, Space>& engine, mode how);
};

/// `base` is the library's class that `Object` is, and `engines` shares it. A class that a caller
/// has derived from one is the caller's, with all its members.
template <class T, class Space, class Object, class = void>
struct library_operator {};
template <class T, class Space, class Index, class Offset>
struct library_operator<T, Space, spmv_plan<T, Space, Index, Offset>> {
  using base = spmv_plan<T, Space, Index, Offset>;
  using engines = plan_operators<T, Space, Index, Offset>;
};
template <class T, class Space, class Index, class Offset>
struct library_operator<T, Space, triangular_plan<T, Space, Index, Offset>> {
  using base = triangular_plan<T, Space, Index, Offset>;
  using engines = plan_operators<T, Space, Index, Offset>;
};
template <class T, class Space, class Object>
struct library_operator<
    T, Space, Object,
    std::enable_if_t<is_library_class<Object> && std::is_same_v<value_of<Object>, T> &&
                     std::is_same_v<space_of<Object>, Space>>> {
  using base = typename Object::operator_base;
  using engines = shared_operators<T, Space>;
};

template <class T, class Space, class Object>
using library_base = typename library_operator<T, Space, std::decay_t<Object>>::base;

}  // namespace detail

/// y = A·x, where A is a plan, a preconditioner, a solver, or a caller's object or function. Copies
/// share A.
template <class T, class Space>
class KERNELS_API linear_operator {
 public:
  using value_type = T;
  using space = Space;
  using exec_type = typename Space::exec;
  using input = vector_view<const T, Space>;
  using output = vector_view<T, Space>;

  /// From anything with `rows()`, `cols()` and `apply(exec, x, y)`. The library's objects are
  /// shared. A caller's is kept if it is a temporary, and otherwise must stay where it is.
  template <class Operator, class = decltype(std::declval<Operator&>().rows()),
            std::enable_if_t<!std::is_same_v<std::decay_t<Operator>, linear_operator>, int> = 0>
  linear_operator(Operator&& op) : engine_(engine_for(std::forward<Operator>(op))) {}

  /// A square operator from a copy of anything callable as `(exec, x, y)`, or with such an `apply`.
  template <class Operator>
  linear_operator(std::int64_t order, Operator op) : engine_(square(order, std::move(op), false)) {}
  template <class Operator>
  linear_operator(std::int64_t order, Operator op, capturable_t /*promise*/)
      : engine_(square(order, std::move(op), true)) {}

  explicit linear_operator(detail::engine_pointer<T, Space> engine) : engine_(std::move(engine)) {}
  linear_operator(const linear_operator&) = default;
  linear_operator& operator=(const linear_operator&) = default;
  // A move copies, so that no operator is ever empty.
  // NOLINTNEXTLINE(performance-move-constructor-init)
  linear_operator(linear_operator&& other) noexcept : engine_(other.engine_) {}
  linear_operator& operator=(linear_operator&& other) noexcept {
    engine_ = other.engine_;
    return *this;
  }
  ~linear_operator() = default;

  /// Overwrites y. The work is ordered on `exec`.
  void apply(const exec_type& exec, input x, output y) const { apply(exec, mode::plain, x, y); }
  /// The same for the columns of matrices.
  template <class X, class Y, detail::if_matrix<X> = 0>
  void apply(const exec_type& exec, const X& x, Y&& y) const {
    apply(exec, mode::plain, x, y);
  }
  /// The same in a mode, for vectors or matrices. For many calls, use `in_mode`.
  template <class X, class Y>
  void apply(const exec_type& exec, mode how, const X& x, Y&& y) const {
    const matrix_view<const T, Space> from = detail::as_matrix(x);
    const matrix_view<T, Space> to = detail::as_matrix(y);
    detail::check_operator_shapes(rows(), cols(), how, from.extent(0), from.extent(1), to.extent(0),
                                  to.extent(1));
    engine_->apply(exec, how, from, to);
  }

  /// Aᵀ, Aᴴ or conj(A) as an operator. It may allocate and wait.
  linear_operator in_mode(const exec_type& exec, mode how) const {
    return linear_operator(detail::shared_operators<T, Space>::in_mode(exec, engine_, how));
  }

  /// Calls the `update_values` of what is behind it, if there is one.
  void update_values(const exec_type& exec) const { engine_->update_values(exec); }
  std::int64_t rows() const { return engine_->rows(); }
  std::int64_t cols() const { return engine_->cols(); }
  /// Text for people, which may be empty.
  std::string describe() const { return engine_->describe(); }

  detail::operator_engine<T, Space>& engine() const { return *engine_; }

 private:
  using pointer = detail::engine_pointer<T, Space>;
  template <class Operator>
  static constexpr bool is_shared =
      detail::is_valid<void, detail::library_base, T, Space, Operator>;

  template <class Operator>
  static pointer engine_for(Operator&& op) {
    if constexpr (is_shared<Operator>) {
      using library = detail::library_operator<T, Space, std::decay_t<Operator>>;
      // An object that was moved in leaves its variable, whose next value is then no concern.
      using taken = std::conditional_t<std::is_same_v<Operator, std::decay_t<Operator>>,
                                       typename library::base, const typename library::base&>;
      return library::engines::of(static_cast<taken>(std::forward<Operator>(op)));
    } else {
      const std::int64_t rows = op.rows(), cols = op.cols();
      return adapted(rows, cols, std::forward<Operator>(op), false);
    }
  }

  template <class Operator>
  static pointer square(std::int64_t order, Operator&& op, bool is_promised) {
    if constexpr (is_shared<Operator> || std::is_same_v<Operator, linear_operator>) {
      linear_operator own(std::forward<Operator>(op));
      const bool is_as_said = own.rows() == order && own.cols() == order &&
                              (!is_promised || own.engine_->is_capturable());
      return is_as_said ? own.engine_ : adapted(order, order, std::move(own), is_promised);
    } else {
      return adapted(order, order, std::forward<Operator>(op), is_promised);
    }
  }

  template <class Held>
  static pointer adapted(std::int64_t rows, std::int64_t cols, Held&& held, bool is_promised) {
    // NOLINTNEXTLINE(modernize-make-shared): its unique symbol keeps a plug-in from unloading
    return pointer(new detail::callers_operator<T, Space, Held>(
        rows, cols, std::forward<Held>(held), is_promised));
  }

  pointer engine_;
};

}  // namespace kernels
