// What every preconditioner implements, and the public class around that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <kernels/solve/hints.hpp>
#include <kernels/solve/preconditioners.hpp>

#include "core/checks.hpp"
#include "core/memory/array_watch.hpp"
#include "core/memory/use_guard.hpp"
#include "core/memory/workspace.hpp"
#include "core/mode_checks.hpp"
#include "core/parallel/launch.hpp"
#include "core/slot.hpp"
#include "solve/option.hpp"
#include "sparse/format/bsr.hpp"

namespace kernels::impl {

template <class T>
struct conjugate_entry {
  strided<const T> x;
  strided<T> y;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const { y[i] = conjugate(x[i]); }
};

/// The left half ends with the roots of the inverse pivots, and the right one begins by undoing
/// them.
template <class T>
struct scale_by_root {
  const T* inverse_pivots;
  preconditioner_half which;
  strided<const T> x;
  strided<T> y;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    const part_t<T> root = std::sqrt(modulus(inverse_pivots[i]));
    y[i] = which == preconditioner_half::left ? x[i] * root : x[i] / root;
  }
};

}  // namespace kernels::impl

namespace kernels::detail {

template <class T, class Space>
class preconditioner_engine : public operator_engine<T, Space> {
 public:
  using exec_type = typename Space::exec;
  using input = vector_view<const T, Space>;
  using output = vector_view<T, Space>;

  preconditioner_engine(const char* name, std::int64_t rows) : name_(name), rows_(rows) {}

  void update_values(const exec_type& exec) final { update(exec, std::nullopt); }
  /// Only the first of the solvers may refresh it, since that one may be iterating by the time of
  /// the second.
  void catch_up(const exec_type& exec, std::uint64_t values_hash) final {
    update(exec, values_hash);
  }

  engine_pointer<T, Space> prepare_mode(const exec_type& exec, mode how) final {
    impl::check_choices(name_, how);
    const std::scoped_lock lock(guard_.mutex);
    check_usable();
    if (!transposes(how) || has_transpose_) return nullptr;
#ifdef __CUDACC__
    impl::refuse_capture(impl::state_of(exec), name_, "the first call in a transposed mode");
#endif
    add_transpose(exec);
    exec.fence(name_);  // so that any instance may apply it
    has_transpose_ = true;
    return nullptr;
  }

  void apply(const exec_type& exec, mode how, matrix_view<const T, Space> x,
             matrix_view<T, Space> y) final {
    impl::check_elementwise(name_, "x", x, "y", y);
    if (x.extent(1) > 1 && x.extent(0) == rows_ && takes_columns()) {
      prepare_mode(exec, how);
      const impl::turn<exec_type> sole_use(exec, guard_);
      return solve_columns(exec, how, x, y);
    }
    for (std::int64_t j = 0; j < x.extent(1); ++j) apply_to(exec, how, x.column(j), y.column(j));
  }
  void apply_roughly(const exec_type& exec, matrix_view<const T, Space> x,
                     matrix_view<T, Space> y) final {
    if (!has_rough_solve()) return apply(exec, mode::plain, x, y);
    prepare_mode(exec, mode::plain);
    const impl::turn<exec_type> sole_use(exec, guard_);
    solve_roughly(exec, x, y);
  }
  /// conj(M)⁻¹·x = conj(M⁻¹·conj(x)).
  void apply_to(const exec_type& exec, mode how, input x, output y) {
    check_operands(x, y);
    prepare_mode(exec, how);
    std::optional<impl::turn<exec_type>> sole_use;
    if (has_workspace()) sole_use.emplace(exec, guard_);
    if (!impl::complex_number<T> || !conjugates(how)) return solve(exec, transposes(how), x, y);
    using conjugation = impl::conjugate_entry<impl::native_t<T, Space>>;
    impl::for_each(exec, name_, rows_, conjugation{impl::native(x), impl::native(y)});
    solve(exec, transposes(how), y, y);
    impl::for_each(exec, name_, rows_, conjugation{impl::native(input(y)), impl::native(y)});
  }

