// It runs on Kokkos' default execution space. For one with CUDA, compile it with nvcc.
#include <KokkosSparse_CrsMatrix.hpp>

#include <kernels/adapters/kokkos.hpp>
#include <kernels/kernels.hpp>

#include "support/catch.hpp"
#include "support/runner.hpp"

namespace test {

using execution_space = Kokkos::DefaultExecutionSpace;
using offset =
    std::conditional_t<kernels::is_built_index<std::int32_t, std::int64_t>, std::size_t, unsigned>;
using crs_matrix = KokkosSparse::CrsMatrix<double, int, execution_space::device_type, void, offset>;

template <class View>
auto host_copy(const View& x) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x);
}

/// The matrix (−1, 3, −1), and b for a solution of ones. It does not wait.
crs_matrix assemble(const execution_space& on, const Kokkos::View<double*>& b) {
  const int n = static_cast<int>(b.size()), nnz = 3 * n - 2;
  const crs_matrix::row_map_type::non_const_type offsets("offsets", n + 1);
  const crs_matrix::index_type columns("columns", nnz);
  const crs_matrix::values_type values("values", nnz);
  Kokkos::fence();
  Kokkos::parallel_for(
      Kokkos::RangePolicy<>(on, 0, n), KOKKOS_LAMBDA(int i) {
        int k = i == 0 ? 0 : 3 * i - 1;
        for (int j = i == 0 ? 0 : i - 1; j <= i + 1 && j < n; ++j, ++k) {
          columns(k) = j;
          b(i) += values(k) = i == j ? 3 : -1;
        }
        offsets(i + 1) = static_cast<offset>(k);
      });
  return {"a", n, n, static_cast<offset>(nnz), values, offsets, columns};
}

void check_solve(const execution_space& on) {
  constexpr int n = 200'000;
  const Kokkos::View<double*> b("b", n), x("x", n);
  const crs_matrix a = assemble(on, b);
  const auto exec = kernels::borrow_exec(on);
  CHECK(kernels::view_of(a).values().data() == a.values.data());
  CHECK(kernels::solve(exec, kernels::view_of(a), b, x).converged());
  kernels::scal(exec, 2, x);
  double sum = 0;
  Kokkos::parallel_reduce(
      Kokkos::RangePolicy<>(on, 0, n), KOKKOS_LAMBDA(int i, double& own) { own += x(i); }, sum);
  CHECK(std::abs(sum / n - 2) < 1e-6);
}

TEST_CASE("Kokkos' matrix is solved in order with its kernels") {
  check_solve({});
#ifdef KOKKOS_ENABLE_CUDA
  const kernels::cuda_exec owner;
  const Kokkos::Cuda other(owner.stream());
  CHECK(kernels::borrow_exec(other).stream() == owner.stream());
  check_solve(other);
#endif
}

TEST_CASE("Kokkos' views keep their layout") {
  const auto exec = kernels::borrow_exec(execution_space());
  const Kokkos::View<double**, Kokkos::LayoutRight> right("right", 3, 4);
  const Kokkos::View<double**, Kokkos::LayoutLeft> left("left", 3, 4);
  kernels::fill(exec, Kokkos::subview(right, Kokkos::ALL, 1), 5);
  kernels::axpy(exec, 2, Kokkos::View<const double**, Kokkos::LayoutRight>(right), left);
  const auto found = host_copy(left);
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 4; ++j) CHECK(found(i, j) == (j == 1 ? 10 : 0));
  }

  const Kokkos::View<double***, Kokkos::LayoutRight> batch("batch", 2, 3, 7);
  const auto members = kernels::view_of(batch);
  CHECK((members.extent(2) == 7 && members.stride(0) == 21 && members.stride(2) == 1));

  const Kokkos::View<Kokkos::complex<double>*> z("z", 2);
  kernels::copy(exec, std::vector<std::complex<double>>{{1, 2}, {3, 4}}, z);
  CHECK(host_copy(z)(1) == Kokkos::complex<double>(3, 4));
}

}  // namespace test

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return test::run_tests(argc, argv);
}
