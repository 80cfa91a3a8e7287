// What a smoother implements. Each level has its own, which is ready once constructed.
#pragma once

#include <cstddef>
#include <utility>

#include <kernels/core/view.hpp>

namespace kernels::impl::amg {

/// A level's iterate, and a vector for the next one. Each has a column for each right-hand side:
/// one, but many on a level that is being folded.
template <class T, class Space>
struct iterates {
  matrix_view<T, Space> current, spare;
  void advance() { std::swap(current, spare); }
};

/// `before` and `after` neither allocate nor wait. For a cycle to be Hermitian, each must be the
/// adjoint of the other. With `transposed`, each is the transpose of the other's plain form.
template <class T, class Space>
class smoother {
 public:
  using exec_type = typename Space::exec;
  using input = matrix_view<const T, Space>;
  using output = matrix_view<T, Space>;

  smoother() = default;
  smoother(const smoother&) = delete;
  smoother& operator=(const smoother&) = delete;
  virtual ~smoother() = default;

  /// Follows the level's new values. May wait.
  virtual void update_values(const exec_type& exec) = 0;
  /// Comes once, before the first transposed cycle.
  virtual void add_transpose(const exec_type& /*exec*/) {}

  /// Pre-smoothing: from `guess`, or from zero if that is empty, to `x.current`.
  virtual void before(const exec_type& exec, bool transposed, input b, input guess,
                      iterates<T, Space>& x) = 0;
  /// Post-smoothing: from `x.current` to `result`, which may be b.
  virtual void after(const exec_type& exec, bool transposed, input b, iterates<T, Space>& x,
                     output result) = 0;

  virtual std::size_t bytes() const = 0;
};

/// Takes steps that are each self-adjoint, and takes them in reverse after the coarse correction.
template <class T, class Space>
class stepwise_smoother : public smoother<T, Space> {
  using base = smoother<T, Space>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  explicit stepwise_smoother(int steps) : steps_(steps) {}

  void before(const exec_type& exec, bool transposed, input b, input guess,
              iterates<T, Space>& x) final {
    for (int number = 0; number < steps_; ++number, x.advance())
      step(exec, transposed, number, b, number == 0 ? guess : x.current, x.spare);
  }
  void after(const exec_type& exec, bool transposed, input b, iterates<T, Space>& x,
             output result) final {
    for (int number = steps_ - 1; number >= 0; --number, x.advance())
      step(exec, transposed, number, b, x.current, number == 0 ? result : x.spare);
  }

 protected:
  int steps() const { return steps_; }
  /// From x, or from zero if that is empty. `next` may be b.
  virtual void step(const exec_type& exec, bool transposed, int number, input b, input x,
                    output next) = 0;

 private:
  int steps_;
};

}  // namespace kernels::impl::amg
