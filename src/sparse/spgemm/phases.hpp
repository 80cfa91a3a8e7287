// One product of two matrices, from the symbolic phase to each refresh, on either backend.
#pragma once

#include <sys/sysinfo.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include "core/runtime/exec_state.hpp"
#include "sparse/merge/derived_csr.hpp"
#ifdef __CUDACC__
#include "sparse/spgemm/engine_cuda.cuh"
#else
#include "sparse/spgemm/engine_host.hpp"
#endif

namespace kernels::impl::spgemm {

/// The caller's matrix, or a copy of its transpose.
template <class T, class Space, class Index, class Offset>
derived_csr<T, Space, Index, Offset> oriented_factor(const typename Space::exec& exec,
                                                     const char* operation,
                                                     raw_csr<native_t<T, Space>, Index, Offset> a,
                                                     mode how) {
  derived_pattern<typename Space::exec, Index, Offset> pattern{a};
  if (detail::transposes(how)) pattern = transposed(exec, operation, pattern);
  return {exec, operation, std::move(pattern), a.values};
}

/// Refuses a result of `entries`, or of at least as many, before anything is allocated for it.
struct result_limits {
  const char *operation, *name;
  const detail::exec_state& instance;
  memory_kind memory;
  std::int64_t most_entries, entry_bytes;

  void check(const char* bound, std::int64_t entries) const {
    if (entries > most_entries) {
      fail<size_error>(operation, name, " has ", bound, entries,
                       " entries, which need 64-bit offsets (32_64 or 64 in KERNELS_INDICES)");
    }
    // Linux would grant each array, and end the process once they are written.
    struct sysinfo machine{};
    if (memory == memory_kind::host && instance.allocator_for(memory) == nullptr &&
        sysinfo(&machine) == 0 &&
        static_cast<std::uint64_t>(entries) > (machine.totalram + machine.totalswap) *
                                                  machine.mem_unit /
                                                  static_cast<std::uint64_t>(entry_bytes)) {
      refuse(bound, entries);
    }
  }
  [[noreturn]] void refuse(const char* bound, std::int64_t entries) const {
    fail<allocation_error>(operation, "out of memory: ", name, " has ", bound, entries,
                           " entries, which need ", entries * entry_bytes, " bytes in ",
                           space_name(memory));
  }
};

/// Counting a larger result takes long, so its memory is tried first.
inline constexpr std::int64_t most_untried_entries = std::int64_t{1} << 30;
inline constexpr std::int64_t most_row_batches = 1024;

template <class Exec, class Offset>
std::int64_t total_of(const Exec& exec, const Offset* counts, std::int64_t n) {
  return reduce(exec, "spgemm", n, terms_of<std::int64_t>([=] KERNELS_ON_BACKEND(std::int64_t i) {
                  return std::int64_t{counts[i]};
                }));
}

template <class Exec, class Offset>
void clear_counts(const Exec& exec, Offset* counts, std::int64_t n) {
  for_each(exec, "spgemm", n, [=] KERNELS_ON_BACKEND(std::int64_t i) { counts[i] = 0; });
}

template <class T, class Space, class Index, class Offset>
class sparse_product {
  using exec_type = typename Space::exec;
  using scalar = native_t<T, Space>;
  using matrix = raw_csr<scalar, Index, Offset>;

 public:
  /// The matrices are valid, and their shapes agree.
  sparse_product(const exec_type& exec, const char* operation, matrix a, mode a_mode, matrix b,
                 mode b_mode)
      : operation_(operation),
        a_(oriented_factor<T, Space>(exec, operation, a, a_mode)),
        b_(oriented_factor<T, Space>(exec, operation, b, b_mode)),
        values_{a_.raw().values, b_.raw().values, detail::conjugates(a_mode),
                detail::conjugates(b_mode)} {}

