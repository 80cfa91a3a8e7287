// Runs the kernels program as a user does, from a shell.
#pragma once

#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "support/fixture.hpp"

namespace test {

inline const char* const backend = on_host ? "host" : "cuda";

struct shell : scratch_folder {
  /// Returns the exit status.
  int run_plain(const std::string& arguments, const std::string& before = "") {
    const auto program = std::filesystem::canonical("/proc/self/exe").replace_filename("kernels");
    const std::string line = "cd '" + path() + "' && " + before + " '" + program.string() + "' " +
                             arguments + " >out 2>err";
    // NOLINTNEXTLINE(concurrency-mt-unsafe, bugprone-command-processor)
    const int status = std::system(line.c_str());
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  nlohmann::json run(const std::string& arguments, int expected_status = 0,
                     const std::string& before = "") {
    const int status = run_plain(arguments + " --json --backend " + backend, before);
    CAPTURE(arguments, read("err"));
    REQUIRE(status == expected_status);
    CHECK(read("err").empty());
    return nlohmann::json::parse(read("out"));
  }

  void check_error(const std::string& arguments, const std::string& cause) {
    CAPTURE(arguments);
    CHECK(run_plain(arguments + " --backend " + backend) == 2);
    check_contains(read("err"), cause);
    CHECK(read("out").empty());
  }

  std::string a =
      write("a.mtx", banner("coordinate real symmetric") + "2 2 3\n1 1 4\n2 1 2\n2 2 5\n");
  std::string b = write("b.mtx", banner("array real general") + "2 1\n8\n12\n");
};

}  // namespace test
