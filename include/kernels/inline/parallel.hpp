// Your own kernels, from one lambda, on any instance. For a cuda_exec, compile with
// nvcc --extended-lambda. A host_exec needs no flag.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include <kernels/core/detail/inline_entries.hpp>
#include <kernels/core/exec.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/view.hpp>
#include <kernels/inline/detail/parallel_cuda.hpp>
#include <kernels/inline/detail/parallel_host.hpp>

/// Starts a lambda that runs on either backend. It captures by value, so give it views.
#define KERNELS_LAMBDA [=] KERNELS_HOST_DEVICE

namespace kernels {
namespace detail {

struct add {
  template <class T>
  KERNELS_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

template <class Term>
using term_of = std::decay_t<std::invoke_result_t<const Term&, std::int64_t>>;

/// Wider than the terms if those are bool or narrow integers.
template <class Term>
using sum_of = decltype(std::declval<term_of<Term>>() + std::declval<term_of<Term>>());

/// The host cannot ask what a lambda returns that is `__device__` only.
template <class T, class Term>
constexpr bool holds_terms() {
  if constexpr (std::is_arithmetic_v<T> && std::is_invocable_v<const Term&, std::int64_t>) {
    return std::is_same_v<std::common_type_t<T, term_of<Term>>, T>;
  } else {
    return true;
  }
}

inline void check_count(std::string_view operation, std::int64_t n) {
  if (n < 0) refuse(operation, "the count is " + decimal(n) + ", but may not be negative");
}

}  // namespace detail

/// Calls body(i) for each i in [0, n), in any order. On a GPU it is enqueued.
template <class Exec, class Body>
void parallel_for(const Exec& exec, std::string_view label, std::int64_t n, const Body& body) {
  detail::check_count("parallel_for", n);
  if (n > 0) detail::backend<Exec>::for_each(exec, label, n, body);
}

/// Combines `start` and term(i) over [0, n), and waits for the result, which has the type of
/// `start`. `combine` is associative and commutative. The order depends on n alone, so the bits
/// repeat.
template <class Exec, class Term, class T, class Combine>
T parallel_reduce(const Exec& exec, std::string_view label, std::int64_t n, const Term& term,
                  T start, const Combine& combine) {
  static_assert(detail::holds_terms<T, Term>(),
                "the result has the start value's type, which is narrower than the terms: for "
                "doubles, write 0.0");
  static_assert(std::is_trivially_copyable_v<T>, "the result must be trivially copyable");
  detail::check_count("parallel_reduce", n);
  return detail::backend<Exec>::reduce(exec, label, n, term, start, combine);
}

/// The sum of term(i).
template <class Exec, class Term>
detail::sum_of<Term> parallel_reduce(const Exec& exec, std::string_view label, std::int64_t n,
                                     const Term& term) {
  return parallel_reduce(exec, label, n, term, detail::sum_of<Term>{}, detail::add{});
}

/// Stores the result in a vector of one entry, and does not wait.
template <class Term, class Combine, class Result>
void parallel_reduce(const detail::exec_of<Result>& exec, std::string_view label, std::int64_t n,
                     const Term& term, detail::value_of<Result> start, const Combine& combine,
                     Result&& result) {
  static_assert(detail::holds_terms<detail::value_of<Result>, Term>(),
                "the result vector's type is narrower than the terms");
  const vector_view<detail::value_of<Result>, detail::space_of<Result>> target = result;
  detail::check_count("parallel_reduce", n);
  if (target.size() != 1 || target.data() == nullptr) {
    detail::refuse("parallel_reduce",
                   "the result needs 1 entry, but it has " + detail::decimal(target.size()));
  }
  detail::backend<detail::exec_of<Result>>::reduce_into(exec, label, n, term, start, combine,
                                                        target.data());
}

template <class Term, class Result>
void parallel_reduce(const detail::exec_of<Result>& exec, std::string_view label, std::int64_t n,
                     const Term& term, Result&& result) {
  parallel_reduce(exec, label, n, term, detail::value_of<Result>{}, detail::add{}, result);
}

}  // namespace kernels
