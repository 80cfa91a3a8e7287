// The matrices behind the generators' names. Any row can be made alone, so threads share nothing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/parallel/hash.hpp"

namespace kernels::impl::generate {

constexpr double unit_interval(std::uint64_t bits) {
  return static_cast<double>(static_cast<std::int64_t>(bits >> 11)) * 0x1p-53;
}

/// A number in [0, 1) that depends on the unordered pair and on `purpose` alone.
constexpr double pair_hash(std::int64_t i, std::int64_t j, std::uint64_t purpose) {
  const auto low = static_cast<std::uint64_t>(std::min(i, j));
  const auto high = static_cast<std::uint64_t>(std::max(i, j));
  return unit_interval(scramble(scramble(low * golden_ratio_bits + purpose) + high));
}

struct generator_kind;

class generator_pattern {
 public:
  /// Throws for an unknown name, and for a size that no machine holds.
  generator_pattern(const char* operation, std::string_view name);

  std::int64_t rows() const { return rows_; }
  /// Known without generating, so that a matrix that cannot fit is refused at once.
  std::int64_t fewest_entries() const;
  /// Replaces `columns` by the row's: sorted, distinct, and with the diagonal.
  void row(std::int64_t i, std::vector<std::int64_t>& columns) const;
  /// Replaces `values` by those of the row's columns.
  void values(std::int64_t i, const std::vector<std::int64_t>& columns,
              std::vector<double>& values) const;
  /// Throws unless the problem has a shape. Each of its nodes has three rows.
  void check_has_coordinates() const;
  std::int64_t size() const { return size_; }

 private:
  const generator_kind* kind_;
  std::int64_t size_ = 0;
  std::int64_t rows_ = 0;
};

}  // namespace kernels::impl::generate
