// The entries of <kernels/sparse/bsr_products.hpp>. A plan lists the terms of each block of its
// result, so new values take no search, and a thread sums one scalar.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include <kernels/sparse/bsr_products.hpp>

#include "core/mode_checks.hpp"
#include "sparse/format/bsr.hpp"
#include "sparse/merge/matrix_plan.hpp"
#include "sparse/merge/merged_values.hpp"

namespace kernels::impl::spgemm {

/// The blocks of an operand in its mode.
template <class T>
struct block_values {
  const T* values;
  int size;
  bool is_row_major, conjugated;

  KERNELS_HOST_DEVICE operand<T, int> operator[](std::int64_t block) const {
    return {{values + block * size * size, size, size, is_row_major ? size : 1,
             is_row_major ? 1 : size},
            conjugated};
  }
};

template <class T, class Index, class Offset>
block_values<T> blocks_in(mode how, const raw_bsr<T, Index, Offset>& a) {
  return {a.values, a.size, a.is_row_major != detail::transposes(how),
          complex_number<T> && detail::conjugates(how)};
}

template <class T, class Offset>
struct product_term {
  block_values<T> a, b;
  const Offset *in_a, *in_b;

  KERNELS_HOST_DEVICE T operator()(std::int64_t term, int i, int j) const {
    const operand<T, int> left = a[in_a[term]], right = b[in_b[term]];
    T sum{};
    KERNELS_ROLLED
    for (int k = 0; k < a.size; ++k) sum += left(i, k) * right(k, j);
    return sum;
  }
};

template <class T, class Offset>
struct sum_term {
  item_values<T> items;  ///< the scalars of A, and then those of B
  std::int64_t blocks_of_a;
  int size;
  bool is_a_row_major, is_b_row_major;
  const Offset* sources;

