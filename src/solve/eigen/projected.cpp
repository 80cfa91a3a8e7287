#include "solve/eigen/projected.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>
#include <utility>

#include <kernels/config.hpp>

#include "dense/matrix/factor_steps.hpp"

namespace kernels::impl::eigen {
namespace {

constexpr const char* projected_name = "eigenpairs";

template <class W>
tile<W> tile_of(small_matrix<W>& a) {
  return {a.entries.data(), a.rows, a.cols, 1, std::max<std::int64_t>(a.rows, 1)};
}

/// LAPACK on small matrices, in place.
template <class W>
struct small_lapack {
  dense::column_major<W, host_exec> operator()(small_matrix<W>& a) const {
    return {exec, projected_name, tile_of(a)};
  }

  const host_exec& exec;
  dense::lapack<W, host_exec> run{exec, projected_name};
};

template <class W>
void mirror_upper_half(small_matrix<W>& a) {
  for (std::int64_t j = 0; j < a.cols; ++j) {
    a(j, j) = real_part(a(j, j));
    for (std::int64_t i = 0; i < j; ++i) a(j, i) = conjugate(a(i, j));
  }
}

/// As many orthonormal columns as A has or has room for, which span its own.
template <class W>
small_matrix<W> orthonormal_span(const host_exec& exec, small_matrix<W> a) {
  small_matrix<W> tau(std::min(a.rows, a.cols), 1);
  if (tau.rows == 0) return {a.rows, 0};
  const small_lapack<W> lapack{exec};
  lapack.run.geqrf(lapack(a), tau.entries.data());
  small_matrix<W> q = a.block(0, 0, a.rows, tau.rows);
  lapack.run.ungqr(lapack(q), lapack(tau));
  return q;
}

/// (x, y) = (c·x − conj(s)·y, s·x + c·y), for two columns.
template <class W>
void rotate_columns(small_matrix<W>& a, std::int64_t p, std::int64_t q, double c, W s) {
  for (std::int64_t i = 0; i < a.rows; ++i) {
    const W x = a(i, p), y = a(i, q);
    a(i, p) = c * x - conjugate(s) * y;
    a(i, q) = s * x + c * y;
  }
}

}  // namespace

template <class W>
small_matrix<W>::small_matrix(std::int64_t row_count, std::int64_t col_count)
    : rows(row_count), cols(col_count), entries(static_cast<std::size_t>(rows * cols)) {}

template <class W>
small_matrix<W> small_matrix<W>::block(std::int64_t top, std::int64_t left, std::int64_t height,
                                       std::int64_t width) const {
  small_matrix part(height, width);
  for (std::int64_t j = 0; j < width; ++j)
    std::copy_n(entries.data() + (left + j) * rows + top, height, part.entries.data() + j * height);
  return part;
}

template <class W>
void small_matrix<W>::set_block(std::int64_t top, std::int64_t left, const small_matrix& from) {
  for (std::int64_t j = 0; j < from.cols; ++j) {
    std::copy_n(from.entries.data() + j * from.rows, from.rows,
                entries.data() + (left + j) * rows + top);
  }
}

template <class W>
small_matrix<W> small_matrix<W>::columns(const std::vector<std::int64_t>& chosen) const {
  small_matrix some(rows, std::ssize(chosen));
  for (std::int64_t j = 0; j < some.cols; ++j)
    some.set_block(0, j, block(0, chosen.data()[j], rows, 1));
  return some;
}

template <class W>
bool small_matrix<W>::is_finite() const {
  return std::ranges::all_of(entries, [](W value) { return impl::is_finite(value); });
}

template <class W>
double small_matrix<W>::distance_from_adjoint() const {
  double greatest = 0;
  for (std::int64_t j = 0; j < cols; ++j) {
    for (std::int64_t i = 0; i <= j; ++i)
      greatest = std::max(greatest, modulus((*this)(i, j) - conjugate((*this)(j, i))));
  }
  return greatest;
}

template <class W>
small_matrix<W> small_matrix<W>::identity(std::int64_t order) {
  small_matrix one(order, order);
  for (std::int64_t i = 0; i < order; ++i) one(i, i) = 1;
  return one;
}

template <class W>
auto projected<W>::product(mode a_mode, const small& a, mode b_mode, const small& b) const
    -> small {
  small c(a_mode == mode::plain ? a.rows : a.cols, b_mode == mode::plain ? b.cols : b.rows);
  const std::int64_t depth = a_mode == mode::plain ? a.cols : a.rows;
  if (c.entries.empty() || depth == 0) return c;
  const auto size = [](std::int64_t extent) { return dense::blas_size(projected_name, extent); };
  const W one = 1, zero = 0;
  dense::call_blas<W>(exec, projected_name, "gemm", dense::letter_of(a_mode),
                      dense::letter_of(b_mode), size(c.rows), size(c.cols), size(depth), &one,
                      a.entries.data(), size(a.rows), b.entries.data(), size(b.rows), &zero,
                      c.entries.data(), size(c.rows));
  return c;
}

template <class W>
std::vector<double> projected<W>::quadratic_forms(small a, const small& columns) const {
  mirror_upper_half(a);
  const small image = product(mode::plain, a, mode::plain, columns);
  std::vector<double> forms(static_cast<std::size_t>(columns.cols));
  for (std::int64_t j = 0; j < columns.cols; ++j) {
    for (std::int64_t i = 0; i < columns.rows; ++i)
      forms.data()[j] += real_product(columns(i, j), image(i, j));
  }
  return forms;
}

template <class W>
std::vector<double> projected<W>::diagonalize(small& a) const {
  std::vector<double> values(static_cast<std::size_t>(a.rows));
  if (values.empty()) return values;
  const small_lapack<W> lapack{exec};
  dense::check_converged(projected_name, lapack.run.heevd('V', 'U', lapack(a), values.data()));
  return values;
}

template <class W>
auto projected<W>::diagonalize_finely(small a) -> small {
  constexpr int most_sweeps = 30;
  mirror_upper_half(a);
  small vectors = small::identity(a.rows);
  bool has_turned = true;
  for (int sweep = 0; sweep < most_sweeps && std::exchange(has_turned, false); ++sweep) {
    for (std::int64_t q = 1; q < a.rows; ++q) {
      for (std::int64_t p = 0; p < q; ++p) {
        const double first = real_part(a(p, p)), second = real_part(a(q, q));
        const double coupling = modulus(a(p, q));
        if (coupling <= epsilon_of<W> * std::min(std::abs(first), std::abs(second))) continue;
        has_turned = true;
        const double half_gap = (second - first) / 2;
        const double tangent =
            coupling / (half_gap + std::copysign(std::hypot(half_gap, coupling), half_gap));
        const double cosine = 1 / std::sqrt(1 + tangent * tangent);
        const W sine = a(p, q) / coupling * (tangent * cosine);
        rotate_columns(vectors, p, q, cosine, sine);
        rotate_columns(a, p, q, cosine, sine);
        a(p, p) = first - tangent * coupling;
        a(q, q) = second + tangent * coupling;
        a(p, q) = a(q, p) = 0;
        for (std::int64_t j = 0; j < a.cols; ++j) {
          a(p, j) = conjugate(a(j, p));
          a(q, j) = conjugate(a(j, q));
        }
      }
    }
  }
  return vectors;
}

template <class W>
whitening<W> projected<W>::whiten(small gram, const std::vector<double>& sizes, double noise,
                                  bool keeps_all) const {
  const std::int64_t order = gram.rows;
  const double* const size = sizes.data();
  for (std::int64_t j = 0; j < order; ++j) {
    for (std::int64_t i = 0; i <= j; ++i) gram(i, j) = gram(i, j) / size[i] / size[j];
  }
  const std::vector<double> values = diagonalize(gram);
  const double least_kept = noise * std::max(1.0, values.back());
  const std::int64_t dropped =
      keeps_all ? 0 : std::ranges::lower_bound(values, least_kept) - values.begin();
  small transform = gram.block(0, dropped, order, order - dropped);
  for (std::int64_t j = 0; j < transform.cols; ++j) {
    const double root = std::sqrt(std::max(values.data()[dropped + j], least_kept));
    for (std::int64_t i = 0; i < order; ++i) transform(i, j) /= root * size[i];
  }
  // A direction that is only noise has been lifted, and must not be mixed into the others.
  if (values.front() >= least_kept)
    transform = product(mode::plain, transform, mode::adjoint, gram);
  return {std::move(transform), values.front()};
}

template <class W>
std::optional<ritz_basis<W>> projected<W>::rayleigh_ritz(
    small k, small m, int sign, std::int64_t count, const std::vector<std::int64_t>& active) const {
  const std::int64_t order = k.rows;
  mirror_upper_half(k);
  for (std::int64_t j = 0; j < order; ++j) {
    for (std::int64_t i = j + 1; i < order; ++i) m(i, j) = 0;
  }
  {
    const small_lapack<W> lapack{exec};
    if (lapack.run.potrf('U', lapack(m)) != 0) return {};
    lapack.run.trtri('U', 'N', lapack(m));
  }
  // M now holds an orthonormal basis. It is triangular, so it still begins with the old vectors.
  small z = product(mode::adjoint, m, mode::plain, product(mode::plain, k, mode::plain, m));
  for (W& entry : z.entries) entry *= sign;
  diagonalize(z);

  const small others = z.block(0, count, order, order - count);
  const small turn =
      orthonormal_span(exec, product(mode::adjoint, others.block(0, 0, count, others.cols),
                                     mode::plain, z.block(0, 0, count, count).columns(active)));
  small kept = z.block(0, 0, order, count + turn.cols);
  kept.set_block(0, count, product(mode::plain, others, mode::plain, turn));
  small transform = product(mode::plain, m, mode::plain, kept);
  // A Rayleigh quotient is accurate beside itself, and LAPACK's value only beside the greatest.
  std::vector<double> values = quadratic_forms(k, transform.block(0, 0, order, count));
  return ritz_basis<W>{std::move(transform), std::move(values)};
}

std::vector<std::int64_t> order_by(const std::vector<double>& keys) {
  std::vector<std::int64_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::int64_t i) { return std::pair(keys.data()[i], i); });
  return order;
}

#if KERNELS_HAS_FLOAT || KERNELS_HAS_DOUBLE
template struct small_matrix<double>;
template struct projected<double>;
#endif
#if KERNELS_HAS_COMPLEX_FLOAT || KERNELS_HAS_COMPLEX_DOUBLE
template struct small_matrix<std::complex<double>>;
template struct projected<std::complex<double>>;
#endif

}  // namespace kernels::impl::eigen
