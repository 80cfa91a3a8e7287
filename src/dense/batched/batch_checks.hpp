// From the views of a batched call to what its kernels take.
#pragma once

#include <cstdint>
#include <initializer_list>

#include <kernels/dense/batched.hpp>

#include "dense/batched/routines.hpp"
#include "dense/operand_checks.hpp"

namespace kernels::impl::dense {

template <class T, class Space>
batch_operand<native_t<T, Space>> members_of(batch_view<T, Space> x) {
  return {native(x.member(0)), x.extent(2) == 1 ? 0 : x.stride(2)};
}

struct named_batch {
  template <class T, class Space>
  named_batch(const char* given_name, batch_view<T, Space> x)
      : name(given_name), entries(detail::erase_type(x)), is_input(std::is_const_v<T>) {}
  const char* name;
  detail::untyped_view entries;
  bool is_input;
};

/// The last operand gives the number of members, which this returns.
inline std::int64_t count_members(const char* operation,
                                  std::initializer_list<named_batch> operands) {
  const named_batch& last = *(operands.end() - 1);
  const std::int64_t count = last.entries.extents[2];
  for (const named_batch& x : operands) {
    const std::int64_t members = x.entries.extents[2];
    if (members != count && (!x.is_input || members != 1)) {
      fail(operation, last.name, " has ", count, " members, but ", x.name, " has ", members);
    }
    for (const named_batch* other = operands.begin(); other != &x; ++other) {
      if (!(x.is_input && other->is_input) &&
          overlap_of(x.entries, other->entries) != overlap::none) {
        fail(operation, x.name, " overlaps ", other->name, "; give it memory of its own");
      }
    }
  }
  return count;
}

template <class Space>
batch_run checked_run(const char* operation, std::initializer_list<named_batch> operands,
                      vector_view<member_status, Space> status) {
  const std::int64_t count = count_members(operation, operands);
  check_operand(operation, "status", status);
  if (status.size() != count) {
    fail(operation, "there are ", count, " members, but status ", shape_text(status.size(), 1));
  }
  for (const named_batch& x : operands) {
    if (overlap_of(x.entries, detail::erase_type(status)) != overlap::none) {
      fail(operation, "status overlaps ", x.name, "; give it memory of its own");
    }
  }
  return {count, native(status)};
}

template <class Diagonals>
void check_diagonals(const char* operation, Diagonals lower, Diagonals diagonal, Diagonals upper) {
  const std::int64_t beside = larger<std::int64_t>(diagonal.extent(0) - 1, 0);
  check_operand(operation, "diagonal", diagonal);
  check_shaped(operation, "a diagonal", diagonal, "lower", lower, beside);
  check_shaped(operation, "a diagonal", diagonal, "upper", upper, beside);
}

}  // namespace kernels::impl::dense
