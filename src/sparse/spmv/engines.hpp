// Which engine a plan gets, where both backends choose alike.
#pragma once

#include <memory>

#include <kernels/sparse/spmv.hpp>

#include "sparse/spmv/listed_rows.hpp"
#ifdef __CUDACC__
#include "sparse/spmv/engines_cuda.cuh"
#else
#include "sparse/spmv/engines_host.hpp"
#endif

namespace kernels::impl::spmv {

template <class T, class Space>
product<native_t<T, Space>> product_of(mode how, const detail::spmv_operands<T, Space>& given) {
  using N = native_t<T, Space>;
  product<N> p{scalar_cast<N>(given.alpha),
               scalar_cast<N>(given.beta),
               detail::conjugates(how),
               native(given.x),
               native(given.y),
               native(given.z)};
  p.is_in_order = given.is_in_order;
  if (given.form != detail::spmv_form::jacobi_step) return p;
  if (p.alpha == N{}) return {N{}, N{1}, false, p.x, p.x, p.z};
  p.scale = native(given.w);
  return p;
}

/// Finishes a product that needs no look at its matrix, and returns whether it was one.
template <class Exec, class T>
bool finish_without_matrix(const Exec& exec, std::int64_t nnz, const product<T>& p) {
  if (p.alpha != T{} && nnz > 0 && p.z.cols > 0) return false;
  for (std::int64_t j = 0; j < p.z.cols && !p.leaves_empty_rows_alone(); ++j) {
    for_each(exec, "spmv", p.z.rows, store_empty_row<T>{p.columns(j), nullptr});
  }
  return true;
}

/// A plan that multiplies by BSR arrays.
template <class Exec, class T, class Index, class Offset>
class block_rows_engine final : public spmv_engine<Exec, T> {
 public:
  block_rows_engine(const Exec& exec, const raw_bsr<T, Index, Offset>& a, value_storage storage)
      : a_(a), source_{a.values, nullptr} {
    if (storage == value_storage::in_place) return;
    a_.values = make_room(exec, copy_, "spmv_plan values", a.blocks.nnz * a.size * a.size);
    update_values(exec);
  }

  void update_values(const Exec& exec) override {
    for_each(exec, "update_values", copy_.size(), copy_value<T, T, Offset>{source_, copy_.data()});
  }
  std::size_t bytes() const override { return bytes_of(copy_); }
  bool multiply(const Exec& exec, const product<T>& p, const dot_request<T>& /*dot*/) override {
    multiply_blocks(exec, a_, p);
    return false;
  }
  layout_summary summary() const override {
    constexpr std::int64_t value = sizeof(T), index = sizeof(Index), offset = sizeof(Offset);
    return {"BSR rows",
            a_.blocks.nnz * (value * a_.size * a_.size + index) + a_.blocks.rows * offset};
  }

 private:
  raw_bsr<T, Index, Offset> a_;
  gathered_values<T, Offset> source_;
  vector<T, workspace_on<Exec>> copy_;
};

template <class Exec, class T, class Index, class Offset>
std::unique_ptr<spmv_engine<Exec, T>> make_engine(const Exec& exec,
                                                  const raw_bsr<T, Index, Offset>& a,
                                                  const spmv_options& options,
                                                  value_storage storage) {
  const bool needs_copy = detail::transposes(options.mode) || options.float_values;
  if (a.size > 1 && (options.low_memory || (std::is_same_v<Exec, host_exec> && !needs_copy))) {
    return std::make_unique<block_rows_engine<Exec, T, Index, Offset>>(
        exec, a, options.low_memory ? value_storage::in_place : storage);
  }
  auto pattern = arrange(exec, "spmv_plan", a, options.mode);
  if (options.low_memory) return make_csr_engine(exec, std::move(pattern), a.values);
  row_list<Exec> list = drop_empty_rows(exec, pattern);
  auto engine = options.float_values
                    ? make_packed_engine<typename narrowed<T>::type>(exec, std::move(pattern),
                                                                     a.values, storage)
                    : make_packed_engine<T>(exec, std::move(pattern), a.values, storage);
  if (list.rows.size() == 0) return engine;
  return std::make_unique<listed_rows_engine<Exec, T>>(exec, std::move(list), std::move(engine));
}

}  // namespace kernels::impl::spmv
