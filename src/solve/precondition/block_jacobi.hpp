// Block Jacobi. The blocks' inverses lie one after another, each by columns and without padding.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <kernels/dense/detail/small_factors.hpp>

#include <kernels/dense/vector.hpp>

#include "core/parallel/teams.hpp"
#include "solve/preconditioner.hpp"
#include "sparse/format/inverse_diagonal.hpp"

namespace kernels::impl::precondition {

/// A block up to this order is inverted by one thread, on a GPU too.
inline constexpr std::int64_t most_lone_block_rows = 6;

template <class T>
struct diagonal_blocks {
  std::int64_t count;
  const std::int64_t *first_rows, *first_entries, *block_of_row;
  T* entries;

  KERNELS_HOST_DEVICE tile<T> operator[](std::int64_t block) const {
    const std::int64_t order = first_rows[block + 1] - first_rows[block];
    return {entries + first_entries[block], order, order, 1, order};
  }
};

template <class Exec, class T, class Index, class Offset>
void copy_diagonal_blocks(const Exec& exec, const char* label, raw_bsr<T, Index, Offset> a,
                          diagonal_blocks<T> blocks) {
  for_each(exec, label, a.blocks.rows * a.size, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    const tile<T> block = blocks[blocks.block_of_row[row]];
    const std::int64_t first = blocks.first_rows[blocks.block_of_row[row]];
    for (std::int64_t j = 0; j < block.cols; ++j) block(row - first, j) = T{};
    for (Offset k = a.blocks.offsets[row / a.size]; k < a.blocks.offsets[row / a.size + 1]; ++k) {
      for (int within = 0; within < a.size; ++within) {
        const std::int64_t j = std::int64_t{a.blocks.columns[k]} * a.size + within - first;
        if (j >= 0 && j < block.cols)
          block(row - first, j) += a.values[a.position(k, static_cast<int>(row % a.size), within)];
      }
    }
  });
}

/// A block that fails gets a NaN in the row that shows it.
template <class T>
struct invert_block {
  diagonal_blocks<T> blocks;
  std::int32_t* pivots;

  template <class Team>
  KERNELS_HOST_DEVICE void operator()(Team team, std::int64_t k, std::byte* /*memory*/) const {
    const tile<T> block = blocks[k];
    const member_status status = detail::invert(
        team, block, tile<std::int32_t>{pivots + blocks.first_rows[k], block.rows, 1, 1, 0});
    if (!status.ok() && team.rank == 0) block(status.row(), 0) = T{static_cast<part_t<T>>(NAN)};
  }
  KERNELS_HOST_DEVICE void operator()(std::int64_t k) const {
    (*this)(detail::lone_thread{}, k, nullptr);
  }
};

template <class T>
struct unusable_block_row {
  diagonal_blocks<T> blocks;
  KERNELS_HOST_DEVICE first_index operator()(std::int64_t row) const {
    const std::int64_t k = blocks.block_of_row[row];
    const tile<T> block = blocks[k];
    bool is_zero = true, are_finite = true;
    for (std::int64_t j = 0; j < block.cols; ++j) {
      is_zero = is_zero && block(row - blocks.first_rows[k], j) == T{};
      are_finite = are_finite && is_finite(block(row - blocks.first_rows[k], j));
    }
    return first_index::when(is_zero || !are_finite, row);
  }
};

template <class T>
struct apply_inverse_block {
  diagonal_blocks<T> blocks;
  bool transposed;
  strided<const T> x;
  strided<T> y;
  KERNELS_HOST_DEVICE void operator()(std::int64_t row) const {
    const std::int64_t k = blocks.block_of_row[row], first = blocks.first_rows[k];
    const tile<T> block = transposed ? blocks[k].transposed() : blocks[k];
    T sum{};
    for (std::int64_t j = 0; j < block.cols; ++j) sum += block(row - first, j) * x[first + j];
    y[row] = sum;
  }
};