  /// Call before `find_pattern`, and again for a new omega.
  void subtract_from_identity(scalar omega, strided<const scalar> inverse_diagonal) {
    adds_identity_ = true;
    values_.omega = omega;
    values_.inverse_diagonal = inverse_diagonal;
  }

  /// The result, whose values are yet to be written. Waits.
  template <class Memory>
  csr_matrix<T, Memory, Index, Offset> find_pattern(const exec_type& exec, bool keeps_positions,
                                                    const char* intermediate = nullptr) {
    const factor_patterns<Index, Offset> factors{
        a_.raw(), b_.raw(), adds_identity_,
        pattern_merger<Space, Index, Offset>::is_sorted_and_merged(exec, operation_, b_.raw())};
    const std::int64_t rows = factors.a.rows, cols = factors.b.cols;
    const result_limits limits{operation_,
                               intermediate == nullptr ? "the result" : intermediate,
                               state_of(exec),
                               Memory::kind,
                               std::numeric_limits<Offset>::max(),
                               sizeof(T) + sizeof(Index)};
    vector<Offset, Memory> offsets(exec, without_initializing, "spgemm result.row_offsets",
                                   rows + 1);
    vector<std::int64_t, workspace_of<Space>> products(exec, without_initializing, "spgemm work",
                                                       rows);
    const product_work work = measure_work(exec, factors, products.data(), offsets.data());
    check_least_entries<Memory>(exec, limits, work.least_entries);

    auto& engine = engine_.emplace(
        exec, product_request<Index, Offset>{factors, work, sizeof(T), keeps_positions,
                                             intermediate != nullptr});
    clear_counts(exec, offsets.data(), rows + 1);
    // An untidy B gives a poor bound beforehand, so the count of each batch of rows improves it.
    const std::int64_t batches =
        factors.b_is_tidy
            ? 1
            : std::min(divide_up(work.products + 1, engine.products_per_batch), most_row_batches);
    std::int64_t nnz = 0;
    for (std::int64_t first = 0, size = divide_up(rows, batches); first < rows; first += size) {
      const row_range batch{first, std::min(rows, first + size)};
      if (first > 0) check_least_entries<Memory>(exec, limits, nnz);
      engine.count(exec, products.data(), batch, nnz, offsets.data());
      nnz += total_of(exec, offsets.data() + first, batch.end - first);
    }
    limits.check("", nnz);
    exclusive_scan(exec, offsets.data(), rows + 1);

    vector<Index, Memory> columns;
    vector<T, Memory> values;
    try {
      make_room(exec, values, "spgemm result.values", nnz);
      make_room(exec, columns, "spgemm result.columns", nnz);
    } catch (const allocation_error&) {
      limits.refuse("", nnz);
    }
    engine.fill(exec, products.data(), {rows, cols, nnz, offsets.data(), columns.data()},
                columns.data());
    result_ = native(values.view()).data;
    return {rows, cols, std::move(offsets), std::move(columns), std::move(values)};
  }

  void compute_values(const exec_type& exec) {
    a_.update_values(exec, operation_);
    b_.update_values(exec, operation_);
    if (engine_) engine_->multiply(exec, values_, result_);
  }

  std::size_t bytes() const { return a_.bytes() + b_.bytes() + (engine_ ? engine_->bytes() : 0); }

 private:
  template <class Memory>
  static void check_least_entries(const exec_type& exec, const result_limits& limits,
                                  std::int64_t entries) {
    limits.check("at least ", entries);
    if (entries <= most_untried_entries) return;
    try {
      const vector<T, Memory> trial(exec, without_initializing, "spgemm result.values", entries);
    } catch (const allocation_error&) {
      limits.refuse("at least ", entries);
    }
  }

  const char* operation_;
  derived_csr<T, Space, Index, Offset> a_, b_;
  factor_values<scalar> values_;
  bool adds_identity_ = false;
  std::optional<product_engine<Index, Offset>> engine_;
  scalar* result_ = nullptr;
};

}  // namespace kernels::impl::spgemm
