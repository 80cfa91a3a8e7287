// Ranks that are threads of this process, and a matrix and a multigrid that are spread over them.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <thread>

#include "support/solving.hpp"

namespace test {

/// Messages between two ranks arrive in their order.
class post_office {
 public:
  void put(int from, int to, const void* data, std::size_t size) {
    const auto* const first = static_cast<const char*>(data);
    const std::scoped_lock lock(mutex_);
    boxes_[{from, to}].emplace_back(first, first + size);
    has_news_.notify_all();
  }
  /// Throws where real ranks would hang, or get a message of another size.
  void take(int from, int to, void* data, std::size_t size) {
    std::unique_lock lock(mutex_);
    auto& box = boxes_[{from, to}];
    if (!has_news_.wait_for(lock, std::chrono::seconds(60), [&] { return !box.empty(); }))
      throw std::logic_error("a rank waits for ever");
    if (box.front().size() != size) throw std::logic_error("the ranks are out of step");
    std::ranges::copy(box.front(), static_cast<char*>(data));
    box.pop_front();
  }

  std::atomic<std::int64_t> messages = 0, bytes = 0, gatherings = 0;

 private:
  std::mutex mutex_;
  std::condition_variable has_news_;
  std::map<std::pair<int, int>, std::deque<list<char>>> boxes_;
};

struct thread_route final : kernels::message_route {
  thread_route(post_office& through, int own, list<kernels::route_part> to,
               list<kernels::route_part> from)
      : post(through), rank(own), sent(std::move(to)), received(std::move(from)) {}

  void send(bool backward, std::size_t item_bytes, const void* from, void* to) override {
    std::size_t done = 0;
    for (const auto [other, items] : backward ? received : sent) {
      const std::size_t size = static_cast<std::size_t>(items) * item_bytes;
      post.put(rank, other, static_cast<const char*>(from) + done, size);
      ++post.messages;
      post.bytes += static_cast<std::int64_t>(size);
      done += size;
    }
    done = 0;
    for (const auto [other, items] : backward ? sent : received) {
      const std::size_t size = static_cast<std::size_t>(items) * item_bytes;
      post.take(other, rank, static_cast<char*>(to) + done, size);
      done += size;
    }
  }

  post_office& post;
  int rank;
  list<kernels::route_part> sent, received;
};

struct thread_communicator final : kernels::communicator {
  thread_communicator(post_office& through, int own, int count)
      : communicator(own, count), post(through) {}

  void gather_all(const void* own, std::size_t bytes, void* all) override {
    ++post.gatherings;
    for (int other = 0; other < size; ++other) post.put(rank, other, own, bytes);
    for (int other = 0; other < size; ++other)
      post.take(other, rank, static_cast<char*>(all) + bytes * static_cast<std::size_t>(other),
                bytes);
  }
  std::unique_ptr<kernels::message_route> connect(const list<kernels::route_part>& sent,
                                                  list<kernels::route_part>& received) override {
    for (int other = 0; other < size; ++other) {
      const auto part = std::ranges::find(sent, other, &kernels::route_part::rank);
      const std::int64_t items = part == sent.end() ? 0 : part->items;
      post.put(rank, other, &items, sizeof items);
    }
    for (int other = 0; other < size; ++other) {
      std::int64_t items = 0;
      post.take(other, rank, &items, sizeof items);
      if (items > 0) received.push_back({other, items});
    }
    return std::make_unique<thread_route>(post, rank, sent, received);
  }

  post_office& post;
};

/// Each rank's first row, and the end, for shares of whole nodes.
inline list<std::int64_t> row_starts(std::int64_t rows, const list<int>& shares, int size = 1) {
  const int all = std::accumulate(shares.begin(), shares.end(), 0);
  list<std::int64_t> starts{0};
  int so_far = 0;
  for (const int share : shares) starts.push_back(rows / size * (so_far += share) / all * size);
  return starts;
}

/// One thread, or a stream of its own.
template <class Exec = space::exec>
Exec lone_instance() {
  if constexpr (on_host) {
    return Exec(1);
  } else {
    return {};
  }
}

template <class Types>
class spread_multigrid {
  using T = typename Types::scalar;
  using index = typename Types::index;

 public:
  struct rank {
    space::exec instance = lone_instance();
    std::int64_t first = 0, end = 0;
    typename Types::template in<space> diagonal, off_diagonal;
    list<index> ghosts;
    kernels::matrix<T, space> vectors;
    kernels::solver_settings settings;
    std::unique_ptr<kernels::preconditioner<T, space>> made;
  };

