#define CUSPARSE_ENABLE_EXPERIMENTAL_API  // for SpMVOp
#include "sparse/cusparse.hpp"

#include <algorithm>
#include <memory>

#include "sparse/formats.hpp"

namespace kernels::bench {
namespace {

constexpr double one = 1;
constexpr double zero = 0;
constexpr auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

/// All that one prepared call holds. Preprocessing binds a descriptor to one algorithm and buffer.
struct call {
  explicit call(const cuda_exec& exec) {
    check(cusparseCreate(&handle));
    check(cusparseSetStream(handle, exec.stream()));
  }
  call(const call&) = delete;
  call& operator=(const call&) = delete;
  ~call() {
    if (a != nullptr) cusparseDestroySpMat(a);
    if (x != nullptr) cusparseDestroyDnVec(x);
    if (y != nullptr) cusparseDestroyDnVec(y);
    if (xs != nullptr) cusparseDestroyDnMat(xs);
    if (ys != nullptr) cusparseDestroyDnMat(ys);
    cusparseDestroy(handle);
  }

  cusparseHandle_t handle = nullptr;
  cusparseConstSpMatDescr_t a = nullptr;
  cusparseConstDnVecDescr_t x = nullptr;
  cusparseDnVecDescr_t y = nullptr;
  cusparseDnMatDescr_t xs = nullptr, ys = nullptr;
  vector<std::byte, cuda_space> buffer;
  vector<int, cuda_space> offsets, columns;
  device_vector values;
};

std::shared_ptr<call> on_csr(const cuda_exec& exec, const device_matrix& a) {
  auto it = std::make_shared<call>(exec);
  check(cusparseCreateConstCsr(&it->a, a.rows(), a.cols(), a.nnz(), a.row_offsets().data(),
                               a.column_indices().data(), a.values().data(), CUSPARSE_INDEX_32I,
                               CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
  return it;
}

template <class T>
vector<T, cuda_space> upload(const std::vector<T>& values) {
  return copy_to<cuda_space>(vector_view<const T, host_space>(values.data(), std::ssize(values)));
}

std::shared_ptr<call> holding(const cuda_exec& exec, const padded_matrix& a) {
  auto it = std::make_shared<call>(exec);
  it->offsets = upload(a.offsets);
  it->columns = upload(a.columns);
  it->values = upload(a.values);
  return it;
}

std::function<void()> prepared(const cuda_exec& exec, const std::shared_ptr<call>& it,
                               cusparseOperation_t operation, cusparseSpMVAlg_t algorithm,
                               const device_vector& x, device_vector& y) {
  check(cusparseCreateConstDnVec(&it->x, x.size(), x.data(), CUDA_R_64F));
  check(cusparseCreateDnVec(&it->y, y.size(), y.data(), CUDA_R_64F));
  const auto with = [=](auto function, auto* last) {
    check(function(it->handle, operation, &one, it->a, it->x, &zero, it->y, CUDA_R_64F, algorithm,
                   last));
  };
  std::size_t bytes = 0;
  with(cusparseSpMV_bufferSize, &bytes);
  it->buffer = {exec, "cuSPARSE buffer", bytes};
  with(cusparseSpMV_preprocess, it->buffer.data());
  return [=] { with(cusparseSpMV, it->buffer.data()); };
}

cusparseDnMatDescr_t describe(device_columns a) {
  const bool by_rows = a.stride(1) == 1;
  cusparseDnMatDescr_t dense = nullptr;
  check(cusparseCreateDnMat(&dense, a.extent(0), a.extent(1), a.stride(by_rows ? 0 : 1), a.data(),
                            CUDA_R_64F, by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
  return dense;
}

}  // namespace

std::vector<rival> cusparse_csr(const cuda_exec& exec, const device_matrix& a, mode how,
                                const device_vector& x, device_vector& y) {
  const auto operation = how == mode::plain ? plain : CUSPARSE_OPERATION_TRANSPOSE;
  std::vector<rival> rivals;
  const auto add = [&](const char* name, cusparseSpMVAlg_t algorithm) {
    rivals.push_back({name, prepared(exec, on_csr(exec, a), operation, algorithm, x, y)});
  };
  add("cuSPARSE CSR_ALG1", CUSPARSE_SPMV_CSR_ALG1);
  add("cuSPARSE CSR_ALG2", CUSPARSE_SPMV_CSR_ALG2);
  return rivals;
}

// SpMVOp has had this interface since CUDA 13.1's first update. CUDA 13.3 changed it.
#if CUSPARSE_VERSION >= 12703 && CUSPARSE_VERSION < 12800
std::optional<rival> cusparse_spmv_op(const cuda_exec& exec, const device_matrix& a,
                                      const device_vector& x, device_vector& y) {
  const auto it = on_csr(exec, a);
  check(cusparseCreateConstDnVec(&it->x, x.size(), x.data(), CUDA_R_64F));
  check(cusparseCreateDnVec(&it->y, y.size(), y.data(), CUDA_R_64F));
  std::size_t bytes = 0;
  check(
      cusparseSpMVOp_bufferSize(it->handle, plain, it->a, it->x, it->y, it->y, CUDA_R_64F, &bytes));
  it->buffer = {exec, "cuSPARSE buffer", bytes};

  // Each deleter holds what its object was made from, so that they end in reverse order.
  cusparseSpMVOpDescr_t new_analysis = nullptr;
  check(cusparseSpMVOp_createDescr(it->handle, &new_analysis, plain, it->a, it->x, it->y, it->y,
                                   CUDA_R_64F, it->buffer.data()));
  const std::shared_ptr<cusparseSpMVOpDescr> analysis(
      new_analysis, [it](auto* made) { cusparseSpMVOp_destroyDescr(made); });
  cusparseSpMVOpPlan_t new_plan = nullptr;
  check(cusparseSpMVOp_createPlan(it->handle, analysis.get(), &new_plan, nullptr, 0));
  const std::shared_ptr<cusparseSpMVOpPlan> plan(
      new_plan, [analysis](auto* made) { cusparseSpMVOp_destroyPlan(made); });
  return rival{"cuSPARSE SpMVOp", [it, plan] {
                 check(cusparseSpMVOp(it->handle, plan.get(), &one, &zero, it->x, it->y, it->y));
               }};
}
#else
std::optional<rival> cusparse_spmv_op(const cuda_exec&, const device_matrix&, const device_vector&,
                                      device_vector&) {
  return {};
}
#endif

std::vector<rival> cusparse_other_formats(const cuda_exec& exec, const host_matrix& a,
                                          const device_vector& x, device_vector& y) {
  constexpr int slice_rows = 32;
  std::vector<rival> rivals;
  if (const auto sliced = to_sliced_ell(a, slice_rows)) {
    const auto it = holding(exec, *sliced);
    check(cusparseCreateConstSlicedEll(&it->a, a.rows(), a.cols(), a.nnz(), it->values.size(),
                                       slice_rows, it->offsets.data(), it->columns.data(),
                                       it->values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                       CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    rivals.push_back(
        {"cuSPARSE sliced ELL", prepared(exec, it, plain, CUSPARSE_SPMV_SELL_ALG1, x, y)});
  }
  for (const int size : {2, 3, 4}) {
    for (const bool by_rows : {true, false}) {
      const auto blocks = to_bsr(a, size, by_rows);
      if (!blocks) break;
      const auto it = holding(exec, *blocks);
      check(cusparseCreateConstBsr(&it->a, a.rows() / size, a.cols() / size, it->columns.size(),
                                   size, size, it->offsets.data(), it->columns.data(),
                                   it->values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                   CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F,
                                   by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
      rivals.push_back({"cuSPARSE BSR " + std::to_string(size),
                        prepared(exec, it, plain, CUSPARSE_SPMV_ALG_DEFAULT, x, y)});
    }
  }
  return rivals;
}

std::vector<rival> cusparse_several(const cuda_exec& exec, const device_matrix& a, device_columns x,
                                    device_columns y) {
  std::vector<rival> rivals;
  for (const auto algorithm :
       {CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3}) {
    const auto it = on_csr(exec, a);
    it->xs = describe(x);
    it->ys = describe(y);
    const auto with = [=](auto function, auto* last) {
      check(function(it->handle, plain, plain, &one, it->a, it->xs, &zero, it->ys, CUDA_R_64F,
                     algorithm, last));
    };
    std::size_t bytes = 0;
    with(cusparseSpMM_bufferSize, &bytes);
    it->buffer = {exec, "cuSPARSE buffer", bytes};
    with(cusparseSpMM_preprocess, it->buffer.data());
    rivals.push_back({"cuSPARSE SpMM CSR_ALG" + std::to_string(rivals.size() + 1),
                      [=] { with(cusparseSpMM, it->buffer.data()); }});
  }
  return rivals;
}

rival fastest(const cuda_exec& exec, const std::vector<rival>& rivals) {
  std::vector<std::function<void()>> works;
  std::ranges::transform(rivals, std::back_inserter(works), &rival::multiply);
  return rivals[index_of_fastest(exec, works)];
}

}  // namespace kernels::bench
