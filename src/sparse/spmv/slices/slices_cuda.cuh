// A matrix in slices: owns the arrays, and chooses the launches for a product.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/memory/temporary.hpp"
#include "core/parallel/select.hpp"
#include "core/parallel/sort.hpp"
#include "sparse/spmv/engine.hpp"
#include "sparse/spmv/slices/analysis_cuda.cuh"
#include "sparse/spmv/slices/column_use_cuda.cuh"
#include "sparse/spmv/slices/multiply_cuda.cuh"
#include "sparse/spmv/slices/packing_cuda.cuh"

namespace kernels::impl::spmv {

/// All that follows from the pattern. The room for the values is left empty.
struct packed_pattern {
  slice_layout layout{};
  bool is_scattered;
  four_counts forms{};
  vector<slice_header, cuda_space> headers;
  vector<std::byte, cuda_space> data, long_values;
  vector<row_chunk, cuda_space> chunks;
  vector<std::int64_t, cuda_space> chunk_sources;
  vector<split_row, cuda_space> split_rows;
  vector<std::int32_t, cuda_space> long_columns, hot_columns;

  template <class Index, class Offset>
  packed_pattern(const cuda_exec& exec, const raw_pattern<Index, Offset>& a, int value_bytes,
                 int x_bytes) {
    column_use use(exec, a, x_bytes);
    is_scattered = use.is_scattered;
    layout.rows = a.rows;
    layout.slices = divide_up(a.rows, warp_size);
    layout.panels = use.panels;
    layout.value_bytes = value_bytes;
    layout.headers = make_room(exec, headers, "spmv_plan slices", layout.slices * use.panels);

    slice_table table{nullptr, layout.slices, use.panels};
    const temporary<std::int64_t, cuda_exec> cells(exec, "spmv_plan analysis", table.size());
    table.cells = cells.data();
    launch(exec, "spmv_plan", choose_forms_kernel<Index, Offset>, blocks_for_warps(layout.slices),
           a, use.hot.size() > 0, layout, table);
    exclusive_scan(exec, table.cells, table.size());
    forms = reduce(exec, "spmv_plan", headers.size(), count_forms{layout.headers});
    make_arrays(exec, reduce(exec, "spmv_plan", 1, read_totals{table}));

    launch(exec, "spmv_plan", pack_indices_kernel<Index, Offset>, blocks_for_warps(layout.slices),
           a, use.names(), table, layout, chunk_sources.data());
    if (layout.split_count > 1) sort_chunks(exec, a);
    launch(exec, "spmv_plan", pack_long_columns_kernel<Index>, blocks_for_warps(layout.chunk_count),
           a.columns, use.names(), layout, chunk_sources.data());
    hot_columns = std::move(use.hot);
  }

  std::size_t bytes_read() const {
    return bytes_of(headers, data, long_values, chunks, split_rows, long_columns, hot_columns);
  }

  /// By their first column, so that warps that run together share their part of x.
  template <class Index, class Offset>
  void sort_chunks(const cuda_exec& exec, const raw_pattern<Index, Offset> a) {
    const std::int64_t n = layout.chunk_count;
    const temporary<Index, cuda_exec> key_room(exec, "spmv_plan analysis", 2 * n);
    const temporary<Offset, cuda_exec> number_room(exec, "spmv_plan analysis", 2 * n);
    Index* const keys = key_room.data();
    Offset *const numbers = number_room.data(), *const order = numbers + n;
    const row_chunk* const unsorted = chunks.data();
    const std::int64_t* const sources = chunk_sources.data();
    for_each(exec, "spmv_plan", n, [=] KERNELS_ON_BACKEND(std::int64_t c) {
      keys[c] = unsorted[c].is_whole_row ? 0 : a.columns[sources[c]];
      numbers[c] = static_cast<Offset>(c);
    });
    vector<std::byte, cuda_space> sort_space;
    sort_pairs(exec, n, a.cols, keys, numbers, keys + n, order, sort_space);
    chunks =
        tabulated<row_chunk>(exec, "spmv_plan chunks", n,
                             [=] KERNELS_ON_BACKEND(std::int64_t c) { return unsorted[order[c]]; });
    chunk_sources = gathered(exec, "spmv_plan chunks", n, sources, order);
    layout.chunks = chunks.data();
  }

