#include "solve/direct/symbolic/threshold_pivoting.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kernels::impl::direct {
namespace {

/// No multiplier is larger than the inverse of this.
constexpr double pivot_threshold = 0.1;
constexpr double flops_per_pivoting_task = 1e6;

/// Dense and by columns. Its first `candidates` rows and columns are fully summed.
template <class T>
struct dense_front {
  std::vector<vertex> rows, columns;
  std::vector<T> values;
  std::size_t candidates = 0, done = 0;

  std::size_t size() const { return rows.size(); }
  T& operator()(std::size_t i, std::size_t j) { return values[j * size() + i]; }
  double size_at(std::size_t i, std::size_t j) { return absolute_sum((*this)(i, j)); }

  /// Among the rows from `done` to `end`, other than these two; `end` if all are zero.
  std::size_t largest_row(std::size_t j, std::size_t end, std::size_t skipped,
                          std::size_t also_skipped) {
    std::size_t best = end;
    double largest = 0;
    for (std::size_t i = done; i < end; ++i) {
      if (size_at(i, j) > largest && i != skipped && i != also_skipped)
        largest = size_at(best = i, j);
    }
    return best;
  }
  double largest_entry(std::size_t j, std::size_t skipped, std::size_t also_skipped) {
    const std::size_t i = largest_row(j, size(), skipped, also_skipped);
    return i == size() ? 0 : size_at(i, j);
  }

  void exchange(std::size_t place, std::size_t i, std::size_t j) {
    for (std::size_t k = 0; k < size() && i != place; ++k)
      std::swap((*this)(place, k), (*this)(i, k));
    if (j != place) std::swap_ranges(&(*this)(0, j), &(*this)(0, j) + size(), &(*this)(0, place));
    std::swap(rows[place], rows[i]);
    std::swap(columns[place], columns[j]);
  }

  void subtract_pivot(std::size_t s, std::size_t j) {
    const T factor = (*this)(s, j);
    if (factor == T{}) return;
    const T* __restrict const multipliers = &(*this)(0, s);
    T* __restrict const column = &(*this)(0, j);
    for (std::size_t i = s + 1, end = size(); i < end; ++i) column[i] -= multipliers[i] * factor;
  }

  /// Updates the other candidates alone.
  void eliminate(std::size_t i, std::size_t j, bool is_zero = false) {
    exchange(done, i, j);
    const T inverse = is_zero ? T{} : divide(T{1}, (*this)(done, done));
    for (std::size_t k = done + 1; k < size(); ++k) (*this)(k, done) *= inverse;
    for (std::size_t k = done + 1; k < candidates && !is_zero; ++k) subtract_pivot(done, k);
    ++done;
  }

  bool try_lu_pivot(std::size_t j, double noise) {
    const double largest = largest_entry(j, size(), size());
    if (!(largest > noise)) return false;
    const std::size_t i =
        size_at(j, j) >= pivot_threshold * largest ? j : largest_row(j, candidates, j, j);
    if (i == candidates || size_at(i, j) < pivot_threshold * largest) return false;
    eliminate(i, j);
    return true;
  }

  /// The test of Duff and Reid. Returns the order of the pivot, or 0.
  int try_hermitian_pivot(std::size_t j, double noise) {
    const double largest = largest_entry(j, size(), size());
    if (!(largest > noise) || size_at(j, j) >= pivot_threshold * largest) {
      eliminate(j, j, !(largest > noise));
      return 1;
    }
    const std::size_t k = largest_row(j, candidates, j, j);
    if (k == candidates) return 0;
    const double determinant =
        modulus((*this)(j, j) * (*this)(k, k) - (*this)(k, j) * (*this)(j, k));
    const double in_j = largest_entry(j, j, k), in_k = largest_entry(k, j, k),
                 between = size_at(k, j);
    const double growth =
        std::max(size_at(k, k) * in_j + between * in_k, between * in_j + size_at(j, j) * in_k);
    if (!(determinant > pivot_threshold * growth) || determinant <= noise * between) return 0;
    const auto [first, second] = std::minmax(j, k);
    exchange(done, first, first);
    exchange(done + 1, second, second);
    eliminate(size_at(done, done) >= size_at(done + 1, done) ? done : done + 1, done);
    eliminate(done, done);
    return 2;
  }

