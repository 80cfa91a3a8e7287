// The preconditioners "fields" and "schur".
#include <numeric>

#include "support/flow.hpp"
#include "support/one_call.hpp"

namespace test::by_fields {
namespace {

using kernels::solver_settings;

solver_settings schur_with(solver_settings more = {}) {
  return more.set("preconditioner", "schur");
}

/// The same system with its unknowns in a random order.
template <class T>
flow_system<T> scrambled(flow_system<T> system) {
  list<std::size_t> places(system.fields.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::shuffle(places, std::mt19937_64(1));
  const flow_system<T> given = system;
  for (std::size_t i = 0; i < places.size(); ++i) {
    system.fields[places[i]] = given.fields[i];
    for (auto& entry : system.a.rows[places[i]] = given.a.rows[i])
      entry.first = static_cast<std::int64_t>(places[static_cast<std::size_t>(entry.first)]);
  }
  return system;
}

/// Σ u·v, with no conjugate.
template <class T>
exact bilinear(const list<T>& u, const list<T>& v) {
  exact sum{};
  for (std::size_t i = 0; i < u.size(); ++i) sum += widen(u[i]) * widen(v[i]);
  return sum;
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("schur's iterations hardly grow with the mesh", "[automatic][repetitive]",
                        scalars) {
  for (const double wind : {0.0, 20.0}) {
    CAPTURE(wind);
    const auto coarse =
        check_solved_at_once(flow_system<TestType>(16, wind).a, schur_with({{"restart", 100}}));
    const auto fine =
        check_solved_at_once(flow_system<TestType>(64, wind).a, schur_with({{"restart", 100}}));
    CHECK(2 * fine.iterations <= 3 * coarse.iterations);
    CHECK(fine.iterations <= 60);
  }
}

TEST_CASE("schur follows the first block from diffusion to a mass matrix", "[automatic]") {
  using T = any_scalar;
  for (const double mass : {0.03, 0.3, 30.0}) {
    CAPTURE(mass);
    flow_system<T> system(64);
    for (std::int64_t i = 0; i < system.velocities; ++i) system.add(i, i, scalar<T>(mass));
    CHECK(check_solved_at_once(system.a, schur_with({{"restart", 100}})).iterations <= 30);
  }
}

TEST_CASE("fields that are given make a saddle point of a stabilised system", "[automatic]") {
  using T = any_scalar;
  flow_system<T> system(24, 10);
  for (std::int64_t i = system.velocities; i < system.a.cols; ++i)
    system.add(i, i, scalar<T>(-0.01));
  const auto fields = upload(system.fields);
  hints_for<T> hints;
  hints.fields = fields;
  CHECK(ways_of(check_solved_at_once(system.a, {}, hints)) == "fgmres schur");
}

TEST_CASE("with exact blocks, the forms take the iterations of block LU", "[automatic]") {
  using T = any_scalar;
  // A is diagonal, so each approximation of the complement is exact.
  auto system = scrambled(flow_system<T>(6));
  for (std::size_t i = 0; i < system.fields.size(); ++i) {
    std::erase_if(system.a.rows[i], [&](const auto& entry) {
      const auto j = static_cast<std::size_t>(entry.first);
      return j != i && system.fields[i] == system.fields[j];
    });
  }
  for (const char* complement : {"diagonal", "commutator"}) {
    for (const auto& [form, steps] :
         {std::pair{"full", 1}, {"upper", 2}, {"lower", 2}, {"diagonal", 3}}) {
      CAPTURE(complement, form);
      CHECK(check_solved_at_once(system.a, schur_with({{"fields.form", form},
                                                       {"schur.complement", complement},
                                                       {"field0.preconditioner", "jacobi"},
                                                       {"field1.preconditioner", "direct"}}))
                .iterations == steps);
    }
  }
}

TEST_CASE("schur takes fields, a matrix of either sign, inner solvers and MINRES", "[automatic]") {
  using T = any_scalar;
  const auto system = scrambled(flow_system<T>(16));
  const auto fields = upload(system.fields);
  hints_for<T> hints;
  hints.fields = fields;
  CHECK(check_solved_at_once(system.a, schur_with(), hints).x ==
        check_solved_at_once(system.a, schur_with()).x);
  check_solved_at_once(system.a, schur_with({{"field0.solver", "cg"},
                                             {"field0.preconditioner", "amg"},
                                             {"field0.use_cuda_graph", uses_graph()}}));
  CHECK(check_solved_at_once(system.a,
                             schur_with({{"solver", "minres"}, {"fields.form", "diagonal"}}))
            .iterations < 100);
  check_refused("fields.form to diagonal",
                [&] { check_solved_at_once(system.a, schur_with({{"solver", "minres"}})); });

  list<std::int64_t> counts;
  for (const double sign : {1.0, -1.0}) {
    plain_matrix<T> mass{256, {}};
    for (std::int64_t i = 0; i < mass.cols; ++i) mass.rows.push_back({{i, scalar<T>(sign)}});
    const auto given = mass.in_space();
    hints.schur_matrix = given;
    counts.push_back(check_solved_at_once(system.a, schur_with(), hints).iterations);
    check_refused("the last field has 64 unknowns", [&] {
      hints_for<T> only_matrix;
      only_matrix.schur_matrix = given;
      check_solved_at_once(flow_system<T>(8).a, schur_with(), only_matrix);
    });
  }
  CHECK((counts[0] == counts[1] && counts[0] < 40));
}

TEMPLATE_LIST_TEST_CASE("block preconditioners transpose, and refresh to a new one's bits",
                        "[automatic]", scalars) {
  using T = TestType;
  const auto saddle = scrambled(flow_system<T>(5, 3)).a;
  for (const char* form : {"upper", "lower", "diagonal", "full"}) {
    for (const char* complement : {"", "diagonal", "convection", "commutator"}) {
      CAPTURE(form, complement);
      const auto a = *complement == 0 ? unsymmetric<T>("grid5-6") : saddle;
      solver_settings settings =
          *complement == 0
              ? solver_settings{{"preconditioner", "fields"},
                                {"block_size", 6},
                                {"field3.preconditioner", "ilu"}}
              : schur_with({{"schur.complement", complement}, {"field0.preconditioner", "ilu"}});
      settings.set("fields.form", form);
      auto matrix = a.in_space();
      auto m = kernels::make_preconditioner(exec(), matrix, settings);
      const auto transposed = m.in_mode(exec(), kernels::mode::transposed);
      kernels::scal(exec(), scalar<T>(3), matrix.values());
      m.update_values(exec());
      const list<T> u = random_values<T>(a.cols, 1), v = random_values<T>(a.cols, 2);
      const exact plain = bilinear(v, applied(m, u));
      CHECK(std::abs(bilinear(applied(transposed, v), u) - plain) <= 1e-3 * std::abs(plain));
      CHECK(applied(m, u) == applied(kernels::make_preconditioner(exec(), matrix, settings), u));
    }
  }
}

TEST_CASE("fields solves a block triangle in one sweep", "[automatic]") {
  using T = any_scalar;
  auto a = unsymmetric<T>("grid5-9");
  list<any_index> labels;
  for (std::int64_t i = 0; auto& row : a.rows) {
    labels.push_back(static_cast<any_index>(2 * (i % 5)));
    std::erase_if(row, [&](const auto& entry) { return entry.first % 5 > i % 5; });
    ++i;
  }
  const auto fields = upload(labels);
  hints_for<T> hints;
  hints.fields = fields;
  solver_settings settings{{"preconditioner", "fields"}};
  for (const char* group : {"field0", "field1", "field2", "field3"})
    settings.set(group, {{"preconditioner", "direct"}});
  for (const char* form : {"lower", "full"})
    CHECK(check_solved_at_once(a, settings.set("fields.form", form), hints).iterations == 1);
  CHECK(check_solved_at_once(a, settings.set("fields.form", "upper"), hints).iterations > 1);
}

TEST_CASE("block preconditioners name what they cannot take", "[automatic]") {
  using T = any_scalar;
  const auto grid = generated<T>("grid5-3");
  const auto refuses = [&](const std::string& cause, const solver_settings& settings,
                           const list<any_index>& labels) {
    const auto fields = upload(labels);
    hints_for<T> hints;
    hints.fields = fields;
    check_refused(cause, [&] { check_solved_at_once(grid, settings, hints); });
  };
  refuses("no second block", schur_with(), {});
  refuses("in one field", schur_with(), list<any_index>(9, 2));
  refuses("the field of unknown 0 (counted from 0) is -1", schur_with(), list<any_index>(9, -1));
  refuses("the list of fields has 4 rows", {}, list<any_index>(4));
  refuses("give each unknown's field, or a block_size", {{"preconditioner", "fields"}}, {});
  refuses("fields are for", {{"preconditioner", "ilu"}}, list<any_index>(9));

  auto system = flow_system<T>(4);
  system.a.rows.back().clear();
  CHECK(refused_row([&] { check_solved_at_once(system.a, schur_with()); }) == system.a.cols - 1);
}

}  // namespace test::by_fields
