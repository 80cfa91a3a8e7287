// eigs, for one choice of types and space.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include <kernels/kernels.hpp>

#include "commands.hpp"
#include "file_names.hpp"
#include "finite.hpp"
#include "inputs.hpp"
#include "progress.hpp"
#include "whole_matrix.hpp"

namespace kernels::tool {

template <class T, class Space, class Index, class Offset>
class eigs_command {
  using sparse = csr_matrix<T, Space, Index, Offset>;

 public:
  eigs_command(const request& what, const typename Space::exec& exec, sparse k, report& result)
      : request_(what), exec_(exec), k_(whole(exec, std::move(k), what.half)), result_(result) {}

  /// Returns whether every pair converged.
  bool run(inputs& files) {
    const sparse m =
        files.mass
            ? whole(exec_, copy_to<Space>(exec_, files.mass->read_sparse<T, Index, Offset>()),
                    request_.half)
            : sparse();
    const auto columns_in = [&](std::optional<input>& file) {
      return file ? copy_to<Space>(exec_, file->read_columns<T>(k_.rows())) : matrix<T, Space>();
    };
    const matrix<T, Space> modes = columns_in(files.near_null_space),
                           guess = columns_in(files.first_guess),
                           constraints = columns_in(files.constraints);
    const auto nodes = files.coordinates
                           ? copy_to<Space>(exec_, files.coordinates->read_coordinates(k_.rows()))
                           : matrix<double, Space>();
    progress_line progress;
    eigen_hints<T, Space, Index, Offset> hints(modes);
    hints.coordinates = nodes;
    hints.first_guess = guess;
    hints.constraints = constraints;
    hints.monitor = progress.of_search();
    solver_settings settings = request_.settings.values();
    settings.set("keep_history", false).set("monitor_interval", 1);
    settings.monitor = progress.of_setup();
    exec_.fence();

    const stopwatch searching;
    const auto found = files.mass ? search(settings, hints, m) : search(settings, hints);
    const double seconds = searching.seconds();
    progress.clear();
    report_pairs(found, seconds);
    if (!request_.output.empty()) write_vectors(copy_to<host_space>(found.vectors));
    return found.converged();
  }

 private:
  template <class... Mass>
  eigen_result<T, Space> search(const solver_settings& settings,
                                const eigen_hints<T, Space, Index, Offset>& hints,
                                const Mass&... m) const {
    const std::int64_t count = request_.count.value_or(std::min(usual_pair_count, k_.rows()));
    if (request_.near)
      return eigenpairs_near(exec_, k_, m..., *request_.near, count, settings, hints);
    if (request_.wants_highest) return highest_eigenpairs(exec_, k_, m..., count, settings, hints);
    return lowest_eigenpairs(exec_, k_, m..., count, settings, hints);
  }

  void report_pairs(const eigen_result<T, Space>& found, double seconds) {
    result_.add("method", found.method);
    result_.add("status", to_string(found.status));
    result_.add("iterations", found.iterations);
    result_.add("completeness", found.is_proved_complete ? "proved" : "not proved");
    result_.add("eigenvalues", found.values);
    result_.add("residuals", found.residuals);
    result_.add("uncertainties", found.uncertainties);
    result_.add("seconds", seconds);
    std::int64_t zeros = 0;
    for (std::size_t j = 0; j < found.values.size(); ++j)
      zeros += std::abs(found.values[j]) <= found.uncertainties[j] ? 1 : 0;
    if (zeros > 0) {
      result_.add("note", std::to_string(zeros) +
                              " of these cannot be told from zero: K is singular, as for a free "
                              "body, or too ill-conditioned");
    }
    if (!found.converged()) result_.add("hint", found.hint);
  }

  void write_vectors(const matrix<T, host_space>& vectors) {
    if ((vectors.size() == 0 || !is_all_finite(vectors)) && replaces_data(request_.output))
      return result_.add("not_replaced", std::vector{request_.output});
    write_matrix_market(output_path(request_.output), vectors);
    result_.add("output", request_.output);
  }

  const request& request_;
  typename Space::exec exec_;
  sparse k_;
  report& result_;
};

}  // namespace kernels::tool
