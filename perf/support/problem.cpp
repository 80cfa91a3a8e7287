#include "support/problem.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

namespace kernels::bench {
namespace {

host_matrix shuffle(const host_matrix& a) {
  if (a.rows() != a.cols()) throw std::invalid_argument("only a square matrix can be shuffled");
  const host_exec exec;
  const auto rows = static_cast<int>(a.rows());
  vector<int, host_space> new_index(exec, "permutation", rows);
  std::iota(new_index.data(), new_index.data() + rows, 0);
  std::shuffle(new_index.data(), new_index.data() + rows, std::mt19937_64(1));

  host_matrix b(exec, "shuffled", rows, rows, a.nnz());
  const auto from = a.row_offsets();
  const auto to = b.row_offsets();
  for (int i = 0; i < rows; ++i) to[new_index[i] + 1] = from[i + 1] - from[i];
  std::partial_sum(to.data(), to.data() + rows + 1, to.data());
#pragma omp parallel for schedule(dynamic, 1024)
  for (int i = 0; i < rows; ++i) {
    std::vector<std::pair<int, double>> row;
    for (int k = from[i]; k < from[i + 1]; ++k) {
      row.emplace_back(new_index[a.column_indices()[k]], a.values()[k]);
    }
    std::ranges::sort(row);
    int k = to[new_index[i]];
    for (const auto& [column, value] : row) {
      b.column_indices()[k] = column;
      b.values()[k++] = value;
    }
  }
  return b;
}

host_matrix load(const std::string& source, bool shuffled) {
  host_matrix a = is_generator_name(source) ? generate_matrix<double>(source)
                                            : read_matrix_market<double>(source);
  return shuffled ? shuffle(a) : std::move(a);
}

}  // namespace

problem::problem(const std::string& given_name, const std::string& given_source, bool shuffled)
    : problem(shuffled ? given_name + "-shuffled" : given_name, load(given_source, shuffled)) {
  if (!shuffled && !is_generator_name(given_source)) source = given_source;
}

problem::problem(std::string given_name, host_matrix matrix)
    : name(std::move(given_name)),
      a(std::move(matrix)),
      x(host_exec{}, "x", a.cols()),
      expected_(a.rows()),
      bounds_(a.rows()) {
  std::mt19937_64 random(2);
  std::uniform_real_distribution<double> draw(-1, 1);
  std::generate_n(x.data(), x.size(), [&] { return draw(random); });
#pragma omp parallel for schedule(dynamic, 1024)
  for (std::int64_t i = 0; i < a.rows(); ++i) {
    long double sum = 0;
    long double size = 0;
    const int begin = a.row_offsets()[i];
    const int end = a.row_offsets()[i + 1];
    for (int k = begin; k < end; ++k) {
      const long double term = static_cast<long double>(a.values()[k]) * x[a.column_indices()[k]];
      sum += term;
      size += std::fabs(term);
    }
    expected_[i] = sum;
    bounds_[i] = 16 * std::sqrt(end - begin) * static_cast<double>(size);
  }
}

problem problem::transposed() const {
  host_matrix b(host_exec{}, "transposed", a.cols(), a.rows(), a.nnz());
  int* const ends = b.row_offsets().data() + 1;
  for (int k = 0; k < a.nnz(); ++k) ++ends[a.column_indices()[k]];
  std::exclusive_scan(ends, ends + b.rows(), ends, 0);
  constexpr int ranges = 16;
#pragma omp parallel for
  for (int range = 0; range < ranges; ++range) {
    for (int i = 0; i < a.rows(); ++i) {
      for (int k = a.row_offsets()[i]; k < a.row_offsets()[i + 1]; ++k) {
        if (a.column_indices()[k] / 1024 % ranges != range) continue;
        const int place = ends[a.column_indices()[k]]++;
        b.column_indices()[place] = i;
        b.values()[place] = a.values()[k];
      }
    }
  }
  return {name + " transposed", std::move(b)};
}

double problem::matrix_bytes() const {
  return static_cast<double>(12 * a.nnz() + 4 * (a.rows() + 1));
}

void problem::check_product(const std::string& who, const host_vector& y, bool in_float) const {
  const double eps =
      in_float ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  std::int64_t wrong = 0;
#pragma omp parallel for reduction(+ : wrong)
  for (std::int64_t i = 0; i < a.rows(); ++i) {
    if (!(std::fabs(y[i] - expected_[i]) <= eps * bounds_[i])) ++wrong;
  }
  if (wrong > 0) {
    throw std::runtime_error(who + " got " + std::to_string(wrong) + " rows of " + name + " wrong");
  }
}

void check_same_matrix(const std::string& rival, csr_view<const double, host_space> ours,
                       csr_view<const double, host_space> theirs) {
  const auto same = [](auto x, auto y) {
    return std::equal(x.data(), x.data() + x.size(), y.data(), y.data() + y.size());
  };
  if (!same(ours.row_offsets(), theirs.row_offsets()) ||
      !same(ours.column_indices(), theirs.column_indices())) {
    throw std::runtime_error("our pattern is not that of " + rival);
  }
  for (std::int64_t row = 0; row < ours.rows(); ++row) {
    const int begin = ours.row_offsets()[row], end = ours.row_offsets()[row + 1];
    double largest = 0;
    for (int k = begin; k < end; ++k) largest = std::max(largest, std::abs(theirs.values()[k]));
    for (int k = begin; k < end; ++k) {
      if (!(std::abs(ours.values()[k] - theirs.values()[k]) <= 1e-12 * largest)) {
        throw std::runtime_error("row " + std::to_string(row) + " is not that of " + rival);
      }
    }
  }
}

}  // namespace kernels::bench