  /// `vectors` are near-null ones, one after another.
  spread_multigrid(const plain_matrix<T>& a, const list<std::int64_t>& starts,
                   const kernels::solver_settings& settings = {}, const list<T>& vectors = {})
      : ranks(starts.size() - 1), rows_(a.cols) {
    for (std::size_t r = 0; r < ranks.size(); ++r) {
      rank& own = ranks[r];
      own.first = starts[r];
      own.end = starts[r + 1];
      own.settings = settings;
      const auto [diagonal, off_diagonal] = blocks_of(a, own);
      own.diagonal = diagonal.template in_space<Types>();
      own.off_diagonal = off_diagonal.template in_space<Types>();
      if (vectors.empty() || own.first == own.end) continue;
      own.vectors = kernels::copy_to<space>(
          exec(),
          kernels::matrix_view<const T, host_space>(
              vectors.data(), rows_, std::ssize(vectors) / rows_, kernels::layout::column_major)
              .block(own.first, 0, own.end - own.first, std::ssize(vectors) / rows_));
    }
    exec().fence();
  }

  /// Each rank's error, or "".
  list<std::string> try_set_up() {
    return on_all([&](rank& own, int number) {
      own.made.reset();
      own.made = std::make_unique<kernels::preconditioner<T, space>>(kernels::amg_across_ranks(
          own.instance,
          kernels::rank_rows<T, space, index, typename Types::offset>{
              std::make_shared<thread_communicator>(post, number, static_cast<int>(ranks.size())),
              own.diagonal,
              own.off_diagonal,
              {own.ghosts.data(), std::ssize(own.ghosts)}},
          own.settings, own.vectors));
    });
  }
  list<std::string> try_update(const plain_matrix<T>& a) {
    for (rank& own : ranks) {
      const auto [diagonal, off_diagonal] = blocks_of(a, own);
      const auto left = diagonal.template in_space<Types>(),
                 right = off_diagonal.template in_space<Types>();
      kernels::copy(exec(), left.values(), own.diagonal.values());
      kernels::copy(exec(), right.values(), own.off_diagonal.values());
      exec().fence();
    }
    return on_all([](rank& own, int) { own.made->update_values(own.instance); });
  }
  spread_multigrid& set_up() {
    REQUIRE(try_set_up() == no_errors());
    return *this;
  }
  list<std::string> no_errors() const { return list<std::string>(ranks.size()); }

  void apply(kernels::mode how, kernels::vector_view<const T, space> x,
             kernels::vector_view<T, space> y) {
    exec().fence();
    const auto errors = on_all([&](rank& own, int) {
      const std::int64_t count = own.end - own.first;
      own.made->apply(own.instance, how, {x.data() + own.first, count},
                      {y.data() + own.first, count});
      own.instance.fence();
    });
    if (errors != no_errors()) throw std::logic_error(std::ranges::max(errors));
  }
  list<T> applied(const list<T>& x, kernels::mode how = kernels::mode::plain) {
    vector<T> y = upload(list<T>(x.size(), nan<T>));
    apply(how, upload(x), y);
    return download(y);
  }
  kernels::linear_operator<T, space> whole() {
    return {rows_,
            [this](const space::exec&, auto x, auto y) { apply(kernels::mode::plain, x, y); }};
  }
  std::string describe() const { return ranks.front().made->describe(); }

  post_office post;
  list<rank> ranks;

 private:
  static std::pair<plain_matrix<T>, plain_matrix<T>> blocks_of(const plain_matrix<T>& a,
                                                               rank& own) {
    const auto is_own = [&](std::int64_t j) { return j >= own.first && j < own.end; };
    const auto rows = std::span(a.rows).subspan(static_cast<std::size_t>(own.first),
                                                static_cast<std::size_t>(own.end - own.first));
    std::map<std::int64_t, std::int64_t> places;
    for (const auto& row : rows) {
      for (const auto& entry : row) {
        if (!is_own(entry.first)) places[entry.first] = 0;
      }
    }
    own.ghosts.clear();
    for (auto& [column, place] : places) {
      place = std::ssize(own.ghosts);
      own.ghosts.push_back(static_cast<index>(column));
    }
    plain_matrix<T> diagonal{own.end - own.first, {}}, off_diagonal{std::ssize(places), {}};
    for (const auto& row : rows) {
      auto &left = diagonal.rows.emplace_back(), &right = off_diagonal.rows.emplace_back();
      for (const auto& [j, value] : row)
        (is_own(j) ? left : right).emplace_back(is_own(j) ? j - own.first : places[j], value);
    }
    return {diagonal, off_diagonal};
  }

  list<std::string> on_all(const std::function<void(rank&, int)>& work) {
    list<std::string> errors = no_errors();
    list<std::thread> threads;
    for (std::size_t r = 0; r < ranks.size(); ++r) {
      threads.emplace_back([&, r] {
        try {
          work(ranks[r], static_cast<int>(r));
        } catch (const std::exception& failure) {
          errors[r] = failure.what();
        }
      });
    }
    for (std::thread& each : threads) each.join();
    return errors;
  }

  std::int64_t rows_;
};

}  // namespace test
