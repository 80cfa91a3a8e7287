// The interface behind every operator, and its implementation for a caller's own objects.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <kernels/core/macros.hpp>
#include <kernels/core/modes.hpp>
#include <kernels/core/view.hpp>

namespace kernels::detail {

template <class State>
struct slot;
template <class T, class Space>
class stored_matrix;

template <class T, class Space>
class KERNELS_API operator_engine {
 public:
  using exec_type = typename Space::exec;

  operator_engine() = default;
  operator_engine(const operator_engine&) = delete;
  operator_engine& operator=(const operator_engine&) = delete;
  virtual ~operator_engine() = default;

  virtual std::int64_t rows() const = 0;
  virtual std::int64_t cols() const = 0;
  /// Overwrites each column of y with the operator, in its mode, times that column of x.
  virtual void apply(const exec_type& exec, mode how, matrix_view<const T, Space> x,
                     matrix_view<T, Space> y) = 0;
  /// The plain mode for vectors of about unit size, with errors as large as those of float.
  virtual void apply_roughly(const exec_type& exec, matrix_view<const T, Space> x,
                             matrix_view<T, Space> y) {
    apply(exec, mode::plain, x, y);
  }
  /// Gets ready for many calls in a mode. Returns another engine whose plain mode is that one, or
  /// null if `apply` will do.
  virtual std::shared_ptr<operator_engine> prepare_mode(const exec_type& /*exec*/, mode /*how*/) {
    return nullptr;
  }

  virtual void update_values(const exec_type& /*exec*/) {}
  /// For values that changed without `update_values`. Each solver that shares the operator calls
  /// it with their hash.
  virtual void catch_up(const exec_type& exec, std::uint64_t /*values_hash*/) {
    update_values(exec);
  }

  virtual std::string describe() const { return {}; }
  /// What to try if a preconditioner amplifies far more than A⁻¹. Empty if its size is arbitrary.
  virtual std::string advice_if_unstable() const { return {}; }
  /// Whether a preconditioner's set-up has shown that its matrix has a negative eigenvalue. Waits.
  virtual bool is_indefinite(const exec_type& /*exec*/) { return false; }
  /// See `kernels::capturable`.
  virtual bool is_capturable() const { return false; }
  /// Whether it is not the same linear map at each call, as an inexact solve is not.
  virtual bool varies() const { return false; }
  /// Empty, unless the operator is this diagonal, which a solver can fuse into its kernels.
  virtual vector_view<const T, Space> diagonal() { return {}; }
  /// Null, unless the operator is an SpMV plan.
  virtual stored_matrix<T, Space>* stored() { return nullptr; }
  /// A solver has taken it for its matrix, so it must not follow an assignment.
  virtual void become_matrix() {}
  /// Whether it shares that slot, however deep within.
  virtual bool uses(const void* /*slot*/) const { return false; }
};

template <class T, class Space>
using engine_pointer = std::shared_ptr<operator_engine<T, Space>>;

/// The mode that is `outer` of `inner`. Throws for a number that is no mode.
KERNELS_API mode combined(mode outer, mode inner);
/// Throws unless x and y suit an operator of rows × cols in that mode.
KERNELS_API void check_operator_shapes(std::int64_t rows, std::int64_t cols, mode how,
                                       std::int64_t x_rows, std::int64_t x_cols,
                                       std::int64_t y_rows, std::int64_t y_cols);
[[noreturn]] KERNELS_API void refuse_operator_mode();

template <class Void, template <class...> class Expression, class... Types>
inline constexpr bool is_valid = false;
template <template <class...> class Expression, class... Types>
inline constexpr bool is_valid<std::void_t<Expression<Types...>>, Expression, Types...> = true;

template <class Object, class... Arguments>
using call_apply = decltype(std::declval<Object&>().apply(std::declval<Arguments>()...));
template <class Object, class Exec>
using call_update = decltype(std::declval<Object&>().update_values(std::declval<const Exec&>()));
template <class Object>
using call_describe = std::enable_if_t<
    std::is_same_v<decltype(std::declval<const Object&>().describe()), std::string>>;
template <class Object>
using promise_modes = std::enable_if_t<Object::has_modes>;
template <class Object>
using promise_capture = std::enable_if_t<Object::is_capturable>;

/// A caller's function or object. `Held` is a reference to one that is borrowed.
template <class T, class Space, class Held>
class callers_operator final : public operator_engine<T, Space> {
  using exec_type = typename Space::exec;
  using input = vector_view<const T, Space>;
  using output = vector_view<T, Space>;
  using object = std::remove_reference_t<Held>;
  static constexpr bool has_modes = is_valid<void, promise_modes, object>;

 public:
  callers_operator(std::int64_t rows, std::int64_t cols, Held&& held, bool is_promised)
      : rows_(rows), cols_(cols), held_(std::forward<Held>(held)), is_promised_(is_promised) {}

  std::int64_t rows() const override { return rows_; }
  std::int64_t cols() const override { return cols_; }

  void apply(const exec_type& exec, mode how, matrix_view<const T, Space> x,
             matrix_view<T, Space> y) override {
    for (std::int64_t j = 0; j < x.extent(1); ++j) {
      if (is_plain(how)) {
        apply_plain(exec, x.member(j), y.member(j));
      } else if constexpr (has_modes) {
        held_.apply(exec, how, x.member(j), y.member(j));
      } else {
        refuse_operator_mode();
      }
    }
  }

  engine_pointer<T, Space> prepare_mode(const exec_type& /*exec*/, mode how) override {
    if (!has_modes && !is_plain(how)) refuse_operator_mode();
    return nullptr;
  }

  void update_values([[maybe_unused]] const exec_type& exec) override {
    if constexpr (is_valid<void, call_update, object, exec_type>) held_.update_values(exec);
  }
  std::string describe() const override {
    if constexpr (is_valid<void, call_describe, object>) {
      return held_.describe();
    } else {
      return {};
    }
  }
  bool is_capturable() const override {
    return is_promised_ || is_valid<void, promise_capture, object>;
  }

 private:
  static bool is_plain(mode how) {
    return how == mode::plain || (how == mode::conjugated && std::is_floating_point_v<T>);
  }
  void apply_plain(const exec_type& exec, input x, output y) {
    if constexpr (std::is_invocable_v<object&, const exec_type&, input, output>) {
      held_(exec, x, y);
    } else if constexpr (is_valid<void, call_apply, object, const exec_type&, input, output>) {
      held_.apply(exec, x, y);
    } else {
      static_assert(sizeof(object) == 0,
                    "an operator needs apply(exec, x, y) in the solver's scalar and space; for a "
                    "matrix, pass its spmv_plan");
    }
  }

  std::int64_t rows_, cols_;
  Held held_;
  bool is_promised_;
};

}  // namespace kernels::detail
