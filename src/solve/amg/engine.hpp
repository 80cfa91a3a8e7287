// Multigrid as a preconditioner: from the caller's matrix and vectors to the first level's, and
// back.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "solve/amg/coarsening/auxiliary_space.hpp"
#include "solve/amg/first/null_space.hpp"
#include "solve/amg/first/scaling.hpp"
#include "solve/amg/hierarchy.hpp"
#include "solve/amg/ranks/own_rows.hpp"
#include "solve/preconditioner.hpp"

namespace kernels::impl::amg {

/// What `amg` asks of its engine, whatever the index types.
template <class T, class Space>
class multigrid_engine : public detail::preconditioner_engine<T, Space> {
 public:
  using detail::preconditioner_engine<T, Space>::preconditioner_engine;
  virtual std::vector<amg_level> levels() const = 0;

  amg_update next_update = amg_update::all;
};

/// The columns that one cycle takes, in the caller's numbering and units. The cycle may have more,
/// which are zero.
template <class Given, class Index>
struct given_columns {
  tile<Given> of;
  const Index* rows;
  const double* scales;
  double unit;  ///< keeps the cycle's vectors near the caller's in size
  bool conjugates;

  KERNELS_HOST_DEVICE Given& at(std::int64_t row, std::int64_t column) const {
    return of(rows == nullptr ? row : rows[row], column);
  }
};

template <class Given, class Work, class Index>
struct enter_cycle {
  given_columns<const Given, Index> x;
  row_update<Work> first_level;
  KERNELS_HOST_DEVICE void operator()(std::int64_t k) const {
    const int columns = first_level.columns;
    const std::int64_t row = columns == 1 ? k : k / columns, column = k - row * columns;
    const auto value = converted<wide_t<Given>>(column < x.of.cols ? x.at(row, column) : Given{});
    first_level.store(
        row, k, converted<Work>(conjugate_if(x.conjugates, value) * (x.scales[row] / x.unit)));
  }
};

template <class Given, class Work, class Index>
struct leave_cycle {
  const Work* result;
  int columns;
  given_columns<Given, Index> y;
  KERNELS_HOST_DEVICE void operator()(std::int64_t k) const {
    const std::int64_t row = columns == 1 ? k : k / columns, column = k - row * columns;
    if (column >= y.of.cols) return;
    const auto value = converted<wide_t<Given>>(result[k]) * y.scales[row] * y.unit;
    y.at(row, column) = converted<Given>(conjugate_if(y.conjugates, value));
  }
};

template <class T, class Space, class Index, class Offset>
class amg_engine final : public multigrid_engine<T, Space> {
  using base = multigrid_engine<T, Space>;
  using scalar = native_t<T, Space>;
  using wide = wide_t<scalar>;
  using narrow = narrow_t<scalar>;
  static constexpr bool is_single = std::is_same_v<scalar, narrow>;
  static constexpr std::int64_t bytes_per_row_of_columns = columns_at_once * sizeof(double);

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  using shared_rows = own_rows<scalar, exec_type, Index, Offset>;

  /// The levels come with the first `update_values`, since their patterns depend on values.
  amg_engine(const exec_type& exec, const char* name, bsr_view<const T, Space, Index, Offset> a,
             const problem_hints<T, Space, Index, Offset>& hints, const amg_options& options)
      : base(name, a.rows()), options_(options), a_(native(a)), hierarchy_(name, options) {
    arrange(exec, native(hints.near_null_space));
    if (!hints.has_gradient) return;
    width_ = 0;
    auto p = make_edge_prolongator(exec, native(hints.gradient), native(hints.coordinates),
                                   given_rows());
    if (p.nodes == 0 && a.rows() > 0) fail(name, "the gradient is all zeros");
    if (p.nodes == 0) return;
    hierarchy_.begin_with(
        exec, numbering_.pattern.raw,
        std::make_unique<auxiliary_space<wide, exec_type, Index, Offset>>(exec, std::move(p)));
  }

