// The inverse of the Schur complement S = C − B·A⁻¹·G of [A G; B C], from Ŝ = C − B·D⁻¹·G, where D
// is A's diagonal.
//
// For diffusion in A, the diagonal of Ŝ is as large as the pressure's mass matrix, and so stands
// for S on any mesh. Where A is near D, all of Ŝ does. For convection there is the least-squares
// commutator (Elman et al., 2006): S⁻¹ ≈ Ŝ⁻¹·(C − B·D⁻¹·A·D⁻¹·G)·Ŝ⁻¹.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include <kernels/dense/reductions.hpp>
#include <kernels/dense/vector.hpp>
#include <kernels/sparse/assemble.hpp>
#include <kernels/sparse/edit.hpp>
#include <kernels/sparse/spgemm.hpp>

#include "core/memory/array_watch.hpp"
#include "solve/block/block_inverse.hpp"
#include "solve/block/splitting.hpp"

namespace kernels::impl::block {

inline constexpr const char* schur_name = "schur";

template <class T, class Space, class Index, class Offset>
struct saddle_blocks {
  csr_view<const T, Space, Index, Offset> a, g, b, c;
};

template <class T, class Space, class Index, class Offset>
class schur_inverse final : public field_inverse<T, Space> {
  using matrix = csr_view<const T, Space, Index, Offset>;
  using planned = planned_matrix<T, Space, Index, Offset>;

 public:
  using typename field_inverse<T, Space>::exec_type;

  /// It borrows the blocks, and the caller's matrix.
  schur_inverse(const exec_type& exec, const saddle_blocks<T, Space, Index, Offset>& blocks,
                const matrix_survey& first, const block_options& options, matrix given)
      : blocks_(blocks),
        given_(given),
        kind_(options.complement != complement::automatic ? options.complement
              : given.rows() > 0                          ? complement::given
              : first.is_hermitian                        ? complement::diagonal
                                                          : complement::commutator),
        has_sign_of_a_(options.form == form::diagonal),
        inverse_diagonal_(exec, schur_name, blocks.a.rows()),
        scaled_g_(copy_to<Space>(exec, blocks.g)),
        product_(exec, blocks.b, scaled_g_, {.symbolic_only = true}),
        estimate_(exec, T{1}, blocks.c, T{-1}, product_.result()),
        vectors_(exec, schur_name,
                 kind_ == complement::commutator ? 2 * (long_rows() + rows()) : 0) {
    watch_.add(given);
    update_estimate(exec);
    if (kind_ == complement::commutator)
      middle_.emplace(
          middle_matrices{{exec, blocks.a}, {exec, blocks.g}, {exec, blocks.b}, {exec, blocks.c}});
    const matrix inverted = kind_ == complement::given ? given : matrix(estimate_.result());
    solver_settings settings = options.fields[1];
    if (kind_ == complement::diagonal && !first.is_well_conditioned() && !names_solver(settings) &&
        settings.get("preconditioner") == "auto")
      settings.set("preconditioner", "jacobi");
    inverse_.emplace(exec, inverted,
                     completed_for(settings, survey_of(exec, detail::as_blocks(inverted)), false),
                     problem_hints<T, Space, Index, Offset>{});
  }

  void apply(const exec_type& exec, bool is_transposed, bool may_round,
             vector_view<const T, Space> x, vector_view<T, Space> y) override {
    if (middle_) {
      const auto all = vectors_.view();
      const auto p = all.slice(2 * long_rows(), rows()),
                 q = all.slice(2 * long_rows() + rows(), rows());
      inverse_->apply(exec, is_transposed, may_round, x, p);
      multiply_middle(exec, *middle_, is_transposed, p, q);
      inverse_->apply(exec, is_transposed, may_round, q, y);
    } else {
      inverse_->apply(exec, is_transposed, may_round, x, y);
    }
    if (is_negated_) scal(exec, T{-1}, y);
  }

