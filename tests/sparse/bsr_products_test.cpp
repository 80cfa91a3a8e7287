#include "support/dense.hpp"
#include "support/sparse.hpp"

namespace test::block_products {
namespace {

using kernels::layout;

/// Dense blocks on an untidy pattern, as BSR and as the scalars that it holds.
template <class Types, class T = typename Types::scalar>
struct block_matrix {
  block_matrix(const plain_matrix<T>& pattern, int size, layout order)
      : blocks(pattern.template in_space<Types>()),
        plain{pattern.cols * size, list<typename plain_matrix<T>::row>(
                                       pattern.rows.size() * static_cast<std::size_t>(size))} {
    const list<T> drawn = random_values<T>(blocks.nnz() * size * size, pattern.rows.size());
    auto next = drawn.begin();
    for_each_entry(pattern, [&](std::int64_t i, std::int64_t j, T /*unused*/) {
      for (int e = 0; e < size * size; ++e) {
        const int row = order == layout::row_major ? e / size : e % size;
        const int column = order == layout::row_major ? e % size : e / size;
        plain.rows[static_cast<std::size_t>(i * size + row)].emplace_back(j * size + column,
                                                                          *next++);
      }
    });
    values = upload(drawn);
    view = {blocks.rows(),
            blocks.cols(),
            blocks.nnz(),
            blocks.row_offsets().data(),
            blocks.column_indices().data(),
            values.data(),
            size,
            order};
  }

  typename Types::template in<space> blocks;
  plain_matrix<T> plain;
  vector<T> values;
  kernels::bsr_view<T, space, typename Types::index, typename Types::offset> view;
};

template <class Blocks>
std::string difference_of_blocks(const expected_matrix& expected, const Blocks& found) {
  const auto columns = download(found.column_indices());
  const auto offsets = download(found.row_offsets());
  for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
    const std::span row(columns.begin() + offsets[i], columns.begin() + offsets[i + 1]);
    if (std::ranges::adjacent_find(row, std::greater_equal()) != row.end()) return "a row's order";
  }
  return difference(expected, kernels::to_csr(exec(), found));
}

TEMPLATE_LIST_TEST_CASE("products of BSR matrices, in every mode", "[spgemm]", covering_types) {
  using T = typename TestType::scalar;
  for (int form = 0; form < 16; ++form) {
    const mode a_mode = all_modes[form % 4], b_mode = all_modes[form / 4];
    const int size = 1 + form % 5;
    const auto shaped = [&](mode how, std::int64_t rows, std::int64_t cols, layout order) {
      if (how == mode::transposed || how == mode::adjoint) std::swap(rows, cols);
      const auto longest = static_cast<std::uint64_t>(form == 6 ? 0 : form == 7 ? 1 : 6);
      return block_matrix<TestType>(untidy<T>(rows, cols, longest, 3), size, order);
    };
    CAPTURE(form);
    const layout order = form % 3 == 0 ? layout::row_major : layout::column_major;
    auto a = shaped(a_mode, form == 9 ? 0 : 31, 17, order);
    const auto b = shaped(b_mode, 17, 40, layout::row_major);
    const auto expected = merged(product_terms(in_mode(a_mode, a.plain), in_mode(b_mode, b.plain)));
    const auto once = kernels::spgemm(exec(), a_mode, b_mode, a.view, b.view);
    CHECK((once.block_size() == size && once.block_layout() == order));
    CHECK(difference_of_blocks(expected, once) == "");

    kernels::scal(exec(), 2, a.values);
    kernels::bsr_spgemm_plan plan(exec(), a.view, b.view, a_mode, b_mode);
    kernels::scal(exec(), 0.5, a.values);
    plan.update_values(exec());
    CHECK(same_bits(plan.result(), once));
  }
}

TEST_CASE("a block of a product may have very many terms", "[spgemm]") {
  const block_matrix<any_types> row(untidy<any_scalar>(1, 3000, 9000, 2), 2, layout::row_major);
  REQUIRE(row.blocks.nnz() > 1000);
  const auto terms = product_terms(widened(row.plain), in_mode(mode::transposed, row.plain));
  const auto product = kernels::spgemm(exec(), mode::plain, mode::transposed, row.view, row.view);
  CHECK(difference_of_blocks(merged(terms), product).empty());
}

TEMPLATE_LIST_TEST_CASE("sums of BSR matrices", "[spgemm]", covering_types) {
  using T = typename TestType::scalar;
  for (int form = 0; form < 6; ++form) {
    CAPTURE(form);
    const auto pattern = [&](std::uint64_t seed, std::uint64_t longest) {
      return form % 2 == 0 ? untidy<T>(30, 20, longest, seed)
                           : tidied(untidy<T>(30, 20, longest, seed));
    };
    const block_matrix<TestType> a(pattern(1, 5), 1 + form, layout::column_major);
    block_matrix<TestType> b(pattern(2, form > 3 ? 0 : 5), 1 + form,
                             form < 2 ? layout::column_major : layout::row_major);
    const auto sum = [&](exact alpha, exact beta) {
      expected_matrix terms(std::ssize(a.plain.rows), a.plain.cols);
      for_each_entry(a.plain,
                     [&](auto i, auto j, T value) { terms.add(i, j, alpha * widen(value)); });
      for_each_entry(b.plain,
                     [&](auto i, auto j, T value) { terms.add(i, j, beta * widen(value)); });
      return terms;
    };
    CHECK(difference_of_blocks(sum(2, -3), kernels::add(exec(), 2, a.view, -3, b.view)) == "");
    kernels::bsr_add_plan plan(exec(), 1, a.view, 1, b.view);
    kernels::fill(exec(), b.values, nan<T>);
    plan.update_values(exec(), 5, 0);
    plan.update_values(exec());
    CHECK(difference_of_blocks(sum(5, 0), plan.result()) == "");
  }
}

TEST_CASE("BSR operands must fit each other", "[spgemm]") {
  const block_matrix<any_types> a(untidy<any_scalar>(6, 6, 3, 1), 2, layout::row_major);
  const block_matrix<any_types> other(untidy<any_scalar>(4, 4, 3, 1), 3, layout::row_major);
  const block_matrix<any_types> small(untidy<any_scalar>(4, 4, 3, 1), 2, layout::row_major);
  check_refused("A has blocks of size 2, but B of size 3",
                [&] { kernels::spgemm(exec(), a.view, other.view); });
  check_refused("B needs 12 rows", [&] { kernels::spgemm(exec(), a.view, small.view); });
  check_refused("A is 12 x 12, but B is 8 x 8",
                [&] { kernels::add(exec(), 1, a.view, 1, small.view); });
}

}  // namespace
}  // namespace test::block_products