  /// For this rank's rows of a matrix. Collective.
  amg_engine(const exec_type& exec, std::unique_ptr<shared_rows> rows, tile<const scalar> given,
             const amg_options& options)
      : base(amg_name, given.rows),
        options_(options),
        shared_(std::move(rows)),
        a_{shared_->pattern(), nullptr},
        hierarchy_(amg_name, options) {
    arrange(exec, given);
  }

  bool is_capturable() const override { return !shared_; }
  std::vector<amg_level> levels() const override {
    std::vector<amg_level> listed;
    for (const level_summary& each : summaries()) listed.push_back(each.size);
    return listed;
  }
  std::size_t bytes() const override { return bytes_of_levels(levels()); }
  bool is_indefinite(const exec_type& exec) override { return hierarchy_.is_indefinite(exec); }
  std::string describe() const override {
    return describe_levels(
        this->name(), options_,
        {width_, order_.is_by_component, numbering_.is_by_patches, is_smooth_vector_found_,
         is_single || has_float_vectors(), hierarchy_.is_in_float(), sizeof(T)},
        summaries());
  }

 private:
  using system_type = level_system<wide, exec_type, Index, Offset>;

  const Index* given_rows() const { return data_or_null(numbering_.given_rows); }
  const halo<exec_type, Index, Offset>* ghosts() const {
    return shared_ ? shared_->ghosts.get() : nullptr;
  }
  bool is_empty() const { return (shared_ ? ghosts()->owners.total() : this->rows()) == 0; }
  void together(const std::function<void()>& work) const {
    shared_ ? shared_->ranks->together(work) : work();
  }
  bool has_float_vectors() const {
    return !shared_ && hierarchy_.is_in_float() &&
           scales_.left_bits <= amg_tuning::float_scale_bits;
  }

  /// Numbers the unknowns, and brings the near-null vectors into that order.
  void arrange(const exec_type& exec, tile<const scalar> given) {
    const int size = options_.block_size;
    const double largest = check_vectors(exec, ghosts(), given);
    order_ = shared_ ? unknown_order{a_.blocks.rows / size, size}
                     : order_that_fits(exec, a_, size, given);
    numbering_ = number_unknowns(exec, a_, order_, shared_ ? ghosts()->copies() : 0);
    if (shared_) {
      numbering_.pattern.raw = leading_rows(exec, numbering_.pattern.raw, ghosts()->owners.count());
      if (given_rows() != nullptr)
        shared_->ghosts->renumber(exec, node_places(exec, given_rows(), order_).data());
    }
    lanes_ = lanes_for_rows(exec, numbering_.pattern.raw);
    given_vectors_ = gather_vectors(exec, given, largest, order_, given_rows());
    given_width_ = static_cast<int>(given.cols);
    width_ = given_width_ == 0 ? size : given_width_;
  }

  std::vector<level_summary> summaries() const {
    std::vector<level_summary> listed = hierarchy_.summaries();
    listed.resize(std::max<std::size_t>(1, listed.size()));
    if (!shared_) listed.front().size.nnz = a_.blocks.nnz * a_.size * a_.size;
    listed.front().size.bytes +=
        numbering_.bytes() + (shared_ ? shared_->bytes() : 0) +
        bytes_of(given_vectors_, scales_.left, scales_.right, vectors_, column_vectors_);
    return listed;
  }

  void refresh(const exec_type& exec) override {
    together([&] { refresh_in_any_precision(exec); });
  }

