// What instances of both backends share.
#include <utility>

#include "core/message.hpp"
#include "core/runtime/exec_state.hpp"

namespace kernels {

void impl::exec_settings::set_allocator(memory_kind kind, allocate_function allocate,
                                        deallocate_function deallocate) {
  if (!allocate || !deallocate) {
    fail("with_allocator", "the ", allocate ? "deallocate" : "allocate", " callback is empty");
  }
  allocators[static_cast<std::size_t>(kind)] = std::make_shared<caller_allocator>(
      caller_allocator{std::move(allocate), std::move(deallocate)});
}

namespace detail {
namespace {
std::atomic<std::uint64_t> next_id{1};
}  // namespace

exec_state::exec_state(const exec_settings& settings) : exec_settings(settings), id(next_id++) {}

exec_base::exec_base(const exec_base& other) noexcept : state_(other.state_) {
  state_->references.fetch_add(1, std::memory_order_relaxed);
}

exec_base& exec_base::operator=(const exec_base& other) noexcept {
  exec_base copy(other);
  std::swap(state_, copy.state_);
  return *this;
}

exec_base::~exec_base() {
  if (state_->references.fetch_sub(1, std::memory_order_acq_rel) == 1) delete state_;
}

int exec_base::concurrency() const noexcept { return state_->concurrency; }
bool exec_base::shares_processors() const noexcept { return state_->shares_processors; }
std::uint64_t exec_base::id() const noexcept { return state_->id; }

}  // namespace detail
}  // namespace kernels
