#include "capi/calls.hpp"

namespace test {
namespace {

list<std::string> texts_of(kernels_text_list texts) {
  return {texts.texts, texts.texts + texts.count};
}

TEST_CASE("C lists the catalogue", "[capi]") {
  int count = -1;
  for (const auto kind : {KERNELS_SOLVER_METHOD, KERNELS_PRECONDITIONER_METHOD}) {
    const auto methods = kind == KERNELS_SOLVER_METHOD ? kernels::solver_catalogue()
                                                       : kernels::preconditioner_catalogue();
    succeed(kernels_method_count(kind, &count));
    CHECK(count == std::ssize(methods));
    kernels_method_info c;
    for (int index = 0; const auto& [name, help, traits] : methods) {
      succeed(kernels_method_get_info(kind, index++, &c));
      CHECK((c.name == name && c.help == help));
      CHECK(list<int>{c.needs_symmetry, c.is_flexible, c.is_one_sided, c.varies,
                      c.takes_near_null_space, c.is_direct} ==
            list<int>{traits.needs_symmetry, traits.is_flexible, traits.is_one_sided, traits.varies,
                      traits.takes_near_null_space, traits.is_direct});
    }
    check_fails(kernels_method_get_info(kind, count, &c), "but the count is");
  }
  check_fails(kernels_method_count(static_cast<kernels_method_kind>(2), &count),
              "2 is not a kernels_method_kind");

  const auto options = kernels::option_catalogue();
  succeed(kernels_option_count(&count));
  CHECK(count == std::ssize(options));
  kernels_option_info c;
  for (int index = 0; const kernels::option_info& own : options) {
    succeed(kernels_option_get_info(index++, &c));
    CHECK(list<std::string>{c.key, c.help, c.default_value, c.range} ==
          list<std::string>{own.key, own.help, own.default_value, own.range});
    CHECK(c.kind == static_cast<kernels_option_kind>(own.kind));
    CHECK(texts_of(c.words) == own.words);
    CHECK(texts_of(c.solvers) == own.solvers);
    CHECK(texts_of(c.preconditioners) == own.preconditioners);
  }
  check_fails(kernels_option_get_info(-1, &c), "the index is -1");
}

TEST_CASE("C's settings take every key, and keep their values after a refusal", "[capi]") {
  const char* text = nullptr;
  int is_given = -1;
  for (const kernels::option_info& option : kernels::option_catalogue()) {
    if (option.kind == kernels::option_kind::group) continue;
    const char* const key = option.key.c_str();
    CAPTURE(key);
    const c_settings settings;
    succeed(kernels_settings_get(settings, key, &text));
    CHECK(text == option.default_value);
    check_fails(kernels_settings_set(settings, key, "nonsense"), "nonsense");
    succeed(kernels_settings_has(settings, key, &is_given));
    CHECK(is_given == 0);
    succeed(kernels_settings_set(settings, key, option.default_value.c_str()));
    succeed(kernels_settings_has(settings, key, &is_given));
    CHECK(is_given == 1);
  }

  const c_settings settings({{"preconditioner", "ilu"}});
  succeed(kernels_settings_set_number(settings, "tolerance", 0.1 + 0.2));
  succeed(kernels_settings_set_number(settings, "use_cuda_graph", 0));
  check_fails(kernels_settings_set_number(settings, "fill_level", 1.5), "whole number");
  check_fails(kernels_settings_set(settings, "fil_level", "1"), "fill_level");
  owned<kernels_settings, kernels_settings_destroy> copy;
  succeed(kernels_settings_copy(settings, &copy.handle));
  succeed(kernels_settings_set(copy, "omega", "1"));
  check_fails(kernels_settings_check(copy), "omega");
  succeed(kernels_settings_check(settings));
  succeed(kernels_settings_describe(settings, &text));
  CHECK(text ==
        std::string("preconditioner=ilu\ntolerance=0.30000000000000004\nuse_cuda_graph=false\n"));
}

}  // namespace
}  // namespace test
