// K and M as operators, with the sizes of their rows, by which a pair is judged.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include <kernels/dense/reductions.hpp>
#include <kernels/dense/vector.hpp>

#include "core/parallel/hash.hpp"
#include "core/parallel/select.hpp"
#include "core/runtime/tasks.hpp"
#include "solve/eigen/projected.hpp"
#include "solve/eigen/search.hpp"

namespace kernels::impl::eigen {

/// The default tolerance over this is 8 eps, so a residual of so much rounding meets it.
template <class T>
inline constexpr double least_divisor = 8 * epsilon_of<T> / (sizeof(real_t<T>) == 4 ? 1e-4 : 1e-8);

struct residual_sums {
  double residual = 0, inertia_force = 0, sizes = 0;
  KERNELS_HOST_DEVICE residual_sums operator+(residual_sums other) const {
    return {residual + other.residual, inertia_force + other.inertia_force, sizes + other.sizes};
  }
};

template <class T>
struct residual_term {
  const double* k_sizes;
  const part_t<T>* mass_roots;
  const T *x, *mx, *r;
  double value;
  KERNELS_HOST_DEVICE residual_sums operator()(std::int64_t i) const {
    const double root = mass_roots[i];
    const double size = k_sizes[i] + value * root * root;
    const double weight = 1 / std::sqrt(size);
    return {detail::squared_modulus(converted<wide_t<T>>(r[i]) * weight),
            detail::squared_modulus(converted<wide_t<T>>(mx[i]) * (value * weight)),
            real_product(x[i], x[i]) * size};
  }
};

/// With a null `k_sizes`, each row gets the same share of the mass. Otherwise it is that of the
/// energy, so that a penalty does not swamp the Rayleigh quotient.
template <class T>
struct random_term {
  const double* k_sizes;
  const part_t<T>* mass_roots;
  double typical_value;
  std::int64_t seed;
  T* x;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    const double root = mass_roots[i];
    const double size = root * root + (k_sizes == nullptr ? 0 : k_sizes[i] / typical_value);
    x[i] = converted<T>(size > 0 ? random_entry<double>(i, seed) / std::sqrt(size) : 0);
  }
};

template <class T, class Space>
class pencil {
 public:
  using exec_type = typename Space::exec;
  using input = matrix_view<const T, Space>;
  using output = matrix_view<T, Space>;
  using op = linear_operator<T, Space>;

  /// The caller fills the sizes.
  pencil(const exec_type& on, const char* operation, const op& stiffness, const op* mass)
      : exec(on),
        algebra{host_threads(on)},
        name(operation),
        n(stiffness.rows()),
        k_sizes(exec, without_initializing, name, n),
        mass_roots(exec, without_initializing, name, n),
        k_(stiffness),
        m_(mass == nullptr ? std::nullopt : std::optional<op>(*mass)) {}

  bool has_mass() const { return m_.has_value(); }
  void apply_k(input x, output y) const {
    if (x.size() > 0) k_.apply(exec, x, y);
  }
  /// Without M, y is x.
  void apply_m(input x, output y) const {
    if (m_ && x.size() > 0) m_->apply(exec, x, y);
  }

  /// Each column's norm in the diagonal matrix that bounds M. Waits.
  std::vector<real_t<T>> bounds_of_norms(input x) const {
    if (!m_) return nrm2(exec, x);
    return nrm2_weighted(exec, x, vector_view<const real_t<T>, Space>(mass_roots.data(), n));
  }

  /// New columns at each call.
  void fill_randomly(output x, bool by_energy) {
    for (std::int64_t j = 0; j < x.extent(1); ++j) {
      for_each(exec, name, n,
               random_term<scalar>{by_energy ? k_sizes.data() : nullptr, mass_roots.data(),
                                   typical_value, ++seed_, native(x.column(j)).data});
    }
  }

  /// For column j, of norm 1 in M. Rows are weighted so that the units of an unknown do not
  /// matter, and a row without mass counts too. Waits.
  pair_quality judge(double value, input x, input mx, input r, std::int64_t j) const {
    const residual_sums sums =
        reduce(exec, name, n,
               residual_term<scalar>{k_sizes.data(), mass_roots.data(), native(x.column(j)).data,
                                     native(mx.column(j)).data, native(r.column(j)).data,
                                     std::abs(value)});
    pair_quality pair{value, 0, epsilon_of<T> * sums.sizes};
    const double least = is_infinite(pair) ? 0 : least_divisor<T> * std::sqrt(sums.sizes);
    pair.residual = std::sqrt(sums.residual) / std::max(std::sqrt(sums.inertia_force), least);
    return pair;
  }

  /// Whether the vector lies in M's null space, but for rounding.
  bool is_infinite(const pair_quality& pair) const {
    const double size = std::abs(pair.value);
    return pair.noise > size && epsilon_of<T> * size > typical_value;
  }

  const exec_type& exec;
  projected<wide_t<T>> algebra;
  const char* name;
  std::int64_t n;
  /// |x|ᵀ·|K|·|x| is at most Σ k_sizes[i]·|x[i]|², and the same holds for M's roots squared.
  work_array<double, exec_type> k_sizes;
  work_array<real_t<T>, exec_type> mass_roots;
  /// The harmonic mean of the rows' ratios, which is about the middle of the spectrum.
  double typical_value = 1;
  /// Unless its 2 × 2 minors show otherwise.
  bool is_k_semidefinite = true;
  /// Diagonally, which proves it semidefinite.
  bool is_m_dominant = false;

 private:
  using scalar = native_t<T, Space>;

  op k_;
  std::optional<op> m_;
  std::int64_t seed_ = 0;
};

}  // namespace kernels::impl::eigen
