// A host plan's layout for rows of like length with nearby columns. A slice of 8 rows is sorted by
// length and stored in steps: step k holds the k-th entry of each row that has one, with 16-bit
// offsets from a base column. So a lane keeps one row's sum, and nothing is padded.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>

#include <kernels/core/array.hpp>

#include "core/memory/workspace.hpp"
#include "sparse/spmv/rows_host.hpp"

namespace kernels::impl::spmv {

namespace host_tuning {
/// Steps use up entries so fast that `stream_distance` would not cover the memory's latency.
inline constexpr std::int64_t jagged_distance = 1024;
}  // namespace host_tuning

template <class Offset>
struct jagged_slice {
  Offset first_step, first_entry;
  std::uint8_t rows[host_slice_rows];  ///< by lane, the longest first
};

template <class Stored, class Index, class Offset>
struct raw_jagged {
  std::int64_t slice_ends = 0;  ///< the size of `slices`
  const jagged_slice<Offset>* slices = nullptr;
  const Index* bases = nullptr;
  const std::uint8_t* lanes = nullptr;  ///< how many rows have an entry in each step
  const std::uint16_t* offsets = nullptr;
  const Stored* values = nullptr;

  bool has(std::int64_t slice) const {
    return slice + 1 < slice_ends && slices[slice + 1].first_step > slices[slice].first_step;
  }

  /// Calls visit(row within the slice, column, value), for each row's entries in their stored
  /// order.
  template <class Visit>
  [[gnu::always_inline]] void visit_entries(std::int64_t slice, const Visit& visit) const {
    const jagged_slice<Offset> order = slices[slice];
    std::int64_t k = order.first_entry;
    for (std::int64_t step = order.first_step; step < slices[slice + 1].first_step; ++step) {
      __builtin_prefetch(values + k + host_tuning::stream_distance);
      __builtin_prefetch(offsets + k + host_tuning::stream_distance);
      const std::int64_t base = bases[step];
      for (int lane = 0, busy = lanes[step]; lane < busy; ++lane, ++k)
        visit(order.rows[lane], base + offsets[k], values[k]);
    }
  }

  /// alpha times the slice's row sums. Idle lanes run on into the next step, and are masked.
  template <int VectorBytes, class T>
  [[gnu::always_inline]] void sum(std::int64_t slice, T alpha, const T* x, T* row_sums) const {
    constexpr int width = 4;
    static_assert(VectorBytes == width * sizeof(T));
    using word = mask_word<T>;
    using numbers [[gnu::vector_size(width * sizeof(T))]] = T;
    using stored [[gnu::vector_size(width * sizeof(Stored))]] = Stored;
    using words [[gnu::vector_size(width * sizeof(T))]] = word;
    static constexpr word busy_then_idle[2 * host_slice_rows] = {-1, -1, -1, -1, -1, -1, -1, -1};

    numbers sums[host_slice_rows / width] = {};
    std::int64_t k = slices[slice].first_entry;
    const std::int64_t end = slices[slice + 1].first_step;
    for (std::int64_t step = slices[slice].first_step; step < end; k += lanes[step++]) {
      __builtin_prefetch(values + k + host_tuning::jagged_distance);
      __builtin_prefetch(offsets + k + host_tuning::jagged_distance);
      const T* const near = x + bases[step];
      for (int lane = 0; lane < host_slice_rows; lane += width) {
        stored packed;
        words is_busy;
        std::memcpy(&packed, values + k + lane, sizeof packed);
        std::memcpy(&is_busy, busy_then_idle + host_slice_rows - lanes[step] + lane,
                    sizeof is_busy);
        std::uint64_t at = 0;  // one load for four offsets, the first in the low bits
        std::memcpy(&at, offsets + k + lane, sizeof at);
        const numbers terms = __builtin_convertvector(packed, numbers) *
                              numbers{near[at & UINT16_MAX], near[at >> 16 & UINT16_MAX],
                                      near[at >> 32 & UINT16_MAX], near[at >> 48]};
        sums[lane / width] += reinterpret_cast<numbers>(reinterpret_cast<words>(terms) & is_busy);
      }
    }
    T by_lane[host_slice_rows];
    for (numbers& part : sums) part *= alpha;
    std::memcpy(by_lane, sums, sizeof sums);
    for (int lane = 0; lane < host_slice_rows; ++lane) {
      row_sums[slices[slice].rows[lane]] = by_lane[lane];
    }
  }
};

template <class Stored, class Index, class Offset>
class host_jagged {
 public:
  host_jagged() = default;

