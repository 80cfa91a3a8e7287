// The preconditioners "fields" and "schur": block Jacobi or block Gauss–Seidel over the fields.
// With the Schur complement in the place of the last block, the sweeps are those of block LU.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "solve/block/schur_inverse.hpp"
#include "solve/precondition/color_order.hpp"

namespace kernels::impl::block {

inline constexpr const char* fields_name = "fields";

template <class T, class Space, class Index, class Offset>
class block_engine final : public detail::preconditioner_engine<T, Space> {
  using base = detail::preconditioner_engine<T, Space>;
  using hints_type = problem_hints<T, Space, Index, Offset>;
  using block_view = csr_view<const T, Space, Index, Offset>;
  using planned = precondition::planned_matrix<T, Space, Index, Offset>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  block_engine(const exec_type& exec, const char* name, bsr_view<const T, Space, Index, Offset> a,
               const hints_type& hints, const block_options& options, bool has_complement)
      : base(name, a.rows()),
        a_(a),
        form_(options.form),
        split_(split_by<Offset, exec_type, Index>(
            exec, name, has_complement ? two_keys(exec, hints) : keys(exec, hints, options))),
        vectors_(exec, name, 2 * a.rows()) {
    if (has_complement) check_complement(hints, options);
    const auto whole = expanded(exec, name, native(a));
    for (const span own : split_.fields) {
      field& made = fields_.emplace_back(field{own});
      made.diagonal = extract(exec, whole, own, own);
      if (own.first > 0 && (has_complement || sweeps_down()))
        made.lower = extract(exec, whole, own, {0, own.first});
      if (own.end < a.rows() && (has_complement || sweeps_up()))
        made.upper = extract(exec, whole, own, {own.end, a.rows()});
      if (own.first > 0 && sweeps_down()) made.from_earlier.emplace(exec, made.lower);
      if (own.end < a.rows() && sweeps_up()) made.from_later.emplace(exec, made.upper);
    }
    matrix_survey first;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      within_field(exec, i, [&] {
        field& own = fields_[i];
        if (has_complement && i == 1) {
          own.inverse = std::make_unique<schur_inverse<T, Space, Index, Offset>>(
              exec,
              saddle_blocks<T, Space, Index, Offset>{fields_[0].diagonal, fields_[0].upper,
                                                     own.lower, own.diagonal},
              first, *fields_[0].inverse, options, hints.schur_matrix);
          return;
        }
        first = survey_of(exec, detail::as_blocks(own.diagonal));
        const auto vectors = rows_of_field(exec, hints.near_null_space, own.places);
        own.inverse = std::make_unique<block_inverse<T, Space, Index, Offset>>(
            exec, own.diagonal,
            completed_for(options.fields.at(std::min(i, field_groups.size() - 1)), first),
            hints_type(vectors));
      });
    }
  }

  bool varies() const override {
    return std::ranges::any_of(fields_, [](const field& own) { return own.inverse->varies(); });
  }
  bool is_capturable() const override { return !varies(); }
  std::size_t bytes() const override {
    std::size_t total = bytes_of(split_.order, split_.places, vectors_);
    for (const auto& each : blocks_) total += each.bytes();
    for (const field& own : fields_) {
      total += own.inverse->bytes() + (own.from_earlier ? own.from_earlier->bytes() : 0) +
               (own.from_later ? own.from_later->bytes() : 0);
    }
    return total;
  }
  std::string describe() const override {
    constexpr std::array forms{"upper", "lower", "diagonal", "full"};
    std::string text = concat(this->name(), ": ", forms.at(static_cast<std::size_t>(form_)),
                              " form, ", bytes(), " bytes");
    for (int i = 0; const field& own : fields_)
      text += concat("\nfield ", i++, ", ", own.places.size(), " rows: ", own.inverse->describe());
    return text;
  }

 private:
  struct field {
    span places;
    block_view diagonal{}, lower{}, upper{};
    std::optional<planned> from_earlier{}, from_later{};
    std::unique_ptr<field_inverse<T, Space>> inverse{};
  };

  bool sweeps_down() const { return form_ == form::lower || form_ == form::full; }
  bool sweeps_up() const { return form_ == form::upper || form_ == form::full; }

