// What stands for the inverse of a diagonal block: a preconditioner, or an inner solver.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include <kernels/dense/vector.hpp>
#include <kernels/solve/make_solver.hpp>

#include "solve/survey.hpp"

namespace kernels::impl::block {

/// What `engine` asks for each field. y is not x.
template <class T, class Space>
class field_inverse {
 public:
  using exec_type = typename Space::exec;

  field_inverse() = default;
  field_inverse(const field_inverse&) = delete;
  field_inverse& operator=(const field_inverse&) = delete;
  virtual ~field_inverse() = default;

  virtual void apply(const exec_type& exec, bool is_transposed, bool may_round,
                     vector_view<const T, Space> x, vector_view<T, Space> y) = 0;
  virtual void add_transpose(const exec_type& exec) = 0;
  /// After its blocks have their new values.
  virtual void update_values(const exec_type& exec) = 0;
  virtual bool varies() const = 0;
  virtual std::size_t bytes() const = 0;
  virtual std::string describe() const = 0;
};

inline bool names_solver(const solver_settings& settings) {
  return settings.get("solver") != "auto";
}

/// The settings with a preconditioner that suits the block, unless they name a method.
inline solver_settings completed_for(solver_settings settings, const matrix_survey& block) {
  if (names_solver(settings) || settings.get("preconditioner") != "auto") return settings;
  if (!block.has_usable_diagonal()) return settings.set("preconditioner", "direct");
  settings.set("preconditioner", "amg");
  if (!settings.has("block_size") && block.node_unknowns > 1)
    settings.set("block_size", block.node_unknowns);
  return settings;
}

template <class T, class Space, class Index, class Offset>
class block_inverse final : public field_inverse<T, Space> {
  using hints_type = problem_hints<T, Space, Index, Offset>;

 public:
  using typename field_inverse<T, Space>::exec_type;

  /// It borrows the block.
  block_inverse(const exec_type& exec, csr_view<const T, Space, Index, Offset> block,
                const solver_settings& settings, const hints_type& hints) {
    if (names_solver(settings)) {
      plan_.emplace(exec, block);
      solver_.emplace(make_solver(exec, *plan_, settings, hints));
      plain_.emplace(*solver_);
    } else if (settings.get("preconditioner") != "none") {
      preconditioner_.emplace(make_preconditioner(exec, block, settings, hints));
      plain_.emplace(*preconditioner_);
    }
  }

  void apply(const exec_type& exec, bool is_transposed, bool may_round,
             vector_view<const T, Space> x, vector_view<T, Space> y) override {
    if (!plain_) return axpby(exec, T{1}, x, T{}, y);  // a kernel, which a solver can record
    if (is_transposed && transposed_) return transposed_->apply(exec, x, y);
    if (!may_round) return plain_->apply(exec, x, y);
    plain_->engine().apply_roughly(exec, detail::as_matrix(x), detail::as_matrix(y));
  }
  void add_transpose(const exec_type& exec) override {
    if (plain_) transposed_ = plain_->in_mode(exec, mode::transposed);
  }
  void update_values(const exec_type& exec) override {
    if (plain_) plain_->update_values(exec);
    if (transposed_ && solver_) transposed_->update_values(exec);
  }
  bool varies() const override { return plain_ && plain_->engine().varies(); }
  std::size_t bytes() const override {
    if (plan_ && solver_) return plan_->workspace_bytes() + solver_->workspace_bytes();
    return preconditioner_ ? preconditioner_->workspace_bytes() : 0;
  }
  std::string describe() const override { return plain_ ? plain_->describe() : "none"; }

 private:
  std::optional<spmv_plan<T, Space, Index, Offset>> plan_;
  std::optional<linear_solver<T, Space>> solver_;
  std::optional<preconditioner<T, Space>> preconditioner_;
  std::optional<linear_operator<T, Space>> plain_, transposed_;
};

}  // namespace kernels::impl::block
