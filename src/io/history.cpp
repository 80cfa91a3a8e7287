#include <kernels/io/history.hpp>

#include <cstddef>

#include "io/output_file.hpp"

namespace kernels {

void write_history(const std::string& path, const std::vector<double>& history) {
  impl::output_file file(path);
  file.write("iteration,relative_residual\n");
  for (std::size_t iteration = 0; iteration < history.size(); ++iteration) {
    file.write_number(iteration);
    file.write(",");
    file.write_number(history[iteration]);
    file.write("\n");
  }
  file.commit();
}

}  // namespace kernels
