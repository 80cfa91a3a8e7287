// The lower triangular solve and ILU(0) on a GPU, both after their analysis.
#include <optional>
#include <stdexcept>

#include "benchmarks.hpp"
#include "support/cusparse_objects.hpp"

// cuSPARSE's ILU(0) has no successor yet.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace kernels::bench {
namespace {

constexpr int repeats = 11;

/// It overwrites `theirs`.
void check_close(const cuda_exec& exec, const std::string& what, const device_vector& ours,
                 device_vector& theirs) {
  axpy(exec, -1.0, ours, theirs);
  if (!(nrm_inf(exec, theirs) <= 1e-11 * nrm_inf(exec, ours)))
    throw std::runtime_error("cuSPARSE disagrees on " + what);
}

/// The second run, when the kernels have been loaded.
template <class Work>
double setup_ms(const cuda_exec& exec, const Work& work) {
  work();
  exec.fence();
  return wall_ms([&] {
    work();
    exec.fence();
  });
}

result measure_solve(const cuda_exec& exec, const std::string& name, const device_matrix& a,
                     const device_vector& b) {
  device_vector our_x(exec, "our x", a.rows()), their_x(exec, "their x", a.rows());
  const auto handle = handle_on(exec);
  const device_matrix part = extract_triangle(exec, triangle::lower, a);
  const auto lower = described(part.rows(), part.cols(), part.nnz(), part.row_offsets().data(),
                               part.column_indices().data(), part.values().data());
  cusparseFillMode_t fill_mode = CUSPARSE_FILL_MODE_LOWER;
  check(cusparseSpMatSetAttribute(lower.get(), CUSPARSE_SPMAT_FILL_MODE, &fill_mode,
                                  sizeof fill_mode));
  const auto describe = [](const device_vector& v) {
    cusparseDnVecDescr_t made = nullptr;
    check(cusparseCreateDnVec(&made, v.size(), const_cast<double*>(v.data()), CUDA_R_64F));
    return std::shared_ptr<cusparseDnVecDescr>(made, cusparseDestroyDnVec);
  };
  const auto in = describe(b), out = describe(their_x);
  const auto analysis = created(cusparseSpSV_createDescr, cusparseSpSV_destroyDescr);
  const auto call = [&](auto phase, auto... rest) {
    const double one = 1;
    check(phase(handle.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, lower.get(), in.get(),
                out.get(), CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT, analysis.get(), rest...));
  };
  std::size_t bytes = 0;
  call(cusparseSpSV_bufferSize, &bytes);
  vector<std::byte, cuda_space> buffer(exec, "cuSPARSE", bytes);
  const double their_setup = setup_ms(exec, [&] { call(cusparseSpSV_analysis, buffer.data()); });
  const double their_ms = device_ms(exec, repeats, [&] { call(cusparseSpSV_solve); });

  triangular_plan plan(exec, triangle::lower, a);
  const double our_setup = setup_ms(exec, [&] { triangular_plan(exec, triangle::lower, a); });
  const double our_ms = device_ms(exec, repeats, [&] { plan.apply(exec, b, our_x); });
  check_close(exec, "the solve with " + name, our_x, their_x);
  return {"trsv",
          name,
          our_ms,
          "cuSPARSE SpSV",
          their_ms,
          {{"levels", static_cast<double>(plan.level_count())},
           {"setup_ms", our_setup},
           {"baseline_setup_ms", their_setup},
           {"workspace_mb", static_cast<double>(plan.workspace_bytes()) / 1e6},
           {"baseline_workspace_mb", static_cast<double>(bytes) / 1e6}}};
}

/// cuSPARSE works in place, on a copy that is made outside the timer. Ours also copies the values,
/// checks the pivots, and repacks the factors for their solves.
result measure_ilu(const cuda_exec& exec, const std::string& name, const device_matrix& a,
                   const device_vector& b) {
  device_matrix factors = copy_to<cuda_space>(exec, a);
  const auto handle = handle_on(exec);
  const auto general = created(cusparseCreateMatDescr, cusparseDestroyMatDescr);
  const auto analysis = created(cusparseCreateCsrilu02Info, cusparseDestroyCsrilu02Info);
  const auto call = [&](auto phase, auto... rest) {
    check(phase(handle.get(), static_cast<int>(a.rows()), static_cast<int>(a.nnz()), general.get(),
                factors.values().data(), factors.row_offsets().data(),
                factors.column_indices().data(), analysis.get(), rest...));
  };
  int bytes = 0;
  call(cusparseDcsrilu02_bufferSize, &bytes);
  vector<std::byte, cuda_space> buffer(exec, "cuSPARSE", bytes);
  double their_ms = INFINITY, their_setup = 0;
  for (const auto policy : {CUSPARSE_SOLVE_POLICY_NO_LEVEL, CUSPARSE_SOLVE_POLICY_USE_LEVEL}) {
    const double setup =
        setup_ms(exec, [&] { call(cusparseDcsrilu02_analysis, policy, buffer.data()); });
    const double ms = device_ms(
        exec, 5, [&] { copy(exec, a.values(), factors.values()); },
        [&] { call(cusparseDcsrilu02, policy, buffer.data()); });
    if (ms < their_ms) their_ms = ms, their_setup = setup;
  }

  ilu ours(exec, a);
  const double our_setup = setup_ms(exec, [&] { ilu(exec, a); });
  const double our_ms = device_ms(exec, repeats, [&] { ours.update_values(exec); });
  device_vector our_x(exec, "our x", a.rows()), their_x(exec, "their x", a.rows());
  const double apply_ms = device_ms(exec, repeats, [&] { ours.apply(exec, b, our_x); });
  triangular_plan(exec, triangle::lower, factors, {.diagonal = diagonal_kind::unit})
      .apply(exec, b, their_x);
  triangular_plan(exec, triangle::upper, factors).apply(exec, their_x, their_x);
  check_close(exec, "the factors of " + name, our_x, their_x);
  return {"ilu0",
          name,
          our_ms,
          "cuSPARSE csrilu02",
          their_ms,
          {{"apply_ms", apply_ms},
           {"setup_ms", our_setup},
           {"baseline_setup_ms", their_setup},
           {"workspace_mb", static_cast<double>(ours.workspace_bytes()) / 1e6}}};
}

}  // namespace

std::vector<result> measure_triangular(const problem& input) {
  const cuda_exec exec;
  const device_matrix a = copy_to<cuda_space>(exec, input.a);
  const device_vector b = copy_to<cuda_space>(exec, input.x);
  return {measure_solve(exec, input.name, a, b), measure_ilu(exec, input.name, a, b)};
}

}  // namespace kernels::bench
