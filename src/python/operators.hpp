// Operators and solvers whose scalar and space are known only at run time.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "arrays.hpp"

namespace kernels::python {

/// Takes the step, the iterations, the residual and the share that is done.
using report_function = std::function<void(const char*, std::int64_t, double, double)>;

/// A monitor for set-ups, solves and searches. It throws what Ctrl-C or the report raises.
class watcher {
 public:
  explicit watcher(std::optional<report_function> report) : report_(std::move(report)) {}

  void operator()(const setup_progress& now) { tell(now.step, 0, NAN, now.share); }
  bool operator()(const solve_progress& now) {
    return tell("solving", now.iterations, now.relative_residual, NAN);
  }
  bool operator()(const eigen_progress& now) {
    return tell("searching", now.iterations, now.residual, NAN);
  }

 private:
  using clock = std::chrono::steady_clock;

  bool tell(const char* step, std::int64_t iterations, double residual, double share) {
    // The GIL may take milliseconds to get, while another thread runs Python.
    constexpr auto between_checks = std::chrono::milliseconds(100);
    if (report_) (*report_)(step, iterations, residual, share);
    if (clock::now() - last_check_ < between_checks) return true;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    last_check_ = clock::now();
    return true;
  }

  std::optional<report_function> report_;
  clock::time_point last_check_ = clock::now();
};

struct any_operator {
  virtual ~any_operator() = default;
  /// An empty array of its scalar, in its space.
  virtual any_array sample() const = 0;
  virtual void apply(const instance& where, const any_array& x, const any_array& y) const = 0;
  virtual std::unique_ptr<any_operator> in_mode(const instance& where, mode how) const = 0;
  virtual void update_values(const instance& where) const = 0;
  virtual std::string describe() const = 0;

  // Only for a solver.
  virtual std::vector<solve_result> solve(const instance& /*where*/, const any_array& /*b*/,
                                          const any_array& /*x*/,
                                          const std::optional<report_function>& /*report*/) {
    throw argument_error("this operator is no solver");
  }
  virtual factor_info info() const { throw argument_error("this operator is no solver"); }
};

using operator_pointer = std::unique_ptr<any_operator>;

template <class T, class Space>
struct typed_operator : any_operator {
  explicit typed_operator(const linear_operator<T, Space>& given) : op(given) {}

  any_array sample() const final {
    const vector_view<T, Space> none;
    return erased(none);
  }
  void apply(const instance& where, const any_array& x, const any_array& y) const final {
    op.apply(where.on<Space>(), x.columns<const T, Space>(), y.columns<T, Space>());
  }
  operator_pointer in_mode(const instance& where, mode how) const override {
    return std::make_unique<typed_operator>(op.in_mode(where.on<Space>(), how));
  }
  void update_values(const instance& where) const final { op.update_values(where.on<Space>()); }
  std::string describe() const final { return op.describe(); }

  linear_operator<T, Space> op;
};

template <class T, class Space>
struct typed_solver final : typed_operator<T, Space> {
  explicit typed_solver(linear_solver<T, Space> given)
      : typed_operator<T, Space>(given), solver(std::move(given)) {}

  operator_pointer in_mode(const instance& where, mode how) const override {
    return std::make_unique<typed_solver>(solver.in_mode(where.on<Space>(), how));
  }
  std::vector<solve_result> solve(const instance& where, const any_array& b, const any_array& x,
                                  const std::optional<report_function>& report) override {
    return solver.solve(where.on<Space>(), b.columns<const T, Space>(), x.columns<T, Space>(),
                        watcher(report));
  }
  factor_info info() const override { return info_of_factors(solver); }

  linear_solver<T, Space> solver;
};

template <class T, class Space>
const linear_operator<T, Space>& typed(const any_operator& op) {
  const auto* const found = dynamic_cast<const typed_operator<T, Space>*>(&op);
  if (found == nullptr) throw argument_error("an operator has the wrong type or device");
  return found->op;
}

/// Overwrites y with the operator, in that mode, times x.
using apply_function = std::function<void(instance, mode, any_array x, any_array y)>;

template <class T, class Space>
struct python_operator {
  static constexpr bool has_modes = true;

  std::int64_t rows() const { return shape[0]; }
  std::int64_t cols() const { return shape[1]; }
  void apply(const typename Space::exec& exec, mode how, vector_view<const T, Space> x,
             vector_view<T, Space> y) const {
    instance where;
    if constexpr (!std::is_same_v<Space, host_space>) where.gpu = exec;
    function(where, how, erased(x), erased(y));
  }
  void apply(const typename Space::exec& exec, vector_view<const T, Space> x,
             vector_view<T, Space> y) const {
    apply(exec, mode::plain, x, y);
  }

  std::array<std::int64_t, 2> shape;
  apply_function function;
};

}  // namespace kernels::python
