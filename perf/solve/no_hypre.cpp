#include <stdexcept>

#include "solve/hypre.hpp"

namespace kernels::bench {

std::string why_no_hypre(bool /*on_gpu*/) { return "it was built without KERNELS_HYPRE_ROOT"; }

std::vector<multigrid_run> time_hypre(const linear_system& /*given*/, bool on_gpu) {
  throw std::runtime_error(why_no_hypre(on_gpu));
}

std::vector<multigrid_run> time_hypre_lobpcg(const linear_system& given,
                                             const known_eigenpairs& /*known*/, bool on_gpu) {
  return time_hypre(given, on_gpu);
}

}  // namespace kernels::bench
