// What the program reads, and what it will not overwrite.
#include "tool/shell.hpp"

namespace test {
namespace {

void check_solution(const shell& user, const list<double>& by_columns,
                    const std::string& name = "x.mtx") {
  const auto x = kernels::read_dense_matrix_market<double>(user.path(name));
  REQUIRE(x.size() == std::ssize(by_columns));
  const double* found = x.data();
  for (const double value : by_columns) CHECK(std::abs(*found++ - value) < 1e-7);
}

/// Runs shell commands in the user's folder.
void prepare(shell& user, const std::string& commands) {
  REQUIRE(user.run_plain("--version", commands + " &&") == 0);
}

/// Laid out as the SuiteSparse collection's are, with the matrix neither first nor last.
void make_archive(shell& user) {
  user.write("nodes.mtx", banner("array real general") + "1 2\n0\n0\n");
  user.write("mass.mtx", banner("coordinate real general") + "2 2 1\n1 1 3\n");
  prepare(user,
          "mkdir p && cp a.mtx p/p.mtx && cp b.mtx p/p_b.mtx && cp nodes.mtx p/p_coord.mtx && "
          "cp mass.mtx p/p_M.mtx && echo text >p/p_notes.txt && "
          "tar czf saved.tar.gz p/p_M.mtx p/p_notes.txt p/p.mtx p/p_coord.mtx p/p_b.mtx");
}

}  // namespace

TEST_CASE("no output replaces an input, by any name", "[tool]") {
  shell user;
  make_archive(user);
  prepare(user, "ln -s a.mtx soft && ln a.mtx hard && ln -s . here && ln -s new dangling");
  const std::string a = user.read("a.mtx"), b = user.read("b.mtx");
  for (const std::string flag : {" --output ", " --history "}) {
    for (const char* name : {"a.mtx", "./p/../a.mtx", "soft", "hard", "here/a.mtx"})
      user.check_error("solve a.mtx" + flag + name, "would replace a.mtx");
    user.check_error("solve soft" + flag + "a.mtx", "would replace soft");
    user.check_error("solve - <a.mtx" + flag + "hard", "would replace standard input");
    user.check_error("solve a.mtx --rhs b.mtx" + flag + "b.mtx", "would replace b.mtx");
    user.check_error("solve saved.tar.gz:p_M.mtx" + flag + "saved.tar.gz", "would replace saved");
    const std::string amg = "solve a.mtx --preconditioner amg" + flag;
    user.check_error(amg + "b.mtx --near-null-space b.mtx", "would replace b.mtx");
    user.check_error(amg + "nodes.mtx --coordinates nodes.mtx", "would replace nodes.mtx");
  }
  user.check_error("multiply a.mtx b.mtx --output soft", "would replace a.mtx");
  user.check_error("multiply a.mtx b.mtx --output b.mtx", "would replace b.mtx");
  user.check_error("solve out --output -", "would replace out");
  CHECK(user.read("a.mtx") == a);
  CHECK(user.read("b.mtx") == b);

  user.check_error("solve a.mtx --output new --history dangling", "which is the --output");
  user.check_error("solve a.mtx --output here/new --history new", "which is the --output");
  user.check_error("solve grid5-2 --output hard --history a.mtx", "which is the --output");
  user.check_error("solve a.mtx --output - --history -", "both go to standard output");
  CHECK_FALSE(std::filesystem::exists(user.path("new")));
  user.run("solve a.mtx --output /dev/null --history /dev/null");
}

TEST_CASE("a result that is not finite replaces no file", "[tool]") {
  shell user;
  user.write("x.mtx", "old");
  user.write("h.csv", "old");
  user.write("nan.mtx", banner("array real general") + "2 2\n8\n12\nnan\n1\n");
  user.write("huge.mtx", banner("coordinate real general") + "2 2 2\n1 1 1e308\n2 2 1\n");
  const auto solved = user.run("solve a.mtx --rhs nan.mtx --output x.mtx --history h.csv", 1);
  CHECK(solved.at("status") == "non_finite");
  CHECK(solved.at("relative_residual").is_null());
  CHECK(solved.at("not_replaced") == list<std::string>{"x.mtx", "h.csv"});
  CHECK_FALSE(solved.contains("output"));
  user.check_error("multiply a.mtx nan.mtx --output x.mtx", "x.mtx: the product holds NaN or Inf");
  user.check_error("multiply a.mtx huge.mtx --output x.mtx", "NaN or Inf");
  CHECK(user.read("x.mtx") == "old");
  CHECK(user.read("h.csv") == "old");
  user.run("multiply a.mtx huge.mtx --output new.mtx");
  check_contains(user.read("new.mtx"), "1 1 inf\n");
}

TEST_CASE("- is standard input, and standard output for the result alone", "[tool]") {
  shell user;
  const std::string flags = std::string(" --json --backend ") + backend;
  REQUIRE(user.run_plain("multiply - b.mtx --output -" + flags, "gzip <a.mtx |") == 0);
  CHECK(user.read("out") == banner("array real general") + "2 1\n56\n76\n");
  CHECK(nlohmann::json::parse(user.read("err")).at("product_rows") == 2);
  REQUIRE(user.run_plain("solve a.mtx --rhs - --output -" + flags, "printf '8\\n12\\n' |") == 0);
  check_solution(user, {1, 2}, "out");
  REQUIRE(user.run_plain("solve - --history - <a.mtx" + flags) == 0);
  CHECK(user.read("out").starts_with("iteration,relative_residual\n"));
  CHECK(user.read("out").find("status") == std::string::npos);
  CHECK_FALSE(std::filesystem::exists(user.path("-")));
  user.check_error("solve - --rhs - <a.mtx", "can be read only once");
  user.check_error("solve - </dev/null", "standard input: the file is empty");
}

TEST_CASE("a pipe is read once, whatever index types it needs", "[tool]") {
  shell user;
  user.write("wide.mtx", banner("coordinate real general") + "1 3000000000 1\n1 3000000000 2\n");
  const int status = user.run_plain("inspect - --backend host", "cat wide.mtx |");
  if (kernels::is_built_index<std::int64_t, std::int64_t>) {
    check_contains(user.read("out"), "2999999999");
  } else {
    CHECK(status == 2);
    check_contains(user.read("err"), "needs 64-bit indices");
  }
}

TEST_CASE("vectors and coordinates may be plain columns or CSV", "[tool]") {
  shell user;
  for (const char* text : {"8.0e+00\n1.2e+01\n", ",0\n0,8.0\n1,12.0\n", "8,12\n"}) {
    user.write("b.txt", text);
    CHECK_FALSE(user.run("solve a.mtx --rhs b.txt --output x.mtx").contains("right_hand_sides"));
    check_solution(user, {1, 2});
  }
  user.write("v.txt", "1\n2\n");
  user.run("multiply a.mtx v.txt --output x.mtx");
  check_solution(user, {8, 12});
  user.check_error("inspect v.txt", "v.txt:1: this is not Matrix Market");
  user.write("b.txt", "0\n8.0\n12.0\n");
  user.check_error("solve a.mtx --rhs b.txt", "b.txt:1: this is 3 x 1, but A has 2 rows");
  check_contains(user.read("err"), "header=False");
  user.write("b.txt", "l2\n8\n");
  user.check_error("solve a.mtx --rhs b.txt", "no line above this one begins with a number");

  const auto nodes = kernels::generate_coordinates<double>("beam-3");
  std::string csv = "x,y,z\n", ones;
  for (std::int64_t i = 0; i < nodes.extent(0); ++i) {
    for (int j = 0; j < 3; ++j) csv += std::to_string(nodes(i, j)) + (j < 2 ? "," : "\n");
    ones += "1 0 0\n0 1 0\n0 0 1\n";
  }
  user.write("nodes.csv", csv);
  user.write("shifts.txt", ones);
  const auto residual = [&](const std::string& flags) -> double {
    return user.run("solve beam-3 --preconditioner amg " + flags).at("relative_residual");
  };
  CHECK(residual("--coordinates nodes.csv") == residual("--coordinates beam-3"));
  CHECK(residual("--block-size 3 --near-null-space shifts.txt") == residual("--block-size 3"));

  user.write("z.mtx", banner("coordinate complex general") + "2 2 2\n1 1 0 1\n2 2 0 1\n");
  user.write("parts.txt", "8 4\n9 3\n");
  user.check_error("solve z.mtx --rhs parts.txt", "the real and imaginary parts");
  if (kernels::is_built_scalar<std::complex<double>>) {
    user.write("z.txt", "8+4i\n9+3i\n");
    user.run("multiply z.mtx z.txt --output x.mtx");
    CHECK(user.read("x.mtx") == banner("array complex general") + "2 1\n-4 8\n-3 9\n");
  }
}

TEST_CASE("solve takes several right-hand sides, and reports the worst", "[tool]") {
  shell user;
  user.write("b.csv", "8,0,4\n12,0,2\n");
  for (const std::string order : {"none", "rcm"}) {
    const auto solved = user.run(
        "solve a.mtx --solver cg --rhs b.csv --output x.mtx --history h.csv --reorder " + order);
    check_solution(user, {1, 2, 0, 0, 1, 0});
    CHECK(solved.at("status") == "converged");
    CHECK(solved.at("iterations") == 2);
    REQUIRE(solved.at("right_hand_sides").size() == 3);
    CHECK(solved.at("right_hand_sides").at(1).at("column") == 2);
    CHECK(solved.at("right_hand_sides").at(1).at("iterations") == 0);
  }
  CHECK(user.read("h.csv").starts_with("iteration,relative_residual,column\n0,1,1\n"));
  check_contains(user.read("h.csv"), "\n0,1,3\n");

  user.write("b.csv", "0,8\n0,12\n");
  const auto limited = user.run("solve a.mtx --solver cg --rhs b.csv --max-iterations 1", 1);
  const auto& columns = limited.at("right_hand_sides");
  CHECK(columns.at(0).at("status") == "converged");
  CHECK(limited.at("status") == "iteration_limit");
  CHECK(limited.at("relative_residual") == columns.at(1).at("relative_residual"));
  CHECK(limited.at("hint") == columns.at(1).at("hint"));
  user.write("none.mtx", banner("array real general") + "2 0\n");
  user.check_error("solve a.mtx --rhs none.mtx", "no columns");
}

#if KERNELS_TEST_ARCHIVES
TEST_CASE("each input takes its own member of a SuiteSparse archive", "[tool]") {
  shell user;
  make_archive(user);
  CHECK(user.run("inspect saved.tar.gz").at("frobenius") == 7);
  CHECK(user.run("inspect -", 0, "cat saved.tar.gz |").at("frobenius") == 7);
  CHECK(user.run("inspect saved.tar.gz:p_M.mtx").at("frobenius") == 3);
  CHECK(user.run("inspect saved.tar.gz:p/p_M.mtx").at("frobenius") == 3);
  check_contains(user.run("solve saved.tar.gz --output x.mtx").at("note"), "p/p_b.mtx");
  check_solution(user, {1, 1});
  user.run(
      "solve saved.tar.gz --rhs saved.tar.gz --coordinates saved.tar.gz --preconditioner amg "
      "--output x.mtx");
  check_solution(user, {1, 2});

  user.write("p/p.mtx", banner("coordinate real general") + "2 2 1\n3 1 1\n");
  prepare(user,
          "tar cf a.tar a.mtx && tar czf bad.tgz ./p && tar czf notes.tgz p/p_notes.txt && "
          "mkdir q && cp a.mtx q/q.mtx && tar czf two.tgz q p");
  CHECK(user.run("inspect a.tar").at("frobenius") == 7);
  user.check_error("inspect bad.tgz", "bad.tgz:./p/p.mtx:3: the row index 3");
  user.check_error("inspect notes.tgz", "not Matrix Market, nor an archive with a .mtx file");
  user.check_error("inspect two.tgz", "holds both q/q.mtx and p/p.mtx");
  user.check_error("solve a.tar --rhs a.tar", "no NAME/NAME_b.mtx; name a member as");
  user.check_error("inspect saved.tar.gz:M.mtx", "one of p/p_M.mtx, p/p.mtx");
  user.check_error("solve a.mtx --preconditioner amg --near-null-space a.tar", "name a member");
  user.check_error("inspect a.mtx:b.mtx", "not a tar archive");
  user.write("cut.tar", user.read("a.tar").substr(0, 540));
  user.check_error("inspect cut.tar", "the archive is damaged");
}

TEST_CASE("an archive is checked to its end, and its expansion is limited", "[tool]") {
  shell user;
  prepare(user,
          "head -c 1000000 /dev/zero >rest && tar czf a.tgz a.mtx rest && "
          "truncate -s 100M rest && tar czf vast.tgz rest a.mtx");
  CHECK(user.run("inspect a.tgz").at("nnz") == 4);
  std::string packed = user.read("a.tgz");
  user.write("a.tgz", packed.substr(0, packed.size() - 4));
  user.check_error("inspect a.tgz", "cut short");
  ++packed[packed.size() - 8];  // the CRC
  user.write("a.tgz", packed);
  user.check_error("inspect a.tgz", "the gzip data is damaged");

  user.check_error("inspect vast.tgz:a.mtx", "expands past the limit");
  CHECK(user.run_plain("inspect - --backend host", "cat vast.tgz |") == 2);
  check_contains(user.read("err"), "standard input: the gzip data expands past the limit");
}
#else
TEST_CASE("a program without libarchive says so", "[tool]") {
  shell user;
  make_archive(user);
  user.check_error("inspect saved.tar.gz", "built without libarchive");
}
#endif

TEST_CASE("a file whose boundary rows have a penalty is solved for all its rows", "[tool]") {
  shell user;
  user.write("a.mtx", banner("coordinate real symmetric") +
                          "3 3 5\n1 1 1e30\n2 1 -1\n2 2 2\n3 2 -1\n3 3 1e30\n");
  user.write("b.txt", "1e30\n0\n3e30\n");
  CHECK(user.run("solve a.mtx --rhs b.txt --output x.mtx").at("scaled_residual") <= 1e-8);
  check_solution(user, {1, 2, 3});
}

TEST_CASE("SciPy's unsigned integers are read, and other binary files are named", "[tool]") {
  shell user;
  user.write("u.mtx", banner("coordinate unsigned-integer general") + "%\n2 2 2\n1 1 3\n1 2 4\n");
  const auto found = user.run("inspect u.mtx");
  CHECK(found.at("frobenius") == 5);
  CHECK(found.at("file_field") == "unsigned-integer");
  user.write("a.npz", std::string("PK\3\4\x14\0\0\0\n", 9));
  user.check_error("inspect a.npz", "a.npz:1: the file is binary, not Matrix Market");
  user.check_error("solve a.mtx --rhs a.npz", "binary, not Matrix Market or columns of numbers");
}

}  // namespace test
