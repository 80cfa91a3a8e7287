// The entries of <kernels/solve/amg.hpp>.
#pragma once

#include <cstdint>
#include <vector>

#include <kernels/solve/amg.hpp>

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

}  // namespace kernels::impl::amg

namespace kernels::detail {

template <class T, class Space, class Index, class Offset>
preconditioner<T, Space> amg_maker<T, Space, Index, Offset>::make(
    const typename Space::exec& exec, bsr_view<const T, Space, Index, Offset> a, const hints& given,
    const amg_options& options) {
  const char* const name = given.has_gradient ? impl::amg::ams_name : impl::amg::amg_name;
  amg_options chosen = options;
  if (chosen.block_size == 0) chosen.block_size = a.block_size();
  if (given.has_gradient) chosen.block_size = 1;
  if (chosen.folded_rows == 0 && Space::kind != memory_kind::host)
    chosen.folded_rows = impl::amg::amg_tuning::folded_rows_on_gpu;
  impl::amg::check_options(name, chosen);
  impl::validate_square(name, exec, a);
  if (a.rows() % chosen.block_size != 0) {
    impl::fail(name, "the block size ", chosen.block_size, " does not divide the ", a.rows(),
               " rows");
  }
  impl::amg::check_near_null_space(given.near_null_space, a.rows());
  impl::amg::check_coarsening(chosen, given.near_null_space.extent(1));
  if (given.has_gradient) impl::amg::check_edge_elements(exec, given, a.rows());
  return impl::preconditioner_with<impl::amg::amg_engine>(exec, name, a, given, chosen);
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
