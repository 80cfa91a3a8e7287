// The library's calls, for arrays whose types are known only at run time. None needs the GIL.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "operators.hpp"

namespace kernels::python {

using option_texts = std::map<std::string, std::string>;
using maybe_report = std::optional<report_function>;

inline solver_settings settings_from(const option_texts& options, const maybe_report& report = {}) {
  solver_settings settings;
  for (const auto& [key, value] : options) settings.set(key, value);
  settings.monitor = watcher(report);
  return settings;
}

/// By the names of the members of `eigen_hints`.
struct any_hints {
  std::map<std::string, any_array> arrays;
  std::map<std::string, any_matrix> matrices;

  template <class T, class Space, class Index = std::int32_t>
  eigen_hints<T, Space, Index> typed() const {
    const auto named = [&](const char* name) {
      return arrays.contains(name) ? arrays.at(name) : any_array();
    };
    eigen_hints<T, Space, Index> hints;
    hints.near_null_space = named("near_null_space").template columns<const T, Space>();
    hints.null_space = named("null_space").template columns<const T, Space>();
    hints.first_guess = named("v0").template columns<const T, Space>();
    hints.constraints = named("constraints").template columns<const T, Space>();
    hints.coordinates = named("coordinates").template columns<const real_t<T>, Space>();
    hints.fields = named("fields").template entries<const Index, Space>();
    hints.has_gradient = matrices.contains("gradient");
    if (hints.has_gradient) hints.gradient = matrices.at("gradient").view<T, Space, Index>();
    if (matrices.contains("schur_matrix"))
      hints.schur_matrix = matrices.at("schur_matrix").view<T, Space, Index>();
    return hints;
  }
};

/// Waits if either array is on the host.
inline void copy_array(const instance& where, const any_array& from, const any_array& to) {
  with_types<std::int32_t, std::int64_t>(from, [&]<class T, class From>() {
    with_space(to.is_on_gpu, [&]<class To>() {
      const auto& exec = where.on<std::conditional_t<std::is_same_v<From, host_space>, To, From>>();
      kernels::copy(exec, from.columns<const T, From>(), to.columns<T, To>());
      if (!std::is_same_v<From, To>) exec.fence("copy");
    });
  });
}

/// x, or a copy of it if it is on the host and the instance on a GPU.
inline any_array staged(const instance& where, const any_array& x) {
  if (x.is_on_gpu || !where.gpu) return x;
  return with_types<std::int32_t, std::int64_t>(x, [&]<class T, class Space>() {
    auto copy = copy_to<device_space>(where.on<device_space>(), x.columns<const T, host_space>());
    where.on<device_space>().fence("copy");
    return owning(std::move(copy));
  });
}

inline operator_pointer make_plan(const instance& where, const any_matrix& a, bool float_values) {
  return with_view(
      where, a,
      [&]<class T, class Space, class Index>(const auto& exec, auto view) -> operator_pointer {
        return std::make_unique<typed_operator<T, Space>>(
            spmv_plan(exec, view, {.float_values = float_values}));
      });
}

inline operator_pointer make_named_preconditioner(const instance& where, const any_matrix& a,
                                                  const any_hints& hints,
                                                  const option_texts& options) {
  return with_view(
      where, a,
      [&]<class T, class Space, class Index>(const auto& exec, auto view) -> operator_pointer {
        return std::make_unique<typed_operator<T, Space>>(make_preconditioner(
            exec, view, settings_from(options), hints.typed<T, Space, Index>()));
      });
}

/// Of the scalar of `like`.
inline operator_pointer make_callback(const instance& where, any_array like, std::int64_t rows,
                                      std::int64_t cols, const apply_function& function) {
  like.is_on_gpu = where.gpu.has_value();
  return with_types(like, [&]<class T, class Space>() -> operator_pointer {
    return std::make_unique<typed_operator<T, Space>>(
        python_operator<T, Space>{{rows, cols}, function});
  });
}

inline operator_pointer make_matrix_solver(const instance& where, const any_matrix& a,
                                           const any_hints& hints, const option_texts& options,
                                           const maybe_report& report) {
  return with_view(
      where, a,
      [&]<class T, class Space, class Index>(const auto& exec, auto view) -> operator_pointer {
        return std::make_unique<typed_solver<T, Space>>(
            make_solver(exec, spmv_plan(exec, view), settings_from(options, report),
                        hints.typed<T, Space, Index>()));
      });
}

/// `m` may be null.
inline operator_pointer make_operator_solver(const instance& where, const any_operator& a,
                                             const any_operator* m, const option_texts& options) {
  return with_types(a.sample(), [&]<class T, class Space>() -> operator_pointer {
    const auto& exec = where.on<Space>();
    const solver_settings settings = settings_from(options);
    return std::make_unique<typed_solver<T, Space>>(
        m == nullptr ? make_solver(exec, typed<T, Space>(a), settings)
                     : make_solver(exec, typed<T, Space>(a), typed<T, Space>(*m), settings));
  });
}

struct any_pairs {
  solve_status status;
  std::string hint;
  std::vector<double> values;
  any_array vectors;
};

struct pair_search {
  detail::wanted_pairs wanted;
  any_hints hints;
  const any_operator* preconditioner;  ///< or null
  option_texts options;
  maybe_report report;

  template <class T, class Space, class Index, class K>
  any_pairs run(const typename Space::exec& exec, const K& k, const std::optional<K>& m) const {
    auto own = hints.typed<T, Space, Index>();
    own.monitor = watcher(report);
    if (preconditioner != nullptr) own.preconditioner = typed<T, Space>(*preconditioner);
    auto found =
        detail::find_pairs(exec, k, wanted, settings_from(options, report), own, m ? &*m : nullptr);
    return {found.status,
            found.hint,
            {found.values.begin(), found.values.end()},
            owning(std::move(found.vectors))};
  }

  // In both, `m` may be null.
  any_pairs of_matrices(const instance& where, const any_matrix& k, const any_matrix* m) const {
    return with_view(where, k, [&]<class T, class Space, class Index>(const auto& exec, auto view) {
      return run<T, Space, Index>(
          exec, view, m == nullptr ? std::nullopt : std::optional(m->view<T, Space, Index>()));
    });
  }
  any_pairs of_operators(const instance& where, const any_operator& k,
                         const any_operator* m) const {
    return with_types(k.sample(), [&]<class T, class Space>() {
      return run<T, Space, std::int32_t>(
          where.on<Space>(), typed<T, Space>(k),
          m == nullptr ? std::nullopt : std::optional(typed<T, Space>(*m)));
    });
  }
};

/// A·B, or Aᴴ·B·A.
inline any_matrix multiply(const instance& where, const any_matrix& a, const any_matrix& b,
                           bool is_triple) {
  return with_view(where, a, [&]<class T, class Space, class Index>(const auto& exec, auto view) {
    const auto other = b.view<T, Space, Index>();
    return owning(is_triple ? triple_product(exec, mode::adjoint, view, other)
                            : spgemm(exec, view, other));
  });
}

inline any_array run_on_graph(const instance& where, const any_matrix& a, const std::string& call) {
  return with_view(where, a, [&]<class T, class Space, class Index>(const auto& exec, auto view) {
    if (call == "color_graph") return owning(color_graph(exec, view).labels);
    if (call == "minimum_degree") return owning(minimum_degree(exec, view));
    if (call == "nested_dissection") return owning(nested_dissection(exec, view));
    return owning(reverse_cuthill_mckee(exec, view));
  });
}

}  // namespace kernels::python
