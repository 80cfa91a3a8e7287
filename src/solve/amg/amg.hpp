// The entries of <kernels/solve/amg.hpp> and <kernels/solve/ranks.hpp>.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <kernels/solve/amg.hpp>
#include <kernels/solve/ranks.hpp>

#include "solve/amg/engine.hpp"

namespace kernels::impl::amg {

template <class T, class Space>
multigrid_engine<T, Space>& multigrid_of(const preconditioner<T, Space>& m) {
  auto* const engine = dynamic_cast<multigrid_engine<T, Space>*>(&alive(amg_name, m.slot()));
  if (engine == nullptr)
    fail(amg_name, "another kind of preconditioner was moved into this object");
  return *engine;
}

template <class T, class Space>
void check_near_null_space(matrix_view<const T, Space> vectors, std::int64_t rows) {
  check_operand(amg_name, "the near-null space", vectors);
  if (vectors.extent(1) == 0) return;
  if (vectors.extent(0) != rows) {
    fail(amg_name, "A has ", rows, " rows, but the near-null space is ", vectors.extent(0), " x ",
         vectors.extent(1));
  }
  if (vectors.extent(1) > most_node_unknowns) {
    fail(amg_name, "the near-null space may have ", most_node_unknowns, " columns, but has ",
         vectors.extent(1));
  }
}

template <class T, class Space, class Index, class Offset>
void check_edge_elements(const typename Space::exec& exec,
                         const problem_hints<T, Space, Index, Offset>& given, std::int64_t rows) {
  if (given.gradient.rows() != rows) {
    fail(ams_name, "A has ", rows, " rows, but the gradient is ", given.gradient.rows(), " x ",
         given.gradient.cols(), "; it needs a row for each edge");
  }
  check_operand(ams_name, "coordinates", given.coordinates);
  check_coordinates(exec, ams_name, native(given.coordinates));
  if (given.coordinates.extent(0) != given.gradient.cols()) {
    fail(ams_name, "the gradient has columns for ", given.gradient.cols(),
         " nodes, but the coordinates have rows for ", given.coordinates.extent(0));
  }
  validate_matrix("ams, in the gradient", exec, given.gradient);
  check_edges(exec, native(given.gradient));
}

/// With what the backend and the matrix decide.
template <class Space>
amg_options completed(const char* name, amg_options options, int block_size, std::int64_t rows) {
  constexpr bool is_host = Space::kind == memory_kind::host;
  if (options.block_size == 0) options.block_size = block_size;
  if (options.folded_rows == 0 && !is_host) options.folded_rows = amg_tuning::folded_rows_on_gpu;
  if (options.gathered_rows == 0) {
    options.gathered_rows =
        is_host ? amg_tuning::gathered_rows_on_host : amg_tuning::gathered_rows_on_gpu;
  }
  check_options(name, options);
  if (rows % options.block_size != 0)
    fail(name, "the block size ", options.block_size, " does not divide the ", rows, " rows");
  return options;
}

template <class T, class Space, class Index, class Offset>
void check_rank_rows(const typename Space::exec& exec,
                     const rank_rows<T, Space, Index, Offset>& a) {
  validate_matrix("amg, in the diagonal block", exec, a.diagonal);
  check_square(amg_name, a.diagonal.rows(), a.diagonal.cols());
  validate_matrix("amg, in the off-diagonal block", exec, a.off_diagonal);
  check_operand(amg_name, "ghost_columns", a.ghost_columns);
  if (a.off_diagonal.rows() != a.diagonal.rows() ||
      a.off_diagonal.cols() != a.ghost_columns.size()) {
    fail(amg_name, "there are ", a.diagonal.rows(), " rows and ", a.ghost_columns.size(),
         " ghost columns, but the off-diagonal block is ", a.off_diagonal.rows(), " x ",
         a.off_diagonal.cols());
  }
}

}  // namespace kernels::impl::amg

namespace kernels::detail {

template <class T, class Space, class Index, class Offset>
preconditioner<T, Space> amg_maker<T, Space, Index, Offset>::make(
    const typename Space::exec& exec, bsr_view<const T, Space, Index, Offset> a, const hints& given,
    const amg_options& options) {
  const char* const name = given.has_gradient ? impl::amg::ams_name : impl::amg::amg_name;
  impl::validate_square(name, exec, a);
  amg_options chosen = options;
  if (given.has_gradient) chosen.block_size = 1;
  chosen = impl::amg::completed<Space>(name, chosen, a.block_size(), a.rows());
  impl::amg::check_near_null_space(given.near_null_space, a.rows());
  impl::amg::check_coarsening(chosen, given.near_null_space.extent(1));
  if (given.has_gradient) impl::amg::check_edge_elements(exec, given, a.rows());
  return impl::preconditioner_with<impl::amg::amg_engine>(exec, name, a, given, chosen);
}

template <class T, class Space, class Index, class Offset>
preconditioner<T, Space> ranks_maker<T, Space, Index, Offset>::make(
    const typename Space::exec& exec, const rank_rows<T, Space, Index, Offset>& a,
    const solver_settings& settings, vectors near_null_space) {
  using namespace impl::amg;
  using engine_type = amg_engine<T, Space, Index, Offset>;
  const auto ranks = std::make_shared<rank_group>(a.ranks);
  std::unique_ptr<engine_type> engine;
  ranks->together([&] {
    const std::int64_t rows = a.diagonal.rows();
    check_rank_rows(exec, a);
    const amg_options options = completed<Space>(amg_name, options_of(settings), 1, rows);
    check_near_null_space(near_null_space, rows);
    auto given = impl::native(near_null_space);
    given.rows = rows;
    given.cols = agreed_width(*ranks, options, rows, given.cols);
    check_coarsening(options, given.cols);
    auto own = std::make_unique<typename engine_type::shared_rows>(
        exec, ranks, impl::native(a.diagonal), impl::native(a.off_diagonal), a.ghost_columns,
        options.block_size);
    own->watch.add(a.diagonal);
    own->watch.add(a.off_diagonal);
    engine = std::make_unique<engine_type>(exec, std::move(own), given, options);
    engine->update_values(exec);
  });
  return preconditioner<T, Space>(std::move(engine));
}

template <class T, class Space>
void amg_kernels<T, Space>::update(const exec_type& exec, preconditioner<T, Space>& m,
                                   amg_update what) {
  impl::amg::check_update(what);
  impl::amg::multigrid_of(m).next_update = what;
  m.update_values(exec);
}

template <class T, class Space>
std::vector<amg_level> amg_kernels<T, Space>::levels(const preconditioner<T, Space>& m) {
  return impl::amg::multigrid_of(m).levels();
}

template <class T, class Space>
double amg_kernels<T, Space>::operator_complexity(const preconditioner<T, Space>& m) {
  return impl::amg::operator_complexity_of(levels(m));
}

template <class T, class Space>
matrix<T, Space> amg_kernels<T, Space>::rigid_body_modes(
    const exec_type& exec, matrix_view<const real_t<T>, Space> coordinates) {
  const char* const name = "rigid_body_modes";
  impl::check_operand(name, "coordinates", coordinates);
  const std::int64_t nodes = coordinates.extent(0), axes = coordinates.extent(1);
  impl::amg::check_coordinates(exec, name, impl::native(coordinates));
  matrix<T, Space> modes(exec, without_initializing, name, axes * nodes, axes == 2 ? 3 : 6);
  impl::amg::write_rigid_body_modes(exec, impl::native(coordinates), impl::native(modes.view()));
  exec.fence(name);
  return modes;
}

}  // namespace kernels::detail
