// The levels of multigrid: how they are made and refreshed, and the cycle over them.
//
// The small levels at the end may be *folded*: their part of the cycle runs once on the identity,
// and from then on is one multiplication by the dense result.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "solve/amg/choices.hpp"
#include "solve/amg/dense.hpp"
#include "solve/amg/transfer.hpp"
#include "solve/preconditioner.hpp"
#include "sparse/merge/derived_csr.hpp"

namespace kernels::impl::amg {

/// What `amg` asks of its engine, whatever the index types.
template <class T, class Space>
class multigrid_engine : public detail::preconditioner_engine<T, Space> {
 public:
  using detail::preconditioner_engine<T, Space>::preconditioner_engine;
  virtual std::vector<amg_level> levels() const = 0;

  amg_update next_update = amg_update::all;
};

/// Each of a level's work vectors has a column for each of the cycle's.
enum class level_vector { iterate, other_iterate, right_side, solution };

/// A level has a coarsest solver, or else a smoother and, if it coarsens, a transfer.
template <class T, class Space, class Index, class Offset>
struct hierarchy_level {
  using exec_type = typename Space::exec;

  hierarchy_level(const exec_type& exec, csr_view<const T, Space, Index, Offset> a, bool is_planned,
                  bool float_values, int vector_count, std::int64_t most_columns)
      : system(exec, a, is_planned, float_values),
        vectors(exec, without_initializing, amg_name, vector_count * a.rows() * most_columns) {}

  std::int64_t rows() const { return system.rows(); }
  matrix_view<T, Space> vector(level_vector which, std::int64_t columns) {
    return {vectors.data() + static_cast<int>(which) * rows() * columns, rows(), columns,
            layout::row_major};
  }
  std::size_t bytes() const {
    return system.bytes() + bytes_of(vectors) + coarsest.bytes +
           (smoother ? smoother->bytes() : 0) +
           (transfer ? coarsening->bytes() + transfer->fine_bytes() : 0);
  }

  level_system<T, Space, Index, Offset> system;
  work_array<T, exec_type> vectors;
  row_scales<native_t<T, Space>> scales{};
  coarsest_solver<T, Space> coarsest;
  std::unique_ptr<amg::smoother<T, Space>> smoother;
  std::unique_ptr<amg::coarsening<T, Space, Index, Offset>> coarsening;
  std::unique_ptr<grid_transfer<T, Space, Index, Offset>> transfer;
};

template <class T, class Space, class Index, class Offset>
class amg_engine final : public multigrid_engine<T, Space> {
  using base = multigrid_engine<T, Space>;
  using scalar = native_t<T, Space>;
  using level = hierarchy_level<T, Space, Index, Offset>;
  using given = matrix_view<const T, Space>;
  using written = matrix_view<T, Space>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  /// The levels come with the first `update_values`, since their patterns depend on values.
  amg_engine(const exec_type& exec, const char* name, bsr_view<const T, Space, Index, Offset> a,
             given near_null_space, const amg_options& options)
      : base(name, a.rows()),
        options_(options),
        a_(exec, amg_name, sorted_and_merged(exec, amg_name, expanded(exec, amg_name, native(a))),
           native(a).values),
        null_space_(first_null_space(exec, a.rows(), options.block_size, native(near_null_space))),
        near_null_vectors_(null_space_.width),
        first_scales_(exec, without_initializing, amg_name, a.rows()) {}

  std::vector<amg_level> levels() const override {
    std::vector<amg_level> listed;
    std::size_t matrix_bytes = a_.bytes() + bytes_of(first_scales_);
    for (const level& each : levels_) {
      if (listed.size() == dense_level_) matrix_bytes += bytes_of(folded_);
      listed.push_back({each.rows(), each.system.a.view.nnz(), matrix_bytes + each.bytes()});
      if (each.transfer) matrix_bytes = each.transfer->coarse_bytes();
    }
    return listed;
  }
  std::size_t bytes() const override { return bytes_of_levels(levels()); }
  std::string describe() const override {
    std::vector<std::string> remarks(levels_.size());
    for (std::size_t i = 0; i < levels_.size(); ++i) remarks[i] = remarks_on(i);
    return describe_levels(options_, near_null_vectors_, levels(), remarks);
  }

