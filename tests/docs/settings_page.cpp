// Prints docs/settings.md from the catalogue.
#include <iostream>
#include <string>
#include <vector>

#include <kernels/solve/catalogue.hpp>

namespace {

std::string as_code(const std::string& text) { return text.empty() ? "" : "`" + text + "`"; }

/// Markdown would take two stars in a line for emphasis.
std::string as_text(const std::string& help) {
  std::string text;
  for (const char letter : help) text += letter == '*' ? std::string("·") : std::string(1, letter);
  return text;
}

void print_methods(const char* heading, const std::vector<kernels::method_info>& methods) {
  std::cout << "\n## " << heading << "\n\n| Name | Method |\n|---|---|\n";
  for (const kernels::method_info& each : methods)
    std::cout << "| " << as_code(each.name) << " | " << as_text(each.help) << " |\n";
}

void print_option(const kernels::option_info& option) {
  std::string takers;
  for (const auto* names : {&option.solvers, &option.preconditioners}) {
    for (const std::string& name : *names) {
      if (takers.find(as_code(name)) == std::string::npos)
        takers += (takers.empty() ? "" : ", ") + as_code(name);
    }
  }
  std::cout << "| " << as_code(option.key) << " | " << (takers.empty() ? "all" : takers) << " | "
            << as_code(option.default_value) << " | " << option.range << " | "
            << as_text(option.help) << " |\n";
}

}  // namespace

int main() {
  std::cout << "# The list of settings\n\n"
               "These are the names and keys of [`solver_settings`](solvers.md#settings). "
               "This page is written from the library's catalogue.\n";
  print_methods("Solvers", kernels::solver_catalogue());
  print_methods("Preconditioners", kernels::preconditioner_catalogue());
  std::cout << "\n## Keys\n\n| Key | For | Default | Values | Meaning |\n|---|---|---|---|---|\n";
  for (const kernels::option_info& option : kernels::option_catalogue()) print_option(option);
}