  /// Leaves out the slices that `is_taken` names, and stays empty unless it gets more than half of
  /// the matrix's entries.
  template <class IsTaken>
  host_jagged(const host_exec& exec, const raw_csr<Stored, Index, Offset>& a,
              const IsTaken& is_taken) {
    const std::int64_t count = a.rows / host_slice_rows;
    vector<slice_type, host_space> slices(exec, "spmv_plan slices", count + 1);
    for_each_slice(exec, "spmv_plan", a, [&](std::int64_t slice) {
      if (is_taken(slice)) return;
      sort_rows(a, slice, slices[slice]);
      const std::int64_t steps = steps_worth_packing(a, slice, slices[slice]);
      slices[slice + 1].first_step = static_cast<Offset>(steps);
      slices[slice + 1].first_entry = static_cast<Offset>(steps > 0 ? entries_in(a, slice) : 0);
    });
    for (std::int64_t slice = 0; slice < count; ++slice) {
      slices[slice + 1].first_step += slices[slice].first_step;
      slices[slice + 1].first_entry += slices[slice].first_entry;
    }
    const slice_type end = slices[count];
    if (end.first_entry <= a.nnz / 2) return;

    entries_ = end.first_entry;
    slices_ = std::move(slices);
    make_room(exec, bases_, "spmv_plan steps", end.first_step);
    make_room(exec, lanes_, "spmv_plan lanes", end.first_step);
    const std::int64_t room = entries_ + host_slice_rows;  // for the last step's idle lanes
    std::fill_n(make_room(exec, offsets_, "spmv_plan columns", room) + entries_, host_slice_rows,
                0);
    std::fill_n(make_room(exec, values_, "spmv_plan values", room) + entries_, host_slice_rows, 0);
    pack_columns(exec, a);
    pack_values(exec, a);
  }

  raw_jagged<Stored, Index, Offset> raw() const {
    return {slices_.size(), slices_.data(),  bases_.data(),
            lanes_.data(),  offsets_.data(), values_.data()};
  }
  /// How many of the matrix's it holds.
  std::int64_t entries() const { return entries_; }
  std::size_t bytes() const { return bytes_of(slices_, bases_, lanes_, offsets_, values_); }

  void pack_values(const host_exec& exec, const raw_csr<Stored, Index, Offset>& a) {
    if (entries_ == 0) return;
    for_each_slice(exec, "update_values", a, [&](std::int64_t slice) {
      const slice_type order = slices_[slice];
      const Offset* const offsets = a.offsets + slice * host_slice_rows;
      std::int64_t k = order.first_entry;
      for (std::int64_t step = 0; order.first_step + step < slices_[slice + 1].first_step; ++step) {
        for (int lane = 0; lane < lanes_[order.first_step + step]; ++lane) {
          values_[k++] = a.values[offsets[order.rows[lane]] + step];
        }
      }
    });
  }

 private:
  using slice_type = jagged_slice<Offset>;

  void pack_columns(const host_exec& exec, const raw_pattern<Index, Offset>& a) {
    for_each_slice(exec, "spmv_plan", a, [&](std::int64_t slice) {
      if (!raw().has(slice)) return;
      std::int64_t step = slices_[slice].first_step;
      std::int64_t k = slices_[slice].first_entry;
      walk_steps(a, slice, slices_[slice], [&](Index base, int lanes, const Offset* positions) {
        bases_[step] = base;
        lanes_[step++] = static_cast<std::uint8_t>(lanes);
        for (int lane = 0; lane < lanes; ++lane) {
          offsets_[k++] = static_cast<std::uint16_t>(a.columns[positions[lane]] - base);
        }
        return true;
      });
    });
  }

  static void sort_rows(const raw_pattern<Index, Offset>& a, std::int64_t slice, slice_type& into) {
    const Offset* offsets = a.offsets + slice * host_slice_rows;
    std::iota(into.rows, into.rows + host_slice_rows, 0);
    std::ranges::sort(into.rows, {},
                      [&](int r) { return std::pair(offsets[r] - offsets[r + 1], r); });
  }

  /// Calls visit(base column, busy lanes, each lane's position in the CSR arrays) for the steps of
  /// a slice until it returns false.
  template <class Visit>
  static void walk_steps(const raw_pattern<Index, Offset>& a, std::int64_t slice,
                         const slice_type& order, const Visit& visit) {
    const Offset* offsets = a.offsets + slice * host_slice_rows;
    // Idle lanes add another step's offsets to this one's base, and must stay inside x.
    const auto last_base = static_cast<Index>(std::max<std::int64_t>(a.cols - 1 - UINT16_MAX, 0));
    Offset next[host_slice_rows];
    for (int lane = 0; lane < host_slice_rows; ++lane) next[lane] = offsets[order.rows[lane]];
    for (int lanes = host_slice_rows;;) {
      while (lanes > 0 && next[lanes - 1] == offsets[order.rows[lanes - 1] + 1]) --lanes;
      Index base = last_base;
      for (int lane = 0; lane < lanes; ++lane) base = std::min(base, a.columns[next[lane]]);
      if (lanes == 0 || !visit(base, lanes, next)) return;
      for (int lane = 0; lane < lanes; ++lane) ++next[lane];
    }
  }

  /// 0 unless every offset has 16 bits and the lanes are busy half of the time.
  static std::int64_t steps_worth_packing(const raw_pattern<Index, Offset>& a, std::int64_t slice,
                                          const slice_type& order) {
    const std::int64_t most =
        std::min(2 * entries_in(a, slice) / host_slice_rows, host_tuning::terms_per_chunk);
    std::int64_t count = 0;
    bool fits = true;
    walk_steps(a, slice, order, [&](Index base, int lanes, const Offset* positions) {
      fits = ++count <= most && std::all_of(positions, positions + lanes, [&](Offset k) {
        return a.columns[k] - base <= UINT16_MAX;
      });
      return fits;
    });
    return fits ? count : 0;
  }

  std::int64_t entries_ = 0;
  vector<slice_type, host_space> slices_;
  vector<Index, host_space> bases_;
  vector<std::uint8_t, host_space> lanes_;
  vector<std::uint16_t, host_space> offsets_;
  vector<Stored, host_space> values_;
};

}  // namespace kernels::impl::spmv
