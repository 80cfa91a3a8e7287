// The dense kernels that have no rival here, beside a copy of as many bytes. The tests check their
// results; this only sees that they are finite.
#include <cmath>
#include <stdexcept>

#include "benchmarks.hpp"
#include "dense/device_data.hpp"
#include "dense/sizes.hpp"

namespace kernels::bench {
namespace {

using dense_view = matrix_view<double, cuda_space>;

class survey {
 public:
  explicit survey(std::string name) : name_(std::move(name)) {}

  /// `work` reads and writes `passes` times as many bytes as x has.
  void add(
      const std::string& kernel, double passes, const std::function<void()>& work,
      const std::function<void()>& prepare = [] {}) {
    const auto restore = [&] {
      copy(exec, original_, z);
      prepare();
    };
    const double ms = device_ms(exec, 7, restore, work);
    if (!std::isfinite(nrm2(exec, z))) throw std::runtime_error(kernel + " is not finite");
    const double bytes = passes * 8 * entries;
    rows.push_back(with_bandwidth(
        exec, {kernel, name_, ms, "a copy", 1e-6 * bytes / copy_gb_per_s(exec), {}}, bytes));
  }

  static constexpr std::int64_t entries = 1 << 26;
  cuda_exec exec;
  device_vector x = random_vector(exec, entries, 1);
  device_vector y = random_vector(exec, entries, 2);
  device_vector z{exec, "z", entries};
  std::vector<result> rows;

