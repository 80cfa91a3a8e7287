// A matrix within a preconditioner, with plans for the modes in which it is applied.
#pragma once

#include <cstddef>
#include <optional>

#include <kernels/sparse/spmv.hpp>

namespace kernels::impl::precondition {

template <class T, class Space, class Index, class Offset>
class planned_matrix {
  using exec_type = typename Space::exec;
  using plan_type = spmv_plan<T, Space, Index, Offset>;

 public:
  planned_matrix(const exec_type& exec, const auto& a)
      : plain_(exec, detail::as_blocks(a), {}, detail::plan_owner::library) {}

  const plan_type& operator()(bool is_transposed) const {
    return is_transposed && transposed_ ? *transposed_ : plain_;
  }
  void add_transpose(const exec_type& exec) {
    transposed_.emplace(exec, plain_.matrix(), spmv_options{.mode = mode::transposed},
                        detail::plan_owner::library);
  }
  void update_values(const exec_type& exec) {
    plain_.update_values(exec);
    if (transposed_) transposed_->update_values(exec);
  }
  std::size_t bytes() const {
    return plain_.workspace_bytes() + (transposed_ ? transposed_->workspace_bytes() : 0);
  }

 private:
  plan_type plain_;
  std::optional<plan_type> transposed_;
};

}  // namespace kernels::impl::precondition
