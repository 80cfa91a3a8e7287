// Seeded random pencils of many kinds against LAPACK.
#include "solve/eigenproblems.hpp"
#include "support/seeds.hpp"

namespace test::pencils {
namespace {

enum class stiffness : int { definite, laplacian, indefinite, no_diagonal, repeated, kinds };
enum class mass : int { identity, lumped, consistent, massless_rows, dependent_rows, kinds };

template <class T>
class random_pencil {
 public:
  explicit random_pencil(const dice& luck) : luck_(luck) {
    k_kind = static_cast<stiffness>(below(static_cast<int>(stiffness::kinds)));
    m_kind = static_cast<mass>(below(static_cast<int>(mass::kinds)));
    if (has_singular_mass()) k_kind = stiffness::definite;
    const std::int64_t copies = k_kind == stiffness::repeated ? 2 + below(8) : 1;
    const std::int64_t part = 1 + below(below(2) == 0 ? 12 : 120 / copies);
    n = copies * part;
    k = m = {n, list<typename plain_matrix<T>::row>(static_cast<std::size_t>(n))};
    const std::uint64_t part_seed = luck_.seed();
    for (std::int64_t copy = 0; copy < copies; ++copy) {
      luck_ = dice(part_seed);
      add_part(copy * part, part);
    }
    find_values();
  }

  std::int64_t below(std::int64_t limit) { return luck_.below(limit); }
  bool has_singular_mass() const { return m_kind >= mass::massless_rows; }

  stiffness k_kind;
  mass m_kind;
  std::int64_t n;
  plain_matrix<T> k, m;
  list<double> values;  ///< the finite ones
  double norm = 0;

 private:
  static void add(plain_matrix<T>& a, std::int64_t i, std::int64_t j, T value) {
    a.rows[static_cast<std::size_t>(i)].emplace_back(j, value);
    if (i != j)
      a.rows[static_cast<std::size_t>(j)].emplace_back(i, narrow<T>(std::conj(widen(value))));
  }
  static void add_spring(plain_matrix<T>& a, std::int64_t i, std::int64_t j, double size, T phase) {
    add(a, i, j, scalar<T>(size) * phase);
    add(a, i, i, scalar<T>(size));
    add(a, j, j, scalar<T>(size));
  }

  void add_part(std::int64_t first, std::int64_t size) {
    const bool has_hub = below(4) == 0;
    for (std::int64_t edge = below(3 * size); edge > 0; --edge) {
      const std::int64_t i = first + (has_hub && edge % 2 == 0 ? 0 : below(size));
      const std::int64_t j = first + below(size);
      const bool turns = is_complex<T> && k_kind != stiffness::laplacian && below(2) == 0;
      const T phase = turns ? scalar<T>(0, 1) : scalar<T>(-1);
      if (i == j) continue;
      k_kind == stiffness::no_diagonal ? add(k, i, j, scalar<T>(luck_.size()) * phase)
                                       : add_spring(k, i, j, luck_.size(), phase);
      if (m_kind == mass::consistent) add_spring(m, i, j, 0.125, scalar<T>(1));
    }
    for (std::int64_t i = first; i < first + size; ++i) {
      if (k_kind == stiffness::definite) add(k, i, i, scalar<T>(luck_.size() / 16));
      if (k_kind == stiffness::indefinite) add(k, i, i, scalar<T>(-luck_.size()));
      if (m_kind == mass::dependent_rows) {
        if (i % 2 == 1) add_spring(m, i - 1, i, luck_.size(), scalar<T>(1));
        if (size == 1) add(m, i, i, scalar<T>(1));
      } else if (m_kind != mass::massless_rows || i % 3 == 0) {
        add(m, i, i, scalar<T>(m_kind == mass::identity ? 1 : luck_.size()));
      }
    }
  }

  void find_values() {
    norm = 2 * static_cast<double>(whole(k).norm1()) + 1;
    if (!has_singular_mass()) {
      values = dense_values(whole(k), whole(m));
      return;
    }
    for (const double inverse : dense_values(whole(m), whole(k))) {
      if (inverse > 1e-9) values.insert(values.begin(), 1 / inverse);
    }
  }

