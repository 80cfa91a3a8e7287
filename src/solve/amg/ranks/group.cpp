#include "solve/amg/ranks/group.hpp"

#include <algorithm>
#include <cstdio>
#include <new>
#include <utility>

#include "core/message.hpp"
#include "solve/amg/settings.hpp"

namespace kernels {

message_route::~message_route() = default;
communicator::~communicator() = default;

void detail::refuse_on_all_ranks(std::shared_ptr<communicator> ranks, const char* cause) {
  impl::amg::rank_group(std::move(ranks)).together([=] { throw argument_error(cause); });
  throw argument_error(cause);
}

}  // namespace kernels

namespace kernels::impl::amg {

struct rank_group::failure {
  enum class kinds { none, argument, size, allocation, device, singular, other };
  kinds kind = kinds::none;
  std::int64_t row = 0;
  char message[512] = {};

  /// Only in a handler.
  static failure in_flight() noexcept {
    const auto of = [](kinds which, const char* text, std::int64_t at = 0) {
      failure made{which, at};
      std::snprintf(made.message, sizeof made.message, "%s", text);
      return made;
    };
    try {
      throw;
    } catch (const argument_error& cause) {
      return of(kinds::argument, cause.what());
    } catch (const size_error& cause) {
      return of(kinds::size, cause.what());
    } catch (const allocation_error& cause) {
      return of(kinds::allocation, cause.what());
    } catch (const std::bad_alloc&) {
      return of(kinds::allocation, "out of host memory");
    } catch (const device_error& cause) {
      return of(kinds::device, cause.what());
    } catch (const singular_error& cause) {
      return of(kinds::singular, cause.what(), cause.row());
    } catch (const std::exception& cause) {
      return of(kinds::other, cause.what());
    } catch (...) {
      return of(kinds::other, "an exception of an unknown type");
    }
  }

  [[noreturn]] void raise(std::int64_t rank) const {
    const std::string text = concat("on rank ", rank, ", ", message);
    if (kind == kinds::argument) throw argument_error(text);
    if (kind == kinds::size) throw size_error(text);
    if (kind == kinds::allocation) throw allocation_error(text);
    if (kind == kinds::device) throw device_error(text);
    if (kind == kinds::singular) throw singular_error(text, row);
    throw error(text);
  }
};

rank_group::rank_group(std::shared_ptr<communicator> ranks) : ranks_(std::move(ranks)) {
  if (!ranks_) fail(amg_name, "the communicator is null");
  if (rank() < 0 || rank() >= size())
    fail(amg_name, "the communicator has ", size(), " ranks, but this one is ", rank());
  have_failed_.resize(static_cast<std::size_t>(size()));
}

void rank_group::together(const std::function<void()>& work) {
  if (is_together_) return work();
  failure own;
  is_together_ = true;
  try {
    work();
  } catch (...) {
    is_together_ = false;
    if (std::exchange(is_past_agreeing_, false)) throw;
    own = failure::in_flight();
  }
  is_together_ = false;
  agree(own);
}

void rank_group::agree(const failure& own) {
  const int has_failed = own.kind == failure::kinds::none ? 0 : 1;
  ranks_->gather_all(&has_failed, sizeof has_failed, have_failed_.data());
  const auto first = std::ranges::find(have_failed_, 1) - have_failed_.begin();
  if (first == size()) return;
  std::vector<failure> all(have_failed_.size());
  ranks_->gather_all(&own, sizeof own, all.data());
  all[static_cast<std::size_t>(first)].raise(first);
}

void rank_group::collectively(const std::function<void()>& step) {
  if (!is_together_) return step();
  is_past_agreeing_ = true;
  agree({});
  step();
  is_past_agreeing_ = false;
}

ownership ownership::of(rank_group& ranks, std::int64_t own_nodes) {
  ownership made{ranks.from_all(own_nodes), static_cast<std::size_t>(ranks.rank())};
  made.starts.push_back(0);
  std::exclusive_scan(made.starts.begin(), made.starts.end(), made.starts.begin(), std::int64_t{0});
  return made;
}

int ownership::busy_ranks() const {
  int busy = 0;
  for (std::size_t r = 0; r + 1 < starts.size(); ++r) busy += starts[r + 1] > starts[r] ? 1 : 0;
  return busy;
}

ownership ownership::gathered(std::int64_t most_ranks) const {
  if (most_ranks >= busy_ranks() && busy_ranks() > 1) return *this;
  const std::int64_t runs = std::clamp<std::int64_t>(most_ranks, 1, std::max(1, busy_ranks()));
  const auto run_of = [&](std::size_t r) {
    return std::min(runs - 1, (starts[r] + starts[r + 1]) / 2 / (total() / runs + 1));
  };
  ownership made = *this;
  for (std::size_t r = starts.size() - 2; r > 0; --r) {
    if (run_of(r) == run_of(r - 1)) made.starts[r] = made.starts[r + 1];
  }
  if (made.busy_ranks() <= 1) std::fill(made.starts.begin() + 1, made.starts.end(), total());
  return made;
}

rank_route::rank_route(rank_group& ranks, const std::vector<std::int64_t>& starts)
    : ranks_(&ranks) {
  const auto own = static_cast<std::size_t>(ranks.rank());
  std::vector<route_part> to, from;
  for (std::size_t r = 0; r + 1 < starts.size(); ++r) {
    if (r != own && starts[r + 1] > starts[r])
      to.push_back({static_cast<int>(r), starts[r + 1] - starts[r]});
  }
  ranks.collectively([&] { route_ = ranks.ranks_->connect(to, from); });
  kept = starts[own + 1] - starts[own];
  sent = {starts.back(), starts[own]};
  received.items = kept;
  int before = -1;
  for (const auto [rank, items] : from) {
    if (rank <= before || rank == ranks.rank() || rank >= ranks.size() || items < 0)
      fail(amg_name, "the communicator must list the other ranks that send, in rising order");
    before = rank;
    received.items += items;
    if (rank < ranks.rank()) received.first_kept += items;
  }
  if (!route_) fail(amg_name, "the communicator gave no route");
  messages_sent = std::ssize(to);
  messages_received = std::ssize(from);
}

void rank_route::transmit(bool backward, std::size_t item_bytes, const void* from, void* to) const {
  ranks_->collectively([&] { route_->send(backward, item_bytes, from, to); });
}

}  // namespace kernels::impl::amg
