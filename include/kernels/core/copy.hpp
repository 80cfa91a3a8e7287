#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include <kernels/core/array.hpp>
#include <kernels/core/exec.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/ranges.hpp>
#include <kernels/core/space.hpp>
#include <kernels/core/view.hpp>

namespace kernels {
namespace detail {

/// A view without its type, so that one function copies every type between any two spaces.
struct untyped_view {
  void* data;
  memory_kind kind;
  std::size_t element_bytes;
  int rank;
  std::int64_t extents[3];
  std::int64_t strides[3];
};

template <class T, int Rank, class Space>
untyped_view erase_type(view<T, Rank, Space> x) {
  untyped_view result{const_cast<void*>(static_cast<const void*>(x.data())),
                      Space::kind,
                      sizeof(T),
                      Rank,
                      {1, 1, 1},
                      {0, 0, 0}};
  for (int d = 0; d < Rank; ++d) {
    result.extents[d] = x.extent(d);
    result.strides[d] = x.stride(d);
  }
  return result;
}

KERNELS_API void copy_elements(const host_exec& exec, std::string_view label,
                               const untyped_view& from, const untyped_view& to);
#if KERNELS_HAS_CUDA
KERNELS_API void copy_elements(const cuda_exec& exec, std::string_view label,
                               const untyped_view& from, const untyped_view& to);
#endif

template <class T, int Rank, class Space>
std::string_view label_of(const array<T, Rank, Space>& x) {
  return x.label();
}
template <class T, int Rank, class Space>
std::string_view label_of(const view<T, Rank, Space>& /*unused*/) {
  return "copy";
}

/// The instance that allocates in `Space` for a copy that runs on `exec`.
template <class Space, class Exec>
typename Space::exec allocating_exec(const Exec& exec) {
  if constexpr (std::is_same_v<Exec, typename Space::exec>) {
    return exec;
  } else {
    static_assert(Space::kind == memory_kind::host, "a copy to the GPU needs a cuda_exec");
    return {};
  }
}

/// Where a copy runs that is given no instance.
template <class FromSpace, class ToSpace>
auto exec_for_copy(const void* from, const void* to) {
  using exec = std::conditional_t<FromSpace::kind == memory_kind::host, typename ToSpace::exec,
                                  typename FromSpace::exec>;
  return implicit_exec<exec>::for_copy(from, to);
}

template <class T, int Rank, class Space>
layout layout_of(const array<T, Rank, Space>& x) {
  return array_access::layout_of(x);
}
/// The one that is nearest to its strides.
template <class T, int Rank, class Space>
layout layout_of(const view<T, Rank, Space>& x) {
  const auto beats_rows = [&](int d) {
    return d < Rank && x.stride(d) > 0 && x.stride(d) < x.stride(0);
  };
  return beats_rows(2)   ? layout::interleaved
         : beats_rows(1) ? layout::row_major
                         : layout::column_major;
}

template <class Space, class Exec, class From, std::size_t... Dimension>
auto allocate_like(const Exec& exec, const From& from,
                   std::index_sequence<Dimension...> /*unused*/) {
  return array<value_of<From>, From::rank, Space>(allocating_exec<Space>(exec),
                                                  without_initializing, label_of(from),
                                                  from.extent(Dimension)..., layout_of(from));
}

/// A temporary of another library's that owns its data.
template <class X>
using if_foreign_temporary = std::enable_if_t<
    !std::is_reference_v<X> && !adapter_for<X>::is_borrowed && (own_t<X>::rank > 0), int>;

}  // namespace detail

/// to = from, between any two spaces and strides. The two may overlap.
template <class Exec, class From, class To, class = detail::input_of<From>>
void copy(const Exec& exec, const From& from, To&& to) {
  static_assert(std::is_same_v<detail::own_element_t<detail::value_of<From>>,
                               detail::own_element_t<detail::value_of<To>>> &&
                    detail::own_t<From>::rank == detail::own_t<To>::rank,
                "copy needs the same element type and rank on both sides");
  static_assert(
      std::is_same_v<Exec, cuda_exec> || (detail::space_of<From>::kind == memory_kind::host &&
                                          detail::space_of<To>::kind == memory_kind::host),
      "a copy to or from the GPU needs a cuda_exec; for pinned or managed data, see host_view");
  const detail::input_of<From> source = from;
  const detail::output_of<To> target = to;
  detail::copy_elements(exec, detail::label_of(detail::as_own(to)), detail::erase_type(source),
                        detail::erase_type(target));
}

/// A temporary's memory lives on until the copy is done.
template <class Exec, class T, int Rank, class FromSpace, class To>
void copy(const Exec& exec, array<T, Rank, FromSpace>&& from, To&& to) {
  kernels::copy(exec, std::as_const(from), to);
  detail::array_access::release_after(exec, from);
}

/// Another library's temporary cannot be kept, so the call waits.
template <class Exec, class From, class To, detail::if_foreign_temporary<From> = 0>
void copy(const Exec& exec, From&& from, To&& to) {
  kernels::copy(exec, detail::as_own(from), to);
  exec.fence("copy");
}

/// A new array in `Space` with the contents of `from`. Fence before reading it on the host.
template <class Space, class Exec, class From, class = detail::input_of<From>>
auto copy_to(const Exec& exec, const From& from) {
  auto to = detail::allocate_like<Space>(exec, detail::as_own(from),
                                         std::make_index_sequence<detail::own_t<From>::rank>{});
  kernels::copy(exec, from, to);
  return to;
}

template <class Space, class Exec, class From, detail::if_foreign_temporary<From> = 0>
auto copy_to(const Exec& exec, From&& from) {
  auto to = copy_to<Space>(exec, detail::as_own(from));
  exec.fence("copy_to");
  return to;
}

/// A temporary is moved if it is in `Space` already, and otherwise lives on until the copy is done.
template <class Space, class Exec, class T, int Rank, class FromSpace>
array<T, Rank, Space> copy_to(const Exec& exec, array<T, Rank, FromSpace>&& from) {
  if constexpr (std::is_same_v<Space, FromSpace>) {
    return std::move(from);
  } else {
    auto to = copy_to<Space>(exec, std::as_const(from));
    detail::array_access::release_after(exec, from);
    return to;
  }
}

// With no instance, a copy waits for all earlier work on the data's device, and for its own.

template <class From, class To, class = detail::input_of<From>>
void copy(const From& from, To&& to) {
  const auto exec = detail::exec_for_copy<detail::space_of<From>, detail::space_of<To>>(
      detail::as_own(from).data(), detail::as_own(to).data());
  kernels::copy(exec, from, to);
  exec.fence("copy");
}

template <class Space, class From, class = detail::input_of<From>>
auto copy_to(From&& from) {
  const auto exec = detail::exec_for_copy<detail::space_of<From>, Space>(
      static_cast<const void*>(detail::as_own(from).data()), nullptr);
  auto to = copy_to<Space>(exec, std::forward<From>(from));
  exec.fence("copy_to");
  return to;
}

}  // namespace kernels
