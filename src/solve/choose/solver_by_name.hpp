// The constructors of `linear_solver` that pick an engine. They are apart from make_solver.hpp, so
// that one unit compiles the methods' kernels and another the preconditioners'.
#pragma once

#include <memory>

#include "solve/choose/catalogue.hpp"
#include "solve/choose/choices.hpp"
#include "solve/choose/listing.hpp"
#include "solve/krylov/engine.hpp"
#include "solve/krylov/refinement.hpp"

namespace kernels {

template <class T, class Space>
linear_solver<T, Space> detail::solver_kernels<T, Space>::named(const exec_type& exec,
                                                                std::string_view method,
                                                                const op& a, const op* m,
                                                                const solver_options& options) {
  std::unique_ptr<solver_engine<T, Space>> made;
  impl::choose::solver_entries::with(method, [&]<class Entry>(Entry /*entry*/) {
    if constexpr (!impl::choose::has_own_options<Entry>)
      made = impl::krylov::krylov_engine<Entry, T, Space>::make(exec, {a, m}, options);
  });
  if (!made) impl::fail("make_solver", "there is no solver ", impl::quote(method));
  return linear_solver<T, Space>(std::move(made));
}

template <class T, class Space>
linear_solver<T, Space> detail::solver_kernels<T, Space>::for_operators(
    const exec_type& exec, const op& a, const op* m, const solver_settings& settings) {
  solver_settings chosen =
      impl::choose::for_operators(settings, m != nullptr && m->engine().varies());
  if (a.rows() != a.cols() && m == nullptr && settings.get("solver") == "auto")
    chosen.set("solver", "lsmr");
  if (chosen.get("solver") == "lsmr") {
    if (m != nullptr) impl::fail("make_solver", "the solver lsmr takes no preconditioner");
    return least_squares_kernels<T, Space>::lsmr(exec, a, impl::choose::iteration_options(chosen),
                                                 impl::choose::least_squares_options_of(chosen));
  }
  return named(exec, chosen.get("solver"), a, m, impl::choose::iteration_options(chosen));
}

template <class T, class Space>
linear_solver<T, Space> detail::solver_kernels<T, Space>::refining(
    const exec_type& exec, const op& a,
    std::shared_ptr<slot<solver_engine<single_t<T>, Space>>> inner, const solver_options& options) {
  return linear_solver<T, Space>(
      impl::krylov::refinement_engine<T, Space>::make(exec, a, std::move(inner), options));
}

}  // namespace kernels