  dense_front complement() {
    dense_front rest{{rows.begin() + std::ptrdiff_t(done), rows.end()},
                     {columns.begin() + std::ptrdiff_t(done), columns.end()},
                     {},
                     candidates - done};
    rest.values.reserve(rest.size() * rest.size());
    for (std::size_t j = done; j < size(); ++j)
      rest.values.insert(rest.values.end(), &(*this)(done, j), &(*this)(0, j) + size());
    return rest;
  }
};

/// Rows and columns are numbered by their places in the tree's order.
template <class T>
class pivot_search {
 public:
  pivot_search(const host_exec& exec, const host_rows<T>& a,
               const std::vector<vertex>& diagonal_rows, const assembly_tree& tree,
               bool is_hermitian)
      : exec_(exec),
        tree_(tree),
        is_hermitian_(is_hermitian),
        n_(tree.order.size()),
        entries_(n_),
        given_columns_(n_),
        local_rows_(n_, n_),
        local_columns_(n_),
        waiting_(tree.fronts.size()) {
    const std::vector<vertex> places = graph::inverse_of(tree.order);
    const auto place_of = [&](vertex j) {
      return at(places, diagonal_rows.empty() ? j : at(diagonal_rows, j));
    };
    for (std::size_t row = 0; row < n_; ++row) {
      at(given_columns_, place_of(static_cast<vertex>(row))) = static_cast<vertex>(row);
      for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
        const vertex i = places[row], j = place_of(at(a.columns, k));
        at(entries_, std::min(i, j)).push_back({i, j, at(a.values, k)});
      }
    }
    found_.pivots.leads_pair.resize(is_hermitian ? n_ : 0);
    found_.diagonal_rows.resize(is_hermitian ? 0 : n_);
  }

  std::optional<stable_order> run(double noise) {
    double flops = 0;
    for (std::size_t f = 0; f < tree_.fronts.size(); ++f) {
      const front& own = tree_.fronts[f];
      front grown = own;
      for (const dense_front<T>& child : waiting_[f])
        grown.pivots += static_cast<vertex>(child.candidates);
      flops += 2 * grown.flops();
      if (flops > 2 * most_pivoting_flops) return {};
      dense_front<T> dense = assembled(own, std::exchange(waiting_[f], {}));
      eliminate(dense, noise * std::sqrt(own.subtree_columns));
      // What a root has left is zero.
      for (std::size_t s = 0; s < (own.parent < 0 ? dense.size() : dense.done); ++s)
        keep_pivot(dense, s);
      if (own.parent < 0) continue;
      found_.delayed += static_cast<std::int64_t>(dense.candidates - dense.done);
      update_rest(dense, grown.flops());
      at(waiting_, own.parent).push_back(dense.complement());
    }
    return std::move(found_);
  }

 private:
  struct entry {
    vertex row, column;
    T value;
  };

  static decltype(auto) at(auto& list, std::int64_t i) { return list[static_cast<std::size_t>(i)]; }

