// Tall columns that are orthonormal in M, with their images under M and perhaps K.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include <kernels/dense/matrix.hpp>

#include "solve/eigen/pencil.hpp"
#include "solve/eigen/projected.hpp"

namespace kernels::impl::eigen {

/// Wider products would go to BLAS, whose bits depend on its threads.
inline constexpr std::int64_t widest_panel = 32;

enum class images { of_m, of_m_and_k };
/// A rough basis is only well conditioned, which a Rayleigh–Ritz step can make up for.
enum class orthogonality { strict, rough };

template <class T, class Space>
class basis {
 public:
  using input = matrix_view<const T, Space>;
  using output = matrix_view<T, Space>;
  using small = small_matrix<wide_t<T>>;

  /// What `append` found in the columns as they were given.
  struct appended {
    /// Their coefficients in the old basis, and the Gram matrix of what that left of them.
    small along, rest;
    bool is_finite = true;
  };

  basis(pencil<T, Space>& problem, std::int64_t capacity, images kept)
      : p_(problem),
        capacity_(capacity),
        stride_((problem.n + 31) / 32 * 32 + 16),  // columns start in different cache sets
        v_(room(true)),
        mv_(room(problem.has_mass())),
        kv_(room(kept == images::of_m_and_k)),
        spare_(room(true)),
        coefficients_(p_.exec, without_initializing, p_.name, capacity) {}

  std::int64_t capacity() const { return capacity_; }
  output v(std::int64_t first, std::int64_t count) { return columns(v_, first, count); }
  output mv(std::int64_t first, std::int64_t count) {
    return columns(p_.has_mass() ? mv_ : v_, first, count);
  }
  output kv(std::int64_t first, std::int64_t count) { return columns(kv_, first, count); }
  /// Any call that changes the basis overwrites it.
  output spare(std::int64_t count) { return columns(spare_, 0, count); }

  /// Takes in the `count` columns that the caller has written after the last one, but for those
  /// that depend on the rest. They become orthogonal to `locked` too, which may be null. Waits.
  appended append(std::int64_t count, basis* locked, orthogonality wanted) {
    constexpr int most_passes = 5;
    constexpr double noise = 16 * epsilon_of<T>, least_share_when_done = 0.5;
    appended found;
    for (int pass = 0; pass < most_passes && count > 0; ++pass) {
      const output w = v(size, count), mw = mv(size, count);
      std::vector<double> sizes = sizes_of(w);
      const std::vector<double> scales = pass == 0 ? normalize(w, sizes) : std::vector<double>();
      const small along = project_out(w);
      if (locked != nullptr) locked->project_out(w);
      p_.apply_m(w, mw);
      const small gram = inner(w, mw, true);
      if (!gram.is_finite()) return {along, gram, false};
      if (pass == 0) found = unscaled(along, gram, scales);

      // What cancels in the first pass may still be a direction, which the second one tells.
      const whitening<wide_t<T>> white = p_.algebra.whiten(gram, sizes, noise, pass == 0);
      // The projection may have brought in large parts of M's null space, with their rounding.
      if (white.least < -std::sqrt(noise) &&
          p_.algebra.whiten(gram, sizes_of(w), noise, true).least < -std::sqrt(noise))
        fail(p_.name, "M is not positive semidefinite");
      bool is_done = wanted == orthogonality::rough && white.least > std::cbrt(epsilon_of<T>);
      if (!is_done) {
        is_done = pass > 0 && white.transform.cols == count &&
                  p_.algebra.whiten(gram, std::vector(sizes.size(), 1.0), noise, true).least >
                      least_share_when_done;
        transform(v_, size, white.transform);
        if (is_done) transform(mv_, size, white.transform);
        count = white.transform.cols;
      }
      if (!is_done) continue;
      if (kv_.size() > 0) p_.apply_k(v(size, count), kv(size, count));
      size += count;
      break;
    }
    return found;
  }

  /// The same for columns from elsewhere, of which there may be more than there is room for.
  void append_copies(const char* their_name, input given, basis* locked) {
    for (std::int64_t first = 0; first < given.extent(1) && size < capacity_;) {
      const std::int64_t count = std::min(given.extent(1) - first, capacity_ - size);
      kernels::copy(p_.exec, given.block(0, first, p_.n, count), v(size, count));
      if (!append(count, locked, orthogonality::strict).is_finite)
        fail(p_.name, "there is NaN or Inf in ", their_name);
      first += count;
    }
  }

