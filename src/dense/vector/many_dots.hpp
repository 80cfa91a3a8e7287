// Up to 32 dots with one vector in one pass: Vᵀx and multi_dot, on both backends.
#pragma once

#include <cstdint>

#include "dense/vector/columns.hpp"
#include "dense/vector/gemm_result.hpp"

namespace kernels::impl::dense {

/// Up to this many columns, a product is tall and skinny.
inline constexpr int most_tall_columns = 32;

template <class T>
struct vector_table {
  strided<const T> vectors[most_tall_columns];
  int count;
  bool conjugated;
};

/// Leaves the cache to y, which a solver updates next.
template <class T>
KERNELS_HOST_DEVICE T read_once(const T& entry) {
#ifdef __CUDA_ARCH__
  return load_once(&entry);
#else
  return entry;
#endif
}

/// `Width` vectors are one column to `reduce_columns`, so that they share each entry of y.
template <class T, int Width>
struct dots {
  struct sums {
    T values[Width] = {};
    KERNELS_HOST_DEVICE sums operator+(sums other) const {
      for (int k = 0; k < Width; ++k) other.values[k] += values[k];
      return other;
    }
  };

  struct group {
    strided<const T> vectors[Width];
    bool conjugated;
  };

  struct groups {
    vector_table<T> table;
    KERNELS_HOST_DEVICE group column(std::int64_t j) const {
      group found{{}, table.conjugated};
      for (int k = 0; k < Width; ++k) {
        found.vectors[k] = table.vectors[smaller(static_cast<int>(j) * Width + k, table.count - 1)];
      }
      return found;
    }
  };

  struct term {
    /// The groups then share out the blocks of one column, and all run at once.
    static constexpr bool is_one_product = true;
    group xs;
    strided<const T> y;
    bool conjugates_y;
    KERNELS_HOST_DEVICE sums operator()(std::int64_t i) const {
      const T shared = conjugate_if(conjugates_y, y[i]);
      sums products;
      for (int k = 0; k < Width; ++k) {
        products.values[k] = conjugate_if(xs.conjugated, read_once(xs.vectors[k][i])) * shared;
      }
      return products;
    }
  };

  struct output {
    product_result<T> result;
    KERNELS_HOST_DEVICE void store(std::int64_t j, const sums& found) const {
      for (int k = 0; k < Width; ++k) {
        if (j * Width + k < result.c.rows) result.store(j * Width + k, 0, found.values[k]);
      }
    }
  };

  template <class Exec>
  static void run(const Exec& exec, const char* label, const vector_table<T>& xs, operand<T> y,
                  const product_result<T>& result) {
    reduce_columns<term>(exec, label, y.rows(), divide_up(xs.count, Width), output{result},
                         groups{xs}, column_of(y.stored, 0), y.conjugated);
  }
};

template <class Exec, class T>
void dot_each(const Exec& exec, const char* label, const vector_table<T>& xs, operand<T> y,
              const product_result<T>& result) {
  if (xs.count <= 2) {
    dots<T, 2>::run(exec, label, xs, y, result);
  } else {
    dots<T, 4>::run(exec, label, xs, y, result);
  }
}

}  // namespace kernels::impl::dense
