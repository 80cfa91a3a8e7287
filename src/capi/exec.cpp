#include <algorithm>
#include <memory>
#include <vector>

#include <kernels/core/allocator.hpp>
#include <kernels/core/info.hpp>
#include <kernels/core/partition.hpp>

#include "capi/handles.hpp"

using namespace kernels::capi;

kernels_status kernels_device_count(int* count) {
  return guarded(__func__,
                 [&] { given(count, "count") = static_cast<int>(kernels::devices().size()); });
}

kernels_status kernels_exec_create_host(int threads, kernels_exec* exec) {
  return guarded(__func__, [&] {
    auto& made = cleared(exec, "exec");
    made = new kernels_exec_handle{
        {}, threads == 0 ? kernels::host_exec() : kernels::host_exec(threads)};
  });
}

kernels_status kernels_exec_create_cuda([[maybe_unused]] int device, kernels_exec* exec) {
  return guarded(__func__, [&] {
    [[maybe_unused]] auto& made = cleared(exec, "exec");
#if KERNELS_HAS_CUDA
    using kernels::cuda_exec;
    made = new kernels_exec_handle{{}, device == -1 ? cuda_exec() : cuda_exec(device)};
#else
    refuse_space(KERNELS_CUDA_SPACE);
#endif
  });
}

kernels_status kernels_exec_borrow_stream([[maybe_unused]] void* stream,
                                          [[maybe_unused]] int device, kernels_exec* exec) {
  return guarded(__func__, [&] {
    [[maybe_unused]] auto& made = cleared(exec, "exec");
#if KERNELS_HAS_CUDA
    using kernels::cuda_exec;
    auto* const lent = static_cast<CUstream_st*>(stream);
    made = new kernels_exec_handle{
        {}, device == -1 ? cuda_exec::borrow(lent) : cuda_exec::borrow(lent, device)};
#else
    refuse_space(KERNELS_CUDA_SPACE);
#endif
  });
}

kernels_status kernels_exec_with_allocator(kernels_exec exec, kernels_space space,
                                           kernels_allocate_function allocate,
                                           kernels_deallocate_function deallocate, void* context,
                                           kernels_exec* with) {
  return guarded(__func__, [&] {
    auto& made = cleared(with, "with");
    given(allocate, "allocate");
    given(deallocate, "deallocate");
    with_memory(space, [&]<class Space>() {
      using request = const kernels::memory_request&;
      const auto in_c = [](request need) {
        return kernels_memory_request{need.bytes, need.alignment, need.stream, need.device};
      };
      const auto take = [=](request need) {
        const kernels_memory_request told = in_c(need);
        return allocate(context, &told);
      };
      const auto give = [=](void* data, request need) {
        const kernels_memory_request told = in_c(need);
        deallocate(context, data, &told);
      };
      made = new kernels_exec_handle{
          {}, kernels::with_allocator<Space>(exec_for<Space>(exec), take, give)};
    });
  });
}

kernels_status kernels_exec_partition(kernels_exec exec, int count, const double* weights,
                                      kernels_exec* parts) {
  return guarded(__func__, [&] {
    if (count < 1) refuse(KERNELS_ARGUMENT_ERROR, "count must be 1 or more, but is ", count);
    std::fill_n(&given(parts, "parts"), count, nullptr);
    const double* const first = &given(weights, "weights");
    const std::vector<double> listed(first, first + count);
    std::vector<std::unique_ptr<kernels_exec_handle>> made;
    std::visit(
        [&](const auto& whole) {
          for (const auto& part : kernels::partition_space(whole, listed))
            made.push_back(std::make_unique<kernels_exec_handle>(kernels_exec_handle{{}, part}));
        },
        held(exec, "exec").exec);
    std::ranges::transform(made, parts, [](auto& part) { return part.release(); });
  });
}

kernels_status kernels_exec_get_info(kernels_exec exec, kernels_exec_info* info) {
  return guarded(__func__, [&] {
    std::visit(
        [&]<class Exec>(const Exec& own) {
          given(info, "info") = {space_code_of<home_of<Exec>>, own.concurrency(), -1, nullptr};
          if constexpr (!std::is_same_v<Exec, kernels::host_exec>) {
            info->device = own.device();
            info->stream = own.stream();
          }
        },
        held(exec, "exec").exec);
  });
}

kernels_status kernels_exec_fence(kernels_exec exec) {
  return guarded(
      __func__, [&] { std::visit([](const auto& own) { own.fence(); }, held(exec, "exec").exec); });
}

kernels_status kernels_exec_wait_for(kernels_exec exec, kernels_exec other) {
  return guarded(__func__, [&] {
    std::visit(
        []<class Own, class Other>(const Own& own, const Other& earlier) {
          if constexpr (std::is_same_v<Own, Other>) {
            own.wait_for(earlier);
          } else {
            earlier.fence();
          }
        },
        held(exec, "exec").exec, held(other, "other").exec);
  });
}

kernels_status kernels_exec_destroy(kernels_exec exec) {
  return guarded(__func__, [&] {
    if (exec != nullptr && held(exec, "exec").is_lent)
      refuse(KERNELS_ARGUMENT_ERROR, "a callback's instance belongs to the solver");
    delete exec;
  });
}
