// The public operations, for the rules to walk over. One line stands for those that share code.
#pragma once

#include "rules/trial.hpp"

namespace test::rules {

enum trait : unsigned {
  sparse = 1U << 0U,             ///< its first operand is the problem's matrix
  square = 1U << 1U,             ///< and must be square
  needs_diagonal = 1U << 2U,     ///< and store its diagonal
  trusts = 1U << 3U,             ///< it does not validate the indices
  local = 1U << 4U,              ///< it multiplies by stored entries alone
  by_value = 1U << 5U,           ///< its pattern or status depends on values
  linear = 1U << 6U,             ///< its results grow with the matrix,
  inverse = 1U << 7U,            ///< or shrink
  updates = 1U << 8U,            ///< it has `update_values`
  vendor = 1U << 9U,             ///< it goes to BLAS or LAPACK
  any_shape = 1U << 10U,         ///< no operand fixes the shape of another
  takes_singular = 1U << 11U,    ///< a zero pivot is no error
  analyzes_on_host = 1U << 12U,  ///< whatever the backend
  has_fallback = 1U << 13U,      ///< it may do without memory that it asks for
};

struct operation {
  std::string name;
  unsigned traits;
  std::function<void(trial&)> body;

  bool is(unsigned any_of) const { return (traits & any_of) != 0; }
  /// By how much two runs on the same operands may differ.
  double share() const { return is(vendor) ? rounding : 0; }
  outcome run(const space::exec& on, const problem& given, const variation& how = {}) const {
    return trial(on, given, how).run(body);
  }
  outcome run(const variation& how = {}) const { return run(exec(), small_problem(), how); }
};

/// A plain function, so that the lines of a table share one `std::function`.
struct table_line {
  const char* name;
  unsigned traits;
  void (*body)(trial&);
};

std::span<const table_line> dense_operations();
std::span<const table_line> sparse_operations();
list<operation> solving_operations();

/// Each kind of preconditioner, with options that take each of its paths on a small matrix.
list<std::pair<std::string, kernels::solver_choice>> preconditioner_choices();

/// Those with all the traits in `with`, and none in `without`.
inline list<operation> operations(unsigned with = 0, unsigned without = 0) {
  list<operation> all = solving_operations();
  for (const auto table : {dense_operations(), sparse_operations()}) {
    for (const table_line& line : table) all.push_back({line.name, line.traits, line.body});
  }
  std::erase_if(all,
                [&](const operation& op) { return (op.traits & with) != with || op.is(without); });
  return all;
}

}  // namespace test::rules
