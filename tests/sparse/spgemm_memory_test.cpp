// What a product holds, and how it refuses a result that is too large.
#include "sparse/factor_shapes.hpp"
#include "support/arena.hpp"
#include "support/recorder.hpp"
#include "support/runner.hpp"

namespace test {
namespace {

using kernels::mode;

template <class Matrix>
std::size_t csr_bytes(const Matrix& a) {
  return static_cast<std::size_t>(a.nnz()) * (sizeof(any_scalar) + sizeof(any_index)) +
         static_cast<std::size_t>(a.rows() + 1) * sizeof(any_types::offset);
}

/// With the source of each entry.
std::size_t transpose_bytes(const any_types::in<space>& a) {
  return csr_bytes(kernels::transpose(exec(), a)) +
         static_cast<std::size_t>(a.nnz()) * sizeof(any_types::offset);
}

/// The most bytes that `make(instance)` holds beside its plan's result, and the result's.
template <class Make>
auto peak_workspace(const Make& make) {
  space::exec on = exec();
  if constexpr (on_host) on = space::exec(48);
  make(on);  // the instance keeps its scratch space
  std::size_t live = 0, peak = 0;
  const kernels::profiling_hook hook([&](const kernels::profiling_event& event) {
    if (event.kind == event_kind::allocate) peak = std::max(peak, live += event.bytes);
    if (event.kind == event_kind::free) live -= event.bytes;
  });
  const auto plan = make(on);
  const std::size_t result = csr_bytes(plan.result());
  CHECK(live == result + plan.workspace_bytes());
  return std::pair{peak - result, result};
}

}  // namespace

TEST_CASE("a product's workspace stays under twice its result", "[spgemm]") {
  using T = any_scalar;
  const auto check_workspace = [](const plain_matrix<T>& left, const plain_matrix<T>& right,
                                  bool keeps) {
    const auto a = left.in_space(), b = right.in_space();
    const auto [peak, result] = peak_workspace([&](const space::exec& on) {
      return kernels::spgemm_plan(on, a, b, {.keep_positions = keeps});
    });
    std::size_t products = 0;
    for_each_entry(left, [&](std::int64_t, std::int64_t k, T) {
      products += right.rows[static_cast<std::size_t>(k)].size();
    });
    const std::size_t positions = keeps ? 2 * products + (12 << 10) : 0;  // with room to prefetch
    CHECK(peak <= 2 * result + 16 * left.rows.size() + 256 + positions);
  };
  for (const bool keeps : {false, true}) {
    for (const char* name : {"grid5-100", "elastic-8", "rmat-11"})
      check_workspace(generated<T>(name), generated<T>(name), keeps);
    check_workspace(arrow<T>(50'000), banded<T>(50'000, 1), keeps);
    check_workspace(constant<T>(1, 50'000, 1), banded<T>(50'000, 0, 1000), keeps);
    check_workspace(arrow<T>(150'000), scattering<T>(150'000), keeps);
    check_workspace(constant<T>(1, 150'000, 1), scattering<T>(150'000), keeps);
    check_workspace(constant<T>(1, 100'000, 1), constant<T>(100'000, 1, 1), keeps);
    check_workspace(constant<T>(80, 2000, 1), constant<T>(2000, 80, 1), keeps);
  }
  for (const auto& b :
       {backwards_rows(banded<T>(50'000, 3)), backwards_rows(constant<T>(50'000, 4, 1))}) {
    check_workspace(plain_matrix<T>{50'000, {{{7, 1}}}}, b, false);
    check_workspace(constant<T>(1, 50'000, 1), b, false);
    check_workspace(arrow<T>(50'000), b, false);
  }
  check_workspace(constant<T>(3000, 1, 1), untidy<T>(1, 1, 4000, 1), false);
}

TEST_CASE("on the host, an unsorted B gets the tables that its result has room for", "[spgemm]") {
  const auto a = constant<any_scalar>(30, 1, 1).on_host();
  const auto b = backwards_rows(constant<any_scalar>(1, 100'000, 1)).on_host();
  const kernels::spgemm_plan plan(kernels::host_exec(2), a, b);
  CHECK(plan.workspace_bytes() >= 2 * sizeof(any_index) * 100'000);
  CHECK(plan.result().nnz() == 3'000'000);
}

TEST_CASE("a product's only other workspace is a transposed operand, or A*P", "[spgemm]") {
  using T = any_scalar;
  constexpr std::int64_t n = 60'000;
  const auto band = banded<T>(n, 3).in_space();
  const auto row = plain_matrix<T>{n, {{{7, 1}}}}.in_space();
  const auto [peak, result] = peak_workspace([&](const space::exec& on) {
    return kernels::spgemm_plan(on, row, band, {mode::plain, mode::transposed});
  });
  CHECK(peak <= 2 * result + 16 + 256 + transpose_bytes(band));

  plain_matrix<T> groups{n / 8 + 1, {}};
  for (std::int64_t i = 0; i < n; ++i) groups.rows.push_back({{i / 8, 1}, {i / 8 + 1, 1}});
  for (const auto& prolongator : {groups, backwards_rows(groups)}) {
    const auto p = prolongator.in_space();
    const auto [triple_peak, coarse] = peak_workspace(
        [&](const space::exec& on) { return kernels::triple_product_plan(on, p, band); });
    const std::size_t duplicates = static_cast<std::size_t>(p.nnz() - 2 * n);
    CHECK(triple_peak <= 2 * coarse + 16 * n + transpose_bytes(p) +
                             duplicates * (sizeof(T) + sizeof(any_index)) +
                             csr_bytes(kernels::spgemm(exec(), band, p)));
  }
}

TEST_CASE("a product that is too large is refused with its size", "[spgemm][repetitive]") {
  using T = any_scalar;
  const auto tall = constant<T>(1'000'000, 1, 1).in_space();
  const auto square = [&] {
    return kernels::spgemm(exec(), mode::plain, mode::transposed, tall, tall);
  };
  if constexpr (sizeof(any_types::offset) == 4) {
    check_refused<kernels::size_error>(
        "the result has at least 1000000000000 entries, which need 64-bit offsets", square);
    // Counting all of this would take minutes.
    const auto backwards = backwards_rows(constant<T>(1, 1'000'000, 1)).in_space();
    check_refused<kernels::size_error>("the result has at least",
                                       [&] { return kernels::spgemm(exec(), tall, backwards); });
    check_refused<kernels::size_error>("triple_product: A*P has at least", [&] {
      const auto a = arrow<T>(50'000).in_space();
      return kernels::triple_product(exec(), a, a);
    });
  }
#if KERNELS_HAS_INDEX_32_64 || KERNELS_HAS_INDEX_64
  using index = std::conditional_t<KERNELS_HAS_INDEX_32_64, std::int32_t, std::int64_t>;
  const auto wide = kernels::convert_indices<index, std::int64_t>(exec(), tall);
  if (space::kind != kernels::memory_kind::managed) {  // which may be oversubscribed
    check_refused<kernels::allocation_error>("at least 1000000000000 entries, which need", [&] {
      return kernels::spgemm(exec(), mode::plain, mode::transposed, wide, wide);
    });
  }
  arena memory;
  check_refused<kernels::allocation_error>("at least 10000000000 entries, which need", [&] {
    const auto part = kernels::extract_submatrix(exec(), wide, 0, 0, 100'000, 1);
    return kernels::spgemm(memory.instance(), mode::plain, mode::transposed, part, part);
  });
#endif
}

TEST_CASE("a product whose rows only add up to too much is refused too", "[.][large]") {
  using T = any_scalar;
  plain_matrix<T> halves{50'000, {{}, {}}};
  for (std::int64_t j = 0; j < 50'000; ++j)
    halves.rows[static_cast<std::size_t>(j % 2)].emplace_back(j, 1);
  if (sizeof(any_types::offset) > 4) skip("32-bit offsets were not built");
  check_refused<kernels::size_error>("the result has 2500000000 entries", [&] {
    return kernels::spgemm(exec(), constant<T>(50'000, 2, 1).in_space(), halves.in_space());
  });
}

}  // namespace test