 private:
  std::string remarks_on(std::size_t i) const {
    const level& own = levels_[i];
    if (own.coarsest.inverse) return concat("  ", own.coarsest.inverse->describe());
    if (!own.coarsening) return "  does not coarsen: smoothed only";
    const std::string remark = own.coarsening->remark();
    return concat(remark.empty() ? "" : "  ", remark,
                  i >= dense_level_ ? "  folded into a dense matrix" : "");
  }

  // Set-up and updates. They take the same steps, and the set-up makes each part as it is reached.

  void refresh(const exec_type& exec) override {
    const bool is_set_up = levels_.empty();
    const amg_update what = std::exchange(this->next_update, amg_update::all);
    // An update that failed may have left the prolongators half done.
    const bool keeps_prolongators =
        std::exchange(has_prolongators_, false) && what == amg_update::keep_prolongators;
    a_.update_values(exec);
    for (std::size_t i = 0;; ++i) {
      level& own = updated_level(exec, i);
      if (is_set_up && !own.coarsest.inverse) coarsen(exec, own);
      if (!own.transfer) break;
      if (!keeps_prolongators) {
        own.coarsening->update_values(exec);
        own.transfer->update_plans(exec);
      }
      own.transfer->update_coarse_matrix(exec);
    }
    null_space_ = {};
    if (folded_.size() > 0) fold(exec);
    exec.fence(amg_name);  // so that any instance may apply it
    has_prolongators_ = true;
  }

  /// Level i's matrix has new values, which its coarsest solver or its smoother now follows.
  level& updated_level(const exec_type& exec, std::size_t i) try {
    if (i == levels_.size()) {
      add_level(exec);
    } else {
      levels_[i].system.update_diagonal(exec);
    }
    level& own = levels_[i];
    own.system.survey(exec, reinterpret_cast<real_t<T>*>(own.vectors.data()));
    if (i == 0)
      scale_first_rows(exec, own.rows(), native(own.system.inverse_diagonal()).data,
                       first_scales_.data());
    if (own.coarsest.inverse) {
      own.coarsest.inverse->update_values(exec);
      return own;
    }
    own.system.a.update_values(exec);
    if (own.smoother) {
      own.smoother->update_values(exec);
    } else {
      own.smoother = make_smoother(exec, own.system, options_);
    }
    return own;
  } catch (const singular_error& cause) {
    if (i == 0) throw;
    fail(amg_name, "the matrix of level ", i, " cannot be used; ", cause.what());
  }

  void add_level(const exec_type& exec) {
    const std::size_t i = levels_.size();
    const auto* const from_finer = i == 0 ? nullptr : levels_.back().transfer.get();
    const auto a = from_finer ? from_finer->coarse_matrix() : a_.view();
    const bool is_coarsest = a.rows() <= options_.coarsest_rows;
    if (i < dense_level_ && (is_coarsest || a.rows() <= options_.folded_rows)) {
      dense_level_ = i;
      if (!is_coarsest)
        folded_ = {exec, without_initializing, amg_name, a.rows(), a.rows(), layout::row_major};
    }
    const bool is_planned = i < dense_level_;
    // A planned first level takes its right side and its solution from the caller.
    const int vector_count = i == 0 && is_planned ? 2 : 4;
    level& own = levels_.emplace_back(exec, a, is_planned, options_.float_values, vector_count,
                                      std::max<std::int64_t>(1, folded_.extent(1)));
    own.scales = from_finer ? from_finer->coarse_scales()
                            : row_scales<scalar>{first_scales_.data(),
                                                 native(own.system.inverse_diagonal()).data};
    if (is_coarsest) own.coarsest = make_coarsest_solver(exec, a, own.scales);
  }

