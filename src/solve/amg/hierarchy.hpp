// The levels of multigrid: how they are made and refreshed, and the cycle over them.
//
// The small levels at the end may be *folded*: their part of the cycle runs once on the identity,
// and from then on is one product with the dense result.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "solve/amg/coarsest.hpp"
#include "solve/amg/smoother.hpp"
#include "solve/amg/transfer.hpp"

namespace kernels::impl::amg {

/// What `amg` asks of its engine, whatever the index types.
template <class T, class Space>
class multigrid_engine : public detail::preconditioner_engine<T, Space> {
 public:
  using detail::preconditioner_engine<T, Space>::preconditioner_engine;
  virtual std::vector<amg_level> levels() const = 0;

  amg_update next_update = amg_update::all;
};

template <class Exec, class T>
void size_first_rows(const Exec& exec, std::int64_t rows, const T* inverse_diagonal,
                     part_t<T>* sizes) {
  for_each(exec, amg_name, rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    sizes[row] = 1 / modulus(inverse_diagonal[row]);
  });
}

/// Each of a level's work vectors has a column for each of the cycle's.
enum class level_vector { iterate, other_iterate, right_side, solution };

template <class T, class Space, class Index, class Offset>
struct hierarchy_level {
  using exec_type = typename Space::exec;

  hierarchy_level(const exec_type& exec, csr_view<const T, Space, Index, Offset> a,
                  const amg_options& options, bool is_planned, int vector_count,
                  std::int64_t most_columns)
      : smoothing(exec, a, options, is_planned),
        vectors(exec, without_initializing, amg_name, vector_count * a.rows() * most_columns) {
    if (a.rows() <= options.coarsest_rows) inverse.emplace(exec, a.rows());
  }

  std::int64_t rows() const { return smoothing.a.view.rows(); }
  matrix_view<T, Space> vector(level_vector which, std::int64_t columns) {
    return {vectors.data() + static_cast<int>(which) * rows() * columns, rows(), columns,
            layout::row_major};
  }
  std::size_t bytes() const {
    return smoothing.bytes() + bytes_of(vectors) + (down ? down->bytes() : 0) +
           (inverse ? inverse->bytes() : 0);
  }

  amg_smoothing<T, Space, Index, Offset> smoothing;
  work_array<T, exec_type> vectors;
  coarsening<exec_type, native_t<T, Space>, Index, Offset> chosen{};
  std::optional<amg_transfer<T, Space, Index, Offset>> down;
  std::optional<dense_inverse<exec_type, native_t<T, Space>>> inverse;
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
        vectors_(null_space_.width),
        first_sizes_(exec, without_initializing, amg_name, a.rows()) {}

  std::vector<amg_level> levels() const override {
    std::vector<amg_level> listed;
    std::size_t matrix_bytes = a_.bytes() + bytes_of(first_sizes_);
    for (const level& each : levels_) {
      if (listed.size() == dense_level_) matrix_bytes += bytes_of(folded_);
      listed.push_back({each.rows(), each.smoothing.a.view.nnz(), matrix_bytes + each.bytes()});
      if (each.down) matrix_bytes = each.down->coarse_bytes();
    }
    return listed;
  }
  std::size_t bytes() const override { return bytes_of_levels(levels()); }
  std::string describe() const override {
    std::vector<std::string> remarks;
    for (const level& each : levels_) {
      const bool is_plain =
          options_.aggregation == amg_aggregation::smoothed && !each.chosen.is_smoothed;
      remarks.push_back(
          each.inverse ? "  inverted"
          : !each.down
              ? "  does not coarsen: smoothed only"
              : concat(is_plain ? "  plain, to limit fill" : "",
                       remarks.size() >= dense_level_ ? "  folded into a dense matrix" : ""));
    }
    return describe_levels(options_, vectors_, levels(), remarks);
  }

 private:
  void refresh(const exec_type& exec) override {
    const bool is_first = levels_.empty();
    const amg_update what = std::exchange(this->next_update, amg_update::all);
    // An update that failed may have left the prolongators half done.
    const bool keeps_prolongators =
        std::exchange(has_prolongators_, false) && what == amg_update::keep_prolongators;
    a_.update_values(exec);
    csr_view<const T, Space, Index, Offset> a = a_.view();
    const real_t<T>* sizes = first_sizes_.data();
    for (std::size_t i = 0;; ++i) {
      level& own = updated_level(exec, i, a, sizes);
      if (is_first && !own.inverse) add_transfer(exec, own, i < dense_level_);
      if (!own.down) break;
      if (!keeps_prolongators) own.down->update_prolongator(exec, own.smoothing.radius());
      sizes = own.down->update_coarse_matrix(exec, sizes, inverse_example());
      a = own.down->coarse_matrix();
    }
    null_space_ = {};
    if (folded_.size() > 0) fold(exec);
    exec.fence(amg_name);  // so that any instance may apply it
    has_prolongators_ = true;
  }

  level& updated_level(const exec_type& exec, std::size_t i,
                       csr_view<const T, Space, Index, Offset> a, const real_t<T>* sizes) try {
    if (i == levels_.size()) {
      add_level(exec, a);
    } else {
      levels_[i].smoothing.update_diagonal(exec);
    }
    level& own = levels_[i];
    auto* const norms = reinterpret_cast<real_t<T>*>(own.vectors.data());
    own.smoothing.check_rows(exec, norms);
    if (i == 0) size_first_rows(exec, a.rows(), inverse_example(), first_sizes_.data());
    if (own.inverse) {
      own.inverse->invert(exec, native(a), sizes, inverse_example());
    } else {
      own.smoothing.update_steps(exec, norms);
    }
    return own;
  } catch (const singular_error& cause) {
    if (i == 0) throw;
    fail(amg_name, "the matrix of level ", i, " cannot be used; ", cause.what());
  }

