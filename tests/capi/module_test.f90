! What the module adds to the header: sections, texts, optional arguments and callbacks.
module callbacks
  use kernels
  implicit none
contains
  ! y = diag(1, 2, 3)*x, counted in the context.
  integer(c_int) function scale_by_row(context, exec, x, y) bind(c)
    type(c_ptr), value :: context, exec
    type(kernels_vector), value :: x, y
    real(c_double), target :: diagonal(3)
    integer, pointer :: calls
    call c_f_pointer(context, calls)
    calls = calls + 1
    diagonal = [1, 2, 3]
    scale_by_row = kernels_pointwise_product(exec, kernels_host_vector(diagonal), x, y)
  end function
end module

program module_test
  use callbacks
  use, intrinsic :: iso_c_binding
  implicit none

  real(c_double), target :: table(2, 3), b(3), x(0:2)
  integer(c_int64_t), target :: wide(2)
  integer(c_int32_t), target :: offsets(3) = [1, 2, 3], columns(2) = [2, 1]
  integer, target :: calls
  type record
    complex(c_double_complex) :: z
    real(c_double) :: weight
  end type
  type(record), target :: records(2)
  complex(c_double_complex), target :: packed(2)
  procedure(kernels_apply_function), pointer :: apply
  type(c_ptr) :: exec, op, solver, settings, text, matrix, plan
  type(c_ptr), pointer :: texts(:)
  type(kernels_method_info) :: method
  type(kernels_option_info) :: option
  type(kernels_number) :: total
  type(kernels_vector) :: copy
  type(kernels_spmv_options) :: spmv
  type(kernels_triangular_options) :: triangular
  type(kernels_spgemm_options) :: spgemm
  type(kernels_solver_options) :: options
  type(kernels_solve_result) :: result
  type(kernels_factor_info) :: factors
  type(kernels_eigen_options) :: search
  type(kernels_eigen_result) :: found
  type(c_ptr) :: pairs
  real(c_double), target :: square(4) = [2, 1, 1, 2]

  call succeed(kernels_exec_create_host(2, exec))
  table = 9
  b = [1, 4, 9]
  call succeed(kernels_axpby(exec, kernels_real(2d0), kernels_host_vector(b(3:1:-1)), kernels_real(0d0), &
                             kernels_host_vector(table(2, :))))
  call expect(all(table(1, :) == 9) .and. all(table(2, :) == [18, 8, 2]), 'sections')
  copy = kernels_host_vector(b)
  call expect(c_associated(copy%data, c_loc(b)), 'an address')
  call succeed(kernels_allocate(exec, KERNELS_DOUBLE, 3_c_int64_t, copy))
  call succeed(kernels_copy(exec, kernels_host_vector(b), copy))
  call succeed(kernels_sum(exec, copy, total))
  call succeed(kernels_free(copy))
  call expect(total%real == 14 .and. copy%size == 0, 'a sum')

  call expect(kernels_swap(exec, kernels_host_vector(b), kernels_host_vector(wide)) == KERNELS_ARGUMENT_ERROR, 'a status')
  call expect(kernels_error_message() == &
              'kernels_swap: y is int64 in host_space, but must be double in host_space', 'a message')
  call expect(kernels_copy(exec, kernels_host_vector(records%z), kernels_host_vector(packed)) /= 0, 'a record')
  call expect(index(kernels_error_message(), 'whole number') > 0 .and. kernels_string(c_null_ptr) == '', 'its cause')
  call expect(kernels_plan_destroy(exec) == KERNELS_ARGUMENT_ERROR, 'a handle of another kind')

  ! These fail if a struct is shorter here than in C.
  call succeed(kernels_spmv_options_init(spmv, c_sizeof(spmv)))
  call succeed(kernels_triangular_options_init(triangular, c_sizeof(triangular)))
  call succeed(kernels_spgemm_options_init(spgemm, c_sizeof(spgemm)))
  call succeed(kernels_solver_options_init(options, c_sizeof(options)))
  call expect(options%restart == 30 .and. options%omega == 1.2d0 .and. options%amg_coarsest_rows == 64, 'defaults')

  apply => scale_by_row
  calls = 0
  x = 0
  call succeed(kernels_operator_from_callback(KERNELS_DOUBLE, KERNELS_HOST_SPACE, 3_c_int64_t, c_funloc(apply), &
                                              c_loc(calls), 0, op))
  call succeed(kernels_solver_create_for_operators(exec, op, c_null_ptr, solver=solver))
  call succeed(kernels_solver_solve(exec, solver, kernels_host_vector(b), kernels_host_vector(x), result))
  call expect(result%status == KERNELS_CONVERGED .and. result%iterations == 3 .and. calls > 3, 'a solve')
  call expect(maxval(abs(x - [1, 2, 3])) < 1d-10 .and. len(kernels_string(result%hint)) == 0, 'a solution')
  call succeed(kernels_solver_destroy(solver))

  call succeed(kernels_method_get_info(KERNELS_SOLVER_METHOD, 0, method))
  call expect(kernels_string(method%name) == 'cg' .and. method%needs_symmetry == 1, 'a method')
  call succeed(kernels_option_get_info(0, option))
  call c_f_pointer(option%words%texts, texts, [option%words%count])
  call expect(option%kind == KERNELS_WORD_OPTION .and. kernels_string(texts(2)) == 'cg', 'an option')
  call succeed(kernels_settings_create(settings))
  call succeed(kernels_settings_set_number(settings, 'max_iterations'//c_null_char, 2d0))
  call succeed(kernels_settings_get(settings, 'max_iterations'//c_null_char, text))
  call expect(kernels_string(text) == '2', 'a setting')
  call succeed(kernels_solver_from_settings_for_operators(exec, op, c_null_ptr, settings, solver))
  call succeed(kernels_settings_destroy(settings))
  x = 0
  call succeed(kernels_solver_solve(exec, solver, kernels_host_vector(b), kernels_host_vector(x), result))
  call expect(result%status == KERNELS_ITERATION_LIMIT .and. result%iterations == 2, 'a limit')
  call succeed(kernels_solver_destroy(solver))

  call succeed(kernels_eigen_options_init(search, c_sizeof(search)))
  search%part = KERNELS_HIGHEST
  call succeed(kernels_eigenpairs_find_for_operators(exec, op, c_null_ptr, 2_c_int64_t, c_null_ptr, search, pairs))
  call succeed(kernels_eigenpairs_get_result(pairs, found))
  call succeed(kernels_copy(exec, found%values, kernels_host_vector(x(0:1))))
  call expect(found%status == KERNELS_CONVERGED .and. maxval(abs(x(0:1) - [2, 3])) < 1d-10, 'eigenpairs')
  call succeed(kernels_eigenpairs_destroy(pairs))
  call succeed(kernels_operator_destroy(op))
  call succeed(kernels_generalized_eigen(exec, KERNELS_LOWER, kernels_host_vector(square), kernels_vector(), &
                                         kernels_host_vector(x(0:1)), kernels_vector()))
  call expect(maxval(abs(x(0:1) - [1, 3])) < 1d-14, 'dense eigenvalues')

  ! [0 1; 4 0]
  call succeed(kernels_sparse_matrix_create_csr(exec, 2_c_int64_t, 2_c_int64_t, kernels_host_vector(offsets), &
                                                kernels_host_vector(columns), kernels_host_vector(b(1:2)), 1, matrix))
  call succeed(kernels_plan_create_spmv(exec, matrix, plan=plan))
  call succeed(kernels_solver_create(exec, plan, 'direct'//c_null_char, solver=solver))
  call succeed(kernels_solver_solve(exec, solver, kernels_host_vector(b(2:3)), kernels_host_vector(x(0:1)), result))
  call expect(all(x(0:1) == [2.25d0, 4d0]) .and. result%backward_error == 0, 'a direct solve')
  call succeed(kernels_solver_get_factor_info(solver, factors))
  call expect(factors%factorization == KERNELS_LU .and. factors%singular_row == -1, 'its factors')
  call succeed(kernels_solver_destroy(solver))
  call succeed(kernels_plan_destroy(plan))
  call succeed(kernels_sparse_matrix_destroy(matrix))
  call succeed(kernels_exec_destroy(exec))

contains

  subroutine succeed(status)
    integer(c_int), intent(in) :: status
    if (status /= KERNELS_SUCCESS) error stop kernels_error_message()
  end subroutine

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop 'wrong: '//what
  end subroutine

end program