  work_array<Index, exec_type> keys(const exec_type& exec, const hints_type& hints,
                                    const block_options& options) const {
    const std::int64_t n = a_.rows();
    const int components = options.block_size > 0 ? options.block_size : a_.block_size();
    if (hints.fields.size() > 0) {
      last_field(exec, fields_name, native(hints.fields), n);
      return field_keys(exec, fields_name, native(hints.fields), n, 1);
    }
    if (n > 0 && (components == 1 || components > most_fields || n % components != 0)) {
      fail(fields_name, "give each unknown's field, or a block_size from 2 to ", most_fields,
           " that divides the ", n, " rows");
    }
    return field_keys(exec, fields_name, strided<const Index>{}, n, components);
  }

  work_array<Index, exec_type> two_keys(const exec_type& exec, const hints_type& hints) const {
    const std::int64_t n = a_.rows();
    if (hints.fields.size() > 0) {
      return field_keys(exec, schur_name, native(hints.fields), n, 1,
                        last_field(exec, schur_name, native(hints.fields), n));
    }
    const matrix_survey found = survey_of(exec, a_);
    const int rarer_sign = found.negative <= found.positive ? -1 : 1;
    return keys_by_diagonal(exec, schur_name, native(a_), found.zero > 0 ? 0 : rarer_sign);
  }

  void check_complement(const hints_type& hints, const block_options& options) const {
    if (split_.fields.size() == 1) {
      fail(schur_name, hints.fields.size() > 0
                           ? "all unknowns are in one field, and it needs two"
                           : "the diagonal shows no second block, of zeros or of the other sign; "
                             "give each unknown's field");
    }
    const block_view given = hints.schur_matrix;
    if (given.rows() == 0 && options.complement == complement::given)
      fail(schur_name, "schur.complement is given, but there is no schur_matrix");
    if (given.rows() == 0 || split_.fields.empty()) return;
    if (options.complement != complement::automatic && options.complement != complement::given)
      fail(schur_name, "a schur_matrix is for the schur.complement given");
    const std::int64_t n = split_.fields[1].size();
    if (given.rows() != n || given.cols() != n) {
      fail(schur_name, "the last field has ", n, " unknowns, but the schur_matrix is ",
           given.rows(), " x ", given.cols());
    }
  }

  block_view extract(const exec_type& exec, const derived_pattern<exec_type, Index, Offset>& whole,
                     span rows, span columns) {
    auto& made = blocks_.emplace_back(
        exec, this->name(), block_pattern_of(exec, this->name(), whole, split_, rows, columns),
        native(a_).values, value_storage::snapshot);
    made.update_values(exec);
    return made.view();
  }

  matrix<T, Space> rows_of_field(const exec_type& exec, matrix_view<const T, Space> vectors,
                                 span own) const {
    matrix<T, Space> part(exec, without_initializing, this->name(), own.size(), vectors.extent(1));
    for (std::int64_t j = 0; j < vectors.extent(1); ++j) {
      precondition::gather_rows(exec, this->name(), own.size(), split_.order.data() + own.first,
                                native(vectors.column(j)), native(part.view().column(j)).data);
    }
    return part;
  }

  /// A refusal counts rows within the field, so this adds the caller's row.
  template <class Work>
  void within_field(const exec_type& exec, std::size_t i, const Work& work) const {
    try {
      work();
    } catch (const singular_error& refusal) {
      const span own = fields_[i].places;
      const std::int64_t row = fetch<workspace_of<Space>>(
          exec, this->name(),
          split_.order.data() + own.first + std::min(refusal.row(), own.size() - 1));
      throw singular_error(
          concat(this->name(), ", in field ", i, ": ", refusal.what(), ". In A, that is row ", row),
          row);
    }
  }

