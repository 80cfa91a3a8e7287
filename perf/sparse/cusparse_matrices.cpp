#include "sparse/cusparse_matrices.hpp"

#include <cmath>
#include <memory>
#include <optional>
#include <stdexcept>

#include "support/cusparse_objects.hpp"

// The refresh and the sum have no successors yet.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace kernels::bench {
namespace {

constexpr double one = 1;
constexpr double two = 2;
constexpr double zero = 0;
constexpr auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
constexpr int repeats = 7;

/// A buffer that the first, untimed run allocates.
struct buffer {
  std::size_t bytes = 0;
  vector<std::byte, cuda_space> memory;

  void* of_asked_size(const cuda_exec& exec) {
    if (static_cast<std::size_t>(memory.size()) < bytes)
      memory = {exec, without_initializing, "cuSPARSE", bytes};
    return memory.data();
  }
};

/// The descriptors of one A·A.
struct squaring {
  squaring(const cuda_exec& on, const device_matrix& given)
      : exec(on),
        rows(given.rows()),
        handle(handle_on(on)),
        a(described(rows, rows, given.nnz(), given.row_offsets().data(),
                    given.column_indices().data(), given.values().data())),
        offsets(on, "offsets", rows + 1) {}

  void start() {
    state = created(cusparseSpGEMM_createDescr, cusparseSpGEMM_destroyDescr);
    c = described(rows, rows, 0, offsets.data(), nullptr, nullptr);
  }
  void give_result_arrays() {
    std::int64_t ignored = 0, nnz = 0;
    check(cusparseSpMatGetSize(c.get(), &ignored, &ignored, &nnz));
    if (values.size() != nnz) {
      columns = {exec, "columns", nnz};
      values = {exec, "values", nnz};
    }
    check(cusparseCsrSetPointers(c.get(), offsets.data(), columns.data(), values.data()));
  }
  /// Calls a phase that takes the scalars.
  template <class Phase, class... Rest>
  void numeric(Phase phase, cusparseSpGEMMAlg_t algorithm, Rest... rest) {
    check(phase(handle.get(), plain, plain, &one, a.get(), a.get(), &zero, c.get(), CUDA_R_64F,
                algorithm, state.get(), rest...));
  }
  template <class Phase, class... Rest>
  void symbolic(Phase phase, Rest... rest) {
    check(phase(handle.get(), plain, plain, a.get(), a.get(), c.get(), CUSPARSE_SPGEMM_DEFAULT,
                state.get(), rest...));
  }
  device_matrix result() {
    return {rows, rows, std::move(offsets), std::move(columns), std::move(values)};
  }

  const cuda_exec& exec;
  std::int64_t rows;
  std::shared_ptr<cusparseContext> handle;
  std::shared_ptr<cusparseSpMatDescr> a, c;
  std::shared_ptr<cusparseSpGEMMDescr> state;
  vector<int, cuda_space> offsets, columns;
  device_vector values;
};

rival_run square_by(const cuda_exec& exec, const device_matrix& a, cusparseSpGEMMAlg_t algorithm,
                    const char* name) {
  squaring call(exec, a);
  buffer estimation, computation, sizing;
  const auto all_phases = [&] {
    call.start();
    call.numeric(cusparseSpGEMM_workEstimation, algorithm, &estimation.bytes, nullptr);
    call.numeric(cusparseSpGEMM_workEstimation, algorithm, &estimation.bytes,
                 estimation.of_asked_size(exec));
    if (algorithm == CUSPARSE_SPGEMM_ALG1) {
      call.numeric(cusparseSpGEMM_compute, algorithm, &computation.bytes, nullptr);
    } else {
      constexpr float chunk = 0.2F;  // of the products, for ALG3
      call.numeric(cusparseSpGEMM_estimateMemory, algorithm, chunk, &sizing.bytes, nullptr,
                   nullptr);
      call.numeric(cusparseSpGEMM_estimateMemory, algorithm, chunk, &sizing.bytes,
                   sizing.of_asked_size(exec), &computation.bytes);
    }
    call.numeric(cusparseSpGEMM_compute, algorithm, &computation.bytes,
                 computation.of_asked_size(exec));
    call.give_result_arrays();
    call.numeric(cusparseSpGEMM_copy, algorithm);
  };
  all_phases();
  const double ms = device_ms(exec, repeats, all_phases);
  return {name, ms,
          static_cast<double>(estimation.bytes + std::max(computation.bytes, sizing.bytes)),
          call.result()};
}

}  // namespace

