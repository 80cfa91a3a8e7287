// Host SpMV: CSR arrays, and beside them smaller layouts for a plan that may keep a copy.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

#include "sparse/spmv/blocks_host.hpp"
#include "sparse/spmv/engine.hpp"
#include "sparse/spmv/multiply_host.hpp"
#include "sparse/spmv/patches_host.hpp"
#include "sparse/spmv/unpacked_host.hpp"

namespace kernels::impl::spmv {

namespace host_tuning {
/// A smaller matrix finds all of x in the cache.
inline constexpr std::int64_t fewest_entries_for_patches = smallest_product_task;
/// Patches gather a larger x from beyond L2, in an order that the processor does not prefetch.
inline constexpr std::int64_t most_cached_columns = std::int64_t{1} << 18;
/// A numbering is local if each line of 8 columns serves so many entries of consecutive rows.
inline constexpr std::int64_t entries_for_each_line = 10;
}  // namespace host_tuning

template <class T, class Index, class Offset>
void multiply_direct(const host_exec& exec, const raw_csr<T, Index, Offset>& a,
                     const product<T>& p) {
  check_span("spmv", a);
  host_product<T, T, Index, Offset>(a, a, {}, nullptr, p, {}).run(exec);
}

template <class T, class Index, class Offset>
void multiply_direct(const host_exec& exec, const raw_bsr<T, Index, Offset>& a,
                     const product<T>& p) {
  check_span("spmv", a.blocks);
  multiply_blocks(exec, a, p, /*checks_columns=*/true);
}

template <class Stored, class T, class Index, class Offset>
class host_engine final : public spmv_engine<host_exec, T> {
 public:
  host_engine(const host_exec& exec, derived_pattern<host_exec, Index, Offset> pattern,
              const T* values, bool may_pack, value_storage storage)
      : a_(exec, "spmv_plan values", std::move(pattern), values) {
    a_.update_values(exec);
    const host_tasks tasks(a_.raw().offsets, a_.raw().rows, true);
    make_room(exec, tasks_, "spmv_plan tasks", tasks.count());
    for (std::int64_t t = 0; t < tasks.count(); ++t) {
      tasks_[t] = product_task::of<T>(a_.raw(), tasks.task(t));
    }
    if constexpr (!complex_number<T>) {
      if (may_pack && has_avx2()) {
        diagonals_ = {exec, a_.raw()};
        jagged_ = {exec, a_.raw(), [&](std::int64_t slice) { return diagonals_.raw().has(slice); }};
      }
    }
    if (storage == value_storage::in_place || a_.has_copy()) return;
    unpacked_.emplace(exec, a_.raw(), diagonals_.entries() + jagged_.entries(),
                      [packed = layouts()](std::int64_t slice) { return packed.has(slice); });
  }

  bool multiply(const host_exec& exec, const product<T>& p, const dot_request<T>& dot) override {
    host_product<Stored, T, Index, Offset>(a_.raw(), unpacked_ ? unpacked_->raw() : a_.raw(),
                                           layouts(), tasks_.data(), p, dot)
        .run(exec);
    return true;
  }
  void update_values(const host_exec& exec) override {
    a_.update_values(exec);
    if (unpacked_) unpacked_->update_values(exec, a_.raw());
    if constexpr (!complex_number<T>) {
      diagonals_.pack(exec, a_.raw());
      jagged_.pack_values(exec, a_.raw());
    }
  }
  std::size_t bytes() const override {
    return a_.bytes() + bytes_of(tasks_) + diagonals_.bytes() + jagged_.bytes() +
           (unpacked_ ? unpacked_->bytes() : 0);
  }

  layout_summary summary() const override {
    const std::int64_t all = a_.raw().nnz;
    const std::int64_t in_rows = all - diagonals_.entries() - jagged_.entries();
    const double share = static_cast<double>(in_rows) / static_cast<double>(all);
    const auto rows = static_cast<std::int64_t>(share * static_cast<double>(a_.raw().rows));
    layout_summary summary{"", csr_bytes<Stored, Index, Offset>(rows, in_rows) +
                                   std::int64_t(diagonals_.bytes() + jagged_.bytes())};
    summary.add_share("diagonals", diagonals_.entries(), all);
    summary.add_share("jagged slices", jagged_.entries(), all);
    summary.add_share("CSR rows", in_rows, all);
    if (!complex_number<T> && has_avx2())
      summary.add(diagonals_.entries() > 0 && has_avx512() ? "AVX-512" : "AVX2");
    summary.add_precision<Stored, T>();
    return summary;
  }

