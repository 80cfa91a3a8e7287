#include <numbers>

#include "tool/shell.hpp"

namespace test {
namespace {

void check_eigenvalues(const nlohmann::json& report, const list<double>& expected) {
  CHECK(report.at("status") == "converged");
  REQUIRE(report.at("eigenvalues").size() == expected.size());
  for (std::size_t j = 0; j < expected.size(); ++j) {
    CHECK(std::abs(report.at("eigenvalues")[j].get<double>() - expected[j]) < 1e-4);
    CHECK(report.at("residuals")[j].get<double>() < 1e-4);
  }
}

}  // namespace

TEST_CASE("eigs finds each part of a spectrum", "[tool]") {
  shell user;
  std::string chain = banner("coordinate real symmetric") + "30 30 59\n1 1 2\n";
  for (int i = 2; i <= 30; ++i) {
    const std::string row = std::to_string(i) + " ";
    chain.append(row)
        .append(row)
        .append("2\n")
        .append(row)
        .append(std::to_string(i - 1))
        .append(" -1\n");
  }
  user.write("k.mtx", chain);
  const auto mode = [](int k) { return 2 - 2 * std::cos(k * std::numbers::pi / 31); };
  check_eigenvalues(user.run("eigs k.mtx --count 3 --output v.mtx"), {mode(1), mode(2), mode(3)});
  check_contains(user.read("v.mtx"), "\n30 3\n");
  check_eigenvalues(user.run("eigs k.mtx --count 1 --highest"), {mode(30)});
  check_eigenvalues(user.run("eigs k.mtx --count 1 --constraints v.mtx"), {mode(4)});
  const auto near = user.run("eigs k.mtx --count 2 --near 2");
  check_eigenvalues(near, {mode(15), mode(16)});
  CHECK(near.at("completeness") == "proved");
  CHECK(user.run("eigs k.mtx").at("eigenvalues").size() == 6);
  const auto cold = user.run("eigs grid5-40 --count 2 --output v.mtx");
  CHECK(user.run("eigs grid5-40 --count 2 --first-guess v.mtx").at("iterations") <
        cold.at("iterations"));

  user.write("free.mtx", banner("coordinate real symmetric") + "2 2 3\n1 1 1\n2 1 -1\n2 2 1\n");
  check_contains(user.run("eigs free.mtx").at("note"), "1 of these cannot be told from zero");
  CHECK_FALSE(near.contains("note"));

  user.write("m.mtx", banner("coordinate real symmetric") + "2 2 2\n1 1 2\n2 2 2\n");
  const double root = std::sqrt(17.0);
  check_eigenvalues(user.run("eigs a.mtx --mass m.mtx"), {(9 - root) / 4, (9 + root) / 4});
}

TEST_CASE("eigs says why it cannot, and keeps an old output", "[tool]") {
  shell user;
  user.write("skew.mtx", banner("coordinate real general") + "2 2 3\n1 1 4\n2 1 2\n2 2 5\n");
  user.write("v.mtx", "kept");
  user.check_error("eigs skew.mtx --output v.mtx", "row 1 differs from its column");
  user.check_error("eigs a.mtx --count 3 --output v.mtx", "3 pairs are asked for");
  user.check_error("eigs grid5-3 --mass a.mtx", "2 x 2");
  user.check_error("eigs a.mtx --near 1 --highest", "--highest");
  user.check_error("eigs a.mtx --output a.mtx", "a.mtx");
  CHECK(user.read("v.mtx") == "kept");
  const auto cut_short = user.run("eigs grid5-40 --preconditioner none --max-iterations 2", 1);
  check_contains(cut_short.at("hint"), "max_iterations");
}

}  // namespace test
