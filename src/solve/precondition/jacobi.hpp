// Jacobi and l1-Jacobi.
#pragma once

#include <kernels/dense/vector.hpp>
#include <kernels/sparse/edit.hpp>

#include "solve/preconditioner.hpp"
#include "sparse/format/inverse_diagonal.hpp"
#include "sparse/merge/derived_csr.hpp"

namespace kernels::impl::precondition {

inline constexpr const char* without_diagonal =
    "for a saddle point take the preconditioner schur, and otherwise ilu, the solver direct, or "
    "auto";

/// inverse = 1 / (norm·sign(diagonal)).
template <class Exec, class T, class Index, class Offset>
void invert_signed_norms(const Exec& exec, const char* label, raw_bsr<T, Index, Offset> a,
                         const part_t<T>* norms, T* inverse) {
  for_each(exec, label, a.blocks.rows * a.size, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    const T entry = diagonal_entry(a, row);
    inverse[row] = (entry == T{} ? T{1} : conjugate(entry) / modulus(entry)) / norms[row];
  });
}

template <class T, class Space, class Index, class Offset>
class jacobi_engine final : public detail::preconditioner_engine<T, Space> {
  using base = detail::preconditioner_engine<T, Space>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  jacobi_engine(const exec_type& exec, const char* name, bsr_view<const T, Space, Index, Offset> a,
                bool takes_norms)
      : base(name, a.rows()), a_(a), takes_norms_(takes_norms), inverse_(exec, name, a.rows()) {}

  std::size_t bytes() const override { return bytes_of(inverse_); }

 private:
  void refresh(const exec_type& exec) override {
    const char* const name = this->name();
    auto* const inverse = native(inverse_.view()).data;
    if (!takes_norms_) {
      invert_diagonal(exec, name, native(a_), inverse);
      return check_inverses(exec, name, inverse, a_.rows(), without_diagonal);
    }
    work_vector<real_t<T>, Space> norms(exec, name, a_.rows());
    row_norms(exec, norm_kind::one, expanded_csr(exec, name, a_).view(), norms.view());
    invert_signed_norms(exec, name, native(a_), norms.view().data(), inverse);
    check_inverses(exec, name, inverse, a_.rows(), "solve without a preconditioner", "the 1-norm");
  }

  input inverse_diagonal() override { return inverse_.view(); }
  bool has_workspace() const override { return false; }
  void solve(const exec_type& exec, bool /*transposed*/, input x, output y) override {
    pointwise_product(exec, inverse_.view(), x, y);
  }
  void solve_half(const exec_type& exec, preconditioner_half which, input x, output y) override {
    for_each(exec, this->name(), this->rows(),
             scale_by_root<native_t<T, Space>>{native(inverse_.view()).data, which, native(x),
                                               native(y)});
    if (which == preconditioner_half::right) solve(exec, false, y, y);
  }

  bsr_view<const T, Space, Index, Offset> a_;
  bool takes_norms_;
  work_vector<T, Space> inverse_;
};

struct jacobi_entry : without_options {
  static method_info info() { return {"jacobi", "The diagonal"}; }
  static auto make(const auto& given, options /*none*/) { return jacobi(given.exec, given.a); }
};

struct l1_jacobi_entry : without_options {
  static method_info info() { return {"l1-jacobi", "The 1-norms of the rows"}; }
  static auto make(const auto& given, options /*none*/) { return l1_jacobi(given.exec, given.a); }
};

}  // namespace kernels::impl::precondition