  /// Adds random columns, up to that size if M's rank allows it. Waits.
  void fill_up(std::int64_t wanted_size, basis* locked, bool by_energy) {
    for (int attempt = 0; attempt < 2 && size < wanted_size; ++attempt) {
      p_.fill_randomly(v(size, wanted_size - size), by_energy && attempt == 0);
      append(wanted_size - size, locked, orthogonality::strict);
    }
  }

  /// The basis becomes its first columns times that matrix. Waits.
  void rotate(const small& by) {
    for (storage* const each : {&v_, &mv_, &kv_}) transform(*each, 0, by);
    size = by.cols;
  }

  /// Frees the images of the rounding errors that rotations have gathered.
  void refresh_images() {
    p_.apply_m(v(0, size), mv(0, size));
    p_.apply_k(v(0, size), kv(0, size));
  }

  /// Vᴴ·K·V and Vᴴ·M·V, in their upper halves. Waits.
  small stiffness() { return inner(v(0, size), kv(0, size), true); }
  small mass() { return inner(v(0, size), mv(0, size), true); }

  /// Leaves the residuals of the first columns in `spare`, without their part in M times the
  /// constraints, which may be null. Waits.
  std::vector<pair_quality> judge(const std::vector<double>& values, basis* constraints) {
    const std::int64_t count = std::ssize(values);
    const output r = spare(count);
    for (std::int64_t j = 0; j < count; ++j)
      waxpby(p_.exec, 1, kv(j, 1), -values.data()[j], mv(j, 1), r.block(0, j, p_.n, 1));
    if (constraints != nullptr) {
      const std::int64_t held = constraints->size;
      update(-1, constraints->mv(0, held), inner(constraints->v(0, held), r), 1, r);
    }
    std::vector<pair_quality> pairs;
    pairs.reserve(values.size());
    for (std::int64_t j = 0; j < count; ++j)
      pairs.push_back(p_.judge(values.data()[j], v(0, count), mv(0, count), r, j));
    return pairs;
  }

  /// The same from new images, for the Rayleigh quotients as T holds them. Waits.
  std::vector<pair_quality> judge_afresh(std::int64_t count, basis* constraints) {
    refresh_images();
    const std::vector<T> energies = dotc(p_.exec, v(0, count), kv(0, count));
    const std::vector<T> masses = dotc(p_.exec, v(0, count), mv(0, count));
    std::vector<double> values;
    values.reserve(energies.size());
    for (std::size_t j = 0; j < energies.size(); ++j)
      values.push_back(std::real(energies[j]) / std::real(masses[j]));
    return judge(values, constraints);
  }

  /// Aᴴ·B. Waits.
  small inner(input a, input b, bool is_upper_half = false) {
    small product(a.extent(1), b.extent(1));
    if (product.entries.empty()) return product;
    const output c = coefficients(product);
    if (is_upper_half) fill(p_.exec, c, T{});
    for_each_tile(product,
                  [&](std::int64_t i, std::int64_t j, std::int64_t rows, std::int64_t cols) {
                    if (is_upper_half && i > j) return;
                    gemm(p_.exec, mode::adjoint, mode::plain, T{1}, a.block(0, i, p_.n, rows),
                         b.block(0, j, p_.n, cols), T{}, c.block(i, j, rows, cols));
                  });
    std::ranges::copy(download(p_.exec, p_.name, c.data(), c.size()), product.entries.begin());
    return product;
  }

  /// B = alpha·A·S + beta·B. Waits.
  void update(real_t<T> alpha, input a, const small& s, real_t<T> beta, output b) {
    if (s.entries.empty()) return;
    const output c = coefficients(s);
    upload(p_.exec, p_.name, std::vector<T>(s.entries.begin(), s.entries.end()), c.data());
    for_each_tile(s, [&](std::int64_t i, std::int64_t j, std::int64_t rows, std::int64_t cols) {
      gemm(p_.exec, T{alpha}, a.block(0, i, p_.n, rows), c.block(i, j, rows, cols),
           T{i == 0 ? beta : 1}, b.block(0, j, p_.n, cols));
    });
  }

  /// The columns in use.
  std::int64_t size = 0;

 private:
  using storage = vector<T, workspace_of<Space>>;

