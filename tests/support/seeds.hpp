// Tests of a property over many seeds.
#pragma once

#include <functional>
#include <numeric>

#include "support/fixture.hpp"

namespace test {

/// The seeds that a test takes: KERNELS_TEST_SEEDS, as COUNT or FIRST:COUNT, or else `usual`.
inline list<std::uint64_t> seeds(std::uint64_t usual,
                                 std::initializer_list<std::uint64_t> once_failed = {}) {
  const char* const given = std::getenv("KERNELS_TEST_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  const std::string text = given != nullptr ? given : std::to_string(usual);
  const std::size_t colon = text.find(':');
  list<std::uint64_t> all(std::stoul(text.substr(colon + 1)));
  std::iota(all.begin(), all.end(), colon == std::string::npos ? 0 : std::stoul(text));
  if (given == nullptr) all.insert(all.end(), once_failed);
  return all;
}

class dice {
 public:
  explicit dice(std::uint64_t seed) : random_(seed) {}

  std::int64_t below(std::int64_t limit) {
    return static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(limit));
  }
  bool one_in(std::int64_t count) { return below(count) == 0; }
  template <class Kind>
  Kind kind() {
    return static_cast<Kind>(below(static_cast<int>(Kind::kinds)));
  }
  template <class Item>
  Item one_of(const list<Item>& items) {
    return items.data()[below(std::ssize(items))];
  }
  /// From 0.5 to 2, in few bits, so that sums are exact and a singular matrix is so to the bit.
  double size() { return static_cast<double>(8 + below(24)) / 16; }
  double either_sign() { return one_in(2) ? size() : -size(); }
  double power_of_two(int reach) {
    return std::ldexp(1, static_cast<int>(below(2 * reach + 1)) - reach);
  }
  list<std::int64_t> permutation(std::int64_t n) {
    list<std::int64_t> places(static_cast<std::size_t>(n));
    std::iota(places.begin(), places.end(), 0);
    for (std::int64_t i = n - 1; i > 0; --i)
      std::swap(places.data()[i], places.data()[below(i + 1)]);
    return places;
  }
  std::uint64_t seed() { return random_(); }

 private:
  std::mt19937_64 random_;
};

/// `fault_of` returns what is wrong, or nothing.
inline void check_seeds(const list<std::uint64_t>& all,
                        const std::function<std::string(dice&)>& fault_of) {
  for (const std::uint64_t seed : all) {
    dice luck(seed);
    std::string fault;
    try {
      fault = fault_of(luck);
    } catch (const kernels::error& failure) {
      fault = std::string("it threw: ") + failure.what();
    }
    CAPTURE(seed);
    INFO(fault);
    CHECK(fault.empty());
  }
}

}  // namespace test
