/* Forks, and only then opens the library, sums a long vector and prints how many threads it has.
 * With OpenMP, the parent has run a team before. */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <kernels/kernels.h>

#define CALL(name, ...) ((__typeof__(name)*)dlsym(library, #name))(__VA_ARGS__)

enum { count = 100000 };

static int sum_ones(const char* file) {
  static double ones[count];
  for (int i = 0; i < count; ++i) ones[i] = 1;
  void* const library = dlopen(file, RTLD_NOW);
  const kernels_vector x = {KERNELS_DOUBLE, KERNELS_HOST_SPACE, ones, count, 1};
  kernels_exec exec;
  kernels_number sum;
  struct stat threads;
  if (library == NULL || CALL(kernels_exec_create_host, 2, &exec) != KERNELS_SUCCESS ||
      CALL(kernels_sum, exec, x, &sum) != KERNELS_SUCCESS || sum.real != count ||
      stat("/proc/self/task", &threads) != 0) {
    return 1;
  }
  printf("%d\n", (int)threads.st_nlink - 2);
  return fflush(stdout);
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  int status = 0;
#ifdef _OPENMP
#pragma omp parallel num_threads(2) reduction(+ : status)
  status += 1;
#endif
  if (fork() == 0) {
    alarm(20);
    _exit(sum_ones(argv[1]));
  }
  wait(&status);
  return status == 0 ? 0 : 1;
}