  void apply_half(const exec_type& exec, preconditioner_half which, input x, output y) {
    if (which != preconditioner_half::left && which != preconditioner_half::right)
      impl::fail(name_, static_cast<int>(which), " is not a preconditioner_half");
    check_operands(x, y);
    prepare_mode(exec, mode::plain);
    const impl::turn<exec_type> sole_use(exec, guard_);
    solve_half(exec, which, x, y);
  }

  input diagonal() final {
    const std::scoped_lock lock(guard_.mutex);
    check_usable();
    return inverse_diagonal();
  }

  const char* name() const { return name_; }
  std::int64_t rows() const final { return rows_; }
  std::int64_t cols() const final { return rows_; }
  bool is_capturable() const override { return true; }
  virtual std::size_t bytes() const = 0;
  std::string describe() const override { return impl::concat(name_, ": ", bytes(), " bytes"); }

  impl::array_watch matrix_watch;
  /// Empty, unless the matrix is a copy of the caller's.
  std::function<void(const exec_type&)> refresh_copy;

 protected:
  /// Reads the matrix's values, for the transpose too if that has been added.
  virtual void refresh(const exec_type& exec) = 0;
  virtual void add_transpose(const exec_type& /*exec*/) {}
  /// Whether `solve` writes to the engine.
  virtual bool has_workspace() const { return true; }
  /// y may be x.
  virtual void solve(const exec_type& exec, bool transposed, input x, output y) = 0;
  virtual void solve_half(const exec_type& exec, preconditioner_half which, input x, output y) {
    if (which == preconditioner_half::left) return solve(exec, false, x, y);
    if (x.data() != y.data()) kernels::copy(exec, x, y);
  }
  /// For one that takes several vectors at less than their cost one by one.
  virtual bool takes_columns() const { return false; }
  virtual void solve_columns(const exec_type& /*exec*/, mode /*how*/,
                             matrix_view<const T, Space> /*x*/, matrix_view<T, Space> /*y*/) {}
  /// For one that is faster with its vectors in float.
  virtual bool has_rough_solve() const { return false; }
  virtual void solve_roughly(const exec_type& /*exec*/, matrix_view<const T, Space> /*x*/,
                             matrix_view<T, Space> /*y*/) {}
  /// Empty, unless M⁻¹ is this diagonal.
  virtual input inverse_diagonal() { return {}; }

 private:
  void update(const exec_type& exec, std::optional<std::uint64_t> missed) {
    matrix_watch.check(name_);
    const impl::turn<exec_type> sole_use(exec, guard_);
    if (is_usable_ && missed && missed == last_missed_) return;
    is_usable_ = false;
    if (refresh_copy) refresh_copy(exec);
    refresh(exec);
    is_usable_ = true;
    last_missed_ = missed;
  }
  void check_operands(input x, output y) const {
    impl::check_shaped(name_, "A", impl::shape_of(rows_, rows_), "x", x, rows_);
    impl::check_elementwise(name_, "x", x, "y", y);
  }
  void check_usable() const {
    matrix_watch.check(name_);
    if (!is_usable_)
      impl::fail(name_, "the last update_values failed, so there is nothing to apply");
  }

  const char* name_;
  std::int64_t rows_;
  bool is_usable_ = false, has_transpose_ = false;
  std::optional<std::uint64_t> last_missed_;
  impl::use_guard guard_;
};

}  // namespace kernels::detail

