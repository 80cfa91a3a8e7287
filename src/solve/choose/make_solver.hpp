// The entries of <kernels/solve/make_solver.hpp>.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "solve/choose/automatic.hpp"
#include "solve/choose/catalogue.hpp"
#include "solve/choose/choices.hpp"
#include "solve/choose/listing.hpp"
#include "solve/choose/single_precision.hpp"
#include "solve/least_squares/by_factors.hpp"
#include "solve/null_space.hpp"

namespace kernels::impl::choose {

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
    const solver_settings& chosen,
    [[maybe_unused]] const problem_hints<T, Space, Index, Offset>& hints) {
  using single = detail::single_t<T>;
  if constexpr (is_built_scalar<single>) {
    using copy_type = rounded_matrix<T, Space, Index, Offset>;
    constexpr double inner_tolerance = 1e-4;
    solver_settings inner = chosen;
    inner.set("tolerance", inner_tolerance).set("absolute_tolerance", 0).set("keep_history", false);
    const auto copy = std::make_shared<copy_type>(exec, plan.matrix());
    const spmv_plan<single, Space, Index, Offset> inner_plan(exec, copy->rounded(exec),
                                                             {.mode = plan.options().mode});
    const auto vectors = copy_type::in_single(exec, hints.near_null_space);
    problem_hints<single, Space, Index, Offset> inner_hints(vectors);
    inner_hints.fields = hints.fields;
    const auto solver =
        solver_named<single, Space, Index, Offset>(exec, inner_plan, inner, inner_hints);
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

/// The direct solver then preconditions GMRES, since A may annul the vectors only nearly.
template <class T, class Space, class Index, class Offset>
linear_solver<T, Space> solver_outside_null_space(
    const typename Space::exec& exec, const spmv_plan<T, Space, Index, Offset>& plan,
    const solver_settings& chosen, const problem_hints<T, Space, Index, Offset>& hints) {
  using engine = projecting_solver<T, Space, Index, Offset>;
  const auto p = std::make_shared<projector<T, Space>>(exec, hints.null_space);
  const mode how = plan.options().mode;
  stored_matrix_of(plan)->follow(exec, "make_solver", false);
  p->check_against(exec, plan);

  typename engine::recipe iteration{chosen.get("solver"), iteration_options(chosen)};
  if (iteration.method == "direct") {
    constexpr std::int64_t restart = 8;
    const auto solver = detail::direct_maker<T, Space, Index, Offset>::for_plan(
        exec, plan, nullptr, direct_options_of(chosen), iteration.options);
    iteration.m.emplace(solver);
    iteration.factors = solver.slot();
    iteration.method = "fgmres";
    iteration.options.restart = restart;
  } else if (chosen.get("preconditioner") != "none") {
    problem_hints<T, Space, Index, Offset> own = hints;
    own.null_space = {};
    iteration.m = preconditioner_named<T, Space, Index, Offset>({exec, plan.matrix(), own}, chosen)
                      .in_mode(exec, how);
  }
  return linear_solver<T, Space>(std::make_unique<engine>(exec, std::move(iteration), p, plan));
}

template <class T, class Space, class Index, class Offset>
linear_solver<T, Space> factoring_solver(const typename Space::exec& exec,
                                         const spmv_plan<T, Space, Index, Offset>& plan,
                                         const solver_settings& chosen) {
  const least_squares_options problem = least_squares_options_of(chosen);
  if (plan.rows() == plan.cols() && problem.damping == 0) {
    return detail::direct_maker<T, Space, Index, Offset>::for_plan(
        exec, plan, nullptr, direct_options_of(chosen), iteration_options(chosen));
  }
  return linear_solver<T, Space>(
      std::make_unique<least_squares::factoring_engine<T, Space, Index, Offset>>(
          exec, plan, iteration_options(chosen), problem, direct_options_of(chosen)));
}

}  // namespace kernels::impl::choose

namespace kernels::detail {

template <class T, class Space, class Index, class Offset>
solver_settings solver_makers<T, Space, Index, Offset>::choose(const exec_type& exec,
                                                               const plan_type& plan,
                                                               const solver_settings& settings,
                                                               const hints& given) {
  using namespace impl::choose;
  settings.check();
  if (settings.get("solver") != "auto" && settings.get("preconditioner") != "auto") return settings;
  solver_settings own = settings;
  const hints_with_modes all(exec, "make_solver", plan.cols(), given, own);
  const situation now = situation_of(exec, plan, all.hints, own);
  if (leaves_all_open(own)) return settings_for(*route().next(now), now, own);
  return without_auto(own, now);
}

template <class T, class Space, class Index, class Offset>
linear_solver<T, Space> solver_makers<T, Space, Index, Offset>::make(
    const exec_type& exec, const plan_type& plan, const solver_settings& settings,
    const hints& given) {
  using namespace impl::choose;
  const char* const name = "make_solver";
  settings.check();
  check_hint_shapes(name, given, plan.cols());
  stored_matrix_of(plan)->follow_copy(exec, name);
  solver_settings chosen = settings;
  const hints_with_modes all(exec, name, plan.cols(), given, chosen);
  if (leaves_all_open(chosen)) {
    return linear_solver<T, Space>(std::make_unique<automatic_engine<T, Space, Index, Offset>>(
        exec, plan, chosen,
        std::make_shared<kept_hints<T, Space, Index, Offset>>(exec, all.hints)));
  }

  const bool picks_preconditioner = chosen.get("preconditioner") == "auto";
  if (picks_preconditioner || chosen.get("solver") == "auto")
    chosen = without_auto(chosen, situation_of(exec, plan, all.hints, chosen));
  const hints taken = picks_preconditioner ? hints_taken(chosen, all.hints) : all.hints;
  const bool has_null_space = taken.null_space.size() > 0;
  const method_traits solver = traits_of_solver(chosen.get("solver"));
  if (plan.rows() != plan.cols() &&
      (chosen.get("preconditioner") != "none" || !(solver.is_direct || solver.is_least_squares))) {
    impl::fail(name, "the matrix is ", plan.rows(), " x ", plan.cols(),
               ", not square; that takes the solver lsmr, direct or auto, and no preconditioner");
  }
  if (chosen.get("damping") != "0" && !solver.is_direct && !solver.is_least_squares)
    impl::fail(name, "damping is for the solver lsmr, direct or auto, and no preconditioner");
  check_hints(name, chosen, problem_with({plan.rows(), plan.cols()}, taken), has_null_space);
  if (has_null_space) return solver_outside_null_space(exec, plan, chosen, taken);
  if (solver.is_direct) return factoring_solver(exec, plan, chosen);
  if (solver.is_least_squares) {
    return least_squares_kernels<T, Space>::lsmr(exec, plan, iteration_options(chosen),
                                                 least_squares_options_of(chosen));
  }
  if (refines_from_float(chosen)) return refining_solver(exec, plan, chosen, taken);
  return solver_named(exec, plan, chosen, taken);
}

template <class T, class Space, class Index, class Offset>
preconditioner<T, Space> solver_makers<T, Space, Index, Offset>::precondition(
    const exec_type& exec, bsr_view<const T, Space, Index, Offset> a,
    const solver_settings& settings, const hints& given) {
  using namespace impl::choose;
  const char* const name = "make_preconditioner";
  check_lone_preconditioner(settings);
  check_hint_shapes(name, given, a.cols());
  if (given.null_space.size() > 0) impl::fail(name, "a null space is for make_solver");
  solver_settings chosen = settings;
  const hints_with_modes all(exec, name, a.cols(), given, chosen);
  check_hints(name, chosen, problem_with({a.rows(), a.cols()}, all.hints), false);
  return preconditioner_named<T, Space, Index, Offset>({exec, a, all.hints}, chosen);
}

}  // namespace kernels::detail
