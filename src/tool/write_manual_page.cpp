// usage: kernels-write-manual-page TEMPLATE PAGE
// Run by the build: copies the template, with the catalogue in the place of its line "@catalogue@".
#include <exception>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "option_text.hpp"

namespace kernels::tool {
namespace {

/// As a line of text, even if it begins with a dot.
std::string as_roff(const std::string& text) {
  std::string escaped;
  for (const char letter : text)
    escaped += letter == '-' ? "\\-" : letter == '\\' ? "\\e" : std::string(1, letter);
  return text.starts_with('.') || text.starts_with('\'') ? "\\&" + escaped : escaped;
}

void write_methods(std::ostream& page, const char* title, const std::vector<method_info>& methods) {
  page << ".SS " << title << '\n';
  for (const method_info& method : methods)
    page << ".TP\n.B " << as_roff(method.name) << '\n' << as_roff(method.help) << '\n';
}

void write_option(std::ostream& page, const option_info& option) {
  page << ".TP\n";
  if (option.kind == option_kind::group) {
    page << "\\fB" << as_roff("--set " + option.key) << ".\\fIKEY\\fB=\\fIVALUE\\fR\n";
  } else {
    page << "\\fB" << as_roff(flag_of(option.key));
    if (option.kind == option_kind::flag) {
      page << "\\fR[\\fB=false\\fR]";
    } else {
      page << " \\fI" << placeholder_of(option.kind);
    }
    page << "\\fR (key \\fB" << as_roff(option.key) << "\\fR)\n";
  }
  page << as_roff(explanation_of(option)) << '\n';
}

void write_page(const char* template_path, const char* page_path) {
  std::ifstream lines(template_path);
  if (!lines) throw std::runtime_error(std::string("cannot read ") + template_path);
  std::ofstream page(page_path);
  for (std::string line; std::getline(lines, line);) {
    if (line != "@catalogue@") {
      page << line << '\n';
      continue;
    }
    write_methods(page, "Solvers", solver_catalogue());
    write_methods(page, "Preconditioners", preconditioner_catalogue());
    page << ".SS Settings\n";
    for (const option_info& option : option_catalogue()) write_option(page, option);
  }
  if (!page.flush()) throw std::runtime_error(std::string("cannot write ") + page_path);
}

}  // namespace
}  // namespace kernels::tool

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: kernels-write-manual-page TEMPLATE PAGE");
  kernels::tool::write_page(argv[1], argv[2]);
  return 0;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
