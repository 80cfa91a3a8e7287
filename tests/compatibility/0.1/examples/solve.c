/* Assembles -u'' = 1 on 1,000 points from triplets and solves it, on the GPU if there is one.
 *   cc solve.c $(pkg-config --cflags --libs kernels) */
#include <stdio.h>
#include <stdlib.h>

#include <kernels/kernels.h>

enum { points = 1000, triplets = 4 * (points + 1) };

static void check(kernels_status status) {
  if (status == KERNELS_SUCCESS) return;
  fprintf(stderr, "%s\n", kernels_error_message());
  abort();
}

static kernels_vector upload(kernels_exec exec, kernels_type type, const void* data, int64_t size) {
  kernels_vector copy;
  check(kernels_allocate(exec, type, size, &copy));
  check(kernels_copy(exec, kernels_host_vector(type, data, size), copy));
  return copy;
}

int main(void) {
  static int32_t rows[triplets], columns[triplets];
  static double values[triplets], u[points];
  /* Each element joins two points. The ends get the index -1, and so are left out. */
  for (int k = 0; k < triplets; ++k) {
    const int element = k / 4, i = k / 2 % 2, j = k % 2;
    rows[k] = element + i <= points ? element + i - 1 : -1;
    columns[k] = element + j <= points ? element + j - 1 : -1;
    values[k] = i == j ? 1 : -1;
  }

  int gpus = 0;
  kernels_exec exec;
  check(kernels_device_count(&gpus));
  check(gpus > 0 ? kernels_exec_create_cuda(0, &exec) : kernels_exec_create_host(0, &exec));
  kernels_vector i = upload(exec, KERNELS_INT32, rows, triplets);
  kernels_vector j = upload(exec, KERNELS_INT32, columns, triplets);
  kernels_vector v = upload(exec, KERNELS_DOUBLE, values, triplets);
  kernels_vector b, x;
  check(kernels_allocate(exec, KERNELS_DOUBLE, points, &b));
  check(kernels_allocate(exec, KERNELS_DOUBLE, points, &x));
  check(kernels_fill(exec, b, kernels_real(1)));

  kernels_plan assembly, product;
  kernels_sparse_matrix a;
  check(kernels_plan_create_assembly(exec, points, points, i, j, 0, KERNELS_DOUBLE, KERNELS_INT32,
                                     &assembly));
  check(kernels_plan_set_values(exec, assembly, v));
  check(kernels_plan_result(assembly, &a));
  check(kernels_plan_create_spmv(exec, a, NULL, &product));

  kernels_solver_options options;
  kernels_solver solver;
  kernels_solve_result result;
  check(kernels_solver_options_init(&options, sizeof options));
  options.tolerance = 1e-9;
  check(kernels_solver_create(exec, product, "cg", "amg", &options, &solver));
  check(kernels_solver_solve(exec, solver, b, x, &result));
  check(kernels_copy(exec, x, kernels_host_vector(KERNELS_DOUBLE, u, points)));
  check(kernels_exec_fence(exec));
  printf("%d iterations on the %s: u(500) = %.1f\n", (int)result.iterations,
         gpus > 0 ? "GPU" : "host", u[499]);

  check(kernels_solver_destroy(solver));
  check(kernels_plan_destroy(product));
  check(kernels_sparse_matrix_destroy(a));
  check(kernels_plan_destroy(assembly));
  kernels_vector* const vectors[] = {&i, &j, &v, &b, &x};
  for (int k = 0; k < 5; ++k) check(kernels_free(vectors[k]));
  check(kernels_exec_destroy(exec));
  return result.status == KERNELS_CONVERGED ? 0 : 1;
}
