#include "core/runtime/nvtx.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <cstdio>

namespace kernels::impl {
namespace {

/// Null unless a tool is attached.
nvtxDomainHandle_t domain() noexcept {
  static nvtxDomainHandle_t handle = nvtxDomainCreateA("libkernels");
  return handle;
}

}  // namespace

bool nvtx_is_attached() noexcept { return domain() != nullptr; }

void push_nvtx_range(const char* kind, std::string_view label) noexcept {
  if (!nvtx_is_attached()) return;
  char name[256];
  std::snprintf(name, sizeof name, "%s %.*s", kind,
                static_cast<int>(std::min(label.size(), sizeof name)),
                label.empty() ? "" : label.data());
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = name;
  nvtxDomainRangePushEx(domain(), &attributes);
}

void pop_nvtx_range() noexcept {
  if (nvtx_is_attached()) nvtxDomainRangePop(domain());
}

}  // namespace kernels::impl
