// Calls that neither wait nor validate still refuse indices that count from 1.
#include "support/sparse.hpp"

namespace test {

TEMPLATE_LIST_TEST_CASE("indices that count from 1 are refused without a plan", "[sparse]",
                        index_types) {
  using T = typename TestType::scalar;
  for (const char* name : {"grid5-2", "grid5-100"}) {
    for (const bool shifts_offsets : {true, false}) {
      CAPTURE(name, shifts_offsets);
      auto given = generated<T>(name).template on_host<TestType>();
      const std::int64_t n = given.rows();
      for (std::int64_t k = 0; k < given.nnz(); ++k) ++given.column_indices()[k];
      for (std::int64_t i = 0; shifts_offsets && i <= n; ++i) ++given.row_offsets()[i];
      auto a = kernels::copy_to<space>(exec(), given);
      const list<T> values = download(a.values());
      const vector<T> x = upload(list<T>(static_cast<std::size_t>(2 * n), 2));
      vector<T> y(exec(), "y", 2 * n), block_values(exec(), "values", 4 * a.nnz());
      const auto short_x = x.view().slice(0, n);
      const auto short_y = y.view().slice(0, n);
      const auto check = [&](const auto& call) {
        check_refused(shifts_offsets ? "the row offsets do not rise from 0"
                                     : "has a column outside the matrix",
                      [&] {
                        call();
                        exec().fence();
                      });
        CHECK_NOTHROW(exec().fence());
      };

      check([&] { kernels::spmv(exec(), 1, a, short_x, 0, short_y); });
      CHECK((on_host || !all_finite(download(y))));
      check([&] { kernels::residual(exec(), a, short_x, short_x, short_y); });
      const kernels::bsr_view<const T, space, typename TestType::index, typename TestType::offset>
          blocks(n, n, a.nnz(), a.row_offsets().data(), a.column_indices().data(),
                 block_values.data(), 2, kernels::layout::row_major);
      check([&] { kernels::spmv(exec(), 1, blocks, x, 0, y); });
      check([&] { kernels::get_diagonal(exec(), a, short_y); });
      vector<kernels::member_result> results(exec(), "results", 1);
      check([&] { kernels::batched::cg(exec(), a, a.values(), short_x, short_y, results); });
      if (!on_host) CHECK_FALSE(download(results)[0].converged());
      if (shifts_offsets) {  // these two read no column
        check([&] { kernels::row_sums(exec(), a, short_y); });
        check([&] { kernels::scale_rows(exec(), short_x, a); });
      }
      check([&] { kernels::scale_columns(exec(), short_x, a); });
      CHECK((!shifts_offsets || download(a.values()) == values));
    }
  }
}

}  // namespace test
