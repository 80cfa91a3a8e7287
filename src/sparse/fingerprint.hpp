// Hashes of a matrix's arrays, which show that the caller has changed them.
#pragma once

#include <cstdint>

#include "core/hash.hpp"
#include "core/launch.hpp"
#include "sparse/bsr.hpp"

namespace kernels::impl {

struct fingerprint {
  std::uint64_t pattern = 0, values = 0;
  KERNELS_HOST_DEVICE fingerprint operator+(fingerprint other) const {
    return {pattern + other.pattern, values + other.values};
  }
};

/// It follows no index, so it is safe on any pattern.
template <class T, class Index, class Offset>
struct fingerprint_term {
  raw_bsr<T, Index, Offset> a;
  std::int64_t value_count;
  KERNELS_HOST_DEVICE fingerprint operator()(std::int64_t k) const {
    fingerprint term;
    if (k < value_count) term.values = hash_term(a.values[k], k);
    if (k < a.blocks.nnz) term.pattern = hash_term(a.blocks.columns[k], k);
    if (k < a.blocks.rows) term.pattern += hash_term(a.blocks.offsets[k + 1], -2 - k);
    if (k == 0) term.pattern += hash_term(a.blocks.offsets[0], -1);
    return term;
  }
};

/// Waits.
template <class Exec, class T, class Index, class Offset>
fingerprint fingerprint_of(const Exec& exec, const char* label,
                           const raw_bsr<T, Index, Offset>& a) {
  const std::int64_t value_count = a.blocks.nnz * a.size * a.size;
  return reduce(exec, label, larger(value_count, a.blocks.rows),
                fingerprint_term<T, Index, Offset>{a, value_count});
}

}  // namespace kernels::impl