  dense_front<T> assembled(const front& own, std::vector<dense_front<T>> children) {
    dense_front<T> dense;
    const auto add = [&](vertex row, vertex column) {
      at(local_rows_, row) = at(local_columns_, column) = dense.size();
      dense.rows.push_back(row);
      dense.columns.push_back(column);
    };
    const vertex end = own.first + own.pivots;
    const auto add_to_rest = [&](vertex row) {
      const std::size_t local = at(local_rows_, row);
      if (row >= end && (local >= dense.size() || dense.rows[local] != row)) add(row, row);
    };
    for (vertex j = own.first; j < end; ++j) add(j, j);
    for (const dense_front<T>& child : children) {
      for (std::size_t k = 0; k < child.candidates; ++k) add(child.rows[k], child.columns[k]);
    }
    dense.candidates = dense.size();
    for (const dense_front<T>& child : children) std::ranges::for_each(child.rows, add_to_rest);
    for (vertex j = own.first; j < end; ++j) {
      for (const entry& each : at(entries_, j)) add_to_rest(std::max(each.row, each.column));
    }

    dense.values.resize(dense.size() * dense.size());
    for (vertex j = own.first; j < end; ++j) {
      for (const entry& each : std::exchange(at(entries_, j), {}))
        dense(at(local_rows_, each.row), at(local_columns_, each.column)) += each.value;
    }
    for (dense_front<T>& child : children) {
      for (std::size_t j = 0; j < child.size(); ++j) {
        for (std::size_t i = 0; i < child.size(); ++i)
          dense(at(local_rows_, child.rows[i]), at(local_columns_, child.columns[j])) +=
              child(i, j);
      }
    }
    return dense;
  }

  /// Goes round the candidates, until none of them passes.
  void eliminate(dense_front<T>& dense, double noise) {
    for (std::size_t j = 0, failures = 0; failures < dense.candidates - dense.done; ++j) {
      if (j < dense.done || j >= dense.candidates) j = dense.done;
      const int order =
          is_hermitian_ ? dense.try_hermitian_pivot(j, noise) : dense.try_lu_pivot(j, noise);
      failures = order == 0 ? failures + 1 : 0;
      if (order == 2)
        at(found_.pivots.leads_pair, at(tree_.order, dense.rows[dense.done - 2])) = true;
    }
  }

  void update_rest(dense_front<T>& dense, double flops) const {
    const std::size_t columns = dense.size() - dense.candidates;
    const std::size_t tasks =
        std::min(columns, static_cast<std::size_t>(flops / flops_per_pivoting_task) + 1);
    run_tasks(exec_, direct_name, static_cast<std::int64_t>(tasks), schedule::even,
              [&](std::int64_t task) {
                const auto part = static_cast<std::size_t>(task);
                for (std::size_t j = part * columns / tasks; j < (part + 1) * columns / tasks;
                     ++j) {
                  for (std::size_t s = 0; s < dense.done; ++s)
                    dense.subtract_pivot(s, dense.candidates + j);
                }
              });
  }

  void keep_pivot(const dense_front<T>& dense, std::size_t s) {
    const vertex row = found_.pivots.order.emplace_back(at(tree_.order, dense.rows[s]));
    if (!is_hermitian_) at(found_.diagonal_rows, at(given_columns_, dense.columns[s])) = row;
  }

  const host_exec& exec_;
  const assembly_tree& tree_;
  bool is_hermitian_;
  std::size_t n_;
  std::vector<std::vector<entry>> entries_;  ///< by the earlier of their row and column
  std::vector<vertex> given_columns_;
  std::vector<std::size_t> local_rows_, local_columns_;
  std::vector<std::vector<dense_front<T>>> waiting_;  ///< each front's children's complements
  stable_order found_;
};

}  // namespace

template <class T>
std::optional<stable_order> threshold_pivoting(const host_exec& exec, const host_rows<T>& a,
                                               const std::vector<vertex>& diagonal_rows,
                                               const assembly_tree& tree, bool is_hermitian,
                                               double noise) {
  return pivot_search<T>(exec, a, diagonal_rows, tree, is_hermitian).run(noise);
}

template std::optional<stable_order> threshold_pivoting(const host_exec&, const host_rows<double>&,
                                                        const std::vector<vertex>&,
                                                        const assembly_tree&, bool, double);
#if KERNELS_HAS_COMPLEX_FLOAT || KERNELS_HAS_COMPLEX_DOUBLE
template std::optional<stable_order> threshold_pivoting(const host_exec&,
                                                        const host_rows<std::complex<double>>&,
                                                        const std::vector<vertex>&,
                                                        const assembly_tree&, bool, double);
#endif

}  // namespace kernels::impl::direct
