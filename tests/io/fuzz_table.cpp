// libFuzzer's entry for plain columns and CSV.
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <sstream>

#include "io/reader_properties.hpp"

namespace {

using entry =
    std::conditional_t<kernels::is_built_scalar<std::complex<float>>, std::complex<float>, double>;

struct table {
  std::int64_t rows = 0;
  std::vector<entry> values;  ///< empty if the text was refused

  bool operator==(const table& other) const {
    return rows == other.rows &&
           std::ranges::equal(values, other.values, test::same_or_both_nan<entry>);
  }
};

table read(const std::string& text) {
  static const test::scratch_folder folder;
  const std::string path = folder.write("b.csv", text);
  try {
    kernels::matrix_market_reader reader(path, kernels::open_bytes(path),
                                         kernels::matrix_market_banner::optional);
    if (reader.header().table_line == 0) return {};
    const auto a = reader.read_dense<entry>(kernels::host_exec(1));
    test::demand(a.size() > 0 && a.size() <= std::ssize(text), "a table has a byte for each value");
    return {a.extent(0), {a.data(), a.data() + a.size()}};
  } catch (const kernels::file_error& refusal) {
    const std::string_view message = refusal.what();
    test::demand(message.starts_with(path), "a refusal names the file");
    test::demand(std::ranges::all_of(message, [](char c) { return c >= ' ' && c <= '~'; }),
                 "a refusal is printable");
    return {};
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose the names

/// Writes samples into the last argument, if that is a folder.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const std::filesystem::path corpus = (*argv)[*argc - 1];
  for (int k = 0; const char* const sample :
                  {"1.5 2\n-3e1 4\n", "b1,b2\n1,2.5\n3,4\n", ",0,1\n0,1.0,2.0\n1,3.0,4.0\n",
                   "x;y\n1,5;2\n1.234,5;4\n", "\"\",\"x\"\n\"1\",0.5\n\"2\",\"7,25\"\n",
                   "# c\n(1+2j)\t3-4i\n nan\tinf\n"})
    std::ofstream(corpus / ("sample-" + std::to_string(k++))) << sample;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  const table found = read(text);
  if (found.values.empty() ||
      std::ranges::any_of(text, [](char c) { return c != '\n' && c != '\t' && c < ' '; }))
    return 0;
  std::string windows = "\xef\xbb\xbf";
  for (const char c : text) windows += c == '\n' ? std::string("\r\n") : std::string(1, c);
  test::demand(read(windows) == found, "a byte-order mark and CR LF change nothing");
  test::demand(read(text + "\n\n") == found, "blank lines at the end change nothing");
  return 0;
}

// NOLINTEND(readability-identifier-naming)
