#include "solve/choose/listing.hpp"

#include <algorithm>
#include <memory>

#include "solve/choose/catalogue.hpp"

namespace kernels::impl::choose {
namespace {

template <class Entries>
std::vector<method_info> infos_of() {
  std::vector<method_info> infos;
  Entries::for_each([&](auto entry) { infos.push_back(entry.info()); });
  return infos;
}

template <class Entries>
std::vector<std::string> with_names_of(std::vector<std::string> names) {
  Entries::for_each([&](auto entry) { names.push_back(entry.info().name); });
  return names;
}

template <class Entries>
method_traits traits_in(std::string_view name) {
  method_traits traits;
  Entries::with(name, [&](auto entry) { traits = entry.info().traits; });
  return traits;
}

option refinement_row(bool& field) {
  return option::flag("refine_from_float", field,
                      "Solve with a copy of the matrix in float, inside iterative refinement");
}

/// The options, with the fields that their rows are bound to.
class option_table {
 public:
  option_table() {
    add({option::word("solver", automatic_, solver_names(), "The method"),
         option::word("preconditioner", automatic_, preconditioner_names(), "The preconditioner")});
    add(krylov::shared_rows(iteration_) + option_rows{refinement_row(refines_)});
    solver_entries::for_each([&](auto entry) { add_entry(entry, &option_info::solvers); });
    preconditioner_entries::for_each(
        [&](auto entry) { add_entry(entry, &option_info::preconditioners); });
    for (listed_option& each : listed) {
      // The direct solver takes over from LSMR, and multigrid may be what "auto" comes to.
      if (each.info.is_taken_by("lsmr", "") && !each.info.solvers.empty())
        each.info.solvers.emplace_back("direct");
      if (each.info.key == "block_size") each.info.preconditioners.emplace_back("auto");
    }
  }

  std::vector<listed_option> listed;

 private:
  template <class Entry>
  void add_entry(Entry entry, std::vector<std::string> option_info::* takers) {
    if constexpr (has_own_options<Entry>) {
      const auto fields = std::make_shared<typename Entry::options>();
      fields_.push_back(fields);
      add(entry.rows(*fields), takers, entry.info().name);
    } else {
      add(entry.rows(iteration_), takers, entry.info().name);
    }
  }

  void add(const option_rows& rows, std::vector<std::string> option_info::* takers = nullptr,
           const std::string& method = {}) {
    for (const option& row : rows) {
      auto same = std::ranges::find(listed, row.info().key,
                                    [](const listed_option& each) { return each.info.key; });
      if (same == listed.end()) same = listed.insert(same, {row, row.info()});
      if (same->info.range != row.info().range ||
          same->info.default_value != row.info().default_value) {
        fail("the catalogue", method, " gives the key ", row.info().key,
             " another range or default than an earlier entry; choose another key");
      }
      if (takers != nullptr) (same->info.*takers).push_back(method);
    }
  }

  int automatic_ = 0;
  bool refines_ = false;
  solver_options iteration_;
  std::vector<std::shared_ptr<void>> fields_;
};

/// The rows of the members of `solver_choice`, but for its names and its block sizes.
option_rows rows_of_members(solver_choice& choice) {
  option_rows rows =
      krylov::shared_rows(choice.iteration) +
      option_rows{refinement_row(choice.refine_from_float), precondition::omega_row(choice.omega),
                  precondition::fill_level_row(choice.factors)} +
      precondition::ilut_entry::rows(choice.factors) +
      precondition::polynomial_entry::rows(choice.polynomial) + amg::entry::rows(choice.amg);
  std::erase_if(rows, [](const option& row) { return row.info().key == "block_size"; });
  solver_entries::for_each([&](auto entry) { rows = rows + entry.rows(choice.iteration); });
  return rows;
}

int block_size_of(const solver_choice& choice) {
  const int own = choice.amg.block_size;
  if (choice.preconditioner != amg::amg_name || own == 0) return choice.block_size;
  if (choice.block_size != 0 && choice.block_size != own) {
    fail(amg::amg_name, "block_size is ", choice.block_size, ", but amg.block_size is ", own,
         "; set only one");
  }
  return own;
}

}  // namespace

/// Never destroyed, so that settings work during exit.
const std::vector<listed_option>& listed_options() {
  static const auto* const table = new option_table;
  return table->listed;
}

const listed_option* find_option(std::string_view key) {
  for (const listed_option& each : listed_options()) {
    if (each.info.key == key) return &each;
  }
  return nullptr;
}

method_traits traits_of_solver(std::string_view name) { return traits_in<solver_entries>(name); }

method_traits traits_of_preconditioner(std::string_view name) {
  return traits_in<preconditioner_entries>(name);
}

direct_options direct_options_of(const solver_settings& settings) {
  direct_options options{.monitor = settings.monitor};
  for (const option& row : direct::solver_entry::rows(options)) row.read("make_solver", settings);
  options.float_factors = options.float_factors || refines_from_float(settings);
  return options;
}

least_squares_options least_squares_options_of(const solver_settings& settings) {
  least_squares_options options;
  for (const option& row : least_squares::lsmr_entry::rows(options))
    row.read("make_solver", settings);
  return options;
}

bool refines_from_float(const solver_settings& settings) {
  return settings.get("refine_from_float") == "true";
}

}  // namespace kernels::impl::choose

namespace kernels {

bool option_info::is_taken_by(std::string_view solver, std::string_view preconditioner) const {
  const auto has = [](const std::vector<std::string>& names, std::string_view name) {
    return std::ranges::find(names, name) != names.end();
  };
  return (solvers.empty() && preconditioners.empty()) || has(solvers, solver) ||
         (solver == "auto" && !solvers.empty()) || has(preconditioners, preconditioner);
}

std::vector<method_info> solver_catalogue() {
  return impl::choose::infos_of<impl::choose::solver_entries>();
}

std::vector<method_info> preconditioner_catalogue() {
  return impl::choose::infos_of<impl::choose::preconditioner_entries>();
}

std::vector<option_info> option_catalogue() {
  std::vector<option_info> infos;
  for (const auto& each : impl::choose::listed_options()) infos.push_back(each.info);
  return infos;
}

std::vector<std::string> solver_names() {
  return impl::choose::with_names_of<impl::choose::solver_entries>({"auto"});
}

std::vector<std::string> preconditioner_names() {
  return impl::choose::with_names_of<impl::choose::preconditioner_entries>({"auto", "none"});
}

solver_settings detail::settings_of(const solver_choice& choice) {
  using namespace impl::choose;
  solver_settings settings{{"solver", choice.solver}, {"preconditioner", choice.preconditioner}};
  settings.sum_across_processes = choice.iteration.sum_across_processes;
  solver_choice members = choice;
  members.block_size = block_size_of(choice);
  for (const impl::option& row :
       rows_of_members(members) + impl::option_rows{impl::block_size_row(members.block_size)}) {
    const listed_option& listed = *find_option(row.info().key);
    if (!listed.info.is_taken_by(choice.solver, choice.preconditioner)) continue;
    if (row.text() != listed.info.default_value) settings.set(listed.info.key, row.text());
  }
  return settings;
}

}  // namespace kernels

kernels::solver_options kernels::detail::iteration_options(const solver_settings& settings) {
  using namespace impl;
  using namespace impl::choose;
  solver_options options{.sum_across_processes = settings.sum_across_processes};
  option_rows rows = krylov::shared_rows(options);
  solver_entries::with(settings.get("solver"),
                       [&](auto entry) { rows = rows + entry.rows(options); });
  for (const option& row : rows) row.read("make_solver", settings);
  return options;
}
