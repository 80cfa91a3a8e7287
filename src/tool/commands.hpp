#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "report.hpp"
#include "typed_settings.hpp"

namespace kernels::tool {

enum class command : std::uint8_t { inspect, multiply, solve, eigs };

inline constexpr std::int64_t usual_pair_count = 6;

struct request {
  command action = command::inspect;
  std::string matrix;
  std::string operand;  ///< multiply's B, or solve's right-hand side
  bool transposes_matrix = false, transposes_operand = false;
  std::string output;
  std::string backend;  ///< empty: the GPU if there is one
  std::string history;
  std::string near_null_space, coordinates, gradient, null_space, fields, schur_matrix;
  std::string mass, first_guess, constraints;
  std::optional<std::int64_t> count;
  std::optional<double> near;
  bool wants_highest = false;
  std::string half = "no";
  std::string reorder = "none";
  typed_settings settings;
};

struct outcome {
  report result;
  bool succeeded = true;
};

outcome run(const request& what);
report describe_installation();

}  // namespace kernels::tool
