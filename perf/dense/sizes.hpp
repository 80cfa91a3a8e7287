// The cases of the dense benchmarks, and their numbers.
#pragma once

#include <charconv>
#include <cstdint>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace kernels::bench {

/// Reads "10000" or "2^26".
inline int size_of_case(const std::string& name, int most) {
  const bool is_power = name.starts_with("2^");
  const char* const end = name.data() + name.size();
  int number = 0;
  const bool is_whole = std::from_chars(name.data() + (is_power ? 2 : 0), end, number).ptr == end;
  if (is_power) number = number >= 0 && number < 31 ? 1 << number : 0;
  if (!is_whole || number < 1 || number > most) {
    throw std::runtime_error("this benchmark takes sizes from 1 to " + std::to_string(most) +
                             ", such as 16 or 2^4, not " + name);
  }
  return number;
}

inline std::vector<double> random_numbers(std::int64_t count, unsigned seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> draw(-1, 1);
  std::vector<double> numbers(static_cast<std::size_t>(count));
  for (double& number : numbers) number = draw(random);
  return numbers;
}

template <class View>
View as_members(typename View::element_type* data, std::int64_t order, std::int64_t count) {
  return View::strided(data, {order, order, count}, {1, order, order * order});
}

}  // namespace kernels::bench
