// From a caller's views, numbers and team to what the routines for one small matrix take.
#pragma once

#include <complex>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <kernels/core/built.hpp>
#include <kernels/core/detail/tile.hpp>
#include <kernels/core/view.hpp>
#include <kernels/inline/detail/device_complex.hpp>

namespace kernels::detail {

template <class T>
struct computed_as {
  using type = T;
};
template <class T>
struct computed_as<const T> {
  using type = const typename computed_as<T>::type;
};
#ifdef __CUDA_ARCH__
template <class Real>
struct computed_as<std::complex<Real>> {
  using type = device_complex<Real>;
};
#endif

template <class T, int Rank, class Space>
KERNELS_HOST_DEVICE tile<typename computed_as<T>::type> tile_of(const view<T, Rank, Space>& x) {
  static_assert(Rank <= 2, "pass one member of the batch: a.member(k)");
  return {reinterpret_cast<typename computed_as<T>::type*>(x.data()), x.extent(0),
          Rank == 1 ? 1 : x.extent(Rank - 1), x.stride(0), x.stride(Rank - 1)};
}

template <class T, class Number>
KERNELS_HOST_DEVICE typename computed_as<T>::type number_as(const Number& number) {
  real_t<T> parts[2] = {};
  if constexpr (std::is_arithmetic_v<Number>) {
    parts[0] = static_cast<real_t<T>>(number);
  } else {
    static_assert(sizeof(Number) == sizeof(T) && is_complex<T>,
                  "a coefficient is real, or has the matrix's scalar type");
    memcpy(parts, &number, sizeof(parts));
  }
  if constexpr (is_complex<T>) {
    return {parts[0], parts[1]};
  } else {
    return parts[0];
  }
}

/// A vector as that many columns of n.
template <class Vector>
KERNELS_HOST_DEVICE auto columns_of(const Vector& x, std::int64_t n, int count) {
  const auto all = tile_of(x);
  return decltype(all){all.data, n, count, all.row_stride, n * all.row_stride};
}

/// A caller's team, which may exist on one side only. All its threads find the same status, so they
/// leave a routine together.
template <class Team>
struct whole_team {
  const Team& given;
  int rank, size;

  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE explicit whole_team(const Team& team)
      : given(team),
        rank(static_cast<int>(team.thread_rank())),
        size(static_cast<int>(team.size())) {}
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE void sync() const { given.sync(); }
  KERNELS_HOST_DEVICE bool go_on(bool has_work) const {
    if (!has_work) sync();
    return has_work;
  }
};

template <class Team>
KERNELS_HOST_DEVICE whole_team<Team> team_of(const Team& team) {
  return whole_team<Team>(team);
}
KERNELS_HOST_DEVICE inline lone_thread team_of(lone_thread alone) { return alone; }

}  // namespace kernels::detail
