// Solvers with the interface of Eigen's sparse solvers, for matrices and vectors on the host.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kernels/adapters/eigen.hpp>
#include <kernels/solve/direct.hpp>
#include <kernels/solve/make_solver.hpp>

// NOLINTBEGIN(readability-identifier-naming): the names are Eigen's
namespace kernels {

/// The automatic solver, unless `settings()` name a method. It copies the matrix to `Space`. With
/// `Eigen::Lower` or `Eigen::Upper`, it reads that triangle of a Hermitian matrix, and no more.
template <class Matrix, int UpLo = Eigen::Lower | Eigen::Upper, class Space = device_space>
class SparseSolver : public Eigen::SparseSolverBase<SparseSolver<Matrix, UpLo, Space>> {
  using base = Eigen::SparseSolverBase<SparseSolver>;

 public:
  using MatrixType = Matrix;
  using Scalar = typename Matrix::Scalar;
  using RealScalar = typename Matrix::RealScalar;
  using StorageIndex = typename Matrix::StorageIndex;
  enum : int { ColsAtCompileTime = Eigen::Dynamic, MaxColsAtCompileTime = Eigen::Dynamic };

  SparseSolver() = default;
  explicit SparseSolver(const typename Space::exec& exec) : exec_(exec) {}
  template <class A>
  explicit SparseSolver(const Eigen::SparseMatrixBase<A>& a) {
    compute(a);
  }

  /// The analysis needs values too, so the next `factorize` does it.
  template <class A>
  SparseSolver& analyzePattern(const Eigen::SparseMatrixBase<A>& a) {
    solver_.reset();
    rows_ = a.rows(), cols_ = a.cols();
    report(Eigen::Success, "");
    return *this;
  }
  /// Reuses the set-up if the pattern is that of the last call.
  template <class A>
  SparseSolver& factorize(const Eigen::SparseMatrixBase<A>& a) {
    rows_ = a.rows(), cols_ = a.cols();
    try {
      set_up(whole_rows(a.derived()));
      check_factors();
    } catch (const singular_error& failure) {
      give_up(Eigen::NumericalIssue, failure);
    } catch (const argument_error& failure) {
      give_up(Eigen::InvalidInput, failure);
    } catch (const kernels::error& failure) {
      give_up(Eigen::InvalidInput, failure);
      throw;
    }
    return *this;
  }
  template <class A>
  SparseSolver& compute(const Eigen::SparseMatrixBase<A>& a) {
    return analyzePattern(a).factorize(a);
  }

  template <class B, class Guess>
  typename Guess::PlainObject solveWithGuess(const Eigen::MatrixBase<B>& b,
                                             const Eigen::MatrixBase<Guess>& guess) const {
    results_.clear();
    return improved(b, guess);
  }

  /// Of the last `factorize` or solve.
  Eigen::ComputationInfo info() const { return info_; }
  /// The cause of a failure, and what to try.
  const std::string& lastErrorMessage() const { return message_; }
  /// Of the last solve, the most of any column.
  Eigen::Index iterations() const { return worst(&solve_result::iterations); }
  RealScalar error() const {
    return static_cast<RealScalar>(worst(&solve_result::relative_residual));
  }
  /// Of the last solve, for each column.
  const std::vector<solve_result>& results() const { return results_; }

  /// They take effect at the next `compute`.
  solver_settings& settings() { return settings_; }
  /// These two take effect at once.
  SparseSolver& setTolerance(RealScalar tolerance) { return limit("tolerance", tolerance); }
  SparseSolver& setMaxIterations(Eigen::Index count) {
    return limit("max_iterations", count < 0 ? solver_options().max_iterations : count);
  }

  Eigen::Index rows() const { return rows_; }
  Eigen::Index cols() const { return cols_; }

  // What Eigen's `solve` calls.
  template <class B, class X>
  void _solve_impl(const Eigen::MatrixBase<B>& b, Eigen::MatrixBase<X>& x) const {
    results_.clear();
    x = improved(b, columns::Zero(cols_, b.cols()));
  }
  /// Eigen's own loop would leave the status of the last columns alone.
  template <class B, class X>
  void _solve_impl(const Eigen::SparseMatrixBase<B>& b, Eigen::SparseMatrixBase<X>& x) const {
    constexpr Eigen::Index panel = 16;
    using column_matrix = Eigen::SparseMatrix<Scalar, Eigen::ColMajor, StorageIndex>;
    const column_matrix& sides = b.derived();
    column_matrix found(cols_, b.cols());
    results_.clear();
    for (Eigen::Index j = 0; j < b.cols(); j += panel) {
      const Eigen::Index count = std::min(panel, b.cols() - j);
      found.middleCols(j, count) =
          improved(sides.middleCols(j, count), columns::Zero(cols_, count)).sparseView();
    }
    x.derived() = found;
  }

 private:
  using index = detail::own_element_t<StorageIndex>;
  using row_matrix = Eigen::SparseMatrix<Scalar, Eigen::RowMajor, StorageIndex>;
  using columns = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