rival_run cusparse_square(const cuda_exec& exec, const device_matrix& a) {
  std::optional<rival_run> best;
  std::string failure;
  double leanest = HUGE_VAL;
  for (const auto& [algorithm, name] : {std::pair{CUSPARSE_SPGEMM_ALG1, "cuSPARSE SPGEMM_ALG1"},
                                        {CUSPARSE_SPGEMM_ALG2, "cuSPARSE SPGEMM_ALG2"},
                                        {CUSPARSE_SPGEMM_ALG3, "cuSPARSE SPGEMM_ALG3"}}) {
    try {
      rival_run next = square_by(exec, a, algorithm, name);
      leanest = std::min(leanest, next.workspace_bytes);
      if (!best || next.ms < best->ms) best = std::move(next);
    } catch (const std::runtime_error& refusal) {
      failure = refusal.what();
    }
  }
  if (!best) throw std::runtime_error("cuSPARSE cannot square this matrix: " + failure);
  best->least_workspace_bytes = leanest;
  return std::move(*best);
}

rival_run cusparse_square_refresh(const cuda_exec& exec, const device_matrix& a) {
  squaring call(exec, a);
  buffer b[5];
  call.start();
  call.symbolic(cusparseSpGEMMreuse_workEstimation, &b[0].bytes, nullptr);
  call.symbolic(cusparseSpGEMMreuse_workEstimation, &b[0].bytes, b[0].of_asked_size(exec));
  call.symbolic(cusparseSpGEMMreuse_nnz, &b[1].bytes, nullptr, &b[2].bytes, nullptr, &b[3].bytes,
                nullptr);
  call.symbolic(cusparseSpGEMMreuse_nnz, &b[1].bytes, b[1].of_asked_size(exec), &b[2].bytes,
                b[2].of_asked_size(exec), &b[3].bytes, b[3].of_asked_size(exec));
  call.give_result_arrays();
  call.symbolic(cusparseSpGEMMreuse_copy, &b[4].bytes, nullptr);
  call.symbolic(cusparseSpGEMMreuse_copy, &b[4].bytes, b[4].of_asked_size(exec));
  const double ms = device_ms(exec, 2 * repeats, [&] {
    call.numeric(cusparseSpGEMMreuse_compute, CUSPARSE_SPGEMM_DEFAULT);
  });
  return {"cuSPARSE SpGEMMreuse_compute", ms, static_cast<double>(b[3].bytes + b[4].bytes),
          call.result()};
}

rival_run cusparse_sum(const cuda_exec& exec, const device_matrix& a, const device_matrix& b,
                       bool refreshes) {
  const auto handle = handle_on(exec);
  const auto general = created(cusparseCreateMatDescr, cusparseDestroyMatDescr);
  const int rows = static_cast<int>(a.rows()), cols = static_cast<int>(a.cols());
  const int a_nnz = static_cast<int>(a.nnz()), b_nnz = static_cast<int>(b.nnz());
  vector<int, cuda_space> offsets(exec, "offsets", rows + 1), columns;
  device_vector values;
  buffer work;
  const auto with_values = [&](auto phase, auto last) {
    check(phase(handle.get(), rows, cols, &one, general.get(), a_nnz, a.values().data(),
                a.row_offsets().data(), a.column_indices().data(), &two, general.get(), b_nnz,
                b.values().data(), b.row_offsets().data(), b.column_indices().data(), general.get(),
                values.data(), offsets.data(), columns.data(), last));
  };
  int nnz = 0;
  const auto count = [&] {
    check(cusparseXcsrgeam2Nnz(handle.get(), rows, cols, general.get(), a_nnz,
                               a.row_offsets().data(), a.column_indices().data(), general.get(),
                               b_nnz, b.row_offsets().data(), b.column_indices().data(),
                               general.get(), offsets.data(), &nnz, work.of_asked_size(exec)));
  };
  with_values(cusparseDcsrgeam2_bufferSizeExt, &work.bytes);
  count();
  columns = {exec, "columns", nnz};
  values = {exec, "values", nnz};
  const double ms = device_ms(exec, repeats, [&] {
    if (!refreshes) count();
    with_values(cusparseDcsrgeam2, work.of_asked_size(exec));
  });
  return {refreshes ? "cuSPARSE csrgeam2" : "cuSPARSE csrgeam2Nnz and csrgeam2",
          ms,
          static_cast<double>(work.bytes),
          {rows, cols, std::move(offsets), std::move(columns), std::move(values)}};
}

rival_run cusparse_transpose(const cuda_exec& exec, const device_matrix& a) {
  const auto handle = handle_on(exec);
  device_matrix result(exec, "transpose", a.cols(), a.rows(), a.nnz());
  buffer work;
  const auto call = [&](auto phase, auto last) {
    check(phase(handle.get(), static_cast<int>(a.rows()), static_cast<int>(a.cols()),
                static_cast<int>(a.nnz()), a.values().data(), a.row_offsets().data(),
                a.column_indices().data(), result.values().data(), result.row_offsets().data(),
                result.column_indices().data(), CUDA_R_64F, CUSPARSE_ACTION_NUMERIC,
                CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1, last));
  };
  call(cusparseCsr2cscEx2_bufferSize, &work.bytes);
  const double ms =
      device_ms(exec, repeats, [&] { call(cusparseCsr2cscEx2, work.of_asked_size(exec)); });
  return {"cuSPARSE Csr2cscEx2", ms, static_cast<double>(work.bytes), std::move(result)};
}

}  // namespace kernels::bench
