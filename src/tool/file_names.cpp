#include "file_names.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <vector>

#include <kernels/core/error.hpp>

namespace kernels::tool {
namespace {

namespace fs = std::filesystem;

/// What a name leads to, whatever links lie between.
struct place {
  dev_t device;
  ino_t inode;
  mode_t type;
  std::string new_name;  ///< of a file that does not exist yet; the rest is then its folder's

  bool holds_data() const { return S_ISREG(type) || S_ISBLK(type) || !new_name.empty(); }
  bool operator==(const place&) const = default;
};

std::optional<place> existing_place(const std::string& name, int standard_descriptor) {
  struct stat found{};
  if ((name == standard_stream ? fstat(standard_descriptor, &found) : stat(name.c_str(), &found)) !=
      0)
    return std::nullopt;
  return place{found.st_dev, found.st_ino, found.st_mode & S_IFMT, ""};
}

std::optional<place> output_place(const std::string& name) {
  if (name.empty()) return std::nullopt;
  if (auto found = existing_place(name, STDOUT_FILENO)) return found;
  constexpr int most_links = 40;
  std::error_code ignored;
  fs::path target = fs::path(".") / name;
  for (int links = 0; links < most_links && fs::is_symlink(target, ignored); ++links)
    target = target.parent_path() / fs::read_symlink(target, ignored);
  auto folder = existing_place(target.parent_path(), STDOUT_FILENO);
  if (folder) folder->new_name = target.filename();
  return folder;
}

std::string spelled(const std::string& name, const char* stream) {
  return name == standard_stream ? stream : name;
}

}  // namespace

input_name::input_name(const std::string& name) : file(name) {
  std::error_code ignored;
  const std::size_t colon = name.rfind(':');
  if (colon == std::string::npos || fs::exists(name, ignored) ||
      !fs::exists(name.substr(0, colon), ignored)) {
    return;
  }
  file = name.substr(0, colon);
  member = name.substr(colon + 1);
}

bool input_name::is_stream() const {
  const auto found = existing_place(file, STDIN_FILENO);
  return file == standard_stream || (found && !found->holds_data() && !S_ISDIR(found->type));
}

std::string output_path(const std::string& name) { return spelled(name, "/dev/stdout"); }

bool replaces_data(const std::string& name) {
  struct stat found{};
  return name != standard_stream && stat(name.c_str(), &found) == 0 && S_ISREG(found.st_mode) &&
         found.st_size > 0;
}

void check_distinct_files(const request& what) {
  const auto output = output_place(what.output), history = output_place(what.history);
  if (output && output == history) {
    if (what.output == standard_stream || what.history == standard_stream)
      throw argument_error("--output and --history cannot both go to standard output");
    if (output->holds_data())
      throw argument_error("--history would replace " + what.output + ", which is the --output");
  }

  std::vector<place> streams;
  for (const std::string& name : {what.matrix, what.operand, what.near_null_space, what.coordinates,
                                  what.gradient, what.null_space, what.fields, what.schur_matrix,
                                  what.mass, what.first_guess, what.constraints}) {
    const input_name input(name);
    const auto read = existing_place(input.file, STDIN_FILENO);
    if (!read) continue;
    const std::string file = spelled(input.file, "standard input");
    if (read->holds_data() && (read == output || read == history)) {
      throw argument_error((read == output ? "--output" : "--history") +
                           (" would replace " + file) + ", which is an input");
    }
    if (!input.is_stream()) continue;
    if (std::ranges::count(streams, *read) > 0)
      throw argument_error(file + " is named for two inputs, but can be read only once");
    streams.push_back(*read);
  }
}

}  // namespace kernels::tool