  template <class A>
  static row_matrix whole_rows(const A& a) {
    row_matrix whole;
    if constexpr (UpLo == (Eigen::Lower | Eigen::Upper)) {
      whole = a;
    } else {
      if (a.rows() != a.cols())
        throw argument_error("SparseSolver: one triangle stands only for a square matrix");
      whole = a.template selfadjointView<UpLo>();
    }
    whole.makeCompressed();
    return whole;
  }

  void set_up(const row_matrix& a) {
    const auto given = view_of(a);
    std::vector<StorageIndex> pattern(a.outerIndexPtr(), a.outerIndexPtr() + a.rows() + 1);
    pattern.insert(pattern.end(), a.innerIndexPtr(), a.innerIndexPtr() + a.nonZeros());
    if (solver_ && a.rows() == a_.rows() && a.cols() == a_.cols() && pattern == pattern_) {
      kernels::copy(exec_, given.values(), a_.values());
      exec_.fence("SparseSolver");
      return solver_->update_values(exec_);
    }
    solver_.reset();
    a_ = copy_to<Space>(exec_, given);
    exec_.fence("SparseSolver");
    solver_.emplace(make_solver(exec_, spmv_plan(exec_, a_), settings_));
    pattern_ = std::move(pattern);
    used_ = settings_;
  }

  void check_factors() {
    report(Eigen::Success, "");
    if (!solver_ || used_.get("solver") != "direct" || rows_ != cols_) return;
    const factor_info factors = info_of_factors(*solver_);
    if (factors.factorization == factorization::automatic) {
      report(Eigen::NumericalIssue, "the matrix holds NaN or Inf");
    } else if (factors.singular_row >= 0) {
      report(Eigen::NumericalIssue,
             "the matrix is singular, as row " +
                 detail::number_text(static_cast<double>(factors.singular_row)) + " shows");
    }
  }

  /// Adds to the results.
  columns improved(const columns& b, columns x) const {
    if (!solver_) {
      if (info_ == Eigen::Success) report(Eigen::InvalidInput, "call factorize before solve");
      return x.setConstant(std::numeric_limits<RealScalar>::quiet_NaN());
    }
    const auto own_b = copy_to<Space>(exec_, b);
    auto own_x = copy_to<Space>(exec_, x);
    for (const solve_result& each : solver_->solve(exec_, own_b, own_x)) results_.push_back(each);
    kernels::copy(exec_, own_x, x);
    exec_.fence("SparseSolver");
    const auto failed = std::find_if(results_.begin(), results_.end(),
                                     [](const solve_result& each) { return !each.converged(); });
    if (failed == results_.end()) {
      report(Eigen::Success, "");
    } else {
      const bool is_slow = failed->status == solve_status::iteration_limit ||
                           failed->status == solve_status::stagnated;
      report(is_slow ? Eigen::NoConvergence : Eigen::NumericalIssue, failed->hint);
    }
    return x;
  }

  template <class Number>
  SparseSolver& limit(const char* key, Number value) {
    settings_.set(key, value);
    used_.set(key, value);
    const solver_options goal = detail::iteration_options(used_);
    if (solver_)
      solver_->set_tolerances(goal.tolerance, goal.absolute_tolerance, goal.max_iterations);
    return *this;
  }

  template <class Number>
  Number worst(Number solve_result::* member) const {
    Number most = 0;
    for (const solve_result& each : results_) {
      if (std::isnan(each.*member) || each.*member > most) most = each.*member;
    }
    return most;
  }

  void report(Eigen::ComputationInfo info, std::string message) const {
    base::m_isInitialized = true;
    info_ = info;
    message_ = std::move(message);
  }
  void give_up(Eigen::ComputationInfo info, const kernels::error& failure) {
    solver_.reset();
    report(info, failure.what());
  }

  typename Space::exec exec_;
  solver_settings settings_, used_;
  Eigen::Index rows_ = 0, cols_ = 0;
  std::vector<StorageIndex> pattern_;  ///< the row offsets, and then the columns
  csr_matrix<Scalar, Space, index> a_;
  mutable std::optional<linear_solver<Scalar, Space>> solver_;
  mutable std::vector<solve_result> results_;
  mutable Eigen::ComputationInfo info_ = Eigen::InvalidInput;
  mutable std::string message_ = "call compute first";
};

/// The direct solver, whose `factorize` reports a singular matrix.
template <class Matrix, int UpLo = Eigen::Lower | Eigen::Upper, class Space = device_space>
class SparseDirectSolver : public SparseSolver<Matrix, UpLo, Space> {
 public:
  explicit SparseDirectSolver(const typename Space::exec& exec = {})
      : SparseSolver<Matrix, UpLo, Space>(exec) {
    this->settings().set("solver", "direct");
  }
  template <class A>
  explicit SparseDirectSolver(const Eigen::SparseMatrixBase<A>& a) : SparseDirectSolver() {
    this->compute(a);
  }
};

}  // namespace kernels
// NOLINTEND(readability-identifier-naming)
