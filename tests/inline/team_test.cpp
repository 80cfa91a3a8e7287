// The routines for a team inside a user's own kernel: cooperative groups on a GPU, and threads at a
// barrier on the host, where ThreadSanitizer runs this too.
#include <barrier>
#include <thread>

#include <kernels/inline/team.hpp>

#include "support/placed.hpp"
#ifdef __CUDACC__
#include <cooperative_groups.h>
#endif

namespace test::teams {
namespace {

namespace team = kernels::team;

constexpr int order = 7, ways = 8, bands = 2;

/// Solves A·x = b in several ways, each into its own column of x. A is banded and definite.
template <class T>
struct solve_many_ways {
  kernels::batch_view<const T, space> matrices;
  kernels::batch_view<T, space> solutions, scratch;
  kernels::matrix_view<real_t<T>, space> reals;  ///< values, then workspace
  kernels::matrix_view<std::int32_t, space> all_pivots, failures;

  template <class Team>
  KERNELS_HOST_DEVICE void operator()(const Team& t, std::int64_t k, int rank) const {
    using matrix = kernels::matrix_view<T, space>;
    constexpr int n = order;
    const auto a = matrices.member(k);
    const auto x = solutions.member(k), work = scratch.member(k).block(0, 0, n, n);
    const auto vh = scratch.member(k).block(0, n, n, n);
    const auto spare = scratch.member(k).member(2 * n);
    const auto values = reals.member(k).slice(0, n), workspace = reals.member(k).slice(n, 5 * n);
    const auto pivots = all_pivots.member(k);
    int failed = 0;
    const auto count = [&](kernels::member_status status) { failed += status.ok() ? 0 : 1; };
    const auto divide_by_values = [&] {
      for (int i = 0; i < n; ++i) team::scal(t, 1 / values[i], spare.slice(i, 1));
    };
    const auto fill_band = [&](matrix band, int above, int below) {
      for (int d = -above; d <= below; ++d) {
        const int first = d < 0 ? -d : 0, length = n - (d < 0 ? -d : d);
        team::copy(t, kernels::vector_view<const T, space>(&a(first + d, first), length, n + 1),
                   kernels::vector_view<T, space>(&band(band.extent(0) - 1 - below + d, first),
                                                  length, n));
      }
    };

    team::copy(t, a, work);
    count(team::lu_factor(t, work, pivots));
    count(team::lu_solve(t, work, pivots, x.member(0)));
    team::copy(t, a, work);
    count(team::cholesky_factor(t, triangle::upper, work));
    count(team::trsm(t, side::left, triangle::upper, mode::adjoint, diagonal_kind::stored, 2, work,
                     x.member(1)));
    count(team::trsm(t, side::left, triangle::upper, mode::plain, diagonal_kind::stored, 0.5, work,
                     x.member(1)));
    team::copy(t, a, work);
    team::qr_factor(t, work, spare);
    count(team::qr_solve(t, work, spare, x.member(2)));
    team::copy(t, a, work);
    count(team::inverse(t, work, pivots));
    team::gemv(t, 1, work, x.member(3), 0, spare);
    team::axpby(t, 1, spare, 0, x.member(3));
    team::copy(t, a, work);
    count(team::symmetric_eigen(t, triangle::lower, work, values, workspace));
    team::gemv(t, mode::adjoint, 1, work, x.member(4), 0, spare);
    divide_by_values();
    team::gemm(t, 1, work, spare, 0, x.member(4));
    team::copy(t, a, work);
    count(team::svd(t, work, values, vh, workspace));
    team::gemv(t, mode::adjoint, 1, work, x.member(5), 0, spare);
    divide_by_values();
    team::gemv(t, mode::adjoint, 1, vh, spare, 0, x.member(5));
    fill_band(work, bands, bands);
    count(team::banded_lu_factor(t, {bands, bands}, work, pivots));
    count(team::banded_lu_solve(t, {bands, bands}, work, pivots, x.member(6)));
    const matrix half = work.block(0, 0, bands + 1, n);
    fill_band(half, 0, bands);
    count(team::banded_cholesky_factor(t, triangle::lower, half));
    count(team::banded_cholesky_solve(t, triangle::lower, half, x.member(7)));

    // The last column becomes b·(b + 3), and ends in three reductions of it.
    const auto last = x.member(ways);
    team::fill(t, spare, 2);
    team::scal(t, spare[0], spare);  // a coefficient may be one of the entries
    team::scal(t, 0.75, spare);
    team::axpy(t, 1, last, spare);
    team::pointwise_product(t, last, spare, last);
    const T sums[] = {team::dot(t, last, last), team::dotc(t, last, spare)};
    const real_t<T> norm = team::nrm2(t, last);
    team::fill(t, x.block(0, ways + 1, 1, 1), sums[0]);
    team::fill(t, x.block(1, ways + 1, 1, 1), sums[1]);
    team::fill(t, x.block(2, ways + 1, 1, 1), norm);
    failures(rank, k) = failed;
  }
};

/// A template, since nvcc reports unused members in the tests for a GPU.
template <class Barrier>
struct thread_team {
  int rank, count;
  Barrier* barrier;
  int thread_rank() const { return rank; }
  int size() const { return count; }
  void sync() const { barrier->arrive_and_wait(); }
};

#ifdef __CUDACC__
template <class Work>
__global__ void teams_kernel(Work work, bool is_block_one_team) {
  const auto block = cooperative_groups::this_thread_block();
  if (is_block_one_team) return work(block, blockIdx.x, static_cast<int>(block.thread_rank()));
  const auto tile = cooperative_groups::tiled_partition<4>(block);
  work(tile, blockIdx.x * 4 + tile.meta_group_rank(), static_cast<int>(tile.thread_rank()));
}
#endif

/// On a GPU, teams of four share a warp.
template <class Exec, class Work>
void run_teams([[maybe_unused]] const Exec& on, int size, int members, const Work& work) {
  if constexpr (std::is_same_v<Exec, kernels::host_exec>) {
    std::barrier<> barrier(size);
    list<std::jthread> threads;
    threads.reserve(static_cast<std::size_t>(size));
    for (int rank = 0; rank < size; ++rank) {
      threads.emplace_back([&, rank] {
        for (int k = 0; k < members; ++k)
          work(thread_team<std::barrier<>>{rank, size, &barrier}, k, rank);
      });
    }
  } else {
#ifdef __CUDACC__
    const bool is_block = size != 4;
    teams_kernel<<<is_block ? members : members / 4, is_block ? size : 16, 0, on.stream()>>>(
        work, is_block);
#endif
  }
}

using team_scalars = std::tuple<double, std::complex<float>>;

TEMPLATE_LIST_TEST_CASE("a team in a user's kernel factors and solves", "[inline]", team_scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  constexpr int n = order, members = 4;
  list<dense> a, b;
  for (int k = 0; k < members; ++k) {
    dense draw = random_dense(type, n, n);
    for (int e = 0; e < n * n; ++e) {
      if (std::abs(e % n - e / n) > bands) draw(e % n, e / n) = 0;
    }
    a.push_back((draw + draw.in(mode::adjoint) + exact{14} * identity(n)).rounded(type));
    b.push_back(random_dense(type, n, ways + 2));
  }
  a[2] = dense(n, n);
  for (const int size : {1, 4, on_host ? 9 : 70}) {
    CAPTURE(size);
    placed<T> matrices(a, arrangement::column_major), solutions(b);
    placed<T> scratch(list<dense>(members, dense(n, 2 * n + 1)), arrangement::column_major);
    placed<real_t<T>> reals(list<dense>(members, dense(6L * n, 1)));
    placed<std::int32_t> pivots(list<dense>(members, dense(n, 1)));
    placed<std::int32_t> failures(list<dense>(members, dense(size, 1, -1)));
    run_teams(exec(), size, members,
              solve_many_ways<T>{matrices.batch(), solutions.batch(), scratch.batch(),
                                 reals.columns(), pivots.columns(), failures.columns()});
    for (std::size_t k = 0; k < members; ++k) {
      const dense x = solutions.members()[k];
      CHECK(failures.members()[k] == dense(size, 1, k == 2 ? 11 : 0));
      if (k != 2)
        CHECK(solve_ratio(type, a[k], x.block(0, 0, n, ways), b[k].block(0, 0, n, ways)) <
              lapack_threshold);
      const dense raised = b[k].block(0, ways, n, 1) + dense(n, 1, 3);
      const dense last = diagonal_matrix(raised) * b[k].block(0, ways, n, 1);
      const dense sums =
          column_of({(last.in(mode::transposed)*last)(0), (last.in(mode::adjoint)*raised)(0),
                     std::sqrt((last.in(mode::adjoint)*last)(0))});
      CHECK(lapack_ratio(type, x.block(0, ways, n, 1) - last, last.norm1()) < lapack_threshold);
      CHECK(lapack_ratio(type, x.block(0, ways + 1, 3, 1) - sums, 25 * n) < lapack_threshold);
    }
  }
}

}  // namespace
}  // namespace test::teams
