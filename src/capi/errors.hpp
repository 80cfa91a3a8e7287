// Where exceptions become statuses.
#pragma once

#include <string>
#include <type_traits>

#include <kernels/kernels.h>
#include <kernels/core/error.hpp>

namespace kernels::capi {

/// What the C interface itself finds wrong. The function's name is put before the cause.
struct refusal : std::runtime_error {
  refusal(kernels_status why, const std::string& cause) : runtime_error(cause), status(why) {}
  kernels_status status;
};

template <class... Parts>
[[noreturn]] void refuse(kernels_status status, const Parts&... parts) {
  std::string cause;
  const auto append = [&](const auto& part) {
    if constexpr (std::is_integral_v<std::remove_cvref_t<decltype(part)>>) {
      cause += std::to_string(part);
    } else {
      cause += part;
    }
  };
  (append(parts), ...);
  throw refusal(status, cause);
}

/// Only in a handler.
kernels_status record_failure(const char* function) noexcept;

template <class Body>
kernels_status guarded(const char* function, const Body& body) noexcept {
  try {
    body();
    return KERNELS_SUCCESS;
  } catch (...) {
    return record_failure(function);
  }
}

template <class T>
T& given(T* pointer, const char* name) {
  if (pointer == nullptr) refuse(KERNELS_ARGUMENT_ERROR, name, " is null");
  return *pointer;
}

/// Turns the code of a caller's function into a refusal, with any failure that it met here.
class callback_watch {
 public:
  callback_watch();
  void check(const char* name, int code) const;

 private:
  unsigned failures_before_;
};

}  // namespace kernels::capi
