// Sorts particles into cells, each with a list that grows as they arrive. The same file builds for
// the host and for the GPU:
//   g++ particle_lists.cpp $(pkg-config --cflags --libs kernels)
//   nvcc -x cu --extended-lambda -forward-unknown-to-host-compiler particle_lists.cpp $(...)
#include <cstdio>
#include <new>

#include <kernels/inline/heap.hpp>
#include <kernels/inline/parallel.hpp>

#ifdef __CUDACC__
using space = kernels::device_space;
#else
using space = kernels::host_space;
#endif

struct particle {
  particle* next;
  double x;
};

int main() try {
  constexpr std::int64_t particles = 1'000'000;
  constexpr std::int64_t cells = 1000;
  const space::exec exec;

  kernels::heap_options options;
  options.out_of_memory = kernels::heap_out_of_memory::null_and_flag;
  kernels::heap<space> heap(exec, "particles", 32 << 20, options);
  kernels::vector<particle*, space> lists(exec, "lists", cells);
  const auto handle = heap.handle();  // lambdas capture handles and views
  const auto first = lists.view();

  kernels::parallel_for(
      exec, "insert", particles, KERNELS_LAMBDA(std::int64_t i) {
        const double u = static_cast<double>(i * 7919 % particles) / particles;
        void* const block = handle.allocate(sizeof(particle));
        if (block == nullptr) return;  // check() will tell
        auto* const mine = new (block) particle{nullptr, u * u};
        const auto cell = static_cast<std::int64_t>(mine->x * cells);
        mine->next = kernels::atomic_ref(first[cell]).exchange(mine);
      });
  heap.check(exec);
  std::printf("the lists hold %zu bytes\n", heap.bytes_in_use(exec));

  // Other threads, in a later kernel, walk the lists and free them.
  const std::int64_t found = kernels::parallel_reduce(
      exec, "empty", cells, KERNELS_LAMBDA(std::int64_t cell) {
        std::int64_t in_place = 0;
        while (particle* const next = first[cell]) {
          in_place += static_cast<std::int64_t>(next->x * cells) == cell ? 1 : 0;
          first[cell] = next->next;
          handle.free(next);
        }
        return in_place;
      });
  std::printf("%lld particles were in their cells in %s\n", static_cast<long long>(found),
              space::name);
  return found == particles && heap.bytes_in_use(exec) == 0 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 2;
}