namespace kernels::impl {

inline constexpr std::int64_t most_block_rows = 1024;

inline option block_size_row(int& field) {
  return option::integer("block_size", field, 0, most_block_rows,
                         "The unknowns at each node, for amg up to 64; with 0, the matrix decides");
}

/// What the catalogue hands to a preconditioner's maker.
template <class T, class Space, class Index, class Offset>
struct preconditioner_request {
  const typename Space::exec& exec;
  bsr_view<const T, Space, Index, Offset> a;
  problem_hints<T, Space, Index, Offset> hints;
};

/// Makes `Engine(exec, name, a, arguments...)` for a matrix that is valid, and gives it its values.
template <template <class, class, class, class> class Engine, class T, class Space, class Index,
          class Offset, class... Arguments>
preconditioner<T, Space> preconditioner_with(const typename Space::exec& exec, const char* name,
                                             bsr_view<const T, Space, Index, Offset> a,
                                             const Arguments&... arguments) {
  auto engine = std::make_unique<Engine<T, Space, Index, Offset>>(exec, name, a, arguments...);
  engine->matrix_watch.add(a);
  engine->update_values(exec);
  exec.fence(name);  // so that any instance may apply it
  return preconditioner<T, Space>(std::move(engine));
}

/// The same for a matrix as the caller gave it.
template <template <class, class, class, class> class Engine, class T, class Space, class Index,
          class Offset, class... Arguments>
preconditioner<T, Space> make_for_matrix(const typename Space::exec& exec, const char* name,
                                         bsr_view<const T, Space, Index, Offset> a,
                                         const Arguments&... arguments) {
  validate_square(name, exec, a);
  return preconditioner_with<Engine>(exec, name, a, arguments...);
}

}  // namespace kernels::impl

namespace kernels {

template <class T, class Space>
preconditioner<T, Space>::preconditioner(std::unique_ptr<engine_type> engine)
    : slot_(impl::slot_with(std::move(engine))) {}

template <class T, class Space>
preconditioner<T, Space>::preconditioner(preconditioner&&) noexcept = default;

template <class T, class Space>
auto preconditioner<T, Space>::operator=(preconditioner&& other) noexcept -> preconditioner& {
  impl::assign(slot_, std::move(other.slot_));
  return *this;
}

template <class T, class Space>
preconditioner<T, Space>::~preconditioner() = default;

template <class T, class Space>
void preconditioner<T, Space>::apply(const exec_type& exec, mode how, vector_view<const T, Space> x,
                                     vector_view<T, Space> y) const {
  impl::alive("preconditioner", slot_).apply_to(exec, how, x, y);
}

template <class T, class Space>
void preconditioner<T, Space>::apply(const exec_type& exec, vector_view<const T, Space> x,
                                     vector_view<T, Space> y) const {
  apply(exec, mode::plain, x, y);
}

template <class T, class Space>
void preconditioner<T, Space>::apply_half(const exec_type& exec, preconditioner_half which,
                                          vector_view<const T, Space> x,
                                          vector_view<T, Space> y) const {
  impl::alive("preconditioner", slot_).apply_half(exec, which, x, y);
}

template <class T, class Space>
linear_operator<T, Space> preconditioner<T, Space>::in_mode(const exec_type& exec, mode how) const {
  return linear_operator<T, Space>(*this).in_mode(exec, how);
}

template <class T, class Space>
void preconditioner<T, Space>::update_values(const exec_type& exec) {
  impl::alive("preconditioner", slot_).update_values(exec);
}

template <class T, class Space>
std::int64_t preconditioner<T, Space>::rows() const {
  return impl::alive("preconditioner", slot_).rows();
}

template <class T, class Space>
std::int64_t preconditioner<T, Space>::cols() const {
  return rows();
}

template <class T, class Space>
std::size_t preconditioner<T, Space>::workspace_bytes() const {
  return impl::alive("preconditioner", slot_).bytes();
}

template <class T, class Space>
std::string preconditioner<T, Space>::describe() const {
  return impl::alive("preconditioner", slot_).describe();
}

template <class T, class Space>
vector_view<const T, Space> preconditioner<T, Space>::diagonal() const {
  return impl::alive("preconditioner", slot_).diagonal();
}

}  // namespace kernels
