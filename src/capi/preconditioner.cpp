#include "capi/options.hpp"

namespace kernels::capi {
namespace {

kernels_preconditioner new_preconditioner(kernels_exec exec, kernels_sparse_matrix a,
                                          const kernels_settings_handle& chosen) {
  kernels_preconditioner made = nullptr;
  with_sparse_types(held(a, "a").types(), [&]<class T, class Space, class... Indices>() {
    const auto matrix = view_of<T, Space, Indices...>(a->arrays);
    auto object = make_preconditioner(exec_for<Space>(exec), matrix, chosen.settings,
                                      hints_of(chosen, detail::as_blocks(matrix)));
    made = new kernels_preconditioner_handle{
        {}, a->types(), shared(std::move(object), a->owner, chosen.lasting())};
  });
  return made;
}

}  // namespace
}  // namespace kernels::capi

using namespace kernels::capi;

kernels_status kernels_preconditioner_from_settings(kernels_exec exec, kernels_sparse_matrix a,
                                                    kernels_settings settings,
                                                    kernels_preconditioner* m) {
  return guarded(__func__, [&] {
    auto& made = cleared(m, "m");
    made = new_preconditioner(exec, a, held(settings, "settings"));
  });
}

kernels_status kernels_preconditioner_create(kernels_exec exec, kernels_sparse_matrix a,
                                             const char* name,
                                             const kernels_solver_options* options,
                                             kernels_preconditioner* m) {
  return guarded(__func__, [&] {
    auto& made = cleared(m, "m");
    made = new_preconditioner(exec, a, converted(nullptr, &given(name, "name"), options));
  });
}

kernels_status kernels_preconditioner_apply(kernels_exec exec, kernels_preconditioner m,
                                            kernels_mode mode, kernels_vector x, kernels_vector y) {
  return guarded(__func__, [&] {
    with_object<kernels::preconditioner>(m, "m", [&]<class T, class Space>(auto& object) {
      object.apply(exec_for<Space>(exec), static_cast<kernels::mode>(mode),
                   view_of<const T, Space>(x, "x"), view_of<T, Space>(y, "y"));
    });
  });
}

kernels_status kernels_preconditioner_apply_half(kernels_exec exec, kernels_preconditioner m,
                                                 kernels_preconditioner_half half, kernels_vector x,
                                                 kernels_vector y) {
  return guarded(__func__, [&] {
    with_object<kernels::preconditioner>(m, "m", [&]<class T, class Space>(auto& object) {
      object.apply_half(exec_for<Space>(exec), static_cast<kernels::preconditioner_half>(half),
                        view_of<const T, Space>(x, "x"), view_of<T, Space>(y, "y"));
    });
  });
}

kernels_status kernels_preconditioner_update_values(kernels_exec exec, kernels_preconditioner m) {
  return guarded(__func__, [&] {
    with_object<kernels::preconditioner>(m, "m", [&]<class T, class Space>(auto& object) {
      object.update_values(exec_for<Space>(exec));
    });
  });
}

kernels_status kernels_preconditioner_describe(kernels_preconditioner m, const char** text) {
  return guarded(__func__, [&] {
    with_object<kernels::preconditioner>(m, "m", [&]<class T, class Space>(auto& object) {
      given(text, "text") = (m->text = object.describe()).c_str();
    });
  });
}

kernels_status kernels_preconditioner_destroy(kernels_preconditioner m) {
  return destroy(__func__, m);
}
