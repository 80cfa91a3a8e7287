// What both backends of launch.hpp share.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include <kernels/core/macros.hpp>

namespace kernels::impl {

template <class Element>
using term_of = std::invoke_result_t<const Element&, std::int64_t>;

template <class Term>
struct sum_type {
  using type = Term;
};
template <class Term>
  requires requires { typename Term::adds_to; }
struct sum_type<Term> {
  using type = typename Term::adds_to;
};

template <class Element>
using sum_of = typename sum_type<term_of<Element>>::type;

template <class Element>
KERNELS_HOST_DEVICE bool prepare(Element& element) {
  if constexpr (requires { element.prepare(); }) {
    return element.prepare();
  } else {
    return true;
  }
}

/// Gives an element a `finish` that keeps the sum.
template <class Element>
struct keeping_sum : Element {
  sum_of<Element>* kept;
  KERNELS_HOST_DEVICE void finish(const sum_of<Element>& sum) const { *kept = sum; }
};

/// A sum that finds the lowest index for which something holds.
struct first_index {
  static constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();
  std::int64_t index = none;

  KERNELS_HOST_DEVICE static first_index when(bool holds, std::int64_t i) {
    return holds ? first_index{i} : first_index{};
  }
  KERNELS_HOST_DEVICE first_index operator+(first_index other) const {
    return other.index < index ? other : *this;
  }
  bool found() const { return index != none; }
};

template <class Exec>
class basic_reducer;

template <class Space>
using reducer = basic_reducer<typename Space::exec>;

}  // namespace kernels::impl
