// Holds each form of a product against the serial loop, for any matrix and way of multiplying.
#pragma once

#include <functional>

#include "support/reference.hpp"

namespace test {

using kernels::mode;

/// The matrix that a plan with these options stands for.
template <class T>
plain_matrix<T> as_planned(const plain_matrix<T>& a, const kernels::spmv_options& options) {
  const bool transposes = options.mode == mode::transposed || options.mode == mode::adjoint;
  const bool conjugates = options.mode == mode::conjugated || options.mode == mode::adjoint;
  const auto stored = [&](double part) {
    return options.float_values ? static_cast<double>(static_cast<float>(part)) : part;
  };
  plain_matrix<T> b{transposes ? std::ssize(a.rows) : a.cols, {}};
  b.rows.resize(transposes ? static_cast<std::size_t>(a.cols) : a.rows.size());
  for (std::int64_t i = 0; i < std::ssize(a.rows); ++i) {
    for (const auto& [j, value] : a.rows[static_cast<std::size_t>(i)]) {
      b.rows[static_cast<std::size_t>(transposes ? j : i)].emplace_back(
          transposes ? i : j,
          scalar<T>(stored(std::real(value)), stored(std::imag(value)) * (conjugates ? -1 : 1)));
    }
  }
  return b;
}

template <class T>
class product_checks {
 public:
  using input = kernels::matrix_view<const T, space>;
  using output = kernels::matrix_view<T, space>;
  /// z = alpha·A·x + beta·y.
  using multiply = std::function<void(T alpha, input x, T beta, input y, output z)>;

  /// x is NaN wherever the matrix has no entry, which padding must not turn into a result.
  explicit product_checks(plain_matrix<T> a)
      : a_(std::move(a)),
        rows_(std::ssize(a_.rows)),
        xs_(static_cast<std::size_t>(a_.cols), nan<T>),
        ys_(random_values<T>(rows_, 6)) {
    const list<T> values = random_values<T>(1009, 5);
    for (const auto& row : a_.rows) {
      for (const auto& entry : row) {
        const auto j = static_cast<std::size_t>(entry.first);
        xs_[j] = values[j % values.size()];
      }
    }
    x_ = upload(xs_);
    y_ = upload(ys_);
  }

  /// In place and out of place, and once with a reversed x and a strided result.
  void one_vector(const multiply& run) const {
    const auto as_column = [](auto&& v) { return kernels::detail::as_matrix(v); };
    const list<std::pair<T, T>> coefficients{{1, 0}, {-1, 1}, {scalar<T>(0.3, 2), other_}};
    for (const auto& [alpha, beta] : coefficients) {
      const auto expected = a_.product(alpha, xs_, beta, ys_);
      vector<T> y = upload(beta == T{} ? list<T>(ys_.size(), nan<T>) : ys_);
      vector<T> padded = upload(list<T>(2 * ys_.size(), 9));
      const vector<T> reversed = upload(list<T>(xs_.rbegin(), xs_.rend()));
      run(alpha, as_column(reversed.view().slice(a_.cols - 1, a_.cols, -1)), beta, as_column(y),
          as_column(padded.view().slice(1, rows_, 2)));
      CHECK(first_wrong(expected, download(padded.view().slice(1, rows_, 2))) == -1);
      CHECK((download(padded.view().slice(0, rows_, 2)) == list<T>(ys_.size(), 9)));
      run(alpha, as_column(x_), beta, as_column(y), as_column(y));
      CHECK(first_wrong(expected, download(y)) == -1);
    }
  }

  /// Column j is 2^j times the first, which rounds alike. Row-major rows are padded to 16.
  void several_vectors(const multiply& run, const list<int>& counts) const {
    const auto expected = a_.product(2, xs_, other_, ys_);
    for (const int count : counts) {
      for (const auto order : {kernels::layout::row_major, kernels::layout::column_major}) {
        CAPTURE(count, order);
        const int width = order == kernels::layout::row_major ? 16 : count + 1;
        kernels::matrix<T, space> x(exec(), "x", a_.cols, width, order);
        kernels::matrix<T, space> z(exec(), "z", rows_, width, order);
        kernels::fill(exec(), z.view().column(count), 9);
        for (int j = 0; j < count; ++j) {
          kernels::axpby(exec(), scalar<T>(1 << j), x_, T{}, x.view().column(j));
          kernels::axpby(exec(), scalar<T>(1 << j), y_, T{}, z.view().column(j));
        }
        const output used = z.view().block(0, 0, rows_, count);
        run(2, x.view().block(0, 0, a_.cols, count), other_, used, used);
        for (int j = 0; j < count; ++j) {
          kernels::scal(exec(), scalar<T>(1.0 / (1 << j)), used.column(j));
          CHECK(first_wrong(expected, download(used.column(j))) == -1);
        }
        CHECK((download(z.view().column(count)) == list<T>(ys_.size(), 9)));
      }
    }
  }

  template <class Plan>
  void fused_forms(const Plan& plan) const {
    vector<T> z = upload(list<T>(ys_.size(), nan<T>));
    plan.residual(exec(), y_, x_, z);
    CHECK(first_wrong(a_.product(-1, xs_, 1, ys_), download(z)) == -1);

    vector<T> dot = upload<T>({nan<T>});
    const auto expected = a_.product(1, xs_, 0, {});
    for (const bool with_itself : {false, true}) {
      plan.apply_dot(exec(), x_, with_itself ? z : y_, z, dot);
      const list<T> zs = download(z);
      CHECK(first_wrong(expected, zs) == -1);
      bounded_sum sum;
      for (std::size_t i = 0; i < zs.size(); ++i) {
        sum.add(std::conj(widen(with_itself ? zs[i] : ys_[i])) * widen(zs[i]));
      }
      CHECK(sum.admits(download(dot)[0]));
    }
    if (rows_ == a_.cols) jacobi_step(plan);
  }

 private:
  template <class Plan>
  void jacobi_step(const Plan& plan) const {
    const list<T> xs = random_values<T>(rows_, 8);
    const list<T> scales = random_values<T>(rows_, 9);
    const vector<T> scale = upload(scales);
    vector<T> next = upload(ys_);
    plan.jacobi_step(exec(), other_, scale, next, upload(xs), next);
    list<bounded_sum> expected(xs.size());
    for (std::size_t i = 0; i < xs.size(); ++i) {
      const exact factor = widen(other_) * widen(scales[i]);
      expected[i].add(widen(xs[i]));
      expected[i].add(factor * widen(ys_[i]));
      for (const auto& [j, value] : a_.rows[i]) {
        expected[i].add(-factor * widen(value) * widen(xs[static_cast<std::size_t>(j)]));
      }
    }
    CHECK(first_wrong(expected, download(next)) == -1);
  }

  const T other_ = scalar<T>(-2.5, 0.5);
  plain_matrix<T> a_;
  std::int64_t rows_;
  list<T> xs_, ys_;
  vector<T> x_, y_;
};

template <class Plan>
auto through(const Plan& plan) {
  return [&plan](auto... arguments) { plan.apply(exec(), arguments...); };
}

template <class Matrix>
auto without_plan(mode how, const Matrix& a) {
  return [how, &a](auto alpha, auto... rest) { kernels::spmv(exec(), how, alpha, a, rest...); };
}

}  // namespace test
