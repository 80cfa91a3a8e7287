// What a plan holds: a matrix in one of the layouts, behind one interface.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/message.hpp"
#include "core/parallel/launch.hpp"
#include "sparse/merge/derived_csr.hpp"
#include "sparse/spmv/node_order.hpp"
#include "sparse/spmv/operands.hpp"

namespace kernels::impl::spmv {

/// What a product reads of CSR arrays.
template <class Stored, class Index, class Offset>
std::int64_t csr_bytes(std::int64_t rows, std::int64_t entries) {
  return entries * std::int64_t{sizeof(Stored) + sizeof(Index)} +
         rows * std::int64_t{sizeof(Offset)};
}

/// What a plan chose, for `describe`.
struct layout_summary {
  std::string text;
  std::int64_t bytes_read = 0;

  /// Adds "part 12%" for its share of the entries, unless it has none.
  void add_share(const char* part, std::int64_t entries, std::int64_t all) {
    if (entries == 0) return;
    const std::int64_t percent = (200 * entries + all) / (2 * all);
    add(percent == 0 ? concat(part, " <1%") : concat(part, " ", percent, "%"));
  }
  template <class Stored, class T>
  void add_precision() {
    if (!std::is_same_v<Stored, T>) add("values in float");
  }
  void add(const std::string& part) { text += text.empty() ? part : ", " + part; }
};

template <class T>
struct product_dot_term {
  dot_request<T> dot;
  tile<const T> z;
  KERNELS_HOST_DEVICE T operator()(std::int64_t i) const { return conjugate(dot.w[i]) * z(i); }
  KERNELS_HOST_DEVICE void finish(T sum) const { *dot.result = sum; }
};

template <class Exec, class T>
class spmv_engine {
 public:
  spmv_engine() = default;
  spmv_engine(const spmv_engine&) = delete;
  spmv_engine& operator=(const spmv_engine&) = delete;
  virtual ~spmv_engine() = default;

  /// With alpha ≠ 0. Returns whether it took the dot along; if not, that is left to the caller.
  virtual bool multiply(const Exec& exec, const product<T>& p, const dot_request<T>& dot) = 0;
  /// Whether a product without a dot writes to the engine.
  virtual bool has_workspace() const { return false; }
  /// That of the vectors of a product that `is_in_order`.
  virtual node_order order() const { return {}; }
  virtual void update_values(const Exec& /*exec*/) {}
  virtual std::size_t bytes() const { return 0; }
  virtual layout_summary summary() const = 0;
};

}  // namespace kernels::impl::spmv
