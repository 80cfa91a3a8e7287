// The inverse of the Schur complement S = C − B·A⁻¹·G of [A G; B C], from Ŝ = C − B·D⁻¹·G, where D
// is A's diagonal.
//
//   diagonal     c·diag(Ŝ)⁻¹ + θ·Ŝ⁻¹, as Cahouet and Chabard have it. For diffusion in A,
//                diag(Ŝ) is as large as the pressure's mass matrix; for a mass matrix in A, S is
//                like Ŝ. Two probes of S find c and θ.
//   commutator   Ŝ⁻¹·(C − B·D⁻¹·A·D⁻¹·G)·Ŝ⁻¹, the least-squares commutator (Elman et al., 2006).
//   convection   the first, plus the commutator for A's skew part alone. On the diffusion, the
//                commutator would amplify the errors of Ŝ⁻¹, and those of D on a graded mesh.
#pragma once

#include <array>
#include <cmath>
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
#include "core/parallel/hash.hpp"
#include "solve/block/block_inverse.hpp"
#include "solve/block/splitting.hpp"
#include "solve/precondition/planned_matrix.hpp"

namespace kernels::impl::block {

inline constexpr const char* schur_name = "schur";

template <class T, class Space, class Index, class Offset>
struct saddle_blocks {
  csr_view<const T, Space, Index, Offset> a, g, b, c;
};

/// Random signs, at sizes for which each row's mass counts 1.
template <class Exec, class T>
void write_probe(const Exec& exec, std::int64_t n, const T* inverse_masses, T* z) {
  for_each(exec, schur_name, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    const part_t<T> size = std::sqrt(modulus(inverse_masses[i]));
    z[i] = hash_term(i, 0) % 2 == 0 ? size : -size;
  });
}

template <class Exec, class T>
void times_masses(const Exec& exec, std::int64_t n, const T* inverse_masses, const T* z,
                  T* product) {
  for_each(exec, schur_name, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    product[i] = divide(z[i], inverse_masses[i]);
  });
}

template <class T, class Space, class Index, class Offset>
class schur_inverse final : public field_inverse<T, Space> {
  using matrix = csr_view<const T, Space, Index, Offset>;
  using planned = precondition::planned_matrix<T, Space, Index, Offset>;

 public:
  using typename field_inverse<T, Space>::exec_type;

  /// It borrows the blocks, the inverse of the first, and the caller's matrix.
  schur_inverse(const exec_type& exec, const saddle_blocks<T, Space, Index, Offset>& blocks,
                const matrix_survey& first, field_inverse<T, Space>& of_first,
                const block_options& options, matrix given)
      : blocks_(blocks),
        of_first_(of_first),
        given_(given),
        kind_(options.complement != complement::automatic ? options.complement
              : given.rows() > 0                          ? complement::given
              : first.is_hermitian                        ? complement::diagonal
                                                          : complement::convection),
        has_sign_of_a_(options.form == form::diagonal),
        inverse_diagonal_(exec, schur_name, long_rows()),
        inverse_masses_(exec, schur_name, rows()),
        scaled_g_(copy_to<Space>(exec, blocks.g)),
        product_(exec, blocks.b, scaled_g_, {.symbolic_only = true}),
        estimate_(exec, T{1}, blocks.c, T{-1}, product_.result()),
        vectors_(exec, schur_name, 2 * (long_rows() + rows())) {
    watch_.add(given);
    const solver_settings& settings = options.fields[1];
    const bool is_open = !names_solver(settings) && settings.get("preconditioner") == "auto";
    is_fitted_ = kind_ == complement::convection || (kind_ == complement::diagonal && is_open);
    if (kind_ == complement::convection) skew_.emplace(exec, blocks.a);
    update_estimate(exec);
    if (kind_ == complement::commutator || skew_) {
      middle_.emplace(middle_matrices{{exec, skew_ ? matrix(skew_->part.result()) : blocks.a},
                                      {exec, blocks.g},
                                      {exec, blocks.b},
                                      {exec, blocks.c}});
    }
    const matrix inverted = kind_ == complement::given ? given : matrix(estimate_.result());
    inverse_ = std::make_unique<block_inverse<T, Space, Index, Offset>>(
        exec, inverted, completed_for(settings, survey_of(exec, detail::as_blocks(inverted))),
        problem_hints<T, Space, Index, Offset>{});
    if (is_fitted_) fit(exec);
  }

