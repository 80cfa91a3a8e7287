#include <kernels/dense/factor.hpp>
#include <kernels/solve/eigenpairs.hpp>

#include "capi/options.hpp"

struct kernels_eigenpairs_handle : kernels::capi::handle_mark<8> {
  static constexpr const char* type_name = "kernels_eigenpairs";
  kernels_eigen_result result;
  kernels::capi::shared_object object;  ///< into which the result points
};

namespace kernels::capi {
namespace {

kernels_eigen_options checked(const kernels_eigen_options* options) {
  if (options == nullptr) return {};
  check_size<kernels_eigen_options>(options->size);
  if (options->part < KERNELS_LOWEST || options->part > KERNELS_NEAR_SHIFT)
    refuse(KERNELS_ARGUMENT_ERROR, static_cast<int>(options->part),
           " is not a kernels_spectrum_part");
  if (options->part != KERNELS_NEAR_SHIFT && options->shift != 0)
    refuse(KERNELS_ARGUMENT_ERROR, "a shift goes with the part KERNELS_NEAR_SHIFT");
  return *options;
}

template <class T, class Space, class Matrix, class Hints>
kernels_eigenpairs new_pairs(kernels_exec exec, const Matrix& k, const Matrix* m,
                             std::int64_t count, const kernels_settings_handle& chosen,
                             const kernels_eigen_options& options, Hints& hints) {
  static_assert(static_cast<int>(detail::spectrum_part::highest) == KERNELS_HIGHEST &&
                static_cast<int>(detail::spectrum_part::near_shift) == KERNELS_NEAR_SHIFT);
  hints.first_guess = columns_of<T, Space>(options.first_guess, "the first guess", k.rows());
  hints.constraints = columns_of<T, Space>(options.constraints, "the constraints", k.rows());
  if (options.preconditioner != nullptr)
    hints.preconditioner = operator_in<T, Space>(options.preconditioner, "the preconditioner");
  if (options.monitor != nullptr) {
    hints.monitor = [options](const eigen_progress& progress) {
      const kernels_solve_progress told{progress.iterations, progress.residual};
      return options.monitor(options.monitor_context, &told) == 0;
    };
  }
  shared_object object = shared(
      detail::find_pairs(exec_for<Space>(exec), k,
                         {static_cast<detail::spectrum_part>(options.part), count, options.shift},
                         chosen.settings, hints, m));
  auto& found = *static_cast<eigen_result<T, Space>*>(object.get());
  const std::int64_t held_count = std::ssize(found.values);
  return new kernels_eigenpairs_handle{
      {},
      {static_cast<kernels_solve_status>(found.status), found.iterations, held_count,
       described(vector_view<real_t<T>, host_space>(found.values.data(), held_count)),
       described(vector_view<T, Space>(found.vectors.data(), found.vectors.size())),
       described(vector_view<double, host_space>(found.residuals.data(), held_count)),
       described(vector_view<double, host_space>(found.uncertainties.data(), held_count)),
       found.is_proved_complete ? 1 : 0, found.method.c_str(), found.hint.c_str()},
      std::move(object)};
}

kernels_settings_handle settings_or_defaults(kernels_settings settings) {
  return settings == nullptr ? kernels_settings_handle{} : held(settings, "settings");
}

template <class T, class Space>
matrix_view<T, Space> square_of(const kernels_vector& entries, const char* name, std::int64_t n) {
  check_contiguous(entries, name);
  if (n == 0 ? entries.size != 0 : entries.size % n != 0 || entries.size / n != n) {
    refuse(KERNELS_ARGUMENT_ERROR, "there are ", n, " values, so ", name, " must be ", n, " x ", n,
           ", but it has ", entries.size, " entries");
  }
  return {view_of<T, Space>(entries, name).data(), n, n};
}

}  // namespace
}  // namespace kernels::capi

using namespace kernels::capi;

kernels_status kernels_eigen_options_init(kernels_eigen_options* options, size_t size) {
  return guarded(__func__, [&] {
    check_size<kernels_eigen_options>(size);
    given(options, "options") = {};
    options->size = size;
  });
}

kernels_status kernels_eigenpairs_find(kernels_exec exec, kernels_sparse_matrix k,
                                       kernels_sparse_matrix m, int64_t count,
                                       kernels_settings settings,
                                       const kernels_eigen_options* options,
                                       kernels_eigenpairs* pairs) {
  return guarded(__func__, [&] {
    auto& made = cleared(pairs, "pairs");
    const kernels_settings_handle chosen = settings_or_defaults(settings);
    with_sparse_types(held(k, "k").types(), [&]<class T, class Space, class... Indices>() {
      const auto blocks_of = [](kernels_sparse_matrix a) {
        return kernels::detail::as_blocks(view_of<T, Space, Indices...>(held(a, "m").arrays));
      };
      const auto stiffness = blocks_of(k), mass = blocks_of(m == nullptr ? k : m);
      kernels::eigen_hints<T, Space, Indices...> hints;
      static_cast<kernels::problem_hints<T, Space, Indices...>&>(hints) =
          hints_of(chosen, stiffness);
      made = new_pairs<T, Space>(exec, stiffness, m == nullptr ? nullptr : &mass, count, chosen,
                                 checked(options), hints);
    });
  });
}

kernels_status kernels_eigenpairs_find_for_operators(kernels_exec exec, kernels_operator k,
                                                     kernels_operator m, int64_t count,
                                                     kernels_settings settings,
                                                     const kernels_eigen_options* options,
                                                     kernels_eigenpairs* pairs) {
  return guarded(__func__, [&] {
    auto& made = cleared(pairs, "pairs");
    const kernels_settings_handle chosen = settings_or_defaults(settings);
    check_no_hints(chosen, "a search with operators");
    with_object<kernels::linear_operator>(k, "k", [&]<class T, class Space>(auto& stiffness) {
      kernels::eigen_hints<T, Space> hints;
      made = new_pairs<T, Space>(exec, stiffness,
                                 m == nullptr ? nullptr : &operator_in<T, Space>(m, "m"), count,
                                 chosen, checked(options), hints);
    });
  });
}

kernels_status kernels_eigenpairs_get_result(kernels_eigenpairs pairs,
                                             kernels_eigen_result* result) {
  return guarded(__func__, [&] { given(result, "result") = held(pairs, "pairs").result; });
}

kernels_status kernels_eigenpairs_destroy(kernels_eigenpairs pairs) {
  return destroy(__func__, pairs);
}

kernels_status kernels_generalized_eigen(kernels_exec exec, kernels_triangle half, kernels_vector a,
                                         kernels_vector b, kernels_vector values,
                                         kernels_vector vectors) {
  return guarded(__func__, [&] {
    with_dense_types({a.type, a.space}, [&]<class T, class Space>() {
      using dense = kernels::detail::factor_kernels<T, Space>;
      const auto found = view_of<kernels::real_t<T>, Space>(values, "values");
      const auto left = square_of<const T, Space>(a, "a", found.size());
      const bool with_vectors = vectors.size != 0;
      const auto columns = with_vectors ? square_of<T, Space>(vectors, "vectors", found.size())
                                        : typename dense::output();
      const auto part = static_cast<kernels::triangle>(half);
      if (b.size == 0)
        return dense::symmetric_eigen(exec_for<Space>(exec), part, left, found, with_vectors,
                                      columns);
      dense::generalized_eigen(exec_for<Space>(exec), part, left,
                               square_of<const T, Space>(b, "b", found.size()), found, with_vectors,
                               columns);
    });
  });
}
