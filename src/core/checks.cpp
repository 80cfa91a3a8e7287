#include "core/checks.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace kernels {
namespace impl {
namespace {

using detail::untyped_view;

bool is_empty(const untyped_view& x) { return std::count(x.extents, x.extents + 3, 0) > 0; }

/// Every element starts in [low, high], at a multiple of `period` from `low`.
struct footprint {
  std::intptr_t low, high, period;
};

footprint footprint_of(const untyped_view& x) {
  const auto start = reinterpret_cast<std::intptr_t>(x.data);
  footprint result{start, start, 0};
  for (int d = 0; d < x.rank; ++d) {
    if (x.extents[d] == 1) continue;
    const std::intptr_t step = x.strides[d] * static_cast<std::intptr_t>(x.element_bytes);
    (step < 0 ? result.low : result.high) += step * (x.extents[d] - 1);
    result.period = std::gcd(result.period, step);
  }
  return result;
}

/// False if each dimension steps past everything that those with smaller strides reach.
bool may_repeat_elements(const untyped_view& x) {
  for (int d = 0; d < x.rank; ++d) {
    std::int64_t inner_reach = 0;
    for (int e = 0; e < x.rank; ++e) {
      const std::int64_t step = std::abs(x.strides[e]);
      if (e != d && step <= std::abs(x.strides[d])) inner_reach += step * (x.extents[e] - 1);
    }
    if (x.extents[d] > 1 && std::abs(x.strides[d]) <= inner_reach) return true;
  }
  return false;
}

bool same_elements(const untyped_view& a, const untyped_view& b) {
  for (int d = 0; d < 3; ++d) {
    if (a.extents[d] != b.extents[d]) return false;
    if (a.extents[d] > 1 && a.strides[d] != b.strides[d]) return false;
  }
  return a.data == b.data && a.element_bytes == b.element_bytes;
}

/// The bytes that `x` covers within each `period`, if it repeats at that distance.
std::intptr_t width_within(const untyped_view& x, std::intptr_t period) {
  const auto bytes = static_cast<std::intptr_t>(x.element_bytes);
  std::intptr_t width = bytes;
  for (int d = 0; d < x.rank; ++d) {
    const std::intptr_t step = std::abs(x.strides[d]) * bytes;
    if (step % period != 0) width += step * (x.extents[d] - 1);
  }
  return width;
}

}  // namespace

overlap overlap_of(const untyped_view& a, const untyped_view& b) {
  if (is_empty(a) || is_empty(b)) return overlap::none;
  if (same_elements(a, b)) return overlap::identical;
  const footprint in_a = footprint_of(a);
  const footprint in_b = footprint_of(b);
  const auto a_bytes = static_cast<std::intptr_t>(a.element_bytes);
  const auto b_bytes = static_cast<std::intptr_t>(b.element_bytes);
  if (in_a.high + a_bytes <= in_b.low || in_b.high + b_bytes <= in_a.low) return overlap::none;

  // Interleaved views, such as two blocks of a matrix, keep to their own part of some period.
  const auto take_turns = [&](std::intptr_t period) {
    if (period == 0) return false;
    const std::intptr_t phase = ((in_b.low - in_a.low) % period + period) % period;
    return phase >= width_within(a, period) && phase + width_within(b, period) <= period;
  };
  bool apart = take_turns(std::gcd(in_a.period, in_b.period));
  for (int d = 0; d < 3; ++d) {
    apart = apart || take_turns(std::abs(a.strides[d]) * a_bytes) ||
            take_turns(std::abs(b.strides[d]) * b_bytes);
  }
  return apart ? overlap::none : overlap::partial;
}

std::span<const std::byte> bytes_spanned(const untyped_view& x) {
  if (is_empty(x)) return {};
  const footprint reach = footprint_of(x);
  const std::intptr_t before_data = reinterpret_cast<std::intptr_t>(x.data) - reach.low;
  return {static_cast<const std::byte*>(x.data) - before_data,
          static_cast<std::size_t>(reach.high - reach.low) + x.element_bytes};
}

void check_view(std::string_view operation, std::string_view name, const untyped_view& x,
                access use, std::size_t alignment) {
  for (int d = 0; d < x.rank; ++d) {
    if (x.extents[d] < 0) fail(operation, name, " has the negative size ", x.extents[d]);
  }
  if (is_empty(x)) return;
  if (use == access::write && may_repeat_elements(x)) {
    fail(operation, name,
         " has stride 0 or strides that overlap, so its entries would overwrite each other");
  }
  if (x.data == nullptr) fail(operation, name, " has entries, but its data is null");
  if (reinterpret_cast<std::uintptr_t>(x.data) % alignment != 0) {
    fail(operation, name, " must be aligned to ", alignment, " bytes in this space");
  }
}

std::string shape_text(std::int64_t rows, std::int64_t cols) {
  if (cols != 1) return concat("is ", rows, " x ", cols);
  return concat("has ", rows, rows == 1 ? " entry" : " entries");
}

void check_shape(std::string_view operation, std::string_view given_name, const untyped_view& given,
                 std::string_view name, const untyped_view& x, std::int64_t rows,
                 std::int64_t cols) {
  if (x.extents[0] == rows && x.extents[1] == cols) return;
  const std::string reason = given.rank == 1
                                 ? shape_text(given.extents[0], 1)
                                 : concat("is ", given.extents[0], " x ", given.extents[1]);
  if (cols == 1 && x.extents[1] == 1) {
    fail(operation, given_name, " ", reason, ", so ", name, " needs ", rows,
         " entries, but it has ", x.extents[0]);
  }
  fail(operation, given_name, " ", reason, ", so ", name, " must be ", rows, " x ", cols,
       ", but it is ", x.extents[0], " x ", x.extents[1]);
}

}  // namespace impl

void detail::check_evenly_spaced(std::int64_t rows, std::int64_t row_stride,
                                 std::int64_t col_stride) {
  if (col_stride == rows * row_stride) return;
  impl::fail("as_columns", "a member's columns do not follow each other; if its rows do, ",
             "use transposed().as_columns()");
}

void detail::check_range(const char* operation, std::int64_t extent, std::int64_t first,
                         std::int64_t count, std::int64_t step) {
  if (count == 0) return;
  std::int64_t last = 0;
  const bool overflow = count < 0 || __builtin_mul_overflow(count - 1, step, &last) ||
                        __builtin_add_overflow(first, last, &last);
  if (!overflow && std::min(first, last) >= 0 && std::max(first, last) < extent) return;
  if (count == 1) impl::fail(operation, "index ", first, " is outside the extent ", extent);
  impl::fail(operation, count, " entries from ", first, " in steps of ", step,
             " do not fit in the extent ", extent);
}

}  // namespace kernels
