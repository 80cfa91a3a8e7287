#include "support/files.hpp"
#include "support/fixture.hpp"

namespace test {
namespace {

template <class T = any_scalar>
list<list<T>> table_of(const std::string& text) {
  const scratch_folder folder;
  const auto a = kernels::matrix_market_reader("b", kernels::open_bytes(folder.write("b", text)),
                                               kernels::matrix_market_banner::optional)
                     .read_dense<T>();
  list<list<T>> lines;
  for (std::int64_t i = 0; i < a.extent(0); ++i) {
    list<T>& line = lines.emplace_back();
    for (std::int64_t j = 0; j < a.extent(1); ++j) line.push_back(a(i, j));
  }
  return lines;
}

void check_tables(const list<list<any_scalar>>& expected, const list<std::string>& texts) {
  for (const std::string& text : texts) {
    CAPTURE(text);
    CHECK(table_of(text) == expected);
  }
}

void check_table_fault(const std::string& text, int line, const std::string& cause) {
  CAPTURE(text);
  const std::string message = message_of<kernels::file_error>([&] { table_of(text); });
  check_contains(message, "b:" + std::to_string(line) + ": ");
  check_contains(message, cause);
}

}  // namespace

TEST_CASE("one column reads as programs and spreadsheets save it", "[io]") {
  check_tables({{8.5}, {-3}},
               {"8.500000000000000000e+00\n-3.000000000000000000e+00\n",  // numpy.savetxt
                "# load 2\n8.5\n-3 # the last\n",
                "   8.5000000e+00\n  -3.0000000e+00\n",  // MATLAB's save -ascii
                "% load\n0.85D+01\n-3",
                ",0\n0,8.5\n1,-3.0\n",  // pandas
                "\t0\n0\t8.5\n1\t-3.0\n", ",b\nleft,8.5\nright,-3.0\n",
                "\"\",\"x\"\n\"1\",8.5\n\"2\",-3\n",  // R's write.csv, write.csv2 and write.table
                "\"\";\"x\"\n\"1\";8,5\n\"2\";-3\n", "\"x\"\n\"1\" 8.5\n\"2\" -3\n",
                "\ufeff8.5\r\n-3\r\n\r\n", "Load case 2\n\nb\n8.5\n-3\n", "\"8,5\"\n-3\n",
                ",8.5,\n,-3,\n,,\n", banner("array real general") + "2 1\n8.5\n-3\n"});
}

TEST_CASE("several columns read with any separator", "[io]") {
  check_tables(
      {{1.5, 4}, {9, -0.25}},
      {"1.5 4\n9   -0.25\n", "1.5,4\r9,-.25\r", "1.5, 4,\n9, -0.25,\n", "1.5,\t4\n9,\t-0.25\n",
       " 1.5\t 4\t\n 9\t-0.25\t\n", "1.5;4\n9;-0.25\n", "sep=;\nx;y\n1,5;4\n9;-0,25\n",
       "1,5\t4\n9\t-2,5E-01\n", "\"1,5\",4\n9,\"-0,25\"\n", "\"1.5\",\"4\"\n\"9\",\"-0.25\"\n",
       ",0,1\n0,1.5,4.0\n1,9.0,-0.25\n", "\"V1\" \"V2\"\n\"3\" 1.5 4\n\"7\" 9 -0.25\n",
       "Nodes,\n\"x, in m\",L\xe4nge\n1.5,4\n,\n9,-0.25\n"});
  check_tables({{8, 4}, {9, 3}}, {"8,4\n9,3\n", "b1,b2\n8,04\n9,3\n", "\tTitle\n8 4\n9 3\n"});
  check_tables({{1, 4}, {2, 3}}, {"1.0,4\n2,3\n", ",a,b\n0,1,4\n1,2,3\n"});
  check_tables({{1.125, 0.125}}, {"1,125;0,125\n", "1.125;0.125\n"});
  check_tables({{0}, {1}, {2}}, {"0\n1\n2\n"});
}

TEMPLATE_LIST_TEST_CASE("a table's numbers may be complex, and must fit the type", "[io]",
                        scalars) {
  using T = TestType;
  const list<std::string> spellings{
      " (1.5e+00-2.5e-01j)\n (0.0e+00+2.0e+00j)\n (3.0e+00+0.0e+00j)\n", "(1.5+-0.25j)\n2j\n3\n",
      "1.5-0.25i\n0+2i\n3+0i\n", ",z\n0,1.5 - 0.25im\n1,2E+00j\n2,3\n"};
  for (const std::string& text : spellings) {
    if constexpr (is_complex<T>) {
      CHECK(table_of<T>(text) == list<list<T>>{{T{1.5, -0.25}}, {T{0, 2}}, {T{3, 0}}});
    } else {
      check_refused<kernels::file_error>("the file is complex", [&] { table_of<T>(text); });
    }
  }
  if (sizeof(real_t<T>) == 4) {
    check_refused<kernels::file_error>("row 2 and column 1 is too large for float",
                                       [] { table_of<T>("1\n1e39\n"); });
  }
}

TEST_CASE("a long table keeps its order", "[io]") {
  std::string text;
  list<list<any_scalar>> expected;
  for (int i = 0; i < 40000; ++i) {
    text += std::to_string(-i) + ".0 " + std::to_string(i % 7) + "\n";
    expected.push_back({scalar<any_scalar>(-i), scalar<any_scalar>(i % 7)});
  }
  CHECK((table_of(text) == expected));
}

TEST_CASE("an ambiguous or wrong table is refused with line and cause", "[io]") {
  check_table_fault("8,5\n9,05\n", 2, "'9,05' may be two numbers, or one with a decimal comma");
  check_table_fault("8,5\n-0,5\n", 2, "decimal comma");
  check_table_fault("8,5E+01\n9,5E+01\n", 1, "decimal comma");
  check_table_fault("0,333333333\n0,5\n", 1, "decimal comma");
  check_table_fault("b\n8,5\n9,5\n", 2, "decimal comma");
  check_table_fault("8,5\n9\n", 2, "has 1 column, but line 1 has 2; commas part columns");
  check_table_fault("8\n9,5\n", 2, "write decimals with a point");
  check_table_fault("8,4;\n9,3;\n", 1, "holds a comma");
  check_table_fault("2;3\n1,234;5\n", 2, "'1,234' may have decimals or a thousands separator");
  check_table_fault("1.234;5\n", 1, "thousands separator");
  check_table_fault("\"1,234.5\"\n", 1, "thousands separators");
  check_table_fault("1.5;2\n2,5;3\n", 2, "has a comma, but line 1 has a point");
  check_table_fault("0,8.0\n1,9.0\n", 1, "counts the rows");
  check_table_fault("node x y\n1 0.5 0\n2 0 0.5\n", 2, "counts the rows");
  check_table_fault("\"1\" 8\n7 9\n", 2, "a row's name");
  check_table_fault("5,2,3\n4,,6\n", 2, "column 2 is empty");
  check_table_fault("5\t2\t3\n\t4\t6\n", 2, "column 1 is empty");
  check_table_fault(",5\n,6\n7,8\n", 3, "column 1 is filled here");
  check_table_fault("x,y\n,0.5\n2,3\n", 2, "column 1 is empty");
  check_table_fault("x,y\n#DIV/0!,0.5\n2,3\n", 2, "'#DIV/0!' is not a number");
  check_table_fault("n/a\n2\n", 1, "'n/a' is not a number");
  check_table_fault("1 2\n3 4 5\n", 2, "has 3 columns");
  for (const std::string bad : {"NA", "#N/A", "8x", "50%", "1+i", "j", "Total"})
    check_table_fault("1\n" + bad + "\n", 2, "'" + bad + "' is not a number");
  check_table_fault("\u22128\n9\n", 1, "a typeset minus");
  check_table_fault("a,8\nb,9\n", 1, "no line begins with a number: found 'a,8'");
  check_table_fault("%%MatrixMarkt matrix coordinate real general\n2 1 1\n2 1 5\n", 2, "banner");
  check_table_fault("\"%%MatrixMarket matrix array real general\"\n", 1, "quotation marks");
  check_table_fault(std::string("PK\3\4\0\0", 6), 1, "binary, not Matrix Market or columns");
  check_table_fault(std::string("\xFF\xFE"
                                "8\0\n\0",
                                6),
                    1, "UTF-16");
}

TEST_CASE("any text is read as a table or refused, whatever its line endings", "[io]") {
  const list<std::string> pieces{"0", "1", "2.5", "1,5", "-", "e", "j", "(",  ")",  ",", ",",
                                 ";", " ", "\t",  "\"",  "#", "%", "x", "\n", "\n", "\n"};
  const auto outcome = [](std::string text) -> std::string {
    const auto bytes = [&text](char* to, std::size_t size) {
      const std::size_t count = text.copy(to, size);
      text.erase(0, count);
      return count;
    };
    try {
      kernels::matrix_market_reader reader("b", bytes, kernels::matrix_market_banner::optional);
      const auto a = reader.read_dense<any_scalar>();
      REQUIRE(a.size() == reader.header().entries);
      return std::to_string(a.extent(0)) + " x " + std::to_string(a.extent(1));
    } catch (const kernels::file_error& refusal) {
      return refusal.what();
    }
  };
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text, windows;
    for (int k = 0; k <= trial % 12; ++k) {
      const std::string& piece = pieces[random() % pieces.size()];
      text += piece;
      windows += piece == "\n" ? "\r\n" : piece;
    }
    CAPTURE(text);
    const std::string found = outcome(text);
    REQUIRE(found == outcome(windows));
    if (!found.starts_with("b:")) ++accepted;
  }
  CHECK(accepted > 100);
}

}  // namespace test
