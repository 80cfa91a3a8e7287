// A matrix with few rows that have entries, such as the off-process block of a distributed one.
// Another engine multiplies by those rows alone, and y += A·x then touches no others.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "core/parallel/select.hpp"
#include "sparse/spmv/engine.hpp"

namespace kernels::impl::spmv {

namespace tuning {
inline constexpr std::int64_t rows_for_each_listed = 8;
inline constexpr std::int64_t fewest_rows_to_list = 4096;
}  // namespace tuning

template <class Exec>
struct row_list {
  vector<std::int64_t, workspace_on<Exec>> rows;
  vector<std::uint8_t, workspace_on<Exec>> is_listed;
};

/// If few rows of `a` have entries, removes the others from it, and returns those that are left.
template <class Exec, class Index, class Offset>
row_list<Exec> drop_empty_rows(const Exec& exec, derived_pattern<Exec, Index, Offset>& a) {
  const raw_pattern<Index, Offset> whole = a.raw;
  if (whole.rows < tuning::fewest_rows_to_list) return {};
  const auto is_used = [=] KERNELS_ON_BACKEND(std::int64_t row) {
    return row_length(whole, row) > 0 ? 1 : 0;
  };
  const std::int64_t used = reduce(exec, "spmv_plan", whole.rows, terms_of<std::int64_t>(is_used));
  if (used * tuning::rows_for_each_listed > whole.rows) return {};

  const char* const label = "spmv_plan rows";
  row_list<Exec> list{
      counted_indices(exec, label, summed<std::int64_t>(exec, label, whole.rows, is_used)),
      tabulated<std::uint8_t>(exec, label, whole.rows, is_used)};
  const std::int64_t* const rows = list.rows.data();
  a.offsets = tabulated<Offset>(exec, label, used + 1, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    return i < used ? whole.offsets[rows[i]] : whole.nnz;
  });
  a.raw.offsets = a.offsets.data();
  a.raw.rows = used;
  return list;
}

/// Stores the rows that have no entries; with no flags, that is all of them.
template <class T>
struct store_empty_row {
  product<T> p;
  const std::uint8_t* has_entries;
  KERNELS_HOST_DEVICE void operator()(std::int64_t row) const {
    if (has_entries == nullptr || has_entries[row] == 0) p.store(row, T{});
  }
};

template <class T>
struct store_listed_row {
  product<T> p;
  const std::int64_t* rows;
  const T* sums;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const { p.store(rows[i], sums[i]); }
};

template <class Exec, class T>
class listed_rows_engine final : public spmv_engine<Exec, T> {
 public:
  listed_rows_engine(const Exec& exec, row_list<Exec> list,
                     std::unique_ptr<spmv_engine<Exec, T>> inner)
      : list_(std::move(list)),
        inner_(std::move(inner)),
        sums_(exec, without_initializing, "spmv_plan sums", list_.rows.size()) {}

  bool multiply(const Exec& exec, const product<T>& all, const dot_request<T>& /*dot*/) override {
    for (std::int64_t j = 0; j < all.z.cols; ++j) {
      const product<T> p = all.columns(j);
      inner_->multiply(
          exec, product<T>::plain(p.x, {sums_.data(), sums_.size(), 1, 1, 0}, p.conjugated), {});
      for_each(exec, "spmv", sums_.size(), store_listed_row<T>{p, list_.rows.data(), sums_.data()});
      if (p.leaves_empty_rows_alone()) continue;
      for_each(exec, "spmv", p.z.rows, store_empty_row<T>{p, list_.is_listed.data()});
    }
    return false;
  }

  bool has_workspace() const override { return true; }
  void update_values(const Exec& exec) override { inner_->update_values(exec); }
  std::size_t bytes() const override {
    return inner_->bytes() + bytes_of(list_.rows, list_.is_listed, sums_);
  }
  layout_summary summary() const override {
    layout_summary all = inner_->summary();
    all.add(concat("a list of the rows with entries (", sums_.size(), ")"));
    all.bytes_read += static_cast<std::int64_t>(bytes_of(list_.rows));
    return all;
  }

 private:
  row_list<Exec> list_;
  std::unique_ptr<spmv_engine<Exec, T>> inner_;
  vector<T, workspace_on<Exec>> sums_;
};

}  // namespace kernels::impl::spmv