  void refresh_in_any_precision(const exec_type& exec) {
    const amg_update what = std::exchange(this->next_update, amg_update::all);
    // An update that failed may have left the prolongators half done.
    const bool keeps_prolongators =
        std::exchange(has_prolongators_, false) && what == amg_update::keep_prolongators;
    if (is_empty()) return;
    // Only the last level tells which precision the first one needs. A wrong guess costs a second
    // pass, and does not change the result.
    const bool may_round = is_single || options_.float_values;
    const bool guess = anywhere(ghosts(), may_round && hierarchy_.is_in_float());
    const double amplification =
        greatest_across(ghosts(), refresh_levels(exec, keeps_prolongators, guess));
    const bool rounds =
        is_single || (may_round && amplification <= amg_tuning::float_amplification);
    if (rounds != guess) refresh_levels(exec, keeps_prolongators, rounds);
    const std::int64_t room = vector_room(hierarchy_.levels(), 0);
    if (room != vectors_.size()) {
      column_vectors_ = {};
      make_room(exec, vectors_, amg_name, room);
    }
    exec.fence(amg_name);  // so that any instance may apply it
    has_prolongators_ = true;
  }

  double refresh_levels(const exec_type& exec, bool keeps_prolongators, bool in_float) {
    first_scales<exec_type> scales;
    work_array<scalar, exec_type> joined_values;
    if (shared_) {
      joined_values = shared_->values(exec);
      a_.values = joined_values.data();
    }
    system_type first = first_system(exec, scales);
    is_smooth_vector_found_ = first.smooth.is_relaxed;
    const std::int64_t changed = keeps_prolongators ? this->rows() : 0;
    const auto left_changes = quotients(exec, changed, scales.left.data(), scales_.left.data());
    const auto right_changes = quotients(exec, changed, scales.right_data(), scales_.right_data());
    const scale_changes kept{left_changes.data(), right_changes.data()};
    const double amplification =
        hierarchy_.refresh(exec, std::move(first), keeps_prolongators ? &kept : nullptr,
                           in_float ? value_format::single : value_format::full);
    adopt(exec, std::move(scales));
    return amplification;
  }

  /// Into the old arrays, on which a caller's graph may rely.
  void adopt(const exec_type& exec, first_scales<exec_type> scales) {
    if (scales_.left.size() > 0 && scales_.right.size() == scales.right.size()) {
      kernels::copy(exec, scales.left, scales_.left);
      kernels::copy(exec, scales.right, scales_.right);
      std::swap(scales.left, scales_.left);
      std::swap(scales.right, scales_.right);
    }
    scales_ = std::move(scales);
  }

  system_type first_system(const exec_type& exec, first_scales<exec_type>& scales) const {
    const block_shape<Index, Offset> shape{numbering_.pattern.raw, order_.size, order_.size};
    system_type system;
    if (numbering_.mirrors_rows) system.shifts = shifts_of(exec, a_.blocks.offsets, numbering_);
    const Offset* const shifts = data_or_null(system.shifts);
    system.given_rows = given_rows();
    system.ghosts = ghosts();
    system.epsilon = epsilon_of<scalar>;
    if (!numbering_.mirrors_rows) {
      system.values = gather_blocks(exec, a_, numbering_, order_.size);
    } else if constexpr (is_single) {
      copy_scaled(exec, block_matrix<scalar, Index, Offset>{shape, a_.values}, nullptr, nullptr,
                  make_room(exec, system.values, amg_name, shape.nnz), shifts);
    }
    const bool is_in_place = numbering_.mirrors_rows && !is_single;
    system.a = {
        {shape, is_in_place ? reinterpret_cast<const wide*>(a_.values) : system.values.data()},
        is_in_place ? shifts : nullptr,
        nullptr,
        nullptr,
        lanes_};

    work_array<double, exec_type> factors(exec, without_initializing, amg_name, this->rows());
    read_rows(exec, this->name(), system.a, given_rows(),
              1 / double{std::numeric_limits<real_t<T>>::max()},
              make_room(exec, system.diagonal, amg_name, this->rows()), factors.data());
    system.asymmetry = symmetrize(exec, system, factors);
    // AIR follows any scaling of the rows, so it gets the one that bounds the entries best.
    const bool by_rows = coarsening_for(options_, system.asymmetry,
                                        width_ == 1 && shape.is_scalar()) == amg_coarsening::air;
    scales = scale_system(exec, std::move(factors), by_rows, system);
    if (width_ > 0)
      system.smooth =
          first_null_space(exec, system, given_vectors_, given_width_, scales.right_unit);
    return system;
  }

