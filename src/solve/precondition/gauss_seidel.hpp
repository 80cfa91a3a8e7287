// Multicolour SOR. From zero, a sweep is a triangular solve in the order of the colours, and the
// symmetric form is M = omega/(2 − omega)·(D/omega + L)·D⁻¹·(D/omega + U). The two-stage
// method takes the rows in their own order, and Jacobi sweeps for each of those solves.
#pragma once

#include <array>
#include <optional>

#include <kernels/graph/graph.hpp>

#include "solve/precondition/jacobi.hpp"
#include "sparse/triangular/substitution.hpp"

namespace kernels::impl::precondition {

inline option omega_row(double& field) {
  return option::real("omega", field, interval::between(0, 2), "The relaxation factor");
}

inline void check_options(const char* name, gauss_seidel_options options) {
  omega_row(options.omega).check(name);
  triangular::check_sweeps(name, "inner_sweeps", options.inner_sweeps);
  const int direction = static_cast<int>(options.direction);
  if (direction < 0 || direction > 2) fail(name, direction, " is not a sweep_direction");
}

template <class T, class Space, class Index, class Offset>
class gauss_seidel_engine final : public detail::preconditioner_engine<T, Space> {
  using base = detail::preconditioner_engine<T, Space>;
  using sweep = std::optional<triangular::substitution<T, Space, Index, Offset>>;
  struct sweeps {
    sweep forward, backward;
  };

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  gauss_seidel_engine(const exec_type& exec, const char* name,
                      bsr_view<const T, Space, Index, Offset> a,
                      const gauss_seidel_options& options)
      : base(name, a.rows()), a_(a), options_(options), inverse_(exec, name, a.rows()) {
    const auto whole = arrange(exec, name, native(a), mode::plain);
    if (options.inner_sweeps == 0) {
      const raw_pattern<Index, Offset>& raw = whole.raw;
      auto colors = color_graph(exec, csr_pattern<Space, Index, Offset>(raw.rows, raw.cols, raw.nnz,
                                                                        raw.offsets, raw.columns));
      color_count_ = colors.count;
      colors_ = copy_to<workspace_of<Space>>(exec, std::move(colors.labels));
    }
    analyze(exec, whole, false);
  }

  std::size_t bytes() const override {
    std::size_t total = bytes_of(colors_, inverse_);
    for (const sweeps& both : sweeps_)
      total +=
          (both.forward ? both.forward->bytes() : 0) + (both.backward ? both.backward->bytes() : 0);
    return total;
  }

 private:
  /// The transpose of a forward sweep is a backward sweep on Aᵀ.
  void analyze(const exec_type& exec, const derived_pattern<exec_type, Index, Offset>& whole,
               bool transposed) {
    const bool is_symmetric = options_.direction == sweep_direction::symmetric;
    const bool is_forward = (options_.direction == sweep_direction::forward) != transposed;
    const auto make = [&](sweep& made, triangle half) {
      made.emplace(exec, this->name(), whole,
                   triangular::precedence<Index>{half, color_count_ == 0 ? nullptr : colors_.data(),
                                                 color_count_},
                   options_.inner_sweeps);
    };
    if (is_symmetric || is_forward) make(of(transposed).forward, triangle::lower);
    if (is_symmetric || !is_forward) make(of(transposed).backward, triangle::upper);
  }

  void read_values(const exec_type& exec, sweeps& both) {
    if (both.forward) both.forward->update_values(exec, native(a_).values);
    if (both.backward) both.backward->update_values(exec, native(a_).values);
  }

  void refresh(const exec_type& exec) override {
    auto* const inverse = native(inverse_.view()).data;
    invert_diagonal(exec, this->name(), native(a_), inverse,
                    static_cast<real_t<T>>(options_.omega));
    for (sweeps& both : sweeps_) read_values(exec, both);
    check_inverses(exec, this->name(), inverse, a_.rows(), without_diagonal);
  }

  void add_transpose(const exec_type& exec) override {
    analyze(exec, arrange(exec, this->name(), native(a_), mode::transposed), true);
    read_values(exec, of(true));
  }

  void solve(const exec_type& exec, bool transposed, input x, output y) override {
    sweeps& both = of(transposed);
    triangular::substitution_operands<native_t<T, Space>> operands{native(x), native(y),
                                                                   native(inverse_.view()).data};
    if (both.forward) {
      both.forward->solve(exec, operands);
      operands.b = native(input(y));
      operands.b_factor = static_cast<real_t<T>>(2 - options_.omega);
    }
    if (both.backward) both.backward->solve(exec, operands);
  }

  sweeps& of(bool transposed) { return sweeps_[transposed ? 1 : 0]; }

  bsr_view<const T, Space, Index, Offset> a_;
  gauss_seidel_options options_;
  work_vector<T, Space> inverse_;  ///< omega / D
  vector<Index, workspace_of<Space>> colors_;
  std::int64_t color_count_ = 0;
  std::array<sweeps, 2> sweeps_;
};

template <sweep_direction Direction>
struct gauss_seidel_entry : without_options {
  static method_info info() {
    if (Direction == sweep_direction::symmetric)
      return {"gauss-seidel", "A symmetric multicolour Gauss-Seidel sweep"};
    return {"forward-gauss-seidel", "The forward half of that sweep", {.is_one_sided = true}};
  }
  static auto make(const auto& given, options /*none*/) {
    return gauss_seidel(given.exec, given.a, {Direction});
  }
};

template <sweep_direction Direction>
struct sor_entry {
  struct options {
    double omega = 1.2;
  };
  static method_info info() {
    if (Direction == sweep_direction::symmetric) return {"ssor", "A symmetric sweep of SOR"};
    return {"sor", "A forward sweep of multicolour SOR", {.is_one_sided = true}};
  }
  static option_rows rows(options& own) { return {omega_row(own.omega)}; }
  static auto make(const auto& given, const options& own) {
    return gauss_seidel(given.exec, given.a, {Direction, own.omega});
  }
};

struct two_stage_entry {
  struct options {
    int inner_sweeps = 2;
  };
  static method_info info() {
    return {"two-stage-gauss-seidel",
            "A symmetric sweep whose triangular solves are Jacobi sweeps"};
  }
  static option_rows rows(options& own) {
    return {option::integer("inner_sweeps", own.inner_sweeps, 1, triangular::most_triangular_sweeps,
                            "Jacobi sweeps in place of each triangular solve")};
  }
  static auto make(const auto& given, const options& own) {
    return gauss_seidel(given.exec, given.a, {sweep_direction::symmetric, 1, own.inner_sweeps});
  }
};

}  // namespace kernels::impl::precondition
