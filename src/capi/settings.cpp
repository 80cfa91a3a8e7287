#include "capi/settings.hpp"

namespace kernels::capi {

void check_no_hints(const kernels_settings_handle& chosen, const char* user) {
  if (chosen.has_hints()) {
    refuse(KERNELS_ARGUMENT_ERROR, user,
           " makes no preconditioner, so it has no use for the near-null space or any other hint");
  }
}

reduction_hook hook_for(kernels_sum_function sum, void* context) {
  if (sum == nullptr) return {};
  return [sum, context](auto sums) {
    const callback_watch watch;
    watch.check("sum_across_processes", sum(context, sums.data(), sums.size()));
  };
}

}  // namespace kernels::capi

using namespace kernels::capi;

kernels_status kernels_settings_create(kernels_settings* settings) {
  return guarded(__func__, [&] {
    auto& made = cleared(settings, "settings");
    made = new kernels_settings_handle;
  });
}

kernels_status kernels_settings_copy(kernels_settings settings, kernels_settings* copy) {
  return guarded(__func__, [&] {
    auto& made = cleared(copy, "copy");
    made = new kernels_settings_handle(held(settings, "settings"));
  });
}

kernels_status kernels_settings_set(kernels_settings settings, const char* key, const char* value) {
  return guarded(__func__, [&] {
    held(settings, "settings").settings.set(&given(key, "key"), &given(value, "value"));
  });
}

kernels_status kernels_settings_set_number(kernels_settings settings, const char* key,
                                           double value) {
  return guarded(__func__,
                 [&] { held(settings, "settings").settings.set(&given(key, "key"), value); });
}

kernels_status kernels_settings_set_sum_across_processes(kernels_settings settings,
                                                         kernels_sum_function sum, void* context) {
  return guarded(__func__, [&] {
    held(settings, "settings").settings.sum_across_processes = hook_for(sum, context);
  });
}

kernels_status kernels_settings_set_near_null_space(kernels_settings settings,
                                                    kernels_vector columns) {
  return guarded(__func__, [&] { held(settings, "settings").near_null_space = columns; });
}

kernels_status kernels_settings_set_gradient(kernels_settings settings,
                                             kernels_sparse_matrix gradient,
                                             kernels_vector coordinates) {
  return guarded(__func__, [&] {
    held(settings, "settings").gradient =
        gradient == nullptr ? std::nullopt : std::optional(held(gradient, "gradient"));
    settings->coordinates = coordinates;
  });
}

kernels_status kernels_settings_set_null_space(kernels_settings settings, kernels_vector columns) {
  return guarded(__func__, [&] { held(settings, "settings").null_space = columns; });
}

kernels_status kernels_settings_set_fields(kernels_settings settings, kernels_vector fields) {
  return guarded(__func__, [&] { held(settings, "settings").fields = fields; });
}

kernels_status kernels_settings_set_schur_matrix(kernels_settings settings,
                                                 kernels_sparse_matrix s) {
  return guarded(__func__, [&] {
    held(settings, "settings").schur_matrix =
        s == nullptr ? std::nullopt : std::optional(held(s, "s"));
  });
}

kernels_status kernels_settings_has(kernels_settings settings, const char* key, int* is_given) {
  return guarded(__func__, [&] {
    given(is_given, "is_given") =
        held(settings, "settings").settings.has(&given(key, "key")) ? 1 : 0;
  });
}

kernels_status kernels_settings_get(kernels_settings settings, const char* key,
                                    const char** value) {
  return guarded(__func__, [&] {
    auto& own = held(settings, "settings");
    given(value, "value") = (own.value = own.settings.get(&given(key, "key"))).c_str();
  });
}

kernels_status kernels_settings_describe(kernels_settings settings, const char** text) {
  return guarded(__func__, [&] {
    auto& own = held(settings, "settings");
    own.text.clear();
    for (const auto& [key, value] : own.settings.given())
      own.text.append(key).append("=").append(value).append("\n");
    given(text, "text") = own.text.c_str();
  });
}

kernels_status kernels_settings_check(kernels_settings settings) {
  return guarded(__func__, [&] { held(settings, "settings").settings.check(); });
}

kernels_status kernels_settings_destroy(kernels_settings settings) {
  return destroy(__func__, settings);
}
