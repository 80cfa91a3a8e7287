#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include <kernels/sparse/detail/matrix_plan.hpp>

#include "core/checks.hpp"
#include "core/memory/array_watch.hpp"
#include "core/visibility.hpp"

namespace kernels::impl {

/// The state of a plan that is about to read its operands again.
template <class State, class Holder>
State& refreshable(const char* operation, const std::unique_ptr<Holder>& holder) {
  alive(operation, holder).operands.check(operation);
  return static_cast<State&>(*holder);
}

}  // namespace kernels::impl

namespace kernels::detail {

template <class T, class Space, class Index, class Offset,
          template <class, class, class, class> class Format>
struct KERNELS_PRIVATE matrix_plan<T, Space, Index, Offset, Format>::holder {
  holder() = default;
  holder(const holder&) = delete;
  holder& operator=(const holder&) = delete;
  virtual ~holder() = default;
  virtual std::size_t bytes() const = 0;

  matrix_type result;
  impl::array_watch operands;
};

template <class T, class Space, class Index, class Offset,
          template <class, class, class, class> class Format>
matrix_plan<T, Space, Index, Offset, Format>::matrix_plan() noexcept = default;

template <class T, class Space, class Index, class Offset,
          template <class, class, class, class> class Format>
matrix_plan<T, Space, Index, Offset, Format>::matrix_plan(matrix_plan&&) noexcept = default;

template <class T, class Space, class Index, class Offset,
          template <class, class, class, class> class Format>
auto matrix_plan<T, Space, Index, Offset, Format>::operator=(matrix_plan&&) noexcept
    -> matrix_plan& = default;

template <class T, class Space, class Index, class Offset,
          template <class, class, class, class> class Format>
matrix_plan<T, Space, Index, Offset, Format>::~matrix_plan() = default;

template <class T, class Space, class Index, class Offset,
          template <class, class, class, class> class Format>
auto matrix_plan<T, Space, Index, Offset, Format>::result() & -> view_type {
  return impl::alive("result", state_).result.view();
}

template <class T, class Space, class Index, class Offset,
          template <class, class, class, class> class Format>
auto matrix_plan<T, Space, Index, Offset, Format>::result() const& -> const_view_type {
  return impl::alive("result", state_).result.view();
}

template <class T, class Space, class Index, class Offset,
          template <class, class, class, class> class Format>
auto matrix_plan<T, Space, Index, Offset, Format>::take_result() && -> matrix_type {
  const std::unique_ptr<holder> ending = std::move(state_);
  return std::move(impl::alive("take_result", ending).result);
}

template <class T, class Space, class Index, class Offset,
          template <class, class, class, class> class Format>
std::size_t matrix_plan<T, Space, Index, Offset, Format>::workspace_bytes() const {
  return impl::alive("workspace_bytes", state_).bytes();
}

}  // namespace kernels::detail
