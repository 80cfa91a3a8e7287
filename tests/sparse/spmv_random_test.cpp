// Seeded draws of pattern, options, form and the vectors' layouts. The numbers are small integers,
// so every result is exact.
#include "sparse/patterns.hpp"
#include "sparse/spmv_forms.hpp"

namespace test {
namespace {

using generator = std::mt19937_64;

std::int64_t below(generator& random, std::int64_t count) {
  return std::uniform_int_distribution<std::int64_t>(0, count - 1)(random);
}

template <class T>
T small_number(generator& random) {
  const std::int64_t drawn = below(random, 25);
  const std::int64_t real = drawn % 5 - 2, imaginary = drawn / 5 - 2;
  return scalar<T>(static_cast<double>(real), static_cast<double>(imaginary));
}

columns draw_row(generator& random, std::int64_t kind, std::int64_t row, std::int64_t cols) {
  const auto some = [&](std::uint64_t most) {
    return draw_between(random, random() % most, 0, cols - 1);
  };
  switch (kind % 6) {
    case 0:
      return band(row, kind % 19);
    case 1:
      return draw_between(random, random() % 12, row, row + 40);
    case 2:
      return blocks(random, 2 + kind % 7, cols + 8);
    case 3:
      return some(random() % 16 == 0 ? 1100 : 9);
    case 4:
      return some(2);
    default:
      return {};
  }
}

/// The kind of row changes with most slices. One entry in the middle is NaN.
template <class T>
plain_matrix<T> draw_matrix(generator& random) {
  const bool is_mostly_empty = random() % 8 == 0;
  const std::int64_t rows = 1 + below(random, 300) + (is_mostly_empty ? 4096 : 0);
  const std::int64_t width = random() % 8 == 0 ? 200000 : 500;
  plain_matrix<T> a{random() % 2 == 0 ? rows : 1 + below(random, width), {}};
  std::int64_t kind = 0;
  for (std::int64_t i = 0; i < rows; ++i) {
    if (i % 32 == 0 || random() % 100 == 0) kind = below(random, 1000);
    auto& row = a.rows.emplace_back();
    if (is_mostly_empty && random() % 16 != 0) continue;
    for (const std::int64_t j : draw_row(random, kind, i, a.cols)) {
      if (j >= 0 && j < a.cols) row.emplace_back(j, small_number<T>(random));
    }
    if (random() % 50 == 0) std::ranges::shuffle(row, random);
  }
  if (auto& row = a.rows[a.rows.size() / 2]; !row.empty()) row.front().second = nan<T>;
  return a;
}

/// Vectors in a drawn layout, amid padding.
template <class T>
class drawn_vectors {
 public:
  drawn_vectors(generator& random, std::int64_t rows, std::int64_t count, bool is_nan)
      : rows_(rows), count_(count) {
    const std::int64_t aligned = (count + 3) / 4 * 4;
    const std::array<std::int64_t, 3> layouts[] = {{0, 1, rows},
                                                   {0, count, 1},
                                                   {0, aligned, 1},
                                                   {1, aligned, 1},
                                                   {0, aligned + 1, 1},
                                                   {rows * aligned, -aligned, 1},
                                                   {rows * (count + 1), -1, -rows}};
    place_ = layouts[random() % std::size(layouts)];
    values.assign(static_cast<std::size_t>((rows + 1) * (aligned + 1)), T{77});
    for (std::int64_t i = 0; i < rows; ++i) {
      for (std::int64_t j = 0; j < count; ++j) at(i, j) = is_nan ? nan<T> : small_number<T>(random);
    }
    storage_ = upload(values);
  }

  T& at(std::int64_t i, std::int64_t j) {
    return values[static_cast<std::size_t>(place_[0] + i * place_[1] + j * place_[2])];
  }
  kernels::matrix_view<T, space> view() {
    return kernels::matrix_view<T, space>::strided(storage_.data() + place_[0], {rows_, count_},
                                                   {place_[1], place_[2]});
  }
  bool holds_values() const {
    return std::ranges::equal(download(storage_), values, [](T found, T expected) {
      return found == expected || (std::isnan(std::real(found)) && std::isnan(std::real(expected)));
    });
  }

  list<T> values;

 private:
  std::int64_t rows_, count_;
  std::array<std::int64_t, 3> place_{};  ///< the first element, and the two strides
  vector<T> storage_;
};

template <class Matrix, class Plan, class T>
void check_one_call(generator& random, const Matrix& a, const Plan& plan, mode how,
                    const plain_matrix<T>& expected) {
  enum : int { direct, product, residual, jacobi_step };
  const std::int64_t rows = plan.rows();
  const std::int64_t count = 1 + below(random, std::max(rows, plan.cols()) > 5000 ? 2 : 13);
  const std::int64_t form = below(random, rows == plan.cols() ? 4 : 3);
  const T alpha = form == residual ? T{-1} : small_number<T>(random);
  const T beta = form == residual      ? T{1}
                 : form == jacobi_step ? -alpha
                                       : scalar<T>(double(random() % 3));
  const bool is_in_place = random() % 2 == 0;
  CAPTURE(count, form, alpha, beta, is_in_place);

  drawn_vectors<T> x(random, plan.cols(), count, false);
  drawn_vectors<T> y(random, rows, count, beta == T{});
  drawn_vectors<T> apart(random, rows, count, true);
  drawn_vectors<T> scale(random, rows, 1, alpha == T{});
  drawn_vectors<T>& z = is_in_place ? y : apart;
  if (form == direct) kernels::spmv(exec(), how, alpha, a, x.view(), beta, y.view(), z.view());
  if (form == product) plan.apply(exec(), alpha, x.view(), beta, y.view(), z.view());
  if (form == residual) plan.residual(exec(), y.view(), x.view(), z.view());
  if (form == jacobi_step) {
    plan.jacobi_step(exec(), beta, scale.view().column(0), y.view(), x.view(), z.view());
  }

  for (std::int64_t i = 0; i < rows; ++i) {
    for (std::int64_t j = 0; j < count; ++j) {
      T sum = beta == T{} ? T{} : beta * y.at(i, j);
      for (const auto& [column, value] : expected.rows[static_cast<std::size_t>(i)]) {
        if (alpha != T{}) sum += alpha * value * x.at(column, j);
      }
      if (form == jacobi_step) sum = x.at(i, j) + (alpha == T{} ? T{} : scale.at(i, 0) * sum);
      z.at(i, j) = sum;
    }
  }
  CHECK(z.holds_values());
  CHECK(y.holds_values());
  CHECK(x.holds_values());
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("drawn products are exact", "[sparse]", scalars) {
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    generator random(seed);
    const plain_matrix<TestType> plain = draw_matrix<TestType>(random);
    const auto a = plain.in_space();
    kernels::spmv_options options{.mode =
                                      all_modes[std::max<std::int64_t>(0, below(random, 6) - 2)]};
    options.float_values = random() % 4 == 0;
    options.low_memory = !options.float_values && options.mode == mode::plain && random() % 4 == 0;
    const kernels::spmv_plan plan(exec(), a, options);
    CAPTURE(seed, plan.describe());
    const plain_matrix<TestType> expected = as_planned(plain, options);
    for (int call = 0; call < 5; ++call) check_one_call(random, a, plan, options.mode, expected);
  }
}

}  // namespace test