 private:
  std::string name_;
  device_vector original_ = random_vector(exec, entries, 3);
};

void survey_vectors(survey& s) {
  const cuda_exec& exec = s.exec;
  device_vector sums(exec, "sums", 8);
  vector<std::int64_t, cuda_space> index(exec, "index", 1);
  const auto one = sums.view().slice(0, 1);
  s.add("fill", 1, [&] { fill(exec, s.z, 1); });
  s.add("swap", 4, [&] { swap(exec, s.y, s.z); });
  s.add("scal", 2, [&] { scal(exec, 2, s.z); });
  s.add("waxpby", 3, [&] { waxpby(exec, 2, s.x, 3, s.y, s.z); });
  s.add("axpbypcz", 4, [&] { axpbypcz(exec, 2, s.x, 3, s.y, 4, s.z); });
  s.add("pointwise_product", 3, [&] { pointwise_product(exec, s.x, s.y, s.z); });
  s.add("pointwise_quotient", 3, [&] { pointwise_quotient(exec, s.x, s.y, s.z); });
  s.add("reciprocal", 2, [&] { reciprocal(exec, s.x, s.z); });
  s.add("abs", 2, [&] { abs(exec, s.x, s.z); });
  s.add("rot", 4, [&] { rot(exec, 0.6, 0.8, s.y, s.z); });
  s.add("sum", 1, [&] { sum(exec, s.x, one); });
  s.add("max", 1, [&] { max(exec, s.x, one); });
  s.add("asum", 1, [&] { asum(exec, s.x, one); });
  s.add("iamax", 1, [&] { iamax(exec, s.x, index); });
  s.add("nrm_inf", 1, [&] { nrm_inf(exec, s.x, one); });
  s.add("nrm2_weighted", 2, [&] { nrm2_weighted(exec, s.x, s.y, one); });
  s.add("dot_nrm2", 2, [&] { dot_nrm2(exec, s.x, s.y, one, sums.view().slice(1, 1)); });

  constexpr std::int64_t n = survey::entries / 8;
  std::vector<vector_view<double, cuda_space>> eight(8);
  for (std::size_t k = 0; k < eight.size(); ++k)
    eight[k] = s.x.view().slice(n * std::int64_t(k), n);
  const auto target = s.z.view().slice(0, n);
  s.add("multi_dot", 9.0 / 8, [&] { multi_dot(exec, eight, target, sums); });
  s.add("multi_axpy", 10.0 / 8, [&] { multi_axpy(exec, sums, eight, target); });
}

void survey_matrices(survey& s) {
  const cuda_exec& exec = s.exec;
  constexpr std::int64_t n = 1 << 13;
  const dense_view a(s.z.data(), n, n);
  const auto x = s.x.view().slice(0, n);
  const auto y = s.y.view().slice(0, n);
  s.add("ger", 2, [&] { ger(exec, 2, x, y, a); });
  s.add("syr2", 1, [&] { syr2(exec, triangle::lower, 2, x, y, a); });
  s.add("transpose", 2, [&] { transpose(exec, dense_view(s.x.data(), n, n), a); });

  for (const std::int64_t k : {8, 32}) {
    const auto tall = [&](device_vector& v) {
      return dense_view(v.data(), survey::entries / k, k, layout::row_major);
    };
    const std::string by_rows = ", " + std::to_string(k) + " row-major columns";
    const dense_view small(s.z.data(), k, k);
    s.add("axpy" + by_rows, 3, [&] { axpy(exec, 2, tall(s.x), tall(s.z)); });
    s.add("dot" + by_rows, 2, [&] { dot(exec, tall(s.x), tall(s.y), small.column(0)); });
    s.add("nrm2" + by_rows, 1, [&] { nrm2(exec, tall(s.x), small.column(0)); });
    s.add("Vᵀx" + by_rows, 1 + 1.0 / static_cast<double>(k), [&] {
      gemv(exec, mode::transposed, 1, tall(s.x), s.y.view().slice(0, survey::entries / k), 0,
           small.column(0));
    });
    s.add("VᵀW" + by_rows, 2, [&] { gemm(exec, 1, tall(s.x).transposed(), tall(s.y), 0, small); });
    s.add("V·S" + by_rows, 2,
          [&] { gemm(exec, 1, tall(s.x), dense_view(s.y.data(), k, k), 0, tall(s.z)); });
  }
}

void survey_batches(survey& s, std::int64_t n) {
  const cuda_exec& exec = s.exec;
  const std::int64_t count = survey::entries / (n * n);
  const double line = 1.0 / static_cast<double>(n);
  const auto a = as_members<batch_view<double, cuda_space>>(s.z.data(), n, count);
  const auto vectors = [&](device_vector& v, std::int64_t rows) {
    return dense_view(v.data(), rows, count);
  };
  const auto diagonals = dense_view::strided(a.data(), {n, count}, {n + 1, n * n});
  const auto dominate = [&] { fill(exec, diagonals, 2.0 * static_cast<double>(n)); };
  vector<member_status, cuda_space> status(exec, "status", count);
  const auto b = vectors(s.y, n);
  const auto add = [&](const std::string& kernel, double passes,
                       const std::function<void()>& work) {
    s.add("batched::" + kernel, passes, work, [&] { dominate(), fill(exec, b, 1); });
    batched::check(exec, status);
  };
  add("gemv", 1 + 2 * line, [&] { batched::gemv(exec, 1, a, vectors(s.x, n), 0, b); });
  add("trsm", 1 + 2 * line, [&] {
    batched::trsm(exec, side::left, triangle::lower, mode::plain, diagonal_kind::stored, 1, a, b,
                  status);
  });
  add("inverse", 2, [&] { batched::inverse(exec, a, status); });
  add("cholesky_factor", 2, [&] { batched::cholesky_factor(exec, triangle::lower, a, status); });
  add("cholesky_solve", 1 + 2 * line,
      [&] { batched::cholesky_solve(exec, triangle::lower, a, b, status); });
  add("qr_factor", 2 + line, [&] { batched::qr_factor(exec, a, b); });
  add("qr_solve", 1 + 3 * line, [&] { batched::qr_solve(exec, a, vectors(s.x, n), b, status); });

  const std::int64_t systems = std::min(count, survey::entries / (4 * n));
  const auto band = [&](std::int64_t k, std::int64_t rows) {
    return dense_view(s.z.data() + k * n * systems, rows, systems);
  };
  s.add("batched::tridiagonal_solve",
        2.0 * static_cast<double>((4 * n - 2) * systems) / survey::entries, [&] {
          batched::tridiagonal_solve(exec, band(0, n - 1), band(1, n), band(2, n - 1), band(3, n),
                                     status.view().slice(0, systems));
        });
}

}  // namespace

std::vector<result> measure_bandwidth(const std::string& name) {
  survey s(name);
  if (name == "vectors") {
    survey_vectors(s);
  } else if (name == "matrices") {
    survey_matrices(s);
  } else {
    survey_batches(s, size_of_case(name, 256));
  }
  return s.rows;
}

}  // namespace kernels::bench