  void refresh(const exec_type& exec) override {
    if (std::exchange(is_fresh_, false)) return;
    for (auto& each : blocks_) each.update_values(exec);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      field& own = fields_[i];
      if (own.from_earlier) own.from_earlier->update_values(exec);
      if (own.from_later) own.from_later->update_values(exec);
      within_field(exec, i, [&] { own.inverse->update_values(exec); });
    }
  }

  void add_transpose(const exec_type& exec) override {
    for (field& own : fields_) {
      if (own.from_earlier) own.from_earlier->add_transpose(exec);
      if (own.from_later) own.from_later->add_transpose(exec);
      own.inverse->add_transpose(exec);
    }
  }

  void solve(const exec_type& exec, bool transposed, input x, output y) override {
    run(exec, transposed, false, x, y);
  }
  bool has_rough_solve() const override { return true; }
  void solve_roughly(const exec_type& exec, matrix_view<const T, Space> x,
                     matrix_view<T, Space> y) override {
    for (std::int64_t j = 0; j < x.extent(1); ++j) run(exec, false, true, x.column(j), y.column(j));
  }

  void run(const exec_type& exec, bool transposed, bool may_round, input x, output y) {
    const std::int64_t n = this->rows();
    auto* const ordered = native(vectors_.view()).data;
    precondition::gather_rows(exec, this->name(), n, split_.order.data(), native(x), ordered);
    // The transpose of a sweep goes the other way, and pushes what the plain one pulls.
    const bool goes_down = form_ == form::full || sweeps_up() == transposed;
    if (goes_down) {
      for (field& own : fields_) visit(exec, own, true, transposed, may_round, true);
    }
    if (!goes_down || form_ == form::full) {
      for (auto own = fields_.rbegin(); own != fields_.rend(); ++own)
        visit(exec, *own, false, transposed, may_round, !goes_down || own != fields_.rbegin());
    }
    precondition::scatter_rows(exec, this->name(), n, split_.order.data(), ordered + n, native(y));
  }

  /// `solves` is false for a field whose solution is still current.
  void visit(const exec_type& exec, field& own, bool is_going_down, bool transposed, bool may_round,
             bool solves) {
    const std::int64_t n = this->rows();
    const auto b = [&](span at) { return vectors_.view().slice(at.first, at.size()); };
    const auto x = [&](span at) { return vectors_.view().slice(n + at.first, at.size()); };
    const bool looks_back = is_going_down != transposed;
    const std::optional<planned>& coupling = looks_back ? own.from_earlier : own.from_later;
    const span others = looks_back ? span{0, own.places.first} : span{own.places.end, n};
    if (coupling && !transposed)
      (*coupling)(false).apply(exec, T{-1}, x(others), T{1}, b(own.places));
    if (solves) own.inverse->apply(exec, transposed, may_round, b(own.places), x(own.places));
    if (coupling && transposed)
      (*coupling)(true).apply(exec, T{-1}, x(own.places), T{1}, b(others));
  }

  bsr_view<const T, Space, Index, Offset> a_;
  form form_;
  splitting<Index, exec_type> split_;
  work_vector<T, Space> vectors_;  ///< the right-hand side and the solution, field by field
  std::deque<derived_csr<T, Space, Index, Offset>> blocks_;
  std::vector<field> fields_;
  bool is_fresh_ = true;
};

struct fields_entry {
  using options = block_options;
  static method_info info() {
    return {fields_name, "A preconditioner for each field, in a sweep", {.needs_fields = true}};
  }
  static option_rows rows(options& own) {
    return option_rows{block_size_row(own.block_size)} +
           shared_block_rows(own, field_groups.size());
  }
  static auto make(const auto& given, const options& own) {
    return make_for_matrix<block_engine>(given.exec, fields_name, given.a, given.hints, own, false);
  }
};

struct schur_entry {
  using options = block_options;
  static method_info info() {
    return {schur_name,
            "Block LU with an approximate Schur complement, for a saddle point",
            {.takes_near_null_space = true, .needs_fields = true}};
  }
  static option_rows rows(options& own) {
    return option_rows{option::word("schur.complement", own.complement,
                                    {"auto", "diagonal", "convection", "commutator", "given"},
                                    "What stands for the Schur complement")} +
           shared_block_rows(own, 2);
  }
  static auto make(const auto& given, const options& own) {
    return make_for_matrix<block_engine>(given.exec, schur_name, given.a, given.hints, own, true);
  }
};

}  // namespace kernels::impl::block
