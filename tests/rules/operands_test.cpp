// Operands that are empty, strided, untidy, misshapen or overlapping.
#include "rules/operations.hpp"

namespace test::rules {
namespace {

/// Only an `argument_error` will do, and only before anything is written.
void check_refusal(const outcome& found, const std::string& cause = "") {
  CHECK(found.refusal != no_fault);
  check_contains(found.refusal, cause);
  CHECK_FALSE((found.is_singular || found.is_out_of_memory));
  CHECK_FALSE((found.wrote_outputs || found.wrote_elsewhere));
}

problem without_entries(std::size_t rows, std::int64_t cols) {
  return problem({cols, list<plain_matrix<T>::row>(rows)});
}

}  // namespace

TEST_CASE("every operation takes a matrix without rows, columns or entries", "[rules]") {
  const auto check = [](const problem& given, unsigned with, unsigned without) {
    for (const operation& op : operations(with, without)) {
      CAPTURE(op.name, given.pattern.rows(), given.pattern.cols());
      const outcome found = op.run(exec(), given, {.blank = nan<T>});
      CHECK(found.refusal == no_fault);
      CHECK(all_finite(found.values));
      CHECK_FALSE(found.wrote_elsewhere);
    }
  };
  check(without_entries(0, 0), 0, 0);
  check(without_entries(0, 4), sparse, square);
  check(without_entries(4, 0), sparse, square);
  check(without_entries(4, 4), sparse, needs_diagonal);
}

TEST_CASE("every operation takes offset, padded and strided operands", "[rules]") {
  for (const operation& op : operations()) {
    const outcome expected = op.run();
    for (const arrangement order : all_arrangements) {
      CAPTURE(op.name, order);
      CHECK(mismatch(op.run({.order = order}), expected, rounding) == no_fault);
    }
  }
}

TEST_CASE("no operation minds the order within a row, or duplicates", "[rules]") {
  plain_matrix<T> opposed = uneven_grid(6);
  const problem tidy(opposed);
  // 2·v and −v add exactly, but their moduli do not add up to that of v.
  for (auto& row : opposed.rows) {
    for (std::size_t k = 0, length = row.size(); k < length; k += 2) {
      row.emplace_back(row[k].first, -row[k].second);
      row[k].second *= 2;
    }
  }
  const problem cancelling(opposed);
  for (const operation& op : operations(sparse)) {
    CAPTURE(op.name);
    const outcome expected = op.run(exec(), tidy);
    CHECK(mismatch(op.run(), expected, rounding) == no_fault);
    CHECK(mismatch(op.run(exec(), cancelling), expected, rounding) == no_fault);
  }
}

TEST_CASE("every operation refuses an operand with a row too many", "[rules]") {
  for (const operation& op : operations(0, any_shape)) {
    const auto count = static_cast<int>(op.run().roles.size());
    for (int taller = op.is(sparse) ? 1 : 0; taller < count; ++taller) {
      CAPTURE(op.name, taller);
      check_refusal(op.run({.taller = taller}));
    }
  }
}

TEST_CASE("what needs a square matrix refuses another", "[rules]") {
  auto plain = uneven_grid(2);
  plain.cols += 2;
  const problem wide(plain);
  for (const operation& op : operations(square)) {
    CAPTURE(op.name);
    check_refusal(op.run(exec(), wide));
  }
}

TEST_CASE("what validates its matrix names a stray column or a falling offset", "[rules]") {
  auto plain = uneven_grid(2);
  problem falling(plain);
  kernels::copy(exec(), upload<any_types::offset>({0, 6, 3, 9, 12}), falling.pattern.row_offsets());
  for (const int column : {-7, 4}) {
    plain.rows[2][0].first = column;
    const problem stray(plain);
    for (const operation& op : operations(sparse, trusts)) {
      if (column < 0 && op.name == "assembly_plan") continue;  // which skips that triplet
      CAPTURE(op.name, column);
      check_refusal(op.run(exec(), stray), " " + std::to_string(column));
      // Triplets have no offsets.
      if (op.name != "to_csr of triplets" && op.name != "assembly_plan")
        check_refusal(op.run(exec(), falling), "offset");
    }
  }
}

TEST_CASE("operands that overlap give the right answer, or are refused untouched", "[rules]") {
  for (const operation& op : operations()) {
    const list<role> roles = op.run().roles;
    for (std::size_t twin = 1; twin < roles.size(); ++twin) {
      for (std::size_t original = 0; original < twin; ++original) {
        if (roles[twin] == role::input && roles[original] == role::input) continue;
        for (const int shift : {0, 1}) {
          // With y for w, the dot is that of the new y.
          if (op.name == "apply_dot" && original == 2 && twin == 3 && shift == 0) continue;
          CAPTURE(op.name, twin, original, shift);
          variation how{.blank = 3,
                        .twin = static_cast<int>(twin),
                        .original = static_cast<int>(original),
                        .shift = shift};
          const outcome apart = op.run(how);
          if (!apart.has_twin || !apart.refusal.empty()) continue;
          how.shares_memory = true;
          const outcome found = op.run(how);
          if (found.refusal.empty()) {
            CHECK(mismatch(found, apart, rounding) == no_fault);
          } else {
            check_refusal(found, "overlap");
          }
        }
      }
    }
  }
}

TEST_CASE("a solve into its own matrix's values is refused untouched", "[rules]") {
  auto a = uneven_grid(3).in_space();
  const list<T> before = download(a.values());
  const vector<T> b = upload(random_values<T>(a.rows(), 1));
  kernels::gmres solver(exec(), kernels::spmv_plan(exec(), a));
  check_refused("x overlaps A's value array",
                [&] { return solver.solve(exec(), b, a.values().slice(1, a.rows())); });
  CHECK(download(a.values()) == before);
}

}  // namespace test::rules
