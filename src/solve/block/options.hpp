// The options of the block preconditioners.
#pragma once

#include <array>
#include <cstddef>

#include "solve/option.hpp"
#include "solve/preconditioner.hpp"

namespace kernels::impl::block {

/// Which blocks beside the diagonal take part. `full` is a sweep down and then up.
enum class form : int { upper, lower, diagonal, full };
enum class complement : int { automatic, diagonal, convection, commutator, given };

inline constexpr std::array field_groups{"field0", "field1", "field2", "field3"};
inline constexpr int most_fields = 64;

struct block_options {
  block::form form = form::upper;
  block::complement complement = complement::automatic;
  int block_size = 0;
  std::array<solver_settings, field_groups.size()> fields{};
};

inline option_rows shared_block_rows(block_options& own, std::size_t groups) {
  constexpr std::array help{
      "The first field's preconditioner; or a solver, which by default stops at 0.01",
      "The same for the second field, or for the Schur complement", "The same for the third field",
      "The same for the fourth field, and for all later ones"};
  option_rows rows{option::word("fields.form", own.form, {"upper", "lower", "diagonal", "full"},
                                "The blocks that take part: a triangle, the diagonal, or all")};
  for (std::size_t i = 0; i < groups; ++i) {
    rows.push_back(option::group(field_groups.at(i), own.fields.at(i),
                                 {{"tolerance", "0.01"}, {"max_iterations", "50"}}, help.at(i)));
  }
  return rows;
}

}  // namespace kernels::impl::block