  void coarsen(const exec_type& exec, level& own) {
    own.coarsening = make_coarsening(exec, own.system, options_, null_space_);
    while (own.coarsening && !own.transfer) {
      try {
        own.transfer = std::make_unique<grid_transfer<T, Space, Index, Offset>>(
            exec, own.system.a, own.scales, *own.coarsening, options_.float_values);
      } catch (const size_error&) {
        if (!own.coarsening->make_sparser(exec)) throw;
      }
    }
  }

  void fold(const exec_type& exec) {
    const std::int64_t n = folded_.extent(0);
    const written identity = levels_[dense_level_].vector(level_vector::right_side, n);
    write_identity(exec, native(identity));
    run_cycles(exec, false, dense_level_, identity, {folded_.data(), n, n, layout::row_major});
  }

  void add_transpose(const exec_type& exec) override {
    for (level& each : levels_) {
      each.system.a.add_transpose(exec, mode::transposed);
      if (each.coarsest.inverse) each.coarsest.inverse->prepare_mode(exec, mode::transposed);
      if (each.smoother) each.smoother->add_transpose(exec);
      if (each.transfer) each.transfer->add_transpose(exec);
    }
  }

  // The cycle.

  void solve(const exec_type& exec, bool transposed, input x, output y) override {
    given b = detail::as_matrix(x);
    if (dense_level_ == 0) {  // a dense matrix cannot be applied in place
      const written apart = levels_.front().vector(level_vector::right_side, 1);
      axpby(exec, T{1}, b, T{}, apart);
      b = apart;
    }
    visit(exec, transposed, 0, b, detail::as_matrix(y));
  }

  /// x ≈ A⁻¹·b on level i.
  void visit(const exec_type& exec, bool transposed, std::size_t i, given b, written x) {
    if (const auto& inverse = levels_[i].coarsest.inverse)
      return inverse->apply(exec, transposed ? mode::transposed : mode::plain, b, x);
    if (i != dense_level_) return run_cycles(exec, transposed, i, b, x);
    const given folded(folded_.data(), x.extent(0), x.extent(0), layout::row_major);
    multiply_dense(exec, native(folded), transposed, native(b), native(x));
  }

  /// A second cycle on a level that shrank little would let the work grow without bound.
  void run_cycles(const exec_type& exec, bool transposed, std::size_t i, given b, written x) {
    cycle(exec, transposed, i, b, {}, x);
    if (options_.cycle == amg_cycle::w && i > 0 && 2 * levels_[i].rows() <= levels_[i - 1].rows())
      cycle(exec, transposed, i, b, x, x);
  }

  /// From `guess`, or from zero if that is empty. Only the last step writes `result`, which may be
  /// b.
  void cycle(const exec_type& exec, bool transposed, std::size_t i, given b, given guess,
             written result) {
    level& own = levels_[i];
    const std::int64_t columns = b.extent(1);
    iterates<T, Space> x{own.vector(level_vector::iterate, columns),
                         own.vector(level_vector::other_iterate, columns)};
    own.smoother->before(exec, transposed, b, guess, x);
    if (own.transfer) {
      const written coarse_b = levels_[i + 1].vector(level_vector::right_side, columns);
      const written coarse_x = levels_[i + 1].vector(level_vector::solution, columns);
      own.system.a.residual(exec, transposed, b, x.current, x.spare);
      own.transfer->restrict(exec, transposed, x.spare, coarse_b);
      visit(exec, transposed, i + 1, coarse_b, coarse_x);
      own.transfer->add_prolonged(exec, transposed, coarse_x, x.current);
    }
    own.smoother->after(exec, transposed, b, x, result);
  }

  amg_options options_;
  derived_csr<T, Space, Index, Offset> a_;
  null_space<exec_type, scalar> null_space_;  ///< the last level's, during set-up
  int near_null_vectors_;
  work_array<real_t<T>, exec_type> first_scales_;
  std::deque<level> levels_;            ///< a deque, since a level's parts point to each other
  std::size_t dense_level_ = SIZE_MAX;  ///< the first level that is folded or coarsest
  kernels::matrix<T, workspace_of<Space>> folded_;
  bool has_prolongators_ = false;
};

}  // namespace kernels::impl::amg