  void add_transpose(const exec_type& exec) override {
    together([&] { hierarchy_.add_transposes(exec); });
  }

  void solve(const exec_type& exec, bool transposed, input x, output y) override {
    run<scalar>(exec, transposed ? mode::transposed : mode::plain, detail::as_matrix(x),
                detail::as_matrix(y), vectors_.data());
  }
  bool has_rough_solve() const override { return !is_single && has_float_vectors(); }
  void solve_roughly(const exec_type& exec, matrix_view<const T, Space> x,
                     matrix_view<T, Space> y) override {
    if (x.extent(1) > 1) return run_columns<narrow>(exec, mode::plain, x, y);
    run<narrow>(exec, mode::plain, x, y, vectors_.data());
  }
  bool takes_columns() const override { return !shared_; }
  void solve_columns(const exec_type& exec, mode how, matrix_view<const T, Space> x,
                     matrix_view<T, Space> y) override {
    run_columns<scalar>(exec, how, x, y);
  }

  /// Vectors in float leave room for twice as many columns.
  template <class Work>
  void run_columns(const exec_type& exec, mode how, matrix_view<const T, Space> x,
                   matrix_view<T, Space> y) {
    constexpr std::int64_t width = bytes_per_row_of_columns / sizeof(part_t<Work>);
    if (column_vectors_.size() == 0) {
#ifdef __CUDACC__
      refuse_capture(state_of(exec), this->name(), "the first call with several vectors");
#endif
      make_room(exec, column_vectors_, amg_name,
                vectors_.size() * (bytes_per_row_of_columns / std::int64_t{sizeof(real_t<T>)}));
    }
    for (std::int64_t first = 0; first < x.extent(1); first += width) {
      const std::int64_t count = std::min(width, x.extent(1) - first);
      run<Work>(exec, how, x.block(0, first, x.extent(0), count),
                y.block(0, first, y.extent(0), count), column_vectors_.data());
    }
  }

  template <class Work>
  void run(const exec_type& exec, mode how, matrix_view<const T, Space> x, matrix_view<T, Space> y,
           scalar* memory) const {
    if (is_empty()) return;
    const int columns =
        x.extent(1) == 1
            ? 1
            : static_cast<int>(divide_up(x.extent(1), columns_at_once)) * columns_at_once;
    const bool transposed = detail::transposes(how), conjugates = detail::conjugates(how);
    const cycle<Work, wide, exec_type, Index, Offset> steps{exec, hierarchy_.levels(),
                                                            options_.cycle, transposed, columns};
    const level_vectors<Work> first = steps.vectors_at(0, reinterpret_cast<Work*>(memory));
    const double *const left = scales_.left.data(), *const right = scales_.right_data();
    const double unit = transposed ? scales_.right_unit : scales_.left_unit;
    for_each(exec, amg_name, this->rows() * columns,
             enter_cycle<scalar, Work, Index>{
                 {native(x), given_rows(), transposed ? right : left, unit, conjugates},
                 steps.entering(0, first)});
    const Work* const result = steps.visit(0, first);
    for_each(exec, amg_name, this->rows() * columns,
             leave_cycle<scalar, Work, Index>{
                 result,
                 columns,
                 {native(y), given_rows(), transposed ? left : right, unit, conjugates}});
  }

  amg_options options_;
  std::unique_ptr<shared_rows> shared_;  ///< null, unless the matrix is spread over ranks
  raw_bsr<scalar, Index, Offset> a_;
  unknown_order order_{};
  first_numbering<exec_type, Index, Offset> numbering_;
  int lanes_ = 1, given_width_ = 0, width_ = 0;
  work_array<wide, exec_type> given_vectors_;
  first_scales<exec_type> scales_;
  hierarchy<wide, exec_type, Index, Offset> hierarchy_;
  work_array<scalar, exec_type> vectors_, column_vectors_;
  bool has_prolongators_ = false, is_smooth_vector_found_ = false;
};

}  // namespace kernels::impl::amg
