#include "tool/shell.hpp"

namespace test {

TEST_CASE("info tells the version, the options and the devices", "[tool]") {
  shell user;
  REQUIRE(user.run_plain("info --json") == 0);
  const auto info = nlohmann::json::parse(user.read("out"));
  CHECK(info.at("version") == kernels::version());
  CHECK(info.at("KERNELS_ENABLE_CUDA") == (KERNELS_HAS_CUDA != 0 ? "ON" : "OFF"));
  CHECK(info.at("devices").size() == kernels::devices().size());
  CHECK(user.run_plain("--help") == 0);
  CHECK(user.run_plain("") == 2);
  CHECK(user.run_plain("slove a.mtx") == 2);
}

TEST_CASE("the program says which backend it took, and never falls back", "[tool]") {
  shell user;
  REQUIRE(user.run_plain("inspect a.mtx --json") == 0);
  CHECK(nlohmann::json::parse(user.read("out")).at("backend") ==
        (kernels::devices().empty() ? "host" : "cuda"));
  CHECK(user.run_plain("solve a.mtx --backend cuda", "CUDA_VISIBLE_DEVICES=") == 2);
  check_contains(user.read("err"), KERNELS_HAS_CUDA != 0 ? "GPU" : "KERNELS_ENABLE_CUDA");
}

TEST_CASE("inspect describes files, pipes and generators", "[tool]") {
  shell user;
  const auto a = user.run("inspect /dev/stdin", 0, "cat a.mtx |");
  CHECK(a.at("rows") == 2);
  CHECK(a.at("nnz") == 4);
  CHECK(a.at("frobenius") == 7);
  CHECK(a.at("file_symmetry") == "symmetric");
  CHECK(user.run("inspect grid5-10").at("nnz") == 460);

  const std::string odd = "\"\\\x1b[31m\n\u009b\u202e\u00e9.mtx";
  user.write(odd, user.read("a.mtx"));
  CHECK(user.run("inspect '" + odd + "'").at("matrix") == odd);
  REQUIRE(user.run_plain("inspect --backend host '" + odd + "'") == 0);
  check_contains(user.read("out"), "\\x1b[31m\\x0a\\xc2\\x9b\\xe2\\x80\\xae\u00e9.mtx");
}

TEST_CASE("inspect finds a matrix's structure, and draws it", "[tool]") {
  shell user;
  const auto inspect = [&](const std::string& entries) {
    user.write("s.mtx", banner("coordinate real general") + entries);
    return user.run("inspect s.mtx");
  };
  const auto wide = inspect("3 4 4\n1 1 1\n1 4 2\n1 2 3\n3 1 4\n");
  const nlohmann::json expected = {{"row_length_min", 0},
                                   {"row_length_max", 3},
                                   {"empty_rows", 1},
                                   {"lower_bandwidth", 2},
                                   {"upper_bandwidth", 3},
                                   {"symmetry", "none"},
                                   {"pattern", {"|## #|", "|    |", "|#   |"}}};
  for (const auto& item : expected.items()) CHECK(wide.at(item.key()) == item.value());
  CHECK(wide.at("row_length_mean") == 4.0 / 3);
  CHECK(std::abs(wide.at("row_length_deviation").get<double>() - std::sqrt(14.0) / 3) < 1e-14);
  check_contains(wide.at("plan"), " bytes an entry");
  CHECK(inspect("2 2 2\n1 2 1\n2 1 1\n").at("symmetry") == "symmetric");
  CHECK(inspect("2 2 2\n1 2 1\n2 1 -1\n").at("symmetry") == "skew-symmetric");
  CHECK(inspect("2 2 2\n1 2 1\n2 1 2\n").at("symmetry") == "pattern");
  CHECK(inspect("2 2 2\n1 1 nan\n2 2 1\n").at("symmetry") == "symmetric");
  CHECK(inspect("2 2 1\n1 2 1\n").at("symmetry") == "none");
  CHECK(inspect("0 0 0\n").at("plan") == "no entries");
  CHECK(user.run("inspect grid5-100").at("pattern").size() == 24);
}

TEST_CASE("multiply writes A times vectors", "[tool]") {
  shell user;
  user.run("multiply a.mtx b.mtx --output c.mtx");
  CHECK(user.read("c.mtx") == banner("array real general") + "2 1\n56\n76\n");
  REQUIRE(user.run_plain("multiply a.mtx b.mtx --output /dev/stdout --backend host") == 0);
  CHECK(user.read("out").starts_with(user.read("c.mtx") + "matrix "));
  user.write("w.mtx", banner("coordinate real general") + "2 3 3\n1 1 1\n1 3 2\n2 2 -1\n");
  user.write("d.mtx", banner("array real general") + "2 2\n4\n2\n2\n5\n");
  user.run("multiply w.mtx d.mtx --transpose-a --output c.mtx");
  CHECK(user.read("c.mtx") == banner("array real general") + "3 2\n4\n-2\n8\n2\n-5\n4\n");
  user.check_error("multiply w.mtx d.mtx --output c.mtx", "has 3 columns, so it must have 3 rows");
  user.write("row.mtx", banner("array real general") + "1 2\n8\n12\n");
  user.run("multiply a.mtx row.mtx --transpose-b --output c.mtx");
  CHECK(user.read("c.mtx") == banner("array real general") + "2 1\n56\n76\n");
  user.check_error("multiply a.mtx b.mtx --transpose-b --output c.mtx", "must have 2 columns");

  user.write("z.mtx", banner("array complex general") + "2 1\n0 1\n1 0\n");
  if (kernels::is_built_scalar<std::complex<double>>) {
    user.run("multiply a.mtx z.mtx --output c.mtx");
    CHECK(user.read("c.mtx") == banner("array complex general") + "2 1\n2 4\n5 2\n");
  } else {
    user.check_error("multiply a.mtx z.mtx --output c.mtx", "KERNELS_SCALARS");
  }
}

TEST_CASE("multiply writes the product of two sparse matrices", "[tool]") {
  shell user;
  user.write("w.mtx", banner("coordinate real general") + "2 3 3\n1 3 2\n1 1 1\n2 2 -1\n");
  const auto gram = user.run("multiply w.mtx w.mtx --transpose-b --output c.mtx");
  CHECK(user.read("c.mtx") == banner("coordinate real general") + "2 2 2\n1 1 5\n2 2 1\n");
  CHECK(gram.at("product_nnz") == 2);
  CHECK(std::abs(gram.at("product_frobenius").get<double>() - std::sqrt(26.0)) < 1e-14);
  CHECK(user.run("multiply w.mtx a.mtx --transpose-a --output c.mtx").at("product_rows") == 3);
  CHECK(kernels::read_dense_matrix_market<double>(user.path("c.mtx"))(2, 0) == 8);
  CHECK(user.run("multiply grid5-3 grid5-3 --output c.mtx").at("product_nnz") == 61);
  user.check_error("multiply w.mtx w.mtx --output c.mtx",
                   "A is 2 x 3, so B needs 3 rows, but it is 2 x 3");
  user.check_error("multiply a.mtx grid9 --output c.mtx", "no such generator");
  if (kernels::is_built_scalar<std::complex<double>>) {
    user.write("z.mtx", banner("coordinate complex general") + "1 2 1\n1 2 0 1\n");
    user.run("multiply a.mtx z.mtx --transpose-b --output c.mtx");
    CHECK(user.read("c.mtx") == banner("coordinate complex general") + "2 1 2\n1 1 0 2\n2 1 0 5\n");
  }
}

TEST_CASE("solve reports, writes x, and exits by the outcome", "[tool]") {
  shell user;
  const auto solved = user.run("solve a.mtx --rhs b.mtx --output x.mtx");
  CHECK(solved.at("status") == "converged");
  CHECK(solved.at("solver") == "direct");
  CHECK(solved.at("solve_seconds") > 0);
  const auto x = kernels::read_dense_matrix_market<double>(user.path("x.mtx"));
  CHECK(std::hypot(x(0, 0) - 1, x(1, 0) - 2) < 1e-12);

  const auto loose = user.run("solve grid7-12 --tolerance 1e-3 --preconditioner none");
  CHECK(loose.at("relative_residual") <= 1e-3);
  CHECK(loose.at("relative_residual") > 1e-8);
  const auto limited =
      user.run("solve grid7-12 --max-iterations 010 --preconditioner jacobi --output x.mtx", 1);
  CHECK(limited.at("status") == "iteration_limit");
  CHECK(limited.at("iterations") == 10);
  CHECK(kernels::matrix_market_reader(user.path("x.mtx")).header().rows == 1728);
}

TEST_CASE("solve chooses a method and says so, or takes any by name", "[tool]") {
  shell user;
  check_contains(user.run("solve grid5-40").at("reason"), "the matrix looks definite");
  check_contains(user.run("solve a.mtx --preconditioner ic").at("reason"),
                 "cg, as the matrix is symmetric");
  CHECK(user.run("solve uniform-8 --preconditioner jacobi").at("solver") == "gmres");
  CHECK_FALSE(user.run("solve a.mtx --solver minres --preconditioner ic").contains("reason"));
  const auto iterations = [&](const std::string& flags) -> int {
    return user.run("solve grid5-20 --rhs long.mtx " + flags).at("iterations");
  };
  std::string values;
  for (int i = 0; i < 400; ++i) values += std::to_string(i % 7) + "\n";
  user.write("long.mtx", banner("array real general") + "400 1\n" + values);
  const int with_ilu = iterations("--preconditioner ilu");
  CHECK(iterations("--preconditioner ilu --fill-level 2") < with_ilu);
  CHECK(iterations("--preconditioner ilu --triangular-sweeps 1") > with_ilu);
  CHECK(iterations("--preconditioner ilu --absolute-tolerance 1") < with_ilu);
  CHECK(iterations("--preconditioner ilu --solver gmres --restart 3") > with_ilu);
  if (kernels::is_built_scalar<float>)
    CHECK(user.run("solve grid7-6 --refine-from-float --tolerance 1e-12").at("inner_iterations") >
          10);
  check_contains(user.run("solve grid5-20 --solver cg --max-iterations 2", 1).at("hint"), "ilu");
}

TEST_CASE("solve reorders, and writes and draws its history", "[tool]") {
  shell user;
  // A chain, numbered so that ILU(0) is exact only after reordering.
  user.write("chain.mtx", banner("coordinate real general") +
                              "3 3 7\n1 1 4\n2 2 5\n3 3 6\n1 2 1\n2 1 2\n1 3 3\n3 1 1\n");
  user.write("three.mtx", banner("array real general") + "3 1\n15\n12\n19\n");
  const std::string solve = "solve chain.mtx --rhs three.mtx --preconditioner ilu";
  CHECK(user.run(solve + " --reorder rcm --output x.mtx").at("iterations") == 1);
  const auto x = kernels::read_dense_matrix_market<double>(user.path("x.mtx"));
  CHECK(std::hypot(x(0, 0) - 1, x(1, 0) - 2, x(2, 0) - 3) < 1e-12);
  CHECK(user.run(solve).at("iterations") > 1);

  const auto solved =
      user.run("solve grid5-20 --solver minres --preconditioner none --history h.csv");
  const std::string history = user.read("h.csv");
  CHECK(history.starts_with("iteration,relative_residual\n0,1\n1,"));
  CHECK(std::ranges::count(history, '\n') == solved.at("iterations").get<int>() + 2);
  const list<std::string> chart = solved.at("convergence");
  REQUIRE(chart.size() == 11);
  CHECK(chart[0].starts_with("   1e0 |*"));
  CHECK((chart[8].starts_with("  1e-8 |   ") && chart[8].ends_with('*')));
  CHECK(chart[10].ends_with(" " + solved.at("iterations").dump()));
}

TEST_CASE("solve fits, moves on, and takes halves, fields and a null space", "[tool]") {
  shell user;
  const auto x_is = [&](const list<double>& expected) {
    const auto x = kernels::read_dense_matrix_market<double>(user.path("x.mtx"));
    REQUIRE(x.extent(0) == std::ssize(expected));
    for (std::int64_t i = 0; const double entry : expected)
      CHECK(std::abs(x(i++, 0) - entry) < 1e-7);
  };
  const std::string general = banner("coordinate real general");
  user.write("column.mtx", general + "2 1 2\n1 1 1\n2 1 1\n");
  const auto fitted = user.run("solve column.mtx --rhs b.mtx --output x.mtx");
  CHECK((fitted.at("solver") == "lsmr" && fitted.at("normal_residual") <= 1e-8));
  x_is({10});

  user.write("half.mtx", general + "2 2 3\n1 1 4\n1 2 2\n2 2 5\n");
  user.run("solve half.mtx --half symmetric --rhs b.mtx --output x.mtx");
  x_is({1, 2});
  user.check_error("solve a.mtx --half symmetric", "different sides of the diagonal");

  user.write("free.mtx", general + "2 2 4\n1 1 1\n1 2 -1\n2 1 -1\n2 2 1\n");
  user.write("ones.txt", "1\n1\n");
  user.run("solve free.mtx --null-space ones.txt --rhs b.mtx --output x.mtx");
  x_is({-1, 1});

  user.write("saddle.mtx", general + "2 2 3\n1 1 2\n1 2 1\n2 1 1\n");
  user.write("fields.txt", "0\n1\n");
  user.write("mass.mtx", general + "1 1 1\n1 1 0.5\n");
  user.run(
      "solve saddle.mtx --preconditioner schur --fields fields.txt --schur-matrix mass.mtx "
      "--output x.mtx");
  x_is({1, 1});
  user.write("fields.txt", "0\n1.5\n");
  user.check_error("solve saddle.mtx --fields fields.txt", "entry 2 is no field");
  user.check_error("solve saddle.mtx --fields fields.txt --output fields.txt", "which is an input");

  const auto attempts = user.run("solve grid5-20 --direct-memory-limit 100").at("attempts");
  check_contains(attempts.at(0), "direct, as the matrix is small; refused");
  check_contains(attempts.at(1), "cg with amg");
}

TEST_CASE("errors exit with 2 and name the cause", "[tool]") {
  shell user;
  user.write("bad.mtx", banner("coordinate real general") + "2 2 1\n1 1 1,5\n");
  user.check_error("solve bad.mtx", "comma");
  CHECK(user.read("err").starts_with("bad.mtx:3: "));
  user.write("hole.mtx", banner("coordinate real general") + "2 2 1\n1 1 1\n");
  user.check_error("solve hole.mtx --preconditioner jacobi", "row 1");
  user.check_error("solve hole.mtx --preconditioner ilu --reorder rcm",
                   "Before reordering, that was row 1");
  user.check_error("solve a.mtx --fill-level 1", "needs --preconditioner ilu or ic");
  user.check_error("solve a.mtx --solver cg --restart 5", "needs --solver gmres");
  user.check_error("solve a.mtx --restart 5 --preconditioner jacobi",
                   "but auto chose cg, as the matrix is symmetric");
  CHECK(user.run("solve uniform-8 --restart 5 --preconditioner jacobi").at("solver") == "gmres");
  user.check_error("solve a.mtx --restart 2.5", "whole number");
  user.check_error("solve a.mtx --history ./a.mtx", "would replace a.mtx");
  user.check_error("solve a.mtx --history x --output x", "would replace x");
  user.check_error("solve a.mtx --history /dev/full", "/dev/full");
  user.check_error("solve b.mtx --solver cg", "not square");
  user.check_error("solve missing.mtx", "missing.mtx: cannot open");
  user.check_error("solve grid5-3 --rhs b.mtx", "must have 9 rows");
  user.check_error("solve a.mtx --output missing/x.mtx", "does not exist");
  user.check_error("solve a.mtx --tolerance -1", "tolerance");
  user.check_error("solve a.mtx --tolerance 1,5", "--tolerance");
  user.check_error("solve a.mtx --max-iterations many", "--max-iterations");
  user.check_error("solve a.mtx --preconditioner magic", "magic");
  user.check_error("solve uniform-39", "uniform-39");
  user.check_error("solve grid7_10", "no such generator");
#ifndef __SANITIZE_ADDRESS__  // which needs terabytes of address space
  CHECK(user.run_plain("solve grid7-30 --backend host",
                       "ulimit -v 200000 && OMP_STACKSIZE=64M OMP_NUM_THREADS=16") == 2);
#endif
}

TEST_CASE("solve lists multigrid's levels, and takes its options and near-null space", "[tool]") {
  shell user;
  const auto levels =
      user.run(
              "solve poisson-12 --preconditioner amg --amg-aggregation plain --amg-cycle w "
              "--amg-smoother l1-jacobi --amg-smoothing-steps 3 --amg-strength-threshold 0.1")
          .at("amg");
  CHECK(levels.at(0) == "amg: W(3,3) cycle in float");
  check_contains(levels.at(3), "plain aggregation, l1-Jacobi");
  check_contains(levels.at(3), " 1728 ");
  check_contains(levels.back(), "operator complexity 1.");

  const std::string beam = "solve beam-5 --preconditioner amg ";
  const int with_modes = user.run(beam + "--coordinates beam-5").at("iterations");
  CHECK(2 * with_modes <= user.run(beam + "--block-size 3").at("iterations"));
  const auto nodes = kernels::generate_coordinates<double>("beam-5");
  kernels::write_matrix_market(user.path() + "/nodes.mtx", nodes);
  kernels::write_matrix_market(user.path() + "/modes.mtx",
                               kernels::rigid_body_modes(kernels::host_exec(), nodes));
  CHECK(user.run(beam + "--coordinates nodes.mtx").at("iterations") == with_modes);
  CHECK(user.run(beam + "--near-null-space modes.mtx --block-size 3").at("iterations") ==
        with_modes);

  user.check_error(beam + "--coordinates beam-4",
                   "400 x 3, but A's 2160 rows need 1080 x 2 or 720 x 3");
  user.check_error(beam + "--near-null-space b.mtx", "must have 2160 rows");
  user.check_error(beam + "--coordinates nodes.mtx --reorder rcm", "which --reorder changes");
  user.check_error(beam + "--coordinates nodes.mtx --history nodes.mtx", "would replace");
  user.check_error("solve beam-5 --amg-cycle w", "needs --preconditioner amg");
}

TEST_CASE("the direct solver reports its factors, and its progress on a terminal", "[tool]") {
  shell user;
  const auto definite = user.run("solve a.mtx --rhs b.mtx --solver direct");
  CHECK((definite.at("factorization") == "cholesky" && definite.at("factor_entries") == 3));
  CHECK(definite.at("backward_error") < 1e-15);
  CHECK(user.run("solve a.mtx --solver direct --direct-factorization lu").at("factor_entries") ==
        4);
  user.write("s.mtx", banner("coordinate real general") + "2 2 1\n1 1 -4\n");
  const auto singular = user.run("solve s.mtx --rhs b.mtx --solver direct", 1);
  CHECK((singular.at("singular_row") == 1 && singular.at("negative_pivots") == 1));
  user.check_error("solve grid7-9 --solver direct --direct-memory-limit 1000",
                   "memory_limit is 1000");
  user.check_error("solve a.mtx --solver direct --reorder rcm", "its own order");

  REQUIRE(user.run_plain(std::string("solve grid7-9 --solver direct --backend ") + backend + "\"",
                         "script -qe /dev/null -c \"") == 0);
  check_contains(user.read("out"), "\r\033[Kordering");
}

}  // namespace test
