// Multigrid for a matrix whose rows are spread over several processes. The library links no MPI:
// the caller lends it a way to send messages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/view.hpp>
#include <kernels/solve/preconditioners.hpp>
#include <kernels/solve/settings.hpp>
#include <kernels/sparse/csr.hpp>

namespace kernels {

/// One message, to or from another rank.
struct KERNELS_API route_part {
  int rank;
  std::int64_t items;
};

/// A set of messages that is sent again and again.
class KERNELS_API message_route {
 public:
  message_route() = default;
  message_route(const message_route&) = delete;
  message_route& operator=(const message_route&) = delete;
  virtual ~message_route();

  /// Each buffer is in host memory, and holds its messages one after another. An item has a
  /// multiple of 4 bytes. `backward` swaps senders and receivers. It returns once `to` is complete.
  virtual void send(bool backward, std::size_t item_bytes, const void* from, void* to) = 0;
};

/// All ranks call its members, and those of its routes, in the same order.
class KERNELS_API communicator {
 public:
  communicator(int own_rank, int rank_count) : rank(own_rank), size(rank_count) {}
  communicator(const communicator&) = delete;
  communicator& operator=(const communicator&) = delete;
  virtual ~communicator();

  /// `all` gets the bytes of rank 0, then those of rank 1, and so on.
  virtual void gather_all(const void* own, std::size_t bytes, void* all) = 0;
  /// Lists what the other ranks send to this one. Both lists rise by rank.
  virtual std::unique_ptr<message_route> connect(const std::vector<route_part>& sent,
                                                 std::vector<route_part>& received) = 0;

  const int rank, size;
};

/// One rank's rows. Rank 0 has the first rows of the whole matrix, rank 1 the next, and so on.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
struct rank_rows {
  std::shared_ptr<communicator> ranks;
  /// The entries in the rank's own columns, which count from its first row.
  csr_view<const T, Space, Index, Offset> diagonal;
  /// The other entries. Its column j is column `ghost_columns[j]` of the whole matrix.
  csr_view<const T, Space, Index, Offset> off_diagonal;
  /// They rise, and are not needed after the set-up.
  vector_view<const Index, host_space> ghost_columns;
};

namespace detail {

/// For a rank that cannot call `amg_across_ranks`, while the others do. All get an
/// `argument_error`.
[[noreturn]] KERNELS_API void refuse_on_all_ranks(std::shared_ptr<communicator> ranks,
                                                  const char* cause);

template <class T, class Space, class Index, class Offset>
struct KERNELS_API ranks_maker {
  static_assert(require_sparse<T, Space, Index, Offset>);
  using vectors = matrix_view<const T, Space>;

  static preconditioner<T, Space> make(const typename Space::exec& exec,
                                       const rank_rows<T, Space, Index, Offset>& a,
                                       const solver_settings& settings, vectors near_null_space);
};

}  // namespace detail

/// One hierarchy for the whole matrix, with the keys of the preconditioner "amg". All ranks make,
/// update and apply it together. If the set-up or an update fails on one, it fails on all.
template <class T, class Space, class Index, class Offset>
preconditioner<T, Space> amg_across_ranks(
    const typename Space::exec& exec, const rank_rows<T, Space, Index, Offset>& a,
    const solver_settings& settings = {},
    typename detail::ranks_maker<T, Space, Index, Offset>::vectors near_null_space = {}) {
  return detail::ranks_maker<T, Space, Index, Offset>::make(exec, a, settings, near_null_space);
}

}  // namespace kernels
