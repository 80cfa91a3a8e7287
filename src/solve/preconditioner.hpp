// What every preconditioner implements, and the public class around that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "core/checks.hpp"
#include "core/memory/use_guard.hpp"
#include "core/memory/workspace.hpp"
#include "core/mode_checks.hpp"
#include "core/parallel/launch.hpp"
#include "solve/access.hpp"

namespace kernels::impl {

template <class T>
struct conjugate_entry {
  strided<const T> x;
  strided<T> y;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const { y[i] = conjugate(x[i]); }
};

}  // namespace kernels::impl

namespace kernels::detail {

template <class T, class Space>
class preconditioner_engine {
 public:
  using exec_type = typename Space::exec;
  using input = vector_view<const T, Space>;
  using output = vector_view<T, Space>;

  preconditioner_engine(const char* name, std::int64_t rows) : name_(name), rows_(rows) {}
  preconditioner_engine(const preconditioner_engine&) = delete;
  preconditioner_engine& operator=(const preconditioner_engine&) = delete;
  virtual ~preconditioner_engine() = default;

  /// Each solver that shares it makes up for a missed update, and passes the hash of the new
  /// values. Only the first may refresh it, since that one may be iterating by the time of the
  /// second.
  void update_values(const exec_type& exec, std::optional<std::uint64_t> missed = {}) {
    const impl::turn<exec_type> sole_use(exec, guard_);
    if (is_usable_ && missed && missed == last_missed_) return;
    is_usable_ = false;
    refresh(exec);
    is_usable_ = true;
    last_missed_ = missed;
  }

  void prepare(const exec_type& exec, mode how) {
    impl::check_choices(name_, how);
    const std::scoped_lock lock(guard_.mutex);
    check_usable();
    if (!transposes(how) || has_transpose_) return;
#ifdef __CUDACC__
    impl::refuse_capture(impl::state_of(exec), name_, "the first call in a transposed mode");
#endif
    add_transpose(exec);
    exec.fence(name_);  // so that any instance may apply it
    has_transpose_ = true;
  }

  /// conj(M)⁻¹·x = conj(M⁻¹·conj(x)).
  void apply(const exec_type& exec, mode how, input x, output y) {
    impl::check_shaped(name_, "A",
                       matrix_view<const T, Space>::strided(nullptr, {rows_, rows_}, {}), "x", x,
                       rows_);
    impl::check_elementwise(name_, "x", x, "y", y);
    prepare(exec, how);
    std::optional<impl::turn<exec_type>> sole_use;
    if (has_workspace()) sole_use.emplace(exec, guard_);
    if (!impl::complex_number<T> || !conjugates(how)) return solve(exec, transposes(how), x, y);
    using conjugation = impl::conjugate_entry<impl::native_t<T, Space>>;
    impl::for_each(exec, name_, rows_, conjugation{impl::native(x), impl::native(y)});
    solve(exec, transposes(how), y, y);
    impl::for_each(exec, name_, rows_, conjugation{impl::native(input(y)), impl::native(y)});
  }

  /// Empty, unless M⁻¹ is this diagonal.
  input checked_diagonal() {
    const std::scoped_lock lock(guard_.mutex);
    check_usable();
    return diagonal();
  }

  void check_usable() const {
    if (!is_usable_)
      impl::fail(name_, "the last update_values failed, so there is nothing to apply");
  }
  const char* name() const { return name_; }
  std::int64_t rows() const { return rows_; }
  virtual input diagonal() { return {}; }
  virtual std::size_t bytes() const = 0;
  virtual std::string describe() const { return impl::concat(name_, ": ", bytes(), " bytes"); }

 protected:
  /// Reads the matrix's values, for the transpose too if that has been added.
  virtual void refresh(const exec_type& exec) = 0;
  virtual void add_transpose(const exec_type& /*exec*/) {}
  /// Whether `solve` writes to the engine.
  virtual bool has_workspace() const { return true; }
  /// y may be x.
  virtual void solve(const exec_type& exec, bool transposed, input x, output y) = 0;

 private:
  const char* name_;
  std::int64_t rows_;
  bool is_usable_ = false, has_transpose_ = false;
  std::optional<std::uint64_t> last_missed_;
  impl::use_guard guard_;
};

}  // namespace kernels::detail

namespace kernels::impl {

/// Applies a preconditioner in one mode. `Held` is that, or a reference to it.
template <class T, class Space, class Held>
struct preconditioner_in_mode {
  static constexpr bool is_capturable = true;
  Held m;
  mode how;

  std::int64_t rows() const { return m.rows(); }
  std::int64_t cols() const { return m.cols(); }
  void apply(const typename Space::exec& exec, vector_view<const T, Space> x,
             vector_view<T, Space> y) const {
    m.apply(exec, how, x, y);
  }
  void update_values(const typename Space::exec& exec) { m.update_values(exec); }
  std::string describe() const { return m.describe(); }
};

/// Gives a new engine its values.
template <class Engine, class... Arguments>
auto preconditioner_with(const typename Engine::exec_type& exec, const Arguments&... arguments) {
  auto engine = std::make_unique<Engine>(exec, arguments...);
  engine->update_values(exec);
  exec.fence(engine->name());  // so that any instance may apply it
  return detail::solver_access::around(
      std::unique_ptr<typename Engine::preconditioner_engine>(std::move(engine)));
}

}  // namespace kernels::impl

namespace kernels {

template <class T, class Space>
preconditioner<T, Space>::preconditioner() noexcept = default;

template <class T, class Space>
preconditioner<T, Space>::preconditioner(preconditioner&&) noexcept = default;

template <class T, class Space>
auto preconditioner<T, Space>::operator=(preconditioner&&) noexcept -> preconditioner& = default;

template <class T, class Space>
preconditioner<T, Space>::~preconditioner() = default;

template <class T, class Space>
void preconditioner<T, Space>::apply(const exec_type& exec, mode how, vector_view<const T, Space> x,
                                     vector_view<T, Space> y) const {
  impl::alive("preconditioner", engine_).apply(exec, how, x, y);
}

template <class T, class Space>
void preconditioner<T, Space>::apply(const exec_type& exec, vector_view<const T, Space> x,
                                     vector_view<T, Space> y) const {
  apply(exec, mode::plain, x, y);
}

template <class T, class Space>
linear_operator<T, Space> preconditioner<T, Space>::in_mode(const exec_type& exec,
                                                            mode how) const& {
  impl::alive("preconditioner", engine_).prepare(exec, how);
  return detail::solver_access::in_front_of(
      *this,
      {impl::preconditioner_in_mode<T, Space, preconditioner&>{*detail::refreshable(this), how}});
}

template <class T, class Space>
void preconditioner<T, Space>::update_values(const exec_type& exec) {
  impl::alive("preconditioner", engine_).update_values(exec);
}

template <class T, class Space>
std::int64_t preconditioner<T, Space>::rows() const {
  return impl::alive("preconditioner", engine_).rows();
}

template <class T, class Space>
std::int64_t preconditioner<T, Space>::cols() const {
  return rows();
}

template <class T, class Space>
std::size_t preconditioner<T, Space>::workspace_bytes() const {
  return impl::alive("preconditioner", engine_).bytes();
}

template <class T, class Space>
std::string preconditioner<T, Space>::describe() const {
  return impl::alive("preconditioner", engine_).describe();
}

template <class T, class Space>
vector_view<const T, Space> preconditioner<T, Space>::diagonal() const {
  return impl::alive("preconditioner", engine_).checked_diagonal();
}

}  // namespace kernels
