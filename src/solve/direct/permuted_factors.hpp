// Factors in the caller's numbering and units, whose scalar may be narrower than the caller's.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "core/compensated.hpp"
#include "solve/direct/numeric/factors.hpp"
#include "solve/direct/scaling.hpp"

namespace kernels::impl::direct {

/// Where the caller's rows, or columns, are among the factors', and their scales.
struct placement {
  const vertex* places;
  const double* scales;
};

/// Finds the power of two that brings a right-hand side to about 1, so that float can hold it.
template <class T>
struct measure_right_side {
  strided<const T> b;
  const double* scales;
  double* size;

  KERNELS_HOST_DEVICE greatest<double> operator()(std::int64_t i) const {
    return {largest_part(b[i]) * scales[i]};
  }
  KERNELS_HOST_DEVICE void finish(greatest<double> largest) const {
    *size = largest.value > 0x1p-1000 && largest.value < 0x1p1000
                ? std::exp2(std::floor(std::log2(largest.value)))
                : 1;
  }
};

template <class T>
struct sum_with_size {
  wide_t<T> value{};
  double size = 0;
  KERNELS_HOST_DEVICE sum_with_size operator+(sum_with_size other) const {
    return {value + other.value, size + other.size};
  }
};

enum class destination { overwritten, added_to };

/// What `factorization` asks of the factors, whatever their scalar.
template <class T, class Exec, class Index, class Offset>
class any_factors {
 public:
  any_factors() = default;
  any_factors(const any_factors&) = delete;
  any_factors& operator=(const any_factors&) = delete;
  virtual ~any_factors() = default;

  /// Waits.
  virtual pivot_census factor(const Exec& exec, raw_csr<T, Index, Offset> a,
                              const pivot_rules& rules, const setup_monitor& monitor) = 0;
  /// Whether A, in any units, all but annuls the null vectors of the factors, which have a zero
  /// pivot. Waits.
  virtual bool confirms_zeros(const Exec& exec, raw_csr<T, Index, Offset> a) = 0;
  /// Whether refinement removes any error, as it does only if A is regular and has the inertia of
  /// the factors. Waits.
  virtual bool inverts(const Exec& exec, raw_csr<T, Index, Offset> a) = 0;
  virtual std::vector<vertex> poor_columns(const Exec& exec, const assembly_tree& tree) const = 0;
  virtual void perturb_poor_pivots(const Exec& exec) = 0;
  /// A random vector that A, in that mode, annuls. The factors have a zero pivot.
  virtual void find_null_vector(const Exec& exec, mode how, std::int64_t seed, tile<T> x) = 0;
  /// For up to `vectors_at_once` columns. x may be b.
  virtual void solve(const Exec& exec, mode how, tile<const T> b, tile<T> x, destination use) = 0;
  virtual std::size_t bytes() const = 0;
};

template <class Factor, class T, class Exec, class Index, class Offset>
class permuted_factors final : public any_factors<T, Exec, Index, Offset> {
  static constexpr bool is_narrower = sizeof(Factor) < sizeof(T);

 public:
  /// `diagonal_rows` is empty unless columns have moved. It borrows the scales.
  permuted_factors(const Exec& exec, const graph::adjacency& g, const assembly_tree& tree,
                   factor_layout<Factor, Exec> layout, std::vector<vertex> diagonal_rows,
                   raw_scales scales)
      : factors_(exec, g, tree, std::move(layout)),
        scales_(scales),
        sizes_(exec, direct_name, vectors_at_once),
        reducer_(exec, g.vertices) {
    const std::vector<vertex> places = graph::inverse_of(tree.order);
    row_places_ = uploaded(exec, direct_name, places);
    for (vertex& row : diagonal_rows) row = places[static_cast<std::size_t>(row)];
    column_places_ = uploaded(exec, direct_name, diagonal_rows);
  }