  KERNELS_HOST_DEVICE T operator()(std::int64_t term, int i, int j) const {
    const std::int64_t block = sources[term];
    const bool is_row_major = block < blocks_of_a ? is_a_row_major : is_b_row_major;
    return items[(block * size + (is_row_major ? i : j)) * size + (is_row_major ? j : i)];
  }
};

/// Null `starts` gives each block one term.
template <class Exec, class Matrix, class Offset, class Term>
void sum_block_terms(const Exec& exec, const char* label, Matrix& result, const Offset* starts,
                     Term term) {
  const auto values = native(result.values());
  using T = std::remove_pointer_t<decltype(values.data)>;
  const std::int64_t size = result.block_size();
  const bool is_row_major = result.block_layout() == layout::row_major;
  for_each(exec, label, result.nnz(), [=] KERNELS_ON_BACKEND(std::int64_t entry) {
    const std::int64_t line = entry / size, block = line / size;
    const auto slow = static_cast<int>(line - block * size);
    const auto fast = static_cast<int>(entry - line * size);
    const int i = is_row_major ? slow : fast, j = is_row_major ? fast : slow;
    values[entry] = chunked_sum<T>(starts == nullptr ? block : starts[block],
                                   starts == nullptr ? block + 1 : starts[block + 1],
                                   [&](std::int64_t k) { return term(k, i, j); });
  });
}

template <class Exec, class Index, class Offset>
struct block_products {
  derived_pattern<Exec, Index, Offset> result;
  work_array<Offset, Exec> in_a, in_b;  ///< the two blocks of each term, in the result's order
};

/// Waits.
template <class Space, class Index, class Offset>
block_products<typename Space::exec, Index, Offset> list_block_products(
    const typename Space::exec& exec, raw_pattern<Index, Offset> given_a, mode a_mode,
    raw_pattern<Index, Offset> given_b, mode b_mode) {
  using merger = pattern_merger<Space, Index, Offset>;
  const char* const label = "spgemm";
  const auto in_its_mode = [&](raw_pattern<Index, Offset> given, mode how) {
    return detail::transposes(how) ? merger::transposed(exec, label, given)
                                   : typename merger::merged{given};
  };
  const auto left = in_its_mode(given_a, a_mode), right = in_its_mode(given_b, b_mode);
  const raw_pattern<Index, Offset> a = left.raw, b = right.raw;
  const auto terms = summed<std::int64_t>(
      exec, label, a.nnz,
      [=] KERNELS_ON_BACKEND(std::int64_t k) { return row_length(b, a.columns[k]); });
  check_item_count<Offset>(label, terms.total);

  const auto row_list = merger::row_of_each_entry(exec, label, a);
  work_array<Index, typename Space::exec> term_rows, term_columns;
  work_array<Offset, typename Space::exec> lefts, rights;
  Index* const rows = make_room(exec, term_rows, label, terms.total);
  Index* const columns = make_room(exec, term_columns, label, terms.total);
  Offset* const in_a = make_room(exec, lefts, label, terms.total);
  Offset* const in_b = make_room(exec, rights, label, terms.total);
  const Index* const row_of = row_list.data();
  const Offset *const from_a = left.sources(), *const from_b = right.sources();
  const segments<std::int64_t> of_entries{a.nnz, terms.total, terms.before.data()};
  for_each_entry(exec, label, of_entries, [=] KERNELS_ON_BACKEND(std::int64_t k, std::int64_t t) {
    const auto other = static_cast<Offset>(b.offsets[a.columns[k]] + (t - of_entries.offsets[k]));
    rows[t] = row_of[k];
    columns[t] = b.columns[other];
    in_a[t] = from_a == nullptr ? static_cast<Offset>(k) : from_a[k];
    in_b[t] = from_b == nullptr ? other : from_b[other];
  });
  auto result = merger::merge(exec, label, a.rows, b.cols, {terms.total, rows, columns});
  const auto order = std::move(result.map.sources);
  block_products<typename Space::exec, Index, Offset> made{
      std::move(result), gathered<Offset>(exec, label, terms.total, in_a, order.data()),
      gathered<Offset>(exec, label, terms.total, in_b, order.data())};
  exec.fence(label);
  return made;
}

template <class T, class Space, class Index, class Offset>
void check_block_operands(const char* operation, bsr_view<const T, Space, Index, Offset> a,
                          bsr_view<const T, Space, Index, Offset> b) {
  check_matrix(operation, a);
  check_matrix(operation, b, named_b);
  if (a.block_size() != b.block_size()) {
    fail(operation, "A has blocks of size ", a.block_size(), ", but B of size ", b.block_size(),
         "; to_csr and to_bsr give it another");
  }
}

/// Takes the arrays of a merged pattern for a matrix with blocks like A's.
template <class T, class Space, class Index, class Offset>
bsr_matrix<T, Space, Index, Offset> blocks_on(
    const typename Space::exec& exec, const char* operation,
    derived_pattern<typename Space::exec, Index, Offset>& pattern,
    bsr_view<const T, Space, Index, Offset> a) {
  const raw_pattern<Index, Offset> c = pattern.raw;
  const int size = a.block_size();
  detail::check_bsr_sizes(operation, c.rows, c.cols, c.nnz, size, a.block_layout(), sizeof(Index),
                          sizeof(Offset));
  vector<T, Space> values(exec, without_initializing, operation, c.nnz * size * size);
  return {c.rows,
          c.cols,
          copy_to<Space>(exec, std::move(pattern.offsets)),
          copy_to<Space>(exec, std::move(pattern.columns)),
          std::move(values),
          size,
          a.block_layout()};
}

}  // namespace kernels::impl::spgemm

