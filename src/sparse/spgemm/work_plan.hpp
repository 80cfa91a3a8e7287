// A product whose result is workspace. Its bodies are in spgemm.hpp, so that no other family
// compiles SpGEMM's kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <kernels/sparse/csr.hpp>

namespace kernels::impl::spgemm {

template <class T, class Space, class Index, class Offset>
class work_product {
  using exec_type = typename Space::exec;
  using input = csr_view<const T, Space, Index, Offset>;

 public:
  /// A·B or, with an inverse diagonal, (I − omega·D⁻¹·A)·B. It trusts its operands, and finds the
  /// pattern alone. More than `most_entries` are a `size_error`. Waits.
  work_product(const exec_type& exec, const char* operation, input a, input b,
               std::int64_t most_entries, vector_view<const T, Space> inverse_diagonal = {});
  ~work_product();

  void compute_values(const exec_type& exec, real_t<T> omega = 0);
  csr_view<T, Space, Index, Offset> result() const;
  /// With the result.
  std::size_t bytes() const;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace kernels::impl::spgemm
