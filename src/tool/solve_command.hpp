// solve, for one choice of types and space.
#pragma once

#include <algorithm>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <kernels/kernels.hpp>

#include "commands.hpp"
#include "file_names.hpp"
#include "finite.hpp"
#include "inputs.hpp"
#include "progress.hpp"
#include "solve_report.hpp"

namespace kernels::tool {

template <class T, class Space, class Index, class Offset>
class solve_command {
 public:
  solve_command(const request& what, const typename Space::exec& exec,
                csr_matrix<T, Space, Index, Offset> a, report& result)
      : request_(what), exec_(exec), a_(std::move(a)), result_(result) {}

  /// Returns whether every column converged.
  bool run(inputs& files) {
    matrix<T, Space> b = right_hand_sides(files);
    matrix<T, Space> x(exec_, "solution", a_.cols(), b.extent(1));
    solver_settings settings = request_.settings.values();
    read_hints(files, settings);
    exec_.fence();

    const stopwatch setup;
    if (is_reordered()) {
      if (settings.get("solver") == "direct")
        throw argument_error(
            "solve: the direct solver finds its own order, so leave out --reorder");
      const auto order = reverse_cuthill_mckee(exec_, a_);
      a_ = permute(exec_, a_, order);
      order_ = copy_to<host_space>(order);
      b = copy_to<Space>(exec_, reordered(b, false));
    }
    const spmv_plan plan(exec_, a_);
    const bool is_automatic = settings.get("solver") == "auto" &&
                              settings.get("preconditioner") == "auto" &&
                              settings.get("refine_from_float") == "false";
    const solver_settings chosen =
        is_automatic ? settings : choose_solver(exec_, plan, settings, hints());
    request_.settings.check_all_used(chosen);
    progress_line progress;
    settings.monitor = progress.of_setup();
    auto solver = solver_for(plan, settings);
    const double setup_seconds = setup.seconds();

    const stopwatch solving;
    const std::vector<solve_result> solved =
        solver.solve(exec_, b.view(), x.view(), progress.of_solve());
    const double solve_seconds = solving.seconds();
    progress.clear();

    const solve_attempt last = last_attempt(solved, chosen);
    const bool is_direct = last.solver == "direct" && !last.outcome.starts_with("refused");
    const bool is_fit =
        last.solver == "lsmr" || a_.rows() != a_.cols() || settings.get("damping") != "0";
    report_methods(last, solver.describe_preconditioner());
    if (is_direct) report_factors(info_of_factors(solver), result_);
    if (is_reordered()) result_.add("reorder", request_.reorder);
    report_solves(solved,
                  {.is_refined = settings.get("refine_from_float") == "true",
                   .is_direct = is_direct && !is_fit && request_.null_space.empty(),
                   .is_least_squares = is_fit},
                  setup_seconds, solve_seconds, result_);
    write_files(x, solved);
    return std::ranges::all_of(solved, &solve_result::converged);
  }

 private:
  bool is_reordered() const { return request_.reorder == "rcm"; }

  /// A description of one line says little more than the name. Scripts know multigrid's as "amg".
  void report_methods(const solve_attempt& chosen, const std::string& description) {
    const std::string& preconditioner = chosen.preconditioner;
    result_.add("solver", chosen.solver);
    result_.add("preconditioner", preconditioner);
    if (!chosen.reason.empty()) result_.add("reason", chosen.reason);
    if (auto lines = lines_of(description); lines.size() > 1)
      result_.add(preconditioner == "amg" ? "amg" : "description", std::move(lines));
  }

  matrix<T, Space> right_hand_sides(inputs& files) {
    if (files.operand) return copy_to<Space>(exec_, files.operand->read_columns<T>(a_.rows()));
    vector<T, Space> ones(exec_, "ones", a_.cols());
    matrix<T, Space> b(exec_, "right-hand side", a_.rows(), 1);
    const auto sums = b.view().column(0);
    fill(exec_, ones, T{1});
    spmv(exec_, T{1}, a_, ones, T{0}, sums);
    if (const std::string member = files.a->archived_right_hand_side(); !member.empty()) {
      result_.add("note",
                  "b = A*ones; for the archive's " + member + ", give the archive to --rhs too");
    } else if (a_.rows() > 0 && nrm2(exec_, sums) / 1e-14 <= nrm2(exec_, a_.values())) {
      result_.add(
          "note",
          "the rows sum to zero, so b = A*ones is zero or rounding error; give b with --rhs");
    }
    return b;
  }

