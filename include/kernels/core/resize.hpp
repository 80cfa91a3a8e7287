#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <kernels/core/array.hpp>
#include <kernels/core/copy.hpp>
#include <kernels/core/detail/buffer.hpp>

namespace kernels {
namespace detail {

template <class T, int Rank, class Space>
class extent_change {
  using array_type = array<T, Rank, Space>;
  using exec_type = typename Space::exec;

 public:
  template <class... Extents>
  extent_change(array_type& x, bool zeroed, Extents... extents)
      : x_(x), shape_{{static_cast<std::int64_t>(extents)...}, x.order_}, zeroed_(zeroed) {
    static_assert(sizeof...(Extents) == Rank && (... && std::is_integral_v<Extents>),
                  "give one integer extent for each dimension");
  }

  void resize(const exec_type& exec) {
    if (is_same_shape()) return;
    std::int64_t kept[Rank] = {};
    bool grows = false;
    for (int d = 0; d < Rank; ++d) {
      grows |= shape_.extents[d] > x_.extent(d);
      kept[d] = shape_.extents[d] > x_.extent(d) ? x_.extent(d) : shape_.extents[d];
    }
    array_type resized(x_.label(), shape_, zeroed_ && grows, exec);
    copy_elements(exec, x_.label(), corner(x_, kept), corner(resized, kept));
    x_.buffer_.release_after(exec);
    x_ = std::move(resized);
  }

  void realloc(const exec_type& exec) {
    if (is_same_shape()) {
      if (zeroed_) x_.buffer_.zero(exec);
      return;
    }
    requested_bytes(array_type::request(x_.label(), shape_));  // refuses before anything is lost
    array_type empty(x_.label(), {{}, shape_.order}, false, exec);
    x_.buffer_.release_after(exec);  // first, so that the old and the new need not fit together
    x_ = std::move(empty);
    x_ = array_type(x_.label(), shape_, zeroed_, exec);
  }

  void resize() { finish(&extent_change::resize, "resize"); }
  void realloc() { finish(&extent_change::realloc, "realloc"); }

 private:
  /// Runs a change for a caller who gave no instance.
  void finish(void (extent_change::*change)(const exec_type&), const char* operation) {
    const exec_type exec = implicit_exec<exec_type>::for_change(x_.buffer_);
    (this->*change)(exec);
    exec.fence(operation);
  }

  bool is_same_shape() const {
    for (int d = 0; d < Rank; ++d) {
      if (shape_.extents[d] != x_.extent(d)) return false;
    }
    return true;
  }

  static untyped_view corner(array_type& x, const std::int64_t (&extents)[Rank]) {
    untyped_view part = erase_type(x.view());
    for (int d = 0; d < Rank; ++d) part.extents[d] = extents[d];
    return part;
  }

  array_type& x_;
  typename array_type::dimensions shape_;
  bool zeroed_;
};

}  // namespace detail

/// Gives `x` new extents. Entries that both shapes hold are kept, and new ones are zero. Label and
/// layout stay; views of `x` become invalid. If it throws, `x` is unchanged.
template <class T, int Rank, class Space, class... Extents>
void resize(const typename Space::exec& exec, array<T, Rank, Space>& x, Extents... extents) {
  detail::extent_change(x, true, extents...).resize(exec);
}
template <class T, int Rank, class Space, class... Extents>
void resize(const typename Space::exec& exec, without_initializing_t /*unused*/,
            array<T, Rank, Space>& x, Extents... extents) {
  detail::extent_change(x, false, extents...).resize(exec);
}

/// Like `resize`, but every entry is zero. If memory runs out, `x` is left empty.
template <class T, int Rank, class Space, class... Extents>
void realloc(const typename Space::exec& exec, array<T, Rank, Space>& x, Extents... extents) {
  detail::extent_change(x, true, extents...).realloc(exec);
}
template <class T, int Rank, class Space, class... Extents>
void realloc(const typename Space::exec& exec, without_initializing_t /*unused*/,
             array<T, Rank, Space>& x, Extents... extents) {
  detail::extent_change(x, false, extents...).realloc(exec);
}

// With no instance, they wait for all earlier work on the array's device, and for their own.

template <class T, int Rank, class Space, class... Extents>
void resize(array<T, Rank, Space>& x, Extents... extents) {
  detail::extent_change(x, true, extents...).resize();
}
template <class T, int Rank, class Space, class... Extents>
void resize(without_initializing_t /*unused*/, array<T, Rank, Space>& x, Extents... extents) {
  detail::extent_change(x, false, extents...).resize();
}
template <class T, int Rank, class Space, class... Extents>
void realloc(array<T, Rank, Space>& x, Extents... extents) {
  detail::extent_change(x, true, extents...).realloc();
}
template <class T, int Rank, class Space, class... Extents>
void realloc(without_initializing_t /*unused*/, array<T, Rank, Space>& x, Extents... extents) {
  detail::extent_change(x, false, extents...).realloc();
}

}  // namespace kernels
