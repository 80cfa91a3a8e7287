#include <kernels/io/history.hpp>

#include <cstddef>

#include "core/message.hpp"
#include "io/output_file.hpp"

namespace kernels {
namespace {

void write_residuals(impl::io::output_file& file, const std::vector<double>& history,
                     std::string_view line_end) {
  for (std::size_t iteration = 0; iteration < history.size(); ++iteration) {
    file.write_number(iteration);
    file.write(",");
    file.write_number(history[iteration]);
    file.write(line_end);
  }
}

}  // namespace

void write_history(const std::string& path, const std::vector<double>& history) {
  impl::io::output_file file(path);
  file.write("iteration,relative_residual\n");
  write_residuals(file, history, "\n");
  file.commit();
}

void write_histories(const std::string& path, const std::vector<std::vector<double>>& histories) {
  impl::io::output_file file(path);
  file.write("iteration,relative_residual,column\n");
  for (std::size_t column = 0; column < histories.size(); ++column)
    write_residuals(file, histories[column], impl::concat(",", column + 1, "\n"));
  file.commit();
}

}  // namespace kernels