  storage room(bool is_needed) const {
    return {p_.exec, without_initializing, p_.name, is_needed ? stride_ * capacity_ : 0};
  }
  output columns(storage& all, std::int64_t first, std::int64_t count) const {
    return output::strided(all.data() + first * stride_, {p_.n, count}, {1, stride_});
  }
  output coefficients(const small& shape) {
    if (coefficients_.size() < std::ssize(shape.entries)) {
      p_.exec.fence(p_.name);
      make_room(p_.exec, coefficients_, p_.name, 2 * std::ssize(shape.entries));
    }
    return {coefficients_.data(), shape.rows, shape.cols};
  }

  /// Calls visit(top, left, rows, cols) for tiles of about equal size, from the top down.
  template <class Visit>
  static void for_each_tile(const small& s, const Visit& visit) {
    const std::int64_t height = divide_up(s.rows, divide_up(s.rows, widest_panel));
    const std::int64_t width = divide_up(s.cols, divide_up(s.cols, widest_panel));
    for (std::int64_t j = 0; j < s.cols; j += width) {
      for (std::int64_t i = 0; i < s.rows; i += height)
        visit(i, j, std::min(height, s.rows - i), std::min(width, s.cols - j));
    }
  }

  void transform(storage& all, std::int64_t first, const small& by) {
    if (all.size() == 0 || by.cols == 0) return;
    update(1, columns(all, first, by.rows), by, 0, spare(by.cols));
    if (first == 0) return std::swap(all, spare_);
    kernels::copy(p_.exec, spare(by.cols), columns(all, first, by.cols));
  }

  /// Returns the coefficients.
  small project_out(output w) {
    small along = inner(mv(0, size), w);
    update(-1, v(0, size), along, 1, w);
    return along;
  }

  /// None is zero.
  std::vector<double> sizes_of(input w) const {
    std::vector<double> sizes;
    for (const double norm : p_.bounds_of_norms(w))
      sizes.push_back(norm < std::numeric_limits<real_t<T>>::min() ? 1 : norm);
    return sizes;
  }

  /// Brings the sizes to 1, so that their squares are in range, and returns the old ones.
  std::vector<double> normalize(output w, std::vector<double>& sizes) const {
    for (std::int64_t j = 0; j < w.extent(1); ++j) scal(p_.exec, 1 / sizes.data()[j], w.column(j));
    return std::exchange(sizes, std::vector(sizes.size(), 1.0));
  }

  static appended unscaled(small along, small gram, const std::vector<double>& scales) {
    for (std::int64_t j = 0; j < gram.cols; ++j) {
      for (std::int64_t i = 0; i < along.rows; ++i) along(i, j) *= scales.data()[j];
      for (std::int64_t i = 0; i <= j; ++i) gram(i, j) *= scales.data()[i] * scales.data()[j];
    }
    return {std::move(along), std::move(gram)};
  }

  pencil<T, Space>& p_;
  std::int64_t capacity_, stride_;
  storage v_, mv_, kv_, spare_, coefficients_;
};

/// The first columns of a basis, with their pairs, as the caller gets them. Waits.
template <class T, class Space>
eigen_result<T, Space> result_of(pencil<T, Space>& p, const search& wanted, solve_status status,
                                 basis<T, Space>& vectors, const std::vector<pair_quality>& pairs) {
  eigen_result<T, Space> result{
      .status = status,
      .iterations = wanted.iterations,
      .vectors = {p.exec, without_initializing, "eigenvectors", p.n, std::ssize(pairs)},
      .method = wanted.method,
      .hint = wanted.hint_for(status)};
  std::vector<double> values;
  values.reserve(pairs.size());
  for (const pair_quality& pair : pairs) values.push_back(pair.value);
  for (const std::int64_t j : order_by(values)) {
    kernels::copy(p.exec, vectors.v(j, 1).column(0),
                  result.vectors.view().column(std::ssize(result.values)));
    result.values.push_back(static_cast<real_t<T>>(pairs.data()[j].value));
    result.residuals.push_back(pairs.data()[j].residual);
    result.uncertainties.push_back(pairs.data()[j].noise);
  }
  p.exec.fence(p.name);
  return result;
}

[[noreturn]] inline void refuse_count(const search& wanted, std::int64_t available) {
  fail(wanted.name, wanted.count, " pairs are asked for, but M's rank and any constraints leave ",
       available, " finite eigenvalues");
}

}  // namespace kernels::impl::eigen
