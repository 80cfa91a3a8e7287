#pragma once

#include <kernels/dense/vector.hpp>
#include <kernels/solve/jacobi.hpp>

#include "core/launch.hpp"
#include "core/workspace.hpp"
#include "sparse/bsr.hpp"

namespace kernels::impl {

/// Reads the whole row: it need not be sorted, and duplicates add.
template <class T, class Index, class Offset>
KERNELS_HOST_DEVICE T diagonal_entry(const raw_bsr<T, Index, Offset>& a, std::int64_t row) {
  T sum{};
  const std::int64_t block_row = row / a.size;
  const auto within = static_cast<int>(row % a.size);
  for (Offset k = a.blocks.offsets[block_row]; k < a.blocks.offsets[block_row + 1]; ++k) {
    if (a.blocks.columns[k] == block_row) sum += a.values[a.position(k, within, within)];
  }
  return sum;
}

template <class T, class Index, class Offset>
struct singular_diagonal {
  raw_bsr<T, Index, Offset> a;
  KERNELS_HOST_DEVICE first_index operator()(std::int64_t row) const {
    const T entry = diagonal_entry(a, row);
    return first_index::when(entry == T{} || !is_finite(entry) || !is_finite(T{1} / entry), row);
  }
};

template <class T, class Index, class Offset>
struct invert_diagonal {
  raw_bsr<T, Index, Offset> a;
  strided<T> inverse;
  KERNELS_HOST_DEVICE void operator()(std::int64_t row) const {
    inverse[row] = T{1} / diagonal_entry(a, row);
  }
};

}  // namespace kernels::impl

namespace kernels {

template <class T, class Space, class Index, class Offset>
struct KERNELS_PRIVATE jacobi<T, Space, Index, Offset>::state {
  bsr_view<const T, Space, Index, Offset> a;
  impl::work_vector<T, Space> inverse;
};

template <class T, class Space, class Index, class Offset>
jacobi<T, Space, Index, Offset>::jacobi(const exec_type& exec,
                                        bsr_view<const T, Space, Index, Offset> a) {
  impl::check_matrix("jacobi", a);
  impl::check_square("jacobi", a.rows(), a.cols());
  impl::validate_pattern("jacobi", exec, a);
  state_.reset(new state{a, {exec, "jacobi diagonal", a.rows()}});
  update_values(exec);
  exec.fence("jacobi");  // so that any instance may apply it
}

template <class T, class Space, class Index, class Offset>
jacobi<T, Space, Index, Offset>::jacobi(jacobi&&) noexcept = default;

template <class T, class Space, class Index, class Offset>
auto jacobi<T, Space, Index, Offset>::operator=(jacobi&&) noexcept -> jacobi& = default;

template <class T, class Space, class Index, class Offset>
jacobi<T, Space, Index, Offset>::~jacobi() = default;

template <class T, class Space, class Index, class Offset>
void jacobi<T, Space, Index, Offset>::update_values(const exec_type& exec) {
  using N = impl::native_t<T, Space>;
  state& self = impl::alive("jacobi", state_);
  const auto a = impl::native(self.a);
  if (const auto row =
          impl::reduce(exec, "jacobi", self.a.rows(), impl::singular_diagonal<N, Index, Offset>{a});
      row.found()) {
    throw singular_error(
        impl::concat("jacobi: the diagonal entry of row ", row.index,
                     " (counting from 0) is zero, missing, not finite or too small to invert; ",
                     "solve without this preconditioner"),
        row.index);
  }
  impl::for_each(exec, "jacobi", self.a.rows(),
                 impl::invert_diagonal<N, Index, Offset>{a, impl::native(self.inverse.view())});
}

template <class T, class Space, class Index, class Offset>
void jacobi<T, Space, Index, Offset>::apply(const exec_type& exec, vector_view<const T, Space> x,
                                            vector_view<T, Space> y) const {
  state& self = impl::alive("jacobi", state_);
  impl::check_same_shape("jacobi", "the diagonal", self.inverse.view(), "x", x);
  impl::check_elementwise("jacobi", "x", x, "y", y);
  pointwise_product(exec, self.inverse.view(), x, y);
}

template <class T, class Space, class Index, class Offset>
vector_view<const T, Space> jacobi<T, Space, Index, Offset>::inverse_diagonal() const& {
  return impl::alive("jacobi", state_).inverse.view();
}

template <class T, class Space, class Index, class Offset>
std::int64_t jacobi<T, Space, Index, Offset>::rows() const {
  return impl::alive("jacobi", state_).a.rows();
}

template <class T, class Space, class Index, class Offset>
std::int64_t jacobi<T, Space, Index, Offset>::cols() const {
  return rows();
}

template <class T, class Space, class Index, class Offset>
std::size_t jacobi<T, Space, Index, Offset>::workspace_bytes() const {
  return impl::bytes_of(impl::alive("jacobi", state_).inverse);
}

}  // namespace kernels
