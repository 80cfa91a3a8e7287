// eigs, for one choice of types and space.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <kernels/kernels.hpp>

#include "commands.hpp"
#include "file_names.hpp"
#include "finite.hpp"
#include "inputs.hpp"
#include "progress.hpp"

namespace kernels::tool {

template <class T, class Space>
void report_pairs(const eigen_result<T, Space>& found, double seconds, report& result) {
  result.add("method", found.method);
  result.add("status", to_string(found.status));
  result.add("iterations", found.iterations);
  result.add("completeness", found.is_proved_complete ? "proved" : "not proved");
  result.add("eigenvalues", found.values);
  result.add("residuals", found.residuals);
  result.add("uncertainties", found.uncertainties);
  result.add("seconds", seconds);
  std::int64_t zeros = 0;
  for (std::size_t j = 0; j < found.values.size(); ++j)
    zeros += std::abs(found.values[j]) <= found.uncertainties[j] ? 1 : 0;
  if (zeros > 0) {
    result.add("note", std::to_string(zeros) +
                           " of these cannot be told from zero: K is singular, as for a free "
                           "body, or too ill-conditioned");
  }
  if (!found.converged()) result.add("hint", found.hint);
}

/// Returns whether every pair converged.
template <class T, class Space, class Index, class Offset>
bool eigs(const request& what, const typename Space::exec& exec,
          const csr_matrix<T, Space, Index, Offset>& k, inputs& files, report& result) {
  const auto m =
      files.mass ? whole(exec, copy_to<Space>(exec, files.mass->read_sparse<T, Index, Offset>()),
                         what.half)
                 : csr_matrix<T, Space, Index, Offset>();
  const auto columns_in = [&](input* file) {
    return file ? copy_to<Space>(exec, file->read_columns<T>(k.rows())) : matrix<T, Space>();
  };
  const matrix<T, Space> modes = columns_in(files.near_null_space),
                         guess = columns_in(files.first_guess),
                         constraints = columns_in(files.constraints);
  const auto nodes = files.coordinates
                         ? copy_to<Space>(exec, files.coordinates->read_coordinates(k.rows()))
                         : matrix<double, Space>();
  progress_line progress;
  eigen_hints<T, Space, Index, Offset> hints(modes);
  hints.coordinates = nodes;
  hints.first_guess = guess;
  hints.constraints = constraints;
  hints.monitor = progress.of_search();
  solver_settings settings = what.settings.values();
  settings.set("keep_history", false).set("monitor_interval", 1);
  settings.monitor = progress.of_setup();
  const std::int64_t count = what.count.value_or(std::min(usual_pair_count, k.rows()));
  const auto search = [&](const auto&... pencil) {
    if (what.near) return eigenpairs_near(exec, pencil..., *what.near, count, settings, hints);
    if (what.wants_highest) return highest_eigenpairs(exec, pencil..., count, settings, hints);
    return lowest_eigenpairs(exec, pencil..., count, settings, hints);
  };
  exec.fence();

  const stopwatch searching;
  const eigen_result<T, Space> found = files.mass ? search(k, m) : search(k);
  const double seconds = searching.seconds();
  progress.clear();
  report_pairs(found, seconds, result);
  if (what.output.empty()) return found.converged();

  const auto vectors = copy_to<host_space>(found.vectors);
  if ((vectors.size() == 0 || !is_all_finite(vectors)) && replaces_data(what.output)) {
    result.add("not_replaced", std::vector{what.output});
  } else {
    write_matrix_market(output_path(what.output), vectors);
    result.add("output", what.output);
  }
  return found.converged();
}

}  // namespace kernels::tool
