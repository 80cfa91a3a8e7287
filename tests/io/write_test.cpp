#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <clocale>
#include <csignal>
#include <cstring>

#include "support/files.hpp"
#include "support/reference.hpp"
#include "support/runner.hpp"

namespace test {
namespace {

using kernels::matrix_market_field;
using kernels::matrix_market_symmetry;

template <class T>
list<T> awkward_values() {
  using limits = std::numeric_limits<real_t<T>>;
  list<T> values = random_values<T>(20000, 1);
  for (const real_t<T> special : {limits::max(), limits::min(), limits::denorm_min(), -real_t<T>{0},
                                  limits::infinity(), limits::quiet_NaN(), -limits::quiet_NaN()}) {
    values.emplace_back(special);
  }
  return values;
}

template <class T>
bool same_bits(const T* found, const list<T>& values) {
  return std::memcmp(found, values.data(), values.size() * sizeof(T)) ==
         0;  // NOLINT: bits are meant
}

template <class T, class Types = narrowest<T>>
auto read_back(const std::string& path) {
  return kernels::read_matrix_market<T, typename Types::index, typename Types::offset>(path);
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("written files read back bit for bit", "[io]", scalars) {
  using T = TestType;
  const list<T> values = awkward_values<T>();
  plain_matrix<T> plain{5, {}};
  for (const T value : values) plain.rows.push_back({{std::ssize(plain.rows) % 5, value}});
  const scratch_folder folder;
  for (const char* name : {"a.mtx", "a.mtx.gz"}) {
    kernels::write_matrix_market(folder.path(name), plain.on_host());
    const auto sparse = read_back<T>(folder.path(name));
    REQUIRE(sparse.nnz() == std::ssize(values));
    CHECK(same_bits(sparse.values().data(), values));
    CHECK(sparse.column_indices()[13] == 3);

    kernels::write_matrix_market(folder.path(name), upload(values));
    const auto dense = kernels::read_dense_matrix_market<T>(folder.path(name));
    REQUIRE(dense.extent(0) == std::ssize(values));
    CHECK(same_bits(dense.data(), values));
  }
  CHECK(folder.read("a.mtx.gz").starts_with("\x1f\x8b"));
  CHECK(folder.count_files() == 2);
}

TEMPLATE_LIST_TEST_CASE("the writer keeps one half, if the matrix allows it", "[io]", scalars) {
  using T = TestType;
  const scratch_folder folder;
  const auto text = [&](const auto& a, matrix_market_symmetry symmetry,
                        matrix_market_field field = matrix_market_field::integer) {
    kernels::write_matrix_market(folder.path("a"), a, {symmetry, field});
    return folder.read("a");
  };
  const auto unsorted = plain_matrix<T>{2, {{{1, 2}, {0, 1000000}, {1, 3}}, {{0, 5}}}}.on_host();
  CHECK(text(unsorted, matrix_market_symmetry::symmetric) ==
        banner("coordinate integer symmetric") + "2 2 2\n1 1 1000000\n2 1 5\n");
  const auto skew = from_dense<T>({{0, -5}, {5, 0}}).on_host();
  CHECK(text(skew, matrix_market_symmetry::symmetric, matrix_market_field::pattern) ==
        banner("coordinate pattern symmetric") + "2 2 1\n2 1\n");
  const list<T> by_rows{0, -4, 4, 0};
  const kernels::matrix_view<const T, host_space> dense(by_rows.data(), 2, 2,
                                                        kernels::layout::row_major);
  CHECK(text(dense, matrix_market_symmetry::skew_symmetric) ==
        banner("array integer skew-symmetric") + "2 2\n4\n");
  if constexpr (is_complex<T>) {
    const auto a = from_dense<T>({{0, T{1, 2}}, {T{1, -2}, 0}}).on_host();
    CHECK(text(a, matrix_market_symmetry::hermitian, matrix_market_field::automatic) ==
          banner("coordinate complex hermitian") + "2 2 1\n2 1 1 -2\n");
  }

  const std::string before = text(dense, matrix_market_symmetry::general);
  CHECK(before == banner("array integer general") + "2 2\n0\n4\n-4\n0\n");
  check_refused("not symmetric: see (0, 1)",
                [&] { text(skew, matrix_market_symmetry::symmetric); });
  check_refused("not hermitian", [&] { text(dense, matrix_market_symmetry::hermitian); });
  check_refused("not symmetric", [&] {
    text(from_dense<T>({{1, 2}, {0, 1}}).on_host(), matrix_market_symmetry::symmetric);
  });
  check_refused("not an integer",
                [&] { text(upload<T>({scalar<T>(0.5)}), matrix_market_symmetry::general); });
  check_refused("neither dense", [&] {
    text(dense, matrix_market_symmetry::general, matrix_market_field::pattern);
  });
  CHECK(folder.read("a") == before);
  CHECK(folder.count_files() == 1);
}

TEMPLATE_LIST_TEST_CASE("the writer obeys the field, or refuses", "[io]", scalars) {
  using T = TestType;
  using enum matrix_market_field;
  const scratch_folder folder;
  const auto text = [&](const auto& a, matrix_market_field field) {
    kernels::write_matrix_market(folder.path("a"), a, {.field = field});
    return folder.read("a");
  };
  const auto x = upload<T>({2, scalar<T>(-0.5)});
  const auto twice = plain_matrix<T>{1, {{{0, 2}, {0, 3}}}}.on_host();
  CHECK(text(x, real) == banner("array real general") + "2 1\n2\n-0.5\n");
  CHECK(text(x, complex) == banner("array complex general") + "2 1\n2 0\n-0.5 0\n");
  CHECK(text(twice, real) == banner("coordinate real general") + "1 1 2\n1 1 2\n1 1 3\n");
  CHECK(text(twice, pattern) == banner("coordinate pattern general") + "1 1 1\n1 1\n");
  const std::string last = text(upload<T>({3, scalar<T>(-0.0)}), unsigned_integer);
  CHECK(last == banner("array unsigned-integer general") + "2 1\n3\n0\n");

  check_refused("(1, 0) is negative", [&] { text(upload<T>({1, -1}), unsigned_integer); });
  check_refused("9 is not a matrix_market_field", [&] { text(x, matrix_market_field{9}); });
  check_refused("9 is not a matrix_market_symmetry", [&] {
    kernels::write_matrix_market(folder.path("a"), twice, {matrix_market_symmetry{9}});
  });
  if constexpr (is_complex<T>) {
    check_refused("(1, 0) has an imaginary part", [&] { text(upload<T>({1, T{1, 2}}), real); });
    check_refused("(0, 0) has an imaginary part",
                  [&] { text(from_dense<T>({{T{1, 2}}}).on_host(), real); });
  }
  CHECK(folder.read("a") == last);
}

TEST_CASE("a failed write leaves the old file whole", "[io]") {
  const scratch_folder folder;
  const vector<any_scalar> x = upload(random_values<any_scalar>(20000, 1));
  const auto failure = [&](const std::string& path) {
    return message_of<kernels::file_error>([&] { kernels::write_matrix_market(path, x); });
  };
  const std::string path = folder.write("x.mtx", "old");

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit nearly_full{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &nearly_full);
  const std::string message = failure(path);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  check_contains(message, "x.mtx: cannot write: File too large");
  check_contains(failure(folder.path("missing/x.mtx")), "No such file or directory");
  check_contains(failure(folder.path()), "Is a directory");
  CHECK(folder.read("x.mtx") == "old");
  CHECK(folder.count_files() == 1);
}

TEST_CASE("a process that dies while it writes leaves the old file, and nothing else", "[io]") {
  const scratch_folder folder;
  const vector<any_scalar> x = upload(random_values<any_scalar>(20000, 1));
  const std::string path = folder.write("x.mtx", "old");
  const pid_t child = fork();
  if (child == 0) {
    const rlimit nearly_full{100000, 100000};
    std::signal(SIGXFSZ, [](int) { raise(SIGKILL); });
    setrlimit(RLIMIT_FSIZE, &nearly_full);
    kernels::write_matrix_market(path, x);
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
  CHECK(folder.read("x.mtx") == "old");
  const int unnamed = open(folder.path().c_str(), O_WRONLY | O_TMPFILE, 0600);
  CHECK(folder.count_files() == (unnamed >= 0 ? 1 : 2));
  close(unnamed);
}

TEST_CASE("writing keeps a link and a file's permissions", "[io]") {
  namespace fs = std::filesystem;
  const scratch_folder folder;
  const auto permissions = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::permissions(folder.write("target", "old"), permissions);
  fs::create_symlink("target", folder.path("link"));
  kernels::write_matrix_market(folder.path("link"), upload<any_scalar>({1}));
  CHECK(fs::is_symlink(folder.path("link")));
  CHECK(folder.read("target").starts_with("%%MatrixMarket"));
  CHECK(fs::status(folder.path("target")).permissions() == permissions);

  fs::create_symlink("later", folder.path("early"));
  kernels::write_matrix_market(folder.path("early"), upload<any_scalar>({1}));
  CHECK(folder.read("later") == folder.read("target"));
}

// NOLINTBEGIN(concurrency-mt-unsafe, bugprone-command-processor): it runs alone
TEST_CASE("a decimal-comma locale changes nothing", "[.][locale]") {
  using T = any_scalar;
  const scratch_folder folder;
  if (std::system(("localedef -i de_DE -f ISO-8859-1 " + folder.path("de")).c_str()) != 0) {
    skip("localedef cannot build de_DE; install the locales package");
  }
  setenv("LOCPATH", folder.path().c_str(), 1);
  REQUIRE(std::setlocale(LC_ALL, "de") != nullptr);
  REQUIRE(std::localeconv()->decimal_point == std::string(","));

  kernels::write_matrix_market(folder.path("x"), upload(list<T>(1234, 1.5)));
  check_contains(folder.read("x"), "\n1234 1\n1.5");
  const auto x = kernels::read_dense_matrix_market<T>(
      folder.write("y", banner("array real general") + "2 1\n2.5\n+0.35D1\n"));
  CHECK(list<T>{x(0, 0), x(1, 0)} == list<T>{2.5, 3.5});
  CHECK(std::localeconv()->decimal_point == std::string(","));
  std::setlocale(LC_ALL, "C");
}
// NOLINTEND(concurrency-mt-unsafe, bugprone-command-processor)

}  // namespace test
