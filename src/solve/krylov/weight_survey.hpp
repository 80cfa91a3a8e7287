// Finds the row weights of one large system, and finds them anew when its values change. Where the
// entries are unknown, a row's size is the most that it makes of a few random vectors.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/parallel/hash.hpp"
#include "solve/krylov/context.hpp"

namespace kernels::impl::krylov {

/// After so many, a row seems ten times too light about once in 10⁸.
inline constexpr int most_probes = 8;
/// Each pass halves the logarithm of what is left to balance.
inline constexpr int most_balancing_passes = 12;
inline constexpr double balanced_spread = 1.2;

/// A row whose size changes more than this with the probes' rounding is itself rounding error.
inline constexpr double most_size_change = 1e-4;

template <class T>
struct probe_entry {
  int probe;
  double scale;
  const part_t<T>* factors;
  T* x;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    x[i] = converted<T>(scale * random_entry(i, probe) * (factors == nullptr ? 1 : factors[i]));
  }
};

struct probe_result {
  size_range sizes;
  std::uint64_t hash = 0;
  KERNELS_HOST_DEVICE probe_result operator+(const probe_result& other) const {
    return {sizes + other.sizes, hash + other.hash};
  }
};

template <class T>
struct take_probe {
  const T* product;
  part_t<T>* sizes;
  bool is_first;
  KERNELS_HOST_DEVICE probe_result operator()(std::int64_t i) const {
    sizes[i] = larger(is_first ? 0 : sizes[i], largest_part(product[i]));
    return {size_range::of(sizes[i]), hash_term(product[i], i)};
  }
};

/// Empties the rows that a multiple of the probes has given another size.
template <class Real>
struct drop_noise {
  Real* sizes;
  const Real* of_multiple;
  KERNELS_HOST_DEVICE size_range operator()(std::int64_t i) const {
    if (std::fabs(of_multiple[i] / odd_factor - sizes[i]) > most_size_change * sizes[i])
      sizes[i] = 0;
    return size_range::of(sizes[i]);
  }
};

template <class Real>
struct weigh_row {
  const Real* sizes;
  size_range all;
  Real *weights, *factors;  ///< the second, unless null, are the first of `balance`
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    weights[i] = weight_of(sizes[i], all);
    if (factors != nullptr) factors[i] = std::sqrt(weights[i]);
  }
};

/// With the row sizes of A·C, returns those of C·A·C, and moves C towards making them 1.
template <class T>
struct balance_row {
  const part_t<T>* sizes;
  part_t<T>* factors;
  T* diagonal;  ///< C²
  KERNELS_HOST_DEVICE size_range operator()(std::int64_t i) const {
    const part_t<T> size = factors[i] * sizes[i];
    if (size > 0 && is_finite(size)) factors[i] /= std::sqrt(size);
    diagonal[i] = T{factors[i] * factors[i]};
    return size_range::of(size);
  }
};

template <class T, class Space>
class weight_survey {
  using scalar = native_t<T, Space>;
  using real = real_t<T>;
  using context_type = system_context<T, Space>;

 public:
  /// Vectors that a method lends between solves. `factors` is null unless the method is symmetric
  /// and may take a diagonal in place of a preconditioner.
  struct lent_vectors {
    scalar *probe, *product;
    real *sizes, *factors;
  };

  /// `values_hash` is that of a plan. Under a hook, all processes make the same calls. Waits.
  void update(context_type& context, std::uint64_t values_hash, lent_vectors lent) {
    const std::optional<std::uint64_t> earlier = std::exchange(surveyed_, std::nullopt);
    knows_entries_ = context.knows_entries();
    const probe_result first =
        knows_entries_ ? probe_result{{}, values_hash} : probe(context, lent, 0, nullptr);
    if (context.holds_anywhere(earlier != first.hash)) {
      size_range sizes = finish_sizes(context, lent, nullptr, first.sizes, even_spread);
      if (sizes.exceeds(even_spread) && weights_.size() == 0)
        make_room(context.exec(), weights_, "row weights", context.rows());
      if (sizes.exceeds(even_spread) && !knows_entries_) sizes = without_noise(context, lent);
      largest_entry_ = sizes.greatest;
      is_even_ = !sizes.exceeds(even_spread);
      if (!is_even_) weigh(context, lent, sizes);
    }
    surveyed_ = first.hash;
  }

