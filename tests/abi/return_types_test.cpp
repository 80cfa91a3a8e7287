// A symbol does not hold its function's return type, so symbols.txt would miss a change to one.
#include <kernels/core/detail/inline_entries.hpp>

#include "support/fixture.hpp"

namespace test {
namespace {

using namespace kernels;

template <class Result, class... Arguments>
std::type_identity<Result> result_of(Result (* /*function*/)(Arguments...)) {
  return {};
}
template <class Result, class Class, class... Arguments>
std::type_identity<Result> result_of(Result (Class::* /*member*/)(Arguments...)) {
  return {};
}
template <class Result, class Class, class... Arguments>
std::type_identity<Result> result_of(Result (Class::* /*member*/)(Arguments...) const) {
  return {};
}

template <class Result, class Class>
std::type_identity<Result> result_of(Result (Class::* /*member*/)() &&) {
  return {};
}

template <class Result, class... Functions>
bool all_return(Functions... functions) {
  return (... && std::is_same_v<decltype(result_of(functions)), std::type_identity<Result>>);
}

template <class Exec>
void check_instance() {
  const auto partition = [](const Exec& e) { return partition_space(e, list<double>{}); };
  const auto attach = [](const Exec& e) { return detail::attach_allocator(e, {}, {}, {}); };
  CHECK(all_return<std::vector<Exec>>(+partition));
  CHECK(all_return<Exec>(+attach, &detail::implicit_exec<Exec>::for_allocation,
                         &detail::implicit_exec<Exec>::for_copy,
                         &detail::implicit_exec<Exec>::for_change));
}

TEST_CASE("exported functions keep their return types", "[abi]") {
  using T = any_scalar;
  using index = narrowest<T>::index;
  using offset = narrowest<T>::offset;
  using plan = spmv_plan<T, host_space, index, offset>;
  using diagonal = jacobi<T, host_space>;
  using solver = cg<T, host_space>;

  CHECK(all_return<std::int64_t>(&plan::rows, &plan::cols, &diagonal::rows, &diagonal::cols));
  CHECK(all_return<std::size_t>(&plan::workspace_bytes, &diagonal::workspace_bytes,
                                &solver::workspace_bytes, &detail::requested_bytes));
  CHECK(all_return<double>(&plan::bytes_per_entry));
  CHECK(all_return<std::string>(&plan::describe));
  CHECK(std::is_same_v<decltype(std::declval<diagonal&>().inverse_diagonal()),
                       vector_view<const T, host_space>>);
  CHECK(all_return<csr_matrix<T, host_space, index, offset>>(
      &detail::generator_kernels<T, index, offset>::generate,
      &detail::sparse_files<T, index, offset>::read));
  CHECK(all_return<matrix<T, host_space>>(&detail::dense_files<T>::read));
  CHECK(all_return<const matrix_market_header&>(&matrix_market_reader::header));
  CHECK(std::is_same_v<decltype(open_bytes("")), byte_source>);
  CHECK(std::is_same_v<decltype(open_bytes("", 0)), byte_source>);

  CHECK(all_return<bool>(&is_generator_name, &host_exec::shares_processors));
  CHECK(all_return<int>(&host_exec::concurrency));
  CHECK(all_return<std::uint64_t>(&host_exec::id));
  CHECK(all_return<void*>(&detail::buffer::data));
  CHECK(all_return<std::string_view>(&detail::buffer::label));
  CHECK(all_return<std::string>(&no_device_reason));
  CHECK(all_return<std::vector<build_option>>(&build_options));
  CHECK(all_return<std::vector<device_info>>(&devices));
  CHECK(all_return<const char*>(
      &version, +[] { return to_string(event_kind{}); }, +[] { return to_string(solve_status{}); },
      +[] { return to_string(matrix_market_field{}); },
      +[] { return to_string(matrix_market_format{}); },
      +[] { return to_string(matrix_market_symmetry{}); }));
  check_instance<host_exec>();

#if KERNELS_HAS_CUDA
  check_instance<cuda_exec>();
  CHECK(all_return<cuda_exec>(
      +[] { return cuda_exec::borrow(nullptr); }, +[] { return cuda_exec::borrow(nullptr, 0); }));
  CHECK(all_return<CUstream_st*>(&cuda_exec::stream));
  CHECK(all_return<int>(&cuda_exec::device));
  CHECK(all_return<void*>(&detail::allocate_temporary));
  CHECK(all_return<std::size_t>(+[](const cuda_exec& e) { return pool_bytes(e); }));
#endif
}

TEST_CASE("solvers and preconditioners keep their return types", "[abi]") {
  using T = any_scalar;
  using I = narrowest<T>::index;
  using O = narrowest<T>::offset;
  using S = host_space;
  using solver = linear_solver<T, S>;
  using makers = detail::preconditioner_makers<T, S, I, O>;
  using plan = triangular_plan<T, S, I, O>;
  const host_exec exec;
  const csr_matrix<T, S, I, O> empty("a", 0, 0, 0);
  const spmv_plan product(exec, empty);

  CHECK(std::is_same_v<decltype(std::declval<solver>().solve(exec, vector_view<T, S>(),
                                                             vector_view<T, S>())),
                       solve_result>);
  CHECK(std::is_same_v<decltype(std::declval<solver>().solve(exec, matrix_view<T, S>(),
                                                             matrix_view<T, S>())),
                       std::vector<solve_result>>);
  CHECK(std::is_same_v<decltype(std::declval<preconditioner<T, S>&>().in_mode(exec, {})),
                       linear_operator<T, S>>);
  CHECK(std::is_same_v<decltype(product.matrix()), bsr_view<const T, S, I, O>>);
  CHECK(std::is_same_v<decltype(product.options()), spmv_options>);
  CHECK(std::is_same_v<decltype(makers::block_jacobi(exec, product.matrix(), 1)),
                       preconditioner<T, S>>);
  CHECK(all_return<preconditioner<T, S>>(&makers::jacobi, &makers::l1_jacobi, &makers::gauss_seidel,
                                         &makers::polynomial, &makers::factors));
  CHECK(all_return<solver>(&detail::solver_makers<T, S, I, O>::make));
  CHECK(all_return<preconditioner<T, S>>(&detail::solver_makers<T, S, I, O>::precondition));
  CHECK(all_return<detail::solver_method>(&detail::method_for_operators));
  CHECK(all_return<void>(&solver::set_tolerances, &detail::index_kernels<S>::count_from_zero));
  CHECK(all_return<solver_choice>(&detail::solver_makers<T, S, I, O>::choose));
  CHECK(all_return<spectrum_bounds>(&detail::spectrum_kernels<T, S>::estimate));
  CHECK(all_return<std::vector<std::string>>(&solver_names, &preconditioner_names));
  CHECK(all_return<std::int64_t>(&plan::rows, &plan::level_count));
  CHECK(all_return<std::size_t>(&plan::workspace_bytes));
  CHECK(all_return<std::string>(&preconditioner<T, S>::describe, &solver::describe_preconditioner));

  using multigrid = detail::amg_kernels<T, S>;
  CHECK(all_return<preconditioner<T, S>>(&detail::amg_maker<T, S, I, O>::make));
  CHECK(all_return<std::vector<amg_level>>(&multigrid::levels));
  CHECK(all_return<double>(&multigrid::operator_complexity));
  CHECK(all_return<matrix<T, S>>(&multigrid::rigid_body_modes));
  CHECK(all_return<matrix<real_t<T>, S>>(&detail::coordinate_generator<T>::generate));
}

TEST_CASE("the functions that make matrices and labels keep their return types", "[abi]") {
  using T = any_scalar;
  using I = narrowest<T>::index;
  using O = narrowest<T>::offset;
  using S = host_space;
  using plan = detail::matrix_plan<T, S, I, O>;
  using convert = detail::conversion_kernels<T, S, I, O>;
  using extract = detail::extraction_kernels<T, S, I, O>;
  using graph = detail::graph_kernels<S, I, O>;
  const host_exec exec;

  CHECK(all_return<std::size_t>(&plan::workspace_bytes));
  CHECK(std::is_same_v<decltype(std::declval<plan&>().result()), csr_view<T, S, I, O>>);
  CHECK(std::is_same_v<decltype(std::declval<const plan&>().result()), csr_view<const T, S, I, O>>);
  CHECK(all_return<csr_matrix<T, S, I, O>>(&plan::take_result, &convert::transpose_for_csc,
                                           &convert::from_counts, &extract::sort_and_merge,
                                           &extract::with_diagonal, &extract::drop_small,
                                           &extract::permute, &extract::extract_triangle));
  const auto are_matrices = [](const auto&... results) {
    return (... && std::is_same_v<decltype(results), const csr_matrix<T, S, I, O>&>);
  };
  const csr_matrix<T, S, I, O> empty("a", 0, 0, 0);
  CHECK(are_matrices(to_csr(exec, empty), to_csr(exec, to_csc(exec, empty)),
                     to_csr(exec, to_coo(exec, empty)), to_csr(exec, to_bsr(exec, empty, 1)),
                     to_csr<I, O>(exec, matrix<T, S>()), extract_submatrix(exec, empty, {}, {}),
                     extract_submatrix(exec, empty, 0, 0, 0, 0)));
  CHECK(all_return<coo_matrix<T, S, I, O>>(&convert::to_coo));
  CHECK(all_return<bsr_matrix<T, S, I, O>>(&convert::to_bsr));
  CHECK(all_return<int>(&convert::detect_block_size));
  CHECK(all_return<bool>(&extract::is_sorted_and_merged));
  CHECK(all_return<labeling<S, I>>(&graph::color_graph, &graph::aggregate,
                                   &graph::connected_components));
  CHECK(all_return<kernels::vector<I, S>>(&graph::maximal_independent_set,
                                          &graph::reverse_cuthill_mckee));
  CHECK(all_return<csr_matrix<O, S, I, O>>(&graph::coarse_graph));
}

}  // namespace
}  // namespace test
