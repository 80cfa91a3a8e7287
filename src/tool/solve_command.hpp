// solve, for one choice of types and space.
#pragma once

#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <kernels/kernels.hpp>

#include "chart.hpp"
#include "commands.hpp"
#include "inputs.hpp"
#include "progress.hpp"

namespace kernels::tool {

template <class T, class Space, class Index, class Offset>
class solve_command {
 public:
  solve_command(const request& what, const typename Space::exec& exec,
                csr_matrix<T, Space, Index, Offset> a, report& result)
      : request_(what), exec_(exec), a_(std::move(a)), result_(result) {
    if (a_.rows() != a_.cols()) {
      throw argument_error("solve: the matrix is " + std::to_string(a_.rows()) + " x " +
                           std::to_string(a_.cols()) + ", not square");
    }
  }

  /// Returns whether the solve converged.
  bool run(inputs& files) {
    vector<T, Space> b = right_hand_side(files);
    vector<T, Space> x(exec_, "solution", a_.cols());
    solver_choice choice = request_.choice;
    choice.iteration.monitor_interval = progress_line::interval;
    choice.iteration.keep_history = true;
    const matrix<T, Space> modes = near_null_space(files, choice.block_size);
    exec_.fence();

    const stopwatch setup;
    if (is_reordered()) {
      const auto order = reverse_cuthill_mckee(exec_, a_);
      a_ = permute(exec_, a_, order);
      order_ = copy_to<host_space>(order);
      b = copy_to<Space>(reordered(b, false));
    }
    const spmv_plan plan(exec_, a_);
    choice = choose_solver(exec_, plan, choice);
    auto solver = solver_for(plan, choice, modes);
    const double setup_seconds = setup.seconds();

    const stopwatch solving;
    const solve_result solved = solver.solve(exec_, b, x, progress_line().monitor());
    const double solve_seconds = solving.seconds();

    result_.add("solver", choice.solver);
    result_.add("preconditioner", choice.preconditioner);
    if (!choice.reason.empty()) result_.add("reason", choice.reason);
    if (choice.preconditioner == "amg")
      result_.add("amg", lines_of(solver.describe_preconditioner()));
    if (is_reordered()) result_.add("reorder", request_.reorder);
    result_.add("status", to_string(solved.status));
    result_.add("iterations", solved.iterations);
    if (choice.refine_from_float) result_.add("inner_iterations", solved.inner_iterations);
    result_.add("relative_residual", solved.relative_residual);
    result_.add("setup_seconds", setup_seconds);
    result_.add("solve_seconds", solve_seconds);
    if (auto chart = draw_history(solved.history); !chart.empty())
      result_.add("convergence", std::move(chart));
    if (!solved.converged()) result_.add("hint", solved.hint);
    write_files(x, solved);
    return solved.converged();
  }

 private:
  bool is_reordered() const { return request_.reorder == "rcm"; }

  vector<T, Space> right_hand_side(inputs& files) {
    if (!request_.operand.empty()) {
      files.operand().check_vector(a_.rows());
      const auto b = copy_to<Space>(exec_, files.operand().read_dense<T>());
      return copy_to<Space>(b.view().column(0));
    }
    vector<T, Space> ones(exec_, "ones", a_.cols());
    vector<T, Space> b(exec_, "right-hand side", a_.rows());
    fill(exec_, ones, T{1});
    spmv(exec_, T{1}, a_, ones, T{0}, b);
    if (a_.rows() > 0 && nrm2(exec_, b) / 1e-14 <= nrm2(exec_, a_.values())) {
      result_.add(
          "note",
          "the rows sum to zero, so b = A*ones is zero or rounding error; give b with --rhs");
    }
    return b;
  }

  /// Coordinates also tell the block size.
  matrix<T, Space> near_null_space(inputs& files, int& block_size) const {
    if (files.near_null_space) {
      files.near_null_space->check_length(false, a_.rows(), "rows");
      return copy_to<Space>(files.near_null_space->read_dense<T>());
    }
    if (!files.coordinates) return {};
    const auto coordinates = copy_to<Space>(files.coordinates->read_coordinates(a_.rows()));
    if (block_size == 0) block_size = static_cast<int>(coordinates.extent(1));
    return rigid_body_modes<T>(exec_, coordinates);
  }

  static std::vector<std::string> lines_of(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
  }

  linear_solver<T, Space> solver_for(const spmv_plan<T, Space, Index, Offset>& plan,
                                     const solver_choice& choice,
                                     const matrix<T, Space>& modes) const {
    try {
      return make_solver(exec_, plan, choice, modes);
    } catch (const singular_error& refusal) {
      if (!is_reordered()) throw;
      const Index row = order_[refusal.row()];
      throw singular_error(
          refusal.what() + (". Before reordering, that was row " + std::to_string(row)), row);
    }
  }

  /// Into the new order, or back.
  vector<T, host_space> reordered(const vector<T, Space>& v, bool back) const {
    const auto from = copy_to<host_space>(v);
    auto to = copy_to<host_space>(v);
    for (std::int64_t i = 0; i < order_.size(); ++i)
      to[back ? order_[i] : i] = from[back ? i : order_[i]];
    return to;
  }

  void write_files(const vector<T, Space>& x, const solve_result& solved) {
    if (!request_.output.empty()) {
      write_matrix_market(request_.output,
                          is_reordered() ? reordered(x, true) : copy_to<host_space>(x));
      result_.add("output", request_.output);
    }
    if (!request_.history.empty()) {
      write_history(request_.history, solved.history);
      result_.add("history", request_.history);
    }
  }

  const request& request_;
  typename Space::exec exec_;
  csr_matrix<T, Space, Index, Offset> a_;
  report& result_;
  vector<Index, host_space> order_;
};

}  // namespace kernels::tool
