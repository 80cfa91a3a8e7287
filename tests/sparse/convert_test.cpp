#include "support/sparse.hpp"

namespace test {

using kernels::layout;

TEST_CASE("each format holds the arrays that it promises", "[edit]") {
  using T = any_scalar;
  using offsets = list<any_types::offset>;
  using indices = list<any_index>;
  const auto a = plain_matrix<T>{4, {{{3, 2}, {0, 1}}, {{1, 1}, {0, 3}, {1, 3}}}}.in_space();
  const auto coo = kernels::to_coo(exec(), a);
  CHECK(download(coo.row_indices()) == indices{0, 0, 1, 1});
  CHECK(download(coo.column_indices()) == indices{0, 3, 0, 1});
  CHECK(download(coo.values()) == list<T>{1, 2, 3, 4});
  const auto csc = kernels::to_csc(exec(), coo);
  CHECK((csc.rows() == 2 && csc.cols() == 4));
  CHECK(download(csc.column_offsets()) == offsets{0, 2, 3, 3, 4});
  CHECK(download(csc.row_indices()) == indices{0, 1, 1, 0});
  CHECK(download(csc.values()) == list<T>{1, 3, 4, 2});
  const auto by_rows = kernels::to_bsr(exec(), csc, 2);
  CHECK(download(by_rows.column_indices()) == indices{0, 1});
  CHECK(download(by_rows.values()) == list<T>{1, 0, 3, 4, 0, 2, 0, 0});
  const auto by_columns = kernels::to_bsr(exec(), by_rows, 2, layout::column_major);
  CHECK(download(by_columns.values()) == list<T>{1, 3, 0, 4, 0, 0, 2, 0});
  CHECK(kernels::to_csr(exec(), by_columns).nnz() == 8);

  vector<T> padded = upload(list<T>(10, 9));
  const auto dense = kernels::matrix_view<T, space>::strided(padded.data(), {2, 4}, {5, 1});
  kernels::to_dense(exec(), by_columns, dense);
  CHECK(download(padded) == list<T>{1, 0, 0, 2, 9, 3, 4, 0, 0, 9});
  CHECK(same_bits(kernels::to_csr<any_index, any_types::offset>(exec(), dense),
                  kernels::to_csr(exec(), a)));
#if KERNELS_HAS_INDEX_32
  const auto triplets = kernels::to_coo(exec(), dense);
  CHECK(download(triplets.column_indices()) == list<int>{0, 3, 0, 1});
  const auto blocks = kernels::to_bsr(exec(), dense, 2);
  CHECK(download(blocks.values()) == download(by_rows.values()));
#endif

  using csc_matrix = kernels::csc_matrix<T, space, any_index, any_types::offset>;
  const csc_matrix zeroed(exec(), "zeroed", 2, 4, 3);
  CHECK((zeroed.rows() == 2 && download(zeroed.column_offsets()) == offsets(5)));
  const csc_matrix taken(2, 4, upload(offsets{0, 2, 3, 3, 4}), upload(indices{0, 1, 1, 0}),
                         upload<T>({1, 3, 4, 2}));
  CHECK(same_bits(taken.transposed(), csc.transposed()));
}

TEMPLATE_LIST_TEST_CASE("a matrix survives a trip through every format and space", "[edit]",
                        covering_types) {
  using T = typename TestType::scalar;
  using index = typename TestType::index;
  using offset = typename TestType::offset;
  for (const auto& plain : {untidy<T>(300, 210, 60, 1), arrow<T>(600), untidy<T>(6, 3, 0, 1),
                            untidy<T>(0, 3, 0, 1), untidy<T>(3, 0, 0, 1)}) {
    const auto a = plain.template in_space<TestType>();
    CAPTURE(a.rows(), a.cols());
    const auto tidy = kernels::to_csr(exec(), a);
    CHECK(difference(merged(widened(plain)), tidy) == "");
    const auto back = [](const auto& other) {
      kernels::validate(exec(), other);
      auto copied = kernels::copy_to<host_space>(
          exec(), kernels::convert_indices<std::int64_t>(exec(), other));
      exec().fence();
      return kernels::to_csr(exec(),
                             kernels::convert_indices<index, offset>(
                                 exec(), kernels::copy_to<space>(exec(), std::move(copied))));
    };
    CHECK(same_bits(tidy, back(kernels::to_csc(exec(), tidy))));
    CHECK(same_bits(tidy, back(kernels::to_coo(exec(), a))));
    CHECK(same_bits(tidy, kernels::to_csr<index, offset>(exec(), kernels::to_dense(exec(), a))));
    for (const layout order : {layout::row_major, layout::column_major}) {
      for (const int size : {1, 3})
        CHECK(same_bits(
            tidy, kernels::drop_small(exec(), back(kernels::to_bsr(exec(), a, size, order)), 0)));
    }
    CHECK(same_bits(a, kernels::convert_indices<index, offset>(
                           exec(), kernels::convert_indices<std::int64_t>(exec(), a))));
    CHECK(same_bits(a, kernels::convert_indices<index, offset>(
                           exec(), kernels::convert_indices<std::int32_t>(exec(), a))));
  }
}

TEST_CASE("unsorted triplets, columns and blocks with duplicates convert", "[edit]") {
  using T = any_scalar;
  using offset = any_types::offset;
  const vector<any_index> first = upload<any_index>({1, 0, 1}),
                          second = upload<any_index>({0, 1, 0});
  const vector<offset> offsets = upload<offset>({0, 3});
  const vector<T> values = upload<T>({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
  const auto rows_of = [](const auto& a) {
    return download_matrix(kernels::to_csr(exec(), a)).rows;
  };
  CHECK(rows_of(kernels::coo_view<const T, space, any_index, offset>(
            2, 2, 3, first.data(), second.data(), values.data())) ==
        from_dense<T>({{0, 2}, {4, 0}}).rows);
  CHECK(rows_of(kernels::csc_view<const T, space, any_index, offset>(
            2, 1, 3, offsets.data(), first.data(), values.data())) ==
        from_dense<T>({{2}, {4}}).rows);
  CHECK(rows_of(kernels::bsr_view<const T, space, any_index, offset>(
            1, 2, 3, offsets.data(), first.data(), values.data(), 2, layout::row_major)) ==
        from_dense<T>({{5, 6, 10, 12}, {7, 8, 14, 16}}).rows);
}

TEST_CASE("the block size is the largest that adds no zeros", "[edit]") {
  using T = any_scalar;
  const auto size_of = [](const plain_matrix<T>& a) {
    return kernels::detect_block_size(exec(), a.in_space());
  };
  auto elastic = generated<T>("elastic-4");
  CHECK(size_of(elastic) == 3);
  for (auto& row : elastic.rows) {
    std::ranges::reverse(row);
    row.push_back(row.front());
  }
  CHECK(size_of(elastic) == 3);
  elastic.rows[100].erase(elastic.rows[100].begin() + 4);
  CHECK(size_of(elastic) == 1);
  CHECK(size_of(generated<T>("grid27-6")) == 1);
  CHECK(size_of(untidy<T>(4, 4, 0, 1)) == 1);
  CHECK(size_of(from_dense(list<list<T>>(12, list<T>(18, 1)))) == 6);
  CHECK(size_of(from_dense<T>({{1, 1, 0, 0}, {0, 0, 1, 1}})) == 1);
  CHECK(size_of(from_dense<T>({{0, 1, 1, 0}, {0, 1, 1, 0}})) == 1);
  CHECK(size_of(from_dense<T>({{1, 0, 1, 0}, {1, 0, 1, 0}})) == 1);
  CHECK(size_of(from_dense<T>({{0, 0, 1, 1}, {0, 0, 1, 1}})) == 2);
}

TEST_CASE("conversions refuse what does not fit", "[edit]") {
  using T = any_scalar;
  using offset = any_types::offset;
  auto m = small_m<T>().in_space();
  check_refused("A is 3 x 3, which blocks of size 2 do not divide",
                [&] { return kernels::to_bsr(exec(), m, 2); });
  check_refused("the block size is 0", [&] { return kernels::to_bsr(exec(), m, 0); });
  kernels::matrix<T, space> narrow(exec(), "narrow", 3, 2);
  check_refused("to_dense: A is 3 x 3", [&] { kernels::to_dense(exec(), m, narrow); });
  check_refused("overlaps A's value array", [&] {
    kernels::to_dense(exec(), m, kernels::matrix_view<T, space>(m.values().data(), 3, 3));
  });

  using coo = kernels::coo_matrix<T, space, any_index, offset>;
  check_refused("row_indices[1] is -1, outside 0 to 1", [&] {
    return kernels::to_csr(exec(), coo(2, 2, upload<any_index>({0, -1}), upload<any_index>({0, 0}),
                                       upload<T>({1, 1})));
  });
  check_refused("1 row indices and 2 column indices, but 2 values", [&] {
    return coo(2, 2, upload<any_index>({0}), upload<any_index>({0, 0}), upload<T>({1, 1}));
  });
  check_refused("validate: column_indices[0] is 2, outside 0 to 1", [&] {
    kernels::validate(exec(),
                      coo(3, 2, upload<any_index>({2}), upload<any_index>({2}), upload<T>({1})));
  });
  const kernels::csc_view<const T, space, any_index, offset> stray(
      2, 3, 4, m.row_offsets().data(), m.column_indices().data(), m.values().data());
  check_refused("converting from CSC, in its transpose: entry 3",
                [&] { return kernels::to_coo(exec(), stray); });
  check_refused("validate, in the transpose of A: entry 3",
                [&] { kernels::validate(exec(), stray); });

  using wide = matrix_type<T, std::int64_t, std::int64_t>;
  constexpr std::int64_t far = std::int64_t{1} << 32;
  check_refused<kernels::size_error>("needs 64-bit indices", [&] {
    return kernels::convert_indices<std::int32_t>(
        exec(), plain_matrix<T>{far + 1, {{{far, 1}}}}.in_space<wide>());
  });
  check_refused("column_indices[0] is 4294967296", [&] {
    return kernels::convert_indices<std::int32_t>(
        exec(), plain_matrix<T>{1, {{{far, 1}}}}.in_space<wide>());
  });
}

#if KERNELS_HAS_INDEX_64
TEST_CASE("columns past 2^32 sort, add and multiply", "[edit]") {
  using T = any_scalar;
  using wide = matrix_type<T, std::int64_t, std::int64_t>;
  const auto plain = untidy<T>(40, std::int64_t{1} << 50, 900, 1), left = untidy<T>(9, 40, 100, 2);
  const auto a = plain.in_space<wide>();
  CHECK(difference(merged(widened(plain)), kernels::add(exec(), 1, a, 0, a)) == "");
  CHECK(difference(merged(product_terms(widened(left), widened(plain))),
                   kernels::spgemm(exec(), left.in_space<wide>(), a)) == "");
}
#endif

}  // namespace test