  void apply(const exec_type& exec, bool is_transposed, bool may_round,
             vector_view<const T, Space> x, vector_view<T, Space> y) override {
    const auto p = short_vector(0), q = short_vector(1);
    if (middle_ || theta_ != 0)
      inverse_->apply(exec, is_transposed, may_round, x, middle_ || is_fitted_ ? p : y);
    if (middle_) {
      multiply_middle(exec, *middle_, is_transposed, p, q);
      inverse_->apply(exec, is_transposed, may_round, q, y);
    }
    if (is_fitted_) {
      pointwise_product(exec, inverse_masses_.view(), x, middle_ ? q : y);
      if (middle_) axpy(exec, T{1}, q, y);
      if (theta_ != 0) axpy(exec, T{theta_}, p, y);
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
    if (skew_) skew_->adjoint.update_values(exec), skew_->part.update_values(exec);
    update_estimate(exec);
    inverse_->update_values(exec);
    if (is_fitted_) fit(exec);
    if (!middle_) return;
    for (planned* each : middle_->all()) each->update_values(exec);
  }
  bool varies() const override { return inverse_->varies(); }
  std::size_t bytes() const override {
    const auto of_matrix = [](const auto& a) {
      return bytes_of(a.row_offsets(), a.column_indices(), a.values());
    };
    const auto of_plan = [&](const auto& plan) {
      return of_matrix(plan.result()) + plan.workspace_bytes();
    };
    return bytes_of(inverse_diagonal_, inverse_masses_, vectors_) + of_matrix(scaled_g_) +
           of_plan(product_) + of_plan(estimate_) + inverse_->bytes() +
           (skew_ ? of_plan(skew_->adjoint) + of_plan(skew_->part) : 0) +
           (middle_
                ? middle_->a.bytes() + middle_->g.bytes() + middle_->b.bytes() + middle_->c.bytes()
                : 0);
  }
  std::string describe() const override {
    constexpr std::array kinds{"", "from the first field's diagonal", "for convection",
                               "by the least-squares commutator", "as given"};
    return concat("the Schur complement, ", kinds.at(static_cast<std::size_t>(kind_)), ", with ",
                  middle_ || theta_ != 0 ? inverse_->describe() : "its own diagonal");
  }

 private:
  struct middle_matrices {
    planned a, g, b, c;
    std::array<planned*, 4> all() { return {&a, &g, &b, &c}; }
  };

  struct skew_part {
    skew_part(const exec_type& exec, matrix a)
        : adjoint(exec, a, mode::adjoint), part(exec, T{0.5}, a, T{-0.5}, adjoint.result()) {}
    transpose_plan<T, Space, Index, Offset> adjoint;
    add_plan<T, Space, Index, Offset> part;
  };

  std::int64_t rows() const { return blocks_.c.rows(); }
  std::int64_t long_rows() const { return blocks_.a.rows(); }
  vector_view<T, Space> long_vector(int i) {
    return vectors_.view().slice(i * long_rows(), long_rows());
  }
  vector_view<T, Space> short_vector(int i) {
    return vectors_.view().slice(2 * long_rows() + i * rows(), rows());
  }

  bool has_negative_trace(const exec_type& exec, matrix a) {
    const auto diagonal = vectors_.view().slice(0, a.rows());
    get_diagonal(exec, a, diagonal);
    return std::real(sum(exec, diagonal)) < 0;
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
    const matrix estimate = estimate_.result();
    const bool is_given = kind_ == complement::given;
    is_negated_ = (is_given || has_sign_of_a_) &&
                  has_negative_trace(exec, is_given ? given_ : estimate) !=
                      has_negative_trace(exec, has_sign_of_a_ ? blocks_.a : estimate);
    if (!is_fitted_) return;
    auto* const inverse_masses = native(inverse_masses_.view()).data;
    invert_diagonal(exec, schur_name, native(detail::as_blocks(estimate)), inverse_masses);
    check_inverses(exec, schur_name, inverse_masses, rows(),
                   "no unknown of the first field is coupled to it, so the matrix may be singular; "
                   "try the solver direct");
  }

  /// Of a vector z: zᴴ·diag(Ŝ)·z and zᴴ·Ŝ·z, each over zᴴ·S·z.
  struct quotients {
    double of_masses, of_estimate;
  };

  quotients probe(const exec_type& exec, vector_view<const T, Space> z) {
    const auto product = short_vector(1);
    const auto size_along_z = [&] { return double{std::abs(dotc(exec, z, product))}; };
    kernels::spmv(exec, T{1}, blocks_.g, z, T{0}, long_vector(0));
    of_first_.apply(exec, false, false, long_vector(0), long_vector(1));
    kernels::spmv(exec, T{1}, blocks_.c, z, T{0}, product);
    kernels::spmv(exec, T{-1}, blocks_.b, long_vector(1), T{1}, product);
    const double of_complement = size_along_z();
    kernels::spmv(exec, T{1}, estimate_.result(), z, T{0}, product);
    const double of_estimate = size_along_z();
    times_masses(exec, rows(), native(inverse_masses_.view()).data, native(z).data,
                 native(product).data);
    return {size_along_z() / of_complement, of_estimate / of_complement};
  }

  /// The weights make 1 = c / of_masses + θ / of_estimate hold for a random vector and a smooth
  /// one. Beside the commutator, a smaller c takes fewer iterations.
  void fit(const exec_type& exec) {
    constexpr double convection_share = 0.3, least_share = 0.05, least_smooth_share = 0.5;
    constexpr int smoothings = 2;
    const auto z = short_vector(0), product = short_vector(1);
    auto* const inverse = native(inverse_masses_.view()).data;
    write_probe(exec, rows(), inverse, native(z).data);
    const quotients rough = probe(exec, z);
    for (int step = 0; step < smoothings; ++step) {
      times_masses(exec, rows(), inverse, native(z).data, native(product).data);
      inverse_->apply(exec, false, false, product, z);
    }
    const quotients smooth = probe(exec, z);
    const double share = 1 - rough.of_masses / smooth.of_masses;
    const double theta = share >= least_smooth_share ? share * smooth.of_estimate : 0;
    theta_ = is_finite(theta) ? static_cast<real_t<T>>(theta) : 0;
    const double c = rough.of_masses * larger(least_share, 1 - theta_ / rough.of_estimate) *
                     (skew_ ? convection_share : 1);
    if (is_finite(c) && c > 0) scal(exec, T{static_cast<real_t<T>>(c)}, inverse_masses_.view());
  }

  /// q = (C − B·D⁻¹·A·D⁻¹·G)·p, or its transpose. The skew part goes without C.
  void multiply_middle(const exec_type& exec, const middle_matrices& of, bool is_transposed,
                       vector_view<const T, Space> p, vector_view<T, Space> q) {
    const auto u = long_vector(0), v = long_vector(1);
    (is_transposed ? of.b : of.g)(is_transposed).apply(exec, p, u);
    pointwise_product(exec, inverse_diagonal_.view(), u, u);
    of.a(is_transposed).apply(exec, u, v);
    pointwise_product(exec, inverse_diagonal_.view(), v, v);
    (is_transposed ? of.g : of.b)(is_transposed).apply(exec, T{-1}, v, T{0}, q);
    if (blocks_.c.nnz() > 0 && !skew_) of.c(is_transposed).apply(exec, T{1}, p, T{1}, q);
  }

  saddle_blocks<T, Space, Index, Offset> blocks_;
  field_inverse<T, Space>& of_first_;
  matrix given_;
  array_watch watch_;
  complement kind_;
  bool has_sign_of_a_, is_negated_ = false, is_fitted_ = false;
  real_t<T> theta_ = 1;
  work_vector<T, Space> inverse_diagonal_, inverse_masses_;
  csr_matrix<T, Space, Index, Offset> scaled_g_;
  spgemm_plan<T, Space, Index, Offset> product_;
  add_plan<T, Space, Index, Offset> estimate_;
  work_vector<T, Space> vectors_;
  std::optional<skew_part> skew_;
  std::optional<middle_matrices> middle_;
  std::unique_ptr<field_inverse<T, Space>> inverse_;
};

}  // namespace kernels::impl::block
