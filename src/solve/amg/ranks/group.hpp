// The ranks that share a hierarchy: their sums, their messages, and how they fail together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <vector>

#include <kernels/solve/ranks.hpp>

namespace kernels::impl::amg {

/// Within `together`, each collective step first asks whether a rank has failed. One that has goes
/// straight to that question, so none is left waiting for it.
class rank_group {
 public:
  explicit rank_group(std::shared_ptr<communicator> ranks);

  int rank() const { return ranks_->rank; }
  int size() const { return ranks_->size; }

  /// If `work` throws on any rank, all throw the error of the lowest such. Calls may nest.
  void together(const std::function<void()>& work);

  template <class Value>
  std::vector<Value> from_all(const Value& own) {
    std::vector<Value> all(static_cast<std::size_t>(size()));
    collectively([&] { ranks_->gather_all(&own, sizeof(Value), all.data()); });
    return all;
  }
  /// Every rank gets the same bits.
  template <class Sum>
  Sum sum(const Sum& own) {
    const std::vector<Sum> all = from_all(own);
    return std::accumulate(all.begin() + 1, all.end(), all.front());
  }

 private:
  friend class rank_route;

  void collectively(const std::function<void()>& step);
  struct failure;
  void agree(const failure& own);

  std::shared_ptr<communicator> ranks_;
  std::vector<int> have_failed_;
  bool is_together_ = false;
  /// The error in flight is known to all, or else the communicator's own.
  bool is_past_agreeing_ = false;
};

/// Which rank owns each of a level's nodes.
struct ownership {
  std::vector<std::int64_t> starts;  ///< for each rank, and the end
  std::size_t rank = 0;

  /// Collective.
  static ownership of(rank_group& ranks, std::int64_t own_nodes);

  std::int64_t first() const { return starts[rank]; }
  std::int64_t count() const { return starts[rank + 1] - starts[rank]; }
  std::int64_t total() const { return starts.back(); }
  int busy_ranks() const;
  /// Runs of consecutive ranks hand their nodes to the first of them, so that no more than
  /// `most_ranks` have any. A sole owner is rank 0.
  ownership gathered(std::int64_t most_ranks) const;
};

/// Items that lie in the order of the ranks for which they are meant, this one among them. They
/// arrive in the order of their senders.
class rank_route {
 public:
  /// The items on one side, of which some stay on this rank.
  struct side {
    std::int64_t items = 0, first_kept = 0;
  };

  /// Collective. `starts` has an entry for each rank, and the end.
  rank_route(rank_group& ranks, const std::vector<std::int64_t>& starts);

  /// Collective. The buffers are without the items that are kept.
  void transmit(bool backward, std::size_t item_bytes, const void* from, void* to) const;

  side sent, received;
  std::int64_t kept = 0, messages_sent = 0, messages_received = 0;

 private:
  rank_group* ranks_;
  std::unique_ptr<message_route> route_;
};

}  // namespace kernels::impl::amg