 private:
  void make_arrays(const cuda_exec& exec, const four_counts& totals) {
    const std::int64_t units = totals.of[slice_table::units];
    const std::int64_t long_entries = totals.of[slice_table::long_entries];
    if (units > UINT32_MAX) {
      fail<size_error>("spmv_plan",
                       "the packed matrix is past the limit of 128 GiB; set low_memory");
    }
    layout.chunk_count = totals.of[slice_table::chunks];
    layout.split_count = totals.of[slice_table::split_rows];
    // Idle lanes read one place past a slice's entries.
    data = {exec, "spmv_plan values", (units + 1) * slice_unit};
    layout.data = data.data();
    layout.data_bytes = data.size();
    layout.chunks = make_room(exec, chunks, "spmv_plan chunks", layout.chunk_count);
    make_room(exec, chunk_sources, "spmv_plan chunks", layout.chunk_count);
    layout.split_rows = make_room(exec, split_rows, "spmv_plan chunks", layout.split_count);
    layout.long_columns = make_room(exec, long_columns, "spmv_plan long rows", long_entries);
    layout.long_values =
        make_room(exec, long_values, "spmv_plan long rows", long_entries * layout.value_bytes);
  }
};

template <class T>
struct add_dot_term {
  const T* terms;
  T* result;
  KERNELS_HOST_DEVICE T operator()(std::int64_t i) const { return terms[i]; }
  KERNELS_HOST_DEVICE void finish(T sum) const { *result = sum; }
};

/// The products, which are the same code for all index types.
template <class Stored, class T>
class slice_products : public spmv_engine<cuda_exec, T> {
 public:
  bool multiply(const cuda_exec& exec, const product<T>& p, const dot_request<T>& dot) final {
    using rows = row_major_vectors<T>;
    const bool is_near = near_rows<T>::suits(p.x);
    for (std::int64_t done = 0, count = 0; done < p.z.cols; done += count) {
      const product<T> rest = p.columns(done, p.z.cols - done);
      count = std::min<std::int64_t>(rest.z.cols, vectors_at_once) / rows::width * rows::width;
      if (count > 1 && is_near && rows::suits(rest.x) && rows::suits(rest.z)) {
        const auto shift = std::bit_width(static_cast<unsigned>(count / rows::width - 1));
        multiply_several(exec, rest.columns(0, count), rows{{}, {rest.x, hot_end()}, int(shift)});
      } else if (!is_near || (rest.z.cols > 1 && !packed_.is_scattered)) {
        count = std::min<std::int64_t>(rest.z.cols, strided_vectors<T>::width);
        multiply_several(exec, rest.columns(0, count), strided_vectors<T>{});
      } else {
        count = 1;
        multiply_one(exec, rest.columns(0), dot);
      }
    }
    return is_near;
  }

  bool has_workspace() const final {
    return hot_x_.size() + panel_sums_.size() + chunk_sums_.size() > 0;
  }

  layout_summary summary() const final {
    const four_counts& forms = packed_.forms;
    const std::int64_t in_chunks = packed_.long_columns.size();
    const std::int64_t all = forms.of[0] + forms.of[1] + forms.of[2] + forms.of[3] + in_chunks;
    layout_summary summary{"", static_cast<std::int64_t>(packed_.bytes_read())};
    summary.add_share("diagonals", forms.of[0], all);
    summary.add_share("dense blocks", forms.of[3], all);
    summary.add_share("16-bit offsets", forms.of[1], all);
    summary.add_share("32-bit columns", forms.of[2], all);
    summary.add_share("long rows", in_chunks, all);
    if (layout().panels > 1) summary.add(concat(layout().panels, " column panels"));
    if (hot_x_.size() > 0) summary.add(concat(packed_.hot_columns.size(), " hot columns"));
    summary.add_precision<Stored, T>();
    return summary;
  }

 protected:
  slice_products(const cuda_exec& exec, packed_pattern packed)
      : packed_(std::move(packed)), dots_(exec, dot_terms()) {
    const slice_layout& a = layout();
    make_room(exec, hot_x_, "spmv_plan hot columns", packed_.hot_columns.size() * vectors_at_once);
    make_room(exec, panel_sums_, "spmv_plan sums", a.panels > 1 ? a.slices * warp_size : 0);
    make_room(exec, chunk_sums_, "spmv_plan sums",
              a.split_count > 0 ? a.chunk_count * vectors_at_once : 0);
    make_room(exec, dot_terms_, "spmv_plan sums", dot_terms());
  }

