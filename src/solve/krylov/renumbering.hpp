// Moves a method's vectors into the order in which its SpMV plan is fastest, and back.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/memory/workspace.hpp"
#include "core/parallel/launch.hpp"
#include "sparse/spmv/node_order.hpp"

namespace kernels::impl::krylov {

template <class Value>
struct move_entry {
  spmv::node_order order;
  bool is_into_order;
  const Value* from;
  Value* to;
  KERNELS_HOST_DEVICE void operator()(std::int64_t place) const {
    const std::int64_t row = order.row_at(place);
    to[is_into_order ? place : row] = from[is_into_order ? row : place];
  }
};

template <class Exec, class T>
class renumbering {
 public:
  explicit renumbering(std::int64_t rows) : rows_(rows) {}

  bool is_on() const { return order.nodes != nullptr; }

  /// In place, by way of `spare`.
  void move(const Exec& exec, bool is_into_order, T* v, T* spare) const {
    if (v == nullptr) return;
    for_each(exec, label, rows_, move_entry<T>{order, is_into_order, v, spare});
    for_each(exec, label, rows_, move_entry<T>{{}, true, spare, v});
  }
  const T* diagonal_in_order(const Exec& exec, const T* diagonal) {
    return copy_in_order(exec, diagonal, diagonal_);
  }
  const part_t<T>* weights_in_order(const Exec& exec, const part_t<T>* weights) {
    return copy_in_order(exec, weights, weights_);
  }
  std::size_t bytes() const { return bytes_of(diagonal_, weights_); }

  spmv::node_order order;

 private:
  static constexpr const char* label = "solver renumbering";

  template <class Value>
  const Value* copy_in_order(const Exec& exec, const Value* given,
                             vector<Value, workspace_on<Exec>>& copy) {
    if (given == nullptr) return nullptr;
    if (copy.size() == 0) make_room(exec, copy, label, rows_);
    for_each(exec, label, rows_, move_entry<Value>{order, true, given, copy.data()});
    return copy.data();
  }

  std::int64_t rows_;
  vector<T, workspace_on<Exec>> diagonal_;
  vector<part_t<T>, workspace_on<Exec>> weights_;
};

}  // namespace kernels::impl::krylov
