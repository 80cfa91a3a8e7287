#include <zlib.h>

#include <regex>

#include "support/files.hpp"
#include "support/reference.hpp"

namespace test {
namespace {

template <class T>
using rows = list<typename plain_matrix<T>::row>;

template <class T = any_scalar, class Types = narrowest<T>>
plain_matrix<T> parse(const std::string& text) {
  const scratch_folder folder;
  return to_plain(kernels::read_matrix_market<T, typename Types::index, typename Types::offset>(
      exec(), folder.write("a.mtx", text)));
}

template <class T = any_scalar>
void check_fault(const std::string& text, int line, const std::string& cause) {
  const std::string message = message_of<kernels::file_error>([&] { parse<T>(text); });
  check_contains(message, line > 0 ? "/a.mtx:" + std::to_string(line) + ": " : "/a.mtx: ");
  check_contains(message, cause);
}

std::string general() { return banner("coordinate real general"); }

template <class T>
T number(const std::string& spelling) {
  return parse<T>(general() + "1 1 1\n1 1 " + spelling).rows[0][0].second;
}

std::string compressed(const std::string& text) {
  const scratch_folder folder;
  gzFile file = gzopen(folder.path("z").c_str(), "wb");
  gzputs(file, text.c_str());
  gzclose(file);
  return folder.read("z");
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("entries are sorted and merged, and zeros kept", "[io]", matrix_types) {
  using T = typename TestType::scalar;
  const auto a = parse<T, TestType>(general() + "3 4 5\n3 4 1\n1 2 0\n3 1 2\n3 4 5\n1 1 7\n");
  CHECK(a.cols == 4);
  CHECK(a.rows == rows<T>{{{0, 7}, {1, 0}}, {}, {{0, 2}, {3, 6}}});
}

TEST_CASE("a file as people save it gives the same matrix", "[io]") {
  const std::string clean = general() + "2 2 2\n1 2 1.5\n2 1 -3\n";
  const auto replaced = [&](const char* from, const char* to) {
    return std::regex_replace(clean, std::regex(from), to);
  };
  const list<std::string> variants{
      clean,
      replaced("\n", "\r\n"),
      replaced("\n", "\r"),
      replaced("\n", "\r\r\n"),
      replaced("\n", "\t \n\n% a comment\n  "),
      replaced("\n", " % a note\n"),
      replaced(" ", "\t\t"),
      replaced("matrix coordinate real", "MATRIX Coordinate Double"),
      replaced("%%MatrixMarket", "%matrixmarket"),
      replaced("1 2 1.5", "1.000e+00 +2 +1.5"),
      "\xEF\xBB\xBF" + clean,
      "\n% MatrixMarket matrix from a mesher\n" + clean,
      clean.substr(0, clean.size() - 1),
      compressed(clean),
      compressed(clean.substr(0, 55)) + compressed(clean.substr(55)) + std::string(9, '\0'),
  };
  for (const std::string& text : variants) {
    CAPTURE(text);
    CHECK(parse(text).rows == rows<any_scalar>{{{1, 1.5}}, {{0, -3}}});
  }
}

TEST_CASE("line numbers survive a CR LF that falls between two buffers", "[io]") {
  for (const char* shift : {"", " "}) {
    std::string text = shift + general() + "1 1 1\n";
    for (int i = 0; i < 1200000; ++i) text += "\r\n";
    check_fault(text + "1 1 x", 1200003, "not a number");
  }
}

TEMPLATE_LIST_TEST_CASE("numbers in C's and Fortran's spellings", "[io]", scalars) {
  using T = TestType;
  for (const char* three :
       {"3", "+3.", "0.3D+01", "30d-1", ".3E1", "0.3Q1", "0.3+001", "0x1.8p1"}) {
    CAPTURE(three);
    CHECK(number<T>(three) == T{3});
  }
  CHECK(number<T>("1e-400") == T{0});
  CHECK(number<T>("1e-99999999999999999999") == T{0});
  CHECK(std::signbit(std::real(number<T>("-1D-400"))));
  CHECK(number<T>("1e-42") == scalar<T>(1e-42));
  CHECK(number<T>("-Infinity") == -inf<T>);
  CHECK(std::isnan(std::real(number<T>("NaN"))));
  check_fault<T>(general() + "1 1 1\n1 1 1e400", 3, "'1e400' is too large");
  if (sizeof(real_t<T>) == 4)
    check_fault<T>(general() + "1 1 1\n1 1 1e39", 3, "too large for float");
  for (const std::string bad : {"1e", "1.5.2", "--1", "1-2", "3x", "+", "50%"}) {
    check_fault<T>(general() + "1 1 1\n1 1 " + bad, 3, "'" + bad + "' is not a number");
  }
}

TEMPLATE_LIST_TEST_CASE("every field and symmetry", "[io]", scalars) {
  using T = TestType;
  const auto read = [](const char* kind, const char* body) {
    return parse<T>(banner(kind) + body).rows;
  };
  const rows<T> symmetric{{{0, 1}, {1, 5}}, {{0, 5}}};
  CHECK(read("coordinate real symmetric", "2 2 2\n1 1 1\n2 1 5") == symmetric);
  CHECK(read("coordinate integer symmetric", "2 2 3\n1 1 1\n1 2 2\n1 2 3") == symmetric);
  CHECK(read("coordinate unsigned-integer symmetric", "2 2 2\n1 1 1\n2 1 5") == symmetric);
  CHECK(read("coordinate pattern symmetric", "3 3 2\n2 1\n2 3") ==
        rows<T>{{{1, 1}}, {{0, 1}, {2, 1}}, {{1, 1}}});
  CHECK(read("coordinate real skew-symmetric", "2 2 2\n1 1 0\n2 1 5") ==
        rows<T>{{{0, 0}, {1, -5}}, {{0, 5}}});
  CHECK(read("array real general", "2 2\n1\n2\n3\n0") ==
        rows<T>{{{0, 1}, {1, 3}}, {{0, 2}, {1, 0}}});
  CHECK(read("array real symmetric", "2 2\n1\n2\n3") ==
        rows<T>{{{0, 1}, {1, 2}}, {{0, 2}, {1, 3}}});
  CHECK(read("array real skew-symmetric", "2 2\n4") ==
        rows<T>{{{0, 0}, {1, -4}}, {{0, 4}, {1, 0}}});
  CHECK(read("array real general", "0 3").empty());
  CHECK(parse<T>("%%MatrixMarket vector coordinate real general\n2 1\n2 7").rows ==
        rows<T>{{}, {{0, 7}}});

  const std::string hermitian = banner("coordinate complex hermitian");
  if constexpr (is_complex<T>) {
    CHECK(parse<T>(hermitian + "2 2 1\n1 2 3 4").rows == rows<T>{{{1, T{3, 4}}}, {{0, T{3, -4}}}});
    CHECK(read("coordinate complex symmetric", "2 2 1\n1 2 3 4")[1][0].second == T{3, 4});
    check_fault<T>(hermitian + "2 2 1\n1 1 3 4", 3, "must be real");
    check_fault<T>(hermitian + "2 2 1\n1 1 3", 3, "a real and an imaginary part");
  } else {
    check_fault<T>(
        hermitian + "2 2 1\n1 2 3 4", 0,
        kernels::is_built_scalar<std::complex<T>> ? "a complex scalar" : "KERNELS_SCALARS");
  }
}

TEST_CASE("what is wrong or ambiguous is refused with file, line and cause", "[io]") {
  const std::string symmetric = banner("coordinate real symmetric");
  check_fault("", 0, "the file is empty");
  check_fault("2 2 1\n1 1 1\n", 1, "expected a banner");
  check_fault(std::string("\xFF\xFE%\0%\0M\0", 8), 1, "UTF-16");
  check_fault(std::string("\x93NUMPY\1\0v\0{", 11), 1, "binary, not Matrix Market");
  check_fault(std::string(3 << 20, '\0'), 1, "binary, not Matrix Market");
  check_fault("\x89HDF\r\n\x1a\n", 1, "not Matrix Market");
  check_fault(banner("array unsigned-integer general") + "1 1\n-2\n", 3, "'-2' is negative");
  check_fault(banner("array unsigned-integer general") + "1 1\n2.5\n", 3, "not a whole number");
  check_fault(banner("array unsigned-integer skew-symmetric"), 1, "has no signs");
  check_fault(banner("array automatic general"), 1, "not one of real");
  check_fault("%%MatrixMarket matrix coordinate real\n", 1, "5 words");
  check_fault("%%MatrixMarket;matrix;array;real;general\n1;1\n", 1, "not commas or semicolons");
  check_fault("%%MatrixMarket\u00a0matrix array real general\n1 1\n", 1, "a no-break space");
  check_fault("\"%%MatrixMarket matrix array real general\"\n", 1, "remove the quotation marks");
  check_fault(banner("coordinate rational general"), 1, "field is 'rational', not one of real");
  check_fault(banner("array pattern general"), 1, "cannot be a pattern");
  check_fault(general(), 1, "ends before the size line");
  check_fault(general() + "2 2\n", 2, "(rows, columns, entries)");
  check_fault(general() + "2 -2 0\n", 2, "negative");
  check_fault(general() + "2 2 2\n1 1 1\n", 3, "ends after 1 entries, but the size line gives 2");
  check_fault(general() + "2 2 1\n1 1 1\n\n2 2 1\n", 5, "more entries than the 1");
  check_fault(general() + "2 2 1\n0 1 1\n", 3, "counts from 1");
  check_fault(general() + "2 2 1\n1 3 1\n", 3, "column index 3 is outside 1 to 2");
  check_fault(general() + "2 2 1\n1.5 1 1\n", 3, "not a whole number");
  check_fault(general() + "2 2 1\n99999999999999999999 1 1\n", 3, "too large");
  check_fault(general() + "2 2 1\n1 1 1,5\n", 3, "write decimals with a point");
  check_fault(general() + "2 2 1\n1;1;1\n", 3, "not commas or semicolons");
  check_fault(general() + "2 2 1\n1 1 \u22121\n", 3, "a typeset minus");
  check_fault(general() + "2 2 1\n1\u00a01 1\n", 3, "a no-break space");
  check_fault(general() + "2 2 1\n\"1 1 1\"\n", 3, "remove the quotation marks");
  check_fault(general() + "2 2 1\n18446744073709551617 1 1\n", 3, "too large");
  check_fault(general() + "2 2 1\n1 1 1 0\n", 3, "has 4 fields");
  check_fault(general() + "2 2 1\n1 1 \x1b[2J\n", 3, "'\\x1b[2J'");
  check_fault(general() + "%" + std::string(1 << 20, 'x') + "\n", 2, "longer than the limit");
  check_fault(banner("coordinate integer general") + "1 1 1\n1 1 2.5", 3, "banner says integer");
  check_fault(banner("array real general") + "2 2\n1 2\n3 4\n", 3, "expected one value");
  check_fault(symmetric + "2 3 0\n", 2, "not square");
  check_fault(symmetric + "3 3 4\n2 1 1\n1 3 1\n%\n1 2 1\n3 3 1\n", 6, "both (1, 2) and (2, 1)");
  check_fault(banner("coordinate real skew-symmetric") + "2 2 1\n1 1 1\n", 3, "must be zero");

  const std::string whole = compressed(general() + "1 1 1\n1 1 1\n");
  check_fault(whole.substr(0, whole.size() - 3), 0, "cut short");
  check_fault(whole.substr(0, whole.size() - 8) + "checksum", 0, "damaged");
  const scratch_folder folder;
  using reader = kernels::matrix_market_reader;
  check_refused<kernels::file_error>("No such file", [&] { return reader(folder.path("none")); });
  check_refused<kernels::file_error>("Is a directory", [&] { return reader(folder.path()); });
}

TEST_CASE("the reader takes a source that gives few bytes at a time, or throws", "[io]") {
  using types = narrowest<any_scalar>;
  const std::string text = general() + "2 2 1\n2 1 7\n";
  std::size_t given = 0;
  kernels::matrix_market_reader reader("text", [&](char* bytes, std::size_t /*size*/) {
    const std::size_t count = text.copy(bytes, 1, given);
    given += count;
    return count;
  });
  CHECK(to_plain(reader.read<any_scalar, types::index, types::offset>()).rows ==
        rows<any_scalar>{{}, {{0, 7}}});
  check_refused<std::range_error>("mine", [] {
    return kernels::matrix_market_reader(
        "text", [](char*, std::size_t) -> std::size_t { throw std::range_error("mine"); });
  });
  check_refused("source of text is empty",
                [] { return kernels::matrix_market_reader("text", {}); });
}

TEST_CASE("memory follows the file, not its header", "[io]") {
  check_fault(general() + "2000000000 2000000000 999999999999999\n1 1 1\n", 3, "ends after 1");
  check_fault(banner("array real general") + "2000000000 2000000000\n1\n", 3, "ends after 1");
  CHECK(parse(general() + "1 2000000000 1\n1 2000000000 4\n").rows[0][0].first == 1999999999);
  check_refused<kernels::size_error>("a.mtx:2: a 1692314756768421204 x 4 matrix is past the limit",
                                     [] { parse(general() + "1692314756768421204 4 5\n"); });
#if KERNELS_HAS_INDEX_32
  check_refused<kernels::size_error>("a.mtx:2: a 3000000000 x 1 matrix needs 64-bit indices",
                                     [] { parse(general() + "3000000000 1 0\n"); });
#endif
}

TEST_CASE("either format reads as a dense matrix, once", "[io]") {
  using T = any_scalar;
  const scratch_folder folder;
  kernels::matrix_market_reader reader(
      folder.write("a.mtx", banner("coordinate real symmetric") + "2 2 3\n2 1 2\n2 1 3\n2 2 7\n"));
  CHECK(reader.header().entries == 3);
  const auto a = reader.read_dense<T>();
  CHECK(list<T>(a.data(), a.data() + a.size()) == list<T>{0, 5, 5, 7});
  check_refused("read already", [&] { reader.read_dense<T>(); });
}

}  // namespace test