namespace kernels {

template <class T, class Space, class Index, class Offset>
struct KERNELS_PRIVATE bsr_spgemm_plan<T, Space, Index, Offset>::state
    : detail::matrix_plan<T, Space, Index, Offset, bsr_matrix>::holder {
  std::size_t bytes() const override {
    return terms.result.bytes() + impl::bytes_of(terms.in_a, terms.in_b);
  }
  impl::spgemm::block_products<typename Space::exec, Index, Offset> terms;
  impl::spgemm::product_term<impl::native_t<T, Space>, Offset> term{};
};

template <class T, class Space, class Index, class Offset>
bsr_spgemm_plan<T, Space, Index, Offset>::bsr_spgemm_plan(const typename Space::exec& exec,
                                                          operand a, operand b, mode a_mode,
                                                          mode b_mode) {
  using namespace impl::spgemm;
  const char* const name = "spgemm";
  impl::check_choices(name, a_mode, b_mode);
  check_block_operands<T, Space, Index, Offset>(name, a, b);
  impl::check_inner_sizes(name, a_mode, a, b_mode, b);
  impl::validate_operands(name, exec, "A", a.block_pattern(), "B", b.block_pattern());
  const auto left = impl::native(a), right = impl::native(b);
  auto made = std::make_unique<state>();
  made->terms = list_block_products<Space>(exec, left.blocks, a_mode, right.blocks, b_mode);
  made->result = blocks_on<T, Space, Index, Offset>(exec, name, made->terms.result, a);
  made->term = {blocks_in(a_mode, left), blocks_in(b_mode, right), made->terms.in_a.data(),
                made->terms.in_b.data()};
  made->operands.add(a, b);
  this->state_ = std::move(made);
  update_values(exec);
  exec.fence(name);
}

template <class T, class Space, class Index, class Offset>
void bsr_spgemm_plan<T, Space, Index, Offset>::update_values(const typename Space::exec& exec) {
  state& own = impl::refreshable<state>("spgemm", this->state_);
  impl::spgemm::sum_block_terms(exec, "spgemm", own.result, own.terms.result.map.starts.data(),
                                own.term);
}

template <class T, class Space, class Index, class Offset>
struct KERNELS_PRIVATE bsr_add_plan<T, Space, Index, Offset>::state
    : detail::matrix_plan<T, Space, Index, Offset, bsr_matrix>::holder {
  std::size_t bytes() const override { return terms.bytes(); }
  impl::derived_pattern<typename Space::exec, Index, Offset> terms;
  impl::spgemm::sum_term<impl::native_t<T, Space>, Offset> term{};
};

template <class T, class Space, class Index, class Offset>
bsr_add_plan<T, Space, Index, Offset>::bsr_add_plan(const typename Space::exec& exec, T alpha,
                                                    operand a, T beta, operand b) {
  using namespace impl::spgemm;
  const char* const name = "add";
  check_block_operands<T, Space, Index, Offset>(name, a, b);
  impl::check_same_size(name, a, b);
  const bool are_sorted =
      impl::validate_operands(name, exec, "A", a.block_pattern(), "B", b.block_pattern());
  const auto first = impl::native(a), second = impl::native(b);
  auto made = std::make_unique<state>();
  made->terms = impl::pattern_merger<Space, Index, Offset>::united(
      exec, name, first.blocks, second.blocks, impl::sorted_if(are_sorted));
  made->result = blocks_on<T, Space, Index, Offset>(exec, name, made->terms, a);
  made->term = {{impl::native(a.values()), false, a.nnz(), second.values},
                first.blocks.nnz,
                first.size,
                first.is_row_major,
                second.is_row_major,
                made->terms.map.sources.data()};
  made->operands.add(a, b);
  this->state_ = std::move(made);
  update_values(exec, alpha, beta);
  exec.fence(name);
}

template <class T, class Space, class Index, class Offset>
void bsr_add_plan<T, Space, Index, Offset>::update_values(const typename Space::exec& exec) {
  state& own = impl::refreshable<state>("add", this->state_);
  impl::spgemm::sum_block_terms(exec, "add", own.result, own.terms.map.starts.data(), own.term);
}

template <class T, class Space, class Index, class Offset>
void bsr_add_plan<T, Space, Index, Offset>::update_values(const typename Space::exec& exec, T alpha,
                                                          T beta) {
  auto& items = impl::refreshable<state>("add", this->state_).term.items;
  items.alpha = impl::scalar_cast<impl::native_t<T, Space>>(alpha);
  items.beta = impl::scalar_cast<impl::native_t<T, Space>>(beta);
  update_values(exec);
}

}  // namespace kernels