  void add_level(const exec_type& exec, csr_view<const T, Space, Index, Offset> a) {
    const std::size_t i = levels_.size();
    if (i < dense_level_ && a.rows() <= std::max(options_.coarsest_rows, options_.folded_rows)) {
      dense_level_ = i;
      if (a.rows() > options_.coarsest_rows)
        folded_ = {exec, without_initializing, amg_name, a.rows(), a.rows(), layout::row_major};
    }
    const bool is_planned = i < dense_level_;
    levels_.emplace_back(exec, a, options_, is_planned, i == 0 && is_planned ? 2 : 4,
                         std::max<std::int64_t>(1, folded_.extent(1)));
  }

  void add_transfer(const exec_type& exec, level& own, bool is_planned) {
    const auto a = own.smoothing.a.view;
    const input inverse_diagonal = own.smoothing.inverse_diagonal();
    if (!coarsen(exec, native(a), native(inverse_diagonal).data, options_, null_space_, own.chosen))
      return;
    try {
      own.down.emplace(exec, a, inverse_diagonal, own.chosen, options_, is_planned);
    } catch (const size_error&) {
      if (!own.chosen.is_smoothed) throw;
      own.chosen.keep_tentative();
      own.down.emplace(exec, a, inverse_diagonal, own.chosen, options_, is_planned);
    }
  }

  /// Its sign is the matrix's, if that is definite.
  const scalar* inverse_example() const {
    return native(levels_.front().smoothing.inverse_diagonal()).data;
  }

  void fold(const exec_type& exec) {
    const std::int64_t n = folded_.extent(0);
    const written identity = levels_[dense_level_].vector(level_vector::right_side, n);
    write_identity(exec, native(identity));
    run_cycles(exec, false, dense_level_, identity, {folded_.data(), n, n, layout::row_major});
  }

  void add_transpose(const exec_type& exec) override {
    for (level& each : levels_) {
      each.smoothing.add_transpose(exec);
      if (each.down) each.down->add_transpose(exec);
    }
  }

  void solve(const exec_type& exec, bool transposed, input x, output y) override {
    given b = detail::as_matrix(x);
    if (dense_level_ == 0) {
      const written apart = levels_.front().vector(level_vector::right_side, 1);
      axpby(exec, T{1}, b, T{}, apart);
      b = apart;
    }
    visit(exec, transposed, 0, b, detail::as_matrix(y));
  }

  /// x ≈ A⁻¹·b on level i.
  void visit(const exec_type& exec, bool transposed, std::size_t i, given b, written x) {
    const auto& inverse = levels_[i].inverse;
    if (!inverse && i != dense_level_) return run_cycles(exec, transposed, i, b, x);
    const tile<const scalar> dense =
        inverse ? inverse->result()
                : native(given(folded_.data(), x.extent(0), x.extent(0), layout::row_major));
    multiply_dense(exec, transposed ? dense.transposed() : dense, native(b), native(x));
  }

  /// A second cycle on a level that shrank little would let the work grow without bound.
  void run_cycles(const exec_type& exec, bool transposed, std::size_t i, given b, written x) {
    cycle(exec, transposed, i, b, {}, x);
    if (options_.cycle == amg_cycle::w && i > 0 && 2 * levels_[i].rows() <= levels_[i - 1].rows())
      cycle(exec, transposed, i, b, x, x);
  }

  /// From `guess`, or from zero if that is empty. Only the last step writes x, which may be b.
  void cycle(const exec_type& exec, bool transposed, std::size_t i, given b, given guess,
             written x) {
    level& own = levels_[i];
    const int steps = options_.smoothing_steps;
    const std::int64_t columns = b.extent(1);
    written current = own.vector(level_vector::iterate, columns);
    written spare = own.vector(level_vector::other_iterate, columns);
    for (int step = 0; step < steps; ++step, std::swap(current, spare))
      own.smoothing.step(exec, transposed, step, b, step == 0 ? guess : current, spare);
    if (own.down) {
      const written coarse_b = levels_[i + 1].vector(level_vector::right_side, columns);
      const written coarse_x = levels_[i + 1].vector(level_vector::solution, columns);
      own.smoothing.a.multiply(exec, transposed, T{-1}, current, T{1}, b, spare);
      own.down->restrict(exec, transposed, spare, coarse_b);
      visit(exec, transposed, i + 1, coarse_b, coarse_x);
      own.down->add_prolonged(exec, transposed, coarse_x, current);
    }
    for (int step = steps - 1; step >= 0; --step, std::swap(current, spare))
      own.smoothing.step(exec, transposed, step, b, current, step == 0 ? x : spare);
  }

  amg_options options_;
  derived_csr<T, Space, Index, Offset> a_;
  null_space<exec_type, scalar> null_space_;  ///< of the last level, while they are being made
  int vectors_;
  work_array<real_t<T>, exec_type> first_sizes_;
  std::deque<level> levels_;
  std::size_t dense_level_ = SIZE_MAX;  ///< the first that is folded or inverted
  kernels::matrix<T, workspace_of<Space>> folded_;
  bool has_prolongators_ = false;
};

}  // namespace kernels::impl::amg
