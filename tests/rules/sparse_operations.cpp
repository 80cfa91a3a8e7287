#include "rules/operations.hpp"

namespace test::rules {
namespace {

template <class Plan>
void keep_plan(trial& t, Plan plan) {
  t.take_detour([&] { plan.update_values(t.on); });
  t.keep(plan.result());
}

/// Of size 1, so that a rule reaches the arrays themselves.
kernels::bsr_view<T, space, any_index, any_types::offset> as_blocks(sparse_view a) {
  return {a.rows(),
          a.cols(),
          a.nnz(),
          a.row_offsets().data(),
          a.column_indices().data(),
          a.values().data(),
          1,
          kernels::layout::row_major};
}

template <class Plan>
void keep_block_plan(trial& t, Plan plan) {
  t.take_detour([&] { plan.update_values(t.on); });
  t.keep(kernels::to_csr(t.on, plan.result()));
}

void keep_edited(trial& t, sparse_view a) { t.keep(kernels::sort_and_merge(t.on, a)); }

template <class Matrix>
void apply_plan(trial& t, const Matrix& a, const kernels::spmv_options& options,
                std::int64_t width) {
  kernels::spmv_plan plan(t.on, a, options);
  t.take_detour([&] { plan.update_values(t.on); });
  const auto x = t.matrix(role::input, plan.cols(), width);
  plan.apply(t.on, x, t.matrix(role::output, plan.rows(), width));
}

void solve_triangle(trial& t, kernels::triangle half, const kernels::triangular_options& options) {
  kernels::triangular_plan plan(t.on, half, t.a(), options);
  t.take_detour([&] { plan.update_values(t.on); });
  const auto b = t.matrix(role::input, t.rows, 2);
  plan.apply(t.on, b, t.matrix(role::output, t.rows, 2));
}

}  // namespace

std::span<const table_line> sparse_operations() {
  using kernels::mode, kernels::triangle;
  using offset = any_types::offset;
  constexpr unsigned moves = sparse | local | linear, graph = sparse | square | local;
  constexpr unsigned edits_diagonal = sparse | local | needs_diagonal;
  constexpr unsigned solves = sparse | square | needs_diagonal | local | inverse | updates;
  static constexpr table_line table[] = {
      {"validate", sparse, [](trial& t) { kernels::validate(t.on, t.a()); }},
      {"spmv", moves | trusts,
       [](trial& t) {
         const auto a = t.a();
         const auto x = t.in(t.cols);
         kernels::spmv(t.on, 2, a, x, 0, t.out(t.rows));
       }},
      {"transposed spmv", moves,
       [](trial& t) {
         const auto a = t.a();
         const auto x = t.in(t.rows);
         kernels::spmv(t.on, mode::transposed, 2, a, x, 0, t.out(t.cols));
       }},
      {"residual", sparse | local | trusts,
       [](trial& t) {
         const auto a = t.a();
         const auto b = t.in(t.rows), x = t.in(t.cols);
         kernels::residual(t.on, a, b, x, t.out(t.rows));
       }},
      {"spmv_plan", moves | updates, [](trial& t) { apply_plan(t, t.a(), {}, 1); }},
      {"adjoint spmv_plan of three vectors", moves | updates,
       [](trial& t) { apply_plan(t, t.a(), {.mode = mode::adjoint}, 3); }},
      {"spmv_plan in low memory", moves | updates,
       [](trial& t) { apply_plan(t, t.a(), {.low_memory = true}, 2); }},
      {"spmv_plan of blocks", sparse | linear,
       [](trial& t) { apply_plan(t, kernels::to_bsr(t.on, t.a(), 2), {}, 1); }},
      {"jacobi_step", sparse | square | local,
       [](trial& t) {
         const kernels::spmv_plan plan(t.on, t.a());
         const auto d = t.in(t.rows), b = t.in(t.rows), x = t.in(t.cols);
         plan.jacobi_step(t.on, 2, d, b, x, t.out(t.rows));
       }},
      {"apply_dot", moves,
       [](trial& t) {
         const kernels::spmv_plan plan(t.on, t.a());
         const auto x = t.in(t.cols), w = t.in(t.rows), y = t.out(t.rows);
         plan.apply_dot(t.on, x, w, y, t.out(1));
       }},
      {"triangular_plan", solves, [](trial& t) { solve_triangle(t, triangle::lower, {}); }},
      {"transposed triangular sweeps", solves,
       [](trial& t) {
         solve_triangle(t, triangle::upper, {.mode = mode::transposed, .sweeps = 2});
       }},

      {"to_csr of triplets", moves,
       [](trial& t) {
         const auto a = t.a();
         const auto rows = kernels::copy_to<space>(t.on, t.indices(t.row_indices()));
         t.keep(kernels::to_csr(t.on, kernels::coo_view<T, space, any_index, offset>(
                                          t.rows, t.cols, a.nnz(), rows.data(),
                                          a.column_indices().data(), a.values().data())));
       }},
      {"to_csr of a dense matrix", any_shape | by_value,
       [](trial& t) {
         t.keep(kernels::to_csr<any_index, offset>(t.on, t.matrix(role::input, t.rows, 3)));
       }},
      {"to_csc and back", moves,
       [](trial& t) { t.keep(kernels::to_csr(t.on, kernels::to_csc(t.on, t.a()))); }},
      {"to_bsr and back", moves,
       [](trial& t) { t.keep(kernels::to_csr(t.on, kernels::to_bsr(t.on, t.a(), 2))); }},
      {"to_coo", moves,
       [](trial& t) {
         const auto coo = kernels::to_coo(t.on, t.a());
         t.keep_integers(coo.row_indices());
         t.keep_integers(coo.column_indices());
         t.keep_values(coo.values());
       }},
      {"to_dense", moves,
       [](trial& t) {
         const std::int64_t rows = std::min<std::int64_t>(t.rows, 36);
         const auto a = t.a();
         if (rows == t.rows)
           return kernels::to_dense(t.on, a, t.matrix(role::output, rows, t.cols));
         kernels::to_dense(t.on, kernels::extract_submatrix(t.on, a, 0, 0, t.rows, 3),
                           t.matrix(role::output, t.rows, 3));
       }},
      {"detect_block_size", sparse,
       [](trial& t) { t.keep_integer(kernels::detect_block_size(t.on, t.a())); }},
      {"convert_indices", moves | trusts,
       [](trial& t) {
         auto a = kernels::convert_indices<any_index, offset>(
             t.on, kernels::convert_indices<std::int64_t>(t.on, t.a()));
         keep_edited(t, a);
       }},
      {"to_zero_based", 0,
       [](trial& t) { t.keep_integers(kernels::to_zero_based(t.on, t.indices(t.rows, 1, 2))); }},

      {"get_diagonal", moves | trusts,
       [](trial& t) {
         const auto a = t.a();
         kernels::get_diagonal(t.on, a, t.out(std::min(t.rows, t.cols)));
       }},
      {"row_sums", moves | trusts,
       [](trial& t) {
         const auto a = t.a();
         kernels::row_sums(t.on, a, t.out(t.rows));
       }},
      {"row_norms", sparse | local,
       [](trial& t) {
         const auto a = t.a();
         kernels::row_norms(t.on, kernels::norm_kind::two, a, t.real_out(t.rows));
       }},
      {"scale_rows", moves | trusts,
       [](trial& t) {
         const auto a = t.a(role::edited);
         kernels::scale_rows(t.on, t.in(t.rows), a);
         keep_edited(t, a);
       }},
      {"scale_columns", moves | trusts,
       [](trial& t) {
         const auto a = t.a(role::edited);
         kernels::scale_columns(t.on, t.in(t.cols), a);
         keep_edited(t, a);
       }},
      {"sddmm", sparse,
       [](trial& t) {
         const auto a = t.a(role::edited);
         const auto x = t.matrix(role::input, t.rows, 3), y = t.matrix(role::input, 3, t.cols);
         kernels::sddmm(t.on, 2, x, y, 3, a);
         keep_edited(t, a);
       }},
      {"set_diagonal", edits_diagonal,
       [](trial& t) {
         const auto a = t.a(role::edited);
         kernels::set_diagonal(t.on, t.in(std::min(t.rows, t.cols)), a);
         keep_edited(t, a);
       }},
      {"shift_diagonal", edits_diagonal,
       [](trial& t) {
         const auto a = t.a(role::edited);
         kernels::shift_diagonal(t.on, 2, a);
         keep_edited(t, a);
       }},
      {"impose_dirichlet", edits_diagonal | square,
       [](trial& t) {
         const auto a = t.a(role::edited);
         const auto b = t.both(t.rows);
         kernels::impose_dirichlet(t.on, t.indices(t.rows / 3, 1, 3), t.in(t.rows / 3), a, b);
         keep_edited(t, a);
       }},

      {"sort_and_merge", moves, [](trial& t) { t.keep(kernels::sort_and_merge(t.on, t.a())); }},
      {"with_diagonal", moves, [](trial& t) { t.keep(kernels::with_diagonal(t.on, t.a())); }},
      {"drop_small", sparse | by_value,
       [](trial& t) { t.keep(kernels::drop_small(t.on, t.a(), 1)); }},
      {"permute", moves,
       [](trial& t) {
         t.keep(kernels::permute(t.on, t.a(), t.indices(t.rows, t.rows - 1, -1),
                                 t.indices(t.cols, t.cols - 1, -1)));
       }},
      {"extract_submatrix by lists", moves,
       [](trial& t) {
         t.keep(kernels::extract_submatrix(t.on, t.a(), t.indices(t.rows / 2, 0, 2),
                                           t.indices(t.cols / 2, t.cols - 1, -1)));
       }},
      {"extract_submatrix", moves,
       [](trial& t) {
         t.keep(kernels::extract_submatrix(t.on, t.a(), t.rows / 4, t.cols / 4, t.rows / 2,
                                           t.cols / 2));
       }},
      {"extract_triangle", moves,
       [](trial& t) { t.keep(kernels::extract_triangle(t.on, triangle::upper, t.a(), -1)); }},
      {"extract_diagonal_blocks", moves | square,
       [](trial& t) {
         const auto a = t.a();
         kernels::extract_diagonal_blocks(t.on, a, t.batch(role::output, 2, 2, t.rows / 2));
       }},
      {"extract_diagonal_blocks from starts", sparse | local | square,
       [](trial& t) {
         const auto a = t.a();
         kernels::extract_diagonal_blocks(t.on, a, t.indices(t.rows / 2 + 1, 0, 2),
                                          t.batch(role::output, 3, 3, t.rows / 2));
       }},

      {"add_plan", moves | updates,
       [](trial& t) {
         const auto a = t.a();
         keep_plan(t, kernels::add_plan(t.on, 2, a, 3, a));
       }},
      {"bsr_add_plan", moves | updates,
       [](trial& t) {
         const auto a = as_blocks(t.a());
         keep_block_plan(t, kernels::bsr_add_plan(t.on, 2, a, 3, a));
       }},
      {"bsr_spgemm_plan", sparse | local | updates,
       [](trial& t) {
         const auto a = as_blocks(t.a());
         keep_block_plan(t, kernels::bsr_spgemm_plan(t.on, a, a, mode::plain, mode::transposed));
       }},
      {"transpose_plan", moves | updates,
       [](trial& t) { keep_plan(t, kernels::transpose_plan(t.on, t.a())); }},
      {"assembly_plan", moves,
       [](trial& t) {
         const auto a = t.a();
         kernels::assembly_plan<T, space, any_index, offset> plan(
             t.on, t.rows, t.cols, t.indices(t.row_indices()),
             t.indices(download(t.on, a.column_indices())));
         plan.add_values(t.on, a.values());
         t.keep(plan.result());
         plan.set_values(t.on, a.values());
         t.keep(plan.result());
       }},
      {"spgemm_plan", sparse | square | local | updates,
       [](trial& t) {
         const auto a = t.a();
         keep_plan(t, kernels::spgemm_plan(t.on, a, a));
       }},
      {"transposed spgemm_plan with positions", sparse | local | updates,
       [](trial& t) {
         const auto a = t.a();
         keep_plan(t, kernels::spgemm_plan(t.on, a, a,
                                           {.b_mode = mode::transposed, .keep_positions = true}));
       }},
      {"jacobi_spgemm_plan", sparse | square | local | updates,
       [](trial& t) {
         const auto a = t.a();
         keep_plan(t, kernels::jacobi_spgemm_plan(t.on, 2, t.in(t.rows), a, a));
       }},
      {"triple_product_plan", sparse | square | local | updates,
       [](trial& t) {
         const auto a = t.a();
         keep_plan(t, kernels::triple_product_plan(t.on, a, a));
       }},

      {"color_graph", graph, [](trial& t) { t.keep(kernels::color_graph(t.on, t.a())); }},
      {"color_graph at distance 2", graph,
       [](trial& t) { t.keep(kernels::color_graph(t.on, t.a(), 2)); }},
      {"color_columns", sparse | local,
       [](trial& t) { t.keep(kernels::color_columns(t.on, t.a())); }},
      {"maximal_independent_set", graph,
       [](trial& t) { t.keep_integers(kernels::maximal_independent_set(t.on, t.a())); }},
      {"aggregate", graph, [](trial& t) { t.keep(kernels::aggregate(t.on, t.a())); }},
      {"coarse_graph", graph,
       [](trial& t) {
         list<any_index> labels;
         for (any_index i = 0; i < t.rows; ++i) labels.push_back(i / 2);
         t.keep(kernels::coarse_graph(t.on, t.a(), t.indices(labels), t.rows / 2));
       }},
      {"connected_components", graph,
       [](trial& t) { t.keep(kernels::connected_components(t.on, t.a())); }},
      {"find_patches", graph, [](trial& t) { t.keep(kernels::find_patches(t.on, t.a(), 16)); }},
      {"patch_order", graph,
       [](trial& t) { t.keep_integers(kernels::patch_order(t.on, t.a(), 16)); }},
      {"nested_dissection", graph,
       [](trial& t) { t.keep_integers(kernels::nested_dissection(t.on, t.a())); }},
      {"minimum_degree", graph | analyzes_on_host,
       [](trial& t) { t.keep_integers(kernels::minimum_degree(t.on, t.a())); }},
      {"reverse_cuthill_mckee", graph,
       [](trial& t) { t.keep_integers(kernels::reverse_cuthill_mckee(t.on, t.a())); }},
  };
  return table;
}

}  // namespace test::rules
