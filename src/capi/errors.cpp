#include "capi/errors.hpp"

#include <cstdint>
#include <cstdio>
#include <new>

namespace kernels::capi {
namespace {

/// Of a fixed size, so that recording cannot fail, and works while a thread ends.
struct last_failure {
  char message[2048];
  std::int64_t row_from_one;
  unsigned count;
};
thread_local last_failure last;

kernels_status record(kernels_status status, const char* function, const char* cause,
                      std::int64_t row = -1) {
  std::snprintf(last.message, sizeof last.message, "%s: %s", function, cause);
  last.row_from_one = row + 1;
  ++last.count;
  return status;
}

}  // namespace

kernels_status record_failure(const char* function) noexcept try {
  throw;
} catch (const refusal& cause) {
  return record(cause.status, function, cause.what());
} catch (const argument_error& cause) {
  return record(KERNELS_ARGUMENT_ERROR, function, cause.what());
} catch (const size_error& cause) {
  return record(KERNELS_SIZE_ERROR, function, cause.what());
} catch (const allocation_error& cause) {
  return record(KERNELS_ALLOCATION_ERROR, function, cause.what());
} catch (const std::bad_alloc&) {
  return record(KERNELS_ALLOCATION_ERROR, function, "out of host memory");
} catch (const device_error& cause) {
  return record(KERNELS_DEVICE_ERROR, function, cause.what());
} catch (const library_error& cause) {
  return record(KERNELS_LIBRARY_ERROR, function, cause.what());
} catch (const singular_error& cause) {
  return record(KERNELS_SINGULAR_ERROR, function, cause.what(), cause.row());
} catch (const std::exception& cause) {
  return record(KERNELS_INTERNAL_ERROR, function, cause.what());
} catch (...) {
  return record(KERNELS_INTERNAL_ERROR, function, "an exception of an unknown type");
}

callback_watch::callback_watch() : failures_before_(last.count) {}

void callback_watch::check(const char* name, int code) const {
  if (code == 0) return;
  const bool met_failure = last.count != failures_before_;
  refuse(KERNELS_CALLBACK_ERROR, name, " returned ", code, met_failure ? ", after " : "",
         met_failure ? last.message : "");
}

}  // namespace kernels::capi

using namespace kernels::capi;

const char* kernels_error_message() { return last.message; }

kernels_status kernels_error_row(int64_t* row) {
  return guarded(__func__, [&] { given(row, "row") = last.row_from_one - 1; });
}
