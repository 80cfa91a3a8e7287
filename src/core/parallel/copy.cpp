#include "core/parallel/copy.hpp"

#include <algorithm>
#include <array>

namespace kernels {
namespace impl {
namespace {

std::string shape_of(const untyped_view& x) {
  std::string shape = concat(x.extents[0]);
  for (int d = 1; d < x.rank; ++d) shape += concat(" x ", x.extents[d]);
  return shape;
}

/// The dimensions, from the one with the smallest stride.
std::array<int, 3> storage_order(const untyped_view& x) {
  std::array<int, 3> order{0, 1, 2};
  std::ranges::sort(order, {}, [&](int d) {
    return std::pair(x.extents[d] == 1 ? INT64_MAX : std::abs(x.strides[d]), d);
  });
  return order;
}

void copy_on_host(const host_exec& exec, const untyped_view& from, const untyped_view& to) {
  if (!is_block_copy(from, to)) return copy_each_element(exec, from, to);
  constexpr std::int64_t size = std::int64_t{1} << 16;
  const std::int64_t bytes = bytes_in(to);
  run_tasks(exec, "copy", divide_up(bytes, size), schedule::even, [&](std::int64_t task) {
    std::memcpy(static_cast<std::byte*>(to.data) + task * size,
                static_cast<const std::byte*>(from.data) + task * size,
                static_cast<std::size_t>(std::min(size, bytes - task * size)));
  });
}

}  // namespace

std::int64_t bytes_in(const untyped_view& x) {
  return x.extents[0] * x.extents[1] * x.extents[2] * static_cast<std::int64_t>(x.element_bytes);
}

bool check_copy(const untyped_view& from, const untyped_view& to) {
  check_view("copy", "the source", from, access::read, 1);
  check_view("copy", "the target", to, access::write, 1);
  if (!std::ranges::equal(from.extents, to.extents)) {
    fail("copy", "the source has ", shape_of(from), " entries, but the target has ", shape_of(to));
  }
  return bytes_in(from) > 0 && overlap_of(from, to) != overlap::identical;
}

untyped_view dense_like(const untyped_view& model, void* data, memory_kind kind) {
  untyped_view dense = model;
  dense.data = data;
  dense.kind = kind;
  std::int64_t stride = 1;
  for (const int d : storage_order(model)) {
    dense.strides[d] = stride;
    stride *= model.extents[d];
  }
  return dense;
}

bool is_block_copy(const untyped_view& from, const untyped_view& to) {
  const untyped_view dense = dense_like(to, nullptr, to.kind);
  for (int d = 0; d < to.rank; ++d) {
    const std::int64_t stride = dense.strides[d];
    if (to.extents[d] > 1 && (from.strides[d] != stride || to.strides[d] != stride)) return false;
  }
  return true;
}

copy_element::copy_element(const untyped_view& source, const untyped_view& target)
    : from(static_cast<const std::byte*>(source.data)),
      to(static_cast<std::byte*>(target.data)),
      bytes(source.element_bytes),
      whole_words(
          (reinterpret_cast<std::uintptr_t>(from) | reinterpret_cast<std::uintptr_t>(to) | bytes) %
              4 ==
          0) {
  int position = 0;
  for (const int d : storage_order(target)) {
    extents[position] = target.extents[d];
    from_steps[position] = source.strides[d] * static_cast<std::int64_t>(bytes);
    to_steps[position] = target.strides[d] * static_cast<std::int64_t>(bytes);
    count *= target.extents[d];
    ++position;
  }
}

}  // namespace impl

void detail::copy_elements(const host_exec& exec, std::string_view label, const untyped_view& from,
                           const untyped_view& to) {
  impl::checked_copy<host_space>(exec, label, from, to, impl::copy_on_host);
}

}  // namespace kernels
