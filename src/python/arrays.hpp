// Arrays, matrices and instances whose types are known only at run time.
#pragma once

#include <nanobind/ndarray.h>

#include <array>
#include <complex>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <kernels/kernels.hpp>

namespace kernels::python {

namespace nb = nanobind;

#if KERNELS_HAS_CUDA
using gpu_exec = cuda_exec;
#else
using gpu_exec = host_exec;
#endif

struct instance {
  host_exec host;
  std::optional<gpu_exec> gpu;

  template <class Space>
  const typename Space::exec& on() const {
    if constexpr (std::is_same_v<Space, host_space>) {
      return host;
    } else {
      if (!gpu) throw argument_error("data on a GPU came with an instance for the host");
      return *gpu;
    }
  }
};

/// A vector is one column.
struct any_array {
  void* data = nullptr;
  nb::dlpack::dtype type;
  bool is_on_gpu = false;
  std::array<std::int64_t, 2> extents{}, strides{};
  std::shared_ptr<const void> owner;

  template <class T, class Space>
  matrix_view<T, Space> columns() const {
    if (data == nullptr && extents[0] * extents[1] == 0) return {nullptr, extents[0], extents[1]};
    if (type != nb::dtype<std::remove_const_t<T>>() ||
        is_on_gpu == std::is_same_v<Space, host_space>)
      throw argument_error("an array has the wrong type or device");
    return matrix_view<T, Space>::strided(static_cast<T*>(data), {extents[0], extents[1]},
                                          {strides[0], strides[1]});
  }
  template <class T, class Space>
  vector_view<T, Space> entries() const {
    return columns<T, Space>().member(0);
  }
};

/// It borrows x.
template <class X>
any_array erased(X& x) {
  const auto columns = detail::as_matrix(x);
  return {const_cast<typename X::value_type*>(columns.data()),
          nb::dtype<typename X::value_type>(),
          !std::is_same_v<typename X::space, host_space>,
          {columns.extent(0), columns.extent(1)},
          {columns.stride(0), columns.stride(1)},
          nullptr};
}

/// It keeps `owner`, of which `part(owner)` is the array.
template <class Owner, class Part>
any_array erased_part(const std::shared_ptr<Owner>& owner, const Part& part) {
  any_array made = erased(part);
  made.owner = owner;
  return made;
}

template <class T, int Rank, class Space>
any_array owning(array<T, Rank, Space>&& x) {
  const auto owner = std::make_shared<array<T, Rank, Space>>(std::move(x));
  return erased_part(owner, owner->view());
}

struct any_matrix {
  std::int64_t rows = 0, cols = 0;
  any_array offsets, columns, values;

  template <class T, class Space, class Index>
  csr_view<const T, Space, Index> view() const {
    detail::check_csr_lengths("the matrix", rows, offsets.extents[0], columns.extents[0],
                              values.extents[0], 1);
    return {rows,
            cols,
            values.extents[0],
            offsets.entries<const Index, Space>().data(),
            columns.entries<const Index, Space>().data(),
            values.entries<const T, Space>().data()};
  }
};

template <class T, class Space, class Index>
any_matrix owning(csr_matrix<T, Space, Index>&& a) {
  const auto owner = std::make_shared<csr_matrix<T, Space, Index>>(std::move(a));
  return {owner->rows(), owner->cols(), erased_part(owner, owner->row_offsets()),
          erased_part(owner, owner->column_indices()), erased_part(owner, owner->values())};
}

// Each of these calls `use` with the types that are named at run time as its template arguments.

template <class First, class... Rest, class Use>
auto with_one_of(nb::dlpack::dtype type, const Use& use) {
  if (type == nb::dtype<First>()) return use.template operator()<First>();
  if constexpr (sizeof...(Rest) > 0) {
    return with_one_of<Rest...>(type, use);
  } else {
    throw argument_error("an array has a type that the library does not take");
  }
}

template <class Use>
auto with_space(bool is_on_gpu, const Use& use) {
  return is_on_gpu ? use.template operator()<device_space>()
                   : use.template operator()<host_space>();
}

/// The element and the space.
template <class... Others, class Use>
auto with_types(const any_array& x, const Use& use) {
  return with_one_of<float, double, std::complex<float>, std::complex<double>, Others...>(
      x.type, [&]<class T>() {
        return with_space(x.is_on_gpu,
                          [&]<class Space>() { return use.template operator()<T, Space>(); });
      });
}

/// The scalar, the space and the index. `use` gets the instance and the view.
template <class Use>
auto with_view(const instance& where, const any_matrix& a, const Use& use) {
  return with_types(a.values, [&]<class T, class Space>() {
    return with_one_of<std::int32_t, std::int64_t>(a.offsets.type, [&]<class Index>() {
      return use.template operator()<T, Space, Index>(where.on<Space>(), a.view<T, Space, Index>());
    });
  });
}

}  // namespace kernels::python
