// Operators that stand in front of another: of the state in a slot, or of an engine in a mode.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <utility>

#include <kernels/solve/operator.hpp>

#include "core/slot.hpp"

namespace kernels::impl {

/// Whatever engine the slot of a preconditioner or a solver holds at the time.
template <class T, class Space, class Engine>
class slot_operator final : public detail::operator_engine<T, Space> {
  using exec_type = typename Space::exec;

 public:
  slot_operator(const char* name, shared_slot<Engine> slot) : name_(name), slot_(std::move(slot)) {
    now();
  }
  slot_operator(const slot_operator&) = delete;
  slot_operator& operator=(const slot_operator&) = delete;
  ~slot_operator() override { slot_->uses_as_matrix -= is_a_matrix_ ? 1 : 0; }

  std::int64_t rows() const override { return now().rows(); }
  std::int64_t cols() const override { return now().cols(); }
  void apply(const exec_type& exec, mode how, matrix_view<const T, Space> x,
             matrix_view<T, Space> y) override {
    now().apply(exec, how, x, y);
  }
  void apply_roughly(const exec_type& exec, matrix_view<const T, Space> x,
                     matrix_view<T, Space> y) override {
    now().apply_roughly(exec, x, y);
  }
  detail::engine_pointer<T, Space> prepare_mode(const exec_type& exec, mode how) override {
    return now().prepare_mode(exec, how);
  }
  void update_values(const exec_type& exec) override { now().update_values(exec); }
  void catch_up(const exec_type& exec, std::uint64_t values_hash) override {
    now().catch_up(exec, values_hash);
  }
  std::string describe() const override { return now().describe(); }
  std::string advice_if_unstable() const override { return now().advice_if_unstable(); }
  bool is_indefinite(const exec_type& exec) override { return now().is_indefinite(exec); }
  bool is_capturable() const override { return now().is_capturable(); }
  bool varies() const override { return now().varies(); }
  vector_view<const T, Space> diagonal() override { return now().diagonal(); }
  void become_matrix() override {
    if (!is_a_matrix_.exchange(true)) ++slot_->uses_as_matrix;
  }
  bool uses(const void* slot) const override {
    return slot == slot_.get() || (slot_->state && slot_->state->uses(slot));
  }

 private:
  detail::operator_engine<T, Space>& now() const { return alive(name_, slot_); }

  const char* name_;
  shared_slot<Engine> slot_;
  std::atomic<bool> is_a_matrix_ = false;
};

template <class T, class Space>
class operator_in_mode final : public detail::operator_engine<T, Space> {
  using exec_type = typename Space::exec;
  using pointer = detail::engine_pointer<T, Space>;

 public:
  operator_in_mode(pointer plain, mode how) : plain_(std::move(plain)), how_(how) {}

  std::int64_t rows() const override { return is_transposed() ? plain_->cols() : plain_->rows(); }
  std::int64_t cols() const override { return is_transposed() ? plain_->rows() : plain_->cols(); }
  void apply(const exec_type& exec, mode how, matrix_view<const T, Space> x,
             matrix_view<T, Space> y) override {
    plain_->apply(exec, detail::combined(how, how_), x, y);
  }
  pointer prepare_mode(const exec_type& exec, mode how) override {
    return plain_->prepare_mode(exec, detail::combined(how, how_));
  }
  void update_values(const exec_type& exec) override { plain_->update_values(exec); }
  void catch_up(const exec_type& exec, std::uint64_t values_hash) override {
    plain_->catch_up(exec, values_hash);
  }
  std::string describe() const override { return plain_->describe(); }
  std::string advice_if_unstable() const override { return plain_->advice_if_unstable(); }
  bool is_capturable() const override { return plain_->is_capturable(); }
  bool varies() const override { return plain_->varies(); }
  void become_matrix() override { plain_->become_matrix(); }
  bool uses(const void* slot) const override { return plain_->uses(slot); }

 private:
  bool is_transposed() const { return detail::transposes(how_); }

  pointer plain_;
  mode how_;
};

}  // namespace kernels::impl
