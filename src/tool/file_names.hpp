// What the names on the command line stand for.
#pragma once

#include <string>

#include "commands.hpp"

namespace kernels::tool {

/// Standard input for an input, and standard output for an output.
inline constexpr const char* standard_stream = "-";

/// A file, and the member that was named if it is an archive.
struct input_name {
  /// Splits ARCHIVE:MEMBER, unless a file has the whole name.
  explicit input_name(const std::string& name);
  /// Whether it can be read only once, as a pipe can.
  bool is_stream() const;

  std::string file, member;
};

/// The path that the library's writers take for an output.
std::string output_path(const std::string& name);

/// Whether writing to this output would replace a file that holds something.
bool replaces_data(const std::string& name);

/// Refuses an output that is an input or the other output, by any name, and a stream that two
/// inputs share.
void check_distinct_files(const request& what);

}  // namespace kernels::tool
