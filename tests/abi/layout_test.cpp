// The layout of all that crosses between a program and the library, on 64-bit Linux. A released
// number never changes: a new member takes its room from `reserved`.
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>

#include <kernels/core/detail/inline_entries.hpp>

#include "support/fixture.hpp"

namespace test {
namespace {

using namespace kernels;
using numbers = list<std::size_t>;

template <class T, class... Members>
numbers offsets_and_size(Members T::*... members) {
  const T object{};
  const auto address = [](const auto& part) { return reinterpret_cast<std::uintptr_t>(&part); };
  return {address(object.*members) - address(object)..., sizeof(T)};
}

template <class... Enumerators>
bool count_from_zero(Enumerators... values) {
  int next = 0;
  return (... && (sizeof(values) == 4 && static_cast<int>(values) == next++));
}

/// Shows the order of private members.
template <class T>
numbers words_of(const T& object) {
  numbers words(sizeof(T) / sizeof(std::size_t));
  std::memcpy(words.data(), static_cast<const void*>(&object), sizeof(T));
  return words;
}

std::size_t word(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

TEST_CASE("public structs keep their layout", "[abi]") {
  using header = matrix_market_header;
  CHECK(offsets_and_size(&header::format, &header::field, &header::symmetry, &header::rows,
                         &header::cols, &header::entries,
                         &header::table_line) == numbers{0, 4, 8, 16, 24, 32, 40, 64});
  CHECK(offsets_and_size(&matrix_market_options::symmetry, &matrix_market_options::field) ==
        numbers{0, 4, 32});
  CHECK(offsets_and_size(&build_option::name, &build_option::value) == numbers{0, 32, 64});
  CHECK(offsets_and_size(&device_info::name, &device_info::compute_capability,
                         &device_info::multiprocessors, &device_info::memory_bytes,
                         &device_info::ordinal) == numbers{0, 32, 36, 40, 48, 112});
  using request = memory_request;
  CHECK(offsets_and_size(&request::bytes, &request::alignment, &request::stream, &request::device,
                         &request::label) == numbers{0, 8, 16, 24, 32, 80});
  using event = profiling_event;
  CHECK(offsets_and_size(&event::kind, &event::label, &event::instance, &event::stream,
                         &event::device, &event::memory, &event::data,
                         &event::bytes) == numbers{0, 8, 24, 32, 40, 44, 48, 56, 96});
}

TEST_CASE("what solvers take and return keeps its layout", "[abi]") {
  using options = solver_options;
  CHECK(offsets_and_size(&options::tolerance, &options::absolute_tolerance,
                         &options::max_iterations, &options::restart, &options::spectrum,
                         &options::monitor_interval, &options::keep_history,
                         &options::use_cuda_graph, &options::sum_across_processes) ==
        numbers{0, 8, 16, 24, 32, 48, 56, 57, 64, 192});
  CHECK(offsets_and_size(&spectrum_bounds::lowest, &spectrum_bounds::highest) == numbers{0, 8, 16});
  using result = solve_result;
  CHECK(offsets_and_size(&result::status, &result::iterations, &result::relative_residual,
                         &result::hint, &result::history, &result::inner_iterations,
                         &result::scaled_residual) == numbers{0, 8, 16, 24, 56, 80, 88, 120});
  CHECK(offsets_and_size(&solve_progress::iterations, &solve_progress::relative_residual,
                         &solve_progress::column) == numbers{0, 8, 16, 40});
  using batch = batch_solver_options;
  CHECK(offsets_and_size(&batch::tolerance, &batch::absolute_tolerance, &batch::max_iterations,
                         &batch::restart, &batch::preconditioner) == numbers{0, 8, 16, 24, 32, 80});
  using member = member_result;
  CHECK(offsets_and_size(&member::status, &member::singular_row, &member::iterations,
                         &member::relative_residual,
                         &member::scaled_residual) == numbers{0, 4, 8, 16, 24, 32});
  using inner = detail::inner_solver<double, host_space>;
  CHECK(offsets_and_size(&inner::solve, &inner::update, &inner::describe) ==
        numbers{0, 32, 64, 96});

  CHECK(offsets_and_size(&triangular_options::mode, &triangular_options::diagonal,
                         &triangular_options::sweeps) == numbers{0, 4, 8, 48});
  CHECK(offsets_and_size(&gauss_seidel_options::direction, &gauss_seidel_options::omega) ==
        numbers{0, 8, 48});
  CHECK(offsets_and_size(&polynomial_options::steps, &polynomial_options::spectrum,
                         &polynomial_options::spectrum_ratio) == numbers{0, 8, 24, 64});
  using factors = factor_options;
  CHECK(offsets_and_size(&factors::fill_level, &factors::relative_shift,
                         &factors::triangular_sweeps, &factors::drop_tolerance,
                         &factors::fill_ratio,
                         &factors::pattern_sweeps) == numbers{0, 8, 16, 24, 32, 40, 96});
  using choice = solver_choice;
  CHECK(offsets_and_size(&choice::solver, &choice::preconditioner, &choice::iteration,
                         &choice::refine_from_float, &choice::block_size, &choice::omega,
                         &choice::polynomial, &choice::factors, &choice::amg, &choice::reason) ==
        numbers{0, 32, 64, 256, 260, 264, 272, 336, 432, 536, 824});
  using multigrid = amg_options;
  CHECK(offsets_and_size(&multigrid::block_size, &multigrid::aggregation, &multigrid::cycle,
                         &multigrid::smoother, &multigrid::smoothing_steps,
                         &multigrid::coarsest_rows, &multigrid::folded_rows,
                         &multigrid::float_values, &multigrid::strength_threshold) ==
        numbers{0, 4, 8, 12, 16, 20, 24, 28, 32, 104});
  CHECK(offsets_and_size(&amg_level::rows, &amg_level::nnz, &amg_level::bytes) ==
        numbers{0, 8, 16, 48});
}

TEST_CASE("what the headers pass to the library keeps its layout", "[abi]") {
  using untyped = detail::untyped_view;
  CHECK(offsets_and_size(&untyped::data, &untyped::kind, &untyped::element_bytes, &untyped::rank,
                         &untyped::extents,
                         &untyped::strides) == numbers{0, 8, 16, 24, 32, 56, 80});
  using request = detail::buffer_request;
  CHECK(offsets_and_size(&request::label, &request::kind, &request::element_bytes,
                         &request::alignment, &request::rank,
                         &request::extents) == numbers{0, 16, 24, 32, 40, 48, 56});
#if KERNELS_HAS_CUDA
  using job = detail::device_job;
  CHECK(offsets_and_size(&job::label, &job::launch, &job::context, &job::scratch_bytes,
                         &job::result_on_host,
                         &job::result_bytes) == numbers{0, 16, 24, 32, 40, 48, 88});
#endif
}

TEST_CASE("views and arrays keep their layout", "[abi]") {
  std::array<double, 6> values{};
  std::array<std::int32_t, 6> offsets{};
  std::array<std::int32_t, 6> columns{};
  using dense = matrix_view<double, host_space>;
  using sparse = csr_view<double, host_space>;
  CHECK(words_of(dense::strided(values.data(), {2, 3}, {1, 4})) ==
        numbers{word(values.data()), 2, 3, 1, 4});
  CHECK(words_of(sparse(2, 3, 4, offsets.data(), columns.data(), values.data())) ==
        numbers{2, 3, 4, word(offsets.data()), word(columns.data()), word(values.data())});
  // These decide whether an argument travels in registers.
  CHECK(std::is_trivially_copyable_v<dense>);
  CHECK(std::is_trivially_copyable_v<sparse>);

  const csr_matrix<double, host_space> a("a", 2, 3, 4);
  const numbers words = words_of(a);
  REQUIRE(words.size() == 16);
  CHECK(numbers{words[0], words[2], words[7], words[12], words[13]} ==
        numbers{3, word(a.row_offsets().data()), word(a.column_indices().data()),
                word(a.values().data()), 4});
  CHECK(sizeof(matrix<double, host_space>) == 56);
}

TEST_CASE("the operands of dense kernels keep their layout", "[abi]") {
  using coefficient = detail::coefficient<std::complex<double>, host_space>;
  CHECK(numbers{offsetof(coefficient, stored), offsetof(coefficient, value), sizeof(coefficient)} ==
        numbers{0, 80, 96});
  using destination = detail::destination<float, host_space>;
  CHECK(offsets_and_size(&destination::values, &destination::is_returned) == numbers{0, 24, 32});
  CHECK(std::bit_cast<std::int32_t>(member_status{}) == 0);
  CHECK(std::bit_cast<std::int32_t>(member_status::failed_at(4)) == 5);
}

TEST_CASE("the operands of sparse products keep their layout", "[abi]") {
  CHECK(offsets_and_size(&spmv_options::mode, &spmv_options::low_memory,
                         &spmv_options::float_values) == numbers{0, 4, 5, 40});
  using operands = detail::spmv_operands<double, host_space>;
  CHECK(offsets_and_size(&operands::form, &operands::alpha, &operands::beta, &operands::x,
                         &operands::y, &operands::z, &operands::w,
                         &operands::dot) == numbers{0, 8, 16, 24, 64, 104, 144, 168, 192});
  using form = detail::spmv_form;
  CHECK(count_from_zero(form::product, form::residual, form::jacobi_step, form::product_and_dot));

  const bsr_matrix<double, host_space> a({}, "a", 2, 3, 4, 5, layout::row_major);
  CHECK(words_of(a.view()) == numbers{2, 3, 4, word(a.row_offsets().data()),
                                      word(a.column_indices().data()), word(a.values().data()),
                                      5 + (std::int64_t{1} << 32)});
  CHECK(std::is_trivially_copyable_v<decltype(a.view())>);
}

TEST_CASE("the operands and results of matrix operations keep their layout", "[abi]") {
  CHECK(offsets_and_size(&spgemm_options::a_mode, &spgemm_options::b_mode,
                         &spgemm_options::keep_positions,
                         &spgemm_options::symbolic_only) == numbers{0, 4, 8, 9, 48});
  using triple = triple_product_options;
  CHECK(offsets_and_size(&triple::p_mode, &triple::keep_positions, &triple::symbolic_only) ==
        numbers{0, 4, 5, 40});
  using labels = labeling<host_space>;
  CHECK(offsets_and_size(&labels::labels, &labels::count) == numbers{0, 40, 64});

  coo_matrix<double, host_space> a({}, "a", 2, 3, 4);
  const numbers arrays{word(a.row_indices().data()), word(a.column_indices().data()),
                       word(a.values().data())};
  CHECK(words_of(a.view()) == numbers{2, 3, 4, arrays[0], arrays[1], arrays[2]});
  const numbers words = words_of(a);
  REQUIRE(words.size() == 17);
  CHECK(numbers{words[0], words[1], words[3], words[8], words[13]} ==
        numbers{2, 3, arrays[0], arrays[1], arrays[2]});
  const csc_view<double, host_space> by_columns(2, 3, 4, a.row_indices().data(),
                                                a.column_indices().data(), a.values().data());
  CHECK(words_of(by_columns) == numbers{3, 2, 4, arrays[0], arrays[1], arrays[2]});
  using lasting = detail::lasting_csr<double, host_space, int, int>;
  CHECK(words_of(lasting(by_columns.transposed())) == words_of(by_columns));
  CHECK(std::is_trivially_copyable_v<decltype(a.view())>);
  CHECK(std::is_trivially_copyable_v<csc_view<double, host_space>>);
  CHECK(std::is_trivially_copyable_v<lasting>);
}

TEST_CASE("an operator keeps its layout", "[abi]") {
  struct wide {
    static std::int64_t rows() { return 2; }
    static std::int64_t cols() { return 3; }
    void operator()(const host_exec& /*exec*/, vector_view<const double, host_space> /*x*/,
                    vector_view<double, host_space> /*y*/) const {}
  };
  const numbers words = words_of(linear_operator<double, host_space>(wide{}));
  REQUIRE(words.size() == 22);
  CHECK(numbers{words[0], words[1], words[8], words[12], words[16], words[18], words[19] % 256,
                words[20], words[21]} == numbers{2, 3, 0, 0, 0, 0, 0, 0, 0});
}

TEST_CASE("classes keep their size", "[abi]") {
  using index = narrowest<any_scalar>::index;
  using offset = narrowest<any_scalar>::offset;
  for (const std::size_t handle :
       {sizeof(host_exec), sizeof(device_space::exec), sizeof(detail::buffer),
        sizeof(profiling_hook), sizeof(matrix_market_reader), sizeof(cg<any_scalar, host_space>),
        sizeof(spmv_plan<any_scalar, host_space, index, offset>),
        sizeof(spgemm_plan<any_scalar, host_space, index, offset>),
        sizeof(jacobi_spgemm_plan<any_scalar, host_space, index, offset>),
        sizeof(triple_product_plan<any_scalar, host_space, index, offset>),
        sizeof(add_plan<any_scalar, host_space, index, offset>),
        sizeof(transpose_plan<any_scalar, host_space, index, offset>),
        sizeof(assembly_plan<any_scalar, host_space, index, offset>),
        sizeof(triangular_plan<any_scalar, host_space, index, offset>),
        sizeof(jacobi<any_scalar, host_space>)}) {
    CHECK(handle == 8);
  }
  CHECK(numbers{sizeof(error), sizeof(argument_error), sizeof(size_error), sizeof(allocation_error),
                sizeof(device_error), sizeof(library_error), sizeof(singular_error),
                sizeof(file_error)} == numbers{16, 16, 16, 16, 16, 16, 32, 24});
}

TEST_CASE("enumerators keep their values", "[abi]") {
  CHECK(count_from_zero(memory_kind::host, memory_kind::device, memory_kind::managed,
                        memory_kind::pinned));
  CHECK(count_from_zero(layout::column_major, layout::row_major, layout::interleaved));
  CHECK(count_from_zero(batch_preconditioner::jacobi, batch_preconditioner::none));
  CHECK(count_from_zero(mode::plain, mode::transposed, mode::adjoint, mode::conjugated));
  CHECK(count_from_zero(triangle::lower, triangle::upper));
  CHECK(count_from_zero(diagonal_kind::stored, diagonal_kind::unit));
  CHECK(count_from_zero(side::left, side::right));
  CHECK(count_from_zero(norm_kind::one, norm_kind::two, norm_kind::infinity));
  CHECK(count_from_zero(small_diagonal::drop, small_diagonal::keep));
  CHECK(count_from_zero(location::device, location::host));
  CHECK(count_from_zero(advice::none, advice::read_mostly, advice::prefer_device,
                        advice::prefer_host, advice::accessed_by_device, advice::accessed_by_host));
  CHECK(count_from_zero(event_kind::allocate, event_kind::free, event_kind::kernel,
                        event_kind::copy, event_kind::fence));
  CHECK(count_from_zero(solve_status::converged, solve_status::iteration_limit,
                        solve_status::breakdown, solve_status::non_finite, solve_status::stagnated,
                        solve_status::stopped));
  using method = detail::solver_method;
  CHECK(count_from_zero(method::cg, method::minres, method::bicgstab, method::gmres, method::fgmres,
                        method::chebyshev));
  using factors = detail::factor_kind;
  CHECK(count_from_zero(factors::lu, factors::cholesky, factors::threshold_lu));
  CHECK(count_from_zero(sweep_direction::symmetric, sweep_direction::forward,
                        sweep_direction::backward));
  CHECK(count_from_zero(amg_aggregation::smoothed, amg_aggregation::plain));
  CHECK(count_from_zero(amg_cycle::v, amg_cycle::w));
  CHECK(count_from_zero(amg_smoother::chebyshev, amg_smoother::l1_jacobi,
                        amg_smoother::gauss_seidel));
  CHECK(count_from_zero(amg_update::all, amg_update::keep_prolongators));
  CHECK(count_from_zero(matrix_market_format::coordinate, matrix_market_format::array));
  CHECK(count_from_zero(matrix_market_field::real, matrix_market_field::integer,
                        matrix_market_field::pattern, matrix_market_field::complex,
                        matrix_market_field::unsigned_integer, matrix_market_field::automatic));
  CHECK(count_from_zero(matrix_market_banner::required, matrix_market_banner::optional));
  CHECK(count_from_zero(matrix_market_symmetry::general, matrix_market_symmetry::symmetric,
                        matrix_market_symmetry::skew_symmetric, matrix_market_symmetry::hermitian));
}

}  // namespace
}  // namespace test
