// The host half of parallel.hpp.
#pragma once

#include <algorithm>
#include <cstdint>
#include <new>
#include <string_view>

#include <kernels/core/detail/inline_entries.hpp>

namespace kernels::detail {

template <>
struct backend<host_exec> {
  template <class Body>
  static void for_each(const host_exec& exec, std::string_view label, std::int64_t n,
                       const Body& body) {
    const std::int64_t runs = std::min<std::int64_t>(n, exec.concurrency());
    for_each_run(exec, label, n, runs, [&](std::int64_t /*run*/, std::int64_t i, std::int64_t end) {
      for (; i < end; ++i) body(i);
    });
  }

  template <class Term, class T, class Combine>
  static T reduce(const host_exec& exec, std::string_view label, std::int64_t n, const Term& term,
                  const T& start, const Combine& combine) {
    constexpr std::int64_t stack_bytes = 32768;
    constexpr auto most_runs = std::clamp<std::int64_t>(stack_bytes / sizeof(T), 1, 1024);
    const std::int64_t runs = std::min(n, most_runs);
    alignas(T) unsigned char storage[most_runs * sizeof(T)];
    T* const partial = reinterpret_cast<T*>(storage);
    for_each_run(exec, label, n, runs, [&](std::int64_t run, std::int64_t i, std::int64_t end) {
      auto value = static_cast<T>(term(i));
      for (++i; i < end; ++i) value = combine(value, static_cast<T>(term(i)));
      new (partial + run) T(value);
    });
    T total = start;
    for (std::int64_t run = 0; run < runs; ++run) total = combine(total, partial[run]);
    return total;
  }

  template <class Term, class T, class Combine>
  static void reduce_into(const host_exec& exec, std::string_view label, std::int64_t n,
                          const Term& term, const T& start, const Combine& combine, T* result) {
    *result = reduce(exec, label, n, term, start, combine);
  }

 private:
  /// Cuts [0, n) into `runs` nearly equal runs, and calls visit(run, begin, end) for each.
  template <class Visit>
  static void for_each_run(const host_exec& exec, std::string_view label, std::int64_t n,
                           std::int64_t runs, const Visit& visit) {
    const auto start = [&](std::int64_t run) { return run * (n / runs) + std::min(run, n % runs); };
    const auto task = [&](std::int64_t run) { visit(run, start(run), start(run + 1)); };
    using task_type = decltype(task);
    run_on_host(
        exec, label, runs,
        [](const void* context, std::int64_t run) { (*static_cast<task_type*>(context))(run); },
        &task);
  }
};

}  // namespace kernels::detail
