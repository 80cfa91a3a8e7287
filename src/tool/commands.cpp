// Chooses the backend, the scalar and the index types for a request.
#include "commands.hpp"

#include <complex>
#include <exception>
#include <limits>
#include <optional>

#include "inputs.hpp"
#include "matrix_commands.hpp"

namespace kernels::tool {
namespace {

template <class T, class Space, class Index, class Offset>
outcome run_with(const request& what, inputs& files, const report& heading) {
  outcome done{heading};
  matrix_commands<T, Space, Index, Offset> commands(what, files, done.result);
  switch (what.action) {
    case command::inspect:
      commands.inspect();
      break;
    case command::multiply:
      commands.multiply();
      break;
    case command::solve:
      done.succeeded = commands.solve();
      break;
    case command::eigs:
      done.succeeded = commands.eigs();
      break;
  }
  return done;
}

template <class Space, class Index, class Offset>
outcome choose_scalar(const request& what, inputs& files, const report& heading) {
  if constexpr (is_built_scalar<std::complex<double>>) {
    if (files.is_complex()) {
      return run_with<std::complex<double>, Space, Index, Offset>(what, files, heading);
    }
  }
  // The reader refuses a complex file here, and names the option to set.
  return run_with<double, Space, Index, Offset>(what, files, heading);
}

/// Takes the narrowest index types that were built and that hold the matrix.
template <class Space>
outcome choose_indices(const request& what, const report& heading) {
  std::optional<inputs> files(what);
  std::optional<outcome> done;
  std::exception_ptr too_large;
  const auto attempt = [&]<class Index, class Offset>(Index /*unused*/, Offset /*unused*/) {
    if constexpr (is_built_index<Index, Offset>) {
      // A stream has only one attempt, so it gets types that its header vouches for.
      constexpr bool has_wider =
          (sizeof(Index) < 8 && is_built_index<std::int64_t, std::int64_t>) ||
          (sizeof(Offset) < 8 && is_built_index<std::int32_t, std::int64_t>);
      const bool has_stream = files->has_stream();
      if (done ||
          (has_stream && has_wider &&
           !files->fit(std::numeric_limits<Index>::max(), std::numeric_limits<Offset>::max())))
        return;
      if (too_large) files.emplace(what);
      try {
        done = choose_scalar<Space, Index, Offset>(what, *files, heading);
      } catch (const size_error& problem) {
        if (has_stream && has_wider)
          throw size_error(problem.what() +
                           std::string("; a file, unlike a pipe, is read again with wider types"));
        too_large = std::current_exception();
      }
    }
  };
  attempt(std::int32_t{}, std::int32_t{});
  attempt(std::int32_t{}, std::int64_t{});
  attempt(std::int64_t{}, std::int64_t{});
  if (!done) std::rethrow_exception(too_large);
  return *done;
}

}  // namespace

outcome run(const request& what) {
  report heading;
  heading.add("matrix", what.matrix);
  const std::vector<device_info> gpus =
      what.backend == "host" ? std::vector<device_info>() : devices();
  if (!gpus.empty()) {
    heading.add("backend", "cuda");
    heading.add("device", gpus.front().name);
    return choose_indices<device_space>(what, heading);
  }
  if (what.backend == "cuda") throw device_error("--backend cuda: " + no_device_reason());
  heading.add("backend", "host");
  if (what.backend.empty()) heading.add("no_device_reason", no_device_reason());
  heading.add("threads", host_exec().concurrency());
  return choose_indices<host_space>(what, heading);
}

}  // namespace kernels::tool