  const slice_layout& layout() const { return packed_.layout; }
  const std::int64_t* chunk_sources() const { return packed_.chunk_sources.data(); }
  std::size_t packed_bytes() const {
    return packed_.bytes_read() + dots_.workspace_bytes() +
           bytes_of(packed_.chunk_sources, hot_x_, panel_sums_, chunk_sums_, dot_terms_);
  }

 private:
  std::int64_t dot_terms() const {
    return layout().chunk_count + layout().slices + layout().split_count;
  }

  T* hot_end() { return hot_x_.data() + hot_x_.size(); }

  slice_pass<T> whole_pass() {
    return {0, layout().chunk_count, nullptr, nullptr, chunk_sums_.data(), {}, dot_terms_.data()};
  }

  void gather_hot_columns(const cuda_exec& exec, const tile<const T>& x) {
    for_each(exec, "spmv", x.cols == 1 ? packed_.hot_columns.size() : hot_x_.size(),
             gather_hot<T>{x, packed_.hot_columns.data(), hot_end()});
  }

  template <class Vectors>
  void run(const cuda_exec& exec, const slice_pass<T>& pass, const product<T>& p, Vectors x) {
    const std::int64_t warps = pass.chunks + (layout().slices << x.thread_shift);
    launch(exec, "spmv", multiply_slices_kernel<Stored, T, Vectors>,
           launch_shape{divide_up(warps, Vectors::threads / warp_size), Vectors::threads}, layout(),
           pass, p, x);
    if (pass.chunks == 0) return;
    launch_shape shape{blocks_for_warps(layout().split_count)};
    shape.block_rows = p.z.cols;
    launch(exec, "spmv", join_split_rows_kernel<T>, shape, layout(), pass, p);
  }

  template <class Vectors>
  void multiply_several(const cuda_exec& exec, const product<T>& p, Vectors x) {
    gather_hot_columns(exec, p.x);
    run(exec, whole_pass(), p, x);
  }

  /// A launch for each panel, so that only its part of x is in use.
  void multiply_one(const cuda_exec& exec, const product<T>& p, const dot_request<T>& dot) {
    gather_hot_columns(exec, p.x);
    for (int panel = 0; panel < layout().panels; ++panel) {
      slice_pass<T> pass = whole_pass();
      pass.first_panel = panel;
      pass.w = dot.w;
      if (panel > 0) pass.sums_in = panel_sums_.data();
      if (panel + 1 < layout().panels) {
        pass.sums_out = panel_sums_.data();
        pass.chunks = 0;
      }
      run(exec, pass, p, one_vector<Stored, T>{{}, {p.x, hot_end()}});
    }
    if (dot.result == nullptr) return;
    dots_.run(exec, "spmv dot", dot_terms(), add_dot_term<T>{dot_terms_.data(), dot.result});
  }

  packed_pattern packed_;
  basic_reducer<cuda_exec> dots_;
  vector<T, cuda_space> hot_x_, panel_sums_, chunk_sums_, dot_terms_;
};

template <class Stored, class T, class Index, class Offset>
class slices_engine final : public slice_products<Stored, T> {
 public:
  slices_engine(const cuda_exec& exec, derived_pattern<cuda_exec, Index, Offset> pattern,
                const T* values)
      : slice_products<Stored, T>(exec, {exec, pattern.raw, sizeof(Stored), sizeof(T)}),
        pattern_(std::move(pattern)),
        values_{values, pattern_.sources()} {
    pattern_.columns = {};
    update_values(exec);
  }

  void update_values(const cuda_exec& exec) override {
    const slice_layout& a = this->layout();
    launch(exec, "update_values", pack_values_kernel<Stored, T, Offset>,
           blocks_for_warps(a.chunk_count + a.slices), pattern_.raw.offsets, values_, a,
           this->chunk_sources());
  }
  std::size_t bytes() const override { return this->packed_bytes() + pattern_.bytes(); }

 private:
  derived_pattern<cuda_exec, Index, Offset> pattern_;  ///< without its columns
  gathered_values<T, Offset> values_;
};

}  // namespace kernels::impl::spmv