  pivot_census factor(const Exec& exec, raw_csr<T, Index, Offset> a, const pivot_rules& rules,
                      const setup_monitor& monitor) override {
    constexpr int most_probes = 4;
    factors_.forget_noise(exec);
    for (int probes = 0;; ++probes) {
      load(exec, a);
      const pivot_census found = factors_.factor(exec, rules, monitor);
      if (found.small == 0 || found.poor > 0 || probes == most_probes) return found;
      const probe<Factor> near_null = factors_.probed(exec);
      const sum_with_size<T> form = bilinear_form(exec, a, near_null, 1);
      if (absolute_sum(form.value) > epsilon_of<Factor> / 2 * form.size ||
          !expose_hidden_zeros(exec, near_null))
        return found;
    }
  }

  bool confirms_zeros(const Exec& exec, raw_csr<T, Index, Offset> a) override {
    const sum_with_size<T> form = bilinear_form(exec, a, factors_.null_vectors(exec), 0);
    // Not eps: for the pressure of an enclosed flow, all the terms are the velocity's rounding.
    return absolute_sum(form.value) <= std::sqrt(epsilon_of<Factor>) * form.size;
  }

  /// A random error has a part of about 1 in each direction, which must all but vanish.
  bool inverts(const Exec& exec, raw_csr<T, Index, Offset> a) override {
    constexpr int most_steps = 8;
    constexpr double vanished_squares = 1e-8;
    const vertex *const row_places = rows().places, *const column_places = columns().places;
    const raw_scales scales = scales_;
    const solve_vectors<Factor> v = factors_.vectors();
    Factor* const error = factors_.spare();
    for_each(exec, direct_name, a.rows,
             [=] KERNELS_ON_BACKEND(std::int64_t j) { error[j] = random_entry<Factor>(j, 0); });
    for (int step = 0; step < most_steps; ++step) {
      for_each(exec, direct_name, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t i) {
        wide_t<T> sum{};
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
          const Index j = a.columns[k];
          sum += scales.scaled(a.values[k], i, j) * converted<wide_t<T>>(error[column_places[j]]);
        }
        v.b[row_places[i]] = converted<Factor>(sum);
      });
      factors_.substitute(exec, false, 1);
      for_each(exec, direct_name, a.rows,
               [=] KERNELS_ON_BACKEND(std::int64_t j) { error[j] -= v.x[j]; });
      const double squares = reduce(exec, direct_name, a.rows,
                                    terms_of<double>([=] KERNELS_ON_BACKEND(std::int64_t j) {
                                      return double{detail::squared_modulus(error[j])};
                                    }));
      if (squares <= vanished_squares) return true;
    }
    return false;
  }

  /// leftᴴ·A·right in the factors' scales, and its size |left|ᵀ·(|A| + floor·I)·|right|. It comes
  /// from the matrix itself, so the factors' rounding hardly enters. Waits.
  sum_with_size<T> bilinear_form(const Exec& exec, raw_csr<T, Index, Offset> a, probe<Factor> p,
                                 double floor) const {
    const placement of_rows = rows(), of_columns = columns();
    const raw_scales scales = scales_;
    return reduce(
        exec, direct_name, a.rows,
        terms_of<sum_with_size<T>>([=] KERNELS_ON_BACKEND(std::int64_t i) {
          const vertex place = of_rows.places[i];
          const double exact_scale = power_scale_for(1 / scales.rows[i]);
          row_product<wide_t<T>> row;
          for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
            const Index j = a.columns[k];
            const auto right = converted<wide_t<T>>(p.right(of_columns.places[j]));
            row = row + row_product<wide_t<T>>::of(converted<wide_t<T>>(a.values[k]) * exact_scale,
                                                   right * scales.columns[j]);
          }
          const auto left = converted<wide_t<T>>(conjugate(p.left(place)));
          const double rest = scales.rows[i] / exact_scale;
          return sum_with_size<T>{
              -left * row.subtracted_from({}) * rest,
              absolute_sum(left) * (row.size * rest + floor * absolute_sum(p.right(place)))};
        }));
  }

  void load(const Exec& exec, raw_csr<T, Index, Offset> a) {
    factors_.clear(exec);
    const factor_view<Factor> f = factors_.view();
    const vertex *const row_places = rows().places, *const column_places = columns().places;
    const raw_scales scales = scales_;
    for_each_entry(exec, direct_name, rows_of(a),
                   [=] KERNELS_ON_BACKEND(std::int64_t i, std::int64_t k) {
                     const Index j = a.columns[k];
                     f.store(row_places[i], column_places[j],
                             converted<Factor>(scales.scaled(a.values[k], i, j)));
                   });
  }

  std::vector<vertex> poor_columns(const Exec& exec, const assembly_tree& tree) const override {
    return factors_.poor_columns(exec, tree);
  }

  void perturb_poor_pivots(const Exec& exec) override { factors_.perturb_poor_pivots(exec); }

  void find_null_vector(const Exec& exec, mode how, std::int64_t seed, tile<T> x) override {
    factors_.load_null_vector(exec, detail::transposes(how), seed);
    substitute(exec, how, nullptr, x, destination::overwritten);
  }

  void solve(const Exec& exec, mode how, tile<const T> b, tile<T> x, destination use) override {
    const placement in = detail::transposes(how) ? columns() : rows();
    const bool conjugates = conjugates_vectors(how);
    const int count = b.cols == 1 ? 1 : vectors_at_once;
    Factor* const to = factors_.vectors().b;
    double* const sizes = is_narrower ? sizes_.data() : nullptr;
    if constexpr (is_narrower) {
      for (std::int64_t c = 0; c < b.cols; ++c)
        reducer_.run(exec, direct_name, b.rows,
                     measure_right_side<T>{{&b(0, c), b.row_stride}, in.scales, sizes + c});
    }
    for_each(exec, direct_name, b.rows, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      for (int c = 0; c < count; ++c) {
        wide_t<T> entry{};
        if (c < b.cols)
          entry = converted<wide_t<T>>(b(i, c)) * in.scales[i] / (sizes == nullptr ? 1 : sizes[c]);
        to[std::int64_t{in.places[i]} * count + c] =
            converted<Factor>(conjugate_if(conjugates, entry));
      }
    });
    substitute(exec, how, sizes, x, use);
  }

  /// For the right-hand sides that the factors hold. `sizes` may be null.
  void substitute(const Exec& exec, mode how, const double* sizes, tile<T> x, destination use) {
    const placement out = detail::transposes(how) ? rows() : columns();
    const bool conjugates = conjugates_vectors(how);
    const int count = x.cols == 1 ? 1 : vectors_at_once;
    const Factor* const from = factors_.vectors().x;
    factors_.substitute(exec, detail::transposes(how), count);
    for_each(exec, direct_name, x.rows, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      for (int c = 0; c < x.cols; ++c) {
        const Factor found =
            conjugate_if(conjugates, from[std::int64_t{out.places[i]} * count + c]);
        const T entry = converted<T>(converted<wide_t<T>>(found) *
                                     (sizes == nullptr ? 1 : sizes[c]) * out.scales[i]);
        x(i, c) = use == destination::added_to ? x(i, c) + entry : entry;
      }
    });
  }

  std::size_t bytes() const override {
    return factors_.bytes() + bytes_of(row_places_, column_places_, sizes_) +
           reducer_.workspace_bytes();
  }

 private:
  /// The factors serve A and Aᴴ.
  static bool conjugates_vectors(mode how) {
    return detail::transposes(how) != detail::conjugates(how);
  }
  placement rows() const { return {row_places_.data(), scales_.rows}; }
  placement columns() const {
    return {(column_places_.size() == 0 ? row_places_ : column_places_).data(), scales_.columns};
  }

  factors<Factor, Exec> factors_;
  raw_scales scales_;
  work_array<vertex, Exec> row_places_, column_places_;
  work_array<double, Exec> sizes_;
  basic_reducer<Exec> reducer_;
};

}  // namespace kernels::impl::direct
