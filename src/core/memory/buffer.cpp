#include "core/memory/buffer.hpp"

#include <algorithm>
#include <cstring>
#include <string>

#include "core/memory/array_watch.hpp"
#include "core/message.hpp"
#include "core/runtime/tasks.hpp"
#include "core/scalar.hpp"

namespace kernels::detail {

std::size_t requested_bytes(const buffer_request& request) {
  auto bytes = static_cast<std::int64_t>(request.element_bytes);
  bool overflow = false;
  for (int d = 0; d < request.rank; ++d) {
    const std::int64_t extent = request.extents[d];
    if (extent < 0) impl::fail("array", impl::quote(request.label), " has the extent ", extent);
    overflow |= __builtin_mul_overflow(bytes, extent, &bytes);
  }
  if (overflow) {
    std::string shape;
    for (int d = 0; d < request.rank; ++d) shape += impl::concat(request.extents[d], " x ");
    impl::fail<allocation_error>("allocate", impl::quote(request.label), " needs ", shape,
                                 request.element_bytes, " bytes in ",
                                 impl::space_name(request.kind), ", more than can be addressed");
  }
  return static_cast<std::size_t>(bytes);
}

buffer::buffer(const exec_base& exec, const buffer_request& request)
    : allocation_(new allocation{
          exec,
          {impl::state_of(exec),
           {request.label, request.kind, requested_bytes(request), request.alignment}}}) {}

buffer::~buffer() {
  if (data() != nullptr) impl::array_watch::note_freed(data(), allocation_->block.need.bytes);
  delete allocation_;
}

void* buffer::data() const noexcept {
  return allocation_ == nullptr ? nullptr : allocation_->block.data;
}

std::string_view buffer::label() const noexcept {
  return allocation_ == nullptr ? std::string_view() : allocation_->block.label;
}

/// Each thread touches the pages first that it will work on later.
void buffer::zero(const host_exec& exec) {
  if (data() == nullptr) return;
  constexpr std::int64_t size = std::int64_t{1} << 16;
  const auto total = static_cast<std::int64_t>(allocation_->block.need.bytes);
  impl::run_tasks(exec, "zero", impl::divide_up(total, size), impl::schedule::even,
                  [&](std::int64_t task) {
                    std::memset(static_cast<std::byte*>(data()) + task * size, 0,
                                static_cast<std::size_t>(std::min(size, total - task * size)));
                  });
}

host_exec implicit_exec<host_exec>::for_change(const buffer& memory) {
  if (memory.allocation_ == nullptr) return {};
  return exec_access::as<host_exec>(memory.allocation_->exec);
}

}  // namespace kernels::detail
