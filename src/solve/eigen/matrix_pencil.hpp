// K and M with their entries, from which come K − σ·M, its factors and its preconditioners.
#pragma once

#include <cstdint>
#include <optional>

#include <kernels/sparse/assemble.hpp>

#include "solve/choose/listing.hpp"
#include "solve/eigen/measure.hpp"
#include "solve/eigen/shifted_factors.hpp"
#include "solve/survey.hpp"

namespace kernels::impl::eigen {

/// Makes a matrix Hermitian to the bit, as LDLᴴ needs it, where it was so up to rounding. Only
/// entries that no other reads are written.
template <class T, class Index, class Offset>
struct mirror_upper_entry {
  raw_pattern<Index, Offset> a;
  T* values;
  KERNELS_HOST_DEVICE void operator()(std::int64_t row, std::int64_t k) const {
    const std::int64_t column = a.columns[k], mirror = entry_at(a, column, row);
    if (mirror < 0) {
      values[k] = T{};
    } else if (column <= row) {
      values[k] = column == row ? T{real_part(values[k])} : conjugate(values[mirror]);
    }
  }
};

template <class T, class Space, class Index, class Offset>
class matrix_pencil final : public shifted_factors<T, Space> {
  using exec_type = typename Space::exec;
  using blocks = bsr_view<const T, Space, Index, Offset>;
  using rows = csr_view<const T, Space, Index, Offset>;
  using op = linear_operator<T, Space>;

 public:
  /// Validates and checks both. `m` may be null. Waits.
  matrix_pencil(const exec_type& exec, const search& wanted, blocks k, const blocks* m)
      : k_plan(exec, k),
        m_plan_(m == nullptr ? std::nullopt : std::optional<op>(spmv_plan(exec, *m))),
        problem(exec, wanted.name, k_plan, m_plan_ ? &*m_plan_ : nullptr),
        options_(choose::direct_options_of(wanted.settings)),
        k_(k),
        m_(m) {
    if (m == nullptr) {
      places_ = counting<Offset>(exec, wanted.name, problem.n + 1);
      columns_ = counting<Index>(exec, wanted.name, problem.n);
      fill(exec, vector_view<T, Space>(make_room(exec, ones_, wanted.name, problem.n), problem.n),
           1);
    }
    has_empty_row = measure_entries(problem, wanted, sorted_rows(exec, k).view(),
                                    sorted_rows(exec, mass()).view());
  }

  /// It replaces the last one, and its factors. Waits.
  rows shifted(double shift) {
    const exec_type& exec = problem.exec;
    const T factor = static_cast<real_t<T>>(-shift);
    factored_for_.reset();
    if (sum_) {
      sum_->update_values(exec, T{1}, factor);
    } else {
      k_rows_.emplace(expanded_csr(exec, problem.name, k_));
      m_rows_.emplace(expanded_csr(exec, problem.name, mass()));
      sum_.emplace(exec, T{1}, k_rows_->view(), factor, m_rows_->view());
    }
    const auto sum = sum_->result();
    const raw_pattern<Index, Offset> pattern = native_pattern(rows(sum));
    for_each_entry(
        exec, problem.name, rows_of(pattern),
        mirror_upper_entry<native_t<T, Space>, Index, Offset>{pattern, native(sum.values()).data});
    return sum;
  }

  // NOLINTBEGIN(bugprone-unchecked-optional-access): a solve follows `factor`, which makes both
  factor_info factor(double shift) override {
    if (factored_for_ != shift) {
      const rows matrix = shifted(shift);
      solver_ ? solver_->update_values(problem.exec)
              : void(solver_.emplace(problem.exec, matrix, options_));
      factored_for_ = shift;
    }
    return solver_->info();
  }

  /// Not the solver's own `solve`, which would toil at a residual that is large only because the
  /// shift is near an eigenvalue.
  void solve(matrix_view<const T, Space> b, matrix_view<T, Space> x, bool refines) override {
    constexpr int refinement_steps = 2;
    if (b.size() == 0) return;
    const exec_type& exec = problem.exec;
    solver_->apply(exec, b, x);
    if (!refines) return;
    work_vector<T, Space> room(exec, problem.name, b.size());
    const matrix_view<T, Space> r(room.view().data(), b.extent(0), b.extent(1));
    for (int step = 0; step < refinement_steps; ++step) {
      residual(exec, rows(sum_->result()), b, x, r);
      solver_->apply(exec, r, r);
      axpy(exec, 1, r, x);
    }
    exec.fence(problem.name);
  }
  // NOLINTEND(bugprone-unchecked-optional-access)

  void free_factors() {
    solver_.reset();
    factored_for_.reset();
  }

  spmv_plan<T, Space, Index, Offset> k_plan;

 private:
  std::optional<op> m_plan_;

 public:
  pencil<T, Space> problem;
  bool has_empty_row = false;

 private:
  blocks mass() const {
    if (m_ != nullptr) return *m_;
    const std::int64_t n = problem.n;
    return {n, n, n, places_.data(), columns_.data(), ones_.data(), 1, layout::row_major};
  }

  direct_options options_;
  blocks k_;
  const blocks* m_;
  // The identity, in place of M.
  work_array<Offset, exec_type> places_;
  work_array<Index, exec_type> columns_;
  work_array<T, exec_type> ones_;
  std::optional<derived_csr<T, Space, Index, Offset>> k_rows_, m_rows_;
  std::optional<add_plan<T, Space, Index, Offset>> sum_;
  std::optional<direct_solver<T, Space>> solver_;
  std::optional<double> factored_for_;
};

}  // namespace kernels::impl::eigen