  void read_hints(inputs& files, solver_settings& settings) {
    if (files.null_space)
      null_space_ = copy_to<Space>(exec_, files.null_space->read_columns<T>(a_.cols()));
    if (files.fields) fields_ = copy_to<Space>(exec_, files.fields->read_fields<Index>(a_.cols()));
    if (files.schur_matrix)
      schur_matrix_ = copy_to<Space>(exec_, files.schur_matrix->read_sparse<T, Index, Offset>());
    if (!files.gradient || !files.coordinates) {
      modes_ = near_null_space(files, settings);
      return;
    }
    files.gradient->check_length(false, a_.rows(), "rows");
    gradient_ = copy_to<Space>(exec_, files.gradient->read_sparse<T, Index, Offset>());
    nodes_ = copy_to<Space>(exec_, files.coordinates->read_nodes<real_t<T>>(gradient_.cols()));
  }

  problem_hints<T, Space, Index, Offset> hints() const {
    problem_hints<T, Space, Index, Offset> all(gradient_, nodes_);
    all.has_gradient = !request_.gradient.empty();
    all.near_null_space = modes_;
    all.null_space = null_space_;
    all.fields = fields_;
    all.schur_matrix = schur_matrix_;
    return all;
  }

  /// Coordinates also tell the block size.
  matrix<T, Space> near_null_space(inputs& files, solver_settings& settings) const {
    if (files.near_null_space)
      return copy_to<Space>(exec_, files.near_null_space->read_columns<T>(a_.rows()));
    if (!files.coordinates) return {};
    const auto coordinates = copy_to<Space>(exec_, files.coordinates->read_coordinates(a_.rows()));
    const std::string group = near_null_space_group(settings), key = "block_size";
    if (takes_option(settings.get(group + "preconditioner"), key) &&
        settings.get(group + key) == "0")
      settings.set(group + key, coordinates.extent(1));
    return rigid_body_modes<T>(exec_, coordinates);
  }

  static std::vector<std::string> lines_of(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
  }

  linear_solver<T, Space> solver_for(const spmv_plan<T, Space, Index, Offset>& plan,
                                     const solver_settings& settings) const {
    try {
      return make_solver(exec_, plan, settings, hints());
    } catch (const singular_error& refusal) {
      if (!is_reordered()) throw;
      const Index row = order_[refusal.row()];
      throw singular_error(
          refusal.what() + (". Before reordering, that was row " + std::to_string(row)), row);
    }
  }

  /// Into the new order, or back.
  matrix<T, host_space> reordered(const matrix<T, Space>& columns, bool back) const {
    const auto from = copy_to<host_space>(columns);
    auto to = copy_to<host_space>(columns);
    for (std::int64_t j = 0; j < from.extent(1); ++j) {
      for (std::int64_t i = 0; i < order_.size(); ++i)
        to(back ? order_[i] : i, j) = from(back ? i : order_[i], j);
    }
    return to;
  }

  /// A solve that met NaN or Inf leaves its first guess in x, which is no result either.
  void write_files(const matrix<T, Space>& x, const std::vector<solve_result>& solved) {
    const bool met_non_finite =
        std::ranges::count(solved, solve_status::non_finite, &solve_result::status) > 0;
    std::vector<std::string> kept;
    const auto write = [&](const char* key, const std::string& name, bool is_finite, auto writer) {
      if ((met_non_finite || !is_finite) && replaces_data(name)) return kept.push_back(name);
      writer(output_path(name));
      result_.add(key, name);
    };
    if (!request_.output.empty()) {
      const auto on_host = is_reordered() ? reordered(x, true) : copy_to<host_space>(x);
      write("output", request_.output, is_all_finite(on_host),
            [&](const std::string& path) { write_matrix_market(path, on_host); });
    }
    if (!request_.history.empty()) {
      std::vector<std::vector<double>> histories;
      bool is_finite = true;
      for (const solve_result& column : solved) {
        histories.push_back(column.history);
        is_finite = is_finite && is_all_finite(column.history);
      }
      write("history", request_.history, is_finite, [&](const std::string& path) {
        if (histories.size() == 1) return write_history(path, histories.front());
        write_histories(path, histories);
      });
    }
    if (!kept.empty()) result_.add("not_replaced", std::move(kept));
  }

  const request& request_;
  typename Space::exec exec_;
  csr_matrix<T, Space, Index, Offset> a_;
  report& result_;
  matrix<T, Space> modes_, null_space_;
  vector<Index, Space> fields_;
  csr_matrix<T, Space, Index, Offset> gradient_, schur_matrix_;
  matrix<real_t<T>, Space> nodes_;
  vector<Index, host_space> order_;
};

}  // namespace kernels::tool
