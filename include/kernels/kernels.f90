! The interface of <kernels/kernels.h> in Fortran 2018. Compile this file with your program, and
! see docs/c.md. Handles are type(c_ptr), and names end in c_null_char.
module kernels
  use, intrinsic :: iso_c_binding
  implicit none
  ! A c_loc that comes through a module loses its result's type in gfortran 12, which then crashes.
  private :: c_loc

  enum, bind(c)  ! kernels_status
    enumerator :: KERNELS_SUCCESS = 0, KERNELS_ARGUMENT_ERROR = 1, KERNELS_SIZE_ERROR = 2, &
        KERNELS_ALLOCATION_ERROR = 3, KERNELS_DEVICE_ERROR = 4, KERNELS_LIBRARY_ERROR = 5, &
        KERNELS_SINGULAR_ERROR = 6, KERNELS_NOT_BUILT_ERROR = 7, KERNELS_CALLBACK_ERROR = 8, &
        KERNELS_INTERNAL_ERROR = 9
  end enum
  enum, bind(c)  ! kernels_type
    enumerator :: KERNELS_NO_TYPE = 0, KERNELS_FLOAT = 1, KERNELS_DOUBLE = 2, &
        KERNELS_COMPLEX_FLOAT = 3, KERNELS_COMPLEX_DOUBLE = 4, KERNELS_INT32 = 5, KERNELS_INT64 = 6
  end enum
  enum, bind(c)  ! kernels_space
    enumerator :: KERNELS_HOST_SPACE = 0, KERNELS_CUDA_SPACE = 1, KERNELS_MANAGED_SPACE = 2
  end enum
  enum, bind(c)  ! kernels_mode
    enumerator :: KERNELS_PLAIN = 0, KERNELS_TRANSPOSED = 1, KERNELS_ADJOINT = 2, &
        KERNELS_CONJUGATED = 3
  end enum
  enum, bind(c)  ! kernels_triangle
    enumerator :: KERNELS_LOWER = 0, KERNELS_UPPER = 1
    enumerator :: KERNELS_STORED_DIAGONAL = 0, KERNELS_UNIT_DIAGONAL = 1
  end enum
  enum, bind(c)  ! kernels_mirroring
    enumerator :: KERNELS_NOT_MIRRORED = 0, KERNELS_SYMMETRIC_HALF = 1, KERNELS_HERMITIAN_HALF = 2
  end enum
  enum, bind(c)  ! kernels_preconditioner_half
    enumerator :: KERNELS_LEFT_HALF = 0, KERNELS_RIGHT_HALF = 1
  end enum
  enum, bind(c)  ! kernels_method_kind
    enumerator :: KERNELS_SOLVER_METHOD = 0, KERNELS_PRECONDITIONER_METHOD = 1
  end enum
  enum, bind(c)  ! kernels_option_kind
    enumerator :: KERNELS_REAL_OPTION = 0, KERNELS_INTEGER_OPTION = 1, KERNELS_FLAG_OPTION = 2, &
        KERNELS_WORD_OPTION = 3, KERNELS_GROUP_OPTION = 4
  end enum
  enum, bind(c)  ! kernels_amg_aggregation
    enumerator :: KERNELS_AMG_SMOOTHED = 0, KERNELS_AMG_PLAIN = 1
  end enum
  enum, bind(c)  ! kernels_amg_cycle
    enumerator :: KERNELS_AMG_V = 0, KERNELS_AMG_W = 1
  end enum
  enum, bind(c)  ! kernels_amg_smoother
    enumerator :: KERNELS_AMG_CHEBYSHEV = 0, KERNELS_AMG_L1_JACOBI = 1, &
        KERNELS_AMG_GAUSS_SEIDEL = 2, KERNELS_AMG_AUTOMATIC_SMOOTHER = 3
  end enum
  enum, bind(c)  ! kernels_solve_status
    enumerator :: KERNELS_CONVERGED = 0, KERNELS_ITERATION_LIMIT = 1, KERNELS_BREAKDOWN = 2, &
        KERNELS_NON_FINITE = 3, KERNELS_STAGNATED = 4, KERNELS_STOPPED = 5
  end enum
  enum, bind(c)  ! kernels_factorization
    enumerator :: KERNELS_NO_FACTORS = 0, KERNELS_CHOLESKY = 1, KERNELS_LDLT = 2, KERNELS_LU = 3
  end enum
  enum, bind(c)  ! kernels_spectrum_part
    enumerator :: KERNELS_LOWEST = 0, KERNELS_HIGHEST = 1, KERNELS_NEAR_SHIFT = 2
  end enum

  type, bind(c) :: kernels_vector
    integer(c_int) :: type = KERNELS_NO_TYPE
    integer(c_int) :: space = KERNELS_HOST_SPACE
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: size = 0
    integer(c_int64_t) :: stride = 1
  end type

  type, bind(c) :: kernels_number
    real(c_double) :: real = 0, imag = 0
  end type

  type, bind(c) :: kernels_exec_info
    integer(c_int) :: space
    integer(c_int) :: concurrency
    integer(c_int) :: device
    type(c_ptr) :: stream
  end type

  type, bind(c) :: kernels_memory_request
    integer(c_size_t) :: bytes, alignment
    type(c_ptr) :: stream
    integer(c_int) :: device
  end type

  type, bind(c) :: kernels_csr_arrays
    integer(c_int64_t) :: rows, cols
    type(kernels_vector) :: row_offsets, column_indices, values
  end type

  type, bind(c) :: kernels_spmv_options
    integer(c_size_t) :: size
    integer(c_int) :: mode
    integer(c_int) :: low_memory, float_values
    integer(c_int) :: by_columns
    integer(c_int) :: mirroring
  end type

  type, bind(c) :: kernels_triangular_options
    integer(c_size_t) :: size
    integer(c_int) :: mode
    integer(c_int) :: diagonal, sweeps
  end type

  type, bind(c) :: kernels_spgemm_options
    integer(c_size_t) :: size
    integer(c_int) :: a_mode, b_mode
    integer(c_int) :: keep_positions, symbolic_only
  end type

  type, bind(c) :: kernels_method_info
    type(c_ptr) :: name, help
    integer(c_int) :: needs_symmetry, is_flexible
    integer(c_int) :: is_one_sided, varies, takes_near_null_space, needs_gradient
    integer(c_int) :: is_direct
    integer(c_int) :: is_least_squares, needs_fields
  end type

  type, bind(c) :: kernels_text_list
    type(c_ptr) :: texts
    integer(c_int) :: count
  end type

  type, bind(c) :: kernels_option_info
    type(c_ptr) :: key, help
    integer(c_int) :: kind
    type(c_ptr) :: default_value, range
    type(kernels_text_list) :: words, solvers, preconditioners
  end type

  type, bind(c) :: kernels_solver_options
    integer(c_size_t) :: size
    real(c_double) :: tolerance, absolute_tolerance
    integer(c_int64_t) :: max_iterations, restart, monitor_interval
    real(c_double) :: spectrum_lowest, spectrum_highest
    integer(c_int) :: use_cuda_graph, refine_from_float
    type(c_funptr) :: sum_across_processes
    type(c_ptr) :: sum_context
    real(c_double) :: omega
    real(c_double) :: polynomial_spectrum_lowest, polynomial_spectrum_highest, &
        polynomial_spectrum_ratio
    real(c_double) :: relative_shift, drop_tolerance, fill_ratio
    real(c_double) :: amg_strength_threshold
    integer(c_int) :: block_size, polynomial_steps, fill_level, triangular_sweeps, &
        pattern_sweeps
    integer(c_int) :: amg_aggregation
    integer(c_int) :: amg_cycle
    integer(c_int) :: amg_smoother
    integer(c_int) :: amg_smoothing_steps, amg_coarsest_rows, amg_folded_rows, amg_float_values
    type(kernels_vector) :: amg_near_null_space
  end type

  type, bind(c) :: kernels_solve_result
    integer(c_int) :: status
    integer(c_int64_t) :: iterations
    real(c_double) :: relative_residual
    type(c_ptr) :: hint
    integer(c_int64_t) :: inner_iterations
    real(c_double) :: scaled_residual, backward_error
    real(c_double) :: normal_residual
    type(c_ptr) :: attempts
  end type

  type, bind(c) :: kernels_factor_info
    integer(c_int) :: factorization
    integer(c_int64_t) :: entries, bytes
    real(c_double) :: flops
    integer(c_int64_t) :: positive, negative, zero, singular_row
    type(c_ptr) :: description
  end type

  type, bind(c) :: kernels_eigen_options
    integer(c_size_t) :: size
    integer(c_int) :: part
    real(c_double) :: shift
    type(kernels_vector) :: first_guess, constraints
    type(c_ptr) :: preconditioner
    type(c_funptr) :: monitor
    type(c_ptr) :: monitor_context
  end type

  type, bind(c) :: kernels_eigen_result
    integer(c_int) :: status
    integer(c_int64_t) :: iterations, count
    type(kernels_vector) :: values, vectors, residuals, uncertainties
    integer(c_int) :: is_proved_complete
    type(c_ptr) :: method, hint
  end type

  type, bind(c) :: kernels_solve_progress
    integer(c_int64_t) :: iterations
    real(c_double) :: relative_residual
  end type

  type, bind(c) :: kernels_route_part
    integer(c_int) :: rank
    integer(c_int64_t) :: items
  end type

  type, bind(c) :: kernels_communicator
    type(c_ptr) :: context
    integer(c_int) :: rank, size
    type(c_funptr) :: gather_all, connect, send, disconnect
  end type

  ! What callbacks must look like. Pass them as c_funloc(...).
  abstract interface
    type(c_ptr) function kernels_allocate_function(context, request) bind(c)
      import
      type(c_ptr), value :: context
      type(kernels_memory_request), intent(in) :: request
    end function
    integer(c_int) function kernels_gather_function(context, own, bytes, all) bind(c)
      import
      type(c_ptr), value :: context, own, all
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function kernels_connect_function(context, sent_count, sent, received_count, &
        received, route) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int), value :: sent_count
      type(kernels_route_part), intent(in) :: sent(*)
      integer(c_int), intent(out) :: received_count
      type(kernels_route_part), intent(out) :: received(*)
      type(c_ptr), intent(out) :: route
    end function
    integer(c_int) function kernels_send_function(context, route, backward, item_bytes, from, to) &
        bind(c)
      import
      type(c_ptr), value :: context, route, from, to
      integer(c_int), value :: backward
      integer(c_size_t), value :: item_bytes
    end function
    subroutine kernels_disconnect_function(context, route) bind(c)
      import
      type(c_ptr), value :: context, route
    end subroutine
    subroutine kernels_deallocate_function(context, data, request) bind(c)
      import
      type(c_ptr), value :: context, data
      type(kernels_memory_request), intent(in) :: request
    end subroutine
    integer(c_int) function kernels_sum_function(context, sums, count) bind(c)
      import
      type(c_ptr), value :: context
      real(c_double), intent(inout) :: sums(*)
      integer(c_int64_t), value :: count
    end function
    integer(c_int) function kernels_apply_function(context, exec, x, y) bind(c)
      import
      type(c_ptr), value :: context, exec
      type(kernels_vector), value :: x, y
    end function
    integer(c_int) function kernels_monitor_function(context, progress) bind(c)
      import
      type(c_ptr), value :: context
      type(kernels_solve_progress), intent(in) :: progress
    end function
  end interface

  interface
    integer(c_int) function kernels_error_row(row) bind(c)
      import
      integer(c_int64_t), intent(out) :: row
    end function
    integer(c_int) function kernels_version(version) bind(c)
      import
      type(c_ptr), intent(out) :: version
    end function
    integer(c_int) function kernels_check_built(scalar, index, offset, space) bind(c)
      import
      integer(c_int), value :: scalar, index, offset, space
    end function
    integer(c_int) function kernels_device_count(count) bind(c)
      import
      integer(c_int), intent(out) :: count
    end function
    integer(c_int) function kernels_exec_create_host(threads, exec) bind(c)
      import
      integer(c_int), value :: threads
      type(c_ptr), intent(out) :: exec
    end function
    integer(c_int) function kernels_exec_create_cuda(device, exec) bind(c)
      import
      integer(c_int), value :: device
      type(c_ptr), intent(out) :: exec
    end function
    integer(c_int) function kernels_exec_borrow_stream(stream, device, exec) bind(c)
      import
      type(c_ptr), value :: stream
      integer(c_int), value :: device
      type(c_ptr), intent(out) :: exec
    end function
    integer(c_int) function kernels_exec_with_allocator(exec, space, allocate, deallocate, &
        context, with) bind(c)
      import
      type(c_ptr), value :: exec, context
      integer(c_int), value :: space
      type(c_funptr), value :: allocate, deallocate
      type(c_ptr), intent(out) :: with
    end function
    integer(c_int) function kernels_exec_partition(exec, count, weights, parts) bind(c)
      import
      type(c_ptr), value :: exec
      integer(c_int), value :: count
      real(c_double), intent(in) :: weights(*)
      type(c_ptr), intent(out) :: parts(*)
    end function
    integer(c_int) function kernels_exec_get_info(exec, info) bind(c)
      import
      type(c_ptr), value :: exec
      type(kernels_exec_info), intent(out) :: info
    end function
    integer(c_int) function kernels_exec_fence(exec) bind(c)
      import
      type(c_ptr), value :: exec
    end function
    integer(c_int) function kernels_exec_wait_for(exec, other) bind(c)
      import
      type(c_ptr), value :: exec, other
    end function
    integer(c_int) function kernels_exec_destroy(exec) bind(c)
      import
      type(c_ptr), value :: exec
    end function
    integer(c_int) function kernels_allocate(exec, type, size, vector) bind(c)
      import
      type(c_ptr), value :: exec
      integer(c_int), value :: type
      integer(c_int64_t), value :: size
      type(kernels_vector), intent(out) :: vector
    end function
    integer(c_int) function kernels_free(vector) bind(c)
      import
      type(kernels_vector), intent(inout) :: vector
    end function
    integer(c_int) function kernels_copy(exec, from, to) bind(c)
      import
      type(c_ptr), value :: exec
      type(kernels_vector), value :: from, to
    end function
    integer(c_int) function kernels_fill(exec, x, value) bind(c)
      import
      type(c_ptr), value :: exec
      type(kernels_vector), value :: x
      type(kernels_number), value :: value
    end function
    integer(c_int) function kernels_scal(exec, alpha, x) bind(c)
      import
      type(c_ptr), value :: exec
      type(kernels_number), value :: alpha
      type(kernels_vector), value :: x
    end function
    integer(c_int) function kernels_swap(exec, x, y) bind(c)
      import
      type(c_ptr), value :: exec
      type(kernels_vector), value :: x, y
    end function
    integer(c_int) function kernels_axpy(exec, alpha, x, y) bind(c)
      import
      type(c_ptr), value :: exec
      type(kernels_number), value :: alpha
      type(kernels_vector), value :: x, y
    end function
    integer(c_int) function kernels_axpby(exec, alpha, x, beta, y) bind(c)
      import
      type(c_ptr), value :: exec
      type(kernels_number), value :: alpha, beta
      type(kernels_vector), value :: x, y
    end function
    integer(c_int) function kernels_waxpby(exec, alpha, x, beta, y, w) bind(c)
      import
      type(c_ptr), value :: exec
      type(kernels_number), value :: alpha, beta
      type(kernels_vector), value :: x, y, w
    end function
    integer(c_int) function kernels_pointwise_product(exec, x, y, z) bind(c)
      import
      type(c_ptr), value :: exec
      type(kernels_vector), value :: x, y, z
    end function
    integer(c_int) function kernels_pointwise_quotient(exec, x, y, z) bind(c)
      import
      type(c_ptr), value :: exec
      type(kernels_vector), value :: x, y, z
    end function
    integer(c_int) function kernels_dot(exec, x, y, result) bind(c)
      import
      type(c_ptr), value :: exec
      type(kernels_vector), value :: x, y
      type(kernels_number), intent(out) :: result
    end function
    integer(c_int) function kernels_dotc(exec, x, y, result) bind(c)
      import
      type(c_ptr), value :: exec
      type(kernels_vector), value :: x, y
      type(kernels_number), intent(out) :: result
    end function
    integer(c_int) function kernels_sum(exec, x, result) bind(c)
      import
      type(c_ptr), value :: exec
      type(kernels_vector), value :: x
      type(kernels_number), intent(out) :: result
    end function
    integer(c_int) function kernels_nrm1(exec, x, result) bind(c)
      import
      type(c_ptr), value :: exec
      type(kernels_vector), value :: x
      real(c_double), intent(out) :: result
    end function
    integer(c_int) function kernels_nrm2(exec, x, result) bind(c)
      import
      type(c_ptr), value :: exec
      type(kernels_vector), value :: x
      real(c_double), intent(out) :: result
    end function
    integer(c_int) function kernels_nrm_inf(exec, x, result) bind(c)
      import
      type(c_ptr), value :: exec
      type(kernels_vector), value :: x
      real(c_double), intent(out) :: result
    end function
    integer(c_int) function kernels_sparse_matrix_create_csr(exec, rows, cols, row_offsets, column_indices, &
        values, base, a) bind(c)
      import
      type(c_ptr), value :: exec
      integer(c_int64_t), value :: rows, cols
      type(kernels_vector), value :: row_offsets, column_indices, values
      integer(c_int), value :: base
      type(c_ptr), intent(out) :: a
    end function
    integer(c_int) function kernels_sparse_matrix_get_arrays(a, arrays) bind(c)
      import
      type(c_ptr), value :: a
      type(kernels_csr_arrays), intent(out) :: arrays
    end function
    integer(c_int) function kernels_sparse_matrix_destroy(a) bind(c)
      import
      type(c_ptr), value :: a
    end function
    integer(c_int) function kernels_spmv(exec, mode, alpha, a, x, beta, y) bind(c)
      import
      type(c_ptr), value :: exec, a
      integer(c_int), value :: mode
      type(kernels_number), value :: alpha, beta
      type(kernels_vector), value :: x, y
    end function
    integer(c_int) function kernels_spmv_options_init(options, size) bind(c)
      import
      type(kernels_spmv_options), intent(out) :: options
      integer(c_size_t), value :: size
    end function
    integer(c_int) function kernels_triangular_options_init(options, size) bind(c)
      import
      type(kernels_triangular_options), intent(out) :: options
      integer(c_size_t), value :: size
    end function
    integer(c_int) function kernels_spgemm_options_init(options, size) bind(c)
      import
      type(kernels_spgemm_options), intent(out) :: options
      integer(c_size_t), value :: size
    end function
    integer(c_int) function kernels_plan_create_spmv(exec, a, options, plan) bind(c)
      import
      type(c_ptr), value :: exec, a
      type(kernels_spmv_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function kernels_plan_create_triangular(exec, part, a, options, plan) bind(c)
      import
      type(c_ptr), value :: exec, a
      integer(c_int), value :: part
      type(kernels_triangular_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function kernels_plan_create_spgemm(exec, a, b, options, plan) bind(c)
      import
      type(c_ptr), value :: exec, a, b
      type(kernels_spgemm_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function kernels_plan_create_assembly(exec, rows, cols, row_indices, column_indices, &
        base, scalar, offset, plan) bind(c)
      import
      type(c_ptr), value :: exec
      integer(c_int64_t), value :: rows, cols
      type(kernels_vector), value :: row_indices, column_indices
      integer(c_int), value :: base, scalar, offset
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function kernels_plan_apply(exec, plan, x, y) bind(c)
      import
      type(c_ptr), value :: exec, plan
      type(kernels_vector), value :: x, y
    end function
    integer(c_int) function kernels_plan_spmv(exec, plan, alpha, x, beta, y, z) bind(c)
      import
      type(c_ptr), value :: exec, plan
      type(kernels_number), value :: alpha, beta
      type(kernels_vector), value :: x, y, z
    end function
    integer(c_int) function kernels_plan_set_values(exec, plan, values) bind(c)
      import
      type(c_ptr), value :: exec, plan
      type(kernels_vector), value :: values
    end function
    integer(c_int) function kernels_plan_add_values(exec, plan, values) bind(c)
      import
      type(c_ptr), value :: exec, plan
      type(kernels_vector), value :: values
    end function
    integer(c_int) function kernels_plan_update_values(exec, plan) bind(c)
      import
      type(c_ptr), value :: exec, plan
    end function
    integer(c_int) function kernels_plan_result(plan, result) bind(c)
      import
      type(c_ptr), value :: plan
      type(c_ptr), intent(out) :: result
    end function
    integer(c_int) function kernels_plan_describe(plan, text) bind(c)
      import
      type(c_ptr), value :: plan
      type(c_ptr), intent(out) :: text
    end function
    integer(c_int) function kernels_plan_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end function
    integer(c_int) function kernels_method_count(kind, count) bind(c)
      import
      integer(c_int), value :: kind
      integer(c_int), intent(out) :: count
    end function
    integer(c_int) function kernels_method_get_info(kind, index, info) bind(c)
      import
      integer(c_int), value :: kind, index
      type(kernels_method_info), intent(out) :: info
    end function
    integer(c_int) function kernels_option_count(count) bind(c)
      import
      integer(c_int), intent(out) :: count
    end function
    integer(c_int) function kernels_option_get_info(index, info) bind(c)
      import
      integer(c_int), value :: index
      type(kernels_option_info), intent(out) :: info
    end function
    integer(c_int) function kernels_settings_create(settings) bind(c)
      import
      type(c_ptr), intent(out) :: settings
    end function
    integer(c_int) function kernels_settings_copy(settings, copy) bind(c)
      import
      type(c_ptr), value :: settings
      type(c_ptr), intent(out) :: copy
    end function
    integer(c_int) function kernels_settings_set(settings, key, value) bind(c)
      import
      type(c_ptr), value :: settings
      character(kind=c_char), intent(in) :: key(*), value(*)
    end function
    integer(c_int) function kernels_settings_set_number(settings, key, value) bind(c)
      import
      type(c_ptr), value :: settings
      character(kind=c_char), intent(in) :: key(*)
      real(c_double), value :: value
    end function
    integer(c_int) function kernels_settings_set_sum_across_processes(settings, sum, context) bind(c)
      import
      type(c_ptr), value :: settings, context
      type(c_funptr), value :: sum
    end function
    integer(c_int) function kernels_settings_set_near_null_space(settings, columns) bind(c)
      import
      type(c_ptr), value :: settings
      type(kernels_vector), value :: columns
    end function
    integer(c_int) function kernels_settings_set_gradient(settings, gradient, coordinates) bind(c)
      import
      type(c_ptr), value :: settings, gradient
      type(kernels_vector), value :: coordinates
    end function
    integer(c_int) function kernels_settings_set_null_space(settings, columns) bind(c)
      import
      type(c_ptr), value :: settings
      type(kernels_vector), value :: columns
    end function
    integer(c_int) function kernels_settings_set_fields(settings, fields) bind(c)
      import
      type(c_ptr), value :: settings
      type(kernels_vector), value :: fields
    end function
    integer(c_int) function kernels_settings_set_schur_matrix(settings, s) bind(c)
      import
      type(c_ptr), value :: settings, s
    end function
    integer(c_int) function kernels_settings_has(settings, key, is_given) bind(c)
      import
      type(c_ptr), value :: settings
      character(kind=c_char), intent(in) :: key(*)
      integer(c_int), intent(out) :: is_given
    end function
    integer(c_int) function kernels_settings_get(settings, key, value) bind(c)
      import
      type(c_ptr), value :: settings
      character(kind=c_char), intent(in) :: key(*)
      type(c_ptr), intent(out) :: value
    end function
    integer(c_int) function kernels_settings_describe(settings, text) bind(c)
      import
      type(c_ptr), value :: settings
      type(c_ptr), intent(out) :: text
    end function
    integer(c_int) function kernels_settings_check(settings) bind(c)
      import
      type(c_ptr), value :: settings
    end function
    integer(c_int) function kernels_settings_destroy(settings) bind(c)
      import
      type(c_ptr), value :: settings
    end function
    integer(c_int) function kernels_solver_options_init(options, size) bind(c)
      import
      type(kernels_solver_options), intent(out) :: options
      integer(c_size_t), value :: size
    end function
    integer(c_int) function kernels_preconditioner_from_settings(exec, a, settings, m) bind(c)
      import
      type(c_ptr), value :: exec, a, settings
      type(c_ptr), intent(out) :: m
    end function
    integer(c_int) function kernels_preconditioner_create(exec, a, name, options, m) bind(c)
      import
      type(c_ptr), value :: exec, a
      character(kind=c_char), intent(in) :: name(*)
      type(kernels_solver_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: m
    end function
    integer(c_int) function kernels_preconditioner_apply(exec, m, mode, x, y) bind(c)
      import
      type(c_ptr), value :: exec, m
      integer(c_int), value :: mode
      type(kernels_vector), value :: x, y
    end function
    integer(c_int) function kernels_preconditioner_apply_half(exec, m, half, x, y) bind(c)
      import
      type(c_ptr), value :: exec, m
      integer(c_int), value :: half
      type(kernels_vector), value :: x, y
    end function
    integer(c_int) function kernels_preconditioner_across_ranks(exec, ranks, diagonal, &
        off_diagonal, ghost_columns, settings, m) bind(c)
      import
      type(c_ptr), value :: exec, diagonal, off_diagonal, settings
      type(kernels_communicator), intent(in) :: ranks
      type(kernels_vector), value :: ghost_columns
      type(c_ptr), intent(out) :: m
    end function
    integer(c_int) function kernels_preconditioner_update_values(exec, m) bind(c)
      import
      type(c_ptr), value :: exec, m
    end function
    integer(c_int) function kernels_preconditioner_describe(m, text) bind(c)
      import
      type(c_ptr), value :: m
      type(c_ptr), intent(out) :: text
    end function
    integer(c_int) function kernels_preconditioner_destroy(m) bind(c)
      import
      type(c_ptr), value :: m
    end function
    integer(c_int) function kernels_operator_from_callback(scalar, space, order, apply, context, &
        capturable, op) bind(c)
      import
      integer(c_int), value :: scalar, space, capturable
      integer(c_int64_t), value :: order
      type(c_funptr), value :: apply
      type(c_ptr), value :: context
      type(c_ptr), intent(out) :: op
    end function
    integer(c_int) function kernels_operator_from_plan(plan, op) bind(c)
      import
      type(c_ptr), value :: plan
      type(c_ptr), intent(out) :: op
    end function
    integer(c_int) function kernels_operator_from_preconditioner(exec, m, mode, op) bind(c)
      import
      type(c_ptr), value :: exec, m
      integer(c_int), value :: mode
      type(c_ptr), intent(out) :: op
    end function
    integer(c_int) function kernels_operator_destroy(op) bind(c)
      import
      type(c_ptr), value :: op
    end function
    integer(c_int) function kernels_solver_from_settings(exec, plan, settings, solver) bind(c)
      import
      type(c_ptr), value :: exec, plan, settings
      type(c_ptr), intent(out) :: solver
    end function
    integer(c_int) function kernels_solver_from_settings_for_operators(exec, a, m, settings, solver) bind(c)
      import
      type(c_ptr), value :: exec, a, m, settings
      type(c_ptr), intent(out) :: solver
    end function
    integer(c_int) function kernels_solver_create(exec, plan, solver_name, preconditioner_name, &
        options, solver) bind(c)
      import
      type(c_ptr), value :: exec, plan
      character(kind=c_char), intent(in), optional :: solver_name(*), preconditioner_name(*)
      type(kernels_solver_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: solver
    end function
    integer(c_int) function kernels_solver_create_for_operators(exec, a, m, solver_name, &
        options, solver) bind(c)
      import
      type(c_ptr), value :: exec, a, m
      character(kind=c_char), intent(in), optional :: solver_name(*)
      type(kernels_solver_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: solver
    end function
    integer(c_int) function kernels_solver_set_tolerances(solver, tolerance, absolute_tolerance, &
        max_iterations) bind(c)
      import
      type(c_ptr), value :: solver
      real(c_double), value :: tolerance, absolute_tolerance
      integer(c_int64_t), value :: max_iterations
    end function
    integer(c_int) function kernels_solver_set_monitor(solver, monitor, context) bind(c)
      import
      type(c_ptr), value :: solver, context
      type(c_funptr), value :: monitor
    end function
    integer(c_int) function kernels_solver_solve(exec, solver, b, x, result) bind(c)
      import
      type(c_ptr), value :: exec, solver
      type(kernels_vector), value :: b, x
      type(kernels_solve_result), intent(out) :: result
    end function
    integer(c_int) function kernels_solver_solve_columns(exec, solver, count, b, x, results) bind(c)
      import
      type(c_ptr), value :: exec, solver
      integer(c_int64_t), value :: count
      type(kernels_vector), value :: b, x
      type(kernels_solve_result), intent(out) :: results(*)
    end function
    integer(c_int) function kernels_solver_update_values(exec, solver) bind(c)
      import
      type(c_ptr), value :: exec, solver
    end function
    integer(c_int) function kernels_solver_describe_preconditioner(solver, text) bind(c)
      import
      type(c_ptr), value :: solver
      type(c_ptr), intent(out) :: text
    end function
    integer(c_int) function kernels_solver_destroy(solver) bind(c)
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int) function kernels_solver_get_factor_info(solver, info) bind(c)
      import
      type(c_ptr), value :: solver
      type(kernels_factor_info), intent(out) :: info
    end function
    integer(c_int) function kernels_solver_in_mode(exec, solver, mode, other) bind(c)
      import
      type(c_ptr), value :: exec, solver
      integer(c_int), value :: mode
      type(c_ptr), intent(out) :: other
    end function

    integer(c_int) function kernels_eigen_options_init(options, size) bind(c)
      import
      type(kernels_eigen_options), intent(out) :: options
      integer(c_size_t), value :: size
    end function
    integer(c_int) function kernels_eigenpairs_find(exec, k, m, count, settings, &
        options, pairs) bind(c)
      import
      type(c_ptr), value :: exec, k, m, settings
      integer(c_int64_t), value :: count
      type(kernels_eigen_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: pairs
    end function
    integer(c_int) function kernels_eigenpairs_find_for_operators(exec, k, m, count, settings, &
        options, pairs) bind(c)
      import
      type(c_ptr), value :: exec, k, m, settings
      integer(c_int64_t), value :: count
      type(kernels_eigen_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: pairs
    end function
    integer(c_int) function kernels_eigenpairs_get_result(pairs, result) bind(c)
      import
      type(c_ptr), value :: pairs
      type(kernels_eigen_result), intent(out) :: result
    end function
    integer(c_int) function kernels_eigenpairs_destroy(pairs) bind(c)
      import
      type(c_ptr), value :: pairs
    end function
    integer(c_int) function kernels_generalized_eigen(exec, half, a, b, values, vectors) bind(c)
      import
      type(c_ptr), value :: exec
      integer(c_int), value :: half
      type(kernels_vector), value :: a, b, values, vectors
    end function
  end interface

  ! Describes an array with the target attribute, or a section of one.
  interface kernels_host_vector
    module procedure of_float, of_double, of_complex_float, of_complex_double, of_int32, of_int64
  end interface
  private :: of_float, of_double, of_complex_float, of_complex_double, of_int32, of_int64, stride_of

contains

  ! A text that the library returned.
  function kernels_string(text) result(string)
    type(c_ptr), intent(in) :: text
    character(:), allocatable :: string
    interface
      integer(c_size_t) function strlen(text) bind(c)
        import
        type(c_ptr), value :: text
      end function
    end interface
    character(kind=c_char), pointer :: letters(:)
    string = ''
    if (.not. c_associated(text)) return
    call c_f_pointer(text, letters, [strlen(text)])
    string = transfer(letters, repeat(' ', size(letters)))
  end function

  function kernels_error_message() result(message)
    character(:), allocatable :: message
    interface
      type(c_ptr) function message_in_c() bind(c, name='kernels_error_message')
        import
      end function
    end interface
    message = kernels_string(message_in_c())
  end function

  type(kernels_number) function kernels_real(real)
    real(c_double), intent(in) :: real
    kernels_real = kernels_number(real, 0)
  end function

  integer(c_int64_t) function stride_of(first, second, bytes)
    type(c_ptr), intent(in) :: first, second
    integer(c_size_t), intent(in) :: bytes
    associate (distance => transfer(second, 0_c_intptr_t) - transfer(first, 0_c_intptr_t))
      ! A component of an array of records may fall between two entries. The library refuses that.
      stride_of = merge(distance / bytes, huge(stride_of), mod(distance, bytes) == 0)
    end associate
  end function

  type(kernels_vector) function of_float(x) result(v)
    real(c_float), pointer, intent(in) :: x(:)
    v = kernels_vector(type=KERNELS_FLOAT, size=size(x, kind=c_int64_t))
    associate (first => lbound(x, 1, c_int64_t))
      if (v%size > 0) v%data = c_loc(x(first))
      if (v%size > 1) v%stride = stride_of(v%data, c_loc(x(first + 1)), c_sizeof(x(first)))
    end associate
  end function

  type(kernels_vector) function of_double(x) result(v)
    real(c_double), pointer, intent(in) :: x(:)
    v = kernels_vector(type=KERNELS_DOUBLE, size=size(x, kind=c_int64_t))
    associate (first => lbound(x, 1, c_int64_t))
      if (v%size > 0) v%data = c_loc(x(first))
      if (v%size > 1) v%stride = stride_of(v%data, c_loc(x(first + 1)), c_sizeof(x(first)))
    end associate
  end function

  type(kernels_vector) function of_complex_float(x) result(v)
    complex(c_float_complex), pointer, intent(in) :: x(:)
    v = kernels_vector(type=KERNELS_COMPLEX_FLOAT, size=size(x, kind=c_int64_t))
    associate (first => lbound(x, 1, c_int64_t))
      if (v%size > 0) v%data = c_loc(x(first))
      if (v%size > 1) v%stride = stride_of(v%data, c_loc(x(first + 1)), c_sizeof(x(first)))
    end associate
  end function

  type(kernels_vector) function of_complex_double(x) result(v)
    complex(c_double_complex), pointer, intent(in) :: x(:)
    v = kernels_vector(type=KERNELS_COMPLEX_DOUBLE, size=size(x, kind=c_int64_t))
    associate (first => lbound(x, 1, c_int64_t))
      if (v%size > 0) v%data = c_loc(x(first))
      if (v%size > 1) v%stride = stride_of(v%data, c_loc(x(first + 1)), c_sizeof(x(first)))
    end associate
  end function

  type(kernels_vector) function of_int32(x) result(v)
    integer(c_int32_t), pointer, intent(in) :: x(:)
    v = kernels_vector(type=KERNELS_INT32, size=size(x, kind=c_int64_t))
    associate (first => lbound(x, 1, c_int64_t))
      if (v%size > 0) v%data = c_loc(x(first))
      if (v%size > 1) v%stride = stride_of(v%data, c_loc(x(first + 1)), c_sizeof(x(first)))
    end associate
  end function

  type(kernels_vector) function of_int64(x) result(v)
    integer(c_int64_t), pointer, intent(in) :: x(:)
    v = kernels_vector(type=KERNELS_INT64, size=size(x, kind=c_int64_t))
    associate (first => lbound(x, 1, c_int64_t))
      if (v%size > 0) v%data = c_loc(x(first))
      if (v%size > 1) v%stride = stride_of(v%data, c_loc(x(first + 1)), c_sizeof(x(first)))
    end associate
  end function

end module
