// The layout of the C interface on 64-bit Linux. Options may grow at their end, and nothing else.
#include <cstddef>

#include <kernels/kernels.h>

#include "support/fixture.hpp"

namespace test {
namespace {

TEST_CASE("C's structs keep their layout", "[abi]") {
  using sizes = list<std::size_t>;
  CHECK(sizes{offsetof(kernels_vector, space), offsetof(kernels_vector, data),
              offsetof(kernels_vector, size), offsetof(kernels_vector, stride),
              sizeof(kernels_vector), sizeof(kernels_number)} == sizes{4, 8, 16, 24, 32, 16});
  CHECK(sizes{offsetof(kernels_exec_info, device), offsetof(kernels_exec_info, stream),
              sizeof(kernels_exec_info)} == sizes{8, 16, 56});
  CHECK(sizes{offsetof(kernels_csr_arrays, column_indices), sizeof(kernels_csr_arrays)} ==
        sizes{48, 144});
  CHECK(sizes{offsetof(kernels_memory_request, device), sizeof(kernels_memory_request),
              sizeof(kernels_solve_progress)} == sizes{24, 64, 48});
  CHECK(sizes{offsetof(kernels_solve_result, hint), sizeof(kernels_solve_result)} == sizes{24, 72});
  CHECK(sizes{offsetof(kernels_spmv_options, float_values),
              offsetof(kernels_triangular_options, sweeps),
              offsetof(kernels_spgemm_options, symbolic_only)} == sizes{16, 16, 20});
  using options = kernels_solver_options;
  CHECK(sizes{offsetof(options, use_cuda_graph), offsetof(options, omega),
              offsetof(options, block_size),
              offsetof(options, amg_near_null_space)} == sizes{64, 88, 152, 200});
}

TEST_CASE("C's statuses of a solve are those of C++", "[abi]") {
  const auto name = [](kernels_solve_status status) -> std::string {
    return to_string(static_cast<kernels::solve_status>(status));
  };
  CHECK(name(KERNELS_BREAKDOWN) == "breakdown");
  CHECK(name(KERNELS_NON_FINITE) == "non_finite");
  CHECK(name(KERNELS_STAGNATED) == "stagnated");
}

}  // namespace
}  // namespace test
