// libFuzzer's entry. docs/testing.md says how to run it.
#include <cstddef>
#include <cstdint>
#include <fstream>

#include "io/reader_properties.hpp"

template <class T>
static void check_if_built(const std::string& text) {
  if constexpr (kernels::is_built_scalar<T>) {
    static const test::reader_properties<T, std::int32_t, std::int32_t> properties;
    properties.check(text);
  }
}

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose the names

/// Writes the samples into the last argument, if that is a folder.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const std::filesystem::path corpus = (*argv)[*argc - 1];
  for (int k = 0; const std::string& sample : test::sample_files()) {
    std::ofstream(corpus / ("sample-" + std::to_string(k++))) << sample;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  if (size % 2 == 0) {
    check_if_built<double>(text);
  } else {
    check_if_built<std::complex<float>>(text);
  }
  return 0;
}

// NOLINTEND(readability-identifier-naming)
