// The catalogue as C structs, whose texts point into one lasting copy of it.
#include <vector>

#include <kernels/solve/catalogue.hpp>

#include "capi/errors.hpp"

namespace kernels::capi {
namespace {

static_assert(static_cast<int>(option_kind::real) == KERNELS_REAL_OPTION &&
              static_cast<int>(option_kind::integer) == KERNELS_INTEGER_OPTION &&
              static_cast<int>(option_kind::flag) == KERNELS_FLAG_OPTION &&
              static_cast<int>(option_kind::word) == KERNELS_WORD_OPTION &&
              static_cast<int>(option_kind::group) == KERNELS_GROUP_OPTION);

class lasting_catalogue {
 public:
  /// Never destroyed, so that the texts last while a program exits.
  static const lasting_catalogue& instance() {
    static const auto* const only = new lasting_catalogue;
    return *only;
  }

  const std::vector<method_info>& methods(kernels_method_kind kind) const {
    if (kind != KERNELS_SOLVER_METHOD && kind != KERNELS_PRECONDITIONER_METHOD)
      refuse(KERNELS_ARGUMENT_ERROR, static_cast<int>(kind), " is not a kernels_method_kind");
    return kind == KERNELS_SOLVER_METHOD ? solvers_ : preconditioners_;
  }
  const std::vector<kernels_option_info>& options() const { return c_options_; }

 private:
  lasting_catalogue() {
    for (const option_info& option : options_) {
      c_options_.push_back(
          {option.key.c_str(), option.help.c_str(), static_cast<kernels_option_kind>(option.kind),
           option.default_value.c_str(), option.range.c_str(), keep_list(option.words),
           keep_list(option.solvers), keep_list(option.preconditioners)});
    }
  }

  kernels_text_list keep_list(const detail::plain_vector<std::string>& texts) {
    std::vector<const char*>& list = lists_.emplace_back();
    for (const std::string& text : texts) list.push_back(text.c_str());
    return {list.data(), static_cast<int>(list.size())};
  }

  std::vector<method_info> solvers_ = solver_catalogue();
  std::vector<method_info> preconditioners_ = preconditioner_catalogue();
  std::vector<option_info> options_ = option_catalogue();
  std::vector<std::vector<const char*>> lists_;
  std::vector<kernels_option_info> c_options_;
};

template <class Row>
const Row& catalogue_row(const std::vector<Row>& rows, int index) {
  if (index < 0 || index >= std::ssize(rows))
    refuse(KERNELS_ARGUMENT_ERROR, "the index is ", index, ", but the count is ", rows.size());
  return rows[static_cast<std::size_t>(index)];
}

}  // namespace
}  // namespace kernels::capi

using namespace kernels::capi;

kernels_status kernels_method_count(kernels_method_kind kind, int* count) {
  return guarded(__func__, [&] {
    given(count, "count") = static_cast<int>(lasting_catalogue::instance().methods(kind).size());
  });
}

kernels_status kernels_method_get_info(kernels_method_kind kind, int index,
                                       kernels_method_info* info) {
  return guarded(__func__, [&] {
    const auto& [name, help, traits] =
        catalogue_row(lasting_catalogue::instance().methods(kind), index);
    given(info, "info") = {name.c_str(),
                           help.c_str(),
                           int{traits.needs_symmetry},
                           int{traits.is_flexible},
                           int{traits.is_one_sided},
                           int{traits.varies},
                           int{traits.takes_near_null_space},
                           int{traits.needs_gradient},
                           int{traits.is_direct},
                           int{traits.is_least_squares},
                           int{traits.needs_fields}};
  });
}

kernels_status kernels_option_count(int* count) {
  return guarded(__func__, [&] {
    given(count, "count") = static_cast<int>(lasting_catalogue::instance().options().size());
  });
}

kernels_status kernels_option_get_info(int index, kernels_option_info* info) {
  return guarded(__func__, [&] {
    given(info, "info") = catalogue_row(lasting_catalogue::instance().options(), index);
  });
}
