// What the public classes of this folder keep private.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include <kernels/solve/linear_solver.hpp>
#include <kernels/solve/preconditioners.hpp>

namespace kernels::detail {

struct solver_access {
  template <class T, class Space>
  static bool is_capturable(const linear_operator<T, Space>& op) {
    return op.is_capturable_;
  }
  /// Empty, unless the operator is a diagonal preconditioner of ours.
  template <class T, class Space>
  static vector_view<const T, Space> diagonal_of(const linear_operator<T, Space>& op) {
    return op.ours_ == nullptr || op.is_in_mode_ ? vector_view<const T, Space>()
                                                 : op.ours_->diagonal();
  }
  template <class T, class Space>
  static vector_view<const T, Space> diagonal_of(const preconditioner<T, Space>& m) {
    return m.diagonal();
  }
  /// Null, unless the operator is a preconditioner of ours, in any mode.
  template <class T, class Space>
  static const preconditioner<T, Space>* preconditioner_of(const linear_operator<T, Space>& op) {
    return op.ours_;
  }
  template <class T, class Space>
  static linear_operator<T, Space> in_front_of(const preconditioner<T, Space>& m,
                                               linear_operator<T, Space> in_mode) {
    in_mode.ours_ = &m;
    in_mode.is_in_mode_ = true;
    return in_mode;
  }
  template <class T, class Space>
  static const auto& engine_of(const preconditioner<T, Space>& m) {
    return m.engine_;
  }
  template <class T, class Space>
  static std::string describe(const linear_operator<T, Space>& op) {
    return op.describe_ ? op.describe_() : std::string();
  }
  template <class T, class Space>
  static void update_values(const typename Space::exec& exec, const linear_operator<T, Space>& op) {
    if (op.update_) op.update_(exec);
  }

  /// Null, unless the operator is an SpMV plan.
  template <class T, class Space>
  static stored_matrix<T, Space>* stored_of(const linear_operator<T, Space>& op) {
    return op.stored_ ? op.stored_() : nullptr;
  }

  template <class T, class Space>
  static preconditioner<T, Space> around(std::unique_ptr<preconditioner_engine<T, Space>> engine) {
    preconditioner<T, Space> made;
    made.engine_ = std::move(engine);
    return made;
  }
  template <class T, class Space, class... Arguments>
  static linear_solver<T, Space> solver_from(const Arguments&... arguments) {
    return linear_solver<T, Space>(arguments...);
  }
};

}  // namespace kernels::detail
