// The entries of <kernels/solve/settings.hpp>.
#include <kernels/solve/settings.hpp>

#include <algorithm>
#include <utility>

#include "core/message.hpp"
#include "solve/choose/listing.hpp"

namespace kernels::impl::choose {
namespace {

constexpr const char* settings_name = "solver_settings";
/// Each level of solvers within solvers is a level of recursion.
constexpr int most_group_depth = 16;
constexpr std::size_t most_compared_letters = 100;

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

/// Levenshtein's, without regard to the case of what was typed. A letter that was left out costs
/// little, so that "maxit" is near "max_iterations".
std::size_t edit_distance(std::string_view typed, std::string_view known) {
  constexpr std::size_t left_out = 1, wrong = 4;
  std::vector<std::size_t> row(known.size() + 1);
  for (std::size_t j = 0; j < row.size(); ++j) row[j] = j * left_out;
  for (char letter : typed.substr(0, most_compared_letters)) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    std::size_t diagonal = std::exchange(row[0], row[0] + wrong);
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == known[j - 1] ? 0 : wrong);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + wrong, row[j - 1] + left_out}));
    }
  }
  return row.back();
}

std::string nearest_key(std::string_view typed) {
  const auto distance = [&](const listed_option& each) {
    return edit_distance(typed, each.info.key);
  };
  return std::ranges::min_element(listed_options(), {}, distance)->info.key;
}

/// The option that a key names, after any groups in front of it.
const listed_option& option_named(std::string_view key) {
  std::string_view rest = key;
  for (int depth = 0; depth <= most_group_depth; ++depth) {
    if (const listed_option* const found = find_option(rest)) return *found;
    const auto group = std::ranges::find_if(listed_options(), [&](const listed_option& each) {
      return each.info.kind == option_kind::group && rest.starts_with(each.info.key + ".");
    });
    if (group == listed_options().end()) {
      fail(settings_name, "there is no option ", quote(key), "; the nearest is ",
           quote(concat(key.substr(0, key.size() - rest.size()), nearest_key(rest))));
    }
    rest.remove_prefix(group->info.key.size() + 1);
  }
  fail(settings_name, "groups may nest ", most_group_depth, " deep, and ", quote(key),
       " is deeper");
}

/// The group that a key is directly in may have a default of its own.
std::string default_of(std::string_view key) {
  const option_info& info = option_named(key).info;
  if (key.size() == info.key.size()) return info.default_value;
  for (const auto& own :
       option_named(key.substr(0, key.size() - info.key.size() - 1)).row.group_defaults()) {
    if (own.key == info.key) return own.value;
  }
  return info.default_value;
}

void check_taken(const listed_option& listed, const std::string& groups, const std::string& solver,
                 const std::string& preconditioner) {
  if (listed.info.is_taken_by(solver, preconditioner)) return;
  const option_info& info = listed.info;
  if (!info.solvers.empty() && !info.preconditioners.empty()) {
    fail(settings_name, groups, info.key, " needs ", groups, "solver ", alternatives(info.solvers),
         " or ", groups, "preconditioner ", alternatives(info.preconditioners), ", but those are ",
         solver, " and ", preconditioner);
  }
  const bool is_solvers = info.preconditioners.empty();
  fail(settings_name, groups, info.key, " needs ", groups,
       is_solvers ? "solver " : "preconditioner ",
       alternatives(is_solvers ? info.solvers : info.preconditioners), ", but that is ",
       is_solvers ? solver : preconditioner);
}

/// `groups` are the keys in front of these settings, each with its dot.
void check_within(const solver_settings& settings, const std::string& groups) {
  const std::string solver = settings.get("solver"),
                    preconditioner = settings.get("preconditioner");
  if (traits_of_solver(solver).needs_symmetry &&
      traits_of_preconditioner(preconditioner).is_one_sided) {
    fail(settings_name, solver, " needs a symmetric preconditioner, which ", preconditioner,
         " is not; use gauss-seidel or ssor, or else gmres");
  }
  if (traits_of_solver(solver).needs_symmetry &&
      traits_of_preconditioner(preconditioner).needs_fields) {
    const std::string form = settings.get("fields.form");
    if (form != "diagonal" && (form != "full" || preconditioner == "schur")) {
      fail(settings_name, solver, " needs a definite preconditioner, so set ", groups,
           "fields.form to diagonal, or else use fgmres");
    }
  }
  if (traits_of_solver(solver).is_least_squares && refines_from_float(settings))
    fail(settings_name, "the solver ", solver, " does not go with refine_from_float");
  if (traits_of_solver(solver).is_direct || traits_of_solver(solver).is_least_squares) {
    if (preconditioner != "auto" && preconditioner != "none")
      fail(settings_name, "the solver ", solver, " takes no preconditioner, but is given ",
           preconditioner);
    if (settings.sum_across_processes)
      fail(settings_name, "the solver ", solver, " needs the whole matrix in one process");
  }
  for (const listed_option& listed : listed_options()) {
    const std::string& key = listed.info.key;
    if (listed.info.kind != option_kind::group) {
      if (settings.has(key)) check_taken(listed, groups, solver, preconditioner);
    } else if (const solver_settings inner = settings.group(key); !inner.given().empty()) {
      check_taken(listed, groups, solver, preconditioner);
      check_within(inner, concat(groups, key, "."));
    }
  }
}

}  // namespace
}  // namespace kernels::impl::choose

namespace kernels {

setting::setting(std::string_view key, std::string_view value)
    : texts_{{std::string(impl::choose::trimmed(key)), std::string(impl::choose::trimmed(value))}} {
}

setting::setting(std::string_view key, const solver_settings& group) {
  for (const auto& [inner, value] : group.given())
    texts_.push_back({impl::concat(key, ".", inner), value});
}

setting::setting(std::string_view key, std::initializer_list<setting> group)
    : setting(key, solver_settings(group)) {}

solver_settings::solver_settings(std::initializer_list<setting> settings) {
  for (const setting& each : settings) set(each);
}

solver_settings& solver_settings::set(const setting& given) {
  using namespace impl::choose;
  auto texts = texts_;
  for (const auto& [key, typed] : given.texts_) {
    auto same = std::ranges::find(texts, key, &detail::setting_text::key);
    if (same == texts.end()) same = texts.insert(same, {key, {}});
    same->value = option_named(key).row.checked_text(settings_name, key, typed);
  }
  texts_ = std::move(texts);
  return *this;
}

bool solver_settings::has(std::string_view key) const {
  if (impl::choose::option_named(key).info.kind == option_kind::group)
    return !group(key).given().empty();
  return std::ranges::find(texts_, key, &detail::setting_text::key) != texts_.end();
}

std::string solver_settings::get(std::string_view key) const {
  const auto same = std::ranges::find(texts_, key, &detail::setting_text::key);
  return same != texts_.end() ? same->value : impl::choose::default_of(key);
}

solver_settings solver_settings::group(std::string_view key) const {
  if (impl::choose::option_named(key).info.kind != option_kind::group)
    impl::fail(impl::choose::settings_name, key, " is not a group");
  const std::string front = impl::concat(key, ".");
  solver_settings within;
  for (const auto& [whole, value] : texts_) {
    if (whole.starts_with(front)) within.texts_.push_back({whole.substr(front.size()), value});
  }
  return within;
}

void solver_settings::check() const { impl::choose::check_within(*this, ""); }

}  // namespace kernels
