// Writes the layout that the analysis chose: indices once, values whenever they change.
#pragma once

#include <cstdint>

#include "sparse/spmv/slices/analysis_cuda.cuh"
#include "sparse/spmv/slices/column_use_cuda.cuh"
#include "sparse/spmv/slices/format_cuda.cuh"

namespace kernels::impl::spmv {

namespace cuda_tuning {
/// A lane reads this many of its row's values at once, before the cache has dropped their sectors.
inline constexpr int values_in_flight = 8;
}  // namespace cuda_tuning

/// Also records, for each chunk, where its entries begin in the pattern.
__device__ inline void list_long_rows(entry_range row, unsigned long_rows, const slice_table& table,
                                      const slice_layout& layout, std::int64_t* chunk_sources) {
  constexpr std::int64_t size = cuda_tuning::chunk_entries;
  const std::int64_t slice = global_warp();
  std::int64_t next_chunk = table.before(slice_table::chunks, slice);
  std::int64_t next_split = table.before(slice_table::split_rows, slice);
  std::int64_t next_entry = table.before(slice_table::long_entries, slice);
  for (; long_rows != 0; long_rows &= long_rows - 1) {
    const int owner = __ffs(static_cast<int>(long_rows)) - 1;
    const entry_range entries = from_lane(row, owner);
    const auto index = static_cast<std::int32_t>(slice * warp_size + owner);
    const std::int64_t chunks = chunks_in(entries.size());
    for (std::int64_t c = lane_id(); c < chunks; c += warp_size) {
      layout.chunks[next_chunk + c] = {
          next_entry + c * size, chunks == 1 ? index : static_cast<std::int32_t>(next_chunk + c),
          static_cast<std::uint16_t>(smaller(size, entries.size() - c * size)), chunks == 1};
      chunk_sources[next_chunk + c] = entries.begin + c * size;
    }
    if (chunks > 1) layout.split_rows[next_split++] = {next_chunk, chunks, index};
    next_chunk += chunks;
    next_entry += entries.size();
  }
}

template <class Index>
__device__ void pack_steps(row_piece<Index> row, const slice_header& header, std::byte* data,
                           int value_bytes, column_names names) {
  auto* next_step = reinterpret_cast<slice_step*>(data + header.steps_at(value_bytes));
  std::byte* const offsets = data + header.offsets_at(value_bytes);
  int stored = 0;
  walk_steps(
      row, header.offset_bytes, header.run, INT32_MAX, [&](slice_step step, std::uint32_t offset) {
        if (lane_id() < header.run) next_step[lane_id()] = {step.base + lane_id(), step.lanes};
        next_step += header.run;
        const int place = stored + rank_in(step.lanes);
        stored += __popc(step.lanes);
        if (!holds_lane(step.lanes)) return;
        if (header.offset_bytes == 4) {
          reinterpret_cast<std::int32_t*>(offsets)[place] = names(offset);
        } else if (header.offset_bytes == 2) {
          reinterpret_cast<std::uint16_t*>(offsets)[place] = static_cast<std::uint16_t>(offset);
        }
      });
}

template <class Index, class Offset>
__global__ void pack_indices_kernel(raw_pattern<Index, Offset> a, column_names names,
                                    slice_table table, slice_layout layout,
                                    std::int64_t* chunk_sources) {
  const std::int64_t slice = global_warp();
  if (slice >= layout.slices) return;
  entry_range row = entries_of(a, global_thread());
  const unsigned long_rows = layout.headers[slice].long_rows;
  list_long_rows(row, long_rows, table, layout, chunk_sources);
  if (holds_lane(long_rows)) row = {};
  for (int panel = 0; panel < layout.panels; ++panel) {
    const std::int64_t index = panel * layout.slices + slice;
    slice_header header = layout.headers[index];
    header.start = static_cast<std::uint32_t>(table.before(slice_table::units, index));
    pack_steps(take_piece(a, row, panel, layout.panels), header, layout.data_of(header),
               layout.value_bytes, names);
    __syncwarp();
    if (lane_id() == 0) layout.headers[index].start = header.start;
  }
}

template <class Index>
__global__ void pack_long_columns_kernel(const Index* columns, column_names names,
                                         slice_layout layout, const std::int64_t* chunk_sources) {
  if (global_warp() >= layout.chunk_count) return;
  const row_chunk chunk = layout.chunks[global_warp()];
  columns += chunk_sources[global_warp()];
#pragma unroll 4
  for (int k = lane_id(); k < chunk.entries; k += warp_size) {
    layout.long_columns[chunk.first + k] = names(columns[k]);
  }
}

template <class Stored, class T, class Offset>
__device__ void pack_slice_values(const Offset* offsets, gathered_values<T, Offset> values,
                                  const slice_layout& layout, std::int64_t slice) {
  constexpr int batch = cuda_tuning::values_in_flight;
  const std::int64_t row = slice * warp_size + lane_id();
  std::int64_t next = row < layout.rows ? offsets[row] : 0;
  for (int panel = 0; panel < layout.panels; ++panel) {
    const slice_header header = load_cached(layout.headers + panel * layout.slices + slice);
    std::byte* const data = layout.data_of(header);
    auto* packed = reinterpret_cast<Stored*>(data);
    const auto* steps = reinterpret_cast<const slice_step*>(data + header.steps_at(sizeof(Stored)));
    for (int first = 0; first < header.steps; first += batch) {
      const unsigned fetched = first + lane_id() % batch < header.steps
                                   ? load_cached(&steps[first + lane_id() % batch].lanes)
                                   : 0;
      unsigned lanes[batch];
      T taken[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        lanes[i] = from_lane(fetched, i);
        taken[i] = values[holds_lane(lanes[i]) ? next++ : 0];
      }
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        if (holds_lane(lanes[i])) packed[rank_in(lanes[i])] = Stored(taken[i]);
        packed += __popc(lanes[i]);
      }
    }
  }
}

/// A warp for each chunk, and then one for each slice.
template <class Stored, class T, class Offset>
__global__ void pack_values_kernel(const Offset* offsets, gathered_values<T, Offset> values,
                                   slice_layout layout, const std::int64_t* chunk_sources) {
  const std::int64_t slice = global_warp() - layout.chunk_count;
  if (slice >= layout.slices) return;
  if (slice >= 0) return pack_slice_values<Stored>(offsets, values, layout, slice);
  const row_chunk chunk = layout.chunks[global_warp()];
  const std::int64_t source = chunk_sources[global_warp()];
  Stored* const packed = static_cast<Stored*>(layout.long_values) + chunk.first;
  for (int first = lane_id(); first < chunk.entries; first += 4 * warp_size) {
    T taken[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      taken[i] = values[source + smaller(first + i * warp_size, chunk.entries - 1)];
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (first + i * warp_size < chunk.entries) packed[first + i * warp_size] = Stored(taken[i]);
    }
  }
}

}  // namespace kernels::impl::spmv