  double largest_entry() const { return largest_entry_; }
  /// Null for rows of like sizes.
  const real* weights() const { return is_even_ ? nullptr : weights_.data(); }
  /// With an M, a vector for the context. Without, null or the diagonal.
  scalar* extra_vector() { return uses_extra_ ? extra_.data() : nullptr; }
  std::size_t bytes() const { return bytes_of(weights_, extra_); }

 private:
  static constexpr const char* label = "row sizes";

  static probe_result probe(context_type& context, lent_vectors lent, int number,
                            const real* factors, double scale = 1) {
    context.each(label, probe_entry<scalar>{number, scale, factors, lent.probe});
    context.multiply_exactly({lent.probe, 1}, lent.product);
    return reduce(context.exec(), label, context.rows(),
                  take_probe<scalar>{lent.product, lent.sizes, number == 0});
  }

  /// Leaves the row sizes of A·diag(factors). Probing has begun, and ends early once the sizes lie
  /// within `spread`.
  size_range finish_sizes(context_type& context, lent_vectors lent, const real* factors,
                          size_range first_probe, double spread) const {
    if (knows_entries_) {
      context.stored_matrix()->find_row_sizes(context.exec(), factors, lent.sizes);
      return reduce(context.exec(), label, context.rows(), size_of_entry<real>{{lent.sizes, 1}});
    }
    size_range sizes = across_processes(context, first_probe);
    for (int number = 1; number < most_probes && sizes.exceeds(spread); ++number)
      sizes = across_processes(context, probe(context, lent, number, factors).sizes);
    return sizes;
  }

  /// An operator that cancels a row, as a projection does, leaves rounding error there. That is no
  /// light equation.
  size_range without_noise(context_type& context, lent_vectors lent) {
    real* const sizes = std::exchange(lent.sizes, weights_.data());
    for (int number = 0; number < most_probes; ++number)
      probe(context, lent, number, nullptr, odd_factor);
    return across_processes(context, reduce(context.exec(), label, context.rows(),
                                            drop_noise<real>{sizes, lent.sizes}));
  }

  void weigh(context_type& context, lent_vectors lent, size_range sizes) {
    const std::int64_t rows = context.rows();
    if (!sizes.exceeds(wide_spread)) lent.factors = nullptr;
    uses_extra_ = lent.factors != nullptr || context.has_preconditioner();
    if (uses_extra_ && extra_.size() == 0) make_room(context.exec(), extra_, "row weights", rows);
    context.each(label, weigh_row<real>{lent.sizes, sizes, weights_.data(), lent.factors});
    if (lent.factors != nullptr) balance(context, lent);
  }

  /// Symmetric equilibration (Ruiz, 2001). For a definite matrix it tends to Jacobi, and unlike
  /// that, it needs no diagonal entry.
  void balance(context_type& context, lent_vectors lent) {
    for (int pass = 0; pass < most_balancing_passes; ++pass) {
      finish_sizes(context, lent, lent.factors,
                   knows_entries_ ? size_range{} : probe(context, lent, 0, lent.factors).sizes, 1);
      const size_range sizes = reduce(context.exec(), label, context.rows(),
                                      balance_row<scalar>{lent.sizes, lent.factors, extra_.data()});
      if (!across_processes(context, sizes).exceeds(balanced_spread)) return;
    }
  }

  /// A hook can only add, so each process marks the binary exponents of its extremes.
  static size_range across_processes(const context_type& context, size_range own) {
    if (!context.has_hook()) return own;
    constexpr int lowest = -1074, highest = 1024;  // which stands for Inf
    std::array<double, highest - lowest + 1> marks{};
    if (own.greatest > 0) {
      for (const double size : {own.least, own.greatest})
        marks[static_cast<std::size_t>(std::min(std::ilogb(size), highest) - lowest)] = 1;
    }
    context.options().sum_across_processes({marks.data(), std::ssize(marks)});
    size_range all;
    for (int exponent = lowest; exponent <= highest; ++exponent) {
      if (marks[static_cast<std::size_t>(exponent - lowest)] > 0)
        all = all + size_range::of(std::ldexp(1.0, exponent));
    }
    return all;
  }

  std::optional<std::uint64_t> surveyed_;  ///< the hash of the values, or of the first probe
  double largest_entry_ = 0;
  bool knows_entries_ = false, is_even_ = true, uses_extra_ = false;
  vector<real, workspace_of<Space>> weights_;
  vector<scalar, workspace_of<Space>> extra_;
};

}  // namespace kernels::impl::krylov
