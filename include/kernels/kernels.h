/* The C interface, in C99. Each function does what its C++ namesake does; docs/c.md has the rules.
 *
 * A failed call returns its status, and sets a handle that it was to make to null. A handle keeps
 * alive the handles that it was made from, but never the caller's arrays. */
#ifndef KERNELS_KERNELS_H
#define KERNELS_KERNELS_H

#include <stddef.h>
#include <stdint.h>

/* In C++ too, an enumeration may then hold any int, and so be checked. */
#ifdef __cplusplus
#define KERNELS_C_ENUM(name) enum name : int
extern "C" {
#else
#define KERNELS_C_ENUM(name) enum name
#endif
#pragma GCC visibility push(default)

/* ---- Errors ---- */

typedef KERNELS_C_ENUM(kernels_status) {
  KERNELS_SUCCESS = 0,
  KERNELS_ARGUMENT_ERROR = 1,
  KERNELS_SIZE_ERROR = 2,
  KERNELS_ALLOCATION_ERROR = 3,
  KERNELS_DEVICE_ERROR = 4,
  KERNELS_LIBRARY_ERROR = 5,
  KERNELS_SINGULAR_ERROR = 6,
  KERNELS_NOT_BUILT_ERROR = 7,
  KERNELS_CALLBACK_ERROR = 8,
  KERNELS_INTERNAL_ERROR = 9
} kernels_status;

/* Of this thread's last failed call, or "". Valid until its next failure. */
const char* kernels_error_message(void);
/* Of that call: the row at fault, counted from 0, after KERNELS_SINGULAR_ERROR; otherwise -1. */
kernels_status kernels_error_row(int64_t* row);

/* ---- Types and vectors ---- */

typedef KERNELS_C_ENUM(kernels_type) {
  KERNELS_NO_TYPE = 0, /* of an empty description */
  KERNELS_FLOAT = 1,
  KERNELS_DOUBLE = 2,
  KERNELS_COMPLEX_FLOAT = 3,
  KERNELS_COMPLEX_DOUBLE = 4,
  KERNELS_INT32 = 5,
  KERNELS_INT64 = 6
} kernels_type;

typedef KERNELS_C_ENUM(kernels_space) {
  KERNELS_HOST_SPACE = 0,
  KERNELS_CUDA_SPACE = 1,
  KERNELS_MANAGED_SPACE = 2
} kernels_space;

typedef KERNELS_C_ENUM(kernels_mode) {
  KERNELS_PLAIN = 0,
  KERNELS_TRANSPOSED = 1,
  KERNELS_ADJOINT = 2,
  KERNELS_CONJUGATED = 3
} kernels_mode;

/* Describes an array of scalars or of indices, and owns nothing. */
typedef struct kernels_vector {
  kernels_type type;
  kernels_space space;
  void* data;
  int64_t size;
  int64_t stride; /* in entries; 0 stands for 1 */
} kernels_vector;

/* A coefficient or a result, whatever the vectors' type. */
typedef struct kernels_number {
  double real, imag;
} kernels_number;

static inline kernels_vector kernels_host_vector(kernels_type type, const void* data,
                                                 int64_t size) {
  union {
    const void* given;
    void* kept;
  } pointer = {data};
  kernels_vector vector = {type, KERNELS_HOST_SPACE, pointer.kept, size, 1};
  return vector;
}

static inline kernels_number kernels_real(double real) {
  kernels_number number = {real, 0};
  return number;
}

kernels_status kernels_version(const char** version);
/* Succeeds if the library has kernels for matrices of these types. */
kernels_status kernels_check_built(kernels_type scalar, kernels_type index, kernels_type offset,
                                   kernels_space space);

/* ---- Instances ---- */

typedef struct kernels_exec_handle* kernels_exec;

typedef struct kernels_exec_info {
  kernels_space space; /* where kernels_allocate puts its vectors */
  int concurrency;
  int device;   /* -1 on the host */
  void* stream; /* a cudaStream_t */
} kernels_exec_info;

typedef struct kernels_memory_request {
  size_t bytes, alignment;
  void* stream;
  int device;
} kernels_memory_request;

/* Returns memory that later work on the stream may use, or null. */
typedef void* (*kernels_allocate_function)(void* context, const kernels_memory_request* request);
/* Work that the stream holds now may still be using the memory. */
typedef void (*kernels_deallocate_function)(void* context, void* data,
                                            const kernels_memory_request* request);

/* 0 without a GPU. */
kernels_status kernels_device_count(int* count);
/* With 0 threads, as many as OpenMP would use. */
kernels_status kernels_exec_create_host(int threads, kernels_exec* exec);
/* Device -1 is the current one. */
kernels_status kernels_exec_create_cuda(int device, kernels_exec* exec);
kernels_status kernels_exec_borrow_stream(void* stream, int device, kernels_exec* exec);
kernels_status kernels_exec_with_allocator(kernels_exec exec, kernels_space space,
                                           kernels_allocate_function allocate,
                                           kernels_deallocate_function deallocate, void* context,
                                           kernels_exec* with);
/* Makes `count` instances. */
kernels_status kernels_exec_partition(kernels_exec exec, int count, const double* weights,
                                      kernels_exec* parts);
kernels_status kernels_exec_get_info(kernels_exec exec, kernels_exec_info* info);
kernels_status kernels_exec_fence(kernels_exec exec);
kernels_status kernels_exec_wait_for(kernels_exec exec, kernels_exec other);
/* As for every handle, destroying null does nothing. */
kernels_status kernels_exec_destroy(kernels_exec exec);

/* ---- Memory ---- */

/* Zeros, in the instance's space. */
kernels_status kernels_allocate(kernels_exec exec, kernels_type type, int64_t size,
                                kernels_vector* vector);
/* Also empties the description. */
kernels_status kernels_free(kernels_vector* vector);
/* Between any two spaces. Fence before the host reads `to`, or changes `from`. */
kernels_status kernels_copy(kernels_exec exec, kernels_vector from, kernels_vector to);

/* ---- Vector kernels. Those with a result wait for it. ---- */

kernels_status kernels_fill(kernels_exec exec, kernels_vector x, kernels_number value);
kernels_status kernels_scal(kernels_exec exec, kernels_number alpha, kernels_vector x);
kernels_status kernels_swap(kernels_exec exec, kernels_vector x, kernels_vector y);
kernels_status kernels_axpy(kernels_exec exec, kernels_number alpha, kernels_vector x,
                            kernels_vector y);
kernels_status kernels_axpby(kernels_exec exec, kernels_number alpha, kernels_vector x,
                             kernels_number beta, kernels_vector y);
kernels_status kernels_waxpby(kernels_exec exec, kernels_number alpha, kernels_vector x,
                              kernels_number beta, kernels_vector y, kernels_vector w);
kernels_status kernels_pointwise_product(kernels_exec exec, kernels_vector x, kernels_vector y,
                                         kernels_vector z);
kernels_status kernels_pointwise_quotient(kernels_exec exec, kernels_vector x, kernels_vector y,
                                          kernels_vector z);
kernels_status kernels_dot(kernels_exec exec, kernels_vector x, kernels_vector y,
                           kernels_number* result);
kernels_status kernels_dotc(kernels_exec exec, kernels_vector x, kernels_vector y,
                            kernels_number* result);
kernels_status kernels_sum(kernels_exec exec, kernels_vector x, kernels_number* result);
kernels_status kernels_nrm1(kernels_exec exec, kernels_vector x, double* result);
kernels_status kernels_nrm2(kernels_exec exec, kernels_vector x, double* result);
kernels_status kernels_nrm_inf(kernels_exec exec, kernels_vector x, double* result);

/* ---- Matrices ---- */

typedef struct kernels_sparse_matrix_handle* kernels_sparse_matrix;

typedef struct kernels_csr_arrays {
  int64_t rows, cols;
  kernels_vector row_offsets, column_indices, values; /* indices count from 0 */
} kernels_csr_arrays;

/* Borrows three contiguous arrays, and validates them. `base` is 0, or 1 for indices and offsets
 * that count from 1, of which it keeps a copy. Waits. */
kernels_status kernels_sparse_matrix_create_csr(kernels_exec exec, int64_t rows, int64_t cols,
                                                kernels_vector row_offsets,
                                                kernels_vector column_indices,
                                                kernels_vector values, int base,
                                                kernels_sparse_matrix* a);
kernels_status kernels_sparse_matrix_get_arrays(kernels_sparse_matrix a,
                                                kernels_csr_arrays* arrays);
kernels_status kernels_sparse_matrix_destroy(kernels_sparse_matrix a);

/* y = alpha*A*x + beta*y, without a plan. */
kernels_status kernels_spmv(kernels_exec exec, kernels_mode mode, kernels_number alpha,
                            kernels_sparse_matrix a, kernels_vector x, kernels_number beta,
                            kernels_vector y);

/* ---- Plans. Null options are the defaults; otherwise begin with ..._init(&o, sizeof o). ---- */

typedef struct kernels_plan_handle* kernels_plan;

typedef KERNELS_C_ENUM(kernels_triangle) { KERNELS_LOWER = 0, KERNELS_UPPER = 1 } kernels_triangle;

typedef KERNELS_C_ENUM(kernels_diagonal_kind) {
  KERNELS_STORED_DIAGONAL = 0,
  KERNELS_UNIT_DIAGONAL = 1
} kernels_diagonal_kind;

/* What the triangle that is not stored holds. */
typedef KERNELS_C_ENUM(kernels_mirroring) {
  KERNELS_NOT_MIRRORED = 0,
  KERNELS_SYMMETRIC_HALF = 1,
  KERNELS_HERMITIAN_HALF = 2
} kernels_mirroring;

typedef struct kernels_spmv_options {
  size_t size;
  kernels_mode mode;
  int low_memory, float_values;
  int by_columns; /* the arrays are A's in CSC, and so were given as the CSR of its transpose */
  kernels_mirroring mirroring;
} kernels_spmv_options;

typedef struct kernels_triangular_options {
  size_t size;
  kernels_mode mode;
  kernels_diagonal_kind diagonal;
  int sweeps;
} kernels_triangular_options;

typedef struct kernels_spgemm_options {
  size_t size;
  kernels_mode a_mode, b_mode;
  int keep_positions, symbolic_only;
} kernels_spgemm_options;

kernels_status kernels_spmv_options_init(kernels_spmv_options* options, size_t size);
kernels_status kernels_triangular_options_init(kernels_triangular_options* options, size_t size);
kernels_status kernels_spgemm_options_init(kernels_spgemm_options* options, size_t size);

kernels_status kernels_plan_create_spmv(kernels_exec exec, kernels_sparse_matrix a,
                                        const kernels_spmv_options* options, kernels_plan* plan);
kernels_status kernels_plan_create_triangular(kernels_exec exec, kernels_triangle part,
                                              kernels_sparse_matrix a,
                                              const kernels_triangular_options* options,
                                              kernels_plan* plan);
kernels_status kernels_plan_create_spgemm(kernels_exec exec, kernels_sparse_matrix a,
                                          kernels_sparse_matrix b,
                                          const kernels_spgemm_options* options,
                                          kernels_plan* plan);
/* A triplet with an index below `base` is skipped. The indices are not needed afterwards. */
kernels_status kernels_plan_create_assembly(kernels_exec exec, int64_t rows, int64_t cols,
                                            kernels_vector row_indices,
                                            kernels_vector column_indices, int base,
                                            kernels_type scalar, kernels_type offset,
                                            kernels_plan* plan);

/* SpMV: y = A*x. Triangular: solves A*y = x. */
kernels_status kernels_plan_apply(kernels_exec exec, kernels_plan plan, kernels_vector x,
                                  kernels_vector y);
/* SpMV: z = alpha*A*x + beta*y. z may be y. */
kernels_status kernels_plan_spmv(kernels_exec exec, kernels_plan plan, kernels_number alpha,
                                 kernels_vector x, kernels_number beta, kernels_vector y,
                                 kernels_vector z);
/* Assembly: each entry becomes the sum of its triplets' values, or grows by it. */
kernels_status kernels_plan_set_values(kernels_exec exec, kernels_plan plan, kernels_vector values);
kernels_status kernels_plan_add_values(kernels_exec exec, kernels_plan plan, kernels_vector values);
/* SpMV, triangular and SpGEMM: call after changing a matrix's values. */
kernels_status kernels_plan_update_values(kernels_exec exec, kernels_plan plan);
/* SpGEMM and assembly: a new handle to the result, whose values the plan goes on writing. */
kernels_status kernels_plan_result(kernels_plan plan, kernels_sparse_matrix* result);
/* SpMV: a line for people. Texts are valid until the same function is next called on the handle. */
kernels_status kernels_plan_describe(kernels_plan plan, const char** text);
kernels_status kernels_plan_destroy(kernels_plan plan);

/* ---- The catalogue of methods and options. Its texts last as long as the library. ---- */

typedef KERNELS_C_ENUM(kernels_method_kind) {
  KERNELS_SOLVER_METHOD = 0,
  KERNELS_PRECONDITIONER_METHOD = 1
} kernels_method_kind;

typedef struct kernels_method_info {
  const char* name;
  const char* help;
  int needs_symmetry, is_flexible;                                 /* of a solver */
  int is_one_sided, varies, takes_near_null_space, needs_gradient; /* of a preconditioner */
  int is_direct; /* it factors the matrix completely */
  int is_least_squares, needs_fields;
} kernels_method_info;

typedef KERNELS_C_ENUM(kernels_option_kind) {
  KERNELS_REAL_OPTION = 0,
  KERNELS_INTEGER_OPTION = 1,
  KERNELS_FLAG_OPTION = 2,
  KERNELS_WORD_OPTION = 3,
  KERNELS_GROUP_OPTION = 4 /* has no value; any key may follow its key and a dot */
} kernels_option_kind;

typedef struct kernels_text_list {
  const char* const* texts;
  int count;
} kernels_text_list;

typedef struct kernels_option_info {
  const char* key;
  const char* help;
  kernels_option_kind kind;
  const char* default_value;
  const char* range; /* for people */
  kernels_text_list words;
  /* The methods that take the option. Both are empty if it holds whatever the methods. */
  kernels_text_list solvers, preconditioners;
} kernels_option_info;

kernels_status kernels_method_count(kernels_method_kind kind, int* count);
kernels_status kernels_method_get_info(kernels_method_kind kind, int index,
                                       kernels_method_info* info);
kernels_status kernels_option_count(int* count);
/* "solver" and "preconditioner" come first. */
kernels_status kernels_option_get_info(int index, kernels_option_info* info);

/* ---- Settings: a solver, its preconditioner and their options, by the catalogue's keys ---- */

typedef struct kernels_settings_handle* kernels_settings;

/* Replaces each number by its sum over all processes. Returns 0 on success. */
typedef int (*kernels_sum_function)(void* context, double* sums, int64_t count);

kernels_status kernels_settings_create(kernels_settings* settings);
kernels_status kernels_settings_copy(kernels_settings settings, kernels_settings* copy);
/* An unknown key, or a value outside its range, is an error that changes nothing. */
kernels_status kernels_settings_set(kernels_settings settings, const char* key, const char* value);
/* A flag takes 0 or 1. */
kernels_status kernels_settings_set_number(kernels_settings settings, const char* key,
                                           double value);
/* A null function removes it. */
kernels_status kernels_settings_set_sum_across_processes(kernels_settings settings,
                                                         kernels_sum_function sum, void* context);
/* The columns, one after another; an empty vector removes them. They are not copied here, but when
 * a solver or preconditioner is made. */
kernels_status kernels_settings_set_near_null_space(kernels_settings settings,
                                                    kernels_vector columns);
/* For "ams": the discrete gradient, of A's types, and the nodes' real coordinates, one axis after
 * another. A null gradient removes them. They are read when a solver or preconditioner is made. */
kernels_status kernels_settings_set_gradient(kernels_settings settings,
                                             kernels_sparse_matrix gradient,
                                             kernels_vector coordinates);
/* These three are removed by an empty vector or a null matrix. The first two are read when a solver
 * is made, and the matrix also at each update. */
/* Columns that A annuls, one after another. */
kernels_status kernels_settings_set_null_space(kernels_settings settings, kernels_vector columns);
/* Each unknown's field, from 0, in the type of A's column indices. */
kernels_status kernels_settings_set_fields(kernels_settings settings, kernels_vector fields);
/* Of A's types. It stands for the Schur complement, with either sign. */
kernels_status kernels_settings_set_schur_matrix(kernels_settings settings,
                                                 kernels_sparse_matrix s);
kernels_status kernels_settings_has(kernels_settings settings, const char* key, int* is_given);
/* The value that was given, or else the default. */
kernels_status kernels_settings_get(kernels_settings settings, const char* key, const char** value);
/* A line "key=value" for each option that was given. */
kernels_status kernels_settings_describe(kernels_settings settings, const char** text);
/* Refuses a solver that cannot work with its preconditioner, and an option that neither takes. */
kernels_status kernels_settings_check(kernels_settings settings);
kernels_status kernels_settings_destroy(kernels_settings settings);

/* ---- The same as a struct, which has the options of release 0.1 only ---- */

typedef KERNELS_C_ENUM(kernels_amg_aggregation) {
  KERNELS_AMG_SMOOTHED = 0,
  KERNELS_AMG_PLAIN = 1
} kernels_amg_aggregation;

typedef KERNELS_C_ENUM(kernels_amg_cycle) { KERNELS_AMG_V = 0, KERNELS_AMG_W = 1 } kernels_amg_cycle;

typedef KERNELS_C_ENUM(kernels_amg_smoother) {
  KERNELS_AMG_CHEBYSHEV = 0,
  KERNELS_AMG_L1_JACOBI = 1,
  KERNELS_AMG_GAUSS_SEIDEL = 2,
  KERNELS_AMG_AUTOMATIC_SMOOTHER = 3
} kernels_amg_smoother;

/* The fields of the C++ `solver_choice` and of its parts. */
typedef struct kernels_solver_options {
  size_t size;
  /* For the solver. */
  double tolerance, absolute_tolerance;
  int64_t max_iterations, restart, monitor_interval;
  double spectrum_lowest, spectrum_highest;
  int use_cuda_graph, refine_from_float;
  kernels_sum_function sum_across_processes;
  void* sum_context;
  /* For the preconditioner. */
  double omega;
  double polynomial_spectrum_lowest, polynomial_spectrum_highest, polynomial_spectrum_ratio;
  double relative_shift, drop_tolerance, fill_ratio;
  double amg_strength_threshold;
  int block_size, polynomial_steps, fill_level, triangular_sweeps, pattern_sweeps;
  kernels_amg_aggregation amg_aggregation;
  kernels_amg_cycle amg_cycle;
  kernels_amg_smoother amg_smoother;
  int amg_smoothing_steps, amg_coarsest_rows, amg_folded_rows, amg_float_values;
  kernels_vector amg_near_null_space; /* its columns, one after another */
} kernels_solver_options;

kernels_status kernels_solver_options_init(kernels_solver_options* options, size_t size);

/* ---- Preconditioners ---- */

typedef struct kernels_preconditioner_handle* kernels_preconditioner;

typedef KERNELS_C_ENUM(kernels_preconditioner_half) {
  KERNELS_LEFT_HALF = 0,
  KERNELS_RIGHT_HALF = 1
} kernels_preconditioner_half;

/* The key "preconditioner" names it. The settings are not needed afterwards. */
kernels_status kernels_preconditioner_from_settings(kernels_exec exec, kernels_sparse_matrix a,
                                                    kernels_settings settings,
                                                    kernels_preconditioner* m);
/* The same from a name, such as "ilu", and options that may be null. */
kernels_status kernels_preconditioner_create(kernels_exec exec, kernels_sparse_matrix a,
                                             const char* name,
                                             const kernels_solver_options* options,
                                             kernels_preconditioner* m);
/* Solves M*y = x, with M in its mode. */
kernels_status kernels_preconditioner_apply(kernels_exec exec, kernels_preconditioner m,
                                            kernels_mode mode, kernels_vector x, kernels_vector y);
/* One factor of the inverse, which is right*left. */
kernels_status kernels_preconditioner_apply_half(kernels_exec exec, kernels_preconditioner m,
                                                 kernels_preconditioner_half half, kernels_vector x,
                                                 kernels_vector y);
kernels_status kernels_preconditioner_update_values(kernels_exec exec, kernels_preconditioner m);
kernels_status kernels_preconditioner_describe(kernels_preconditioner m, const char** text);
kernels_status kernels_preconditioner_destroy(kernels_preconditioner m);

/* ---- Multigrid across ranks. All make, update, apply and destroy it together. ---- */

/* One message, to or from another rank. */
typedef struct kernels_route_part {
  int rank;
  int64_t items;
} kernels_route_part;

/* These return 0 on success. `all` gets the bytes of rank 0, then those of rank 1, and so on. */
typedef int (*kernels_gather_function)(void* context, const void* own, size_t bytes, void* all);
/* Makes a route for these messages, and lists those that the other ranks send to this one. Both
 * lists rise by rank. `received` has room for one from each rank. */
typedef int (*kernels_connect_function)(void* context, int sent_count,
                                        const kernels_route_part* sent, int* received_count,
                                        kernels_route_part* received, void** route);
/* Each buffer is in host memory, and holds its messages one after another. An item has a multiple
 * of 4 bytes. `backward` swaps senders and receivers. It returns once `to` is complete. */
typedef int (*kernels_send_function)(void* context, void* route, int backward, size_t item_bytes,
                                     const void* from, void* to);
typedef void (*kernels_disconnect_function)(void* context, void* route);

typedef struct kernels_communicator {
  void* context;
  int rank, size;
  kernels_gather_function gather_all;
  kernels_connect_function connect;
  kernels_send_function send;
  kernels_disconnect_function disconnect;
} kernels_communicator;

/* Rank 0 has the first rows, rank 1 the next, and so on. `diagonal` has their entries in the rank's
 * own columns. Column j of `off_diagonal` is column `ghost_columns[j]` of the whole matrix; those
 * rise, and are in host memory. If this or an update fails on one rank, it fails on all. */
kernels_status kernels_preconditioner_across_ranks(
    kernels_exec exec, const kernels_communicator* ranks, kernels_sparse_matrix diagonal,
    kernels_sparse_matrix off_diagonal, kernels_vector ghost_columns, kernels_settings settings,
    kernels_preconditioner* m);

/* ---- Operators ---- */

typedef struct kernels_operator_handle* kernels_operator;

/* Overwrites y, in the order of `exec`, and returns 0 on success. x and y are contiguous. `exec`
 * lasts for the call, and is not destroyed. */
typedef int (*kernels_apply_function)(void* context, kernels_exec exec, kernels_vector x,
                                      kernels_vector y);

/* `capturable` promises that `apply` only enqueues work, the same at each call. */
kernels_status kernels_operator_from_callback(kernels_type scalar, kernels_space space,
                                              int64_t order, kernels_apply_function apply,
                                              void* context, int capturable, kernels_operator* op);
/* SpMV or triangular. */
kernels_status kernels_operator_from_plan(kernels_plan plan, kernels_operator* op);
kernels_status kernels_operator_from_preconditioner(kernels_exec exec, kernels_preconditioner m,
                                                    kernels_mode mode, kernels_operator* op);
kernels_status kernels_operator_destroy(kernels_operator op);

/* ---- Solvers ---- */

typedef struct kernels_solver_handle* kernels_solver;

typedef KERNELS_C_ENUM(kernels_solve_status) {
  KERNELS_CONVERGED = 0,
  KERNELS_ITERATION_LIMIT = 1,
  KERNELS_BREAKDOWN = 2,
  KERNELS_NON_FINITE = 3,
  KERNELS_STAGNATED = 4,
  KERNELS_STOPPED = 5
} kernels_solve_status;

typedef struct kernels_solve_result {
  kernels_solve_status status;
  int64_t iterations;
  double relative_residual;
  const char* hint; /* "" on convergence; valid until the solver's next solve */
  int64_t inner_iterations;
  double scaled_residual; /* with each row divided by its size */
  double backward_error;  /* from the solver "direct": the greatest of any row */
  double normal_residual; /* from least squares */
  const char* attempts;   /* a line for each way that "auto" has tried; valid as `hint` is */
} kernels_solve_result;

typedef struct kernels_solve_progress {
  int64_t iterations;
  double relative_residual; /* an estimate */
} kernels_solve_progress;

/* Returns 0 to go on. Anything else is no error, but ends the solve as KERNELS_STOPPED. */
typedef int (*kernels_monitor_function)(void* context, const kernels_solve_progress* progress);

/* For an SpMV plan. The settings are not needed afterwards. */
kernels_status kernels_solver_from_settings(kernels_exec exec, kernels_plan plan,
                                            kernels_settings settings, kernels_solver* solver);
/* `m` may be null. The settings name no preconditioner, and the solver "auto" is GMRES. */
kernels_status kernels_solver_from_settings_for_operators(kernels_exec exec, kernels_operator a,
                                                          kernels_operator m,
                                                          kernels_settings settings,
                                                          kernels_solver* solver);
/* The same two from names and options. A null name is "auto", and null options are the defaults. */
kernels_status kernels_solver_create(kernels_exec exec, kernels_plan plan, const char* solver_name,
                                     const char* preconditioner_name,
                                     const kernels_solver_options* options, kernels_solver* solver);
kernels_status kernels_solver_create_for_operators(kernels_exec exec, kernels_operator a,
                                                   kernels_operator m, const char* solver_name,
                                                   const kernels_solver_options* options,
                                                   kernels_solver* solver);
kernels_status kernels_solver_set_tolerances(kernels_solver solver, double tolerance,
                                             double absolute_tolerance, int64_t max_iterations);
/* A null function removes it. */
kernels_status kernels_solver_set_monitor(kernels_solver solver, kernels_monitor_function monitor,
                                          void* context);
/* Improves the guess in x until A*x = b. Whether it converged is in the result. Waits. After a
 * failed call the residual is NaN, and x is the guess or an iterate. */
kernels_status kernels_solver_solve(kernels_exec exec, kernels_solver solver, kernels_vector b,
                                    kernels_vector x, kernels_solve_result* result);
/* The same for `count` columns, one after another in b and in x, which share their products. Each
 * has its result. */
kernels_status kernels_solver_solve_columns(kernels_exec exec, kernels_solver solver, int64_t count,
                                            kernels_vector b, kernels_vector x,
                                            kernels_solve_result* results);
/* Refreshes the solver's plan and preconditioner, also those behind its operators. */
kernels_status kernels_solver_update_values(kernels_exec exec, kernels_solver solver);
kernels_status kernels_solver_describe_preconditioner(kernels_solver solver, const char** text);
kernels_status kernels_solver_destroy(kernels_solver solver);

typedef KERNELS_C_ENUM(kernels_factorization) {
  KERNELS_NO_FACTORS = 0, /* the matrix has never been finite */
  KERNELS_CHOLESKY = 1,
  KERNELS_LDLT = 2,
  KERNELS_LU = 3
} kernels_factorization;

typedef struct kernels_factor_info {
  kernels_factorization factorization;
  int64_t entries, bytes;
  double flops;
  int64_t positive, negative, zero; /* the inertia; LU counts only its zero pivots */
  int64_t singular_row;             /* the first with a zero pivot, or -1 */
  const char* description;          /* valid until the solver next gives a text */
} kernels_factor_info;

/* For the solver "direct". */
kernels_status kernels_solver_get_factor_info(kernels_solver solver, kernels_factor_info* info);
/* A solver for A in that mode, which shares the preconditioner or the factors. */
kernels_status kernels_solver_in_mode(kernels_exec exec, kernels_solver solver, kernels_mode mode,
                                      kernels_solver* other);

/* ---- Eigenpairs of K*x = lambda*M*x, for Hermitian K and positive semidefinite M ---- */

typedef struct kernels_eigenpairs_handle* kernels_eigenpairs;

typedef KERNELS_C_ENUM(kernels_spectrum_part) {
  KERNELS_LOWEST = 0,
  KERNELS_HIGHEST = 1,
  KERNELS_NEAR_SHIFT = 2
} kernels_spectrum_part;

typedef struct kernels_eigen_options {
  size_t size;
  kernels_spectrum_part part;
  double shift;
  kernels_vector first_guess, constraints; /* columns, one after another */
  kernels_operator preconditioner;
  kernels_monitor_function monitor; /* it is told the greatest residual */
  void* monitor_context;
} kernels_eigen_options;

/* Its arrays and texts last as long as the handle. */
typedef struct kernels_eigen_result {
  kernels_solve_status status;
  int64_t iterations;
  int64_t count;                           /* after a failure, it may be less than was asked for */
  kernels_vector values;                   /* real and rising, on the host */
  kernels_vector vectors;                  /* columns, one after another, in the space of K */
  kernels_vector residuals, uncertainties; /* doubles, on the host */
  int is_proved_complete;
  const char* method;
  const char* hint;
} kernels_eigen_result;

kernels_status kernels_eigen_options_init(kernels_eigen_options* options, size_t size);

/* A null `m` is the identity, and null settings or options are the defaults, which give the lowest
 * pairs. Whether they converged is in the result. Waits. */
kernels_status kernels_eigenpairs_find(kernels_exec exec, kernels_sparse_matrix k,
                                       kernels_sparse_matrix m, int64_t count,
                                       kernels_settings settings,
                                       const kernels_eigen_options* options,
                                       kernels_eigenpairs* pairs);
kernels_status kernels_eigenpairs_find_for_operators(kernels_exec exec, kernels_operator k,
                                                     kernels_operator m, int64_t count,
                                                     kernels_settings settings,
                                                     const kernels_eigen_options* options,
                                                     kernels_eigenpairs* pairs);
kernels_status kernels_eigenpairs_get_result(kernels_eigenpairs pairs,
                                             kernels_eigen_result* result);
kernels_status kernels_eigenpairs_destroy(kernels_eigenpairs pairs);

/* All pairs of dense matrices, whose columns follow each other and whose order is the number of
 * `values`. An empty `b` is the identity, and empty `vectors` are not computed. Waits. */
kernels_status kernels_generalized_eigen(kernels_exec exec, kernels_triangle half, kernels_vector a,
                                         kernels_vector b, kernels_vector values,
                                         kernels_vector vectors);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#undef KERNELS_C_ENUM

#endif