 private:
  host_layouts<Stored, Index, Offset> layouts() const { return {diagonals_.raw(), jagged_.raw()}; }

  derived_csr<T, host_space, Index, Offset, Stored> a_;
  vector<product_task, host_space> tasks_;
  host_diagonals<Stored, Index, Offset> diagonals_;
  host_jagged<Stored, Index, Offset> jagged_;
  std::optional<unpacked_rows<Stored, Index, Offset>> unpacked_;
};

template <class T, class Index, class Offset>
std::unique_ptr<spmv_engine<host_exec, T>> make_csr_engine(
    const host_exec& exec, derived_pattern<host_exec, Index, Offset> pattern, const T* values) {
  return std::make_unique<host_engine<T, T, Index, Offset>>(exec, std::move(pattern), values, false,
                                                            value_storage::in_place);
}

/// Whether samples of consecutive rows share their lines of x, but not their very columns, as the
/// rows of a dense block do.
template <class Index, class Offset>
bool is_numbered_locally(const raw_pattern<Index, Offset>& a) {
  constexpr std::int64_t samples = 16, sample_entries = 4096;
  static_assert(sample_entries <= host_tuning::fewest_entries_for_patches);
  std::int64_t distinct = 0, in_blocks = 0;
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    const std::int64_t first = (a.nnz - sample_entries) / (2 * samples) * (2 * sample + 1);
    Index lines[sample_entries];
    std::transform(a.columns + first, a.columns + first + sample_entries, lines,
                   [](Index column) { return column / 8; });
    std::ranges::sort(lines);
    distinct += std::ranges::unique(lines).begin() - lines;
    const std::int64_t row = rows_of(a).holding(first);
    if (repeats_row_before(a, row) || repeats_row_before(a, std::min(row + 1, a.rows - 1)))
      ++in_blocks;
  }
  return 2 * in_blocks < samples &&
         distinct * host_tuning::entries_for_each_line <= samples * sample_entries;
}

/// They must take fewer bytes than CSR, and than diagonals, which gather nothing.
template <class Stored, class Index, class Offset>
std::optional<sliced_patches<Index, Offset>> patches_worth_packing(
    const host_exec& exec, const raw_pattern<Index, Offset>& a) {
  if (!has_avx2() || a.nnz < host_tuning::fewest_entries_for_patches) return {};
  const double in_diagonals = host_diagonals<Stored, Index, Offset>::bytes_per_entry(a);
  if (in_diagonals <= sizeof(Stored) + sizeof(std::uint16_t)) return {};
  if (a.cols > host_tuning::most_cached_columns && is_numbered_locally(a)) return {};
  auto patches = sliced_patches<Index, Offset>::of(exec, a);
  if (!patches) return {};
  const auto bytes =
      std::int64_t(patches->bytes()) + patches->value_count() * std::int64_t{sizeof(Stored)};
  const auto other_bytes =
      std::min(csr_bytes<Stored, Index, Offset>(a.rows, a.nnz),
               static_cast<std::int64_t>(in_diagonals * static_cast<double>(a.nnz)) +
                   a.rows * std::int64_t{sizeof(Offset)});
  if (bytes > other_bytes) return {};
  return patches;
}

template <class Stored, class T, class Index, class Offset>
std::unique_ptr<spmv_engine<host_exec, T>> make_packed_engine(
    const host_exec& exec, derived_pattern<host_exec, Index, Offset> pattern, const T* values,
    value_storage storage) {
  if constexpr (!complex_number<T>) {
    if (auto patches = patches_worth_packing<Stored>(exec, pattern.raw)) {
      return std::make_unique<host_patch_engine<Stored, T, Index, Offset>>(
          exec, std::move(pattern), values, std::move(*patches));
    }
  }
  return std::make_unique<host_engine<Stored, T, Index, Offset>>(exec, std::move(pattern), values,
                                                                 true, storage);
}

}  // namespace kernels::impl::spmv
