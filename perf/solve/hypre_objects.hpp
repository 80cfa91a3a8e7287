// hypre's start, its memory, and copies of our matrices and vectors as its own.
#pragma once

#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <_hypre_utilities.h>

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "support/problem.hpp"

#if defined(HYPRE_USING_CUDA) && KERNELS_HAS_CUDA
#define KERNELS_BENCH_HYPRE_ON_GPU
#include "support/vendor.hpp"
#endif

namespace kernels::bench {

#ifdef KERNELS_BENCH_HYPRE_ON_GPU
/// As `pooled_instance` is for us. hypre's coarsening is random, so its sizes differ a little from
/// run to run: a block has room to spare, and serves any request that it fits. The peak counts
/// what was asked for.
struct hypre_pool {
  struct block_size {
    std::size_t room, used;
  };
  static inline std::multimap<std::size_t, void*> idle;
  static inline std::map<void*, block_size> sizes;
  static inline std::size_t live = 0, peak = 0;

  static void take(void** data, std::size_t bytes) {
    constexpr std::size_t least_room = 4096;
    peak = std::max(peak, live += bytes);
    std::size_t room = std::max(least_room, 2 * bytes);
    if (const auto block = idle.lower_bound(bytes);
        block != idle.end() && block->first <= 2 * room) {
      std::tie(room, *data) = *block;
      idle.erase(block);
    } else if (cudaMalloc(data, room) != cudaSuccess) {
      *data = nullptr;
    }
    sizes[*data] = {room, bytes};
  }
  static void give(void* data) {
    live -= sizes.at(data).used;
    idle.emplace(sizes.at(data).room, data);
  }
  static void release() {
    for (const auto& [bytes, data] : std::exchange(idle, {})) cudaFree(data);
  }
};
#endif

inline void start_hypre(bool on_gpu) {
  static const int started = [] {
#ifndef HYPRE_SEQUENTIAL
    int has_mpi = 0;
    MPI_Initialized(&has_mpi);
    if (has_mpi == 0) {
      MPI_Init(nullptr, nullptr);
      std::atexit([] { MPI_Finalize(); });
    }
#endif
    return HYPRE_Init();
  }();
  static_cast<void>(started);
  HYPRE_SetMemoryLocation(on_gpu ? HYPRE_MEMORY_DEVICE : HYPRE_MEMORY_HOST);
  HYPRE_SetExecutionPolicy(on_gpu ? HYPRE_EXEC_DEVICE : HYPRE_EXEC_HOST);
#ifdef KERNELS_BENCH_HYPRE_ON_GPU
  if (!on_gpu) return;
  hypre_SetUserDeviceMalloc(hypre_pool::take);
  hypre_SetUserDeviceMfree(hypre_pool::give);
  HYPRE_DeviceInitialize();
  HYPRE_SetSpGemmUseVendor(0);
  HYPRE_SetSpMVUseVendor(0);
  HYPRE_SetUseGpuRand(1);
#endif
}

template <class Handle>
using hypre_owner = std::unique_ptr<std::remove_pointer_t<Handle>, HYPRE_Int (*)(Handle)>;

inline HYPRE_MemoryLocation hypre_location() {
  HYPRE_MemoryLocation location{};
  HYPRE_GetMemoryLocation(&location);
  return location;
}

/// A copy in the memory that hypre works in.
template <class T>
std::shared_ptr<T> hypre_array(const T* data, std::int64_t count) {
  const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
  const HYPRE_MemoryLocation location = hypre_location();
  const std::shared_ptr<T> made(static_cast<T*>(hypre_MAlloc(bytes, location)),
                                [=](T* held) { hypre_Free(held, location); });
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): hypre's source is not const
  hypre_Memcpy(made.get(), const_cast<T*>(data), bytes, location, HYPRE_MEMORY_HOST);
  return made;
}

inline std::shared_ptr<int> hypre_counting(std::int64_t count) {
  std::vector<int> numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), 0);
  return hypre_array(numbers.data(), count);
}

class hypre_matrix {
 public:
  explicit hypre_matrix(const host_matrix& a) {
    const auto rows = static_cast<int>(a.rows());
    HYPRE_IJMatrix made = nullptr;
    HYPRE_IJMatrixCreate(hypre_MPI_COMM_WORLD, 0, rows - 1, 0, static_cast<int>(a.cols()) - 1,
                         &made);
    owner_.reset(made);
    HYPRE_IJMatrixSetObjectType(made, HYPRE_PARCSR);
    HYPRE_IJMatrixInitialize_v2(made, hypre_location());
    std::vector<int> lengths(static_cast<std::size_t>(rows) + 1);
    std::adjacent_difference(a.row_offsets().data(), a.row_offsets().data() + rows + 1,
                             lengths.begin());
    HYPRE_IJMatrixSetValues(made, rows, hypre_array(lengths.data() + 1, rows).get(),
                            hypre_counting(rows).get(),
                            hypre_array(a.column_indices().data(), a.nnz()).get(),
                            hypre_array(a.values().data(), a.nnz()).get());
    HYPRE_IJMatrixAssemble(made);
    HYPRE_IJMatrixGetObject(made, reinterpret_cast<void**>(&get));
  }

  HYPRE_ParCSRMatrix get = nullptr;

 private:
  hypre_owner<HYPRE_IJMatrix> owner_{nullptr, HYPRE_IJMatrixDestroy};
};

class hypre_vector {
 public:
  explicit hypre_vector(vector_view<const double, host_space> given)
      : size_(static_cast<int>(given.size())) {
    HYPRE_IJVector made = nullptr;
    HYPRE_IJVectorCreate(hypre_MPI_COMM_WORLD, 0, size_ - 1, &made);
    owner_.reset(made);
    HYPRE_IJVectorSetObjectType(made, HYPRE_PARCSR);
    HYPRE_IJVectorInitialize_v2(made, hypre_location());
    HYPRE_IJVectorSetValues(made, size_, hypre_counting(size_).get(),
                            hypre_array(copy_to<host_space>(given).data(), size_).get());
    HYPRE_IJVectorAssemble(made);
    HYPRE_IJVectorGetObject(made, reinterpret_cast<void**>(&get));
  }

  host_vector on_host() const {
    host_vector values(host_exec(), "x", size_);
    const auto staged = hypre_array(values.data(), size_);
    HYPRE_IJVectorGetValues(owner_.get(), size_, hypre_counting(size_).get(), staged.get());
    hypre_Memcpy(values.data(), staged.get(), static_cast<std::size_t>(size_) * sizeof(double),
                 HYPRE_MEMORY_HOST, hypre_location());
    return values;
  }

  HYPRE_ParVector get = nullptr;

 private:
  int size_;
  hypre_owner<HYPRE_IJVector> owner_{nullptr, HYPRE_IJVectorDestroy};
};

}  // namespace kernels::bench
