// What copies on both backends share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <kernels/core/array.hpp>
#include <kernels/core/copy.hpp>

#include "core/checks.hpp"
#include "core/parallel/launch.hpp"
#include "core/runtime/activity.hpp"
#include "core/runtime/exec_state.hpp"

namespace kernels::impl {

using detail::untyped_view;

/// Checks the two sides of a copy, and tells whether there is anything to do.
bool check_copy(const untyped_view& from, const untyped_view& to);

std::int64_t bytes_in(const untyped_view& x);

/// A gapless view of `data` with the extents of `model`, and its dimensions in the same order.
untyped_view dense_like(const untyped_view& model, void* data, memory_kind kind);

/// Whether both are gapless and in the same order.
bool is_block_copy(const untyped_view& from, const untyped_view& to);

/// Copies the i-th element in the order in which `to` is stored.
struct copy_element {
  copy_element(const untyped_view& source, const untyped_view& target);

  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    const std::byte* source = from;
    std::byte* target = to;
    for (int d = 0; d < 3; ++d) {
      const std::int64_t outer = i < extents[d] ? 0 : i / extents[d];
      source += (i - outer * extents[d]) * from_steps[d];
      target += (i - outer * extents[d]) * to_steps[d];
      i = outer;
    }
    if (whole_words) {
      for (std::size_t k = 0; k < bytes; k += 4) {
        memcpy(__builtin_assume_aligned(target + k, 4), __builtin_assume_aligned(source + k, 4), 4);
      }
    } else {
      memcpy(target, source, bytes);
    }
  }

  const std::byte* from;
  std::byte* to;
  std::size_t bytes;
  bool whole_words;
  std::int64_t count = 1;
  std::int64_t extents[3] = {};
  std::int64_t from_steps[3] = {};
  std::int64_t to_steps[3] = {};
};

/// For views that `exec` can reach, and that do not overlap.
template <class Exec>
void copy_each_element(const Exec& exec, const untyped_view& from, const untyped_view& to) {
  const copy_element element(from, to);
  for_each(exec, "copy", element.count, element);
}

/// Checks and reports a copy. `copy_apart` never gets views that overlap: those go through a
/// temporary in `Space`.
template <class Space, class CopyApart>
void checked_copy(const typename Space::exec& exec, std::string_view label,
                  const untyped_view& from, const untyped_view& to, const CopyApart& copy_apart) {
  if (!check_copy(from, to)) return;
  const activity reported(event_kind::copy, label, state_of(exec), to.kind, to.data,
                          static_cast<std::size_t>(bytes_in(to)));
  if (overlap_of(from, to) == overlap::none) return copy_apart(exec, from, to);
  vector<std::byte, Space> staging(exec, without_initializing, "copy staging", bytes_in(to));
  const untyped_view staged = dense_like(to, staging.data(), Space::kind);
  copy_apart(exec, from, staged);
  copy_apart(exec, staged, to);
}

}  // namespace kernels::impl
