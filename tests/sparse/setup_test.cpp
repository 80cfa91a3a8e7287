// The steps of a simulation's set-up together, on poisoned memory and when memory runs out.
#include <memory>

#include "support/arena.hpp"
#include "support/sparse.hpp"

namespace test {
namespace {

using T = any_scalar;

/// Everything that it computes, as one list.
list<T> set_up(const space::exec& on, const any_types::in<space>& given) {
  list<T> results;
  const auto keep = [&](const auto& x) {
    for (const auto value : download(on, x)) results.push_back(static_cast<T>(value));
  };
  const auto coo = kernels::to_coo(on, given);
  kernels::assembly_plan<T, space, any_index, any_types::offset> assembly(
      on, coo.rows(), coo.cols(), coo.column_indices(), coo.row_indices());
  assembly.set_values(on, coo.values());
  auto a = kernels::with_diagonal(on, kernels::add(on, 1, given, 2, assembly.result()));
  kernels::shift_diagonal(on, 1, a);
  const auto p = kernels::extract_submatrix(on, given, 0, 0, given.rows(), 9);
  const kernels::triple_product_plan coarse(on, p, a, {.keep_positions = true});
  keep(coarse.result().values());
  keep(kernels::color_graph(on, given, 2).labels);
  keep(kernels::aggregate(on, a).labels);
  const auto reordered = kernels::permute(on, a, kernels::reverse_cuthill_mckee(on, a));
  const auto blocks = kernels::to_bsr(on, reordered, 2);
  keep(blocks.values());
  return results;
}

}  // namespace

TEST_CASE("each allocation of a set-up may fail, and nothing leaks", "[edit][repetitive]") {
  auto plain = untidy<T>(40, 40, 3, 1);
  const auto given = plain.in_space();
  const list<T> expected = set_up(exec(), given);
  std::unique_ptr<arena> memory;
  for (int failing = 0, allocations = 1; failing < allocations; ++failing) {
    CAPTURE(failing);
    if (failing % 16 == 0) memory = std::make_unique<arena>();  // it never hands a byte out twice
    {
      const space::exec on = memory->instance();
      memory->failing_call = memory->calls + failing;
      const std::string message = message_of<kernels::allocation_error>([&] { set_up(on, given); });
      for (const char* part : {"out of memory: ", " bytes in ", "_space"})
        check_contains(message, part);
      if (failing % 16 == 0) {
        const space::exec fresh = memory->instance();
        const int before = memory->calls;
        CHECK((set_up(fresh, given) == expected));
        allocations = memory->calls - before;
        CHECK((set_up(on, given) == expected));
      }
    }
    CHECK(memory->live_bytes() == 0);
    CHECK(memory->wrong_frees == 0);
  }
}

}  // namespace test
