// cuDSS with its defaults, and with its OpenMP layer for the ordering.
#if __has_include(<cudss.h>)

#include <cudss.h>

#include <memory>

#include "solve/direct.hpp"
#include "support/vendor.hpp"

namespace kernels::bench {
namespace {

void check_cudss(cudssStatus_t status) {
  if (status != CUDSS_STATUS_SUCCESS)
    throw std::runtime_error("cuDSS failed with status " + std::to_string(status));
}

/// What create(&object) makes, until destroy(object).
template <class Object, class Create, class Destroy>
auto owned(const Create& create, const Destroy& destroy) {
  Object object = nullptr;
  check_cudss(create(&object));
  return std::shared_ptr<std::remove_pointer_t<Object>>(object, destroy);
}

auto dense_column(device_vector& v) {
  return owned<cudssMatrix_t>(
      [&](auto made) {
        return cudssMatrixCreateDn(made, v.size(), 1, v.size(), v.data(), CUDA_R_64F,
                                   CUDSS_LAYOUT_COL_MAJOR);
      },
      cudssMatrixDestroy);
}

}  // namespace

direct_run time_cudss(const linear_system& system, factorization kind) {
  const cuda_exec exec;
  const bool is_general = kind == factorization::lu;
  device_matrix a = copy_to<cuda_space>(exec, system.a);
  if (!is_general) a = extract_triangle(exec, triangle::lower, a);
  device_vector b = copy_to<cuda_space>(exec, system.b), x(exec, "x", a.rows());
  exec.fence();

  const auto handle = owned<cudssHandle_t>(cudssCreate, cudssDestroy);
  check_cudss(cudssSetStream(handle.get(), exec.stream()));
  check_cudss(cudssSetThreadingLayer(handle.get(), "libcudss_mtlayer_gomp.so.0"));
  const auto config = owned<cudssConfig_t>(cudssConfigCreate, cudssConfigDestroy);
  const auto data =
      owned<cudssData_t>([&](auto made) { return cudssDataCreate(handle.get(), made); },
                         [handle](auto made) { cudssDataDestroy(handle.get(), made); });
  const auto matrix = owned<cudssMatrix_t>(
      [&](auto made) {
        return cudssMatrixCreateCsr(
            made, a.rows(), a.cols(), a.nnz(), a.row_offsets().data(), nullptr,
            a.column_indices().data(), a.values().data(), CUDA_R_32I, CUDA_R_64F,
            is_general                    ? CUDSS_MTYPE_GENERAL
            : kind == factorization::ldlt ? CUDSS_MTYPE_SYMMETRIC
                                          : CUDSS_MTYPE_SPD,
            is_general ? CUDSS_MVIEW_FULL : CUDSS_MVIEW_LOWER, CUDSS_BASE_ZERO);
      },
      cudssMatrixDestroy);
  const auto right_side = dense_column(b), solution = dense_column(x);
  const auto phase = [&](int which) {
    return [&, which] {
      check_cudss(cudssExecute(handle.get(), which, config.get(), data.get(), matrix.get(),
                               solution.get(), right_side.get()));
      exec.fence();
    };
  };

  direct_run run{"cuDSS " + std::to_string(CUDSS_VERSION_MAJOR) + "." +
                 std::to_string(CUDSS_VERSION_MINOR) + "." + std::to_string(CUDSS_VERSION_PATCH)};
  run.total_ms = run.details["baseline_analysis_ms"] = wall_ms(phase(CUDSS_PHASE_ANALYSIS));
  run.total_ms += wall_ms(phase(CUDSS_PHASE_FACTORIZATION));
  run.total_ms += wall_ms(phase(CUDSS_PHASE_SOLVE));
  if (!system.is_solved_by(copy_to<host_space>(x), 100))
    throw std::runtime_error("cuDSS's residual is above 1e-6");
  run.refactor_ms = median_ms(refactor_repeats, phase(CUDSS_PHASE_FACTORIZATION));
  run.solve_ms = median_ms(solve_repeats, phase(CUDSS_PHASE_SOLVE));
  std::int64_t entries = 0;
  std::size_t written = 0;
  check_cudss(cudssDataGet(handle.get(), data.get(), CUDSS_DATA_LU_NNZ, &entries, sizeof(entries),
                           &written));
  run.entries = static_cast<double>(entries);
  return run;
}

}  // namespace kernels::bench

#endif
