#include <locale>

#include "rules/operations.hpp"

namespace test::rules {
namespace {

/// Writes 12.5 as "1'2,5", and needs no locale to be installed.
struct odd_numbers : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '\''; }
  std::string do_grouping() const override { return "\1"; }
};

list<std::string> texts_for_people() {
  const auto& a = small_problem().pattern;
  const kernels::spmv_plan plan(exec(), a);
  list<std::string> texts{plan.describe(), kernels::choose_solver(exec(), plan).reason};
  for (const auto& named : preconditioner_choices())
    texts.push_back(kernels::make_preconditioner(exec(), a, named.second).describe());
  for (const operation& op : operations(sparse)) texts.push_back(op.run({.taller = 1}).refusal);
  return texts;
}

}  // namespace

TEST_CASE("descriptions and errors do not follow the global locale", "[rules]") {
  const list<std::string> expected = texts_for_people();
  const std::locale before = std::locale::global(std::locale(std::locale(), new odd_numbers));
  list<std::string> found;
  CHECK_NOTHROW(found = texts_for_people());
  std::locale::global(before);
  CHECK(found == expected);
}

}  // namespace test::rules
