// MatMult on one rank and one thread: AIJ against the plug-in's type, each with arrays of its own.
#include <petscmat.h>

#include <array>
#include <cmath>
#include <stdexcept>

#include "benchmarks.hpp"

namespace kernels::bench {
namespace {

void check(PetscErrorCode code) {
  if (code != 0) throw std::runtime_error("PETSc failed");
}

struct petsc_run {
  petsc_run() {
    check(PetscOptionsSetValue(nullptr, "-dll_append", KERNELS_BENCH_PETSC_PLUGIN));
    check(PetscInitializeNoArguments());
  }
  ~petsc_run() { static_cast<void>(PetscFinalize()); }
};

}  // namespace

std::vector<result> measure_petsc_matmult(const problem& input) {
  if constexpr (std::is_same_v<PetscScalar, double> && sizeof(PetscInt) == sizeof(int)) {
    static const petsc_run run;
    const host_exec exec(1);
    auto a = copy_to<host_space>(exec, input.a);
    host_vector y(exec, "y", a.rows());
    const auto rows = static_cast<PetscInt>(a.rows()), cols = static_cast<PetscInt>(a.cols());
    const auto indices = [](auto view) { return reinterpret_cast<PetscInt*>(view.data()); };
    const auto scalars = [](const double* data) {
      return reinterpret_cast<PetscScalar*>(const_cast<double*>(data));
    };
    Vec in = nullptr, out = nullptr;
    check(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, cols, scalars(input.x.data()), &in));
    check(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, rows, scalars(y.data()), &out));

    constexpr std::array names{"aijkernels", "aij"};
    std::array<Mat, 2> matrices{};
    std::array<double, 2> first_ms{};
    for (std::size_t i = 0; i < 2; ++i) {
      Mat borrowing = nullptr;
      check(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, rows, cols, indices(a.row_offsets()),
                                      indices(a.column_indices()), scalars(a.values().data()),
                                      &borrowing));
      // The plug-in leaves a program's own arrays to AIJ.
      check(MatDuplicate(borrowing, MAT_COPY_VALUES, &matrices[i]));
      check(MatDestroy(&borrowing));
      check(MatSetType(matrices[i], names[i]));
      fill(exec, y, NAN);
      first_ms[i] = wall_ms([&] { check(MatMult(matrices[i], in, out)); });
      input.check_product(names[i], y);
    }
    // Rounds alternate, so that a busy machine slows both alike. Each starts with a warm-up.
    std::array<std::vector<double>, 2> times;
    for (std::size_t round = 0; round < 14; ++round) {
      const auto multiply = [&] { check(MatMult(matrices[round % 2], in, out)); };
      multiply();
      for (int repeat = 0; repeat < 7; ++repeat) times[round % 2].push_back(wall_ms(multiply));
    }
    for (Mat& matrix : matrices) check(MatDestroy(&matrix));
    check(VecDestroy(&in));
    check(VecDestroy(&out));
    return {{"petsc-matmult",
             input.name,
             median(times[0]),
             "PETSc " + std::to_string(PETSC_VERSION_MAJOR) + "." +
                 std::to_string(PETSC_VERSION_MINOR) + " AIJ",
             median(times[1]),
             {{"first_product_ms", first_ms[0]}}}};
  }
  throw std::runtime_error("petsc-matmult needs a PETSc in double with 32-bit indices");
}

}  // namespace kernels::bench
