// A fixed number of Chebyshev steps around Jacobi.
#pragma once

#include <kernels/solve/krylov.hpp>

#include "solve/krylov/spectrum.hpp"
#include "solve/precondition/jacobi.hpp"
#include "solve/precondition/planned_matrix.hpp"

namespace kernels::impl::precondition {

inline constexpr int most_polynomial_steps = 1000;
inline constexpr int polynomial_estimate_steps = 15;

struct polynomial_entry {
  using options = polynomial_options;
  static method_info info() {
    return {"chebyshev-polynomial", "A few Chebyshev steps around Jacobi"};
  }
  static option_rows rows(options& own) {
    return {option::integer("polynomial.steps", own.steps, 1, most_polynomial_steps,
                            "Chebyshev steps; each after the first takes an SpMV"),
            option::real("polynomial.spectrum.lowest", own.spectrum.lowest, interval::finite(),
                         "A lower bound of the eigenvalues of inv(D)*A; two zeros are estimated"),
            option::real("polynomial.spectrum.highest", own.spectrum.highest, interval::finite(),
                         "An upper bound of the eigenvalues of inv(D)*A"),
            option::real("polynomial.spectrum_ratio", own.spectrum_ratio, interval::from(1),
                         "An estimated interval is cut to this ratio of its ends")};
  }
  static auto make(const auto& given, const options& own) {
    return chebyshev_polynomial(given.exec, given.a, own);
  }
};

inline void check_options(const char* name, polynomial_options options) {
  check_rows(name, polynomial_entry::rows(options));
  krylov::check_spectrum(name, options.spectrum);
}

/// p = momentum·p + step·D⁻¹·r, and y = iterate + p. The first step has no iterate.
template <class T>
struct polynomial_step {
  part_t<T> momentum, step;
  const T *inverse_diagonal, *iterate;
  strided<const T> r;
  T* p;
  strided<T> y;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    const T fresh = step * (inverse_diagonal[i] * r[i]);
    const T next = iterate == nullptr ? fresh : momentum * p[i] + fresh;
    y[i] = iterate == nullptr ? next : iterate[i] + next;
    p[i] = next;
  }
};

template <class T, class Space, class Index, class Offset>
class polynomial_engine final : public detail::preconditioner_engine<T, Space> {
  using base = detail::preconditioner_engine<T, Space>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  polynomial_engine(const exec_type& exec, const char* name,
                    bsr_view<const T, Space, Index, Offset> a, const polynomial_options& options)
      : base(name, a.rows()),
        options_(options),
        jacobi_(exec, a),
        a_(exec, a),
        r_(exec, name, a.rows()),
        p_(exec, name, a.rows()),
        iterate_(exec, name, a.rows()) {}

  std::size_t bytes() const override {
    return jacobi_.workspace_bytes() + a_.bytes() + bytes_of(r_, p_, iterate_);
  }

 private:
  void refresh(const exec_type& exec) override {
    jacobi_.update_values(exec);
    a_.update_values(exec);
    bounds_ = options_.spectrum;
    if (krylov::is_given(bounds_) || this->rows() == 0) return;
    try {
      bounds_ = krylov::with_margin(
          estimate_spectrum(exec, a_(false), jacobi_, polynomial_estimate_steps),
          options_.spectrum_ratio);
    } catch (const argument_error& cause) {
      fail(this->name(), "it needs a definite matrix, or the bounds of its spectrum; ",
           cause.what());
    }
  }

  void add_transpose(const exec_type& exec) override { a_.add_transpose(exec); }

  void solve(const exec_type& exec, bool transposed, input x, output y) override {
    krylov::chebyshev_recurrence recurrence{bounds_};
    for (int step = 1; step <= options_.steps; ++step, recurrence.advance()) {
      if (step > 1) a_(transposed).residual(exec, x, iterate_.view(), r_.view());
      for_each(
          exec, this->name(), x.size(),
          polynomial_step<native_t<T, Space>>{
              static_cast<real_t<T>>(recurrence.momentum()),
              static_cast<real_t<T>>(recurrence.step()), native(jacobi_.inverse_diagonal()).data,
              step == 1 ? nullptr : native(iterate_.view()).data,
              native(step == 1 ? x : input(r_.view())), native(p_.view()).data,
              native(step == options_.steps ? y : iterate_.view())});
    }
  }

  polynomial_options options_;
  spectrum_bounds bounds_;
  jacobi<T, Space> jacobi_;
  planned_matrix<T, Space, Index, Offset> a_;
  work_vector<T, Space> r_, p_, iterate_;
};

}  // namespace kernels::impl::precondition
