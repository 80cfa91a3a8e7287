// Members, statuses and ratios for the tests of batches.
#pragma once

#include <functional>

#include "support/netlib.hpp"
#include "support/placed.hpp"

namespace test::batches {

namespace batched = kernels::batched;
using kernels::member_status;

/// Around each size class, and past what shared memory holds.
inline constexpr std::int64_t orders[] = {0, 1, 2, 3, 5, 8, 9, 16, 17, 32, 33, 115};

/// More than a block takes, and no multiple of that.
inline std::size_t count_for(std::int64_t n) {
  return n <= 5 ? 131 : n <= 9 ? 35 : n <= 16 ? 11 : n <= 33 ? 5 : 2;
}

inline list<dense> several(std::size_t count, const std::function<dense()>& make) {
  list<dense> members;
  std::generate_n(std::back_inserter(members), count, make);
  return members;
}

inline list<dense> random_batch(precision type, std::size_t count, std::int64_t rows,
                                std::int64_t cols = 1) {
  return several(count, [&] { return random_dense(type, rows, cols); });
}

inline list<dense> each(list<dense> members, const std::function<dense(const dense&)>& change) {
  for (dense& a : members) a = change(a);
  return members;
}

/// NaN is worst.
inline double worst(std::size_t count, const std::function<double(std::size_t)>& ratio) {
  double largest = 0;
  for (std::size_t k = 0; k < count; ++k) {
    const double next = ratio(k);
    if (std::isnan(next) || next > largest) largest = next;
  }
  return largest;
}

/// Starts as failures, so that one that is not written shows.
struct statuses {
  explicit statuses(std::size_t count)
      : all(upload(list<member_status>(count, member_status::failed_at(77)))) {}
  list<int> rows() const {
    list<int> found;
    std::ranges::transform(download(all), std::back_inserter(found), &member_status::row);
    return found;
  }
  bool are_ok() const { return std::ranges::count(rows(), -1) == all.size(); }
  vector<member_status> all;
};

}  // namespace test::batches
