#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <kernels/core/macros.hpp>
#include <kernels/core/view.hpp>

namespace kernels {

/// Promises that an operator only enqueues work on the instance that it is given, the same at each
/// call, and neither allocates nor waits. A solver may then put it into a CUDA graph. If it uses
/// the instance's stream, that takes a capture, during which CUDA allows no
/// `cudaDeviceSynchronize`.
struct KERNELS_API capturable_t {};
inline constexpr capturable_t capturable{};

template <class T, class Space>
class preconditioner;
template <class T, class Space, class Index, class Offset>
class spmv_plan;
template <class T, class Space, class Index, class Offset>
class triangular_plan;

namespace detail {

struct solver_access;
template <class T, class Space>
class stored_matrix;

template <class Operator, class = void>
inline constexpr bool declares_capturable = false;
template <class Operator>
inline constexpr bool declares_capturable<Operator, std::enable_if_t<Operator::is_capturable>> =
    true;

template <class Object, class Exec, class = void>
inline constexpr bool can_update = false;
template <class Object, class Exec>
inline constexpr bool can_update<
    Object, Exec,
    std::void_t<decltype(std::declval<Object&>().update_values(std::declval<const Exec&>()))>> =
    true;

template <class Operator, class = std::string>
inline constexpr bool can_describe = false;
template <class Operator>
inline constexpr bool can_describe<Operator, decltype(std::declval<const Operator&>().describe())> =
    true;

template <class Operator, class Exec, class X, class Y, class = void>
inline constexpr bool can_apply = false;
template <class Operator, class Exec, class X, class Y>
inline constexpr bool can_apply<
    Operator, Exec, X, Y,
    std::void_t<decltype(std::declval<Operator>().apply(std::declval<const Exec&>(), X(), Y()))>> =
    true;

/// Borrows a named object, and keeps a temporary.
template <class Object>
auto hold(Object&& object) {
  if constexpr (std::is_lvalue_reference_v<Object>) {
    return std::addressof(object);
  } else {
    // NOLINTNEXTLINE(modernize-make-shared): its unique symbol keeps a plug-in from unloading
    return std::shared_ptr<Object>(new Object(std::forward<Object>(object)));
  }
}

// Ours are handles, and what `update_values` changes lies behind them. So they need not be mutable.
template <class... Types>
auto* refreshable(const spmv_plan<Types...>* plan) {
  return const_cast<spmv_plan<Types...>*>(plan);
}
template <class... Types>
auto* refreshable(const triangular_plan<Types...>* plan) {
  return const_cast<triangular_plan<Types...>*>(plan);
}
template <class T, class Space>
auto* refreshable(const preconditioner<T, Space>* m) {
  return const_cast<preconditioner<T, Space>*>(m);
}
void* refreshable(const void* other);

template <class Object>
inline constexpr bool is_spmv_plan = false;
template <class... Types>
inline constexpr bool is_spmv_plan<spmv_plan<Types...>> = true;

/// Empty for an object that has no `update_values` to call.
template <class Exec, class Pointer>
std::function<void(const Exec&)> updater_of([[maybe_unused]] const Pointer& held) {
  if constexpr (can_update<decltype(*held), Exec>) {
    return [held](const Exec& exec) { held->update_values(exec); };
  } else if constexpr (!std::is_same_v<decltype(detail::refreshable(std::addressof(*held))),
                                       void*>) {
    return [held](const Exec& exec) {
      detail::refreshable(std::addressof(*held))->update_values(exec);
    };
  } else {
    return {};
  }
}

}  // namespace detail

/// What a solver keeps of a plan, a preconditioner or a user's function: y = A·x.
template <class T, class Space>
class KERNELS_API linear_operator {
 public:
  using value_type = T;
  using space = Space;
  using exec_type = typename Space::exec;
  using input = vector_view<const T, Space>;
  using output = vector_view<T, Space>;

  /// From anything with `rows()`, `cols()` and `apply(exec, x, y)`. A named operator is borrowed,
  /// and must stay where it is; a temporary is kept.
  template <class Operator, class = decltype(std::declval<Operator&>().rows()),
            std::enable_if_t<!std::is_same_v<std::decay_t<Operator>, linear_operator>, int> = 0>
  linear_operator(Operator&& op) : rows_(op.rows()), cols_(op.cols()) {
    bind(detail::hold(std::forward<Operator>(op)));
  }

  /// A square operator from a copy of anything callable as `(exec, x, y)`, or with such an `apply`.
  template <class Operator>
  linear_operator(std::int64_t order, Operator op) : rows_(order), cols_(order) {
    bind(detail::hold(std::move(op)));
  }
  template <class Operator>
  linear_operator(std::int64_t order, Operator op, capturable_t /*promise*/)
      : linear_operator(order, std::move(op)) {
    is_capturable_ = true;
  }

  /// Overwrites y. The work must be ordered on `exec`.
  void apply(const exec_type& exec, input x, output y) const { apply_(exec, x, y); }
  std::int64_t rows() const { return rows_; }
  std::int64_t cols() const { return cols_; }

 private:
  friend struct detail::solver_access;

  template <class Pointer>
  void bind(const Pointer& op) {
    using type = std::decay_t<decltype(*op)>;
    apply_ = [op](const exec_type& exec, input x, output y) {
      if constexpr (std::is_invocable_v<decltype(*op), const exec_type&, input, output>) {
        (*op)(exec, x, y);
      } else if constexpr (detail::can_apply<decltype(*op), exec_type, input, output>) {
        op->apply(exec, x, y);
      } else {
        static_assert(sizeof(type) == 0,
                      "an operator needs apply(exec, x, y) in the solver's scalar and space; for a "
                      "matrix, pass its spmv_plan");
      }
    };
    update_ = detail::updater_of<exec_type>(op);
    if constexpr (detail::can_describe<type>) describe_ = [op] { return op->describe(); };
    if constexpr (std::is_base_of_v<preconditioner<T, Space>, type>) ours_ = &*op;
    if constexpr (detail::is_spmv_plan<type>) stored_ = [op] { return stored_matrix_of(*op); };
    if constexpr (std::is_same_v<type, linear_operator>) {
      update_ = op->update_;
      describe_ = op->describe_;
      stored_ = op->stored_;
    }
    is_capturable_ = detail::declares_capturable<type>;
  }

  std::int64_t rows_;
  std::int64_t cols_;
  std::function<void(const exec_type&, input, output)> apply_;
  std::function<void(const exec_type&)> update_;
  std::function<std::string()> describe_;
  std::function<detail::stored_matrix<T, Space>*()> stored_;  ///< behind a plan
  const preconditioner<T, Space>* ours_ = nullptr;  ///< so that a solver can fuse a diagonal
  bool is_capturable_ = false, is_in_mode_ = false;
};

}  // namespace kernels
