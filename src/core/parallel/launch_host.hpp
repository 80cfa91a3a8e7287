#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <kernels/core/exec.hpp>

#include "core/parallel/element.hpp"
#include "core/runtime/tasks.hpp"
#include "core/scalar.hpp"

namespace kernels::impl {

namespace host_tuning {
inline constexpr std::int64_t elements_per_task = 8192;
inline constexpr std::int64_t most_partial_sums = 1024;
inline constexpr int independent_sums = 8;  // hides the latency of an addition
}  // namespace host_tuning

template <class Element>
void for_each(const host_exec& exec, const char* label, std::int64_t n, Element element) {
  if (!prepare(element)) return;
  constexpr std::int64_t size = host_tuning::elements_per_task;
  run_tasks(exec, label, divide_up(n, size), schedule::even, [&](std::int64_t task) {
    const Element local = element;  // nothing that the loop stores can alias a local
    const std::int64_t end = std::min(n, (task + 1) * size);
    for (std::int64_t i = task * size; i < end; ++i) local(i);
  });
}

/// Lambdas are the terms of set-ups, whose long code would gain nothing from being repeated.
template <class Element>
inline constexpr int ways_of_sum = host_tuning::independent_sums;
template <class Term, class Lambda>
inline constexpr int ways_of_sum<keeping_sum<typed_terms<Term, Lambda>>> = 1;

template <class Element>
sum_of<Element> sum_range(const Element element, std::int64_t begin, std::int64_t end) {
  constexpr int ways = ways_of_sum<Element>;
  sum_of<Element> sums[ways] = {};
  std::int64_t i = begin;
  for (; ways > 1 && i + ways <= end; i += ways) {
    for (int way = 0; way < ways; ++way) sums[way] = sums[way] + element(i + way);
  }
  sum_of<Element> total{};
  for (; i < end; ++i) total = total + element(i);
  for (const auto& sum : sums) total = total + sum;
  return total;
}

template <class Sum>
struct listed_terms {
  const Sum* terms;
  Sum operator()(std::int64_t i) const { return terms[i]; }
};
template <class Sum>
inline constexpr int ways_of_sum<listed_terms<Sum>> = 1;

inline std::int64_t terms_per_task(std::int64_t n) {
  return std::max(host_tuning::elements_per_task, divide_up(n, host_tuning::most_partial_sums));
}

template <>
class basic_reducer<host_exec> {
 public:
  basic_reducer(const host_exec& /*unused*/, std::int64_t /*most_terms*/) {}
  static std::size_t workspace_bytes() { return 0; }

  template <class Element>
  void run(const host_exec& exec, const char* label, std::int64_t n, Element element) const {
    if (!prepare(element)) return;
    const std::int64_t size = terms_per_task(n);
    const std::int64_t tasks = divide_up(n, size);
    sum_of<Element> partial[host_tuning::most_partial_sums];
    run_tasks(exec, label, tasks, schedule::even, [&](std::int64_t task) {
      partial[task] = sum_range(element, task * size, std::min(n, (task + 1) * size));
    });
    element.finish(sum_range(listed_terms<sum_of<Element>>{partial}, 0, tasks));
  }
};

template <class Element>
sum_of<Element> reduce(const host_exec& exec, const char* label, std::int64_t n,
                       const Element& element) {
  sum_of<Element> sum{};
  basic_reducer<host_exec>(exec, n).run(exec, label, n, keeping_sum<Element>{element, &sum});
  return sum;
}

}  // namespace kernels::impl
