// The entries of <kernels/solve/make_solver.hpp>.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "solve/choose/catalogue.hpp"
#include "solve/choose/choices.hpp"
#include "solve/choose/listing.hpp"
#include "solve/choose/single_precision.hpp"
#include "solve/symmetry.hpp"
#include "sparse/format/inverse_diagonal.hpp"
#include "sparse/merge/derived_csr.hpp"

namespace kernels::impl::choose {

template <class Exec, class T, class Index, class Offset>
diagonal_survey survey_diagonal(const Exec& exec, const char* label, raw_bsr<T, Index, Offset> a) {
  return reduce(exec, label, a.blocks.rows * a.size,
                terms_of<diagonal_survey>([=] KERNELS_ON_BACKEND(std::int64_t row) {
                  const T entry = diagonal_entry(a, row);
                  return diagonal_survey{!is_usable_inverse(divide(T{1}, entry)),
                                         real_part(entry) > 0, real_part(entry) <= 0};
                }));
}

/// The settings name a preconditioner of the catalogue.
template <class T, class Space, class Index, class Offset>
preconditioner<T, Space> preconditioner_named(
    const preconditioner_request<T, Space, Index, Offset>& request,
    const solver_settings& settings) {
  std::optional<preconditioner<T, Space>> made;
  preconditioner_entries::with(settings.get("preconditioner"), [&]<class Entry>(Entry entry) {
    typename Entry::options options;
    for (const option& row : entry.rows(options)) row.read(entry.info().name, settings);
    made.emplace(entry.make(request, options));
  });
  if (!made) fail("make_preconditioner", "the settings name no preconditioner");
  return std::move(*made);
}

template <class T, class Space, class Index, class Offset>
linear_solver<T, Space> solver_named(const typename Space::exec& exec,
                                     const spmv_plan<T, Space, Index, Offset>& plan,
                                     const solver_settings& chosen,
                                     const problem_hints<T, Space, Index, Offset>& hints) {
  std::optional<linear_operator<T, Space>> m;
  if (chosen.get("preconditioner") != "none") {
    m = preconditioner_named<T, Space, Index, Offset>({exec, plan.matrix(), hints}, chosen)
            .in_mode(exec, plan.options().mode);
  }
  return detail::solver_kernels<T, Space>::named(exec, chosen.get("solver"), plan,
                                                 m ? &*m : nullptr, iteration_options(chosen));
}

template <class T, class Space, class Index, class Offset>
linear_solver<T, Space> refining_solver(
    const typename Space::exec& exec, const spmv_plan<T, Space, Index, Offset>& plan,
    const solver_settings& chosen, [[maybe_unused]] matrix_view<const T, Space> near_null_space) {
  using single = detail::single_t<T>;
  if constexpr (is_built_scalar<single>) {
    using copy_type = rounded_matrix<T, Space, Index, Offset>;
    constexpr double inner_tolerance = 1e-4;
    solver_settings inner = chosen;
    inner.set("tolerance", inner_tolerance).set("absolute_tolerance", 0).set("keep_history", false);
    const auto copy = std::make_shared<copy_type>(exec, plan.matrix());
    const spmv_plan<single, Space, Index, Offset> inner_plan(exec, copy->rounded(exec),
                                                             {.mode = plan.options().mode});
    const auto vectors = copy_type::in_single(exec, near_null_space);
    const auto solver =
        solver_named<single, Space, Index, Offset>(exec, inner_plan, inner, vectors.view());
    return detail::solver_kernels<T, Space>::refining(
        exec, plan,
        slot_with<detail::solver_engine<single, Space>>(
            std::make_unique<single_precision_engine<copy_type, single, Space>>(
                copy, std::move(solver.slot()->state))),
        iteration_options(chosen));
  } else {
    fail("make_solver", "refining from float needs ", complex_number<T> ? "complex_float" : "float",
         " in KERNELS_SCALARS");
  }
}

}  // namespace kernels::impl::choose

namespace kernels::detail {

template <class T, class Space, class Index, class Offset>
solver_settings solver_makers<T, Space, Index, Offset>::choose(const exec_type& exec,
                                                               const plan_type& plan,
                                                               const solver_settings& settings) {
  const char* const name = "make_solver";
  settings.check();
  impl::check_square(name, plan.rows(), plan.cols());
  const bool picks_solver = settings.get("solver") == "auto";
  if (!picks_solver && settings.get("preconditioner") != "auto") return settings;
  const impl::choose::diagonal_survey diagonal =
      impl::choose::survey_diagonal(exec, name, impl::native(plan.matrix()));
  bool is_hermitian = false;
  if (picks_solver && diagonal.unusable == 0 && diagonal.negative == 0) {
    const auto rows = impl::expanded_csr(exec, name, plan.matrix());
    const auto sorted = impl::sorted_csr(exec, name, rows.view());
    is_hermitian = !impl::first_unmirrored_entry(exec, name, sorted.raw()).found();
  }
  return impl::choose::without_auto(settings, diagonal, is_hermitian);
}

template <class T, class Space, class Index, class Offset>
linear_solver<T, Space> solver_makers<T, Space, Index, Offset>::make(
    const exec_type& exec, const plan_type& plan, const solver_settings& settings,
    const hints& given) {
  const solver_settings chosen = choose(exec, plan, settings);
  impl::choose::check_hints("make_solver", chosen, given.near_null_space.extent(1),
                            given.has_gradient);
  if (impl::choose::traits_of_solver(chosen.get("solver")).is_direct) {
    return direct_maker<T, Space, Index, Offset>::for_plan(exec, plan,
                                                           impl::choose::direct_options_of(chosen),
                                                           impl::choose::iteration_options(chosen));
  }
  if (impl::choose::refines_from_float(chosen))
    return impl::choose::refining_solver(exec, plan, chosen, given.near_null_space);
  return impl::choose::solver_named(exec, plan, chosen, given);
}

template <class T, class Space, class Index, class Offset>
preconditioner<T, Space> solver_makers<T, Space, Index, Offset>::precondition(
    const exec_type& exec, bsr_view<const T, Space, Index, Offset> a,
    const solver_settings& settings, const hints& given) {
  impl::choose::check_lone_preconditioner(settings);
  impl::choose::check_hints("make_preconditioner", settings, given.near_null_space.extent(1),
                            given.has_gradient);
  return impl::choose::preconditioner_named<T, Space, Index, Offset>({exec, a, given}, settings);
}

}  // namespace kernels::detail