  void add_transpose(const exec_type& exec) override {
    inverse_->add_transpose(exec);
    if (!middle_) return;
    for (planned* each : middle_->all()) each->add_transpose(exec);
  }
  void update_values(const exec_type& exec) override {
    watch_.check(schur_name);
    update_estimate(exec);
    inverse_->update_values(exec);
    if (!middle_) return;
    for (planned* each : middle_->all()) each->update_values(exec);
  }
  bool varies() const override { return inverse_->varies(); }
  std::size_t bytes() const override {
    const auto of_matrix = [](const auto& a) {
      return bytes_of(a.row_offsets(), a.column_indices(), a.values());
    };
    return bytes_of(inverse_diagonal_, vectors_) + of_matrix(scaled_g_) +
           of_matrix(product_.result()) + of_matrix(estimate_.result()) +
           product_.workspace_bytes() + estimate_.workspace_bytes() + inverse_->bytes() +
           (middle_
                ? middle_->a.bytes() + middle_->g.bytes() + middle_->b.bytes() + middle_->c.bytes()
                : 0);
  }
  std::string describe() const override {
    return concat("the Schur complement, ",
                  kind_ == complement::given        ? "as given"
                  : kind_ == complement::commutator ? "by the least-squares commutator"
                                                    : "from the first field's diagonal",
                  ", with ", inverse_->describe());
  }

 private:
  struct middle_matrices {
    planned a, g, b, c;
    std::array<planned*, 4> all() { return {&a, &g, &b, &c}; }
  };

  std::int64_t rows() const { return blocks_.c.rows(); }
  std::int64_t long_rows() const { return blocks_.a.rows(); }

  static bool has_negative_trace(const exec_type& exec, matrix a) {
    work_vector<T, Space> diagonal(exec, schur_name, a.rows());
    get_diagonal(exec, a, diagonal.view());
    return std::real(sum(exec, diagonal.view())) < 0;
  }

  /// The diagonal form gets a definite preconditioner, as MINRES needs.
  void update_estimate(const exec_type& exec) {
    auto* const inverse = native(inverse_diagonal_.view()).data;
    invert_diagonal(exec, schur_name, native(detail::as_blocks(blocks_.a)), inverse);
    check_inverses(exec, schur_name, inverse, long_rows(),
                   "that is counted within the first field, whose diagonal must have no zeros");
    copy(exec, blocks_.g.values(), scaled_g_.values());
    scale_rows(exec, inverse_diagonal_.view(), scaled_g_);
    product_.update_values(exec);
    estimate_.update_values(exec);
    const bool is_given = kind_ == complement::given;
    is_negated_ =
        (is_given || has_sign_of_a_) &&
        has_negative_trace(exec, is_given ? given_ : matrix(estimate_.result())) !=
            has_negative_trace(exec, has_sign_of_a_ ? blocks_.a : matrix(estimate_.result()));
  }

  /// q = (C − B·D⁻¹·A·D⁻¹·G)·p, or its transpose.
  void multiply_middle(const exec_type& exec, const middle_matrices& of, bool is_transposed,
                       vector_view<const T, Space> p, vector_view<T, Space> q) {
    const auto u = vectors_.view().slice(0, long_rows()),
               v = vectors_.view().slice(long_rows(), long_rows());
    (is_transposed ? of.b : of.g)(is_transposed).apply(exec, p, u);
    pointwise_product(exec, inverse_diagonal_.view(), u, u);
    of.a(is_transposed).apply(exec, u, v);
    pointwise_product(exec, inverse_diagonal_.view(), v, v);
    (is_transposed ? of.g : of.b)(is_transposed).apply(exec, T{-1}, v, T{0}, q);
    if (blocks_.c.nnz() > 0) of.c(is_transposed).apply(exec, T{1}, p, T{1}, q);
  }

  saddle_blocks<T, Space, Index, Offset> blocks_;
  matrix given_;
  array_watch watch_;
  complement kind_;
  bool has_sign_of_a_, is_negated_ = false;
  work_vector<T, Space> inverse_diagonal_;
  csr_matrix<T, Space, Index, Offset> scaled_g_;
  spgemm_plan<T, Space, Index, Offset> product_;
  add_plan<T, Space, Index, Offset> estimate_;
  work_vector<T, Space> vectors_;
  std::optional<middle_matrices> middle_;
  std::optional<block_inverse<T, Space, Index, Offset>> inverse_;
};

}  // namespace kernels::impl::block
