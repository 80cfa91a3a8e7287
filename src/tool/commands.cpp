// Chooses the backend, the scalar and the index types for a request.
#include "commands.hpp"

#include <complex>
#include <exception>
#include <limits>
#include <optional>
#include <utility>

#include "eigs_command.hpp"
#include "inputs.hpp"
#include "inspect_command.hpp"
#include "multiply_command.hpp"
#include "solve_command.hpp"

namespace kernels::tool {
namespace {

/// CUDA's first GPU may be one that the build has no code for.
template <class Space>
typename Space::exec first_instance() {
  if constexpr (Space::kind == memory_kind::host) {
    return {};
  } else {
    return typename Space::exec(devices().front().ordinal);
  }
}

template <class T, class Space, class Index, class Offset>
outcome run_with(const request& what, inputs& files, const report& heading) {
  outcome done{heading};
  const auto exec = first_instance<Space>();
  auto read = files.a->read_sparse<T, Index, Offset>();
  done.result.add("rows", read.rows());
  done.result.add("cols", read.cols());
  done.result.add("nnz", read.nnz());
  if (what.action == command::inspect) {
    inspect<Space>(exec, std::move(read), files.a->header(), done.result);
    return done;
  }
  auto a = whole(exec, copy_to<Space>(exec, std::move(read)), what.half);
  if (what.action == command::multiply) {
    multiply(what, exec, a, *files.operand, done.result);
  } else if (what.action == command::eigs) {
    done.succeeded = eigs(what, exec, a, files, done.result);
  } else {
    done.succeeded = solve_command(what, exec, std::move(a), done.result).run(files);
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
