// What both backends of launch.hpp share.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include <kernels/core/macros.hpp>

// Marks a lambda that a kernel runs. With nvcc it is not for the host too: that side's state is
// kept in each object file, and a template that two of them share would crash.
#ifdef __NVCC__
#define KERNELS_ON_BACKEND __device__
#else
#define KERNELS_ON_BACKEND KERNELS_HOST_DEVICE
#endif

namespace kernels::impl {

/// Host code cannot ask a device lambda for its return type, so one that gives a sum's terms names
/// it.
template <class Term, class Lambda>
struct typed_terms {
  Lambda lambda;
  template <class... Indices>
  KERNELS_HOST_DEVICE Term operator()(Indices... indices) const {
    return lambda(indices...);
  }
};

template <class Term, class Lambda>
typed_terms<Term, Lambda> terms_of(Lambda lambda) {
  return {lambda};
}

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
