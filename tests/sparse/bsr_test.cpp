#include "sparse/patterns.hpp"
#include "sparse/spmv_forms.hpp"

namespace test {
namespace {

using kernels::layout;

template <class Types, class Space>
using bsr_in = kernels::bsr_matrix<typename Types::scalar, Space, typename Types::index,
                                   typename Types::offset>;

/// Unsorted and repeated blocks, empty block rows, and a long one. Fills in `plain` as well.
template <class Types, class T>
bsr_in<Types, host_space> draw_blocks(int size, layout order, plain_matrix<T>& plain) {
  constexpr std::int64_t block_rows = 41, block_cols = 300;
  std::mt19937_64 random(11);
  list<columns> rows;
  std::int64_t count = 0;
  for (std::int64_t i = 0; i < block_rows; ++i) {
    rows.push_back(draw_between(random, i == 30 ? 200 : random() % 6, 0, block_cols - 1));
    std::ranges::shuffle(rows.back(), random);
    count += std::ssize(rows.back());
  }
  bsr_in<Types, host_space> a({}, "a", block_rows, block_cols, count, size, order);
  std::ranges::copy(random_values<T>(a.nnz(), 12), a.values().data());
  plain = {a.cols(), list<typename plain_matrix<T>::row>(static_cast<std::size_t>(a.rows()))};
  const T* value = a.values().data();
  typename Types::offset k = 0;
  for (std::int64_t i = 0; i < block_rows; ++i) {
    for (const std::int64_t j : rows[static_cast<std::size_t>(i)]) {
      a.column_indices()[k++] = static_cast<typename Types::index>(j);
      for (int slow = 0; slow < size; ++slow) {
        for (int fast = 0; fast < size; ++fast) {
          const bool by_rows = order == layout::row_major;
          plain.rows[static_cast<std::size_t>(i * size + (by_rows ? slow : fast))].emplace_back(
              j * size + (by_rows ? fast : slow), *value++);
        }
      }
    }
    a.row_offsets()[i + 1] = k;
  }
  return a;
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("BSR products agree with a serial loop", "[sparse]", matrix_types) {
  using T = typename TestType::scalar;
  for (const int size : {1, 2, 3, 5, 7}) {
    for (const mode how : all_modes) {
      const layout order =
          (size + int(how) / 2) % 2 == 0 ? layout::row_major : layout::column_major;
      CAPTURE(size, how, order);
      plain_matrix<T> plain;
      auto a = kernels::copy_to<space>(exec(), draw_blocks<TestType>(size, order, plain));
      kernels::validate(exec(), a);
      const product_checks<T> checks(as_planned(plain, {.mode = how}));
      checks.one_vector(without_plan(how, a));
      checks.several_vectors(without_plan(how, a), {2});
      if (how == mode::plain || how == mode::conjugated) {
        const kernels::spmv_plan lean(exec(), a, {.mode = how, .low_memory = true});
        checks.fused_forms(lean);
        CHECK(lean.workspace_bytes() < std::size_t(a.nnz()) * sizeof(T) / 20 + 64);
      }

      kernels::scal(exec(), T{2}, a.values());
      kernels::spmv_plan plan(exec(), a.view(), {.mode = how});
      kernels::scal(exec(), T{0.5}, a.values());
      plan.update_values(exec());
      checks.one_vector(through(plan));
    }
  }
}

TEST_CASE("a BSR matrix takes over arrays, is copied, and has a Jacobi step", "[sparse]") {
  using T = any_scalar;
  using types = narrowest<T>;
  auto offsets = upload<types::offset>({0, 1, 3});
  auto blocks = upload<types::index>({0, 1, 0});
  auto values = upload<T>({2, 1, 0, 4, 8, 0, 1, 16, 5, 5, 5, 5});
  const auto take = [&](int size) {
    return bsr_in<types, space>(2, 2, std::move(offsets), std::move(blocks), std::move(values),
                                size, layout::row_major);
  };
  check_refused("3 column indices, but 12 values, not 27", [&] { take(3); });
  const auto a = kernels::copy_to<space>(kernels::copy_to<host_space>(take(2)));
  const kernels::jacobi m(exec(), a);
  CHECK(download(m.inverse_diagonal()) == list<T>{0.5, 0.25, 0.125, 0.0625});

  const kernels::spmv_plan plan(exec(), a);
  if (on_host) check_contains(plan.describe(), "BSR rows");
  vector<T> next = upload<T>({5, 12, 42, 91});
  plan.jacobi_step(exec(), 1, m.inverse_diagonal(), next, upload<T>({1, 1, 1, 1}), next);
  CHECK(download(next) == list<T>{2, 3, 4, 5});
  const bsr_in<types, space> zeroed("a", 1, 1, 1, 2, layout::row_major);
  CHECK(download(zeroed.values()) == list<T>(4));
}

TEST_CASE("a BSR matrix is checked, and may be empty", "[sparse]") {
  using T = any_scalar;
  using types = narrowest<T>;
  using matrix = bsr_in<types, space>;
  const auto make = [](std::int64_t block_rows, std::int64_t blocks, int size) {
    return matrix(exec(), "a", block_rows, 1, blocks, size, layout::row_major);
  };
  check_refused("the block size is 0", [&] { make(1, 1, 0); });
  check_refused<kernels::size_error>("2^56", [&] { make(1, 1 << 20, 1 << 30); });
  if (sizeof(types::offset) == 4) {
    check_refused<kernels::size_error>("64-bit offsets", [&] { make(1, 1, 50'000); });
  }

  const matrix unfilled = make(2, 1, 3);
  check_refused("counting in blocks, row_offsets[2] is 0, but there are 1",
                [&] { kernels::validate(exec(), unfilled); });
  check_refused("row_offsets[2] is 0", [&] { kernels::spmv_plan(exec(), unfilled); });

  check_refused("the block size is 0", [&] {
    kernels::validate(exec(), decltype(unfilled.view())(2, 1, 0, unfilled.row_offsets().data(),
                                                        nullptr, nullptr, 0, layout::row_major));
  });

  const matrix empty = make(2, 0, 2);
  vector<T> x = upload<T>({nan<T>, 1});
  vector<T> y = upload<T>({1, 2, 3, 4});
  check_refused("A is 4 x 2, so x needs 2 entries",
                [&] { kernels::spmv(exec(), 1, empty, y, 0, x); });
  kernels::spmv(exec(), 1, empty, x, 2, y);
  CHECK(download(y) == list<T>{2, 4, 6, 8});
  const matrix never_filled;
  CHECK(kernels::spmv_plan(exec(), never_filled).describe() == "no entries");
  const auto as_csr = kernels::to_csr(exec(), empty);
  CHECK((as_csr.rows() == 4 && as_csr.cols() == 2 && as_csr.nnz() == 0));
  kernels::validate(exec(), as_csr);
  CHECK(kernels::to_csr(exec(), never_filled).rows() == 0);
  static_assert(
      !std::is_constructible_v<decltype(kernels::spmv_plan(exec(), empty)), space::exec, matrix>);
}

}  // namespace test
