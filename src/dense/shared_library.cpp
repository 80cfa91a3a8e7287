#include "dense/shared_library.hpp"

#include <dlfcn.h>

#include "build_options.hpp"
#include "core/message.hpp"

namespace kernels::impl {

constinit shared_library system_blas(KERNELS_BLAS_LIBRARY,
                                     "install a BLAS, such as Debian's libopenblas0, or name yours "
                                     "in the build option KERNELS_BLAS_LIBRARY");
constinit shared_library system_lapack(KERNELS_LAPACK_LIBRARY,
                                       "install a LAPACK, such as Debian's libopenblas0, or name "
                                       "yours in the build option KERNELS_LAPACK_LIBRARY");

// NOLINTBEGIN(concurrency-mt-unsafe): glibc keeps dlerror's text for each thread
void* shared_library::find(const char* operation, const std::string& function) {
  if (handle_ == nullptr) {
    // Never closed, since its threads and handles stay.
    void* const opened = dlopen(file_, RTLD_LAZY | RTLD_LOCAL);
    if (opened == nullptr) {
      fail<library_error>(operation, "this call needs ", file_, ", which cannot be loaded (",
                          dlerror(), "); ", advice_);
    }
    handle_ = opened;
  }
  void* const address = dlsym(handle_, function.c_str());
  if (address == nullptr)
    fail<library_error>(operation, file_, " has no ", function, "; ", advice_);
  return address;
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace kernels::impl