inline void check_block_starts(const char* name, const std::vector<std::int64_t>& starts,
                               std::int64_t rows) {
  if (starts.empty() || starts.front() != 0 || starts.back() != rows)
    fail(name, "the blocks' starts must run from 0 to the matrix's ", rows, " rows");
  for (std::size_t k = 1; k < starts.size(); ++k) {
    if (starts[k] < starts[k - 1] || starts[k] - starts[k - 1] > most_block_rows) {
      fail(name, "block ", k - 1, " runs from row ", starts[k - 1], " to ", starts[k],
           ", but a block has 0 to ", most_block_rows, " rows");
    }
  }
}

template <class T, class Space, class Index, class Offset>
class block_jacobi_engine final : public detail::preconditioner_engine<T, Space> {
  using base = detail::preconditioner_engine<T, Space>;
  using scalar = native_t<T, Space>;
  using memory = workspace_of<Space>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  block_jacobi_engine(const exec_type& exec, const char* name,
                      bsr_view<const T, Space, Index, Offset> a,
                      const std::vector<std::int64_t>& starts)
      : base(name, a.rows()),
        a_(a),
        pivots_(exec, without_initializing, name, a.rows()),
        copied_(exec, name, a.rows()) {
    check_block_starts(name, starts, a.rows());
    const auto count = std::ssize(starts) - 1;
    std::vector<std::int64_t> table = starts;
    table.push_back(0);
    for (auto start = starts.begin(); start + 1 != starts.end(); ++start) {
      const std::int64_t order = start[1] - start[0];
      table.push_back(table.back() + order * order);
      largest_ = std::max(largest_, order);
    }
    make_room(exec, entries_, name, table.back());
    for (auto start = starts.begin(); start + 1 != starts.end(); ++start)
      table.insert(table.end(), static_cast<std::size_t>(start[1] - start[0]),
                   start - starts.begin());
    table_ = uploaded(exec, name, table);
    const std::int64_t* const first = table_.data();
    blocks_ = {count, first, first + count + 1, first + 2 * (count + 1), entries_.data()};
  }

  std::size_t bytes() const override { return bytes_of(table_, entries_, pivots_, copied_); }

 private:
  void refresh(const exec_type& exec) override {
    const char* const name = this->name();
    copy_diagonal_blocks(exec, name, native(a_), blocks_);
    const invert_block<scalar> invert{blocks_, pivots_.data()};
    if (largest_ <= most_lone_block_rows) {
      for_each(exec, name, blocks_.count, invert);
    } else {
      for_each_team(exec, name, blocks_.count, 0, invert);
    }
    const first_index row = reduce(exec, name, a_.rows(), unusable_block_row<scalar>{blocks_});
    if (!row.found()) return;
    const std::int64_t block = fetch<memory>(exec, name, blocks_.block_of_row + row.index);
    throw singular_error(concat(name, ": block ", block, " is singular or not finite, at row ",
                                row.index, " (counting from 0); try other blocks"),
                         row.index, block);
  }

  void solve(const exec_type& exec, bool transposed, input x, output y) override {
    if (x.data() == y.data()) {
      axpby(exec, T{1}, x, T{}, copied_.view());  // a kernel, which a solver can record
      x = copied_.view();
    }
    for_each(exec, this->name(), x.size(),
             apply_inverse_block<scalar>{blocks_, transposed, native(x), native(y)});
  }

  bsr_view<const T, Space, Index, Offset> a_;
  std::int64_t largest_ = 0;
  vector<std::int64_t, memory> table_;
  vector<scalar, memory> entries_;
  vector<std::int32_t, memory> pivots_;
  work_vector<T, Space> copied_;
  diagonal_blocks<scalar> blocks_{};
};

struct block_jacobi_entry {
  struct options {
    int block_size = 0;
  };
  static method_info info() { return {"block-jacobi", "The blocks on the diagonal"}; }
  static option_rows rows(options& own) { return {block_size_row(own.block_size)}; }
  static auto make(const auto& given, const options& own) {
    return block_jacobi(given.exec, given.a, own.block_size);
  }
};

}  // namespace kernels::impl::precondition
