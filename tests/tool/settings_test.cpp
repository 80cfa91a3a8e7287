#include "tool/shell.hpp"

namespace test {
namespace {

std::string flag_of(std::string key) {
  std::ranges::replace(key, '.', '-');
  std::ranges::replace(key, '_', '-');
  return "--" + key;
}

}  // namespace

TEST_CASE("solve takes every method of the catalogue, and its help lists them", "[tool]") {
  shell user;
  REQUIRE(user.run_plain("solve --help") == 0);
  const std::string help = user.read("out");
  for (const auto& [key, methods] : {std::pair{"solver", kernels::solver_catalogue()},
                                     {"preconditioner", kernels::preconditioner_catalogue()}}) {
    for (const kernels::method_info& method : methods) {
      check_contains(help, "\n  " + method.name + " ");
      if (method.traits.needs_gradient || method.traits.needs_fields) continue;
      CHECK(user.run("solve grid5-6 " + flag_of(key) + " " + method.name).at(key) == method.name);
    }
  }
  for (const kernels::option_info& option : kernels::option_catalogue()) {
    check_contains(help, option.kind == kernels::option_kind::group ? option.key + ".KEY"
                                                                    : flag_of(option.key) + " ");
  }
}

TEST_CASE("each option has a flag, whose errors come before any file is read", "[tool]") {
  shell user;
  std::string fields;
  for (int pair = 0; pair < 18; ++pair) fields += "0\n1\n";
  user.write("fields.txt", fields);
  for (const kernels::option_info& option : kernels::option_catalogue()) {
    if (option.kind == kernels::option_kind::group) continue;
    const std::string flag = flag_of(option.key), usual = " " + flag + "=" + option.default_value;
    user.check_error("solve missing.mtx " + flag + "=nonsense", flag);
    check_contains(user.read("err"), "nonsense");

    if (!option.preconditioners.empty()) {
      const std::string& taker = option.preconditioners.front();
      std::string command = "solve grid5-6 --preconditioner " + taker;
      if (taker == "fields" || taker == "schur") command += " --fields fields.txt";
      user.run(command + usual);
      user.check_error("solve missing.mtx --solver gmres --preconditioner none" + usual,
                       flag + ": needs --");
    } else if (!option.solvers.empty()) {
      user.run("solve grid5-6 --solver " + option.solvers.front() + usual);
    } else {
      user.run("solve grid5-6" + usual);
    }
  }
  user.check_error("solve missing.mtx --amg-cycle f", "--amg-cycle must be v or w");
  user.check_error("solve missing.mtx --solver cg --preconditioner sor", "symmetric");
  user.check_error("solve missing.mtx --keep-history=false --history h.csv",
                   "which --keep-history turns off");
  user.check_error("solve missing.mtx --coordinates beam-5 --preconditioner ilu",
                   "--coordinates: needs --preconditioner amg");
}

TEST_CASE("ams takes a gradient and coordinates from files", "[tool]") {
  shell user;
  // One triangle.
  user.write("edges.mtx", banner("coordinate real symmetric") +
                              "3 3 6\n1 1 2\n2 1 1\n2 2 2\n3 1 1\n3 2 1\n3 3 2\n");
  user.write("g.mtx", banner("coordinate integer general") +
                          "3 3 6\n1 1 -1\n1 2 1\n2 2 -1\n2 3 1\n3 3 -1\n3 1 1\n");
  user.write("xy.csv", "0.5,0\n1,0\n0,1\n");
  user.write("short.csv", "0.5,0\n1,0\n");
  const std::string ams = "solve edges.mtx --preconditioner ams ",
                    files = "--gradient g.mtx --coordinates xy.csv ";
  check_contains(user.run(ams + files).at("description").dump(), "to the nodal spaces");
  user.check_error(ams + "--coordinates xy.csv", "needs --gradient and --coordinates");
  user.check_error(ams + "--gradient g.mtx --coordinates short.csv", "each of its 3 columns");
  user.check_error(ams + files + "--reorder rcm", "holds for the given order");
  user.check_error(ams + files + "--output g.mtx", "g.mtx");
  CHECK(user.run("solve edges.mtx --max-iterations 99 " + files).at("preconditioner") == "ams");
  user.check_error("solve edges.mtx --preconditioner amg " + files,
                   "--gradient: needs --preconditioner ams");
}

TEST_CASE("--set takes any key, and overrides a flag", "[tool]") {
  shell user;
  const std::string amg = "solve poisson-8 --set preconditioner=amg --set amg.cycle=v ";
  check_contains(user.run(amg + "--set amg.cycle=w --amg-cycle v").at("amg").at(0), "W(2,2)");
  CHECK(user.run("solve --set max_iterations=2 grid5-20", 1).at("iterations") == 2);
  user.check_error("solve missing.mtx --set amg.cycel=w", "amg.cycle");
  user.check_error("solve missing.mtx --set tolerance", "--set tolerance: needs KEY=VALUE");
  user.check_error("solve missing.mtx --set omega=1",
                   "--set omega: needs --preconditioner sor or ssor");
}

TEST_CASE("--set reaches nested solvers", "[tool]") {
  shell user;
  const std::string nested =
      "solve beam-5 --preconditioner solver --set inner.solver=cg "
      "--set inner.preconditioner=amg --set inner.max_iterations=2 ";
  const auto with_modes = user.run(nested + "--coordinates beam-5");
  CHECK(with_modes.at("solver") == "fgmres");
  check_contains(with_modes.at("description").dump(), "near-null vectors: 6");
  CHECK(with_modes.at("iterations") <
        user.run(nested + "--set inner.block_size=3").at("iterations"));

  user.check_error("solve missing.mtx --set inner.solver=cg",
                   "--set inner.solver: needs --preconditioner solver");
  user.check_error(nested + "--set inner.fill_level=1",
                   "--set inner.fill_level: needs --set inner.preconditioner=ilu");
  user.check_error(nested + "--set inner.restart=9", "needs --set inner.solver=gmres or fgmres");
  user.check_error(nested + "--set inner.block_size=3 --reorder rcm",
                   "--set inner.block_size: holds for the given order");
}

}  // namespace test
