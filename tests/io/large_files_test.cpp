// Files of many runs, which several threads share, and the limits on a file.
#include <zlib.h>

#include <map>
#include <random>

#include "io/reader_properties.hpp"
#include "support/reference.hpp"

namespace test {
namespace {

using types = narrowest<any_scalar>;

auto read_with(int threads, const std::string& path) {
  return kernels::read_matrix_market<any_scalar, types::index, types::offset>(
      kernels::host_exec(threads), path);
}

std::string repeated(const std::string& line, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += line;
  return text;
}

}  // namespace

TEST_CASE("a long file's duplicates add in its order at any thread count", "[io]") {
  const bool symmetric = GENERATE(false, true);
  constexpr int order = 300;
  constexpr int count = 100000;
  std::string text = banner(symmetric ? "coordinate real symmetric" : "coordinate real general") +
                     "300 300 100000\n";
  list<std::map<std::int64_t, any_scalar>> sums(order);
  std::mt19937 random(1);
  for (int k = 0; k < count; ++k) {
    // At first the rows rise, so that a band can skip runs.
    const auto i = static_cast<int>(k < count / 2 ? k * order / count : random() % order);
    const auto j = static_cast<int>(random() % (symmetric ? i + 1 : order));
    const char* word = std::array{"1e17", "1", "-1e17", "+3."}[random() % 4];
    text += std::to_string(i + 1) + " " + std::to_string(j + 1) + " " + word +
            (k % 1000 == 0 ? "\r\n% a note\n" : "\n");
    sums[i][j] += scalar<any_scalar>(std::stod(word));
    if (symmetric) sums[j][i] = sums[i][j];
  }
  list<plain_matrix<any_scalar>::row> expected;
  for (const auto& row : sums) expected.emplace_back(row.begin(), row.end());

  const scratch_folder folder;
  const std::string path = folder.write("a.mtx", text);
  for (const int threads : {1, 2, 7}) CHECK((to_plain(read_with(threads, path)).rows == expected));
}

TEST_CASE("a long file's first fault is named with its line", "[io]") {
  const scratch_folder folder;
  const std::string many = repeated("2 1 1\n\n", 100000);
  const auto check_long = [&](const char* kind, const std::string& body, const char* fault) {
    const std::string path = folder.write("a.mtx", banner(kind) + body);
    for (const int threads : {1, 5}) {
      check_refused<kernels::file_error>(fault, [&] { read_with(threads, path); });
    }
  };
  const char* const general = "coordinate real general";
  const char* const skew = "coordinate real skew-symmetric";
  check_long(general, "2 2 200002\n" + many + "1 1 x\n" + many + "1 1 y\n", ":200003: 'x' is not");
  check_long(general, "2 2 99999\n" + many + many + "1 1 x\n", ":200001: there are more entries");
  check_long(general, "2 2 100001\n" + many, ":200002: the file ends after 100000 entries");
  check_long(skew, "2 2 200001\n" + many + "1 1 1\n" + many, ":200003: the diagonal of a skew");
  check_long(skew, "2 2 200001\n" + many + "1 2 1\n" + many, ":200003: both (1, 2) and (2, 1)");

  const std::string longest = "1 1" + std::string((1 << 20) - 4, ' ') + "5";
  const std::string path = folder.write("b.mtx", banner(general) + "1 1 1\n" + longest + "\r\n");
  CHECK(to_plain(read_with(2, path)).rows[0][0].second == any_scalar{5});
  check_long(general, "2 2 100001\n" + many + " " + longest + "\n", ":200003: the line is longer");
  check_long(general, "1 1 1\n" + std::string(5 << 20, '1'), ":3: the line is longer");
#if KERNELS_HAS_INDEX_32
  check_refused<kernels::size_error>("c.mtx:2: 3000000000 entries need 64-bit offsets", [&] {
    read_with(2, folder.write("c.mtx", banner(general) + "2 2 3000000000\n" + many));
  });
#endif
}

TEST_CASE("gzip data that expands past the limit is refused", "[io]") {
  const scratch_folder folder;
  const auto packed = [&](const std::string& text) {
    gzFile file = gzopen(folder.path("part").c_str(), "wb9");
    gzputs(file, text.c_str());
    gzclose(file);
    return folder.read("part");
  };
  const std::string head = packed(banner("coordinate real general") + "1 1 0\n");
  const std::string mebibyte = packed(std::string((1 << 20) - 1, '%') + "\n");
  CHECK(read_with(2, folder.write("a.gz", head + repeated(mebibyte, 3))).rows() == 1);
  // A ratio just over the limit must be refused as early as a vast one.
  const std::string padded = mebibyte + repeated(packed("%\n"), 40);
  REQUIRE((padded.size() > (1 << 20) / 600 && padded.size() < (1 << 20) / 510));
  check_refused<kernels::file_error>("b.gz: the gzip data expands past the limit", [&] {
    read_with(2, folder.write("b.gz", head + repeated(padded, 80)));
  });

  // What we write ourselves stays below the ratio, even if it is all zeros.
  constexpr std::int64_t zeros = 2000000;
  kernels::write_matrix_market(folder.path("c.gz"), vector<any_scalar>(exec(), "zeros", zeros));
  CHECK(std::ssize(folder.read("c.gz")) * 500 > zeros * (is_complex<any_scalar> ? 4 : 2));
}

TEMPLATE_LIST_TEST_CASE("damaged files are read consistently, or refused", "[io]", scalars) {
  using indices = narrowest<TestType>;
  const reader_properties<TestType, typename indices::index, typename indices::offset> properties;
  const std::string symbols = std::string("0123456789 \t\n\r%+-.eD,\xff") + '\0';
  std::mt19937 random(2);
  int accepted = 0;
  const auto samples = sample_files();
  constexpr int trials = 500;
  for (int trial = 0; trial < trials; ++trial) {
    std::string text = samples[trial % samples.size()];
    const std::size_t body = text.find('\n');
    for (int change = 0; change <= trial % 2; ++change) {
      const std::size_t at = body + random() % (text.size() - body);
      text.replace(at, random() % 2, random() % 3, symbols[random() % symbols.size()]);
    }
    CAPTURE(text);
    accepted += properties.check(text) ? 1 : 0;
  }
  CHECK(accepted > trials / 10);
  CHECK(accepted < trials * 9 / 10);
}

}  // namespace test