  dice luck_;
};

/// Empty, or what is wrong. Only a search without factors may fail to converge.
template <class T>
std::string fault_of_search(dice& luck) {
  random_pencil<T> p(luck);
  const std::int64_t all = std::ssize(p.values);
  const std::int64_t count = 1 + p.below(p.below(4) == 0 ? all : std::min<std::int64_t>(all, 12));
  const std::int64_t way = p.below(p.has_singular_mass() ? 5 : 7);

  // Other units for the unknowns and for the values, in powers of two.
  const int reach = sizeof(real_t<T>) == 4 ? 8 : 30;
  const double unit = std::ldexp(1, static_cast<int>(p.below(5) - 2) * reach);
  const bool is_scaled = p.below(2) == 0 && way != 2 &&
                         (p.k_kind == stiffness::definite || p.k_kind == stiffness::laplacian);
  list<double> units;
  for (std::int64_t i = 0; i < p.n; ++i)
    units.push_back(is_scaled ? std::ldexp(1, static_cast<int>(p.below(reach)) - reach / 2) : 1);
  const auto in_units = [&](plain_matrix<T> a, double factor) {
    for (std::size_t i = 0; i < a.rows.size(); ++i) {
      for (auto& [j, value] : a.rows[i]) value *= scalar<T>(factor * units[i] * units.data()[j]);
    }
    return a.in_space();
  };
  const auto k = in_units(p.k, unit), m = in_units(p.m, 1);
  const bool is_standard = p.m_kind == mass::identity && !is_scaled;

  list<double> expected = part_of(p.values, way >= 5 ? all - count : 0, count);
  const double shift = p.values.data()[p.below(all)] + (way == 3 ? 0 : 0.0123);
  const kernels::solver_settings settings =
      way == 1 ? iterating() : kernels::solver_settings{{"solver", way == 6 ? "direct" : "auto"}};
  const auto search = [&](const auto& a, const auto&... b) {
    if (way >= 5) return kernels::highest_eigenpairs(exec(), a, b..., count, settings);
    if (way < 3) return kernels::lowest_eigenpairs(exec(), a, b..., count, settings);
    return kernels::eigenpairs_near(exec(), a, b..., shift * unit, count);
  };
  using op = kernels::linear_operator<T, space>;
  pairs<T> found =
      way == 2      ? search(op(kernels::spmv_plan(exec(), k)), op(kernels::spmv_plan(exec(), m)))
      : is_standard ? search(k)
                    : search(k, m);
  if (way == 2 && found.status == solve_status::stagnated && p.has_singular_mass()) return "";

  for (real_t<T>& value : found.values) value /= static_cast<real_t<T>>(unit);
  if ((way == 3 || way == 4) && found.converged()) {  // of two values equally far, either is right
    const list<double> near = nearest(p.values, shift, count);
    const double radius = std::max(shift - near.front(), near.back() - shift);
    const double slack = 10 * usual_tolerance<T> * (std::abs(shift) + radius) +
                         300 * std::numeric_limits<real_t<T>>::epsilon() * p.norm;
    for (std::int64_t first = 0; first + count <= all; ++first) {
      const list<double> window = part_of(p.values, first, count);
      const double far = std::max(shift - window.front(), window.back() - shift);
      if (window == near || far <= radius + slack) expected = window;
      if (far <= radius + slack && fault_of_values(found, window, p.norm).empty()) break;
    }
  }
  dense x = vectors_of(found);
  for (std::int64_t e = 0; e < x.rows * x.cols; ++e) x(e % p.n, e / p.n) *= units.data()[e % p.n];
  std::string fault = fault_of_values(found, expected, p.norm);
  if (fault.empty()) fault = fault_of_vectors(p.k, p.m, x, found.values, p.norm);
  if (fault.empty()) return fault;
  std::ostringstream text;
  text << "K " << static_cast<int>(p.k_kind) << ", M " << static_cast<int>(p.m_kind) << ", way "
       << way << ", " << count << " of " << all << " of " << p.n
       << (is_scaled ? ", scaled: " : ": ") << fault;
  return text.str();
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("random pencils give LAPACK's eigenvalues", "[eigen][repetitive]",
                        scalars) {
  // In these, the shift all but hits an eigenvalue, or K is zero.
  check_seeds(seeds(60, {287, 306, 501, 1146, 1317}), fault_of_search<TestType>);
}

}  // namespace test::pencils
